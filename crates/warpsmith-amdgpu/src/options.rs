//! What to compile for, and how.

use warpsmith_amdisa::{Features, Generation, Gpu};
use warpsmith_ir::{Declarations, Loc, Result, ensure};
use warpsmith_passes::FloatRules;

#[derive(Clone, Debug)]
pub struct Options {
    pub gpu: Gpu,
    pub format: Format,
    /// Whether kernels start as the HSA runtime starts them, and not as the older drivers do.
    pub is_hsa: bool,
    /// 5 or 6. `None` follows the module, and means 6 if that does not say.
    pub code_object_version: Option<u8>,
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
    CodeObject,
}

impl Options {
    pub(crate) fn check(&self, decls: &Declarations) -> Result<()> {
        let (version, loc) = (self.version(decls), Loc::default());
        ensure!(matches!(version, 5 | 6), loc, "code objects of version {version} are not supported, only 5 and 6");
        ensure!(
            self.is_hsa || self.format == Format::Assembly,
            loc,
            "a code object needs the triple `amdgcn-amd-amdhsa`"
        );
        let is_usual = self.gpu.wave_size() == 32 || !self.gpu.has(Features::WAVE32);
        ensure!(is_usual, loc, "waves of 64 lanes are not supported on {}", self.gpu.name);
        Ok(())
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
