//! Cancels operations that only move bits: casts, `Pack` and `Unpack`.
//!
//! Legalisation counts on these rules to make values of illegal types disappear.

use crate::{Builder, Function, Op, Sign, Type, Value, ValueList};

/// A bitcast, truncation or extension of `x`.
pub(super) fn conversion(b: &mut Builder, op: Op, ty: Type, x: Value) -> Option<Value> {
    let inner = |b: &Builder| b.arg(x, 0);
    match (op, b[x].op) {
        (Op::Bitcast, Op::Bitcast) | (Op::Trunc, Op::Trunc) => Some(b.convert(op, ty, inner(b))),
        (Op::Trunc, Op::Extend(sign)) => Some(b.resize(sign, ty, inner(b))),
        (Op::Extend(Sign::Signed), Op::Extend(sign)) | (Op::Extend(_), Op::Extend(sign @ Sign::Unsigned)) => {
            Some(b.resize(sign, ty, inner(b)))
        }
        // An index that was widened for a pointer which turns out to be short.
        (Op::Trunc, scale @ (Op::Shl | Op::Mul)) if matches!(b[inner(b)].op, Op::Extend(_)) => {
            let (wide, factor) =
                b.with_constant(x, scale).filter(|&(_, factor)| scale == Op::Mul || factor < ty.bits().into())?;
            let narrow = Some(b.arg(wide, 0)).filter(|&narrow| b.ty(narrow) == ty)?;
            Some(b.binary(scale, narrow, factor))
        }
        (Op::Trunc, Op::Pack) if ty.bits() <= b.ty(inner(b)).bits() => {
            let low = b.bits_of(inner(b));
            Some(b.zresize(ty, low))
        }
        _ => None,
    }
}

/// The bits of a constant, with zeros for what is undefined.
fn fixed_bits(func: &Function, value: Value) -> Option<u128> {
    if func[value].op == Op::Undef { Some(0) } else { func.constant_bits(value) }
}

fn behind_bitcast(func: &Function, value: Value) -> Value {
    if func[value].op == Op::Bitcast { func.arg(value, 0) } else { value }
}

pub(super) fn pack(b: &mut Builder, ty: Type, pieces: &[Value]) -> Option<Value> {
    let source = behind_bitcast(b, pieces[0]);
    if b[source].op == Op::Unpack && b.results(source).eq(pieces.iter().map(|&piece| behind_bitcast(b, piece))) {
        return Some(b.bitcast(ty, b.arg(source, 0)));
    }
    if pieces.iter().all(|&piece| b[piece].op == Op::Undef) {
        return Some(b.undef(ty));
    }
    let mut bits = 0u128;
    for &piece in pieces.iter().rev() {
        bits = bits << b.ty(piece).bits() | fixed_bits(b, piece)?;
    }
    Some(b.constant(ty, bits))
}

pub(crate) fn unpack(b: &mut Builder, whole: Value, types: &[Type]) -> Option<ValueList> {
    let whole = behind_bitcast(b, whole);
    match b[whole].op {
        Op::Undef => Some(types.iter().map(|&ty| b.undef(ty)).collect()),
        Op::Const(_) => {
            let mut bits = b.constant_bits(whole)?;
            let take_low = |&ty: &Type| {
                let piece = b.constant(ty, bits);
                bits >>= ty.bits();
                piece
            };
            Some(types.iter().map(take_low).collect())
        }
        Op::Pack if b.args(whole).iter().map(|&piece| b.ty(piece).bits()).eq(types.iter().map(|ty| ty.bits())) => {
            Some(b.copy_args(whole).into_iter().zip(types).map(|(piece, &ty)| b.bitcast(ty, piece)).collect())
        }
        _ => None,
    }
}
