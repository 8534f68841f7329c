//! The intrinsics that only count or rearrange lanes.

use warpsmith_ir::{IntCond, Op, Result, Sign, Type, ValueList, ensure};

use super::{Argument, Lowering, Operand};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Shuffle {
    Step,
    ActiveLanes,
    Reverse,
    Splice,
    Insert,
    Extract,
    Interleave,
    Deinterleave,
}

impl Shuffle {
    pub(super) fn named(base: &str) -> Option<Self> {
        Some(match base {
            "stepvector" => Self::Step,
            "get.active.lane.mask" => Self::ActiveLanes,
            "vector.reverse" => Self::Reverse,
            "vector.splice" => Self::Splice,
            "vector.insert" => Self::Insert,
            "vector.extract" => Self::Extract,
            "vector.interleave2" => Self::Interleave,
            "vector.deinterleave2" => Self::Deinterleave,
            _ => return None,
        })
    }
}

impl Lowering<'_> {
    pub(super) fn shuffle(&mut self, shuffle: Shuffle, result: Ty, arguments: &[Argument]) -> Result<Operand> {
        let lanes = match shuffle {
            Shuffle::Step => {
                let ty = self.element_of(result, "an integer", Type::is_int)?;
                (0..result.length()).map(|index| self.b.literal(ty, index)).collect()
            }
            Shuffle::ActiveLanes => {
                let [base, end] = self.operands(arguments, 0)?;
                self.expect_type(end, base.ty)?;
                let (base, end) = (self.integer(base)?, self.integer(end)?);
                let count = self.b.binary(Op::SubSat(Sign::Unsigned), end, base);
                let most = self.b.ty(count).mask();
                let is_active = |index| self.b.icmp(IntCond::Gt(Sign::Unsigned), count, most.min(index));
                (0..result.length().into()).map(is_active).collect()
            }
            Shuffle::Deinterleave => {
                let lanes = self.vector_lanes(self.operands::<1>(arguments, 0)?[0])?;
                let ty = self.member(result, &[0])?.ty;
                let [even, odd] = [0, 1].map(|first| lanes.iter().copied().skip(first).step_by(2).collect());
                let members = [self.checked_vector(ty, even)?, self.checked_vector(ty, odd)?];
                return self.compose(result, &members);
            }
            Shuffle::Reverse | Shuffle::Splice | Shuffle::Insert | Shuffle::Extract | Shuffle::Interleave => {
                self.rearranged(shuffle, result.length() as usize, arguments)?
            }
        };
        self.checked_vector(result, lanes)
    }

    fn rearranged(&mut self, shuffle: Shuffle, length: usize, arguments: &[Argument]) -> Result<ValueList> {
        let mut lanes = self.vector_lanes(self.operands::<1>(arguments, 2)?[0])?;
        let position = |this: &Self, operand: Operand| {
            let bits = this.constant_integer(operand)?;
            Ok(this.b.ty(this.integer(operand)?).signed(bits))
        };
        Ok(match shuffle {
            Shuffle::Extract => {
                let start = position(self, self.operands::<2>(arguments, 0)?[1])?;
                lanes.into_iter().skip(start as usize).take(length).collect()
            }
            Shuffle::Insert | Shuffle::Splice => {
                let [_, other, start] = self.operands(arguments, 0)?;
                let (other, start) = (self.vector_lanes(other)?, position(self, start)?);
                if let Shuffle::Splice = shuffle {
                    let start = start.rem_euclid(length as i128) as usize;
                    return Ok(lanes.into_iter().chain(other).skip(start).take(length).collect());
                }
                let place = lanes.get_mut(start as usize..).and_then(|rest| rest.get_mut(..other.len()));
                ensure!(place.map(|it| it.copy_from_slice(&other)).is_some(), self.b.loc, "the lanes do not fit there");
                lanes
            }
            Shuffle::Interleave => {
                let odd = self.vector_lanes(self.operands::<2>(arguments, 0)?[1])?;
                lanes.into_iter().zip(odd).flat_map(|(even, odd)| [even, odd]).collect()
            }
            Shuffle::Reverse => lanes.into_iter().rev().collect(),
            Shuffle::Step | Shuffle::ActiveLanes | Shuffle::Deinterleave => unreachable!("`shuffle` keeps these"),
        })
    }

    fn vector_lanes(&mut self, vector: Operand) -> Result<ValueList> {
        self.vector_shape(vector).map(|_| self.lanes(vector))
    }

    fn checked_vector(&mut self, ty: Ty, lanes: ValueList) -> Result<Operand> {
        let members: Vec<Operand> = lanes.into_iter().map(|lane| self.scalar(lane)).collect();
        self.compose(ty, &members)
    }
}
