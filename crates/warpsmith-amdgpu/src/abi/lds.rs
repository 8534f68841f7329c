//! The addresses of variables in the local data share.
//!
//! Those that called functions use come first, and at one address in all kernels that reach them. A kernel's own follow,
//! and then the part whose size the launch gives, at which every array without a size starts.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Align, Declarations, Result, Symbol, Variable, ensure};

use super::plan::{Needs, Plan};

/// Of any GPU. Each kernel is checked against its own.
const MOST_BYTES: u64 = 160 << 10;

#[derive(Clone, Default)]
pub(crate) struct Lds {
    addresses: FxHashMap<Symbol, u32>,
    /// Up to the dynamic part.
    pub size: u32,
    /// Of the dynamic part, if it is used.
    pub dynamic_align: Option<Align>,
}

impl Lds {
    /// Adds variables behind those that are there.
    pub fn extend(&mut self, decls: &Declarations, symbols: &[Symbol]) -> Result<()> {
        let variable =
            |symbol: Symbol| -> &Variable { decls.symbols[symbol].variable().expect("it is in shared memory") };
        let mut symbols = symbols.to_vec();
        symbols.sort_unstable_by_key(|&symbol| (Reverse(variable(symbol).align), symbol));
        for symbol in symbols {
            let (Variable { size, align, initializer, .. }, data) = (variable(symbol), &decls.symbols[symbol]);
            ensure!(
                initializer.is_none(),
                data.loc,
                "the shared variable `{}` cannot have an initial value",
                data.name
            );
            if *size == 0 {
                self.dynamic_align = self.dynamic_align.max(Some(*align));
            } else if !self.addresses.contains_key(&symbol) {
                let address = u64::from(self.size).next_multiple_of(align.bytes());
                ensure!(
                    address + size <= MOST_BYTES,
                    data.loc,
                    "with `{}`, there is more shared memory than any GPU has",
                    data.name
                );
                self.addresses.insert(symbol, address as u32);
                self.size = (address + size) as u32;
            }
        }
        Ok(())
    }

    /// Lets the dynamic part, if there is one, start at `least` or later.
    pub fn close(&mut self, least: u32) {
        if let Some(align) = self.dynamic_align {
            self.size = self.size.max(least).next_multiple_of(align.bytes().min(MOST_BYTES.next_power_of_two()) as u32);
        }
    }

    pub fn address(&self, symbol: Symbol) -> u32 {
        self.addresses.get(&symbol).copied().unwrap_or(self.size)
    }
}

impl Plan {
    /// Each gets one address, which is free in all the kernels that may reach it.
    pub(super) fn place_variables_of_callees(
        &mut self,
        decls: &Declarations,
        kernels: &[usize],
        others: &[usize],
    ) -> Result<()> {
        let (mut uses, mut visitor) = (Vec::new(), vec![None; self.needs.len()]);
        let is_any_used = others.iter().any(|&index| !self.needs[index].shared_variables.is_empty());
        for &kernel in kernels.iter().filter(|_| is_any_used) {
            let needs = &self.needs[kernel];
            let mut pending = if needs.calls_unknown { others.to_vec() } else { needs.callees.clone() };
            while let Some(callee) = pending.pop() {
                if visitor[callee].replace(kernel) != Some(kernel) {
                    uses.extend(self.needs[callee].shared_variables.iter().map(|&symbol| (symbol, kernel)));
                    pending.extend(&self.needs[callee].callees);
                }
            }
        }
        uses.sort_unstable();
        uses.dedup();
        for users in uses.chunk_by(|a, b| a.0 == b.0) {
            let start = users.iter().map(|&(_, kernel)| self.needs[kernel].lds.size).max().unwrap_or(0);
            for &(symbol, kernel) in users {
                self.needs[kernel].lds.size = start;
                self.needs[kernel].lds.extend(decls, &[symbol])?;
            }
            self.common.lds.size = start;
            self.common.lds.extend(decls, &[users[0].0])?;
        }
        Ok(())
    }

    pub(super) fn place_shared_variables(&mut self, decls: &Declarations, kernels: &[usize]) -> Result<()> {
        let has_calls = |needs: &Needs| needs.calls_unknown || !needs.callees.is_empty();
        let mut widest = self.common.lds.clone();
        for &index in kernels {
            let needs = &mut self.needs[index];
            needs.lds.extend(decls, &needs.shared_variables)?;
            if has_calls(needs) && widest.dynamic_align.is_some() {
                widest.size = widest.size.max(needs.lds.size);
                widest.dynamic_align = widest.dynamic_align.max(needs.lds.dynamic_align);
            }
        }
        // A called function cannot tell which kernel runs, so the dynamic part starts at one address in all that call.
        widest.close(0);
        for &index in kernels {
            let needs = &mut self.needs[index];
            needs.lds.close(if has_calls(needs) && widest.dynamic_align.is_some() { widest.size } else { 0 });
        }
        self.common.lds = widest;
        Ok(())
    }
}
