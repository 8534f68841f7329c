//! Estimates how many registers are to spare at each instruction, taking each to live from its first write to its last
//! read, and through the loops that it is read in.

use warpsmith_amdisa::Gpu;

use crate::abi::Budget;
use crate::mir::{Bank, Code, Op, Reg};

/// What alignment and gaps are likely to waste in each bank, besides a sixteenth.
const MARGINS: [u16; 2] = [12, 2];
/// With so many vector registers, few waves are there to hide a load. Some room to do so is then worth one of them.
const FEW_WAVES: i32 = 128;
/// A few more spills cost less than waiting for each load on its own.
const SPARE_AMID_SPILLS: i32 = 8;
const ADDRESSABLE_VGPRS: u16 = 256;
/// A life is extended through no more loops than this, which keeps the estimate linear.
const MOST_LOOPS: usize = 8;

#[derive(Clone, Copy)]
struct Life {
    first_write: u32,
    last_write: u32,
    last_read: u32,
}

pub(super) struct Pressure {
    /// By register.
    lives: Vec<Life>,
    /// Behind each instruction, by bank.
    busy: Vec<[i32; 2]>,
    /// As many as cost no wave more than the function's own peak does.
    most: [i32; 2],
    least_spare: [i32; 2],
}

impl Pressure {
    pub fn of(code: &Code, gpu: Gpu, budget: Budget) -> Self {
        let mut lives = vec![Life { first_write: u32::MAX, last_write: 0, last_read: 0 }; code.register_count()];
        let (mut starts, mut loops, mut block_start) = (vec![None; code.label_count()], Vec::new(), 0);
        for (inst, index) in code.insts.iter().zip(0..) {
            match inst.op {
                Op::Label(label) => (starts[label.0 as usize], block_start) = (Some(index), index),
                Op::Branch(_, target) if let Some(start) = starts[target.0 as usize] => loops.push((start, index)),
                _ => {}
            }
            inst.each_read(|register, _| lives[register.index()].last_read = index);
            inst.each_written(|register, bank| {
                let life = &mut lives[register.index()];
                // What other lanes left for a phi in an earlier block takes no room from these.
                let starts_anew = bank == Bank::Vector && life.last_read == 0 && life.last_write < block_start;
                life.first_write = if starts_anew { index } else { life.first_write.min(index) };
                life.last_write = index;
            });
        }
        loops.sort_unstable();
        let mut busy = vec![[0; 2]; code.insts.len() + 1];
        for regs in code.tuples.values().map(|tuple| tuple.regs) {
            for life in lives[regs.indices()].iter_mut().filter(|life| life.first_write < life.last_read) {
                if life.last_write < life.last_read {
                    life.last_read = end_of_loops(&loops, life.first_write, life.last_read);
                }
                busy[life.first_write as usize][regs.bank as usize] += 1;
                busy[life.last_read as usize][regs.bank as usize] -= 1;
            }
        }
        let (mut now, mut peak) = ([0; 2], [0; 2]);
        for here in &mut busy {
            now = [now[0] + here[0], now[1] + here[1]];
            (*here, peak) = (now, [peak[0].max(now[0]), peak[1].max(now[1])]);
        }
        let spills = peak[1] > ADDRESSABLE_VGPRS.into() && budget.vgprs >= ADDRESSABLE_VGPRS;
        peak[1] += if peak[1] >= FEW_WAVES { peak[1] / 14 } else { 0 };
        let ceilings = budget.rounded_up(gpu, peak.map(|count| u16::try_from(count).unwrap_or(u16::MAX)));
        let most = [0, 1].map(|bank| (ceilings[bank] - ceilings[bank] / 16).saturating_sub(MARGINS[bank]).into());
        Self { lives, busy, most, least_spare: [0, if spills { SPARE_AMID_SPILLS } else { 0 }] }
    }

    /// By bank, behind the instruction.
    #[inline]
    pub fn spare(&self, index: usize) -> [i16; 2] {
        [0, 1].map(|bank| (self.most[bank] - self.busy[index][bank]).max(self.least_spare[bank]) as i16)
    }

    #[inline]
    pub fn starts_at(&self, register: Reg, index: usize) -> bool {
        self.lives[register.index()].first_write as usize == index && register.is_virtual()
    }

    #[inline]
    pub fn ends_at(&self, register: Reg, index: usize) -> bool {
        self.lives[register.index()].last_read as usize == index && register.is_virtual()
    }
}

/// Where a life ends, given the last few loops that start within it. `loops` are sorted.
#[inline]
fn end_of_loops(loops: &[(u32, u32)], start: u32, end: u32) -> u32 {
    let earlier = loops[..loops.partition_point(|&(first, _)| first <= end)].iter().rev().take(MOST_LOOPS);
    earlier.take_while(|&&(first, _)| first > start).map(|&(_, last)| last).fold(end, u32::max)
}
