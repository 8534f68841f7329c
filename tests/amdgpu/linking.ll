; RUN: warpsmith compile %s --target gfx942:xnack-:sramecc+ | FileCheck %s

; CHECK: .amdgcn_target "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-"

@elsewhere = external addrspace(1) global i32
declare i32 @imported(i32)

; Only a function that any caller can afford gets the name by which other modules call it.
; CHECK-LABEL: modest:
; CHECK: .set modest.warpsmith64, modest
define i32 @modest(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: greedy:
; CHECK-NOT: greedy.warpsmith
define void @greedy() {
  call void asm sideeffect "", "~{v59}"()
  ret void
}

; CHECK-LABEL: caller:
; CHECK-DAG: imported.warpsmith64@gotpcrel32@lo+4
; CHECK-DAG: elsewhere@gotpcrel32@hi+12
; CHECK: .amdhsa_user_sgpr_dispatch_ptr 1
; CHECK: .amdhsa_uses_dynamic_stack 1
define amdgpu_kernel void @caller() {
  %y = call i32 @imported(i32 1)
  store i32 %y, ptr addrspace(1) @elsewhere
  ret void
}
