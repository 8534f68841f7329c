//! Value types, address spaces and alignments.

use std::fmt;

/// An address space, in the numbering that LLVM's two GPU targets share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Space(pub u8);

impl Space {
    pub const GENERIC: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const SHARED: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    /// The parameters of the running function, read in place.
    pub const PARAM: Self = Self(101);

    pub fn is_read_only(self) -> bool {
        self == Self::CONSTANT || self == Self::PARAM
    }

    /// Whether a byte may be reached through both spaces.
    pub fn may_overlap(self, other: Self) -> bool {
        let is_distinct = |space| matches!(space, Self::GLOBAL | Self::SHARED | Self::PRIVATE);
        self == other || !is_distinct(self) || !is_distinct(other)
    }
}

/// The width of a pointer in each address space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PointerWidths([u8; 256]);

impl PointerWidths {
    pub fn uniform(bits: u8) -> Self {
        Self([bits; 256])
    }

    pub fn set(&mut self, space: Space, bits: u8) {
        self.0[usize::from(space.0)] = bits;
    }

    pub fn pointer(&self, space: Space) -> Type {
        Type::Ptr { space, bits: self.0[usize::from(space.0)] }
    }
}

impl Default for PointerWidths {
    fn default() -> Self {
        Self::uniform(64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of an instruction without results.
    Void,
    /// From 1 to 128 bits.
    Int(u8),
    Ptr {
        space: Space,
        bits: u8,
    },
    F16,
    BF16,
    F32,
    F64,
    /// Two halves in 32 bits, the first in the low bits. Arithmetic works on both.
    F16x2,
    BF16x2,
}

impl Type {
    pub const I1: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const I128: Self = Self::Int(128);
    pub const MAX_BITS: u32 = 128;

    pub fn int(bits: u32) -> Self {
        debug_assert!((1..=Self::MAX_BITS).contains(&bits));
        Self::Int(bits as u8)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Int(bits) | Self::Ptr { bits, .. } => bits.into(),
            Self::F16 | Self::BF16 => 16,
            Self::F32 | Self::F16x2 | Self::BF16x2 => 32,
            Self::F64 => 64,
        }
    }

    /// The bytes that a load or store touches.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The integer type of the same width.
    pub fn as_int(self) -> Self {
        Self::int(self.bits())
    }

    /// All of the type's bits set.
    #[inline]
    pub fn mask(self) -> u128 {
        u128::MAX.unbounded_shr(Self::MAX_BITS - self.bits())
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    /// Reads the type's bits as a two's complement number.
    #[inline]
    pub fn signed(self, bits: u128) -> i128 {
        let unused = Self::MAX_BITS - self.bits();
        (bits << unused) as i128 >> unused
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Ptr { .. })
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Void | Self::Int(_) | Self::Ptr { .. })
    }

    pub fn space(self) -> Option<Space> {
        match self {
            Self::Ptr { space, .. } => Some(space),
            _ => None,
        }
    }

    /// The type that holds two of these.
    pub fn pair(self) -> Option<Self> {
        match self {
            Self::F16 => Some(Self::F16x2),
            Self::BF16 => Some(Self::BF16x2),
            _ => None,
        }
    }

    /// The element of a pair; any other type is its own element.
    pub fn element(self) -> Self {
        match self {
            Self::F16x2 => Self::F16,
            Self::BF16x2 => Self::BF16,
            other => other,
        }
    }

    pub fn is_pair(self) -> bool {
        self.element() != self
    }

    /// The stored bits of a float's significand.
    pub fn fraction_bits(self) -> u32 {
        match self.element() {
            Self::F16 => 10,
            Self::BF16 => 7,
            Self::F32 => 23,
            _ => 52,
        }
    }

    /// The bits of positive infinity in a scalar float type, which are also its exponent field.
    pub fn infinity(self) -> u128 {
        self.sign_bit() - (1 << self.fraction_bits())
    }

    pub fn exponent_bias(self) -> u32 {
        (self.infinity() >> self.fraction_bits()) as u32 / 2
    }

    /// The number that `bits` stand for in a scalar float type.
    pub fn decode_float(self, bits: u128) -> f64 {
        match self {
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::BF16 => half::bf16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// The bits of `number` in a scalar float type. The 16-bit types round through `float`.
    pub fn encode_float(self, number: f64) -> u128 {
        match self {
            Self::F16 => half::f16::from_f32(number as f32).to_bits().into(),
            Self::BF16 => half::bf16::from_f32(number as f32).to_bits().into(),
            Self::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits().into(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Ptr { space: Space::GENERIC, .. } => f.write_str("ptr"),
            Self::Ptr { space, .. } => write!(f, "ptr addrspace({})", space.0),
            Self::F16 => f.write_str("half"),
            Self::BF16 => f.write_str("bfloat"),
            Self::F32 => f.write_str("float"),
            Self::F64 => f.write_str("double"),
            Self::F16x2 | Self::BF16x2 => write!(f, "<2 x {}>", self.element()),
        }
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);
    const MAX_LOG2: u32 = 32;

    /// The largest power of two that divides `bytes`.
    pub const fn of(bytes: u64) -> Self {
        Self::from_log2(bytes.trailing_zeros())
    }

    pub const fn from_log2(log2: u32) -> Self {
        Self(if log2 < Self::MAX_LOG2 { log2 } else { Self::MAX_LOG2 } as u8)
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The alignment left `offset` bytes from an address with this one.
    pub fn at(self, offset: i64) -> Self {
        self.min(Self::of(offset as u64))
    }
}

impl fmt::Debug for Align {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes().fmt(f)
    }
}
