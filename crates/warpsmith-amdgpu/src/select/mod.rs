//! Selects machine instructions for a function.
//!
//! Needs legal IR with normalised control flow and closed loops. Leaves virtual registers, no phis, the handling of
//! `exec` spelled out, operands that obey the constant bus limit, and dead code where a pattern took in its operands.
//!
//! A scalar value lies in scalar registers and any other in vector ones, with junk above a 16-bit value. An `i1` is a
//! mask of lanes in scalar registers: all or none if it is scalar, and otherwise with junk in the inactive lanes.

mod addresses;
mod assembly;
mod buffers;
mod calls;
mod conditions;
mod control;
mod direct;
mod entry;
mod fields;
mod float;
mod integer;
mod invariants;
mod lanes;
mod matrices;
mod memory;
mod natives;
mod operands;
mod ordering;
mod pairs;
mod rounds;
mod stack;
mod traps;
mod variance;
mod vector;
mod wave;
mod wide;

use rustc_hash::FxHashMap;
use warpsmith_amdisa::Gpu;
use warpsmith_ir::analysis::{Loops, Uniformity, UseCounts, Variance};
use warpsmith_ir::{Block, Declarations, EntityRef, Function, Op, Result, Type, Value};

pub(crate) use self::variance::analyse;
use crate::Options;
use crate::abi::{Inputs, Lds, Plan, Start, Usage};
use crate::intrinsics::Intrinsics;
use crate::mir::{Bank, Code, Inst, Label, Operand, Reg, Regs};

/// What selection knows of the module.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub decls: &'a Declarations,
    pub intrinsics: &'a Intrinsics,
    pub options: &'a Options,
    pub plan: &'a Plan,
    /// Of each function that is compiled by now.
    pub usages: &'a [Option<Usage>],
    /// What a call of any other function may destroy.
    pub unknown_callee: Usage,
}

/// How the wave and its lanes pass through the function.
pub(crate) struct Flow {
    pub loops: Loops,
    pub uniformity: Uniformity,
    pub uses: UseCounts,
    /// The copies that carry values out of loops, each with the block where its life starts.
    pub escapes: Vec<(Value, Block)>,
}

struct Selector<'a> {
    cx: Context<'a>,
    gpu: Gpu,
    func: &'a Function,
    flow: &'a Flow,
    lds: &'a Lds,
    /// `None` in a function that is not a kernel.
    start: Option<&'a Start>,
    uses: &'a UseCounts,
    code: Code,
    /// Where each value lies.
    homes: Vec<Operand>,
    /// For a phi, the registers that its predecessors write. For a mask that leaves a loop, those that gather it.
    incoming: FxHashMap<Value, Regs>,
    /// Registers that were filled earlier in the block, and the position of their last use.
    recent: FxHashMap<operands::Content, (Regs, usize)>,
    /// The words of recent matrix operands, and the tuples that they were gathered in.
    factors: Vec<(Vec<Operand>, Regs)>,
    /// The results of instructions that took in another, in order.
    fused: Vec<Reg>,
    /// By tuple, the position of the vector arithmetic that wrote it, and the position at which the block starts.
    producers: Vec<usize>,
    block_start: usize,
    /// The pair that a single register has been made half of.
    partners: FxHashMap<Reg, [Reg; 2]>,
    held: Option<pairs::Held>,
    invariants: invariants::Invariants,
    inputs: Vec<(Inputs, Regs)>,
    slot_offsets: Vec<u32>,
    stack: stack::Stack,
    masks: control::Masks,
    linkage: calls::Linkage,
    block: Block,
    /// The last that lanes have passed.
    label: Label,
    /// What the callees use, at most.
    callees: Usage,
}

/// Also gives what the function's callees use.
pub(crate) fn select(
    cx: Context,
    func: &Function,
    flow: &Flow,
    index: usize,
    start: Option<&Start>,
) -> Result<(Code, Usage)> {
    let needs = &cx.plan.needs[index];
    let mut code = Code::default();
    code.loc = cx.decls.symbols[func.symbol].loc;
    code.insts.reserve(2 * func.value_count());
    code.tuples.reserve(2 * func.value_count());
    let mut selector = Selector {
        cx,
        gpu: cx.options.gpu,
        func,
        flow,
        lds: if start.is_some() { &needs.lds } else { &cx.plan.common.lds },
        start,
        uses: &flow.uses,
        masks: control::Masks::new(func, flow, &mut code),
        code,
        homes: vec![Operand::None; func.value_count()],
        incoming: FxHashMap::default(),
        recent: FxHashMap::default(),
        factors: Vec::new(),
        fused: Vec::new(),
        producers: Vec::with_capacity(func.value_count()),
        block_start: 0,
        partners: FxHashMap::default(),
        held: None,
        invariants: invariants::Invariants::default(),
        inputs: Vec::new(),
        slot_offsets: Vec::new(),
        stack: stack::Stack::NONE,
        linkage: calls::Linkage::default(),
        block: func.entry(),
        label: Label(0),
        callees: Usage::default(),
    };
    selector.check_values()?;
    for &block in flow.loops.order() {
        selector.enter_block(block);
        if block == func.entry() {
            selector.enter_function(needs.inputs)?;
            selector.start_stack();
        }
        for inst in func.body(block) {
            let first = selector.code.insts.len();
            selector.instruction(inst)?;
            if !cx.decls.lines.is_empty() || cx.options.profiles {
                selector.code.insts[first..].iter_mut().for_each(|selected| selected.loc = func.loc(inst));
            }
        }
    }
    Ok((selector.code, selector.callees))
}

