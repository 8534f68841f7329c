//! Splits an address into what a memory instruction takes, and converts pointers between address spaces.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Format, Generation};
use warpsmith_ir::analysis::known_zeros;
use warpsmith_ir::{EntityRef, IntCond, Op, Result, Space, Value, bail, ensure};

use super::Selector;
use super::operands::Content;
use crate::abi::{Hidden, Inputs, reserved};
use crate::access::Address;
use crate::intrinsics::Native;
use crate::mir::{Bank, Bits, Operand, Regs};

/// The last word of a buffer resource for plain memory: any valid format, and under HSA translated addresses, which
/// gfx8 must not cache.
const PLAIN_FORMAT: u32 = 0xf000;
const TRANSLATED: u32 = 1 << 24;
const UNCACHED: u32 = 2 << 27;
/// Stand in for the apertures of a GPU that has none. No global address has such a high word.
const SHARED_TAG: Operand = Operand::word(1 << 29);
const PRIVATE_TAG: Operand = Operand::word(1 << 30);
/// That of private memory follows.
const SHARED_BASE_IN_QUEUE: u32 = 0x40;
/// The null pointer of shared and private memory, where zero is an address.
const NARROW_NULL: Operand = Operand::word(u32::MAX);

impl Selector<'_> {
    /// For `bytes` from `offset` behind the pointer on.
    pub(super) fn address(&mut self, inst: Value, offset: i32, bytes: u32) -> Result<Address> {
        let pointer = self.func.arg(inst, 0);
        Ok(match self.func.ty(pointer).space() {
            Some(Space::SHARED) => self.shared_address(pointer, offset, bytes),
            Some(Space::PRIVATE) => self.private_address(pointer, offset, bytes),
            Some(Space::GLOBAL | Space::CONSTANT) => self.global_address(pointer, offset, bytes),
            // The memory is chosen by the base alone, so the offset cannot stay apart.
            Some(Space::GENERIC) if self.gpu.has(Features::FLAT) => {
                Address::new(Format::Flat, self.sum(Bank::Vector, pointer, offset), &[], 0)
            }
            // Whatever may point elsewhere was told apart in the IR.
            Some(Space::GENERIC) => self.global_address(pointer, offset, bytes),
            _ => bail!(
                self.func.loc(inst),
                "{} cannot access memory through a `{}`",
                self.gpu.name,
                self.func.ty(pointer)
            ),
        })
    }

    /// The part of an offset that the instruction cannot hold, and the rest. Neighbouring accesses share the first.
    pub(super) fn split_offset(&self, format: Format, offset: i32, bytes: u32) -> (i32, i32) {
        let (least, most) = self.gpu.offset_range(format).into_inner();
        // A scalar load's offsets must not add up to less than zero, and it has no other here.
        let range = if format == Format::Smem { 0 } else { least }..=most;
        let fits = |offset: i32| {
            range.contains(&offset) && range.contains(&offset.saturating_add(bytes.saturating_sub(4) as i32))
        };
        let near = offset.rem_euclid(range.end().saturating_add(1));
        [offset, near]
            .into_iter()
            .find(|&near| fits(near))
            .map_or((offset, 0), |near| (offset.wrapping_sub(near), near))
    }

    /// The base and the offset of a scalar load.
    pub(super) fn scalar_address(&mut self, pointer: Value, offset: i32) -> (Regs, i32) {
        let hidden = Native::Input(Inputs::HIDDEN_ARGUMENTS);
        let is_hidden = matches!(self.func[pointer].op, Op::Intrinsic(id) if self.cx.intrinsics[id] == hidden);
        // A kernel's hidden arguments lie behind its own.
        if let Some(start) = self.start.filter(|_| is_hidden)
            && let (0, near) =
                self.split_offset(Format::Smem, offset.saturating_add_unsigned(start.arguments.hidden_offset), 0)
        {
            return (self.input(Inputs::ARGUMENTS), near);
        }
        let (far, near) = self.split_offset(Format::Smem, offset, 0);
        (self.sum(Bank::Scalar, pointer, far).regs().expect("a sum is in registers"), near)
    }

    /// `pointer + offset`, in registers.
    pub(super) fn sum(&mut self, bank: Bank, pointer: Value, offset: i32) -> Operand {
        let (mut sum, own) = (self.value(pointer), self.bank(pointer));
        if offset != 0 {
            let add = |this: &mut Self| match this.width(pointer) {
                2 => this.add_wide(own, sum, Operand::bits(offset as u64)),
                _ => {
                    let word = this.binary(own, Op::Add, sum, Operand::word(offset as u32));
                    this.in_bank(own, 1, word)
                }
            };
            sum = self.remembered(Content::Sum(pointer, offset), add).into();
        }
        self.in_bank(bank, self.width(pointer), sum).into()
    }

    /// Whether a 32-bit pointer is not below zero, where a constant that was pulled out of it may have left it.
    fn is_in_bounds(&self, pointer: Value) -> bool {
        let func = self.func;
        match func[pointer].op {
            Op::PtrAdd => {
                func[func.arg(pointer, 0)].op.is_leaf() && known_zeros(func, func.arg(pointer, 1)) >> 30 == 0b11
            }
            op => op.is_leaf(),
        }
    }

    fn shared_address(&mut self, mut pointer: Value, mut offset: i32, bytes: u32) -> Address {
        let is_oldest = self.gpu.generation == Generation::Gfx6;
        let mut base = self.known(pointer);
        if self.func[pointer].op == Op::PtrAdd
            && !is_oldest
            && let Some(start) = self.known(self.func.arg(pointer, 0))
        {
            (pointer, offset) = (self.func.arg(pointer, 1), offset.wrapping_add(start as i32));
            base = self.known(pointer);
        }
        offset = offset.wrapping_add(base.unwrap_or(0) as i32);
        // gfx6 checks the register against the bounds before it adds the offset.
        let (far, near) = if is_oldest && !self.is_in_bounds(pointer) {
            (offset, 0)
        } else {
            self.split_offset(Format::Ds, offset, bytes)
        };
        let vector = match base {
            Some(_) => self.in_bank(Bank::Vector, 1, Operand::word(far as u32)).into(),
            None => self.sum(Bank::Vector, pointer, far),
        };
        Address { widest: if is_oldest { 8 } else { 16 }, ..Address::new(Format::Ds, vector, &[], near) }
    }

    fn private_address(&mut self, pointer: Value, offset: i32, bytes: u32) -> Address {
        if let Op::Slot(slot) = self.func[pointer].op {
            let offset = offset.wrapping_add(self.slot_offsets[slot.index()] as i32);
            if let (0, near @ 0..) = self.split_offset(self.scratch_format(), offset, bytes) {
                return Address::private(
                    self.gpu,
                    Operand::None,
                    self.start.is_none().then_some(reserved::FRAME),
                    near,
                );
            }
        }
        // The register is checked against the bounds on its own, too.
        let (far, near) = if self.is_in_bounds(pointer) && offset >= 0 {
            self.split_offset(self.scratch_format(), offset, bytes)
        } else {
            (offset, 0)
        };
        // The ISA wants a scalar address to be that of a whole word. Like llc, we make an exception for a slot.
        if self.is_scalar(pointer) && self.scratch_format() == Format::Scratch && bytes >= 4 {
            return Address::private(self.gpu, Operand::None, self.sum(Bank::Scalar, pointer, far).regs(), near);
        }
        Address::private(self.gpu, self.sum(Bank::Vector, pointer, far), None, near)
    }

    fn scratch_format(&self) -> Format {
        Address::private(self.gpu, Operand::None, None, 0).format
    }

    fn global_address(&mut self, pointer: Value, offset: i32, bytes: u32) -> Address {
        let is_scalar = self.is_scalar(pointer);
        if self.gpu.has(Features::FLAT_SEGMENTS) {
            let (far, near) = self.split_offset(Format::Global, offset, bytes);
            let (base, vector) = match self.base_and_index(pointer) {
                _ if is_scalar => (pointer, Operand::ZERO),
                Some((base, index)) => (base, self.word_of(index, 0)),
                None => return Address::new(Format::Global, self.sum(Bank::Vector, pointer, far), &[], near),
            };
            let vector = self.in_bank(Bank::Vector, 1, vector).into();
            return Address::new(Format::Global, vector, &[self.sum(Bank::Scalar, base, far)], near);
        }
        if self.cx.options.uses_flat_for_global() || !(is_scalar || self.gpu.has(Features::ADDR64)) {
            return Address::new(Format::Flat, self.sum(Bank::Vector, pointer, offset), &[], 0);
        }
        let (far, near) = self.split_offset(Format::Mubuf, offset, bytes);
        let whole = self.sum(self.bank(pointer), pointer, far);
        let (base, vector) = if is_scalar { (whole, Operand::None) } else { (Operand::ZERO, whole) };
        let address = Address::new(Format::Mubuf, vector, &[self.resource_from(base).into(), Operand::ZERO], near);
        Address { bits: if is_scalar { Bits::empty() } else { Bits::ADDR64 }, ..address }
    }

    /// A scalar pointer, and an offset from it that fits 32 bits.
    fn base_and_index(&self, pointer: Value) -> Option<(Value, Value)> {
        let [base, index] = (self.func[pointer].op == Op::PtrAdd).then(|| self.func.operands(pointer))?;
        (self.is_scalar(base) && known_zeros(self.func, index) >> 32 == u32::MAX.into()).then_some((base, index))
    }

    fn resource_from(&mut self, base: Operand) -> Regs {
        let control = match self.gpu.generation {
            _ if !self.cx.options.is_hsa => PLAIN_FORMAT,
            Generation::Gfx8 => PLAIN_FORMAT | TRANSLATED | UNCACHED,
            _ => PLAIN_FORMAT | TRANSLATED,
        };
        let words = [base.at(0), base.at(1), Operand::word(u32::MAX), Operand::word(control)];
        self.remembered(Content::Resource(base), |this| this.gather(Bank::Scalar, &words))
    }

    /// The high word of the generic addresses of shared or private memory.
    pub(super) fn aperture(&mut self, space: Space) -> Operand {
        let (register, hidden, in_queue, tag) = match space {
            Space::SHARED => (Regs::SHARED_BASE, Hidden::SHARED_BASE, SHARED_BASE_IN_QUEUE, SHARED_TAG),
            _ => (Regs::PRIVATE_BASE, Hidden::PRIVATE_BASE, SHARED_BASE_IN_QUEUE + 4, PRIVATE_TAG),
        };
        if !self.cx.options.has_apertures() {
            return tag;
        }
        if self.gpu.has(Features::FLAT_SEGMENTS) {
            return Operand::from(self.scalar(S_MOV_B64, 2, &[register.into()])).at(1);
        }
        let input = self.cx.options.aperture_input();
        let (base, offset) = (self.input(input), if input == Inputs::QUEUE { in_queue } else { hidden.offset });
        self.load_scalars(base, offset as i32, 1).into()
    }

    pub(super) fn space_cast(&mut self, inst: Value) -> Result<Operand> {
        let (func, bank, source) = (self.func, self.bank(inst), self.func.arg(inst, 0));
        let (from, to, pointer) = (func.ty(source), func.ty(inst), self.value(source));
        if from.bits() == 64 && to.bits() == 64 {
            return Ok(pointer);
        }

        let (narrow, wide) = if from.bits() == 32 { (from, to) } else { (to, from) };
        let is_valid = narrow.bits() == 32 && wide.space() == Some(Space::GENERIC);
        ensure!(is_valid, func.loc(inst), "a `{from}` cannot be cast to a `{to}`");
        if to == narrow {
            let is_null = self.compare_integers(bank == Bank::Scalar, IntCond::Eq, 2, pointer, Operand::ZERO);
            return Ok(self.choose_by_mask(bank, is_null, NARROW_NULL, pointer.at(0)));
        }
        let mut words = [pointer, self.aperture(from.space().expect("only pointers are cast"))];
        let root = if func[source].op == Op::PtrAdd && func[source].flags.contains(warpsmith_ir::Flags::NSW) {
            func.arg(source, 0)
        } else {
            source
        };
        if !matches!(func[root].op, Op::Slot(_) | Op::Symbol(_)) {
            let is_null = self.compare_integers(bank == Bank::Scalar, IntCond::Eq, 1, pointer, NARROW_NULL);
            words = words.map(|word| self.choose_by_mask(bank, is_null, Operand::ZERO, word));
        }
        Ok(self.gather(bank, &words).into())
    }
}
