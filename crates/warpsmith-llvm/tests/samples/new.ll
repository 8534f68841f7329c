; What later versions add. `llvm-as` of version 22 made the bitcode beside it.
target datalayout = "e-p3:32:32-p5:32:32-i64:64-v16:16-v32:32-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

module asm "; a note"

@wide = weak addrspace(1) externally_initialized global { i256, <2 x bfloat>, [3 x i16] } { i256 -5, <2 x bfloat> splat (bfloat 1.0), [3 x i16] [i16 1, i16 2, i16 0] }, align 8
@llvm.used = appending addrspace(1) global [1 x ptr addrspace(1)] [ptr addrspace(1) @wide]
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @setup, ptr null }]

@tail = internal alias i8, getelementptr inbounds (i8, ptr addrspace(1) @wide, i64 32)
@other = alias i32 (i32, ...), ptr @variadic

define internal void @setup() {
  ret void
}

define i32 @variadic(i32 inreg %n, ...) #0 {
  %list = alloca ptr, align 8, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  %x = va_arg ptr addrspace(5) %list, i32
  ret i32 %x
}

define amdgpu_kernel void @kernel(ptr addrspace(4) byref([4 x i32]) align 16 %in, ptr addrspace(1) %out, i32 range(i32 0, 9) %n) !dbg !4 !reqd_work_group_size !9 {
  %v = load <4 x i32>, ptr addrspace(4) %in, align 16, !dbg !5
    #dbg_value(i32 %n, !10, !DIExpression(), !5)
  %w = shufflevector <4 x i32> %v, <4 x i32> <i32 1, i32 poison, i32 3, i32 4>, <2 x i32> <i32 6, i32 0>, !dbg !5
  %u = insertelement <2 x i32> %w, i32 %n, i64 1, !dbg !6
  %either = or disjoint <2 x i32> %u, splat (i32 16)
  %f = uitofp nneg <2 x i32> %either to <2 x float>, !dbg !6
  %g = fneg nsz <2 x float> %f
  %h = freeze <2 x float> %g
  %old = atomicrmw fadd ptr addrspace(1) @tail, <2 x float> %h syncscope("agent-one-as") monotonic, align 8
  %lane = extractelement <2 x float> %old, i32 %n
  %root = call afn float @llvm.sqrt.f32(float %lane), !dbg !5
  %is_less = fcmp ult float %root, 0x7FF8000000000000
  %pair = insertvalue { i1, float } zeroinitializer, i1 %is_less, 0
  store { i1, float } %pair, ptr addrspace(1) %out, align 4, !nontemporal !11
  %m0 = call i32 @llvm.read_register.i32(metadata !12)
  %sum = call i32 (i32, ...) @other(i32 inreg %m0, double 1.0, ptr addrspace(4) byval([4 x i32]) align 4 %in), !dbg !6
  %narrow = trunc nuw i32 %sum to i16
  store atomic i16 %narrow, ptr addrspace(1) %out release, align 2
  ret void, !dbg !5
}

attributes #0 = { noinline "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "main.hip", directory: "/src")
!2 = !DIFile(filename: "/include/a.h", directory: "")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "kernel", file: !1, line: 7, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocation(line: 8, column: 3, scope: !4)
!6 = !DILocation(line: 90, column: 1, scope: !7)
!7 = distinct !DILexicalBlock(scope: !4, file: !2, line: 89)
!8 = !DISubroutineType(types: !{null})
!9 = !{i32 64, i32 1, i32 1}
!10 = !DILocalVariable(name: "n", scope: !4)
!11 = !{i32 1}
!12 = !{!"m0"}
