//! The three memories of a wave, and how addresses select them.

use warpsmith_amdisa::{Features, Generation, Operand};

use super::dispatch::Dispatch;
use super::wave::{LANES, Wave};
use super::{Outcome, fault};
use crate::error::counted;
use crate::memory::{Intent, Memory, Request, Stack, junk};
use crate::{FaultKind, Space, Traffic};

/// The flat addresses of LDS and of the lane's own scratch memory. Each takes 4 GiB.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;
/// Where buffer instructions find scratch memory: this far into the queue's area, which has this address.
pub const SCRATCH_OFFSET: u32 = 0x4000;
pub const SCRATCH_BASE: u64 = (0x7a00 << 32) - 0x8000;

/// One lane's address, once its memory is known.
#[derive(Clone, Copy)]
pub enum Address {
    Global(u64),
    Lds(u32),
    Scratch { lane: usize, offset: u32 },
}

pub struct Spaces<'a> {
    dispatch: &'a Dispatch<'a>,
    global: Memory<'a>,
    /// The global memory's interface wants one; scratch memory is the waves' own.
    no_stack: Stack,
    lds: Vec<u8>,
    pub traffic: [Traffic; Space::CONCRETE.len()],
}

impl<'a> Spaces<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>, global: Memory<'a>) -> Self {
        let lds = vec![0; dispatch.lds_bytes as usize];
        Spaces { dispatch, global, no_stack: Stack::default(), lds, traffic: Default::default() }
    }

    pub fn start_work_group(&mut self) {
        junk::fill(&mut self.lds);
    }

    pub fn flat(&self, wave: &Wave, lane: usize, address: u64) -> Outcome<Address> {
        Ok(match address & !u64::from(u32::MAX) {
            SHARED_APERTURE => Address::Lds(address as u32),
            PRIVATE_APERTURE => {
                self.check_flat_scratch(wave)?;
                Address::Scratch { lane, offset: address as u32 }
            }
            _ => Address::Global(address),
        })
    }

    /// Flat and scratch instructions find a wave's memory through `flat_scratch`.
    pub fn check_flat_scratch(&self, wave: &Wave) -> Outcome {
        let offset = u64::from(SCRATCH_OFFSET + self.dispatch.wave_scratch_offset(wave.index));
        // Before gfx9 it holds a lane's size, and the wave's offset in units of 256 bytes.
        let expected = if wave.gpu.generation < Generation::Gfx9 {
            offset >> 8 << 32 | u64::from(self.dispatch.scratch_bytes)
        } else {
            SCRATCH_BASE + offset
        };
        if wave.gpu.has(Features::ARCHITECTED_SCRATCH) || wave.scalar(Operand::FLAT_SCRATCH, 2) == expected {
            return Ok(());
        }
        fault(FaultKind::Undefined, "a flat access to scratch memory before `flat_scratch` is set up")
    }

    /// An address that a swizzled buffer gives. A wave's scratch memory interleaves its lanes' dwords.
    pub fn swizzled(&self, wave: &Wave, address: u64) -> Address {
        let start = SCRATCH_BASE + u64::from(SCRATCH_OFFSET + self.dispatch.wave_scratch_offset(wave.index));
        let (offset, row) = (address.wrapping_sub(start) as i64, 4 * wave.size() as i64);
        if i32::try_from(offset.div_euclid(row) * 4).is_err() {
            return Address::Global(address);
        }
        let within = offset.rem_euclid(row);
        Address::Scratch { lane: within as usize / 4, offset: (offset.div_euclid(row) * 4 + within % 4) as u32 }
    }

    /// For the instructions that have their address in m0, and so no limit there.
    pub fn lds_dword(&mut self, offset: u32) -> Outcome<&mut [u8; 4]> {
        within("LDS", offset, 4, self.dispatch.lds_bytes)?;
        match self.lds.as_chunks_mut().0.get_mut(offset as usize / 4) {
            Some(dword) if offset.is_multiple_of(4) => Ok(dword),
            _ => fault(FaultKind::Misaligned, format!("misaligned access of 4 bytes at offset {offset} of LDS")),
        }
    }

    /// The bytes that an access reaches.
    #[inline]
    pub fn bytes<'s>(
        &'s mut self,
        wave: &'s mut Wave,
        at: Address,
        size: usize,
        intent: Intent,
    ) -> Outcome<&'s mut [u8]> {
        let space = match at {
            Address::Global(address) => self.dispatch.read_only(address).unwrap_or(Space::Global),
            Address::Lds(_) => Space::Shared,
            Address::Scratch { .. } => Space::Local,
        };
        let traffic = &mut self.traffic[space as usize];
        traffic.read += if intent != Intent::Write { size as u64 } else { 0 };
        traffic.written += if intent != Intent::Read { size as u64 } else { 0 };
        let natural = size.next_power_of_two() as u32;
        match at {
            Address::Global(_) if space != Space::Global && intent != Intent::Read => {
                fault(FaultKind::Forbidden, format!("forbidden write to {space} memory"))
            }
            Address::Global(address) => {
                let align = if intent == Intent::Atomic { natural } else { 1 };
                let request = Request { space: Space::Global, intent, size, align };
                Ok(self.global.access(&mut self.no_stack, &request, address)?.0)
            }
            Address::Lds(offset) => {
                within("LDS", offset, size, self.dispatch.lds_bytes)?;
                if wave.gpu.has(Features::LDS_NEEDS_M0) {
                    within("the LDS that m0 allows", offset, size, wave.scalar(Operand::M0, 1) as u32)?;
                }
                if (intent == Intent::Atomic || wave.gpu.generation <= Generation::Gfx8) && offset % natural != 0 {
                    return fault(
                        FaultKind::Misaligned,
                        format!("misaligned access of {size} bytes at offset {offset} of LDS"),
                    );
                }
                Ok(&mut self.lds[offset as usize..][..size])
            }
            Address::Scratch { .. } if intent == Intent::Atomic => {
                fault(FaultKind::Forbidden, "an atomic update of scratch memory")
            }
            Address::Scratch { lane, offset } => {
                // Scratch memory is handed out in whole dwords.
                within("the declared scratch memory", offset, size, self.dispatch.scratch_bytes.next_multiple_of(4))?;
                wave.scratch.resize(LANES, Vec::new());
                let (bytes, end) = (&mut wave.scratch[lane], offset as usize + size);
                let touched = bytes.len();
                if touched < end {
                    bytes.resize(end.next_power_of_two(), 0);
                    junk::fill(&mut bytes[touched..]);
                }
                Ok(&mut bytes[offset as usize..end])
            }
        }
    }
}

#[inline]
fn within(memory: &str, offset: u32, size: usize, limit: u32) -> Outcome {
    if u64::from(offset) + size as u64 <= limit.into() {
        return Ok(());
    }
    let (size, offset, limit) = (counted(size as u64, "byte"), offset as i32, counted(limit, "byte"));
    fault(
        FaultKind::OutOfBounds,
        format!("out-of-bounds access of {size} at offset {offset} of {memory}, which has {limit}"),
    )
}
