; y[i] = a * x[i] + y[i], with one thread for each element.

define ptx_kernel void @saxpy(i32 %n, float %a, ptr noalias readonly %x, ptr noalias %y) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %group.size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %first = mul i32 %group, %group.size
  %i = add i32 %first, %thread
  %is.inside = icmp slt i32 %i, %n
  br i1 %is.inside, label %update, label %done

update:
  %x.i = getelementptr inbounds float, ptr %x, i32 %i
  %y.i = getelementptr inbounds float, ptr %y, i32 %i
  %x.value = load float, ptr %x.i
  %y.value = load float, ptr %y.i
  %sum = call float @llvm.fmuladd.f32(float %a, float %x.value, float %y.value)
  store float %sum, ptr %y.i
  br label %done

done:
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare float @llvm.fmuladd.f32(float, float, float)
