//! Copies blocks onto an edge: the one step behind threading, rotation and unrolling.
//!
//! A copy means what the original did, whatever it folds to, so none of those passes can go wrong by a wrong guess.
//! Until [`Copier::finish`], a copied value is a variable with several definitions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{Block, Builder, EntityRef, Flags, Function, Op, Type, Value, ValueList};

use super::flow::{add_incoming, incoming, remove_edge, taken_target};
use crate::ssa::{Renamer, Variable, Variables};

/// All of an instruction but its operands.
pub(super) struct Original {
    pub op: Op,
    flags: Flags,
    types: SmallVec<[Type; 8]>,
    significant_bits: Option<u8>,
}

impl Original {
    pub fn of(func: &Function, inst: Value) -> Self {
        let (op, flags, types) = (func[inst].op, func[inst].flags, func.result_types(inst));
        Self { op, flags, types, significant_bits: func.significant_bits.get(&inst).copied() }
    }

    /// The results of a copy with these operands, which is folded.
    pub fn build(&self, b: &mut Builder, args: &[Value]) -> ValueList {
        let results = match (self.op, &self.types[..]) {
            (Op::Unpack, types) => b.unpack(args[0], types),
            (op, &[ty]) => ValueList::from_slice(&[b.flagged(op, ty, self.flags, args)]),
            (op, types) => b.multi(op, types, self.flags, args).collect(),
        };
        if let Some(bits) = self.significant_bits {
            b.significant_bits.insert(results[0], bits);
        }
        results
    }
}

/// The constant that `value` comes to if `known` gives the constants of some phis. Leaves nothing built.
pub(super) fn evaluate(b: &mut Builder, value: Value, known: &[(Value, Value)]) -> Option<Value> {
    fn within(b: &mut Builder, value: Value, known: &[(Value, Value)], depth: u32) -> Option<Value> {
        use Op::*;
        let (op, ty) = (b[value].op, b.ty(value));
        match op {
            Const(_) => return Some(value),
            Phi => return known.iter().find(|&&(phi, _)| phi == value).map(|&(_, constant)| constant),
            Add | Sub | Mul | Div(_) | Rem(_) | Min(_) | Max(_) | And | Or | Xor | Shl | Shr(_) => {}
            ICmp(_) | Trunc | Extend(_) | Select => {}
            _ => return None,
        }
        let depth = depth.checked_sub(1)?;
        let args: ValueList =
            b.copy_args(value).into_iter().map(|arg| within(b, arg, known, depth)).collect::<Option<_>>()?;
        let result = b.op(op, ty, &args);
        if b.constant_bits(result).is_none() {
            b.remove(result);
            return None;
        }
        Some(result)
    }
    const MOST_DEPTH: u32 = 4;
    within(b, value, known, MOST_DEPTH)
}

/// No block that it has made may be copied again before it is finished.
#[derive(Default)]
pub(super) struct Copier {
    /// By the end of the block, the first value has the second as its latest definition.
    definitions: Vec<(Block, Value, Value)>,
    /// Of the copy in progress.
    values: FxHashMap<Value, Value>,
    /// `None` for a block of the region that no edge of the copy has reached yet.
    blocks: FxHashMap<Block, Option<Block>>,
    has_copied: bool,
}

impl Copier {
    /// Leads the edge from `from` to the region's first block through a copy of the region, whose blocks are in order.
    /// What the first block's phis take from `from` must come from outside. Edges to the first block lead to the
    /// original, and the result is the copy that the last such edge leaves.
    pub fn copy_onto_edge(&mut self, b: &mut Builder, from: Block, region: &[Block]) -> Option<Block> {
        let (first, entry, mut back) = (region[0], b.create_block(), None);
        self.has_copied = true;
        self.values.clear();
        self.values.extend(b.phis(first).zip(incoming(b, first, from)));
        self.blocks.clear();
        self.blocks.extend(region[1..].iter().map(|&block| (block, None)));
        b.redirect(from, first, entry);
        remove_edge(b, from, first);
        for &block in region {
            let Some(copy) = (if block == first { Some(entry) } else { self.blocks[&block] }) else {
                // Only an irreducible cycle can come back here, and that may as well join the original.
                self.blocks.remove(&block);
                continue;
            };
            b.insert_block(copy, Some(first));
            b.move_to_end(copy);
            self.copy_body(b, block);
            self.copy_edges(b, block);
            if b.succs(copy).contains(&first) {
                back = Some(copy);
            } else if !b.succs(block).contains(&first) {
                let hint = b.unroll(block);
                b.set_unroll(copy, hint);
            }
        }
        back
    }

    fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    fn copy_body(&mut self, b: &mut Builder, block: Block) {
        let copy = b.block();
        self.definitions.extend(b.phis(block).map(|phi| (copy, phi, self.values[&phi])));
        let mut insts = b.first_inst(block);
        while let Some(inst) = insts.filter(|&inst| !b[inst].op.is_terminator()) {
            insts = b.next(inst);
            b.loc = b.func.loc(inst);
            let args: ValueList = b.args(inst).iter().map(|&arg| self.value(arg)).collect();
            for (old, new) in b.results(inst).zip(Original::of(b, inst).build(b, &args)) {
                self.values.insert(old, new);
                self.definitions.push((copy, old, new));
            }
        }
    }

