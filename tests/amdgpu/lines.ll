; RUN: warpsmith compile %s --target gfx1201 | FileCheck %s

; CHECK: .file 1 "/src/a \042b\042.py"
; CHECK-LABEL: k:
; CHECK-NEXT: .loc 1 3 0
; CHECK: .loc 1 5 9
; CHECK: global_store_b32
; CHECK: .section .debug_info
define amdgpu_kernel void @k(ptr addrspace(1) %out) !dbg !3 {
  store i32 1, ptr addrspace(1) %out, !dbg !4
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "a \22b\22.py", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", scope: !1, file: !1, line: 3, scopeLine: 3, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 5, column: 9, scope: !3)
