//! Finds out where pointers point: to which address space, and whether to memory that never changes.

use warpsmith_ir::analysis::{Origin, Origins};
use warpsmith_ir::{Builder, Declarations, Flags, Function, Op, Space, Type, Value};

use crate::rewrite_some;

/// Moves generic phis and selects into the one space that all their operands come from, and casts their results.
/// The folder then does the same for offsets, and drops the casts at accesses.
pub fn infer_address_spaces(func: &mut Function) {
    let is_generic = |func: &Function, value| func.ty(value).space() == Some(Space::GENERIC);
    let is_choice = |inst| matches!(func[inst].op, Op::Phi | Op::Select) && is_generic(func, inst);
    if !func.mentions(|op| matches!(op, Op::SpaceCast)) || !func.insts().any(is_choice) {
        return;
    }
    let origins = Origins::of(func, |value| match func[value].op {
        _ if !is_generic(func, value) => Some(Origin::Mixed),
        Op::SpaceCast => Some(Origin::Known(func.ty(func.arg(value, 0)))),
        _ => None,
    });
    // As in the folder: a narrower pointer must not leave its object.
    let stays_inside = Origins::of(func, |value| match func[value].op {
        Op::PtrAdd if !func[value].flags.contains(Flags::NSW) => Some(Origin::Mixed),
        Op::SpaceCast => Some(Origin::Known(())),
        _ => None,
    });
    let mut phis = Vec::new();
    let is_choice = |op| matches!(op, Op::Phi | Op::Select);
    rewrite_some(func, is_choice, |b, inst| {
        let Some(specific) = origins.known(inst) else { return };
        if specific.bits() != b.ty(inst).bits() && stays_inside.known(inst).is_none() {
            return;
        }
        let moved = if b[inst].op == Op::Phi {
            let phi = b.phi(b.block(), specific);
            phis.push((phi, b.copy_args(inst)));
            phi
        } else {
            let [condition, if_true, if_false] = b.operands(inst);
            let (if_true, if_false) = (cast(b, specific, if_true), cast(b, specific, if_false));
            b.select(condition, if_true, if_false)
        };
        let generic = cast(b, b.ty(inst), moved);
        b.replace(inst, &[generic]);
    });
    let mut b = Builder::at_entry(func);
    for (phi, args) in phis {
        b.set_incoming(phi, &args, |b, arg| cast(b, b.ty(phi), arg));
    }
}

fn cast(b: &mut Builder, ty: Type, pointer: Value) -> Value {
    b.op(Op::SpaceCast, ty, &[pointer])
}

/// Marks the loads from constant variables, and from a kernel's `noalias readonly` parameters.
pub fn mark_invariant_loads(decls: &Declarations, func: &mut Function) {
    let is_kernel = decls.of(func).is_kernel;
    let is_invariant = |op| match op {
        Op::Symbol(symbol) => decls.symbols[symbol].variable().is_some_and(|variable| variable.is_constant),
        Op::Param(part) if is_kernel => {
            let attributes = decls.signature_of(func).param_of_part(part).attributes;
            attributes.no_alias && attributes.read_only
        }
        _ => false,
    };
    if !func.mentions(is_invariant) {
        return;
    }
    let origins = Origins::of(func, |value| is_invariant(func[value].op).then_some(Origin::Known(())));
    let is_load = |op| matches!(op, Op::Load(_));
    rewrite_some(func, is_load, |b, inst| {
        if origins.known(b.arg(inst, 0)).is_some() {
            b[inst].flags |= Flags::INVARIANT;
        }
    });
}
