; RUN: warpsmith compile %s --target gfx1100 --only narrow | FileCheck %s --check-prefix CU
; RUN: warpsmith compile %s --target gfx1100 | FileCheck %s --check-prefix MIXED

; A callee has no say in the mode, but every kernel has.
; CU: .amdhsa_workgroup_processor_mode 0
; MIXED-COUNT-2: .amdhsa_workgroup_processor_mode 1
define void @callee() noinline {
  ret void
}

define amdgpu_kernel void @narrow() "target-features"="+cumode" {
  call void @callee()
  ret void
}

define amdgpu_kernel void @wide() {
  ret void
}
