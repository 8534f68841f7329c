//! Finds the lines that name a symbol, in files and trees, and lists them.
//!
//! ripgrep's libraries walk and read the files. This crate knows nothing of the compiler.

mod listing;
mod search;
mod symbol;

pub use listing::{Layout, write_json};
pub use search::{File, Findings, Line, search};
pub use symbol::{InvalidSymbol, Symbol};
