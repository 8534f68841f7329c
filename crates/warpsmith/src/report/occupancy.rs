//! How many of a kernel's work-groups fit on a compute unit at once, and what keeps more from fitting.

use warpsmith_ir::SymbolData;
use warpsmith_ir::profile::{Capacity, Costs};

/// What occupancy depends on, and only a launch says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaunchShape {
    /// In a work-group, for the kernels that allow so many and require no other number. `None` takes the most that a
    /// kernel allows, or else 256.
    pub threads: Option<u32>,
    /// The dynamic shared memory of a work-group.
    pub shared_bytes: u32,
}

/// Of an NVIDIA multiprocessor or an AMD compute unit, or of a pair of those where work-groups may span two. For PTX it
/// is an upper bound, which leaves registers out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// In each work-group.
    pub threads: u32,
    /// Whether neither the kernel nor the launch said how many threads there are.
    pub assumes_threads: bool,
    /// The kernel's own and the launch's.
    pub shared_bytes: u64,
    pub groups: u32,
    pub waves: u32,
    /// What the hardware has room for.
    pub most_waves: u32,
    /// Each of these keeps one more work-group from fitting. There are none if the hardware is full.
    pub limits: Vec<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    VectorRegisters,
    ScalarRegisters,
    SharedMemory,
    /// Work-groups are so small that the hardware runs out of places for them, or they leave a gap that none fits.
    GroupSize,
}

impl Occupancy {
    pub(super) fn of(kernel: &SymbolData, costs: &Costs, capacity: &Capacity, shape: LaunchShape) -> Self {
        const USUAL_THREADS: u32 = 256;
        let stated = required_threads(kernel).or(shape.threads.into_iter().chain(costs.most_threads).min());
        let threads = stated.unwrap_or(USUAL_THREADS).max(1);
        let group_waves = threads.div_ceil(capacity.lanes);
        let shared_bytes = costs.shared_bytes.saturating_add(shape.shared_bytes.into());
        let by_shared = match u32::try_from(shared_bytes) {
            Ok(bytes) if bytes <= capacity.shared_bytes_of_group => {
                let given = (bytes + capacity.shared_overhead).next_multiple_of(capacity.shared_block);
                capacity.shared_bytes.checked_div(given)
            }
            _ => Some(0),
        };
        let places = if group_waves == 1 { capacity.groups_of_one_wave } else { capacity.groups };
        let by_size = places.min(capacity.waves / group_waves);
        let [by_vector, by_scalar] = capacity.waves_by_registers.map(|waves| Some(waves? / group_waves));
        let bounds = [
            (Limit::VectorRegisters, by_vector),
            (Limit::ScalarRegisters, by_scalar),
            (Limit::SharedMemory, by_shared),
            (Limit::GroupSize, Some(by_size)),
        ];
        let groups = bounds.iter().filter_map(|&(_, bound)| bound).fold(by_size, u32::min);
        let waves = groups * group_waves;
        let limits = bounds.into_iter().filter(|&(_, bound)| bound == Some(groups) && waves < capacity.waves);
        Self {
            threads,
            assumes_threads: stated.is_none(),
            shared_bytes,
            groups,
            waves,
            most_waves: capacity.waves,
            limits: limits.map(|(limit, _)| limit).collect(),
        }
    }
}

/// A launch with any other number fails.
fn required_threads(kernel: &SymbolData) -> Option<u32> {
    let lengths =
        ["nvvm.reqntid", "reqd_work_group_size"].into_iter().find_map(|key| kernel.function()?.attribute(key))?;
    lengths.split(',').try_fold(1, |threads: u32, length| threads.checked_mul(length.trim().parse().ok()?))
}
