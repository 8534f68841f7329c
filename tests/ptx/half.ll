; RUN: warpsmith compile %s --target sm_90 | FileCheck %s --check-prefixes=CHECK,NATIVE,HOPPER
; RUN: warpsmith compile %s --target sm_53 | FileCheck %s --check-prefixes=CHECK,NATIVE,OLD
; RUN: warpsmith compile %s --target sm_52 | FileCheck %s --check-prefixes=CHECK,WIDENED,OLD

; Pairs stay packed from the load to the store.
; CHECK-LABEL: packed(
; NATIVE: ld.v2.b32 {[[A:%hh[0-9]+]], [[B:%hh[0-9]+]]},
; NATIVE-NEXT: mul.rn.f16x2 [[C:%hh[0-9]+]], [[A]], [[A]];
; NATIVE-NEXT: mul.rn.f16x2 [[D:%hh[0-9]+]], [[B]], [[B]];
; NATIVE-NEXT: st.v2.b32 [{{%rd[0-9]+}}], {[[C]], [[D]]};
; WIDENED: cvt.f32.f16
; WIDENED: mul.rn.f32
define void @packed(ptr %p) {
  %x = load <4 x half>, ptr %p
  %square = fmul <4 x half> %x, %x
  store <4 x half> %square, ptr %p
  ret void
}

; Through `float` it would be rounded twice.
; CHECK-LABEL: fused(
; NATIVE: fma.rn.f16
; WIDENED: fma.rn.f64
; WIDENED-NEXT: cvt.rn.f16.f64
define half @fused(half %a, half %b, half %c) {
  %result = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %result
}

; CHECK-LABEL: narrowed(
; HOPPER: ld.param.v2.f32 {[[LOW:%f[0-9]+]], [[HIGH:%f[0-9]+]]},
; HOPPER-NEXT: cvt.rn.bf16x2.f32 {{%hh[0-9]+}}, [[HIGH]], [[LOW]];
; OLD-NOT: bf16
; CHECK: ret;
define <2 x bfloat> @narrowed(<2 x float> %x) {
  %result = fptrunc <2 x float> %x to <2 x bfloat>
  ret <2 x bfloat> %result
}
