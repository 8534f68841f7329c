//! The operations that the machine executes, and that PTX and IR are decoded into.

use crate::FaultKind;
use crate::Kind;
use crate::arith::exchange::Exchange;
use crate::arith::{Lanes, Row};
use crate::memory::{Request, Space};

/// A register of 64 bits for each lane. A narrower value has zeroes above it, and a predicate is 0 or 1.
/// Constants live in registers too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reg(pub(super) u32);

impl Reg {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A block while a function is being built, and the index of its first instruction afterwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label(pub(super) u32);

pub struct Function {
    pub name: String,
    pub prototype: Prototype,
    /// `None` for a function that is only declared.
    pub body: Option<Body>,
    /// The function that a call to this one runs instead.
    pub alias_of: Option<usize>,
}

impl Function {
    pub fn declared(name: &str, prototype: Prototype) -> Self {
        Function { name: name.to_owned(), prototype, body: None, alias_of: None }
    }
}

/// The size in bytes of each parameter and result. A call must agree with its callee on them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prototype {
    pub parameters: Vec<u32>,
    pub results: Vec<u32>,
}

pub struct Body {
    /// Laid out so that lanes meet again if those at the lowest index always run first.
    pub code: Vec<Inst>,
    /// What each register holds on entry.
    pub initial: Vec<u64>,
    /// Where a call's arguments go.
    pub parameters: Vec<Reg>,
}

pub struct Inst {
    pub op: Op,
    pub guard: Option<Guard>,
    /// `None` for the operations that only help with an instruction that is counted elsewhere.
    pub counted_as: Option<Kind>,
    /// The offset in the program's text.
    pub position: u32,
}

/// Lanes execute an operation only where `predicate` is `expected`.
#[derive(Debug, Clone, Copy)]
pub struct Guard {
    pub predicate: Reg,
    pub expected: bool,
}

/// Changes some registers in the given lanes.
pub type Computation = Box<dyn Fn(&mut [Row], Lanes) + Send + Sync>;

/// The new contents of a location, from the old ones, two operands and the location's space.
pub type Update = Box<dyn Fn(u64, [u64; 2], Space) -> u64 + Send + Sync>;

pub enum Op {
    Compute(Computation),
    Special(Reg, Special),
    Memory(MemoryOp),
    /// Lets the other lanes and warps run.
    Pause,
    Control(Control),
}

/// A value that the launch provides. The numbers are axes.
#[derive(Debug, Clone, Copy)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Group(usize),
    GridSize(usize),
    Lane,
    Warp,
    ActiveLanes,
    DynamicSharedBytes,
    /// Counts the work-group's steps.
    Clock,
}

/// A register plus an offset, wrapped to the pointer's width.
#[derive(Debug, Clone, Copy)]
pub struct Address {
    pub base: Reg,
    pub offset: u64,
    pub mask: u64,
}

impl Address {
    pub fn held_in(base: Reg) -> Self {
        Address { base, offset: 0, mask: u64::MAX }
    }

    #[inline]
    pub fn of(&self, rows: &[Row], lane: usize) -> u64 {
        rows[self.base.index()][lane].wrapping_add(self.offset) & self.mask
    }
}

/// Registers that lie one after another in memory, each with its size in bytes.
pub type Pieces = Vec<(Reg, u8)>;

/// Memory whose length is in a register.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub space: Space,
    pub start: Reg,
    pub align: u32,
}

pub enum MemoryOp {
    /// `polls` if another thread's store could end a loop around it.
    Load {
        request: Request,
        address: Address,
        into: Pieces,
        polls: bool,
    },
    Store {
        request: Request,
        address: Address,
        from: Pieces,
    },
    Atomic {
        request: Request,
        address: Address,
        old: Reg,
        operands: [Reg; 2],
        update: Update,
    },
    /// Swaps 128 bits, if they are the expected ones or none are.
    WideSwap {
        request: Request,
        address: Address,
        old: [Reg; 2],
        expected: Option<[Reg; 2]>,
        new: [Reg; 2],
    },
    /// The two may overlap.
    Copy {
        to: Span,
        from: Span,
        length: Reg,
    },
    Fill {
        to: Span,
        byte: Reg,
        length: Reg,
    },
    /// Starts a copy of `size` bytes from global to shared memory. Beyond `available` bytes it copies zeroes.
    StartCopy {
        to: Address,
        from: Address,
        size: u8,
        available: Reg,
    },
    /// Closes a batch of started copies.
    CommitCopies,
    /// Finishes all batches but this many of the newest.
    AwaitCopies(u64),
    Allocate {
        address: Reg,
        size: Reg,
        align: u32,
    },
    SaveStack(Reg),
    RestoreStack(Reg),
}

/// The operations that the scheduler carries out. Lanes that the guard excludes go on to the next instruction.
pub enum Control {
    Jump(Label),
    Switch {
        index: Reg,
        targets: Vec<Label>,
    },
    Call(Box<Call>),
    /// Ends the thread if the function is its kernel.
    Return(Vec<Reg>),
    Exit,
    Fault(FaultKind, &'static str),
    Barrier(Barrier),
    Exchange(Rendezvous),
    /// Waits until all 32 lanes stand here together.
    Converge,
}

impl Control {
    pub const TRAP: Control = Control::Fault(FaultKind::Trap, "the kernel trapped");
}

pub struct Call {
    pub callee: Reg,
    pub prototype: Prototype,
    pub arguments: Vec<Reg>,
    pub results: Vec<Reg>,
}

/// A barrier across the work-group.
#[derive(Debug, Clone, Copy)]
pub struct Barrier {
    pub id: Reg,
    /// How many threads take part, if not all.
    pub threads: Option<Reg>,
    /// False if the warp only announces itself and goes on.
    pub waits: bool,
    /// Whether a warp, or without `threads` the whole group, must arrive at one and the same instruction.
    pub aligned: bool,
    pub vote: Option<BarrierVote>,
}

#[derive(Debug, Clone, Copy)]
pub struct BarrierVote {
    pub tally: Tally,
    pub predicate: Reg,
    pub result: Reg,
}

#[derive(Debug, Clone, Copy)]
pub enum Tally {
    Count,
    All,
    Any,
}

/// An exchange, which waits until every living lane in `members` has come to a like one with the same members.
#[derive(Debug, Clone, Copy)]
pub struct Rendezvous {
    pub exchange: Exchange,
    pub members: Reg,
    pub offers: [Reg; 3],
    pub value: Reg,
    pub flag: Reg,
}

impl Op {
    pub(super) fn targets_mut(&mut self) -> &mut [Label] {
        match self {
            Op::Control(Control::Jump(target)) => std::slice::from_mut(target),
            Op::Control(Control::Switch { targets, .. }) => targets,
            _ => &mut [],
        }
    }
}
