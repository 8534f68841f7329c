; RUN: warpsmith compile %s --target sm_80 | FileCheck %s

; A sparse product came with PTX 7.1.
; CHECK: .version 7.1

; CHECK-LABEL: @fragments
; CHECK: wmma.load.a.sync.aligned.row.m8n8k4.shared.f64 {[[A:%fd[0-9]+]]}, [%rd{{[0-9]+}}], %r{{[0-9]+}};
; CHECK: mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {[[D:%fd[0-9]+, %fd[0-9]+]]}, {[[A]]}, {%fd{{[0-9]+}}}, {
; CHECK: wmma.store.d.sync.aligned.col.m8n8k4.global.f64 [%rd{{[0-9]+}}], {[[D]]};
define void @fragments(ptr addrspace(3) %tile, i32 %stride, double %b, ptr addrspace(1) %out) {
  %a = call double @llvm.nvvm.wmma.m8n8k4.load.a.row.stride.f64.p3(ptr addrspace(3) %tile, i32 %stride)
  %d = call {double, double} @llvm.nvvm.mma.m8n8k4.row.col.f64(double %a, double %b, double 0.0, double 0.0)
  %d0 = extractvalue {double, double} %d, 0
  %d1 = extractvalue {double, double} %d, 1
  call void @llvm.nvvm.wmma.m8n8k4.store.d.col.f64.p1(ptr addrspace(1) %out, double %d0, double %d1)
  ret void
}

; The selector is the one operand that is no register.
; CHECK-LABEL: @sparse
; CHECK: mma.sp.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32 {{.*}}}, %r{{[0-9]+}}, 1;
define {i32, i32, i32, i32} @sparse(i32 %a, i32 %b, i32 %c) {
  %d = call {i32, i32, i32, i32} @llvm.nvvm.mma.sp.m16n8k32.row.col.satfinite.s8.u8(i32 %a, i32 %a, i32 %b, i32 %b, i32 %c, i32 %c, i32 %c, i32 %c, i32 17, i32 1)
  ret {i32, i32, i32, i32} %d
}
