; RUN: warpsmith compile %s --target sm_70 | FileCheck %s --check-prefixes=CHECK,LOWEST,WIDE
; RUN: warpsmith compile %s --target sm_70 --ptx-version 8.5 | FileCheck %s --check-prefixes=CHECK,ASKED,WIDE
; RUN: warpsmith llc %s -o - -march=nvptx -mcpu=sm_70 -mattr=+ptx85 | FileCheck %s --check-prefixes=CHECK,ASKED,NARROW

; sm_70 came with PTX 6.0, and `activemask` with 6.2. Debug information must not reach `.target`.
; LOWEST: .version 6.2
; ASKED: .version 8.5
; CHECK-NEXT: .target sm_70{{$}}
; WIDE-NEXT: .address_size 64
; NARROW-NEXT: .address_size 32

; CHECK-LABEL: .visible .entry bounded(
; WIDE-NEXT: .param .u64 .ptr .global .align 16 bounded_param_0,
; NARROW-NEXT: .param .u32 .ptr .global .align 16 bounded_param_0,
; CHECK-NEXT: .param .u8 bounded_param_1,
; CHECK-NEXT: .param .u32 bounded_param_2,
; CHECK-NEXT: .param .align 16 .b8 bounded_param_3[16]
; CHECK-NEXT: )
; CHECK-NEXT: .maxntid 128, 2
; CHECK-NEXT: .minnctapersm 3
; CHECK-NEXT: .maxnreg 40
define ptx_kernel void @bounded(ptr addrspace(1) align 16 %out, i1 %flag, i24 %odd, i128 %wide) #0 !dbg !1 {
  %mask = call i32 @llvm.nvvm.activemask(), !dbg !2
  store i32 %mask, ptr addrspace(1) %out
  ret void
}

; The same, as LLVM said it before it had attributes for it.
; CHECK-LABEL: .visible .entry annotated()
; CHECK-NEXT: .reqntid 8, 1, 4
define void @annotated() {
  ret void
}

attributes #0 = { "nvvm.maxntid"="128,2" "nvvm.minctasm"="3" "nvvm.maxnreg"="40" }

!nvvm.annotations = !{!0}
!0 = !{ptr @annotated, !"kernel", i32 1, !"reqntidz", i32 4, !"reqntidx", i32 8}
!1 = distinct !DISubprogram(name: "bounded (a ; in a string)", line: 1)
!2 = !DILocation(line: 2, scope: !1)
