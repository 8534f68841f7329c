//! The lanes of a warp.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

pub const WARP_SIZE: usize = 32;

/// One register across a warp.
pub type Row = [u64; WARP_SIZE];

/// A set of lanes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Lanes(pub u32);

impl Lanes {
    pub const NONE: Lanes = Lanes(0);
    pub const ALL: Lanes = Lanes(u32::MAX);

    /// The lanes below `count`.
    pub fn below(count: usize) -> Self {
        Lanes(super::low_bits(count.min(WARP_SIZE) as u32) as u32)
    }

    /// The lanes in which a predicate register is true.
    #[inline]
    pub fn where_true(row: &Row) -> Self {
        Lanes(row.iter().enumerate().fold(0, |bits, (lane, &value)| bits | (value as u32 & 1) << lane))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn contains(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// The lowest lane of a set that is not empty.
    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize % WARP_SIZE
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lane = (!self.is_empty()).then(|| self.first());
            self.0 &= self.0.wrapping_sub(1);
            lane
        })
    }

    #[must_use]
    pub fn filter(self, keep: impl Fn(usize) -> bool) -> Self {
        Lanes(self.iter().fold(0, |bits, lane| bits | u32::from(keep(lane)) << lane))
    }

    /// Splits the set into parts on which `key` is the same.
    pub fn split_by<K: PartialEq>(mut self, key: impl Fn(usize) -> K) -> impl Iterator<Item = (K, Lanes)> {
        std::iter::from_fn(move || {
            let shared = (!self.is_empty()).then(|| key(self.first()))?;
            let part = self.filter(|lane| key(lane) == shared);
            self -= part;
            Some((shared, part))
        })
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Lanes(self.0 & other.0)
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Lanes(self.0 | other.0)
    }
}

impl BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Sub for Lanes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Lanes(self.0 & !other.0)
    }
}

impl SubAssign for Lanes {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
