; RUN: warpsmith compile %s --target sm_80 | FileCheck %s

; What the text needs counts too: `.b128` came with PTX 8.3.
; CHECK: .version 8.3

; CHECK-LABEL: operands(
; CHECK: @%p{{[0-9]+}} ld.global.b32 %hh{{[0-9]+}}, [%rd{{[0-9]+}} + -4]; // $ here{{[0-9]+}}
define <2 x half> @operands(i1 %is.wanted, ptr addrspace(1) %p) {
  %x = call <2 x half> asm "@$1 ld.global.b32 $0, [${2} + $3]; // $$ here${:uid}", "=r,b,l,n"(i1 %is.wanted, ptr addrspace(1) %p, i8 -4)
  ret <2 x half> %x
}

; ptxas serialises a `wgmma` whose accumulators are copied, so a tied operand keeps one register round the loop.
; CHECK-LABEL: accumulate(
; CHECK: mov.f32 [[SUM:%f[0-9]+]], 0f00000000;
; CHECK-NOT: mov.f32
; CHECK: add.f32 [[SUM]], [[SUM]], 1.0;
; CHECK-NOT: mov.f32
; CHECK: add.f32 [[SUM]], [[SUM]], 2.0;
; CHECK-NOT: mov.f32
; CHECK: st.param.f32 [func_retval0+0], [[SUM]];
define float @accumulate(i1 %twice, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi float [ 0.0, %entry ], [ %next, %latch ]
  %once = call float asm sideeffect "add.f32 $0, $1, 1.0;", "=f,0"(float %sum)
  br i1 %twice, label %more, label %latch
more:
  %both = call float asm sideeffect "add.f32 $0, $1, 2.0;", "=f,0"(float %once)
  br label %latch
latch:
  %next = phi float [ %once, %loop ], [ %both, %more ]
  br i1 %again, label %loop, label %done
done:
  ret float %next
}

; A tied input that is needed afterwards is copied.
; CHECK-LABEL: kept(
; CHECK: mov.u32 [[COPY:%r[0-9]+]], [[OLD:%r[0-9]+]];
; CHECK-NEXT: neg.s32 [[COPY]], [[COPY]];
; CHECK-NEXT: xor.b32 {{%r[0-9]+}}, [[COPY]], [[OLD]];
define i32 @kept(i32 %x) {
  %old = mul i32 %x, %x
  %new = call i32 asm "neg.s32 $0, $1;", "=r,0"(i32 %old)
  %result = xor i32 %new, %old
  ret i32 %result
}

; CHECK-LABEL: wide(
; CHECK: mov.b128 %rq1, {%rd1, %rd2};
; CHECK-NEXT: mov.b128 %rq0, %rq1;
; CHECK-NEXT: mov.b128 {%rd3, %rd4}, %rq0;
define i128 @wide(i128 %x) {
  %copy = call i128 asm "mov.b128 $0, $1;", "=q,q"(i128 %x)
  ret i128 %copy
}
