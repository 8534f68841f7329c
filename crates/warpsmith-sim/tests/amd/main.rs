//! The AMD simulator, on code objects that are assembled here.

mod arithmetic;
mod cycles;
mod hazards;
mod kernel;
mod lanes;
mod loading;
mod memory;
mod waits;
