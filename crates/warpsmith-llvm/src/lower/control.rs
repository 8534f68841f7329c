//! The start and end of a body, its terminators and its phis.

use warpsmith_ir::{
    Block, EntityRef, Flags, Function, Loc, Op, Result, Symbol, Type, Value, ValueList, ValueRange, bail, ensure,
    verify_dominance,
};

use super::parts::Packing;
use super::{Lowering, Operand, STEPS_PER_SCALAR};
use crate::types::Ty;

pub(super) type Incoming = (Operand, Block);

/// A phi whose operands wait for the end of the body, when all values and edges are known.
pub(super) struct PendingPhi {
    block: Block,
    loc: Loc,
    parts: ValueRange,
    /// Where its share of `Lowering::incoming` ends.
    incoming_end: usize,
}

impl Lowering<'_> {
    /// Starts a body, and gives its entry block and its parameters.
    pub fn begin_body(&mut self, symbol: Symbol) -> Result<(Block, Vec<Operand>)> {
        let header = self.header(symbol);
        let params = &header.types[1..];
        self.result = header.types[0].ty;
        let func = self.module.new_function(symbol);
        self.replace_function(func);
        self.has_begun_body = true;
        self.b.folds = !self.options.verbatim;
        self.has_vague_lifetimes = false;
        let is_unsafe = self.module.decls.of(&self.b).attribute("unsafe-fp-math") == Some("true");
        self.float_flags = self.options.float_flags | if is_unsafe { Flags::UNSAFE_MATH } else { Flags::NONE };

        let entry = self.b.create_block();
        self.begin_block(entry);
        let mut operands = Vec::with_capacity(params.len());
        for param in params {
            let types = self.part_types(param.ty, Packing::Memory)?;
            let parts: ValueList = types.iter().map(|&ty| self.b.func.push_param(ty, self.b.loc)).collect();
            operands.push(self.take_parts(param.ty, Packing::Memory, &mut parts.into_iter())?);
        }
        self.variadic_buffer = operands.pop_if(|_| header.is_variadic);
        self.spend(params.len())?;
        Ok((entry, operands))
    }

    /// Makes ready to fold constants again.
    pub(super) fn leave_bodies(&mut self) {
        if std::mem::take(&mut self.has_begun_body) {
            self.replace_function(Function::default());
            (self.b.folds, self.float_flags) = (true, self.options.float_flags);
            let block = self.b.create_block();
            self.begin_block(block);
        }
    }

    /// The old one may be a body that has failed halfway.
    fn replace_function(&mut self, func: Function) {
        self.steps += self.lanes.steps() + STEPS_PER_SCALAR * self.b.value_count();
        *self.b.func = func;
        self.lanes.clear();
        self.phis.clear();
        self.incoming.clear();
        self.deferred.clear();
    }

    pub fn begin_block(&mut self, block: Block) {
        self.b.insert_block(block, None);
        self.b.move_to_end(block);
        self.is_among_phis = true;
    }

    #[inline]
    pub fn begin_instruction(&mut self, loc: Loc, is_phi: bool) -> Result<()> {
        self.b.loc = loc;
        let was_among_phis = std::mem::replace(&mut self.is_among_phis, is_phi);
        ensure!(was_among_phis || !is_phi, loc, "a phi must come before the other instructions of its block");
        Ok(())
    }

    /// Every block that was named has been begun and terminated, and every forward reference defined.
    pub fn finish_body(&mut self) -> Result<()> {
        if let Some(&source) = self.b.preds(self.b.entry()).first() {
            bail!(self.b.func.loc(self.b.terminator(source)), "the entry block cannot be the target of a branch");
        }
        self.connect_phis()?;
        self.build_deferred();
        let mut func = std::mem::take(self.b.func);
        func.sort_blocks();
        func.resolve_all();
        if self.has_vague_lifetimes {
            func.retain(|func, inst| !matches!(func[inst].op, Op::LifetimeStart(_) | Op::LifetimeEnd(_)));
        }
        verify_dominance(&func)?;
        self.steps += STEPS_PER_SCALAR * func.value_count();
        self.module.functions.push(func);
        Ok(())
    }

    /// Begins a phi. A constant that it names is built where every predecessor can use it: in the entry block.
    pub fn move_to_entry(&mut self) -> Result<Block> {
        let (current, entry, loc) = (self.b.block(), self.b.entry(), self.b.loc);
        ensure!(current != entry, loc, "the entry block cannot have a phi");
        self.b.move_before_terminator(entry);
        self.b.loc = loc;
        Ok(current)
    }

    /// Adds an operand to the phi that [`Self::phi`] is about to make.
    pub fn push_incoming(&mut self, value: Operand, from: Block) {
        self.incoming.push((value, from));
    }

    pub fn phi(&mut self, ty: Ty) -> Result<Operand> {
        let (block, first) = (self.b.block(), Value::new(self.b.value_count()));
        let types = self.part_types(ty, Packing::Registers)?;
        types.iter().for_each(|&ty| _ = self.b.phi(block, ty));
        let mut parts = ValueRange::new(first, types.len());
        self.phis.push(PendingPhi { block, loc: self.b.loc, parts, incoming_end: self.incoming.len() });
        self.take_parts(ty, Packing::Registers, &mut parts)
    }

    fn connect_phis(&mut self) -> Result<()> {
        if self.phis.is_empty() {
            return Ok(());
        }
        let (mut phis, mut incoming) = (std::mem::take(&mut self.phis), std::mem::take(&mut self.incoming));
        let mut position_of = vec![0; self.b.block_count()];
        let (mut sources, mut parts, mut args) = (Vec::new(), ValueList::new(), ValueList::new());
        let (mut start, mut repeated) = (0, Vec::new());
        for PendingPhi { block, loc, parts: results, incoming_end } in phis.drain(..) {
            self.b.loc = loc;
            self.spend(0)?;
            let preds = self.b.preds(block);
            preds.iter().enumerate().for_each(|(position, pred)| position_of[pred.index()] = position);
            sources.clear();
            sources.resize(preds.len(), None);
            for &(value, from) in &incoming[std::mem::replace(&mut start, incoming_end)..incoming_end] {
                let position = position_of[from.index()];
                ensure!(preds.get(position) == Some(&from), loc, "the phi names a block that does not branch here");
                if let Some((other, _)) = sources[position].replace((value, from)) {
                    repeated.push((value, other));
                }
            }
            for (value, other) in repeated.drain(..) {
                let [value, other] = [value, other].map(|operand| self.lanes(operand));
                self.spend(0)?;
                // A constant expression is built anew each time, in the entry block.
                let is_same = |(&a, &b): (&Value, &Value)| a == b || self.b.block_of(a) == Some(self.b.entry());
                ensure!(value.iter().zip(&other).all(is_same), loc, "the phi has two different values for one block");
            }
            parts.clear();
            for source in &sources {
                let Some((value, from)) = *source else {
                    bail!(loc, "the phi lacks a value for a block that branches here")
                };
                self.b.move_before_terminator(from);
                self.b.loc = loc;
                self.push_parts(value, Packing::Registers, &mut parts)?;
            }
            for (index, phi) in results.enumerate() {
                args.clear();
                args.extend(parts.iter().copied().skip(index).step_by(results.len()));
                self.b.set_args(phi, &args);
            }
        }
        incoming.clear();
        (self.phis, self.incoming) = (phis, incoming);
        Ok(())
    }

    pub fn branch(&mut self, condition: Operand, if_true: Block, if_false: Block) -> Result<()> {
        let condition = self.condition(condition)?;
        self.b.terminate(Op::Branch, &[condition], &[if_true, if_false]);
        Ok(())
    }

    pub fn switch(&mut self, value: Operand, default: Block, cases: &[(Operand, Block)]) -> Result<()> {
        let (mut args, mut targets) = (vec![self.integer(value)?], vec![default]);
        for &(case, target) in cases {
            self.expect_type(case, value.ty)?;
            self.constant_integer(case)?;
            args.push(self.lane(case, 0));
            targets.push(target);
        }
        self.b.terminate(Op::Switch, &args, &targets);
        args[1..].sort_unstable();
        ensure!(args[1..].windows(2).all(|pair| pair[0] != pair[1]), self.b.loc, "the switch has the same case twice");
        Ok(())
    }

    pub fn ret(&mut self, value: Operand) -> Result<()> {
        self.expect_type(value, self.result)?;
        let parts = if value.ty == Ty::Void { ValueList::new() } else { self.parts(value, Packing::Memory)? };
        self.b.terminate(Op::Return, &parts, &[]);
        Ok(())
    }

    /// Notes that a value just loaded or returned has only so many low `bits`.
    pub fn limit_range(&mut self, operand: Operand, bits: u8) {
        if let Ok(value) = self.scalar_of(operand, "", Type::is_int)
            && matches!(self.b[value].op, Op::Load(_) | Op::Intrinsic(_) | Op::Call(_))
            && value.index() + 1 == self.b.value_count()
        {
            self.b.significant_bits.insert(value, bits);
        }
    }
}
