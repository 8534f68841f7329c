; Adds up `values`: within each warp by shuffles, within the group in shared memory, and across groups atomically.
; A group is a whole number of warps, and the grid has one thread for each value.

@group.total = internal addrspace(3) global i32 poison

define ptx_kernel void @sum(ptr noalias readonly %values, ptr %total) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %group.size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %first = mul i32 %group, %group.size
  %i = add i32 %first, %thread
  %place = getelementptr inbounds i32, ptr %values, i32 %i
  %value = load i32, ptr %place
  %is.leader = icmp eq i32 %thread, 0
  br i1 %is.leader, label %clear, label %fold

clear:
  store i32 0, ptr addrspace(3) @group.total
  br label %fold

fold:
  %distance = phi i32 [ 16, %entry ], [ 16, %clear ], [ %half, %fold ]
  %partial = phi i32 [ %value, %entry ], [ %value, %clear ], [ %both, %fold ]
  %other = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %partial, i32 %distance, i32 31)
  %both = add i32 %partial, %other
  %half = lshr i32 %distance, 1
  %is.folded = icmp eq i32 %half, 0
  br i1 %is.folded, label %gather, label %fold

gather:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %lane = and i32 %thread, 31
  %is.first.lane = icmp eq i32 %lane, 0
  br i1 %is.first.lane, label %contribute, label %wait

contribute:
  atomicrmw add ptr addrspace(3) @group.total, i32 %both syncscope("block") monotonic
  br label %wait

wait:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br i1 %is.leader, label %publish, label %done

publish:
  %result = load i32, ptr addrspace(3) @group.total
  atomicrmw add ptr %total, i32 %result syncscope("device") monotonic
  br label %done

done:
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.shfl.sync.bfly.i32(i32, i32, i32, i32)
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)
