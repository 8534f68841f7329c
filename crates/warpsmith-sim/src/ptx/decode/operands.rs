//! Operands as registers of the machine, checked against the instruction's types.

use super::Decoder;
use crate::Space;
use crate::arith::integer::on_halves;
use crate::arith::{WARP_SIZE, low_bits};
use crate::machine::Builder;
use crate::machine::code::{Address, MemoryOp, Reg, Special};
use crate::memory::{Intent, Request, function_address};
use crate::ptx::Parsed;
use crate::ptx::scope::{Binding, Slot, WORD_BYTES};
use crate::ptx::syntax::{Literal, Operand};
use crate::ptx::types::{Type, U32, U64, look_up};

impl<'s> Decoder<'_, '_, 's> {
    pub(super) fn code(&mut self) -> &mut Builder {
        self.body.code
    }

    pub(super) fn operand(&mut self) -> Parsed<Operand<'s>> {
        self.operands.next().map_or_else(|| self.refuse("has too few operands"), Ok)
    }

    pub(super) fn upcoming(&self) -> &[Operand<'s>] {
        self.operands.as_slice()
    }

    pub(super) fn binding(&mut self, name: &'s str) -> Parsed<Binding> {
        match self.body.scopes.find(name, self.body.code).cloned() {
            Some(Binding::Undefined) => self.mistake(format!("`{name}` is defined in another module")),
            Some(binding) => Ok(binding),
            None if name.starts_with('%') => {
                self.mistake(format!("`{name}` is neither declared nor a special register that the simulator has"))
            }
            None => self.mistake(format!("`{name}` is not declared")),
        }
    }

    /// A register to be written, and its own type, which may be `wider` than the instruction's.
    pub(super) fn writable(&mut self, operand: &Operand<'s>, ty: Type, wider: bool) -> Parsed<(Reg, Type)> {
        match *operand {
            Operand::Sink => Ok((self.code().temporary(), ty)),
            Operand::Name(name, 0) => match self.binding(name)? {
                Binding::Register(register, own) if ty.admits(own, wider) => Ok((register, own)),
                Binding::Register(_, own) => self.refuse(&format!("needs a {ty} operand, and `{name}` is {own}")),
                _ => self.refuse(&format!("needs a register, and `{name}` is none")),
            },
            Operand::Component(name, component) => self.mistake(format!("the simulator has no `{name}.{component}`")),
            _ => self.refuse(&format!("needs a {ty} register")),
        }
    }

    /// A value to be read. From a `wider` register it comes with the extra bits.
    pub(super) fn readable(&mut self, operand: &Operand<'s>, ty: Type, wider: bool) -> Parsed<Reg> {
        match *operand {
            Operand::Literal(literal) => match literal.as_type(ty) {
                Some(bits) => Ok(self.code().constant(bits)),
                None => self.refuse(&format!("has a constant that cannot be a {ty}")),
            },
            Operand::Not(name) if ty == Type::Pred => {
                let predicate = self.readable(&Operand::Name(name, 0), ty, false)?;
                Ok(self.code().derive([predicate], |[p]| p ^ 1))
            }
            Operand::Sink => self.refuse("cannot read `_`"),
            _ => match self.special_register(operand) {
                // Old code reads the low half of the 32-bit ones.
                Some((register, own)) if matches!(ty, Type::Bits(_) | Type::Int(_)) && ty.bits() <= own.bits() => {
                    Ok(self.code().derive([register], move |[x]| x & low_bits(ty.bits())))
                }
                Some((_, own)) => self.refuse(&format!("needs a {ty} operand, and this special register is {own}")),
                None => Ok(self.writable(operand, ty, wider)?.0),
            },
        }
    }

    fn special_register(&mut self, operand: &Operand<'s>) -> Option<(Reg, Type)> {
        let code = &mut *self.body.code;
        let mut by_lane = |mask: fn(u64) -> u64| {
            let lane = code.special(Special::Lane);
            Some((code.derive([lane], move |[lane]| mask(1 << lane) & low_bits(WARP_SIZE as u32)), U32))
        };
        let special = match *operand {
            Operand::Component("%tid" | "%ntid" | "%ctaid" | "%nctaid", "w") => return Some((code.constant(0), U32)),
            Operand::Component(name, component) => {
                let axis = look_up(&[("x", 0), ("y", 1), ("z", 2)], component)?;
                match name {
                    "%tid" => Special::Thread(axis),
                    "%ntid" => Special::BlockSize(axis),
                    "%ctaid" => Special::Group(axis),
                    "%nctaid" => Special::GridSize(axis),
                    _ => return None,
                }
            }
            Operand::Name(name, 0) => match name {
                "%laneid" => Special::Lane,
                "%warpid" => Special::Warp,
                "%dynamic_smem_size" => Special::DynamicSharedBytes,
                "%clock" => Special::Clock,
                "%clock64" | "%globaltimer" => return Some((code.special(Special::Clock), U64)),
                "%smid" => return Some((code.constant(0), U32)),
                "%nsmid" => return Some((code.constant(1), U32)),
                "%lanemask_eq" => return by_lane(|own| own),
                "%lanemask_lt" => return by_lane(|own| own - 1),
                "%lanemask_le" => return by_lane(|own| 2 * own - 1),
                "%lanemask_ge" => return by_lane(|own| !(own - 1)),
                "%lanemask_gt" => return by_lane(|own| !(2 * own - 1)),
                _ => return None,
            },
            _ => return None,
        };
        Some((code.special(special), U32))
    }

    pub(super) fn destination(&mut self, ty: Type) -> Parsed<Reg> {
        let operand = self.operand()?;
        Ok(self.writable(&operand, ty, false)?.0)
    }

    /// `d` or `d|p`.
    pub(super) fn destination_and_flag(&mut self, ty: Type) -> Parsed<[Reg; 2]> {
        let (value, flag) = match self.operand()? {
            Operand::Both(both) => (both[0].clone(), both[1].clone()),
            single => (single, Operand::Sink),
        };
        Ok([self.writable(&value, ty, false)?.0, self.writable(&flag, Type::Pred, false)?.0])
    }

    pub(super) fn source(&mut self, ty: Type) -> Parsed<Reg> {
        let operand = self.operand()?;
        self.readable(&operand, ty, false)
    }

    pub(super) fn sources<const N: usize>(&mut self, types: [Type; N]) -> Parsed<[Reg; N]> {
        let mut sources = [self.code().constant(0); N];
        for (source, ty) in sources.iter_mut().zip(types) {
            *source = self.source(ty)?;
        }
        Ok(sources)
    }

    pub(super) fn immediate(&mut self) -> Parsed<u64> {
        match self.operand()? {
            Operand::Literal(Literal::Integer(value)) => Ok(value),
            _ => self.refuse("needs a whole number"),
        }
    }

    /// The operands in braces, which are optional around a single one.
    pub(super) fn vector(&mut self, length: usize) -> Parsed<Vec<Operand<'s>>> {
        match self.operand()? {
            Operand::Vector(elements) if elements.len() == length => Ok(elements),
            single if length == 1 => Ok(vec![single]),
            _ => self.refuse(&format!("needs {length} operands in braces")),
        }
    }

    pub(super) fn source_vector(&mut self, length: usize, ty: Type, wider: bool) -> Parsed<Vec<Reg>> {
        self.vector(length)?.iter().map(|element| self.readable(element, ty, wider)).collect()
    }

    pub(super) fn destination_vector(&mut self, length: usize, ty: Type) -> Parsed<Vec<Reg>> {
        self.vector(length)?.iter().map(|element| Ok(self.writable(element, ty, false)?.0)).collect()
    }

    /// The usual shape: a destination, then sources, and a result that depends on its own lane alone.
    pub(super) fn operation<const N: usize>(
        &mut self,
        result: Type,
        sources: [Type; N],
        function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Parsed {
        let (result, sources) = (self.destination(result)?, self.sources(sources)?);
        self.code().compute(result, sources, function);
        Ok(())
    }

    /// An operation on one type, applied to each half if that is a pair.
    pub(super) fn elementwise<const N: usize>(
        &mut self,
        ty: Type,
        function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Parsed {
        if ty.is_pair() {
            self.operation(ty, [ty; N], move |operands| on_halves(operands, &function))
        } else {
            self.operation(ty, [ty; N], function)
        }
    }

    /// The address of a variable in its own space, or that of a function. `None` for any other name.
    pub(super) fn symbol(&mut self, name: &'s str) -> Option<(Reg, Space)> {
        let code = &mut *self.body.code;
        match self.body.scopes.find(name, code)? {
            &mut Binding::Fixed(space, address) => Some((code.constant(address), space)),
            &mut Binding::Function(index) => Some((code.constant(function_address(index)), Space::Generic)),
            &mut Binding::Local(address) => Some((address, Space::Local)),
            Binding::Slot(slot) if slot.is_incoming => Some((slot.address(code), Space::Local)),
            _ => None,
        }
    }

    /// `[base+offset]` in a space.
    pub(super) fn address(&mut self, space: Space) -> Parsed<Address> {
        let Operand::Address(base, offset) = self.operand()? else {
            return self.refuse("needs an address in brackets");
        };
        let map = self.body.image.map;
        let mask = low_bits(map.pointer_bits);
        let Some(name) = base else { return Ok(Address { base: self.code().constant(0), offset, mask }) };
        match self.symbol(name) {
            Some((base, home)) if home == space => Ok(Address { base, offset, mask }),
            Some((base, home)) if space == Space::Generic => {
                Ok(Address { base: self.code().derive([base], move |[own]| map.to_generic(home, own)), offset, mask })
            }
            Some((_, home)) => self.refuse(&format!("addresses {space} memory, and `{name}` is in {home} memory")),
            None => {
                let narrowest = if matches!(space, Space::Global | Space::Generic) { map.pointer_bits } else { 32 };
                let ty = if narrowest == 32 { U32 } else { U64 };
                let (base, own) = self.writable(&Operand::Name(name, 0), ty, true)?;
                Ok(Address { base, offset, mask: mask & low_bits(own.bits()) })
            }
        }
    }
}

impl Slot {
    /// A function that takes its parameter's address copies it to the stack as it starts.
    fn address(&mut self, code: &mut Builder) -> Reg {
        *self.copy.get_or_insert_with(|| {
            let base = code.stack_object(self.size.into(), self.align);
            let sizes =
                (0..self.size).step_by(WORD_BYTES as usize).map(|start| (self.size - start).min(WORD_BYTES) as u8);
            let from = self.words.iter().copied().zip(sizes).collect();
            let request = Request { space: Space::Local, intent: Intent::Write, size: self.size as usize, align: 1 };
            code.in_prologue(|code| code.memory(MemoryOp::Store { request, address: Address::held_in(base), from }));
            base
        })
    }
}
