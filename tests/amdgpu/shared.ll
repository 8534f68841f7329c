; RUN: warpsmith compile %s --target gfx942 | FileCheck %s

; Together the two arrays would not fit, but no kernel reaches both.
@first = internal addrspace(3) global [10000 x i32] poison
@second = internal addrspace(3) global [12000 x i32] poison

define internal void @clear_first() {
  store i32 0, ptr addrspace(3) @first
  ret void
}

define internal void @clear_second() {
  store i32 0, ptr addrspace(3) @second
  ret void
}

; CHECK-LABEL: .amdhsa_kernel one
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 40000
define amdgpu_kernel void @one() {
  call void @clear_first()
  ret void
}

; CHECK-LABEL: .amdhsa_kernel two
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 48000
define amdgpu_kernel void @two() {
  call void @clear_second()
  ret void
}
