//! Where each address space lies.
//!
//! No two spaces share an address, and only global memory has the same address in its own space as in the generic
//! one. So a missing or a doubled conversion always faults. All spaces but the global one fit 32-bit pointers.

use std::fmt;
use std::ops::Range;

/// An address space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Local,
    Constant,
    /// The kernel's parameters.
    Parameter,
    /// Windows onto all the others.
    Generic,
}

impl Space {
    pub(crate) const CONCRETE: [Space; 5] =
        [Space::Global, Space::Shared, Space::Local, Space::Constant, Space::Parameter];
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Space::Global => "global",
            Space::Shared => "shared",
            Space::Local => "local",
            Space::Constant => "constant",
            Space::Parameter => "parameter",
            Space::Generic => "generic",
        })
    }
}

const FUNCTIONS: Range<u64> = 0x0010_0000..0x0100_0000;
const FUNCTION_STRIDE: u64 = 16;
const PARAMETERS: Range<u64> = 0x0100_0000..0x0200_0000;
const SHARED: Range<u64> = 0x0200_0000..0x0600_0000;
const LOCAL: Range<u64> = 0x0600_0000..0x0800_0000;
const CONSTANT: Range<u64> = 0x0800_0000..0x1000_0000;

/// The unmapped bytes before each object outside global memory.
const GAP: u64 = 1 << 14;
/// The address of the shared array that a launch gives its size.
pub const DYNAMIC_SHARED: u64 = SHARED.start + GAP;
const DYNAMIC_SHARED_ROOM: u64 = 1 << 20;
/// The bottom of every thread's stack.
pub const STACK_BASE: u64 = LOCAL.start + GAP;

pub fn function_address(index: usize) -> u64 {
    FUNCTIONS.start + index as u64 * FUNCTION_STRIDE
}

pub fn function_at(address: u64) -> Option<usize> {
    (FUNCTIONS.contains(&address) && address.is_multiple_of(FUNCTION_STRIDE))
        .then(|| ((address - FUNCTIONS.start) / FUNCTION_STRIDE) as usize)
}

/// The layout for one width of generic pointers.
#[derive(Debug, Clone, Copy)]
pub struct AddressMap {
    pub pointer_bits: u32,
    /// What a generic address adds to an address outside global memory.
    window: u64,
    global_start: u64,
    global_end: u64,
    global_gap: u64,
}

impl AddressMap {
    pub const NARROW: Self = AddressMap {
        pointer_bits: 32,
        window: 0x1000_0000,
        global_start: 0x2000_0000,
        global_end: 1 << 32,
        global_gap: 1 << 16,
    };
    /// No 32-bit index reaches from one buffer into the next.
    pub const WIDE: Self = AddressMap {
        pointer_bits: 64,
        window: 0x7f << 32,
        global_start: 1 << 40,
        global_end: 1 << 62,
        global_gap: 1 << 38,
    };

    pub fn pointer_bytes(&self) -> usize {
        self.pointer_bits as usize / 8
    }

    fn range(&self, space: Space) -> Range<u64> {
        match space {
            Space::Global | Space::Generic => self.global_start..self.global_end,
            Space::Shared => SHARED,
            Space::Local => LOCAL,
            Space::Constant => CONSTANT,
            Space::Parameter => PARAMETERS,
        }
    }

    /// The space whose own addresses include this one.
    pub fn space_of(&self, address: u64) -> Option<Space> {
        Space::CONCRETE.into_iter().find(|&space| self.range(space).contains(&address))
    }

    /// Whether an address is the same in its space and in the generic one. A constant pointer may hold a global
    /// address, because a kernel need not say which of its buffers are constant.
    fn is_flat(&self, space: Space, address: u64) -> bool {
        matches!(space, Space::Global | Space::Generic) || (space == Space::Constant && address >= self.global_start)
    }

    pub fn to_generic(self, space: Space, address: u64) -> u64 {
        if self.is_flat(space, address) { address } else { address.wrapping_add(self.window) }
    }

    pub fn to_specific(self, space: Space, generic: u64) -> u64 {
        if self.is_flat(space, generic) { generic } else { generic.wrapping_sub(self.window) }
    }

    /// The parameters' window lies inside the global one.
    pub fn points_into(&self, space: Space, generic: u64) -> bool {
        let (home, _) = self.resolve(generic);
        home == space || (home, space) == (Space::Parameter, Space::Global)
    }

    /// The space that a generic address points into, and the address there.
    #[inline]
    pub fn resolve(&self, generic: u64) -> (Space, u64) {
        if generic >= self.global_start {
            return (Space::Global, generic);
        }
        let address = generic.wrapping_sub(self.window);
        match self.space_of(address) {
            Some(space) if space != Space::Global => (space, address),
            _ => (Space::Global, generic),
        }
    }
}

/// The first address from `least` on that has this alignment and no more, so that code which assumes more faults.
pub fn barely_aligned(least: u64, align: u64) -> u64 {
    least.next_multiple_of(align) | align
}

/// Hands out addresses, with a gap before every object.
#[derive(Debug, Clone)]
pub struct Placer {
    map: AddressMap,
    next: [u64; Space::CONCRETE.len()],
}

impl Placer {
    pub fn new(map: AddressMap) -> Self {
        let mut next = Space::CONCRETE.map(|space| map.range(space).start);
        next[Space::Shared as usize] = DYNAMIC_SHARED + DYNAMIC_SHARED_ROOM;
        Placer { map, next }
    }

    /// `None` if the space is full. `align` is a power of two.
    pub fn place(&mut self, space: Space, size: u64, align: u32) -> Option<u64> {
        let gap = if space == Space::Global { self.map.global_gap } else { GAP };
        let next = self.next.get_mut(space as usize)?;
        let address = barely_aligned(*next + gap, align.into());
        *next = address.checked_add(size).filter(|&end| end <= self.map.range(space).end)?;
        Some(address)
    }
}
