; RUN: warpsmith compile %s --target gfx942 | FileCheck %s
; RUN: warpsmith compile %s --target gfx1201 | FileCheck %s --check-prefix=RDNA4

; A barrier writes nothing, and a pointer is loaded along with the words behind it.
; CHECK-LABEL: behind_barrier:
; CHECK: s_barrier
; CHECK-NOT: global_load
; CHECK: s_load_dwordx4
; CHECK-NOT: _load_
; CHECK: global_store_dword
define amdgpu_kernel void @behind_barrier(ptr addrspace(1) %in) {
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %out = load ptr addrspace(1), ptr addrspace(1) %in, align 8
  %sizes = getelementptr i8, ptr addrspace(1) %in, i32 8
  %both = load <2 x i32>, ptr addrspace(1) %sizes, align 8
  %area = call i32 @llvm.vector.reduce.mul.v2i32(<2 x i32> %both)
  store i32 %area, ptr addrspace(1) %out
  ret void
}

; The other waves store before they come to a barrier of their own.
; CHECK-LABEL: written_by_others:
; CHECK: s_barrier
; CHECK-NOT: s_load
; CHECK: global_load_dword
define amdgpu_kernel void @written_by_others(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_first = icmp ult i32 %id, 64
  br i1 %is_first, label %reader, label %writer
reader:
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %word = load i32, ptr addrspace(1) %p
  store i32 %word, ptr addrspace(3) null
  ret void
writer:
  store i32 1, ptr addrspace(1) %p
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; A store goes through another cache, and must not overtake the load.
; CHECK-LABEL: overwritten:
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: s_load_dword s
; CHECK-NOT: global_store
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store_dword
define amdgpu_kernel void @overwritten(ptr addrspace(1) %p) {
  %word = load i32, ptr addrspace(1) %p
  store i32 0, ptr addrspace(1) %p
  store i32 %word, ptr addrspace(3) null
  ret void
}

; RDNA4-LABEL: released:
; RDNA4: s_load_b32
; RDNA4-NOT: s_barrier
; RDNA4: s_wait_kmcnt
; RDNA4: s_barrier_signal
define amdgpu_kernel void @released(ptr addrspace(1) %p) {
  %word = load i32, ptr addrspace(1) %p
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  %next = add i32 %word, 1
  store i32 %next, ptr addrspace(1) %p
  ret void
}

; A volatile load from a buffer stays, and may tell of another's store.
; CHECK-LABEL: polled:
; CHECK: buffer_load_dword
; CHECK-NOT: s_load
; CHECK: global_load_dword
define amdgpu_kernel void @polled(ptr addrspace(8) %flag, ptr addrspace(1) %p) {
  call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %flag, i32 0, i32 0, i32 -2147483648)
  fence syncscope("agent") acquire
  %word = load i32, ptr addrspace(1) %p
  store i32 %word, ptr addrspace(3) null
  ret void
}
