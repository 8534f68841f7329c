//! Integers of up to 64 bits, and the bit-field operations of GPUs.
//!
//! A value travels as its bits, with zeroes above its width.

/// A mask of the lowest `count` bits.
#[inline]
pub const fn low_bits(count: u32) -> u64 {
    if count >= u64::BITS { u64::MAX } else { (1 << count) - 1 }
}

/// An integer type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
}

impl Int {
    pub const fn signed(bits: u32) -> Self {
        Int { bits, signed: true }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Int { bits, signed: false }
    }

    /// The number that the low bits of `raw` stand for.
    #[inline]
    pub fn value(self, raw: u64) -> i128 {
        let unused = u64::BITS - self.bits;
        if self.signed { ((raw << unused) as i64 >> unused).into() } else { (raw << unused >> unused).into() }
    }

    #[inline]
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (u64::BITS - self.bits)
    }

    pub fn saturate(self, value: i128) -> u64 {
        let least = if self.signed { -1 << (self.bits - 1) } else { 0 };
        self.wrap(value.clamp(least, least + i128::from(low_bits(self.bits))))
    }

    /// The upper half of the double-width product.
    #[inline]
    pub fn mul_high(self, a: u64, b: u64) -> u64 {
        self.wrap(self.value(a).wrapping_mul(self.value(b)) >> self.bits)
    }

    /// The field of `length` bits from `start`, cut off at the top of `x` and extended by the type's sign.
    pub fn extract(self, x: u64, start: u32, length: u32) -> u64 {
        let shifted = self.value(x) >> start.min(self.bits);
        if length == 0 { 0 } else { self.wrap(Int { bits: length.min(self.bits), ..self }.value(shifted as u64)) }
    }

    /// `into`, with the low `length` bits of `field` put at `start`.
    pub fn insert(self, field: u64, into: u64, start: u32, length: u32) -> u64 {
        let mask = low_bits(length).unbounded_shl(start) & low_bits(self.bits);
        into & !mask | field.unbounded_shl(start) & mask
    }

    /// The position of the highest bit that differs from the sign.
    pub fn highest_bit(self, x: u64) -> Option<u32> {
        let value = self.value(x);
        if value < 0 { !value } else { value }.checked_ilog2()
    }

    pub fn leading_zeros(self, x: u64) -> u64 {
        (x.leading_zeros() - (u64::BITS - self.bits)).into()
    }

    pub fn reverse_bits(self, x: u64) -> u64 {
        x.reverse_bits() >> (u64::BITS - self.bits)
    }
}

/// Picks four of the eight bytes of `high:low`, each by a nibble whose top bit asks for the byte's sign instead.
pub fn permute_bytes(low: u64, high: u64, selectors: u64) -> u64 {
    let bytes = (high << 32 | low).to_le_bytes();
    (0..4).fold(0, |result, index| {
        let selector = selectors >> (4 * index);
        let byte = bytes[selector as usize & 7];
        let byte = if selector & 8 == 0 { byte } else { (byte.cast_signed() >> 7).cast_unsigned() };
        result | u64::from(byte) << (8 * index)
    })
}

/// The bitwise function of three operands that has this truth table, indexed by `a:b:c`.
pub fn look_up_bits(a: u64, b: u64, c: u64, table: u64) -> u64 {
    let literal = |operand: u64, positive: u64| if positive != 0 { operand } else { !operand };
    let minterm = |row: u64| literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1);
    (0..8).filter(|row| table >> row & 1 != 0).fold(0, |result, row| result | minterm(row))
}

/// A counter that starts again at 0 after `limit`.
pub fn increment_wrapping(count: u64, limit: u64) -> u64 {
    if count >= limit { 0 } else { count + 1 }
}

/// A counter that starts again at `limit` after 0.
pub fn decrement_wrapping(count: u64, limit: u64) -> u64 {
    if count == 0 || count > limit { limit } else { count - 1 }
}

/// Applies an operation to the low and to the high 16 bits of its operands.
#[inline]
pub fn on_halves<const N: usize>(operands: [u64; N], operation: impl Fn([u64; N]) -> u64) -> u64 {
    operation(operands.map(|x| x & 0xffff)) | operation(operands.map(|x| x >> 16)) << 16
}
