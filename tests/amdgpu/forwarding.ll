; RUN: warpsmith compile %s --target gfx942 | FileCheck %s

@cells = addrspace(3) global [2 x i32] poison, align 8

; CHECK-LABEL: forwarded:
; CHECK-NOT: ds_read
; CHECK: s_endpgm
define amdgpu_kernel void @forwarded(ptr addrspace(1) %out, <2 x i32> %pair) {
  store <2 x i32> %pair, ptr addrspace(3) @cells
  store i32 0, ptr addrspace(1) %out
  %second = load float, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @cells, i32 4)
  store float %second, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: overwritten:
; CHECK: ds_read_b32
define amdgpu_kernel void @overwritten(ptr addrspace(1) %out, ptr addrspace(3) %other) {
  store i32 1, ptr addrspace(3) @cells
  store i32 2, ptr addrspace(3) %other
  %first = load i32, ptr addrspace(3) @cells
  store i32 %first, ptr addrspace(1) %out
  ret void
}
