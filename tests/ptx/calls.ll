; RUN: warpsmith compile %s --target sm_80 | FileCheck %s

%pair = type { i32, i32 }

; CHECK: .extern .func (.param .b32 func_retval0) elsewhere
; CHECK-NOT: never_called
declare i32 @elsewhere(i8 signext, i1)
declare void @never_called(fp128, ...)

; CHECK-LABEL: extended(
; CHECK: bfe.s32 [[BYTE:%r[0-9]+]], {{%r[0-9]+}}, 0, 8;
; CHECK: st.param.b32 [param0+0], [[BYTE]];
; CHECK: st.param.b32 [param1+0], 1;
; CHECK: call.uni (retval0),
; CHECK-NEXT: elsewhere,
define i32 @extended(i32 %x) {
  %byte = trunc i32 %x to i8
  %result = call i32 @elsewhere(i8 signext %byte, i1 true)
  ret i32 %result
}

; CHECK-LABEL: indirect(
; CHECK: [[TYPE:\$prototype_[0-9]+]] : .callprototype (.param .b64 _)_ (.param .align 4 .b8 _[8]);
; CHECK-NEXT: call (retval0),
; CHECK: ), [[TYPE]];
define double @indirect(ptr %callee, ptr %data) {
  %result = call double %callee(ptr byval(%pair) %data)
  ret double %result
}

; A kernel indexes its parameter in place, and a pointer in it is a global one.
; CHECK-LABEL: in_place(
; CHECK-NOT: .local
; CHECK: ld.param.u32 {{%r[0-9]+}}, [{{%rd[0-9]+}}+8];
; CHECK: st.global.u32
define ptx_kernel void @in_place(ptr byval({ ptr, [8 x i32] }) %args, i32 %i) {
  %place = getelementptr { ptr, [8 x i32] }, ptr %args, i32 0, i32 1, i32 %i
  %x = load i32, ptr %place
  %out = load ptr, ptr %args
  store i32 %x, ptr %out
  ret void
}

; CHECK-LABEL: written(
; CHECK: .local
; CHECK: st.local.u32 [{{%rd[0-9]+}}], 0;
define i32 @written(ptr byval(%pair) %copy, i32 %i) {
  %place = getelementptr i32, ptr %copy, i32 %i
  store i32 0, ptr %place
  %first = load i32, ptr %copy
  ret i32 %first
}

; CHECK-LABEL: grid_constant(
; CHECK-NOT: .local
; CHECK: cvta.param.u64
define ptx_kernel void @grid_constant(ptr byval(%pair) "nvvm.grid_constant" %args, ptr %callee) {
  call void %callee(ptr %args)
  ret void
}

; CHECK-LABEL: as_parameter(
; CHECK-NOT: .local
; CHECK: ld.param.u32 {{%r[0-9]+}}, [as_parameter_param_0];
define ptx_kernel void @as_parameter(ptr byval(%pair) %args, ptr %out) {
  %in.place = addrspacecast ptr %args to ptr addrspace(101)
  %first = load i32, ptr addrspace(101) %in.place
  store i32 %first, ptr %out
  ret void
}

declare void @unmarked(i8)

; What a call says counts, where there is no declaration or that is silent.
; CHECK-LABEL: said_at_the_call(
; CHECK: st.param.b32 [param0+0], -2;
; CHECK: .callprototype ()_ (.param .align 16 .b8 _[8]);
define void @said_at_the_call(ptr %callee) {
  call void @unmarked(i8 signext -2)
  call void %callee(%pair zeroinitializer), !callalign !{i32 65552}
  ret void
}
