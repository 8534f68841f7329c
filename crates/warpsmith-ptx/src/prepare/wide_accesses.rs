//! Joins two neighbouring accesses of 128 bits into one of 256, which Blackwell has for global memory.

use warpsmith_ir::{Access, Builder, Flags, Function, Op, Space, Value, ValueList};

use crate::Options;
use crate::gpu::needs;

const HALF_BYTES: u32 = 16;

pub(crate) fn join_wide_accesses(func: &mut Function, options: &Options) {
    if !options.has_for_free(needs(100, 88)) {
        return;
    }
    let seconds: Vec<Value> = func.insts().filter(|&inst| continues_previous(func, inst) == Some(true)).collect();
    let mut b = Builder::at_entry(func);
    for second in seconds {
        // An overstated alignment can make one access seem the half of two pairs.
        if continues_previous(&b, second) != Some(true) {
            continue;
        }
        let first = b.prev(second).expect("it continues that");
        b.move_before(second);
        let args: ValueList = b.args(first).iter().chain(&b.args(second)[1..]).copied().collect();
        let types = [b.result_types(first), b.result_types(second)].concat();
        let values: ValueList = b.multi(b[first].op, &types, b[first].flags, &args).collect();
        let (low, high) = values.split_at(values.len() / 2);
        b.replace(first, low);
        b.replace(second, high);
    }
    func.resolve_all();
}

fn continues_previous(func: &Function, second: Value) -> Option<bool> {
    let first = func.prev(second)?;
    let ((Op::Load(low), Op::Load(high)) | (Op::Store(low), Op::Store(high))) = (func[first].op, func[second].op)
    else {
        return None;
    };
    let bytes = |inst| (func.results(inst).len() + func.args(inst).len() - 1) as u32 * u32::from(low.width);
    let (pointer, offset) = (func.arg(first, 0), low.offset.checked_add_unsigned(HALF_BYTES)?);
    let is_wide_enough = low.width >= 4 && low.align.bytes() >= 2 * u64::from(HALF_BYTES);
    Some(
        is_wide_enough
            && !low.is_atomic()
            && !func[first].flags.contains(Flags::VOLATILE)
            && func.ty(pointer).space() == Some(Space::GLOBAL)
            && (func.arg(second, 0), func[second].flags) == (pointer, func[first].flags)
            && high == Access { offset, align: high.align, ..low }
            && [first, second].map(bytes) == [HALF_BYTES; 2],
    )
}
