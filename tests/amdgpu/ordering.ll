; RUN: warpsmith compile %s --target gfx803 | FileCheck %s --check-prefixes=CHECK,GCN
; RUN: warpsmith compile %s --target gfx942 | FileCheck %s --check-prefixes=CHECK,CDNA
; RUN: warpsmith compile %s --target gfx1100 | FileCheck %s --check-prefixes=CHECK,RDNA,PAIR
; RUN: warpsmith compile %s --target gfx1100 --cu-mode | FileCheck %s --check-prefixes=CHECK,RDNA,SINGLE

; CHECK-LABEL: publish:
; CHECK: _store_
; GCN: s_waitcnt vmcnt(0)
; GCN: flat_atomic_add
; GCN-NEXT: s_waitcnt vmcnt(0)
; GCN-NEXT: buffer_wbinvl1_vol
; CDNA: buffer_wbl2 sc1
; CDNA-NEXT: s_waitcnt vmcnt(0)
; CDNA: global_atomic_add
; CDNA-NEXT: s_waitcnt vmcnt(0)
; CDNA-NEXT: buffer_inv sc1
; RDNA: s_waitcnt_vscnt null, 0x0
; RDNA: global_atomic_add_u32
; RDNA-NEXT: s_waitcnt_vscnt null, 0x0
; RDNA-NEXT: buffer_gl1_inv
; RDNA-NEXT: buffer_gl0_inv
define amdgpu_kernel void @publish(ptr addrspace(1) %data, ptr addrspace(1) %count) {
  store i32 7, ptr addrspace(1) %data
  %old = atomicrmw add ptr addrspace(1) %count, i32 1 syncscope("agent") acq_rel
  ret void
}

; CHECK-LABEL: within_group:
; PAIR: buffer_gl0_inv
; SINGLE-NOT: buffer_
; GCN-NOT: buffer_wbinv
; CDNA-NOT: buffer_inv
; CHECK: s_endpgm
define amdgpu_kernel void @within_group() {
  fence syncscope("workgroup") acquire
  ret void
}
