//! Checks the invariants of a function. Readers check their input's types themselves, so for them only dominance is left.

use std::cell::LazyCell;

use cranelift_entity::packed_option::PackedOption;

use crate::analysis::Dominators;
use crate::{Block, Declarations, EntityRef, Function, Op, Result, Type, Value, ensure};

/// Checks that every value is defined before each of its uses, on every path.
pub fn verify_dominance(func: &Function) -> Result<()> {
    // Many functions have one block.
    let dominators = LazyCell::new(|| Dominators::of(func));
    // The block of each instruction that the walk has passed.
    let mut homes = vec![PackedOption::<Block>::default(); func.value_count()];
    let reaches = |homes: &[PackedOption<Block>], value: Value, block: Block| {
        let home = homes[func.definition(value).index()].expand();
        home.is_some_and(|home| home == block || dominators.dominates(home, block))
    };
    const MESSAGE: &str = "an operand's definition does not dominate this use";
    for block in func.blocks() {
        func.phis(block).for_each(|phi| homes[phi.index()] = block.into());
        for inst in func.body(block) {
            for &arg in func.args(inst) {
                let is_near = homes[arg.index()] == block.into() || func[arg].op.is_leaf();
                ensure!(is_near || reaches(&homes, arg, block), func.loc(inst), "{MESSAGE}");
            }
            homes[inst.index()] = block.into();
        }
    }
    for block in func.blocks() {
        for phi in func.phis(block) {
            let mut incoming = func.args(phi).iter().zip(func.preds(block));
            ensure!(
                incoming.all(|(&arg, &pred)| func[arg].op.is_leaf() || reaches(&homes, arg, pred)),
                func.loc(phi),
                "{MESSAGE}"
            );
        }
    }
    Ok(())
}

/// Checks everything: edges, terminators, operand types and dominance.
pub fn verify(decls: &Declarations, func: &Function) -> Result<()> {
    let mut sources = vec![Vec::new(); func.block_count()];
    for block in func.blocks() {
        func.succs(block).iter().for_each(|target| sources[target.index()].push(block));
    }
    for block in func.blocks() {
        let loc = func.last_inst(block).map(|inst| func.loc(inst)).unwrap_or_default();
        let terminators = func.body(block).filter(|&inst| func[inst].op.is_terminator());
        ensure!(func.first_inst(block).is_some(), loc, "{block} is empty");
        ensure!(terminators.eq(func.last_inst(block)), loc, "{block} does not end with its only terminator");

        let (sources, mut preds) = (&mut sources[block.index()], func.preds(block).to_vec());
        sources.sort_unstable();
        sources.dedup();
        preds.sort_unstable();
        ensure!(*sources == preds, loc, "{block} lists {preds:?} as predecessors, but has {sources:?}");
        ensure!(preds.is_empty() == (block == func.entry()), loc, "only the entry has no predecessors, unlike {block}");

        for inst in func.phis(block).chain(func.body(block)) {
            let is_valid = func.block_of(inst) == Some(block) && is_well_typed(decls, func, block, inst);
            ensure!(is_valid, func.loc(inst), "ill-formed instruction: {}", func.display_inst(decls, inst));
        }
    }
    verify_dominance(func)
}

