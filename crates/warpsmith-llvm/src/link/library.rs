//! A library, and as much of it as has been read.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Declarations, Error, Function, Linkage, Loc, Module, Result, Symbol, SymbolData, ensure};

use crate::Options;

/// Keeps its symbols and the bodies that were asked for, so that linking the same functions again reads nothing.
pub struct Library {
    input: Arc<Vec<u8>>,
    /// Those that `module` was read with, which name the bodies. `None` before it is read.
    options: Option<Options>,
    module: Module,
    exports: FxHashMap<String, Symbol>,
    /// In the module that it was last linked into, locations from here on lie in this library.
    pub(super) start: Loc,
}

impl Library {
    pub fn new(input: Arc<Vec<u8>>) -> Self {
        Self { input, options: None, module: Module::default(), exports: FxHashMap::default(), start: Loc(u32::MAX) }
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
        self.exports.get(name).map(|&symbol| (symbol, &self.module.decls.symbols[symbol]))
    }

    pub(super) fn body(&self, symbol: Symbol) -> Option<&Function> {
        let functions = &self.module.functions;
        functions.binary_search_by_key(&symbol, |func| func.symbol).ok().map(|index| &functions[index])
    }

    /// Sees to it that those of `names` that it defines are read, with all that they need. Symbols keep their numbers.
    pub(super) fn load<'n>(&mut self, options: &Options, names: impl Iterator<Item = &'n str>) -> Result<()> {
        let mut known = self.options.take();
        let asked = known.as_mut().and_then(|known| known.only.take());
        let asked = asked.filter(|_| known.as_ref() == Some(options));
        let is_unread =
            |name: &&str| self.export(name).is_some_and(|(symbol, data)| is_code(data) && self.body(symbol).is_none());
        let is_current = asked.is_some();
        let mut only = asked.unwrap_or_default();
        let is_new = |name: &&str| !is_current || is_unread(name) && !only.iter().any(|asked| asked == name);
        let new: Vec<String> = names.filter(is_new).map(String::from).collect();
        let is_complete = is_current && new.is_empty();
        only.extend(new);
        let options = Options { only: Some(only), ..options.clone() };
        if !is_complete {
            self.read(&options).map_err(|error| Error::new(self.relocate(error.loc()), error.message()))?;
        }
        self.options = Some(options);
        Ok(())
    }

    fn read(&mut self, options: &Options) -> Result<()> {
        crate::read_bodies(&self.input, options, &mut self.module)?;
        self.exports.clear();
        for (symbol, data) in &self.module.decls.symbols {
            let runs_itself = |key| data.function().is_some_and(|it| it.is_kernel && it.attribute(key).is_some());
            let is_passive = !runs_itself("device-init") && !runs_itself("device-fini");
            ensure!(is_passive, data.loc, "a library cannot have global constructors or destructors");
            if !matches!(data.linkage, Linkage::Imported | Linkage::Internal) {
                self.exports.insert(data.name.clone(), symbol);
            }
        }
        Ok(())
    }
}

/// A function whose header is refused has been left as a variable with no size.
fn is_code(data: &SymbolData) -> bool {
    data.variable().is_none_or(|variable| variable.size == 0)
}
