//! Inline assembly. Each operand has registers of its own, which live from before the text to behind it.

use warpsmith_amdisa::Features;
use warpsmith_ir::{AsmId, AsmOperand, AsmRole, Error, InlineAsm, Result, Type, Value, bail, ensure};

use super::Selector;
use crate::abi::reserved;
use crate::mir::{Assembly, Bank, Inst, Op, Operand, Regs};

/// The widest tuple that has a name.
const MOST_WORDS: u16 = 32;

/// `s5`, `v[0:3]`, `vcc` and the like.
fn named_registers(name: &str) -> Option<Regs> {
    let name = &*name.to_ascii_lowercase();
    let bank = match name {
        "vcc_hi" => return Some(Regs::VCC.part(1, 1)),
        "vcc" => return Some(Regs::VCC),
        "vcc_lo" => return Some(Regs::VCC.part(0, 1)),
        "m0" => return Some(Regs::M0),
        _ if name.starts_with('s') => Bank::Scalar,
        _ if name.starts_with('v') => Bank::Vector,
        _ if name.starts_with('a') => Bank::Accumulator,
        _ => return None,
    };
    let numbers = name[1..].strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&name[1..]);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last) = (first.parse::<u8>().ok()?, last.parse::<u8>().ok()?);
    Some(Regs::physical(bank, first.into(), u16::from(last.checked_sub(first)?) + 1))
}

fn fixed_registers(operand: &AsmOperand) -> Option<Regs> {
    named_registers(operand.constraint.strip_prefix('{')?.strip_suffix('}')?)
}

/// One more than the highest that the assembly names itself.
fn named_accumulators(asm: &InlineAsm) -> u16 {
    let named =
        asm.operands.iter().filter_map(fixed_registers).chain(asm.clobbers.iter().filter_map(|it| named_registers(it)));
    named.filter(|regs| regs.bank == Bank::Accumulator).map(Regs::end).max().unwrap_or(0)
}

fn is_output(operand: &AsmOperand) -> bool {
    matches!(operand.role, AsmRole::Output | AsmRole::EarlyOutput)
}

pub(super) fn has_scalar_outputs(asm: &InlineAsm) -> bool {
    let is_scalar = |operand: &AsmOperand| {
        matches!(&*operand.constraint, "s" | "r")
            || fixed_registers(operand).is_some_and(|regs| regs.bank == Bank::Scalar)
    };
    asm.operands.iter().filter(|operand| is_output(operand)).all(is_scalar)
}

