//! The passes that only PTX needs.

mod asm;
mod bounds;
mod parameters;
mod reflect;
mod select;
mod wide_accesses;

pub(crate) use asm::{fit_asm_operands, is_immediate, needs_of_asm};
pub(crate) use bounds::bound_special_registers;
pub(crate) use parameters::{pass_byval_in_words, place_parameters};
pub(crate) use reflect::fold_reflect;
pub(crate) use select::select;
pub(crate) use wide_accesses::join_wide_accesses;
