//! Machine code with virtual registers: one list of instructions, in which labels start the blocks.
//!
//! Every register has 32 bits. A wider value lies in a *tuple* of consecutive ones, of which an operand may name any
//! part. A register may be written more than once.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use warpsmith_amdisa::{Opcode, Options};
use warpsmith_ir::{AsmId, Loc, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bank {
    Scalar,
    Vector,
    /// Only ever physical.
    Accumulator,
}

/// The physical registers in the numbering of [`warpsmith_amdisa::Operand`], and then the virtual ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reg(pub u32);

impl Reg {
    const PER_BANK: u32 = 256;
    pub const PHYSICAL_COUNT: usize = 3 * Self::PER_BANK as usize;

    pub const fn physical(bank: Bank, number: u16) -> Self {
        Self(bank as u32 * Self::PER_BANK + number as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_virtual(self) -> bool {
        self.index() >= Self::PHYSICAL_COUNT
    }

    /// The number of a physical register in its bank.
    pub fn number(self) -> u16 {
        (self.0 % Self::PER_BANK) as u16
    }

    pub fn number_in(self, bank: Bank) -> Option<u16> {
        (self.0 / Self::PER_BANK == bank as u32).then(|| self.number())
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Regs {
    pub first: Reg,
    pub len: u16,
    pub bank: Bank,
}

impl Regs {
    pub const NONE: Self = Self::physical(Bank::Scalar, 0, 0);
    // The scalar registers that have names. A wave of 32 lanes uses the low half of a mask.
    pub const VCC: Self = Self::physical(Bank::Scalar, 106, 2);
    /// On RDNA 4 these trap registers hold the group's number: `x`, and `y` with `z` above it.
    pub const GROUP_X: Self = Self::physical(Bank::Scalar, 117, 1);
    pub const GROUP_YZ: Self = Self::physical(Bank::Scalar, 115, 1);
    pub const M0: Self = Self::physical(Bank::Scalar, 124, 1);
    pub const NULL: Self = Self::physical(Bank::Scalar, 125, 1);
    pub const EXEC: Self = Self::physical(Bank::Scalar, 126, 2);
    pub const FLAT_SCRATCH: Self = Self::physical(Bank::Scalar, 230, 2);
    pub const SHARED_BASE: Self = Self::physical(Bank::Scalar, 235, 2);
    pub const PRIVATE_BASE: Self = Self::physical(Bank::Scalar, 237, 2);

    pub const fn physical(bank: Bank, number: u16, len: u16) -> Self {
        Self { first: Reg::physical(bank, number), len, bank }
    }

    #[inline]
    pub fn at(self, index: u16) -> Reg {
        Reg(self.first.0 + u32::from(index))
    }

    #[inline]
    pub fn part(self, index: u16, len: u16) -> Self {
        Self { first: self.at(index), len, ..self }
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        (self.first.0..self.at(self.len).0).map(Reg)
    }

    #[inline(always)]
    fn each(self, visit: &mut impl FnMut(Reg, Bank)) {
        match self.len {
            0 => {}
            1 => visit(self.first, self.bank),
            _ => self.iter().for_each(|register| visit(register, self.bank)),
        }
    }

    /// One more than the number of the last physical register. Unlike that of the next, it may be 256.
    pub fn end(self) -> u16 {
        self.first.number() + self.len
    }

    pub fn indices(self) -> Range<usize> {
        self.first.index()..self.at(self.len).index()
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.first.max(other.first) < self.at(self.len).min(other.at(other.len))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    #[default]
    None,
    Regs(Regs),
    /// The low word first. An instruction reads as many bits as it needs, and any further ones are zeros.
    Constant([u32; 2]),
}

impl From<Regs> for Operand {
    #[inline]
    fn from(regs: Regs) -> Self {
        Self::Regs(regs)
    }
}

impl Operand {
    pub const ZERO: Self = Self::bits(0);
    pub const ONES: Self = Self::bits(u64::MAX);

    pub const fn bits(bits: u64) -> Self {
        Self::Constant([bits as u32, (bits >> 32) as u32])
    }

    pub const fn word(word: u32) -> Self {
        Self::Constant([word, 0])
    }

    #[inline]
    pub fn regs(self) -> Option<Regs> {
        if let Self::Regs(regs) = self { Some(regs) } else { None }
    }

    pub fn regs_mut(&mut self) -> Option<&mut Regs> {
        if let Self::Regs(regs) = self { Some(regs) } else { None }
    }

    #[inline]
    pub fn constant(self) -> Option<u64> {
        if let Self::Constant([low, high]) = self { Some(u64::from(high) << 32 | u64::from(low)) } else { None }
    }

    #[inline]
    pub fn is_in(self, bank: Bank) -> bool {
        matches!(self, Self::Regs(regs) if regs.bank == bank)
    }

    /// One of its 32-bit words.
    #[inline]
    pub fn at(self, index: u16) -> Self {
        match self {
            Self::None => self,
            Self::Regs(regs) => regs.part(index, 1).into(),
            Self::Constant(words) => Self::word(words.get(usize::from(index)).copied().unwrap_or(0)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(pub u32);

/// When a branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Always,
    Scc(bool),
    /// Whether any lane is active.
    Lanes(bool),
}

impl When {
    pub fn negated(self) -> Option<Self> {
        match self {
            Self::Always => None,
            Self::Scc(bit) => Some(Self::Scc(!bit)),
            Self::Lanes(any) => Some(Self::Lanes(!any)),
        }
    }
}

bitflags::bitflags! {
    /// Kinds of memory operation that may be in flight.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traffic: u8 {
        const LOADS = 1;
        const STORES = 2;
        /// The local data share, and scalar loads.
        const LOCAL = 4;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Its operands are in the order of the instruction table. A tied result is the last operand too.
    Machine(Opcode),
    Label(Label),
    /// Only a branch or a label follows it.
    Branch(When, Label),
    /// Jumps further than a branch can.
    FarJump(Label),
    /// Of one register, or of a constant to one. From the vector bank to the scalar one, of the first active lane.
    Copy,
    /// Starts the life of registers that hold nothing yet.
    Define,
    /// Keeps registers alive up to here. Behind assembly, `offset` may be the index of the operand that they are.
    Keep,
    /// To and from the slots of the operand's bank that start at `offset`.
    Spill,
    Reload,
    /// The address of a function or variable.
    Address(Symbol),
    /// The bytes of the frame with its spill slots.
    FrameSize,
    /// The first two words of the scratch resource, which a driver without HSA writes into the code.
    ScratchBase,
    /// Firmware that preloads arguments starts behind this.
    EndOfHeader,
    /// Takes the address, the registers that the callee reads, and its frame if that lies above a dynamic stack. Writes
    /// the registers that it destroys. `offset` is the alignment of frames.
    Call,
    /// Takes the registers that the caller reads.
    Return,
    /// An index into [`Code::assembly`]. Its operands are those of the `Keep`s that follow.
    Assembly(u32),
    /// Lets such operations finish.
    Wait(Traffic),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Bits: u16 {
        /// Cache controls: `glc`, `slc` and `dlc`, or on CDNA 3 `sc0`, `nt` and `sc1`.
        const GLC = Options::GLC.bits();
        const SLC = Options::SLC.bits();
        const DLC = Options::DLC.bits();
        /// On RDNA 4, how far an access is coherent.
        const SCOPE_SE = Options::SCOPE_SE.bits();
        const SCOPE_DEV = Options::SCOPE_DEV.bits();
        /// A load writes to the local data share.
        const LDS = Options::LDS.bits();
        /// A buffer's address operand is an offset, an index, or a whole address.
        const OFFEN = Options::OFFEN.bits();
        const IDXEN = Options::IDXEN.bits();
        const ADDR64 = Options::ADDR64.bits();
        const CLAMP = Options::CLAMP.bits();
        /// A scalar load of memory that the kernel may write later.
        const MUTABLE = 1 << 11;
        /// Issues together with the next instruction, as the first half of a VOPD pair.
        const DUAL = 1 << 12;
        /// The first operand comes from other lanes, as `offset` says.
        const DPP = 1 << 13;
        /// May be dropped if nothing reads its results. Such loads may pass each other.
        const PURE = 1 << 14;
        /// Writes its results before it has read its operands.
        const EARLY = 1 << 15;
    }
}

/// In [`Inst::select`], for the first operand of a packed instruction: the high result takes the low half.
pub(crate) const HIGH_FROM_LOW: u8 = 1 << 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    pub defs: [Regs; 2],
    pub args: [Operand; 4],
    /// An address offset, or whatever else the instruction holds as an immediate.
    pub offset: i32,
    pub bits: Bits,
    /// A bit for each operand.
    pub neg: u8,
    pub abs: u8,
    pub select: u8,
    /// Only set for source lines or a profile, and left as the default where that of the instruction before will do.
    pub loc: Loc,
}

impl Inst {
    #[inline]
    pub fn new(op: Op, defs: &[Regs], args: &[Operand]) -> Self {
        let defs = std::array::from_fn(|index| defs.get(index).copied().unwrap_or(Regs::NONE));
        let args = std::array::from_fn(|index| args.get(index).copied().unwrap_or_default());
        Self { op, defs, args, offset: 0, bits: Bits::empty(), neg: 0, abs: 0, select: 0, loc: Loc::default() }
    }

    #[inline]
    pub fn machine(opcode: Opcode, defs: &[Regs], args: &[Operand]) -> Self {
        Self::new(Op::Machine(opcode), defs, args)
    }

    pub fn bare(op: Op) -> Self {
        Self::new(op, &[], &[])
    }

    pub fn immediate(opcode: Opcode, value: i32) -> Self {
        Self::machine(opcode, &[], &[]).at(value)
    }

    #[inline]
    pub fn copy(to: Regs, from: Operand) -> Self {
        Self::new(Op::Copy, &[to], &[from]).with(Bits::PURE)
    }

    pub fn spill(slot: u32, from: Regs) -> Self {
        Self::new(Op::Spill, &[], &[from.into()]).at(slot as i32)
    }

    pub fn reload(to: Regs, slot: u32) -> Self {
        Self::new(Op::Reload, &[to], &[]).at(slot as i32)
    }

    #[inline]
    pub fn with(self, bits: Bits) -> Self {
        Self { bits: self.bits | bits, ..self }
    }

    #[inline]
    pub fn at(self, offset: i32) -> Self {
        Self { offset, ..self }
    }

    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        if let Op::Machine(opcode) = self.op { Some(opcode) } else { None }
    }

    /// Makes it `twin`, which takes the first two operands the other way round.
    pub fn exchange_operands(&mut self, twin: Opcode) {
        let swap = |bits: u8| bits & !3 | (bits & 1) << 1 | (bits & 2) >> 1;
        self.args.swap(0, 1);
        (self.op, self.neg, self.abs, self.select) =
            (Op::Machine(twin), swap(self.neg), swap(self.abs), swap(self.select));
    }

    #[inline]
    pub fn results(&self) -> impl Iterator<Item = Regs> {
        self.defs.iter().copied().filter(|regs| regs.len > 0)
    }

    #[inline]
    pub fn sources(&self) -> impl Iterator<Item = Regs> {
        self.args.iter().filter_map(|arg| arg.regs())
    }

    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Regs> {
        self.results().chain(self.sources())
    }

    /// Each register of each operand. Loops like these take a third of the time of the iterators above.
    #[inline(always)]
    pub fn each_read(&self, mut visit: impl FnMut(Reg, Bank)) {
        for arg in &self.args {
            if let Operand::Regs(regs) = arg {
                regs.each(&mut visit);
            }
        }
    }

    #[inline(always)]
    pub fn each_written(&self, mut visit: impl FnMut(Reg, Bank)) {
        for regs in &self.defs {
            regs.each(&mut visit);
        }
    }

    #[inline(always)]
    pub fn reads(&self, regs: Regs) -> bool {
        self.args.iter().any(|arg| matches!(arg, Operand::Regs(own) if own.overlaps(regs)))
    }

    #[inline(always)]
    pub fn writes(&self, regs: Regs) -> bool {
        self.defs[0].overlaps(regs) || self.defs[1].overlaps(regs)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tuple(u32);
entity_impl!(Tuple);

pub(crate) struct TupleData {
    pub regs: Regs,
    /// Whether it lives too briefly for spilling to help.
    pub is_pinned: bool,
}

/// One use of inline assembly.
pub(crate) struct Assembly {
    pub id: AsmId,
    pub loc: Loc,
    /// In the order of its constraints, and then its clobbers. Registers are filled in once they are allocated.
    pub operands: Vec<Operand>,
}

#[derive(Default)]
pub(crate) struct Code {
    /// Of the function.
    pub loc: Loc,
    pub insts: Vec<Inst>,
    pub tuples: PrimaryMap<Tuple, TupleData>,
    /// The edges that lanes follow, which are those of the IR.
    pub lane_edges: Vec<(Label, Label)>,
    pub assembly: Vec<Assembly>,
    /// Without the spill slots.
    pub frame_bytes: u32,
    /// How many scalar and vector registers are spilled.
    pub spill_slots: [u32; 2],
    /// How many accumulation registers inline assembly and callees may overwrite.
    pub accumulators: u16,
    owners: Vec<Tuple>,
    loop_depths: Vec<u8>,
}

impl Code {
    /// Each instruction, or the two that issue as one.
    #[inline]
    pub fn issued(&self) -> impl Iterator<Item = &[Inst]> {
        self.insts.chunk_by(|first, _| first.bits.contains(Bits::DUAL))
    }

    #[inline]
    pub fn new_regs(&mut self, bank: Bank, len: u16) -> Regs {
        let regs = Regs { first: Reg(self.register_count() as u32), len, bank };
        let tuple = self.tuples.push(TupleData { regs, is_pinned: false });
        self.owners.extend(std::iter::repeat_n(tuple, len.into()));
        regs
    }

    pub fn pinned_regs(&mut self, bank: Bank, len: u16) -> Regs {
        let (tuple, regs) = (self.tuples.next_key(), self.new_regs(bank, len));
        self.tuples[tuple].is_pinned = true;
        regs
    }

    /// One more than the highest index of a register: the size of a side table.
    #[inline]
    pub fn register_count(&self) -> usize {
        Reg::PHYSICAL_COUNT + self.owners.len()
    }

    /// The tuple of a virtual register, and its place there.
    #[inline]
    pub fn tuple_of(&self, register: Reg) -> (Tuple, u16) {
        let tuple = self.owners[register.index() - Reg::PHYSICAL_COUNT];
        (tuple, (register.0 - self.tuples[tuple].regs.first.0) as u16)
    }

    pub fn new_label(&mut self, loop_depth: u32) -> Label {
        self.loop_depths.push(loop_depth.min(u8::MAX.into()) as u8);
        Label(self.loop_depths.len() as u32 - 1)
    }

    pub fn label_count(&self) -> usize {
        self.loop_depths.len()
    }

    pub fn loop_depth(&self, label: Label) -> u8 {
        self.loop_depths[label.0 as usize]
    }
}
