; RUN: warpsmith compile %s --target sm_100a | FileCheck %s -DVERSION=8.6 -DGPU=sm_100a
; RUN: warpsmith compile %s --target sm_103f | FileCheck %s -DVERSION=8.8 -DGPU=sm_103f
; RUN: warpsmith compile %s --target sm_110a | FileCheck %s -DVERSION=9.0 -DGPU=sm_110a

target datalayout = "e-p6:32:32"

; CHECK: .version [[VERSION]]
; CHECK-NEXT: .target [[GPU]]

; Each call's flags choose its own qualifiers and operands.
; CHECK-LABEL: @tiles
; CHECK: ld.param.u64 [[POLICY:%rd[0-9]+]], [tiles_param_4];
; CHECK: cp.async.bulk.tensor.1d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [{{%rd[0-9]+}}], [{{%rd[0-9]+}}, {{{%r[0-9]+}}}], [{{%rd[0-9]+}}];
; CHECK-NEXT: bytes.L2::cache_hint.cta_group::2 {{.*}}], [[POLICY]];
; CHECK: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p{{[0-9]+}}, [{{%rd[0-9]+}}], 1;
define i1 @tiles(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr %map, i32 %x, i64 %policy) {
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr %map, i32 %x, i16 0, i64 0, i1 0, i1 0, i32 0)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr %map, i32 %x, i16 0, i64 %policy, i1 0, i1 1, i32 2)
  %done = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cluster.space.cta(ptr addrspace(3) %bar, i32 1)
  ret i1 %done
}

; CHECK-LABEL: @product
; CHECK: tcgen05.mma.cta_group::2.kind::tf32.collector::a::fill [[[SUMS:%r[0-9]+]]], %rd{{[0-9]+}}, %rd{{[0-9]+}}, %r{{[0-9]+}}, %p{{[0-9]+}};
; CHECK: tcgen05.ld.sync.aligned.16x32bx2.x2.pack::16b.b32 {%r{{[0-9]+}}, %r{{[0-9]+}}}, [[[SUMS]]], 8;
define <2 x i32> @product(ptr addrspace(6) %sums, i64 %a, i64 %b, i32 %descriptor) {
  call void @llvm.nvvm.tcgen05.mma.shared(ptr addrspace(6) %sums, i64 %a, i64 %b, i32 %descriptor, i1 true, i32 1, i32 2, i32 2)
  %row = call <2 x i32> @llvm.nvvm.tcgen05.ld.16x32bx2.x2(ptr addrspace(6) %sums, i64 8, i1 true)
  ret <2 x i32> %row
}

; CHECK-LABEL: @wide_atomics
; CHECK: ld.relaxed.gpu.global.b128 %rq0
; CHECK: mov.b128 %rq1, {
; CHECK-NEXT: mov.b128 %rq2, {
; CHECK-NEXT: atom.acquire.gpu.global.cas.b128 %rq0, [{{%rd[0-9]+}}], %rq1, %rq2;
; CHECK: st.release.sys.global.b128 [{{%rd[0-9]+}}], %rq1;
define void @wide_atomics(ptr addrspace(1) %p, i128 %x) {
  %old = atomicrmw add ptr addrspace(1) %p, i128 %x syncscope("device") acquire
  store atomic i128 %old, ptr addrspace(1) %p release, align 16
  ret void
}
