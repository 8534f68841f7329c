//! Finds the values that can share a register, so that phis and tied operands need few copies.
//!
//! `ptxas` removes most copies itself, but it serialises a `wgmma` whose accumulators are copied while it runs.
//!
//! Each phi has an *entry* register, which its predecessors write and its block reads at the top (Sreedhar et al.,
//! 1999, method I). That needs no edge to be split and no copies to be ordered. The two ends of a copy then merge
//! unless they hold different values at some point (Boissinot et al., 2009).

use std::ops::Range;

use smallvec::SmallVec;
use warpsmith_ir::{AsmRole, Block, Declarations, EntityRef, Function, InlineAsm, Op, Value};

/// Liveness visits at most this many blocks per value in the function. Values beyond that keep their copies.
const EFFORT: usize = 16;
/// A register with more segments takes no others in, since each would move them all.
const MOST_SEGMENTS: usize = 2048;

/// A register before any merging: a value's own, or a phi's entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Home(u32);

impl Home {
    pub fn of(value: Value) -> Self {
        Self(2 * value.index() as u32)
    }

    pub fn entry_of(phi: Value) -> Self {
        Self(Self::of(phi).0 + 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A stretch of the function through which a register holds one value. An instruction reads at an even point and
/// writes at the next. A block has one step for its phis, and one ahead of its terminator for its successors' phis.
#[derive(Clone, Copy)]
struct Segment {
    start: u32,
    end: u32,
    value: Value,
}

/// Registers that have merged, with their segments in order. `None` if those are not known.
type Class = Option<SmallVec<[Segment; 3]>>;

struct Coalescer<'f> {
    func: &'f Function,
    /// Whether a use of a bitcast is one of its operand.
    shares_casts: bool,
    /// The point at which each instruction reads.
    points: Vec<u32>,
    blocks: Vec<Range<u32>>,
    /// The two ends of each copy, the most important first.
    copies: Vec<(Home, Home)>,
    /// For each register in a copy, its place in `classes`; else `NONE`.
    class_of: Vec<u32>,
    classes: Vec<(Home, Class)>,
}

const NONE: u32 = u32::MAX;

/// The value whose register a bitcast can share. That is no bitcast, as its uses would not keep the register alive.
#[inline]
pub(super) fn uncast(func: &Function, value: Value) -> Value {
    let has_register = |source: Value| match func[source].op {
        Op::Param(_) => true,
        Op::Bitcast => false,
        op => !op.is_leaf(),
    };
    if matches!(func[value].op, Op::Bitcast) && has_register(func.arg(value, 0)) { func.arg(value, 0) } else { value }
}

/// For each [`Home`], the one that stands for all it merged with.
pub(super) fn coalesce(decls: &Declarations, func: &Function, shares_casts: bool) -> Vec<Home> {
    let count = 2 * func.value_count();
    let mut leaders: Vec<Home> = (0..count as u32).map(Home).collect();
    let has_ties = |asm: &InlineAsm| asm.operands.iter().any(|operand| matches!(operand.role, AsmRole::Tied(_)));
    if !func.mentions(|op| matches!(op, Op::Phi) || matches!(op, Op::Asm(id) if has_ties(&decls.asms[id]))) {
        return leaders;
    }
    let mut coalescer = Coalescer {
        func,
        shares_casts,
        points: vec![0; func.value_count()],
        blocks: vec![0..0; func.block_count()],
        copies: Vec::new(),
        class_of: vec![NONE; count],
        classes: Vec::new(),
    };
    let asms = coalescer.number_points();
    asms.into_iter().for_each(|inst| coalescer.add_tied_copies(decls, inst));
    coalescer.add_phi_copies();

    coalescer.add_live_ranges(decls);
    for (a, b) in std::mem::take(&mut coalescer.copies) {
        let (a, b) = (leader(&mut leaders, a), leader(&mut leaders, b));
        if let Some((kept, absorbed)) = coalescer.merge(a, b) {
            leaders[absorbed.index()] = kept;
        }
    }
    coalescer.classes.iter().for_each(|&(home, _)| leaders[home.index()] = leader(&mut leaders, home));
    leaders
}

fn leader(leaders: &mut [Home], mut home: Home) -> Home {
    while leaders[home.index()] != home {
        leaders[home.index()] = leaders[leaders[home.index()].index()];
        home = leaders[home.index()];
    }
    home
}

/// For each operand of inline assembly, the output that it is tied to. Nothing if wide operands have been split.
fn ties(decls: &Declarations, func: &Function, inst: Value) -> impl Iterator<Item = Option<Value>> {
    let results = func.results(inst);
    let operands = match func[inst].op {
        Op::Asm(id) if decls.asms[id].operands.len() == results.len() + func.args(inst).len() => {
            &decls.asms[id].operands[results.len()..]
        }
        _ => &[],
    };
    operands.iter().map(move |operand| match operand.role {
        AsmRole::Tied(output) => Some(results.get(output as usize)),
        _ => None,
    })
}

impl Coalescer<'_> {
    /// Returns the inline assembly.
    fn number_points(&mut self) -> Vec<Value> {
        let (func, mut asms, mut point) = (self.func, Vec::new(), 0);
        for block in func.blocks() {
            let start = point;
            for inst in func.body(block) {
                point += if func[inst].op.is_terminator() { 4 } else { 2 };
                self.points[inst.index()] = point;
                if let Op::Asm(_) = func[inst].op {
                    asms.push(inst);
                }
            }
            point += 2;
            self.blocks[block.index()] = start..point;
        }
        asms
    }

    /// The point at which a block copies to the phis of its successors.
    fn exit_point(&self, block: Block) -> u32 {
        self.blocks[block.index()].end - 4
    }

    #[inline]
    fn holder(&self, value: Value) -> Value {
        if self.shares_casts { uncast(self.func, value) } else { value }
    }

    fn class(&mut self, home: Home) -> &mut Class {
        if self.class_of[home.index()] == NONE {
            self.class_of[home.index()] = self.classes.len() as u32;
            self.classes.push((home, Some(SmallVec::new())));
        }
        &mut self.classes[self.class_of[home.index()] as usize].1
    }

    fn add_segment(&mut self, home: Home, points: Range<u32>, value: Value) {
        if let Some(segments) = self.class(home) {
            segments.push(Segment { start: points.start, end: points.end, value });
        }
    }

    /// Notes that `target` is given `value`, and holds it through `points`.
    fn add_copy(&mut self, target: Home, value: Value, points: Range<u32>) {
        let value = self.holder(value);
        self.add_segment(target, points, value);
        if !self.func[value].op.is_leaf() {
            self.class(Home::of(value));
            self.copies.push((target, Home::of(value)));
        }
    }

    fn add_tied_copies(&mut self, decls: &Declarations, inst: Value) {
        let (func, point) = (self.func, self.points[inst.index()]);
        for (output, &input) in ties(decls, func, inst).zip(func.args(inst)) {
            match output {
                Some(output) if func.ty(output) == func.ty(input) => {
                    self.add_copy(Home::of(output), input, point..point + 1)
                }
                Some(output) => *self.class(Home::of(output)) = None,
                None => {}
            }
        }
    }

    /// Copies inside loops go first.
    fn add_phi_copies(&mut self) {
        let func = self.func;
        for wants_back_edges in [true, false] {
            for block in func.blocks() {
                let start = self.blocks[block.index()].start;
                for phi in func.phis(block) {
                    if wants_back_edges {
                        self.add_copy(Home::entry_of(phi), phi, start..start + 1);
                    }
                    for (&value, &pred) in func.args(phi).iter().zip(func.preds(block)) {
                        let points = self.exit_point(pred)..self.blocks[pred.index()].end;
                        if (points.start > start) == wants_back_edges && func[value].op != Op::Undef {
                            self.add_copy(Home::entry_of(phi), value, points);
                        }
                    }
                }
            }
        }
    }

    /// The values in copies, each with a block that needs it and the point before which it does. Sorted.
    fn uses(&self, decls: &Declarations) -> Vec<(Value, Block, u32)> {
        let (func, mut uses) = (self.func, Vec::new());
        let is_wanted = |value: Value| self.class_of[Home::of(value).index()] != NONE;
        for block in func.blocks() {
            for phi in func.phis(block) {
                let incoming = func.args(phi).iter().map(|&value| self.holder(value)).zip(func.preds(block));
                uses.extend(
                    incoming
                        .filter(|&(value, _)| is_wanted(value))
                        .map(|(value, &pred)| (value, pred, self.exit_point(pred) + 1)),
                );
            }
            for inst in func.body(block) {
                let (is_asm, mut ties) = (matches!(func[inst].op, Op::Asm(_)), ties(decls, func, inst));
                for value in func.args(inst).iter().map(|&arg| self.holder(arg)) {
                    // Assembly may write an output before it has read all that is not tied to one.
                    let is_read_late = is_asm && ties.next().flatten().is_none();
                    if is_wanted(value) {
                        uses.push((value, block, self.points[inst.index()] + 1 + u32::from(is_read_late)));
                    }
                }
            }
        }
        uses.sort_unstable_by_key(|&(value, ..)| value);
        uses
    }

    /// Walks up from each use to the definition.
    fn add_live_ranges(&mut self, decls: &Declarations) {
        let (func, uses) = (self.func, self.uses(decls));
        let mut effort = EFFORT * func.value_count();
        let (mut live_until, mut touched, mut pending) = (vec![0; func.block_count()], Vec::new(), Vec::new());
        for index in 0..self.classes.len() {
            let home = self.classes[index].0;
            let value = Value::new(home.index() / 2);
            if home == Home::of(value) {
                let inst = func.definition(value);
                let own_block = func.block_of(inst).expect("a value in a copy is defined in a block");
                let born = if func[inst].op == Op::Phi {
                    self.blocks[own_block.index()].start
                } else {
                    self.points[inst.index()] + 1
                };
                let own_uses =
                    uses[uses.partition_point(|&(used, ..)| used < value)..].iter().take_while(|it| it.0 == value);
                pending.extend(own_uses.map(|&(_, block, end)| (block, end)).chain([(own_block, born + 1)]));
                while let Some((block, end)) = pending.pop().filter(|_| effort > 0) {
                    if live_until[block.index()] == 0 {
                        touched.push(block);
                        let preds = func.preds(block).iter().filter(|_| block != own_block);
                        pending.extend(preds.map(|&pred| (pred, self.blocks[pred.index()].end)));
                    }
                    live_until[block.index()] = end.max(live_until[block.index()]);
                    effort -= 1;
                }
                if effort == 0 {
                    pending.clear();
                    *self.class(home) = None;
                }
                for block in touched.drain(..) {
                    let start = if block == own_block { born } else { self.blocks[block.index()].start };
                    self.add_segment(home, start..std::mem::take(&mut live_until[block.index()]), value);
                }
            }
            self.class(home).iter_mut().for_each(|segments| segments.sort_unstable_by_key(|segment| segment.start));
        }
    }

    /// Moves the smaller class into the larger, unless they conflict. Returns them in the opposite order.
    fn merge(&mut self, a: Home, b: Home) -> Option<(Home, Home)> {
        let indices = [a, b].map(|home| self.class_of[home.index()] as usize);
        let [(a, Some(first)), (b, Some(second))] = self.classes.get_disjoint_mut(indices).ok()? else { return None };
        let (homes, large, small) =
            if first.len() >= second.len() { ((*a, *b), first, second) } else { ((*b, *a), second, first) };
        let overlapping = |large: &[Segment], segment: &Segment| {
            large.partition_point(|other| other.end <= segment.start)
                ..large.partition_point(|other| other.start < segment.end)
        };
        let conflicts =
            |segment: &Segment| large[overlapping(large, segment)].iter().any(|it| it.value != segment.value);
        if large.len() > MOST_SEGMENTS || small.iter().any(conflicts) {
            return None;
        }
        for segment in small.drain(..) {
            let range = overlapping(large, &segment);
            let widen =
                |all: Segment, it: Segment| Segment { start: all.start.min(it.start), end: all.end.max(it.end), ..all };
            let joined = large.drain(range.clone()).fold(segment, widen);
            large.insert(range.start, joined);
        }
        Some(homes)
    }
}
