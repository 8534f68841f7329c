//! `warpsmith completions`: a script with which a shell completes commands, flags and GPUs.

use anyhow::Result;
use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use crate::Gpu;
use crate::cli::{Cli, files};

const EXAMPLES: &str = "Examples:
  warpsmith completions bash > ~/.local/share/bash-completion/completions/warpsmith
  warpsmith completions fish > ~/.config/fish/completions/warpsmith.fish
  source <(warpsmith completions zsh)";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn main(args: Args) -> Result<()> {
    let gpus = PossibleValuesParser::new(Gpu::all().map(|gpu| gpu.to_string()));
    let mut command =
        Cli::command().mut_subcommand("compile", |compile| compile.mut_arg("target", |arg| arg.value_parser(gpus)));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "warpsmith", &mut script);
    files::print(&script)
}
