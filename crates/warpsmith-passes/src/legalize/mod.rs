//! Rewrites each instruction until the machine has it.
//!
//! Needs accesses that are split, and no memory intrinsics. Leaves integers of 1 bit, or of a power of two from the
//! machine's narrowest to 64 bits, shift amounts of 32 bits, and dead code.
//!
//! No table maps old values to new ones. A value of an illegal type is replaced by a *wrapper*: a `Trunc` of a wider
//! value, or a `Pack` of two halves. Its users are visited later, and look through the wrapper, which then dies.

mod atomics;
mod bits;
mod boundaries;
mod conversions;
mod division;
mod float;
mod integer;
mod math;
mod narrow;
mod trigonometry;
mod wide;

use warpsmith_ir::{Align, Builder, Declarations, Error, Flags, Function, Op, Result, Space, Type, Value, ValueList};

use crate::{WIDEST_ACCESS, try_rewrite};

/// What legalisation needs to know of a GPU.
pub trait Machine {
    /// The narrowest integer, apart from `i1`, that registers hold.
    const NARROWEST_INT: u32;
    /// Whether 128 bits can be loaded, stored, swapped, and compared and swapped at once. The back end is then left
    /// atomic accesses with two 64-bit halves for each value.
    const HAS_WIDE_ATOMICS: bool = false;

    /// The most values that one load or store moves.
    const LONGEST_ACCESS: u32 = 4;

    /// The most bytes that one load or store moves at an address with this alignment.
    fn widest_access(&self, _space: Space, align: Align) -> u32 {
        align.bytes().min(WIDEST_ACCESS.into()) as u32
    }

    /// Whether the back end selects `op` with this result, first operand and flags. The types are legal ones.
    fn has(&self, op: Op, ty: Type, operand: Type, flags: Flags) -> bool;

    /// The machine's own way to an instruction that it lacks, whose types are legal. It comes before the shared ones.
    fn expand(&self, _b: &mut Builder, _inst: Value) -> Option<Value> {
        None
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FloatRules {
    /// Whether `FMulAdd` rounds its product.
    pub never_fuse: bool,
    /// Whether to take llc's inexact shortcuts for `frem` and for a 16-bit `fma`, even without `afn`.
    pub inexact_like_llc: bool,
}

struct Legalizer<'m, M> {
    machine: &'m M,
    rules: FloatRules,
    /// New phis, each with the operands of the phi that it is this piece of.
    phis: Vec<(Value, usize, ValueList)>,
    /// The call or return that was given its registers last. The walk comes by it once more.
    last_call: Option<Value>,
}

pub fn legalize<M: Machine>(decls: &Declarations, func: &mut Function, machine: &M, rules: FloatRules) -> Result<()> {
    let mut legalizer = Legalizer { machine, rules, phis: Vec::new(), last_call: None };
    legalizer.parameters(func);
    try_rewrite(func, |b, inst| legalizer.visit(decls, b, inst))?;
    legalizer.connect_phis(func);
    Ok(())
}

impl<M: Machine> Legalizer<'_, M> {
    #[inline]
    fn is_legal(ty: Type) -> bool {
        match ty {
            Type::Int(bits) => bits == 1 || (bits.is_power_of_two() && (M::NARROWEST_INT..=64).contains(&bits.into())),
            _ => true,
        }
    }

    /// The power of two to which an integer is widened.
    fn widened(ty: Type) -> Type {
        Type::int(ty.bits().next_power_of_two().max(M::NARROWEST_INT))
    }

    fn has(&self, op: Op, ty: Type) -> bool {
        Self::is_legal(ty) && self.machine.has(op, ty, ty, Flags::NONE)
    }

    #[inline]
    fn visit(&mut self, decls: &Declarations, b: &mut Builder, inst: Value) -> Result<()> {
        let (op, ty, flags) = (b[inst].op, b[inst].ty, b[inst].flags);
        if let Op::Shl | Op::Shr(_) = op {
            b.args_mut(inst)[1] = b.zresize(Type::I32, b.arg(inst, 1));
        }
        let operand = b.args(inst).first().map_or(Type::Void, |&arg| b.ty(arg));
        let is_typed_legally =
            |b: &Builder| b.args(inst).iter().copied().chain(b.results(inst)).all(|it| Self::is_legal(b.ty(it)));
        match op {
            Op::Phi if Self::is_legal(ty) => {}
            Op::Phi => self.phi(b, inst),
            Op::Call(_) | Op::Return => self.call_or_return(decls, b, inst),

            Op::Pack | Op::Unpack => self.pack_or_unpack(b, inst),
            Op::Div(_) | Op::Rem(_)
                if Self::is_legal(ty)
                    && let Some(value) = division::by_constant(b, inst) =>
            {
                b.replace(inst, &[value])
            }
            _ if is_typed_legally(b) && self.machine.has(op, ty, operand, flags) => {}
            Op::Trunc if !Self::is_legal(ty) => {}
            _ if op.access().is_some_and(|access| access.width > 8) => self.wide_atomic(b, inst)?,
            Op::Atomic(..) | Op::CompareSwap(_) => self.atomic(b, inst)?,
            Op::Load(_) | Op::Store(_) | Op::Asm(_) | Op::Intrinsic(_) => self.boundary(b, inst),
            Op::Switch => self.switch(b, inst),
            _ => {
                let own = if is_typed_legally(b) { self.machine.expand(b, inst) } else { None };
                let value = own.or_else(|| self.expand(b, inst, operand)).ok_or_else(|| unsupported(b, inst))?;
                b.replace(inst, &[value]);
            }
        }
        Ok(())
    }

    /// The value of an instruction with one result, in simpler instructions.
    fn expand(&self, b: &mut Builder, inst: Value, operand: Type) -> Option<Value> {
        let (op, ty) = (b[inst].op, b[inst].ty);
        match op {
            Op::FloatTrunc | Op::FloatExtend | Op::FloatToInt(_) | Op::FloatToIntSat(_) | Op::IntToFloat(_) => {
                Some(self.conversion(b, inst))
            }
            _ if operand.is_float() => self.float(b, inst),
            Op::Extend(sign) => Some(self.extend(b, sign, ty, b.arg(inst, 0))),
            Op::Trunc => Some(self.truncate(b, ty, b.arg(inst, 0))),
            _ => self.integer(b, inst, if matches!(op, Op::ICmp(_)) { operand } else { ty }),
        }
    }
}

fn unsupported(b: &Builder, inst: Value) -> Error {
    Error::new(b.loc, format!("the operation `{:?}` on `{}` is not supported on this GPU", b[inst].op, b.ty(inst)))
}
