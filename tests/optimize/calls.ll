; RUN: warpsmith compile %s --target sm_90 --optimize --emit ir | FileCheck %s
; RUN: warpsmith compile %s --target sm_90 --optimize | FileCheck %s --check-prefix=PTX

; What nothing reaches is gone, unless assembly names it.
; PTX-NOT: unused
; PTX-NOT: table
; PTX: named_in_assembly
; PTX-NOT: unused

@table = internal addrspace(4) constant [2 x i32] [i32 5, i32 7]

define internal void @unused() {
  ret void
}

; CHECK: function "named_in_assembly"
define internal void @named_in_assembly() {
  ret void
}

; CHECK-NOT: function "lookup"
define linkonce_odr i32 @lookup(i32 %index) {
  %place = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %value = load i32, ptr addrspace(4) %place
  ret i32 %value
}

define internal void @overwrite(ptr byval(i32) %copy) {
  store i32 100, ptr %copy
  ret void
}

; CHECK-LABEL: kernel "inlined"
; CHECK-NOT: call
; CHECK: store{{.*}}, 7{{$}}
; CHECK-NEXT: return
define ptx_kernel void @inlined(ptr addrspace(1) %out) {
  %local = alloca i32
  %seven = call i32 @lookup(i32 1)
  store i32 %seven, ptr %local
  call void @overwrite(ptr byval(i32) %local)
  %kept = load i32, ptr %local
  store i32 %kept, ptr addrspace(1) %out
  ret void
}

define weak i32 @replaceable() {
  ret i32 1
}

define internal i32 @forbidden() noinline {
  ret i32 2
}

define internal float @flushing(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %y = fadd float %x, %x
  ret float %y
}

define internal void @recursive() {
  call void @recursive()
  ret void
}

; CHECK-LABEL: kernel "kept"
; CHECK: call "replaceable"
; CHECK: call "forbidden"
; CHECK: call "flushing"
; CHECK: call "recursive"
define ptx_kernel void @kept(float %x) {
  call i32 @replaceable()
  call i32 @forbidden()
  call float @flushing(float %x)
  call void @recursive()
  call void asm sideeffect "call named_in_assembly;", ""()
  ret void
}
