//! The call that does the job.

use std::borrow::Cow;
use std::time::Duration;

use warpsmith_ir::profile::Profile;
use warpsmith_ir::{Flags, Loc, Module};
use warpsmith_passes::{FloatRules, Log, Trace};

use crate::library::Shelf;
use crate::{AmdGpu, Contraction, Emit, Error, Gpu, NvidiaGpu, Options, Target, report};

/// Keeps its buffers from one call to the next, and what it has read of libraries. It has no start-up cost and no
/// global state.
#[derive(Default)]
pub struct Compiler {
    module: Module,
    libraries: Shelf,
}

/// The code, and whatever else the options asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// Of the kind that [`Options::emit`] names.
    pub bytes: Vec<u8>,
    /// What [`Options::print_after`] asked for.
    pub printed: String,
    /// With [`Options::time_passes`], the time in each pass over all functions, in the order in which they first ran.
    pub times: Vec<(&'static str, Duration)>,
    /// What [`Options::report`] asked for.
    pub report: Vec<report::Function>,
}

impl Output {
    /// The bytes as text. Only inline assembly can make them anything but ASCII.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }
}

impl Compiler {
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles a module of LLVM IR, given as text or as bitcode.
    pub fn compile(&mut self, source: &[u8], target: &Target, options: &Options) -> Result<Output, Error> {
        check(target, options)?;
        let is_traced = options.time_passes || !options.print_after.is_empty();
        let trace = if is_traced { Trace::new(options.print_after.clone()) } else { Trace::default() };
        let mut bytes = Vec::with_capacity(source.len().min(1 << 20));
        let profiles = self.run(source, target, options, &trace, &mut bytes);
        let profiles = profiles.map_err(|error| self.locate(&error, source, options))?;
        let report =
            options.report.map(|shape| report::build(&self.module, source, profiles, shape)).unwrap_or_default();
        if options.emit == Emit::Ir {
            bytes = self.module.to_string().into_bytes();
        }
        let Log { printed, times } = trace.into_log();
        if !self.module.functions.is_empty() {
            check_pass_names(&options.print_after, &times)?;
        }
        Ok(Output { bytes, printed, times: if options.time_passes { times } else { Vec::new() }, report })
    }

    fn run(
        &mut self,
        source: &[u8],
        target: &Target,
        options: &Options,
        trace: &Trace,
        out: &mut Vec<u8>,
    ) -> warpsmith_ir::Result<Vec<Profile>> {
        let (module, libraries) = (&mut self.module, self.libraries.arrange(&options.libraries));
        let threads = if trace.is_on() { 1 } else { options.threads.clamp(1, useful_threads(source)) };
        let reading = reader_options(target, options, threads);
        trace.time("read", || warpsmith_llvm::read_linked(source, &reading, libraries, module))?;
        if options.optimize {
            let named = module.decls.symbols.values_mut().filter(|symbol| options.only.contains(&symbol.name));
            named.for_each(|symbol| symbol.is_retained = true);
        }
        match target.gpu {
            Gpu::Nvidia(gpu) => warpsmith_ptx::compile(module, &ptx_options(gpu, target, options, threads), trace, out),
            Gpu::Amd(gpu) => warpsmith_amdgpu::compile(module, &amd_options(gpu, target, options, threads), trace, out),
        }
    }

    fn locate(&self, error: &warpsmith_ir::Error, source: &[u8], options: &Options) -> Error {
        if error.loc() == Loc::OPTIONS {
            return Error::in_options(error.message().into());
        }
        let mut libraries = options.libraries.iter().filter(|_| error.loc().0 as usize > source.len());
        let in_library = libraries.find_map(|library| {
            let index = self.libraries.index_of(library)?;
            let error = warpsmith_ir::Error::new(index.locate(error.loc())?, error.message());
            Some(Error {
                library: Some(library.name.as_ref().into()),
                ..Error::in_source(&error, &library.input, index.decls())
            })
        });
        in_library.unwrap_or_else(|| Error::in_source(error, source, &self.module.decls))
    }
}

