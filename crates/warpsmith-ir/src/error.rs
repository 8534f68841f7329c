//! Errors that point into the input.

use std::fmt;

/// A byte offset into the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loc(pub u32);

impl Loc {
    /// For an error whose fault is in the options, and so has no place in the input.
    pub const OPTIONS: Self = Self(u32::MAX);
}

/// What is wrong with the input, and where. Boxed, so that a `Result` stays as small as its value.
#[derive(Clone, Debug)]
pub struct Error(Box<(Loc, String)>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Self(Box::new((loc, message.into())))
    }

    pub fn loc(&self) -> Loc {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] at a location, with a formatted message.
#[macro_export]
macro_rules! bail {
    ($loc:expr, $($message:tt)+) => {
        return Err($crate::Error::new($loc, format!($($message)+)))
    };
}

/// [`bail!`] unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $loc:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($loc, $($message)+);
        }
    };
}
