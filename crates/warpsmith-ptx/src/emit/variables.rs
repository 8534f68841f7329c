//! Variables and their initialisers.

use rustc_hash::FxHashSet;
use warpsmith_ir::{
    EntityRef, Handle, InitialAddress, Initializer, Linkage, Result, Space, Symbol, Type, Variable, bail, ensure,
};

use super::text::{Commas, Operand, Piece, as_moved};
use super::{Context, Demands, Usage, linkage_directive, put};
use crate::gpu::needs;

/// Writes the variables that anything can reach, each after those whose addresses it holds. Returns all symbols seen.
pub(super) fn write_all(context: Context, demands: &mut Demands, out: &mut Vec<u8>) -> Result<FxHashSet<Symbol>> {
    let symbols = &context.decls.symbols;
    let (mut entered, mut written) = (FxHashSet::default(), FxHashSet::default());
    for (root, data) in symbols.iter().filter(|(_, data)| data.variable().is_some()) {
        // The host binds a texture by its name, whatever its linkage.
        let is_handle = data.variable().is_some_and(|variable| variable.handle.is_some());
        let is_exported = is_handle || !matches!(data.linkage, Linkage::Internal | Linkage::Imported);
        let is_used = demands.usage[root.index()] != Usage::Unused || data.is_retained;
        if !is_exported && !is_used {
            continue;
        }
        let mut pending = vec![(root, false)];
        while let Some((symbol, is_ready)) = pending.pop() {
            let (name, loc) = (&symbols[symbol].name, symbols[symbol].loc);
            match symbols[symbol].variable() {
                _ if written.contains(&symbol) => {}
                Some(variable) if !is_ready => {
                    ensure!(
                        entered.insert(symbol),
                        loc,
                        "the initialiser of `{name}` leads back to it, which PTX cannot express"
                    );
                    pending.push((symbol, true));
                    pending
                        .extend(variable.initializer.iter().flat_map(|it| &it.addresses).map(|it| (it.symbol, false)));
                }
                variable => {
                    written.insert(symbol);
                    variable.map_or(Ok(()), |variable| write(context, demands, symbol, variable, out))?;
                }
            }
        }
    }
    Ok(written)
}

fn write(
    context: Context,
    demands: &mut Demands,
    symbol: Symbol,
    variable: &Variable,
    out: &mut Vec<u8>,
) -> Result<()> {
    let data = &context.decls.symbols[symbol];
    if let Some(handle) = variable.handle {
        ensure!(handle != Handle::Sampler, data.loc, "a sampler is not supported: only CUDA's textures are");
        let ty = if handle == Handle::Texture { ".texref " } else { ".surfref " };
        put(out, (linkage_directive(data.linkage), ".global ", ty, context.name(symbol), ";\n"));
        return Ok(());
    }
    let space = match variable.space {
        Space::GLOBAL => ".global",
        Space::CONSTANT => ".const",
        Space::SHARED => ".shared",
        other => bail!(data.loc, "a variable in address space {} is not supported", other.0),
    };
    // Global and constant memory start as zeros. Front ends write `zeroinitializer` for shared memory, and mean nothing.
    let initializer =
        variable.initializer.as_ref().filter(|it| !it.addresses.is_empty() || it.bytes.iter().any(|&byte| byte != 0));
    ensure!(
        initializer.is_none() || variable.space != Space::SHARED,
        data.loc,
        "a shared variable cannot have an initialiser"
    );
    if variable.is_managed {
        demands.require(context.options, needs(30, 40), data.loc, "a managed variable")?;
    }
    let managed = variable.is_managed.then_some(" .attribute(.managed)");
    put(out, (linkage_directive(data.linkage), space, managed, " .align ", variable.align.bytes(), " "));

    let pointer = context.decls.pointers.pointer(Space::GENERIC);
    let fills_word = |address: &InitialAddress| {
        address.ty.bits() == pointer.bits() && address.offset.is_multiple_of(pointer.bytes().into())
    };
    let addresses = initializer.map_or(&[][..], |initializer| &initializer.addresses);
    let is_shared =
        |it: &InitialAddress| context.decls.symbols[it.symbol].variable().is_some_and(|it| it.space == Space::SHARED);
    ensure!(!addresses.iter().any(is_shared), data.loc, "an initialiser cannot hold the address of a shared variable");
    let is_in_words = !addresses.is_empty()
        && addresses.iter().all(fills_word)
        && variable.size.is_multiple_of(pointer.bytes().into())
        && variable.align.bytes() >= pointer.bytes().into();
    let scalar = variable.scalar.filter(|ty| u64::from(ty.bits()) == 8 * variable.size && variable.size <= 8);
    let scalar = scalar.filter(|_| variable.align.bytes() >= variable.size && (addresses.is_empty() || is_in_words));
    let element = scalar.unwrap_or(if is_in_words { pointer } else { Type::I8 });
    if !addresses.is_empty() && !is_in_words {
        demands.require(
            context.options,
            needs(20, 71),
            data.loc,
            "an address that is no aligned word of its initialiser",
        )?;
    }

    put(
        out,
        (
            if scalar.is_none() && element == Type::I8 && addresses.is_empty() { ".b8" } else { as_moved(element) },
            " ",
            context.name(symbol),
        ),
    );
    if scalar.is_none() {
        let length = variable.size / u64::from(element.bytes());
        put(out, ("[", (length > 0 || data.linkage != Linkage::Imported).then_some(length.max(1)), "]"));
    }
    if let Some(initializer) = initializer {
        let elements = (0..initializer.bytes.len()).step_by(element.bytes() as usize);
        let elements = Commas(elements.map(|offset| Element { context, initializer, offset, ty: element }));
        put(out, (" = ", scalar.is_none().then_some("{"), elements, scalar.is_none().then_some("}")));
    }
    put(out, ";\n");
    Ok(())
}

/// One element of an initialiser.
struct Element<'m> {
    context: Context<'m>,
    initializer: &'m Initializer,
    offset: usize,
    ty: Type,
}

impl Piece for Element<'_> {
    fn put(&self, out: &mut Vec<u8>) {
        let (addresses, offset) = (&self.initializer.addresses, self.offset as u64);
        let before = &addresses[..addresses.partition_point(|address| address.offset <= offset)];
        let Some(address) = before.last().filter(|address| offset < address.offset + u64::from(address.ty.bytes()))
        else {
            let bytes = self.initializer.bytes[self.offset..].iter().take(self.ty.bytes() as usize);
            let bits = bytes.rfold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
            return if self.ty.is_float() { Operand::constant(self.ty, bits.into()).put(out) } else { bits.put(out) };
        };
        let is_variable = self.context.decls.symbols[address.symbol].variable().is_some();
        let is_cast = is_variable && address.ty.space() == Some(Space::GENERIC);
        let name = (is_cast.then_some("generic("), self.context.name(address.symbol), is_cast.then_some(")"));
        let value = (name, (address.addend != 0).then_some(("+", address.addend)));
        match self.ty {
            // A mask picks one byte of the address.
            Type::I8 => ("0xFF", &"00000000000000"[..2 * (offset - address.offset) as usize], "(", value, ")").put(out),
            _ => value.put(out),
        }
    }
}
