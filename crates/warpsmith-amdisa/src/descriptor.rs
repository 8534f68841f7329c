//! The 64-byte kernel descriptor, which tells the hardware how to start a wave.

use crate::binary::{Bits, Field};
use crate::{Features, Generation, Gpu};

bitflags::bitflags! {
    /// The values that the command processor puts in the first SGPRs, in this order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct UserSgprs: u8 {
        const PRIVATE_SEGMENT_BUFFER = 1 << 0;
        const DISPATCH_POINTER = 1 << 1;
        const QUEUE_POINTER = 1 << 2;
        const KERNARG_POINTER = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        const FLAT_SCRATCH_INIT = 1 << 5;
        const PRIVATE_SEGMENT_SIZE = 1 << 6;
    }
}

impl UserSgprs {
    /// The SGPRs that these values take together.
    pub fn count(self) -> u8 {
        let width = |value| match value {
            UserSgprs::PRIVATE_SEGMENT_BUFFER => 4,
            UserSgprs::PRIVATE_SEGMENT_SIZE => 1,
            _ => 2,
        };
        self.iter().map(width).sum()
    }

    /// The first SGPR of `value`, if it is one of these.
    pub fn position(self, value: UserSgprs) -> Option<u8> {
        self.contains(value).then(|| (self & UserSgprs::from_bits_truncate(value.bits().wrapping_sub(1))).count())
    }
}

bitflags::bitflags! {
    /// The values that follow the user SGPRs, one SGPR each, in this order. Without
    /// [`Features::ARCHITECTED_SCRATCH`], a kernel with scratch gets its wave's offset after them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SystemSgprs: u8 {
        const GROUP_X = 1 << 0;
        const GROUP_Y = 1 << 1;
        const GROUP_Z = 1 << 2;
        const GROUP_INFO = 1 << 3;
    }
}

/// The initial value of the floating-point fields of the MODE register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    /// 0 to nearest, 1 up, 2 down, 3 towards zero.
    pub round32: u8,
    pub round16_64: u8,
    /// Bit 0 keeps subnormal sources, and bit 1 subnormal results.
    pub denormals32: u8,
    pub denormals16_64: u8,
    /// gfx12 lacks this mode and the next, and they are not written there.
    pub dx10_clamp: bool,
    pub ieee: bool,
    pub fp16_overflow: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    pub lds_bytes: u32,
    /// Scratch memory for each work-item.
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    /// From the descriptor to the first instruction.
    pub entry_offset: i64,
    /// VGPRs and AGPRs together, or on gfx908 the larger of the two counts. Writing rounds it up to a whole block.
    pub vgprs: u16,
    /// With [`Features::UNIFIED_VGPRS`], how many of `vgprs` come before the AGPRs. Writing rounds it up to a multiple of 4.
    pub accum_offset: u16,
    /// With vcc, `flat_scratch` and `xnack_mask`. Writing rounds it up. From gfx10 on, a wave has all SGPRs.
    pub sgprs: u16,
    pub user_sgprs: UserSgprs,
    /// At least `user_sgprs.count() + preload_dwords`. The system SGPRs start here.
    pub user_sgpr_count: u8,
    /// Dwords of the kernel's arguments that follow the other user SGPRs.
    pub preload_dwords: u8,
    pub preload_first_dword: u16,
    pub system_sgprs: SystemSgprs,
    /// The last axis whose work-item id is given: 0 for x alone, up to 2.
    pub last_work_item_axis: u8,
    pub enables_scratch: bool,
    /// The stack needs more than `scratch_bytes`, by an amount that the compiler does not know.
    pub dynamic_stack: bool,
    pub float_mode: FloatMode,
    pub wave32: bool,
    /// The opposite of `+cumode`.
    pub workgroup_processor_mode: bool,
    pub memory_ordered: bool,
    pub forward_progress: bool,
    pub thread_group_split: bool,
    /// How much code to prefetch, in units of 128 bytes: at most 63 on gfx11, and 255 on gfx12.
    pub instruction_prefetch: u8,
}

const ENTRY_OFFSET: usize = 16;
/// The byte offsets of the dwords that hold everything but the entry offset.
const DWORDS: [usize; 7] = [0, 4, 8, 44, 48, 52, 56];
const SGPR_BLOCK: u16 = 8;
const ACCUM_BLOCK: u16 = 4;

impl Descriptor {
    pub const SIZE: usize = 64;
    /// Where the entry offset lies, for its relocation.
    pub const ENTRY_OFFSET_AT: usize = ENTRY_OFFSET;
    /// Firmware that preloads arguments skips this many bytes of code, which load them for firmware that does not.
    pub const PRELOAD_HEADER_BYTES: u64 = 256;

