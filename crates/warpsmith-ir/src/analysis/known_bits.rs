//! Bits that are zero whatever the inputs, found by looking a few definitions deep.

use crate::{Align, Declarations, Function, Op, Sign, Type, Value};

const DEPTH: u32 = 3;

pub fn known_zeros(func: &Function, value: Value) -> u128 {
    zeros(func, value, DEPTH)
}

fn zeros(func: &Function, value: Value, depth: u32) -> u128 {
    let ty = func.ty(value);
    if let Some(bits) = func.constant_bits(value) {
        return !bits & ty.mask();
    }
    if depth == 0 {
        return 0;
    }
    let of = |index| zeros(func, func.arg(value, index), depth - 1);
    let amount = || func.constant_bits(func.arg(value, 1)).filter(|&amount| amount < ty.bits().into());
    let low = |count: u32| !u128::MAX.unbounded_shl(count);
    let high = |zeros: u128| !low(Type::MAX_BITS - (!zeros & ty.mask()).leading_zeros());
    let declared = || func.significant_bits.get(&value).map_or(0, |&bits| !low(bits.into()));
    let zeros = match func[func.definition(value)].op {
        Op::And => of(0) | of(1),
        Op::Or | Op::Xor => of(0) & of(1),
        Op::Max(Sign::Unsigned) => high(of(0) & of(1)),
        Op::Min(Sign::Unsigned) => high(of(0)) | high(of(1)),
        Op::Select => of(1) & of(2),
        Op::Trunc => of(0),
        Op::Extend(Sign::Unsigned) => of(0) | !func.ty(func.arg(value, 0)).mask(),
        Op::Extend(Sign::Signed) => func.ty(func.arg(value, 0)).signed(of(0)) as u128,
        Op::Shl => amount().map_or(0, |amount| !(!of(0) << amount)),
        Op::Shr(Sign::Unsigned) => amount().map_or(0, |amount| !((!of(0) & ty.mask()) >> amount)),
        Op::Add | Op::Sub => low(of(0).trailing_ones().min(of(1).trailing_ones())),
        Op::Mul => low(of(0).trailing_ones() + of(1).trailing_ones()),
        Op::Load(access) => !low(u32::from(access.width) * 8) | declared(),
        Op::Intrinsic(_) | Op::Call(_) => declared(),
        _ => 0,
    };
    zeros & ty.mask()
}

/// The alignment that follows from how a pointer was made.
pub fn pointer_align(decls: &Declarations, func: &Function, mut pointer: Value) -> Align {
    let mut offsets = Align::of(0);
    for _ in 0..DEPTH {
        match func[pointer].op {
            Op::PtrAdd => {
                offsets = offsets.min(Align::from_log2(known_zeros(func, func.arg(pointer, 1)).trailing_ones()))
            }
            Op::SpaceCast => {}
            _ => break,
        }
        pointer = func.arg(pointer, 0);
    }
    offsets.min(match func[pointer].op {
        Op::Slot(slot) => func.slots[slot].align,
        Op::Symbol(symbol) => decls.symbols[symbol].variable().map_or(Align::ONE, |variable| variable.align),
        Op::ParamAddress(index) => decls.signature_of(func).params[index as usize].align,
        Op::Param(part) => decls.signature_of(func).param_of_part(part).attributes.pointee_align,
        _ => Align::ONE,
    })
}
