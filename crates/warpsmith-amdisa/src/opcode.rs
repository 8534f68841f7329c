//! Opcodes: indices into the table, and the look-ups over it.

use std::fmt;

use crate::{Atomic, Class, Features, Flags, Generation, Gpu, Immediate, Info, Param, Test, Type, Unit};

/// An instruction's identity across generations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(u16);

/// A layout of instruction bits. In alphabetical order, which the generated tables rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Ds,
    Flat,
    Global,
    /// A buffer access that names its data format.
    Mtbuf,
    Mubuf,
    Scratch,
    /// SMRD on gfx6 and gfx7.
    Smem,
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Vop1,
    Vop2,
    Vop3,
    Vop3p,
    Vopc,
}

impl Format {
    #[inline]
    pub fn is_buffer(self) -> bool {
        matches!(self, Format::Mubuf | Format::Mtbuf)
    }

    /// Whether this is one of the 32-bit vector formats.
    #[inline]
    pub fn is_short_vector(self) -> bool {
        matches!(self, Format::Vop1 | Format::Vop2 | Format::Vopc)
    }
}

/// An opcode on one generation, in its shortest format.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    pub format: Format,
    pub number: u16,
    pub mnemonic: &'static str,
}

bitflags::bitflags! {
    /// The forms and modifiers that a vector opcode has on a GPU.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Abilities: u8 {
        /// VOP1, VOP2 or VOPC.
        const SHORT = 1 << 0;
        /// VOP3 or VOP3P.
        const LONG = 1 << 1;
        const SDWA = 1 << 2;
        const DPP = 1 << 3;
        const CLAMP = 1 << 4;
        const OMOD = 1 << 5;
        const OP_SEL = 1 << 6;
        /// `abs` on the sources of [`Opcode::negatable_sources`].
        const ABS = 1 << 7;
    }
}

struct SetTable {
    /// Indices into `ENCODINGS`, whose first entry is `None`.
    encodings: [u16; COUNT],
    by_mnemonic: &'static [Opcode],
    by_number: &'static [Opcode],
}

const BLANK: Info = Info {
    name: "",
    unit: Unit::Scalar,
    dst: &[],
    src: &[],
    flags: Flags::empty(),
    twin: None,
    dual: None,
    test: None,
    atomic: None,
    immediate: None,
    bytes: 0,
    passes: 0,
};

include!(concat!(env!("OUT_DIR"), "/table.rs"));

impl Opcode {
    /// One more than the largest [`index`](Opcode::index).
    pub const COUNT: usize = COUNT;

    pub fn all() -> impl Iterator<Item = Opcode> {
        (0..COUNT as u16).map(Opcode)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn info(self) -> &'static Info {
        &INFOS[self.index()]
    }

