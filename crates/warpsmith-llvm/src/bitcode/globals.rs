//! The records of variables, functions and aliases.

use std::borrow::Cow;

use warpsmith_ir::{Error, Result, Space, Symbol, Type, bail};

use super::bits::Block;
use super::memory::alignment;
use super::stream::{Record, Records, slice};
use super::values::Entry;
use super::{Reader, block};
use crate::lower::{Binding, Convention, Header, Home, VariableHeader, Written, is_intrinsic, unnamed};

const VARIABLE: u32 = 7;
const FUNCTION: u32 = 8;
const OLD_ALIAS: u32 = 9;
const ALIAS: u32 = 14;
const IFUNC: u32 = 18;

// The kinds of linkage. Most have an older number too.
const INTERNAL: [u64; 5] = [2, 3, 9, 13, 14];
const COMMON: u64 = 8;
const AVAILABLE_EXTERNALLY: u64 = 12;
const WEAK: [u64; 2] = [1, 16];
const WEAK_ODR: [u64; 2] = [10, 17];
const LINK_ONCE: [u64; 2] = [4, 18];
const LINK_ONCE_ODR: [u64; 2] = [11, 19];

fn binding(linkage: u64) -> Binding {
    match linkage {
        COMMON => Binding::Common,
        AVAILABLE_EXTERNALLY => Binding::Copied,
        _ if INTERNAL.contains(&linkage) => Binding::Internal,
        _ if WEAK.contains(&linkage) => Binding::Weak { is_odr: false, is_discardable: false },
        _ if WEAK_ODR.contains(&linkage) => Binding::Weak { is_odr: true, is_discardable: false },
        _ if LINK_ONCE.contains(&linkage) => Binding::Weak { is_odr: false, is_discardable: true },
        _ if LINK_ONCE_ODR.contains(&linkage) => Binding::Weak { is_odr: true, is_discardable: true },
        _ => Binding::External,
    }
}

impl<'t> Reader<'t, '_> {
    /// Gives each global its place among the values. `strings` holds the names, unless the format is the old one.
    pub(super) fn declare_globals(&mut self, module: &Records, strings: Option<&'t [u8]>) -> Result<()> {
        let is_global = |record: &Record| matches!(record.code, VARIABLE | FUNCTION | OLD_ALIAS | ALIAS | IFUNC);
        let mut records: Vec<(usize, Record)> = module.iter().filter(is_global).enumerate().collect();
        // Symbols take the order in which they are printed.
        records.sort_by_key(|(_, record)| (record.code == FUNCTION, record.code != VARIABLE));
        self.values.entries.resize(records.len(), Entry::Message(Space::GENERIC));
        self.ir.reserve_symbols(records.len());
        self.bodies.reserve(module.blocks(block::FUNCTION).count());
        let (names, old_places) = match strings {
            Some(strings) => (Cow::Borrowed(strings), Vec::new()),
            None => self.old_names(module, records.len()).map(|(names, places)| (names.into(), places))?,
        };

        let (mut bodies, mut numbers) = (module.blocks(block::FUNCTION), 0..);
        for (index, mut record) in records {
            self.ir.b.loc = record.loc;
            let place = if strings.is_some() { record.take()? } else { old_places[index] };
            let name = match slice(&names, place) {
                Some([]) => unnamed(numbers.next().unwrap_or_default()).into(),
                Some(name) => Cow::Borrowed(name),
                None => return Err(Error::new(record.loc, "a name lies outside the table of names")),
            };
            self.ir.spend(name.len())?;
            self.values.entries[index] = match record.code {
                VARIABLE => self.variable(&name, record)?,
                FUNCTION => {
                    let intrinsic = Entry::UncalledIntrinsic(place.map(|it| it as u32));
                    self.function(&name, record, &mut bodies)?.map_or(intrinsic, Entry::Symbol)
                }
                ALIAS => self.alias(&name, record)?,
                _ => bail!(record.loc, "`ifunc` is not supported, nor an alias from before LLVM 3.8"),
            };
        }
        self.names = names;
        self.ir.check_names_differ()
    }

    /// Before LLVM 5, names are in a block at the module's end. Gives a table of them, and each one's start and length.
    fn old_names(&mut self, module: &Records, count: usize) -> Result<(Vec<u8>, Vec<[u64; 2]>)> {
        const WITH_BODY_OFFSET: u32 = 3;
        let (mut names, mut places) = (Vec::new(), vec![[0; 2]; count]);
        self.each_block(module, block::VALUE_NAMES, |_, records| {
            records.iter().try_for_each(|mut record| {
                let value = record.next()?;
                record.take_many((record.code == WITH_BODY_OFFSET).into())?;
                if let Some(place) = usize::try_from(value).ok().and_then(|value| places.get_mut(value)) {
                    *place = [names.len() as u64, record.operands.len() as u64];
                    names.extend(record.operands.iter().map(|&letter| letter as u8));
                }
                Ok(())
            })
        })?;
        Ok((names, places))
    }

    fn variable(&mut self, name: &[u8], mut record: Record) -> Result<Entry> {
        let [ty, qualifiers, value, linkage, align, _section] = record.take()?;
        let [_visibility, thread_local, _unnamed, is_set_by_host] = [0; 4].map(|_| record.next_or_zero());
        let (is_constant, is_own_type) = (qualifiers & 1 != 0 && is_set_by_host == 0, qualifiers & 2 != 0);
        let (ty, space) = match is_own_type {
            true => (self.ty(ty)?, self.ir.space(qualifiers >> 2)?),
            false => (self.pointee(ty), self.ty(ty)?.element().and_then(Type::space).unwrap_or(Space::GENERIC)),
        };
        let home = self.ir.declare_variable(name, space, binding(linkage), value != 0)?;
        let header = VariableHeader { ty, align: alignment(align), is_constant, is_thread_local: thread_local != 0 };
        self.ir.schedule_variable(home, header, record.loc, value.checked_sub(1).map(Written));
        Ok(if let Home::Symbol(symbol) = home { Entry::Symbol(symbol) } else { Entry::Message(space) })
    }

    /// `None` for an intrinsic. A definition takes the next of `bodies`.
    fn function(
        &mut self,
        name: &[u8],
        mut record: Record,
        bodies: &mut impl Iterator<Item = Block>,
    ) -> Result<Option<Symbol>> {
        let [ty, convention, is_declaration, linkage, attributes] = record.take()?;
        if is_declaration != 0 && is_intrinsic(name) {
            return Ok(None);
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
        if is_declaration == 0 {
            let Some(body) = bodies.next() else { bail!(record.loc, "the body is missing") };
            self.ir.module.decls.extents.push((body.extent(), symbol));
            self.bodies.insert(symbol, body);
        }
        Ok(Some(symbol))
    }

    fn alias(&mut self, name: &[u8], mut record: Record) -> Result<Entry> {
        let [_type, _space, target, linkage] = record.take()?;
        let symbol = self.ir.declare_alias(name, binding(linkage))?;
        symbol.inspect(|&symbol| self.ir.schedule_alias(symbol, Written(target)));
        Ok(symbol.filter(|_| binding(linkage).is_replaceable()).map_or(Entry::Alias(target), Entry::Symbol))
    }
}
