//! `warpsmith targets`: a line for each GPU, which starts with its name.

use std::path::Path;

use anyhow::Result;
use warpsmith::{AmdGpu, NvidiaGpu};

use crate::files;

pub fn main() -> Result<()> {
    let nvidia = NvidiaGpu::ALL
        .iter()
        .map(|gpu| (gpu.to_string(), format!("NVIDIA {}, from PTX {}", gpu.architecture(), gpu.first_version())));
    let amd = AmdGpu::all().map(|gpu| {
        let aliases = if gpu.aliases.is_empty() { String::new() } else { format!(", also {}", gpu.aliases.join(", ")) };
        (gpu.name.to_owned(), format!("AMD{aliases}"))
    });
    let lines: String = nvidia.chain(amd).map(|(name, description)| format!("{name:<10}{description}\n")).collect();
    files::write(Path::new(files::STANDARD_STREAM), lines.as_bytes())
}
