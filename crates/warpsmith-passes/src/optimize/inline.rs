//! Inlines calls. A callee is finished before its callers, so its size is known, and nothing is inlined twice over.

use rustc_hash::FxHashMap;
use warpsmith_ir::{
    Block, Builder, Declarations, EntityRef, Flags, Function, Module, Op, Param, ParamKind, Slot, SlotData, Space,
    Type, Value, ValueList,
};

use super::copy::Original;
use super::costs::function_size;
use super::globals::{bodies, is_discardable, is_final};
use crate::memory::Pointee;
use crate::refold_replaced;

/// A callee of up to this size is inlined wherever it is called.
const SMALL: usize = 800;
/// Likewise if an argument points into the caller's frame, which inlining may let into registers.
const SMALL_WITH_SLOT: usize = 8000;
/// No caller grows past this, by any callee.
const LARGEST_CALLER: usize = 200_000;
/// All that is inlined in a module stays below this many times its size, and one largest caller.
const MOST_GROWTH: usize = 32;

/// Attributes that change what a function's instructions mean.
const FLOAT_MODES: [&str; 2] = ["denormal-fp-math", "denormal-fp-math-f32"];
const SHORT_ADDRESS_BASE: &str = "amdgpu-32bit-address-high-bits";

pub(super) struct Inliner {
    bodies: Vec<Option<usize>>,
    /// By body: its size, once it is ready to be inlined.
    sizes: Vec<Option<usize>>,
    /// By body: how many calls name it.
    calls: Vec<usize>,
    budget: usize,
    copies: Copies,
}

/// By the callee's values and blocks. Each is written before it is read, so nothing is cleared between calls.
#[derive(Default)]
struct Copies {
    values: Vec<Value>,
    blocks: Vec<Block>,
}

impl Inliner {
    pub fn new(module: &Module) -> Self {
        let (count, size) = (module.functions.len(), module.functions.iter().map(Function::value_count).sum::<usize>());
        let budget = MOST_GROWTH * size + LARGEST_CALLER;
        let (sizes, calls) = (vec![None; count], vec![0; count]);
        let mut inliner = Self { bodies: bodies(module), sizes, calls, budget, copies: Copies::default() };
        module.functions.iter().for_each(|func| inliner.count_calls(func));
        inliner
    }

    /// Each direct call in a function, with the index of the body that it names.
    fn calls_in(&self, func: &Function) -> Vec<(Value, usize)> {
        let callee = |call| match func[call].op {
            Op::Call(_) if let Op::Symbol(symbol) = func[func.arg(call, 0)].op => {
                Some((call, self.bodies[symbol.index()]?))
            }
            _ => None,
        };
        func.insts_with(|op| matches!(op, Op::Call(_))).into_iter().filter_map(callee).collect()
    }

    fn count_calls(&mut self, func: &Function) {
        self.calls_in(func).into_iter().for_each(|(_, callee)| self.calls[callee] += 1);
    }

    /// A postorder of the call graph.
    pub fn callees_first(&self, module: &Module) -> Vec<usize> {
        let (mut is_seen, mut order) = (vec![false; module.functions.len()], Vec::new());
        let mut pending: Vec<_> = (0..is_seen.len()).rev().map(|index| (index, false)).collect();
        while let Some((index, is_finished)) = pending.pop() {
            if is_finished {
                order.push(index);
            } else if !std::mem::replace(&mut is_seen[index], true) {
                pending.push((index, true));
                pending.extend(self.calls_in(&module.functions[index]).into_iter().map(|(_, callee)| (callee, false)));
            }
        }
        order
    }

    /// Lets a finished function be inlined, unless it calls itself, or takes stack that only its return gives back.
    pub fn offer(&mut self, index: usize, func: &Function) {
        let is_alloca = |op| matches!(op, Op::Alloca(_));
        if self.calls[index] > 0
            && !(func.mentions(is_alloca) && func.insts().any(|inst| is_alloca(func[inst].op)))
            && self.calls_in(func).iter().all(|&(_, callee)| callee != index)
        {
            self.sizes[index] = Some(function_size(func));
        }
    }

    /// Tells whether it inlined any.
    pub fn inline_calls(&mut self, decls: &Declarations, functions: &[Function], func: &mut Function) -> bool {
        let (mut caller_size, mut has_inlined) = (func.value_count(), false);
        for (call, index) in self.calls_in(func) {
            let (callee, Some(size)) = (&functions[index], self.sizes[index]) else { continue };
            let fits = size <= self.budget && caller_size + size <= LARGEST_CALLER;
            func.resolve_args(call);
            if fits && self.is_worthwhile(decls, func, call, callee, size) && may_inline(decls, func, call, callee) {
                inline(decls, func, call, callee, &mut self.copies);
                (self.budget, caller_size, has_inlined) = (self.budget - size, caller_size + size, true);
                self.count_calls(callee);
            }
        }
        if has_inlined {
            func.sort_blocks();
            refold_replaced(func);
        }
        has_inlined
    }

