; RUN: warpsmith compile %s --target gfx942 | FileCheck %s

; CHECK-LABEL: uniform:
; CHECK-NOT: exec
; CHECK: s_cbranch_scc1
; CHECK-NOT: exec
; CHECK: s_endpgm
define amdgpu_kernel void @uniform(ptr addrspace(1) %out, i32 %n) {
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %write, label %end
write:
  store i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; The counter is scalar inside the loop, and each lane keeps the value of its own last round.
; CHECK-LABEL: scattering:
; CHECK: s_mov_b64 [[ALL:s\[[0-9:]+\]]], exec
; CHECK: [[LOOP:.LBB1_[0-9]+]]:
; CHECK: s_add_i32 [[NEXT:s[0-9]+]],
; CHECK: v_mov_b32_e32 [[LAST:v[0-9]+]], [[NEXT]]
; CHECK: s_cbranch_execnz [[LOOP]]
; CHECK: s_mov_b64 exec, [[ALL]]
; CHECK: global_store_dword {{v[0-9]+}}, [[LAST]],
define amdgpu_kernel void @scattering(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %end
end:
  store i32 %next, ptr addrspace(1) %out
  ret void
}

; Only the inner loop's constant waits in a register.
; CHECK-LABEL: nested_constants:
; CHECK: .LBB
; CHECK-DAG: 0x3e8
; CHECK-DAG: 0x7d0
; CHECK: .LBB
define amdgpu_kernel void @nested_constants(ptr addrspace(1) %p) {
entry:
  br label %outer
outer:
  store volatile i32 1000, ptr addrspace(1) %p
  br label %inner
inner:
  store volatile i32 2000, ptr addrspace(1) %p
  %x = load volatile i32, ptr addrspace(1) %p
  %stays = icmp eq i32 %x, 1
  br i1 %stays, label %inner, label %latch
latch:
  %repeats = icmp eq i32 %x, 2
  br i1 %repeats, label %outer, label %done
done:
  ret void
}
