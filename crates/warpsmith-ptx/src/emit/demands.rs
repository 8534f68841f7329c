//! What the functions' text asks of the preamble: a version, and declarations.

use std::fmt::Display;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{Declarations, EntityRef, Error, IntrinsicId, Loc, Result, Symbol};

use crate::gpu::Needs;
use crate::intrinsics::Lowering;
use crate::prepare::needs_of_asm;
use crate::{Options, Version};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Unused,
    /// Named before any definition, so a function needs a declaration.
    Named,
    Defined,
    NamedThenDefined,
}

type Modes = SmallVec<[Option<u64>; 4]>;

/// What the text so far has asked for.
pub(super) struct Demands {
    pub version: Version,
    /// By symbol.
    pub usage: Vec<Usage>,
    pub is_asm_checked: Vec<bool>,
    /// For the intrinsics that have modes, by the values of those.
    pub lowerings: FxHashMap<(IntrinsicId, Modes), Arc<Lowering>>,
}

impl Demands {
    pub fn new(decls: &Declarations, options: &Options) -> Self {
        Self {
            version: options.version.unwrap_or(options.gpu.first_version()),
            usage: vec![Usage::Unused; decls.symbols.len()],
            is_asm_checked: vec![false; decls.asms.len()],
            lowerings: FxHashMap::default(),
        }
    }

    /// Adds what the text behind has asked for.
    pub fn append(&mut self, later: &Self) {
        self.version = self.version.max(later.version);
        for (symbol, usage) in later.usage.iter().enumerate().map(|(index, usage)| (Symbol::new(index), usage)) {
            if matches!(usage, Usage::Named | Usage::NamedThenDefined) {
                self.name(symbol);
            }
            if matches!(usage, Usage::Defined | Usage::NamedThenDefined) {
                self.define(symbol);
            }
        }
    }

    pub fn define(&mut self, symbol: Symbol) {
        let usage = &mut self.usage[symbol.index()];
        *usage = if *usage == Usage::Named { Usage::NamedThenDefined } else { Usage::Defined };
    }

    pub fn require(&mut self, options: &Options, needs: Needs, loc: Loc, what: impl Display) -> Result<()> {
        if let Some(shortfall) = needs.shortfall(options.gpu, options.version) {
            return Err(Error::new(loc, format!("{what} needs {shortfall}")));
        }
        self.version = self.version.max(needs.version_on(options.gpu));
        Ok(())
    }

    pub fn require_for_asm(&mut self, options: &Options, text: &[u8], loc: Loc) -> Result<()> {
        needs_of_asm(text)
            .into_iter()
            .try_for_each(|(word, needs)| self.require(options, needs, loc, format_args!("`{word}`")))
    }

    pub fn name(&mut self, symbol: Symbol) {
        let usage = &mut self.usage[symbol.index()];
        if *usage == Usage::Unused {
            *usage = Usage::Named;
        }
    }
}
