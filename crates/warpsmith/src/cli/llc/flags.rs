//! Parses llc's flags. Each is honoured, or known to change no result, or an error.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::{Contraction, Division, Emit, Options, PtxVersion, Target};
use anyhow::{Context, Error, Result, bail, ensure};

use super::tuning;
use crate::cli::llvm_flags::{Argument, Arguments, Flag};
use crate::settings::reflect_answer;

const DEFAULT_GPU: &str = "sm_30";

pub enum Request {
    Help,
    Version,
    Compile(Box<Settings>),
}

pub struct Settings {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// From `-march`.
    pub architecture: Option<String>,
    pub triple: Option<String>,
    pub names_gpu: bool,
    /// Those that can only be set once the GPU is known.
    pub gpu_features: Vec<(String, bool)>,
    pub target: Target,
    pub options: Options,
    pub discards_output: bool,
}

/// Flags that take precedence over others, wherever they stand.
#[derive(Default)]
struct Overrides {
    fuses: Option<bool>,
    flushes_f32: Option<bool>,
}

impl Flag<'_> {
    /// Whether a denormal mode flushes results. LLVM allows, but never demands, flushing to positive zero.
    fn flushes(&mut self) -> Result<bool> {
        self.choice(&[("ieee", false), ("preserve-sign", true), ("positive-zero", false), ("dynamic", false)])
    }
}

pub fn parse(arguments: Vec<OsString>) -> Result<Request> {
    let (target, options) = (DEFAULT_GPU.parse()?, Options::default());
    let mut settings = Settings {
        input: None,
        output: None,
        architecture: None,
        triple: None,
        names_gpu: false,
        gpu_features: Vec::new(),
        target,
        options,
        discards_output: false,
    };
    let (mut overrides, mut arguments) = (Overrides::default(), Arguments::new(arguments.into_iter()));
    while let Some(argument) = arguments.next() {
        match argument {
            Argument::Path(path) => {
                ensure!(settings.input.replace(path).is_none(), "there is more than one input file")
            }
            Argument::Help => return Ok(Request::Help),
            Argument::Version => return Ok(Request::Version),
            Argument::Flag(mut flag) => {
                let name = flag.name;
                settings.apply(&mut flag, &mut overrides).with_context(|| format!("the flag `-{name}`"))?;
            }
        }
    }
    let float = &mut settings.options.float;
    float.flush_denormals = overrides.flushes_f32.unwrap_or(float.flush_denormals);
    float.contraction = match (overrides.fuses, float.contraction) {
        (Some(true), _) => Contraction::Fast,
        (Some(false), Contraction::Fast) => Contraction::On,
        (_, contraction) => contraction,
    };
    Ok(Request::Compile(Box::new(settings)))
}

