//! Appends the pieces of a line to a byte buffer, without `core::fmt`.

use warpsmith_ir::{Sign, Type};

const HEXADECIMAL: &[u8; 16] = b"0123456789ABCDEF";

pub(super) trait Piece {
    fn put(&self, out: &mut Vec<u8>);
}

impl Piece for str {
    #[inline(always)]
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl<T: Piece + ?Sized> Piece for &T {
    #[inline(always)]
    fn put(&self, out: &mut Vec<u8>) {
        T::put(self, out);
    }
}

impl<T: Piece> Piece for Option<T> {
    #[inline(always)]
    fn put(&self, out: &mut Vec<u8>) {
        if let Some(piece) = self {
            piece.put(out);
        }
    }
}

macro_rules! numbers {
    ($($int:ty),*) => {$(
        impl Piece for $int {
            fn put(&self, out: &mut Vec<u8>) {
                itoa::Buffer::new().format(*self).put(out);
            }
        }
    )*};
}
numbers!(u8, u32, u64, usize, i64);

/// A tuple is its pieces, one after the other.
macro_rules! tuples {
    ($first:ident $(, $rest:ident)*) => {
        impl<$first: Piece, $($rest: Piece),*> Piece for ($first, $($rest),*) {
            #[inline(always)]
            #[allow(non_snake_case)]
            fn put(&self, out: &mut Vec<u8>) {
                let ($first, $($rest),*) = self;
                $first.put(out);
                $($rest.put(out);)*
            }
        }
        tuples!($($rest),*);
    };
    () => {};
}
tuples!(A, B, C, D, E, F, G, H);

/// Pieces with commas between them.
pub(super) struct Commas<I>(pub I);

impl<I: Iterator<Item: Piece> + Clone> Piece for Commas<I> {
    fn put(&self, out: &mut Vec<u8>) {
        for (index, piece) in self.0.clone().enumerate() {
            ((index > 0).then_some(", "), piece).put(out);
        }
    }
}

/// A user's text, which can end neither the string nor the comment that it stands in. `ptxas` takes only ASCII
/// and knows no escapes, so other bytes are written as in a URL.
pub(super) struct Escaped<'t>(pub &'t str);

impl Piece for Escaped<'_> {
    fn put(&self, out: &mut Vec<u8>) {
        for byte in self.0.bytes() {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => out.push(byte),
                _ => out.extend([b'%', HEXADECIMAL[usize::from(byte >> 4)], HEXADECIMAL[usize::from(byte & 15)]]),
            }
        }
    }
}

/// One operand, or several in braces.
pub(super) struct Vector<'o>(pub &'o [Operand]);

impl Piece for Vector<'_> {
    fn put(&self, out: &mut Vec<u8>) {
        match self.0 {
            [single] => single.put(out),
            several => ("{", Commas(several.iter()), "}").put(out),
        }
    }
}

/// The qualifier for a vector of this many values.
pub(super) fn vector_qualifier(count: usize) -> &'static str {
    ["", ".v2", ".v4", ".v8"][count.ilog2() as usize]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Predicate,
    Bits16,
    Bits32,
    Bits64,
    Half,
    Pair,
    Float,
    Double,
}

impl Class {
    /// The type and the names of each class's registers.
    pub const SPELLINGS: [(&str, &str); 8] = [
        (".pred", "%p"),
        (".b16", "%rs"),
        (".b32", "%r"),
        (".b64", "%rd"),
        (".b16", "%h"),
        (".b32", "%hh"),
        (".f32", "%f"),
        (".f64", "%fd"),
    ];

    #[inline]
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::F16 | Type::BF16 => Self::Half,
            Type::F16x2 | Type::BF16x2 => Self::Pair,
            Type::F32 => Self::Float,
            Type::F64 => Self::Double,
            _ => match ty.bits() {
                1 => Self::Predicate,
                16 => Self::Bits16,
                32 => Self::Bits32,
                _ => Self::Bits64,
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Register(Register),
    Integer(i64),
    /// The bits of a float, behind a prefix, in this many hexadecimal digits.
    Bits(&'static [u8; 2], u64, u8),
}

impl Operand {
    pub fn constant(ty: Type, bits: u128) -> Self {
        match ty {
            Type::F32 => Self::Bits(b"0f", bits as u64, 8),
            Type::F64 => Self::Bits(b"0d", bits as u64, 16),
            _ if ty.is_float() => Self::Bits(b"0x", bits as u64, ty.bits() as u8 / 4),
            _ => Self::Integer(ty.signed(bits) as i64),
        }
    }
}

impl Piece for Operand {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Register(register) => register.put(out),
            Self::Integer(number) => number.put(out),
            Self::Bits(prefix, bits, digits) => {
                out.extend_from_slice(prefix);
                out.extend((0..digits).rev().map(|digit| HEXADECIMAL[(bits >> (4 * digit)) as usize & 15]));
            }
        }
    }
}

/// A register's name, spelled once: registers are most of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Register {
    text: [u8; 15],
    length: u8,
}

impl Register {
    pub fn new(class: Class, number: u32) -> Self {
        let (prefix, mut text) = (Class::SPELLINGS[class as usize].1.as_bytes(), [0; 15]);
        // Each prefix is `%` and one or two letters.
        text[..3].copy_from_slice(&[b'%', prefix[1], prefix[prefix.len() - 1]]);
        let (length, mut rest) = (prefix.len() + 1 + number.max(1).ilog10() as usize, number);
        for digit in text[prefix.len()..length].iter_mut().rev() {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        Self { text, length: length as u8 }
    }
}

impl Piece for Register {
    /// A copy of fixed length that is then cut short needs no call of `memcpy`.
    #[inline(always)]
    fn put(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.length);
        out.extend_from_slice(&self.text);
        out.truncate(end);
    }
}

/// A type's qualifier, as an instruction that reads it as plain bits writes it.
#[inline]
pub(super) fn as_bits(ty: Type) -> &'static str {
    match ty.bits() {
        1 => ".pred",
        8 => ".b8",
        16 => ".b16",
        32 => ".b32",
        _ => ".b64",
    }
}

/// A type's qualifier, as an instruction that reads it as a number writes it.
#[inline]
pub(super) fn as_number(ty: Type, sign: Sign) -> &'static str {
    match ty {
        Type::F16 => ".f16",
        Type::F16x2 => ".f16x2",
        Type::BF16 => ".bf16",
        Type::BF16x2 => ".bf16x2",
        Type::F32 => ".f32",
        Type::F64 => ".f64",
        _ => {
            let names =
                if sign == Sign::Signed { [".s8", ".s16", ".s32", ".s64"] } else { [".u8", ".u16", ".u32", ".u64"] };
            names[ty.bytes().next_power_of_two().ilog2() as usize]
        }
    }
}

/// A type's qualifier, as an instruction that only moves it writes it.
#[inline]
pub(super) fn as_moved(ty: Type) -> &'static str {
    match Class::of(ty) {
        Class::Predicate | Class::Half | Class::Pair => as_bits(ty),
        _ => as_number(ty, Sign::Unsigned),
    }
}
