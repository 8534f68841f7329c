//! The GPUs: a generation, an instruction set, features and the sizes of the register files.

use crate::opcode::InstructionSet;

/// A family of GPUs that share field layouts and hazards. GCN and CDNA come before RDNA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    /// CDNA 1.
    Gfx908,
    /// CDNA 2.
    Gfx90a,
    /// CDNA 3 and 4.
    Gfx94,
    /// RDNA 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
}

bitflags::bitflags! {
    /// What a GPU has beyond its opcodes, for which there is [`Opcode::exists`](crate::Opcode::exists).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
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
        /// DPP has `row_share`, `row_xmask`, `dpp8` and `fi`.
        const DPP_EXTENDED = 1 << 11;
        /// VOP3 and VOP3P take a literal, and two scalar values fit on the constant bus.
        const VOP3_LITERAL = 1 << 12;
        /// Any 16-bit operand can be either half of a VGPR. In the 32-bit formats it then lies below `v128`.
        const TRUE16 = 1 << 13;
        /// Accumulation registers.
        const AGPRS = 1 << 14;
        /// Tuples of VGPRs and AGPRs start at an even register.
        const ALIGNED_VGPRS = 1 << 15;
        const WAVE32 = 1 << 16;
        const VOPD = 1 << 17;
        /// The `null` operand.
        const NULL = 1 << 18;
        /// Stores have a counter of their own.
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
        /// The AGPRs are allocated after the VGPRs in one file. Memory instructions and MFMA take either kind.
        const UNIFIED_VGPRS = 1 << 28;
        /// DPP applies to VOP3 and to comparisons.
        const VOP3_DPP = 1 << 29;
        /// A scratch instruction can add a VGPR and an SGPR.
        const SCRATCH_BOTH_BASES = 1 << 30;
        /// A scratch instruction can do without either.
        const SCRATCH_NO_BASE = 1 << 31;
        /// Each counter has its own wait instruction, and LDS and scalar loads are counted apart.
        const SPLIT_COUNTERS = 1 << 32;
        /// The work-group's x arrives in `ttmp9`, its y and z in the halves of `ttmp7`, and the wave's number in bits
        /// 25 to 29 of `ttmp8`.
        const GROUP_IDS_IN_TTMP = 1 << 33;
        /// The cache policy is a temporal hint and a scope, and a buffer's scalar offset cannot be a constant.
        const TEMPORAL_HINTS = 1 << 34;
        /// The 8-bit floats are those of the Open Compute Project, with a negative zero.
        const OCP_FP8 = 1 << 35;
        /// The timings of gfx950's matrix unit.
        const CDNA4 = 1 << 36;
        /// A transcendental result is not interlocked.
        const TRANSCENDENTAL_HAZARD = 1 << 37;
        /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` must not overlap their sources.
        const MAD_FORWARDING_BUG = 1 << 38;
        /// A 32-lane wave must be given at least 16 user and system SGPRs.
        const USER_SGPR_INIT_BUG = 1 << 39;
        /// Buffer loads, and from gfx9 on global ones, can write to LDS.
        const LOADS_TO_LDS = 1 << 40;
 /// `s_trap 2` does nothing in a wave that the driver has left privileged.
 const TRAP_BUG = 1 << 41;
    }
}

/// The fixed facts about one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    pub(crate) instructions: InstructionSet,
    pub features: Features,
    /// `EF_AMDGPU_MACH` in the ELF header's flags.
    pub elf_machine: u8,
    /// SGPRs that an instruction can name, without vcc and the other special ones.
    pub sgprs: u16,
    /// SGPRs that the waves of a SIMD share, where that limits occupancy.
    pub sgprs_per_simd: Option<u16>,
    /// VGPRs that the 64-lane waves of a SIMD share, with the AGPRs if they are [unified](Features::UNIFIED_VGPRS).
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

impl Model {
    /// A GPU that differs in its names alone.
    const fn sibling(self, name: &'static str, elf_machine: u8, aliases: &'static [&'static str]) -> Model {
        Model { name, elf_machine, aliases, ..self }
    }

    const fn with(self, added: Features) -> Model {
        Model { features: self.features.union(added), ..self }
    }

    const fn without(self, removed: Features) -> Model {
        Model { features: self.features.difference(removed), ..self }
    }

    /// Half as many VGPRs again, as the larger RDNA GPUs have.
    const fn with_more_vgprs(self) -> Model {
        Model { wave64_vgprs_per_simd: 768, wave64_vgpr_block: 12, ..self }
    }
}

const GFX6: Model = Model {
    name: "",
    aliases: &[],
    generation: Generation::Gfx6,
    instructions: InstructionSet::Gfx6,
    features: features!(ADDR64 LDS_NEEDS_M0 LOADS_TO_LDS),
    elf_machine: 0,
    sgprs: 104,
    sgprs_per_simd: Some(512),
    wave64_vgprs_per_simd: 256,
    wave64_vgpr_block: 4,
    waves_per_simd: 10,
    lds_bytes: 32 << 10,
};

const GFX7: Model =
    Model { generation: Generation::Gfx7, instructions: InstructionSet::Gfx7, lds_bytes: 64 << 10, ..GFX6 }
        .with(Features::FLAT);

const GFX8: Model = Model {
    generation: Generation::Gfx8,
    instructions: InstructionSet::Gfx8,
    sgprs: 102,
    sgprs_per_simd: Some(800),
    ..GFX7.without(Features::ADDR64).with(features!(INVERSE_TWO_PI INTEGER_CLAMP SDWA DPP DPP_BROADCASTS))
};

const GFX9: Model = Model {
    generation: Generation::Gfx9,
    instructions: InstructionSet::Gfx9,
    ..GFX8.without(Features::LDS_NEEDS_M0).with(features!(FLAT_SEGMENTS SMEM_BOTH_OFFSETS SDWA_SCALAR XNACK))
};

const GFX908: Model = Model {
    generation: Generation::Gfx908,
    instructions: InstructionSet::Gfx908,
    ..GFX9.with(features!(SRAMECC AGPRS))
};

const GFX90A: Model = Model {
    generation: Generation::Gfx90a,
    instructions: InstructionSet::Gfx90a,
    wave64_vgprs_per_simd: 512,
    wave64_vgpr_block: 8,
    waves_per_simd: 8,
    ..GFX908.with(features!(UNIFIED_VGPRS ALIGNED_VGPRS PACKED_WORK_ITEM_IDS KERNARG_PRELOAD))
};

const GFX94: Model = Model {
    generation: Generation::Gfx94,
    instructions: InstructionSet::Gfx94,
    ..GFX90A.with(features!(ARCHITECTED_SCRATCH SCRATCH_BOTH_BASES SCRATCH_NO_BASE SCOPE_BITS))
};

const GFX950: Model =
    Model { instructions: InstructionSet::Gfx950, lds_bytes: 160 << 10, ..GFX94.with(features!(OCP_FP8 CDNA4)) };

const GFX10: Model = Model {
    generation: Generation::Gfx10,
    instructions: InstructionSet::Gfx10,
    sgprs: 106,
    sgprs_per_simd: None,
    wave64_vgprs_per_simd: 512,
    wave64_vgpr_block: 8,
    waves_per_simd: 16,
    ..GFX9
        .without(features!(DPP_BROADCASTS XNACK))
        .with(features!(DPP_EXTENDED VOP3_LITERAL WAVE32 NULL STORE_COUNTER CMPX_WITHOUT_RESULT SCRATCH_NO_BASE))
};

const RDNA3: Model = Model {
    generation: Generation::Gfx11,
    instructions: InstructionSet::Gfx11,
    ..GFX10
        .without(features!(SDWA SDWA_SCALAR LOADS_TO_LDS))
        .with(features!(ARCHITECTED_SCRATCH SCRATCH_BOTH_BASES TRUE16 VOPD VOP3_DPP PACKED_WORK_ITEM_IDS))
};

const GFX110: Model = RDNA3.with(features!(TRANSCENDENTAL_HAZARD MAD_FORWARDING_BUG TRAP_BUG));
const GFX115: Model = Model { instructions: InstructionSet::Gfx115, ..RDNA3 };

const GFX12: Model = Model {
    generation: Generation::Gfx12,
    instructions: InstructionSet::Gfx12,
    ..RDNA3.with_more_vgprs().with(features!(SPLIT_COUNTERS GROUP_IDS_IN_TTMP TEMPORAL_HINTS OCP_FP8))
};

pub(crate) static MODELS: &[Model] = &[
    GFX6.sibling("gfx600", 0x20, &["tahiti"]),
    GFX6.sibling("gfx601", 0x21, &["pitcairn", "verde"]),
    GFX6.sibling("gfx602", 0x3a, &["hainan", "oland"]),
    GFX7.sibling("gfx700", 0x22, &["kaveri"]),
    GFX7.sibling("gfx701", 0x23, &["hawaii"]),
    GFX7.sibling("gfx702", 0x24, &[]),
    GFX7.sibling("gfx703", 0x25, &["kabini", "mullins"]),
    GFX7.sibling("gfx704", 0x26, &["bonaire"]),
    GFX7.sibling("gfx705", 0x3b, &[]),
    GFX8.sibling("gfx801", 0x28, &["carrizo"]).with(Features::XNACK),
    GFX8.sibling("gfx802", 0x29, &["tonga", "iceland"]).with(Features::SGPR_INIT_BUG),
    GFX8.sibling("gfx803", 0x2a, &["fiji", "polaris10", "polaris11"]),
    GFX8.sibling("gfx805", 0x3c, &["tongapro"]).with(Features::SGPR_INIT_BUG),
    GFX8.sibling("gfx810", 0x2b, &["stoney"]).with(Features::XNACK),
    GFX9.sibling("gfx900", 0x2c, &[]),
    GFX9.sibling("gfx902", 0x2d, &[]),
    Model { instructions: InstructionSet::Gfx904, ..GFX9 }.sibling("gfx904", 0x2e, &[]),
    Model { instructions: InstructionSet::Gfx906, ..GFX9 }.sibling("gfx906", 0x2f, &[]).with(Features::SRAMECC),
    GFX908.sibling("gfx908", 0x30, &[]),
    GFX9.sibling("gfx909", 0x31, &[]),
    GFX90A.sibling("gfx90a", 0x3f, &[]),
    GFX9.sibling("gfx90c", 0x32, &[]),
    GFX94.sibling("gfx942", 0x4c, &[]),
    GFX950.sibling("gfx950", 0x4f, &[]),
    GFX10.sibling("gfx1030", 0x36, &[]),
    GFX10.sibling("gfx1031", 0x37, &[]),
    GFX10.sibling("gfx1032", 0x38, &[]),
    GFX10.sibling("gfx1033", 0x39, &[]),
    GFX10.sibling("gfx1034", 0x3e, &[]),
    GFX10.sibling("gfx1035", 0x3d, &[]),
    GFX10.sibling("gfx1036", 0x45, &[]),
    GFX110.sibling("gfx1100", 0x41, &[]).with_more_vgprs().with(Features::USER_SGPR_INIT_BUG),
    GFX110.sibling("gfx1101", 0x46, &[]).with_more_vgprs(),
    GFX110.sibling("gfx1102", 0x47, &[]).with(Features::USER_SGPR_INIT_BUG),
    GFX110.sibling("gfx1103", 0x44, &[]),
    GFX115.sibling("gfx1150", 0x43, &[]),
    GFX115.sibling("gfx1151", 0x4a, &[]).with_more_vgprs(),
    GFX115.sibling("gfx1152", 0x55, &[]),
    GFX115.sibling("gfx1153", 0x58, &[]),
    GFX12.sibling("gfx1200", 0x48, &[]),
    GFX12.sibling("gfx1201", 0x4e, &[]),
];
