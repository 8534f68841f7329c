//! Assembly text, from which `llvm-mc` makes the same code.

use std::io::Write;

use warpsmith_amdisa::{self as isa, Descriptor, Features, Generation, Gpu, SystemSgprs, UserSgprs};
use warpsmith_ir::{EntityRef, Linkage, Loc, Result, Symbol};

use super::data::{Placed, Section};
use super::names::quoted;
use super::stream::{self, Reference, Sink};
use super::{Compiled, DESCRIPTOR_ALIGN, Unit, end_padding, metadata, target_id};
use crate::abi::{Inputs, Start, linking};
use crate::mir::Label;

/// Writing to a vector cannot fail.
macro_rules! line {
    ($out:expr, $($format:tt)+) => {
        _ = writeln!($out, $($format)+)
    };
}

/// The registers through which a driver without HSA starts a kernel.
const PROGRAM_RESOURCES: [(u32, usize); 2] = [(0xb848, 48), (0xb84c, 52)];
const SCRATCH_RING_SIZE: u32 = 0xb860;

struct Printer<'a> {
    unit: &'a Unit<'a>,
    out: &'a mut Vec<u8>,
    /// Starts the names of the function's labels.
    prefix: String,
}

impl Printer<'_> {
    fn label_name(&self, label: Label) -> String {
        [&self.prefix, itoa::Buffer::new().format(label.0)].concat()
    }
}

impl Sink for Printer<'_> {
    #[inline]
    fn inst(&mut self, inst: &isa::Inst, reference: Option<Reference>) -> Result<(), isa::Error> {
        let symbol = match reference {
            None => String::new(),
            Some(Reference::Branch(target)) => self.label_name(target),
            Some(Reference::Far { target, is_high: false }) => format!("({}-.)&4294967295", self.label_name(target)),
            Some(Reference::Far { target, is_high: true }) => format!("({}-.)>>32", self.label_name(target)),
            Some(Reference::Symbol { target, is_high }) => {
                let word = if is_high { "hi+12" } else { "lo+4" };
                let is_imported = self.unit.decls.symbols[target].linkage == Linkage::Imported;
                let kind = if is_imported { "gotpcrel32" } else { "rel32" };
                format!("{}@{kind}@{word}", quoted(&self.unit.names[target.index()], ""))
            }
            Some(Reference::ScratchBase { is_high }) => format!("SCRATCH_RSRC_DWORD{}", u8::from(is_high)),
        };
        self.out.push(b'\t');
        isa::print_with_symbol(self.unit.options.gpu, inst, symbol.as_bytes(), self.out)?;
        self.out.push(b'\n');
        Ok(())
    }

    fn label(&mut self, label: Label) {
        let name = self.label_name(label);
        self.out.extend([name.as_bytes(), b":\n"].concat());
    }

    fn assembly(&mut self, text: &[u8], _: Loc) -> Result<()> {
        self.out.extend([b"\t;;#ASMSTART\n\t", text, b"\n\t;;#ASMEND\n"].concat());
        Ok(())
    }

    fn end_header(&mut self) -> Result<(), isa::Error> {
        line!(
            self.out,
            "\ts_branch {0}body\n\t.p2align {1}\n{0}body:",
            self.prefix,
            Descriptor::PRELOAD_HEADER_BYTES.ilog2()
        );
        Ok(())
    }
}

pub(super) fn write(unit: &Unit, out: &mut Vec<u8>) -> Result<()> {
    let (gpu, is_hsa) = (unit.options.gpu, unit.options.is_hsa);
    if is_hsa {
        line!(
            out,
            "\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version {}",
            target_id(unit.options),
            unit.options.version(unit.decls)
        );
    }
    line!(out, "\t.text");
    out.extend_from_slice(&unit.decls.module_asm);
    unit.functions.iter().enumerate().try_for_each(|(index, function)| write_function(unit, index, function, out))?;
    if let Some((word, align, count)) = end_padding(gpu) {
        line!(out, "\t.text\n\t.p2alignl {}, {word}\n\t.fill {count}, 4, {word}", align.ilog2());
    }
    unit.variables.iter().for_each(|variable| write_variable(unit, variable, out));
    if is_hsa {
        let mut yaml = String::new();
        metadata::of(unit)?.write_yaml(0, false, &mut yaml);
        line!(out, "\t.amdgpu_metadata\n---{yaml}\n...\n\t.end_amdgpu_metadata");
    }
    Ok(())
}

