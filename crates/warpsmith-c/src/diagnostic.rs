//! Turns errors and panics into data for C.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use warpsmith::{Error, Location};

/// Where the fault lies.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The module or a library is malformed, or has something that is not supported.
    Input = 1,
    /// An argument or an option is wrong.
    Usage = 2,
    /// A bug in warpsmith. The handles can still be used.
    Internal = 3,
}

/// Why a call failed. A string that does not apply is NULL, and a number 0.
#[repr(C)]
pub struct Diagnostic {
    pub fault: Fault,
    /// All that follows, as one line to print. Never NULL.
    pub text: *const c_char,
    /// What is wrong, without the place. Never NULL.
    pub message: *const c_char,
    /// The library that the place is in, if it is not in the module.
    pub library: *const c_char,
    /// Counted from 1, in text.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// In bytes, counted from 0.
    pub offset: usize,
    /// In bitcode, the function or variable at that place.
    pub symbol: *const c_char,
    /// The place in the program's own source, if the IR has one.
    pub source_path: *const c_char,
    pub source_line: u32,
    pub source_column: u32,
}

/// Does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_diagnostic_free(diagnostic: *mut Diagnostic) {
    unsafe { crate::free(diagnostic) }
}

pub(crate) struct Failure(Box<Diagnostic>);

impl Failure {
    pub fn misuse(message: String) -> Self {
        Self::new(Fault::Usage, &message, &message)
    }

    fn new(fault: Fault, text: &str, message: &str) -> Self {
        Self(Box::new(Diagnostic {
            fault,
            text: string(text),
            message: string(message),
            library: ptr::null(),
            line: 0,
            column: 0,
            offset: 0,
            symbol: ptr::null(),
            source_path: ptr::null(),
            source_line: 0,
            source_column: 0,
        }))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let fault = if error.location.is_some() { Fault::Input } else { Fault::Usage };
        let Self(mut it) = Self::new(fault, &error.to_string(), &error.message);
        it.library = error.library.as_deref().map_or(ptr::null(), string);
        it.symbol = error.symbol.as_deref().map_or(ptr::null(), string);
        if let Some(Location { line, column, offset }) = error.location {
            (it.line, it.column, it.offset) = (line, column, offset);
        }
        if let Some(origin) = error.origin {
            (it.source_path, it.source_line, it.source_column) = (string(&origin.path), origin.line, origin.column);
        }
        Self(it)
    }
}

impl Drop for Diagnostic {
    fn drop(&mut self) {
        let strings = [self.text, self.message, self.library, self.symbol, self.source_path];
        // Each was made by `string`.
        strings.into_iter().filter(|it| !it.is_null()).for_each(|it| drop(unsafe { CString::from_raw(it.cast_mut()) }));
    }
}

/// A name in the input may hold a zero byte.
fn string(text: &str) -> *const c_char {
    CString::new(text.replace('\0', "\\00")).unwrap_or_default().into_raw()
}

/// Gives what a function returns to C.
pub(crate) fn guard(call: impl FnOnce() -> Result<(), Failure>) -> *mut Diagnostic {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let message = Error::from_panic(&*panic).message;
        Err(Failure::new(Fault::Internal, &message, &message))
    });
    outcome.map_or_else(|failure| Box::into_raw(failure.0), |()| ptr::null_mut())
}
