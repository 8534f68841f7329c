//! One thread's local memory: a stack of objects, each with its own bounds.

use std::ops::Range;

use super::junk;
use super::map::{STACK_BASE, barely_aligned};
use crate::FaultKind;
use crate::error::Problem;

/// Twice what a GPU gives a thread, which leaves room for the gaps.
const LIMIT: u64 = 1 << 20;
const GAP: u64 = 16;

#[derive(Default)]
pub struct Stack {
    /// Starts at `STACK_BASE`, and never shrinks.
    bytes: Vec<u8>,
    objects: Vec<Range<u64>>,
}

impl Stack {
    /// An address above every live object, to be given to `release`.
    pub fn top(&self) -> u64 {
        self.objects.last().map_or(STACK_BASE, |object| object.end)
    }

    /// Frees what was allocated since `top` gave this address.
    pub fn release(&mut self, top: u64) {
        while self.objects.pop_if(|object| object.start > top).is_some() {}
    }

    pub fn allocate(&mut self, size: u64, align: u32) -> Result<u64, Box<Problem>> {
        let start = barely_aligned(self.top() + GAP, align.into());
        let end = start.saturating_add(size);
        if end - STACK_BASE > LIMIT {
            return Err(Problem::new(FaultKind::StackOverflow, "stack overflow: the thread's local memory is full"));
        }
        let span = (start - STACK_BASE) as usize..(end - STACK_BASE) as usize;
        self.bytes.resize(self.bytes.len().max(span.end), 0);
        junk::fill(&mut self.bytes[span]);
        self.objects.push(start..end);
        Ok(start)
    }

    /// The last object that starts at or before this address.
    #[inline]
    pub fn object_near(&self, address: u64) -> Option<&Range<u64>> {
        self.objects[..self.objects.partition_point(|object| object.start <= address)].last()
    }

    #[inline]
    pub fn holds(&self, address: u64, size: usize) -> bool {
        self.object_near(address).is_some_and(|object| address.saturating_add(size as u64) <= object.end)
    }

    /// The bytes of an access that the stack `holds`.
    #[inline]
    pub fn bytes(&mut self, address: u64, size: usize) -> &mut [u8] {
        &mut self.bytes[(address - STACK_BASE) as usize..][..size]
    }
}
