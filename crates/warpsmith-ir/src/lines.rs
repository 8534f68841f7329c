//! Where in the program's own source each stretch of the input comes from.
//!
//! An instruction has only its [`Loc`], which every pass hands on, so source lines cost the passes nothing.

use std::fmt;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::Loc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// May be empty.
    pub directory: String,
    /// Absolute, or else relative to the directory.
    pub name: String,
}

impl SourceFile {
    pub fn path(&self) -> String {
        match self.directory.trim_end_matches('/') {
            _ if self.directory.is_empty() || self.name.starts_with('/') => self.name.clone(),
            directory => format!("{directory}/{}", self.name),
        }
    }
}

/// For inlined code, the place in the function that was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: FileId,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if it is not known.
    pub column: u32,
}

/// A [`SourceLine`] that stands alone, for a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePlace {
    pub path: String,
    pub line: u32,
    /// 0 if it is not known.
    pub column: u32,
}

impl fmt::Display for SourcePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

/// Empty if the input has no debug information, or the reader was not asked for it.
#[derive(Clone, Default)]
pub struct SourceLines {
    /// The files that some line is in, each once.
    pub files: PrimaryMap<FileId, SourceFile>,
    /// In order. Each holds up to the next.
    marks: Vec<(Loc, Option<SourceLine>)>,
}

impl SourceLines {
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Gives the input from `loc` on a line, or none. A reader goes forwards, or else calls [`Self::sort`] after.
    #[inline]
    pub fn mark(&mut self, loc: Loc, line: Option<SourceLine>) {
        if self.marks.last().and_then(|&(_, latest)| latest) != line {
            self.marks.push((loc, line));
        }
    }

    /// Adds those of other parts of the same input.
    pub fn append(&mut self, other: Self) {
        let known: FxHashMap<SourceFile, FileId> = self.files.iter().map(|(id, file)| (file.clone(), id)).collect();
        let ours = |file: &SourceFile| known.get(file).copied().unwrap_or_else(|| self.files.push(file.clone()));
        let files: PrimaryMap<FileId, FileId> = other.files.values().map(ours).collect();
        let translated = |line: SourceLine| SourceLine { file: files[line.file], ..line };
        self.marks.extend(other.marks.into_iter().map(|(loc, line)| (loc, line.map(translated))));
    }

    pub fn sort(&mut self) {
        self.marks.sort_by_key(|&(loc, _)| loc);
    }

    /// The line of an instruction. At the location of a function's symbol, it is the line that declares the function.
    pub fn at(&self, loc: Loc) -> Option<SourceLine> {
        self.cursor().at(loc)
    }

    pub fn place(&self, loc: Loc) -> Option<SourcePlace> {
        self.at(loc).map(|SourceLine { file, line, column }| SourcePlace {
            path: self.files[file].path(),
            line,
            column,
        })
    }

    pub fn cursor(&self) -> LineCursor<'_> {
        LineCursor { marks: &self.marks, index: 0 }
    }
}

/// Looks up one instruction after another, with no search while they keep the order of the input.
pub struct LineCursor<'l> {
    marks: &'l [(Loc, Option<SourceLine>)],
    index: usize,
}

impl LineCursor<'_> {
    #[inline]
    pub fn at(&mut self, loc: Loc) -> Option<SourceLine> {
        match self.marks[self.index..] {
            [] => return None,
            [(start, _), (end, _), ..] if (start..end).contains(&loc) => {}
            [_, (start, _), (end, _), ..] if (start..end).contains(&loc) => self.index += 1,
            _ => self.index = self.marks.partition_point(|&(start, _)| start <= loc).checked_sub(1)?,
        }
        self.marks[self.index].1
    }
}
