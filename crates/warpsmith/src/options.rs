//! What to compile for, and how.

use std::fmt;
use std::str::FromStr;

use warpsmith_ir::did_you_mean;

use crate::report::LaunchShape;
use crate::{AmdGpu, Division, Error, Library, NvidiaGpu, PtxVersion};

/// A GPU of either maker. It parses from its name, and displays as that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    Nvidia(NvidiaGpu),
    Amd(AmdGpu),
}

impl Gpu {
    pub fn all() -> impl Iterator<Item = Self> {
        NvidiaGpu::ALL.iter().copied().map(Self::Nvidia).chain(AmdGpu::all().map(Self::Amd))
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(gpu) => gpu.fmt(f),
            Self::Amd(gpu) => f.write_str(&gpu.target_id()),
        }
    }
}

impl FromStr for Gpu {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        AmdGpu::named(name).map(Self::Amd).or_else(|| name.parse().ok().map(Self::Nvidia)).ok_or_else(|| {
            let names: Vec<String> = Self::all().map(|gpu| gpu.to_string()).collect();
            // nvcc says `compute_90`, CMake `90`, and a target id has more behind a colon.
            let model = name.split(':').next().unwrap_or(name).trim_start_matches("compute_");
            let prefix = if model.starts_with(|c: char| c.is_ascii_digit()) { "sm_" } else { "" };
            let advice = did_you_mean(&format!("{prefix}{model}"), &names);
            format!("unknown GPU `{name}`{}", advice.unwrap_or_else(|| format!(": there are {}", names.join(", "))))
        })
    }
}

/// The machine. Parse one from a GPU's name, such as `sm_90` or `gfx90a:xnack-`, and then set what differs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    pub gpu: Gpu,
    /// `None` for the lowest version that the GPU and the code need.
    pub ptx_version: Option<PtxVersion>,
    /// Whether addresses have 32 bits. `None` follows the module, and means 64 if that does not say.
    pub is_32_bit: Option<bool>,
    /// Gives shared, constant and local pointers 32 bits, even if the module's data layout does not.
    pub short_pointers: bool,
    pub amd: AmdTarget,
}

/// What only AMD GPUs have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AmdTarget {
    /// Lays out arguments for the drivers that came before HSA, as the bare triple `amdgcn` does. Only for assembly.
    pub predates_hsa: bool,
    /// 4, 5 or 6. `None` follows the module, and means 6 if that does not say.
    pub code_object_version: Option<u8>,
    /// The lanes of a wave, where the GPU has a choice. `None` follows the module, and means 32 if that does not say.
    pub wave_size: Option<u32>,
    /// Keeps each work-group on one compute unit.
    pub cu_mode: bool,
    /// Whether gfx7 and gfx8 reach global memory with `flat_*` instructions, and not as a buffer.
    pub flat_for_global: Option<bool>,
    /// Splits accesses to global memory that are not aligned to a word, which HSA's hardware settings do not need.
    pub needs_alignment: bool,
}

impl From<Gpu> for Target {
    fn from(gpu: Gpu) -> Self {
        Self { gpu, ptx_version: None, is_32_bit: None, short_pointers: false, amd: AmdTarget::default() }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        name.parse::<Gpu>().map(Self::from).map_err(Error::in_options)
    }
}

/// Start from the default, which compiles IR that is optimised already, and set what differs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    pub emit: Emit,
    pub float: FloatOptions,
    /// Runs the optimiser, for IR that no other has seen, like `opt -O3`.
    pub optimize: bool,
    /// Puts the code after each pass with one of these names, or after `all`, into [`Output::printed`](crate::Output).
    pub print_after: Vec<String>,
    /// Fills [`Output::times`](crate::Output).
    pub time_passes: bool,
    /// The most threads that share the functions of a large module. They give the same bytes as one, which is the default.
    pub threads: usize,
    /// Fills [`Output::report`](crate::Output), with the occupancy of such a launch.
    pub report: Option<LaunchShape>,
    /// Leaves out the passes that only make the code better, like `llc -O0`.
    pub unoptimized: bool,
    /// Reads no source lines, so neither the output nor an error has them.
    pub strip_debug: bool,
    /// If it is not empty, only these functions are read and compiled, with those that they or any variable refer to.
    pub only: Vec<String>,
    /// Where to find the definitions that the module lacks.
    pub libraries: Vec<Library>,
    /// Answers for `__nvvm_reflect`, besides or instead of those for `__CUDA_ARCH` and `__CUDA_FTZ`.
    pub reflect: Vec<(String, i32)>,
    /// Keeps neighbouring loads and stores apart.
    pub separate_accesses: bool,
    /// On AMD GPUs, spills scalar registers to memory, and not to the lanes of vector registers.
    pub spill_scalars_to_memory: bool,
}

/// What [`Output::bytes`](crate::Output) holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    /// PTX, or AMD's assembly text.
    #[default]
    Assembly,
    /// An AMD code object, which the runtime loads as it is.
    Object,
    /// An AMD object for a linker, as `llc -filetype=obj` writes.
    Relocatable,
    /// warpsmith's own IR as it is after the last pass, for people to read.
    Ir,
}

/// By default, arithmetic is exact IEEE 754 wherever the IR's own flags and attributes allow nothing else.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatOptions {
    pub contraction: Contraction,
    /// How `float` is divided.
    pub division: Division,
    /// Makes `float` denormals zero, in functions that have no `denormal-fp-math` attribute.
    pub flush_denormals: bool,
    /// Uses `sqrt.approx` for `float`.
    pub approximate_sqrt: bool,
    /// Uses `lg2.approx` for `float`.
    pub approximate_log2: bool,
    /// Treats every operation as if it had the flags `afn`, `arcp`, `contract`, `nsz` and `reassoc`.
    pub unsafe_math: bool,
    /// Computes with `half` by way of `float`, even on GPUs that have `half` arithmetic.
    pub half_through_float: bool,
    /// Takes llc's inexact shortcuts: for `frem`, and for a 16-bit `fma` on GPUs that have none.
    pub inexact_like_llc: bool,
}

/// When a product and a sum may be rounded once instead of twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contraction {
    /// Never, but for `llvm.fma`.
    Off,
    /// Where the IR allows it, by `llvm.fmuladd` or the `contract` flag.
    #[default]
    On,
    /// Anywhere.
    Fast,
}
