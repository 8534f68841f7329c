//! How a kernel starts, in assembly: the directives of its descriptor, or register values for a driver without HSA.

use std::io::Write;

use warpsmith_amdisa::{Descriptor, Features, Generation, Gpu, SystemSgprs, UserSgprs};

use super::Compiled;
use super::text::line;
use crate::abi::{Inputs, Start};

/// The registers through which a driver without HSA starts a kernel.
const PROGRAM_RESOURCES: [(u32, usize); 2] = [(0xb848, 48), (0xb84c, 52)];
const SCRATCH_RING_SIZE: u32 = 0xb860;

/// Each with whether the GPU has it.
pub(super) fn directives(gpu: Gpu, function: &Compiled, start: &Start) -> Vec<(bool, &'static str, u32)> {
    let it = start.descriptor(function.usage);
    let (user, system) = (|value| it.user_sgprs.contains(value).into(), |value| it.system_sgprs.contains(value).into());
    let (is_architected, is_rdna) = (gpu.has(Features::ARCHITECTED_SCRATCH), gpu.generation >= Generation::Gfx10);
    let has_old_modes = gpu.generation < Generation::Gfx12;
    let has_flat_scratch = gpu.has(Features::FLAT) && !is_architected;
    vec![
        (true, "group_segment_fixed_size", it.lds_bytes),
        (true, "private_segment_fixed_size", it.scratch_bytes),
        (true, "kernarg_size", it.kernarg_bytes),
        (true, "user_sgpr_count", it.user_sgpr_count.into()),
        (!is_architected, "user_sgpr_private_segment_buffer", user(UserSgprs::PRIVATE_SEGMENT_BUFFER)),
        (true, "user_sgpr_dispatch_ptr", user(UserSgprs::DISPATCH_POINTER)),
        (true, "user_sgpr_queue_ptr", user(UserSgprs::QUEUE_POINTER)),
        (true, "user_sgpr_kernarg_segment_ptr", user(UserSgprs::KERNARG_POINTER)),
        (true, "user_sgpr_dispatch_id", user(UserSgprs::DISPATCH_ID)),
        (!is_architected, "user_sgpr_flat_scratch_init", user(UserSgprs::FLAT_SCRATCH_INIT)),
        (gpu.has(Features::KERNARG_PRELOAD), "user_sgpr_kernarg_preload_length", it.preload_dwords.into()),
        (is_rdna, "wavefront_size32", it.wave32.into()),
        (!start.is_version_4, "uses_dynamic_stack", it.dynamic_stack.into()),
        (is_architected, "enable_private_segment", it.enables_scratch.into()),
        (!is_architected, "system_sgpr_private_segment_wavefront_offset", it.enables_scratch.into()),
        (true, "system_sgpr_workgroup_id_x", system(SystemSgprs::GROUP_X)),
        (true, "system_sgpr_workgroup_id_y", system(SystemSgprs::GROUP_Y)),
        (true, "system_sgpr_workgroup_id_z", system(SystemSgprs::GROUP_Z)),
        (true, "system_vgpr_workitem_id", it.last_work_item_axis.into()),
        (true, "next_free_vgpr", it.vgprs.into()),
        (true, "next_free_sgpr", start.numbered_sgprs(function.usage).into()),
        (gpu.has(Features::UNIFIED_VGPRS), "accum_offset", it.accum_offset.into()),
        (true, "reserve_vcc", 1),
        (has_flat_scratch, "reserve_flat_scratch", start.inputs.contains(Inputs::FLAT_SCRATCH).into()),
        (true, "float_denorm_mode_32", it.float_mode.denormals32.into()),
        (true, "float_denorm_mode_16_64", it.float_mode.denormals16_64.into()),
        (has_old_modes, "dx10_clamp", it.float_mode.dx10_clamp.into()),
        (has_old_modes, "ieee_mode", it.float_mode.ieee.into()),
        (is_rdna, "workgroup_processor_mode", it.workgroup_processor_mode.into()),
        (is_rdna, "memory_ordered", it.memory_ordered.into()),
        (is_rdna, "forward_progress", it.forward_progress.into()),
    ]
}

/// The hardware counts a work-group's shared memory in blocks of this many bytes.
pub(super) fn lds_block(gpu: Gpu) -> u32 {
    match gpu.generation {
        Generation::Gfx6 => 256,
        _ if gpu.has(Features::CDNA4) => 1280,
        _ => 512,
    }
}

/// Pairs of a hardware register and its value.
pub(super) fn write_configuration(gpu: Gpu, descriptor: Descriptor, out: &mut Vec<u8>) {
    const LDS_SIZE_AT: u32 = 15;
    const SCRATCH_SIZE_AT: u32 = 12;
    let bytes = descriptor.to_bytes(gpu);
    let word = |offset: usize| u32::from_le_bytes(std::array::from_fn(|index| bytes[offset + index]));
    let [first, mut second] = PROGRAM_RESOURCES.map(|(register, offset)| (register, word(offset)));
    second.1 |= descriptor.lds_bytes.div_ceil(lds_block(gpu)) << LDS_SIZE_AT;
    let scratch_block = if gpu.generation >= Generation::Gfx11 { 256 } else { 1024 };
    let scratch = (u64::from(descriptor.scratch_bytes) * u64::from(gpu.wave_size())).div_ceil(scratch_block) as u32;
    line!(out, "\t.section\t.AMDGPU.config,\"\",@progbits");
    for (register, value) in [first, second, (SCRATCH_RING_SIZE, scratch << SCRATCH_SIZE_AT)] {
        line!(out, "\t.long\t{register}\n\t.long\t{value}");
    }
}
