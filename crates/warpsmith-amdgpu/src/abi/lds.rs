//! The addresses of variables in the local data share.
//!
//! Those that called functions use come first, and at one address in all kernels that reach them. A kernel's own follow,
//! and then the part whose size the launch gives, at which every array without a size starts.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Align, Declarations, Result, Symbol, Variable, ensure};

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
