//! What the table says about an opcode on every GPU that has it.

use std::cmp::Ordering;

use crate::{Gpu, Opcode};

/// One row of the table, without its encodings.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    pub name: &'static str,
    pub unit: Unit,
    /// Describes [`Inst::dst`](crate::Inst::dst).
    pub dst: &'static [Param],
    /// Describes [`Inst::src`](crate::Inst::src).
    pub src: &'static [Param],
    pub flags: Flags,
    /// The opcode that gives the same result with the first two sources swapped, if that is another one.
    pub twin: Option<Opcode>,
    /// The number in a VOPD pair.
    pub dual: Option<u8>,
    pub test: Option<Test>,
    pub atomic: Option<Atomic>,
    /// What a scalar instruction keeps in [`Inst::imm`](crate::Inst::imm), other than a literal.
    pub immediate: Option<Immediate>,
    /// The bytes that a load or store moves at each address.
    pub bytes: u8,
    /// Not zero for an MFMA instruction. See [`Inst::passes`](crate::Inst::passes).
    pub passes: u8,
}

impl Info {
    #[inline]
    pub fn has(&self, any_of: Flags) -> bool {
        self.flags.intersects(any_of)
    }
}

/// The part of the GPU that executes an instruction. All but the two scalar ones obey exec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    ScalarMemory,
    Vector,
    Lds,
    VectorMemory,
}

/// One operand position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub class: Class,
}

/// How an instruction reads an operand. `B` is for unsigned integers and plain bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    B16,
    I16,
    F16,
    Bf16,
    B32,
    I32,
    F32,
    B64,
    I64,
    F64,
    PkB16,
    PkF16,
    PkBf16,
    PkF32,
    B96,
    B128,
    B192,
    B256,
    B512,
    B1024,
    /// A bit for each lane.
    Mask,
    /// A WMMA accumulator: 256 dwords spread over the lanes.
    Tile,
    HalfTile,
    QuarterTile,
    /// 32 elements of 8, 6 or 4 bits, as `cbsz` says for the first source and `blgp` for the second.
    Factor,
    /// The vector part of an address, whose width follows from the addressing mode.
    Address,
    Unused,
}

impl Type {
    /// The registers that the type takes; where that depends on the instruction, the most.
    #[inline]
    pub fn dwords(self, gpu: Gpu) -> u8 {
        match self {
            Type::Unused => 0,
            Type::B64 | Type::I64 | Type::F64 | Type::PkF32 | Type::Address => 2,
            Type::B96 => 3,
            Type::B128 => 4,
            Type::B192 => 6,
            Type::B256 | Type::Factor => 8,
            Type::B512 => 16,
            Type::B1024 => 32,
            Type::Mask => gpu.mask_dwords(),
            Type::Tile => 8 / gpu.mask_dwords(),
            Type::HalfTile => 4 / gpu.mask_dwords(),
            Type::QuarterTile => 2 / gpu.mask_dwords(),
            _ => 1,
        }
    }

    #[inline]
    pub fn is_16_bit(self) -> bool {
        matches!(self, Type::B16 | Type::I16 | Type::F16 | Type::Bf16)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::Bf16 | Type::F32 | Type::F64 | Type::PkF16 | Type::PkBf16 | Type::PkF32)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::I16 | Type::I32 | Type::I64)
    }
}

