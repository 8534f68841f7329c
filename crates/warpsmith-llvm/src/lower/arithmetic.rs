//! Operations that work lane by lane: arithmetic, comparisons, selects and casts.

use smallvec::SmallVec;
use warpsmith_ir::{Builder, Flags, FloatCond, IntCond, Op, Result, Sign, Type, Value, ValueList, bail, ensure};

use super::parts::Packing;
use super::{Lowering, Operand};
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Numeric(Op),
    PtrToInt,
    IntToPtr,
    Space,
    Bits,
}

// The names of constrained intrinsics spell these too.

#[inline(always)]
pub fn binary_op_named(opcode: &[u8]) -> Option<Op> {
    Some(match opcode {
        b"add" => Op::Add,
        b"sub" => Op::Sub,
        b"mul" => Op::Mul,
        b"udiv" => Op::Div(Sign::Unsigned),
        b"sdiv" => Op::Div(Sign::Signed),
        b"urem" => Op::Rem(Sign::Unsigned),
        b"srem" => Op::Rem(Sign::Signed),
        b"and" => Op::And,
        b"or" => Op::Or,
        b"xor" => Op::Xor,
        b"shl" => Op::Shl,
        b"lshr" => Op::Shr(Sign::Unsigned),
        b"ashr" => Op::Shr(Sign::Signed),
        b"fadd" => Op::FAdd,
        b"fsub" => Op::FSub,
        b"fmul" => Op::FMul,
        b"fdiv" => Op::FDiv,
        b"frem" => Op::FRem,
        _ => return None,
    })
}

#[inline(always)]
pub fn cast_named(opcode: &[u8]) -> Option<Cast> {
    Some(match opcode {
        b"trunc" => Cast::Numeric(Op::Trunc),
        b"zext" => Cast::Numeric(Op::Extend(Sign::Unsigned)),
        b"sext" => Cast::Numeric(Op::Extend(Sign::Signed)),
        b"fptrunc" => Cast::Numeric(Op::FloatTrunc),
        b"fpext" => Cast::Numeric(Op::FloatExtend),
        b"fptoui" => Cast::Numeric(Op::FloatToInt(Sign::Unsigned)),
        b"fptosi" => Cast::Numeric(Op::FloatToInt(Sign::Signed)),
        b"uitofp" => Cast::Numeric(Op::IntToFloat(Sign::Unsigned)),
        b"sitofp" => Cast::Numeric(Op::IntToFloat(Sign::Signed)),
        b"ptrtoint" | b"ptrtoaddr" => Cast::PtrToInt,
        b"inttoptr" => Cast::IntToPtr,
        b"addrspacecast" => Cast::Space,
        b"bitcast" => Cast::Bits,
        _ => return None,
    })
}

pub fn float_cond_named(word: &[u8]) -> Option<FloatCond> {
    /// In the order of [`FloatCond`]'s bits.
    const NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
        "true",
    ];
    FloatCond::from_bits(NAMES.iter().position(|name| name.as_bytes() == word)? as u8)
}

/// Whether the operation does to a part what it does to each of the part's lanes.
fn works_on_parts(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        And | Or | Xor | FAdd | FSub | FMul | Fma | FMulAdd | FNeg | FAbs | MinNum | MaxNum | Minimum | Maximum
    )
}