    #[inline]
    pub fn encoding(self, gpu: Gpu) -> Option<&'static Encoding> {
        ENCODINGS[usize::from(SETS[gpu.instructions as usize].encodings[self.index()])].as_ref()
    }

    #[inline]
    pub fn exists(self, gpu: Gpu) -> bool {
        SETS[gpu.instructions as usize].encodings[self.index()] != 0
    }

    /// The opcode with this mnemonic on the GPU, or else with this name in the table.
    pub fn named(gpu: Gpu, name: &str) -> Option<Opcode> {
        let sorted = SETS[gpu.instructions as usize].by_mnemonic;
        match sorted.binary_search_by_key(&Some(name), |opcode| opcode.encoding(gpu).map(|found| found.mnemonic)) {
            Ok(index) => Some(sorted[index]),
            Err(_) => sorted.iter().copied().find(|opcode| opcode.info().name == name),
        }
    }

    pub(crate) fn numbered(gpu: Gpu, format: Format, number: u16) -> Option<Opcode> {
        let sorted = SETS[gpu.instructions as usize].by_number;
        let key = |opcode: &Opcode| opcode.encoding(gpu).map(|found| (found.format, found.number));
        sorted.binary_search_by_key(&Some((format, number)), key).ok().map(|index| sorted[index])
    }

    /// The opcode that gives the same result with the first two sources swapped.
    #[inline]
    pub fn swapped(self, gpu: Gpu) -> Option<Opcode> {
        let info = self.info();
        if info.has(Flags::COMMUTATIVE) { Some(self) } else { info.twin.filter(|twin| twin.exists(gpu)) }
    }

    /// How many different SGPRs and literals a vector instruction can read, vcc and m0 included.
    #[inline]
    pub fn constant_bus_limit(self, gpu: Gpu) -> u8 {
        if gpu.has(Features::VOP3_LITERAL) && !self.info().has(Flags::NARROW_BUS) { 2 } else { 1 }
    }

    /// A bit for each source that takes `neg`.
    #[inline]
    pub fn negatable_sources(self) -> u8 {
        let info = self.info();
        match self {
            // For these `neg` marks a source as signed.
            Opcode::V_DOT4_I32_IU8 | Opcode::V_DOT8_I32_IU4 => 0b011,
            _ if info.has(Flags::MATRIX) && info.passes == 0 => match info.name.as_bytes() {
                [.., b'i', b'u', _] => 0b011,
                [.., b'8'] if info.has(Flags::SPARSE) => 0,
                [.., b'8'] => 0b100,
                _ if info.has(Flags::SPARSE) => 0b011,
                _ => 0b111,
            },
            _ if info.has(Flags::SIGNS) => 0b011,
            _ if info.unit != Unit::Vector || info.passes > 0 => 0,
            _ => info.src.iter().rev().fold(0, |mask, param| mask << 1 | u8::from(param.ty.is_float())),
        }
    }

    /// Whether an opcode of this format lacks a VOP3 form that it might have.
    #[inline]
    pub(crate) fn is_short_only(self, gpu: Gpu, format: Format) -> bool {
        let info = self.info();
        format.is_short_vector()
            && (info.has(Flags::SHORT_ONLY) || info.has(Flags::DOT) && gpu.generation >= Generation::Gfx10)
    }

    pub fn abilities(self, gpu: Gpu) -> Abilities {
        let info = self.info();
        let mut able = Abilities::empty();
        let Some(&Encoding { format, .. }) = self.encoding(gpu).filter(|_| info.unit == Unit::Vector) else {
            return able;
        };
        let short = format.is_short_vector();
        able.set(Abilities::SHORT, short);
        if self.is_short_only(gpu, format) {
            return able;
        }
        let params = || info.dst.iter().chain(info.src);
        let narrow = params().all(|param| param.ty == Type::Mask || param.ty.dwords(gpu) == 1);
        let result = info.dst.first().map(|param| param.ty);
        let float = matches!(result, Some(Type::F16 | Type::F32 | Type::F64)) && !info.has(Flags::MATRIX);
        let two_results = info.dst.len() == 2;
        let clamp = float && !info.has(Flags::NO_CLAMP) || info.has(Flags::CLAMP) && gpu.has(Features::INTEGER_CLAMP);
        let dpp = match format {
            _ if !narrow || info.has(Flags::NO_DPP | Flags::CROSS_LANE | Flags::READS_VCC) => false,
            Format::Vop1 | Format::Vop2 => gpu.has(Features::DPP),
            Format::Vop3p => false,
            _ => gpu.has(Features::VOP3_DPP),
        };
        let op_sel = match format {
            Format::Vop3p if info.has(Flags::MATRIX) => {
                matches!(self, Opcode::V_WMMA_F16_16X16X16_F16 | Opcode::V_WMMA_BF16_16X16X16_BF16)
                    || info.has(Flags::SCALED)
                    || info.has(Flags::SPARSE) && info.passes == 0
            }
            Format::Vop3p if info.src[0].ty == Type::B32 => false,
            Format::Vop3p => !info.has(Flags::DOT) || gpu.generation != Generation::Gfx94,
            _ if info.has(Flags::EIGHT_BIT) => !gpu.has(Features::SDWA),
            _ if info.has(Flags::SOURCE_BYTE | Flags::RESULT_BYTE) => true,
            _ if params().any(|param| param.ty.is_16_bit() && param.class.contains(Class::VGPR))
                && (gpu.names_halves() || format == Format::Vop3 && gpu.generation == Generation::Gfx10) =>
            {
                true
            }
            _ => info.has(Flags::OP_SEL) && gpu.generation > Generation::Gfx8,
        };
        able.insert(Abilities::LONG);
        able.set(
            Abilities::SDWA,
            short && (narrow || info.has(Flags::EIGHT_BIT)) && gpu.has(Features::SDWA) && !info.has(Flags::NO_SDWA),
        );
        able.set(Abilities::DPP, dpp);
        able.set(Abilities::CLAMP, clamp && !(two_results && gpu.generation < Generation::Gfx8));
        able.set(Abilities::OMOD, float && format != Format::Vop3p && !info.has(Flags::NO_OMOD));
        able.set(Abilities::OP_SEL, op_sel);
        able.set(Abilities::ABS, !two_results && (format != Format::Vop3p || info.has(Flags::MIXED)));
        able
    }

    /// Whether a 16-bit result leaves the other half of its register alone. Otherwise that half becomes zero.
    pub fn keeps_other_half(self, gpu: Gpu) -> bool {
        let accumulates = matches!(self, Opcode::V_MAC_F16 | Opcode::V_MADAK_F16 | Opcode::V_MADMK_F16);
        gpu.generation >= Generation::Gfx10
            || gpu.generation > Generation::Gfx8 && (accumulates || self.info().has(Flags::OP_SEL))
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.info().name)
    }
}
