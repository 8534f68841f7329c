//! Integers of more than 128 bits. Their lanes are 64-bit limbs, the lowest first and the last as wide as is left.

use warpsmith_ir::{Builder, IntCond, Op, Result, Sign, Type, Value, ValueList, bail};

use super::{Lowering, Operand};
use crate::types::{LIMB_BITS, Ty};

const LIMB: Type = Type::I64;

impl Lowering<'_> {
    /// The width of an integer of any size.
    pub(super) fn integer_bits(&self, ty: Ty) -> Option<u32> {
        if let Ty::Scalar(Type::Int(bits)) = ty { Some(bits.into()) } else { self.types.wide_bits(ty) }
    }

    /// An integer of any size in whole limbs.
    fn limbs(&mut self, operand: Operand, sign: Sign) -> ValueList {
        let mut limbs = self.lanes(operand);
        let top = limbs.pop().expect("an integer has a lane");
        if self.b.ty(top).bits() > LIMB_BITS {
            let top = self.b.resize(sign, Type::I128, top);
            limbs.extend(self.b.halves(LIMB, top));
        } else {
            limbs.push(self.b.resize(sign, LIMB, top));
        }
        limbs
    }

    /// The low bits of `limbs`, as an integer of any size. `fill` follows the last of them.
    fn join_limbs(&mut self, ty: Ty, mut limbs: ValueList, fill: Value) -> Operand {
        let bits = self.integer_bits(ty).expect("the type is an integer");
        limbs.resize(bits.div_ceil(LIMB_BITS) as usize, fill);
        if let Ty::Scalar(narrow) = ty {
            let whole = self.b.pack(Type::int(bits.next_multiple_of(LIMB_BITS)), &limbs);
            limbs[0] = self.b.zresize(narrow, whole);
        } else if let Some(top) = limbs.last_mut() {
            *top = self.b.zresize(Type::int((bits - 1) % LIMB_BITS + 1), *top);
        }
        self.operand(ty, &limbs)
    }

    /// A constant of an integer type of any size. Beyond `limbs` come zeros.
    pub fn wide_constant(&mut self, ty: Ty, limbs: &[u64]) -> Result<Operand> {
        self.integer_bits(ty).ok_or_else(|| self.mismatch("an integer type", ty))?;
        if let Ty::Scalar(narrow) = ty {
            return Ok(self.constant(narrow, limbs.iter().rfold(0, |high, &limb| high << LIMB_BITS | u128::from(limb))));
        }
        let (limbs, zero) = (limbs.iter().map(|&limb| self.b.literal(LIMB, limb)).collect(), self.b.literal(LIMB, 0));
        Ok(self.join_limbs(ty, limbs, zero))
    }

    pub(super) fn wide_resize(&mut self, sign: Sign, operand: Operand, ty: Ty) -> Operand {
        let limbs = self.limbs(operand, sign);
        let fill = fill(&mut self.b, sign, &limbs);
        self.join_limbs(ty, limbs, fill)
    }

    pub(super) fn wide_op(&mut self, op: Op, [x, y]: [Operand; 2]) -> Result<Operand> {
        self.expect_type(y, x.ty)?;
        let sign = if op == Op::Shr(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
        let (ty, x, y) = (x.ty, self.limbs(x, sign), self.limbs(y, Sign::Unsigned));
        let (fill, b) = (fill(&mut self.b, sign, &x), &mut self.b);
        let limbs = match op {
            Op::And | Op::Or | Op::Xor => x.iter().zip(&y).map(|(&x, &y)| b.binary(op, x, y)).collect(),
            Op::Add | Op::Sub => with_carries(b, op, &x, &y),
            Op::Mul => multiply(b, &x, &y),
            Op::Shr(_) => shift(b, x, y[0], fill, |b, near, far, amount| b.ternary(Op::FunnelRight, far, near, amount)),
            Op::Shl => {
                let funnel = |b: &mut Builder, near, far, amount| b.ternary(Op::FunnelLeft, near, far, amount);
                shift(b, x.into_iter().rev().collect(), y[0], fill, funnel).into_iter().rev().collect()
            }
            _ => bail!(b.loc, "integers of more than 128 bits cannot be divided"),
        };
        Ok(self.join_limbs(ty, limbs, fill))
    }

    /// The highest limb that differs decides.
    pub(super) fn wide_compare(&mut self, cond: IntCond, x: Operand, y: Operand) -> Result<Operand> {
        self.expect_type(y, x.ty)?;
        let (x, y, unsigned) = (self.lanes(x), self.lanes(y), cond.with_sign(Sign::Unsigned));
        let lowest = self.b.icmp(unsigned, x[0], y[0]);
        let outcome = (1..x.len()).fold(lowest, |below, index| {
            let here = self.b.icmp(if index + 1 == x.len() { cond } else { unsigned }, x[index], y[index]);
            let is_equal = self.b.icmp(IntCond::Eq, x[index], y[index]);
            self.b.select(is_equal, below, here)
        });
        Ok(self.scalar(outcome))
    }
}

/// The limb that extends a number.
fn fill(b: &mut Builder, sign: Sign, limbs: &[Value]) -> Value {
    if sign == Sign::Signed { b.ashr(limbs[limbs.len() - 1], LIMB_BITS - 1) } else { b.literal(LIMB, 0) }
}

/// A sum or difference, as long as the shorter operand.
fn with_carries(b: &mut Builder, op: Op, x: &[Value], y: &[Value]) -> ValueList {
    let mut carry = b.literal(LIMB, 0);
    let limb = |(&x, &y)| {
        let first = b.binary(op, x, y);
        let second = b.binary(op, first, carry);
        let first_wrapped = b.overflowed(op, Sign::Unsigned, [x, y], first);
        let second_wrapped = b.overflowed(op, Sign::Unsigned, [first, carry], second);
        let wrapped = b.or(first_wrapped, second_wrapped);
        carry = b.zresize(LIMB, wrapped);
        second
    };
    x.iter().zip(y).map(limb).collect()
}

fn multiply(b: &mut Builder, x: &[Value], y: &[Value]) -> ValueList {
    let mut product = ValueList::from_elem(b.literal(LIMB, 0), x.len());
    for (position, &factor) in y.iter().enumerate() {
        for (op, start) in [(Op::Mul, position), (Op::MulHigh(Sign::Unsigned), position + 1)] {
            let row: ValueList = x[..x.len() - start].iter().map(|&limb| b.binary(op, limb, factor)).collect();
            let sum = with_carries(b, Op::Add, &product[start..], &row);
            product[start..].copy_from_slice(&sum);
        }
    }
    product
}

/// Moves bits towards the first limb: by whole limbs, a power of two at a time, and then through `funnel`.
fn shift(
    b: &mut Builder,
    mut limbs: ValueList,
    amount: Value,
    fill: Value,
    funnel: impl Fn(&mut Builder, Value, Value, Value) -> Value,
) -> ValueList {
    let (count, beyond) = (limbs.len(), |limbs: &[Value], index| limbs.get(index).copied().unwrap_or(fill));
    for step in (0..).map(|log| 1usize << log).take_while(|&step| step < count) {
        let bit = b.and(amount, step as u32 * LIMB_BITS);
        let moves = b.icmp(IntCond::Ne, bit, 0);
        limbs = (0..count).map(|index| b.select(moves, beyond(&limbs, index + step), limbs[index])).collect();
    }
    (0..count).map(|index| funnel(b, limbs[index], beyond(&limbs, index + 1), amount)).collect()
}
