//! Which physical registers of a bank are taken at each point of the code.

use std::ops::Range;

use super::liveness::Span;

/// Points are summarised in pages of this many, so that a long span costs little.
const PAGE: usize = 8;

/// A set of the 256 registers that an instruction can name.
#[derive(Clone, Copy, Default)]
pub(super) struct RegisterSet([u64; 4]);

impl RegisterSet {
    #[inline]
    pub fn insert(&mut self, index: u16) {
        self.0[usize::from(index / 64)] |= 1 << (index % 64);
    }

    pub fn contains(&self, index: u16) -> bool {
        self.0[usize::from(index / 64)] >> (index % 64) & 1 == 1
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        (0..4).for_each(|word| self.0[word] |= other.0[word]);
    }

    /// With each index less by `distance`, which is below 64.
    #[inline]
    pub fn lowered(self, distance: u16) -> Self {
        let word = |index: usize| u128::from(self.0.get(index).copied().unwrap_or(0));
        Self(std::array::from_fn(|index| ((word(index + 1) << 64 | word(index)) >> distance) as u64))
    }

    /// The lowest multiple of `align` that is not in the set.
    #[inline]
    pub fn first_gap(&self, align: u16) -> Option<u16> {
        let multiples = u64::MAX / ((1 << align) - 1);
        let gaps = self.0.iter().map(|word| !word & multiples).zip(0..).find(|&(gaps, _)| gaps != 0);
        gaps.map(|(gaps, word)| 64 * word + gaps.trailing_zeros() as u16)
    }
}

#[derive(Clone, Copy, Default)]
struct Page {
    somewhere: RegisterSet,
    /// Taken at every point of the page, and not noted at those.
    throughout: RegisterSet,
}

pub(super) struct Occupancy {
    points: Vec<RegisterSet>,
    pages: Vec<Page>,
}

impl Occupancy {
    pub fn new(points: usize) -> Self {
        Self { points: vec![RegisterSet::default(); points], pages: vec![Page::default(); points.div_ceil(PAGE)] }
    }

    #[inline]
    pub fn take(&mut self, index: u16, span: Span) {
        let (pages, ends) = pieces(span);
        for page in &mut self.pages[pages] {
            page.somewhere.insert(index);
            page.throughout.insert(index);
        }
        for points in ends.into_iter().filter(|points| !points.is_empty()) {
            self.pages[points.start / PAGE].somewhere.insert(index);
            self.points[points].iter_mut().for_each(|point| point.insert(index));
        }
    }

    /// Adds those that are taken anywhere in the span.
    #[inline]
    pub fn collect(&self, span: Span, taken: &mut RegisterSet) {
        let (pages, ends) = pieces(span);
        self.pages[pages].iter().for_each(|page| taken.add(&page.somewhere));
        for points in ends.into_iter().filter(|points| !points.is_empty()) {
            taken.add(&self.pages[points.start / PAGE].throughout);
            self.points[points].iter().for_each(|point| taken.add(point));
        }
    }
}

/// The pages that a span fills, and its points in the page before and in the page behind them.
#[inline]
fn pieces(span: Span) -> (Range<usize>, [Range<usize>; 2]) {
    let (start, end) = (span.start as usize, span.end as usize);
    match (start.div_ceil(PAGE), end / PAGE) {
        (first, last) if first > last => (0..0, [start..end, 0..0]),
        (first, last) => (first..last, [start..first * PAGE, last * PAGE..end]),
    }
}
