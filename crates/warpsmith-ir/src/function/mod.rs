//! A function's values.
//!
//! An instruction and its first result are one [`Value`]; further results are the values that follow it.

mod order;

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityList, EntityRef, ListPool, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Align, Flags, Loc, Op, Symbol, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// Private memory that lasts as long as one call of the function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// A short list of values that is being worked on. The function itself stores none.
pub type ValueList = SmallVec<[Value; 8]>;

/// Consecutive values.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValueRange {
    start: u32,
    end: u32,
}

impl ValueRange {
    pub fn new(first: Value, count: usize) -> Self {
        Self { start: first.0, end: first.0 + count as u32 }
    }

    pub fn get(self, index: usize) -> Value {
        debug_assert!(index < self.len());
        Value(self.start + index as u32)
    }
}

impl Iterator for ValueRange {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        (self.start < self.end).then(|| {
            self.start += 1;
            Value(self.start - 1)
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = (self.end - self.start) as usize;
        (count, Some(count))
    }
}

impl ExactSizeIterator for ValueRange {}

const INLINE_ARGS: usize = 3;
const POOLED: u8 = u8::MAX;

/// The definition of a value.
#[derive(Clone, Copy)]
pub struct Inst {
    pub op: Op,
    /// Of the first result.
    pub ty: Type,
    pub flags: Flags,
    result_count: u16,
    /// [`POOLED`] when `args` holds the start and the length of a range of the pool.
    arg_count: u8,
    args: [Value; INLINE_ARGS],
}

impl Inst {
    pub const MAX_RESULTS: usize = u16::MAX as usize;
}

#[derive(Clone, Copy, Default)]
struct Place {
    block: PackedOption<Block>,
    prev: PackedOption<Value>,
    next: PackedOption<Value>,
    loc: Loc,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Chain {
    first: PackedOption<Value>,
    last: PackedOption<Value>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    phis: Chain,
    body: Chain,
    pub prev: PackedOption<Block>,
    pub next: PackedOption<Block>,
    pub preds: EntityList<Block>,
    pub succs: EntityList<Block>,
    pub unroll: Option<Unroll>,
}

/// What `llvm.loop` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Never,
    Fully,
    Times(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub size: u32,
    pub align: Align,
}

/// Between passes every block is reachable and comes after its dominators, and no operand is [`Op::Replaced`].
#[derive(Clone)]
pub struct Function {
    pub symbol: Symbol,
    /// The parts of all parameters.
    pub params: Vec<Value>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// How many low bits can be set in a value, where `!range` tells.
    pub significant_bits: FxHashMap<Value, u8>,
    /// Whether an operand may be [`Op::Replaced`].
    has_replacements: bool,
    /// Whether [`Self::resolve_all`] has changed operands, with which instructions might now fold.
    pub may_fold: bool,
    insts: PrimaryMap<Value, Inst>,
    places: Vec<Place>,
    arg_pool: Vec<Value>,
    constants: Vec<u128>,
    constant_values: FxHashMap<(Type, u128), Value>,
    leaves: FxHashMap<(Op, Type), Value>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) edge_pool: ListPool<Block>,
    pub(crate) first_block: PackedOption<Block>,
    pub(crate) last_block: PackedOption<Block>,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            symbol: Symbol::reserved_value(),
            params: Vec::new(),
            slots: PrimaryMap::new(),
            significant_bits: FxHashMap::default(),
            has_replacements: false,
            may_fold: false,
            insts: PrimaryMap::new(),
            places: Vec::new(),
            arg_pool: Vec::new(),
            constants: Vec::new(),
            constant_values: FxHashMap::default(),
            leaves: FxHashMap::default(),
            blocks: PrimaryMap::new(),
            edge_pool: ListPool::new(),
            first_block: None.into(),
            last_block: None.into(),
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

/// Creating values.
impl Function {
    pub(crate) fn reset(&mut self, symbol: Symbol) {
        (self.symbol, self.may_fold) = (symbol, false);
        self.params.clear();
        self.slots.clear();
        self.significant_bits.clear();
        self.insts.clear();
        self.places.clear();
        self.arg_pool.clear();
        self.constants.clear();
        self.constant_values.clear();
        self.leaves.clear();
        self.blocks.clear();
        self.edge_pool.clear();
        self.first_block = None.into();
        self.last_block = None.into();
    }

    /// A new value with at most one result, in no block yet.
    #[inline(always)]
    pub fn create(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value], loc: Loc) -> Value {
        let mut inst = Inst {
            op,
            ty,
            flags,
            result_count: (ty != Type::Void).into(),
            arg_count: 0,
            args: [Value(0); INLINE_ARGS],
        };
        store_args(&mut inst, &mut self.arg_pool, args);
        self.places.push(Place { loc, ..Place::default() });
        self.insts.push(inst)
    }

