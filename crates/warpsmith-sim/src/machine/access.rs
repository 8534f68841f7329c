//! Memory operations, carried out lane by lane from the lowest.

use std::collections::VecDeque;

use super::code::{Address, MemoryOp, Reg, Span};
use crate::FaultKind;
use crate::arith::{Lanes, Row, WARP_SIZE};
use crate::error::Problem;
use crate::memory::{Intent, Memory, Request, Space, Stack};

const MAX_COPY_BYTES: usize = 16;
/// More than all of shared memory could take.
const MAX_PENDING_COPIES: usize = 1 << 16;

/// What a thread owns besides its registers.
#[derive(Default)]
pub(super) struct Thread {
    pub stack: Stack,
    /// Oldest first.
    copies: VecDeque<PendingCopy>,
    committed_batches: u64,
}

/// An asynchronous copy lands as late as it may, so that a missing wait shows.
struct PendingCopy {
    batch: u64,
    to: u64,
    bytes: [u8; MAX_COPY_BYTES],
    size: usize,
}

pub(super) enum Progress {
    Made,
    /// The lanes may be waiting for another thread to change memory.
    Polled,
}

type Checked<T = ()> = Result<T, Box<Problem>>;

impl MemoryOp {
    /// A failure names its lane.
    pub(super) fn execute(
        &self,
        rows: &mut [Row],
        lanes: Lanes,
        threads: &mut [Thread; WARP_SIZE],
        memory: &mut Memory,
    ) -> Result<Progress, (usize, Box<Problem>)> {
        let mut polled = matches!(self, MemoryOp::Load { polls: true, .. });
        match self {
            MemoryOp::Load { request, address, into, .. } => each(lanes, threads, |lane, thread| {
                let mut bytes = &*memory.access(&mut thread.stack, request, address.of(rows, lane))?.0;
                for &(register, size) in into {
                    rows[register.index()][lane] = read_word(&bytes[..size.into()]);
                    bytes = &bytes[size.into()..];
                }
                Ok(())
            }),
            MemoryOp::Store { request, address, from } => each(lanes, threads, |lane, thread| {
                let mut bytes = memory.access(&mut thread.stack, request, address.of(rows, lane))?.0;
                for &(register, size) in from {
                    write_word(&mut bytes[..size.into()], rows[register.index()][lane]);
                    bytes = &mut bytes[size.into()..];
                }
                Ok(())
            }),
            MemoryOp::Atomic { request, address, old, operands, update } => each(lanes, threads, |lane, thread| {
                let (bytes, space) = memory.access(&mut thread.stack, request, address.of(rows, lane))?;
                let before = read_word(bytes);
                write_word(bytes, update(before, operands.map(|operand| rows[operand.index()][lane]), space));
                polled |= read_word(bytes) == before;
                rows[old.index()][lane] = before;
                Ok(())
            }),
            MemoryOp::WideSwap { request, address, old, expected, new } => each(lanes, threads, |lane, thread| {
                let (low, high) = memory.access(&mut thread.stack, request, address.of(rows, lane))?.0.split_at_mut(8);
                let read = |halves: [Reg; 2]| halves.map(|half| rows[half.index()][lane]);
                let before = [read_word(low), read_word(high)];
                let after = if expected.is_none_or(|expected| read(expected) == before) { read(*new) } else { before };
                [low, high].into_iter().zip(after).for_each(|(bytes, half)| write_word(bytes, half));
                polled |= after == before;
                old.iter().zip(before).for_each(|(register, half)| rows[register.index()][lane] = half);
                Ok(())
            }),
            &MemoryOp::Copy { to, from, length } => each(lanes, threads, |lane, thread| {
                let read = |register: Reg| rows[register.index()][lane];
                let bytes = thread.span(memory, from, Intent::Read, read(from.start), read(length))?.to_vec();
                thread.span(memory, to, Intent::Write, read(to.start), read(length))?.copy_from_slice(&bytes);
                Ok(())
            }),
            &MemoryOp::Fill { to, byte, length } => each(lanes, threads, |lane, thread| {
                let [start, byte, length] = [to.start, byte, length].map(|register| rows[register.index()][lane]);
                thread.span(memory, to, Intent::Write, start, length).map(|bytes| bytes.fill(byte as u8))
            }),
            &MemoryOp::StartCopy { to, from, size, available } => each(lanes, threads, |lane, thread| {
                let [to, from] = [to, from].map(|address: Address| address.of(rows, lane));
                thread.start_copy(memory, to, from, size.into(), rows[available.index()][lane] as usize)
            }),
            MemoryOp::CommitCopies => each(lanes, threads, |_, thread| {
                thread.committed_batches += 1;
                Ok(())
            }),
            &MemoryOp::AwaitCopies(spared) => each(lanes, threads, |_, thread| thread.await_copies(memory, spared)),
            &MemoryOp::Allocate { address, size, align } => each(lanes, threads, |lane, thread| {
                rows[address.index()][lane] = thread.stack.allocate(rows[size.index()][lane], align)?;
                Ok(())
            }),
            MemoryOp::SaveStack(top) => each(lanes, threads, |lane, thread| {
                rows[top.index()][lane] = thread.stack.top();
                Ok(())
            }),
            MemoryOp::RestoreStack(top) => each(lanes, threads, |lane, thread| {
                thread.stack.release(rows[top.index()][lane]);
                Ok(())
            }),
        }?;
        Ok(if polled { Progress::Polled } else { Progress::Made })
    }
}

