//! The rewrite rules, a file for each subject, and their notation.
//!
//! A rule is `pattern => replacement`, and may end with `if` and a test of the [`Facts`] of what the pattern bound.
//!
//! | Term | In a pattern | In a replacement |
//! |---|---|---|
//! | `x`, `y`, `z`, `p`, `q` | Any value | That value |
//! | `c`, `d`, `e` | Any constant | That constant |
//! | `0`, `1`, `ones` | That number | That number, in the type that fits |
//! | `(add_nsw a b)` | That operation with at least those flags, either way round if it commutes | With just those flags |
//! | `(bitwise a b)` | One operation of a family, the same throughout the rule | That operation |
//! | `(zext a)` | That conversion | Whatever conversion gives the type that fits, or none |
//! | `(z @ a)` | Also names the whole | |
//! | `(once a)`, `(word a)` | Only a value with one use, or with 32 or 64 bits: where the rule pays | |
//!
//! The builder folds a replacement, so arithmetic on constants is written like any other. Identities that need no
//! more than a constant operand are the builder's own, and those that ranges prove are in [`Facts`].

mod matching;
mod words;

use warpsmith_ir::{Flags, Function, Op, Value};

pub(super) use self::matching::apply;
use super::facts::Facts;

pub(super) trait Knowledge {
    /// `None` for anything but an integer of up to 64 bits.
    fn facts(&self, func: &Function, value: Value) -> Option<Facts>;
    fn is_used_once(&self, value: Value) -> bool;
}

const NAMES: usize = 8;

/// One operation, or a family of them.
#[derive(Clone, Copy)]
struct Head {
    ops: &'static [Op],
    flags: Flags,
    /// Flags that are worth more than the rule.
    without: Flags,
}

#[derive(Clone, Copy)]
enum Term {
    Value(usize),
    Constant(usize),
    Number(f64),
    Apply(Head, &'static [Term]),
    Named(&'static Term, &'static Term),
    Once(&'static Term),
    Word(&'static Term),
}

struct Rule {
    pattern: Term,
    replacement: Term,
    guard: Option<fn(&[Facts; NAMES]) -> bool>,
    #[cfg(test)]
    text: &'static str,
}

macro_rules! term {
    ($number:literal) => { Term::Number($number as f64) };
    ($name:ident) => { words::$name };
    ((once $inner:tt)) => { Term::Once(&term!($inner)) };
    ((word $inner:tt)) => { Term::Word(&term!($inner)) };
    (($name:ident @ $inner:tt)) => { Term::Named(&words::$name, &term!($inner)) };
    (($head:ident $($operand:tt)+)) => { Term::Apply(words::$head, &[$(term!($operand)),+]) };
}

/// Declares a file's rules, which are tried in order. It starts with the names, so that guards can see them.
macro_rules! rules {
    (@guard $names:tt) => { None };
    (@guard $names:tt, $guard:expr) => { Some(|facts| { let $names = *facts; $guard }) };
    ($names:tt; $($pattern:tt => $replacement:tt $(if $guard:expr)?;)*) => {
        use super::{Rule, Term, matching::Subject, words};

        #[allow(unused_variables)]
        pub(super) static RULES: Subject = Subject::new(&[$(Rule {
            pattern: term!($pattern),
            replacement: term!($replacement),
            guard: rules!(@guard $names $(, $guard)?),
            #[cfg(test)]
            text: stringify!($pattern => $replacement),
        }),*]);
    };
}

mod arithmetic;
mod bits;
mod comparisons;
mod conversions;
#[cfg(test)]
mod exhaustive;
mod floats;
mod selects;

static SUBJECTS: [&matching::Subject; 6] =
    [&arithmetic::RULES, &bits::RULES, &comparisons::RULES, &conversions::RULES, &floats::RULES, &selects::RULES];
