//! The `warpsmith` command. It is in the library so that the Python package can have it too.

mod check;
mod compile;
mod completions;
mod files;
mod llc;
mod llvm_flags;
mod refs;
mod report;
mod run;
mod targets;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use clap::{Parser, Subcommand};

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;

const EXAMPLES: &str = "Examples:
  warpsmith compile kernel.ll --target sm_90 -o kernel.ptx
  warpsmith compile kernel.ll --target gfx942 --report
  warpsmith run kernel.ptx --kernel saxpy --grid 4 --block 256 i32:1000 f32:2 x.npy y.npy
  warpsmith help compile";

/// A GPU compiler from LLVM IR to PTX and AMD GPU code, with no LLVM
#[derive(Parser)]
#[command(name = "warpsmith", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compile(compile::Args),
    Run(run::Args),
    /// Compile with llc's flags. The same happens through a link named `llc`
    #[command(disable_help_flag = true, after_help = "`warpsmith llc -help` lists the flags.")]
    Llc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<OsString>,
    },
    /// Match text against a test's directives, with FileCheck's flags. The same happens through a link named `FileCheck`
    #[command(disable_help_flag = true, after_help = "`warpsmith check -help` lists the flags.")]
    Check {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<OsString>,
    },
    Refs(refs::Args),
    /// List the GPUs that `--target` takes
    Targets,
    Completions(completions::Args),
}

/// The commands that read their own flags, named by a link such as `llc` or `FileCheck-22`, or by the first argument.
fn stand_in(arguments: &[OsString]) -> Option<Command> {
    let mut arguments = arguments.iter().cloned();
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

/// Takes the program's name and its arguments, and gives the exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let command = stand_in(&arguments).map_or_else(|| Cli::try_parse_from(arguments).map(|cli| cli.command), Ok);
    let status = match command {
        Ok(Command::Compile(args)) => compile::main(args).unwrap_or_else(complain),
        Ok(Command::Run(args)) => status_of(run::main(args)),
        Ok(Command::Llc { flags }) => status_of(llc::main(flags)),
        Ok(Command::Check { flags }) => check::main(flags),
        Ok(Command::Refs(args)) => refs::main(args),
        Ok(Command::Targets) => status_of(targets::main()),
        Ok(Command::Completions(args)) => status_of(completions::main(args)),
        Err(usage) => {
            _ = usage.print();
            usage.exit_code() as u8
        }
    };
    _ = io::stdout().flush();
    status
}

fn status_of(outcome: Result<()>) -> u8 {
    outcome.map_or_else(complain, |()| SUCCESS)
}

fn complain(error: anyhow::Error) -> u8 {
    files::say(format!("error: {error:#}\n").as_bytes());
    FAILURE
}
