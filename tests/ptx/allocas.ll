; RUN: warpsmith compile %s --target sm_80 | FileCheck %s

declare void @use(ptr)

; A union, and a pointer to it that is itself in memory.
; CHECK-LABEL: promoted(
; CHECK-NOT: .local
; CHECK: mov.b64 {{[{]}}{{%r[0-9]+}}, [[HIGH:%f[0-9]+]]}
; CHECK: st.param.f32 [func_retval0+0], [[HIGH]];
define float @promoted(i64 %x) {
  %union = alloca i64
  %pointer = alloca ptr
  store ptr %union, ptr %pointer
  store i64 %x, ptr %union
  %again = load ptr, ptr %pointer
  %high = getelementptr i8, ptr %again, i32 4
  %result = load float, ptr %high
  ret float %result
}

; CHECK-LABEL: one_after_another(
; CHECK: .local .align 4 .b8 {{.*}}[64];
; CHECK-NOT: .local .align
; CHECK: ret;
define void @one_after_another() {
  %small = alloca [4 x i32]
  %large = alloca [16 x i32]
  call void @llvm.lifetime.start.p0(ptr %small)
  call void @use(ptr %small)
  call void @llvm.lifetime.end.p0(ptr %small)
  call void @llvm.lifetime.start.p0(ptr %large)
  call void @use(ptr %large)
  call void @llvm.lifetime.end.p0(ptr %large)
  ret void
}

; CHECK-LABEL: overlapping(
; CHECK: .local .align 4 .b8 {{.*}}[16];
; CHECK-NEXT: .local .align 4 .b8 {{.*}}[64];
define void @overlapping() {
  %small = alloca [4 x i32]
  %large = alloca [16 x i32]
  call void @llvm.lifetime.start.p0(ptr %small)
  call void @llvm.lifetime.start.p0(ptr %large)
  call void @use(ptr %small)
  call void @llvm.lifetime.end.p0(ptr %small)
  call void @use(ptr %large)
  ret void
}

; Each trip needs memory of its own only if the last trip's address is kept.
; CHECK-LABEL: in_a_loop(
; CHECK: .local .align 4 .b8 {{.*}}[12];
; CHECK: $L__BB
; CHECK: alloca.u64 {{%rd[0-9]+}}, {{%rd[0-9]+}}, 8;
; CHECK-NOT: alloca
; CHECK: ret;
define void @in_a_loop(i1 %again, ptr %list) {
entry:
  br label %loop
loop:
  %scratch = alloca [3 x i32]
  store volatile i32 1, ptr %scratch
  %node = alloca ptr
  store volatile ptr %node, ptr %list
  br i1 %again, label %loop, label %done
done:
  ret void
}
