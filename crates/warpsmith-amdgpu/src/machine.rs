//! Which operations selection takes, on which GPUs. Legalisation expands the rest.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Format, Generation};
use warpsmith_ir::{Align, AtomicOp, Builder, Flags, MathFn, Op, Rounding, Scope, Space, Type, Value};
use warpsmith_passes::{Machine, WIDEST_ACCESS};

use crate::Options;
use crate::access::atomic_opcode;

impl Machine for Options {
    const NARROWEST_INT: u32 = 16;
    const LONGEST_ACCESS: u32 = WIDEST_ACCESS;

    /// Only the local data share needs more than a word's alignment, and HSA lets global memory do without any. A
    /// constant that is less aligned may still suit the scalar cache on its own.
    #[inline]
    fn widest_access(&self, space: Space, align: Align) -> u32 {
        match (space, align.bytes()) {
            (Space::GLOBAL, _) if self.is_hsa && self.gpu.generation > Generation::Gfx6 && !self.needs_alignment => {
                WIDEST_ACCESS
            }
            (Space::GLOBAL | Space::CONSTANT | Space::PRIVATE, 4..) => WIDEST_ACCESS,
            (_, bytes) => bytes.min(WIDEST_ACCESS.into()) as u32,
        }
    }

    #[inline]
    fn has(&self, op: Op, ty: Type, operand: Type, flags: Flags) -> bool {
        use Op::*;
        let is_number = |ty| matches!(ty, Type::F32 | Type::F64);
        match op {
            Add | Sub | Shl | Select => ty != Type::I1,
            Mul => matches!(ty, Type::I16 | Type::I32),
            Shr(_) | ICmp(_) => matches!(operand.bits(), 32 | 64),
            MulHigh(_) | Min(_) | Max(_) | Abs | FunnelLeft | FunnelRight => ty == Type::I32,
            CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty == Type::I32,
            SwapBytes => ty == Type::I32 && V_PERM_B32.exists(self.gpu),
            Div(_) | Rem(_) | AddSat(_) | SubSat(_) => false,

            FAdd | FSub | FMul | Fma | MinNum | MaxNum | FCmp(_) => self.computes_with(operand),
            FDiv | Ldexp => is_number(ty),
            Round(Rounding::NearestAway) | FRem | FMulAdd | Canonicalize | Minimum | Maximum => false,
            Round(_) => self.computes_with(ty) && !ty.is_pair() && (ty != Type::F64 || V_FLOOR_F64.exists(self.gpu)),
            Sqrt => ty == Type::F64 || (ty == Type::F32 && flags.contains(Flags::AFN)),
            Math(MathFn::Exp2 | MathFn::Log2 | MathFn::Sin | MathFn::Cos) => {
                ty == Type::F32 && flags.contains(Flags::AFN)
            }
            Math(_) => false,

            FloatTrunc => matches!((operand, ty), (Type::F64, Type::F32) | (Type::F32, Type::F16)),
            FloatExtend => matches!((operand, ty), (Type::F32, Type::F64) | (Type::F16, Type::F32)),
            FloatToInt(_) | FloatToIntSat(_) => is_number(operand) && ty == Type::I32,
            IntToFloat(_) => is_number(ty) && operand == Type::I32,
            Atomic(..) | CompareSwap(_) => self.has_atomic(op, ty, operand.space(), flags),
            _ => true,
        }
    }

    fn expand(&self, b: &mut Builder, inst: Value) -> Option<Value> {
        let is_rounded_here = matches!(b[inst].op, Op::Round(_)) && V_FLOOR_F64.exists(self.gpu);
        if is_rounded_here { None } else { crate::expand::expand(b, inst) }
    }
}

impl Options {
    fn computes_with(&self, ty: Type) -> bool {
        match ty {
            Type::F16 => V_ADD_F16.exists(self.gpu),
            Type::F16x2 => V_PK_ADD_F16.exists(self.gpu),
            _ => matches!(ty, Type::F32 | Type::F64),
        }
    }

    fn has_atomic(&self, op: Op, ty: Type, space: Option<Space>, flags: Flags) -> bool {
        let format = match space {
            Some(Space::SHARED) => Format::Ds,
            Some(Space::GLOBAL) if self.gpu.has(Features::FLAT_SEGMENTS) => Format::Global,
            Some(Space::GLOBAL | Space::GENERIC) if self.gpu.has(Features::FLAT) => Format::Flat,
            Some(Space::GLOBAL | Space::GENERIC) => Format::Mubuf,
            _ => return false,
        };
        let is_reliable = match op {
            // How these treat NaNs and denormals differs between GPUs and memories.
            Op::Atomic(AtomicOp::MinNum | AtomicOp::MaxNum, _) => false,
            _ if format == Format::Ds => true,
            // On memory that the host shares, the others may silently do nothing.
            Op::Atomic(AtomicOp::Swap | AtomicOp::Add, _) => true,
            Op::Atomic(op, _) if op != AtomicOp::FAdd && flags.contains(Flags::COARSE_GRAINED) => true,
            Op::Atomic(_, access) => {
                matches!(self.gpu.generation, Generation::Gfx94 | Generation::Gfx12) && access.scope < Scope::System
            }
            _ => true,
        };
        is_reliable && atomic_opcode(self.gpu, format, op, ty, true).is_some()
    }
}
