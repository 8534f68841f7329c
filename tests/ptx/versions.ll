; RUN: warpsmith compile %s --target sm_90 | FileCheck %s

; So many bytes of parameters came with PTX 8.1.
; CHECK: .version 8.1

; These take no immediates.
; CHECK: cvt.rn.f16x2.e4m3x2 %hh{{[0-9]+}}, %rs{{[0-9]+}};
; CHECK: stmatrix.sync.aligned.m8n8.x2.shared.b16 [%rd{{[0-9]+}}], {%r{{[0-9]+}}, %r{{[0-9]+}}};
define ptx_kernel void @large(ptr byval([2000 x i32]) %table, ptr addrspace(3) %tile) {
  %pair = call <2 x half> @llvm.nvvm.e4m3x2.to.f16x2.rn(i16 5)
  store <2 x half> %pair, ptr addrspace(3) %tile
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x2.b16.p3(ptr addrspace(3) %tile, i32 0, i32 0)
  ret void
}
