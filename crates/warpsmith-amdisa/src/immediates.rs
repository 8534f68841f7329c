//! Values that are packed into an instruction's immediate bits.

use crate::{Features, Generation, Gpu};

/// The operand of `s_waitcnt`: how many operations of each kind may still be outstanding.
///
/// With [`Features::SPLIT_COUNTERS`] there is no such instruction, and `lgkm` stands for LDS alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    /// Vector memory loads, and stores too unless the GPU has [`Features::STORE_COUNTER`].
    pub vm: u8,
    pub exp: u8,
    /// LDS, scalar memory and messages.
    pub lgkm: u8,
}

impl WaitCounts {
    /// Waits for nothing.
    pub const NONE: WaitCounts = WaitCounts { vm: u8::MAX, exp: u8::MAX, lgkm: u8::MAX };
    pub const ALL: WaitCounts = WaitCounts { vm: 0, exp: 0, lgkm: 0 };
    /// The largest count of `s_waitcnt_vscnt`.
    pub const STORE_LIMIT: u8 = 63;
    /// The largest count of `s_wait_kmcnt`.
    pub const SCALAR_LIMIT: u8 = 31;
    /// Where `s_wait_loadcnt_dscnt` and `s_wait_storecnt_dscnt` have their first count. The one for LDS is lowest.
    pub const COMBINED_SHIFT: u32 = 8;

    /// The largest counts, each of which means no wait.
    pub fn limits(gpu: Gpu) -> WaitCounts {
        match gpu.generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => WaitCounts { vm: 15, exp: 7, lgkm: 15 },
            generation if generation < Generation::Gfx10 => WaitCounts { vm: 63, exp: 7, lgkm: 15 },
            _ => WaitCounts { vm: 63, exp: 7, lgkm: 63 },
        }
    }

    /// The wait that satisfies both.
    pub fn min(self, other: WaitCounts) -> WaitCounts {
        WaitCounts { vm: self.vm.min(other.vm), exp: self.exp.min(other.exp), lgkm: self.lgkm.min(other.lgkm) }
    }

    /// Counts beyond their limit become the limit.
    pub fn pack(self, gpu: Gpu) -> u16 {
        let WaitCounts { vm, exp, lgkm } = self.min(WaitCounts::limits(gpu));
        let (vm, exp, lgkm) = (u16::from(vm), u16::from(exp), u16::from(lgkm));
        if gpu.generation >= Generation::Gfx11 {
            exp | lgkm << 4 | vm << 10
        } else {
            vm & 0xf | exp << 4 | lgkm << 8 | vm >> 4 << 14
        }
    }

    pub fn unpack(gpu: Gpu, bits: u16) -> WaitCounts {
        let limits = WaitCounts::limits(gpu);
        let (vm, exp, lgkm) = if gpu.generation >= Generation::Gfx11 {
            (bits >> 10, bits, bits >> 4)
        } else {
            (bits & 0xf | bits >> 14 << 4, bits >> 4, bits >> 8)
        };
        WaitCounts { vm: vm as u8 & limits.vm, exp: exp as u8 & limits.exp, lgkm: lgkm as u8 & limits.lgkm }
    }
}

/// One counter in the operand of `s_waitcnt_depctr`. All ones means no wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependencies {
    pub name: &'static str,
    pub mask: u16,
}

impl Dependencies {
    /// VGPR writes by vector instructions.
    pub const VA_VDST: Dependencies = Dependencies { name: "depctr_va_vdst", mask: 0xf000 };
    /// SGPR writes by vector instructions.
    pub const VA_SDST: Dependencies = Dependencies { name: "depctr_va_sdst", mask: 0x0e00 };
    pub const VA_SSRC: Dependencies = Dependencies { name: "depctr_va_ssrc", mask: 0x0100 };
    pub const HOLD_CNT: Dependencies = Dependencies { name: "depctr_hold_cnt", mask: 0x0080 };
    pub const VM_VSRC: Dependencies = Dependencies { name: "depctr_vm_vsrc", mask: 0x001c };
    pub const VA_VCC: Dependencies = Dependencies { name: "depctr_va_vcc", mask: 0x0002 };
    /// SGPR writes by scalar instructions.
    pub const SA_SDST: Dependencies = Dependencies { name: "depctr_sa_sdst", mask: 0x0001 };
    pub(crate) const ALL: [Dependencies; 7] =
        [Self::HOLD_CNT, Self::SA_SDST, Self::VA_VDST, Self::VA_SDST, Self::VA_SSRC, Self::VA_VCC, Self::VM_VSRC];

    /// The operand that waits for this counter to reach zero.
    pub const fn drain(self) -> u16 {
        !self.mask
    }

    pub const fn is_drained_by(self, operand: u16) -> bool {
        operand & self.mask == 0
    }
}

/// The operand of `s_getreg_b32` and `s_setreg_b32`: `width` bits from `offset` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareRegister {
    pub id: u8,
    pub offset: u8,
    pub width: u8,
}

