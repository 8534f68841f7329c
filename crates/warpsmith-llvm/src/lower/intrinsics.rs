//! The intrinsics that mean the same on every GPU, and the vendors' old names for such operations.
//!
//! They are known by their base names: front ends mangle the types into the rest freely.

use warpsmith_ir::{
    Align, AtomicOp, Error, Flags, FloatCond, MathFn, Op, Ordering, Result, Rounding, Scope, Sign, Space, Type, ensure,
};

use super::expansions::Expansion;
use super::masked::Spread;
use super::shuffles::Shuffle;
use super::{Argument, Cast, Lowering, Memory, Operand, binary_op_named, cast_named, float_cond_named};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Builtin {
    /// An operation on this many integers. Further operands are flags that allow poison.
    Integer(Op, usize),
    Float(Op, usize),
    Cast(Cast),
    Compare(FloatCond),
    Expansion(Expansion),
    Shuffle(Shuffle),
    /// Gives its first operand.
    Identity,
    Zero,
    True,
    Assume,
    /// Any other hint without a result.
    Ignored,
    /// A hint whose operands are metadata, which the reader skips.
    Annotation,
    Lifetime {
        starts: bool,
    },
    MemCopy,
    MemMove,
    MemSet,
    Atomic(AtomicOp),
    /// AMD's, which may go on to an ordering, a scope and whether they are volatile.
    AgentAtomic(AtomicOp),
    MaskedLoad(Spread),
    MaskedStore(Spread),
    VariadicStart,
    VariadicCopy,
    InvariantLoad,
    Trap,
    StackSave,
    StackRestore,
}

/// What comes before the labels and the first type, which is mangled, as in `v4f32` or `p0i8`, or spelled out.
fn without_types(name: &str) -> &str {
    let is_type = |word: &[u8]| match word {
        [b'i' | b'u' | b's' | b'f' | b'p' | b'v' | b'a', b'0'..=b'9', ..] => true,
        [b'b', b'f', b'1', b'6', ..] | [b's', b'l', b'_', ..] | [b'<', ..] => true,
        _ => matches!(word, b"half" | b"bfloat" | b"float" | b"double"),
    };
    let unlabelled = &name.as_bytes()[..memchr::memchr(b'!', name.as_bytes()).unwrap_or(name.len())];
    let words = unlabelled.split(|&byte| byte == b'.').take_while(|word| !is_type(word));
    &name[..words.map(|word| word.len() + 1).sum::<usize>().saturating_sub(1)]
}

impl Builtin {
    /// `name` comes without `llvm.`.
    pub fn named(name: &str) -> Option<Self> {
        let base = without_types(name);
        match base.split_once(['.']) {
            Some(("nvvm", base)) => Self::from_nvvm(base),
            Some(("amdgcn", base)) => Self::from_amdgcn(base),
            // These two began with another meaning, and their second versions have today's.
            _ if matches!(base, "experimental.vector.reduce.fadd" | "experimental.vector.reduce.fmul") => None,
            _ if let Some(rest) = name.strip_prefix("experimental.vector.reduce.v2.") => {
                Self::generic(&format!("vector.reduce.{}", without_types(rest)))
            }
            Some(("experimental", base)) => Self::generic(base),
            _ => Self::generic(base),
        }
    }

    fn generic(base: &str) -> Option<Self> {
        Self::arithmetic(base)
            .or_else(|| Self::other(base))
            .or_else(|| Expansion::named(base).map(Self::Expansion))
            .or_else(|| Shuffle::named(base).map(Self::Shuffle))
    }

    /// `name` is what follows `llvm.experimental.constrained.`, with its labels.
    pub fn constrained(name: &str) -> Option<Self> {
        let base = without_types(name);
        match base.as_bytes() {
            b"fcmp" | b"fcmps" => float_cond_named(name.split('!').nth(1)?.as_bytes()).map(Self::Compare),
            opcode @ [b'f', ..] if let Some(op) = binary_op_named(opcode) => Some(Self::Float(op, 2)),
            // `trunc` rounds a float here.
            opcode => Self::generic(base).or_else(|| cast_named(opcode).map(Self::Cast)),
        }
    }