    pub fn to_bytes(mut self, gpu: Gpu) -> [u8; Descriptor::SIZE] {
        let mut bytes = [0; Descriptor::SIZE];
        let mut dwords = DWORDS.map(|_| Bits::<false>::default());
        self.transfer(gpu, &mut dwords);
        for (offset, dword) in DWORDS.into_iter().zip(dwords) {
            bytes[offset..][..4].copy_from_slice(&(dword.0 as u32).to_le_bytes());
        }
        bytes[ENTRY_OFFSET..][..8].copy_from_slice(&self.entry_offset.to_le_bytes());
        bytes
    }

    pub fn from_bytes(gpu: Gpu, bytes: &[u8; Descriptor::SIZE]) -> Descriptor {
        let dword = |offset: usize| u32::from_le_bytes(std::array::from_fn(|index| bytes[offset + index]));
        let entry_offset = i64::from_le_bytes(std::array::from_fn(|index| bytes[ENTRY_OFFSET + index]));
        let mut descriptor = Descriptor { entry_offset, ..Descriptor::default() };
        descriptor.transfer(gpu, &mut DWORDS.map(|offset| Bits::<true>(dword(offset).into())));
        descriptor
    }

    fn transfer<const READ: bool>(&mut self, gpu: Gpu, dwords: &mut [Bits<READ>; 7]) {
        let [lds, scratch, kernarg, rsrc3, rsrc1, rsrc2, properties] = dwords;
        lds.number(Field(0, 32), &mut self.lds_bytes);
        scratch.number(Field(0, 32), &mut self.scratch_bytes);
        kernarg.number(Field(0, 32), &mut self.kernarg_bytes);

        properties.number(Field(0, 7), &mut self.user_sgprs);
        properties.number(Field::bit(10), &mut self.wave32);
        properties.number(Field::bit(11), &mut self.dynamic_stack);
        properties.number(Field(16, 7), &mut self.preload_dwords);
        properties.number(Field(23, 9), &mut self.preload_first_dword);

        let vgpr_block = if self.wave32 || gpu.has(Features::UNIFIED_VGPRS) { 8 } else { 4 };
        blocks(rsrc1, Field(0, 6), vgpr_block, &mut self.vgprs);
        if gpu.sgprs_per_simd.is_some() {
            blocks(rsrc1, Field(6, 4), SGPR_BLOCK, &mut self.sgprs);
        }
        let mode = &mut self.float_mode;
        rsrc1.number(Field(12, 2), &mut mode.round32);
        rsrc1.number(Field(14, 2), &mut mode.round16_64);
        rsrc1.number(Field(16, 2), &mut mode.denormals32);
        rsrc1.number(Field(18, 2), &mut mode.denormals16_64);
        if gpu.generation < Generation::Gfx12 {
            rsrc1.number(Field::bit(21), &mut mode.dx10_clamp);
            rsrc1.number(Field::bit(23), &mut mode.ieee);
        }
        rsrc1.number(Field::bit(26), &mut mode.fp16_overflow);

        rsrc2.number(Field::bit(0), &mut self.enables_scratch);
        rsrc2.number(Field(1, 5), &mut self.user_sgpr_count);
        rsrc2.number(Field(7, 4), &mut self.system_sgprs);
        rsrc2.number(Field(11, 2), &mut self.last_work_item_axis);

        if gpu.has(Features::UNIFIED_VGPRS) {
            blocks(rsrc3, Field(0, 6), ACCUM_BLOCK, &mut self.accum_offset);
            rsrc3.number(Field::bit(16), &mut self.thread_group_split);
        }
        if gpu.generation >= Generation::Gfx10 {
            rsrc1.number(Field::bit(29), &mut self.workgroup_processor_mode);
            rsrc1.number(Field::bit(30), &mut self.memory_ordered);
            rsrc1.number(Field::bit(31), &mut self.forward_progress);
        }
        if gpu.generation >= Generation::Gfx11 {
            let width = if gpu.generation == Generation::Gfx11 { 6 } else { 8 };
            rsrc3.number(Field(4, width), &mut self.instruction_prefetch);
        }
    }
}

/// A register count, which is stored as its blocks less one.
fn blocks<const READ: bool>(bits: &mut Bits<READ>, field: Field, block: u16, count: &mut u16) {
    let mut stored = count.div_ceil(block).saturating_sub(1);
    bits.number(field, &mut stored);
    *count = (stored + 1) * block;
}