    fn is_worthwhile(
        &self,
        decls: &Declarations,
        func: &Function,
        call: Value,
        callee: &Function,
        size: usize,
    ) -> bool {
        let symbol = &decls.symbols[callee.symbol];
        let is_only_call = self.bodies[callee.symbol.index()].is_some_and(|index| self.calls[index] == 1);
        let takes_slot = func.args(call).iter().any(|&arg| Pointee::of(decls, func, arg).is_in_slot(func));
        size <= if takes_slot { SMALL_WITH_SLOT } else { SMALL }
            || (is_only_call && is_discardable(symbol) && !symbol.address_taken)
            || decls.of(callee).attribute("alwaysinline").is_some()
    }
}

fn may_inline(decls: &Declarations, func: &Function, call: Value, callee: &Function) -> bool {
    let Op::Call(signature) = func[call].op else { return false };
    let (outer, inner) = (decls.of(func), decls.of(callee));
    let (passed, taken) = (&decls.signatures[signature], decls.signature_of(callee));
    let shape = |param: &Param| (param.kind, param.size, param.parts.clone());
    let types_agree = signature == inner.signature
        || (passed.params.iter().map(shape).eq(taken.params.iter().map(shape))
            && passed.result.as_ref().map(shape) == taken.result.as_ref().map(shape));
    let is_forced = inner.attribute("alwaysinline").is_some();
    let agrees = |key| inner.attribute(key) == outer.attribute(key);
    let adapts = |key| inner.attribute(key).is_some_and(|mode| mode.starts_with("dynamic"));
    let modes_agree = FLOAT_MODES.into_iter().all(agrees)
        || (adapts(FLOAT_MODES[0]) && (inner.attribute(FLOAT_MODES[1]).is_none() || adapts(FLOAT_MODES[1])))
        || (adapts(FLOAT_MODES[1]) && agrees(FLOAT_MODES[0]));
    types_agree
        && !inner.is_kernel
        && inner.attribute("noinline").is_none()
        && agrees(SHORT_ADDRESS_BASE)
        && (is_forced || is_final(&decls.symbols[callee.symbol]))
        && (is_forced || modes_agree || !callee.has_type(Type::is_float))
}

/// One copy of a callee, as it is built in the caller.
struct Inlining<'c, 'f> {
    callee: &'c Function,
    b: Builder<'f>,
    values: &'c mut [Value],
    blocks: &'c [Block],
    /// The caller's slot for each of the callee's, and whether the callee starts its lifetime.
    slots: FxHashMap<Slot, (Slot, bool)>,
}

fn inline(decls: &Declarations, func: &mut Function, call: Value, callee: &Function, copies: &mut Copies) {
    let tail = func.block_of(call).expect("the call is in a block");
    let head = func.split_before(call);
    let mut b = Builder::at_end(func, head);
    b.loc = b.func.loc(call);
    let (arguments, mut slots) = pass_arguments(decls, &mut b, call);
    let Copies { values, blocks } = copies;
    values.resize(values.len().max(callee.value_count()), call);
    blocks.resize(blocks.len().max(callee.block_count()), head);
    callee.blocks().for_each(|block| blocks[block.index()] = b.create_block());
    callee.params.iter().zip(arguments).for_each(|(param, argument)| values[param.index()] = argument);
    let mut inlining = Inlining { callee, b, values, blocks, slots: FxHashMap::default() };
    inlining.b.terminate(Op::Jump, &[], &[inlining.blocks[callee.entry().index()]]);
    let returns = inlining.copy_blocks(tail);
    inlining.connect_phis();

    let mut b = inlining.b;
    b.move_before_terminator(head);
    for (slot, is_started) in inlining.slots.into_values() {
        slots.push(slot);
        if !is_started {
            b.effect(Op::LifetimeStart(slot), Flags::NONE, &[]);
        }
    }
    b.move_before(call);
    slots.into_iter().for_each(|slot| b.effect(Op::LifetimeEnd(slot), Flags::NONE, &[]));
    let types = b.result_types(call);
    let merge = |(index, ty): (usize, Type)| match &returns[..] {
        [] => b.undef(ty),
        [only] => only[index],
        _ => {
            let phi = b.phi(tail, ty);
            b.set_args(phi, &returns.iter().map(|results| results[index]).collect::<ValueList>());
            phi
        }
    };
    let results: ValueList = types.into_iter().enumerate().map(merge).collect();
    b.replace(call, &results);
}

