; ModuleID = 'shapes.cu'
source_filename = "shapes.cu"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

%struct.Square = type <{ %struct.Shape, i32, [4 x i8] }>
%struct.Shape = type { ptr }
%struct.Strip = type <{ %struct.Shape, i32, [4 x i8] }>

$_ZTV6Square = comdat any

$_ZTV5Strip = comdat any

@scale = protected addrspace(4) externally_initialized constant i32 10, align 4
@offset = protected addrspace(1) externally_initialized global i32 1, align 4
@_ZTV6Square = linkonce_odr hidden unnamed_addr addrspace(1) constant { [3 x ptr addrspace(1)] } { [3 x ptr addrspace(1)] [ptr addrspace(1) null, ptr addrspace(1) null, ptr addrspace(1) addrspacecast (ptr @_ZNK6Square4areaEv to ptr addrspace(1))] }, comdat, align 8
@_ZTV5Strip = linkonce_odr hidden unnamed_addr addrspace(1) constant { [3 x ptr addrspace(1)] } { [3 x ptr addrspace(1)] [ptr addrspace(1) null, ptr addrspace(1) null, ptr addrspace(1) addrspacecast (ptr @_ZNK5Strip4areaEv to ptr addrspace(1))] }, comdat, align 8
@__hip_cuid_5b5819da922a9dd2 = addrspace(1) global i8 0
@llvm.compiler.used = appending addrspace(1) global [3 x ptr] [ptr addrspacecast (ptr addrspace(1) @__hip_cuid_5b5819da922a9dd2 to ptr), ptr addrspacecast (ptr addrspace(1) @offset to ptr), ptr addrspacecast (ptr addrspace(4) @scale to ptr)], section "llvm.metadata"

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn
define internal noundef i32 @_Z3sumiz(i32 %0, ...) unnamed_addr #0 {
  %2 = alloca ptr, align 8, addrspace(5)
  %3 = addrspacecast ptr addrspace(5) %2 to ptr
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %2) #7
  call void @llvm.va_start.p0(ptr %3)
  %4 = load ptr, ptr addrspace(5) %2, align 8
  %5 = getelementptr inbounds nuw i8, ptr %4, i64 4
  store ptr %5, ptr addrspace(5) %2, align 8
  %6 = load i32, ptr %4, align 4, !tbaa !4
  %7 = getelementptr inbounds nuw i8, ptr %4, i64 12
  store ptr %7, ptr addrspace(5) %2, align 8
  %8 = load double, ptr %5, align 4, !tbaa !8
  %9 = getelementptr inbounds nuw i8, ptr %4, i64 20
  store ptr %9, ptr addrspace(5) %2, align 8
  %10 = load i64, ptr %7, align 4, !tbaa !10
  %11 = getelementptr inbounds nuw i8, ptr %4, i64 24
  store ptr %11, ptr addrspace(5) %2, align 8
  %12 = load i32, ptr %9, align 4, !tbaa !4
  %13 = trunc i64 %10 to i32
  %14 = fptosi double %8 to i32
  %15 = add nsw i32 %6, %14
  %16 = add nsw i32 %15, %13
  %17 = add nsw i32 %12, %16
  call void @llvm.va_end.p0(ptr %3)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %2) #7
  ret i32 %17
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p5(ptr addrspace(5) captures(none)) #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.va_start.p0(ptr) #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p5(ptr addrspace(5) captures(none)) #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.va_end.p0(ptr) #2

; Function Attrs: convergent mustprogress norecurse nounwind
define protected amdgpu_kernel void @shapes(ptr addrspace(1) noundef writeonly captures(none) %0) local_unnamed_addr #3 {
  %2 = alloca %struct.Square, align 8, addrspace(5)
  %3 = alloca %struct.Strip, align 8, addrspace(5)
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %2) #7
  store ptr addrspace(1) getelementptr inbounds nuw inrange(-16, 8) (i8, ptr addrspace(1) @_ZTV6Square, i64 16), ptr addrspace(5) %2, align 8, !tbaa !12
  %5 = getelementptr inbounds nuw i8, ptr addrspace(5) %2, i32 8
  store i32 %4, ptr addrspace(5) %5, align 8, !tbaa !14
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %3) #7
  store ptr addrspace(1) getelementptr inbounds nuw inrange(-16, 8) (i8, ptr addrspace(1) @_ZTV5Strip, i64 16), ptr addrspace(5) %3, align 8, !tbaa !12
  %6 = getelementptr inbounds nuw i8, ptr addrspace(5) %3, i32 8
  store i32 %4, ptr addrspace(5) %6, align 8, !tbaa !17
  %7 = and i32 %4, 1
  %8 = icmp eq i32 %7, 0
  br i1 %8, label %12, label %9

9:                                                ; preds = %1
  %10 = addrspacecast ptr addrspace(5) %2 to ptr
  %11 = call fastcc noundef i32 @_Z11scaled_areaIiET_RK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %10) #8
  br label %15

