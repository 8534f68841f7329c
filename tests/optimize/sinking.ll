; RUN: warpsmith compile %s --target sm_90 --optimize --emit ir | FileCheck %s

; CHECK-LABEL: function "behind_branch"
; CHECK: branch
; CHECK: mul
; CHECK: store
define void @behind_branch(ptr addrspace(1) %p, i32 %x, i1 %is_wanted) {
entry:
  %square = mul i32 %x, %x
  br i1 %is_wanted, label %write, label %done
write:
  store i32 %square, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

; CHECK-LABEL: function "not_into_loop"
; CHECK: mul
; CHECK: phi
; CHECK: store
define void @not_into_loop(ptr addrspace(1) %p, i32 %x, i32 %count) {
entry:
  %square = mul i32 %x, %x
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %square, ptr addrspace(1) %p
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %loop, label %done
done:
  ret void
}
