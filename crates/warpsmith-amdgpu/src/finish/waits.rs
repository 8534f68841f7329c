//! Waits for a memory operation before its registers are used, and no earlier.
//!
//! The hardware counts the operations in flight. Those of one queue finish in order, so one that has `n` behind it is
//! done once at most `n` are left. One walk suffices, because no load stays in flight across a back edge.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Flags, Format, Generation, Gpu, Opcode, Unit, WaitCounts};

use crate::mir::{Bank, Bits, Code, Inst, Op, Reg, Regs, Traffic, When};

/// Stands for the local data share as the result of a load.
const LDS: Regs = Regs::physical(Bank::Scalar, 255, 1);

/// How many more loads one wait may cover, and how far ahead their uses may be.
const NEIGHBOURS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    Memory,
    Lds,
    /// These finish in any order.
    Scalar,
    /// Counted with both of the first two, and in order with neither.
    Flat,
    /// gfx6 reads the data of a store later.
    StoreData,
}

#[derive(Clone, Copy)]
struct Flight {
    regs: Regs,
    queue: Queue,
    /// At least so many were issued to its queue since.
    followers: u8,
    /// Whether a store, which goes through another cache, could overtake it.
    is_mutable: bool,
}

impl Flight {
    #[inline]
    fn holds_up(&self, inst: &Inst) -> bool {
        inst.writes(self.regs) || (self.queue != Queue::StoreData && inst.reads(self.regs))
    }
}

#[derive(Clone, Default)]
struct State {
    flights: Vec<Flight>,
    /// What may be in flight, with or without registers.
    traffic: Traffic,
}

impl State {
    fn merge(&mut self, other: &Self) {
        self.traffic |= other.traffic;
        for flight in &other.flights {
            match self.flights.iter_mut().find(|ours| (ours.regs, ours.queue) == (flight.regs, flight.queue)) {
                Some(ours) => {
                    ours.followers = ours.followers.min(flight.followers);
                    ours.is_mutable |= flight.is_mutable;
                }
                None => self.flights.push(*flight),
            }
        }
    }
}

struct Waiter {
    gpu: Gpu,
    state: State,
    /// The registers of `state`, and perhaps more.
    is_busy: Vec<bool>,
    /// What the next instruction must wait for.
    counts: WaitCounts,
    waits_for_stores: bool,
    /// Where scalar loads have a counter of their own.
    waits_for_scalars: bool,
    out: Vec<Inst>,
}

pub(crate) fn insert_waits(code: &mut Code, gpu: Gpu, is_kernel: bool) {
    let state = State { flights: Vec::new(), traffic: if is_kernel { Traffic::empty() } else { Traffic::all() } };
    let (is_busy, out) = (vec![false; Reg::PHYSICAL_COUNT], Vec::with_capacity(code.insts.len() * 9 / 8));
    let mut waiter = Waiter {
        gpu,
        state,
        is_busy,
        counts: WaitCounts::NONE,
        waits_for_stores: false,
        waits_for_scalars: false,
        out,
    };
    let (mut arriving, mut is_passed) = (vec![State::default(); code.label_count()], vec![false; code.label_count()]);
    for (index, inst) in code.insts.iter().enumerate() {
        match inst.op {
            Op::Wait(traffic) => waiter.drain(traffic),
            Op::Label(label) => {
                waiter.emit(*inst);
                waiter.state.merge(&std::mem::take(&mut arriving[label.0 as usize]));
                waiter.state.flights.iter().for_each(|flight| waiter.is_busy[flight.regs.indices()].fill(true));
                // Stores may come round a loop.
                waiter.state.traffic |= if code.loop_depth(label) > 0 { Traffic::all() } else { Traffic::empty() };
                is_passed[label.0 as usize] = true;
            }
            Op::Branch(when, target) => {
                if is_passed[target.0 as usize] {
                    waiter.land_all();
                }
                waiter.emit(*inst);
                arriving[target.0 as usize].merge(&waiter.state);
                if when == When::Always {
                    waiter.state = State::default();
                }
            }
            _ => waiter.instruction(inst, &code.insts[index + 1..]),
        }
    }
    code.insts = waiter.out;
}

impl Waiter {
    fn drain(&mut self, traffic: Traffic) {
        let (wanted, has_store_counter) = (traffic & self.state.traffic, self.gpu.has(Features::STORE_COUNTER));
        if wanted.contains(Traffic::LOADS) || (wanted.contains(Traffic::STORES) && !has_store_counter) {
            self.counts.vm = 0;
        }
        if wanted.contains(Traffic::LOCAL) {
            self.counts.lgkm = 0;
        }
        if traffic.contains(Traffic::LOCAL) && self.is_busy[LDS.first.index()] {
            self.land(|flight| flight.regs == LDS);
        }
        if !traffic.is_empty() {
            self.land(|flight| flight.is_mutable);
        }
        self.waits_for_stores |= wanted.contains(Traffic::STORES) && has_store_counter;
    }

