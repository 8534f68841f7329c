//! Intrinsics. Their operands are checked as they are taken, since the module may declare them with any types.

use warpsmith_amdisa::{Features, Format, Generation, Type as Data};
use warpsmith_ir::analysis::Variance;
use warpsmith_ir::{Access, Align, AtomicOp, Error, IntCond, IntrinsicId, Op, Result, Type, Value, ensure};

use super::Selector;
use super::rounds::Rounds;
use crate::abi::Inputs;
use crate::access::{Address, atomic_opcode};
use crate::intrinsics::Native;
use crate::mir::{Bank, Bits, Inst, Operand, Traffic};

/// The bit of a buffer intrinsic's cache policy that marks it volatile.
const VOLATILE: u32 = 1 << 31;

/// One call, and those of its operands that are yet to be taken.
pub(super) struct Call<'a> {
    pub inst: Value,
    id: IntrinsicId,
    rest: &'a [Value],
    /// The loop that it stands in, if lanes differ in an operand that must be scalar.
    rounds: Option<Rounds>,
}

impl<'a> Selector<'a> {
    fn misuse(&self, call: &Call, problem: &str) -> Error {
        Error::new(self.func.loc(call.inst), format!("`{}` {problem}", self.cx.decls.intrinsics[call.id].name))
    }

