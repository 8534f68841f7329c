//! Writes a function's body, one instruction of the IR at a time.

use std::fmt::Display;

use warpsmith_ir::profile::{Listing, list};
use warpsmith_ir::{EntityRef, Function, LineCursor, Loc, Op, Result, Slot, SourceLine, Type, Value};

use super::registers::Registers;
use super::text::{Class, Operand, Piece, as_moved};
use super::{Context, Demands, headers, put};
use crate::gpu::Needs;

/// How many of a block's last constants are searched for one that is in a register already.
const REMEMBERED_LEAVES: usize = 8;
/// A function counts its labels in so many bits, below its own rank.
const UNIQUE_BITS: u32 = 24;

pub(super) struct FunctionWriter<'m, 'o> {
    pub context: Context<'m>,
    pub demands: &'o mut Demands,
    pub func: &'m Function,
    /// The function's rank in the module, which keeps its labels apart from others'.
    pub index: usize,
    /// Counts up, for labels that must differ across the module.
    pub unique: u64,
    pub registers: Registers,
    /// The constants and addresses that this block has put in registers.
    pub leaves: Vec<(Value, Operand)>,
    pub out: &'o mut Vec<u8>,
    /// `.ftz`, if `float` denormals are flushed.
    pub ftz: &'static str,
    is_slot_used: Vec<bool>,
    lines: LineCursor<'m>,
    /// What the last `.loc` said.
    line: Option<SourceLine>,
    /// For a profile, where in `out` the text for each place in the input starts.
    marks: Option<Vec<(usize, Loc)>>,
}

/// What a value that is a fixed address is called.
#[derive(Clone, Copy)]
pub(super) enum Place<'m> {
    Symbol(&'m str),
    Slot(usize, Slot),
    Param(&'m str, u32, &'m str),
}

impl Piece for Place<'_> {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Symbol(name) => name.put(out),
            Self::Slot(function, slot) => ("__local_depot", function, "_", slot.index()).put(out),
            Self::Param(function, index, suffix) => (function, "_param_", index, suffix).put(out),
        }
    }
}

impl<'m, 'o> FunctionWriter<'m, 'o> {
    pub fn write(
        context: Context<'m>,
        demands: &'o mut Demands,
        func: &'m Function,
        index: usize,
        out: &'o mut Vec<u8>,
    ) -> Result<Option<Listing>> {
        headers::definition(context, demands, func.symbol, out)?;
        put(out, "{\n");
        let start = out.len();
        let attribute = |key| context.decls.of(func).attribute(key);
        let mode = attribute("denormal-fp-math-f32").or(attribute("denormal-fp-math"));
        let flushes = mode.map_or(context.options.flush_denormals, |mode| mode.starts_with("preserve-sign"));
        let mut writer = Self {
            context,
            demands,
            func,
            index,
            unique: (index as u64) << UNIQUE_BITS,
            registers: Registers::assign(context.decls, func, context.options.improve),
            leaves: Vec::new(),
            out,
            ftz: if flushes { ".ftz" } else { "" },
            is_slot_used: vec![false; func.slots.len()],
            lines: context.decls.lines.cursor(),
            line: None,
            marks: context.options.profiles.then(Vec::new),
        };
        writer.locate(context.decls.symbols[func.symbol].loc);
        writer.load_parameters();
        writer.blocks()?;
        let (listing, declarations) = (writer.listing(), writer.declarations());
        writer.out.splice(start..start, declarations);
        put(writer.out, "}\n");
        Ok(listing)
    }

    fn listing(&self) -> Option<Listing> {
        let marks = self.marks.as_ref()?;
        let ends = marks.iter().skip(1).map(|&(end, _)| end).chain([self.out.len()]);
        let lines = marks.iter().zip(ends).flat_map(|(&(start, loc), end)| list(loc, &self.out[start..end]));
        Some(lines.filter(|(_, line)| !line.starts_with("\t.loc\t")).collect())
    }

    fn declarations(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for (slot, data) in self.func.slots.iter().filter(|(slot, _)| self.is_slot_used[slot.index()]) {
            let name = Place::Slot(self.index, slot);
            put(&mut out, ("\t.local .align ", data.align.bytes(), " .b8 \t", name, "[", data.size.max(1), "];\n"));
        }
        for ((ty, name), count) in
            Class::SPELLINGS.into_iter().zip(self.registers.counts).filter(|&(_, count)| count > 0)
        {
            put(&mut out, ("\t.reg ", ty, " \t", name, "<", count + 1, ">;\n"));
        }
        put(&mut out, "\n");
        out
    }

    /// Says which source line the next instructions come from, if that has changed.
    #[inline]
    pub fn locate(&mut self, loc: Loc) {
        if let Some(marks) = &mut self.marks {
            marks.push((self.out.len(), loc));
        }
        if let Some(line) = self.lines.at(loc)
            && self.line.replace(line) != Some(line)
        {
            put(self.out, ("\t.loc\t", line.file.index() + 1, " ", line.line, " ", line.column, "\n"));
        }
    }