/// The values of the callee's parameters, and the slots that hold its copies of `byval` arguments.
fn pass_arguments(decls: &Declarations, b: &mut Builder, call: Value) -> (ValueList, Vec<Slot>) {
    let Op::Call(signature) = b[call].op else { unreachable!("only calls are inlined") };
    let (mut arguments, mut slots) = (ValueList::from_slice(&b.args(call)[1..]), Vec::new());
    for (part, argument) in (0..).zip(&mut arguments) {
        let param = decls.signatures[signature].param_of_part(part);
        if param.kind == ParamKind::ByVal {
            let slot = b.slots.push(SlotData { size: param.size, align: param.align });
            let copy = b.leaf(Op::Slot(slot), decls.pointers.pointer(Space::PRIVATE));
            let (size, from) = (b.literal(Type::I32, param.size), param.attributes.pointee_align);
            b.effect(Op::LifetimeStart(slot), Flags::NONE, &[]);
            b.effect(Op::MemCopy { to: param.align, from }, Flags::NONE, &[copy, *argument, size]);
            *argument = b.convert(Op::SpaceCast, b.ty(*argument), copy);
            slots.push(slot);
        }
    }
    (arguments, slots)
}

impl Inlining<'_, '_> {
    /// Gives what each return returns, in the order of `tail`'s predecessors.
    fn copy_blocks(&mut self, tail: Block) -> Vec<ValueList> {
        let (callee, mut returns) = (self.callee, Vec::new());
        for block in callee.blocks() {
            let copy = self.blocks[block.index()];
            self.b.insert_block(copy, Some(tail));
            self.b.set_unroll(copy, callee.unroll(block));
            self.b.move_to_end(copy);
            for phi in callee.phis(block) {
                self.b.loc = callee.loc(phi);
                self.values[phi.index()] = self.b.phi(copy, callee.ty(phi));
            }
            for inst in callee.body(block) {
                let args: ValueList = callee.args(inst).iter().map(|&arg| self.value(arg)).collect();
                let mut original = Original::of(callee, inst);
                self.b.loc = callee.loc(inst);
                match &mut original.op {
                    Op::Return => {
                        self.b.terminate(Op::Jump, &[], &[tail]);
                        returns.push(args);
                        continue;
                    }
                    op if op.is_terminator() => {
                        let targets: Vec<Block> =
                            callee.succs(block).iter().map(|it| self.blocks[it.index()]).collect();
                        self.b.terminate(*op, &args, &targets);
                        continue;
                    }
                    Op::LifetimeStart(slot) => *slot = self.slot(*slot, true),
                    Op::LifetimeEnd(slot) => *slot = self.slot(*slot, false),
                    _ => {}
                }
                let results = callee.results(inst).zip(original.build(&mut self.b, &args));
                results.for_each(|(old, new)| self.values[old.index()] = new);
            }
        }
        returns
    }

    fn connect_phis(&mut self) {
        let callee = self.callee;
        for block in callee.blocks().filter(|&block| callee.first_phi(block).is_some()) {
            let positions: FxHashMap<Block, usize> =
                callee.preds(block).iter().map(|pred| self.blocks[pred.index()]).zip(0..).collect();
            let order: Vec<usize> =
                self.b.preds(self.blocks[block.index()]).iter().map(|pred| positions[pred]).collect();
            for phi in callee.phis(block) {
                let args: ValueList = order.iter().map(|&position| self.value(callee.arg(phi, position))).collect();
                self.b.set_args(self.values[phi.index()], &args);
            }
        }
    }

    fn value(&mut self, value: Value) -> Value {
        let ty = self.callee.ty(value);
        match (self.callee[value].op, self.callee.constant_bits(value)) {
            (_, Some(bits)) => self.b.constant(ty, bits),
            (op @ (Op::Undef | Op::Symbol(_)), _) => self.b.leaf(op, ty),
            (Op::Slot(slot), _) => {
                let slot = self.slot(slot, false);
                self.b.leaf(Op::Slot(slot), ty)
            }
            _ => self.values[value.index()],
        }
    }

    fn slot(&mut self, slot: Slot, starts: bool) -> Slot {
        let (copy, is_started) =
            self.slots.entry(slot).or_insert_with(|| (self.b.slots.push(self.callee.slots[slot]), false));
        *is_started |= starts;
        *copy
    }
}
