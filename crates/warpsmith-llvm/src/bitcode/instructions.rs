//! The records of instructions, other than calls and those that touch memory.

use smallvec::SmallVec;
use warpsmith_ir::{Flags, FloatCond, IntCond, Op, Result, Sign, Type, bail};

use super::Reader;
use super::stream::{Record, signed};
use super::values::Reference;
use crate::lower::{Attachments, Cast, Operand};
use crate::types::Ty;

const BINARY: u32 = 2;
const CAST: u32 = 3;
const EXTRACT_ELEMENT: u32 = 6;
const INSERT_ELEMENT: u32 = 7;
const SHUFFLE: u32 = 8;
const RETURN: u32 = 10;
const BRANCH: u32 = 11;
const SWITCH: u32 = 12;
const UNREACHABLE: u32 = 15;
pub const PHI: u32 = 16;
const VARIADIC_ARGUMENT: u32 = 23;
const EXTRACT_VALUE: u32 = 26;
const INSERT_VALUE: u32 = 27;
const COMPARE: u32 = 28;
const SELECT: u32 = 29;
const CALL: u32 = 34;
const ELEMENT_POINTER: u32 = 43;
const NEGATE: u32 = 56;
const FREEZE: u32 = 58;
/// `invoke`, `resume`, `landingpad`, and the pads and returns of Windows.
const EXCEPTIONS: [u32; 9] = [13, 39, 40, 47, 48, 49, 50, 51, 52];
const INDIRECT_BRANCH: u32 = 31;
const CALL_BRANCH: u32 = 57;

/// What each bit of an operand means, from the lowest.
#[inline]
fn flags(bits: u64, meanings: &[Flags]) -> Flags {
    let set =
        meanings.iter().enumerate().take_while(|(bit, _)| bits >> bit != 0).filter(|(bit, _)| bits >> bit & 1 == 1);
    set.fold(Flags::NONE, |flags, (_, &flag)| flags | flag)
}

pub fn fast_math(bits: u64) -> Flags {
    use Flags as F;
    flags(bits, &[F::FAST, F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC])
}

#[inline]
fn flags_of(op: Op, bits: u64) -> Flags {
    match op {
        _ if bits == 0 => Flags::NONE,
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => flags(bits, &[Flags::NUW, Flags::NSW]),
        Op::Div(_) | Op::Shr(_) => flags(bits, &[Flags::EXACT]),
        Op::Or => flags(bits, &[Flags::DISJOINT]),
        Op::Extend(Sign::Unsigned) | Op::IntToFloat(Sign::Unsigned) => flags(bits, &[Flags::NNEG]),
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FloatTrunc | Op::FloatExtend => fast_math(bits),
        _ => Flags::NONE,
    }
}

impl Reader<'_, '_> {
    #[inline(always)]
    pub(super) fn binary_op(&self, opcode: u64, ty: Ty) -> Result<Op> {
        use Op::*;
        use Sign::{Signed, Unsigned};
        const OF_INTEGERS: [Op; 13] = [
            Add,
            Sub,
            Mul,
            Div(Unsigned),
            Div(Signed),
            Rem(Unsigned),
            Rem(Signed),
            Shl,
            Shr(Unsigned),
            Shr(Signed),
            And,
            Or,
            Xor,
        ];
        Ok(match (opcode, ty.element().is_some_and(Type::is_float)) {
            (..13, false) => OF_INTEGERS[opcode as usize],
            (0, true) => FAdd,
            (1, true) => FSub,
            (2, true) => FMul,
            (4, true) => FDiv,
            (6, true) => FRem,
            _ => bail!(self.ir.b.loc, "there is no operation {opcode} on `{}`", self.ir.types.name(ty)),
        })
    }

