; RUN: warpsmith compile %s --target sm_80 | FileCheck %s

; The host looks these up by name, so it is the parameters that give way.
; CHECK: .visible .func later
; CHECK: .visible .global .align 4 .u32 param0;
@param0 = addrspace(1) global i32 0

declare void @use(ptr addrspace(1))

; CHECK-LABEL: .visible .entry set_param_1()
; CHECK: .param .b64 param0$;
; CHECK-NEXT: mov.u64 {{%rd[0-9]+}}, param0;
define ptx_kernel void @set_param_1() {
  call void @use(ptr addrspace(1) @param0)
  call void asm sideeffect "call later;", ""()
  ret void
}

define void @later() {
  ret void
}

; `ptxas` takes this for a keyword.
; CHECK-NOT: [inlined_at]
@inlined_at = internal addrspace(1) global i32 0

define void @keyword() {
  store volatile i32 1, ptr addrspace(1) @inlined_at
  ret void
}

^0 = module: (path: "names.o", hash: (0, 0, 0, 0, 0))
^1 = blockcount: 2
