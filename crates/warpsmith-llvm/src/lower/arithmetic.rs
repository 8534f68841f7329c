//! Operations that work lane by lane: arithmetic, comparisons, selects and casts.

use smallvec::SmallVec;
use warpsmith_ir::{Builder, Error, Flags, FloatCond, IntCond, Op, Result, Sign, Type, Value, ValueList, ensure};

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
    #[inline]
    pub(super) fn lanewise<const N: usize>(
        &mut self,
        ty: Ty,
        operands: [Operand; N],
        mut make: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Operand {
        let mut lane = |this: &mut Self, index| {
            let args = operands.map(|operand| this.lane(operand, index));
            make(&mut this.b, args)
        };
        if let Ty::Scalar(_) = ty {
            let value = lane(self, 0);
            return self.scalar(value);
        }
        let lanes: ValueList = (0..ty.length()).map(|index| lane(self, index)).collect();
        self.operand(ty, &lanes)
    }

    /// Like [`Self::lanewise`] for operands of the result's type, which may be any, but a part at a time.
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

    #[inline]
    fn uniform<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Operand; N]) -> Result<Operand> {
        let ty = operands[0].ty;
        operands[1..].iter().try_for_each(|&operand| self.expect_type(operand, ty))?;
        let make = |b: &mut Builder, args: [Value; N]| b.flagged(op, b.ty(args[0]), flags, &args);
        match ty {
            Ty::Vector(element, _) if element.bits() < 32 && works_on_parts(op) => self.partwise(operands, make),
            _ => Ok(self.lanewise(ty, operands, make)),
        }
    }

    #[inline]
    pub fn integer_op<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Operand; N]) -> Result<Operand> {
        self.element_of(operands[0].ty, "an integer", Type::is_int)?;
        ensure!(!flags.intersects(Flags::FAST), self.b.loc, "an integer operation takes no fast-math flags");
        self.uniform(op, flags, operands)
    }

    #[inline]
    pub fn float_op<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Operand; N]) -> Result<Operand> {
        self.element_of(operands[0].ty, "a float", Type::is_float)?;
        self.uniform(op, flags | self.float_flags, operands)
    }

    pub fn icmp(&mut self, cond: IntCond, x: Operand, y: Operand) -> Result<Operand> {
        self.element_of(x.ty, "an integer or a pointer", |ty| !ty.is_float())?;
        self.expect_type(y, x.ty)?;
        Ok(self.lanewise(x.ty.with_element(Type::I1), [x, y], |b, [x, y]| b.icmp(cond, x, y)))
    }

    pub fn fcmp(&mut self, cond: FloatCond, x: Operand, y: Operand) -> Result<Operand> {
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
            let (from, to) = (self.types.name(operand.ty), self.types.name(ty));
            return Err(Error::new(self.b.loc, format!("this kind of cast cannot turn `{from}` into `{to}`")));
        };
        if cast == Cast::Bits && (from.bits() != to.bits() || operand.ty.with_element(to) != ty) {
            return Ok(self.regroup(operand, from, ty, to));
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

    /// A bitcast between different numbers of lanes, by way of the widest pieces that divide both kinds.
    fn regroup(&mut self, operand: Operand, from: Type, ty: Ty, to: Type) -> Operand {
        let divides_both = |&bits: &u32| from.bits().is_multiple_of(bits) && to.bits().is_multiple_of(bits);
        let bits = (1..=from.bits().min(to.bits())).rfind(divides_both).unwrap_or(1);
        let piece = [from, to].into_iter().find(|ty| ty.bits() == bits).unwrap_or(Type::int(bits));
        let types = SmallVec::<[Type; 8]>::from_elem(piece, (from.bits() / bits) as usize);
        let pieces: ValueList = self.lanes(operand).into_iter().flat_map(|lane| self.b.unpack(lane, &types)).collect();
        let lanes: ValueList = pieces.chunks((to.bits() / bits) as usize).map(|chunk| self.b.pack(to, chunk)).collect();
        self.operand(ty, &lanes)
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
