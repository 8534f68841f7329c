; RUN: warpsmith compile %s --target sm_70 | FileCheck %s

; The masks below need PTX 7.1.
; CHECK: .version 7.1
; CHECK: .visible .func target
; CHECK-NOT: unused
@unused = private constant i32 1

; Each comes after what it points to.
; CHECK: .visible .global .align 4 .b8 numbers[16] = {1, 0, 0, 0, 255, 255, 255, 255};
; CHECK-NEXT: .visible .global .align 8 .u64 table[3] = {generic(numbers)+4, 7, target};
@table = addrspace(1) global { ptr, i64, ptr } { ptr getelementptr (i32, ptr @numbers, i32 1), i64 7, ptr @target }
@numbers = global [4 x i32] [i32 1, i32 -1, i32 0, i32 0]

; CHECK-NEXT: .weak .const .align 4 .f32 half_way = 0f3F000000;
@half_way = linkonce_odr addrspace(4) constant float 0.5

; CHECK-NEXT: .visible .global .align 1 .u8 packed[9] = {9, 0xFF(half_way), 0xFF00(half_way),
@packed = addrspace(1) global <{ i8, ptr addrspace(4) }> <{ i8 9, ptr addrspace(4) @half_way }>

; CHECK-NEXT: .extern .shared .align 16 .b8 dynamic[];
@dynamic = external addrspace(3) global [0 x i8], align 16

; Whatever is in a name, it stays one identifier.
; CHECK-NEXT: .global .align 1 .b8 caf_$e9__$_x_$3b__$a_[3] = {104, 105, 0};
@"caf\C3\A9.x;\0A" = internal addrspace(1) constant [3 x i8] c"hi\00"

; CHECK-NEXT: .extern .global .align 4 .u32 borrowed;
@borrowed = available_externally addrspace(1) global i32 5

; CHECK-NEXT: .global .align 2 .u16 in_assembly;
@in_assembly = internal addrspace(1) global i16 0

define void @target() {
  %byte = load volatile i8, ptr addrspace(1) @"caf\C3\A9.x;\0A"
  store i8 %byte, ptr addrspace(3) @dynamic
  store i32 0, ptr addrspace(1) @borrowed
  call void asm sideeffect "st.global.u16 [in_assembly], 1;", ""()
  ret void
}
