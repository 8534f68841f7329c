; RUN: warpsmith compile %s --target gfx942 | FileCheck %s
; OpenCL's runtime gives a buffer to a module that has formats, and prints by them.

; CHECK:      .value_kind: hidden_grid_dims
; CHECK-NEXT: .offset: 80
; CHECK-NEXT: .size: 8
; CHECK-NEXT: .value_kind: hidden_printf_buffer
; CHECK:      amdhsa.printf:
; CHECK-NEXT: - !str "1:1:4:%d"
define amdgpu_kernel void @hidden(ptr addrspace(1) %out) {
  %arguments = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %arguments, ptr addrspace(1) %out
  ret void
}

!llvm.printf.fmts = !{!0}
!0 = !{!"1:1:4:%d"}
