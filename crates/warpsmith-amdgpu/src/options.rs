//! What to compile for, and how.

use warpsmith_amdisa::{Features, Generation, Gpu};
use warpsmith_ir::{Error, Function, Loc, Module, Result, ensure};
use warpsmith_passes::FloatRules;

use crate::abi::Inputs;

const NEWEST_VERSION: u8 = 6;

#[derive(Clone, Debug)]
pub struct Options {
    pub gpu: Gpu,
    pub format: Format,
    /// Whether kernels start as the HSA runtime starts them, and not as the older drivers do.
    pub is_hsa: bool,
    /// 4, 5 or 6. `None` follows the module, and means 6 if that does not say.
    pub code_object_version: Option<u8>,
    /// The lanes of a wave. `None` follows the functions' `target-features`, and then `gpu`.
    pub wave_size: Option<u32>,
    /// Whether a work-group stays on one compute unit, where it could span two.
    pub cu_mode: bool,
    /// Whether GPUs without `global_*` instructions reach global memory with `flat_*` ones, and not as a buffer.
    pub flat_for_global: Option<bool>,
    /// Whether global memory is to be accessed as if the hardware's unaligned mode were off, which HSA turns on.
    pub needs_alignment: bool,
    /// Whether to run the passes that only make the code better.
    pub improve: bool,
    /// Whether to run the optimiser first.
    pub optimize: bool,
    pub merges_loads: bool,
    /// Whether scalar registers are spilled to the lanes of vector ones, and not to memory.
    pub spills_to_lanes: bool,
    pub float_rules: FloatRules,
    /// Whether `float` denormals become zero, in a kernel whose attributes do not say.
    pub flush_denormals: bool,
    /// Whether to give a profile of each function.
    pub profiles: bool,
    /// How many may share the functions.
    pub threads: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Assembly,
    /// For the runtime to load.
    CodeObject,
    /// For a linker.
    Relocatable,
}

impl Options {
    /// With what the module says filled in.
    pub(crate) fn for_module(&self, module: &Module) -> Result<Self> {
        let (decls, gpu) = (&module.decls, self.gpu);
        let of_module = decls.flag("amdhsa_code_object_version").map(|hundreds| hundreds / 100);
        let version = self.code_object_version.map(i64::from).or(of_module).unwrap_or(NEWEST_VERSION.into());
        let loc = if self.code_object_version.is_some() { Loc::OPTIONS } else { Loc::default() };
        ensure!((4..=6).contains(&version), loc, "code objects of version {version} are not supported, only 4 to 6");
        ensure!(
            self.is_hsa || self.format == Format::Assembly,
            Loc::OPTIONS,
            "a code object needs the triple `amdgcn-amd-amdhsa`"
        );
        let has = |func: &Function, feature| {
            decls.of(func).attribute("target-features").is_some_and(|list| list.split(',').any(|item| item == feature))
        };
        let stating = |feature| module.functions.iter().find(|func| gpu.has(Features::WAVE32) && has(func, feature));
        let lanes = match (self.wave_size, stating("+wavefrontsize32"), stating("+wavefrontsize64")) {
            (Some(lanes), ..) => lanes,
            (None, _, None) => gpu.wave_size(),
            (None, narrow, Some(wide)) => {
                let loc = decls.symbols[wide.symbol].loc;
                ensure!(narrow.is_none(), loc, "the module's functions ask for waves of both 32 and 64 lanes");
                64
            }
        };
        let missing = || Error::new(Loc::OPTIONS, format!("{} has no waves of {lanes} lanes", gpu.name));
        // The mode is in a kernel's descriptor, and its callees run in it whatever they say.
        let has_kernels = module.functions.iter().any(|func| decls.of(func).is_kernel);
        let mut deciding = module.functions.iter().filter(|func| decls.of(func).is_kernel || !has_kernels);
        let cu_mode = self.cu_mode || deciding.all(|func| has(func, "+cumode"));
        Ok(Self {
            gpu: gpu.with_wave_size(lanes).ok_or_else(missing)?,
            cu_mode,
            needs_alignment: self.needs_alignment
                || module.functions.iter().any(|func| has(func, "-unaligned-access-mode")),
            code_object_version: Some(version as u8),
            ..self.clone()
        })
    }

    /// Whether the hardware reaches shared and private memory through generic pointers, and the code can learn where.
    pub(crate) fn has_apertures(&self) -> bool {
        self.gpu.has(Features::ARCHITECTED_SCRATCH) || (self.gpu.has(Features::FLAT) && self.is_hsa)
    }

    /// What tells where they are, if no register does.
    pub(crate) fn aperture_input(&self) -> Inputs {
        match self.version() {
            _ if !self.has_apertures() || self.gpu.has(Features::FLAT_SEGMENTS) => Inputs::empty(),
            4 => Inputs::QUEUE,
            _ => Inputs::HIDDEN_ARGUMENTS,
        }
    }

    pub(crate) fn initializes_flat_scratch(&self) -> bool {
        self.has_apertures() && !self.gpu.has(Features::ARCHITECTED_SCRATCH)
    }

    pub(crate) fn version(&self) -> u8 {
        self.code_object_version.unwrap_or(NEWEST_VERSION)
    }

    pub(crate) fn uses_flat_for_global(&self) -> bool {
        self.gpu.has(Features::FLAT) && self.flat_for_global.unwrap_or(self.is_hsa || !self.gpu.has(Features::ADDR64))
    }

    /// How many share the waves of a work-group.
    pub(crate) fn simds(&self) -> u32 {
        if self.gpu.generation >= Generation::Gfx10 && self.cu_mode { 2 } else { 4 }
    }

    pub(crate) fn uses_workgroup_processor(&self) -> bool {
        self.gpu.generation >= Generation::Gfx10 && !self.cu_mode
    }
}
