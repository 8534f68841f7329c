//! Moves lanes in and out of vectors and aggregates. With constant indices that builds no instruction.

use warpsmith_ir::{IntCond, Op, Result, Type, Value, ValueList, bail};

use super::{Lanes, Lowering, Operand};
use crate::types::{Field, Ty};

impl Lowering<'_> {
    /// The member that a path of indices leads to.
    #[inline]
    pub fn member(&mut self, ty: Ty, path: &[u64]) -> Result<Field> {
        path.iter().try_fold(Field { ty, offset: 0, first_lane: 0 }, |outer, &index| {
            let inner = self.types.field(outer.ty, index);
            let Field { ty, offset, first_lane } = self.located(inner)?;
            Ok(Field { ty, offset: outer.offset + offset, first_lane: outer.first_lane.wrapping_add(first_lane) })
        })
    }

    pub fn extract_value(&mut self, aggregate: Operand, path: &[u64]) -> Result<Operand> {
        let Field { ty, first_lane, .. } = self.member(aggregate.ty, path)?;
        if let Ty::Scalar(_) = ty {
            return Ok(Operand { ty, lanes: Lanes::One(self.lane(aggregate, first_lane)) });
        }
        let count = self.types.lanes(ty);
        let lanes = first_lane..first_lane + self.located(count)?;
        let lanes: ValueList = lanes.map(|index| self.lane(aggregate, index)).collect();
        Ok(self.operand(ty, &lanes))
    }

    pub fn insert_value(&mut self, aggregate: Operand, member: Operand, path: &[u64]) -> Result<Operand> {
        let Field { ty, first_lane, .. } = self.member(aggregate.ty, path)?;
        self.expect_type(member, ty)?;
        Ok(self.with_lanes(aggregate, first_lane, member))
    }

    fn with_lanes(&mut self, whole: Operand, at: u32, member: Operand) -> Operand {
        let Lanes::Many(version) = whole.lanes else { unreachable!("only a scalar has no stored lanes") };
        let version = match member.lanes {
            Lanes::One(value) => self.lanes.insert(version, at, &[value]),
            Lanes::Many(_) => {
                let lanes = self.lanes(member);
                self.lanes.insert(version, at, &lanes)
            }
        };
        Operand { ty: whole.ty, lanes: Lanes::Many(version) }
    }

    pub(super) fn vector_shape(&self, vector: Operand) -> Result<(Type, u32)> {
        match vector.ty {
            Ty::Vector(element, length) => Ok((element, length)),
            other => Err(self.mismatch("a vector", other)),
        }
    }

    /// Whether a variable index names the given lane.
    fn is_lane(&mut self, index: Value, lane: u32) -> Value {
        if u128::from(lane) > self.b.ty(index).mask() {
            return self.b.constant(Type::I1, 0);
        }
        self.b.icmp(IntCond::Eq, index, lane)
    }

    pub fn extract_element(&mut self, vector: Operand, index: Operand) -> Result<Operand> {
        let ((element, length), index) = (self.vector_shape(vector)?, self.integer(index)?);
        let value = match self.b.constant_bits(index) {
            Some(lane) if lane < length.into() => self.lane(vector, lane as u32),
            Some(_) => self.b.undef(element),
            None => (1..length).fold(self.lane(vector, 0), |found, lane| {
                let (is_it, value) = (self.is_lane(index, lane), self.lane(vector, lane));
                self.b.select(is_it, value, found)
            }),
        };
        Ok(self.scalar(value))
    }

    pub fn insert_element(&mut self, vector: Operand, member: Operand, index: Operand) -> Result<Operand> {
        let ((element, length), index) = (self.vector_shape(vector)?, self.integer(index)?);
        self.expect_type(member, Ty::Scalar(element))?;
        match self.b.constant_bits(index) {
            Some(lane) if lane < length.into() => Ok(self.with_lanes(vector, lane as u32, member)),
            Some(_) => self.undef(vector.ty),
            None => {
                let (mut lanes, new) = (self.lanes(vector), self.lane(member, 0));
                for (lane, old) in (0..).zip(&mut lanes) {
                    let is_it = self.is_lane(index, lane);
                    *old = self.b.select(is_it, new, *old);
                }
                Ok(self.operand(vector.ty, &lanes))
            }
        }
    }

    pub fn shuffle_vector(&mut self, first: Operand, second: Operand, mask: Operand) -> Result<Operand> {
        let ((element, length), (_, count)) = (self.vector_shape(first)?, self.vector_shape(mask)?);
        self.expect_type(second, first.ty)?;
        self.expect_type(mask, Ty::Vector(Type::I32, count))?;
        let mut lanes = self.lanes(mask);
        for lane in &mut lanes {
            *lane = match self.b.constant_bits(*lane).map(|index| index as u32) {
                Some(index) if index < length => self.lane(first, index),
                Some(index) if index < 2 * length => self.lane(second, index - length),
                None if self.b[*lane].op == Op::Undef => self.b.undef(element),
                _ => bail!(self.b.loc, "a shuffle mask holds constants below {}", 2 * length),
            };
        }
        Ok(self.operand(Ty::Vector(element, count), &lanes))
    }

    pub fn splat(&mut self, ty: Ty, member: Operand) -> Result<Operand> {
        let Ty::Vector(element, _) = ty else { return Err(self.mismatch("a vector type", ty)) };
        self.expect_type(member, Ty::Scalar(element))?;
        Ok(self.lanewise(ty, [member], |_, [lane]| lane))
    }
}
