//! Where each register holds a value that is still needed.
//!
//! A scalar register lives along the wave's edges. A vector register lives along the lanes' edges, since an instruction
//! leaves inactive lanes as they are. Each register is followed back from its uses (Appel and Palsberg, 2002).

use std::ops::Range;

use warpsmith_amdisa::Unit;

use super::graph::Graph;
use super::peaks::Peaks;
use crate::mir::{Bank, Bits, Code, Op, Reg};

const NONE: u32 = u32::MAX;
/// Once the walks have passed so many blocks for each instruction, the other registers get one span without holes.
const STEPS_PER_INST: usize = 32;
/// A loaded word that nothing reads stays taken for so long, since the next write of it has to wait for the load.
const LOAD_SHADOW: u32 = 32;

/// Point `p` is the gap ahead of instruction `p`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
    /// Spans that agree in this hold the same bits, and so may share a register.
    pub value: Reg,
}

#[derive(Clone, Copy)]
struct LocalSpan {
    span: Span,
    block: u32,
    bank: Bank,
    /// Whether the value comes from another block.
    is_live_in: bool,
    /// The register's span before this one.
    previous: u32,
}

pub(super) struct Liveness {
    spans: Vec<Span>,
    of_register: Vec<Range<u32>>,
}

impl Liveness {
    pub fn of(code: &Code) -> Self {
        let (graph, (locals, last)) = (Graph::of(code), local_spans(code));
        let mut all = Self { spans: Vec::with_capacity(locals.len()), of_register: vec![0..0; last.len()] };
        let (marks, steps_left) = (vec![Mark::default(); graph.block_count()], STEPS_PER_INST * code.insts.len());
        let (mut walk, mut loop_ends) = (Walk { marks, graph, spans: vec![], pending: vec![], steps_left }, None);
        for (index, &last) in last.iter().enumerate().filter(|&(_, &last)| last != NONE) {
            let (register, first) = (Reg(index as u32), all.spans.len());
            match locals[last as usize] {
                only if only.previous == NONE && !only.is_live_in => all.spans.push(only.span),
                _ if walk.steps_left == 0 && register.is_virtual() => {
                    let loop_ends = loop_ends.get_or_insert_with(|| loop_ends_by_start(code));
                    all.spans.push(hull(register, &locals, last, loop_ends));
                }
                _ => {
                    walk.extend(register, &locals, last);
                    all.append(first, &walk.spans);
                }
            }
            all.of_register[index] = first as u32..all.spans.len() as u32;
        }
        all
    }

    fn append(&mut self, first: usize, sorted: &[Span]) {
        for &span in sorted {
            match self.spans[first..].last_mut() {
                Some(last) if last.end >= span.start && last.value == span.value => last.end = last.end.max(span.end),
                _ => self.spans.push(span),
            }
        }
    }

    /// In order.
    #[inline]
    pub fn spans(&self, register: Reg) -> &[Span] {
        let range = &self.of_register[register.index()];
        &self.spans[range.start as usize..range.end as usize]
    }
}

/// The spans within blocks, and the last of each register.
fn local_spans(code: &Code) -> (Vec<LocalSpan>, Vec<u32>) {
    let mut writes = vec![0u8; code.register_count()];
    writes[..Reg::PHYSICAL_COUNT].fill(u8::MAX);
    for inst in &code.insts {
        inst.each_written(|register, _| writes[register.index()] = writes[register.index()].saturating_add(1));
    }
    let is_constant = |register: Reg| writes[register.index()] == 1;
    let (mut locals, mut last) =
        (Vec::<LocalSpan>::with_capacity(2 * code.insts.len()), vec![NONE; code.register_count()]);
    let (mut block, mut block_start) = (0, 0);
    for (inst, point) in code.insts.iter().zip(0..) {
        if let Op::Label(label) = inst.op {
            (block, block_start) = (label.0, point + 1);
            continue;
        }
        inst.each_read(|register, bank| match locals.get_mut(last[register.index()] as usize) {
            Some(local) if local.block == block => local.span.end = point + 1,
            earlier => {
                let value = earlier.filter(|_| is_constant(register)).map_or(register, |it| it.span.value);
                let span = Span { start: block_start, end: point + 1, value };
                let previous = std::mem::replace(&mut last[register.index()], locals.len() as u32);
                locals.push(LocalSpan { span, block, bank, is_live_in: true, previous });
            }
        });
        let start = point + u32::from(!inst.bits.contains(Bits::EARLY));
        let is_load =
            matches!(inst.op, Op::Machine(opcode) if !matches!(opcode.info().unit, Unit::Scalar | Unit::Vector));
        let unread_end = (point + 2 + if is_load { LOAD_SHADOW } else { 0 }).min(code.insts.len() as u32 + 1);
        let source = inst.args[0].regs().filter(|from| inst.op == Op::Copy && from.bank == inst.defs[0].bank);
        inst.each_written(|register, bank| {
            // A register that is written once stands for its value, and so for its copies. Within a block, so does
            // each write of any other.
            let value = match source {
                Some(from) if is_constant(from.first) || !is_constant(register) => {
                    locals[last[from.first.index()] as usize].span.value
                }
                _ if is_constant(register) => register,
                _ => Reg((last.len() + locals.len()) as u32),
            };
            let previous = std::mem::replace(&mut last[register.index()], locals.len() as u32);
            locals.push(LocalSpan {
                span: Span { start, end: if is_constant(register) { unread_end } else { point + 2 }, value },
                block,
                bank,
                is_live_in: false,
                previous,
            });
        });
    }
    (locals, last)
}

