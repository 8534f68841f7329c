//! Collects a function's operations as a decoder finds them.

use rustc_hash::FxHashMap;

use super::code::{Body, Control, Guard, Inst, Label, MemoryOp, Op, Reg, Special};
use super::layout;
use crate::Kind;
use crate::arith::{Lanes, Row, WARP_SIZE, low_bits};
use crate::memory::junk;

const PROLOGUE: Label = Label(0);
const ENTRY: Label = Label(1);

pub struct Builder {
    initial: Vec<u64>,
    constants: FxHashMap<u64, Reg>,
    blocks: Vec<Vec<Inst>>,
    current: Label,
    /// Applies to the operations that follow, as does the position.
    pub guard: Option<Guard>,
    pub position: u32,
    /// What the next operation counts as. Those after it are not counted.
    pub counted_as: Option<Kind>,
    pub parameters: Vec<Reg>,
}

impl Builder {
    pub fn new(position: u32) -> Self {
        Builder {
            initial: Vec::new(),
            constants: FxHashMap::default(),
            blocks: vec![Vec::new(), Vec::new()],
            current: ENTRY,
            guard: None,
            position,
            counted_as: None,
            parameters: Vec::new(),
        }
    }

    /// A new register, with junk in its low `bits`.
    pub fn register(&mut self, bits: u32) -> Reg {
        self.holding(junk::word(self.initial.len() as u64) & low_bits(bits))
    }

    pub fn temporary(&mut self) -> Reg {
        self.register(0)
    }

    pub fn constant(&mut self, value: u64) -> Reg {
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let new = self.holding(value);
        self.constants.insert(value, new);
        new
    }

    fn holding(&mut self, value: u64) -> Reg {
        self.initial.push(value);
        Reg(self.initial.len() as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.blocks.push(Vec::new());
        Label(self.blocks.len() as u32 - 1)
    }

    /// Falls into the block of a label that has none yet.
    pub fn enter(&mut self, label: Label) {
        self.link(self.current, label);
        self.current = label;
    }

    /// Ends one block with a jump that is not counted.
    pub fn link(&mut self, from: Label, to: Label) {
        let block = &mut self.blocks[from.0 as usize];
        if !block.last().is_some_and(|last| last.guard.is_none() && ends_block(&last.op)) {
            let op = Op::Control(Control::Jump(to));
            block.push(Inst { op, guard: None, counted_as: None, position: self.position });
        }
    }

    pub fn push(&mut self, op: Op) {
        let ends_block = ends_block(&op);
        let inst = Inst { op, guard: self.guard, counted_as: self.counted_as.take(), position: self.position };
        self.blocks[self.current.0 as usize].push(inst);
        if ends_block {
            let next = self.label();
            self.enter(next);
        }
    }

    pub fn control(&mut self, control: Control) {
        self.push(Op::Control(control));
    }

    pub fn memory(&mut self, op: MemoryOp) {
        self.push(Op::Memory(op));
    }

    pub fn special(&mut self, special: Special) -> Reg {
        let result = self.temporary();
        self.push(Op::Special(result, special));
        result
    }

    /// Adds operations, none of which may branch, to those that run once as the function is entered.
    pub fn in_prologue<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (std::mem::replace(&mut self.current, PROLOGUE), self.guard.take(), self.counted_as.take());
        let built = build(self);
        (self.current, self.guard, self.counted_as) = saved;
        built
    }

    /// The address of local memory that lasts as long as the call.
    pub fn stack_object(&mut self, size: u64, align: u32) -> Reg {
        let (address, size) = (self.temporary(), self.constant(size));
        self.in_prologue(|code| code.memory(MemoryOp::Allocate { address, size, align }));
        address
    }

    /// Sets each lane of the results to a function of that lane of the sources.
    pub fn compute_all<const IN: usize, const OUT: usize>(
        &mut self,
        results: [Reg; OUT],
        sources: [Reg; IN],
        function: impl Fn([u64; IN]) -> [u64; OUT] + Send + Sync + 'static,
    ) {
        self.push(Op::Compute(Box::new(move |rows, lanes| {
            if lanes != Lanes::ALL {
                for lane in lanes.iter() {
                    let values = function(sources.map(|source| rows[source.index()][lane]));
                    results.into_iter().zip(values).for_each(|(result, value)| rows[result.index()][lane] = value);
                }
                return;
            }
            // With no mask to test and no overlap with the sources, this loop becomes vector instructions.
            let sources: [&Row; IN] = std::array::from_fn(|index| &rows[sources[index].index()]);
            let mut computed = [[0; WARP_SIZE]; OUT];
            for lane in 0..WARP_SIZE {
                let values = function(std::array::from_fn(|index| sources[index][lane]));
                (0..OUT).for_each(|index| computed[index][lane] = values[index]);
            }
            (0..OUT).for_each(|index| rows[results[index].index()] = computed[index]);
        })));
    }

    pub fn compute<const IN: usize>(
        &mut self,
        result: Reg,
        sources: [Reg; IN],
        function: impl Fn([u64; IN]) -> u64 + Send + Sync + 'static,
    ) {
        self.compute_all([result], sources, move |operands| [function(operands)]);
    }

    /// Like `compute`, into a new register.
    pub fn derive<const IN: usize>(
        &mut self,
        sources: [Reg; IN],
        function: impl Fn([u64; IN]) -> u64 + Send + Sync + 'static,
    ) -> Reg {
        let result = self.temporary();
        self.compute(result, sources, function);
        result
    }

    pub fn copy(&mut self, result: Reg, source: Reg) {
        self.compute(result, [source], |[x]| x);
    }

    /// `last` is what happens at the end of the function's text. Every label must have been entered or linked.
    pub fn finish(mut self, last: Control) -> Body {
        (self.guard, self.counted_as) = (None, None);
        self.control(last);
        self.link(PROLOGUE, ENTRY);
        Body { code: layout::flatten(self.blocks), initial: self.initial, parameters: self.parameters }
    }
}

fn ends_block(op: &Op) -> bool {
    use Control::{Exit, Fault, Jump, Return, Switch};
    matches!(op, Op::Control(Jump(_) | Switch { .. } | Return(_) | Exit | Fault(..)))
}
