//! What the hardware puts in a kernel's registers as it starts. A kernel asks only for what it uses.

use warpsmith_amdisa::{Descriptor, Features, FloatMode, Generation, Gpu, SystemSgprs, UserSgprs};
use warpsmith_ir::{Declarations, Function, ParamKind, Result, Space, ensure};

use super::budget::{FIXED_SGPRS, special_sgprs, total_vgprs};
use super::plan::Needs;
use super::{Arguments, Denormals, Inputs, Usage};
use crate::Options;
use crate::mir::{Bank, Regs};

const MOST_USER_SGPRS: u8 = 16;

/// A code object of version 4 cannot ask the runtime for a stack.
const ASSUMED_STACK_BYTES: u32 = 16 << 10;

const USER_INPUTS: [(Inputs, UserSgprs); 5] = [
    (Inputs::DISPATCH, UserSgprs::DISPATCH_POINTER),
    (Inputs::QUEUE, UserSgprs::QUEUE_POINTER),
    (Inputs::ARGUMENTS, UserSgprs::KERNARG_POINTER),
    (Inputs::DISPATCH_ID, UserSgprs::DISPATCH_ID),
    (Inputs::FLAT_SCRATCH, UserSgprs::FLAT_SCRATCH_INIT),
];

pub(crate) struct Start {
    pub arguments: Arguments,
    pub inputs: Inputs,
    pub last_axis: u8,
    pub has_dynamic_lds: bool,
    pub denormals: Denormals,
    pub is_version_4: bool,
    gpu: Gpu,
    /// Without what depends on the code.
    descriptor: Descriptor,
}

impl Start {
    pub fn of(decls: &Declarations, func: &Function, needs: &Needs, options: &Options) -> Result<Self> {
        let (gpu, loc, mut inputs) =
            (options.gpu, decls.symbols[func.symbol].loc, needs.inputs | Inputs::GROUP_X | Inputs::ITEM_X);
        let arguments = Arguments::of(decls, func, inputs, options)?;
        let is_missing = !options.is_hsa && inputs.intersects(Inputs::OF_HSA);
        ensure!(
            !is_missing,
            loc,
            "only HSA gives a kernel its dispatch and its queue: use the triple `amdgcn-amd-amdhsa`"
        );
        ensure!(needs.lds.size <= gpu.lds_bytes, loc, "the kernel needs more shared memory than {} has", gpu.name);
        if inputs.contains(Inputs::HIDDEN_ARGUMENTS) || !arguments.places.is_empty() {
            inputs |= Inputs::ARGUMENTS;
        }
        let mut user_sgprs: UserSgprs =
            USER_INPUTS.iter().filter(|(input, _)| inputs.contains(*input)).map(|pair| pair.1).collect();
        user_sgprs.set(UserSgprs::PRIVATE_SEGMENT_BUFFER, options.is_hsa && !gpu.has(Features::ARCHITECTED_SCRATCH));
        let system_sgprs = SystemSgprs::all().iter().zip(Inputs::GROUPS).filter(|&(_, input)| inputs.contains(input));
        let system_sgprs: SystemSgprs = system_sgprs.map(|pair| pair.0).collect();

        let can_preload = options.is_hsa && gpu.has(Features::KERNARG_PRELOAD);
        let params = decls.signature_of(func).params.iter().zip(&arguments.places);
        let leading = params
            .take_while(|(param, _)| can_preload && param.attributes.in_register && param.kind != ParamKind::ByVal);
        let ends = leading.map(|(_, &(offset, size))| (offset + size).div_ceil(4));
        let preload_dwords =
            ends.take_while(|&end| end <= u32::from(MOST_USER_SGPRS - user_sgprs.count())).last().unwrap_or(0) as u8;
        let mut user_sgpr_count = user_sgprs.count() + preload_dwords;
        // A wave of 32 lanes gets wrong values on RDNA 3 unless sixteen registers are filled.
        if gpu.has(Features::USER_SGPR_INIT_BUG) && gpu.wave_size() == 32 {
            user_sgpr_count = user_sgpr_count.max(MOST_USER_SGPRS - system_sgprs.iter().count() as u8);
        }
        let last_axis = Inputs::ITEMS.iter().rposition(|&axis| inputs.contains(axis)).unwrap_or(0) as u8;
        let is_rdna = gpu.generation >= Generation::Gfx10;
        let denormals = Denormals::of(decls, func, options);
        let descriptor = Descriptor {
            lds_bytes: needs.lds.size,
            kernarg_bytes: arguments.size,
            user_sgprs,
            user_sgpr_count,
            preload_dwords,
            system_sgprs,
            last_work_item_axis: last_axis,
            float_mode: FloatMode {
                denormals32: denormals.float,
                denormals16_64: denormals.half_and_double,
                dx10_clamp: decls.of(func).attribute("amdgpu-dx10-clamp") != Some("false"),
                ieee: decls.of(func).attribute("amdgpu-ieee") != Some("false"),
                ..FloatMode::default()
            },
            wave32: gpu.wave_size() == 32,
            workgroup_processor_mode: options.uses_workgroup_processor(),
            memory_ordered: is_rdna,
            forward_progress: is_rdna,
            ..Descriptor::default()
        };
        let mut parts = decls.signature_of(func).params.iter().flat_map(|param| &param.parts);
        Ok(Self {
            arguments,
            inputs,
            last_axis,
            has_dynamic_lds: needs.lds.dynamic_align.is_some()
                || parts.any(|part| part.ty.space() == Some(Space::SHARED)),
            denormals,
            is_version_4: options.version() == 4,
            gpu,
            descriptor,
        })
    }

