//! A GPU compiler from LLVM IR to PTX, with no LLVM.

pub use warpsmith_sim as sim;
