//! Adds instructions to a function, folding them on the way.

use std::ops::{Deref, DerefMut};

use crate::{
    Access, Align, Block, Flags, FloatCond, Function, IntCond, Loc, Op, Sign, Type, Value, ValueList, ValueRange, fold,
};

/// A position in a function. Dereferences to the function.
pub struct Builder<'f> {
    pub func: &'f mut Function,
    /// Given to each new instruction.
    pub loc: Loc,
    /// Cleared by those who want the input as written, such as an interpreter that is to witness the folder.
    pub folds: bool,
    block: Block,
    before: Option<Value>,
}

impl Deref for Builder<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.func
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.func
    }
}

/// A value, or a literal that takes the type of the operand beside it.
pub trait Operand: Copy {
    fn into_value(self, func: &mut Function, ty: Type) -> Value;
}

impl Operand for Value {
    #[inline]
    fn into_value(self, _: &mut Function, _: Type) -> Value {
        self
    }
}

impl Operand for f64 {
    fn into_value(self, func: &mut Function, ty: Type) -> Value {
        let element = ty.element().encode_float(self);
        func.constant(ty, if ty.is_pair() { element << 16 | element } else { element })
    }
}

macro_rules! integer_operands {
    ($($int:ty),*) => {$(
        impl Operand for $int {
            #[inline]
            fn into_value(self, func: &mut Function, ty: Type) -> Value {
                func.constant(ty, self as u128)
            }
        }
    )*};
}
integer_operands!(i32, u32, i64, u64, i128, u128);

macro_rules! binary_operations {
    ($($name:ident: $op:expr),* $(,)?) => {$(
        #[inline]
        pub fn $name(&mut self, a: Value, b: impl Operand) -> Value {
            self.binary($op, a, b)
        }
    )*};
}

impl<'f> Builder<'f> {
    pub fn at_end(func: &'f mut Function, block: Block) -> Self {
        Self { func, loc: Loc::default(), folds: true, block, before: None }
    }

    /// Ahead of the function's first instruction.
    pub fn at_entry(func: &'f mut Function) -> Self {
        let mut builder = Self::at_end(func, func.entry());
        builder.move_to_start(builder.block);
        builder
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub fn move_to_end(&mut self, block: Block) {
        (self.block, self.before) = (block, None);
    }

    pub fn move_to_start(&mut self, block: Block) {
        self.move_before(self.first_inst(block).expect("a finished block has a terminator"));
    }

    pub fn move_before_terminator(&mut self, block: Block) {
        self.move_before(self.terminator(block));
    }

    /// New instructions go ahead of `inst`, and take its location.
    #[inline]
    pub fn move_before(&mut self, inst: Value) {
        self.block = self.block_of(inst).expect("a builder stands in a block");
        self.before = Some(inst);
        self.loc = self.func.loc(inst);
    }

    /// An instruction with at most one result, or a value that is already there and equal to it.
    #[inline]
    pub fn flagged(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        if self.folds
            && let Some(value) = fold::operation(self, op, ty, flags, args)
        {
            return value;
        }
        self.append(op, ty, flags, args)
    }

    /// An instruction with at most one result. Only its address is folded.
    #[inline(never)]
    pub fn append(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        let inst = self.func.create(op, ty, flags, args, self.loc);
        self.func.insert(inst, self.block, self.before);
        if self.folds && op.access().is_some() {
            fold::address(self.func, inst);
        }
        inst
    }

    #[inline]
    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.flagged(op, ty, Flags::NONE, args)
    }

    /// An instruction with any number of results. Only its address is folded.
    pub fn multi(&mut self, op: Op, types: &[Type], flags: Flags, args: &[Value]) -> ValueRange {
        let inst = self.append(op, types.first().copied().unwrap_or(Type::Void), flags, args);
        self.func.add_results(inst, types);
        ValueRange::new(inst, types.len())
    }

    /// An instruction without results.
    pub fn effect(&mut self, op: Op, flags: Flags, args: &[Value]) {
        self.append(op, Type::Void, flags, args);
    }

    /// Folds an instruction again, with the builder ahead of it. Tells whether that replaced it.
    #[inline]
    pub fn refold(&mut self, inst: Value) -> bool {
        let (op, ty, flags) = (self[inst].op, self[inst].ty, self[inst].flags);
        if op.access().is_some() {
            fold::address(self.func, inst);
            return false;
        }
        let values = match *self.args(inst) {
            [whole] if op == Op::Unpack => fold::unpack(self, whole, &self.result_types(inst)),
            [a] => return self.refold_to_one(inst, op, ty, flags, &[a]),
            [a, b] => return self.refold_to_one(inst, op, ty, flags, &[a, b]),
            [a, b, c] => return self.refold_to_one(inst, op, ty, flags, &[a, b, c]),
            _ => return op == Op::Pack && self.refold_to_one(inst, op, ty, flags, &self.copy_args(inst)),
        };
        values.inspect(|values| self.replace(inst, values)).is_some()
    }

    #[inline]
    fn refold_to_one(&mut self, inst: Value, op: Op, ty: Type, flags: Flags, args: &[Value]) -> bool {
        fold::operation(self, op, ty, flags, args).inspect(|&value| self.replace(inst, &[value])).is_some()
    }

