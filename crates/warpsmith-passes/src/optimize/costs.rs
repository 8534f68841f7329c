//! What may be done with an instruction, and roughly what it costs on any GPU.

use warpsmith_ir::{Block, Declarations, Effects, Function, Op, Sign, SymbolKind, Value};

use super::globals::is_final;

/// The attribute of a function in which nothing is convergent.
const NOT_CONVERGENT: &str = "warpsmith-not-convergent";

/// Whether it may matter which lanes run the instruction together. Back ends mark some such intrinsics as only
/// reading, and nothing is known of assembly or of an unseen callee, so all of those count.
pub(super) fn is_convergent(decls: &Declarations, func: &Function, inst: Value) -> bool {
    match func[inst].op {
        Op::Intrinsic(id) => decls.intrinsics[id].effects != Effects::Pure,
        Op::Call(_) if let Op::Symbol(callee) = func[func.arg(inst, 0)].op => {
            decls.symbols[callee].function().is_none_or(|callee| callee.attribute(NOT_CONVERGENT).is_none())
        }
        op => matches!(op, Op::Call(_) | Op::Asm(_)),
    }
}

/// Lets [`is_convergent`] see through calls of the function.
pub(super) fn note_convergence(decls: &mut Declarations, func: &Function) {
    if is_final(&decls.symbols[func.symbol])
        && !func.insts().any(|inst| is_convergent(decls, func, inst))
        && let SymbolKind::Function(function) = &mut decls.symbols[func.symbol].kind
    {
        function.attributes.push([(NOT_CONVERGENT.into(), String::new())].into());
    }
}

/// Whether the instruction may run where it did not, with any operands.
pub(super) fn is_speculable(decls: &Declarations, func: &Function, inst: Value) -> bool {
    decls.effects(&func[inst]) == Effects::Pure
        && match func[inst].op {
            Op::Div(sign) | Op::Rem(sign) => func
                .signed_constant(func.arg(inst, 1))
                .is_some_and(|divisor| divisor != 0 && (divisor != -1 || sign == Sign::Unsigned)),
            op => op != Op::Phi,
        }
}

/// In machine instructions.
pub(super) fn cost(func: &Function, inst: Value) -> usize {
    let has_constant = || func.constant_bits(func.arg(inst, 1)).is_some();
    match func[inst].op {
        Op::Phi | Op::Bitcast | Op::Trunc | Op::Freeze | Op::FNeg | Op::FAbs | Op::Jump => 0,
        Op::LifetimeStart(_) | Op::LifetimeEnd(_) => 0,
        Op::PtrAdd if has_constant() => 0,
        Op::Div(_) | Op::Rem(_) if has_constant() => 4,
        Op::FDiv | Op::Sqrt | Op::Math(_) => 10,
        Op::Div(_) | Op::Rem(_) | Op::FRem => 20,
        _ => 1,
    }
}

/// What a copy of the instruction takes in memory.
pub(super) fn size(func: &Function, inst: Value) -> usize {
    func.results(inst).len().max(1) + func.args(inst).len() / 4
}

pub(super) fn block_size(func: &Function, block: Block) -> usize {
    func.phis(block).chain(func.body(block)).map(|inst| size(func, inst)).sum()
}

pub(super) fn function_size(func: &Function) -> usize {
    func.blocks().map(|block| block_size(func, block)).sum()
}
