//! What the lanes of a warp compute together: shuffles, votes, matches and reductions.

use super::{Int, Lanes, WARP_SIZE};
use crate::memory::junk;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exchange {
    /// Offers a value, a lane or a distance, and the packed clamp and segment mask.
    Shuffle(Shuffle),
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny,
    MatchAll,
    Reduce(Reduction, Int),
    Elect,
    /// Only waits for the others.
    Meet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// The operands that each lane brings.
pub type Offers = [[u64; 3]; WARP_SIZE];

impl Exchange {
    /// The value and the flag that `lane`, one of `members`, takes away.
    pub fn outcome(self, lane: usize, members: Lanes, offers: &Offers) -> (u64, bool) {
        let [own, operand, packed] = offers[lane];
        let offering = |value| members.filter(|other| offers[other][0] == value);
        let flag = |holds: bool| (holds.into(), holds);
        match self {
            Exchange::Shuffle(mode) => {
                let source = mode.source(lane, operand, packed);
                let from = source.unwrap_or(lane);
                // Reading a lane that takes no part is legal, but its value is undefined.
                (if members.contains(from) { offers[from][0] } else { junk::word(from as u64) >> 32 }, source.is_some())
            }
            Exchange::All => flag(offering(1) == members),
            Exchange::Any => flag(!offering(1).is_empty()),
            Exchange::Uniform => flag(offering(own) == members),
            Exchange::Ballot => (offering(1).0.into(), true),
            Exchange::MatchAny => (offering(own).0.into(), true),
            Exchange::MatchAll if offering(own) == members => (members.0.into(), true),
            Exchange::MatchAll | Exchange::Meet => (0, false),
            Exchange::Reduce(reduction, ty) => {
                let values = members.iter().map(|other| ty.value(offers[other][0]));
                (ty.wrap(values.reduce(|a, b| reduction.apply(a, b)).unwrap_or(0)), true)
            }
            Exchange::Elect => (members.first() as u64, lane == members.first()),
        }
    }
}

impl Shuffle {
    /// The lane to read, unless it lies beyond the clamp.
    fn source(self, lane: usize, operand: u64, packed: u64) -> Option<usize> {
        let [operand, clamp, segment] = [operand, packed, packed >> 8].map(|field| field as usize % WARP_SIZE);
        let bound = lane & segment | clamp & !segment;
        match self {
            Shuffle::Up => lane.checked_sub(operand).filter(|&source| source >= bound),
            Shuffle::Down => Some(lane + operand).filter(|&source| source <= bound),
            Shuffle::Butterfly => Some(lane ^ operand).filter(|&source| source <= bound),
            Shuffle::Index => Some(lane & segment | operand & !segment).filter(|&source| source <= bound),
        }
    }
}

impl Reduction {
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Reduction::Add => a + b,
            Reduction::Min => a.min(b),
            Reduction::Max => a.max(b),
            Reduction::And => a & b,
            Reduction::Or => a | b,
            Reduction::Xor => a ^ b,
        }
    }
}
