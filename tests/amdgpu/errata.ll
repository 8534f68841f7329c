; RUN: warpsmith compile %s --target gfx1100 | FileCheck %s --check-prefixes=CHECK,GFX11
; RUN: warpsmith compile %s --target gfx942 | FileCheck %s --check-prefixes=CHECK,GFX94

; CHECK-LABEL: behind:
; CHECK: s_addc_u32
; CHECK-NOT: , -0x
; CHECK: s_endpgm
define amdgpu_kernel void @behind(ptr addrspace(4) %in, ptr addrspace(1) %out) {
  %before = getelementptr i32, ptr addrspace(4) %in, i64 -4
  %word = load i32, ptr addrspace(4) %before
  store i32 %word, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: aborts:
; CHECK: s_trap 2
; GFX11: s_sendmsg_rtn_b32
; GFX11: s_sethalt 5
; GFX94-NEXT: s_endpgm
define amdgpu_kernel void @aborts() {
  call void @llvm.trap()
  unreachable
}

; The host's memory takes few operations, unless the GPU stands in for it.
; CHECK-LABEL: anywhere:
; GFX11: global_atomic_cmpswap
; GFX94: global_atomic_umax
define amdgpu_kernel void @anywhere(ptr addrspace(1) %p) {
  %old = atomicrmw umax ptr addrspace(1) %p, i32 7 syncscope("agent") monotonic
  ret void
}

; CHECK: .name: !str "infinity"
define amdgpu_kernel void @infinity() {
  ret void
}