    /// A new instruction with any number of results, in no block yet.
    pub fn create_multi(&mut self, op: Op, types: &[Type], flags: Flags, args: &[Value], loc: Loc) -> Value {
        let inst = self.create(op, types.first().copied().unwrap_or(Type::Void), flags, args, loc);
        self.add_results(inst, types);
        inst
    }

    /// Gives the newest value all of `types` as its results. It has the first already.
    #[inline]
    pub(crate) fn add_results(&mut self, inst: Value, types: &[Type]) {
        let loc = self.loc(inst);
        self[inst].result_count = u16::try_from(types.len()).expect("readers limit the size of a value");
        for &ty in types.iter().skip(1) {
            self.create(Op::ResultOf(inst), ty, Flags::NONE, &[], loc);
        }
    }

    /// The constant of any type that has the low bits of `bits`. Equal constants are one value.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        let bits = bits & ty.mask();
        self.constant_values.get(&(ty, bits)).copied().unwrap_or_else(|| self.new_constant(ty, bits))
    }

    #[inline(never)]
    fn new_constant(&mut self, ty: Type, bits: u128) -> Value {
        let value = self.create(Op::Const(self.constants.len() as u32), ty, Flags::NONE, &[], Loc::default());
        self.constants.push(bits);
        self.constant_values.insert((ty, bits), value);
        value
    }

    /// The one value for an undefined operand, or for the address of a symbol, slot or parameter.
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&value) = self.leaves.get(&(op, ty)) {
            return value;
        }
        let value = self.create(op, ty, Flags::NONE, &[], Loc::default());
        self.leaves.insert((op, ty), value);
        value
    }

    /// Needs no instruction to name a slot any more.
    pub fn forget_slots(&mut self) {
        self.slots.clear();
        for (_, address) in self.leaves.extract_if(|(op, _), _| matches!(op, Op::Slot(_))) {
            self.insts[address].op = Op::Undef;
        }
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.leaf(Op::Undef, ty)
    }

    pub fn push_param(&mut self, ty: Type, loc: Loc) -> Value {
        let value = self.create(Op::Param(self.params.len() as u32), ty, Flags::NONE, &[], loc);
        self.params.push(value);
        value
    }
}

#[inline(always)]
fn store_args(inst: &mut Inst, pool: &mut Vec<Value>, args: &[Value]) {
    match *args {
        [] => {}
        [a] => inst.args[0] = a,
        [a, b] => inst.args = [a, b, b],
        [a, b, c] => inst.args = [a, b, c],
        _ => {
            inst.args = [Value::new(pool.len()), Value::new(args.len()), Value(0)];
            inst.arg_count = POOLED;
            return pool.extend_from_slice(args);
        }
    }
    inst.arg_count = args.len() as u8;
}

/// Reading and editing values.
impl Function {
    /// One more than the highest index of a value: the size of a side table.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// Whether any value, even one that was removed, has such an operation. Lets a pass return at once.
    pub fn mentions(&self, is_wanted: impl Fn(Op) -> bool) -> bool {
        self.insts.values().any(|inst| is_wanted(inst.op))
    }

    /// Likewise for a type.
    pub fn has_type(&self, is_wanted: impl Fn(Type) -> bool) -> bool {
        self.insts.values().any(|inst| is_wanted(inst.ty))
    }

