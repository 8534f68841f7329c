//! The `warpsmith` command.

mod check;
mod compile;
mod files;
mod llc;
mod llvm_flags;
mod refs;
mod run;
mod targets;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A GPU compiler from LLVM IR to PTX and AMD GPU code, with no LLVM.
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
    /// Match text against a test's directives, with FileCheck's flags. The same happens through a link named `FileCheck`
    #[command(disable_help_flag = true)]
    Check {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<OsString>,
    },
    Refs(refs::Args),
    /// List the GPUs that `--target` takes
    Targets,
}

/// The commands that read their own flags, named by a link such as `llc` or `FileCheck-22`, or by the first argument.
fn stand_in() -> Option<Command> {
    let mut arguments = std::env::args_os();
    let command = match Path::new(&arguments.next()?).file_stem()?.to_str()?.split('-').next()? {
        "llc" => "llc".into(),
        "FileCheck" => "check".into(),
        _ => arguments.next()?,
    };
    match command.to_str()? {
        "llc" => Some(Command::Llc { flags: arguments.collect() }),
        "check" => Some(Command::Check { flags: arguments.collect() }),
        _ => None,
    }
}

fn main() -> ExitCode {
    let command = stand_in().unwrap_or_else(|| Cli::parse().command);
    let outcome = match command {
        Command::Compile(args) => compile::main(args),
        Command::Run(args) => run::main(args),
        Command::Llc { flags } => llc::main(flags),
        Command::Targets => targets::main(),
        // These two have exit statuses of their own.
        Command::Check { flags } => return check::main(flags),
        Command::Refs(args) => return refs::main(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
