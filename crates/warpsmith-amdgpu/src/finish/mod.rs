//! The passes over code whose registers are physical.

mod branches;
mod dependencies;
mod dual;
mod hazards;
mod lower;
mod prologue;
mod spills;
mod waits;

pub(crate) use branches::{relax_branches, tidy_branches};
pub(crate) use dependencies::{await_scalar_writes, loses_scalar_writes};
pub(crate) use dual::pair_instructions;
pub(crate) use hazards::separate_hazards;
pub(crate) use lower::lower;
pub(crate) use waits::insert_waits;
