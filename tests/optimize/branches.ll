; RUN: warpsmith compile %s --target sm_90 --optimize --emit ir | FileCheck %s

; CHECK-LABEL: function "clamp"
; CHECK-NOT: branch
; CHECK-DAG: min(signed)
; CHECK-DAG: select
; CHECK: return
define i32 @clamp(i32 %x, i32 %high) {
entry:
  %is_negative = icmp slt i32 %x, 0
  br i1 %is_negative, label %done, label %upper
upper:
  %is_high = icmp sgt i32 %x, %high
  br i1 %is_high, label %cut, label %join
cut:
  br label %join
join:
  %cut_off = phi i32 [ %high, %cut ], [ %x, %upper ]
  br label %done
done:
  %y = phi i32 [ 0, %entry ], [ %cut_off, %join ]
  ret i32 %y
}

; A division may trap, so it keeps its guard.
; CHECK-LABEL: function "guarded"
; CHECK: branch
; CHECK: div
define i32 @guarded(i32 %x, i32 %y) {
entry:
  %is_zero = icmp eq i32 %y, 0
  br i1 %is_zero, label %done, label %divide
divide:
  %quotient = udiv i32 %x, %y
  br label %done
done:
  %z = phi i32 [ 0, %entry ], [ %quotient, %divide ]
  ret i32 %z
}

; How clang leaves a scope.
; CHECK-LABEL: function "scope"
; CHECK: branch
; CHECK-NOT: {{phi|switch|branch|unreachable}}
; CHECK: }
define void @scope(ptr %out, i1 %leaves) {
entry:
  br i1 %leaves, label %cleanup, label %work
work:
  store volatile i32 1, ptr %out
  br label %cleanup
cleanup:
  %where = phi i32 [ 1, %entry ], [ 0, %work ]
  switch i32 %where, label %nowhere [ i32 0, label %more
                                      i32 1, label %done ]
more:
  store volatile i32 2, ptr %out
  br label %done
done:
  ret void
nowhere:
  unreachable
}

; CHECK-LABEL: function "narrowed"
; CHECK-NOT: i64
; CHECK: return
define i32 @narrowed(i32 %group, i32 %size, i32 %item) {
  %wide_group = zext i32 %group to i64
  %wide_size = sext i32 %size to i64
  %wide_item = zext i32 %item to i64
  %first = mul i64 %wide_group, %wide_size
  %id = add i64 %first, %wide_item
  %narrow = trunc i64 %id to i32
  ret i32 %narrow
}
