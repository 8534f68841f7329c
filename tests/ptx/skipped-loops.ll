; RUN: warpsmith compile %s --target sm_80 | FileCheck %s --check-prefix LATE
; RUN: warpsmith compile %s --target sm_90a | FileCheck %s --check-prefix EARLY

; What a skipped loop leaves is set only once it is skipped, but not where that would serialise `wgmma`.
; LATE-NOT: 0f00000000
; LATE: bra {{.*}}_around
; LATE: 0f00000000
; EARLY-NOT: bra
; EARLY: 0f00000000
; EARLY: bra
define void @sums(ptr addrspace(1) %p, i32 %count) {
entry:
  %is_empty = icmp eq i32 %count, 0
  br i1 %is_empty, label %done, label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load volatile <4 x float>, ptr addrspace(1) %p
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %loop, label %done
done:
  %y = phi <4 x float> [ zeroinitializer, %entry ], [ %x, %loop ]
  store <4 x float> %y, ptr addrspace(1) %p
  ret void
}
