//! Tests of the instruction set. Those in `llvm` need LLVM's tools and run only with `--ignored`.

mod descriptor;
mod llvm;
mod round_trip;
mod rules;
mod samples;
