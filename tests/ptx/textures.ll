; RUN: warpsmith compile %s --target sm_90 | FileCheck %s

; CHECK: .global .texref photo;
; CHECK-NEXT: .global .surfref canvas;
@photo = addrspace(1) global i64 0
@canvas = addrspace(1) global i64 0

; A point of three numbers is padded to four.
; CHECK-LABEL: @copy
; CHECK: mov.u64 %rd{{[0-9]+}}, photo;
; CHECK: tex.level.a2d.v4.s32.f32 {[[RED:%r[0-9]+]], {{.*}}}, [%rd{{[0-9]+}}, {%r1, %f1, %f2, %f2}], %f{{[0-9]+}};
; CHECK: sust.b.1d.b32.clamp [%rd{{[0-9]+}}, {%r1}], {[[RED]]};
define ptx_kernel void @copy(i32 %layer, float %x, float %y) {
  %texture = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @photo)
  %texel = call {i32, i32, i32, i32} @llvm.nvvm.tex.unified.2d.array.level.v4s32.f32(i64 %texture, i32 %layer, float %x, float %y, float 1.0)
  %red = extractvalue {i32, i32, i32, i32} %texel, 0
  %surface = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @canvas)
  call void @llvm.nvvm.sust.b.1d.i32.clamp(i64 %surface, i32 %layer, i32 %red)
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr addrspace(1) @photo, !"texture", i32 1}
!1 = !{ptr addrspace(1) @canvas, !"surface", i32 1}