impl Selector<'_> {
    fn instruction(&mut self, inst: Value) -> Result<()> {
        use Op::*;
        let func = self.func;
        match func[inst].op {
            // It was the second of a pair.
            _ if self.is_selected(inst) => {}
            Jump | Branch => self.leave_block(inst),
            Return | Unreachable => self.leave_function(inst),
            Load(access) => self.load(inst, access)?,
            Store(access) => self.store(inst, access)?,
            Atomic(_, access) | CompareSwap(access) => self.atomic(inst, access)?,
            Fence(ordering, scope) => self.fence(ordering, scope),
            Call(signature) => self.call(inst, signature)?,
            Intrinsic(id) => self.native(inst, id)?,
            Asm(id) => self.assembly(inst, id)?,
            Trap => self.trap(),
            Unpack => self.unpack(inst),
            LifetimeStart(_) | LifetimeEnd(_) => {}
            Alloca(_) | StackSave | StackRestore => self.stack_op(inst),
            _ => {
                let result = self.computation(inst)?;
                self.define(inst, result);
            }
        }
        Ok(())
    }

    /// An instruction that has one result and no effects.
    #[inline]
    fn computation(&mut self, inst: Value) -> Result<Operand> {
        use Op::*;
        let func = self.func;
        Ok(match func[inst].op {
            Freeze if func.ty(inst) == Type::I1 => self.freeze_mask(inst),
            Freeze | Bitcast => self.value(func.arg(inst, 0)),
            Pack => self.pack(inst),
            SpaceCast => self.space_cast(inst)?,
            ICmp(_) | FCmp(_) => self.compare(inst),
            Select => self.choose(inst),
            And | Or | Xor | Trunc if func.ty(inst) == Type::I1 => self.boolean(inst),
            FloatTrunc | FloatExtend | FloatToInt(_) | FloatToIntSat(_) | IntToFloat(_) => self.convert(inst),
            _ if func.ty(inst).is_float() => self.float(inst),
            _ => self.integer(inst),
        })
    }

    #[inline]
    fn push(&mut self, inst: Inst) {
        self.code.insts.push(inst);
    }

    #[inline]
    fn variance(&self, value: Value) -> Variance {
        self.flow.uniformity.variance(value)
    }

    #[inline]
    fn is_scalar(&self, value: Value) -> bool {
        self.variance(value) == Variance::Scalar
    }

    #[inline]
    fn bank(&self, value: Value) -> Bank {
        if self.is_scalar(value) || self.func.ty(value) == Type::I1 { Bank::Scalar } else { Bank::Vector }
    }

    /// How many registers a value takes.
    #[inline]
    fn width(&self, value: Value) -> u16 {
        match self.func.ty(value) {
            Type::I1 => self.mask_width(),
            ty => ty.bits().div_ceil(32) as u16,
        }
    }

    fn mask_width(&self) -> u16 {
        self.gpu.mask_dwords().into()
    }

    /// Makes `result` the value's home, moving it to the value's bank. A constant stays one.
    #[inline]
    fn define(&mut self, value: Value, result: Operand) {
        let (bank, width) = (self.bank(value), self.width(value));
        self.homes[value.index()] = match result {
            Operand::Regs(regs) if regs.bank != bank => self.copied(bank, width, result).into(),
            _ => result,
        };
    }

    /// Whether a pattern that takes in the value leaves its own instruction dead, and lengthens no life by much.
    #[inline]
    fn can_absorb(&self, value: Value) -> bool {
        self.uses.is_used_once(value) && self.func.block_of(value) == Some(self.block)
    }

    /// The operands of a value that a vector instruction can take in, if it is made by `op`.
    #[inline]
    fn absorbed(&self, value: Value, op: Op) -> Option<[Value; 2]> {
        (self.func[value].op.is(op) && !self.is_scalar(value) && self.can_absorb(value))
            .then(|| self.func.operands(value))
    }
}
