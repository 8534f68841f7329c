//! Reuses a reading of other lanes within its block, where the same lanes are active.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Declarations, Effects, Function, Op};

use crate::rewrite;

/// Takes the intrinsics that read, and whose one operand is a number that varies: no address, handle or register.
pub(super) fn reuse_lane_reads(decls: &Declarations, func: &mut Function) {
    let only_reads = |op| matches!(op, Op::Intrinsic(id) if decls.intrinsics[id].effects == Effects::Reads);
    if !func.mentions(only_reads) {
        return;
    }
    // A stretch ends at a terminator, and at anything else that may change the wave's state.
    let (mut known, mut stretch) = (FxHashMap::default(), 0u32);
    rewrite(func, |b, inst| match *b.args(inst) {
        [x] if only_reads(b[inst].op) && b.results(inst).len() == 1 && !b.ty(x).is_pointer() && !b[x].op.is_leaf() => {
            let earlier = *known.entry((stretch, b[inst].op, b.ty(inst), x)).or_insert(inst);
            if earlier != inst && b.significant_bits.get(&earlier) == b.significant_bits.get(&inst) {
                b.replace(inst, &[earlier]);
            }
        }
        _ => stretch += u32::from(decls.effects(&b[inst]) >= Effects::Pinned),
    });
}
