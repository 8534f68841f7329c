//! Facts about a function. Each is computed on demand, and is stale once the function changes.

mod dominators;
mod known_bits;
mod origins;
mod uses;

pub use dominators::Dominators;
pub use known_bits::{known_zeros, pointer_align};
pub use origins::{Origin, Origins, derived_from};
pub use uses::UseCounts;
