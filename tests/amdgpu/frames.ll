; RUN: warpsmith compile %s --target gfx942 --optimize | FileCheck %s

define internal i32 @pick(i32 %index) {
  %table = alloca [4 x i32], addrspace(5)
  %cell = getelementptr i32, ptr addrspace(5) %table, i32 %index
  %x = load volatile i32, ptr addrspace(5) %cell
  ret i32 %x
}

; The kernel's own variables are in registers before the callee's table arrives.
; CHECK: .amdhsa_private_segment_fixed_size 16
define amdgpu_kernel void @after_promotion(ptr addrspace(1) %p, i32 %index) {
  %first = alloca i32, addrspace(5)
  %second = alloca i32, addrspace(5)
  store i32 %index, ptr addrspace(5) %first
  %copy = load i32, ptr addrspace(5) %first
  store i32 %copy, ptr addrspace(5) %second
  %last = load i32, ptr addrspace(5) %second
  %x = call i32 @pick(i32 %last)
  store i32 %x, ptr addrspace(1) %p
  ret void
}
