; RUN: warpsmith compile %s --target sm_80 | FileCheck %s

@tile = internal addrspace(3) global [64 x float] poison, align 16

; Neighbours share one base and merge, and a kernel's `noalias readonly` data goes through the read-only cache.
; CHECK-LABEL: neighbours(
; CHECK: mul.wide.s32 [[STEP:%rd[0-9]+]], {{%r[0-9]+}}, 4;
; CHECK: ld.global.nc.v2.f32 {[[A:%f[0-9]+]], [[B:%f[0-9]+]]}, [{{%rd[0-9]+}}+8];
; CHECK: st.global.v2.f32 [{{%rd[0-9]+}}], {[[B]], [[A]]};
define ptx_kernel void @neighbours(ptr noalias readonly %in, ptr %out, i32 %i) {
  %i2 = add nsw i32 %i, 2
  %i3 = add nsw i32 %i, 3
  %p2 = getelementptr float, ptr %in, i32 %i2
  %p3 = getelementptr float, ptr %in, i32 %i3
  %a = load float, ptr %p2, align 8
  %b = load float, ptr %p3, align 4
  %second = getelementptr float, ptr %out, i32 1
  store float %a, ptr %second, align 4
  store float %b, ptr %out, align 8
  ret void
}

; An index that may wrap stays inside its extension.
; CHECK-LABEL: wrapping(
; CHECK: add.s32 [[INDEX:%r[0-9]+]], {{%r[0-9]+}}, 1;
; CHECK-NEXT: mul.wide.s32 {{%rd[0-9]+}}, [[INDEX]], 4;
define float @wrapping(ptr %in, i32 %i) {
  %next = add i32 %i, 1
  %p = getelementptr float, ptr %in, i32 %next
  %x = load float, ptr %p
  ret float %x
}

; CHECK-LABEL: may_alias(
; CHECK: ld.u32
; CHECK-NEXT: st.u32
; CHECK-NEXT: ld.u32
define i32 @may_alias(ptr %p, ptr %q) {
  %a = load i32, ptr %p, align 8
  store i32 0, ptr %q
  %next = getelementptr i32, ptr %p, i32 1
  %b = load i32, ptr %next
  %sum = add i32 %a, %b
  ret i32 %sum
}

; A pointer keeps its space through a loop.
; CHECK-LABEL: stepping(
; CHECK-NOT: cvta
; CHECK: st.shared.f32
define void @stepping(i32 %n) {
entry:
  br label %loop
loop:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @tile to ptr), %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  store float 0.0, ptr %p
  %next = getelementptr inbounds float, ptr %p, i32 1
  %j = add i32 %i, 1
  %is.last = icmp eq i32 %j, %n
  br i1 %is.last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: either_space(
; CHECK: cvta.shared.u64
; CHECK: st.f32
define void @either_space(i1 %which, ptr %other) {
  %p = select i1 %which, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %other
  store float 0.0, ptr %p
  ret void
}

; CHECK-LABEL: odd_sizes(
; CHECK: ld.v2.f32
; CHECK-NEXT: ld.f32 {{%f[0-9]+}}, [{{%rd[0-9]+}}+8];
; CHECK: st.u16 [[[TO:%rd[0-9]+]]],
; CHECK: st.u16 [[[TO]]+10],
define void @odd_sizes(ptr %from, ptr %to) {
  %x = load <3 x float>, ptr %from, align 16
  store <3 x float> %x, ptr %to, align 2
  ret void
}

; An index that turns out to be constant joins the offset.
; CHECK-LABEL: .entry promoted_index(
; CHECK: ld.global.v2.u32
; CHECK: st.global.u32 {{.*}}+4]
define ptx_kernel void @promoted_index(ptr %p) {
  %slot = alloca i64
  store i64 1, ptr %slot
  %index = load i64, ptr %slot
  %second = getelementptr i32, ptr %p, i64 %index
  %x = load i32, ptr %p, align 8
  %y = load i32, ptr %second
  %sum = add i32 %x, %y
  store i32 %sum, ptr %second
  ret void
}