impl Lowering<'_> {
    /// A scalar or vector of type `ty`, each lane of which `make` builds from the operands' lanes.
    #[inline(always)]
    pub(super) fn lanewise<const N: usize>(
        &mut self,
        ty: Ty,
        operands: [Operand; N],
        mut make: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Operand {
        if let Ty::Scalar(_) = ty {
            let args = self.lane_of_each(&operands, 0);
            let value = make(&mut self.b, args);
            return self.scalar(value);
        }
        self.lane_by_lane(ty, &operands, make)
    }

    #[inline(never)]
    fn lane_by_lane<const N: usize>(
        &mut self,
        ty: Ty,
        operands: &[Operand; N],
        mut make: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Operand {
        let mut lanes = ValueList::new();
        for index in 0..ty.length() {
            let args = self.lane_of_each(operands, index);
            lanes.push(make(&mut self.b, args));
        }
        self.operand(ty, &lanes)
    }

    #[inline(always)]
    fn lane_of_each<const N: usize>(&mut self, operands: &[Operand; N], index: u32) -> [Value; N] {
        let mut lanes = [Value::from_u32(0); N];
        for (lane, &operand) in lanes.iter_mut().zip(operands) {
            *lane = self.lane(operand, index);
        }
        lanes
    }

    /// Like [`Self::lanewise`] for operands of the result's type, which may be any, but a part at a time.
    #[inline(never)]
    fn partwise<const N: usize>(
        &mut self,
        operands: [Operand; N],
        mut make: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Result<Operand> {
        let mut parts = ValueList::new();
        operands.iter().try_for_each(|&operand| self.push_parts(operand, Packing::Registers, &mut parts))?;
        let count = parts.len() / N;
        let results: ValueList =
            (0..count).map(|index| make(&mut self.b, std::array::from_fn(|arg| parts[arg * count + index]))).collect();
        self.take_parts(operands[0].ty, Packing::Registers, &mut results.into_iter())
    }

    #[inline(always)]
    fn uniform<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Operand; N]) -> Result<Operand> {
        let ty = operands[0].ty;
        operands[1..].iter().try_for_each(|&operand| self.expect_type(operand, ty))?;
        let make = |b: &mut Builder, args: [Value; N]| b.flagged(op, b.ty(args[0]), flags, &args);
        match ty {
            Ty::Vector(element, _) if element.bits() < 32 && works_on_parts(op) => self.partwise(operands, make),
            _ => Ok(self.lanewise(ty, operands, make)),
        }
    }

    /// LLVM's instructions of two operands. Only a float operation looks at [`Flags::LOOSE`].
    #[inline]
    pub fn binary(&mut self, op: Op, flags: Flags, operands: [Operand; 2]) -> Result<Operand> {
        match op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem => self.float_op(op, flags, operands),
            _ if self.types.wide_bits(operands[0].ty).is_some() => self.wide_op(op, operands),
            _ => self.integer_op(op, flags - Flags::LOOSE, operands),
        }
    }

    #[inline]
    pub(super) fn integer_op<const N: usize>(
        &mut self,
        op: Op,
        flags: Flags,
        operands: [Operand; N],
    ) -> Result<Operand> {
        self.element_of(operands[0].ty, "an integer", Type::is_int)?;
        ensure!(!flags.intersects(Flags::FAST), self.b.loc, "an integer operation takes no fast-math flags");
        self.uniform(op, flags, operands)
    }

    #[inline]
    pub fn float_op<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Operand; N]) -> Result<Operand> {
        self.element_of(operands[0].ty, "a float", Type::is_float)?;
        self.uniform(op, flags | self.float_flags, operands)
    }

    /// `comparison` is an `ICmp` or an `FCmp`.
    pub fn compare(&mut self, comparison: Op, x: Operand, y: Operand) -> Result<Operand> {
        match comparison {
            Op::ICmp(cond) if self.types.wide_bits(x.ty).is_some() => self.wide_compare(cond, x, y),
            Op::ICmp(cond) => self.icmp(cond, x, y),
            Op::FCmp(cond) => self.fcmp(cond, x, y),
            _ => unreachable!("the readers pass only comparisons"),
        }
    }

    pub(super) fn icmp(&mut self, cond: IntCond, x: Operand, y: Operand) -> Result<Operand> {
        self.element_of(x.ty, "an integer or a pointer", |ty| !ty.is_float())?;
        self.expect_type(y, x.ty)?;
        Ok(self.lanewise(x.ty.with_element(Type::I1), [x, y], |b, [x, y]| b.icmp(cond, x, y)))
    }

    pub(super) fn fcmp(&mut self, cond: FloatCond, x: Operand, y: Operand) -> Result<Operand> {
        self.element_of(x.ty, "a float", Type::is_float)?;
        self.expect_type(y, x.ty)?;
        Ok(self.lanewise(x.ty.with_element(Type::I1), [x, y], |b, [x, y]| b.fcmp(cond, x, y)))
    }

    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Result<Operand> {
        let ty = if_true.ty;
        self.expect_type(if_false, ty)?;
        if matches!(ty, Ty::Scalar(_)) || matches!((condition.ty, ty), (Ty::Vector(..), Ty::Vector(..))) {
            self.expect_type(condition, ty.with_element(Type::I1))?;
            return Ok(self.lanewise(ty, [condition, if_true, if_false], |b, [c, x, y]| b.select(c, x, y)));
        }
        let condition = self.condition(condition)?;
        self.partwise([if_true, if_false], |b, [x, y]| b.select(condition, x, y))
    }

    pub fn freeze(&mut self, operand: Operand) -> Result<Operand> {
        self.partwise([operand], |b, [x]| b.unary(Op::Freeze, x))
    }

    pub fn cast(&mut self, cast: Cast, flags: Flags, operand: Operand, ty: Ty) -> Result<Operand> {
        let elements = operand.ty.element().zip(ty.element());
        let Some((from, to)) = elements.filter(|&(from, to)| match cast {
            Cast::Bits if from.is_pointer() || to.is_pointer() => from == to && operand.ty.length() == ty.length(),
            Cast::Bits => from.bits() * operand.ty.length() == to.bits() * ty.length(),
            _ => operand.ty.with_element(to) == ty && is_valid(cast, from, to),
        }) else {
            return self.wide_cast(cast, operand, ty);
        };
        if cast == Cast::Bits && (from.bits() != to.bits() || operand.ty.with_element(to) != ty) {
            return self.regroup(operand, ty);
        }
        Ok(self.lanewise(ty, [operand], |b, [x]| match cast {
            Cast::Numeric(op) => b.flagged(op, to, flags, &[x]),
            Cast::Space => b.convert(Op::SpaceCast, to, x),
            Cast::Bits => b.bitcast(to, x),
            Cast::PtrToInt | Cast::IntToPtr => {
                let bits = b.bits_of(x);
                let bits = b.zresize(to.as_int(), bits);
                b.bitcast(to, bits)
            }
        }))
    }

    /// A cast to or from an integer that is no scalar, or else an error.
    #[inline(never)]
    fn wide_cast(&mut self, cast: Cast, operand: Operand, ty: Ty) -> Result<Operand> {
        let plain_bits = |ty: Ty| ty.element().filter(|it| !it.is_pointer()).map(|it| it.bits() * ty.length());
        let sizes = [operand.ty, ty].map(|ty| self.types.wide_bits(ty).or(plain_bits(ty)));
        match (cast, self.integer_bits(operand.ty).zip(self.integer_bits(ty))) {
            (Cast::Numeric(Op::Trunc), Some((from, to))) if to < from => {
                Ok(self.wide_resize(Sign::Unsigned, operand, ty))
            }
            (Cast::Numeric(Op::Extend(sign)), Some((from, to))) if to > from => Ok(self.wide_resize(sign, operand, ty)),
            (Cast::Bits, _) if sizes[0].is_some() && sizes[0] == sizes[1] => self.regroup(operand, ty),
            _ => {
                let (from, to) = (self.types.name(operand.ty), self.types.name(ty));
                bail!(self.b.loc, "this kind of cast cannot turn `{from}` into `{to}`")
            }
        }
    }

    /// A bitcast between different kinds of lane, by way of the widest pieces that divide them all.
    #[inline(never)]
    fn regroup(&mut self, operand: Operand, ty: Ty) -> Result<Operand> {
        let (sources, targets) = (self.leaves(operand.ty)?, self.leaves(ty)?);
        let kinds = || sources.iter().chain(targets.iter()).filter_map(|leaf| leaf.ty.element());
        let narrowest = kinds().map(Type::bits).min().unwrap_or(1);
        let bits = (1..=narrowest).rfind(|&bits| kinds().all(|kind| kind.bits().is_multiple_of(bits))).unwrap_or(1);
        let piece = kinds().find(|kind| kind.bits() == bits).unwrap_or(Type::int(bits));
        let (mut pieces, mut lanes) = (ValueList::new(), ValueList::new());
        for lane in self.lanes(operand) {
            let types = SmallVec::<[Type; 8]>::from_elem(piece, (self.b.ty(lane).bits() / bits) as usize);
            pieces.extend(self.b.unpack(lane, &types));
            self.spend(0)?;
        }
        let mut rest = &pieces[..];
        for (element, length) in targets.iter().filter_map(|leaf| Some((leaf.ty.element()?, leaf.ty.length()))) {
            let count = (element.bits() / bits) as usize;
            let own = rest.split_off(..count * length as usize).expect("both types have the same size");
            lanes.extend(own.chunks(count).map(|chunk| self.b.pack(element, chunk)));
        }
        Ok(self.operand(ty, &lanes))
    }
}

fn is_valid(cast: Cast, from: Type, to: Type) -> bool {
    match cast {
        Cast::Numeric(Op::Trunc) => from.is_int() && to.is_int() && to.bits() < from.bits(),
        Cast::Numeric(Op::Extend(_)) => from.is_int() && to.is_int() && to.bits() > from.bits(),
        Cast::Numeric(Op::FloatTrunc) => from.is_float() && to.is_float() && to.bits() < from.bits(),
        Cast::Numeric(Op::FloatExtend) => from.is_float() && to.is_float() && to.bits() > from.bits(),
        Cast::Numeric(Op::IntToFloat(Sign::Signed | Sign::Unsigned)) => from.is_int() && to.is_float(),
        Cast::Numeric(_) => from.is_float() && to.is_int(),
        Cast::PtrToInt => from.is_pointer() && to.is_int(),
        Cast::IntToPtr => from.is_int() && to.is_pointer(),
        Cast::Space | Cast::Bits => from.is_pointer() && to.is_pointer(),
    }
}
