//! Bit fields that move in either direction, so that each layout is written down once.

use crate::{Options, Select, SystemSgprs, Unused, UserSgprs};

/// The position of the lowest bit, and the number of bits.
#[derive(Clone, Copy)]
pub(crate) struct Field(pub u32, pub u32);

impl Field {
    pub const fn bit(position: u32) -> Field {
        Field(position, 1)
    }
}

/// Up to 128 bits. With `READ`, each method fills its argument from a field; without, the field from the argument.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bits<const READ: bool>(pub u128);

impl<const READ: bool> Bits<READ> {
    #[inline(always)]
    pub fn get(&self, Field(position, width): Field) -> u32 {
        (self.0 >> position) as u32 & u32::MAX >> (32 - width)
    }

    #[inline(always)]
    pub fn number<T: Number>(&mut self, field @ Field(position, width): Field, value: &mut T) {
        if READ {
            *value = T::from_bits(self.get(field));
        } else {
            self.0 |= u128::from(value.to_bits() & u32::MAX >> (32 - width)) << position;
        }
    }

    /// Bits that are written, and ignored when reading.
    #[inline(always)]
    pub fn fixed(&mut self, field: Field, mut value: u32) {
        self.number(field, &mut value);
    }

    /// The bits of `value` from `first` on.
    #[inline(always)]
    pub fn part(&mut self, field @ Field(_, width): Field, value: &mut u8, first: u32) {
        let mut part = *value >> first;
        self.number(field, &mut part);
        if READ {
            *value = *value & !(((1 << width) - 1) << first) | part << first;
        }
    }

    #[inline(always)]
    pub fn signed(&mut self, field @ Field(_, width): Field, value: &mut u32) {
        self.number(field, value);
        if READ {
            *value = ((*value << (32 - width)) as i32 >> (32 - width)) as u32;
        }
    }

    #[inline(always)]
    pub fn option(&mut self, position: u32, options: &mut Options, option: Options) {
        let mut set = options.contains(option);
        self.number(Field::bit(position), &mut set);
        options.set(option, set);
    }
}

/// What a field can hold.
pub(crate) trait Number: Copy {
    fn to_bits(self) -> u32;
    fn from_bits(bits: u32) -> Self;
}

macro_rules! numbers {
    ($($ty:ty: |$value:ident| $to:expr, |$bits:ident| $from:expr;)*) => {$(
        impl Number for $ty {
            fn to_bits(self) -> u32 {
                let $value = self;
                $to
            }

            fn from_bits($bits: u32) -> Self {
                $from
            }
        }
    )*};
}

// A reserved selector reads as the default, and the decoder then finds that it does not encode back.
numbers! {
    bool: |value| value.into(), |bits| bits != 0;
    u8: |value| value.into(), |bits| bits as u8;
    u16: |value| value.into(), |bits| bits as u16;
    u32: |value| value, |bits| bits;
    Select: |value| value as u32, |bits| Select::ALL.get(bits as usize).copied().unwrap_or_default();
    Unused: |value| value as u32, |bits| Unused::ALL.get(bits as usize).copied().unwrap_or_default();
    UserSgprs: |value| value.bits().into(), |bits| UserSgprs::from_bits_truncate(bits as u8);
    SystemSgprs: |value| value.bits().into(), |bits| SystemSgprs::from_bits_truncate(bits as u8);
}