    fn arithmetic(base: &str) -> Option<Self> {
        use Builtin::{Float, Integer};
        use Sign::{Signed, Unsigned};
        Some(match base {
            "abs" => Integer(Op::Abs, 1),
            "smin" => Integer(Op::Min(Signed), 2),
            "smax" => Integer(Op::Max(Signed), 2),
            "umin" => Integer(Op::Min(Unsigned), 2),
            "umax" => Integer(Op::Max(Unsigned), 2),
            "sadd.sat" => Integer(Op::AddSat(Signed), 2),
            "ssub.sat" => Integer(Op::SubSat(Signed), 2),
            "uadd.sat" => Integer(Op::AddSat(Unsigned), 2),
            "usub.sat" => Integer(Op::SubSat(Unsigned), 2),
            "ctpop" => Integer(Op::CountOnes, 1),
            "ctlz" => Integer(Op::LeadingZeros, 1),
            "cttz" => Integer(Op::TrailingZeros, 1),
            "bswap" => Integer(Op::SwapBytes, 1),
            "bitreverse" => Integer(Op::ReverseBits, 1),
            "fshl" => Integer(Op::FunnelLeft, 3),
            "fshr" => Integer(Op::FunnelRight, 3),

            "fabs" => Float(Op::FAbs, 1),
            "copysign" => Float(Op::CopySign, 2),
            "sqrt" => Float(Op::Sqrt, 1),
            "fma" => Float(Op::Fma, 3),
            "fmuladd" => Float(Op::FMulAdd, 3),
            "minnum" | "minimumnum" => Float(Op::MinNum, 2),
            "maxnum" | "maximumnum" => Float(Op::MaxNum, 2),
            "minimum" => Float(Op::Minimum, 2),
            "maximum" => Float(Op::Maximum, 2),
            "canonicalize" => Float(Op::Canonicalize, 1),
            "floor" => Float(Op::Round(Rounding::Down), 1),
            "ceil" => Float(Op::Round(Rounding::Up), 1),
            "trunc" => Float(Op::Round(Rounding::TowardZero), 1),
            "rint" | "nearbyint" | "roundeven" => Float(Op::Round(Rounding::NearestEven), 1),
            "round" => Float(Op::Round(Rounding::NearestAway), 1),
            "exp" => Float(Op::Math(MathFn::Exp), 1),
            "exp2" => Float(Op::Math(MathFn::Exp2), 1),
            "exp10" => Float(Op::Math(MathFn::Exp10), 1),
            "log" => Float(Op::Math(MathFn::Log), 1),
            "log2" => Float(Op::Math(MathFn::Log2), 1),
            "log10" => Float(Op::Math(MathFn::Log10), 1),
            "sin" => Float(Op::Math(MathFn::Sin), 1),
            "cos" => Float(Op::Math(MathFn::Cos), 1),
            "fptosi.sat" => Self::Cast(Cast::Numeric(Op::FloatToIntSat(Signed))),
            "fptoui.sat" => Self::Cast(Cast::Numeric(Op::FloatToIntSat(Unsigned))),
            _ => return None,
        })
    }

