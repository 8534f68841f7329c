//! What each function's code costs, for a report.

use warpsmith_amdisa::{Descriptor, Generation};
use warpsmith_ir::Result;
use warpsmith_ir::profile::{Capacity, Costs, Profile, Registers};

use super::{Compiled, Unit, text};
use crate::Options;
use crate::abi::{Start, largest_group, numbers, sgpr_block};

pub(super) fn of_unit(unit: &Unit) -> Result<Vec<Profile>> {
    let profile = |(index, function): (usize, &Compiled)| {
        Ok(Profile {
            symbol: function.symbol,
            listing: text::listing(unit, index, function)?,
            pressure: function.pressure.clone(),
            costs: function.start.as_ref().map(|start| costs(unit, function, start)).transpose()?,
        })
    };
    unit.functions.iter().enumerate().map(profile).collect()
}

fn costs(unit: &Unit, function: &Compiled, start: &Start) -> Result<(Costs, Capacity)> {
    let (symbol, descriptor) = (&unit.decls.symbols[function.symbol], start.descriptor(function.usage));
    let ([scalar_spills, vector_spills], largest) = (function.spills, largest_group(symbol)?);
    let costs = Costs {
        registers: Some(Registers {
            vector: descriptor.vgprs.into(),
            accumulation: function.usage.agprs.into(),
            scalar: descriptor.sgprs.into(),
            vector_spills,
            scalar_spills,
        }),
        scratch_bytes: descriptor.scratch_bytes.into(),
        has_dynamic_scratch: function.usage.has_unknown_stack,
        shared_bytes: descriptor.lds_bytes.into(),
        has_dynamic_shared: start.has_dynamic_lds,
        most_threads: (!numbers(symbol, "amdgpu-flat-work-group-size")?.is_empty()).then_some(largest),
    };
    Ok((costs, capacity(unit.options, &descriptor)))
}

/// Of a compute unit, or of the pair that is a work-group processor.
fn capacity(options: &Options, descriptor: &Descriptor) -> Capacity {
    const BARRIERS_OF_UNIT: u32 = 16;
    const LEAST_LDS_OF_UNIT: u32 = 64 << 10;
    let (gpu, simds, units) = (options.gpu, options.simds(), 1 + u32::from(options.uses_workgroup_processor()));
    let fitting = |all: u16, used: u16, block: u16| simds * u32::from(all / used.max(1).next_multiple_of(block));
    let waves = simds * u32::from(gpu.waves_per_simd);
    Capacity {
        lanes: gpu.wave_size(),
        waves,
        waves_by_registers: [
            Some(fitting(gpu.vgprs_per_simd(), descriptor.vgprs, gpu.vgpr_block())),
            gpu.sgprs_per_simd.map(|all| fitting(all, descriptor.sgprs, sgpr_block(gpu))),
        ],
        groups: units * BARRIERS_OF_UNIT,
        groups_of_one_wave: waves,
        shared_bytes: units * gpu.lds_bytes.max(LEAST_LDS_OF_UNIT),
        shared_bytes_of_group: gpu.lds_bytes,
        // RDNA counts in the same blocks as GCN, and hands them out in pairs.
        shared_block: super::launch::lds_block(gpu) << u32::from(gpu.generation >= Generation::Gfx10),
        shared_overhead: 0,
    }
}
