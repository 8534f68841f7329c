; RUN: warpsmith compile %s --target sm_90 | FileCheck %s

; CHECK-LABEL: @extremes
; CHECK-NOT: selp
; CHECK: min.u32
; CHECK-NEXT: max.s32
; CHECK-NEXT: abs.s32
define i32 @extremes(i32 %a, i32 %b) {
  %above = icmp ugt i32 %a, %b
  %least = select i1 %above, i32 %b, i32 %a
  %below = icmp sle i32 %least, 7
  %most = select i1 %below, i32 7, i32 %least
  %negated = sub i32 0, %most
  %is_negative = icmp slt i32 %most, 0
  %size = select i1 %is_negative, i32 %negated, i32 %most
  ret i32 %size
}

; The second field reaches the copies of the sign.
; CHECK-LABEL: @fields
; CHECK: bfe.u32 %r{{[0-9]+}}, %r1, 28, 4;
; CHECK-NEXT: shr.s32 %r{{[0-9]+}}, %r1, 29;
define i32 @fields(i32 %a) {
  %first = ashr i32 %a, 28
  %inside = and i32 %first, 15
  %second = ashr i32 %a, 29
  %beyond = and i32 %second, 15
  %sum = add i32 %inside, %beyond
  ret i32 %sum
}

; CHECK-LABEL: @partly_undefined
; CHECK-NOT: st.param
; CHECK: st.param.b32 [func_retval0+4]
; CHECK-NEXT: ret;
define {i32, i32} @partly_undefined(i32 %a) {
  %pair = insertvalue {i32, i32} poison, i32 %a, 1
  ret {i32, i32} %pair
}

; CHECK-LABEL: .entry row_and_column(
; CHECK-NOT: mul.lo
; CHECK: mad.lo.s32
define ptx_kernel void @row_and_column(ptr %p, i32 %row, i32 %width, i32 %column) {
  %start = mul i32 %row, %width
  %index = add i32 %column, %start
  store i32 %index, ptr %p
  ret void
}

; CHECK-LABEL: size_of_copy(
; CHECK: selp.b32 [[INNER:%r[0-9]+]], 16, 0, %p2;
; CHECK: selp.b32 {{%r[0-9]+}}, [[INNER]], 0, %p1;
define i32 @size_of_copy(i32 %row, i32 %column) {
  %has_row = icmp slt i32 %row, 100
  %has_column = icmp slt i32 %column, 200
  %is_inside = and i1 %has_row, %has_column
  %size = select i1 %is_inside, i32 16, i32 0
  ret i32 %size
}
