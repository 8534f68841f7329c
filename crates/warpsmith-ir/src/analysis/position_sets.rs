//! Sets of numbers as binary tries that share all equal parts, so that sets which differ in few members are cheap to
//! keep and to unite, however large they are.

use rustc_hash::FxHashMap;

const LEAF_BITS: u32 = u64::BITS.ilog2();

/// At height zero a bit for each member, and above it the number of a pair of halves. Zero is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Set(u64);

pub(super) struct Sets {
    height: u32,
    pairs: Vec<[Set; 2]>,
    numbers: FxHashMap<[Set; 2], Set>,
}

impl Sets {
    /// For members below `bound`.
    pub fn new(bound: usize) -> Self {
        let (height, empty) = (bound.next_power_of_two().ilog2().saturating_sub(LEAF_BITS), Default::default());
        Self { height, pairs: vec![empty], numbers: FxHashMap::from_iter([(empty, Set(0))]) }
    }

    pub fn least(&self, mut set: Set) -> Option<u32> {
        let mut leaf = 0;
        for _ in 0..self.height {
            let [low, high] = self.pairs[set.0 as usize];
            (leaf, set) = if low == Set(0) { (2 * leaf + 1, high) } else { (2 * leaf, low) };
        }
        (set != Set(0)).then(|| leaf << LEAF_BITS | set.0.trailing_zeros())
    }

    pub fn with(&mut self, set: Set, member: u32) -> Set {
        self.put(self.height, set, member, true)
    }

    pub fn without(&mut self, set: Set, member: u32) -> Set {
        self.put(self.height, set, member, false)
    }

    pub fn union(&mut self, a: Set, b: Set) -> Set {
        self.unite(self.height, a, b)
    }

    fn join(&mut self, pair: [Set; 2]) -> Set {
        *self.numbers.entry(pair).or_insert_with(|| {
            self.pairs.push(pair);
            Set(self.pairs.len() as u64 - 1)
        })
    }

    fn put(&mut self, height: u32, set: Set, member: u32, is_in: bool) -> Set {
        let Some(below) = height.checked_sub(1) else {
            let bit = member % u64::BITS;
            return Set(set.0 & !(1 << bit) | u64::from(is_in) << bit);
        };
        let (mut pair, side) = (self.pairs[set.0 as usize], (member >> (LEAF_BITS + below)) as usize % 2);
        let old = pair[side];
        pair[side] = self.put(below, old, member, is_in);
        if pair[side] == old { set } else { self.join(pair) }
    }

    fn unite(&mut self, height: u32, a: Set, b: Set) -> Set {
        if height == 0 || a == b || a == Set(0) || b == Set(0) {
            return Set(a.0 | b.0);
        }
        let [a, b] = [a, b].map(|set| self.pairs[set.0 as usize]);
        let pair = [0, 1].map(|side| self.unite(height - 1, a[side], b[side]));
        self.join(pair)
    }
}
