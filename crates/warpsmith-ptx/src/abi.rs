//! How parameters and results lie in PTX's parameter space.

use smallvec::SmallVec;
use warpsmith_ir::{Align, Linkage, Param, ParamKind, SymbolData, Type};

const WIDEST_ACCESS: u64 = 16;
/// `ptxas` refuses more.
const MOST_ALIGNED: Align = Align::of(128);

/// Who relies on the layout of a function's parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Convention {
    Kernel,
    /// Other modules, or calls through a pointer.
    Public,
    /// Only direct calls in this module, so composites can be aligned for the widest accesses.
    Private,
}

impl Convention {
    pub fn of(function: &SymbolData) -> Self {
        match function.linkage {
            _ if function.function().is_some_and(|function| function.is_kernel) => Self::Kernel,
            Linkage::Internal if !function.address_taken => Self::Private,
            _ => Self::Public,
        }
    }

    pub fn align(self, param: &Param) -> Align {
        param.align.max(if self == Self::Private { Align::of(WIDEST_ACCESS) } else { Align::ONE }).min(MOST_ALIGNED)
    }

    /// The accesses that move a parameter's registers, in the order of the registers.
    pub fn moves(self, param: &Param) -> SmallVec<[Move; 4]> {
        let mut registers = SmallVec::<[(u32, u32); 8]>::new();
        for part in &param.parts {
            match part.ty.bytes().next_power_of_two() {
                16 => registers.extend([(part.offset, 8), (part.offset + 8, 8)]),
                width => registers.push((part.offset, width)),
            }
        }
        let align = if scalar_type(param).is_some() { Align::of(WIDEST_ACCESS) } else { self.align(param) };
        let (mut moves, mut rest) = (SmallVec::new(), &registers[..]);
        while let [(offset, width), ..] = *rest {
            let room = align.at(offset.into()).bytes().min(WIDEST_ACCESS) as u32 / width;
            let adjacent =
                rest.iter().zip(0..room.min(4)).take_while(|&(&it, index)| it == (offset + index * width, width));
            let count = 1 << adjacent.count().max(1).ilog2();
            moves.push(Move { offset, width, count, is_aligned: room > 0 });
            rest = &rest[count..];
        }
        moves
    }
}

/// One `ld.param` or `st.param`.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub offset: u32,
    /// In bytes, of each register.
    pub width: u32,
    pub count: usize,
    /// Not so for some fields of packed structs, which go byte by byte.
    pub is_aligned: bool,
}

/// The type of a parameter that is declared as a scalar. The others are arrays of bytes.
pub(crate) fn scalar_type(param: &Param) -> Option<Type> {
    param.parts.first().map(|part| part.ty).filter(|ty| param.kind == ParamKind::Scalar && ty.bits() <= 64)
}
