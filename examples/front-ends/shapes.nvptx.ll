; ModuleID = 'shapes.cu'
source_filename = "shapes.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.Square = type <{ %struct.Shape, i32, [4 x i8] }>
%struct.Shape = type { ptr }
%struct.Strip = type <{ %struct.Shape, i32, [4 x i8] }>
%printf_args = type { ptr, i32, double }

$_Z11scaled_areaIiET_RK5Shape = comdat any

$_ZNK6Square4areaEv = comdat any

$_ZNK5Strip4areaEv = comdat any

$_ZTV6Square = comdat any

$_ZTV5Strip = comdat any

@scale = dso_local addrspace(4) externally_initialized constant i32 10, align 4
@offset = dso_local addrspace(1) externally_initialized global i32 1, align 4
@.str = private unnamed_addr constant [21 x i8] c"%s %d has area %.1f\0A\00", align 1
@.str1 = private unnamed_addr constant [7 x i8] c"square\00", align 1
@_ZTV6Square = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZNK6Square4areaEv] }, comdat, align 8
@_ZTV5Strip = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZNK5Strip4areaEv] }, comdat, align 8
@llvm.compiler.used = appending global [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @offset to ptr), ptr addrspacecast (ptr addrspace(4) @scale to ptr)], section "llvm.metadata"

; Function Attrs: mustprogress nounwind
define weak dso_local void @__cxa_pure_virtual() unnamed_addr #0 {
  tail call void @llvm.trap()
  unreachable
}

; Function Attrs: cold noreturn nounwind memory(inaccessiblemem: write)
declare void @llvm.trap() #1

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind
define dso_local noundef i32 @_Z3sumiz(i32 noundef %0, ...) local_unnamed_addr #2 {
  %2 = alloca ptr, align 8
  call void @llvm.lifetime.start.p0(ptr nonnull %2) #9
  call void @llvm.va_start.p0(ptr nonnull %2)
  %3 = icmp sgt i32 %0, 0
  br i1 %3, label %4, label %6

4:                                                ; preds = %1
  %5 = load ptr, ptr %2, align 8
  br label %8

6:                                                ; preds = %30, %1
  %7 = phi i32 [ 0, %1 ], [ %33, %30 ]
  call void @llvm.va_end.p0(ptr nonnull %2)
  call void @llvm.lifetime.end.p0(ptr nonnull %2) #9
  ret i32 %7

8:                                                ; preds = %4, %30
  %9 = phi i32 [ %34, %30 ], [ 0, %4 ]
  %10 = phi i32 [ %33, %30 ], [ 0, %4 ]
  %11 = phi ptr [ %31, %30 ], [ %5, %4 ]
  %12 = urem i32 %9, 3
  switch i32 %12, label %24 [
    i32 0, label %13
    i32 1, label %18
  ]

13:                                               ; preds = %8
  %14 = getelementptr inbounds nuw i8, ptr %11, i64 3
  %15 = call align 4 ptr @llvm.ptrmask.p0.i64(ptr nonnull %14, i64 -4)
  %16 = getelementptr inbounds nuw i8, ptr %15, i64 4
  store ptr %16, ptr %2, align 8
  %17 = load i32, ptr %15, align 4, !tbaa !3
  br label %30

18:                                               ; preds = %8
  %19 = getelementptr inbounds nuw i8, ptr %11, i64 7
  %20 = call align 8 ptr @llvm.ptrmask.p0.i64(ptr nonnull %19, i64 -8)
  %21 = getelementptr inbounds nuw i8, ptr %20, i64 8
  store ptr %21, ptr %2, align 8
  %22 = load double, ptr %20, align 8, !tbaa !7
  %23 = fptosi double %22 to i32
  br label %30

24:                                               ; preds = %8
  %25 = getelementptr inbounds nuw i8, ptr %11, i64 7
  %26 = call align 8 ptr @llvm.ptrmask.p0.i64(ptr nonnull %25, i64 -8)
  %27 = getelementptr inbounds nuw i8, ptr %26, i64 8
  store ptr %27, ptr %2, align 8
  %28 = load i64, ptr %26, align 8, !tbaa !9
  %29 = trunc i64 %28 to i32
  br label %30

30:                                               ; preds = %18, %24, %13
  %31 = phi ptr [ %16, %13 ], [ %21, %18 ], [ %27, %24 ]
  %32 = phi i32 [ %17, %13 ], [ %23, %18 ], [ %29, %24 ]
  %33 = add nsw i32 %32, %10
  %34 = add nuw nsw i32 %9, 1
  %35 = icmp eq i32 %34, %0
  br i1 %35, label %6, label %8, !llvm.loop !11
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.va_start.p0(ptr) #4

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare ptr @llvm.ptrmask.p0.i64(ptr, i64) #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.va_end.p0(ptr) #4

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @shapes(ptr noundef writeonly captures(none) %0) local_unnamed_addr #6 {
  %2 = alloca %struct.Square, align 8
  %3 = alloca %struct.Strip, align 8
  %4 = alloca %printf_args, align 8
  %5 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @llvm.lifetime.start.p0(ptr nonnull %2) #9
  store ptr getelementptr inbounds nuw inrange(-16, 8) (i8, ptr @_ZTV6Square, i64 16), ptr %2, align 8, !tbaa !13
  %6 = getelementptr inbounds nuw i8, ptr %2, i64 8
  store i32 %5, ptr %6, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr nonnull %3) #9
  store ptr getelementptr inbounds nuw inrange(-16, 8) (i8, ptr @_ZTV5Strip, i64 16), ptr %3, align 8, !tbaa !13
  %7 = getelementptr inbounds nuw i8, ptr %3, i64 8
  store i32 %5, ptr %7, align 8, !tbaa !18
  %8 = and i32 %5, 1
  %9 = icmp eq i32 %8, 0
  br i1 %9, label %12, label %10

