//! What the runtime and the command processor prepare: arguments, the dispatch packet, and each wave's registers.

use warpsmith_amdisa::{Descriptor, Features, Generation, Gpu, Operand, SystemSgprs, UserSgprs};

use super::loader::Segment;
use super::spaces::{PRIVATE_APERTURE, SCRATCH_BASE, SCRATCH_OFFSET, SHARED_APERTURE};
use super::wave::Wave;
use super::{CodeObject, Kernel};
use crate::launch::{position, volume};
use crate::memory::{AddressMap, Image, SHARED_ARGUMENT_ALIGN, junk};
use crate::{Arg, Dim3, Error, Launch, Space};

/// Where the runtime's own structures lie: far apart, and above all buffers.
pub const KERNARG: u64 = 0x7d00 << 32 | 0x10;
const PACKET: u64 = 0x7c00 << 32 | 0x40;
const QUEUE: u64 = 0x7b00 << 32 | 0x40;
/// Scalar loads may be widened past the last argument.
const KERNARG_PADDING: usize = 64;
/// The stack that a kernel with a dynamic one gets beyond its fixed size.
const DYNAMIC_STACK_BYTES: u32 = 64 << 10;
const MAX_SCRATCH_BYTES: u32 = 1 << 20;
const CODE_ALIGN: u64 = 256;

/// In the second dword of a buffer resource.
pub const SWIZZLE_ENABLE: u32 = 1 << 31;
/// The last dword of the scratch resource: elements of 4 bytes, 32 indices to a row, and the lane added to the index.
const SCRATCH_RESOURCE_FLAGS: u32 = 1 << 19 | 2 << 21 | 1 << 23 | 0x2_4fac;
/// Makes that 64 indices.
const WIDE_ROWS: u32 = 1 << 21;
/// Where `ttmp8` has the wave's number in its work-group.
const WAVE_NUMBER_AT: u32 = 25;

/// One launch, as its waves see it.
pub struct Dispatch<'a> {
    pub object: &'a CodeObject,
    /// With the kernel's wave size.
    pub gpu: Gpu,
    pub descriptor: &'a Descriptor,
    pub launch: &'a Launch,
    pub image: Image,
    /// The address of what each argument points to.
    pub addresses: Vec<u64>,
    pub lds_bytes: u32,
    /// For each work-item.
    pub scratch_bytes: u32,
    entry: u64,
    kernarg: Vec<u8>,
}

fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    bytes[offset..][..size].iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new);
}

impl<'a> Dispatch<'a> {
    pub fn new(object: &'a CodeObject, index: usize, launch: &'a Launch, args: &[Arg]) -> Result<Self, Error> {
        let (kernel, descriptor) = (&object.kernels[index], &object.kernels[index].descriptor);
        let refuse = |problem: &str| Error::Launch(format!("`{}` {problem}", launch.kernel));
        let gpu = object.gpu.with_wave_size(if descriptor.wave32 { 32 } else { 64 });
        let gpu = gpu.ok_or_else(|| refuse("asks for a wave size that its GPU lacks"))?;
        let image = Image::new(AddressMap::WIDE);
        let mut addresses = image.place_arguments(&object.signatures[index], args)?;
        let mut lds_bytes = descriptor.lds_bytes.min(gpu.lds_bytes + 1) + launch.shared_bytes;
        for (address, arg) in addresses.iter_mut().zip(args) {
            if let Arg::Shared(size) = *arg {
                let start = lds_bytes.next_multiple_of(SHARED_ARGUMENT_ALIGN);
                (*address, lds_bytes) = (start.into(), start + size);
            }
        }
        let stack = if descriptor.dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
        let scratch_bytes = if descriptor.enables_scratch { descriptor.scratch_bytes.saturating_add(stack) } else { 0 };
        let entry = kernel.descriptor_address.wrapping_add_signed(descriptor.entry_offset);
        let kernarg = Vec::new();
        let mut dispatch =
            Dispatch { object, gpu, descriptor, launch, image, addresses, lds_bytes, scratch_bytes, entry, kernarg };
        dispatch.check().map_err(|problem| refuse(&problem))?;
        dispatch.kernarg = dispatch.arguments(kernel, args);
        dispatch.define_memory(kernel);
        Ok(dispatch)
    }