    /// Any instruction but a phi or a terminator.
    pub fn instruction(&mut self, inst: Value) -> Result<()> {
        use Op::*;
        match self.func[inst].op {
            Load(access) | Atomic(_, access) | CompareSwap(access)
                if access.is_atomic() && self.func.results(inst).len() == 2 =>
            {
                self.wide_atomic(inst, access)?
            }
            Store(access) if access.is_atomic() && self.func.args(inst).len() == 3 => self.wide_atomic(inst, access)?,
            Load(access) => self.load(inst, access)?,
            Store(access) => self.store(inst, access)?,
            Atomic(_, access) | CompareSwap(access) => self.atomic(inst, access)?,
            Fence(ordering, scope) => self.fence(inst, ordering, scope)?,
            SpaceCast => self.space_cast(inst)?,
            Alloca(_) | StackSave | StackRestore => self.stack(inst)?,
            Call(signature) => self.call(inst, signature),
            Intrinsic(id) => self.intrinsic(inst, id)?,
            Asm(id) => self.asm(inst, id)?,
            Trap => inst!(self, "trap"),
            Select | Freeze | Bitcast | Pack | Unpack => self.data_move(inst),
            IntToFloat(_) => self.float_instruction(inst),
            _ if self.func.ty(self.func.arg(inst, 0)).is_float() => self.float_instruction(inst),
            _ => self.integer_instruction(inst),
        }
        Ok(())
    }

    pub fn require(&mut self, needs: Needs, inst: Value, what: impl Display) -> Result<()> {
        self.demands.require(self.context.options, needs, self.func.loc(inst), what)
    }

    pub fn place(&mut self, value: Value) -> Option<Place<'m>> {
        match self.func[value].op {
            Op::Symbol(symbol) => {
                self.demands.name(symbol);
                Some(Place::Symbol(self.context.name(symbol)))
            }
            Op::Slot(slot) => {
                self.is_slot_used[slot.index()] = true;
                Some(Place::Slot(self.index, slot))
            }
            Op::ParamAddress(index) => {
                Some(Place::Param(self.context.name(self.func.symbol), index, self.context.suffix))
            }
            _ => None,
        }
    }

    /// The register that an instruction writes.
    #[inline]
    pub fn result(&mut self, value: Value) -> Operand {
        self.registers.of(self.func, value)
    }

    /// The value in a register. A constant or an address is moved into one in each block that uses it.
    #[inline]
    pub fn register(&mut self, value: Value) -> Operand {
        if matches!(self.func[value].op, Op::Param(_)) || !self.func[value].op.is_leaf() {
            return self.result(value);
        }
        self.moved_leaf(value)
    }

    fn moved_leaf(&mut self, leaf: Value) -> Operand {
        if let Some(&(_, register)) = self.leaves.iter().rev().take(REMEMBERED_LEAVES).find(|it| it.0 == leaf) {
            return register;
        }
        let temporary = self.registers.temporary(self.func.ty(leaf));
        self.copy(temporary, leaf);
        self.leaves.push((leaf, temporary));
        temporary
    }

    /// The value as an immediate if its type has them, and else in a register.
    #[inline]
    pub fn operand(&mut self, value: Value) -> Operand {
        let has_immediates = !matches!(Class::of(self.func.ty(value)), Class::Predicate | Class::Half | Class::Pair);
        match self.immediate(value) {
            Some(immediate) if has_immediates => immediate,
            _ => self.register(value),
        }
    }

    #[inline]
    pub fn immediate(&self, value: Value) -> Option<Operand> {
        let bits = if matches!(self.func[value].op, Op::Undef) { 0 } else { self.func.constant_bits(value)? };
        Some(Operand::constant(self.func.ty(value), bits))
    }

    /// Moves any value into a register, unless it is there.
    pub fn copy(&mut self, target: Operand, value: Value) {
        let ty = as_moved(self.func.ty(value));
        if let Some(place) = self.place(value) {
            return inst!(self, ("mov", ty), target, place);
        }
        let source = self.immediate(value).unwrap_or_else(|| self.result(value));
        if source != target {
            inst!(self, ("mov", ty), target, source);
        }
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        self.registers.temporary(ty)
    }

    /// An instruction that takes its operands in the IR's order.
    #[inline]
    pub fn plain(&mut self, mnemonic: impl Piece, inst: Value) {
        let args = self.func.args(inst);
        let first = self.register(args[0]);
        let [second, third] = [1, 2].map(|index| args.get(index).map(|&arg| (", ", self.operand(arg))));
        inst!(self, mnemonic, self.result(inst), (first, second, third));
    }
}
