; RUN: warpsmith compile %s --target gfx942 | FileCheck %s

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
