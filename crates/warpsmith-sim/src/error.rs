//! What can go wrong: in the input, in the launch, in the kernel, or in the driver.

use std::fmt;

use warpsmith_ir::{Loc, Place, SourceLines, SourcePlace};

use crate::Dim3;

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

/// Why a kernel could not be read or did not run to its end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The program is malformed, or uses something that is not simulated.
    Input { message: String, location: Box<Location> },
    /// The launch does not fit the kernel. Nothing has run.
    Launch(String),
    /// The kernel did something that has no defined outcome.
    Fault(Box<Fault>),
    /// The CUDA driver is missing, or has reported an error.
    Driver(String),
}

impl Error {
    /// Names the file that the error's location lies in.
    #[must_use]
    pub fn in_file(mut self, name: &str) -> Self {
        match &mut self {
            Error::Input { location, .. } => location.file = Some(name.to_owned()),
            Error::Fault(fault) => fault.location.file = Some(name.to_owned()),
            Error::Launch(_) | Error::Driver(_) => {}
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Input { message, location } => write!(f, "{message}\n{location}"),
            Error::Launch(message) | Error::Driver(message) => f.write_str(message),
            Error::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// A place in the program's text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub file: Option<String>,
    /// Counted from 1, as is the column. Both are 0 in bitcode and in a code object, where the text gives the address.
    pub line: usize,
    pub column: usize,
    /// The line itself, with its white space tidied.
    pub text: String,
    /// The line of the program's own source, if it has one for this place.
    pub origin: Option<SourcePlace>,
}

impl Location {
    pub(crate) fn of(source: &[u8], offset: usize) -> Self {
        const LONGEST_QUOTE: usize = 160;
        if warpsmith_llvm::is_bitcode(source) {
            return Location { file: None, line: 0, column: 0, text: format!("at byte {offset}"), origin: None };
        }
        let place = Place::of(source, offset);
        let line = format!("{}{}", place.before, place.after);
        let words: Vec<_> = line.trim_start_matches(BYTE_ORDER_MARK).split_whitespace().collect();
        Location {
            file: None,
            line: place.line,
            column: place.column(),
            text: words.join(" ").chars().filter(|c| !c.is_control()).take(LONGEST_QUOTE).collect(),
            origin: None,
        }
    }

    pub(crate) fn with_origin(source: &[u8], lines: &SourceLines, loc: Loc) -> Self {
        Location { origin: lines.place(loc), ..Location::of(source, loc.0 as usize) }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  --> {}", self.file.as_deref().unwrap_or("<input>"))?;
        if self.line > 0 {
            write!(f, ":{}:{}", self.line, self.column)?;
        }
        if !self.text.is_empty() {
            write!(f, "\n   | {}", self.text)?;
        }
        self.origin.iter().try_for_each(|origin| write!(f, "\n   = from {origin}"))
    }
}

/// One thread's undefined behaviour, which a GPU might have hidden.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// The kernel argument that a faulty access was aimed at.
    pub argument: Option<usize>,
    pub kernel: String,
    /// The function that holds the instruction.
    pub function: String,
    pub group: Dim3,
    pub thread: Dim3,
    pub location: Location,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { message, location, kernel, function, group: [gx, gy, gz], thread: [x, y, z], .. } = self;
        write!(f, "{message}\n{location}\n   = kernel `{kernel}`, work-group {gx},{gy},{gz}, thread {x},{y},{z}")?;
        if function == kernel { Ok(()) } else { write!(f, ", in function `{function}`") }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    OutOfBounds,
    Misaligned,
    /// An access that its address space does not allow, such as a write to constant memory.
    Forbidden,
    /// A barrier, or an operation across a warp, that some threads never reach.
    Barrier,
    Trap,
    StepLimit,
    StackOverflow,
    /// A call to something that is no function, has no body, or takes other parameters.
    BadCall,
    /// A result that is used before the `s_waitcnt` that covers it.
    MissingWait,
    /// Two instructions that are closer together than the hardware allows.
    Hazard,
    /// A register beyond those that the kernel's descriptor declares.
    UndeclaredRegister,
    /// An instruction that the simulator does not know, or does not execute.
    Unsupported,
    /// Any other undefined behaviour.
    Undefined,
}

/// A fault before the thread and the instruction are known.
#[derive(Debug)]
pub(crate) struct Problem {
    pub kind: FaultKind,
    pub message: String,
    pub argument: Option<usize>,
}

impl Problem {
    #[cold]
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Problem { kind, message: message.into(), argument: None })
    }
}

/// `1 byte`, `4 bytes`.
pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
