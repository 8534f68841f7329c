; RUN: warpsmith compile %s --target sm_80 --emit ir | FileCheck %s

target datalayout = "e-p3:32:32-i64:64"

%outer = type { i8, %inner }
%inner = type { i16, [2 x double] }
$shared = comdat any

; Typed pointers, unnamed values, and a block that is used before the one that defines its value.
; CHECK-LABEL: function "typed"(v0: ptr addrspace(3)) {
; CHECK: double = load(+24, width 8, align 8) v0
define linkonce_odr double @typed(%outer addrspace(3)*) comdat($shared) {
  br label %"defines it"
uses:
  %2 = load double, double addrspace(3)* %place
  ret double %2
"defines it":
  %place = getelementptr %outer, %outer addrspace(3)* %0, i64 0, i32 1, i32 1, i64 1
  br label %uses
}

; An insertion leaves the older aggregate as it was.
; CHECK-LABEL: function "versions"
; CHECK: return 1, 2, 3, 2, 1, 4
define [3 x <2 x i32>] @versions() {
  %first = insertelement <2 x i32> splat (i32 2), i32 1, i32 0
  %second = insertelement <2 x i32> %first, i32 3, i32 0
  %third = insertelement <2 x i32> %first, /* a comment */ i32 4, i32 1
  %a = insertvalue [3 x <2 x i32>] poison, <2 x i32> %first, 0
  %b = insertvalue [3 x <2 x i32>] %a, <2 x i32> %second, 1
  %c = insertvalue [3 x <2 x i32>] %b, <2 x i32> %third, 2
  ret [3 x <2 x i32>] %c
}

; Hints leave nothing, but for a range, which makes the mask needless.
; CHECK-LABEL: function "hints"
; CHECK-NEXT: block0:
; CHECK-NEXT: [[X:v[0-9]+]]: i32 = load
; CHECK-NEXT: return [[X]]
define noundef range(i32 0, 256) i32 @hints(ptr captures(none) dereferenceable(4) %p) { ; a } in a comment
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 4) ]
    #dbg_value(ptr %p, !0, !DIExpression(DW_OP_deref), !0)
  call void @llvm.dbg.value(metadata ptr %p, metadata !0, metadata !DIExpression())
  %x = load i32, ptr %p, !range !0, !noundef !{}
  %low = and i32 %x, 255
  ret i32 %low
}

!0 = !{i32 0, i32 200}
