; RUN: warpsmith compile %s --target sm_100 --ptx-version 8.8 | FileCheck %s
; RUN: warpsmith compile %s --target sm_100 | FileCheck %s --check-prefix NARROW
; RUN: warpsmith compile %s --target sm_90 --ptx-version 8.8 | FileCheck %s --check-prefix NARROW

; NARROW-NOT: {{v8|v4.f64}}
; NARROW: ret;

; CHECK: ld.global.v8.u32 {[[VALUES:.*]]}, [%rd1];
; CHECK-NEXT: st.global.v8.u32 [%rd1+64], {[[VALUES]]};
; CHECK-NEXT: ld.global.v4.f64
; Shared memory has no such access, and 16 bytes of alignment are too few.
; CHECK-COUNT-2: st.shared.v2.f64
; CHECK-COUNT-2: st.global.v2.f64
define void @copy(ptr addrspace(1) %p, ptr addrspace(3) %tile) {
  %words = load <8 x i32>, ptr addrspace(1) %p
  %second = getelementptr i8, ptr addrspace(1) %p, i32 64
  store <8 x i32> %words, ptr addrspace(1) %second
  %third = getelementptr i8, ptr addrspace(1) %p, i32 128
  %doubles = load <4 x double>, ptr addrspace(1) %third
  store <4 x double> %doubles, ptr addrspace(3) %tile
  %fourth = getelementptr i8, ptr addrspace(1) %p, i32 208
  store <4 x double> %doubles, ptr addrspace(1) %fourth, align 16
  ret void
}