impl Selector<'_> {
    pub(super) fn assembly(&mut self, inst: Value, id: AsmId) -> Result<()> {
        let (asm, loc, results) =
            (&self.cx.decls.asms[id], self.func.loc(inst), self.func.results(inst).collect::<Vec<_>>());
        let parts = |is_wanted: bool| {
            asm.operands
                .iter()
                .filter(|operand| is_output(operand) == is_wanted)
                .map(|operand| operand.parts.len())
                .sum::<usize>()
        };
        let is_plain = parts(true) == results.len()
            && parts(false) == self.func.args(inst).len()
            && results.iter().all(|&result| self.func.ty(result) != Type::I1);
        ensure!(is_plain, loc, "an assembly operand of 128 bits, or a result of one bit, is not supported");
        let values = |operand: &AsmOperand| {
            &(if is_output(operand) { &results[..] } else { self.func.args(inst) })
                [operand.parts.start as usize..operand.parts.end as usize]
        };
        let values: Vec<&[Value]> = asm.operands.iter().map(values).collect();
        let words: Vec<Vec<Operand>> = asm
            .operands
            .iter()
            .zip(&values)
            .map(|(operand, values)| if is_output(operand) { Vec::new() } else { self.words(values) })
            .collect();

        let (mut places, mut accumulators) = (Vec::<Operand>::new(), named_accumulators(asm));
        for ((operand, values), words) in asm.operands.iter().zip(&values).zip(&words) {
            let place = match operand.role {
                AsmRole::Tied(output) => places[output as usize],
                _ => self.place_operand(inst, operand, values, &mut accumulators)?,
            };
            if let Some(regs) = place.regs().filter(|_| !is_output(operand)) {
                ensure!(
                    usize::from(regs.len) == words.len(),
                    loc,
                    "a tied assembly operand is not as wide as its output"
                );
                self.fill_operand(regs, words);
            }
            places.push(place);
        }
        let clobbered =
            asm.clobbers.iter().filter_map(|name| named_registers(name)).map(|regs| self.usable(inst, regs));
        let clobbered = clobbered.collect::<Result<Vec<_>>>()?;
        let outputs: Vec<Regs> = asm
            .operands
            .iter()
            .zip(&places)
            .filter(|(operand, _)| is_output(operand))
            .filter_map(|(_, place)| place.regs())
            .collect();
        for &regs in outputs.iter().chain(&clobbered) {
            let is_filled =
                asm.operands.iter().zip(&places).any(|(operand, place)| {
                    !is_output(operand) && place.regs().is_some_and(|input| input.overlaps(regs))
                });
            self.push(Inst::new(Op::Define, &[regs], &[if is_filled { regs.into() } else { Operand::None }]));
        }

        self.push(Inst::bare(Op::Assembly(self.code.assembly.len() as u32)));
        let kept = (0..)
            .zip(&places)
            .map(|(index, &place)| (index, place))
            .chain(clobbered.iter().map(|&regs| (-1, regs.into())));
        self.code.insts.extend(kept.map(|(index, place)| Inst::new(Op::Keep, &[], &[place]).at(index)));
        let named = places.iter().filter_map(|place| place.regs()).chain(clobbered.iter().copied());
        for regs in named.filter(|regs| regs.bank == Bank::Accumulator) {
            self.code.accumulators = self.code.accumulators.max(regs.end());
        }
        for (regs, values) in outputs.into_iter().zip(values) {
            self.take_output(regs, values);
        }
        places.extend(clobbered.into_iter().map(Operand::from));
        self.code.assembly.push(Assembly { id, loc, operands: places });
        Ok(())
    }

    fn fill_operand(&mut self, regs: Regs, words: &[Operand]) {
        // These cannot be written from everywhere.
        let through = match regs.bank {
            Bank::Accumulator => Some(Bank::Vector),
            _ => (regs == Regs::M0).then_some(Bank::Scalar),
        };
        for (&word, index) in words.iter().zip(0..) {
            let word = through.map_or(word, |bank| self.in_bank(bank, 1, word).into());
            self.copy(regs.part(index, 1), word);
        }
    }

    fn take_output(&mut self, regs: Regs, values: &[Value]) {
        let bank = if regs.bank == Bank::Scalar { Bank::Scalar } else { Bank::Vector };
        let (copy, mut place) = (self.copied(bank, regs.len, regs.into()), 0);
        for &value in values {
            self.define(value, copy.part(place, self.width(value)).into());
            place += self.width(value);
        }
    }

    fn place_operand(
        &mut self,
        inst: Value,
        operand: &AsmOperand,
        values: &[Value],
        accumulators: &mut u16,
    ) -> Result<Operand> {
        let (loc, constraint) = (self.func.loc(inst), operand.constraint.escape_debug());
        let width = values.iter().map(|&value| self.width(value)).fold(0, u16::saturating_add);
        let is_packed = values.len() == 1
            || values.iter().all(|&value| self.func.ty(value).bits() == self.func.ty(values[0]).bits().max(32));
        ensure!(
            (1..=MOST_WORDS).contains(&width) && is_packed,
            loc,
            "no tuple of registers holds this operand of the assembly"
        );
        let is_mask = self.func.ty(values[0]) == Type::I1;
        let regs = match &*operand.constraint {
            "s" | "r" => self.code.pinned_regs(Bank::Scalar, width),
            "v" | "va" | "VA" | "^VA" if !is_mask => self.code.pinned_regs(Bank::Vector, width),
            "a" if !is_mask => {
                let first = accumulators.next_multiple_of(2);
                *accumulators = first + width;
                self.usable(inst, Regs::physical(Bank::Accumulator, first.min(255), width))?
            }
            "i" | "n" | "I" | "J" | "A" | "B" | "C" if !is_output(operand) => {
                let constant = self
                    .func
                    .signed_constant(values[0])
                    .filter(|_| values.len() == 1)
                    .map(|value| Operand::bits(value as u64));
                return constant
                    .ok_or_else(|| Error::new(loc, format!("the constraint `{constraint}` needs a constant")));
            }
            _ => match fixed_registers(operand) {
                Some(regs) if regs.len == width && (!is_mask || regs.bank == Bank::Scalar) => {
                    self.usable(inst, regs)?
                }
                _ => bail!(loc, "the constraint `{constraint}` is not supported for this operand"),
            },
        };
        Ok(regs.into())
    }

    fn usable(&self, inst: Value, regs: Regs) -> Result<Regs> {
        let size = match regs.bank {
            Bank::Scalar if regs.overlaps(Regs::VCC) || regs == Regs::M0 => return Ok(regs),
            Bank::Scalar => self.gpu.sgprs,
            Bank::Accumulator if !self.gpu.has(Features::AGPRS) => 0,
            _ => 256,
        };
        let (loc, taken) = (self.func.loc(inst), reserved::all(self.gpu));
        ensure!(regs.end() <= size, loc, "the assembly needs registers that the function does not have");
        ensure!(!regs.overlaps(taken), loc, "the assembly names one of s32 to s{}, which are reserved", 31 + taken.len);
        Ok(regs)
    }
}
