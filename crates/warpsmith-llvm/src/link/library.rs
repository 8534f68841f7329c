//! A library, and as much of it as has been read.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use warpsmith_ir::{Declarations, Error, Function, Linkage, Loc, Module, Result, Symbol, SymbolData, ensure};

use crate::Options;
use crate::lower::Outcomes;

/// Keeps its symbols and the bodies that were asked for, so that linking the same functions again reads nothing.
pub struct Library {
    input: Arc<Vec<u8>>,
    /// Those that `module` was read with. `None` before it is read.
    options: Option<Options>,
    /// The names whose definitions it was read for.
    asked: Vec<String>,
    module: Module,
    outcomes: Outcomes,
    /// In the order of their names' hashes, which saves copying the names.
    exports: Vec<(u64, Symbol)>,
    /// In the module that it was last linked into, locations from here on lie in this library.
    pub(super) start: Loc,
}

impl Library {
    pub fn new(input: Arc<Vec<u8>>) -> Self {
        Self {
            input,
            options: None,
            asked: Vec::new(),
            module: Module::default(),
            outcomes: Outcomes::new(),
            exports: Vec::new(),
            start: Loc(u32::MAX),
        }
    }

    pub fn input(&self) -> &Arc<Vec<u8>> {
        &self.input
    }

    pub fn decls(&self) -> &Declarations {
        &self.module.decls
    }

    /// The place in this library's input of a location in the linked module.
    pub fn locate(&self, loc: Loc) -> Option<Loc> {
        loc.0.checked_sub(self.start.0).filter(|&offset| offset as usize <= self.input.len()).map(Loc)
    }

    pub(super) fn relocate(&self, loc: Loc) -> Loc {
        Loc(self.start.0 + loc.0)
    }

    pub(super) fn export(&self, name: &str) -> Option<(Symbol, &SymbolData)> {
        let hash = FxBuildHasher.hash_one(name);
        let from_here = &self.exports[self.exports.partition_point(|&(other, _)| other < hash)..];
        let candidates = from_here.iter().take_while(|&&(other, _)| other == hash);
        candidates.map(|&(_, symbol)| (symbol, &self.module.decls.symbols[symbol])).find(|(_, data)| data.name == name)
    }

    pub(super) fn body(&self, symbol: Symbol) -> Option<&Function> {
        let functions = &self.module.functions;
        functions.binary_search_by_key(&symbol, |func| func.symbol).ok().map(|index| &functions[index])
    }

    /// Fails if the symbol's definition could not be read.
    pub(super) fn check(&self, symbol: Symbol) -> Result<()> {
        self.outcomes[symbol].fault.as_ref().map_or(Ok(()), |fault| Err(self.relocated(fault)))
    }

    pub(super) fn has_fence(&self, symbol: Symbol) -> bool {
        self.outcomes[symbol].has_fence
    }

    fn relocated(&self, error: &Error) -> Error {
        Error::new(self.relocate(error.loc()), error.message())
    }

    /// Sees to it that those of `names` that it defines are read, with all that they need. Symbols keep their numbers.
    pub(super) fn load<'n>(&mut self, options: &Options, names: impl Iterator<Item = &'n str>) -> Result<()> {
        let is_indexed = self.options.as_ref() == Some(options);
        let is_unread = |name: &&str| self.export(name).is_some_and(|(symbol, _)| self.outcomes[symbol].is_unread);
        let new: Vec<String> = names.filter(|name| !is_indexed || is_unread(name)).map(String::from).collect();
        if !is_indexed {
            self.asked.clear();
        } else if new.is_empty() {
            return Ok(());
        }
        self.asked.extend(new);
        self.options = None;
        let selection = Options { only: Some(self.asked.clone()), ..options.clone() };
        let outcomes = crate::read_bodies(&self.input, &selection, &mut self.module);
        self.outcomes = outcomes.map_err(|error| self.relocated(&error))?;
        if !is_indexed {
            self.index().map_err(|error| self.relocated(&error))?;
        }
        self.options = Some(options.clone());
        Ok(())
    }

    fn index(&mut self) -> Result<()> {
        self.exports.clear();
        self.exports.reserve(self.module.decls.symbols.len());
        for (symbol, data) in &self.module.decls.symbols {
            let runs_itself = |key| data.function().is_some_and(|it| it.is_kernel && it.attribute(key).is_some());
            let is_passive = !runs_itself("device-init") && !runs_itself("device-fini");
            ensure!(is_passive, data.loc, "a library cannot have global constructors or destructors");
            if !matches!(data.linkage, Linkage::Imported | Linkage::Internal) {
                self.exports.push((FxBuildHasher.hash_one(&data.name), symbol));
            }
        }
        self.exports.sort_unstable();
        Ok(())
    }
}
