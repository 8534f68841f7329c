//! The back end for AMD GPUs: from IR to assembly text or to a code object that the runtime loads as it is.
//!
//! It selects, allocates and lays out the code itself, and leaves the spelling and the bits of single instructions to
//! `warpsmith-amdisa`. This crate knows nothing of LLVM's syntax.

mod abi;
mod access;
mod allocate;
mod dead_code;
mod expand;
mod finish;
mod intrinsics;
mod listing;
mod machine;
mod mir;
mod options;
mod output;
mod prepare;
mod registers;
mod schedule;
mod select;

pub use options::{Format, Options};
pub use warpsmith_amdisa::Gpu;
use warpsmith_ir::analysis::Loops;
use warpsmith_ir::profile::Profile;
use warpsmith_ir::{Declarations, Function, Module, Op, Result, in_parallel};
use warpsmith_passes::{self as passes, Trace};

use self::abi::{Budget, Plan, Start, Usage};
use self::intrinsics::Intrinsics;
use self::output::Compiled;
use self::select::{Context, Flow};

/// Appends the module's code to `out`. The module is left as it was selected.
pub fn compile(module: &mut Module, options: &Options, trace: &Trace, out: &mut Vec<u8>) -> Result<Vec<Profile>> {
    let options = &options.for_module(module)?;
    let intrinsics = Intrinsics::resolve(&mut module.decls, options.gpu)?;
    module.functions.iter_mut().for_each(|func| prepare::mark_volatile_buffer_accesses(&intrinsics, func));
    if options.improve {
        prepare::align_shared_variables(&mut module.decls);
    }
    if options.optimize {
        passes::optimize(module, options.threads, trace, &|decls, func| {
            prepare::bound_item_ids(decls, &intrinsics, func)
        })?;
    }
    // Otherwise every generic pointer comes from the host, and points to global memory.
    let may_cast = |func: &Function| !module.decls.of(func).is_kernel || func.mentions(|op| op == Op::SpaceCast);
    let has_casts = intrinsics.has_casts() || module.functions.iter().any(may_cast);
    let mut flows = in_parallel(options.threads, module.functions.iter_mut(), |func| {
        lower(&module.decls, &intrinsics, options, trace, has_casts, func).map(Some)
    })?;
    let (plan, budgets) = (Plan::of(module, &intrinsics, options)?, Budget::of_module(module, options)?);

    let (mut usages, mut compiled) = (vec![None; flows.len()], Vec::with_capacity(flows.len()));
    let mut unknown_callee = budgets.unknown_callee;
    if plan.imports_functions {
        unknown_callee = unknown_callee.max(abi::linking::USAGE);
    }
    let compile = |(index, flow): (usize, Flow), usages: &[Option<Usage>], unknown_callee| {
        let cx =
            Context { decls: &module.decls, intrinsics: &intrinsics, options, plan: &plan, usages, unknown_callee };
        let (func, budget) = (&module.functions[index], budgets.of(&plan, index));
        generate(cx, trace, func, &flow, index, budget).map(|function| (index, function))
    };
    let jobs = plan.order.iter().filter_map(|&index| Some((index, flows[index].take()?)));
    let (kernels, callees): (Vec<_>, Vec<_>) =
        jobs.partition(|job| module.decls.of(&module.functions[job.0]).is_kernel);
    for job in callees {
        let &mut (index, Compiled { usage, .. }) = compiled.push_mut(compile(job, &usages, unknown_callee)?);
        // No unknown callee destroys more vector registers than was settled.
        unknown_callee = Usage { vgprs: unknown_callee.vgprs, ..unknown_callee.max(usage) };
        usages[index] = Some(usage);
    }
    compiled.extend(in_parallel(options.threads, kernels.into_iter(), |job| compile(job, &usages, unknown_callee))?);
    compiled.sort_unstable_by_key(|&(index, _)| index);
    let functions = compiled.into_iter().map(|(_, function)| function).collect();
    trace.time("emit", || output::module(&module.decls, &plan, functions, options, out))
}

