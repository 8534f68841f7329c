; RUN: warpsmith compile %s --target gfx1100 --wave-size 64 | FileCheck %s

; The second half of the wave reads the bound after the first has written its bits.
; CHECK: s_load_b32 s2,
; CHECK: v_cmp_gt_u32_e64 s[0:1], s2, v0
define amdgpu_kernel void @below(i32 %bound) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_below = icmp ult i32 %id, %bound
  %word = zext i1 %is_below to i32
  store i32 %word, ptr addrspace(3) null
  ret void
}
