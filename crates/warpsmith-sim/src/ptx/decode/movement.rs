//! Moves, selections and addresses.

use super::Decoder;
use crate::Space;
use crate::arith::low_bits;
use crate::machine::code::Reg;
use crate::ptx::Parsed;
use crate::ptx::syntax::Operand;
use crate::ptx::types::{F32, MOVABLE, S32, SPACES, Type, U32, U64};

impl Decoder<'_, '_, '_> {
    pub(super) fn mov(&mut self) -> Parsed {
        let ty = self.type_where(|ty| ty == Type::Pred || MOVABLE.contains(&ty))?;
        match self.upcoming() {
            [Operand::Vector(parts), _] if parts.len() > 1 => self.unpack(ty, parts.len()),
            [_, Operand::Vector(parts)] if parts.len() > 1 => self.pack(ty, parts.len()),
            [Operand::Vector(_), _] | [_, Operand::Vector(_)] => {
                let (result, source) = (self.destination_vector(1, ty)?, self.source_vector(1, ty, false)?);
                self.code().copy(result[0], source[0]);
                Ok(())
            }
            _ => {
                let (result, source) = (self.destination(ty)?, self.value_or_address(ty, None)?);
                self.code().copy(result, source);
                Ok(())
            }
        }
    }

    /// An operand that may also be a symbol, which must then lie in `space` if that is given.
    fn value_or_address(&mut self, ty: Type, space: Option<Space>) -> Parsed<Reg> {
        let operand = self.operand()?;
        let Operand::Name(name, offset) = operand else { return self.readable(&operand, ty, false) };
        let Some((address, home)) = self.symbol(name) else { return self.readable(&operand, ty, false) };
        let least_bits = if home == Space::Global { self.body.image.map.pointer_bits } else { 32 };
        if ty.bits() < least_bits || ty.format().is_some() {
            return self.refuse(&format!("cannot hold the address of `{name}` in a {ty}"));
        }
        if let Some(space) = space.filter(|&space| space != home) {
            return self.refuse(&format!("converts a {space} address, and `{name}` is in {home} memory"));
        }
        Ok(self.code().derive([address], move |[address]| address.wrapping_add(offset) & low_bits(ty.bits())))
    }

    fn part_of(&self, ty: Type, parts: usize) -> Parsed<Type> {
        match (ty, parts) {
            (Type::Bits(bits), 2) | (Type::Bits(bits @ 32..), 4) => Ok(Type::Bits(bits / parts as u32)),
            _ => self.refuse(&format!("cannot divide a {ty} into {parts} parts")),
        }
    }

    fn pack(&mut self, ty: Type, parts: usize) -> Parsed {
        let (part, result) = (self.part_of(ty, parts)?, self.destination(ty)?);
        let (sources, zero, bits) = (self.source_vector(parts, part, false)?, self.code().constant(0), part.bits());
        let sources: [Reg; 4] = std::array::from_fn(|index| *sources.get(index).unwrap_or(&zero));
        self.code()
            .compute(result, sources, move |parts| parts.into_iter().rfold(0, |whole, part| whole << bits | part));
        Ok(())
    }

    fn unpack(&mut self, ty: Type, parts: usize) -> Parsed {
        let part = self.part_of(ty, parts)?;
        let (results, source, bits) = (self.destination_vector(parts, part)?, self.source(ty)?, part.bits());
        for (result, index) in results.into_iter().zip(0..) {
            self.code().compute(result, [source], move |[whole]| whole >> (index * bits) & low_bits(bits));
        }
        Ok(())
    }

    pub(super) fn select(&mut self) -> Parsed {
        let ty = self.ty(&MOVABLE)?;
        self.operation(ty, [ty, ty, Type::Pred], |[a, b, chosen]| if chosen != 0 { a } else { b })
    }

    pub(super) fn select_by_sign(&mut self) -> Parsed {
        let (ty, tested) = (self.ty(&MOVABLE)?, self.ty(&[S32, F32])?);
        let float = tested.format().map(|format| (format, self.flushing(format)));
        self.operation(ty, [ty, ty, tested], move |[a, b, c]| {
            let first = float.map_or(c as i32 >= 0, |(format, trim)| format.to_f64(trim.operand(format, c)) >= 0.0);
            if first { a } else { b }
        })
    }

    pub(super) fn convert_address(&mut self) -> Parsed {
        let map = self.body.image.map;
        let (from_generic, space) = (self.flag("to"), self.choice(&SPACES)?);
        let (ty, mask) = (self.ty(if map.pointer_bits == 32 { &[U32] } else { &[U64] })?, low_bits(map.pointer_bits));
        if from_generic {
            return self.operation(ty, [ty], move |[generic]| map.to_specific(space, generic) & mask);
        }
        let (result, source) = (self.destination(ty)?, self.value_or_address(ty, Some(space))?);
        self.code().compute(result, [source], move |[address]| map.to_generic(space, address) & mask);
        Ok(())
    }
}
