; RUN: warpsmith compile %s --target gfx942 | FileCheck %s --check-prefixes=HSA
; RUN: warpsmith llc -mtriple=amdgcn -mcpu=tahiti -amdgpu-load-store-vectorizer=0 %s -o - | FileCheck %s --check-prefixes=OLD

; Without HSA the first argument is at byte 36, and gfx6 counts in words.
; OLD-LABEL: plain:
; OLD: s_load_dwordx2 {{s\[[0-9:]+\]}}, s[0:1], 0x9
; OLD: s_load_dword [[A:s[0-9]+]], s[0:1], 0xb
; OLD-NOT: v_mov_b32
; OLD: v_fma_f32 {{v[0-9]+}}, [[A]], [[A]], [[A]]
; OLD: buffer_store_dword

; HSA-LABEL: plain:
; HSA: v_fma_f32 {{v[0-9]+}}, [[A:s[0-9]+]],
; HSA: .amdhsa_kernarg_size 12
; HSA: .amdhsa_user_sgpr_dispatch_ptr 0
; HSA: .amdhsa_user_sgpr_kernarg_preload_length 0
; HSA: .amdhsa_system_sgpr_workgroup_id_y 0
define amdgpu_kernel void @plain(ptr addrspace(1) %out, float %a) {
  %cube = call float @llvm.fma.f32(float %a, float %a, float %a)
  store float %cube, ptr addrspace(1) %out
  ret void
}

; HSA-LABEL: preloaded:
; HSA: s_branch
; HSA-NEXT: .p2align 8
; HSA-NOT: s_load
; HSA: .amdhsa_user_sgpr_kernarg_preload_length 3
define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i32 inreg %n) {
  store i32 %n, ptr addrspace(1) %out
  ret void
}

; HSA-LABEL: referenced:
; HSA: s_add_u32 {{s[0-9]+}}, s0, 16
; HSA: s_load_dword {{s[0-9]+}}, {{.*}}, 0x4
; HSA: .amdhsa_kernarg_size 32
; HSA: .reqd_workgroup_size:
; HSA-NEXT: - 64
define amdgpu_kernel void @referenced(ptr addrspace(1) %out, ptr addrspace(4) byref(<4 x i32>) %all) !reqd_work_group_size !0 {
  %second = getelementptr i32, ptr addrspace(4) %all, i32 1
  %value = load i32, ptr addrspace(4) %second
  store i32 %value, ptr addrspace(1) %out
  ret void
}

!0 = !{i32 64, i32 1, i32 1}
