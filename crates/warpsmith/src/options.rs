//! What to compile for, and how.

use std::str::FromStr;

use crate::{AmdGpu, Division, Error, Library, NvidiaGpu, PtxVersion};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    Nvidia(NvidiaGpu),
    Amd(AmdGpu),
}

impl FromStr for Gpu {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match AmdGpu::named(name) {
            Some(gpu) => Ok(Self::Amd(gpu)),
            None if name.starts_with("gfx") => {
                let known: Vec<&str> = AmdGpu::all().map(|gpu| gpu.name).collect();
                Err(format!("unknown GPU `{name}`: AMD's are {}", known.join(", ")))
            }
            None => name.parse().map(Self::Nvidia),
        }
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
