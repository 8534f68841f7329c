; RUN: warpsmith compile %s --target sm_90 --optimize --emit ir | FileCheck %s

; A store to shared memory, or through another `noalias` pointer, leaves what is known of global memory.
; CHECK-LABEL: kernel "forwarded"
; CHECK-NOT: load
; CHECK: return
define ptx_kernel void @forwarded(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(3) %s, i32 %x) {
entry:
  store i32 %x, ptr addrspace(1) %a
  %c = icmp eq i32 %x, 0
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr addrspace(3) %s
  store i32 2, ptr addrspace(1) %b
  br label %join
join:
  %y = load i32, ptr addrspace(1) %a
  store i32 %y, ptr addrspace(3) %s
  ret void
}

; CHECK-LABEL: kernel "may_alias"
; CHECK: store
; CHECK: store
; CHECK: load
define ptx_kernel void @may_alias(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(3) %s) {
  store i32 1, ptr addrspace(1) %a
  store i32 2, ptr addrspace(1) %b
  %y = load i32, ptr addrspace(1) %a
  store i32 %y, ptr addrspace(3) %s
  ret void
}

; Other threads read and write at a barrier. Only the store of 2 is dead.
; CHECK-LABEL: kernel "barrier"
; CHECK: store{{.*}}, 1{{$}}
; CHECK-NEXT: barrier0
; CHECK-NEXT: [[Y:v[0-9]+]]: i32 = load
; CHECK-NEXT: [[Z:v[0-9]+]]: i32 = add [[Y]], 1
; CHECK-NEXT: store{{.*}}, [[Z]]
define ptx_kernel void @barrier(ptr addrspace(3) %s) {
  store i32 1, ptr addrspace(3) %s
  call void @llvm.nvvm.barrier0()
  %y = load i32, ptr addrspace(3) %s
  store i32 2, ptr addrspace(3) %s
  %z = add i32 %y, 1
  store i32 %z, ptr addrspace(3) %s
  ret void
}

; The second store repeats the first, but it is all that the new lifetime has.
; CHECK-LABEL: kernel "reborn"
; CHECK: store{{.*}} slot0, 1{{$}}
; CHECK: load
; CHECK: store{{.*}} slot0, 1{{$}}
; CHECK: load
define ptx_kernel void @reborn(ptr addrspace(1) %out, i32 %i, i32 %j) {
  %array = alloca [8 x i32]
  call void @llvm.lifetime.start.p0(ptr %array)
  store i32 1, ptr %array
  %first = getelementptr inbounds i32, ptr %array, i32 %i
  %x = load i32, ptr %first
  call void @llvm.lifetime.end.p0(ptr %array)
  call void @llvm.lifetime.start.p0(ptr %array)
  store i32 1, ptr %array
  %second = getelementptr inbounds i32, ptr %array, i32 %j
  %y = load i32, ptr %second
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; The sum may be poison on the path that never stores it, and the mask must hold there too.
; CHECK-LABEL: function "half_initialised"
; CHECK: freeze
; CHECK: and
define i32 @half_initialised(i32 %x, i1 %sets) {
entry:
  %cell = alloca i32
  %low = and i32 %x, 2147483647
  %sum = add nsw i32 %low, %low
  br i1 %sets, label %set, label %join
set:
  store i32 %sum, ptr %cell
  br label %join
join:
  %word = load i32, ptr %cell
  %masked = and i32 %word, 2147483647
  ret i32 %masked
}

; The second lane's load promises no range.
; CHECK-LABEL: function "range_of_second_lane"
; CHECK: shr
define i32 @range_of_second_lane(ptr addrspace(1) %p) {
  %next = getelementptr i32, ptr addrspace(1) %p, i64 1
  %first = load i32, ptr addrspace(1) %p
  %second = load i32, ptr addrspace(1) %next, !range !{i32 0, i32 256}
  %both = load <2 x i32>, ptr addrspace(1) %p, align 4
  %lane = extractelement <2 x i32> %both, i32 1
  %high = lshr i32 %lane, 8
  %is_small = icmp eq i32 %first, 7
  %y = select i1 %is_small, i32 %second, i32 %high
  ret i32 %y
}
