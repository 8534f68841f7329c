//! What a function may rely on when it starts: arguments, inputs, registers and memory.

mod arguments;
mod budget;
mod denormals;
mod lds;
pub(crate) mod linking;
mod plan;
mod start;

pub(crate) use arguments::{Arguments, Hidden};
pub(crate) use budget::{Budget, MOST_STACK_BYTES, Usage, largest_group, numbers, sgpr_block, total_vgprs};
pub(crate) use denormals::Denormals;
pub(crate) use lds::Lds;
pub(crate) use plan::Plan;
pub(crate) use start::Start;

use warpsmith_amdisa::{Features, Gpu};

use crate::mir::{Bank, Regs};

bitflags::bitflags! {
    /// What the hardware or the runtime tells a kernel, if it asks.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Inputs: u16 {
        const DISPATCH = 1 << 0;
        const QUEUE = 1 << 1;
        const HIDDEN_ARGUMENTS = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const GROUP_X = 1 << 4;
        const GROUP_Y = 1 << 5;
        const GROUP_Z = 1 << 6;
        const ITEM_X = 1 << 7;
        const ITEM_Y = 1 << 8;
        const ITEM_Z = 1 << 9;
        const ARGUMENTS = 1 << 10;
        /// Private memory is reached through generic pointers.
        const FLAT_SCRATCH = 1 << 11;
    }
}

impl Inputs {
    pub const GROUPS: [Self; 3] = [Self::GROUP_X, Self::GROUP_Y, Self::GROUP_Z];
    pub const ITEMS: [Self; 3] = [Self::ITEM_X, Self::ITEM_Y, Self::ITEM_Z];
    pub const OF_HSA: Self = Self::DISPATCH.union(Self::QUEUE).union(Self::DISPATCH_ID);
    pub const ANY_ITEM: Self = Self::ITEM_X.union(Self::ITEM_Y).union(Self::ITEM_Z);
}

/// The address spaces that only AMD has.
pub(crate) mod spaces {
    use warpsmith_ir::Space;

    pub const CONSTANT_32_BIT: Space = Space(6);
    pub const RESOURCE: Space = Space(8);
    /// Higher numbers have no meaning of their own, and stand for global memory.
    pub const LAST: Space = Space(9);
}

/// The bits of each work-item ID, where one register holds all three.
pub(crate) const ITEM_BITS: u32 = 10;

/// The multiple at which a tuple starts.
pub(crate) fn align(gpu: Gpu, bank: Bank, width: u16) -> u16 {
    width.next_power_of_two().min(if bank == Bank::Scalar {
        4
    } else {
        1 + u16::from(gpu.has(Features::ALIGNED_VGPRS))
    })
}

/// The calling convention, which is private to a module.
///
/// Arguments and results go in the first vector registers, and the rest of them at the start of the callee's frame. A
/// call destroys the registers that the callee and its own callees use, so it saves none but those that hold spilled
/// scalars.
pub(crate) mod call {
    use super::{Bank, Inputs, Regs};

    pub const ARGUMENT_REGISTERS: u16 = 31;
    pub const RETURN_ADDRESS: Regs = Regs::physical(Bank::Scalar, 30, 2);
    /// Each set of inputs, and the registers that pass it.
    pub const INPUTS: [(Inputs, Regs); 8] = [
        (Inputs::DISPATCH, Regs::physical(Bank::Scalar, 4, 2)),
        (Inputs::QUEUE, Regs::physical(Bank::Scalar, 6, 2)),
        (Inputs::HIDDEN_ARGUMENTS, Regs::physical(Bank::Scalar, 8, 2)),
        (Inputs::DISPATCH_ID, Regs::physical(Bank::Scalar, 10, 2)),
        (Inputs::GROUP_X, Regs::physical(Bank::Scalar, 12, 1)),
        (Inputs::GROUP_Y, Regs::physical(Bank::Scalar, 13, 1)),
        (Inputs::GROUP_Z, Regs::physical(Bank::Scalar, 14, 1)),
        (Inputs::ANY_ITEM, Regs::physical(Bank::Vector, ARGUMENT_REGISTERS, 1)),
    ];
}

/// The scalar registers that hold no values.
pub(crate) mod reserved {
    use super::{Bank, Features, Gpu, Regs};
    use crate::mir::{Code, Inst, Op};

    pub fn all(gpu: Gpu) -> Regs {
        Regs { len: if gpu.has(Features::ARCHITECTED_SCRATCH) { 4 } else { 8 }, ..FRAME }
    }

    /// The logarithm of what [`FRAME`] counts for a byte of each lane.
    pub fn frame_shift(gpu: Gpu) -> u32 {
        if gpu.has(Features::ARCHITECTED_SCRATCH) { 0 } else { gpu.wave_size().ilog2() }
    }

    /// A count of scalar registers, raised to cover these if the code names any.
    pub fn count_in(code: &Code, gpu: Gpu, others: u16) -> u16 {
        let reserved = all(gpu);
        let is_named = |inst: &Inst| matches!(inst.op, Op::FarJump(_)) || inst.reads(reserved) || inst.writes(reserved);
        if others < reserved.end() && code.insts.iter().any(is_named) { reserved.end() } else { others }
    }

    /// The start of a called function's frame: in bytes of one lane, or of the wave where scratch is a buffer.
    pub const FRAME: Regs = Regs::physical(Bank::Scalar, 32, 1);
    /// Holds an offset into the frame that no instruction has room for.
    pub const FAR_OFFSET: Regs = Regs::physical(Bank::Scalar, 33, 1);
    /// Holds `exec` while spill code runs other lanes, and the target of a long branch.
    pub const SPARE: Regs = Regs::physical(Bank::Scalar, 34, 2);
    /// Describes the wave's scratch memory, where that is a buffer.
    pub const SCRATCH: Regs = Regs::physical(Bank::Scalar, 36, 4);
}
