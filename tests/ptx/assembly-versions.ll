; RUN: warpsmith compile %s --target sm_90 | FileCheck %s

; Bulk copies came with PTX 8.0, but only to a cluster's memory.
; CHECK: .version 8.6
define void @fetch(i32 %tile, ptr %source, i32 %barrier) {
  call void asm sideeffect "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [$0], [$1], 256, [$2];", "r,l,r"(i32 %tile, ptr %source, i32 %barrier)
  ret void
}
