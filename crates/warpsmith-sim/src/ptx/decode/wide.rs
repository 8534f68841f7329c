//! The few instructions for registers of 128 bits, each of which is two of the machine's.

use super::Decoder;
use crate::machine::code::{MemoryOp, Reg};
use crate::memory::{Intent, Request};
use crate::ptx::Parsed;
use crate::ptx::scope::Binding;
use crate::ptx::syntax::Operand;
use crate::ptx::types::B64;

const BYTES: u32 = 16;

impl Decoder<'_, '_, '_> {
    fn wide_register(&mut self) -> Parsed<[Reg; 2]> {
        if let Operand::Name(name, 0) = self.operand()?
            && let Binding::Wide(halves) = self.binding(name)?
        {
            return Ok(halves);
        }
        self.refuse("needs a `.b128` register")
    }

    pub(super) fn wide_move(&mut self) -> Parsed {
        self.require("b128")?;
        let mut halves = |is_result| match self.upcoming() {
            [Operand::Vector(_), ..] if is_result => self.destination_vector(2, B64).map(|it| [it[0], it[1]]),
            [Operand::Vector(_), ..] => self.source_vector(2, B64, false).map(|it| [it[0], it[1]]),
            _ => self.wide_register(),
        };
        let (result, source) = (halves(true)?, halves(false)?);
        self.code().compute_all(result, source, |halves| halves);
        Ok(())
    }

    pub(super) fn wide_access(&mut self) -> Parsed {
        self.require("b128")?;
        let (space, polls) = (self.space(), self.is_strong(&["relaxed", "acquire", "release", "acq_rel"])?);
        let request = |intent| Request { space, intent, size: BYTES as usize, align: BYTES };
        let pieces = |halves: [Reg; 2]| halves.map(|half| (half, BYTES as u8 / 2)).to_vec();
        let op = match self.opcode {
            "ld" => {
                let (into, address) = (pieces(self.wide_register()?), self.address(space)?);
                MemoryOp::Load { request: request(Intent::Read), address, into, polls }
            }
            "st" => {
                let (address, from) = (self.address(space)?, pieces(self.wide_register()?));
                MemoryOp::Store { request: request(Intent::Write), address, from }
            }
            _ => {
                let compares = self.choice(&[("cas", true), ("exch", false)])?;
                let (old, address) = (self.wide_register()?, self.address(space)?);
                let (expected, new) = (compares.then(|| self.wide_register()).transpose()?, self.wide_register()?);
                MemoryOp::WideSwap { request: request(Intent::Atomic), address, old, expected, new }
            }
        };
        self.code().memory(op);
        Ok(())
    }
}
