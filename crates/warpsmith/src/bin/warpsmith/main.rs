//! The `warpsmith` command.

mod compile;
mod files;
mod llc;
mod run;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A GPU compiler from LLVM IR to PTX, with no LLVM.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compile(compile::Args),
    Run(run::Args),
    /// Compile with llc's flags. The same happens through a link named `llc`
    #[command(disable_help_flag = true)]
    Llc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<OsString>,
    },
}

/// Whether the program was called through a link such as `llc` or `llc-22`.
fn is_called_llc() -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    Path::new(&program).file_stem().is_some_and(|stem| stem.to_string_lossy().split('-').next() == Some("llc"))
}

fn main() -> ExitCode {
    let command = if is_called_llc() {
        Command::Llc { flags: std::env::args_os().skip(1).collect() }
    } else {
        Cli::parse().command
    };
    let outcome = match command {
        Command::Compile(args) => compile::main(args),
        Command::Run(args) => run::main(args),
        Command::Llc { flags } => llc::main(flags),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
