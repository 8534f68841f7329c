//! A GPU compiler from LLVM IR to PTX and to AMD code objects, with no LLVM.
//!
//! A [`Compiler`] takes text or bitcode, a [`Target`] and [`Options`], and gives an [`Output`] or an [`Error`].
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
//! # Ok::<(), warpsmith::Error>(())
//! ```
//!
//! # Errors
//!
//! Whatever is wrong with the input, or is not supported, is an [`Error`] with its place. The compiler stays usable.
//!
//! ```
//! # use warpsmith::{Compiler, Options};
//! let ir = b"define void @f() {\n  ret i32 0\n}";
//! let error = Compiler::new().compile(ir, &"gfx942".parse()?, &Options::default()).unwrap_err();
//! assert_eq!(error.to_string(), "2:3: expected `void`, found `i32`");
//! assert_eq!(error.location.unwrap().line, 2);
//! # Ok::<(), warpsmith::Error>(())
//! ```
//!
//! # Threads
//!
//! Compilers share nothing, so give each thread its own. Targets, options and [libraries](Library) can be shared.
//!
//! ```
//! # use warpsmith::{Compiler, Options, Target};
//! let (target, options): (Target, _) = ("sm_90".parse()?, Options::default());
//! let compile = |ir: &str| Compiler::new().compile(ir.as_bytes(), &target, &options);
//! let [first, second] = std::thread::scope(|scope| {
//!     let modules = ["define void @f() { ret void }", "define void @g() { ret void }"];
//!     modules.map(|ir| scope.spawn(move || compile(ir))).map(|thread| thread.join().unwrap())
//! });
//! assert!(first?.text().contains(".func f") && second?.text().contains(".func g"));
//! # Ok::<(), warpsmith::Error>(())
//! ```
//!
//! # More
//!
//! [`Settings`] takes options by name, [`report`] tells what a kernel costs, and [`sim`] runs one without a GPU. The
//! default feature `cli` is the `warpsmith` command: a library that turns it off builds without its dependencies.

// This crate joins a reader to a back end, and holds no compiler logic of its own.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compiler;
mod error;
mod library;
mod options;
pub mod report;
mod settings;
#[cfg(feature = "cli")]
mod snippet;

pub use compiler::{Compiler, Output};
pub use error::{Error, Location};
pub use library::Library;
pub use options::{AmdTarget, Contraction, Emit, FloatOptions, Gpu, Options, Target};
pub use settings::Settings;
pub use warpsmith_amdgpu::Gpu as AmdGpu;
pub use warpsmith_ir::SourcePlace;
pub use warpsmith_ptx::{Division, Gpu as NvidiaGpu, Version as PtxVersion};
pub use warpsmith_sim as sim;