    pub fn user_sgprs(&self, value: UserSgprs) -> Option<Regs> {
        self.descriptor
            .user_sgprs
            .position(value)
            .map(|first| Regs::physical(Bank::Scalar, first.into(), value.count().into()))
    }

    /// Those that the kernel's body reads, each with its registers.
    pub fn inputs(&self) -> impl Iterator<Item = (Inputs, Regs)> {
        let user = USER_INPUTS[..4].iter().filter_map(|&(input, value)| Some((input, self.user_sgprs(value)?)));
        let groups = Inputs::GROUPS.into_iter().filter(|&axis| self.inputs.contains(axis));
        let groups = groups.zip(self.descriptor.user_sgpr_count.into()..).map(|(axis, number)| match axis {
            _ if !self.gpu.has(Features::GROUP_IDS_IN_TTMP) => (axis, Regs::physical(Bank::Scalar, number, 1)),
            Inputs::GROUP_X => (axis, Regs::GROUP_X),
            _ => (axis, Regs::GROUP_YZ),
        });
        let items: &[Inputs] = match self.gpu.has(Features::PACKED_WORK_ITEM_IDS) {
            true => &[Inputs::ANY_ITEM],
            false => &Inputs::ITEMS[..=self.last_axis.into()],
        };
        user.chain(groups)
            .chain(items.iter().zip(0..).map(|(&axes, number)| (axes, Regs::physical(Bank::Vector, number, 1))))
    }

    /// They hold the first words of the arguments.
    pub fn preloaded(&self) -> Regs {
        Regs::physical(Bank::Scalar, self.descriptor.user_sgprs.count().into(), self.descriptor.preload_dwords.into())
    }

    /// Where scratch memory is a buffer, this holds the wave's offset in it.
    pub fn wave_offset(&self) -> Regs {
        let number = usize::from(self.descriptor.user_sgpr_count) + self.descriptor.system_sgprs.iter().count();
        Regs::physical(Bank::Scalar, number as u16, 1)
    }

    /// The scalar registers that are filled or named, without the special ones.
    pub fn numbered_sgprs(&self, usage: Usage) -> u16 {
        let filled = self.wave_offset().first.number()
            + u16::from(usage.has_stack() && !self.gpu.has(Features::ARCHITECTED_SCRATCH));
        usage.sgprs.max(filled)
    }

    pub fn descriptor(&self, usage: Usage) -> Descriptor {
        let filled_vgprs = if self.gpu.has(Features::PACKED_WORK_ITEM_IDS) { 1 } else { u16::from(self.last_axis) + 1 };
        let plain_vgprs = usage.all_vgprs.max(filled_vgprs);
        let sgprs = self.numbered_sgprs(usage) + special_sgprs(self.gpu, self.inputs.contains(Inputs::FLAT_SCRATCH));
        Descriptor {
            scratch_bytes: usage.stack_bytes
                + if usage.has_unknown_stack && self.is_version_4 { ASSUMED_STACK_BYTES } else { 0 },
            enables_scratch: usage.has_stack(),
            dynamic_stack: usage.has_unknown_stack && !self.is_version_4,
            vgprs: total_vgprs(self.gpu, plain_vgprs, usage.agprs),
            accum_offset: plain_vgprs.next_multiple_of(4),
            sgprs: if self.gpu.has(Features::SGPR_INIT_BUG) { FIXED_SGPRS } else { sgprs },
            ..self.descriptor
        }
    }
}
