//! PTX's types, and which registers and literals may stand for each.

use std::fmt;

use crate::Space;
use crate::arith::{Float, Int};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Pred,
    Bits(u32),
    Int(Int),
    Float(Float),
    IntPair(Int),
    FloatPair(Float),
}

pub const B8: Type = Type::Bits(8);
pub const B16: Type = Type::Bits(16);
pub const B32: Type = Type::Bits(32);
pub const B64: Type = Type::Bits(64);
pub const U8: Type = Type::Int(Int::unsigned(8));
pub const U16: Type = Type::Int(Int::unsigned(16));
pub const U32: Type = Type::Int(Int::unsigned(32));
pub const U64: Type = Type::Int(Int::unsigned(64));
pub const S8: Type = Type::Int(Int::signed(8));
pub const S16: Type = Type::Int(Int::signed(16));
pub const S32: Type = Type::Int(Int::signed(32));
pub const S64: Type = Type::Int(Int::signed(64));
pub const F16: Type = Type::Float(Float::Half);
pub const BF16: Type = Type::Float(Float::Brain);
pub const F32: Type = Type::Float(Float::Single);
pub const F64: Type = Type::Float(Float::Double);
pub const U16X2: Type = Type::IntPair(Int::unsigned(16));
pub const S16X2: Type = Type::IntPair(Int::signed(16));
pub const F16X2: Type = Type::FloatPair(Float::Half);
pub const BF16X2: Type = Type::FloatPair(Float::Brain);

pub const BITS: [Type; 3] = [B16, B32, B64];
pub const INTEGERS: [Type; 6] = [U16, U32, U64, S16, S32, S64];
pub const FLOATS: [Type; 6] = [F16, F16X2, BF16, BF16X2, F32, F64];
/// What `mov` and `selp` carry.
pub const MOVABLE: [Type; 11] = [B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64];
/// What `ld` and `st` carry.
pub const STORABLE: [Type; 14] = [B8, B16, B32, B64, U8, U16, U32, U64, S8, S16, S32, S64, F32, F64];

#[rustfmt::skip]
const NAMES: [(&str, Type); 21] = [
    ("b32", B32), ("b64", B64), ("s32", S32), ("u32", U32), ("f32", F32), ("s64", S64), ("u64", U64),
    ("pred", Type::Pred), ("f64", F64), ("b16", B16), ("u16", U16), ("s16", S16), ("b8", B8), ("u8", U8), ("s8", S8),
    ("f16", F16), ("bf16", BF16), ("f16x2", F16X2), ("bf16x2", BF16X2), ("u16x2", U16X2), ("s16x2", S16X2),
];

pub const SPACES: [(&str, Space); 8] = [
    ("global", Space::Global),
    ("shared", Space::Shared),
    ("shared::cta", Space::Shared),
    ("local", Space::Local),
    ("const", Space::Constant),
    ("param", Space::Parameter),
    ("param::entry", Space::Parameter),
    ("param::func", Space::Parameter),
];

/// The value that a table gives a name.
pub fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

impl Type {
    pub fn named(name: &str) -> Option<Type> {
        look_up(&NAMES, name)
    }

    pub fn bits(self) -> u32 {
        match self {
            Type::Pred => 1,
            Type::Bits(bits) | Type::Int(Int { bits, .. }) => bits,
            Type::Float(format) => format.bits(),
            Type::IntPair(_) | Type::FloatPair(_) => 32,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_pair(self) -> bool {
        matches!(self, Type::IntPair(_) | Type::FloatPair(_))
    }

    /// The type, or that of each half, as an integer. Anything but a signed integer counts as unsigned.
    pub fn int(self) -> Int {
        if let Type::Int(int) | Type::IntPair(int) = self { int } else { Int::unsigned(self.bits()) }
    }

    /// The format of the type, or of each half.
    pub fn format(self) -> Option<Float> {
        if let Type::Float(format) | Type::FloatPair(format) = self { Some(format) } else { None }
    }

    /// Whether a register may be an operand of this type. Loads, stores and conversions take `wider` ones too.
    pub fn admits(self, register: Type, wider: bool) -> bool {
        let kinds_agree = match (self, register) {
            (Type::Pred, _) | (_, Type::Pred) => self == register,
            (Type::Bits(_), _) | (_, Type::Bits(_)) | (Type::Int(_), Type::Int(_)) => true,
            _ => self == register,
        };
        kinds_agree && (register.bits() == self.bits() || (wider && register.bits() > self.bits()))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = NAMES.iter().find(|(_, ty)| ty == self).map_or("?", |(name, _)| name);
        write!(f, "`.{name}`")
    }
}