impl Settings {
    fn apply(&mut self, flag: &mut Flag, overrides: &mut Overrides) -> Result<()> {
        use Division::{Approximate, Exact, ExactWithDenormals, Full};
        let float = &mut self.options.float;
        match flag.name {
            "o" => self.output = Some(flag.path()?),
            "mtriple" => self.triple = Some(flag.value()?),
            "march" => self.architecture = Some(flag.value()?),
            "mcpu" => self.name_gpu(&flag.value()?)?,
            "mattr" => flag.value()?.split(',').try_for_each(|feature| self.enable(feature))?,
            "filetype" => {
                let emit =
                    flag.choice(&[("asm", Some(Emit::Assembly)), ("obj", Some(Emit::Relocatable)), ("null", None)])?;
                (self.options.emit, self.discards_output) = (emit.unwrap_or_default(), emit.is_none());
            }
            "O" => self.options.unoptimized = flag.choice(&[("0", true), ("1", false), ("2", false), ("3", false)])?,
            "O0" | "O1" | "O2" | "O3" if flag.attached.is_none() => self.options.unoptimized = flag.name == "O0",
            "amdgpu-spill-sgpr-to-vgpr" => self.options.spill_scalars_to_memory = !flag.switch()?,
            "amdgpu-load-store-vectorizer" => self.options.separate_accesses = !flag.switch()?,
            "amdhsa-code-object-version" => {
                self.target.amd.code_object_version = Some(flag.choice(&[("4", 4), ("5", 5), ("6", 6)])?)
            }
            "disable-nvptx-load-store-vectorizer" => self.options.separate_accesses = flag.switch()?,
            "nvptx-short-ptr" => self.target.short_pointers = flag.switch()?,
            "nvvm-reflect-add" => {
                self.options.reflect.extend(
                    flag.value()?.split(',').map(reflect_answer).collect::<Result<Vec<_>, _>>().map_err(Error::msg)?,
                );
            }
            "nvvm-reflect-enable" => ensure!(flag.switch()?, "reflection cannot be turned off"),

            "fp-contract" => {
                float.contraction =
                    flag.choice(&[("off", Contraction::Off), ("on", Contraction::On), ("fast", Contraction::Fast)])?;
            }
            "nvptx-fma-level" => overrides.fuses = Some(flag.choice(&[("0", false), ("1", true), ("2", true)])?),
            "nvptx-prec-divf32" => {
                float.division =
                    flag.choice(&[("0", Approximate), ("1", Full), ("2", Exact), ("3", ExactWithDenormals)])?;
            }
            "nvptx-prec-sqrtf32" => float.approximate_sqrt = !flag.switch()?,
            "nvptx-approx-log2f32" => float.approximate_log2 = flag.switch()?,
            "denormal-fp-math" => float.flush_denormals = flag.flushes()?,
            "denormal-fp-math-f32" => overrides.flushes_f32 = Some(flag.flushes()?),
            "enable-unsafe-fp-math" => float.unsafe_math = flag.switch()?,
            "nvptx-no-f16-math" => float.half_through_float = flag.switch()?,
            "inexact-like-llc" => float.inexact_like_llc = flag.switch()?,

            name if tuning::SWITCHES.contains(&name) => _ = flag.switch()?,
            name if tuning::WITH_VALUES.contains(&name) => _ = flag.value()?,
            _ => bail!("it is unknown, or not supported; `-help` lists those that are"),
        }
        Ok(())
    }

    fn name_gpu(&mut self, name: &str) -> Result<()> {
        (self.target.gpu, self.names_gpu) = (name.parse().map_err(Error::msg)?, true);
        Ok(())
    }

    /// Tells whether the feature is one of AMD's that can be switched so.
    fn switch_amd_feature(&mut self, feature: &str) -> bool {
        let (amd, is_on) = (&mut self.target.amd, !feature.starts_with('-'));
        match feature.trim_start_matches(['+', '-']) {
            "flat-for-global" => amd.flat_for_global = Some(is_on),
            "cumode" => amd.cu_mode = is_on,
            "load-store-opt" => self.options.separate_accesses |= !is_on,
            "unaligned-access-mode" | "unaligned-buffer-access" => amd.needs_alignment |= !is_on,
            name @ ("xnack" | "sramecc" | "real-true16") => self.gpu_features.push((name.into(), is_on)),

            name @ ("wavefrontsize32" | "wavefrontsize64") if is_on => {
                amd.wave_size = Some(if name.ends_with("32") { 32 } else { 64 })
            }
            "wavefrontsize32" | "wavefrontsize64" | "tgsplit" => return !is_on,
            name => return tuning::AMD_FEATURES.contains(&name),
        }
        true
    }

    fn enable(&mut self, feature: &str) -> Result<()> {
        let name = feature.strip_prefix('+').unwrap_or(feature);
        if let Some(version) = name.strip_prefix("ptx") {
            let version: PtxVersion = version.parse().map_err(Error::msg)?;
            self.target.ptx_version = self.target.ptx_version.max(Some(version));
        } else if name.starts_with("sm_") {
            self.name_gpu(name)?;
        } else {
            ensure!(
                name.is_empty() || self.switch_amd_feature(feature),
                "the feature `{feature}` is unknown, or not supported"
            );
        }
        Ok(())
    }
}
