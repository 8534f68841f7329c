//! What to compile for, and how.

use warpsmith_amdisa::{Features, Generation, Gpu};
use warpsmith_ir::{Declarations, Error, Function, Loc, Module, Result, ensure};
use warpsmith_passes::FloatRules;

#[derive(Clone, Debug)]
pub struct Options {
    pub gpu: Gpu,
    pub format: Format,
    /// Whether kernels start as the HSA runtime starts them, and not as the older drivers do.
    pub is_hsa: bool,
    /// 5 or 6. `None` follows the module, and means 6 if that does not say.
    pub code_object_version: Option<u8>,
    /// The lanes of a wave. `None` follows the functions' `target-features`, and then `gpu`.
    pub wave_size: Option<u32>,
    /// Whether page faults are replayed, and whether memory has ECC. `None` is for code that runs either way.
    pub xnack: Option<bool>,
    pub sramecc: Option<bool>,
    /// Whether a work-group stays on one compute unit, where it could span two.
    pub cu_mode: bool,
    /// Whether GPUs without `global_*` instructions reach global memory with `flat_*` ones, and not as a buffer.
    pub flat_for_global: Option<bool>,
    /// Whether to run the passes that only make the code better.
    pub improve: bool,
    pub merges_loads: bool,
    /// Whether scalar registers are spilled to the lanes of vector ones, and not to memory.
    pub spills_to_lanes: bool,
    pub float_rules: FloatRules,
    /// Whether `float` denormals become zero, in a kernel whose attributes do not say.
    pub flush_denormals: bool,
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
        let (decls, gpu, loc) = (&module.decls, self.gpu, Loc::default());
        let is_supported = ["gfx600", "gfx701", "gfx802", "gfx803", "gfx942", "gfx1100"].contains(&gpu.name);
        ensure!(is_supported, loc, "the compiler does not support {}", gpu.name);
        let version = self.version(decls);
        ensure!(matches!(version, 5 | 6), loc, "code objects of version {version} are not supported, only 5 and 6");
        ensure!(
            self.is_hsa || self.format == Format::Assembly,
            loc,
            "a code object needs the triple `amdgcn-amd-amdhsa`"
        );
        for (name, feature, setting) in self.modes() {
            ensure!(setting != Some(true) || gpu.has(feature), loc, "{} has no `{name}`", gpu.name);
        }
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
        ensure!(lanes == 32 || !gpu.has(Features::WAVE32), loc, "waves of 64 lanes are not supported on {}", gpu.name);
        let missing = || Error::new(loc, format!("{} has no waves of {lanes} lanes", gpu.name));
        let cu_mode = self.cu_mode || module.functions.iter().all(|func| has(func, "+cumode"));
        Ok(Self { gpu: gpu.with_wave_size(lanes).ok_or_else(missing)?, cu_mode, ..self.clone() })
    }

    /// What a target ID may say, in its order.
    pub(crate) fn modes(&self) -> [(&'static str, Features, Option<bool>); 2] {
        [("sramecc", Features::SRAMECC, self.sramecc), ("xnack", Features::XNACK, self.xnack)]
    }

    pub(crate) fn may_replay_faults(&self) -> bool {
        self.gpu.has(Features::XNACK) && self.xnack != Some(false)
    }

    /// Whether the hardware reaches shared and private memory through generic pointers, and the code can learn where.
    pub(crate) fn has_apertures(&self) -> bool {
        self.gpu.has(Features::FLAT_SEGMENTS) || (self.gpu.has(Features::FLAT) && self.is_hsa)
    }

    /// Whether the runtime tells where they are, in the hidden arguments.
    pub(crate) fn loads_apertures(&self) -> bool {
        self.has_apertures() && !self.gpu.has(Features::FLAT_SEGMENTS)
    }

    pub(crate) fn initializes_flat_scratch(&self) -> bool {
        self.has_apertures() && !self.gpu.has(Features::ARCHITECTED_SCRATCH)
    }

    pub(crate) fn version(&self, decls: &Declarations) -> i64 {
        let of_module = decls.flag("amdhsa_code_object_version").map(|hundreds| hundreds / 100);
        self.code_object_version.map(i64::from).or(of_module).unwrap_or(6)
    }

    pub(crate) fn uses_flat_for_global(&self) -> bool {
        self.gpu.has(Features::FLAT) && self.flat_for_global.unwrap_or(self.is_hsa || !self.gpu.has(Features::ADDR64))
    }

    pub(crate) fn uses_workgroup_processor(&self) -> bool {
        self.gpu.generation >= Generation::Gfx11 && !self.cu_mode
    }
}
