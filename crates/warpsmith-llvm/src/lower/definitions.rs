//! Which aliases, variables and bodies are read, and in what order.
//!
//! A module has all its variables read, and the bodies that they or the options name. A library has only what the
//! options name. Either goes on to all that those refer to.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use warpsmith_ir::{Error, Initializer, Loc, PrimaryMap, Result, Symbol};

use super::{Home, Lowering, Metadata, Operand, VariableHeader};
use crate::shares::Share;
use crate::types::Ty;

/// However the reader finds a constant again.
#[derive(Clone, Copy)]
pub struct Written(pub u64);

/// What has become of a symbol's definition.
#[derive(Default)]
pub struct Outcome {
    /// Nothing has asked for it.
    pub is_unread: bool,
    /// Whether its body calls `llvm.arithmetic.fence`.
    pub has_fence: bool,
    /// In a library, why it could not be read. That is no error unless it is copied.
    pub fault: Option<Error>,
}

pub type Outcomes = PrimaryMap<Symbol, Outcome>;

#[derive(Clone, Copy)]
pub(super) enum Definition {
    Body,
    /// An alias of that function.
    Forwarder(Symbol),
    /// In [`Agenda::variables`].
    Variable(u32),
}

#[derive(Clone, Copy)]
struct PendingVariable {
    home: Home,
    header: VariableHeader,
    loc: Loc,
    value: Option<Written>,
}

#[derive(Default)]
pub(super) struct Agenda {
    aliases: Vec<(Symbol, Written)>,
    variables: Vec<PendingVariable>,
    /// Variables go ahead of functions.
    wanted_variables: VecDeque<u32>,
    wanted_functions: VecDeque<(Symbol, Definition)>,
}

pub trait Definitions<'t, 'm>: Metadata<'t, 'm> {
    fn read_aliasee(&mut self, target: Written) -> Result<Operand>;

    /// `None` for a variable that starts undefined.
    fn read_initializer(&mut self, value: Written, ty: Ty) -> Result<Option<Initializer>>;

    fn read_body(&mut self, symbol: Symbol) -> Result<()>;

    /// How much of the input a body takes that is yet to be read.
    fn body_length(&self, symbol: Symbol) -> Option<usize>;

    /// Comes once every symbol is declared, and the named metadata applied.
    fn read_definitions(&mut self, share: Share) -> Result<Outcomes> {
        self.ir().finish_declarations()?;
        for (alias, target) in std::mem::take(&mut self.ir().agenda.aliases) {
            self.ir().move_to_symbol(alias);
            let result = self.read_aliasee(target).and_then(|target| self.ir().define_alias(alias, target));
            self.ir().conclude(Home::Symbol(alias), result)?;
        }
        self.ir().want_roots()?;
        if share.count > 1 {
            keep_share(self, share);
        }
        loop {
            let (home, result) = if let Some(index) = self.ir().agenda.wanted_variables.pop_front() {
                let variable = self.ir().agenda.variables[index as usize];
                (variable.home, read_variable(self, variable))
            } else if let Some((symbol, definition)) = self.ir().agenda.wanted_functions.pop_front() {
                (Home::Symbol(symbol), read_function(self, symbol, definition))
            } else {
                return self.ir().finish_module(share);
            };
            self.ir().conclude(home, result)?;
        }
    }
}

/// Drops from the agenda the bodies whose middles lie in other shares. The variables belong to the first.
fn keep_share<'t, 'm>(reader: &mut (impl Definitions<'t, 'm> + ?Sized), share: Share) {
    let mut wanted = std::mem::take(&mut reader.ir().agenda.wanted_functions);
    let length = |&(symbol, _): &(Symbol, Definition)| reader.body_length(symbol).unwrap_or(0);
    let (whole, mut start) = (1 + wanted.iter().map(length).sum::<usize>(), 0);
    wanted.retain(|body| {
        start += length(body);
        (start - length(body) / 2) / whole.div_ceil(share.count) == share.index
    });
    let ir = reader.ir();
    ir.agenda.wanted_functions = wanted;
    ir.agenda.wanted_variables.retain(|_| share.index == 0);
    // Together they do no more work than one reader may.
    ir.step_limit /= share.count;
}

