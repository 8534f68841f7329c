//! The GPUs: a generation, a feature set and the sizes of the register files.

use std::ops::{Deref, RangeInclusive};

use crate::Format;

/// A family of GPUs that share opcode numbers and field layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    /// CDNA 3, a descendant of gfx9.
    Gfx94,
    Gfx11,
}

bitflags::bitflags! {
    /// What a GPU has beyond its opcodes, for which there is [`Opcode::exists`](crate::Opcode::exists).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Buffer instructions can take a 64-bit address from VGPRs.
        const ADDR64 = 1 << 0;
        /// Flat addresses.
        const FLAT = 1 << 1;
        /// `global_*` and `scratch_*` instructions, flat offsets, and the apertures as operands.
        const FLAT_SEGMENTS = 1 << 2;
        /// The hardware sets up scratch memory: there is no buffer resource and no `flat_scratch` to initialise.
        const ARCHITECTED_SCRATCH = 1 << 3;
        /// LDS instructions check their address against `m0`.
        const LDS_NEEDS_M0 = 1 << 4;
        /// 1/(2π) is an inline constant.
        const INVERSE_TWO_PI = 1 << 5;
        /// `clamp` saturates integer results.
        const INTEGER_CLAMP = 1 << 6;
        const SDWA = 1 << 7;
        /// SDWA takes scalar sources, an output modifier, and any destination for a comparison.
        const SDWA_SCALAR = 1 << 8;
        const DPP = 1 << 9;
        /// DPP has the wave-wide shifts and the row broadcasts.
        const DPP_BROADCASTS = 1 << 10;
        /// DPP has `row_share`, `row_xmask`, `dpp8` and `fi`, and applies to VOP3 and comparisons.
        const DPP_EXTENDED = 1 << 11;
        /// VOP3 and VOP3P take a literal, and two scalar values fit on the constant bus.
        const VOP3_LITERAL = 1 << 12;
        /// 16-bit operands name half a VGPR: `v0.l`, `v0.h`.
        const TRUE16 = 1 << 13;
        /// Accumulation registers, allocated after the VGPRs in one file.
        const AGPRS = 1 << 14;
        /// Tuples of VGPRs and AGPRs start at an even register.
        const ALIGNED_VGPRS = 1 << 15;
        const WAVE32 = 1 << 16;
        const VOPD = 1 << 17;
        /// The `null` operand.
        const NULL = 1 << 18;
        /// Stores have a counter of their own, `vscnt`.
        const STORE_COUNTER = 1 << 19;
        /// The three work-item ids arrive in `v0`, ten bits each.
        const PACKED_WORK_ITEM_IDS = 1 << 20;
        const KERNARG_PRELOAD = 1 << 21;
        /// The cache policy bits are `sc0`, `sc1` and `nt`.
        const SCOPE_BITS = 1 << 22;
        /// `v_cmpx_*` writes exec alone.
        const CMPX_WITHOUT_RESULT = 1 << 23;
        /// A scalar load can add both a register and an immediate to its base.
        const SMEM_BOTH_OFFSETS = 1 << 24;
        /// A kernel must declare exactly 96 SGPRs.
        const SGPR_INIT_BUG = 1 << 25;
        /// The target id can say `xnack`.
        const XNACK = 1 << 26;
        /// The target id can say `sramecc`.
        const SRAMECC = 1 << 27;
    }
}

/// The fixed facts about one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    pub features: Features,
    /// `EF_AMDGPU_MACH` in the ELF header's flags.
    pub elf_machine: u8,
    /// SGPRs that an instruction can name, without vcc and the other special ones.
    pub sgprs: u16,
    /// SGPRs that the waves of a SIMD share, where that limits occupancy.
    pub sgprs_per_simd: Option<u16>,
    /// VGPRs (and AGPRs) that the 64-lane waves of a SIMD share.
    pub wave64_vgprs_per_simd: u16,
    /// A 64-lane wave is given VGPRs in blocks of this many.
    pub wave64_vgpr_block: u16,
    pub waves_per_simd: u8,
    /// The most LDS that a work-group can have.
    pub lds_bytes: u32,
}

macro_rules! features {
    ($($name:ident)*) => { Features::empty()$(.union(Features::$name))* };
}

const GFX600: Model = Model {
    name: "gfx600",
    aliases: &["tahiti"],
    generation: Generation::Gfx6,
    features: features!(ADDR64 LDS_NEEDS_M0),
    elf_machine: 0x20,
    sgprs: 104,
    sgprs_per_simd: Some(512),
    wave64_vgprs_per_simd: 256,
    wave64_vgpr_block: 4,
    waves_per_simd: 10,
    lds_bytes: 32 << 10,
};

const GFX701: Model = Model {
    name: "gfx701",
    aliases: &["hawaii"],
    generation: Generation::Gfx7,
    features: features!(ADDR64 LDS_NEEDS_M0 FLAT),
    elf_machine: 0x23,
    lds_bytes: 64 << 10,
    ..GFX600
};

