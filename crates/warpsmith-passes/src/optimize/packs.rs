//! Makes a `Pack` of fewer and plainer pieces. Front ends take vectors apart and join them again in other sizes.

use warpsmith_ir::{Builder, Function, Op, Value, ValueList};

/// An equal value, if a piece is only a cast, or some pieces are all of one `Unpack`.
pub(super) fn regroup(b: &mut Builder, pack: Value) -> Option<Value> {
    let pieces: ValueList = b.args(pack).iter().map(|&piece| uncast(b, piece)).collect();
    let (mut rest, mut joined) = (&pieces[..], ValueList::new());
    while let [first, ..] = *rest {
        let count = b.results(first).len();
        let is_whole = b[first].op == Op::Unpack && b.results(first).eq(rest.iter().copied().take(count));
        joined.push(if is_whole { b.arg(first, 0) } else { first });
        rest = &rest[if is_whole { count } else { 1 }..];
    }
    (joined[..] != *b.args(pack)).then(|| b.pack(b.ty(pack), &joined))
}

fn uncast(func: &Function, value: Value) -> Value {
    if func[value].op == Op::Bitcast && !func.ty(func.arg(value, 0)).is_pointer() { func.arg(value, 0) } else { value }
}
