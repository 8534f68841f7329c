//! The intrinsics that belong to no family.

use warpsmith_ir::Effects::{self, Pinned, Pure, Reads, Writes};

use super::rule::{Call, Rule};
use super::words::Words;
use crate::gpu::{Needs, needs};

const ANY: Needs = Needs::NOTHING;

/// The name, the text, the types, the effects and the needs.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str, Effects, Needs)] = &[
    ("barrier0", "bar.sync \t0", ":", Writes, ANY),
    ("barrier.n", "bar.sync \t$0", ":i", Writes, ANY),
    ("bar.sync", "bar.sync \t$0", ":i", Writes, ANY),
    ("barrier", "bar.sync \t$0, $1", ":ii", Writes, ANY),
    ("barrier.sync", "barrier.sync \t$0", ":i", Writes, needs(30, 60)),
    ("barrier.sync.cnt", "barrier.sync \t$0, $1", ":ii", Writes, needs(30, 60)),
    ("barrier0.popc", "{ .reg .pred %vote; setp.ne.u32 %vote, $1, 0; bar.red.popc.u32 $0, 0, %vote; }", "i:i", Writes, ANY),
    ("barrier0.and", "{ .reg .pred %vote; setp.ne.u32 %vote, $1, 0; bar.red.and.pred %vote, 0, %vote; selp.u32 $0, 1, 0, %vote; }", "i:i", Writes, ANY),
    ("barrier0.or", "{ .reg .pred %vote; setp.ne.u32 %vote, $1, 0; bar.red.or.pred %vote, 0, %vote; selp.u32 $0, 1, 0, %vote; }", "i:i", Writes, ANY),
    ("bar.warp.sync", "bar.warp.sync \t$0", ":i", Writes, needs(30, 60)),
    ("membar.cta", "membar.cta", ":", Writes, ANY),
    ("membar.gl", "membar.gl", ":", Writes, ANY),
    ("membar.sys", "membar.sys", ":", Writes, ANY),
    ("fence.sc.cluster", "fence.sc.cluster", ":", Writes, Needs::HOPPER),
    ("fence.acquire.sync_restrict.space.cluster.scope.cluster", "fence.acquire.sync_restrict::shared::cluster.cluster", ":", Writes, needs(90, 86)),
    ("fence.release.sync_restrict.space.cta.scope.cluster", "fence.release.sync_restrict::shared::cta.cluster", ":", Writes, needs(90, 86)),
    ("fence.mbarrier_init.release.cluster", "fence.mbarrier_init.release.cluster", ":", Writes, needs(90, 80)),

    ("activemask", "activemask.b32 \t$0", "i:", Reads, needs(30, 62)),
    ("elect.sync", "elect.sync \t$0|$1, $2", "ib:i", Pinned, needs(90, 80)),
    ("is_explicit_cluster", "mov.pred \t$0, %is_explicit_cluster", "b:", Pure, Needs::HOPPER),
    ("clusterlaunchcontrol.try_cancel.async.shared", "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 \t[$0], [$1]", ":SS", Writes, Needs::BLACKWELL),
    ("clusterlaunchcontrol.try_cancel.async.multicast.shared", "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 \t[$0], [$1]", ":SS", Writes, Needs::BLACKWELL_ONLY),
    ("griddepcontrol.wait", "griddepcontrol.wait", ":", Writes, Needs::HOPPER),
    ("griddepcontrol.launch.dependents", "griddepcontrol.launch_dependents", ":", Writes, Needs::HOPPER),
    ("nanosleep", "nanosleep.u32 \t$0", ":i", Writes, needs(70, 63)),
    ("pm.event.mask", "pmevent.mask \t$0", ":W", Writes, ANY),
    ("exit", "exit", ":", Writes, ANY),
    ("llvm.debugtrap", "brkpt", ":", Writes, ANY),
    ("llvm.readcyclecounter", "mov.u64 \t$0, %clock64", "l:", Writes, ANY),
    ("llvm.readsteadycounter", "mov.u64 \t$0, %globaltimer", "l:", Writes, needs(30, 32)),

    ("cp.async.commit.group", "cp.async.commit_group", ":", Writes, Needs::AMPERE),
    ("cp.async.wait.group", "cp.async.wait_group \t$0", ":I", Writes, Needs::AMPERE),
    ("cp.async.wait.all", "cp.async.wait_all", ":", Writes, Needs::AMPERE),
    ("cp.async.bulk.commit.group", "cp.async.bulk.commit_group", ":", Writes, Needs::BULK),
    ("cp.async.bulk.wait.group", "cp.async.bulk.wait_group \t$0", ":I", Writes, Needs::BULK),
    ("cp.async.bulk.wait.group.read", "cp.async.bulk.wait_group.read \t$0", ":I", Writes, Needs::BULK),
    ("mbarrier.pending.count", "mbarrier.pending_count.b64 \t$0, $1", "i:x", Pure, Needs::AMPERE),
    ("wgmma.fence.sync.aligned", "wgmma.fence.sync.aligned", ":", Writes, Needs::HOPPER_ONLY),
    ("wgmma.commit_group.sync.aligned", "wgmma.commit_group.sync.aligned", ":", Writes, Needs::HOPPER_ONLY),
    ("wgmma.wait_group.sync.aligned", "wgmma.wait_group.sync.aligned \t$0", ":L", Writes, Needs::HOPPER_ONLY),

    ("isspacep.global", "isspacep.global \t$0, $1", "b:p", Pure, ANY),
    ("isspacep.shared", "isspacep.shared \t$0, $1", "b:p", Pure, ANY),
    ("isspacep.local", "isspacep.local \t$0, $1", "b:p", Pure, ANY),
    ("isspacep.const", "isspacep.const \t$0, $1", "b:p", Pure, ANY),
    ("isspacep.shared.cluster", "isspacep.shared::cluster \t$0, $1", "b:p", Pure, Needs::HOPPER),

    ("d2i.lo", "mov.b64 \t{$0, _}, $1", "i:d", Pure, ANY),
    ("d2i.hi", "mov.b64 \t{_, $0}, $1", "i:d", Pure, ANY),
    ("lohi.i2d", "mov.b64 \t$0, {$1, $2}", "d:ii", Pure, ANY),
    ("swap.lo.hi.b64", "{ .reg .b32 %half<2>; mov.b64 {%half0, %half1}, $1; mov.b64 $0, {%half1, %half0}; }", "l:l", Pure, ANY),
    ("clz.ll", "clz.b64 \t$0, $1", "i:l", Pure, ANY),
    ("popc.ll", "popc.b64 \t$0, $1", "i:l", Pure, ANY),
    ("fns", "fns.b32 \t$0, $1, $2, $3", "i:iii", Pure, needs(30, 60)),
    ("ue8m0x2.to.bf16x2", "cvt.rn.bf16x2.ue8m0x2 \t$0, $1", "Y:s", Pure, Needs::BLACKWELL_ONLY),
];

pub(super) fn row(words: &mut Words, _: Call) -> Option<Rule> {
    let &(_, text, types, effects, needs) = ROWS.iter().find(|(name, ..)| *name == words.0)?;
    words.0 = "";
    Rule::new(text, types, effects, needs)
}