/// How many threads the input has enough work for.
pub(crate) fn useful_threads(source: &[u8]) -> usize {
    let least_share = if warpsmith_llvm::is_bitcode(source) { 48 << 10 } else { 256 << 10 };
    (source.len() / least_share).max(1)
}

fn check(target: &Target, options: &Options) -> Result<(), Error> {
    let Gpu::Nvidia(gpu) = target.gpu else { return Ok(()) };
    let first_version = gpu.first_version();
    if let Some(version) = target.ptx_version.filter(|&version| version < first_version) {
        return Err(Error::in_options(format!(
            "{gpu} needs PTX {first_version} or newer, and {version} was asked for"
        )));
    }
    if matches!(options.emit, Emit::Object | Emit::Relocatable) {
        return Err(Error::in_options("NVIDIA's object code comes from ptxas: use `--emit asm`".to_string()));
    }
    Ok(())
}

fn check_pass_names(wanted: &[String], times: &[(&str, Duration)]) -> Result<(), Error> {
    let names: Vec<&str> = times.iter().map(|&(name, _)| name).collect();
    match wanted.iter().find(|&name| name != "all" && !names.contains(&name.as_str())) {
        Some(name) => Err(Error::in_options(format!("no pass is named `{name}`: there are {}", names.join(", ")))),
        None => Ok(()),
    }
}

fn float_rules(options: &Options) -> FloatRules {
    let float = &options.float;
    FloatRules { never_fuse: float.contraction == Contraction::Off, inexact_like_llc: float.inexact_like_llc }
}

fn amd_options(gpu: AmdGpu, target: &Target, options: &Options, threads: usize) -> warpsmith_amdgpu::Options {
    use warpsmith_amdgpu::Format;
    warpsmith_amdgpu::Options {
        gpu,
        format: match options.emit {
            Emit::Object => Format::CodeObject,
            Emit::Relocatable => Format::Relocatable,
            Emit::Assembly | Emit::Ir => Format::Assembly,
        },
        wave_size: target.amd.wave_size,

        is_hsa: !target.amd.predates_hsa,
        code_object_version: target.amd.code_object_version,
        cu_mode: target.amd.cu_mode,
        flat_for_global: target.amd.flat_for_global,
        needs_alignment: target.amd.needs_alignment,
        improve: !options.unoptimized,
        optimize: options.optimize,
        merges_loads: !options.separate_accesses,
        spills_to_lanes: !options.spill_scalars_to_memory,
        flush_denormals: options.float.flush_denormals,
        float_rules: float_rules(options),
        profiles: options.report.is_some(),
        threads,
    }
}

fn reader_options(target: &Target, options: &Options, threads: usize) -> warpsmith_llvm::Options {
    let mut float_flags = if options.float.unsafe_math { Flags::UNSAFE_MATH } else { Flags::NONE };
    if options.float.contraction == Contraction::Fast {
        float_flags |= Flags::CONTRACT;
    }
    warpsmith_llvm::Options {
        pointer_bits: target.is_32_bit.map(|is_32_bit| if is_32_bit { 32 } else { 64 }),
        short_pointers: target.short_pointers,
        amd_pointers: matches!(target.gpu, Gpu::Amd(_)),
        float_flags,
        verbatim: false,
        source_lines: !options.strip_debug,
        only: Some(options.only.clone()).filter(|names| !names.is_empty()),
        pointers: None,
        threads,
    }
}

fn ptx_options(gpu: NvidiaGpu, target: &Target, options: &Options, threads: usize) -> warpsmith_ptx::Options {
    let float = &options.float;
    warpsmith_ptx::Options {
        gpu,
        version: target.ptx_version,
        optimize: options.optimize,
        merges_accesses: !options.separate_accesses,
        improve: !options.unoptimized,
        float_rules: float_rules(options),
        flush_denormals: float.flush_denormals,
        division: float.division,
        approximate_sqrt: float.approximate_sqrt,
        approximate_log2: float.approximate_log2,
        half_arithmetic: !float.half_through_float,
        reflect: options.reflect.clone(),
        profiles: options.report.is_some(),
        threads,
    }
}
