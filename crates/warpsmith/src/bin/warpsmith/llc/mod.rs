//! `warpsmith llc`: the compiler behind llc's command line.

mod flags;
mod tuning;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use warpsmith::Compiler;

use self::flags::{Request, Settings};
use crate::files;

const HELP: &str = include_str!("help.txt");
/// Tools look for the second line to learn which llc they have.
const VERSION: &str = concat!(
    "warpsmith ",
    env!("CARGO_PKG_VERSION"),
    ", standing in for the llc of\n  LLVM version 22.1.0\n\n  Registered Targets:\n",
    "    nvptx   - NVIDIA PTX 32-bit\n    nvptx64 - NVIDIA PTX 64-bit\n"
);

pub fn main(arguments: Vec<OsString>) -> Result<()> {
    let standard = Path::new(files::STANDARD_STREAM);
    match flags::parse(arguments)? {
        Request::Help => files::write(standard, HELP.as_bytes()),
        Request::Version => files::write(standard, VERSION.as_bytes()),
        Request::Compile(settings) => compile(*settings),
    }
}

fn compile(settings: Settings) -> Result<()> {
    let Settings { input, output, architecture, mut target, options, discards_output } = settings;
    let input = input.unwrap_or(files::STANDARD_STREAM.into());
    let mut source = Vec::new();
    files::read(&input, &mut source)?;
    let machine = architecture.or_else(|| warpsmith_llvm::declared_triple(&source)).unwrap_or_default();
    target.is_32_bit = Some(match machine.split('-').next() {
        Some("nvptx") => true,
        Some("nvptx64") => false,
        _ if machine.is_empty() => bail!("the module has no triple: pass `-mtriple=nvptx64-nvidia-cuda`"),
        _ => bail!("the target `{machine}` is not supported: only nvptx and nvptx64 are"),
    });
    let code =
        Compiler::new().compile(&source, &target, &options).map_err(|error| files::located(error, &input, &source))?;
    if discards_output {
        return Ok(());
    }
    files::write(&output.unwrap_or_else(|| default_output(input)), &code.bytes)
}

fn default_output(input: PathBuf) -> PathBuf {
    match input.extension() {
        _ if files::is_standard(&input) => input,
        Some(extension) if extension == "ll" || extension == "bc" => input.with_extension("s"),
        _ => input.with_added_extension("s"),
    }
}
