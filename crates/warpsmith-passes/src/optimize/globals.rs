//! Removes the functions and variables that nothing outside the module can reach, and reads constant variables.

use rustc_hash::FxHashSet;
use warpsmith_ir::{
    Builder, Declarations, Effects, EntityRef, Function, Linkage, Module, Op, Symbol, SymbolData, SymbolKind, Value,
    ValueList,
};

use crate::rewrite;

/// Whether the module may do without the symbol once nothing in it refers to it.
pub(super) fn is_discardable(symbol: &SymbolData) -> bool {
    (symbol.linkage == Linkage::Internal || symbol.is_discardable)
        && !symbol.is_retained
        && !symbol.function().is_some_and(|it| it.is_kernel)
}

/// Whether the definition in the module is the one that counts, or means the same.
pub(super) fn is_final(symbol: &SymbolData) -> bool {
    matches!(symbol.linkage, Linkage::Internal | Linkage::Exported | Linkage::Weak) && !symbol.is_replaceable
}

/// For each symbol, the index of its body.
pub(super) fn bodies(module: &Module) -> Vec<Option<usize>> {
    let mut bodies = vec![None; module.decls.symbols.len()];
    module.functions.iter().enumerate().for_each(|(index, func)| bodies[func.symbol.index()] = Some(index));
    bodies
}

/// What is removed stays behind as a declaration.
pub(super) fn remove_dead_globals(module: &mut Module) {
    let (decls, bodies, in_assembly) = (&module.decls, bodies(module), words_in_assembly(&module.decls));
    let is_root = |data: &SymbolData| !is_discardable(data) || in_assembly.contains(data.name.as_bytes());
    let mut pending: Vec<Symbol> = decls.symbols.keys().filter(|&symbol| is_root(&decls.symbols[symbol])).collect();
    if pending.len() == decls.symbols.len() {
        return;
    }
    let mut is_live = vec![false; decls.symbols.len()];
    while let Some(symbol) = pending.pop() {
        if std::mem::replace(&mut is_live[symbol.index()], true) {
            continue;
        }
        let initializer = decls.symbols[symbol].variable().and_then(|variable| variable.initializer.as_ref());
        pending.extend(initializer.iter().flat_map(|it| &it.addresses).map(|address| address.symbol));
        pending.extend(bodies[symbol.index()].iter().flat_map(|&index| symbols_in(&module.functions[index])));
    }
    module.functions.retain(|func| is_live[func.symbol.index()]);
    for (_, data) in module.decls.symbols.iter_mut().filter(|(symbol, _)| !is_live[symbol.index()]) {
        data.linkage = Linkage::Imported;
        if let SymbolKind::Variable(variable) = &mut data.kind {
            variable.initializer = None;
        }
    }
}

fn symbols_in(func: &Function) -> impl Iterator<Item = Symbol> {
    let operands = func.insts().flat_map(|inst| func.args(inst));
    operands.filter_map(|&arg| if let Op::Symbol(symbol) = func[arg].op { Some(symbol) } else { None })
}

/// Assembly can refer to a symbol without the IR knowing.
fn words_in_assembly(decls: &Declarations) -> FxHashSet<&[u8]> {
    let texts = decls.asms.values().map(|asm| &asm.template.text).chain([&decls.module_asm]);
    let words = texts.flat_map(|text| text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_$.".contains(byte)));
    words.flat_map(|word| word.split(|&byte| byte == b'.').chain([word])).collect()
}

/// Replaces the loads from fixed places in constant variables.
pub(super) fn read_constants(decls: &Declarations, func: &mut Function) {
    if func.mentions(|op| matches!(op, Op::Symbol(it) if decls.symbols[it].variable().is_some_and(|it| it.is_constant)))
    {
        rewrite(func, |b, inst| _ = constant_load(decls, b, inst).map(|values| b.replace(inst, &values)));
    }
}

fn constant_load(decls: &Declarations, b: &mut Builder, load: Value) -> Option<ValueList> {
    let Op::Load(access) = b[load].op else { return None };
    let Op::Symbol(symbol) = b[b.arg(load, 0)].op else { return None };
    let data = Some(&decls.symbols[symbol]).filter(|data| is_final(data))?;
    let variable = data.variable().filter(|it| it.is_constant && decls.effects(&b[load]) == Effects::Reads)?;
    let initializer = variable.initializer.as_ref().filter(|it| it.addresses.is_empty())?;
    let (start, width) = (usize::try_from(access.offset).ok()?, usize::from(access.width));
    let results = b.results(load);
    let read = |(result, start): (Value, usize)| {
        let bytes = (start..start + width).rev().map(|at| initializer.bytes.get(at).copied().unwrap_or(0));
        let (ty, bits) = (b.ty(result), bytes.fold(0, |bits, byte| bits << 8 | u128::from(byte)));
        ((start + width) as u64 <= variable.size).then(|| b.constant(ty, bits))
    };
    results.zip((start..).step_by(width)).map(read).collect()
}
