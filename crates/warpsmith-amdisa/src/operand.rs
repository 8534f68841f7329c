//! Physical operands: registers and constants.

use std::fmt;

use crate::{Class, Features, Generation, Gpu, Type};

/// A constant, or the first register of a tuple whose width the instruction decides.
///
/// The numbering is the hardware's, but the same on all generations, and with AGPRs after the VGPRs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operand(u16);

/// An [`Operand`] taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sgpr(u16),
    Vgpr(u16),
    Agpr(u16),
    /// One of [`Operand`]'s named registers.
    Special,
    Integer(i8),
    /// An inline float, by its position in the hardware's list.
    Float(u8),
    Literal,
    None,
}

const SGPRS: u16 = 106;
const FIRST_TTMP: u16 = 108;
const ZERO: u16 = 128;
const SIXTY_FOUR: u16 = 192;
const MINUS_SIXTEEN: u16 = 208;
const FIRST_FLOAT: u16 = 240;
const INVERSE_TWO_PI: u16 = 248;
const FIRST_VGPR: u16 = 256;
const FIRST_AGPR: u16 = 512;

/// ±0.5, ±1, ±2, ±4 and 1/(2π) in each format.
const BFLOATS: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const HALVES: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const SINGLES: [u64; 9] =
    [0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983];
const DOUBLES: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc45f306dc9c882,
];

impl Operand {
    /// No operand: `off`, or a position that the opcode does not use.
    pub const NONE: Operand = Operand(u16::MAX);
    /// vcc, or `vcc_lo` in a 32-bit position. Likewise `EXEC` and `FLAT_SCRATCH`.
    pub const VCC: Operand = Operand(106);
    pub const VCC_HI: Operand = Operand(107);
    pub const M0: Operand = Operand(124);
    pub const NULL: Operand = Operand(125);
    pub const EXEC: Operand = Operand(126);
    pub const EXEC_HI: Operand = Operand(127);
    pub const ZERO: Operand = Operand(ZERO);
    pub const FLAT_SCRATCH: Operand = Operand(230);
    pub const FLAT_SCRATCH_HI: Operand = Operand(231);
    pub const SHARED_BASE: Operand = Operand(235);
    pub const SHARED_LIMIT: Operand = Operand(236);
    pub const PRIVATE_BASE: Operand = Operand(237);
    pub const PRIVATE_LIMIT: Operand = Operand(238);
    pub const VCCZ: Operand = Operand(251);
    pub const EXECZ: Operand = Operand(252);
    pub const SCC: Operand = Operand(253);
    /// The 32 bits in [`Inst::imm`](crate::Inst::imm).
    pub const LITERAL: Operand = Operand(255);
    /// One more than the largest [`index`](Operand::index) of a register.
    pub const COUNT: usize = 768;

    /// `s0` to `s105`; any other number gives an operand that no instruction takes.
    #[inline]
    pub const fn sgpr(number: u16) -> Operand {
        if number < SGPRS { Operand(number) } else { Operand::INVALID }
    }

    #[inline]
    pub const fn vgpr(number: u16) -> Operand {
        if number < 256 { Operand(FIRST_VGPR + number) } else { Operand::INVALID }
    }

    #[inline]
    pub const fn agpr(number: u16) -> Operand {
        if number < 256 { Operand(FIRST_AGPR + number) } else { Operand::INVALID }
    }

    /// One of the trap handler's sixteen registers, from gfx9 on.
    #[inline]
    pub const fn ttmp(number: u16) -> Operand {
        if number < 16 { Operand(FIRST_TTMP + number) } else { Operand::INVALID }
    }

    pub(crate) fn ttmp_number(self) -> Option<u16> {
        self.0.checked_sub(FIRST_TTMP).filter(|&number| number < 16)
    }

    const INVALID: Operand = Operand(254);

    /// The inline constant for an integer from -16 to 64.
    #[inline]
    pub const fn integer(value: i64) -> Option<Operand> {
        match value {
            0..=64 => Some(Operand(ZERO + value as u16)),
            -16..0 => Some(Operand(SIXTY_FOUR + -value as u16)),
            _ => None,
        }
    }

