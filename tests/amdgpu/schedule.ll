; RUN: warpsmith compile %s --target gfx942 | FileCheck %s
; RUN: warpsmith compile %s --target gfx803 | FileCheck %s --check-prefix M0

@tile = addrspace(3) global [64 x i32] poison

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

; CHECK-LABEL: volatile_order:
; CHECK: ds_write_b32
; CHECK: global_load_dword
define amdgpu_kernel void @volatile_order(ptr addrspace(1) %p, ptr addrspace(1) %flag) {
  %x = load i32, ptr addrspace(1) %p
  store volatile i32 %x, ptr addrspace(3) @tile
  %y = load volatile i32, ptr addrspace(1) %flag
  store i32 %y, ptr addrspace(1) %p
  ret void
}

; The read sets m0 on this GPU, so it cannot pass one that needs the lane there.
; M0-LABEL: lane_in_m0:
; M0: s_mov_b32 m0, s
; M0-NOT: s_mov_b32 m0
; M0: v_writelane_b32 {{.*}}, m0
define amdgpu_kernel void @lane_in_m0(ptr addrspace(1) %p, ptr addrspace(4) %constant, i32 %lane) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %cell
  fence syncscope("workgroup") acq_rel
  %x = load i32, ptr addrspace(4) %constant
  %written = call i32 @llvm.amdgcn.writelane.i32(i32 %x, i32 %lane, i32 %id)
  %y = load i32, ptr addrspace(3) %cell
  %sum = add i32 %written, %y
  store i32 %sum, ptr addrspace(1) %p
  ret void
}