10:                                               ; preds = %1
  %11 = call noundef i32 @_Z11scaled_areaIiET_RK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %2) #10
  br label %14

12:                                               ; preds = %1
  %13 = call noundef i32 @_Z11scaled_areaIiET_RK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %3) #10
  br label %14

14:                                               ; preds = %12, %10
  %15 = phi i32 [ %11, %10 ], [ %13, %12 ]
  %16 = load i32, ptr addrspacecast (ptr addrspace(1) @offset to ptr), align 4, !tbaa !3
  %17 = sext i32 %16 to i64
  %18 = call noundef i32 (i32, ...) @_Z3sumiz(i32 noundef 4, i32 noundef %15, double noundef 2.500000e+00, i64 noundef %17, i32 noundef 1000) #9
  %19 = zext nneg i32 %5 to i64
  %20 = getelementptr inbounds nuw i32, ptr %0, i64 %19
  store i32 %18, ptr %20, align 4, !tbaa !3
  %21 = icmp eq i32 %5, 3
  br i1 %21, label %22, label %28

22:                                               ; preds = %14
  %23 = getelementptr inbounds nuw i8, ptr %4, i64 16
  %24 = getelementptr inbounds nuw i8, ptr %4, i64 8
  %25 = sitofp i32 %15 to double
  %26 = fdiv contract double %25, 1.000000e+01
  store ptr @.str1, ptr %4, align 8
  store i32 3, ptr %24, align 8
  store double %26, ptr %23, align 8
  %27 = call i32 @vprintf(ptr nonnull @.str, ptr nonnull %4) #9
  br label %28

28:                                               ; preds = %22, %14
  call void @llvm.lifetime.end.p0(ptr nonnull %3) #9
  call void @llvm.lifetime.end.p0(ptr nonnull %2) #9
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #7

; Function Attrs: convergent mustprogress noinline nounwind
define linkonce_odr dso_local noundef i32 @_Z11scaled_areaIiET_RK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %0) local_unnamed_addr #8 comdat {
  %2 = load i32, ptr addrspacecast (ptr addrspace(4) @scale to ptr), align 4, !tbaa !3
  %3 = load ptr, ptr %0, align 8, !tbaa !13
  %4 = load ptr, ptr %3, align 8
  %5 = tail call noundef i32 %4(ptr noundef nonnull align 8 dereferenceable(8) %0) #10
  %6 = mul nsw i32 %5, %2
  ret i32 %6
}

declare i32 @vprintf(ptr, ptr) local_unnamed_addr

; Function Attrs: mustprogress nounwind
define linkonce_odr dso_local noundef i32 @_ZNK6Square4areaEv(ptr noundef nonnull align 8 dereferenceable(12) %0) unnamed_addr #0 comdat align 2 {
  %2 = getelementptr inbounds nuw i8, ptr %0, i64 8
  %3 = load i32, ptr %2, align 8, !tbaa !15
  %4 = mul nsw i32 %3, %3
  ret i32 %4
}

; Function Attrs: mustprogress nounwind
define linkonce_odr dso_local noundef i32 @_ZNK5Strip4areaEv(ptr noundef nonnull align 8 dereferenceable(12) %0) unnamed_addr #0 comdat align 2 {
  %2 = getelementptr inbounds nuw i8, ptr %0, i64 8
  %3 = load i32, ptr %2, align 8, !tbaa !18
  %4 = shl nsw i32 %3, 1
  ret i32 %4
}

attributes #0 = { mustprogress nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" }
attributes #1 = { cold noreturn nounwind memory(inaccessiblemem: write) }
attributes #2 = { mustprogress nofree noinline norecurse nosync nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" }
attributes #3 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { mustprogress nocallback nofree nosync nounwind willreturn }
attributes #5 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #7 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #8 = { convergent mustprogress noinline nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" }
attributes #9 = { nounwind }
attributes #10 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2}
!llvm.errno.tbaa = !{!3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!2 = !{i32 7, !"frame-pointer", i32 2}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C++ TBAA"}
!7 = !{!8, !8, i64 0}
!8 = !{!"double", !5, i64 0}
!9 = !{!10, !10, i64 0}
!10 = !{!"long", !5, i64 0}
!11 = distinct !{!11, !12}
!12 = !{!"llvm.loop.mustprogress"}
!13 = !{!14, !14, i64 0}
!14 = !{!"vtable pointer", !6, i64 0}
!15 = !{!16, !4, i64 8}
!16 = !{!"_ZTS6Square", !17, i64 0, !4, i64 8}
!17 = !{!"_ZTS5Shape"}
!18 = !{!19, !4, i64 8}
!19 = !{!"_ZTS5Strip", !17, i64 0, !4, i64 8}
