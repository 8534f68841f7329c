; RUN: warpsmith compile %s --target sm_90 --optimize --emit ir | FileCheck %s

; Unrolling makes the indices constant, and the array goes into registers.
; CHECK-LABEL: kernel "whole"
; CHECK-NOT: {{phi|branch|load}}
; CHECK: store{{.*}}, 9{{$}}
; CHECK-NEXT: return
define ptx_kernel void @whole(ptr addrspace(1) %out) {
entry:
  %squares = alloca [4 x i32]
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 4
  br i1 %more, label %body, label %done
body:
  %square = mul i32 %i, %i
  %place = getelementptr inbounds i32, ptr %squares, i32 %i
  store i32 %square, ptr %place
  %next = add nsw i32 %i, 1
  br label %test
done:
  %last = getelementptr inbounds i32, ptr %squares, i32 3
  %nine = load i32, ptr %last
  store i32 %nine, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: kernel "hints"
; CHECK: phi
; CHECK: store
; CHECK-NOT: store
; CHECK: phi
; CHECK-COUNT-3: store
; CHECK-NOT: store
; CHECK: }
define ptx_kernel void @hints(ptr addrspace(1) %out, i32 %n) {
entry:
  br label %never
never:
  %i = phi i32 [ 0, %entry ], [ %i.next, %never ]
  store volatile i32 %i, ptr addrspace(1) %out
  %i.next = add i32 %i, 1
  %i.more = icmp ne i32 %i.next, 2
  br i1 %i.more, label %never, label %thrice, !llvm.loop !0
thrice:
  %j = phi i32 [ 0, %never ], [ %j.next, %thrice ]
  store volatile i32 %j, ptr addrspace(1) %out
  %j.next = add i32 %j, 1
  %j.more = icmp ne i32 %j.next, %n
  br i1 %j.more, label %thrice, label %done, !llvm.loop !1
done:
  ret void
}

; The load and the division wait for the guard, and the address steps by itself.
; CHECK-LABEL: kernel "rotated"
; CHECK-NOT: {{load|div}}
; CHECK: branch
; CHECK: load
; CHECK: div
; CHECK: [[PLACE:v[0-9]+]]: ptr addrspace(1) = phi
; CHECK-NEXT: store{{.*}} [[PLACE]],
; CHECK: ptradd [[PLACE]], 4
; CHECK: branch
; CHECK-NOT: branch
; CHECK: }
define ptx_kernel void @rotated(ptr addrspace(1) %out, ptr addrspace(3) %in, i32 %start, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ %start, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %x = load i32, ptr addrspace(3) %in
  %y = udiv i32 %x, %n
  %place = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %y, ptr addrspace(1) %place
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

!0 = distinct !{!0, !2}
!1 = distinct !{!1, !3}
!2 = !{!"llvm.loop.unroll.disable"}
!3 = !{!"llvm.loop.unroll.count", i32 3}

; CHECK-LABEL: kernel "ends_thread"
; CHECK: llvm.nvvm.exit
; CHECK: load
define ptx_kernel void @ends_thread(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) %out, i32 %i, i32 %n) {
entry:
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %is_outside = icmp uge i32 %i, %n
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %go]
  br i1 %is_outside, label %stop, label %go
stop:
  call void @llvm.nvvm.exit()
  br label %go
go:
  %v = load i32, ptr addrspace(1) %p
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %round
  store i32 %v, ptr addrspace(1) %o
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %next, %n
  br i1 %goes_on, label %loop, label %end
end:
  ret void
}
