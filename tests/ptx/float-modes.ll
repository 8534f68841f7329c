; RUN: warpsmith compile %s --target sm_80 | FileCheck %s --check-prefixes=CHECK,EXACT,APART,ALLOWED
; RUN: warpsmith compile %s --target sm_80 --fp-contract off | FileCheck %s --check-prefixes=CHECK,EXACT,APART,NEVER
; RUN: warpsmith compile %s --target sm_80 --fp-contract fast | FileCheck %s --check-prefixes=CHECK,EXACT,FUSED,ALLOWED
; RUN: warpsmith compile %s --target sm_80 --division full --approximate-sqrt --flush-denormals | FileCheck %s --check-prefixes=CHECK,QUICK
; RUN: warpsmith llc %s -o - -march=nvptx64 -fp-contract=off | FileCheck %s --check-prefixes=CHECK,EXACT,APART,NEVER
; RUN: warpsmith llc %s -o - -march nvptx64 --nvptx-fma-level=1 | FileCheck %s --check-prefixes=CHECK,EXACT,FUSED,ALLOWED
; RUN: warpsmith llc %s -o - -march=nvptx64 -nvptx-fma-level=0 -fp-contract=fast | FileCheck %s --check-prefixes=CHECK,EXACT,APART
; RUN: warpsmith llc %s -o - -march=nvptx64 -nvptx-prec-divf32=1 -nvptx-prec-sqrtf32=0 -denormal-fp-math=preserve-sign | FileCheck %s --check-prefixes=CHECK,QUICK

; CHECK-LABEL: plain(
; APART: mul.rn.f32
; APART-NEXT: add.rn.f32
; FUSED: fma.rn.f32
define float @plain(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %c
  ret float %sum
}

; CHECK-LABEL: allowed(
; ALLOWED: fma.rn.f32
; ALLOWED: fma.rn.f32
; NEVER-NOT: fma
; NEVER: sub.rn.f32
; NEVER-NEXT: mul.rn.f32
; NEVER-NEXT: add.rn.f32
define float @allowed(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %difference = fsub contract float %c, %product
  %sum = call float @llvm.fmuladd.f32(float %difference, float %a, float %b)
  ret float %sum
}

; CHECK-LABEL: divide(
; EXACT: div.rn.f32
; EXACT-NEXT: sqrt.rn.f32
; QUICK: div.full.ftz.f32
; QUICK-NEXT: sqrt.approx.ftz.f32
; CHECK: div.rn.f64
define double @divide(float %a, float %b, double %c) {
  %quotient = fdiv float %a, %b, !fpmath !{float 2.5}
  %root = call float @llvm.sqrt.f32(float %quotient)
  %wide = fpext float %root to double
  %result = fdiv double %wide, %c
  ret double %result
}

; A function's own attribute outranks the option.
; CHECK-LABEL: approximate(
; CHECK: div.approx.f32
; CHECK-NEXT: lg2.approx.f32
; CHECK-NEXT: mul.rn.f32 {{.*}}, 0f3F317218;
; CHECK-NEXT: mul.rn.f32 {{.*}}, 0f40549A78;
; CHECK-NEXT: ex2.approx.f32
define float @approximate(float %a, float %b) "denormal-fp-math-f32"="ieee,ieee" {
  %quotient = fdiv afn float %a, %b
  %log = call afn float @llvm.log.f32(float %quotient)
  %power = call afn float @llvm.exp10.f32(float %log)
  ret float %power
}
