//! Which physical registers of a bank are taken at each point of the code.

use super::liveness::Span;

/// Points are summarised in pages of this many, so that a long span costs little.
const PAGE: u32 = 16;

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
        Self {
            points: vec![RegisterSet::default(); points],
            pages: vec![Page::default(); points.div_ceil(PAGE as usize)],
        }
    }

    #[inline]
    pub fn take(&mut self, index: u16, span: Span) {
        for (page, points) in pieces(span) {
            self.pages[page].somewhere.insert(index);
            match points.len() as u32 {
                PAGE => self.pages[page].throughout.insert(index),
                _ => self.points[points].iter_mut().for_each(|point| point.insert(index)),
            }
        }
    }

    /// Adds those that are taken anywhere in the span.
    #[inline]
    pub fn collect(&self, span: Span, taken: &mut RegisterSet) {
        for (page, points) in pieces(span) {
            if points.len() as u32 == PAGE {
                taken.add(&self.pages[page].somewhere);
            } else {
                taken.add(&self.pages[page].throughout);
                self.points[points].iter().for_each(|point| taken.add(point));
            }
        }
    }
}

/// The pages that a span touches, each with the span's points in it.
#[inline]
fn pieces(span: Span) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    (span.start / PAGE..span.end.div_ceil(PAGE)).map(move |page| {
        (page as usize, span.start.max(page * PAGE) as usize..span.end.min((page + 1) * PAGE) as usize)
    })
}
