; The shapes of Julia's IR: a kernel state and arrays as structs by value, a large tuple that is indexed where it lies,
; indices from one, and exceptions that end in a trap.
;
;     out[i] = table[8 * i]

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define internal fastcc void @"julia_#throw_boundserror_412"([1 x i64] %state) unnamed_addr #0 {
top:
  call void @llvm.trap()
  call void asm sideeffect "exit;", ""()
  unreachable
}

define ptx_kernel void @gather(i32 addrspace(1)* %data, { i64, [1 x i64] }* byval({ i64, [1 x i64] }) align 8 %shape, [256 x i32]* nocapture readonly byval([256 x i32]) align 4 %table, [1 x i64] %state) local_unnamed_addr {
conversion:
  %0 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !1
  %1 = add nuw nsw i32 %0, 1
  %i = zext i32 %1 to i64
  %2 = addrspacecast { i64, [1 x i64] }* %shape to { i64, [1 x i64] } addrspace(101)*
  %3 = getelementptr inbounds { i64, [1 x i64] }, { i64, [1 x i64] } addrspace(101)* %2, i64 0, i32 1, i64 0
  %length = load i64, i64 addrspace(101)* %3, align 8, !tbaa !2, !invariant.load !5
  %4 = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %i, i64 8)
  %5 = extractvalue { i64, i1 } %4, 0
  %6 = extractvalue { i64, i1 } %4, 1
  %7 = add i64 %5, -1
  %8 = icmp ugt i64 %7, 255
  %9 = icmp sgt i64 %i, %length
  %10 = or i1 %8, %9
  %.not = select i1 %6, i1 true, i1 %10
  br i1 %.not, label %L21, label %L24

L21:
  call fastcc void @"julia_#throw_boundserror_412"([1 x i64] %state)
  unreachable

L24:
  %11 = getelementptr inbounds [256 x i32], [256 x i32]* %table, i64 0, i64 %7
  %value = load i32, i32* %11, align 4, !tbaa !2, !invariant.load !5
  %12 = add nsw i64 %i, -1
  %13 = getelementptr inbounds i32, i32 addrspace(1)* %data, i64 %12
  store i32 %value, i32 addrspace(1)* %13, align 4
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare { i64, i1 } @llvm.smul.with.overflow.i64(i64, i64)
declare void @llvm.trap()

attributes #0 = { noinline noreturn }

!julia.kernel = !{!0}
!0 = !{void (i32 addrspace(1)*, { i64, [1 x i64] }*, [256 x i32]*, [1 x i64])* @gather}
!1 = !{i32 0, i32 1023}
!2 = !{!3, !3, i64 0, i64 1}
!3 = !{!"jtbaa_const", !4, i64 0}
!4 = !{!"jtbaa"}
!5 = !{}
