//! The SSA representation that every reader builds, every pass edits and every back end consumes.
//!
//! Owns the data structures, the folding [`Builder`], the verifier, the printer and the analyses.
//! It knows neither LLVM's syntax nor any GPU.
//!
//! Every value is a scalar or a packed pair of 16-bit floats. What LLVM holds in a vector or an aggregate is a list of
//! values here, so an instruction may have many operands and many results.

pub mod analysis;
mod atomic;
mod builder;
mod cfg;
mod error;
mod fold;
mod function;
mod lines;
mod module;
mod op;
mod parallel;
mod place;
mod print;
pub mod profile;
mod spelling;
mod types;
mod verify;

pub use builder::{Builder, Operand};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use error::{Error, Loc, Result};
pub use function::{Block, Function, Inst, Slot, SlotData, Unroll, Value, ValueList, ValueRange};
pub use lines::{FileId, LineCursor, SourceFile, SourceLine, SourceLines, SourcePlace};
pub use module::*;
pub use op::*;
pub use parallel::{in_parallel, in_parallel_with};
pub use place::Place;
pub use spelling::did_you_mean;
pub use types::{Align, PointerWidths, Space, Type};
pub use verify::{verify, verify_dominance};
