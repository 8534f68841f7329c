; RUN: warpsmith compile %s --target gfx942 | FileCheck %s --check-prefix WHOLE
; RUN: warpsmith llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -mattr=-unaligned-access-mode %s -o - | FileCheck %s --check-prefix BYTES
; RUN: warpsmith llc -mtriple=amdgcn -mcpu=gfx900 %s -o - | FileCheck %s --check-prefix BYTES

; WHOLE: global_load_dword
; WHOLE: global_store_dword
; BYTES-COUNT-4: global_load_ubyte
; BYTES-COUNT-4: global_store_byte
define amdgpu_kernel void @bytes(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i8, ptr addrspace(1) %p, i32 %id
  %x = load <4 x i8>, ptr addrspace(1) %at, align 1
  %reversed = shufflevector <4 x i8> %x, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  store <4 x i8> %reversed, ptr addrspace(1) %at, align 1
  ret void
}