    #[inline]
    pub(super) fn cast(&self, opcode: u64) -> Result<Cast> {
        Ok(match opcode {
            0 => Cast::Numeric(Op::Trunc),
            1 => Cast::Numeric(Op::Extend(Sign::Unsigned)),
            2 => Cast::Numeric(Op::Extend(Sign::Signed)),
            3 => Cast::Numeric(Op::FloatToInt(Sign::Unsigned)),
            4 => Cast::Numeric(Op::FloatToInt(Sign::Signed)),
            5 => Cast::Numeric(Op::IntToFloat(Sign::Unsigned)),
            6 => Cast::Numeric(Op::IntToFloat(Sign::Signed)),
            7 => Cast::Numeric(Op::FloatTrunc),
            8 => Cast::Numeric(Op::FloatExtend),
            9 | 13 => Cast::PtrToInt,
            10 => Cast::IntToPtr,
            11 => Cast::Bits,
            12 => Cast::Space,
            _ => bail!(self.ir.b.loc, "there is no cast {opcode}"),
        })
    }

    pub(super) fn comparison(&self, predicate: u64) -> Result<Op> {
        let sign = if predicate < 38 { Sign::Unsigned } else { Sign::Signed };
        Ok(Op::ICmp(match predicate {
            ..16 => return Ok(Op::FCmp(FloatCond::from_bits_truncate(predicate as u8))),
            32 => IntCond::Eq,
            33 => IntCond::Ne,
            34 | 38 => IntCond::Gt(sign),
            35 | 39 => IntCond::Ge(sign),
            36 | 40 => IntCond::Lt(sign),
            37 | 41 => IntCond::Le(sign),
            _ => bail!(self.ir.b.loc, "there is no comparison {predicate}"),
        }))
    }

    /// `None` for a terminator, or an unknown code.
    #[inline(always)]
    pub(super) fn instruction(&mut self, record: &mut Record, attached: &Attachments) -> Result<Option<Operand>> {
        Ok(Some(match record.code {
            BINARY => {
                let [x, y] = self.two_operands(record)?;
                let op = self.binary_op(record.next()?, x.ty)?;
                self.ir.binary(op, flags_of(op, record.next_or_zero()) | attached.flags & Flags::LOOSE, [x, y])?
            }
            CAST => {
                let (x, ty, cast) = (self.operand(record)?, self.ty(record.next()?)?, self.cast(record.next()?)?);
                let flags =
                    if let Cast::Numeric(op) = cast { flags_of(op, record.next_or_zero()) } else { Flags::NONE };
                self.ir.cast(cast, flags, x, ty)?
            }
            COMPARE => {
                let [x, y] = self.two_operands(record)?;
                self.ir.compare(self.comparison(record.next()?)?, x, y)?
            }
            NEGATE => {
                let (x, _opcode) = (self.operand(record)?, record.next()?);
                self.ir.float_op(Op::FNeg, fast_math(record.next_or_zero()), [x])?
            }
            SELECT => {
                let (if_true, if_false) = (self.reference(record)?, self.values.relative(record.next()?));
                let (condition, if_true) = (self.operand(record)?, self.build(if_true)?);
                let if_false = self.build(Reference { id: if_false, ty: if_true.ty })?;
                self.ir.select(condition, if_true, if_false)?
            }
            ELEMENT_POINTER => self.element_pointer(record)?,
            PHI => self.phi(record)?,
            FREEZE => self.operand(record).and_then(|x| self.ir.freeze(x))?,
            CALL => self.call(record, attached)?,
            VARIADIC_ARGUMENT => {
                let list = self.operand_of(self.ty(record.next()?)?, record)?;
                self.ir.variadic_argument(list, self.ty(record.next()?)?)?
            }
            EXTRACT_VALUE | INSERT_VALUE | EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE => {
                self.lane_instruction(record)?
            }
            _ => return self.memory_instruction(record, attached),
        }))
    }

    #[inline(always)]
    fn two_operands(&mut self, record: &mut Record) -> Result<[Operand; 2]> {
        let x = self.operand(record)?;
        Ok([x, self.operand_of(x.ty, record)?])
    }

