//! Runs GPU kernels, with or without a GPU.
//!
//! This crate owns what a launch is, the memory that a kernel sees and the faults that it can commit. PTX and IR are
//! each decoded once into the operations of one machine, which executes them a warp at a time. [`CodeObject`]
//! executes the encoded instructions of AMD GPUs on the same memory. [`cuda`] sends the
//! same launch to a real GPU.
//!
//! It is the compiler's witness, so it must not know the passes or the back ends, nor borrow their arithmetic.
//!
//! ```
//! use warpsmith_sim::{Arg, Launch, Program};
//!
//! let program = Program::from_ptx(
//!     ".version 7.0 .target sm_80 .address_size 64
//!      .entry count(.param .u64 total) {
//!          .reg .b64 %rd;
//!          ld.param.u64 %rd, [total];
//!          red.global.add.u32 [%rd], 1;
//!      }",
//! )?;
//! let mut total = [0; 4];
//! program.run(&Launch::new("count", [3, 1, 1], [50, 1, 1]), &mut [Arg::Buffer(&mut total)])?;
//! assert_eq!(u32::from_le_bytes(total), 150);
//! # Ok::<(), warpsmith_sim::Error>(())
//! ```

mod amd;
mod arith;
pub mod cuda;
mod error;
mod executable;
mod ir;
mod launch;
mod machine;
mod memory;
mod ptx;
mod stats;

pub use amd::CodeObject;
pub use error::{Error, Fault, FaultKind, Location};
pub use executable::Executable;
pub use launch::{Arg, Dim3, Launch, Parameter, ParameterKind, Place, Pointer, Progress, Signature};
pub use machine::Program;
pub use memory::Space;
pub use stats::{Kind, Stats, Traffic};
