; RUN: warpsmith compile %s --target gfx942 --optimize --emit ir | FileCheck %s

; A ballot only reads, but what it reads is which lanes are there. It is not run early, nor stood in for by another.
; CHECK-LABEL: kernel "in_branch"
; CHECK: ballot
; CHECK-NOT: ballot
; CHECK: branch
; CHECK: ballot
; CHECK: phi
define amdgpu_kernel void @in_branch(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %is_low = icmp ult i32 %lane, 9
  %is_odd = trunc i32 %lane to i1
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 %is_low)
  %again = call i64 @llvm.amdgcn.ballot.i64(i1 %is_low)
  br i1 %is_odd, label %then, label %join
then:
  %odd = call i64 @llvm.amdgcn.ballot.i64(i1 %is_low)
  br label %join
join:
  %mask = phi i64 [ %odd, %then ], [ %again, %entry ]
  %sum = add i64 %mask, %all
  store i64 %sum, ptr addrspace(1) %out
  ret void
}

; It is neither hoisted, nor copied by rotation.
; CHECK-LABEL: kernel "in_header"
; CHECK-NOT: ballot
; CHECK: phi
; CHECK: ballot
; CHECK-NOT: ballot
; CHECK: }
define amdgpu_kernel void @in_header(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %more = icmp ult i32 %i, %lane
  br i1 %more, label %body, label %done
body:
  store i64 %mask, ptr addrspace(1) %out
  %next = add i32 %i, 1
  br label %test
done:
  ret void
}

; Threading the flag would put the ballot behind the loop, where the lanes of all rounds meet.
; CHECK-LABEL: kernel "on_the_way_out"
; CHECK: ballot
; CHECK: i1 = phi
define amdgpu_kernel void @on_the_way_out(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_mine = icmp eq i32 %i, %lane
  br i1 %is_mine, label %leave, label %join
leave:
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  store i64 %mask, ptr addrspace(1) %out
  br label %join
join:
  %leaves = phi i1 [ true, %leave ], [ false, %loop ]
  br i1 %leaves, label %done, label %latch
latch:
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 1
  br label %loop
done:
  ret void
}