    pub(super) fn require(&self, call: &Call, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.misuse(call, "is not supported with these operands or this result")) }
    }

    /// The next operands, which fill so many words. None of them is an `i1`.
    pub(super) fn take_words(&self, call: &mut Call<'a>, words: u16) -> Result<&'a [Value]> {
        let mut ends = call.rest.iter().take_while(|&&value| self.func.ty(value) != Type::I1).scan(0, |end, &value| {
            *end += self.width(value);
            Some(*end)
        });
        let last = ends.position(|end| end == words);
        self.require(call, last.is_some())?;
        Ok(call.rest.split_off(..=last.unwrap_or(0)).unwrap_or_default())
    }

    pub(super) fn take_one(&mut self, call: &mut Call<'a>, words: u16) -> Result<Operand> {
        let values = self.take_words(call, words)?;
        self.require(call, values.len() == 1).map(|()| self.value(values[0]))
    }

    pub(super) fn take_mask(&mut self, call: &mut Call<'a>) -> Result<Operand> {
        let mask = call.rest.split_off_first().filter(|&&value| self.func.ty(value) == Type::I1);
        mask.map(|&mask| self.value(mask)).ok_or_else(|| self.misuse(call, "takes an `i1` here"))
    }

    /// The next operand, a constant that is at most `most`.
    pub(super) fn take_immediate(&self, call: &mut Call<'a>, most: u32) -> Result<u32> {
        let bits = call.rest.split_off_first().and_then(|&value| self.func.constant_bits(value));
        let bits = bits.filter(|&bits| bits <= most.into()).map(|bits| bits as u32);
        bits.ok_or_else(|| self.misuse(call, &format!("needs a constant from 0 to {most} here")))
    }

    pub(super) fn result_words(&self, call: &Call) -> u16 {
        self.func.results(call.inst).map(|result| self.width(result)).fold(0, u16::saturating_add)
    }

    /// Shares out the words among the results.
    pub(super) fn give_words(&mut self, call: &Call, words: &[Operand]) -> Result<()> {
        let has_mask = self.func.results(call.inst).any(|result| self.func.ty(result) == Type::I1);
        self.require(call, usize::from(self.result_words(call)) == words.len() && !has_mask)?;
        let mut rest = words;
        for result in self.func.results(call.inst) {
            let value = match rest.split_off(..usize::from(self.width(result))).unwrap_or_default() {
                &[word] => word,
                words => self.gather(self.bank(result), words).into(),
            };
            self.define(result, value);
        }
        Ok(())
    }

    pub(super) fn give(&mut self, call: &Call, value: impl Into<Operand>, width: u16) -> Result<()> {
        let value = value.into();
        self.give_words(call, &(0..width).map(|index| value.at(index)).collect::<Vec<_>>())
    }

    fn give_mask(&mut self, call: &Call, mask: Operand) -> Result<()> {
        self.require(call, self.func.result_types(call.inst)[..] == [Type::I1]).map(|()| self.define(call.inst, mask))
    }

    pub(super) fn native(&mut self, inst: Value, id: IntrinsicId) -> Result<()> {
        let call = &mut Call { inst, id, rest: self.func.args(inst), rounds: None };
        match self.cx.intrinsics[id] {
            Native::Input(input) => {
                ensure!(
                    self.start.is_some() || input != Inputs::ARGUMENTS,
                    self.func.loc(inst),
                    "only a kernel has a pointer to its arguments"
                );
                let regs = self.input(input);
                self.give(call, regs, regs.len)
            }
            Native::ItemId(axis) => {
                let id = self.item_id(axis);
                self.give(call, id, 1)
            }
            Native::WaveSize => self.give(call, Operand::word(self.gpu.wave_size()), 1),
            Native::PointsInto(space) => {
                let (pointer, aperture) = (self.take_one(call, 2)?, self.aperture(space));
                let mask = self.compare_integers(self.is_scalar(inst), IntCond::Eq, 1, pointer.at(1), aperture);
                self.give_mask(call, mask)
            }
            Native::Hint => return self.give_words(call, &[]),
            Native::Barrier => self.give_words(call, &[]).map(|()| self.barrier()),
            Native::Control(opcode) => {
                let value = self.take_immediate(call, u16::MAX.into())?;
                self.give_words(call, &[]).map(|()| self.push(Inst::immediate(opcode, value as i32)))
            }
            Native::Arithmetic(opcode) | Native::CountLanes(opcode) => self.arithmetic(call, opcode),
            Native::MakeResource => self.make_resource(call),
            Native::BufferLoad => self.buffer_load(call),
            Native::BufferStore => self.buffer_store(call),
            Native::BufferAtomic(op) => self.buffer_atomic(call, op),
            other => self.across_lanes(call, other),
        }?;
        if let Some(rounds) = call.rounds.take() {
            self.end_rounds(rounds);
        }
        self.require(call, call.rest.is_empty())
    }

    fn arithmetic(&mut self, call: &mut Call<'a>, opcode: warpsmith_amdisa::Opcode) -> Result<()> {
        let (info, args) = (opcode.info(), call.rest);
        for param in info.src {
            let taken = self.take_words(call, param.ty.dwords(self.gpu).into())?;
            self.require(
                call,
                taken.len() == 1
                    && self.func.ty(taken[0]).is_float() == param.ty.is_float()
                    && self.func.ty(taken[0]).bits() >= 32
                    && !self.func.ty(taken[0]).is_pair(),
            )?;
        }
        let result = self.float_op(opcode, &args[..info.src.len()]);
        if info.dst[0].ty == Data::Mask {
            self.give_mask(call, result)
        } else {
            self.give(call, result, info.dst[0].ty.dwords(self.gpu).into())
        }
    }

    fn make_resource(&mut self, call: &mut Call<'a>) -> Result<()> {
        let (base, stride) = (self.take_one(call, 2)?, self.take_one(call, 1)?);
        let size_words = call.rest.first().map_or(1, |&size| self.width(size));
        let (size, flags) = (self.take_one(call, size_words)?, self.take_one(call, 1)?);
        let high = self.join_halves(self.bank(call.inst), [base.at(1), stride]);
        self.give_words(call, &[base.at(0), high, size.at(0), flags])
    }

    /// Takes the resource, the two offsets and the cache policy. Also tells whether the access is volatile.
    fn buffer_address(&mut self, call: &mut Call<'a>) -> Result<(Address, bool)> {
        let (resource, offset, scalar) =
            (self.take_words(call, 4)?, self.take_words(call, 1)?[0], self.take_words(call, 1)?[0]);
        let policy = self.take_immediate(call, u32::MAX)?;
        let third = if self.gpu.has(Features::SCOPE_BITS) {
            1 << 4
        } else {
            u32::from(self.gpu.generation >= Generation::Gfx11) << 2
        };
        let bits =
            [(1, Bits::GLC), (2, Bits::SLC), (third, Bits::DLC)].into_iter().filter(|(bit, _)| policy & bit != 0);

        let fits = |constant: u128| constant < 4080;
        let (vector, constant) = match (self.func.constant_bits(offset), self.func.with_constant(offset, Op::Add)) {
            (Some(constant), _) if fits(constant) => (None, constant),
            (_, Some((rest, constant)))
                if fits(constant) && self.func[offset].flags.contains(warpsmith_ir::Flags::NUW) =>
            {
                (Some(rest), constant)
            }
            _ => (Some(offset), 0),
        };
        let vector = vector.map_or(Operand::None, |value| self.value_in(Bank::Vector, value).into());
        let uniforms = [resource, &[scalar]].concat();
        let mut words = self.words(&uniforms);
        if uniforms.iter().any(|&value| self.variance(value) == Variance::Divergent) {
            call.rounds = Some(self.begin_rounds(&mut words));
        }
        let scalars = [self.gather(Bank::Scalar, &words[..4]).into(), self.scalar_or_inline(words[4])];
        let mut address = Address::new(Format::Mubuf, vector, &scalars, constant as i32);
        address.bits.extend(bits.map(|(_, bit)| bit));
        if policy & VOLATILE != 0 {
            address.bits |= if third == 0 { Bits::GLC } else { Bits::GLC | Bits::DLC };
        }
        Ok((address, policy & VOLATILE != 0))
    }

    /// The bytes of data with these parts, which must be one narrow value or whole words.
    fn data_bytes(&self, call: &Call, parts: &[Type]) -> Result<u32> {
        let bytes: u32 = parts.iter().map(|part| part.bytes()).sum();
        let is_whole = parts.iter().all(|part| matches!(part.bits(), 32 | 64))
            || matches!(parts, [part] if matches!(part.bits(), 8 | 16));
        self.require(call, is_whole && (1..=16).contains(&bytes)).map(|()| bytes)
    }

    fn buffer_load(&mut self, call: &mut Call<'a>) -> Result<()> {
        let bytes = self.data_bytes(call, &self.cx.decls.intrinsics[call.id].results)?;
        let ((address, is_volatile), data) =
            (self.buffer_address(call)?, self.code.new_regs(Bank::Vector, bytes.div_ceil(4) as u16));
        self.code.insts.extend(address.loads(data, bytes));
        if is_volatile {
            self.wait(Traffic::LOADS);
        }
        self.give(call, data, data.len)
    }

    fn buffer_store(&mut self, call: &mut Call<'a>) -> Result<()> {
        let params = &self.cx.decls.intrinsics[call.id].params;
        let address_parts = if params.iter().any(|ty| ty.bits() == 128) { 4 } else { 7 };
        let bytes = self.data_bytes(call, &params[..params.len().saturating_sub(address_parts)])?;
        let values = self.take_words(call, bytes.div_ceil(4) as u16)?;
        let (words, (address, is_volatile)) = (self.words(values), self.buffer_address(call)?);
        let data = self.gather(Bank::Vector, &words);
        self.code.insts.extend(address.stores(data, bytes));
        if is_volatile {
            self.wait(Traffic::STORES);
        }
        self.give_words(call, &[])
    }

    fn buffer_atomic(&mut self, call: &mut Call<'a>, op: Option<AtomicOp>) -> Result<()> {
        let (access, ty) = (Access::plain(0, Align::ONE), self.func.ty(call.inst));
        let opcode = atomic_opcode(
            self.gpu,
            Format::Mubuf,
            op.map_or(Op::CompareSwap(access), |op| Op::Atomic(op, access)),
            ty,
            true,
        );
        let opcode = opcode.filter(|_| self.func.results(call.inst).len() == 1);
        let opcode = opcode.ok_or_else(|| self.misuse(call, "has no instruction on this GPU"))?;
        let values = self.take_words(call, self.width(call.inst) << u16::from(op.is_none()))?;
        let address = self.buffer_address(call)?.0;
        self.update(call.inst, opcode, address, values);
        Ok(())
    }
}