fn is_well_typed(decls: &Declarations, func: &Function, block: Block, inst: Value) -> bool {
    use Op::*;
    let ty = func.ty(inst);
    let args: Vec<Type> = func.args(inst).iter().map(|&arg| func.ty(arg)).collect();
    let results = func.result_types(inst);
    let all_like_result = |count| args.len() == count && args.iter().all(|&arg| arg == ty);
    let total_bits = |types: &[Type]| types.iter().map(|ty| ty.bits()).sum::<u32>();
    let fills = |types: &[Type], width: u8| !types.is_empty() && types.iter().all(|ty| ty.bytes() >= width.into());
    let targets = func.succs(block).len();
    match (func[inst].op, &args[..]) {
        (Add | Sub | Mul | MulHigh(_) | Div(_) | Rem(_) | Min(_) | Max(_) | AddSat(_) | SubSat(_), _)
        | (And | Or | Xor, _) => ty.is_int() && all_like_result(2),
        (Abs | CountOnes | LeadingZeros | TrailingZeros | SwapBytes | ReverseBits, _) => {
            ty.is_int() && all_like_result(1)
        }
        (FunnelLeft | FunnelRight, _) => ty.is_int() && all_like_result(3),
        (Shl | Shr(_), &[x, amount]) => ty.is_int() && x == ty && amount.is_int(),
        (MulAdd, &[x, y, z]) => ty.is_int() && [x, y, z] == [ty; 3],
        (ExtractBits(_), &[x, Type::I32, Type::I32]) => ty.is_int() && x == ty,
        (MulWide(_), &[x, y]) => x.is_int() && x == y && ty.bits() == 2 * x.bits(),
        (ICmp(_), &[x, y]) => !x.is_float() && x == y && ty == Type::I1,

        (FNeg | FAbs | Sqrt | Canonicalize | Round(_) | Math(_), _) => ty.is_float() && all_like_result(1),
        (FAdd | FSub | FMul | FDiv | FRem | CopySign | MinNum | MaxNum | Minimum | Maximum, _) => {
            ty.is_float() && all_like_result(2)
        }
        (Fma | FMulAdd, _) => ty.is_float() && all_like_result(3),
        (Ldexp, &[x, Type::I32]) => ty.is_float() && x == ty,
        (FCmp(_), &[x, y]) => x.is_float() && !x.is_pair() && x == y && ty == Type::I1,

        (Trunc, &[x]) => x.is_int() && ty.is_int() && ty.bits() < x.bits(),
        (Extend(_), &[x]) => x.is_int() && ty.is_int() && ty.bits() > x.bits(),
        (FloatTrunc, &[x]) => x.is_float() && ty.is_float() && ty.bits() < x.bits(),
        (FloatTruncPair, [Type::F32, Type::F32]) => ty.is_pair(),
        (FloatExtend, &[x]) => x.is_float() && ty.is_float() && ty.bits() > x.bits(),
        (FloatToInt(_) | FloatToIntSat(_), &[x]) => x.is_float() && ty.is_int(),
        (IntToFloat(_), &[x]) => x.is_int() && ty.is_float(),
        (Bitcast, &[x]) => x.bits() == ty.bits(),
        (SpaceCast, &[x]) => x.is_pointer() && ty.is_pointer() && x != ty,
        (Pack, [_, _, ..]) => total_bits(&args) == ty.bits(),
        (Unpack, &[x]) => results.len() > 1 && total_bits(&results) == x.bits(),

        (Select, &[Type::I1, x, y]) => x == ty && y == ty,
        (Freeze, _) => all_like_result(1),
        (Phi, _) => all_like_result(func.preds(block).len()),

        (PtrAdd, &[pointer, offset]) => ty.is_pointer() && pointer == ty && offset == ty.as_int(),
        (Load(access), [Type::Ptr { .. }]) => fills(&results, access.width),
        (Store(access), [Type::Ptr { .. }, values @ ..]) => fills(values, access.width),
        (Atomic(..), [Type::Ptr { .. }, Type::I64, Type::I64])
        | (CompareSwap(_), [Type::Ptr { .. }, Type::I64, Type::I64, Type::I64, Type::I64]) => {
            results[..] == [Type::I64; 2]
        }
        (Atomic(_, access), &[Type::Ptr { .. }, x]) => x == ty && fills(&results, access.width),
        (CompareSwap(access), &[Type::Ptr { .. }, x, y]) => x == ty && y == ty && fills(&results, access.width),
        (MemCopy { .. } | MemMove { .. }, [Type::Ptr { .. }, Type::Ptr { .. }, Type::Int(_)])
        | (MemSet(_), [Type::Ptr { .. }, Type::I8, Type::Int(_)])
        | (Fence(..) | LifetimeStart(_) | LifetimeEnd(_) | Trap, [])
        | (StackRestore, [Type::Ptr { .. }]) => results.is_empty(),
        (Alloca(_), &[size]) => ty.is_pointer() && size == ty.as_int(),
        (StackSave, []) => ty.is_pointer(),

        // Back ends widen and split what these pass, each by its own convention.
        (Call(_), [Type::Ptr { .. }, ..]) | (Asm(_), _) => true,
        (Intrinsic(id), _) => decls.intrinsics[id].params.len() <= args.len(),

        (Jump, []) => targets == 1,
        (Branch, [Type::I1]) => targets == 2,
        (Switch, [Type::Int(_), cases @ ..]) => {
            let are_constant = func.args(inst)[1..].iter().all(|&case| func.constant_bits(case).is_some());
            targets == args.len() && are_constant && cases.iter().all(|&case| case == args[0])
        }
        (Return, _) | (Unreachable, []) => targets == 0,
        _ => false,
    }
}
