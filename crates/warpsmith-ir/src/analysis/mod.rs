//! Facts about a function. Each is computed on demand, and is stale once the function changes.

mod dominators;
mod known_bits;
mod loops;
mod origins;
mod position_sets;
mod uniformity;
mod uses;

pub use dominators::Dominators;
pub use known_bits::{known_zeros, pointer_align};
pub use loops::Loops;
pub use origins::{Origin, Origins, derived_from};
pub use uniformity::{Passage, Uniformity, Variance};
pub use uses::UseCounts;
