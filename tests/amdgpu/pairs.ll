; RUN: warpsmith compile %s --target gfx942 | FileCheck %s
; RUN: warpsmith compile %s --target gfx950 | FileCheck %s --check-prefix GFX950

@tile = addrspace(3) global [1024 x float] poison, align 4

; CHECK-LABEL: floats:
; CHECK: v_pk_mul_f32
define amdgpu_kernel void @floats(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <2 x float>, ptr addrspace(1) %p, i32 %id
  %x = load <2 x float>, ptr addrspace(1) %at
  %square = fmul <2 x float> %x, %x
  store <2 x float> %square, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: shared:
; CHECK: ds_read2_b32 {{.*}} offset1:8
define amdgpu_kernel void @shared(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %near = getelementptr float, ptr addrspace(3) @tile, i32 %id
  %far = getelementptr float, ptr addrspace(3) %near, i32 8
  %x = load float, ptr addrspace(3) %near
  %y = load float, ptr addrspace(3) %far
  %sum = fadd float %x, %y
  store float %sum, ptr addrspace(1) %p
  ret void
}

; The store may change what the second load reads.
; CHECK-LABEL: fenced:
; CHECK: ds_read_b32
; CHECK: ds_write_b32
; CHECK: ds_read_b32
define amdgpu_kernel void @fenced(ptr addrspace(1) %p, ptr addrspace(3) %other) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %near = getelementptr float, ptr addrspace(3) @tile, i32 %id
  %far = getelementptr float, ptr addrspace(3) %near, i32 8
  %x = load float, ptr addrspace(3) %near
  store float 1.0, ptr addrspace(3) %other
  %y = load float, ptr addrspace(3) %far
  %sum = fadd float %x, %y
  store float %sum, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: broadcast:
; CHECK: v_pk_fma_f32 {{.*}} op_sel
; GFX950-LABEL: broadcast:
; GFX950-NOT: v_pk_fma_f32
define <2 x float> @broadcast(<2 x float> %x, <2 x float> %factors, <2 x float> %sum) {
  %factor = shufflevector <2 x float> %factors, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %y = call <2 x float> @llvm.fma.v2f32(<2 x float> %x, <2 x float> %factor, <2 x float> %sum)
  ret <2 x float> %y
}
