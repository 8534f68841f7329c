//! The optimiser, for IR that comes straight from a front end.
//!
//! Functions are first tidied and inlined from the bottom of the call graph up. Only those that are left get the rest.
//! Every loop here has a fixed number of rounds.

mod combine;
mod copy;
mod costs;
mod facts;
mod flow;
mod forward;
mod globals;
mod inline;
mod lanes;
mod loops;
mod packs;
mod places;
mod rules;
#[cfg(test)]
mod witness;

use warpsmith_ir::{Declarations, Function, Module, Op, Result, Value, in_parallel};

use self::combine::combine;
use self::flow::{simplify_branches, thread_jumps};
use self::forward::forward_accesses;
use self::globals::{read_constants, remove_dead_globals};
use self::inline::Inliner;
use self::lanes::reuse_lane_reads;
use self::loops::{Unroller, hoist_invariants, reduce_strength, rotate_loops};
use crate::{
    Trace, expand_memory_intrinsics, fix_allocas, hoist_constant_offsets, infer_address_spaces, mark_invariant_loads,
    promote_slots, remove_dead_code, simplify, sink, steps,
};

/// Each round threads jumps through one more level of nested scopes, and unrolls one more level of loops.
const MOST_ROUNDS: usize = 4;

/// Needs the effects of intrinsics to be known. `specialize` gives a function what the back end knows about its
/// intrinsics, and may meet the same code again once that is inlined.
pub fn optimize(
    module: &mut Module,
    threads: usize,
    trace: &Trace,
    specialize: &dyn Fn(&Declarations, &mut Function) -> Result<()>,
) -> Result<()> {
    trace.time("remove_dead_globals", || remove_dead_globals(module));
    let mut inliner = Inliner::new(module);
    for index in inliner.callees_first(module) {
        let (mut body, decls) = (std::mem::take(&mut module.functions[index]), &module.decls);
        let func = &mut body;
        #[expect(clippy::needless_late_init, reason = "a step is an expression")]
        let has_inlined;
        steps! { trace, decls, func;
            promote(decls, func);
            has_inlined = inliner.inline_calls(decls, &module.functions, func);
            if has_inlined { promote(decls, func) };
            specialize(decls, func)?;
            read_constants(decls, func);
            reuse_lane_reads(decls, func);
            simplify(decls, func);
            remove_dead_code(decls, func);
        }
        inliner.offer(index, func);
        costs::note_convergence(&mut module.decls, func);
        module.functions[index] = body;
    }
    trace.time("remove_dead_globals", || remove_dead_globals(module));
    in_parallel(threads, module.functions.iter_mut(), |func| -> Result<()> {
        straighten(trace, &module.decls, func);
        refine(trace, &module.decls, func);
        Ok(())
    })?;
    trace.time("remove_dead_globals", || remove_dead_globals(module));
    Ok(())
}

/// Keeps in registers what it can of the frame.
fn promote(decls: &Declarations, func: &mut Function) {
    fix_allocas(func);
    expand_memory_intrinsics(decls, func);
    // The slots that were promoted before are still listed.
    let is_slot = |&arg: &Value| matches!(func[arg].op, Op::Slot(_));
    if !func.slots.is_empty() && func.insts().any(|inst| func.args(inst).iter().any(is_slot)) {
        promote_slots(decls, func);
    }
}

/// Takes out the control flow that constants decide, which lets arrays into registers.
fn straighten(trace: &Trace, decls: &Declarations, func: &mut Function) {
    steps! { trace, decls, func; promote(decls, func); }
    let mut unroller = Unroller::new(func);
    for _ in 0..MOST_ROUNDS {
        let (has_threaded, has_unrolled);
        steps! { trace, decls, func;
            has_threaded = thread_jumps(decls, func);
            if has_threaded { simplify(decls, func) };
            has_unrolled = unroller.unroll_loops(decls, func);
            if has_unrolled { read_constants(decls, func) };
            if has_unrolled { simplify(decls, func) };
            if has_threaded || has_unrolled { promote(decls, func) };
        }
        if !has_threaded && !has_unrolled {
            break;
        }
    }
}

fn refine(trace: &Trace, decls: &Declarations, func: &mut Function) {
    steps! { trace, decls, func;
        infer_address_spaces(func);
        mark_invariant_loads(decls, func);
        remove_dead_code(decls, func);
        simplify_branches(decls, func);
        rotate_loops(decls, func);
        hoist_constant_offsets(func);
        simplify(decls, func);
        forward_accesses(decls, func);
        remove_dead_code(decls, func);
        combine(decls, func);
        simplify(decls, func);
        hoist_invariants(decls, func);
        reduce_strength(func);
        remove_dead_code(decls, func);
        simplify_branches(decls, func);
        sink(decls, func);
    }
}
