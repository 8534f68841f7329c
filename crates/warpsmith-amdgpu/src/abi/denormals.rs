//! Whether a kernel's waves keep denormals. The functions that it calls run in its mode.

use warpsmith_ir::{Declarations, Function};

use crate::Options;

const KEEPS_SOURCES: u8 = 1;
const KEEPS_RESULTS: u8 = 2;

/// Two fields of the descriptor, and of the mode register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Denormals {
    pub float: u8,
    pub half_and_double: u8,
}

impl Denormals {
    pub const KEPT: Self =
        Self { float: KEEPS_SOURCES | KEEPS_RESULTS, half_and_double: KEEPS_SOURCES | KEEPS_RESULTS };

    pub fn of(decls: &Declarations, kernel: &Function, options: &Options) -> Self {
        let general = decls.of(kernel).attribute("denormal-fp-math").map(field);
        let float = decls.of(kernel).attribute("denormal-fp-math-f32").map(field).or(general);
        Self {
            float: float.unwrap_or(if options.flush_denormals { 0 } else { Self::KEPT.float }),
            half_and_double: general.unwrap_or(Self::KEPT.half_and_double),
        }
    }
}

/// An attribute names the mode for results and then that for sources, or one for both.
fn field(attribute: &str) -> u8 {
    let (results, sources) = attribute.split_once(',').unwrap_or((attribute, attribute));
    let keeps = |mode: &str| u8::from(mode != "preserve-sign");
    keeps(sources) * KEEPS_SOURCES + keeps(results) * KEEPS_RESULTS
}