    fn land_all(&mut self) {
        self.land(|_| true);
    }

    fn land(&mut self, is_needed: impl Fn(&Flight) -> bool) {
        let (flights, limits) = (&self.state.flights, WaitCounts::limits(self.gpu));
        let (has, is_split) =
            (|queue| flights.iter().any(|flight| flight.queue == queue), self.gpu.has(Features::SPLIT_COUNTERS));
        for flight in flights.iter().filter(|flight| is_needed(flight)) {
            let mut counts = WaitCounts::NONE;
            match flight.queue {
                Queue::Memory if !has(Queue::Flat) => counts.vm = flight.followers.min(limits.vm - 1),
                Queue::Scalar if is_split => self.waits_for_scalars = true,
                Queue::Lds if !has(Queue::Flat) && (is_split || !has(Queue::Scalar)) => {
                    counts.lgkm = flight.followers.min(limits.lgkm - 1)
                }
                Queue::Memory => counts.vm = 0,
                Queue::Lds | Queue::Scalar => counts.lgkm = 0,
                Queue::Flat => (counts.vm, counts.lgkm) = (0, 0),
                Queue::StoreData => counts.exp = 0,
            }
            self.counts = self.counts.min(counts);
        }
    }

    #[inline]
    fn names_busy(&self, inst: &Inst) -> bool {
        let mut is_busy = false;
        inst.each_read(|register, _| is_busy |= self.is_busy[register.index()]);
        inst.each_written(|register, _| is_busy |= self.is_busy[register.index()]);
        is_busy
    }

    /// One wait also serves for the loads right behind the awaited one, if the next instructions need those.
    fn land_neighbours(&mut self, inst: &Inst, later: &[Inst]) {
        let Some(&awaited) = self.state.flights.iter().rfind(|flight| flight.holds_up(inst)) else { return };
        // A matrix product is better started at once.
        let is_quick =
            |inst: &&Inst| matches!(inst.op, Op::Machine(opcode) if !opcode.info().has(Flags::MATRIX | Flags::EFFECT));
        let next = || [inst].into_iter().chain(later).take(1 + NEIGHBOURS).take_while(is_quick);
        self.land(|flight| {
            flight.queue == awaited.queue
                && usize::from(awaited.followers.wrapping_sub(flight.followers)) <= NEIGHBOURS
                && next().any(|inst| flight.holds_up(inst))
        });
    }

    #[inline]
    fn instruction(&mut self, inst: &Inst, later: &[Inst]) {
        let leaves = matches!(inst.op, Op::Assembly(_) | Op::Machine(S_SWAPPC_B64 | S_SETPC_B64));
        if leaves {
            self.land_all();
        } else if !self.state.flights.is_empty() && self.names_busy(inst) {
            self.land(|flight| flight.holds_up(inst));
            self.land_neighbours(inst, later);
        }
        match inst.op {
            Op::Machine(S_WAITCNT) => self.counts = self.counts.min(WaitCounts::unpack(self.gpu, inst.offset as u16)),
            Op::Machine(opcode) if !matches!(opcode.info().unit, Unit::Scalar | Unit::Vector) => {
                let is_flat = opcode.encoding(self.gpu).is_some_and(|it| it.format == Format::Flat);
                if (is_flat || opcode.info().unit == Unit::Lds) && self.is_busy[LDS.first.index()] {
                    self.land(|flight| flight.regs == LDS);
                }
                if opcode.info().unit == Unit::VectorMemory && !opcode.info().has(Flags::LOAD) {
                    self.land(|flight| flight.is_mutable);
                }
                self.emit(*inst);
                self.issue(inst, opcode, is_flat);
            }
            _ => self.emit(*inst),
        }
        if leaves {
            self.state.traffic = Traffic::all();
        }
    }

