//! Passes over the IR that only this back end needs.

mod facts;
mod order;
mod parameters;
mod spaces;

pub(crate) use facts::{align_shared_variables, bound_item_ids, mark_unwritten_loads, mark_volatile_buffer_accesses};
pub(crate) use order::order_crowded_blocks;
pub(crate) use parameters::{place_parameters, prepare_calls};
pub(crate) use spaces::{retype_resources, route_generic_accesses, widen_rare_pointers};
