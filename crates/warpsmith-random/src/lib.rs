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

use std::panic::{AssertUnwindSafe, catch_unwind};

use warpsmith::sim::{Arg, Launch, Program};
use warpsmith::{Compiler, Options, Target};

pub use self::kernel::Kernel;

/// Turns a kernel into PTX, or says why not.
pub type Compile<'c> = dyn FnMut(&Kernel) -> Result<String, String> + 'c;

/// warpsmith, for the GPU and at the level that the kernel's seed chose.
pub fn compile(compiler: &mut Compiler, kernel: &Kernel) -> Result<String, String> {
    let target: Target = kernel.gpu.parse().map_err(|error| format!("{error}"))?;
    let mut options = Options::default();
    options.unoptimized = kernel.is_unoptimized;
    let outcome = catch_unwind(AssertUnwindSafe(|| compiler.compile(kernel.text.as_bytes(), &target, &options)));
    Ok(outcome
        .map_err(|_| "the compiler panicked")?
        .map_err(|error| format!("the compiler refused: {error}"))?
        .text()
        .into_owned())
}

/// Runs the kernel both ways, and says how they differ.
pub fn check(kernel: &Kernel, compile: &mut Compile) -> Result<(), String> {
    let interpreted = Program::from_llvm(&kernel.text).and_then(|program| run(kernel, &program));
    let expected = interpreted.map_err(|error| format!("the interpreter failed: {error}"))?;
    let simulated = Program::from_ptx(&compile(kernel)?).and_then(|program| run(kernel, &program));
    let found = simulated.map_err(|error| format!("the compiled code failed: {error}"))?;
    match expected.iter().zip(&found).position(|(expected, found)| expected != found) {
        Some(at) => Err(format!("byte {at} of the output is {:#04x}, not {:#04x}", found[at], expected[at])),
        None => Ok(()),
    }
}

fn run(kernel: &Kernel, program: &Program) -> Result<Vec<u8>, warpsmith::sim::Error> {
    let (mut input, mut output) = (kernel.input(), vec![0; kernel.output_bytes()]);
    let launch = Launch::new("random", [kernel::GROUPS, 1, 1], [kernel.threads, 1, 1]);
    program.run(&launch, &mut [Arg::Buffer(&mut input), Arg::Buffer(&mut output)])?;
    Ok(output)
}

/// Leaves out one statement after another, for as long as the kernel still fails.
pub fn shrink(mut kernel: Kernel, compile: &mut Compile) -> Kernel {
    loop {
        let size = kernel.statements.len();
        for statement in kernel.statements.clone() {
            if let Some(smaller) = kernel.without(statement).filter(|smaller| check(smaller, compile).is_err()) {
                kernel = smaller;
            }
        }
        if kernel.statements.len() == size {
            return kernel;
        }
    }
}
