//! A GPU compiler from LLVM IR to PTX and to AMD code objects, with no LLVM.
//!
//! This crate is the public interface. It joins a reader to a back end, and holds no compiler logic of its own.
//!
//! ```
//! use warpsmith::{Compiler, Options, Target};
//!
//! let ir = b"define ptx_kernel void @clear(ptr %out) {
//!              store i32 0, ptr %out
//!              ret void
//!            }";
//! let target: Target = "sm_90".parse()?;
//! let output = Compiler::new().compile(ir, &target, &Options::default())?;
//! assert!(output.text().contains("st.global.u32"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiler;
mod error;
mod library;
mod options;

pub use compiler::{Compiler, Output};
pub use error::{Error, Location};
pub use library::Library;
pub use options::{AmdTarget, Contraction, Emit, FloatOptions, Gpu, Options, Target};
pub use warpsmith_amdgpu::Gpu as AmdGpu;
pub use warpsmith_ir::SourcePlace;
pub use warpsmith_ptx::{Division, Gpu as NvidiaGpu, Version as PtxVersion};
pub use warpsmith_sim as sim;