#[inline]
fn each(
    lanes: Lanes,
    threads: &mut [Thread; WARP_SIZE],
    mut action: impl FnMut(usize, &mut Thread) -> Checked,
) -> Result<(), (usize, Box<Problem>)> {
    lanes.iter().try_for_each(|lane| action(lane, &mut threads[lane]).map_err(|problem| (lane, problem)))
}

/// The usual sizes come first, to spare them a loop.
#[inline]
fn read_word(bytes: &[u8]) -> u64 {
    if let Ok(word) = bytes.try_into() {
        u32::from_le_bytes(word).into()
    } else if let Ok(word) = bytes.try_into() {
        u64::from_le_bytes(word)
    } else {
        bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}

#[inline]
fn write_word(bytes: &mut [u8], word: u64) {
    match bytes.len() {
        4 => bytes.copy_from_slice(&(word as u32).to_le_bytes()),
        8 => bytes.copy_from_slice(&word.to_le_bytes()),
        _ => bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, new)| *byte = new),
    }
}

impl Thread {
    pub fn reset(&mut self) {
        self.stack.release(0);
        self.copies.clear();
    }

    /// An empty span may start anywhere.
    fn span<'m>(
        &'m mut self,
        memory: &'m mut Memory,
        span: Span,
        intent: Intent,
        start: u64,
        length: u64,
    ) -> Checked<&'m mut [u8]> {
        let request = Request { space: span.space, intent, size: length as usize, align: span.align };
        Ok(if length == 0 { &mut [] } else { memory.access(&mut self.stack, &request, start)?.0 })
    }

    fn start_copy(&mut self, memory: &mut Memory, to: u64, from: u64, size: usize, available: usize) -> Checked {
        if available > size || self.copies.len() == MAX_PENDING_COPIES {
            let message = if available > size { "reads more than it writes" } else { "joins too many unfinished ones" };
            return Err(Problem::new(FaultKind::Undefined, format!("an asynchronous copy {message}")));
        }
        let mut bytes = [0; MAX_COPY_BYTES];
        if available > 0 {
            let request = Request { space: Space::Global, intent: Intent::Read, size: available, align: size as u32 };
            bytes[..available].copy_from_slice(memory.access(&mut self.stack, &request, from)?.0);
        }
        // Checked now, while a fault can still name the copy.
        memory.check(&self.stack, &copy_destination(size), to)?;
        self.copies.push_back(PendingCopy { batch: self.committed_batches, to, bytes, size });
        Ok(())
    }

    fn await_copies(&mut self, memory: &mut Memory, spared: u64) -> Checked {
        let first_spared = self.committed_batches.saturating_sub(spared);
        while let Some(PendingCopy { to, bytes, size, .. }) = self.copies.pop_front_if(|copy| copy.batch < first_spared)
        {
            memory.access(&mut self.stack, &copy_destination(size), to)?.0.copy_from_slice(&bytes[..size]);
        }
        Ok(())
    }
}

fn copy_destination(size: usize) -> Request {
    Request { space: Space::Shared, intent: Intent::Write, size, align: size as u32 }
}
