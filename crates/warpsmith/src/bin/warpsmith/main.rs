//! The `warpsmith` command.

use clap::Parser;

/// A GPU compiler from LLVM IR to PTX, with no LLVM.
#[derive(Parser)]
#[command(version)]
struct Cli {}

fn main() {
    Cli::parse();
}
