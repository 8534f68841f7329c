//! Which instructions the scalar unit performs.

use warpsmith_ir::analysis::{Loops, Uniformity, UseCounts, Variance};
use warpsmith_ir::{Access, Declarations, Flags, Function, Op, Space, Type, Value};
use warpsmith_passes::close_loops;

use super::Flow;
use crate::intrinsics::{Intrinsics, Native};

/// Needs normalised control flow, and closes its loops.
pub(crate) fn analyse(decls: &Declarations, intrinsics: &Intrinsics, func: &mut Function, loops: Loops) -> Flow {
    let parameters = if decls.of(func).is_kernel { Variance::Scalar } else { Variance::Divergent };
    let rule = |inst, operands| rule(decls, intrinsics, func, inst, operands);
    let mut uniformity = Uniformity::of(func, &loops, parameters, rule);
    let escapes = close_loops(func, &loops, &mut uniformity);
    Flow { loops, uniformity, uses: UseCounts::of(func), escapes }
}

#[inline]
fn rule(decls: &Declarations, intrinsics: &Intrinsics, func: &Function, inst: Value, operands: Variance) -> Variance {
    use Op::*;
    let (in_lanes, ty) = (operands.max(Variance::Uniform), func.ty(inst));
    let read_from_a_lane = if operands == Variance::Divergent { operands } else { Variance::Scalar };
    match func[inst].op {
        FNeg | FAbs | Bitcast | Pack | Unpack | Select | Freeze => operands,
        // Integers go on to make addresses and conditions, which are cheaper in the scalar unit.
        FloatToInt(_) | FloatToIntSat(_) => read_from_a_lane,
        Load(access) => match func.ty(func.arg(inst, 0)).space() {
            Some(Space::PRIVATE | Space::GENERIC) => Variance::Divergent,
            _ if suits_scalar_cache(intrinsics, func, inst, access) => read_from_a_lane,
            _ => in_lanes,
        },
        Atomic(..) | CompareSwap(_) | Call(_) | Alloca(_) | StackSave => Variance::Divergent,
        Intrinsic(id) => intrinsics[id].variance(operands),
        Asm(id) if super::assembly::has_scalar_outputs(&decls.asms[id]) => Variance::Scalar,
        Asm(_) => Variance::Divergent,
        FCmp(_) | FunnelLeft | FunnelRight | SwapBytes => in_lanes,
        _ if ty != Type::Void && ty.is_float() => in_lanes,
        _ => operands,
    }
}

/// The scalar cache reads whole words, and does not see what the kernel writes.
fn suits_scalar_cache(intrinsics: &Intrinsics, func: &Function, load: Value, access: Access) -> bool {
    let (pointer, flags) = (func.arg(load, 0), func[load].flags);
    let is_constant = match func.ty(pointer).space() {
        Some(Space::GLOBAL) => flags.contains(Flags::INVARIANT),
        space => space == Some(Space::CONSTANT),
    };
    let is_in_one_word = match func[pointer].op {
        Op::Intrinsic(id) => matches!(intrinsics[id], Native::Input(_)),
        _ => false,
    };
    let bytes = u32::from(access.width) * func.results(load).len() as u32;
    let is_aligned = (access.align.bytes() >= 4 && access.offset % 4 == 0)
        || (is_in_one_word && access.offset.rem_euclid(4) as u32 + bytes <= 4);
    is_constant && is_aligned && !access.is_atomic() && !flags.contains(Flags::VOLATILE)
}
