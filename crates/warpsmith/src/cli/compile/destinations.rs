//! Where each input's code goes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Args;
use crate::cli::files;
use crate::{Emit, Gpu, Settings};

/// One for each input. With a report, code goes only where it was sent.
pub fn choose(args: &Args, settings: &Settings) -> Result<Vec<Option<PathBuf>>> {
    let destinations = requested(args, settings)?;
    spare_sources(args, destinations.iter().flatten())?;
    Ok(destinations)
}

fn requested(args: &Args, settings: &Settings) -> Result<Vec<Option<PathBuf>>> {
    let (count, reports) = (args.files.len(), args.report.is_some());
    let streams = args.files.iter().filter(|path| files::is_standard(path)).count();
    ensure!(streams <= 1, "standard input can be read only once");
    match (&args.output, &args.out_dir) {
        (_, Some(folder)) => Ok(in_folder(&args.files, folder, ending(settings))?.into_iter().map(Some).collect()),
        (None, None) if reports => Ok(vec![None; count]),
        _ if count > 1 => bail!("the code of {count} files cannot go to one place: pass `--out-dir DIR`"),
        (Some(path), _) if reports && files::is_standard(path) => {
            bail!("the report goes to standard output, so `-o` must name a file")
        }
        (path, None) => Ok(vec![Some(path.clone().unwrap_or(files::STANDARD_STREAM.into()))]),
    }
}

/// Refuses to write over any input or library, under whatever name.
fn spare_sources<'a>(args: &Args, destinations: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let real = |path: &Path| (!files::is_standard(path) && path.is_file()).then(|| fs::canonicalize(path).ok())?;
    let replaced: HashMap<_, _> = destinations.filter_map(|path| Some((real(path)?, path))).collect();
    for source in args.files.iter().chain(&args.link).take_while(|_| !replaced.is_empty()) {
        if let Some(path) = real(source).and_then(|source| replaced.get(&source)) {
            bail!("writing {} would replace the input {}: send the code elsewhere", path.display(), source.display());
        }
    }
    Ok(())
}

fn ending(settings: &Settings) -> &'static str {
    match (settings.options.emit, settings.target.gpu) {
        (Emit::Assembly, Gpu::Nvidia(_)) => "ptx",
        (Emit::Assembly, Gpu::Amd(_)) => "s",
        (Emit::Object, _) => "hsaco",
        (Emit::Relocatable, _) => "o",
        (Emit::Ir, _) => "ir",
    }
}

fn in_folder(inputs: &[PathBuf], folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let (mut paths, mut takers) = (Vec::new(), HashMap::new());
    for input in inputs {
        let name = input.file_name().filter(|_| !files::is_standard(input));
        let name = name.with_context(|| format!("`--out-dir` cannot name a file after {}", files::name(input)))?;
        let path = folder.join(name).with_extension(ending);
        if let Some(other) = takers.insert(path.clone(), input) {
            bail!("{} and {} would both be written to {}", other.display(), input.display(), path.display());
        }
        paths.push(path);
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(paths)
}