const GFX803: Model = Model {
    name: "gfx803",
    aliases: &["fiji", "polaris10", "polaris11"],
    generation: Generation::Gfx8,
    features: features!(LDS_NEEDS_M0 FLAT INVERSE_TWO_PI INTEGER_CLAMP SDWA DPP DPP_BROADCASTS),
    elf_machine: 0x2a,
    sgprs: 102,
    sgprs_per_simd: Some(800),
    ..GFX701
};

const GFX802: Model = Model {
    name: "gfx802",
    aliases: &["tonga", "iceland"],
    features: GFX803.features.union(Features::SGPR_INIT_BUG),
    elf_machine: 0x29,
    ..GFX803
};

const SINCE_GFX9: Features = features!(FLAT FLAT_SEGMENTS INVERSE_TWO_PI INTEGER_CLAMP DPP SMEM_BOTH_OFFSETS);

const GFX942: Model = Model {
    name: "gfx942",
    aliases: &[],
    generation: Generation::Gfx94,
    features: SINCE_GFX9.union(features!(
        ARCHITECTED_SCRATCH SDWA SDWA_SCALAR DPP_BROADCASTS AGPRS ALIGNED_VGPRS PACKED_WORK_ITEM_IDS KERNARG_PRELOAD
        SCOPE_BITS XNACK SRAMECC
    )),
    elf_machine: 0x4c,
    wave64_vgprs_per_simd: 512,
    wave64_vgpr_block: 8,
    waves_per_simd: 8,
    ..GFX803
};

const GFX1100: Model = Model {
    name: "gfx1100",
    aliases: &[],
    generation: Generation::Gfx11,
    features: SINCE_GFX9.union(features!(
        ARCHITECTED_SCRATCH DPP_EXTENDED VOP3_LITERAL TRUE16 WAVE32 VOPD NULL STORE_COUNTER PACKED_WORK_ITEM_IDS
        CMPX_WITHOUT_RESULT
    )),
    elf_machine: 0x41,
    sgprs: 106,
    sgprs_per_simd: None,
    wave64_vgprs_per_simd: 768,
    wave64_vgpr_block: 12,
    waves_per_simd: 16,
    lds_bytes: 64 << 10,
};

static MODELS: [Model; 6] = [GFX600, GFX701, GFX802, GFX803, GFX942, GFX1100];

/// A GPU and the wave size in use, which decides the width of lane masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    model: &'static Model,
    wave32: bool,
}

impl Deref for Gpu {
    type Target = Model;

    fn deref(&self) -> &Model {
        self.model
    }
}

impl Gpu {
    /// Every GPU, at its default wave size.
    pub fn all() -> impl Iterator<Item = Gpu> {
        MODELS.iter().map(|model| Gpu { model, wave32: model.features.contains(Features::WAVE32) })
    }

    pub fn named(name: &str) -> Option<Gpu> {
        Gpu::all().find(|gpu| gpu.name == name || gpu.aliases.contains(&name))
    }

    pub fn with_wave_size(self, lanes: u32) -> Option<Gpu> {
        (lanes == 64 || lanes == 32 && self.has(Features::WAVE32)).then_some(Gpu { wave32: lanes == 32, ..self })
    }

    #[inline]
    pub fn has(self, features: Features) -> bool {
        self.features.contains(features)
    }

    #[inline]
    pub fn wave_size(self) -> u32 {
        if self.wave32 { 32 } else { 64 }
    }

    /// The SGPRs that a lane mask takes.
    #[inline]
    pub fn mask_dwords(self) -> u8 {
        if self.wave32 { 1 } else { 2 }
    }

    pub fn vgprs_per_simd(self) -> u16 {
        self.wave64_vgprs_per_simd << u8::from(self.wave32)
    }

    pub fn vgpr_block(self) -> u16 {
        self.wave64_vgpr_block << u8::from(self.wave32)
    }

    /// The byte offsets that a memory instruction can hold. Those of scalar loads on gfx6 and gfx7 are also
    /// multiples of four, and those of scalar buffer loads are never negative.
    #[inline]
    pub fn offset_range(self, format: Format) -> RangeInclusive<i32> {
        match (format, self.generation) {
            (Format::Smem, Generation::Gfx6) => 0..=255 * 4,
            (Format::Smem, Generation::Gfx7) => 0..=i32::MAX,
            (Format::Smem, Generation::Gfx8) => 0..=(1 << 20) - 1,
            (Format::Smem, _) => -(1 << 20)..=(1 << 20) - 1,
            (Format::Ds, _) => 0..=0xffff,
            (Format::Mubuf, _) => 0..=4095,
            (Format::Flat, _) if self.has(Features::FLAT_SEGMENTS) => 0..=4095,
            (Format::Global | Format::Scratch, _) => -4096..=4095,
            _ => 0..=0,
        }
    }
}
