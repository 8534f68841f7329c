//! Estimates how long a wave takes when it has a SIMD to itself, so that two schedules can be compared.
//!
//! The model has issue rates, the latencies of arithmetic, and those of memory at the waits. It knows nothing of caches,
//! bank conflicts, barriers or the other waves that hide a stall. Its numbers are round, and no GPU has confirmed them.

use std::collections::VecDeque;

use warpsmith_amdisa::{Flags, Generation, Gpu, Opcode, Operand, Type, Unit};

use super::counters::Queue;
use super::step::Step;

const MEMORY_LATENCY: u64 = 320;
const LDS_LATENCY: u64 = 64;
const SCALAR_MEMORY_LATENCY: u64 = 48;
/// Fetching from the target of a branch.
const JUMP: u64 = 16;
/// Before RDNA a wave gets a turn every four cycles, and by then plain results are there.
const GCN_TURN: u64 = 4;
/// What RDNA's pipelines add to the issue time before a result can be read.
const RDNA_VECTOR_DEPTH: u64 = 4;
const RDNA_SCALAR_DEPTH: u64 = 1;
const MFMA_PASS: u64 = 4;
const WMMA: u64 = 32;

/// What one instruction costs, in cycles.
#[derive(Clone, Copy)]
pub struct Cost {
    /// Until the next may issue.
    issue: u64,
    /// Until its results are there.
    latency: u64,
    /// For how long it keeps the matrix unit from the next product.
    matrix: u64,
}

impl Cost {
    pub fn of(gpu: Gpu, inst: &warpsmith_amdisa::Inst) -> Cost {
        let (info, is_rdna) = (inst.opcode.info(), gpu.generation >= Generation::Gfx10);
        let turn = if is_rdna { 1 } else { GCN_TURN };
        let all_lanes = if is_rdna { u64::from(gpu.wave_size() / 32) } else { GCN_TURN };
        let cost = |issue, depth| Cost { issue, latency: issue + if is_rdna { depth } else { 0 }, matrix: 0 };
        let access = |latency| {
            let words = inst.dst_dwords(gpu, 0).max(inst.src_dwords(gpu, 1)).max(1);
            Cost { issue: turn.max(words.into()), latency, matrix: 0 }
        };
        match info.unit {
            Unit::Scalar if matches!(inst.opcode, Opcode::S_DELAY_ALU | Opcode::S_CLAUSE) => cost(0, 0),
            Unit::Scalar if inst.opcode == Opcode::S_NOP => cost(turn * u64::from(inst.imm % 16 + 1), 0),
            Unit::Scalar => cost(turn, RDNA_SCALAR_DEPTH),
            Unit::Vector if info.has(Flags::MATRIX) && is_rdna => cost(WMMA, RDNA_VECTOR_DEPTH),
            Unit::Vector if info.has(Flags::MATRIX) => {
                let busy = MFMA_PASS * u64::from(inst.passes(gpu));
                Cost { issue: turn, latency: busy, matrix: busy }
            }
            Unit::Vector => cost(all_lanes * slowness(gpu, inst.opcode), RDNA_VECTOR_DEPTH),
            Unit::ScalarMemory => Cost { issue: turn, latency: SCALAR_MEMORY_LATENCY, matrix: 0 },
            Unit::Lds => access(LDS_LATENCY),
            Unit::VectorMemory => access(MEMORY_LATENCY),
        }
    }
}

/// How many times as long as an addition of floats the instruction takes.
fn slowness(gpu: Gpu, opcode: Opcode) -> u64 {
    let (info, is_for_servers) = (opcode.info(), matches!(gpu.generation, Generation::Gfx90a | Generation::Gfx94));
    match opcode {
        _ if !is_for_servers && info.src.iter().chain(info.dst).any(|param| param.ty == Type::F64) => 16,
        _ if info.has(Flags::TRANSCENDENTAL) => 4,
        Opcode::V_MUL_LO_U32 | Opcode::V_MUL_HI_U32 | Opcode::V_MUL_HI_I32 => 4,
        Opcode::V_MAD_U64_U32 | Opcode::V_MAD_I64_I32 => 4,
        _ => 1,
    }
}

/// One wave's time.
pub struct Timeline {
    /// When the next instruction may issue.
    now: u64,
    /// By `Operand::index`, when the last arithmetic that wrote it is done.
    ready: Vec<u64>,
    matrix_is_free: u64,
    /// For each [`Queue`], when the operations in flight end, the oldest first.
    flights: [VecDeque<u64>; Queue::COUNT],
}

impl Default for Timeline {
    fn default() -> Timeline {
        Timeline { now: 0, ready: vec![0; Operand::COUNT], matrix_is_free: 0, flights: Default::default() }
    }
}

impl Timeline {
    /// Gives the cycles that the instruction adds.
    pub fn issue(&mut self, step: &Step, has_jumped: bool) -> u64 {
        let (before, Cost { issue, latency, matrix }) = (self.now, step.cost);
        for (flights, left) in self.flights.iter_mut().zip(step.awaited.into_iter().flatten()) {
            let done = flights.drain(..flights.len().saturating_sub(left.into()));
            self.now = done.fold(self.now, u64::max);
        }
        self.now = step.reads.iter().map(|register| self.ready[register.index()]).fold(self.now, u64::max);
        if matrix > 0 {
            self.now = self.now.max(self.matrix_is_free);
            self.matrix_is_free = self.now + matrix;
        }
        let end = self.now + latency;
        match step.info.unit {
            Unit::Scalar | Unit::Vector => step.writes.iter().for_each(|register| self.ready[register.index()] = end),
            Unit::ScalarMemory => self.start(Queue::ScalarMemory, end),
            Unit::Lds => self.start(Queue::Lds, end),
            Unit::VectorMemory if step.counts_as_load() => self.start(Queue::VectorMemory, end),
            Unit::VectorMemory => {}
        }
        self.now += issue + if has_jumped { JUMP } else { 0 };
        self.now - before
    }

    fn start(&mut self, queue: Queue, end: u64) {
        let flights = &mut self.flights[queue as usize];
        // Stores are rarely waited for.
        while flights.pop_front_if(|&mut end| end <= self.now).is_some() {}
        flights.push_back(end);
    }
}
