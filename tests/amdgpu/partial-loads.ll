; RUN: warpsmith compile %s --target gfx1100 | FileCheck %s

; CHECK-LABEL: high_half_first:
; CHECK: ds_load_u16 [[PAIR:v[0-9]+]], v0 offset:64
; CHECK: ds_load_u16_d16_hi [[PAIR]], v0 offset:256
define <2 x half> @high_half_first(ptr addrspace(3) %tile) {
  %high_at = getelementptr i8, ptr addrspace(3) %tile, i32 256
  %low_at = getelementptr i8, ptr addrspace(3) %tile, i32 64
  %high = load half, ptr addrspace(3) %high_at
  %low = load half, ptr addrspace(3) %low_at
  %one = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %one, half %high, i32 1
  ret <2 x half> %both
}

; The loads may not change places across the store.
; CHECK-LABEL: store_between:
; CHECK: ds_load_u16 {{v[0-9]+}}, v0 offset:256
; CHECK: ds_store_b16
; CHECK: ds_load_u16 {{v[0-9]+}}, v0 offset:64
define <2 x half> @store_between(ptr addrspace(3) %tile, ptr addrspace(3) %other) {
  %high_at = getelementptr i8, ptr addrspace(3) %tile, i32 256
  %low_at = getelementptr i8, ptr addrspace(3) %tile, i32 64
  %high = load half, ptr addrspace(3) %high_at
  store half 1.0, ptr addrspace(3) %other
  %low = load half, ptr addrspace(3) %low_at
  %one = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %one, half %high, i32 1
  ret <2 x half> %both
}

; CHECK-LABEL: colour_without_alpha:
; CHECK: global_load_b96 v[0:2], v[0:1], off
define <3 x float> @colour_without_alpha(ptr addrspace(1) %pixel) {
  %all = load <4 x float>, ptr addrspace(1) %pixel
  %colour = shufflevector <4 x float> %all, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
  ret <3 x float> %colour
}

; CHECK-LABEL: volatile_colour:
; CHECK: global_load_b128
define <3 x float> @volatile_colour(ptr addrspace(1) %pixel) {
  %all = load volatile <4 x float>, ptr addrspace(1) %pixel
  %colour = shufflevector <4 x float> %all, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
  ret <3 x float> %colour
}
