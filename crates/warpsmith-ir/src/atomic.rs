//! Builds atomic operations out of compare-and-swap.

use crate::{Access, AtomicOp, Builder, Flags, IntCond, Op, Ordering, Sign, Type, Value};

impl Builder<'_> {
    /// Stores `update(old)`, trying again whenever another thread has come between. Gives the old value.
    pub fn swap_in_loop(
        &mut self,
        pointer: Value,
        access: Access,
        flags: Flags,
        ty: Type,
        update: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let guess =
            self.flagged(Op::Load(Access { ordering: Ordering::Relaxed, ..access }), ty.as_int(), flags, &[pointer]);
        let [old] = self.repeat([guess], |b, [expected]| {
            let old = b.bitcast(ty, expected);
            let new = update(b, old);
            let args = [pointer, expected, b.bits_of(new)];
            let found = b.flagged(Op::CompareSwap(access), ty.as_int(), flags, &args);
            ([found], b.icmp(IntCond::Ne, found, expected))
        });
        self.bitcast(ty, old)
    }

    /// The value that the operation stores.
    pub fn atomic_update(&mut self, op: AtomicOp, old: Value, operand: Value) -> Value {
        let plain = match op {
            AtomicOp::Swap => return operand,
            AtomicOp::Add | AtomicOp::Increment => Op::Add,
            AtomicOp::Sub | AtomicOp::Decrement | AtomicOp::SubIfAtLeast => Op::Sub,
            AtomicOp::And | AtomicOp::Nand => Op::And,
            AtomicOp::Or => Op::Or,
            AtomicOp::Xor => Op::Xor,
            AtomicOp::Min(sign) => Op::Min(sign),
            AtomicOp::Max(sign) => Op::Max(sign),
            AtomicOp::SubSat => Op::SubSat(Sign::Unsigned),
            AtomicOp::FAdd => Op::FAdd,
            AtomicOp::FSub => Op::FSub,
            AtomicOp::MinNum => Op::MinNum,
            AtomicOp::MaxNum => Op::MaxNum,
            AtomicOp::Minimum => Op::Minimum,
            AtomicOp::Maximum => Op::Maximum,
        };
        let is_step = matches!(op, AtomicOp::Increment | AtomicOp::Decrement);
        let result = if is_step { self.binary(plain, old, 1) } else { self.binary(plain, old, operand) };
        let reaches = |b: &mut Builder, value| b.icmp(IntCond::Ge(Sign::Unsigned), value, operand);
        match op {
            AtomicOp::Nand => self.not(result),
            AtomicOp::Increment => {
                let wraps = reaches(self, old);
                self.select(wraps, 0, result)
            }
            // From zero, the result has wrapped around to the largest number.
            AtomicOp::Decrement => self.binary(Op::Min(Sign::Unsigned), result, operand),
            AtomicOp::SubIfAtLeast => {
                let is_enough = reaches(self, old);
                self.select(is_enough, result, old)
            }
            _ => result,
        }
    }
}