fn read_variable<'t, 'm>(reader: &mut (impl Definitions<'t, 'm> + ?Sized), variable: PendingVariable) -> Result<()> {
    let (PendingVariable { home, header, loc, value }, ir) = (variable, reader.ir());
    ir.leave_bodies();
    (ir.b.loc, ir.is_listing_used) = (loc, matches!(home, Home::Used));
    let initializer = value.map_or(Ok(None), |value| reader.read_initializer(value, header.ty));
    let ir = reader.ir();
    (ir.b.loc, ir.is_listing_used) = (loc, false);
    ir.define_variable(home, header, initializer?)
}

fn read_function<'t, 'm>(
    reader: &mut (impl Definitions<'t, 'm> + ?Sized),
    symbol: Symbol,
    definition: Definition,
) -> Result<()> {
    let ir = reader.ir();
    ir.move_to_symbol(symbol);
    match (&ir.globals[symbol].refusal, definition) {
        (Some(refusal), _) => Err(refusal.clone()),
        (None, Definition::Forwarder(target)) => ir.build_forwarder(symbol, target),
        (None, Definition::Body | Definition::Variable(_)) => reader.read_body(symbol),
    }
}

impl Lowering<'_> {
    fn move_to_symbol(&mut self, symbol: Symbol) {
        self.b.loc = self.module.decls.symbols[symbol].loc;
    }

    pub fn schedule_alias(&mut self, alias: Symbol, target: Written) {
        self.agenda.aliases.push((alias, target));
    }

    pub fn schedule_variable(&mut self, home: Home, header: VariableHeader, loc: Loc, value: Option<Written>) {
        let index = self.agenda.variables.len() as u32;
        self.agenda.variables.push(PendingVariable { home, header, loc, value });
        match home {
            Home::Nowhere => {}
            Home::Symbol(symbol) if self.options.is_library() => {
                self.globals[symbol].dormant = Some(Definition::Variable(index));
            }
            _ => self.agenda.wanted_variables.push_back(index),
        }
    }

    #[inline]
    pub(super) fn want(&mut self, symbol: Symbol) -> Result<()> {
        self.finish_declaration(symbol)?;
        match self.globals[symbol].dormant.take() {
            Some(Definition::Variable(index)) => self.agenda.wanted_variables.push_back(index),
            Some(definition) => self.agenda.wanted_functions.push_back((symbol, definition)),
            None => {}
        }
        Ok(())
    }

    /// Asks for what the options name, or else for all.
    fn want_roots(&mut self) -> Result<()> {
        let names: Option<FxHashSet<&String>> = self.options.only.as_ref().map(|names| names.iter().collect());
        for symbol in self.globals.keys() {
            if names.as_ref().is_none_or(|names| names.contains(&self.module.decls.symbols[symbol].name)) {
                self.want(symbol)?;
            }
        }
        Ok(())
    }

    /// A library goes on after a faulty definition, as the linker may choose another or need none.
    fn conclude(&mut self, home: Home, result: Result<()>) -> Result<()> {
        match (home, result) {
            (Home::Symbol(_) | Home::Used, Err(fault)) if self.options.is_library() => {
                self.spend(fault.message().len())?;
                if let Home::Symbol(symbol) = home {
                    self.globals[symbol].outcome.fault = Some(fault);
                }
                Ok(())
            }
            (_, result) => result,
        }
    }

    fn finish_module(&mut self, share: Share) -> Result<Outcomes> {
        if share.index == 0 {
            self.build_structor_kernels()?;
        }
        self.module.functions.sort_by_key(|func| func.symbol);
        let globals = self.globals.values_mut();
        Ok(globals.map(|it| Outcome { is_unread: it.dormant.is_some(), ..std::mem::take(&mut it.outcome) }).collect())
    }
}
