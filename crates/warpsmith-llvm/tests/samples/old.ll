; What LLVM 7 can say, with typed pointers. `llvm-as` of versions 7 and 14 made the bitcode beside it, the latter
; with `byval(%node)` for each `byval`.
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%node = type { i32, %node*, [2 x half] }

@list = addrspace(1) global %node { i32 -7, %node* addrspacecast (%node addrspace(1)* @list to %node*), [2 x half] [half 1.0, half 0.0] }
@0 = private addrspace(4) constant [3 x i8] c"hi\00"
@tile = internal addrspace(3) global [8 x float] undef, align 16

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

define internal signext i8 @first(%node* byval align 8 %n) noinline {
  %at = getelementptr inbounds %node, %node* %n, i64 0, i32 0
  %x = load volatile i32, i32* %at, align 8
  %y = trunc i32 %x to i8
  ret i8 %y
}

define void @kernel(float* noalias readonly %in, i32 addrspace(1)* %out, i128 %wide) {
entry:
  %slot = alloca %node, align 8
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !1
  br label %later
earlier:
  %i = phi i32 [ %start, %later ], [ %next, %earlier ]
  %next = add nuw nsw i32 %i, %start
  %x = load float, float* %in, align 4, !invariant.load !2
  %y = fdiv nnan arcp float %x, 3.0, !fpmath !3
  store float %y, float addrspace(3)* getelementptr inbounds ([8 x float], [8 x float] addrspace(3)* @tile, i32 0, i32 3), align 4
  %old = atomicrmw umax i32 addrspace(1)* %out, i32 %next syncscope("block") acq_rel
  %pair = cmpxchg volatile i32 addrspace(1)* %out, i32 %old, i32 0 release acquire
  %again = extractvalue { i32, i1 } %pair, 1
  br i1 %again, label %earlier, label %done, !llvm.loop !4
later:
  %start = call i32 asm sideeffect "mov.u32 $0, $1;", "=r,r"(i32 %id)
  %is_huge = icmp sgt i128 %wide, -36893488147419103232
  %choice = select i1 %is_huge, i32 %start, i32 9
  switch i32 %choice, label %earlier [ i32 -1, label %done  i32 4, label %never ]
never:
  unreachable
done:
  %bytes = bitcast %node* %slot to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 8 %bytes, i8* addrspacecast (i8 addrspace(4)* getelementptr inbounds ([3 x i8], [3 x i8] addrspace(4)* @0, i32 0, i32 1) to i8*), i64 2, i1 false)
  %r = call signext i8 @first(%node* byval align 8 %slot)
  fence seq_cst
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{void (float*, i32 addrspace(1)*, i128)* @kernel, !"kernel", i32 1, !"maxntidx", i32 64}
!1 = !{i32 0, i32 64}
!2 = !{}
!3 = !{float 2.5}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.unroll.disable"}
