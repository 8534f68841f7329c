; ModuleID = 'reverse.cl'
source_filename = "reverse.cl"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-nvcl"

@steps = dso_local local_unnamed_addr addrspace(4) constant [2 x <4 x i32>] [<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> <i32 4, i32 3, i32 2, i32 1>], align 16
@reverse.rows = internal unnamed_addr addrspace(3) global [32 x <4 x i32>] undef, align 16

; Function Attrs: convergent noinline norecurse nounwind
define dso_local ptx_kernel void @reverse(ptr addrspace(1) noundef writeonly align 4 captures(none) %0) local_unnamed_addr #0 !kernel_arg_addr_space !7 !kernel_arg_access_qual !8 !kernel_arg_type !9 !kernel_arg_base_type !9 !kernel_arg_type_qual !10 !reqd_work_group_size !11 {
  tail call void @__clang_ocl_kern_imp_reverse(ptr addrspace(1) noundef align 4 %0) #4
  ret void
}

; Function Attrs: convergent noinline norecurse nounwind
define dso_local void @__clang_ocl_kern_imp_reverse(ptr addrspace(1) noundef writeonly align 4 captures(none) %0) local_unnamed_addr #1 !kernel_arg_addr_space !7 !kernel_arg_access_qual !8 !kernel_arg_type !9 !kernel_arg_base_type !9 !kernel_arg_type_qual !10 !reqd_work_group_size !11 {
  %2 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %3 = insertelement <4 x i32> poison, i32 %2, i64 0
  %4 = shufflevector <4 x i32> %3, <4 x i32> poison, <4 x i32> zeroinitializer
  %5 = and i32 %2, 1
  %6 = zext nneg i32 %5 to i64
  %7 = getelementptr inbounds nuw <4 x i32>, ptr addrspace(4) @steps, i64 %6
  %8 = load <4 x i32>, ptr addrspace(4) %7, align 16, !tbaa !12
  %9 = add <4 x i32> %8, %4
  %10 = zext nneg i32 %2 to i64
  %11 = getelementptr inbounds nuw <4 x i32>, ptr addrspace(3) @reverse.rows, i64 %10
  store <4 x i32> %9, ptr addrspace(3) %11, align 16, !tbaa !12
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %12 = sub nsw i32 31, %2
  %13 = sext i32 %12 to i64
  %14 = getelementptr inbounds <4 x i32>, ptr addrspace(3) @reverse.rows, i64 %13
  %15 = load <4 x i32>, ptr addrspace(3) %14, align 16, !tbaa !12
  %16 = shufflevector <4 x i32> %15, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %17 = shufflevector <4 x i32> %15, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  %18 = add <2 x i32> %16, %17
  %19 = extractelement <2 x i32> %18, i64 0
  %20 = extractelement <2 x i32> %18, i64 1
  %21 = add nsw i32 %19, %20
  %22 = getelementptr inbounds nuw i32, ptr addrspace(1) %0, i64 %10
  store i32 %21, ptr addrspace(1) %22, align 4, !tbaa !3
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #2

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #3

attributes #0 = { convergent noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { convergent noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { convergent nocallback nounwind }
attributes #4 = { convergent nounwind }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!llvm.errno.tbaa = !{!3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C/C++ TBAA"}
!7 = !{i32 1}
!8 = !{!"none"}
!9 = !{!"int*"}
!10 = !{!""}
!11 = !{i32 32, i32 1, i32 1}
!12 = !{!5, !5, i64 0}
