//! Leaves only accesses through pointers that the GPU's instructions take.

use warpsmith_amdisa::Features;
use warpsmith_ir::{Builder, Declarations, EntityRef, Function, Op, Result, Space, Type, Value, ValueList, ensure};
use warpsmith_passes::try_rewrite;

use crate::Options;
use crate::abi::spaces::{CONSTANT_32_BIT, LAST, RESOURCE};
use crate::intrinsics::Intrinsics;

/// Turns a 32-bit pointer to constant memory into a whole one, and one in a space without a meaning into a global one.
pub(crate) fn widen_rare_pointers(decls: &Declarations, func: &mut Function) -> Result<()> {
    let is_rare = |ty: Type| ty.space().is_some_and(|space| space == CONSTANT_32_BIT || space.0 > LAST.0);
    if !func.has_type(is_rare) {
        return Ok(());
    }
    let high_word = decls.of(func).attribute("amdgpu-32bit-address-high-bits").unwrap_or("0");
    let high_word = high_word.strip_prefix("0x").map_or(high_word.parse(), |digits| u32::from_str_radix(digits, 16));
    let widen = |b: &mut Builder, pointer: Value| {
        if b.ty(pointer).bits() == 64 {
            return Ok(b.bitcast(decls.pointers.pointer(Space::GLOBAL), pointer));
        }
        ensure!(high_word.is_ok(), b.loc, "`amdgpu-32bit-address-high-bits` takes a number");
        let words = [b.bits_of(pointer), b.literal(Type::I32, high_word.clone().unwrap_or(0))];
        Ok(b.pack(decls.pointers.pointer(Space::CONSTANT), &words))
    };
    try_rewrite(func, |b, inst| {
        let (op, ty) = (b[inst].op, b.ty(inst));
        let Some(&pointer) = b.args(inst).first() else { return Ok(()) };
        if op.access().is_some() && is_rare(b.ty(pointer)) {
            b.args_mut(inst)[0] = widen(b, pointer)?;
        } else if op == Op::SpaceCast && is_rare(b.ty(pointer)) && ty.bits() == 64 {
            let whole = widen(b, pointer)?;
            let cast = b.bitcast(ty, whole);
            b.replace(inst, &[cast]);
        } else if op == Op::SpaceCast && ty.space() == Some(CONSTANT_32_BIT) && b.ty(pointer).bits() == 64 {
            let cast = low_word(b, ty, pointer);
            b.replace(inst, &[cast]);
        }
        Ok(())
    })
}

/// Makes integers of buffer resources, which are pointers in name only.
pub(crate) fn retype_resources(func: &mut Function) -> Result<()> {
    let is_resource = |ty: Type| ty.space() == Some(RESOURCE);
    if !func.has_type(is_resource) {
        return Ok(());
    }
    let names_one = |&inst: &Value| func.args(inst).iter().chain([&inst]).any(|&value| is_resource(func.ty(value)));
    for inst in func.insts().filter(names_one) {
        let is_address = func[inst].op.access().is_some() || matches!(func[inst].op, Op::PtrAdd | Op::SpaceCast);
        let takes_one = |index| func.args(inst).get(index).is_some_and(|&arg| is_resource(func.ty(arg)));
        let is_misused = (is_address && takes_one(0))
            || (func[inst].op == Op::SpaceCast && is_resource(func.ty(inst)))
            || (0..func.args(inst).len())
                .any(|index| takes_one(index) && matches!(func[func.arg(inst, index)].op, Op::Symbol(_)));
        ensure!(
            !is_misused,
            func.loc(inst),
            "a `ptr addrspace(8)` is a buffer resource, and cannot serve as an address"
        );
    }
    for value in (0..func.value_count()).map(Value::new) {
        match func.constant_bits(value) {
            _ if !is_resource(func.ty(value)) => {}
            Some(bits) => {
                let integer = func.constant(Type::I128, bits);
                func[value].ty = Type::I128;
                func.replace_uses(value, integer);
            }
            None => func[value].ty = Type::I128,
        }
    }
    func.resolve_all();
    Ok(())
}

fn low_word(b: &mut Builder, ty: Type, pointer: Value) -> Value {
    let [low, _] = b.halves(Type::I32, pointer);
    b.bitcast(ty, low)
}

/// Makes a generic access test where its pointer points, if the hardware would not reach all three memories: without
/// apertures it reaches only global memory. In private memory it drops an atomic operation on 64 bits, and before gfx9
/// moves no more than a word.
pub(crate) fn route_generic_accesses(
    decls: &Declarations,
    intrinsics: &Intrinsics,
    options: &Options,
    func: &mut Function,
) {
    let spaces_of = |func: &Function, inst: Value| -> &[Space] {
        match func[inst].op.access() {
            Some(_) if func.ty(func.arg(inst, 0)).space() != Some(Space::GENERIC) => &[],
            Some(_) if !options.has_apertures() => &[Space::SHARED, Space::PRIVATE],
            Some(access) if access.width == 8 && matches!(func[inst].op, Op::Atomic(..) | Op::CompareSwap(_)) => {
                &[Space::PRIVATE]
            }
            Some(access) if !options.gpu.has(Features::FLAT_SEGMENTS) => {
                let count = func.results(inst).len().max(func.args(inst).len() - 1);
                let is_wide =
                    matches!(func[inst].op, Op::Load(_) | Op::Store(_)) && usize::from(access.width) * count > 4;
                if is_wide { &[Space::PRIVATE] } else { &[] }
            }
            _ => &[],
        }
    };
    let accesses: Vec<Value> = func.insts().filter(|&inst| !spaces_of(func, inst).is_empty()).collect();
    let mut b = Builder::at_entry(func);
    for &inst in &accesses {
        b.move_before(inst);
        b.resolve_args(inst);
        let (mut op, types, mut args) = (b[inst].op, b.result_types(inst), b.copy_args(inst));
        let offset = op.access_mut().map_or(0, |access| std::mem::take(&mut access.offset));
        let address = b.ptr_add(args[0], offset);
        let mut results: ValueList = types.iter().map(|&ty| b.undef(ty)).collect();
        let mut access_if = |b: &mut Builder, condition, pointer| {
            args[0] = pointer;
            results = b.when_many(condition, &results, |b| b.multi(op, &types, b[inst].flags, &args).collect());
        };
        let mut is_elsewhere = b.constant(Type::I1, 1);
        for &space in spaces_of(&b, inst) {
            let is_there = b.op(Op::Intrinsic(intrinsics.points_into(space)), Type::I1, &[address]);
            let pointer = low_word(&mut b, decls.pointers.pointer(space), address);
            access_if(&mut b, is_there, pointer);
            is_elsewhere = b.xor(is_elsewhere, is_there);
        }
        let rest = if options.has_apertures() { Space::GENERIC } else { Space::GLOBAL };
        let pointer = b.bitcast(decls.pointers.pointer(rest), address);
        access_if(&mut b, is_elsewhere, pointer);
        b.replace(inst, &results);
    }
    if !accesses.is_empty() {
        func.resolve_all();
    }
}
