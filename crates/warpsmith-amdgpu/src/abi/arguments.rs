//! Where a kernel's arguments lie in the memory that the runtime fills.

use warpsmith_ir::{Align, Declarations, Function, Param, Result, ensure};

use super::Inputs;
use crate::Options;

/// Without HSA, the grid's sizes come first.
const LEGACY_HEADER_BYTES: u32 = 36;
const HIDDEN_BYTES: u32 = 256;
const HIDDEN_BYTES_IN_VERSION_4: u32 = 56;
/// The reach of a scalar load's offset.
const MOST_BYTES: u64 = 1 << 20;

/// An argument that the runtime adds behind the kernel's own.
pub(crate) struct Hidden {
    pub name: &'static str,
    pub offset: u32,
    pub size: u32,
    /// The attribute that says that the kernel does without it.
    pub unless: Option<&'static str>,
}

const fn hidden(name: &'static str, offset: u32, size: u32, unless: Option<&'static str>) -> Hidden {
    Hidden { name, offset, size, unless }
}

impl Hidden {
    pub const COMMON: [Self; 18] = [
        hidden("hidden_block_count_x", 0, 4, None),
        hidden("hidden_block_count_y", 4, 4, None),
        hidden("hidden_block_count_z", 8, 4, None),
        hidden("hidden_group_size_x", 12, 2, None),
        hidden("hidden_group_size_y", 14, 2, None),
        hidden("hidden_group_size_z", 16, 2, None),
        hidden("hidden_remainder_x", 18, 2, None),
        hidden("hidden_remainder_y", 20, 2, None),
        hidden("hidden_remainder_z", 22, 2, None),
        hidden("hidden_global_offset_x", 40, 8, None),
        hidden("hidden_global_offset_y", 48, 8, None),
        hidden("hidden_global_offset_z", 56, 8, None),
        hidden("hidden_grid_dims", 64, 2, None),
        hidden("hidden_hostcall_buffer", 80, 8, Some("amdgpu-no-hostcall-ptr")),
        hidden("hidden_multigrid_sync_arg", 88, 8, Some("amdgpu-no-multigrid-sync-arg")),
        hidden("hidden_heap_v1", 96, 8, Some("amdgpu-no-heap-ptr")),
        hidden("hidden_default_queue", 104, 8, Some("amdgpu-no-default-queue")),
        hidden("hidden_completion_action", 112, 8, Some("amdgpu-no-completion-action")),
    ];
    pub const OF_VERSION_4: [Self; 7] = [
        hidden("hidden_global_offset_x", 0, 8, None),
        hidden("hidden_global_offset_y", 8, 8, None),
        hidden("hidden_global_offset_z", 16, 8, None),
        hidden("hidden_hostcall_buffer", 24, 8, Some("amdgpu-no-hostcall-ptr")),
        hidden("hidden_default_queue", 32, 8, Some("amdgpu-no-default-queue")),
        hidden("hidden_completion_action", 40, 8, Some("amdgpu-no-completion-action")),
        hidden("hidden_multigrid_sync_arg", 48, 8, Some("amdgpu-no-multigrid-sync-arg")),
    ];
    pub const PRINTF: Self = hidden("hidden_printf_buffer", 72, 8, None);
    /// It takes the place of the buffer for host calls.
    pub const PRINTF_OF_VERSION_4: Self = hidden("hidden_printf_buffer", 24, 8, None);
    pub const DYNAMIC_LDS_SIZE: Self = hidden("hidden_dynamic_lds_size", 120, 4, None);
    /// The high words of the generic addresses of private and shared memory, for GPUs that have no register for them.
    pub const PRIVATE_BASE: Self = hidden("hidden_private_base", 192, 4, None);
    pub const SHARED_BASE: Self = hidden("hidden_shared_base", 196, 4, None);
    pub const QUEUE: Self = hidden("hidden_queue_ptr", 200, 8, Some("amdgpu-no-queue-ptr"));
}

#[derive(Default)]
pub(crate) struct Arguments {
    /// The offset and size of each parameter.
    pub places: Vec<(u32, u32)>,
    pub hidden_offset: u32,
    pub size: u32,
    pub align: Align,
}

impl Arguments {
    pub fn of(decls: &Declarations, func: &Function, inputs: Inputs, options: &Options) -> Result<Self> {
        let start = if options.is_hsa { 0 } else { LEGACY_HEADER_BYTES };
        let (mut all, mut end) = (Self { align: Align::of(4), ..Self::default() }, 0u64);
        for param in &decls.signature_of(func).params {
            let (size, align) = shape(param);
            end = end.next_multiple_of(align.bytes()) + u64::from(size);
            ensure!(
                end < MOST_BYTES,
                decls.symbols[func.symbol].loc,
                "a kernel's arguments take more than the limit of 1 MiB"
            );
            all.places.push((start + end as u32 - size, size));
            all.align = all.align.max(align);
        }
        let hidden_align = if options.is_hsa { 8 } else { 4 };
        all.hidden_offset = start + (end as u32).next_multiple_of(hidden_align);
        all.size = (start + end as u32).next_multiple_of(4);
        if inputs.contains(Inputs::HIDDEN_ARGUMENTS) {
            all.size =
                all.hidden_offset + if options.version() == 4 { HIDDEN_BYTES_IN_VERSION_4 } else { HIDDEN_BYTES };
            all.align = all.align.max(Align::of(hidden_align.into()));
        }
        Ok(all)
    }
}

fn shape(param: &Param) -> (u32, Align) {
    param.attributes.referenced_bytes.map_or((param.size, param.align), |size| (size, param.attributes.pointee_align))
}