bitflags::bitflags! {
    /// What may stand in an operand position. The encoding can narrow this further: see [`check`](crate::check()).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Class: u8 {
        const NOTHING = 0;
        /// SGPRs, and special registers such as vcc, exec and m0.
        const SGPR = 1 << 0;
        const VGPR = 1 << 1;
        const AGPR = 1 << 2;
        const INLINE = 1 << 3;
        const LITERAL = 1 << 4;
        const SCALAR = Self::SGPR.bits() | Self::INLINE.bits() | Self::LITERAL.bits();
        const VECTOR = Self::VGPR.bits() | Self::AGPR.bits();
        const ANY = Self::SCALAR.bits() | Self::VGPR.bits();
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u64 {
        /// The first two sources can be swapped.
        const COMMUTATIVE = 1 << 0;
        /// The first result is also read, as an accumulator or because part of it is kept.
        const TIED = 1 << 1;
        const READS_SCC = 1 << 2;
        const WRITES_SCC = 1 << 3;
        /// Reads vcc without naming it.
        const READS_VCC = 1 << 4;
        /// A scalar instruction that reads exec without naming it.
        const READS_EXEC = 1 << 5;
        const WRITES_EXEC = 1 << 6;
        const READS_M0 = 1 << 7;
        const WRITES_M0 = 1 << 8;
        /// May go on elsewhere than at the next instruction.
        const JUMPS = 1 << 9;
        /// Has an effect that its operands and the other flags do not show.
        const EFFECT = 1 << 10;
        /// Moves values between lanes.
        const CROSS_LANE = 1 << 11;
        const IGNORES_EXEC = 1 << 12;
        const TRANSCENDENTAL = 1 << 13;
        const DOT = 1 << 14;
        /// MFMA or WMMA.
        const MATRIX = 1 << 15;
        /// `v_fma_mix*`: `op_sel_hi` says which sources are halves, and `abs` applies.
        const MIXED = 1 << 16;
        /// Takes `neg` and `abs` although its sources are plain bits.
        const SIGNS = 1 << 17;
        /// Takes `clamp` although its result is not one float.
        const CLAMP = 1 << 18;
        /// Takes `op_sel` in VOP3 from gfx9 on, and then keeps the other half of a 16-bit result.
        const OP_SEL = 1 << 19;
        /// Has no VOP3 form where its format is VOP1 or VOP2.
        const SHORT_ONLY = 1 << 20;
        const NO_CLAMP = 1 << 21;
        const NO_OMOD = 1 << 22;
        const NO_SDWA = 1 << 23;
        const NO_DPP = 1 << 24;
        /// Takes one scalar value even where the constant bus has room for two.
        const NARROW_BUS = 1 << 25;
        const LOAD = 1 << 26;
        const STORE = 1 << 27;
        /// A load that extends the sign.
        const SIGNED = 1 << 28;
        /// Moves data from or to the low half of a register.
        const LOW_HALF = 1 << 29;
        /// Moves data from or to the high half of a register.
        const HIGH_HALF = 1 << 30;
        /// An LDS access at two 8-bit offsets, counted in elements.
        const TWO_ADDRESSES = 1 << 31;
        /// The two offsets count 64 elements each.
        const STRIDE64 = 1 << 32;
/// Converts from 8-bit floats. Where there is SDWA it picks the source, and says nothing of the result.
        const EIGHT_BIT = 1 << 33;
        /// Bits 0 and 1 of `op_sel` pick a byte of the first source: see [`Inst::selected_byte`](crate::Inst::selected_byte).
        const SOURCE_BYTE = 1 << 34;
        /// Bits 2 and 3 of `op_sel` pick the byte of the result.
        const RESULT_BYTE = 1 << 35;
        /// Writes its first source too.
        const SWAPS = 1 << 36;
        /// Exists only in the syntax that [names halves](Gpu::names_halves).
        const HALVES_ONLY = 1 << 37;
        /// Applies the bitwise function in [`Form::TruthTable`](crate::Form::TruthTable).
        const TRUTH_TABLE = 1 << 38;
        /// A matrix product whose first factor has two of every four elements, at the places that the third source gives.
        const SPARSE = 1 << 39;
        /// A matrix product whose last two sources scale the factors. `op_sel` and `op_sel_hi` pick their bytes.
        const SCALED = 1 << 40;
        /// An MFMA instruction that takes twice its passes on gfx908 and gfx90a.
        const SLOW_BEFORE_GFX94 = 1 << 41;
        /// Converts each component from or to a data format: the instruction's, or else the resource's.
        const FORMATTED = 1 << 42;
        /// Such components take 16 bits of a register each.
        const D16 = 1 << 43;
        /// A load that always writes to LDS.
        const TO_LDS = 1 << 44;
        /// A load whose lanes exchange elements, so that each gets part of a column.
        const TRANSPOSES = 1 << 45;
        /// Uses the global data share.
        const GDS = 1 << 46;
    }
}

/// The relation that a comparison tests. The `Not` ones also hold when a float is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Lt,
    Eq,
    Le,
    Gt,
    Ne,
    Ge,
    Ordered,
    Unordered,
    NotLt,
    NotEq,
    NotLe,
    NotGt,
    NotNe,
    NotGe,
}

impl Test {
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        use Test::*;
        let Some(order) = order else {
            return matches!(self, Unordered | NotLt | NotEq | NotLe | NotGt | NotNe | NotGe);
        };
        match self {
            Lt | NotGe => order.is_lt(),
            Eq | NotNe => order.is_eq(),
            Le | NotGt => order.is_le(),
            Gt | NotLe => order.is_gt(),
            Ne | NotEq => order.is_ne(),
            Ge | NotLt => order.is_ge(),
            Ordered => true,
            Unordered => false,
        }
    }
}

/// An atomic operation, on the type of the instruction's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Swap,
    /// The data is the new value, then the expected one.
    CompareSwap,
    /// The data is the expected value, then the new one.
    CompareFirstSwap,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Inc,
    Dec,
    /// Subtracts, and stops at zero.
    SubClamp,
    /// Subtracts unless that would wrap.
    SubIfEnough,
    /// Adds to the high dword and counts the low one up, if the low dwords are equal.
    OrderedAdd,
}

/// The meaning of a scalar instruction's immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    Number,
    /// Dwords from the next instruction to the target.
    Branch,
    /// [`WaitCounts`](crate::WaitCounts).
    Counts,
    /// [`HardwareRegister`](crate::HardwareRegister).
    Hwreg,
    /// [`Delay`](crate::Delay).
    Delay,
    Message,
}