    fn check(&self) -> Result<(), String> {
        let (gpu, descriptor) = (self.gpu, self.descriptor);
        let waves_per_simd = volume(self.launch.block).div_ceil(gpu.wave_size().into()).div_ceil(self.simds());
        let vgprs = u64::from(descriptor.vgprs.next_multiple_of(gpu.vgpr_block()));
        let threads = |axis: usize| u64::from(self.launch.grid[axis]) * u64::from(self.launch.block[axis]);
        Err(if self.lds_bytes > gpu.lds_bytes {
            format!("needs more than the {} bytes of LDS that {} has", gpu.lds_bytes, gpu.name)
        } else if self.scratch_bytes > MAX_SCRATCH_BYTES {
            format!("needs more than {MAX_SCRATCH_BYTES} bytes of scratch memory for each work-item")
        } else if vgprs * waves_per_simd > gpu.vgprs_per_simd().into() {
            format!("has {vgprs} VGPRs, too many for a work-group of this size")
        } else if descriptor.accum_offset > descriptor.vgprs {
            "has its AGPRs start beyond its registers".to_owned()
        } else if descriptor.user_sgprs.count() + descriptor.preload_dwords > descriptor.user_sgpr_count {
            "enables more user SGPRs than its descriptor counts".to_owned()
        } else if descriptor.preload_dwords > 0 && !gpu.has(Features::KERNARG_PRELOAD) {
            format!("preloads arguments, which {} cannot do", gpu.name)
        } else if !self.entry.is_multiple_of(CODE_ALIGN) {
            format!("starts at an address that is not a multiple of {CODE_ALIGN}")
        } else if (0..3).any(|axis| threads(axis) > u32::MAX.into()) {
            "is launched on more work-items than a dispatch packet can count".to_owned()
        } else {
            return Ok(());
        })
    }

    /// The SIMDs that a work-group's waves spread over.
    fn simds(&self) -> u64 {
        if self.gpu.has(Features::WAVE32) && !self.descriptor.workgroup_processor_mode { 2 } else { 4 }
    }

    fn dimensions(&self) -> u64 {
        (1..3)
            .rfind(|&axis| self.launch.grid[axis] > 1 || self.launch.block[axis] > 1)
            .map_or(1, |axis| axis as u64 + 1)
    }

    fn arguments(&self, kernel: &Kernel, args: &[Arg]) -> Vec<u8> {
        let mut bytes = vec![0; kernel.kernarg_bytes as usize + KERNARG_PADDING];
        junk::fill(&mut bytes);
        let mut given = args.iter().zip(&self.addresses);
        for argument in &kernel.arguments {
            let place = &mut bytes[argument.offset..][..argument.size];
            if let Some(kind) = &argument.hidden {
                put(place, 0, argument.size, self.hidden_argument(kind));
            } else if let Some((arg, &address)) = given.next() {
                place.copy_from_slice(&arg.value(address, argument.size));
            }
        }
        bytes
    }

    fn hidden_argument(&self, kind: &str) -> u64 {
        let along = |prefix: &str, extent: Dim3| {
            let axis = kind.strip_prefix(prefix)?;
            Some(u64::from(extent[["x", "y", "z"].iter().position(|&name| name == axis)?]))
        };
        match kind {
            "grid_dims" => self.dimensions(),
            "dynamic_lds_size" => (self.lds_bytes - self.descriptor.lds_bytes).into(),
            "shared_base" => SHARED_APERTURE >> 32,
            "private_base" => PRIVATE_APERTURE >> 32,
            "queue_ptr" => QUEUE,
            // Offsets and remainders are zero, and the buffers of the runtime's services are null.
            _ => along("block_count_", self.launch.grid).or(along("group_size_", self.launch.block)).unwrap_or(0),
        }
    }

    fn define_memory(&mut self, kernel: &Kernel) {
        // The layouts of `hsa_kernel_dispatch_packet_t` and `amd_queue_t`.
        let (mut packet, mut queue) = (vec![0; 64], vec![0; 256]);
        put(&mut packet, 2, 2, self.dimensions());
        for (axis, (&block, &grid)) in self.launch.block.iter().zip(&self.launch.grid).enumerate() {
            put(&mut packet, 4 + 2 * axis, 2, block.into());
            put(&mut packet, 12 + 4 * axis, 4, (block * grid).into());
        }
        put(&mut packet, 24, 4, self.scratch_bytes.into());
        put(&mut packet, 28, 4, self.lds_bytes.into());
        put(&mut packet, 32, 8, kernel.descriptor_address);
        put(&mut packet, 40, 8, KERNARG);
        put(&mut queue, 64, 4, SHARED_APERTURE >> 32);
        put(&mut queue, 68, 4, PRIVATE_APERTURE >> 32);
        let runtime =
            [("kernarg", KERNARG, &self.kernarg), ("dispatch packet", PACKET, &packet), ("queue", QUEUE, &queue)];
        for (name, address, bytes) in runtime {
            self.image.define(name, address, bytes.len() as u64, bytes.clone());
        }
        for Segment { range, bytes, .. } in &self.object.segments {
            self.image.define("code object", range.start, range.end - range.start, bytes.clone());
        }
    }

    /// The space in which a global address counts, if a kernel must not write there.
    pub fn read_only(&self, address: u64) -> Option<Space> {
        if address < QUEUE {
            return None;
        }
        let writable = self.object.segments.iter().any(|segment| segment.writable && segment.range.contains(&address));
        (!writable).then_some(if address >> 32 == KERNARG >> 32 { Space::Parameter } else { Space::Constant })
    }

