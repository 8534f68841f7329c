; RUN: warpsmith compile %s --target gfx942 | FileCheck %s

; The second load starts before anything waits for the first.
; CHECK-LABEL: loads:
; CHECK: global_load_dword
; CHECK-NEXT: global_load_dword
; CHECK: v_floor_f32
define amdgpu_kernel void @loads(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr float, ptr addrspace(1) %p, i32 %id
  %x = load float, ptr addrspace(1) %first
  %floor = call float @llvm.floor.f32(float %x)
  %second = getelementptr float, ptr addrspace(1) %q, i32 %id
  %y = load float, ptr addrspace(1) %second
  %sum = fadd float %floor, %y
  store float %sum, ptr addrspace(1) %first
  ret void
}

; CHECK-LABEL: store_between:
; CHECK: global_load_dword
; CHECK: global_store_dword
; CHECK: global_load_dword
define amdgpu_kernel void @store_between(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr float, ptr addrspace(1) %p, i32 %id
  %x = load float, ptr addrspace(1) %first
  %floor = call float @llvm.floor.f32(float %x)
  store float %floor, ptr addrspace(1) %first
  %second = getelementptr float, ptr addrspace(1) %q, i32 %id
  %y = load float, ptr addrspace(1) %second
  %sum = fadd float %floor, %y
  store float %sum, ptr addrspace(1) %first
  ret void
}
