//! The command line as LLVM's tools read it: one dash or two, and a value after `=` or as the next argument.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow, bail};

pub struct Arguments<I> {
    rest: I,
    current: OsString,
    takes_flags: bool,
}

pub enum Argument<'a> {
    Help,
    Version,
    Path(PathBuf),
    Flag(Flag<'a>),
}

/// One flag, and the arguments behind it from which it may take its value.
pub struct Flag<'a> {
    pub name: &'a str,
    pub attached: Option<&'a str>,
    rest: &'a mut dyn Iterator<Item = OsString>,
}

impl<I: Iterator<Item = OsString>> Arguments<I> {
    pub fn new(arguments: I) -> Self {
        Self { rest: arguments, current: OsString::new(), takes_flags: true }
    }

    pub fn next(&mut self) -> Option<Argument<'_>> {
        self.current = self.rest.next()?;
        if self.takes_flags && self.current == "--" {
            self.takes_flags = false;
            return self.next();
        }
        let dashless = self.current.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        Some(match dashless.filter(|text| self.takes_flags && !text.is_empty()) {
            None => Argument::Path(self.current.clone().into()),
            Some("h" | "help" | "help-hidden") => Argument::Help,
            Some("version") => Argument::Version,
            Some(text) => {
                let (name, attached) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
                Argument::Flag(Flag { name, attached, rest: &mut self.rest })
            }
        })
    }
}

impl Flag<'_> {
    pub fn path(&mut self) -> Result<PathBuf> {
        self.attached.map(OsString::from).or_else(|| self.rest.next()).map(PathBuf::from).context("it needs a value")
    }

    pub fn value(&mut self) -> Result<String> {
        self.path()?.into_os_string().into_string().ok().context("its value is not UTF-8")
    }

    pub fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let names = || choices.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
        self.choice_or(choices, |value| anyhow!("`{value}` is none of {}", names()))
    }

    pub fn choice_or<T: Copy>(&mut self, choices: &[(&str, T)], refuse: impl Fn(&str) -> Error) -> Result<T> {
        let value = self.value()?;
        choices.iter().find(|(name, _)| *name == value).map(|&(_, meaning)| meaning).ok_or_else(|| refuse(&value))
    }

    pub fn switch(&self) -> Result<bool> {
        match self.attached {
            None | Some("" | "1" | "true" | "True" | "TRUE") => Ok(true),
            Some("0" | "false" | "False" | "FALSE") => Ok(false),
            Some(other) => bail!("`{other}` is neither true nor false"),
        }
    }
}