    pub fn waves(&self) -> usize {
        volume(self.launch.block).div_ceil(self.gpu.wave_size().into()) as usize
    }

    /// Wave number `index` of any work-group, as the hardware starts it.
    pub fn new_wave(&self, index: usize) -> Wave {
        let (descriptor, lanes) = (self.descriptor, self.gpu.wave_size() as usize);
        // Firmware that preloads arguments skips the code that would load them.
        let skipped = if descriptor.preload_dwords > 0 { Descriptor::PRELOAD_HEADER_BYTES } else { 0 };
        let mut wave = Wave::new(self.gpu, descriptor, index, self.entry.wrapping_add(skipped));
        for (number, value) in self.user_sgprs().into_iter().enumerate() {
            wave.set_scalar(Operand::sgpr(number as u16), 1, value.into());
        }
        let threads = (volume(self.launch.block) as usize - index * lanes).min(lanes);
        wave.set_scalar(Operand::EXEC, 2, u64::MAX >> (64 - threads));
        let axes = usize::from(descriptor.last_work_item_axis.min(2)) + 1;
        for lane in 0..threads {
            let id = position((index * lanes + lane) as u64, self.launch.block);
            if self.gpu.has(Features::PACKED_WORK_ITEM_IDS) {
                wave.row_mut(Operand::vgpr(0))[lane] = (0..axes).map(|axis| id[axis] << (10 * axis)).sum();
            } else {
                (0..axes).for_each(|axis| wave.row_mut(Operand::vgpr(axis as u16))[lane] = id[axis]);
            }
        }
        wave
    }

    /// Gives a new wave the SGPRs that depend on its work-group.
    pub fn place_wave(&self, mut wave: Wave, group: Dim3) -> Wave {
        let descriptor = self.descriptor;
        if self.gpu.has(Features::GROUP_IDS_IN_TTMP) {
            let enabled = |which, id: u32| if descriptor.system_sgprs.contains(which) { id & 0xffff } else { 0 };
            let y_and_z = enabled(SystemSgprs::GROUP_Y, group[1]) | enabled(SystemSgprs::GROUP_Z, group[2]) << 16;
            for (number, value) in [(7, y_and_z), (8, (wave.index as u32) << WAVE_NUMBER_AT), (9, group[0])] {
                wave.set_scalar(Operand::ttmp(number), 1, value.into());
            }
            return wave;
        }
        let info = u32::from(wave.index == 0) << 31 | self.waves() as u32;
        let system = SystemSgprs::all().iter().zip([group[0], group[1], group[2], info]);
        let system = system.filter(|(which, _)| descriptor.system_sgprs.contains(*which)).map(|(_, value)| value);
        let needs_offset = descriptor.enables_scratch && !self.gpu.has(Features::ARCHITECTED_SCRATCH);
        let values = system.chain(needs_offset.then(|| self.wave_scratch_offset(wave.index)));
        for (number, value) in (descriptor.user_sgpr_count.into()..).zip(values) {
            wave.set_scalar(Operand::sgpr(number), 1, value.into());
        }
        wave
    }

    /// Never zero, so that code which forgets to add it faults.
    pub fn wave_scratch_offset(&self, index: usize) -> u32 {
        (index as u32 + 1) * self.scratch_bytes.next_multiple_of(16) * self.gpu.wave_size()
    }

    fn user_sgprs(&self) -> Vec<u32> {
        let halves = |value: u64| vec![value as u32, (value >> 32) as u32];
        let scratch = SCRATCH_BASE + u64::from(SCRATCH_OFFSET);
        let enabled = self.descriptor.user_sgprs.iter().flat_map(|which| match which {
            UserSgprs::PRIVATE_SEGMENT_BUFFER => {
                let flags = SCRATCH_RESOURCE_FLAGS | if self.descriptor.wave32 { 0 } else { WIDE_ROWS };
                vec![scratch as u32, (scratch >> 32) as u32 | SWIZZLE_ENABLE, u32::MAX, flags]
            }
            UserSgprs::DISPATCH_POINTER => halves(PACKET),
            UserSgprs::QUEUE_POINTER => halves(QUEUE),
            UserSgprs::KERNARG_POINTER => halves(KERNARG),
            UserSgprs::DISPATCH_ID => halves(0),
            UserSgprs::FLAT_SCRATCH_INIT if self.gpu.generation >= Generation::Gfx9 => halves(scratch),
            UserSgprs::FLAT_SCRATCH_INIT => vec![SCRATCH_OFFSET, self.scratch_bytes],
            _ => vec![self.scratch_bytes],
        });
        let dwords = self.kernarg.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        let preloaded =
            dwords.skip(self.descriptor.preload_first_dword.into()).take(self.descriptor.preload_dwords.into());
        enabled.chain(preloaded).collect()
    }
}