    /// Each symbol that it has referred to.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.insts.values().filter_map(|inst| if let Op::Symbol(symbol) = inst.op { Some(symbol) } else { None })
    }

    /// Fits it for another module, in which its input starts at `start` and `translate` gives each operation.
    pub fn transplant<E>(
        &mut self,
        symbol: Symbol,
        start: Loc,
        mut translate: impl FnMut(Op) -> Result<Op, E>,
    ) -> Result<(), E> {
        self.symbol = symbol;
        if start.0 > 0 {
            self.places.iter_mut().for_each(|place| place.loc.0 += start.0);
        }
        self.insts.values_mut().try_for_each(|inst| translate(inst.op).map(|op| inst.op = op))?;
        self.leaves = self.leaves.drain().map(|((_, ty), leaf)| ((self.insts[leaf].op, ty), leaf)).collect();
        Ok(())
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    #[inline]
    pub fn loc(&self, value: Value) -> Loc {
        self.places[value.index()].loc
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self.insts[value];
        match inst.arg_count {
            POOLED => &self.arg_pool[inst.args[0].index()..][..inst.args[1].index()],
            count => &inst.args[..count.into()],
        }
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.insts[value];
        match inst.arg_count {
            POOLED => &mut self.arg_pool[inst.args[0].index()..][..inst.args[1].index()],
            count => &mut inst.args[..count.into()],
        }
    }

    #[inline]
    pub fn arg(&self, value: Value, index: usize) -> Value {
        self.args(value)[index]
    }

    /// The operands of an instruction that has exactly `N`.
    #[inline]
    pub fn operands<const N: usize>(&self, value: Value) -> [Value; N] {
        self.args(value).try_into().expect("the operation fixes the number of operands")
    }

    /// A copy of the operands, to keep while the function is edited.
    #[inline]
    pub fn copy_args(&self, value: Value) -> ValueList {
        ValueList::from_slice(self.args(value))
    }

    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        store_args(&mut self.insts[value], &mut self.arg_pool, args);
    }

    #[inline]
    pub fn results(&self, inst: Value) -> ValueRange {
        ValueRange::new(inst, self[inst].result_count.into())
    }

    pub fn result_types(&self, inst: Value) -> SmallVec<[Type; 8]> {
        self.results(inst).map(|result| self.ty(result)).collect()
    }

    /// The instruction of which `value` is a result.
    #[inline]
    pub fn definition(&self, value: Value) -> Value {
        match self[value].op {
            Op::ResultOf(inst) => inst,
            _ => value,
        }
    }

    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u128> {
        match self[value].op {
            Op::Const(index) => Some(self.constants[index as usize]),
            _ => None,
        }
    }

    #[inline]
    pub fn signed_constant(&self, value: Value) -> Option<i128> {
        self.constant_bits(value).map(|bits| self.ty(value).signed(bits))
    }

    /// The `x` and `c` of a value that is `op(x, c)` for a constant `c`.
    #[inline(always)]
    pub fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u128)> {
        if !self[value].op.is(op) {
            return None;
        }
        let [x, c] = self.operands(value);
        Some((x, self.constant_bits(c)?))
    }

    /// Notes that only so many low bits of the value can be set.
    pub fn bound(&mut self, value: Value, bits: u8) {
        self.significant_bits.entry(value).and_modify(|known| *known = bits.min(*known)).or_insert(bits);
    }

    /// Notes that the uses of `old` are to become uses of `new`, which [`Self::resolve_args`] carries out.
    #[inline]
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        debug_assert!(self.resolve(new) != old && self.ty(old) == self.ty(new));
        self[old].op = Op::Replaced(new);
        self.has_replacements = true;
    }

    /// Takes an instruction out of its block, and puts the given values in the place of its results.
    pub fn replace(&mut self, inst: Value, values: &[Value]) {
        debug_assert_eq!(self.results(inst).len(), values.len());
        self.remove(inst);
        for (old, &new) in self.results(inst).zip(values) {
            self.replace_uses(old, new);
        }
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Op::Replaced(new) = self[value].op {
            value = new;
        }
        value
    }

    /// Updates the operands that were replaced, and tells whether there were any.
    #[inline(always)]
    pub fn resolve_args(&mut self, inst: Value) -> bool {
        let is_stale =
            self.has_replacements && self.args(inst).iter().any(|&arg| matches!(self[arg].op, Op::Replaced(_)));
        if is_stale {
            self.update_args(inst);
        }
        is_stale
    }

    fn update_args(&mut self, inst: Value) {
        for index in 0..self.args(inst).len() {
            let mut old = self.arg(inst, index);
            let new = self.resolve(old);
            self.args_mut(inst)[index] = new;
            // Shorten the chain, so that no one walks it again.
            while let Op::Replaced(next) = self[old].op {
                self[old].op = Op::Replaced(new);
                old = next;
            }
        }
    }

    /// [`Self::resolve_args`] for every phi and instruction.
    pub fn resolve_all(&mut self) {
        self.may_fold |= self.resolve_chains(Self::first_inst);
        self.resolve_phis();
    }

    /// Ends a walk that has resolved the operands of everything else.
    pub fn resolve_phis(&mut self) {
        self.resolve_chains(Self::first_phi);
        self.has_replacements = false;
    }

    /// Tells whether any changed.
    fn resolve_chains(&mut self, first: impl Fn(&Self, Block) -> Option<Value>) -> bool {
        let (mut blocks, mut has_changed) = (self.first_block.expand().filter(|_| self.has_replacements), false);
        while let Some(block) = blocks {
            let mut insts = first(self, block);
            while let Some(inst) = insts {
                has_changed |= self.resolve_args(inst);
                insts = self.next(inst);
            }
            blocks = self.next_block(block);
        }
        has_changed
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_is_half_a_cache_line() {
        assert_eq!(size_of::<super::Inst>(), 32);
    }
}
