//! Which operations are single PTX instructions, on which GPUs. Legalisation expands the rest.

use warpsmith_ir::{AtomicOp, Flags, MathFn, Op, Rounding, Sign, Space, Type};
use warpsmith_passes::Machine;

use crate::Options;
use crate::gpu::{Needs, needs};

const HALF: Needs = needs(53, 42);
const KEPLER: Needs = needs(32, 32);

pub(crate) const TENSOR_MEMORY: Space = Space(6);
pub(crate) const SHARED_CLUSTER: Space = Space(7);

impl Machine for Options {
    const NARROWEST_INT: u32 = 16;
    const HAS_WIDE_ATOMICS: bool = true;

    #[inline]
    fn has(&self, op: Op, ty: Type, operand: Type, flags: Flags) -> bool {
        // Only an atomic addition is worth a newer version than the GPU's first: the other way is a loop.
        let is_usable = |needs: Needs| match op {
            Op::Atomic(..) => needs.is_met(self.gpu, self.version),
            _ => self.has_for_free(needs),
        };
        self.needs_of(op, ty, operand, flags).is_some_and(is_usable)
    }
}

fn if_so(is_there: bool) -> Option<Needs> {
    is_there.then_some(Needs::NOTHING)
}

impl Options {
    /// Whether something can be used without raising the version of PTX.
    pub(crate) fn has_for_free(&self, needs: Needs) -> bool {
        needs.is_met(self.gpu, Some(self.version.unwrap_or(self.gpu.first_version())))
    }

    /// `None` if no GPU has the operation.
    #[inline]
    pub(crate) fn needs_of(&self, op: Op, ty: Type, operand: Type, flags: Flags) -> Option<Needs> {
        use Op::*;
        match op {
            Add | Sub | Mul | MulHigh(_) | Div(_) | Rem(_) | Min(_) | Max(_) | Shl | Shr(_) | Abs | Select => {
                if_so(ty != Type::I1)
            }
            ICmp(_) | Switch => if_so(operand != Type::I1),
            AddSat(sign) | SubSat(sign) => if_so(sign == Sign::Signed && ty == Type::I32),
            CountOnes | LeadingZeros | ReverseBits => if_so(ty.bits() >= 32),
            SwapBytes => if_so(ty == Type::I32),
            FunnelLeft | FunnelRight => (ty == Type::I32).then_some(KEPLER),
            TrailingZeros | FRem | FMulAdd | Canonicalize | Ldexp | Round(Rounding::NearestAway) => None,

            FloatTrunc | FloatExtend | FloatToInt(_) | FloatToIntSat(_) | IntToFloat(_) => conversion(op, ty, operand),
            FloatTruncPair => Some(Needs::AMPERE),
            FAdd | FSub | FMul | FDiv | Fma | FNeg | FAbs | CopySign | MinNum | MaxNum | Minimum | Maximum | Sqrt
            | Round(_) | Math(_) | FCmp(_) => match operand.element() {
                Type::F16 | Type::BF16 => self.narrow_float(op, operand),
                _ => self.wide_float(op, operand, flags),
            },

            Atomic(..) | CompareSwap(_)
                if !matches!(
                    operand.space(),
                    Some(Space::GENERIC | Space::GLOBAL | Space::SHARED | SHARED_CLUSTER)
                ) =>
            {
                None
            }
            Atomic(op, _) => atomic(op, ty),
            CompareSwap(_) => if_so(ty.bits() >= 32),
            _ => Some(Needs::NOTHING),
        }
    }

    fn wide_float(&self, op: Op, ty: Type, flags: Flags) -> Option<Needs> {
        let may_approximate = ty == Type::F32 && flags.contains(Flags::AFN);
        match op {
            Op::Minimum | Op::Maximum => (ty == Type::F32).then_some(Needs::AMPERE),
            // The manual puts `ex2.approx.f32` within 2 ulp over its whole range.
            Op::Math(MathFn::Exp2) => if_so(ty == Type::F32),
            Op::Math(MathFn::Log2) => if_so(may_approximate || (ty == Type::F32 && self.approximate_log2)),
            Op::Math(MathFn::Sin | MathFn::Cos) => if_so(may_approximate),
            Op::Math(_) => None,
            _ => Some(Needs::NOTHING),
        }
    }

    fn narrow_float(&self, op: Op, ty: Type) -> Option<Needs> {
        let is_half = ty.element() == Type::F16;
        let (half, bfloat) = match op {
            Op::Round(_) => return Some(if is_half { Needs::NOTHING } else { Needs::HOPPER }),
            Op::FAdd | Op::FSub | Op::FMul | Op::FCmp(_) => (HALF, Needs::HOPPER),
            Op::Fma => (HALF, Needs::AMPERE),
            Op::FNeg => (needs(53, 60), Needs::AMPERE),
            Op::FAbs => (needs(53, 65), Needs::AMPERE),
            Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum => (Needs::AMPERE, Needs::AMPERE),
            _ => return None,
        };
        if is_half { self.half_arithmetic.then_some(half) } else { Some(bfloat) }
    }
}

fn conversion(op: Op, to: Type, from: Type) -> Option<Needs> {
    match op {
        _ if to == Type::I1 || from == Type::I1 => None,
        // `cvt` always saturates, but with 64 bits on either side it does not give zero for a NaN.
        Op::FloatToIntSat(_) if to.bits() == 64 || from.bits() == 64 || from == Type::BF16 => None,
        Op::FloatTrunc if (from, to) == (Type::F32, Type::BF16) => Some(Needs::AMPERE),
        _ if to == Type::BF16 || from == Type::BF16 => Some(Needs::HOPPER),
        _ => Some(Needs::NOTHING),
    }
}

fn atomic(op: AtomicOp, ty: Type) -> Option<Needs> {
    use AtomicOp::*;
    match (op, ty) {
        (Swap | Add, _) => if_so(ty.bits() >= 32),
        (And | Or | Xor | Min(_) | Max(_) | Increment | Decrement, Type::I32) | (FAdd, Type::F32) => {
            Some(Needs::NOTHING)
        }
        (And | Or | Xor | Min(_) | Max(_), Type::I64) => Some(KEPLER),
        (FAdd, Type::F64) => Some(needs(60, 50)),
        (FAdd, Type::F16x2) => Some(needs(60, 62)),
        (FAdd, Type::F16) => Some(needs(70, 63)),
        (FAdd, Type::BF16 | Type::BF16x2) => Some(Needs::HOPPER),
        _ => None,
    }
}
