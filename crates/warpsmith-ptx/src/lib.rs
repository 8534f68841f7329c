//! The back end for NVIDIA's PTX.
//!
//! `ptxas` allocates registers and schedules. What is settled here is what it cannot recover: address spaces,
//! read-only loads, vector accesses, and base-plus-offset addresses. This crate knows nothing of LLVM's syntax.

mod abi;
mod emit;
mod gpu;
mod intrinsics;
mod machine;
mod prepare;
mod profile;

pub use gpu::{Gpu, Version};
use warpsmith_ir::profile::Profile;
use warpsmith_ir::{Declarations, Function, Loc, Module, Result, Space, ensure, in_parallel};
use warpsmith_passes::{self as passes, FloatRules, Trace};

use self::intrinsics::Intrinsics;

#[derive(Clone, Debug)]
pub struct Options {
    pub gpu: Gpu,
    /// `None` for the lowest that will do.
    pub version: Option<Version>,
    /// Whether to run the passes that only make the code better.
    pub improve: bool,
    /// Whether to run the optimiser first.
    pub optimize: bool,
    /// Whether neighbouring loads and stores become vectors.
    pub merges_accesses: bool,
    pub float_rules: FloatRules,
    /// Whether `float` denormals become zero, in a function whose attributes do not say.
    pub flush_denormals: bool,
    pub division: Division,
    pub approximate_sqrt: bool,
    pub approximate_log2: bool,
    /// Whether to use the GPU's `half` arithmetic, if it has any.
    pub half_arithmetic: bool,
    /// Answers for `__nvvm_reflect`, which take precedence over the usual ones.
    pub reflect: Vec<(String, i32)>,
    /// Whether to give a [`Profile`] of each function.
    pub profiles: bool,
    /// How many may share the functions.
    pub threads: usize,
}

/// How `float` is divided, where the instruction has no `afn` flag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Division {
    /// `div.approx`: within 2 ulp, for divisors from 2^-126 to 2^126.
    Approximate,
    /// `div.full`: within 2 ulp.
    Full,
    /// Correctly rounded.
    #[default]
    Exact,
    /// Correctly rounded, and keeps denormals even where they are otherwise flushed.
    ExactWithDenormals,
}

/// Appends the module's PTX to `out`. The module is left as it was emitted.
pub fn compile(module: &mut Module, options: &Options, trace: &Trace, out: &mut Vec<u8>) -> Result<Vec<Profile>> {
    let is_too_wide = |space| module.decls.pointers.pointer(Space(space)).bits() > 64;
    ensure!(
        !(0..=u8::MAX).any(is_too_wide),
        Loc(0),
        "the data layout has pointers of more than 64 bits, which PTX has not"
    );
    let intrinsics = Intrinsics::resolve(&mut module.decls)?;
    if options.optimize {
        passes::optimize(module, options.threads, trace, &|decls, func| {
            prepare::bound_special_registers(decls, func);
            prepare::fold_reflect(decls, &intrinsics, options, func)
        })?;
    }
    prepare::pass_byval_in_words(module)?;
    let functions = module.functions.iter_mut();
    in_parallel(options.threads, functions, |func| lower(&module.decls, &intrinsics, options, trace, func))?;
    let listings = trace.time("emit", || emit::module(module, &intrinsics, options, out))?;
    Ok(if options.profiles { profile::of_module(module, listings, options.gpu) } else { Vec::new() })
}

fn lower(
    decls: &Declarations,
    intrinsics: &Intrinsics,
    options: &Options,
    trace: &Trace,
    func: &mut Function,
) -> Result<()> {
    let improve = options.improve;
    passes::steps! { trace, decls, func;
        prepare::fold_reflect(decls, intrinsics, options, func)?;
        passes::fix_allocas(func);
        passes::expand_memory_intrinsics(decls, func);
        prepare::place_parameters(decls, func)?;
        if improve { passes::promote_slots(decls, func) };
        if improve { passes::infer_address_spaces(func) };
        if improve { passes::hoist_constant_offsets(func) };
        passes::simplify(decls, func);
        if improve { passes::test_counters_after_step(func) };
        if improve { passes::mark_invariant_loads(decls, func) };
        passes::split_accesses(decls, func, options);
        passes::remove_dead_code(decls, func);
        passes::share_slots(decls, func);
        if improve && options.merges_accesses { passes::merge_accesses(decls, func, options) };
        if improve && !options.float_rules.never_fuse { passes::fuse_multiply_adds(func, options) };
        prepare::fit_asm_operands(decls, func)?;
        passes::legalize(decls, func, options, options.float_rules)?;
        prepare::select(func, options);
        passes::remove_dead_code(decls, func);
        if improve && options.merges_accesses { prepare::join_wide_accesses(func, options) };
    }
    Ok(())
}
