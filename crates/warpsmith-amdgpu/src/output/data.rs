//! The variables that a code object holds, and their sections.

use warpsmith_ir::{Declarations, InitialAddress, Linkage, Result, Space, Symbol, Variable, ensure};

use crate::Format;

const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Constants,
    Data,
    Zeros,
}

pub(super) struct Placed<'a> {
    pub symbol: Symbol,
    pub variable: &'a Variable,
    pub section: Section,
    /// The rest are zeros.
    pub bytes: &'a [u8],
    pub addresses: &'a [InitialAddress],
}

pub(super) fn variables(decls: &Declarations, format: Format) -> Result<Vec<Placed<'_>>> {
    let (mut all, mut total) = (Vec::new(), 0u64);
    for (symbol, data) in decls.symbols.iter().filter(|(_, data)| data.linkage != Linkage::Imported) {
        let Some(variable) = data.variable().filter(|variable| variable.space != Space::SHARED) else { continue };
        let is_global = matches!(variable.space, Space::GLOBAL | Space::CONSTANT);
        ensure!(is_global, data.loc, "a variable in address space {} is not supported", variable.space.0);
        total = total.saturating_add(variable.size).saturating_add(variable.align.bytes());
        ensure!(total <= MOST_BYTES, data.loc, "the module's variables take more than the limit of 1 GiB");
        let (bytes, addresses) =
            variable.initializer.as_ref().map_or((&[][..], &[][..]), |it| (&it.bytes, &it.addresses));
        for address in addresses {
            let target = &decls.symbols[address.symbol];
            let is_loaded = (target.linkage != Linkage::Imported || format != Format::CodeObject)
                && target.variable().is_none_or(|it| it.space != Space::SHARED);
            ensure!(
                is_loaded && address.ty.bits() == 64,
                data.loc,
                "the address of `{}` is not known when the module is loaded",
                target.name
            );
        }
        let section = match () {
            _ if !addresses.is_empty() => Section::Data,
            _ if variable.is_constant => Section::Constants,
            _ if bytes.iter().all(|&byte| byte == 0) => Section::Zeros,
            _ => Section::Data,
        };
        all.push(Placed { symbol, variable, section, bytes, addresses });
    }
    Ok(all)
}