    /// The inline constant that reads as `bits` in a position of type `ty`. Bits beyond the type are ignored.
    ///
    /// A packed position reads the constant as one 32-bit value, so a splat needs `op_sel_hi` cleared.
    #[inline]
    pub fn inline(gpu: Gpu, ty: Type, bits: u64) -> Option<Operand> {
        let unused = 64 - constant_width(gpu, ty);
        if let Some(integer) = Operand::integer((bits << unused) as i64 >> unused) {
            return Some(integer);
        }
        let index = floats(gpu, ty).iter().position(|&float| float == bits << unused >> unused)?;
        Some(Operand(FIRST_FLOAT + index as u16)).filter(|float| float.exists(gpu, 1))
    }

    /// `bits` as an inline constant, or else as [`LITERAL`](Operand::LITERAL) with the value for `Inst::imm`.
    /// `None` for a 64-bit value that no literal gives.
    #[inline]
    pub fn constant(gpu: Gpu, ty: Type, bits: u64) -> Option<(Operand, u32)> {
        if let Some(inline) = Operand::inline(gpu, ty, bits) {
            return Some((inline, 0));
        }
        let literal = match ty {
            Type::F64 => (bits >> 32) as u32,
            _ if ty.is_16_bit() => (bits as u16).into(),
            _ => bits as u32,
        };
        let fits = constant_width(gpu, ty) < 64 || Operand::LITERAL.value(gpu, ty, literal) == Some(bits);
        fits.then_some((Operand::LITERAL, literal))
    }

    /// What a constant reads as in a position of type `ty`, given the instruction's literal.
    #[inline]
    pub fn value(self, gpu: Gpu, ty: Type, literal: u32) -> Option<u64> {
        let width = constant_width(gpu, ty);
        let bits = match (self.kind(), ty) {
            (Kind::Integer(value), _) => value as u64,
            (Kind::Float(index), _) => floats(gpu, ty)[usize::from(index)],
            (Kind::Literal, Type::F64) => u64::from(literal) << 32,
            (Kind::Literal, Type::I64) => literal as i32 as u64,
            (Kind::Literal, _) => literal.into(),
            _ => return None,
        };
        Some(bits & u64::MAX >> (64 - width))
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self.0 {
            0..SGPRS => Kind::Sgpr(self.0),
            ZERO..=SIXTY_FOUR => Kind::Integer((self.0 - ZERO) as i8),
            193..=MINUS_SIXTEEN => Kind::Integer(-((self.0 - SIXTY_FOUR) as i8)),
            FIRST_FLOAT..=INVERSE_TWO_PI => Kind::Float((self.0 - FIRST_FLOAT) as u8),
            255 => Kind::Literal,
            FIRST_VGPR..FIRST_AGPR => Kind::Vgpr(self.0 - FIRST_VGPR),
            FIRST_AGPR..768 => Kind::Agpr(self.0 - FIRST_AGPR),
            u16::MAX => Kind::None,
            _ => Kind::Special,
        }
    }

    #[inline]
    pub const fn class(self) -> Class {
        static CLASSES: [Class; Operand::COUNT] = {
            let (mut classes, mut index) = ([Class::NOTHING; Operand::COUNT], 0);
            while index < Operand::COUNT {
                classes[index] = Operand(index as u16).class_of_kind();
                index += 1;
            }
            classes
        };
        if self.index() < Operand::COUNT { CLASSES[self.index()] } else { self.class_of_kind() }
    }

    const fn class_of_kind(self) -> Class {
        match self.kind() {
            Kind::Sgpr(_) | Kind::Special => Class::SGPR,
            Kind::Vgpr(_) => Class::VGPR,
            Kind::Agpr(_) => Class::AGPR,
            Kind::Integer(_) | Kind::Float(_) => Class::INLINE,
            Kind::Literal => Class::LITERAL,
            Kind::None => Class::NOTHING,
        }
    }

    /// Whether the operand is of one of these classes.
    #[inline]
    pub const fn is(self, classes: Class) -> bool {
        self.class().intersects(classes)
    }

