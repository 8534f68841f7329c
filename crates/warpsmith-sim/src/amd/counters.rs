//! The counters of memory operations in flight, and the instructions that wait for them.

use warpsmith_amdisa::{Features, Gpu, Inst, Opcode, WaitCounts};

/// Operations that share a counter and, but for scalar loads, finish in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    VectorMemory,
    Lds,
    ScalarMemory,
    /// gfx6 reads the data of a store some time after it issues.
    StoreData,
}

/// A count for each [`Queue`].
pub type Counts = [u8; Queue::COUNT];

impl Queue {
    pub const COUNT: usize = 4;

    /// The instruction that waits for this queue.
    pub fn wait(self, gpu: Gpu, count: u8) -> String {
        if gpu.has(Features::SPLIT_COUNTERS) {
            format!("s_wait_{} {count}", ["loadcnt", "dscnt", "kmcnt", "expcnt"][self as usize])
        } else {
            format!("s_waitcnt {}({count})", ["vmcnt", "lgkmcnt", "lgkmcnt", "expcnt"][self as usize])
        }
    }
}

pub fn counts(WaitCounts { vm, exp, lgkm }: WaitCounts) -> Counts {
    [vm, lgkm, lgkm, exp]
}

/// What an instruction waits for, if it is a wait.
pub fn awaited(gpu: Gpu, inst: &Inst) -> Option<Counts> {
    const ANY: u8 = u8::MAX;
    let imm = inst.imm;
    let (count, [first, lds]) =
        (imm.min(ANY.into()) as u8, [imm >> WaitCounts::COMBINED_SHIFT, imm].map(|bits| bits as u8 & 63));
    Some(match inst.opcode {
        Opcode::S_WAITCNT => counts(WaitCounts::unpack(gpu, imm as u16)),
        Opcode::S_WAITCNT_VMCNT | Opcode::S_WAIT_LOADCNT => [count, ANY, ANY, ANY],
        Opcode::S_WAITCNT_LGKMCNT => [ANY, count, count, ANY],
        Opcode::S_WAIT_DSCNT => [ANY, count, ANY, ANY],
        Opcode::S_WAIT_KMCNT => [ANY, ANY, count, ANY],
        Opcode::S_WAIT_LOADCNT_DSCNT => [first, lds, ANY, ANY],
        Opcode::S_WAIT_STORECNT_DSCNT => [ANY, lds, ANY, ANY],
        Opcode::S_WAIT_IDLE => [0; 4],
        _ => return None,
    })
}
