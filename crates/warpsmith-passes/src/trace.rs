//! Lets a user watch the passes: how long each takes, and the code after it.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// By default it records nothing, and costs a pass two branches.
#[derive(Default)]
pub struct Trace {
    is_on: bool,
    print_after: Vec<String>,
    log: Mutex<Log>,
}

#[derive(Default)]
pub struct Log {
    pub printed: String,
    /// Each pass once, in the order in which they first ran.
    pub times: Vec<(&'static str, Duration)>,
}

impl Trace {
    /// Times all passes, and prints after the named ones, or after `all`.
    pub fn new(print_after: Vec<String>) -> Self {
        Self { is_on: true, print_after, log: Mutex::default() }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn into_log(self) -> Log {
        self.log.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a pass that has nothing to print.
    #[inline]
    pub fn time<T>(&self, name: &'static str, pass: impl FnOnce() -> T) -> T {
        let (start, result) = (self.start(), pass());
        self.end(start, name, &String::new);
        result
    }

    #[inline]
    pub fn start(&self) -> Option<Instant> {
        self.is_on.then(Instant::now)
    }

    /// `step` is the pass's name, or source text in which it is the first function called.
    #[inline]
    pub fn end(&self, start: Option<Instant>, step: &'static str, print: &dyn Fn() -> String) {
        if let Some(start) = start {
            self.record(start.elapsed(), step, print);
        }
    }

    #[cold]
    fn record(&self, time: Duration, step: &'static str, print: &dyn Fn() -> String) {
        let path = step.rsplit(" = ").next().and_then(|call| call.split('(').next()).unwrap_or(step);
        let name = path.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(path);
        let log = &mut *self.log.lock().unwrap_or_else(PoisonError::into_inner);
        match log.times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += time,
            None => log.times.push((name, time)),
        }
        if self.print_after.iter().any(|wanted| wanted == name || wanted == "all") {
            _ = writeln!(log.printed, "; after {name}\n{}", print());
        }
    }
}

/// Runs each step under a [`Trace`], which may ask for `$text` after it.
#[macro_export]
macro_rules! traced {
    ($trace:expr, $text:expr; $($step:expr;)*) => {$(
        let start = $trace.start();
        $step;
        $trace.end(start, stringify!($step), &|| $text.to_string());
    )*};
}

/// [`traced!`] for steps on a function, which a debug build verifies after each.
#[macro_export]
macro_rules! steps {
    ($trace:expr, $decls:expr, $func:expr; $($step:expr;)*) => {$(
        $crate::traced! { $trace, $func.display($decls); $step; }
        if cfg!(debug_assertions) && let Err(error) = warpsmith_ir::verify($decls, $func) {
            panic!("after {}: {error}\n{}", stringify!($step), $func.display($decls));
        }
    )*};
}
