//! Seeded random kernels, to set compiled code against the interpreter.
//!
//! A kernel has no undefined behaviour and no races, and never lets the bits of a NaN be seen, so it has one right
//! result. This crate knows the compiler only through its public interface.

mod control;
mod expressions;
mod kernel;
mod memory;
mod threads;
mod types;
mod writer;

use std::fmt;
use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind};

use warpsmith::sim::{Arg, CodeObject, Error, Launch, Program, Stats};
use warpsmith::{Compiler, Emit, Options, Target};

pub use self::kernel::{AmdModes, Kernel};
pub use self::threads::Vendor;

/// Turns a kernel into PTX or a code object, or says why not.
pub type Compile<'c> = dyn FnMut(&Kernel) -> Result<Vec<u8>, String> + 'c;

/// warpsmith, for the GPU and at the level that the kernel's seed chose.
pub fn compile(compiler: &mut Compiler, kernel: &Kernel) -> Result<Vec<u8>, String> {
    compile_with(compiler, kernel, Options::default())
}

/// Likewise, behind the optimiser.
pub fn optimize_and_compile(compiler: &mut Compiler, kernel: &Kernel) -> Result<Vec<u8>, String> {
    let mut options = Options::default();
    options.optimize = true;
    compile_with(compiler, kernel, options)
}

fn compile_with(compiler: &mut Compiler, kernel: &Kernel, mut options: Options) -> Result<Vec<u8>, String> {
    let mut target: Target = kernel.gpu.parse().map_err(|error| format!("{error}"))?;
    if kernel.vendor == Vendor::Amd {
        let AmdModes { has_wide_waves, cu_mode, spills_to_memory } = kernel.modes;
        (target.amd.wave_size, target.amd.cu_mode) = (has_wide_waves.then_some(64), cu_mode);
        options.spill_scalars_to_memory = spills_to_memory;
    }
    options.unoptimized = kernel.is_unoptimized;
    options.emit = if kernel.vendor == Vendor::Amd { Emit::Object } else { Emit::Assembly };
    let outcome = catch_unwind(AssertUnwindSafe(|| compiler.compile(kernel.text.as_bytes(), &target, &options)));
    Ok(outcome.map_err(|_| "it panicked")?.map_err(|error| error.to_string())?.bytes)
}

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    Interpreter(String),
    Compiler(String),
    Simulator(String),
    Output { offset: usize, expected: u8, found: u8 },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interpreter(error) => write!(f, "the interpreter failed: {error}"),
            Self::Compiler(error) => write!(f, "the compiler failed: {error}"),
            Self::Simulator(error) => write!(f, "the compiled code failed: {error}"),
            Self::Output { offset, expected, found } => {
                write!(f, "byte {offset} of the output is {found}, not {expected}")
            }
        }
    }
}

/// Runs the kernel both ways.
pub fn check(kernel: &Kernel, compile: &mut Compile) -> Result<(), Failure> {
    let program = Program::from_llvm(threads::for_interpreter(&kernel.text));
    let interpreted = run(kernel, |launch, args| program?.run(launch, args));
    let expected = interpreted.map_err(|error| Failure::Interpreter(error.to_string()))?;
    let code = compile(kernel).map_err(Failure::Compiler)?;
    let simulated = run(kernel, |launch, args| match kernel.vendor {
        Vendor::Amd => CodeObject::from_bytes(&code)?.run(launch, args),
        Vendor::Nvidia => Program::from_ptx(&String::from_utf8_lossy(&code))?.run(launch, args),
    });
    let found = simulated.map_err(|error| Failure::Simulator(error.to_string()))?;
    match expected.iter().zip(&found).position(|(expected, found)| expected != found) {
        Some(offset) => Err(Failure::Output { offset, expected: expected[offset], found: found[offset] }),
        None => Ok(()),
    }
}

fn run(kernel: &Kernel, start: impl FnOnce(&Launch, &mut [Arg]) -> Result<Stats, Error>) -> Result<Vec<u8>, Error> {
    let (mut input, mut output) = (kernel.input(), vec![0; kernel.output_bytes()]);
    let launch = Launch::new("random", [kernel::GROUPS, 1, 1], [kernel.threads, 1, 1]);
    start(&launch, &mut [Arg::Buffer(&mut input), Arg::Buffer(&mut output)])?;
    Ok(output)
}

/// Leaves out one statement after another, for as long as the kernel still fails in the same way.
pub fn shrink(mut kernel: Kernel, failure: &Failure, compile: &mut Compile) -> Kernel {
    let mut still_fails =
        |kernel: &Kernel| check(kernel, compile).is_err_and(|it| discriminant(&it) == discriminant(failure));
    loop {
        let size = kernel.statements.len();
        for statement in kernel.statements.clone() {
            if let Some(smaller) = kernel.without(statement).filter(&mut still_fails) {
                kernel = smaller;
            }
        }
        if kernel.statements.len() == size {
            return kernel;
        }
    }
}