    fn issue(&mut self, inst: &Inst, opcode: Opcode, is_flat: bool) {
        let fills_lds = opcode.info().has(Flags::TO_LDS) || inst.bits.contains(Bits::LDS);
        let (result, state) = (if fills_lds { LDS } else { inst.defs[0] }, &mut self.state);
        let direction = if result.len > 0 || opcode == GLOBAL_INV { Traffic::LOADS } else { Traffic::STORES };
        let (queue, traffic) = match opcode.info().unit {
            Unit::ScalarMemory if self.gpu.has(Features::SPLIT_COUNTERS) => (Queue::Scalar, Traffic::empty()),
            Unit::ScalarMemory => (Queue::Scalar, Traffic::LOCAL),
            _ if matches!(opcode, BUFFER_GL0_INV | BUFFER_GL1_INV) => return,
            Unit::Lds => (Queue::Lds, Traffic::LOCAL),
            _ if is_flat => (Queue::Flat, direction | Traffic::LOCAL),
            _ => (Queue::Memory, direction),
        };
        state.traffic |= traffic;
        let is_access = inst.operands().next().is_some();
        if is_access && !(traffic == Traffic::STORES && self.gpu.has(Features::STORE_COUNTER)) {
            let earlier = state.flights.iter_mut().filter(|flight| flight.queue == queue);
            earlier.for_each(|flight| flight.followers = flight.followers.saturating_add(1));
        }
        let data = inst.args[1].regs().filter(|data| {
            data.bank == Bank::Vector && queue == Queue::Memory && self.gpu.generation == Generation::Gfx6
        });
        let result = (result.len > 0).then_some((result, queue));
        for (regs, queue) in result.into_iter().chain(data.map(|data| (data, Queue::StoreData))) {
            if queue != Queue::StoreData
                || !state.flights.iter().any(|flight| (flight.regs, flight.queue) == (regs, queue))
            {
                state.flights.push(Flight { regs, queue, followers: 0, is_mutable: inst.bits.contains(Bits::MUTABLE) });
            }
            self.is_busy[regs.indices()].fill(true);
        }
    }

    /// With the waits that are due.
    #[inline]
    fn emit(&mut self, inst: Inst) {
        if self.counts != WaitCounts::NONE || self.waits_for_scalars {
            self.wait();
        }
        if std::mem::take(&mut self.waits_for_stores) {
            self.out.push(match self.gpu.has(Features::SPLIT_COUNTERS) {
                true => Inst::immediate(S_WAIT_STORECNT, 0),
                false => Inst::machine(S_WAITCNT_VSCNT, &[], &[Regs::NULL.into()]),
            });
            self.state.traffic -= Traffic::STORES;
        }
        self.out.push(inst);
    }

    /// An instruction for each counter, or one for loads and the local data share together.
    fn wait_apart(&mut self, counts: WaitCounts, scalars: bool) {
        let count = |count: u8| (count != u8::MAX).then_some(i32::from(count));
        self.out.extend(match (count(counts.vm), count(counts.lgkm)) {
            (Some(loads), Some(lds)) => {
                Some(Inst::immediate(S_WAIT_LOADCNT_DSCNT, loads << WaitCounts::COMBINED_SHIFT | lds))
            }
            (Some(loads), None) => Some(Inst::immediate(S_WAIT_LOADCNT, loads)),
            (None, lds) => lds.map(|lds| Inst::immediate(S_WAIT_DSCNT, lds)),
        });
        self.out.extend(scalars.then(|| Inst::immediate(S_WAIT_KMCNT, 0)));
    }

    fn wait(&mut self) {
        let (counts, is_split) =
            (std::mem::replace(&mut self.counts, WaitCounts::NONE), self.gpu.has(Features::SPLIT_COUNTERS));
        let scalars_land = if is_split { std::mem::take(&mut self.waits_for_scalars) } else { counts.lgkm == 0 };
        if is_split {
            self.wait_apart(counts, scalars_land);
        } else {
            self.out.push(Inst::immediate(S_WAITCNT, counts.pack(self.gpu).into()));
        }
        let state = &mut self.state;
        state.flights.iter().for_each(|flight| self.is_busy[flight.regs.indices()].fill(false));
        let limits = WaitCounts::limits(self.gpu);
        let has = |queue| state.flights.iter().any(|flight| flight.queue == queue);
        let memory_in_order = counts.vm == 0 || (counts.vm < limits.vm && !has(Queue::Flat));
        let lds_in_order =
            counts.lgkm == 0 || (counts.lgkm < limits.lgkm && !has(Queue::Flat) && (is_split || !has(Queue::Scalar)));
        state.flights.retain(|flight| match flight.queue {
            Queue::Memory => !memory_in_order || flight.followers < counts.vm,
            Queue::Lds => !lds_in_order || flight.followers < counts.lgkm,
            Queue::Scalar => !scalars_land,
            Queue::Flat => counts.vm > 0 || counts.lgkm > 0,
            Queue::StoreData => counts.exp > 0,
        });
        state.flights.iter().for_each(|flight| self.is_busy[flight.regs.indices()].fill(true));
        if counts.vm == 0 {
            state.traffic -=
                if self.gpu.has(Features::STORE_COUNTER) { Traffic::LOADS } else { Traffic::LOADS | Traffic::STORES };
        }
        if counts.lgkm == 0 {
            state.traffic -= Traffic::LOCAL;
        }
    }
}
