; The NVVM dialect as Numba writes it: LLVM 7, quoted names, nothing optimised, results through a pointer beside a
; status, and a mode for shuffles and votes. Here one mode is a constant once allocas are gone, and one never is.
;
; Lane t of 32 leaves in out[t] the sum of: 496, all lanes' numbers; 8, the lanes that are multiples of four;
; 100, since some lane is 7; and its neighbours' numbers (t + 1, but 31 for the last) + (t - 1, but 0 for the first) + 5.

target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"

@"_environment" = common global i8* null
@"_tile" = addrspace(3) global [32 x i32] undef, align 4

define linkonce_odr i32 @"shuffle"(i32* %".ret", i32 %"arg.mode", i32 %"arg.value", i32 %"arg.lane", i32 %"arg.clamp") noinline
{
entry:
  %".1" = call {i32, i1} @"llvm.nvvm.shfl.sync.i32"(i32 -1, i32 %"arg.mode", i32 %"arg.value", i32 %"arg.lane", i32 %"arg.clamp")
  %".2" = extractvalue {i32, i1} %".1", 0
  store i32 %".2", i32* %".ret"
  ret i32 0
}

define void @"lanes"(i32* %"out")
{
entry:
  %"mode" = alloca i32
  store i32 3, i32* %"mode"
  %"total" = alloca i32
  %"distance" = alloca i64
  store i64 16, i64* %"distance"
  %"result" = alloca i32
  %"t" = call i32 @"llvm.nvvm.read.ptx.sreg.tid.x"()
  store i32 %"t", i32* %"total"
  br label %"B0"
B0:
  %".1" = load i32, i32* %"mode"
  %".2" = load i32, i32* %"total"
  %".3" = load i64, i64* %"distance"
  %".4" = trunc i64 %".3" to i32
  %".5" = call {i32, i1} @"llvm.nvvm.shfl.sync.i32"(i32 -1, i32 %".1", i32 %".2", i32 %".4", i32 31)
  %".6" = extractvalue {i32, i1} %".5", 0
  %".7" = add nsw i32 %".2", %".6"
  store i32 %".7", i32* %"total"
  %".8" = ashr i64 %".3", 1
  store i64 %".8", i64* %"distance"
  %".9" = icmp sgt i64 %".8", 0
  br i1 %".9", label %"B0", label %"B0.endif", !prof !2
B0.endif:
  %".10" = and i32 %"t", 3
  %".11" = icmp eq i32 %".10", 0
  %".12" = call {i32, i1} @"llvm.nvvm.vote.sync"(i32 -1, i32 3, i1 %".11")
  %".13" = extractvalue {i32, i1} %".12", 0
  %"fourths" = call i32 @"llvm.ctpop.i32"(i32 %".13")
  %".14" = icmp eq i32 %"t", 7
  %".15" = call {i32, i1} @"llvm.nvvm.vote.sync"(i32 -1, i32 1, i1 %".14")
  %"any" = extractvalue {i32, i1} %".15", 1
  %".16" = call {i32, i1} @"llvm.nvvm.vote.sync"(i32 -1, i32 0, i1 %".14")
  %"all" = extractvalue {i32, i1} %".16", 1
  %".17" = call {i32, i1} @"llvm.nvvm.vote.sync"(i32 -1, i32 2, i1 false)
  %"agree" = extractvalue {i32, i1} %".17", 1
  %".18" = call {i32, i1} @"llvm.nvvm.match.all.sync.i32"(i32 -1, i32 %".7")
  %"same" = extractvalue {i32, i1} %".18", 1
  %".19" = xor i1 %"all", -1
  %".20" = and i1 %"any", %".19"
  %".21" = and i1 %"agree", %"same"
  %".22" = and i1 %".20", %".21"
  %"votes" = select i1 %".22", i32 100, i32 0

  %".23" = call i32 @"shuffle"(i32* %"result", i32 2, i32 %"t", i32 1, i32 31)
  %"next" = load i32, i32* %"result"
  %".24" = call i32 @"shuffle"(i32* %"result", i32 1, i32 %"t", i32 1, i32 0)
  %"previous" = load i32, i32* %"result"
  %".25" = call i32 @"shuffle"(i32* %"result", i32 0, i32 %"t", i32 5, i32 31)
  %"fifth" = load i32, i32* %"result"

  %".26" = add i32 %".7", %"fourths"
  %".27" = add i32 %".26", %"votes"
  %".28" = add i32 %".27", %"next"
  %".29" = add i32 %".28", %"previous"
  %".30" = add i32 %".29", %"fifth"
  %".31" = addrspacecast [32 x i32] addrspace(3)* @"_tile" to [32 x i32]*
  %".32" = getelementptr [32 x i32], [32 x i32]* %".31", i32 0, i32 %"t"
  store i32 %".30", i32* %".32"
  call void @"llvm.nvvm.barrier0"()
  %".33" = load i32, i32* %".32"
  %".34" = getelementptr i32, i32* %"out", i32 %"t"
  store i32 %".33", i32* %".34"
  ret void
}

declare i32 @"llvm.nvvm.read.ptx.sreg.tid.x"()
declare {i32, i1} @"llvm.nvvm.shfl.sync.i32"(i32 %".1", i32 %".2", i32 %".3", i32 %".4", i32 %".5")
declare {i32, i1} @"llvm.nvvm.vote.sync"(i32 %".1", i32 %".2", i1 %".3")
declare {i32, i1} @"llvm.nvvm.match.all.sync.i32"(i32 %".1", i32 %".2")
declare i32 @"llvm.ctpop.i32"(i32 %".1")
declare void @"llvm.nvvm.barrier0"()

@"llvm.used" = appending global [1 x i8*] [i8* bitcast (void (i32*)* @"lanes" to i8*)], section "llvm.metadata"
!nvvmir.version = !{ !0 }
!nvvm.annotations = !{ !1 }
!0 = !{ i32 2, i32 0, i32 3, i32 2 }
!1 = !{ void (i32*)* @"lanes", !"kernel", i32 1 }
!2 = !{ !"branch_weights", i32 99, i32 1 }
