; RUN: warpsmith compile %s --target sm_80 | FileCheck %s

; The test moves behind the step, where ptxas can tell the number of trips.
; CHECK-LABEL: counted(
; CHECK: add.s32 [[END:%r[0-9]+]], {{%r[0-9]+}}, 2;
; CHECK: [[LOOP:\$L__BB[0-9_]+]]:
; CHECK-NEXT: .pragma "nounroll";
; CHECK-NEXT: st.volatile.u32 [{{%rd[0-9]+}}], [[I:%r[0-9]+]];
; CHECK-NEXT: add.s32 [[I]], [[I]], 2;
; CHECK-NEXT: setp.ne.s32 [[AGAIN:%p[0-9]+]], [[I]], [[END]];
; CHECK-NEXT: @[[AGAIN]] bra [[LOOP]];
define void @counted(ptr %p, i32 %last) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add nsw i32 %i, 2
  %is.last = icmp eq i32 %i, %last
  br i1 %is.last, label %done, label %loop, !llvm.loop !0
done:
  ret void
}

; CHECK-LABEL: trapping(
; CHECK: trap;
; CHECK-NEXT: exit;
define void @trapping() {
  call void @llvm.trap()
  unreachable
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
