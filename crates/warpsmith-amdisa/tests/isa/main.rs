//! Tests of the instruction set. Those in `llvm` need LLVM's tools and run only with `--ignored`.

mod llvm;
mod round_trip;
mod samples;
