; RUN: warpsmith compile %s --target sm_80 | FileCheck %s --check-prefixes=CHECK,NEW,UNSET
; RUN: warpsmith compile %s --target sm_70 --reflect __CUDA_PREC_DIV=5 | FileCheck %s --check-prefixes=CHECK,OLD,SET
; RUN: warpsmith llc %s -o - -O0 -march=nvptx64 --nvvm-reflect-add=__CUDA_PREC_DIV=5 | FileCheck %s --check-prefixes=CHECK,OLD,SET

; CHECK-NOT: .global
@arch = private constant [12 x i8] c"__CUDA_ARCH\00"
@ftz = private constant [11 x i8] c"__CUDA_FTZ\00"
@division = private addrspace(4) constant [16 x i8] c"__CUDA_PREC_DIV\00"

declare i32 @__nvvm_reflect(ptr)

; What the answer cuts off may be beyond the GPU.
; CHECK-LABEL: by_generation(
; CHECK-NOT: bra
; NEW: redux.sync.add.s32
; OLD: st.param.b32 [func_retval0+0], 32;
define i32 @by_generation() {
entry:
  %arch = call i32 @__nvvm_reflect(ptr @arch)
  %is.new = icmp sge i32 %arch, 800
  br i1 %is.new, label %new, label %join
new:
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 1, i32 -1)
  br label %join
join:
  %result = phi i32 [ %sum, %new ], [ 32, %entry ]
  ret i32 %result
}

; CHECK-LABEL: modes(
; UNSET: st.param.b32 [func_retval0+0], 1;
; SET: st.param.b32 [func_retval0+0], 6;
define i32 @modes() {
  %ftz = call i32 @__nvvm_reflect(ptr @ftz)
  %division = call i32 @llvm.nvvm.reflect(ptr addrspacecast (ptr addrspace(4) @division to ptr))
  %sum = add i32 %ftz, %division
  ret i32 %sum
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
