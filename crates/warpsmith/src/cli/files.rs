//! Reads a command's input, reports what is wrong with it, and writes the output whole or not at all.

use std::borrow::Cow;
use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use warpsmith_llvm::MAX_INPUT_BYTES;

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

pub fn is_standard(path: &Path) -> bool {
    path == Path::new(STANDARD_STREAM)
}

/// What messages call an input.
pub fn name(path: &Path) -> Cow<'_, str> {
    if is_standard(path) { "<stdin>".into() } else { path.to_string_lossy() }
}

pub fn shows_color(is_terminal: bool) -> bool {
    is_terminal && env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()) && env::var("TERM").as_deref() != Ok("dumb")
}

/// Replaces the contents of `buffer`. A stream is read to one byte past the limit, which the compiler then reports.
pub fn read(path: &Path, buffer: &mut Vec<u8>) -> Result<()> {
    let limit = MAX_INPUT_BYTES as u64 + 1;
    buffer.clear();
    let outcome = if is_standard(path) {
        io::stdin().take(limit).read_to_end(buffer)
    } else {
        File::open(path).and_then(|file| {
            let length = file.metadata()?.len();
            if length >= limit {
                return Err(io::Error::other("it is larger than the limit of 1 GiB"));
            }
            buffer.try_reserve(length as usize + 1)?;
            file.take(limit).read_to_end(buffer)
        })
    };
    outcome.map(drop).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<()> {
    write(Path::new(STANDARD_STREAM), bytes)
}

/// Writes to standard error. The exit status carries the verdict even if nobody reads that.
pub fn say(bytes: &[u8]) {
    _ = io::stderr().write_all(bytes);
}

/// A reader that has closed its pipe wants no more, which is no error.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let outcome = match fs::symlink_metadata(path) {
        _ if is_standard(path) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        // Renaming would replace the link or the device itself.
        Ok(existing) if !existing.is_file() => fs::write(path, bytes),
        existing => replace(path, bytes, existing.ok().map(|it| it.permissions())),
    };
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.with_context(|| format!("cannot write {}", path.display())),
    }
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        if file.as_file().metadata()?.permissions() != permissions {
            file.as_file().set_permissions(permissions)?;
        }
        // Renaming over a file makes ext4 write to the disk at once, which takes longer than a small compile.
        fs::remove_file(path)?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

pub fn located(error: &crate::Error, path: &Path, source: &[u8]) -> anyhow::Error {
    anyhow!(error.annotated(&name(path), source))
}
