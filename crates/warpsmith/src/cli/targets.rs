//! `warpsmith targets`: a line for each GPU, which starts with its name.

use crate::{AmdGpu, NvidiaGpu};
use anyhow::Result;

use crate::cli::files;

pub fn main() -> Result<()> {
    let nvidia = NvidiaGpu::ALL
        .iter()
        .map(|gpu| (gpu.to_string(), format!("NVIDIA {}, from PTX {}", gpu.architecture(), gpu.first_version())));
    let amd = AmdGpu::all().map(|gpu| {
        let aliases = if gpu.aliases.is_empty() { String::new() } else { format!(", also {}", gpu.aliases.join(", ")) };
        (gpu.name.to_owned(), format!("AMD{aliases}"))
    });
    let lines: String = nvidia.chain(amd).map(|(name, description)| format!("{name:<10}{description}\n")).collect();
    files::print(lines.as_bytes())
}
