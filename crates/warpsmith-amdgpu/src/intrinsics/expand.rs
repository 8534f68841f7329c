//! The intrinsics that other IR can express, which then serves for every type that legalisation knows.

use warpsmith_ir::{Builder, Declarations, Flags, FloatCond, Function, IntCond, Op, Result, Sign, Type, Value, bail};
use warpsmith_passes::try_rewrite;

use super::{Intrinsics, Native};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expansion {
    /// The mask of the lanes in which a comparison holds, which is named by LLVM's number for it.
    Compare,
    Reduce(Op),
    Cast,
    LooseDivision,
}

impl Expansion {
    pub fn named(base: &str) -> Option<Self> {
        Some(match base {
            "icmp" | "fcmp" => Self::Compare,
            "addrspacecast.nonnull" => Self::Cast,
            "fdiv.fast" => Self::LooseDivision,
            _ => Self::Reduce(match base.strip_prefix("wave.reduce.")? {
                "add" => Op::Add,
                "sub" => Op::Sub,
                "and" => Op::And,
                "or" => Op::Or,
                "xor" => Op::Xor,
                "min" => Op::Min(Sign::Signed),
                "max" => Op::Max(Sign::Signed),
                "umin" => Op::Min(Sign::Unsigned),
                "umax" => Op::Max(Sign::Unsigned),
                "fadd" => Op::FAdd,
                "fsub" => Op::FSub,
                "fmin" => Op::MinNum,
                "fmax" => Op::MaxNum,
                _ => return None,
            }),
        })
    }
}

impl Intrinsics {
    /// Whether expanding them may cast pointers between spaces.
    pub fn has_casts(&self) -> bool {
        self.natives.values().any(|&native| native == Native::Expanded(Expansion::Cast))
    }

    /// Leaves no [`Native::Expanded`].
    pub fn expand(&self, decls: &Declarations, func: &mut Function) -> Result<()> {
        if !self.natives.values().any(|native| matches!(native, Native::Expanded(_))) {
            return Ok(());
        }
        try_rewrite(func, |b, inst| {
            if let Op::Intrinsic(id) = b[inst].op
                && let Native::Expanded(expansion) = self[id]
            {
                let Some(value) = self.expanded(b, inst, expansion) else {
                    let name = &decls.intrinsics[id].name;
                    bail!(b.loc, "`{name}` is not supported with these operands or this result")
                };
                b.replace(inst, &[value]);
            }
            Ok(())
        })
    }

    fn expanded(&self, b: &mut Builder, inst: Value, expansion: Expansion) -> Option<Value> {
        let ([ty], args) = (b.result_types(inst)[..].try_into().ok()?, b.copy_args(inst));
        let types: Vec<Type> = args.iter().map(|&arg| b.ty(arg)).collect();
        match (expansion, &args[..]) {
            (Expansion::Compare, &[x, y, number]) if types[0] == types[1] && !types[0].is_pair() && ty.is_int() => {
                let holds = compare(b, b.constant_bits(number)?, x, y)?;
                let mask = self.ballot_of(b, holds);
                Some(b.zresize(ty, mask))
            }
            (Expansion::Reduce(op), &[x, _strategy]) if types[0] == ty => self.reduce(b, op, x),
            (Expansion::Cast, &[pointer]) if ty.space().is_some() && types[0].space().is_some() => {
                Some(if types[0] == ty { pointer } else { b.convert(Op::SpaceCast, ty, pointer) })
            }
            (Expansion::LooseDivision, &[x, y]) if types == [ty; 2] && ty == Type::F32 => {
                Some(b.flagged(Op::FDiv, ty, Flags::LOOSE, &[x, y]))
            }
            _ => None,
        }
    }

    fn ballot_of(&self, b: &mut Builder, condition: Value) -> Value {
        b.op(Op::Intrinsic(self.ballot), Type::I64, &[condition])
    }

    /// Visits the active lanes from the lowest up.
    fn reduce(&self, b: &mut Builder, op: Op, x: Value) -> Option<Value> {
        let ty = b.ty(x);
        let start = match op {
            Op::FAdd | Op::FSub | Op::MinNum | Op::MaxNum if !ty.is_float() || ty.is_pair() => return None,
            Op::FAdd => ty.encode_float(-0.0),
            Op::FSub => 0,
            Op::MinNum | Op::MaxNum => ty.encode_float(f64::NAN),
            _ if !ty.is_int() => return None,
            Op::And | Op::Min(Sign::Unsigned) => ty.sign_bit() | (ty.sign_bit() - 1),
            Op::Min(Sign::Signed) => ty.sign_bit() - 1,
            Op::Max(Sign::Signed) => ty.sign_bit(),
            _ => 0,
        };
        let (start, always) = (b.constant(ty, start), b.constant(Type::I1, 1));
        let active = self.ballot_of(b, always);
        let [total, _] = b.repeat([start, active], |b, [total, left]| {
            let lane = b.unary(Op::TrailingZeros, left);
            let lane = b.zresize(Type::I32, lane);
            let next = b.op(Op::Intrinsic(self.read_lane), ty, &[x, lane]);
            let below = b.binary(Op::Sub, left, 1);
            let left = b.binary(Op::And, left, below);
            ([b.binary(op, total, next), left], b.icmp(IntCond::Ne, left, 0))
        });
        Some(total)
    }
}

fn compare(b: &mut Builder, number: u128, x: Value, y: Value) -> Option<Value> {
    use Sign::{Signed, Unsigned};
    const FIRST_FOR_INTEGERS: usize = 32;
    let by_sign = |sign| [IntCond::Gt(sign), IntCond::Ge(sign), IntCond::Lt(sign), IntCond::Le(sign)];
    if b.ty(x).is_float() {
        return Some(b.fcmp(FloatCond::from_bits(number.try_into().ok()?)?, x, y));
    }
    let mut conditions = [IntCond::Eq, IntCond::Ne].into_iter().chain(by_sign(Unsigned)).chain(by_sign(Signed));
    Some(b.icmp(conditions.nth(usize::try_from(number).ok()?.checked_sub(FIRST_FOR_INTEGERS)?)?, x, y))
}
