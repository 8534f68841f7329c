; RUN: warpsmith compile %s --target sm_90 | FileCheck %s
; RUN: warpsmith compile %s --target sm_90 --strip-debug | FileCheck %s --check-prefix STRIPPED

; `debug` here would keep `ptxas` from optimising.
; CHECK: .target sm_90{{$}}
; CHECK: .loc 1 3 0
; CHECK-NEXT: ld.param
; CHECK-NEXT: .loc 1 4 9
; CHECK-NEXT: ld.global
; CHECK-NEXT: add.s32
; CHECK-NEXT: .loc 2 20 2
; CHECK-NEXT: st.global
; CHECK-NEXT: ret;
; CHECK: .file 1 "/src/count.cu"
; CHECK-NEXT: .file 2 "/src/a%22%0A/%C3%A9.h"

; STRIPPED-NOT: {{\.loc|\.file}}
; STRIPPED: ret;
; STRIPPED-NOT: {{\.loc|\.file}}
define ptx_kernel void @count(ptr addrspace(1) %p) !dbg !3 {
  %old = load i32, ptr addrspace(1) %p, !dbg !5
  %new = add i32 %old, 1, !dbg !5
  store i32 %new, ptr addrspace(1) %p, !dbg !6
  ret void
}

!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "count.cu", directory: "/src")
!2 = !DIFile(filename: "a\22\0A\5Cé.h", directory: "/src")
!3 = distinct !DISubprogram(name: "count", file: !1, line: 3, unit: !0)
!4 = distinct !DISubprogram(name: "put", file: !2, line: 19, unit: !0)
!5 = !DILocation(line: 4, column: 9, scope: !3)
!6 = !DILocation(line: 20, column: 2, scope: !4, inlinedAt: !5)