12:                                               ; preds = %1
  %13 = addrspacecast ptr addrspace(5) %3 to ptr
  %14 = call fastcc noundef i32 @_Z11scaled_areaIiET_RK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %13) #8
  br label %15

15:                                               ; preds = %12, %9
  %16 = phi i32 [ %11, %9 ], [ %14, %12 ]
  %17 = load i32, ptr addrspace(1) @offset, align 4, !tbaa !4
  %18 = sext i32 %17 to i64
  %19 = call noundef i32 (i32, ...) @_Z3sumiz(i32 poison, i32 noundef %16, double noundef 2.500000e+00, i64 noundef %18, i32 noundef 1000) #7
  %20 = zext nneg i32 %4 to i64
  %21 = getelementptr inbounds nuw i32, ptr addrspace(1) %0, i64 %20
  store i32 %19, ptr addrspace(1) %21, align 4, !tbaa !4
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %3) #7
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %2) #7
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #4

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define internal fastcc noundef i32 @_Z11scaled_areaIiET_RK5Shape(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #5 {
  %2 = load i32, ptr addrspace(4) @scale, align 4, !tbaa !4
  %3 = load ptr addrspace(1), ptr %0, align 8, !tbaa !12
  %4 = load ptr addrspace(1), ptr addrspace(1) %3, align 8
  %5 = tail call noundef addrspace(1) i32 %4(ptr noundef nonnull align 8 dereferenceable(8) %0) #8
  %6 = mul nsw i32 %5, %2
  ret i32 %6
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: read)
define internal noundef i32 @_ZNK6Square4areaEv(ptr noundef nonnull readonly align 8 captures(none) dereferenceable(12) %0) unnamed_addr #6 align 2 {
  %2 = getelementptr inbounds nuw i8, ptr %0, i64 8
  %3 = load i32, ptr %2, align 8, !tbaa !14
  %4 = mul nsw i32 %3, %3
  ret i32 %4
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: read)
define internal noundef range(i32 -2147483648, 2147483647) i32 @_ZNK5Strip4areaEv(ptr noundef nonnull readonly align 8 captures(none) dereferenceable(12) %0) unnamed_addr #6 align 2 {
  %2 = getelementptr inbounds nuw i8, ptr %0, i64 8
  %3 = load i32, ptr %2, align 8, !tbaa !17
  %4 = shl nsw i32 %3, 1
  ret i32 %4
}

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind willreturn "amdgpu-agpr-alloc"="0" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx942" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-ds-pk-add-16-insts,+atomic-fadd-rtn-insts,+atomic-flat-pk-add-16-insts,+atomic-fmin-fmax-global-f64,+atomic-global-pk-add-bf16-inst,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+fp8-conversion-insts,+fp8-insts,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+gfx940-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64,+xf32-insts" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { mustprogress nocallback nofree nosync nounwind willreturn }
attributes #3 = { convergent mustprogress norecurse nounwind "amdgpu-flat-work-group-size"="1,1024" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx942" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-ds-pk-add-16-insts,+atomic-fadd-rtn-insts,+atomic-flat-pk-add-16-insts,+atomic-fmin-fmax-global-f64,+atomic-global-pk-add-bf16-inst,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+fp8-conversion-insts,+fp8-insts,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+gfx940-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64,+xf32-insts" "uniform-work-group-size"="true" }
attributes #4 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { convergent mustprogress noinline norecurse nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx942" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-ds-pk-add-16-insts,+atomic-fadd-rtn-insts,+atomic-flat-pk-add-16-insts,+atomic-fmin-fmax-global-f64,+atomic-global-pk-add-bf16-inst,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+fp8-conversion-insts,+fp8-insts,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+gfx940-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64,+xf32-insts" "uniform-work-group-size"="true" }
attributes #6 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: read) "amdgpu-agpr-alloc"="0" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx942" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-ds-pk-add-16-insts,+atomic-fadd-rtn-insts,+atomic-flat-pk-add-16-insts,+atomic-fmin-fmax-global-f64,+atomic-global-pk-add-bf16-inst,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+fp8-conversion-insts,+fp8-insts,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+gfx940-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64,+xf32-insts" "uniform-work-group-size"="false" }
attributes #7 = { nounwind }
attributes #8 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{i32 1, !"amdgpu_printf_kind", !"hostcall"}
!2 = !{i32 1, !"wchar_size", i32 4}
!3 = !{i32 8, !"PIC Level", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"double", !6, i64 0}
!10 = !{!11, !11, i64 0}
!11 = !{!"long", !6, i64 0}
!12 = !{!13, !13, i64 0}
!13 = !{!"vtable pointer", !7, i64 0}
!14 = !{!15, !5, i64 8}
!15 = !{!"_ZTS6Square", !16, i64 0, !5, i64 8}
!16 = !{!"_ZTS5Shape"}
!17 = !{!18, !5, i64 8}
!18 = !{!"_ZTS5Strip", !16, i64 0, !5, i64 8}
