//! Names the virtual registers.

use warpsmith_ir::{Declarations, Function, Type, Value};

use super::coalesce::{Home, coalesce};
use super::text::{Class, Operand, Register};

pub(super) struct Registers {
    leaders: Vec<Home>,
    /// By home, the place in `names`. Zero until the register is first named, so that numbers count up through the text.
    places: Vec<u32>,
    names: Vec<Register>,
    pub counts: [u32; Class::SPELLINGS.len()],
}

impl Registers {
    pub fn assign(decls: &Declarations, func: &Function) -> Self {
        let (leaders, names) = (coalesce(decls, func), Vec::with_capacity(func.value_count()));
        Self { places: vec![0; leaders.len()], leaders, names, counts: Default::default() }
    }

    fn next(&mut self, ty: Type) -> Register {
        let class = Class::of(ty);
        self.counts[class as usize] += 1;
        Register::new(class, self.counts[class as usize])
    }

    #[inline]
    fn named(&mut self, home: Home, ty: Type) -> Operand {
        let leader = self.leaders[home.index()].index();
        if self.places[leader] == 0 {
            let name = self.next(ty);
            self.names.push(name);
            self.places[leader] = self.names.len() as u32;
        }
        Operand::Register(self.names[self.places[leader] as usize - 1])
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
        Operand::Register(self.next(ty))
    }
}
