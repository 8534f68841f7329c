//! A GPU compiler from LLVM IR to PTX, with no LLVM.