    pub fn literal(&mut self, ty: Type, literal: impl Operand) -> Value {
        literal.into_value(self.func, ty)
    }

    #[inline]
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.op(op, self.ty(a), &[a])
    }

    #[inline]
    pub fn binary(&mut self, op: Op, a: Value, b: impl Operand) -> Value {
        let ty = self.ty(a);
        let b = b.into_value(self.func, ty);
        self.op(op, ty, &[a, b])
    }

    pub fn ternary(&mut self, op: Op, a: Value, b: impl Operand, c: impl Operand) -> Value {
        let ty = self.ty(a);
        let args = [a, b.into_value(self.func, ty), c.into_value(self.func, ty)];
        self.op(op, ty, &args)
    }

    binary_operations! {
        add: Op::Add,
        sub: Op::Sub,
        mul: Op::Mul,
        and: Op::And,
        or: Op::Or,
        xor: Op::Xor,
        shl: Op::Shl,
        lshr: Op::Shr(Sign::Unsigned),
        ashr: Op::Shr(Sign::Signed),
        fadd: Op::FAdd,
        fsub: Op::FSub,
        fmul: Op::FMul,
    }

    pub fn fma(&mut self, a: Value, b: impl Operand, c: impl Operand) -> Value {
        self.ternary(Op::Fma, a, b, c)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.xor(a, -1)
    }

    /// `a - b`, where it is `a` that may be a literal.
    pub fn sub_from(&mut self, a: impl Operand, b: Value) -> Value {
        let a = self.literal(self.ty(b), a);
        self.sub(a, b)
    }

    pub fn icmp(&mut self, cond: IntCond, a: Value, b: impl Operand) -> Value {
        let b = self.literal(self.ty(a), b);
        self.op(Op::ICmp(cond), Type::I1, &[a, b])
    }

    pub fn is_negative(&mut self, a: Value) -> Value {
        self.icmp(IntCond::Lt(Sign::Signed), a, 0)
    }

    /// Whether the `Add`, `Sub` or `Mul` of `x` and `y` that gave `wrapped` overflowed.
    pub fn overflowed(&mut self, op: Op, sign: Sign, [x, y]: [Value; 2], wrapped: Value) -> Value {
        let (less, ty) = (IntCond::Lt(sign), self.ty(x));
        match (op, sign) {
            (Op::Add, Sign::Unsigned) => self.icmp(less, wrapped, x),
            (Op::Sub, Sign::Unsigned) => self.icmp(less, x, y),
            (Op::Add | Op::Sub, Sign::Signed) => {
                let went_down = self.icmp(less, wrapped, x);
                let should_go_down = self.icmp(if op == Op::Add { less } else { less.swapped() }, y, 0);
                self.xor(went_down, should_go_down)
            }
            _ => {
                let high = self.binary(Op::MulHigh(sign), x, y);
                let fill = if sign == Sign::Signed { self.ashr(wrapped, ty.bits() - 1) } else { self.literal(ty, 0) };
                self.icmp(IntCond::Ne, high, fill)
            }
        }
    }

    pub fn fcmp(&mut self, cond: FloatCond, a: Value, b: impl Operand) -> Value {
        let b = self.literal(self.ty(a), b);
        self.op(Op::FCmp(cond), Type::I1, &[a, b])
    }

    pub fn is_nan(&mut self, a: Value) -> Value {
        self.fcmp(FloatCond::UNORDERED, a, a)
    }

    pub fn select(&mut self, condition: Value, if_true: impl Operand, if_false: Value) -> Value {
        self.select_as(self.ty(if_false), condition, if_true, if_false)
    }

    pub fn select_as(&mut self, ty: Type, condition: Value, if_true: impl Operand, if_false: impl Operand) -> Value {
        let args = [condition, self.literal(ty, if_true), self.literal(ty, if_false)];
        self.op(Op::Select, ty, &args)
    }

    /// The conversion `op`, unless the value has the type already.
    #[inline]
    pub fn convert(&mut self, op: Op, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty { value } else { self.op(op, ty, &[value]) }
    }

    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        self.convert(Op::Bitcast, ty, value)
    }

    /// The bits of any value, as an integer.
    pub fn bits_of(&mut self, value: Value) -> Value {
        self.bitcast(self.ty(value).as_int(), value)
    }

    /// Extends or truncates an integer.
    #[inline]
    pub fn resize(&mut self, sign: Sign, ty: Type, value: Value) -> Value {
        self.convert(if ty.bits() < self.ty(value).bits() { Op::Trunc } else { Op::Extend(sign) }, ty, value)
    }

    /// Pads an integer with zeros, or truncates it.
    pub fn zresize(&mut self, ty: Type, value: Value) -> Value {
        self.resize(Sign::Unsigned, ty, value)
    }

    pub fn pack(&mut self, ty: Type, pieces: &[Value]) -> Value {
        match *pieces {
            [whole] => self.bitcast(ty, whole),
            _ => self.op(Op::Pack, ty, pieces),
        }
    }

    pub fn unpack(&mut self, whole: Value, types: &[Type]) -> ValueList {
        if let [ty] = *types {
            return ValueList::from_slice(&[self.bitcast(ty, whole)]);
        }
        let folded = if self.folds { fold::unpack(self, whole, types) } else { None };
        folded.unwrap_or_else(|| self.multi(Op::Unpack, types, Flags::NONE, &[whole]).collect())
    }

    /// The low and the high half of a value, each of type `ty`.
    pub fn halves(&mut self, ty: Type, whole: Value) -> [Value; 2] {
        let halves = self.unpack(whole, &[ty, ty]);
        [halves[0], halves[1]]
    }

    pub fn ptr_add(&mut self, pointer: Value, offset: impl Operand) -> Value {
        let ty = self.ty(pointer);
        let offset = self.literal(ty.as_int(), offset);
        self.op(Op::PtrAdd, ty, &[pointer, offset])
    }

    /// A plain load, `offset` bytes from a pointer with the given alignment.
    pub fn load(&mut self, ty: Type, flags: Flags, pointer: Value, align: Align, offset: u32) -> Value {
        self.flagged(Op::Load(Access::plain(0, align).piece(offset, ty.bytes())), ty, flags, &[pointer])
    }

    /// A plain store, `offset` bytes from a pointer with the given alignment.
    pub fn store(&mut self, value: Value, flags: Flags, pointer: Value, align: Align, offset: u32) {
        let access = Access::plain(0, align).piece(offset, self.ty(value).bytes());
        self.effect(Op::Store(access), flags, &[pointer, value]);
    }

    /// A new phi in any block. Its operands are for the caller to set.
    pub fn phi(&mut self, block: Block, ty: Type) -> Value {
        let phi = self.func.create(Op::Phi, ty, Flags::NONE, &[], self.loc);
        self.func.insert(phi, block, None);
        phi
    }

    /// Gives a phi the operands that `convert` makes of `values`, each at the end of its predecessor.
    pub fn set_incoming(&mut self, phi: Value, values: &[Value], mut convert: impl FnMut(&mut Self, Value) -> Value) {
        let block = self.block_of(phi).expect("the phi is in a block");
        let mut args = ValueList::new();
        for (position, &value) in values.iter().enumerate() {
            self.move_before_terminator(self.preds(block)[position]);
            args.push(convert(self, self.resolve(value)));
        }
        self.set_args(phi, &args);
    }

    /// Ends the current block.
    pub fn terminate(&mut self, op: Op, args: &[Value], targets: &[Block]) {
        self.effect(op, Flags::NONE, args);
        self.func.connect(self.block, targets);
    }

    /// Builds a loop that runs at least once, ahead of the instruction at which the builder stands.
    ///
    /// `step` takes the loop's variables, and gives their next values and whether to go on. It builds no blocks.
    /// The result is the last of those values.
    pub fn repeat<const N: usize>(
        &mut self,
        start: [Value; N],
        step: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let (resume, exit) = self.open_gap();
        let body = self.new_block_before(exit);
        self.terminate(Op::Jump, &[], &[body]);
        self.move_to_end(body);
        let phis = start.map(|value| self.phi(body, self.ty(value)));
        let (next, again) = step(self, phis);
        self.terminate(Op::Branch, &[again], &[body, exit]);
        self.set_unroll(body, Some(crate::Unroll::Never));
        for index in 0..N {
            self.set_args(phis[index], &[start[index], next[index]]);
        }
        self.move_before(resume);
        next
    }

    /// Builds code that runs only if `condition` holds, ahead of the instruction at which the builder stands.
    ///
    /// The result is what `then` gives, or `otherwise` when it has not run.
    pub fn when<const N: usize>(
        &mut self,
        condition: Value,
        otherwise: [Value; N],
        then: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let phis = self.when_many(condition, &otherwise, |b| ValueList::from_slice(&then(b)));
        std::array::from_fn(|index| phis[index])
    }

    /// [`Self::when`] for any number of values.
    pub fn when_many(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        then: impl FnOnce(&mut Self) -> ValueList,
    ) -> ValueList {
        let (resume, join) = self.open_gap();
        let body = self.new_block_before(join);
        self.terminate(Op::Branch, &[condition], &[body, join]);
        self.move_to_end(body);
        self.terminate(Op::Jump, &[], &[join]);
        self.move_before_terminator(body);
        let values = then(self);
        self.move_before(resume);
        let join = |(&otherwise, value)| {
            let phi = self.phi(join, self.ty(value));
            self.set_args(phi, &[otherwise, value]);
            phi
        };
        otherwise.iter().zip(values).map(join).collect()
    }

    /// Splits the block at the builder, and moves to the open end of the first half.
    fn open_gap(&mut self) -> (Value, Block) {
        let (resume, tail) = (self.before.expect("control flow is built ahead of an instruction"), self.block);
        let head = self.split_before(resume);
        self.move_to_end(head);
        (resume, tail)
    }

    fn new_block_before(&mut self, next: Block) -> Block {
        let block = self.create_block();
        self.insert_block(block, Some(next));
        block
    }
}