/// At the first point of each loop, the point behind its last.
fn loop_ends_by_start(code: &Code) -> Peaks {
    let (mut starts, mut ends) = (vec![None; code.label_count()], vec![0; code.insts.len() + 2]);
    for (point, inst) in code.insts.iter().enumerate() {
        match inst.op {
            Op::Label(label) => starts[label.0 as usize] = Some(point),
            Op::Branch(_, target) if let Some(start) = starts[target.0 as usize] => ends[start] = point as i32 + 2,
            _ => {}
        }
    }
    Peaks::new(&ends)
}

/// From the first mention to the last, and on to the end of the loops that start between them.
fn hull(register: Reg, locals: &[LocalSpan], last: u32, loop_ends: &Peaks) -> Span {
    let first = std::iter::successors(Some(&locals[last as usize]), |local| locals.get(local.previous as usize)).last();
    let (start, end) = (first.map_or(0, |first| first.span.start), locals[last as usize].span.end);
    Span { start, end: end.max(loop_ends.peak(&(start..end - 1)).unwrap_or(0) as u32), value: register }
}

/// What is known of one block, for the register that is being followed.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The register that has a span in the block, and the index of its last.
    last_span: Option<(Reg, u32)>,
    live_out: Option<Reg>,
}

struct Walk {
    graph: Graph,
    marks: Vec<Mark>,
    spans: Vec<Span>,
    pending: Vec<u32>,
    steps_left: usize,
}

impl Walk {
    /// Leaves all of the register's spans in `spans`, sorted.
    fn extend(&mut self, register: Reg, locals: &[LocalSpan], mut next: u32) {
        self.spans.clear();
        let (mut value, bank) = (register, locals[next as usize].bank);
        while let Some(local) = locals.get(next as usize) {
            let mark = &mut self.marks[local.block as usize];
            if mark.last_span.is_none_or(|(owner, _)| owner != register) {
                mark.last_span = Some((register, self.spans.len() as u32));
            }
            // A physical register carries a value only from a copy to the call or return behind it.
            if local.is_live_in && register.is_virtual() {
                self.pending.push(local.block);
                value = local.span.value;
            }
            self.spans.push(local.span);
            next = local.previous;
        }
        let first_passed = self.spans.len();
        while let Some(block) = self.pending.pop() {
            self.steps_left = self.steps_left.saturating_sub(self.graph.preds(block, bank).len());
            for &pred in self.graph.preds(block, bank) {
                let (mark, points) = (&mut self.marks[pred as usize], self.graph.points(pred));
                match mark.last_span.filter(|&(owner, _)| owner == register) {
                    _ if mark.live_out.replace(register) == Some(register) => {}
                    Some((_, last)) => self.spans[last as usize].end = points.end,
                    None => {
                        // Most blocks lie right ahead of the one before in the walk.
                        match self.spans[first_passed..].last_mut().filter(|behind| behind.start == points.end) {
                            Some(behind) => behind.start = points.start,
                            None => self.spans.push(Span { start: points.start, end: points.end, value }),
                        }
                        self.pending.push(pred);
                    }
                }
            }
        }
        self.spans.sort_unstable_by_key(|span| span.start);
    }
}