    #[inline(never)]
    fn lane_instruction(&mut self, record: &mut Record) -> Result<Operand> {
        let whole = self.operand(record)?;
        let second = match record.code {
            EXTRACT_VALUE if record.operands.is_empty() => return Err(record.too_short()),
            EXTRACT_VALUE => return self.ir.extract_value(whole, record.operands),
            INSERT_ELEMENT => self.operand_of(whole.ty.element().map_or(Ty::Void, Ty::Scalar), record)?,
            SHUFFLE => self.operand_of(whole.ty, record)?,
            _ => self.operand(record)?,
        };
        match record.code {
            EXTRACT_ELEMENT => self.ir.extract_element(whole, second),
            INSERT_VALUE if record.operands.is_empty() => Err(record.too_short()),
            INSERT_VALUE => self.ir.insert_value(whole, second, record.operands),
            INSERT_ELEMENT => self.operand(record).and_then(|index| self.ir.insert_element(whole, second, index)),
            _ => self.operand(record).and_then(|mask| self.ir.shuffle_vector(whole, second, mask)),
        }
    }

    #[inline(never)]
    fn element_pointer(&mut self, record: &mut Record) -> Result<Operand> {
        let (flags, pointee) = (flags(record.next()?, &[Flags::NSW; 2]), self.ty(record.next()?)?);
        let (base, mut indices) = (self.operand(record)?, SmallVec::<[Operand; 4]>::new());
        while !record.operands.is_empty() {
            indices.push(self.operand(record)?);
        }
        self.ir.element_pointer(flags, pointee, base, &indices)
    }

    /// Flags may follow the pairs. Here alone, the distance to a value has a sign.
    #[inline(never)]
    fn phi(&mut self, record: &mut Record) -> Result<Operand> {
        let (ty, block) = (self.ty(record.next()?)?, self.ir.move_to_entry()?);
        for &[distance, from] in record.operands.as_chunks().0 {
            let value = self.checked(Reference { id: self.values.relative(signed(distance) as u64), ty })?;
            let from = self.block(from)?;
            self.ir.push_incoming(value, from);
        }
        self.ir.b.move_to_end(block);
        self.ir.phi(ty)
    }

    #[inline(never)]
    pub(super) fn terminator(&mut self, record: &mut Record) -> Result<()> {
        match (record.code, record.operands) {
            (RETURN, []) => self.ir.ret(Operand::VOID)?,
            (RETURN, _) => self.operand(record).and_then(|value| self.ir.ret(value))?,
            (BRANCH, &[target]) => {
                let target = self.block(target)?;
                self.ir.b.terminate(Op::Jump, &[], &[target]);
            }
            (BRANCH, _) => {
                let ([if_true, if_false], condition) = (record.take()?, self.operand_of(Ty::I1, record)?);
                let (if_true, if_false) = (self.block(if_true)?, self.block(if_false)?);
                self.ir.branch(condition, if_true, if_false)?;
            }
            (SWITCH, _) => {
                let (value, default) =
                    (self.operand_of(self.ty(record.next()?)?, record)?, self.block(record.next()?)?);
                let case = |&[constant, target]: &[u64; 2]| Ok((self.defined(constant)?, self.block(target)?));
                let cases = record.operands.as_chunks().0.iter().map(case).collect::<Result<Vec<_>>>()?;
                self.ir.switch(value, default, &cases)?;
            }
            (UNREACHABLE, _) => self.ir.b.terminate(Op::Unreachable, &[], &[]),
            (code, _) if EXCEPTIONS.contains(&code) => bail!(record.loc, "exceptions are not supported"),
            (INDIRECT_BRANCH | CALL_BRANCH, _) => bail!(record.loc, "`indirectbr` and `callbr` are not supported"),
            (code, _) => bail!(record.loc, "the instruction with the code {code} is not supported"),
        }
        Ok(())
    }
}