    fn other(base: &str) -> Option<Self> {
        Some(match base {
            "expect" | "expect.with.probability" | "ssa.copy" | "annotation" | "ptr.annotation" => Self::Identity,
            "launder.invariant.group" | "strip.invariant.group" | "invariant.group.barrier" => Self::Identity,
            "is.constant" | "invariant.start" => Self::Zero,
            "convergence.entry" | "convergence.anchor" | "convergence.loop" => Self::Zero,
            "allow.runtime.check" | "allow.ubsan.check" | "widenable.condition" => Self::True,
            "assume" => Self::Assume,
            "donothing" | "sideeffect" | "prefetch" | "invariant.end" | "var.annotation" => Self::Ignored,
            "pseudoprobe" | "va_end" => Self::Ignored,
            "dbg.value" | "dbg.declare" | "dbg.addr" | "dbg.assign" | "dbg.label" => Self::Annotation,
            "noalias.scope.decl" | "fake.use" | "codeview.annotation" => Self::Annotation,
            "lifetime.start" => Self::Lifetime { starts: true },
            "lifetime.end" => Self::Lifetime { starts: false },
            "memcpy" | "memcpy.inline" => Self::MemCopy,
            "memmove" => Self::MemMove,
            "memset" | "memset.inline" => Self::MemSet,
            "masked.load" => Self::MaskedLoad(Spread::InPlace),
            "masked.gather" => Self::MaskedLoad(Spread::Scattered),
            "masked.expandload" => Self::MaskedLoad(Spread::Compressed),
            "masked.store" => Self::MaskedStore(Spread::InPlace),
            "masked.scatter" => Self::MaskedStore(Spread::Scattered),
            "masked.compressstore" => Self::MaskedStore(Spread::Compressed),
            "va_start" => Self::VariadicStart,
            "va_copy" => Self::VariadicCopy,
            "trap" | "ubsantrap" => Self::Trap,
            "stacksave" => Self::StackSave,
            "stackrestore" => Self::StackRestore,
            _ => return None,
        })
    }

    fn from_amdgcn(base: &str) -> Option<Self> {
        Some(match base {
            "atomic.inc" => Self::AgentAtomic(AtomicOp::Increment),
            "atomic.dec" => Self::AgentAtomic(AtomicOp::Decrement),
            "ds.fadd" | "global.atomic.fadd" | "flat.atomic.fadd" => Self::AgentAtomic(AtomicOp::FAdd),
            "ds.fmin" | "global.atomic.fmin" | "flat.atomic.fmin" => Self::AgentAtomic(AtomicOp::MinNum),
            "ds.fmax" | "global.atomic.fmax" | "flat.atomic.fmax" => Self::AgentAtomic(AtomicOp::MaxNum),
            "global.atomic.fmin.num" | "flat.atomic.fmin.num" => Self::AgentAtomic(AtomicOp::MinNum),
            "global.atomic.fmax.num" | "flat.atomic.fmax.num" => Self::AgentAtomic(AtomicOp::MaxNum),
            "global.atomic.csub" => Self::AgentAtomic(AtomicOp::SubSat),
            "atomic.cond.sub" => Self::AgentAtomic(AtomicOp::SubIfAtLeast),
            "ldexp" => Self::Expansion(Expansion::Ldexp),
            _ => return None,
        })
    }

    fn from_nvvm(base: &str) -> Option<Self> {
        use Builtin::Integer;
        use Sign::{Signed, Unsigned};
        Some(match base {
            "abs.i" | "abs.ll" => Integer(Op::Abs, 1),
            "min.s" | "min.i" | "min.ll" => Integer(Op::Min(Signed), 2),
            "max.s" | "max.i" | "max.ll" => Integer(Op::Max(Signed), 2),
            "min.us" | "min.ui" | "min.ull" => Integer(Op::Min(Unsigned), 2),
            "max.us" | "max.ui" | "max.ull" => Integer(Op::Max(Unsigned), 2),
            "mulhi.s" | "mulhi.i" | "mulhi.ll" => Integer(Op::MulHigh(Signed), 2),
            "mulhi.us" | "mulhi.ui" | "mulhi.ull" => Integer(Op::MulHigh(Unsigned), 2),
            "clz.i" => Integer(Op::LeadingZeros, 1),
            "popc.i" => Integer(Op::CountOnes, 1),
            "brev32" | "brev64" => Integer(Op::ReverseBits, 1),
            "rotate.b32" | "rotate.b64" => Self::Expansion(Expansion::Rotate(Op::FunnelLeft)),
            "rotate.right.b64" => Self::Expansion(Expansion::Rotate(Op::FunnelRight)),
            "h2f" => Self::Expansion(Expansion::FromHalfBits),
            "sqrt.f" => Self::Float(Op::Sqrt, 1),
            "bitcast" | "bitcast.ll2d" | "bitcast.d2ll" => Self::Cast(Cast::Bits),
            "ptr.gen.to.global"
            | "ptr.gen.to.shared"
            | "ptr.gen.to.constant"
            | "ptr.gen.to.local"
            | "ptr.gen.to.param"
            | "ptr.global.to.gen"
            | "ptr.shared.to.gen"
            | "ptr.constant.to.gen"
            | "ptr.local.to.gen" => Self::Cast(Cast::Space),
            "atomic.load.add" => Self::Atomic(AtomicOp::FAdd),
            "atomic.load.inc.32" => Self::Atomic(AtomicOp::Increment),
            "atomic.load.dec.32" => Self::Atomic(AtomicOp::Decrement),
            "ldg.global.i" | "ldg.global.f" | "ldg.global.p" | "ldu.global.i" | "ldu.global.f" | "ldu.global.p" => {
                Self::InvariantLoad
            }
            _ => return None,
        })
    }
}

