; RUN: warpsmith compile %s --target sm_100 | FileCheck %s

; Ordered accesses stay apart, although the GPU could move both at once.
; CHECK-COUNT-2: ld.acquire.sys.global.b128
; CHECK-COUNT-2: st.release.sys.global.b128
define ptx_kernel void @copy(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %from.next = getelementptr i8, ptr addrspace(1) %from, i64 16
  %to.next = getelementptr i8, ptr addrspace(1) %to, i64 16
  %x = load atomic i128, ptr addrspace(1) %from acquire, align 32
  %y = load atomic i128, ptr addrspace(1) %from.next acquire, align 16
  store atomic i128 %x, ptr addrspace(1) %to release, align 32
  store atomic i128 %y, ptr addrspace(1) %to.next release, align 16
  ret void
}

; CHECK: atom.cta.cas.b16
define i16 @scoped(ptr %p) {
  %old = call i16 @llvm.nvvm.atomic.cas.gen.i.cta.i16.p0(ptr %p, i16 1, i16 2)
  ret i16 %old
}
