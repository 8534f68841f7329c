//! Parameters that are pointers: `byval` ones on both sides of a call, and a kernel's generic ones.

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ir::analysis::{Origin, Origins};
use warpsmith_ir::{
    Align, Builder, Declarations, Flags, Function, Inst, Loc, Module, Op, Param, ParamKind, Part, Result, Signature,
    SlotData, Space, Type, Value, ValueList, ensure,
};
use warpsmith_passes::{remove_dead_code, rewrite, try_rewrite};

use crate::abi::Convention;

/// The words in which a `byval` parameter is copied. They cover its padding too, which a union may use.
fn words(param: &Param, loc: Loc) -> Result<Vec<Part>> {
    let word = param.attributes.pointee_align.min(Align::of(8)).bytes() as u32;
    let limit = Inst::MAX_RESULTS as u32;
    ensure!(param.size / word < limit, loc, "a `byval` parameter is larger than the limit of {limit} words");
    let (mut parts, mut offset) = (Vec::new(), 0);
    while offset < param.size {
        let width = word.min(1 << (param.size - offset).ilog2());
        parts.push(Part { offset, ty: Type::int(8 * width) });
        offset += width;
    }
    Ok(parts)
}

fn has_byval(signature: &Signature) -> bool {
    signature.params.iter().any(|param| param.kind == ParamKind::ByVal)
}

/// Makes each call load its `byval` arguments, and pass them like any other composite.
pub(crate) fn pass_byval_in_words(module: &mut Module) -> Result<()> {
    let signatures = &mut module.decls.signatures;
    if !signatures.values().any(has_byval) {
        return Ok(());
    }
    let mut in_words = FxHashMap::default();
    module.functions.iter_mut().try_for_each(|func| {
        try_rewrite(func, |b, inst| {
            let Op::Call(id) = b[inst].op else { return Ok(()) };
            if !has_byval(&signatures[id]) {
                return Ok(());
            }
            let (Signature { mut params, result, .. }, mut old) =
                (signatures[id].clone(), b.copy_args(inst).into_iter());
            let mut args: ValueList = old.by_ref().take(1).collect();
            for param in &mut params {
                args.extend(old.by_ref().take(param.parts.len()));
                if param.kind == ParamKind::ByVal {
                    let (pointer, align) = (args.pop().expect("it was just added"), param.attributes.pointee_align);
                    (param.kind, param.parts) = (ParamKind::Composite, words(param, b.loc)?);
                    args.extend(
                        param.parts.iter().map(|word| b.load(word.ty, Flags::NONE, pointer, align, word.offset)),
                    );
                }
            }
            b[inst].op =
                Op::Call(*in_words.entry(id).or_insert_with(|| signatures.push(Signature::new(params, result))));
            b.set_args(inst, &args);
            Ok(())
        })
    })
}

/// Lets `byval` parameters be read in place where possible, and copies the others to slots. Tells later passes that a
/// kernel's generic pointers are global ones, since the host has no others to give.
pub(crate) fn place_parameters(decls: &Declarations, func: &mut Function) -> Result<()> {
    let (signature, convention) = (decls.signature_of(func), Convention::of(&decls.symbols[func.symbol]));
    let (is_kernel, global) = (convention == Convention::Kernel, decls.pointers.pointer(Space::GLOBAL));
    let is_generic = |ty: Type| ty.space() == Some(Space::GENERIC);
    let takes_host_pointer = is_kernel && func.params.iter().any(|&param| is_generic(func.ty(param)));
    if !has_byval(signature) && !takes_host_pointer {
        return Ok(());
    }
    let needs_copy = parameters_that_need_memory(decls, func, is_kernel);
    let mut b = Builder::at_entry(func);
    let parts = (0..).zip(&signature.params).flat_map(|(index, param)| param.parts.iter().map(move |_| (index, param)));
    for (position, (index, param)) in parts.enumerate() {
        let (old, ty) = (b.params[position], b.ty(b.params[position]));
        if param.kind != ParamKind::ByVal && !(is_kernel && is_generic(ty)) {
            continue;
        }
        b.params[position] = b.func.create(b.func[old].op, ty, Flags::NONE, &[], b.func.loc(old));
        let in_place = b.leaf(Op::ParamAddress(index), decls.pointers.pointer(Space::PARAM));
        let is_shared_by_grid = is_kernel && param.attributes.grid_constant;
        let pointer = match param.kind {
            ParamKind::ByVal if is_generic(ty) && (is_shared_by_grid || !needs_copy.contains(&old)) => in_place,
            ParamKind::ByVal => copy_to_slot(decls, &mut b, in_place, param, convention)?,
            _ => b.op(Op::SpaceCast, global, &[b.params[position]]),
        };
        let pointer = b.convert(Op::SpaceCast, ty, pointer);
        b.replace_uses(old, pointer);
    }
    let mut last_load = None;
    rewrite(func, |b, inst| {
        let (Op::Load(mut access), true) = (b[inst].op, last_load != Some(inst)) else { return };
        let Op::ParamAddress(index) = b[b.arg(inst, 0)].op else { return };
        access.align = access.align.max(convention.align(&signature.params[index as usize]).at(access.offset.into()));
        b[inst].op = Op::Load(access);
        if is_kernel && is_generic(b.ty(inst)) && b.results(inst).len() == 1 {
            let loaded = *last_load.insert(b.op(Op::Load(access), b.ty(inst), &[b.arg(inst, 0)]));
            let specific = b.op(Op::SpaceCast, global, &[loaded]);
            let generic = b.op(Op::SpaceCast, b.ty(inst), &[specific]);
            b.replace(inst, &[generic]);
        }
    });
    Ok(())
}

/// The parameters whose address is used for more than loads. Only a kernel can index its parameters by a variable.
fn parameters_that_need_memory(decls: &Declarations, func: &mut Function, is_kernel: bool) -> FxHashSet<Value> {
    if !has_byval(decls.signature_of(func)) {
        return FxHashSet::default();
    }
    // Folds what forward references kept the reader from folding.
    rewrite(func, |b, inst| _ = b[inst].op != Op::Phi && b.refold(inst));
    remove_dead_code(decls, func);
    let origins = Origins::of(func, |value| match func[value].op {
        Op::Param(_) => Some(Origin::Known(value)),
        Op::PtrAdd => None,
        _ => Some(Origin::Mixed),
    });
    let only_reads = |inst| {
        matches!(func[inst].op, Op::Load(_))
            || (is_kernel && (func[inst].op == Op::PtrAdd || func.ty(inst).space() == Some(Space::PARAM)))
    };
    func.insts()
        .filter(|&inst| !only_reads(inst))
        .flat_map(|inst| func.args(inst))
        .filter_map(|&arg| origins.known(arg))
        .collect()
}

fn copy_to_slot(
    decls: &Declarations,
    b: &mut Builder,
    source: Value,
    param: &Param,
    convention: Convention,
) -> Result<Value> {
    let slot = b.slots.push(SlotData { size: param.size, align: param.align });
    let copy = b.leaf(Op::Slot(slot), decls.pointers.pointer(Space::PRIVATE));
    for Part { offset, ty } in words(param, b.loc)? {
        let word = b.load(ty, Flags::NONE, source, convention.align(param), offset);
        b.store(word, Flags::NONE, copy, param.align, offset);
    }
    Ok(copy)
}
