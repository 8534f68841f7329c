//! Names the virtual registers.

use warpsmith_ir::{Declarations, Function, Type, Value};

use super::coalesce::{Home, coalesce};
use super::text::{Class, Operand};

pub(super) struct Registers {
    leaders: Vec<Home>,
    /// By home. Zero until the register is first named, so that the numbers count up through the text.
    numbers: Vec<u32>,
    pub counts: [u32; Class::SPELLINGS.len()],
}

impl Registers {
    pub fn assign(decls: &Declarations, func: &Function) -> Self {
        let leaders = coalesce(decls, func);
        Self { numbers: vec![0; leaders.len()], leaders, counts: Default::default() }
    }

    #[inline]
    fn named(&mut self, home: Home, ty: Type) -> Operand {
        let class = Class::of(ty);
        let number = &mut self.numbers[self.leaders[home.index()].index()];
        if *number == 0 {
            self.counts[class as usize] += 1;
            *number = self.counts[class as usize];
        }
        Operand::Register(class, *number)
    }

    #[inline]
    pub fn of(&mut self, func: &Function, value: Value) -> Operand {
        self.named(Home::of(value), func.ty(value))
    }

    /// The register that a phi's predecessors write.
    pub fn entry_of(&mut self, func: &Function, phi: Value) -> Operand {
        self.named(Home::entry_of(phi), func.ty(phi))
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        let class = Class::of(ty);
        self.counts[class as usize] += 1;
        Operand::Register(class, self.counts[class as usize])
    }
}
