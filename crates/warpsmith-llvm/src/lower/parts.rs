//! Joins a value's lanes into parts, and takes them apart again.

use smallvec::SmallVec;
use warpsmith_ir::{Error, Part, Result, Type, Value, ValueList};

use super::{Lowering, Operand};
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    /// Bytes and 16-bit lanes fill 32 bits, if they come out even.
    Registers,
    /// The same, and a vector of any other odd width is one integer, since its lanes lie bit against bit.
    Memory,
    /// As in memory, and any vector of up to 64 bits is one part.
    Whole,
    /// Any vector that a scalar can hold is one part.
    Atomic,
}

impl Packing {
    fn widest_whole(self) -> u32 {
        match self {
            Self::Registers | Self::Memory => 0,
            Self::Whole => 64,
            Self::Atomic => Type::MAX_BITS,
        }
    }
}

const ENOUGH_PARTS: &str = "the parts were laid out from the same type";

pub(super) type Parts = SmallVec<[Part; 8]>;

impl Lowering<'_> {
    /// The type of the parts of a scalar or vector, and the number of lanes in each.
    #[inline(always)]
    pub(super) fn part_shape(&self, leaf: Ty, packing: Packing) -> Result<(Type, u32)> {
        match (leaf.element().expect("leaves are scalars and vectors"), leaf.length()) {
            (element, 1) => Ok((element, 1)),
            (element, length) => self.vector_part_shape(element, length, packing),
        }
    }

    fn vector_part_shape(&self, element: Type, length: u32, packing: Packing) -> Result<(Type, u32)> {
        let (bits, total) = (element.bits(), element.bits() * length);
        let is_odd = bits < 8 || !bits.is_power_of_two();
        Ok(match bits {
            _ if total <= packing.widest_whole() && total != 32 => (Type::int(total), length),
            _ if packing != Packing::Registers && is_odd => {
                if total > Type::MAX_BITS {
                    let name = self.types.name(Ty::Vector(element, length));
                    return Err(Error::new(self.b.loc, format!("`{name}` is not supported in memory or in a call")));
                }
                (Type::int(total), length)
            }
            8 | 16 if total.is_multiple_of(32) => (element.pair().unwrap_or(Type::I32), 32 / bits),
            _ => (element, 1),
        })
    }

    /// The types of a value's parts, and their offsets in memory.
    pub(super) fn part_layout(&mut self, ty: Ty, packing: Packing) -> Result<Parts> {
        let mut parts = Parts::new();
        for leaf in self.leaves(ty)?.iter() {
            let (ty, lanes) = self.part_shape(leaf.ty, packing)?;
            let offsets = (0..leaf.ty.length() / lanes).map(|index| leaf.offset as u32 + index * ty.bytes());
            parts.extend(offsets.map(|offset| Part { offset, ty }));
        }
        Ok(parts)
    }

    #[inline]
    pub(super) fn part_types(&mut self, ty: Ty, packing: Packing) -> Result<SmallVec<[Type; 8]>> {
        match ty {
            Ty::Void => Ok(SmallVec::new()),
            Ty::Scalar(scalar) => Ok(SmallVec::from_buf_and_len([scalar; _], 1)),
            _ => Ok(self.part_layout(ty, packing)?.iter().map(|part| part.ty).collect()),
        }
    }

    #[inline(always)]
    pub(super) fn push_parts(&mut self, operand: Operand, packing: Packing, parts: &mut ValueList) -> Result<()> {
        if let Ty::Scalar(_) = operand.ty {
            parts.push(self.lane(operand, 0));
            return Ok(());
        }
        self.pack_lanes(operand, packing, parts)
    }

    fn pack_lanes(&mut self, operand: Operand, packing: Packing, parts: &mut ValueList) -> Result<()> {
        let mut lanes = self.lanes(operand);
        lanes.iter_mut().for_each(|lane| *lane = self.b.resolve(*lane));
        for leaf in self.leaves(operand.ty)?.iter() {
            let (ty, count) = self.part_shape(leaf.ty, packing)?;
            let lanes = &lanes[leaf.first_lane as usize..][..leaf.ty.length() as usize];
            parts.extend(lanes.chunks(count as usize).map(|lanes| self.b.pack(ty, lanes)));
        }
        Ok(())
    }

    pub(super) fn parts(&mut self, operand: Operand, packing: Packing) -> Result<ValueList> {
        let mut parts = ValueList::new();
        self.push_parts(operand, packing, &mut parts)?;
        Ok(parts)
    }

    /// A value of type `ty`, from as many of `parts` as it takes.
    #[inline]
    pub(super) fn take_parts(
        &mut self,
        ty: Ty,
        packing: Packing,
        parts: &mut impl Iterator<Item = Value>,
    ) -> Result<Operand> {
        match ty {
            Ty::Void => Ok(Operand::VOID),
            Ty::Scalar(_) => Ok(self.scalar(parts.next().expect(ENOUGH_PARTS))),
            _ => self.unpack_lanes(ty, packing, parts),
        }
    }

    #[inline(never)]
    fn unpack_lanes(&mut self, ty: Ty, packing: Packing, parts: &mut impl Iterator<Item = Value>) -> Result<Operand> {
        let mut next = || parts.next().expect(ENOUGH_PARTS);
        let mut lanes = ValueList::new();
        for leaf in self.leaves(ty)?.iter() {
            let count = self.part_shape(leaf.ty, packing)?.1;
            if count == 1 {
                (0..leaf.ty.length()).for_each(|_| lanes.push(next()));
                continue;
            }
            let types = SmallVec::<[Type; 8]>::from_elem(leaf.ty.element().unwrap_or(Type::Void), count as usize);
            (0..leaf.ty.length() / count).for_each(|_| lanes.extend(self.b.unpack(next(), &types)));
        }
        Ok(self.operand(ty, &lanes))
    }
}
