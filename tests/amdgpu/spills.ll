; RUN: warpsmith llc -O0 -mtriple=amdgcn -mcpu=gfx803 %s -o - | FileCheck %s --check-prefixes=LANES
; RUN: warpsmith llc -O0 -mtriple=amdgcn -mcpu=gfx803 -amdgpu-spill-sgpr-to-vgpr=0 %s -o - | FileCheck %s --check-prefixes=MEMORY

; The third tuple starts in one register's lanes and ends in the next one's.
; LANES: v_writelane_b32 v0, {{s[0-9]+}}, 0
; LANES: v_writelane_b32 v0, {{s[0-9]+}}, 63
; LANES-NEXT: v_writelane_b32 v1, {{s[0-9]+}}, 0
; LANES: s_cbranch_scc1
; LANES: v_readlane_b32 {{s[0-9]+}}, v1, 15
; LANES-NOT: buffer_

; MEMORY: s_mov_b64 s[34:35], exec
; MEMORY: buffer_store_dword v0, off, s[36:39], 0
; MEMORY: s_mov_b64 exec, s[34:35]
; MEMORY: s_cbranch_scc1
; MEMORY: buffer_load_dword v0, off, s[36:39], 0
; MEMORY: s_waitcnt vmcnt(0)
; MEMORY-NEXT: v_readlane_b32
define amdgpu_kernel void @tuples(i32 %n) {
  %a = call <16 x i32> asm sideeffect "; makes $0", "=s"()
  %b = call <32 x i32> asm sideeffect "; makes $0", "=s"()
  %c = call <32 x i32> asm sideeffect "; makes $0", "=s"()
  %is_one = icmp eq i32 %n, 1
  br i1 %is_one, label %read, label %end
read:
  call void asm sideeffect "; reads $0", "s"(<16 x i32> %a)
  call void asm sideeffect "; reads $0", "s"(<32 x i32> %b)
  call void asm sideeffect "; reads $0", "s"(<32 x i32> %c)
  br label %end
end:
  ret void
}
