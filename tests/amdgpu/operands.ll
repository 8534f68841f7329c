; RUN: warpsmith compile %s --target gfx1100 | FileCheck %s

; A WMMA writes its sums while it still reads its factors.
; CHECK-LABEL: sums_apart:
; CHECK-NOT: v_wmma_f16_16x16x16_f16 [[SAME:v.[0-9:]+.]], [[SAME]],
; CHECK: s_endpgm
define amdgpu_kernel void @sums_apart(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <16 x half>, ptr addrspace(1) %p, i32 %id
  %x = load <16 x half>, ptr addrspace(1) %at
  %y = call <16 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16.v16f16.v16f16(<16 x half> %x, <16 x half> %x, <16 x half> %x, i1 false)
  store <16 x half> %y, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: wide_masks:
; CHECK: row_shr:1 row_mask:0xf bank_mask:0xf
define i32 @wide_masks(i32 %x) {
  %y = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 273, i32 -1, i32 -1, i1 true)
  ret i32 %y
}

; CHECK-LABEL: reversed:
; CHECK: v_mov_b32_dpp
; CHECK-NOT: _dpp
; CHECK: s_setpc_b64
define i32 @reversed(i32 %x, i32 %y) {
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 273, i32 15, i32 15, i1 true)
  %difference = sub i32 %y, %moved
  %shifted = shl i32 %difference, %moved
  ret i32 %shifted
}

; CHECK-LABEL: short_product:
; CHECK-NOT: bfe
; CHECK: v_mad_i32_i24
define amdgpu_kernel void @short_product(ptr addrspace(1) %p, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %raised = shl i32 %n, 8
  %short = ashr i32 %raised, 8
  %row = sub i32 %id, 5
  %row.raised = shl i32 %row, 8
  %row.short = ashr i32 %row.raised, 8
  %product = mul i32 %short, %row.short
  %sum = add i32 %product, %id
  store i32 %sum, ptr addrspace(1) %p
  ret void
}
