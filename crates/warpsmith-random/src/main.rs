//! Checks a range of seeds, and prints each failure with its kernel shrunk.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use warpsmith::Compiler;
use warpsmith_random::{Kernel, check, compile, optimize_and_compile, shrink};

/// Check compiled random kernels against the interpreter
#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to check
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The GPU, such as gfx942 [default: one of NVIDIA's for each seed]
    #[arg(long, conflicts_with = "llc")]
    gpu: Option<String>,
    /// Run the optimiser first
    #[arg(long, conflicts_with = "llc")]
    optimize: bool,
    /// Go on after a failure, and shrink nothing
    #[arg(long)]
    keep_going: bool,
    /// Print the first kernel instead
    #[arg(long)]
    print: bool,
    /// Check this llc's code instead, which tests the reader and the interpreter
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
}

fn compile_with_llc(llc: &Path, kernel: &Kernel) -> std::io::Result<Result<Vec<u8>, String>> {
    let mut command = Command::new(llc);
    command.args([&format!("-mcpu={}", kernel.gpu), "-mattr=+ptx87"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    child.stdin.take().expect("it was piped").write_all(kernel.text.as_bytes())?;
    let output = child.wait_with_output()?;
    Ok(if output.status.success() { Ok(output.stdout) } else { Err("llc refused".into()) })
}

fn main() -> ExitCode {
    let (args, mut compiler) = (Args::parse(), Compiler::new());
    let gpu = args.gpu.clone().map(|name| &*name.leak());
    if args.print {
        print!("{}", Kernel::generate_for(args.seed, gpu).text);
        return ExitCode::SUCCESS;
    }
    let mut compile = |kernel: &Kernel| match &args.llc {
        Some(llc) => compile_with_llc(llc, kernel).unwrap_or_else(|error| Err(format!("cannot run llc: {error}"))),
        None if args.optimize => optimize_and_compile(&mut compiler, kernel),
        None => compile(&mut compiler, kernel),
    };
    let mut failed = 0;
    for seed in (args.seed..).take(args.count as usize) {
        let kernel = Kernel::generate_for(seed, gpu);
        let Err(problem) = check(&kernel, &mut compile) else { continue };
        println!("; seed {seed}: {problem}");
        if !args.keep_going {
            print!("{}", shrink(kernel, &problem, &mut compile).text);
            return ExitCode::FAILURE;
        }
        failed += 1;
    }
    println!("{} passed, {failed} failed", args.count - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
