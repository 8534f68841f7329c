//! Why a compile failed, and where.

use std::fmt;

use warpsmith_ir::{Place, SourceLines, SourcePlace};

/// A place in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// In bytes, counted from 0.
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub message: String,
    /// `None` if the fault is in the options.
    pub location: Option<Location>,
    /// The line of the program's own source, if the IR has one for that place.
    pub origin: Option<SourcePlace>,
}

impl Error {
    pub(crate) fn in_options(message: String) -> Self {
        Self { message, location: None, origin: None }
    }

    pub(crate) fn in_source(error: &warpsmith_ir::Error, source: &[u8], lines: &SourceLines) -> Self {
        let offset = error.loc().0 as usize;
        let place = Place::of(source, offset);
        Self {
            message: error.message().into(),
            location: Some(Location { line: place.line, column: place.column(), offset }),
            origin: lines.place(error.loc()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { line, column, .. }) = self.location {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)?;
        self.origin.iter().try_for_each(|origin| write!(f, " (from {origin})"))
    }
}

impl std::error::Error for Error {}
