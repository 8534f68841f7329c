; The shapes of rustc's IR: a slice as a pointer and a length, u128, checked arithmetic, and panics that trap.
;
;     out[t] = ((t as u128 + 1) * (1 << 100) / 1_000_003 % 1000) as u32 + (t as u32).checked_mul(1 << 28).map_or(0, |_| 5000)

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@alloc_5f3c = private unnamed_addr constant [11 x i8] c"src/lib.rs\00", align 1
@anon.9b1e.0 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_5f3c, [16 x i8] c"\0A\00\00\00\00\00\00\00\07\00\00\00\05\00\00\00" }>, align 8

define internal fastcc void @"_ZN4core9panicking18panic_bounds_check17h0d1f$LT$u32$GT$.llvm.7E"(i64 noundef %index, i64 noundef %len, ptr noalias noundef readonly align 8 captures(none) dereferenceable(24) %location) unnamed_addr #1 {
start:
  tail call void @llvm.trap()
  unreachable
}

define ptx_kernel void @digits(ptr noalias noundef nonnull writeonly align 4 captures(none) %out.0, i64 noundef range(i64 0, 2305843009213693952) %out.1) unnamed_addr #0 {
start:
  %0 = tail call noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t = zext nneg i32 %0 to i64
  %_5 = add nuw nsw i32 %0, 1
  %_4 = zext nneg i32 %_5 to i128
  %1 = tail call { i128, i1 } @llvm.umul.with.overflow.i128(i128 %_4, i128 1267650600228229401496703205376)
  %_7.1 = extractvalue { i128, i1 } %1, 1
  br i1 %_7.1, label %overflow, label %bb1, !prof !0

bb1:
  %_7.0 = extractvalue { i128, i1 } %1, 0
  %_8 = udiv i128 %_7.0, 1000003
  %_9 = urem i128 %_8, 1000
  %low = trunc nuw nsw i128 %_9 to i32
  %2 = tail call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %0, i32 268435456)
  %_11.1 = extractvalue { i32, i1 } %2, 1
  %extra = select i1 %_11.1, i32 0, i32 5000, !prof !0
  %3 = tail call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %low, i32 %extra)
  %_12.1 = extractvalue { i32, i1 } %3, 1
  br i1 %_12.1, label %overflow, label %bb2, !prof !0

bb2:
  %_14 = icmp samesign ugt i64 %out.1, %t
  br i1 %_14, label %bb3, label %panic

bb3:
  %_12.0 = extractvalue { i32, i1 } %3, 0
  %4 = getelementptr inbounds nuw [4 x i8], ptr %out.0, i64 %t
  store i32 %_12.0, ptr %4, align 4
  ret void

overflow:
  tail call void @llvm.trap()
  unreachable

panic:
  tail call fastcc void @"_ZN4core9panicking18panic_bounds_check17h0d1f$LT$u32$GT$.llvm.7E"(i64 noundef %t, i64 noundef %out.1, ptr noalias noundef readonly align 8 dereferenceable(24) @anon.9b1e.0) #2
  unreachable
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare { i128, i1 } @llvm.umul.with.overflow.i128(i128, i128)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
declare void @llvm.trap()

attributes #0 = { nounwind "target-cpu"="sm_80" }
attributes #1 = { cold noinline noreturn nounwind "target-cpu"="sm_80" }
attributes #2 = { noinline noreturn nounwind }

!0 = !{!"branch_weights", !"expected", i32 1, i32 2000}
