//! Numbers between text and little-endian bytes.

use std::fmt;

use half::{bf16, f16};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    BFloat,
}

const PREFIXES: [(&str, Class); 4] =
    [("i", Class::Signed), ("u", Class::Unsigned), ("f", Class::Float), ("bf", Class::BFloat)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    pub size: usize,
}

impl Scalar {
    pub const BYTE: Scalar = Scalar { class: Class::Unsigned, size: 1 };

    pub fn new(class: Class, size: usize) -> Option<Self> {
        let sizes: &[usize] = match class {
            Class::Signed | Class::Unsigned => &[1, 2, 4, 8, 16],
            Class::Float => &[2, 4, 8],
            Class::BFloat => &[2],
        };
        sizes.contains(&size).then_some(Scalar { class, size })
    }

    /// `i32`, `u8`, `f64`, `bf16`.
    pub fn named(name: &str) -> Option<Self> {
        let (class, bits) = PREFIXES.iter().find_map(|&(prefix, class)| Some((class, name.strip_prefix(prefix)?)))?;
        Scalar::new(class, bits.parse::<usize>().ok().filter(|bits| bits.is_multiple_of(8))? / 8)
    }

    fn unused_bits(self) -> u32 {
        u128::BITS - 8 * self.size as u32
    }

    /// `None` for what is no number or out of range. Hexadecimal gives the bits, whatever the type.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let unused = self.unused_bits();
        let fits = |bits: &u128| bits.leading_zeros() >= unused;
        let bits = match (self.class, self.size) {
            _ if let Some(digits) = text.strip_prefix("0x") => u128::from_str_radix(digits, 16).ok().filter(fits)?,
            (Class::Unsigned, _) => text.parse().ok().filter(fits)?,
            (Class::Signed, _) => {
                text.parse::<i128>().ok().filter(|&value| value << unused >> unused == value)? as u128
            }
            (Class::BFloat, _) => bf16::from_f64(text.parse().ok()?).to_bits().into(),
            (Class::Float, 2) => f16::from_f64(text.parse().ok()?).to_bits().into(),
            (Class::Float, 4) => text.parse::<f32>().ok()?.to_bits().into(),
            (Class::Float, _) => text.parse::<f64>().ok()?.to_bits().into(),
        };
        let bytes = bits.to_le_bytes()[..self.size].to_vec();
        // A float that is too large rounds to an infinity.
        let is_decimal = !text.starts_with("0x") && text.contains(|c: char| c.is_ascii_digit());
        (!(is_decimal && self.decode(&bytes).ends_with("inf"))).then_some(bytes)
    }

    pub fn decode(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
        match (self.class, self.size) {
            (Class::Unsigned, _) => bits.to_string(),
            (Class::Signed, _) => ((bits as i128) << self.unused_bits() >> self.unused_bits()).to_string(),
            (Class::BFloat, _) => format!("{:?}", bf16::from_bits(bits as u16)),
            (Class::Float, 2) => format!("{:?}", f16::from_bits(bits as u16)),
            (Class::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
            (Class::Float, _) => format!("{:?}", f64::from_bits(bits as u64)),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = PREFIXES.iter().find(|(_, class)| *class == self.class).map_or("", |(prefix, _)| prefix);
        write!(f, "{prefix}{}", 8 * self.size)
    }
}
