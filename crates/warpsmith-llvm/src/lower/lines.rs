//! Source lines, from the fields of debug locations and files.

use warpsmith_ir::{FileId, SourceFile, SourceLine};

use super::{Lowering, string_of};

impl Lowering<'_> {
    pub fn wants_lines(&self) -> bool {
        self.options.source_lines
    }

    /// `None` once there has been too much work, which the next instruction reports.
    pub fn source_file(&mut self, directory: &[u8], name: &[u8]) -> Option<FileId> {
        self.spend(directory.len() + name.len()).ok()?;
        let [directory, name] = [directory, name].map(string_of);
        let files = &mut self.module.decls.lines.files;
        Some(*self.files.entry(SourceFile { directory, name }).or_insert_with_key(|file| files.push(file.clone())))
    }
}

/// `file` is not asked for line 0, which marks code that comes from no line.
pub fn source_line(line: u64, column: u64, file: impl FnOnce() -> Option<FileId>) -> Option<SourceLine> {
    let line = u32::try_from(line).ok().filter(|&line| line != 0)?;
    Some(SourceLine { file: file()?, line, column: u16::try_from(column).unwrap_or(0).into() })
}
