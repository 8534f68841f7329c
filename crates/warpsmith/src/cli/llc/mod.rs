//! `warpsmith llc`: the compiler behind llc's command line.

mod flags;
mod tuning;

use std::ffi::OsString;
use std::path::PathBuf;

use crate::{Compiler, Emit, Gpu, Target};
use anyhow::{Error, Result, bail, ensure};

use self::flags::{Request, Settings};
use crate::cli::files;

const HELP: &str = include_str!("help.txt");
/// Tools look for the second line to learn which llc they have.
const VERSION: &str = concat!(
    "warpsmith ",
    env!("CARGO_PKG_VERSION"),
    ", standing in for the llc of\n  LLVM version 22.1.0\n\n  Registered Targets:\n",
    "    amdgcn  - AMD GCN GPUs\n",
    "    nvptx   - NVIDIA PTX 32-bit\n    nvptx64 - NVIDIA PTX 64-bit\n"
);

pub fn main(arguments: Vec<OsString>) -> Result<()> {
    match flags::parse(arguments)? {
        Request::Help => files::print(HELP.as_bytes()),
        Request::Version => files::print(VERSION.as_bytes()),
        Request::Compile(settings) => compile(*settings),
    }
}

fn compile(settings: Settings) -> Result<()> {
    let Settings { input, output, architecture, triple, names_gpu, gpu_features, mut target, options, discards_output } =
        settings;
    let input = input.unwrap_or(files::STANDARD_STREAM.into());
    let mut source = Vec::new();
    files::read(&input, &mut source)?;
    let triple = triple.or_else(|| warpsmith_llvm::declared_triple(&source)).unwrap_or_default();
    fit_target(&mut target, architecture.as_deref().unwrap_or(&triple), &triple, names_gpu)?;
    if let Gpu::Amd(gpu) = &mut target.gpu {
        // As llc does, pass over what the GPU has no choice in.
        *gpu = gpu_features.iter().fold(*gpu, |gpu, (name, is_on)| gpu.with_feature(name, *is_on).unwrap_or(gpu));
    }
    let code =
        Compiler::new().compile(&source, &target, &options).map_err(|error| files::located(&error, &input, &source))?;
    if discards_output {
        return Ok(());
    }
    files::write(&output.unwrap_or_else(|| default_output(input, options.emit)), &code.bytes)
}

fn fit_target(target: &mut Target, machine: &str, triple: &str, names_gpu: bool) -> Result<()> {
    const DEFAULT_AMD_GPU: &str = "gfx600";
    let is_amd = machine.starts_with("amdgcn") || machine.starts_with("amdgpu");
    match machine.split('-').next() {
        Some(name @ ("nvptx" | "nvptx64")) => target.is_32_bit = Some(name == "nvptx"),
        Some(name) if is_amd => {
            let system = triple.split('-').find(|part| matches!(*part, "amdhsa" | "amdpal" | "mesa3d"));
            ensure!(
                matches!(system, None | Some("amdhsa")),
                "the target `{triple}` is for graphics, and is not supported"
            );
            target.amd.predates_hsa = system.is_none();
            if !names_gpu {
                // From LLVM 23 on a triple may name the GPU, as `amdgpu9.42` does.
                let named = name.strip_prefix("amdgpu").filter(|version| !version.is_empty());
                let gpu = named.map_or(DEFAULT_AMD_GPU.into(), |version| format!("gfx{}", version.replace('.', "")));
                target.gpu = gpu.parse().map_err(Error::msg)?;
            }
        }
        _ if machine.is_empty() => bail!("the module has no triple: pass `-mtriple=nvptx64-nvidia-cuda`"),
        _ => bail!("the target `{machine}` is not supported: only amdgcn, nvptx and nvptx64 are"),
    }
    ensure!(matches!(target.gpu, Gpu::Amd(_)) == is_amd, "`-mcpu` names no GPU of `{machine}`");
    Ok(())
}

fn default_output(input: PathBuf, emit: Emit) -> PathBuf {
    let suffix = if emit == Emit::Relocatable { "o" } else { "s" };
    match input.extension() {
        _ if files::is_standard(&input) => input,
        Some(extension) if extension == "ll" || extension == "bc" => input.with_extension(suffix),
        _ => input.with_added_extension(suffix),
    }
}
