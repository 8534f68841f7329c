//! The operations, and what qualifies them.

use crate::{Align, AsmId, IntrinsicId, SignatureId, Slot, Symbol, Value};

/// What an instruction does. Unless noted, an operation means what LLVM's of that name means, and its operands have
/// the type of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Values that are in no block.
    /// An index for [`Function::constant_bits`](crate::Function::constant_bits).
    Const(u32),
    /// LLVM's `undef` and `poison`.
    Undef,
    /// One part of a parameter, counted over all of them.
    Param(u32),
    /// The address of a function or variable.
    Symbol(Symbol),
    /// The private address of a stack slot.
    Slot(Slot),
    /// The address of a `byval` parameter, by its position, in [`Space::PARAM`](crate::Space::PARAM).
    ParamAddress(u32),
    /// A result, other than the first, of the given instruction.
    ResultOf(Value),
    /// Stands for a value that a reader has not met yet.
    Forward,
    /// Uses of this value are to become uses of the given one. Left by no pass.
    Replaced(Value),

    // Integers.
    Add,
    Sub,
    Mul,
    /// `a * b + c`. Only back ends make it.
    MulAdd,
    /// The high half of the product.
    MulHigh(Sign),
    /// The whole product, in a result twice as wide as the operands.
    MulWide(Sign),
    Div(Sign),
    Rem(Sign),
    Min(Sign),
    Max(Sign),
    AddSat(Sign),
    SubSat(Sign),
    And,
    Or,
    Xor,
    /// The amount of any shift may have any integer type.
    Shl,
    Shr(Sign),
    FunnelLeft,
    FunnelRight,
    /// Takes a value and two constant `i32`s: the first bit of a field in it, and its length. Only back ends make it.
    ExtractBits(Sign),
    /// Leaves the smallest number as it is.
    Abs,
    CountOnes,
    /// The width, for zero.
    LeadingZeros,
    /// The width, for zero.
    TrailingZeros,
    SwapBytes,
    ReverseBits,
    /// Compares integers or pointers.
    ICmp(IntCond),

    // Floats.
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    Fma,
    /// `a * b + c`, rounded once or twice.
    FMulAdd,
    FNeg,
    FAbs,
    CopySign,
    /// IEEE 754's minimumNumber: ignores a NaN, and takes -0 to be below +0.
    MinNum,
    MaxNum,
    /// IEEE 754's minimum: passes a NaN on.
    Minimum,
    Maximum,
    Sqrt,
    Canonicalize,
    /// Rounds to an integral value.
    Round(Rounding),
    Math(MathFn),
    /// Scales a float by two to the power of an `i32`.
    Ldexp,
    FCmp(FloatCond),

    // Conversions.
    Trunc,
    Extend(Sign),
    FloatTrunc,
    /// Rounds two floats to the elements of a pair. Only back ends make it.
    FloatTruncPair,
    FloatExtend,
    FloatToInt(Sign),
    /// Clamps to the result's range, and gives zero for a NaN.
    FloatToIntSat(Sign),
    IntToFloat(Sign),
    /// Between any two types of one width, pointers and integers too.
    Bitcast,
    SpaceCast,
    /// Joins the bits of its operands, the first lowest. They may have any types.
    Pack,
    /// The inverse of `Pack`.
    Unpack,

    Select,
    Freeze,
    /// One operand for each of [`Function::preds`](crate::Function::preds), in that order.
    Phi,

    // Memory. The first operand is the address.
    /// Adds a byte offset as wide as the pointer. `NSW` stands for `inbounds`.
    PtrAdd,
    /// Reads its results, which are equally wide, from consecutive addresses.
    Load(Access),
    /// Writes its other operands, which are equally wide, to consecutive addresses.
    Store(Access),
    /// Gives the old value.
    Atomic(AtomicOp, Access),
    /// Takes the expected and the new value, and gives the old one. Never fails spuriously.
    CompareSwap(Access),
    Fence(Ordering, Scope),
    /// Takes the source and the length. The two ranges are the same or disjoint.
    MemCopy {
        to: Align,
        from: Align,
    },
    MemMove {
        to: Align,
        from: Align,
    },
    /// Takes the byte and the length.
    MemSet(Align),
    /// Takes a size in bytes, and gives a private address that is new each time.
    Alloca(Align),
    StackSave,
    StackRestore,
    /// Until this, and after `LifetimeEnd`, the slot holds nothing.
    LifetimeStart(Slot),
    LifetimeEnd(Slot),

    /// Takes the function's address and then the parts of the arguments. Gives the parts of the result.
    Call(SignatureId),
    Intrinsic(IntrinsicId),
    /// Takes the parts of the inputs, and gives those of the outputs.
    Asm(AsmId),
    Trap,

    // Terminators. Their targets are [`Function::succs`](crate::Function::succs).
    Jump,
    /// To the first target if the operand is true.
    Branch,
    /// Takes a value and then constants. The first target is the default, and the rest go with the constants.
    Switch,
    Return,
    Unreachable,
}