/// Gives a symbol's name with the suffix, and the symbol's linkage and type.
fn declare(unit: &Unit, symbol: Symbol, suffix: &str, out: &mut Vec<u8>) -> String {
    let (name, data) = (quoted(&unit.names[symbol.index()], suffix), &unit.decls.symbols[symbol]);
    match data.linkage {
        Linkage::Internal if !data.function().is_some_and(|function| function.is_kernel) => {}
        Linkage::Weak | Linkage::Common => line!(out, "\t.protected\t{name}\n\t.weak\t{name}"),
        _ => line!(out, "\t.protected\t{name}\n\t.globl\t{name}"),
    }
    line!(out, "\t.type\t{name},@{}", if data.function().is_some() { "function" } else { "object" });
    name
}

/// Starts a symbol's definition, and gives its name.
fn define(unit: &Unit, symbol: Symbol, align: u64, out: &mut Vec<u8>) -> String {
    let name = declare(unit, symbol, "", out);
    line!(out, "\t.p2align\t{}\n{name}:", align.ilog2());
    name
}

fn write_function(unit: &Unit, index: usize, function: &Compiled, out: &mut Vec<u8>) -> Result<()> {
    let (gpu, code) = (unit.options.gpu, &function.code);
    if let Some(descriptor) = function.descriptor().filter(|_| !unit.options.is_hsa) {
        write_configuration(gpu, descriptor, out);
    }
    line!(out, "\t.text");
    let name = define(unit, function.symbol, function.align(), out);
    let mut printer = Printer { unit, out, prefix: format!(".LBB{index}_") };
    code.insts.iter().try_for_each(|inst| stream::emit(code, unit.decls, gpu, inst, &mut printer))?;
    line!(out, ".Lfunc_end{index}:\n\t.size\t{name}, .Lfunc_end{index}-{name}");
    if function.is_linkable {
        let tagged = declare(unit, function.symbol, linking::TAG, out);
        line!(out, "\t.set\t{tagged}, {name}");
    }
    if let Some(start) = function.start.as_ref().filter(|_| unit.options.is_hsa) {
        line!(
            out,
            "\t.section\t.rodata,\"a\",@progbits\n\t.p2align\t{}, 0x0\n\t.amdhsa_kernel {name}",
            DESCRIPTOR_ALIGN.ilog2()
        );
        for (_, directive, value) in directives(gpu, function, start).into_iter().filter(|directive| directive.0) {
            line!(out, "\t\t.amdhsa_{directive} {value}");
        }
        line!(out, "\t.end_amdhsa_kernel");
    }
    Ok(())
}