/// The passes over the IR.
fn lower(
    decls: &Declarations,
    intrinsics: &Intrinsics,
    options: &Options,
    trace: &Trace,
    has_casts: bool,
    func: &mut Function,
) -> Result<Flow> {
    let improve = options.improve;
    passes::steps! { trace, decls, func;
        intrinsics.expand(decls, func)?;
        prepare::retype_resources(func)?;
        passes::fix_allocas(func);
        prepare::place_parameters(decls, func);
        prepare::prepare_calls(decls, intrinsics, func);
        prepare::bound_item_ids(decls, intrinsics, func)?;
        passes::expand_memory_intrinsics(decls, func);
        if improve { passes::promote_slots(decls, func) };
        if improve { passes::infer_address_spaces(func) };
        if improve { passes::hoist_constant_offsets(func) };
        prepare::widen_rare_pointers(decls, func)?;
        passes::simplify(decls, func);
        if improve { passes::mark_invariant_loads(decls, func) };
        passes::split_accesses(decls, func, options);
        passes::remove_dead_code(decls, func);
        passes::share_slots(decls, func);
        if improve && options.merges_loads { passes::merge_accesses(decls, func, options) };
        if improve && !options.float_rules.never_fuse { passes::fuse_multiply_adds(func, options) };
        if has_casts { prepare::route_generic_accesses(decls, intrinsics, options, func) };
        passes::expand_switches(func);
        passes::legalize(decls, func, options, options.float_rules)?;
        passes::remove_dead_code(decls, func);
        passes::normalize_flow(func);
    }
    let loops = trace.time("find_loops", || Loops::of(func));
    trace.time("mark_unwritten_loads", || prepare::mark_unwritten_loads(decls, intrinsics, &loops, func));
    let flow = trace.time("analyse", || select::analyse(decls, intrinsics, func, loops));
    passes::steps! { trace, decls, func;
        if improve { prepare::order_crowded_blocks(decls, intrinsics, &flow, func, Budget::roomy_vgprs(options.gpu)) };
    }
    Ok(flow)
}

/// The passes over machine code.
fn generate(
    cx: Context,
    trace: &Trace,
    func: &Function,
    flow: &Flow,
    index: usize,
    budget: Budget,
) -> Result<Compiled> {
    let (gpu, needs) = (cx.options.gpu, &cx.plan.needs[index]);
    let start = cx.decls.of(func).is_kernel.then(|| Start::of(cx.decls, func, needs, cx.options)).transpose()?;
    let (mut code, callees, frame);
    passes::traced! { trace, code;
        (code, callees) = select::select(cx, func, flow, index, start.as_ref())?;
        dead_code::remove(&mut code, gpu);
        if cx.options.improve { schedule::schedule(&mut code, gpu, budget) };
        frame = registers::allocate(&mut code, cx.options, budget, cx.plan.stack_align, start.is_some())?;
    }
    let pressure = if cx.options.profiles { allocate::pressure(&code, gpu) } else { Vec::new() };
    let mut usage = Usage::of(&frame, callees);
    usage.check(code.loc, (needs.is_unknown && cx.plan.common.calls_unknown).then_some(cx.unknown_callee.vgprs))?;

    passes::traced! { trace, code;
        finish::lower(&mut code, cx.options, &frame, start.as_ref(), usage);
        finish::tidy_branches(&mut code);
        finish::insert_waits(&mut code, gpu, start.is_some());
        finish::await_scalar_writes(&mut code, gpu, start.is_some());
        if cx.options.improve { finish::pair_instructions(&mut code, gpu) };
        finish::separate_hazards(&mut code, gpu);
        finish::relax_branches(&mut code, cx.decls, gpu)?;
    }
    usage.sgprs = abi::reserved::count_in(&code, gpu, usage.sgprs);
    let is_linkable = cx.options.format != Format::CodeObject
        && abi::linking::is_linkable(cx.decls, cx.plan, func, usage, cx.options);
    Ok(Compiled { symbol: func.symbol, spills: code.spill_slots, code, start, usage, is_linkable, pressure })
}
