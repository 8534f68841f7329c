//! Parameters that lie in memory, and calls through pointers.

use warpsmith_ir::analysis::pointer_align;
use warpsmith_ir::{
    Builder, Declarations, Flags, Function, IntCond, Op, Param, ParamKind, SlotData, Space, Type, Value, ValueList,
};
use warpsmith_passes::rewrite;

use crate::intrinsics::Intrinsics;

/// The copy of a `byval` pointee, as a pointer of the given type.
fn copy_to_slot(decls: &Declarations, b: &mut Builder, param: &Param, source: Value, ty: Type) -> Value {
    let slot = b.slots.push(SlotData { size: param.size, align: param.align });
    let (copy, size) =
        (b.leaf(Op::Slot(slot), decls.pointers.pointer(Space::PRIVATE)), b.literal(Type::I32, param.size));
    let from = param.attributes.pointee_align.max(pointer_align(decls, b, source));
    b.effect(Op::MemCopy { to: param.align, from }, Flags::NONE, &[copy, source, size]);
    b.convert(Op::SpaceCast, ty, copy)
}

/// Each part's parameter, with its position.
fn owners(params: &[Param]) -> impl Iterator<Item = (u32, &Param)> {
    (0..).zip(params).flat_map(|(index, param)| std::iter::repeat_n((index, param), param.parts.len()))
}

/// Points a kernel's `byref` parameters into its argument memory, and its `byval` ones at copies.
pub(crate) fn place_parameters(decls: &Declarations, func: &mut Function) {
    let is_in_memory = |param: &Param| param.kind == ParamKind::ByVal || param.attributes.referenced_bytes.is_some();
    let params = &decls.signature_of(func).params;
    if !decls.of(func).is_kernel || !params.iter().any(is_in_memory) {
        return;
    }
    let mut b = Builder::at_entry(func);
    for (position, (index, param)) in owners(params).enumerate() {
        let (old, ty) = (b.params[position], b.ty(b.params[position]));
        if !is_in_memory(param) || !ty.is_pointer() {
            continue;
        }
        b.params[position] = b.func.create(b.func[old].op, ty, Flags::NONE, &[], b.func.loc(old));
        let in_place = b.leaf(Op::ParamAddress(index), decls.pointers.pointer(Space::CONSTANT));
        let pointer = match param.kind {
            ParamKind::ByVal => copy_to_slot(decls, &mut b, param, in_place, ty),
            _ => b.convert(Op::SpaceCast, ty, in_place),
        };
        b.replace_uses(old, pointer);
    }
    rewrite(func, |_, _| {});
}

/// Copies `byval` arguments, and makes a call through a pointer once for each function that the lanes point to.
pub(crate) fn prepare_calls(decls: &Declarations, intrinsics: &Intrinsics, func: &mut Function) {
    let calls = func.insts_with(|op| matches!(op, Op::Call(_)));
    let mut b = Builder::at_entry(func);
    for &call in &calls {
        let Op::Call(signature) = b[call].op else { continue };
        b.move_before(call);
        b.resolve_args(call);
        for (position, (_, param)) in (1..).zip(owners(&decls.signatures[signature].params)) {
            if param.kind == ParamKind::ByVal {
                let (source, ty) = (b.arg(call, position), b.ty(b.arg(call, position)));
                b.args_mut(call)[position] = copy_to_slot(decls, &mut b, param, source, ty);
            }
        }
        if !matches!(b[b.arg(call, 0)].op, Op::Symbol(_)) {
            call_each_target(&mut b, intrinsics, call);
        }
    }
    if !calls.is_empty() {
        func.resolve_all();
    }
}

/// In each round, the lanes that agree with the first one call, and leave.
fn call_each_target(b: &mut Builder, intrinsics: &Intrinsics, call: Value) {
    let (mut args, types) = (b.copy_args(call), b.result_types(call));
    let (mut round, mut agrees) = (b.block(), args[0]);
    b.repeat([], |b, []| {
        let first = b.op(Op::Intrinsic(intrinsics.first_lane), b.ty(args[0]), &[args[0]]);
        agrees = b.icmp(IntCond::Eq, args[0], first);
        (round, args[0]) = (b.block(), first);
        ([], b.not(agrees))
    });
    b.move_before_terminator(round);
    let undefined: ValueList = types.iter().map(|&ty| b.undef(ty)).collect();
    let results = b.when_many(agrees, &undefined, |b| b.multi(b[call].op, &types, b[call].flags, &args).collect());
    b.replace(call, &results);
}
