; RUN: warpsmith compile %s --target gfx950 | FileCheck %s

@tile = addrspace(3) global [256 x i32] poison

; An instruction's offset counts on both sides, and m0 cannot go below zero to make up for it.
; CHECK-LABEL: constant_offset:
; CHECK: s_mov_b32 m0, 0{{$}}
; CHECK: buffer_load_dword {{.*}} 0 offen lds
define amdgpu_kernel void @constant_offset(ptr addrspace(8) %resource) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = shl nuw i32 %id, 2
  %offset = add nuw i32 %own, 1024
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %resource, ptr addrspace(3) @tile, i32 4, i32 %offset, i32 0, i32 0, i32 0)
  ret void
}

; CHECK-LABEL: asynchronous:
; CHECK: buffer_load_dwordx4 {{.*}} lds
; CHECK-NEXT: s_waitcnt vmcnt(0)
define amdgpu_kernel void @asynchronous(ptr addrspace(8) %resource, i32 %offset) {
  call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8) %resource, ptr addrspace(3) @tile, i32 16, i32 %offset, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  ret void
}
