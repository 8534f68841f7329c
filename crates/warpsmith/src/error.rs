//! Why a compile failed, and where.

use std::any::Any;
use std::fmt;

use warpsmith_ir::{Declarations, Place, SourcePlace};

/// A place in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Counted from 1. In bitcode it is 0, and so is the column.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// In bytes, counted from 0.
    pub offset: usize,
}

/// Why a compile failed. It displays as one line, with its place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Without the place.
    pub message: String,
    /// `None` if the fault is in the options.
    pub location: Option<Location>,
    /// The line of the program's own source, if the IR has one for that place.
    pub origin: Option<SourcePlace>,
    /// In bitcode, the function or variable at that place.
    pub symbol: Option<Box<str>>,
    /// The name of the library that the place is in, if it is not in the module.
    pub library: Option<Box<str>>,
}

impl Error {
    /// For a caller that catches a panic, which is always a bug in warpsmith, because it must not unwind.
    pub fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::in_options(format!("internal error in warpsmith: {}", text.unwrap_or("a panic")))
    }

    pub(crate) fn in_options(message: String) -> Self {
        Self { message, location: None, origin: None, symbol: None, library: None }
    }

    pub(crate) fn in_source(error: &warpsmith_ir::Error, source: &[u8], decls: &Declarations) -> Self {
        let (loc, offset) = (error.loc(), error.loc().0 as usize);
        let place = (!warpsmith_llvm::is_bitcode(source)).then(|| Place::of(source, offset));
        let (line, column) = place.as_ref().map_or((0, 0), |place| (place.line, place.column()));
        Self {
            message: error.message().into(),
            location: Some(Location { line, column, offset }),
            origin: decls.lines.place(loc),
            symbol: if place.is_none() { decls.name_at(loc).map(Box::from) } else { None },
            library: None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.library.iter().try_for_each(|library| write!(f, "{library}: "))?;
        match (self.location, &self.symbol) {
            (Some(Location { offset, .. }), Some(symbol)) => write!(f, "byte {offset}, in `{symbol}`: ")?,
            (Some(Location { line: 0, offset, .. }), None) => write!(f, "byte {offset}: ")?,
            (Some(Location { line, column, .. }), None) => write!(f, "{line}:{column}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.message)?;
        self.origin.iter().try_for_each(|origin| write!(f, " (from {origin})"))
    }
}

impl std::error::Error for Error {}
