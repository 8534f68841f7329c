//! The start of a function: its frame, its inputs, and a kernel's arguments.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Format};
use warpsmith_ir::{Op, Result, Sign, Value, ensure};

use super::Selector;
use crate::abi::{ITEM_BITS, Inputs, MOST_STACK_BYTES, Start, call};
use crate::mir::{Bank, Operand, Regs};

/// Bytes of the arguments that a value holds.
#[derive(Clone, Copy)]
struct Field {
    value: Value,
    offset: u32,
    bytes: u32,
}

impl Selector<'_> {
    pub(super) fn enter_function(&mut self, inputs: Inputs) -> Result<()> {
        let mut is_used = vec![false; self.func.slots.len()];
        for value in
            (0..self.func.value_count()).map(warpsmith_ir::EntityRef::new).filter(|_| !self.func.slots.is_empty())
        {
            if let Op::Slot(slot) = self.func[value].op {
                is_used[warpsmith_ir::EntityRef::index(slot)] |= self.uses.get(value) != Some(0);
            }
        }
        for (slot, is_used) in self.func.slots.values().zip(is_used) {
            let offset = if is_used { self.reserve_frame(slot.size, slot.align.bytes())? } else { 0 };
            self.slot_offsets.push(offset);
        }
        let Some(start) = self.start else {
            for (input, regs) in call::INPUTS.into_iter().filter(|(input, _)| inputs.intersects(*input)) {
                self.receive(input, regs);
            }
            self.receive_arguments();
            return Ok(());
        };
        start.inputs().for_each(|(input, regs)| self.receive(input, regs));
        let preloaded = start.preloaded().iter().map(|register| Regs { first: register, ..Regs::M0 });
        let words = preloaded.map(|regs| self.copied(Bank::Scalar, 1, regs.into()).into()).collect();
        self.load_arguments(start, words);
        Ok(())
    }

    /// Gives the offset of new bytes in the frame.
    pub(super) fn reserve_frame(&mut self, bytes: u32, align: u64) -> Result<u32> {
        let end = u64::from(self.code.frame_bytes).next_multiple_of(align) + u64::from(bytes);
        ensure!(
            end.max(align) <= MOST_STACK_BYTES.into(),
            self.code.loc,
            "the function's stack frame is over the limit of 128 KiB"
        );
        self.code.frame_bytes = end as u32;
        Ok(end as u32 - bytes)
    }

    fn receive(&mut self, input: Inputs, regs: Regs) {
        let copy = match regs {
            Regs::GROUP_YZ => {
                let half = self.field(Bank::Scalar, regs.into(), 16 * u32::from(input == Inputs::GROUP_Z), 16);
                self.in_bank(Bank::Scalar, 1, half)
            }
            _ => self.copied(regs.bank, regs.len, regs.into()),
        };
        self.inputs.push((input, copy));
    }

    /// One input, or with `ANY_ITEM` the three work-item IDs in one register.
    pub(super) fn input(&mut self, wanted: Inputs) -> Regs {
        if let Some(&(_, regs)) = self.inputs.iter().find(|(input, _)| input.contains(wanted)) {
            return regs;
        }
        if wanted == Inputs::HIDDEN_ARGUMENTS {
            let (arguments, start) = (self.input(Inputs::ARGUMENTS), self.start.expect("a callee receives them"));
            return self.add_wide(Bank::Scalar, arguments.into(), Operand::word(start.arguments.hidden_offset));
        }
        let mut packed = Operand::ZERO;
        for (axis, shift) in Inputs::ITEMS.into_iter().zip((0..).step_by(ITEM_BITS as usize)) {
            let Some(&(_, id)) = self.inputs.iter().find(|(input, _)| *input == axis) else { continue };
            let moved = self.binary(Bank::Vector, Op::Shl, id.into(), Operand::word(shift));
            packed = self.binary(Bank::Vector, Op::Or, packed, moved);
        }
        self.in_bank(Bank::Vector, 1, packed)
    }

    pub(super) fn item_id(&mut self, axis: u32) -> Operand {
        let id = self.input(Inputs::ITEMS[axis as usize]).into();
        let is_alone =
            self.start.is_some_and(|start| start.last_axis == 0 || !self.gpu.has(Features::PACKED_WORK_ITEM_IDS));
        if is_alone { id } else { self.field(Bank::Vector, id, axis * ITEM_BITS, ITEM_BITS) }
    }

    pub(super) fn argument_offset(&self, index: u32) -> u32 {
        self.start.expect("only a kernel reads its parameters in place").arguments.places[index as usize].0
    }

    /// The parameters that are used. An `i128` is two of them.
    fn fields(&self, start: &Start) -> Vec<Field> {
        let params = self.cx.decls.signature_of(self.func).params.iter().zip(&start.arguments.places);
        let parts: Vec<_> = params
            .flat_map(|(param, place)| param.parts.iter().map(|part| (place.0 + part.offset, part.ty.bytes())))
            .collect();
        let mut fields = Vec::new();
        for values in self.func.params.chunk_by(|&a, &b| self.func[a].op == self.func[b].op) {
            let Op::Param(part) = self.func[values[0]].op else { continue };
            let (offset, bytes) = parts[part as usize];
            let field =
                |(&value, skip): (&Value, u32)| Field { value, offset: offset + skip, bytes: (bytes - skip).min(8) };
            fields.extend(values.iter().zip([0, 8]).map(field).filter(|field| self.uses.get(field.value) != Some(0)));
        }
        fields
    }

    /// `words` are the first ones of the arguments, which are in registers already.
    fn load_arguments(&mut self, start: &Start, mut words: Vec<Operand>) {
        let (fields, count) = (self.fields(start), start.arguments.size as usize / 4);
        let span = |field: &Field| field.offset as usize / 4..(field.offset + field.bytes).div_ceil(4) as usize;
        let mut is_wanted = vec![false; count];
        fields.iter().for_each(|field| is_wanted[span(field)].fill(true));
        words.resize(count, Operand::None);
        for field in &fields {
            for first in span(field) {
                if words[first] != Operand::None {
                    continue;
                }
                let run = match self.cx.options.merges_loads {
                    true => {
                        is_wanted[first..].iter().take(8).rposition(|&is_wanted| is_wanted).map_or(1, |last| last + 1)
                    }
                    false => span(field).end - first,
                };
                // A load that started at an odd word would leave the pointers behind it in odd registers.
                let is_odd = (first + start.arguments.places[0].0 as usize / 4) % 2 == 1;
                let is_before_pair =
                    fields.iter().any(|other| other.bytes == 8 && (first..first + run).contains(&span(other).start));
                let len = if is_odd && is_before_pair {
                    1
                } else {
                    run.next_power_of_two().min(1 << (count - first).ilog2())
                };
                let data = self.load_argument_words(first as i32 * 4, len as u16);
                (0..len).for_each(|index| words[first + index] = data.part(index as u16, 1).into());
            }
            let value = self.assemble_field(field, &words[span(field)]);
            self.define(field.value, value);
        }
    }

    fn load_argument_words(&mut self, offset: i32, len: u16) -> Regs {
        let ((far, near), mut base) = (self.split_offset(Format::Smem, offset, 0), self.input(Inputs::ARGUMENTS));
        if far != 0 {
            base = self.add_wide(Bank::Scalar, base.into(), Operand::word(far as u32));
        }
        self.load_scalars(base, near, len)
    }

    fn assemble_field(&mut self, field: &Field, words: &[Operand]) -> Operand {
        let shift = field.offset % 4 * 8;
        let mut word = |index: usize| {
            let Some(&low) = words.get(index) else { return Operand::ZERO };
            let low = self.binary(Bank::Scalar, Op::Shr(Sign::Unsigned), low, Operand::word(shift));
            let Some(&high) = words.get(index + 1).filter(|_| shift > 0) else { return low };
            let high = self.scalar(S_LSHL_B32, 1, &[high, Operand::word(32 - shift)]);
            self.binary(Bank::Scalar, Op::Or, low, high.into())
        };
        let words = [word(0), if field.bytes > 4 { word(1) } else { Operand::ZERO }];
        self.gather(Bank::Scalar, &words[..self.width(field.value).into()]).into()
    }
}
