//! Chooses a name for each symbol that an assembler reads as a name and as nothing else.

use rustc_hash::FxHashSet;
use warpsmith_ir::{Declarations, Linkage, Result, SymbolData, ensure};

use crate::abi::linking::MARK;

fn is_usable(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.$-+<>:,()*&~ ".contains(c);
    !name.is_empty() && !name.starts_with(".L") && !name.contains(MARK) && name.chars().all(is_allowed)
}

/// By symbol. One that is not seen from outside gets another name if need be.
pub(super) fn choose(decls: &Declarations) -> Result<Vec<String>> {
    let is_kernel = |symbol: &SymbolData| symbol.function().is_some_and(|function| function.is_kernel);
    let descriptors: FxHashSet<String> =
        decls.symbols.values().filter(|it| is_kernel(it)).map(|it| format!("{}.kd", it.name)).collect();
    let choose_one = |(index, symbol): (usize, &SymbolData)| {
        if is_usable(&symbol.name) && !descriptors.contains(&symbol.name) && !symbol.name.starts_with("__unnamed.") {
            return Ok(symbol.name.clone());
        }
        let is_hidden = matches!(symbol.linkage, Linkage::Internal | Linkage::Imported) && !is_kernel(symbol);
        ensure!(is_hidden, symbol.loc, "`{}` cannot name a symbol of a code object", symbol.name.escape_debug());
        Ok(format!("__unnamed.{index}"))
    };
    decls.symbols.values().enumerate().map(choose_one).collect()
}

/// The name and a suffix, in quotes unless they could be nothing but a symbol.
pub(super) fn quoted(name: &str, suffix: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    if is_plain { format!("{name}{suffix}") } else { format!("\"{name}{suffix}\"") }
}
