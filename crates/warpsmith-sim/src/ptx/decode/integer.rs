//! Integer arithmetic.

use super::Decoder;
use crate::arith::{Int, low_bits};
use crate::ptx::Parsed;
use crate::ptx::types::{INTEGERS, S16, S16X2, S32, S64, Type, U32, U64};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Half {
    Low,
    High,
    Both,
}

const HALVES: [(&str, Half); 3] = [("lo", Half::Low), ("hi", Half::High), ("wide", Half::Both)];

impl Decoder<'_, '_, '_> {
    fn integer_or_pair(&mut self) -> Parsed<Type> {
        self.type_where(|ty| INTEGERS.contains(&ty) || matches!(ty, Type::IntPair(_)))
    }

    pub(super) fn add_or_subtract(&mut self) -> Parsed {
        let subtracts = self.opcode == "sub";
        let ty = if subtracts { self.ty(&INTEGERS)? } else { self.integer_or_pair()? };
        let (int, mask) = (ty.int(), low_bits(ty.int().bits));
        if ty == S32 && self.flag("sat") {
            let sign = if subtracts { -1 } else { 1 };
            self.elementwise(ty, move |[a, b]| int.saturate(int.value(a) + sign * int.value(b)))
        } else if subtracts {
            self.elementwise(ty, move |[a, b]| a.wrapping_sub(b) & mask)
        } else {
            self.elementwise(ty, move |[a, b]| a.wrapping_add(b) & mask)
        }
    }

    pub(super) fn multiply(&mut self) -> Parsed {
        let half = self.choice(&HALVES)?;
        let ty = self.type_where(|ty| INTEGERS.contains(&ty) && (half != Half::Both || ty.bits() < 64))?;
        let int = ty.int();
        match half {
            Half::Low => self.product(ty, ty, u64::wrapping_mul),
            Half::High => self.product(ty, ty, move |a, b| int.mul_high(a, b)),
            Half::Both => {
                let wide = Type::Int(Int { bits: 2 * int.bits, ..int });
                self.product(wide, ty, move |a, b| (int.value(a) as u64).wrapping_mul(int.value(b) as u64))
            }
        }
    }

    pub(super) fn multiply_24(&mut self) -> Parsed {
        let (shift, ty) = (self.choice(&[("lo", 0), ("hi", 16)])?, self.ty(&[U32, S32])?);
        let short = Int { bits: 24, ..ty.int() };
        self.product(ty, ty, move |a, b| ((short.value(a) * short.value(b)) >> shift) as u64)
    }

    /// A product, and for the `mad` family a third operand added to it.
    fn product(
        &mut self,
        result: Type,
        factor: Type,
        times: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
    ) -> Parsed {
        let (int, mask) = (result.int(), low_bits(result.bits()));
        if self.opcode.starts_with("mul") {
            self.operation(result, [factor; 2], move |[a, b]| times(a, b) & mask)
        } else if factor == S32 && self.flag("sat") {
            self.operation(result, [factor; 3], move |[a, b, c]| int.saturate(int.value(times(a, b)) + int.value(c)))
        } else {
            self.operation(result, [factor, factor, result], move |[a, b, c]| times(a, b).wrapping_add(c) & mask)
        }
    }

    /// The extended-precision instructions. For a subtraction, the flag is a borrow.
    pub(super) fn with_carry(&mut self) -> Parsed {
        let ty = self.ty(&[U32, S32, U64, S64])?;
        let int = ty.int();
        let flag = *self.body.carry.get_or_insert_with(|| self.body.code.register(1));
        let carry_in = if self.opcode.ends_with('c') { flag } else { self.code().constant(0) };
        let carry_out = if self.flag("cc") { flag } else { self.code().temporary() };
        let (result, [mut a, mut b]) = (self.destination(ty)?, self.sources([ty; 2])?);
        if self.opcode.starts_with("mad") {
            let high = self.choice(&HALVES[..2])? == Half::High;
            let product =
                move |[a, b]: [u64; 2]| if high { int.mul_high(a, b) } else { a.wrapping_mul(b) & low_bits(int.bits) };
            (a, b) = (self.code().derive([a, b], product), self.source(ty)?);
        }
        let sign = if self.opcode.starts_with("sub") { -1 } else { 1 };
        self.code().compute_all([result, carry_out], [a, b, carry_in], move |operands| {
            let [a, b, carry] = operands.map(i128::from);
            let sum = a + sign * (b + carry);
            [int.wrap(sum), (sum >> int.bits != 0).into()]
        });
        Ok(())
    }

    /// A division by zero gives all ones. The manual leaves that open, and code may divide before it checks.
    pub(super) fn divide(&mut self) -> Parsed {
        let ty = self.ty(&INTEGERS)?;
        let (int, divide) = (ty.int(), if self.opcode == "div" { i128::checked_div } else { i128::checked_rem });
        self.elementwise(ty, move |[a, b]| int.wrap(divide(int.value(a), int.value(b)).unwrap_or(-1)))
    }

    pub(super) fn extreme(&mut self) -> Parsed {
        let ty = self.integer_or_pair()?;
        let int = ty.int();
        let floor = if matches!(ty, S32 | S16X2) && self.flag("relu") { 0 } else { i128::MIN };
        if self.opcode == "min" {
            self.elementwise(ty, move |[a, b]| int.wrap(int.value(a).min(int.value(b)).max(floor)))
        } else {
            self.elementwise(ty, move |[a, b]| int.wrap(int.value(a).max(int.value(b)).max(floor)))
        }
    }

    pub(super) fn sign(&mut self) -> Parsed {
        let ty = self.ty(&[S16, S32, S64])?;
        let (int, negates) = (ty.int(), self.opcode == "neg");
        self.elementwise(ty, move |[a]| int.wrap(if negates { -int.value(a) } else { int.value(a).abs() }))
    }

    pub(super) fn absolute_difference(&mut self) -> Parsed {
        let ty = self.ty(&INTEGERS)?;
        let int = ty.int();
        self.elementwise(ty, move |[a, b, c]| int.wrap((int.value(a) - int.value(b)).abs() + int.value(c)))
    }

    pub(super) fn dot_product(&mut self) -> Parsed {
        let (terms, skipped_bytes) =
            if self.opcode == "dp4a" { (4, 0) } else { (2, self.choice(&[("lo", 0), ("hi", 2)])?) };
        let left = Int { bits: 32 / terms, ..self.ty(&[U32, S32])?.int() };
        let right = Int { bits: 8, ..self.ty(&[U32, S32])?.int() };
        self.elementwise(U32, move |[a, b, c]| {
            let term = |index| left.value(a >> (left.bits * index)) * right.value(b >> (8 * (skipped_bytes + index)));
            U32.int().wrap((0..terms).map(term).sum::<i128>() + i128::from(c))
        })
    }
}
