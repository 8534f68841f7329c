//! Arithmetic on bit patterns, shared by every engine. Nothing here knows an instruction's spelling.

mod exact;
pub mod exchange;
mod float;
pub mod integer;
mod lanes;
pub mod matrix;

pub use exact::Rounding;
pub use float::{Float, Relation};
pub use integer::{Int, low_bits};
pub use lanes::{Lanes, Row, WARP_SIZE};
