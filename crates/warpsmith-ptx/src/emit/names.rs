//! Chooses a PTX identifier for each symbol.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use warpsmith_ir::{Declarations, Linkage, Result, SymbolData, ensure};

/// By symbol. A name that PTX cannot have is escaped, unless the host is to find a kernel by it.
pub(super) fn choose(decls: &Declarations) -> Result<Vec<String>> {
    let mut taken: FxHashSet<String> = FxHashSet::default();
    let choose_one = |symbol: &SymbolData| {
        if is_usable(&symbol.name) {
            return Ok(symbol.name.clone());
        }
        let is_kernel = symbol.function().is_some_and(|function| function.is_kernel);
        let name = symbol.name.escape_debug();
        ensure!(!is_kernel, symbol.loc, "`{name}` cannot name a kernel in PTX: use ASCII letters, digits, `_` and `$`");
        if taken.is_empty() {
            taken.extend(decls.symbols.values().map(|symbol| symbol.name.clone()));
        }
        let mut escaped = escape(&symbol.name);
        while !taken.insert(escaped.clone()) {
            ensure!(
                symbol.linkage == Linkage::Internal,
                symbol.loc,
                "`{name}` is `{escaped}` in PTX, like another symbol"
            );
            escaped.push('$');
        }
        Ok(escaped)
    };
    decls.symbols.values().map(choose_one).collect()
}

pub(super) fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

/// What keeps the names of parameters from hiding a symbol such as `param0`. Nearly always nothing.
pub(super) fn parameter_suffix(names: &[String]) -> String {
    let similar = names.iter().filter(|name| {
        let numbered = name.trim_end_matches('$');
        let stem = numbered.trim_end_matches(|c: char| c.is_ascii_digit());
        stem != numbered && (matches!(stem, "param" | "retval" | "func_retval") || stem.ends_with("_param_"))
    });
    "$".repeat(similar.map(|name| name.len() - name.trim_end_matches('$').len() + 1).max().unwrap_or(0))
}

fn is_usable(name: &str) -> bool {
    let is_reserved = ["__local_depot", "$L__", "$prototype"].iter().any(|start| name.starts_with(start));
    // `ptxas` refuses these as names, though its manual reserves only some.
    let is_keyword = matches!(name, "" | "_" | "$" | "WARP_SZ" | "function_name" | "inlined_at" | "A7");
    !name.starts_with(|c: char| c.is_ascii_digit()) && !is_keyword && !is_reserved && name.chars().all(is_plain)
}

fn escape(name: &str) -> String {
    let mut escaped = String::new();
    for c in name.chars() {
        match c {
            _ if is_plain(c) => escaped.push(c),
            '.' => escaped.push_str("_$_"),
            _ => _ = write!(escaped, "_${:x}_", u32::from(c)),
        }
    }
    if is_usable(&escaped) { escaped } else { format!("_$_{escaped}_") }
}