    /// A dense number for tables over registers: scalar ones below 256, then the VGPRs, then the AGPRs.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub const fn from_index(index: usize) -> Operand {
        if index < Operand::COUNT { Operand(index as u16) } else { Operand::INVALID }
    }

    /// The register `dwords` further on in a tuple.
    #[inline]
    pub const fn plus(self, dwords: u16) -> Operand {
        Operand::from_index(self.index() + dwords as usize)
    }

    /// Whether the GPU has this operand, as an aligned tuple of `dwords` registers.
    #[inline]
    pub fn exists(self, gpu: Gpu, dwords: u8) -> bool {
        let dwords = u16::from(dwords);
        let aligned_vector = |first: u16| dwords == 1 || first.is_multiple_of(2) || !gpu.has(Features::ALIGNED_VGPRS);
        match self.kind() {
            Kind::Sgpr(first) => first + dwords <= gpu.sgprs && first & (dwords.next_power_of_two().min(4) - 1) == 0,
            Kind::Vgpr(first) => first + dwords <= 256 && aligned_vector(first),
            Kind::Agpr(first) => first + dwords <= 256 && aligned_vector(first) && gpu.has(Features::AGPRS),
            Kind::Float(_) => self.0 != INVERSE_TWO_PI || gpu.has(Features::INVERSE_TWO_PI),
            Kind::Integer(_) | Kind::Literal | Kind::None => true,
            Kind::Special => match self {
                Operand::VCC | Operand::EXEC | Operand::SCC => dwords <= 2,
                Operand::VCCZ | Operand::EXECZ => dwords <= 2 && gpu.generation < Generation::Gfx11,
                Operand::VCC_HI | Operand::EXEC_HI | Operand::M0 => dwords == 1,
                Operand::NULL => gpu.has(Features::NULL),
                Operand::FLAT_SCRATCH => dwords <= 2 && flat_scratch_code(gpu).is_some(),
                Operand::FLAT_SCRATCH_HI => dwords == 1 && flat_scratch_code(gpu).is_some(),
                _ if self.ttmp_number().is_some() => dwords == 1 && gpu.generation >= Generation::Gfx9,
                _ if (Operand::SHARED_BASE..=Operand::PRIVATE_LIMIT).contains(&self) => {
                    dwords <= 2 && gpu.has(Features::FLAT_SEGMENTS)
                }
                _ => false,
            },
        }
    }

    /// The number in a nine-bit source field. An AGPR has the number of the VGPR, and a flag elsewhere.
    #[inline]
    pub(crate) fn code(self, gpu: Gpu) -> u32 {
        u32::from(match self {
            Operand::M0 | Operand::NULL if gpu.generation >= Generation::Gfx11 => self.0 ^ 1,
            Operand::FLAT_SCRATCH | Operand::FLAT_SCRATCH_HI => flat_scratch_code(gpu).unwrap_or(0) + self.0 % 2,
            _ if self.is(Class::AGPR) => self.0 - (FIRST_AGPR - FIRST_VGPR),
            _ => self.0,
        })
    }

    pub(crate) fn from_code(gpu: Gpu, code: u32) -> Operand {
        match Operand(code as u16) {
            Operand::M0 | Operand::NULL if gpu.generation >= Generation::Gfx11 => Operand(code as u16 ^ 1),
            Operand(code) if flat_scratch_code(gpu) == Some(code & !1) => Operand::FLAT_SCRATCH.plus(code % 2),
            operand => operand,
        }
    }
}

/// Where `flat_scratch` is an operand, it follows the last SGPR.
fn flat_scratch_code(gpu: Gpu) -> Option<u16> {
    (gpu.has(Features::FLAT) && gpu.generation < Generation::Gfx10).then_some(gpu.sgprs)
}

/// The bits of a constant in a position of this type. Matrix tuples repeat a 32-bit constant.
#[inline]
fn constant_width(gpu: Gpu, ty: Type) -> u32 {
    match ty {
        Type::B64 | Type::I64 | Type::F64 => 64,
        Type::Mask => gpu.wave_size(),
        _ if ty.is_16_bit() => 16,
        _ => 32,
    }
}

#[inline]
fn floats(gpu: Gpu, ty: Type) -> &'static [u64; 9] {
    match ty {
        Type::F16 | Type::PkF16 => &HALVES,
        Type::Bf16 | Type::PkBf16 => &BFLOATS,
        _ if constant_width(gpu, ty) == 64 => &DOUBLES,
        _ => &SINGLES,
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        crate::print_operand(*self, 1, &mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