impl HardwareRegister {
    pub const MODE: u8 = 1;
    /// From gfx9 to gfx11: the top 16 bits of the private aperture, and above them those of the shared one.
    pub const MEMORY_BASES: u8 = 15;
    /// gfx10's `flat_scratch`.
    pub const FLAT_SCRATCH_LO: u8 = 20;
    pub const FLAT_SCRATCH_HI: u8 = 21;
    /// 20 bits of a clock on gfx10 and gfx11, and the low dword of one on gfx12, whose high dword follows.
    pub const SHADER_CYCLES: u8 = 29;
    /// Without `HW_REG_`, and the `WAVE_` that gfx12 adds.
    pub(crate) const NAMES: [(&str, u8); 18] = [
        ("MODE", Self::MODE),
        ("STATUS", 2),
        ("TRAPSTS", 3),
        ("HW_ID", 4),
        ("GPR_ALLOC", 5),
        ("LDS_ALLOC", 6),
        ("IB_STS", 7),
        ("SH_MEM_BASES", Self::MEMORY_BASES),
        ("XCC_ID", 20),
        ("FLAT_SCR_LO", Self::FLAT_SCRATCH_LO),
        ("FLAT_SCR_HI", Self::FLAT_SCRATCH_HI),
        ("SCRATCH_BASE_LO", Self::FLAT_SCRATCH_LO),
        ("SCRATCH_BASE_HI", Self::FLAT_SCRATCH_HI),
        ("HW_ID1", 23),
        ("HW_ID2", 24),
        ("SHADER_CYCLES", Self::SHADER_CYCLES),
        ("SHADER_CYCLES_LO", Self::SHADER_CYCLES),
        ("SHADER_CYCLES_HI", 30),
    ];

    pub const fn pack(self) -> u16 {
        self.id as u16 & 63 | (self.offset as u16 & 31) << 6 | (self.width.wrapping_sub(1) as u16 & 31) << 11
    }

    pub const fn unpack(bits: u16) -> HardwareRegister {
        HardwareRegister { id: bits as u8 & 63, offset: (bits >> 6) as u8 & 31, width: (bits >> 11) as u8 + 1 }
    }
}

/// The operand of `s_delay_alu`: what the next instruction waits for, and what a later one does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Delay {
    /// 1 to 4: that many vector instructions back. 5 to 7: 1 to 3 transcendental ones. 9 to 11: 1 to 3 scalar cycles.
    pub first: u8,
    /// How many instructions after the next one `second` applies to, at most five.
    pub skip: u8,
    pub second: u8,
}

impl Delay {
    pub(crate) const CAUSES: [&str; 12] = [
        "NO_DEP",
        "VALU_DEP_1",
        "VALU_DEP_2",
        "VALU_DEP_3",
        "VALU_DEP_4",
        "TRANS32_DEP_1",
        "TRANS32_DEP_2",
        "TRANS32_DEP_3",
        "FMA_ACCUM_CYCLE_1",
        "SALU_CYCLE_1",
        "SALU_CYCLE_2",
        "SALU_CYCLE_3",
    ];
    pub(crate) const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

    pub const fn pack(self) -> u16 {
        self.first as u16 | (self.skip as u16) << 4 | (self.second as u16) << 7
    }

    pub const fn unpack(bits: u16) -> Delay {
        Delay { first: bits as u8 & 15, skip: (bits >> 4) as u8 & 7, second: (bits >> 7) as u8 & 15 }
    }
}

/// Which lane a DPP instruction reads. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DppControl {
    /// Two bits for each lane of a quad.
    QuadPerm(u8),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    WaveShiftLeft,
    WaveRotateLeft,
    WaveShiftRight,
    WaveRotateRight,
    RowMirror,
    RowHalfMirror,
    RowBroadcast15,
    RowBroadcast31,
    /// `row_newbcast` on CDNA.
    RowShare(u8),
    RowXorMask(u8),
}

impl DppControl {
    pub const fn pack(self) -> u16 {
        match self {
            DppControl::QuadPerm(lanes) => lanes as u16,
            DppControl::RowShiftLeft(count) => 0x100 + count as u16,
            DppControl::RowShiftRight(count) => 0x110 + count as u16,
            DppControl::RowRotateRight(count) => 0x120 + count as u16,
            DppControl::WaveShiftLeft => 0x130,
            DppControl::WaveRotateLeft => 0x134,
            DppControl::WaveShiftRight => 0x138,
            DppControl::WaveRotateRight => 0x13c,
            DppControl::RowMirror => 0x140,
            DppControl::RowHalfMirror => 0x141,
            DppControl::RowBroadcast15 => 0x142,
            DppControl::RowBroadcast31 => 0x143,
            DppControl::RowShare(lane) => 0x150 + lane as u16,
            DppControl::RowXorMask(mask) => 0x160 + mask as u16,
        }
    }

    /// The control with these bits, if the GPU has it.
    pub fn unpack(gpu: Gpu, bits: u16) -> Option<DppControl> {
        let (low, wide) = (bits as u8 & 15, gpu.has(Features::DPP_BROADCASTS));
        Some(match bits {
            0..=0xff => DppControl::QuadPerm(bits as u8),
            0x101..=0x10f => DppControl::RowShiftLeft(low),
            0x111..=0x11f => DppControl::RowShiftRight(low),
            0x121..=0x12f => DppControl::RowRotateRight(low),
            0x130 if wide => DppControl::WaveShiftLeft,
            0x134 if wide => DppControl::WaveRotateLeft,
            0x138 if wide => DppControl::WaveShiftRight,
            0x13c if wide => DppControl::WaveRotateRight,
            0x140 => DppControl::RowMirror,
            0x141 => DppControl::RowHalfMirror,
            0x142 if wide => DppControl::RowBroadcast15,
            0x143 if wide => DppControl::RowBroadcast31,
            0x150..=0x15f if gpu.generation >= Generation::Gfx90a => DppControl::RowShare(low),
            0x160..=0x16f if gpu.has(Features::DPP_EXTENDED) => DppControl::RowXorMask(low),
            _ => return None,
        })
    }
}