impl Lowering<'_> {
    /// The first `N` arguments, where at most `optional` more may follow.
    pub(super) fn operands<const N: usize>(&self, arguments: &[Argument], optional: usize) -> Result<[Operand; N]> {
        if !(N..=N + optional).contains(&arguments.len()) {
            return Err(self.operand_count(N, arguments));
        }
        Ok(std::array::from_fn(|index| arguments[index].value))
    }

    #[cold]
    pub(super) fn operand_count(&self, wanted: usize, found: &[Argument]) -> Error {
        Error::new(self.b.loc, format!("the intrinsic takes {wanted} operands, not {}", found.len()))
    }

    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        flags: Flags,
        result: Ty,
        arguments: &[Argument],
    ) -> Result<Operand> {
        let value = match builtin {
            Builtin::Integer(op, 1) => {
                let is_whole = op != Op::SwapBytes || result.element().is_some_and(|ty| ty.bits().is_multiple_of(16));
                ensure!(is_whole, self.b.loc, "`llvm.bswap` needs an even number of bytes");
                self.integer_op::<1>(op, Flags::NONE, self.operands(arguments, 1)?)?
            }
            Builtin::Integer(op, 2) => self.integer_op::<2>(op, Flags::NONE, self.operands(arguments, 0)?)?,
            Builtin::Integer(op, _) => self.integer_op::<3>(op, Flags::NONE, self.operands(arguments, 0)?)?,
            Builtin::Float(op, 1) => self.float_op::<1>(op, flags, self.operands(arguments, 0)?)?,
            Builtin::Float(op, 2) => self.float_op::<2>(op, flags, self.operands(arguments, 0)?)?,
            Builtin::Float(op, _) => self.float_op::<3>(op, flags, self.operands(arguments, 0)?)?,
            Builtin::Cast(cast) => self.cast(cast, Flags::NONE, self.operands::<1>(arguments, 0)?[0], result)?,
            Builtin::Expansion(expansion) => self.expand(expansion, flags, result, arguments)?,
            Builtin::Compare(cond) => self.operands(arguments, 0).and_then(|[x, y]| self.fcmp(cond, x, y))?,
            Builtin::Shuffle(shuffle) => self.shuffle(shuffle, result, arguments)?,
            Builtin::True => self.constant(Type::I1, 1),
            Builtin::AgentAtomic(op) => self.agent_atomic(op, arguments)?,
            Builtin::MaskedLoad(spread) => self.masked_load(spread, result, arguments)?,
            Builtin::Identity => self.operands::<1>(arguments, 4)?[0],
            Builtin::Zero => self.zero(result)?,
            Builtin::Atomic(op) => {
                let [pointer, value] = self.operands(arguments, 0)?;
                self.atomic(op, pointer, value, Memory { ordering: Ordering::Relaxed, ..Memory::PLAIN })?
            }
            Builtin::InvariantLoad => self.invariant_load(result, arguments)?,
            Builtin::StackSave => {
                self.element_of(result, "a pointer", Type::is_pointer)?;
                let saved = self.b.op(Op::StackSave, self.pointer_type(Space::PRIVATE), &[]);
                self.cast(Cast::Space, Flags::NONE, self.scalar(saved), result)?
            }
            _ => self.builtin_effect(builtin, arguments).map(|()| Operand::VOID)?,
        };
        self.expect_type(Operand { ty: result, ..value }, value.ty)?;
        Ok(value)
    }

    fn agent_atomic(&mut self, op: AtomicOp, arguments: &[Argument]) -> Result<Operand> {
        let [pointer, value] = self.operands(arguments, 3)?;
        let option = |index: usize| arguments.get(index).and_then(|it| self.constant_integer(it.value).ok());
        let ordering = match option(2) {
            Some(2) => Ordering::Relaxed,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let flags = Flags::COARSE_GRAINED | if option(4) == Some(1) { Flags::VOLATILE } else { Flags::NONE };
        // These are older than `bfloat`, and take its bits.
        let is_bfloat = op == AtomicOp::FAdd && value.ty == Ty::Vector(Type::I16, 2);
        let memory = Memory { flags, align: None, ordering, scope: Scope::Device };
        if !is_bfloat {
            return self.atomic(op, pointer, value, memory);
        }
        let pair = self.cast(Cast::Bits, Flags::NONE, value, Ty::Vector(Type::BF16, 2))?;
        let old = self.atomic(op, pointer, pair, memory)?;
        self.cast(Cast::Bits, Flags::NONE, old, value.ty)
    }

    fn invariant_load(&mut self, ty: Ty, arguments: &[Argument]) -> Result<Operand> {
        let [pointer, align] = self.operands(arguments, 0)?;
        let align = Some(self.constant_integer(align)? as u64).filter(|&bytes| bytes != 0).map(Align::of);
        let global = Ty::Scalar(self.pointer_type(Space::GLOBAL));
        let pointer = self.cast(Cast::Space, Flags::NONE, pointer, global)?;
        self.load(ty, pointer, Memory { flags: Flags::INVARIANT, align, ..Memory::PLAIN })
    }

    fn builtin_effect(&mut self, builtin: Builtin, arguments: &[Argument]) -> Result<()> {
        match builtin {
            Builtin::Lifetime { starts } => {
                let pointer =
                    arguments.last().ok_or_else(|| Error::new(self.b.loc, "a lifetime marker takes a pointer"))?;
                self.lifetime_marker(pointer.value, starts)?;
            }
            Builtin::MemCopy | Builtin::MemMove | Builtin::MemSet => {
                let [target, source, length, is_volatile] = self.operands(arguments, 0)?;
                self.expect_type(is_volatile, Ty::I1)?;
                let flags = if self.constant_integer(is_volatile)? == 1 { Flags::VOLATILE } else { Flags::NONE };
                let [to, from] = [0, 1].map(|index| arguments[index].ty.align.unwrap_or(Align::ONE));
                let (op, source) = match builtin {
                    Builtin::MemCopy => (Op::MemCopy { to, from }, self.pointer(source)?),
                    Builtin::MemMove => (Op::MemMove { to, from }, self.pointer(source)?),
                    _ => (Op::MemSet(to), self.scalar_of(source, "`i8`", |ty| ty == Type::I8)?),
                };
                let args = [self.pointer(target)?, source, self.integer(length)?];
                self.b.effect(op, flags, &args);
            }
            Builtin::MaskedStore(spread) => self.masked_store(spread, arguments)?,
            Builtin::VariadicStart => self.variadic_start(self.operands::<1>(arguments, 0)?[0])?,
            Builtin::VariadicCopy => self.operands(arguments, 0).and_then(|[to, from]| self.variadic_copy(to, from))?,
            Builtin::Assume => self.expect_type(self.operands::<1>(arguments, 0)?[0], Ty::I1)?,
            Builtin::Trap => self.b.effect(Op::Trap, Flags::NONE, &[]),
            Builtin::StackRestore => {
                let saved = self.pointer(self.operands::<1>(arguments, 0)?[0])?;
                let saved = self.b.convert(Op::SpaceCast, self.pointer_type(Space::PRIVATE), saved);
                self.b.effect(Op::StackRestore, Flags::NONE, &[saved]);
            }
            Builtin::Ignored | Builtin::Annotation => {}
            _ => unreachable!("`builtin` keeps those that have results"),
        }
        Ok(())
    }
}
