; RUN: warpsmith compile %s --target gfx1100 | FileCheck %s
; RUN: warpsmith compile %s --target gfx1100 --wave-size 64 | FileCheck %s --check-prefix=WIDE

; WIDE-NOT: v_dual

; CHECK-LABEL: independent:
; CHECK: v_dual_add_f32 {{.*}} :: v_dual_add_f32
; CHECK: v_dual_fmac_f32 {{.*}} :: v_dual_fmac_f32
define amdgpu_kernel void @independent(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr <2 x float>, ptr addrspace(1) %p, i32 %id
  %a = load volatile <2 x float>, ptr addrspace(1) %place
  %b = fadd <2 x float> %a, splat (float 1.0)
  %c = call <2 x float> @llvm.fma.v2f32(<2 x float> %b, <2 x float> %b, <2 x float> %a)
  store <2 x float> %c, ptr addrspace(1) %place
  ret void
}

; CHECK-LABEL: chained:
; CHECK-NOT: v_dual_{{add|mul}}
; CHECK: s_endpgm
define amdgpu_kernel void @chained(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr float, ptr addrspace(1) %p, i32 %id
  %a = load float, ptr addrspace(1) %place
  %b = fadd float %a, 1.0
  %c = fmul float %b, %a
  store float %c, ptr addrspace(1) %place
  ret void
}