    fn copy_edges(&mut self, b: &mut Builder, block: Block) {
        let last = b.terminator(block);
        let mut args: ValueList = b.args(last).iter().map(|&arg| self.value(arg)).collect();
        let (mut op, mut targets) = (b[last].op, b.succs(block).to_vec());
        if let Some(target) = args.first().and_then(|&selector| taken_target(b, block, selector)) {
            (op, args, targets) = (Op::Jump, ValueList::new(), vec![target]);
        }
        let mut distinct = targets.clone();
        distinct.sort_unstable();
        distinct.dedup();
        for target in distinct {
            let values: ValueList = incoming(b, target, block).into_iter().map(|value| self.value(value)).collect();
            let destination = self.destination(b, target);
            add_incoming(b, destination, &values);
        }
        targets.iter_mut().for_each(|target| *target = self.destination(b, *target));
        b.loc = b.func.loc(last);
        b.terminate(op, &args, &targets);
    }

    /// Where the copy of an edge to `target` leads.
    fn destination(&mut self, b: &mut Builder, target: Block) -> Block {
        let Some(copy) = self.blocks.get_mut(&target) else { return target };
        *copy.get_or_insert_with(|| {
            let copy = b.create_block();
            for phi in b.phis(target).collect::<ValueList>() {
                self.values.insert(phi, b.phi(copy, b.ty(phi)));
            }
            copy
        })
    }

    /// Restores the order of blocks, and SSA. Tells whether anything was copied.
    pub fn finish(self, func: &mut Function) -> bool {
        if self.has_copied {
            func.sort_blocks();
            Repair::new(func, self.definitions).run(func);
        }
        self.has_copied
    }
}

/// Gives each use of a copied value outside its own block the definition that reaches it.
struct Repair {
    variables: Variables,
    /// By value.
    variable_of: Vec<Option<Variable>>,
    /// By block: the variables that it defines, and as what.
    writes: Vec<Vec<(Variable, Value)>>,
    /// By block: the phi operands that it gives and that are variables.
    passes_on: Vec<Vec<(Value, usize)>>,
}

fn is_foreign(func: &Function, value: Value, block: Block) -> bool {
    func.block_of(func.definition(value)) != Some(block)
}

impl Repair {
    fn new(func: &Function, definitions: Vec<(Block, Value, Value)>) -> Self {
        let (mut is_copied, mut is_needed) = (vec![false; func.value_count()], vec![false; func.value_count()]);
        definitions.iter().for_each(|&(_, original, _)| is_copied[original.index()] = true);
        let mut passes_on = vec![Vec::new(); func.block_count()];
        let mut note = |value: Value, block| {
            let is_variable = is_copied[value.index()] && is_foreign(func, value, block);
            is_needed[value.index()] |= is_variable;
            is_variable
        };
        for block in func.blocks() {
            func.body(block).flat_map(|inst| func.args(inst)).for_each(|&arg| _ = note(arg, block));
            for phi in func.phis(block) {
                for (position, (&arg, &pred)) in func.args(phi).iter().zip(func.preds(block)).enumerate() {
                    passes_on[pred.index()].extend(note(arg, pred).then_some((phi, position)));
                }
            }
        }
        definitions.iter().for_each(|&(block, _, copy)| _ = note(copy, block));

        let (mut variables, mut variable_of) = (Variables::default(), vec![None; func.value_count()]);
        let mut writes = vec![Vec::new(); func.block_count()];
        for (block, original, copy) in definitions.into_iter().filter(|&(_, original, _)| is_needed[original.index()]) {
            let variable = *variable_of[original.index()].get_or_insert_with(|| {
                let variable = variables.declare(func.ty(original));
                let home = func.block_of(func.definition(original)).expect("what was copied is in a block");
                writes[home.index()].push((variable, original));
                variable
            });
            writes[block.index()].push((variable, copy));
        }
        Self { variables, variable_of, writes, passes_on }
    }

    fn run(self, func: &mut Function) {
        let Self { mut variables, variable_of, writes, passes_on } = self;
        let variable = |func: &Function, value: Value, block| {
            variable_of.get(value.index()).copied().flatten().filter(|_| is_foreign(func, value, block))
        };
        for block in func.blocks() {
            let (writes, passed) = (&writes[block.index()], &passes_on[block.index()]);
            let used = func.body(block).flat_map(|inst| func.args(inst)).chain(writes.iter().map(|(_, value)| value));
            used.filter_map(|&value| variable(func, value, block)).for_each(|it| variables.note_read(it, block));
            writes.iter().for_each(|&(it, _)| variables.note_write(it, block));
            let passed = passed.iter().filter_map(|&(phi, position)| variable(func, func.arg(phi, position), block));
            passed.for_each(|it| variables.note_read(it, block));
        }
        variables.rename(func, |b, renamer, inst| {
            let block = b.block();
            let latest =
                |b: &Builder, renamer: &Renamer, value| variable(b, value, block).map_or(value, |it| renamer.read(it));
            for index in 0..b.args(inst).len() {
                b.args_mut(inst)[index] = latest(b, renamer, b.arg(inst, index));
            }
            if b[inst].op.is_terminator() {
                for &(it, value) in &writes[block.index()] {
                    renamer.write(it, latest(b, renamer, value));
                }
                for &(phi, position) in &passes_on[block.index()] {
                    b.args_mut(phi)[position] = latest(b, renamer, b.arg(phi, position));
                }
            }
        });
    }
}