impl Op {
    /// `==` for an operation that is no constant, without its call where the two differ in kind.
    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other) && self == other
    }

    /// Whether the value exists without being computed in some block.
    #[inline]
    pub fn is_leaf(self) -> bool {
        use Op::*;
        matches!(self, Const(_) | Undef | Param(_) | Symbol(_) | Slot(_) | ParamAddress(_))
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable)
    }

    /// Whether the first two operands may trade places.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | MulHigh(_) | MulWide(_) | Min(_) | Max(_) | AddSat(_) | And | Or | Xor)
            || matches!(self, FAdd | FMul | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum)
    }

    #[inline]
    pub fn access(mut self) -> Option<Access> {
        self.access_mut().copied()
    }

    #[inline]
    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareSwap(access) => Some(access),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
    NearestAway,
}

/// Functions that IEEE 754 does not ask to be rounded correctly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathFn {
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCond {
    Eq,
    Ne,
    Lt(Sign),
    Le(Sign),
    Gt(Sign),
    Ge(Sign),
}

impl IntCond {
    /// The condition that holds when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt(sign) => Self::Ge(sign),
            Self::Le(sign) => Self::Gt(sign),
            Self::Gt(sign) => Self::Le(sign),
            Self::Ge(sign) => Self::Lt(sign),
        }
    }

    /// The same condition with its operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt(sign) => Self::Gt(sign),
            Self::Le(sign) => Self::Ge(sign),
            Self::Gt(sign) => Self::Lt(sign),
            Self::Ge(sign) => Self::Le(sign),
        }
    }

    /// How the operands are read; equality holds either way.
    pub fn sign(self) -> Sign {
        match self {
            Self::Eq | Self::Ne => Sign::Unsigned,
            Self::Lt(sign) | Self::Le(sign) | Self::Gt(sign) | Self::Ge(sign) => sign,
        }
    }

    pub fn with_sign(self, sign: Sign) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt(_) => Self::Lt(sign),
            Self::Le(_) => Self::Le(sign),
            Self::Gt(_) => Self::Gt(sign),
            Self::Ge(_) => Self::Ge(sign),
        }
    }
}

bitflags::bitflags! {
    /// The outcomes of a float comparison for which it is true.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatCond: u8 {
        const EQ = 1;
        const GT = 2;
        const LT = 4;
        const UNORDERED = 8;
    }
}

bitflags::bitflags! {
    /// Promises and permissions on one instruction. Those from LLVM keep their names and meanings.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NSW = 1 << 0;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;

        const NNAN = 1 << 5;
        const NINF = 1 << 6;
        const NSZ = 1 << 7;
        const ARCP = 1 << 8;
        const CONTRACT = 1 << 9;
        const AFN = 1 << 10;
        const REASSOC = 1 << 11;
        /// `!fpmath` allows an error of 2.5 ulp.
        const LOOSE = 1 << 12;

        const VOLATILE = 1 << 13;
        /// The loaded bytes do not change while the kernel runs.
        const INVARIANT = 1 << 14;
        const NONTEMPORAL = 1 << 15;
    }
}

impl Flags {
    pub const NONE: Self = Self::empty();
    /// On an atomic operation, which has no use for `EXACT`: the memory is not kept coherent with the host's.
    pub const COARSE_GRAINED: Self = Self::EXACT;
    /// What `unsafe-fp-math` allows.
    pub const UNSAFE_MATH: Self =
        Self::NSZ.union(Self::ARCP).union(Self::CONTRACT).union(Self::AFN).union(Self::REASSOC);
    /// LLVM's `fast`.
    pub const FAST: Self = Self::UNSAFE_MATH.union(Self::NNAN).union(Self::NINF);
}

/// Where and how an instruction touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Added to the address operand.
    pub offset: i32,
    /// Of the address with the offset added.
    pub align: Align,
    /// The bytes in memory of each value. A wider value is truncated when stored, and padded with zeros when loaded.
    pub width: u8,
    pub ordering: Ordering,
    pub scope: Scope,
}

impl Access {
    pub fn plain(width: u32, align: Align) -> Self {
        Self { offset: 0, align, width: width as u8, ordering: Ordering::NotAtomic, scope: Scope::System }
    }

    /// The piece of `width` bytes a value that starts `skip` bytes into this access.
    pub fn piece(self, skip: u32, width: u32) -> Self {
        Self { offset: self.offset + skip as i32, align: self.align.at(skip.into()), width: width as u8, ..self }
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != Ordering::NotAtomic
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    NotAtomic,
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// The threads that an atomic operation or fence synchronises with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Thread,
    Warp,
    Block,
    Cluster,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
    /// LLVM's `uinc_wrap`.
    Increment,
    /// LLVM's `udec_wrap`.
    Decrement,
    /// LLVM's `usub_cond`.
    SubIfAtLeast,
    /// LLVM's `usub_sat`.
    SubSat,
    FAdd,
    FSub,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
}

/// What a pass must assume of an instruction. Each level includes the restrictions of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    /// The results depend on the operands alone.
    Pure,
    /// May read memory or the machine's state. Can be dropped if unused.
    Reads,
    /// Must run where it stands, but writes no memory: a shuffle, say.
    Pinned,
    /// May read and write any memory, or order accesses.
    Writes,
}
