//! The names of the buffer intrinsics, such as `struct.ptr.tbuffer.load.v4f16`.

use warpsmith_ir::{AtomicOp, Effects, Sign};

use super::is_type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Buffer {
    pub transfer: Transfer,
    /// Whether the address has an index before its offset.
    pub has_index: bool,
    /// The bytes of each component, if they are converted from or to a data format.
    pub component_bytes: Option<u32>,
    /// Whether that format is an operand, and not the resource's.
    pub is_typed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transfer {
    Load,
    /// A load that must happen each time.
    AtomicLoad,
    LoadToLds,
    Store,
    /// `None` compares and swaps.
    Atomic(Option<AtomicOp>),
}

impl Buffer {
    /// In a cache policy.
    pub const VOLATILE: u32 = 1 << 31;

    pub fn named(name: &str) -> Option<Self> {
        let pieces: Vec<&str> = name.split('.').filter(|&piece| piece != "ptr" && !is_type(piece)).collect();
        let (transfer, is_formatted) = match pieces[1..] {
            ["buffer", "load"] => (Transfer::Load, false),
            ["buffer", "store"] => (Transfer::Store, false),
            ["buffer", "load", "format"] | ["tbuffer", "load"] => (Transfer::Load, true),
            ["buffer", "store", "format"] | ["tbuffer", "store"] => (Transfer::Store, true),
            ["atomic", "buffer", "load"] => (Transfer::AtomicLoad, false),
            ["buffer", "load", "lds"] | ["buffer", "load", "async", "lds"] => (Transfer::LoadToLds, false),
            ["buffer", "atomic", "cmpswap"] => (Transfer::Atomic(None), false),
            ["buffer", "atomic", ref operation @ ..] => (Transfer::Atomic(Some(atomic(operation)?)), false),
            _ => return None,
        };
        // Only the name tells two 16-bit integers from one of 32 bits.
        let component_bytes = match name {
            _ if !is_formatted => None,
            _ if name.ends_with("16") => Some(2),
            _ if name.ends_with("32") => Some(4),
            _ => return None,
        };
        Some(Self { transfer, has_index: pieces[0] == "struct", component_bytes, is_typed: pieces[1] == "tbuffer" })
    }

    pub fn effects(self) -> Effects {
        if self.transfer == Transfer::Load { Effects::Reads } else { Effects::Writes }
    }
}

fn atomic(pieces: &[&str]) -> Option<AtomicOp> {
    Some(match pieces {
        ["swap"] => AtomicOp::Swap,
        ["add"] => AtomicOp::Add,
        ["sub"] => AtomicOp::Sub,
        ["and"] => AtomicOp::And,
        ["or"] => AtomicOp::Or,
        ["xor"] => AtomicOp::Xor,
        ["smin"] => AtomicOp::Min(Sign::Signed),
        ["smax"] => AtomicOp::Max(Sign::Signed),
        ["umin"] => AtomicOp::Min(Sign::Unsigned),
        ["umax"] => AtomicOp::Max(Sign::Unsigned),
        ["inc"] => AtomicOp::Increment,
        ["dec"] => AtomicOp::Decrement,
        ["cond", "sub", "u32"] => AtomicOp::SubIfAtLeast,
        ["sub", "clamp", "u32"] => AtomicOp::SubSat,
        ["fadd"] => AtomicOp::FAdd,
        ["fmin"] => AtomicOp::MinNum,
        ["fmax"] => AtomicOp::MaxNum,
        _ => return None,
    })
}
