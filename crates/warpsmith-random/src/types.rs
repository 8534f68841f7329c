//! The types of random values, and their literals.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
}

/// A scalar, or a vector if it has a length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Simple(pub Scalar, pub Option<u32>);

#[derive(Clone, PartialEq, Eq)]
pub enum Ty {
    Simple(Simple),
    Struct {
        fields: Vec<Ty>,
        is_packed: bool,
    },
    Array(Box<Ty>, usize),
    /// A generic pointer to the start of one of the thread's own areas of memory.
    Pointer,
}

pub const I1: Simple = Simple::int(1);
pub const I32: Simple = Simple::int(32);
pub const I64: Simple = Simple::int(64);

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

impl Scalar {
    pub const FLOATS: [Self; 4] = [Self::Half, Self::BFloat, Self::Float, Self::Double];

    pub fn random(rng: &mut Rng) -> Self {
        match rng.u8(..10) {
            0..3 => pick(rng, &Self::FLOATS),
            3 => Self::Int(rng.u32(1..=128)),
            _ => Self::Int(pick(rng, &[1, 8, 8, 16, 16, 32, 32, 32, 32, 64, 64, 128])),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
        }
    }

    /// Mostly the numbers at which something changes.
    fn literal(self, rng: &mut Rng) -> String {
        let unused = 128 - self.bits();
        let Self::Int(_) = self else {
            let number: f64 = pick(rng, &[0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 0.375, 96.0, 4096.0, f64::INFINITY]);
            return format!("{:#018x}", if rng.bool() { number } else { -number }.to_bits());
        };
        let number = match rng.u8(..4) {
            0 => rng.i128(-2..=8),
            1 => (1i128 << rng.u32(..self.bits())).wrapping_sub(rng.i128(0..2)),
            2 => rng.i128(0..256),
            _ => rng.i128(..),
        };
        (number << unused >> unused).to_string()
    }
}

impl Simple {
    pub const fn int(bits: u32) -> Self {
        Self(Scalar::Int(bits), None)
    }

    pub fn random(rng: &mut Rng) -> Self {
        let scalar = Scalar::random(rng);
        // Vectors of odd integers lie bit against bit in memory, and are supported there up to 128 bits.
        let most = if scalar.bits().is_power_of_two() { 256 } else { 128 } / scalar.bits();
        Self(scalar, Some(pick(rng, &[1, 2, 2, 3, 4, 4, 8])).filter(|&length| length <= most && rng.u8(..4) == 0))
    }

    pub fn is_float(self) -> bool {
        !matches!(self.0, Scalar::Int(_))
    }

    pub fn length(self) -> u32 {
        self.1.unwrap_or(1)
    }

    pub fn total_bits(self) -> u32 {
        self.0.bits() * self.length()
    }

    pub fn element(self) -> Self {
        Self(self.0, None)
    }

    /// The same shape with another element.
    pub fn of(self, scalar: Scalar) -> Self {
        Self(scalar, self.1)
    }

    pub fn as_int(self) -> Self {
        self.of(Scalar::Int(self.0.bits()))
    }

    /// The same literal in every lane.
    pub fn splat(self, literal: impl fmt::Display) -> String {
        if self.1.is_some() { format!("splat ({} {literal})", self.element()) } else { literal.to_string() }
    }

    pub fn literal(self, rng: &mut Rng) -> String {
        let Some(length) = self.1 else { return self.0.literal(rng) };
        let lanes: Vec<String> = (0..length).map(|_| format!("{} {}", self.element(), self.0.literal(rng))).collect();
        format!("<{}>", lanes.join(", "))
    }
}

impl Ty {
    pub fn random(rng: &mut Rng) -> Self {
        Self::nested(rng, 2)
    }

    fn nested(rng: &mut Rng, depth: u32) -> Self {
        match rng.u8(..16) {
            0 if depth > 0 => Self::Array(Box::new(Self::nested(rng, depth - 1)), rng.usize(1..4)),
            1 | 2 if depth > 0 => {
                let fields = (0..rng.u8(1..4)).map(|_| Self::nested(rng, depth - 1)).collect();
                Self::Struct { fields, is_packed: rng.u8(..4) == 0 }
            }
            _ => Self::Simple(Simple::random(rng)),
        }
    }

    pub fn members(&self) -> Vec<Ty> {
        match self {
            Self::Struct { fields, .. } => fields.clone(),
            Self::Array(element, length) => vec![(**element).clone(); *length],
            Self::Simple(_) | Self::Pointer => Vec::new(),
        }
    }
}

impl From<Simple> for Ty {
    fn from(simple: Simple) -> Self {
        Self::Simple(simple)
    }
}

impl fmt::Display for Simple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(_, Some(length)) => write!(f, "<{length} x {}>", self.element()),
            Self(Scalar::Int(bits), _) => write!(f, "i{bits}"),
            Self(Scalar::Half, _) => f.write_str("half"),
            Self(Scalar::BFloat, _) => f.write_str("bfloat"),
            Self(Scalar::Float, _) => f.write_str("float"),
            Self(Scalar::Double, _) => f.write_str("double"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Simple(simple) => simple.fmt(f),
            Self::Struct { fields, is_packed } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *is_packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
            }
            Self::Array(element, length) => write!(f, "[{length} x {element}]"),
            Self::Pointer => f.write_str("ptr"),
        }
    }
}
