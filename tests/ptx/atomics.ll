; RUN: warpsmith compile %s --target sm_90 | FileCheck %s --check-prefixes=CHECK,MODEL
; RUN: warpsmith compile %s --target sm_60 | FileCheck %s --check-prefixes=CHECK,BARRIERS,SCOPED
; RUN: warpsmith compile %s --target sm_35 | FileCheck %s --check-prefixes=CHECK,BARRIERS,UNSCOPED

; CHECK-LABEL: sequential(
; MODEL: fence.sc.sys;
; MODEL-NEXT: atom.acq_rel.sys.global.add.u32
; BARRIERS: membar.sys;
; SCOPED-NEXT: atom.sys.global.add.u32
; UNSCOPED-NEXT: atom.global.add.u32
; BARRIERS-NEXT: membar.sys;
define i32 @sequential(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 seq_cst
  ret i32 %old
}

; CHECK-LABEL: message(
; MODEL: ld.acquire.gpu.u32
; MODEL-NEXT: st.release.cta.shared.u32
; MODEL-NEXT: fence.acq_rel.gpu;
; BARRIERS: ld.volatile.u32
; BARRIERS-NEXT: membar.gl;
; BARRIERS-NEXT: membar.cta;
; BARRIERS-NEXT: st.volatile.shared.u32
; BARRIERS-NEXT: membar.gl;
; CHECK-NEXT: ret;
define void @message(ptr %from, ptr addrspace(3) %to) {
  %x = load atomic i32, ptr %from syncscope("device") acquire, align 4
  store atomic i32 %x, ptr addrspace(3) %to syncscope("block") release, align 4
  fence syncscope("device") release
  fence syncscope("singlethread") seq_cst
  ret void
}

; CHECK-LABEL: add_double(
; MODEL: atom.relaxed.sys.add.f64
; SCOPED: atom.sys.add.f64
; UNSCOPED: atom.cas.b64
define void @add_double(ptr %p, double %x) {
  atomicrmw fadd ptr %p, double %x monotonic
  ret void
}

; CHECK-LABEL: one_byte(
; CHECK: and.b64 {{.*}}, -4;
; CHECK: .cas.b32
define void @one_byte(ptr %p) {
  atomicrmw add ptr %p, i8 1 monotonic
  ret void
}

; CHECK-LABEL: private_memory(
; CHECK-NOT: atom
; CHECK: st.local.u32
define void @private_memory(ptr addrspace(5) %p) {
  atomicrmw add ptr addrspace(5) %p, i32 1 seq_cst
  ret void
}
