//! The records of variables, functions and aliases.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Error, Loc, Result, Space, Symbol, Type, bail, ensure};

use super::memory::alignment;
use super::stream::{Record, Records, slice, text};
use super::values::Entry;
use super::{Reader, block};
use crate::lower::{Binding, Convention, Header, Home, VariableHeader, is_intrinsic, unnamed};

const VARIABLE: u32 = 7;
const FUNCTION: u32 = 8;
const OLD_ALIAS: u32 = 9;
const ALIAS: u32 = 14;
const IFUNC: u32 = 18;

/// What waits for the constants. Each has the number of its value.
#[derive(Default)]
pub struct Pending {
    variables: Vec<(Home, VariableHeader, Loc, Option<u64>)>,
    aliases: Vec<(Symbol, Loc, u64)>,
    /// In the order of the bodies' blocks.
    definitions: Vec<Symbol>,
}

fn binding(linkage: u64) -> Binding {
    match linkage {
        2 | 3 | 9 | 13 | 14 => Binding::Internal,
        8 => Binding::Common,
        12 => Binding::Copied,
        1 | 16 => Binding::Weak { is_odr: false, is_discardable: false },
        4 | 18 => Binding::Weak { is_odr: false, is_discardable: true },
        10 | 17 => Binding::Weak { is_odr: true, is_discardable: false },
        11 | 19 => Binding::Weak { is_odr: true, is_discardable: true },
        _ => Binding::External,
    }
}

impl Reader<'_, '_> {
    /// Gives each global its place among the values. `strings` holds the names, unless the format is the old one.
    pub(super) fn declare_globals(&mut self, module: &Records, strings: Option<&[u8]>) -> Result<Pending> {
        let mut old_names = if strings.is_none() { self.old_names(module)? } else { FxHashMap::default() };
        let is_global = |record: &Record| matches!(record.code, VARIABLE | FUNCTION | OLD_ALIAS | ALIAS | IFUNC);
        let mut records: Vec<(usize, Record)> = module.iter().filter(is_global).enumerate().collect();
        // Symbols take the order in which they are printed.
        records.sort_by_key(|(_, record)| (record.code == FUNCTION, record.code != VARIABLE));
        self.values.entries.resize(records.len(), Entry::Unusable);

        let (mut pending, mut numbers) = (Pending::default(), 0..);
        for (index, mut record) in records {
            self.ir.b.loc = record.loc;
            let name = match strings {
                Some(strings) => slice(strings, record.take()?).map(Cow::Borrowed),
                None => Some(old_names.remove(&(index as u64)).unwrap_or_default().into()),
            };
            let name = name.ok_or_else(|| Error::new(record.loc, "a name lies outside the table of names"))?;
            let name = if name.is_empty() { unnamed(numbers.next().unwrap_or_default()).into() } else { name };
            self.ir.spend(name.len())?;
            self.values.entries[index] = match record.code {
                VARIABLE => self.variable(&name, record, &mut pending)?,
                FUNCTION => self.function(&name, record, &mut pending)?,
                ALIAS => self.alias(&name, record, &mut pending)?,
                _ => bail!(record.loc, "`ifunc` is not supported, nor an alias from before LLVM 3.8"),
            };
        }
        let mut bodies = module.blocks(block::FUNCTION);
        for &symbol in &pending.definitions {
            let Some(body) = bodies.next() else {
                bail!(self.ir.module.decls.symbols[symbol].loc, "the body is missing")
            };
            self.ir.module.decls.extents.push((body.extent(), symbol));
            self.bodies.insert(symbol, body);
        }
        self.ir.check_names_differ().map(|()| pending)
    }

    /// Before LLVM 5, names are in a block at the module's end.
    fn old_names(&mut self, module: &Records) -> Result<FxHashMap<u64, Vec<u8>>> {
        const WITH_BODY_OFFSET: u32 = 3;
        let mut names = FxHashMap::default();
        self.each_block(module, block::VALUE_NAMES, |_, records| {
            records.iter().try_for_each(|mut record| {
                let value = record.next()?;
                record.take_many((record.code == WITH_BODY_OFFSET).into())?;
                names.insert(value, text(record.operands));
                Ok(())
            })
        })?;
        Ok(names)
    }

    fn variable(&mut self, name: &[u8], mut record: Record, pending: &mut Pending) -> Result<Entry> {
        let [ty, qualifiers, value, linkage, align, _section] = record.take()?;
        let [_visibility, thread_local, _unnamed, is_set_by_host] = [0; 4].map(|_| record.next_or_zero());
        ensure!(thread_local == 0, record.loc, "`thread_local` is not supported");
        let (is_constant, is_own_type) = (qualifiers & 1 != 0 && is_set_by_host == 0, qualifiers & 2 != 0);
        let (ty, space) = match is_own_type {
            true => (self.ty(ty)?, self.ir.space(qualifiers >> 2)?),
            false => (self.pointee(ty), self.ty(ty)?.element().and_then(Type::space).unwrap_or(Space::GENERIC)),
        };
        let home = self.ir.declare_variable(name, space, binding(linkage), value != 0)?;
        let header = VariableHeader { ty, align: alignment(align), is_constant };
        pending.variables.push((home, header, record.loc, value.checked_sub(1)));
        Ok(if let Home::Symbol(symbol) = home { Entry::Symbol(symbol) } else { Entry::Unusable })
    }

    fn function(&mut self, name: &[u8], mut record: Record, pending: &mut Pending) -> Result<Entry> {
        let [ty, convention, is_declaration, linkage, attributes] = record.take()?;
        if is_declaration != 0 && is_intrinsic(name) {
            return Ok(Entry::Intrinsic(self.ir.intrinsic(name)));
        }
        let (ty, list) = (self.function_type(ty)?, &self.attributes[self.attribute_list(attributes)?]);
        let all = [(ty.result, ty.result)].into_iter().chain(ty.params.iter().copied());
        let header = Header {
            types: all.enumerate().map(|(position, ty)| list.argument_type(position, ty)).collect(),
            is_variadic: ty.is_variadic,
            convention: Convention::numbered(convention),
            groups: list.of_function.iter().cloned().collect(),
            attributes: Vec::new(),
        };
        self.ir.spend(8 * header.types.len() + header.groups.first().map_or(0, |group| group.len()))?;
        let symbol = self.ir.declare_function(name, binding(linkage), is_declaration == 0, header)?;
        pending.definitions.extend((is_declaration == 0).then_some(symbol));
        Ok(Entry::Symbol(symbol))
    }

    fn alias(&mut self, name: &[u8], mut record: Record, pending: &mut Pending) -> Result<Entry> {
        let [_type, _space, target, linkage] = record.take()?;
        let symbol = self.ir.declare_alias(name, binding(linkage))?;
        pending.aliases.extend(symbol.map(|symbol| (symbol, record.loc, target)));
        Ok(symbol.filter(|_| binding(linkage).is_replaceable()).map_or(Entry::Alias(target), Entry::Symbol))
    }

    pub(super) fn define_globals(&mut self, pending: Pending) -> Result<()> {
        for (symbol, loc, target) in pending.aliases {
            self.ir.b.loc = loc;
            let target = self.defined(target)?;
            self.ir.define_alias(symbol, target)?;
        }
        self.ir.want_roots();
        for (home, header, loc, value) in pending.variables {
            self.ir.b.loc = loc;
            let initializer = value.map(|value| self.initializer(value, header.ty)).transpose()?;
            self.ir.define_variable(home, header, initializer.flatten())?;
        }
        Ok(())
    }
}
