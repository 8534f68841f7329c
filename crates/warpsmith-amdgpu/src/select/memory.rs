//! Loads, stores and atomic operations.

use warpsmith_amdisa::opcodes::GLOBAL_LOAD_DWORDX3;
use warpsmith_amdisa::{Atomic, Format, Opcode};
use warpsmith_ir::{Access, Error, Flags, Result, Space, Value};

use super::Selector;
use super::ordering::Role;
use crate::access::{Address, atomic_opcode, scalar_load};
use crate::mir::{Bank, Bits, Operand, Regs};

impl Selector<'_> {
    pub(super) fn load(&mut self, inst: Value, access: Access) -> Result<()> {
        let bytes = u32::from(access.width) * self.func.results(inst).len() as u32;
        let words = bytes.div_ceil(4) as u16;
        if self.is_scalar(inst) {
            let (base, near) = self.scalar_address(self.func.arg(inst, 0), access.offset & !3);
            let data = self.load_scalars(base, near, words);
            if self.func.ty(self.func.arg(inst, 0)).space() == Some(Space::GLOBAL) {
                self.code.insts.last_mut().expect("it is the load").bits |= Bits::MUTABLE;
            }
            self.distribute(inst, data, access.width.into(), (access.offset & 3) as u32);
            return Ok(());
        }
        let address = self.address(inst, access.offset, bytes)?;
        if self.load_pair(inst, address).is_some() {
            return Ok(());
        }
        let data = self.code.new_regs(Bank::Vector, words);
        // Whatever took the register of an unused word would have to wait for the load.
        let drops_last_word = (address.format, access.width, bytes) == (Format::Global, 4, 16)
            && !self.func[inst].flags.contains(Flags::VOLATILE)
            && self.func.results(inst).last().is_some_and(|last| self.uses.get(last) == Some(0));
        self.ordered(inst, access, Role::Load, address, |this, address| match drops_last_word {
            true => this.push(address.access(GLOBAL_LOAD_DWORDX3, data.part(0, 3), Operand::None)),
            false => this.code.insts.extend(address.loads(data, bytes)),
        });
        match self.func.results(inst).len() {
            1 => self.define(inst, data.into()),
            _ => self.distribute(inst, data, access.width.into(), 0),
        }
        Ok(())
    }

    pub(super) fn load_scalars(&mut self, base: Regs, offset: i32, words: u16) -> Regs {
        let data = self.code.new_regs(Bank::Scalar, words);
        self.push(scalar_load(data, base, offset).with(Bits::PURE));
        data
    }

    /// Gives each result its `width` bytes of `data`, from byte `start` on. Bytes, and a single value, are padded
    /// with zeros.
    pub(super) fn distribute(&mut self, inst: Value, data: Regs, width: u32, start: u32) {
        for (result, index) in self.func.results(inst).zip(0..) {
            let byte = start + index * width;
            let part = data.part(byte as u16 / 4, width.div_ceil(4) as u16).into();
            let may_keep_junk = width == 2 && byte.is_multiple_of(4) && self.func.results(inst).len() > 1;
            let value =
                if width < 4 && !may_keep_junk { self.field(data.bank, part, byte % 4 * 8, width * 8) } else { part };
            self.define(result, value);
        }
    }

    pub(super) fn store(&mut self, inst: Value, access: Access) -> Result<()> {
        let (values, width) = (&self.func.args(inst)[1..], u32::from(access.width));
        let bytes = width * values.len() as u32;
        if let Some(held) = self.held.take_if(|held| held.partner == inst) {
            return self.store_pair(held);
        }
        let address = self.address(inst, access.offset, bytes)?;
        if self.hold_store(inst, address).is_some() {
            return Ok(());
        }
        let data = self.stored_data(values, width);
        self.ordered(inst, access, Role::Store, address, |this, address| {
            this.code.insts.extend(address.stores(data, bytes))
        });
        Ok(())
    }

    /// The values side by side, `width` bytes of each.
    pub(super) fn stored_data(&mut self, values: &[Value], width: u32) -> Regs {
        let mut words = self.words(values);
        if width < 4 {
            let join = |pieces: &[Operand]| match *pieces {
                [low, high] if width == 2 => self.join_halves(Bank::Vector, [low, high]),
                [half] if width == 2 => half,
                _ => self.join_bytes(pieces),
            };
            words = words.chunks(4 / width as usize).map(join).collect();
        }
        self.gather(Bank::Vector, &words)
    }

    pub(super) fn atomic(&mut self, inst: Value, access: Access) -> Result<()> {
        let (func, returns) = (self.func, self.uses.get(inst) != Some(0));
        let address = self.address(inst, access.offset, access.width.into())?;
        let opcode = atomic_opcode(self.gpu, address.format, func[inst].op, func.ty(inst), returns);
        let opcode = opcode.ok_or_else(|| Error::new(func.loc(inst), "this atomic operation is not supported"))?;
        let mut values = func.copy_args(inst);
        values.remove(0);
        if opcode.info().atomic == Some(Atomic::CompareSwap) {
            values.reverse();
        }
        self.ordered(inst, access, Role::Update, address, |this, address| this.update(inst, opcode, address, &values));
        Ok(())
    }

    /// An atomic instruction, which returns the old value only if that is used.
    pub(super) fn update(&mut self, inst: Value, opcode: Opcode, mut address: Address, values: &[Value]) {
        let (words, width) = (self.words(values), self.width(inst));
        let returns =
            if address.format == Format::Ds { !opcode.info().dst.is_empty() } else { self.uses.get(inst) != Some(0) };
        let (data, mut result);
        if address.format == Format::Mubuf && returns {
            data = self.code.new_regs(Bank::Vector, words.len() as u16);
            self.fill(data, &words);
            result = data;
        } else {
            // The local data share takes its two values apart.
            let (first, second) = words.split_at(if address.format == Format::Ds { width.into() } else { words.len() });
            data = self.gather(Bank::Vector, first);
            address.scalars[0] =
                if second.is_empty() { address.scalars[0] } else { self.gather(Bank::Vector, second).into() };
            result = if returns { self.code.new_regs(Bank::Vector, width) } else { Regs::NONE };
        }
        address.bits.set(Bits::GLC, returns && address.format != Format::Ds);
        self.push(address.access(opcode, result, data.into()));
        if returns {
            result.len = width;
            self.define(inst, result.into());
        }
    }
}
