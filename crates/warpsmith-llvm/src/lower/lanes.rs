//! Holds the lanes of vectors and aggregates, so that a chain of insertions costs O(1) a link.
//!
//! An insertion takes over the old value's storage, and leaves a note of how to get the old value back (Baker's
//! shallow binding). Few old values are ever read again.

use std::ops::Range;

use warpsmith_ir::Value;

#[derive(Clone, Copy)]
pub(super) struct Version(u32);

impl Version {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone)]
enum State {
    Stored(Range<u32>),
    /// Like `newer`, but with the `saved` lanes from lane `at` on.
    Superseded {
        newer: Version,
        at: u32,
        saved: Range<u32>,
    },
}

pub(super) struct LaneStore {
    versions: Vec<State>,
    pool: Vec<Value>,
    /// How many insertions have been undone.
    undone: usize,
}

impl Default for LaneStore {
    fn default() -> Self {
        Self { versions: vec![State::Stored(0..0)], pool: Vec::new(), undone: 0 }
    }
}

fn wide(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl LaneStore {
    /// A measure of the time and memory spent since [`Self::clear`].
    pub fn steps(&self) -> usize {
        self.pool.len() + self.undone
    }

    pub fn clear(&mut self) {
        self.versions.truncate(1);
        self.pool.clear();
        self.undone = 0;
    }

    fn push(&mut self, lanes: Range<u32>) -> Version {
        self.versions.push(State::Stored(lanes));
        Version(self.versions.len() as u32 - 1)
    }

    fn duplicate(&mut self, lanes: Range<u32>) -> Range<u32> {
        let start = self.pool.len() as u32;
        self.pool.extend_from_within(wide(&lanes));
        start..self.pool.len() as u32
    }

    pub fn add(&mut self, lanes: &[Value]) -> Version {
        let start = self.pool.len() as u32;
        self.pool.extend_from_slice(lanes);
        self.push(start..self.pool.len() as u32)
    }

    #[inline]
    pub fn get(&mut self, version: Version) -> &[Value] {
        let range = self.storage(version);
        &self.pool[wide(&range)]
    }

    /// `version` with `lanes` in place of those from lane `at` on.
    #[inline(always)]
    pub fn insert(&mut self, version: Version, at: u32, lanes: &[Value]) -> Version {
        let storage = self.storage(version);
        let start = self.pool.len() as u32;
        for (index, &lane) in ((storage.start + at) as usize..).zip(lanes) {
            let old = std::mem::replace(&mut self.pool[index], lane);
            self.pool.push(old);
        }
        let saved = start..self.pool.len() as u32;
        let newer = self.push(storage);
        self.versions[version.0 as usize] = State::Superseded { newer, at, saved };
        newer
    }

    #[inline(always)]
    fn storage(&mut self, version: Version) -> Range<u32> {
        match &self.versions[version.0 as usize] {
            State::Stored(range) => range.clone(),
            State::Superseded { .. } => self.restore(version),
        }
    }

    #[inline(never)]
    fn restore(&mut self, version: Version) -> Range<u32> {
        let mut undo = Vec::new();
        let mut newest = version;
        while let State::Superseded { newer, at, saved } = self.versions[newest.0 as usize].clone() {
            undo.push((at, saved));
            newest = newer;
        }
        self.undone += undo.len();
        let newest = self.storage(newest);
        let copy = self.duplicate(newest);
        for (at, saved) in undo.iter().rev() {
            self.pool.copy_within(wide(saved), (copy.start + at) as usize);
        }
        self.versions[version.0 as usize] = State::Stored(copy.clone());
        copy
    }
}
