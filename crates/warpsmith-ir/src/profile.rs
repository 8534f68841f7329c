//! What a back end tells of the code that it made, when it is asked for a report.

use crate::{Loc, Symbol};

/// Lines of assembly, each with the place in the input that it comes from, or the default if there is none.
pub type Listing = Vec<(Loc, String)>;

pub struct Profile {
    pub symbol: Symbol,
    pub listing: Listing,
    /// The registers of two kinds that are live ahead of each instruction, in the order of the code.
    pub pressure: Vec<(Loc, [u32; 2])>,
    /// For a kernel.
    pub costs: Option<(Costs, Capacity)>,
}

/// What a kernel takes, with all that it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Costs {
    /// `None` for PTX, whose registers `ptxas` allocates.
    pub registers: Option<Registers>,
    /// Of each thread. In PTX these are the variables alone, which `ptxas` may add to or take from.
    pub scratch_bytes: u64,
    /// Whether a recursion, a call through a pointer or an `alloca` of variable size may need more.
    pub has_dynamic_scratch: bool,
    /// Of each work-group.
    pub shared_bytes: u64,
    /// Whether the launch adds to the shared memory.
    pub has_dynamic_shared: bool,
    /// The most threads in a work-group, if the kernel says.
    pub most_threads: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    /// With the accumulation registers.
    pub vector: u32,
    pub accumulation: u32,
    pub scalar: u32,
    /// How many the kernel's own code keeps elsewhere, for lack of room.
    pub vector_spills: u32,
    pub scalar_spills: u32,
}

/// What the work-groups on one compute unit or multiprocessor share.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// The threads in a wave.
    pub lanes: u32,
    pub waves: u32,
    /// The waves of this kernel that the vector and the scalar registers have room for, where that is known.
    pub waves_by_registers: [Option<u32>; 2],
    pub groups: u32,
    /// The same for work-groups of one wave, which may need no barrier.
    pub groups_of_one_wave: u32,
    pub shared_bytes: u32,
    /// What a work-group may ask for.
    pub shared_bytes_of_group: u32,
    /// A work-group is given a multiple of this.
    pub shared_block: u32,
    /// What the system adds to each work-group's shared memory.
    pub shared_overhead: u32,
}

/// The lines of `text` that are not blank.
pub fn list(loc: Loc, text: &[u8]) -> impl Iterator<Item = (Loc, String)> {
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    lines.map(move |line| (loc, String::from_utf8_lossy(line).into()))
}