/// Each with whether the GPU has it.
fn directives(gpu: Gpu, function: &Compiled, start: &Start) -> Vec<(bool, &'static str, u32)> {
    let it = start.descriptor(function.usage);
    let (user, system) = (|value| it.user_sgprs.contains(value).into(), |value| it.system_sgprs.contains(value).into());
    let (is_architected, is_rdna) = (gpu.has(Features::ARCHITECTED_SCRATCH), gpu.generation >= Generation::Gfx11);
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
        (true, "uses_dynamic_stack", it.dynamic_stack.into()),
        (is_architected, "enable_private_segment", it.enables_scratch.into()),
        (!is_architected, "system_sgpr_private_segment_wavefront_offset", it.enables_scratch.into()),
        (true, "system_sgpr_workgroup_id_x", system(SystemSgprs::GROUP_X)),
        (true, "system_sgpr_workgroup_id_y", system(SystemSgprs::GROUP_Y)),
        (true, "system_sgpr_workgroup_id_z", system(SystemSgprs::GROUP_Z)),
        (true, "system_vgpr_workitem_id", it.last_work_item_axis.into()),
        (true, "next_free_vgpr", it.vgprs.into()),
        (true, "next_free_sgpr", start.numbered_sgprs(function.usage).into()),
        (gpu.has(Features::AGPRS), "accum_offset", it.accum_offset.into()),
        (true, "reserve_vcc", 1),
        (has_flat_scratch, "reserve_flat_scratch", start.inputs.contains(Inputs::FLAT_SCRATCH).into()),
        (true, "float_denorm_mode_32", it.float_mode.denormals32.into()),
        (true, "float_denorm_mode_16_64", it.float_mode.denormals16_64.into()),
        (true, "dx10_clamp", it.float_mode.dx10_clamp.into()),
        (true, "ieee_mode", it.float_mode.ieee.into()),
        (is_rdna, "workgroup_processor_mode", it.workgroup_processor_mode.into()),
        (is_rdna, "memory_ordered", it.memory_ordered.into()),
        (is_rdna, "forward_progress", it.forward_progress.into()),
    ]
}

/// Pairs of a hardware register and its value.
fn write_configuration(gpu: Gpu, descriptor: Descriptor, out: &mut Vec<u8>) {
    const LDS_SIZE_AT: u32 = 15;
    const SCRATCH_SIZE_AT: u32 = 12;
    let bytes = descriptor.to_bytes(gpu);
    let word = |offset: usize| u32::from_le_bytes(std::array::from_fn(|index| bytes[offset + index]));
    let [first, mut second] = PROGRAM_RESOURCES.map(|(register, offset)| (register, word(offset)));
    second.1 |=
        descriptor.lds_bytes.div_ceil(if gpu.generation == Generation::Gfx6 { 256 } else { 512 }) << LDS_SIZE_AT;
    let scratch_block = if gpu.generation >= Generation::Gfx11 { 256 } else { 1024 };
    let scratch = (u64::from(descriptor.scratch_bytes) * u64::from(gpu.wave_size())).div_ceil(scratch_block) as u32;
    line!(out, "\t.section\t.AMDGPU.config,\"\",@progbits");
    for (register, value) in [first, second, (SCRATCH_RING_SIZE, scratch << SCRATCH_SIZE_AT)] {
        line!(out, "\t.long\t{register}\n\t.long\t{value}");
    }
}

fn write_variable(unit: &Unit, placed: &Placed, out: &mut Vec<u8>) {
    let section = match placed.section {
        Section::Constants => ".rodata,\"a\",@progbits",
        Section::Data => ".data,\"aw\",@progbits",
        Section::Zeros => ".bss,\"aw\",@nobits",
    };
    line!(out, "\t.section\t{section}");
    let (name, size) = (define(unit, placed.symbol, placed.variable.align.bytes(), out), placed.variable.size);
    let fill = |out: &mut Vec<u8>, from: u64, to: u64| {
        let known = placed
            .bytes
            .get(from as usize..placed.bytes.len().min(to as usize))
            .filter(|_| placed.section != Section::Zeros);
        for row in known.unwrap_or_default().chunks(16) {
            let numbers: Vec<String> = row.iter().map(|&byte| itoa::Buffer::new().format(byte).into()).collect();
            line!(out, "\t.byte\t{}", numbers.join(","));
        }
        let zeros = to - from - known.map_or(0, |known| known.len() as u64);
        if zeros > 0 {
            line!(out, "\t.zero\t{zeros}");
        }
    };
    let mut done = 0;
    for address in placed.addresses {
        fill(out, std::mem::replace(&mut done, address.offset + 8), address.offset);
        line!(out, "\t.quad\t{}{:+}", quoted(&unit.names[address.symbol.index()], ""), address.addend);
    }
    fill(out, done, size);
    line!(out, "\t.size\t{name}, {size}");
}
