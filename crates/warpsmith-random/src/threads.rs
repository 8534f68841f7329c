//! What threads do together, and how they learn who they are. This is all that is particular to a vendor.

use crate::kernel::{COUNTERS, GROUPS};
use crate::memory::{AREA_ALIGN, AREA_BYTES};
use crate::types::{I32, Simple};
use crate::writer::{Writer, effect, value};

const WARP: u32 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vendor {
    #[default]
    Nvidia,
    Amd,
}

/// NVIDIA's and AMD's calls for a thread's number, a group's number, and a barrier.
const THREAD: [&str; 2] = ["@llvm.nvvm.read.ptx.sreg.tid.x()", "@llvm.amdgcn.workitem.id.x()"];
const GROUP: [&str; 2] = ["@llvm.nvvm.read.ptx.sreg.ctaid.x()", "@llvm.amdgcn.workgroup.id.x()"];
const BARRIER: [&str; 2] = ["@llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)", "@llvm.amdgcn.s.barrier()"];

/// The kernel with NVIDIA's calls for AMD's, which is how the interpreter knows them.
pub fn for_interpreter(text: &str) -> String {
    [THREAD, GROUP, BARRIER].iter().fold(text.into(), |text, [nvidia, amd]| text.replace(amd, nvidia))
}

/// The declaration of the shared areas.
pub fn shared_memory(threads: u32) -> String {
    format!("@shared = internal addrspace(3) global [{threads} x [{AREA_BYTES} x i8]] poison, align {AREA_ALIGN}\n")
}

impl Writer<'_> {
    /// Defines `%thread`, `%id`, `%lanes` and `%mask`, and the thread's shared area. The last warp is partly filled.
    pub fn identify_thread(&mut self) {
        let (threads, vendor) = (self.plan.threads, self.plan.vendor as usize);
        effect!(self, "%thread = call i32 {}", THREAD[vendor]);
        let group = value!(self, "call i32 {}", GROUP[vendor]);
        let first = value!(self, "mul nuw nsw i32 {group}, {threads}");
        effect!(self, "%id = add nuw nsw i32 {first}, %thread");
        let is_full = value!(self, "icmp ult i32 %thread, {}", threads / WARP * WARP);
        effect!(self, "%lanes = select i1 {is_full}, i32 {WARP}, i32 {}", threads % WARP);
        effect!(self, "%mask = select i1 {is_full}, i32 -1, i32 {}", (1u32 << (threads % WARP)) - 1);
        let own = self.shared_area("%thread");
        effect!(self, "%own.shared = addrspacecast ptr addrspace(3) {own} to ptr");
    }

    fn shared_area(&mut self, thread: &str) -> String {
        value!(self, "getelementptr inbounds [{AREA_BYTES} x i8], ptr addrspace(3) @shared, i32 {thread}")
    }

    fn barrier(&mut self) {
        // AMD's barrier does not order memory by itself.
        let fence = if self.plan.vendor == Vendor::Amd { "fence syncscope(\"workgroup\") acq_rel\n  " } else { "" };
        let call = BARRIER[self.plan.vendor as usize];
        effect!(self, "{}", format!("{fence}call void {call}\n  {fence}").trim_end());
    }

    /// A statement that all threads of the group reach together.
    pub fn cooperate(&mut self) {
        let result = match self.rng.u8(..5) {
            0 => {
                let other = self.below(self.plan.threads);
                let area = self.shared_area(&other);
                self.barrier();
                let seen = value!(self, "load i32, ptr addrspace(3) {area}");
                self.barrier();
                seen
            }
            // What lanes exchange depends on the size of a wave, and the interpreter's has 32.
            _ if self.plan.vendor == Vendor::Amd => return self.count(),
            1 => {
                let (value, lane) = (self.expression(I32, 1), self.expression(I32, 0));
                let lane = value!(self, "urem i32 {lane}, %lanes");
                value!(
                    self,
                    "call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 {value}, i32 {lane}, i32 {})",
                    WARP - 1
                )
            }
            2 => {
                let (value, distance) = (self.expression(I32, 1), self.rng.u32(1..WARP));
                value!(self, "call i32 @llvm.nvvm.shfl.sync.up.i32(i32 %mask, i32 {value}, i32 {distance}, i32 0)")
            }
            3 => value!(self, "call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 {})", self.condition()),
            _ => return self.count(),
        };
        self.observe(&I32.into(), &result);
    }

    /// All threads of all groups update one of the counters. Each has its own operation, whose order does not matter.
    fn count(&mut self) {
        let counter = self.rng.usize(..COUNTERS.len());
        let ((operation, bits), all) = (COUNTERS[counter], GROUPS * self.plan.threads);
        let (ty, offset) = (Simple::int(bits), all * self.plan.bytes_per_thread() + 8 * counter as u32);
        let pointer = value!(self, "getelementptr i8, ptr %output, i32 {offset}");
        value!(self, "atomicrmw {operation} ptr {pointer}, {ty} {} monotonic", self.expression(ty, 0));
    }
}
