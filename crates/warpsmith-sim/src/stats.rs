//! What a launch executed and moved.

use std::fmt;

use crate::Space;

/// A kind of instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Float,
    Compare,
    Convert,
    Move,
    Load,
    Store,
    Atomic,
    Branch,
    Call,
    /// Barriers and fences.
    Barrier,
    CrossLane,
    Matrix,
}

const KINDS: [(Kind, &str); 13] = [
    (Kind::Integer, "integer"),
    (Kind::Float, "float"),
    (Kind::Compare, "compare"),
    (Kind::Convert, "convert"),
    (Kind::Move, "move"),
    (Kind::Load, "load"),
    (Kind::Store, "store"),
    (Kind::Atomic, "atomic"),
    (Kind::Branch, "branch"),
    (Kind::Call, "call"),
    (Kind::Barrier, "barrier"),
    (Kind::CrossLane, "cross-lane"),
    (Kind::Matrix, "matrix"),
];

/// Bytes moved in one address space. An atomic operation both reads and writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traffic {
    pub read: u64,
    pub written: u64,
}

/// The counts of one simulated launch. A thread whose guard predicate is false still counts as executing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stats {
    by_warps: [u64; KINDS.len()],
    by_threads: [u64; KINDS.len()],
    pub(crate) traffic: [Traffic; Space::CONCRETE.len()],
    pub(crate) estimated_cycles: u64,
}

impl Stats {
    #[inline]
    pub(crate) fn count(&mut self, kind: Kind, threads: u32) {
        self.by_warps[kind as usize] += 1;
        self.by_threads[kind as usize] += u64::from(threads);
    }

    /// Instructions of one kind, counted once for each thread.
    pub fn executed(&self, kind: Kind) -> u64 {
        self.by_threads[kind as usize]
    }

    /// All instructions, counted once for each thread.
    pub fn thread_instructions(&self) -> u64 {
        self.by_threads.iter().sum()
    }

    /// All instructions, counted once each time that a warp issues them.
    pub fn warp_instructions(&self) -> u64 {
        self.by_warps.iter().sum()
    }

    /// For AMD code, a rough estimate of the cycles that each wave would take alone on a SIMD, summed over the waves.
    pub fn estimated_cycles(&self) -> Option<u64> {
        Some(self.estimated_cycles).filter(|&cycles| cycles > 0)
    }

    /// An access through a generic pointer counts in the space that it reaches.
    pub fn traffic(&self, space: Space) -> Traffic {
        self.traffic.get(space as usize).copied().unwrap_or_default()
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut row = |name: &str, left: &dyn fmt::Display, right: &dyn fmt::Display| {
            writeln!(f, "{name:<14}{left:>16}{right:>16}")
        };
        row("instructions", &"by threads", &"by warps")?;
        for (kind, name) in KINDS.into_iter().filter(|&(kind, _)| self.executed(kind) > 0) {
            row(&format!("  {name}"), &self.executed(kind), &self.by_warps[kind as usize])?;
        }
        row("  total", &self.thread_instructions(), &self.warp_instructions())?;
        self.estimated_cycles().map_or(Ok(()), |cycles| row("cycles", &"estimated", &cycles))?;
        row("bytes", &"read", &"written")?;
        Space::CONCRETE.into_iter().try_for_each(|space| {
            let Traffic { read, written } = self.traffic(space);
            row(&format!("  {space}"), &read, &written)
        })
    }
}
