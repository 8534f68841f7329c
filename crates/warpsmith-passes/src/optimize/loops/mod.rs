//! Passes over natural loops. Unlike a back end's, they take any control flow, and leave irreducible cycles alone.

mod hoist;
mod nest;
mod rotate;
mod strength;
mod unroll;

pub(super) use hoist::hoist_invariants;
pub(super) use nest::Nest;
pub(super) use rotate::rotate_loops;
pub(super) use strength::reduce_strength;
pub(super) use unroll::Unroller;
