//! Names the virtual registers.

use warpsmith_ir::{Declarations, Function, Op, Type, Value};

use super::coalesce::{Home, coalesce, uncast};
use super::text::{Class, Operand, Register};

/// The place of a register that has no name yet, and holds values of several types.
const PLAIN: u32 = u32::MAX;

pub(super) struct Registers {
    leaders: Vec<Home>,
    /// By home, the place in `names`. Zero until the register is first named, so that numbers count up through the text.
    places: Vec<u32>,
    names: Vec<Register>,
    pub counts: [u32; Class::SPELLINGS.len()],
}

impl Registers {
    /// With `shares_casts` a bitcast takes the register of its operand, which is then declared as plain bits.
    pub fn assign(decls: &Declarations, func: &Function, shares_casts: bool) -> Self {
        let shares_casts = shares_casts && func.mentions(|op| matches!(op, Op::Bitcast));
        let (mut leaders, names) = (coalesce(decls, func, shares_casts), Vec::with_capacity(func.value_count()));
        let mut places = vec![0; leaders.len()];
        for cast in func.insts().take_while(|_| shares_casts).filter(|&inst| uncast(func, inst) != inst) {
            let leader = leaders[Home::of(uncast(func, cast)).index()];
            (leaders[Home::of(cast).index()], places[leader.index()]) = (leader, PLAIN);
        }
        Self { places, leaders, names, counts: Default::default() }
    }

    fn next(&mut self, ty: Type) -> Register {
        let class = Class::of(ty);
        self.counts[class as usize] += 1;
        Register::new(class, self.counts[class as usize])
    }

    #[inline]
    fn named(&mut self, home: Home, ty: Type) -> Operand {
        let leader = self.leaders[home.index()].index();
        if let unnamed @ (0 | PLAIN) = self.places[leader] {
            let name = self.next(if unnamed == PLAIN { ty.as_int() } else { ty });
            self.names.push(name);
            self.places[leader] = self.names.len() as u32;
        }
        Operand::Register(self.names[self.places[leader] as usize - 1])
    }

    #[inline]
    pub fn of(&mut self, func: &Function, value: Value) -> Operand {
        self.named(Home::of(value), func.ty(value))
    }

    pub fn are_one(&self, a: Value, b: Value) -> bool {
        self.leaders[Home::of(a).index()] == self.leaders[Home::of(b).index()]
    }

    /// The register that a phi's predecessors write.
    pub fn entry_of(&mut self, func: &Function, phi: Value) -> Operand {
        self.named(Home::entry_of(phi), func.ty(phi))
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        Operand::Register(self.next(ty))
    }
}
