//! Constants, and the initialisers of variables.

use smallvec::SmallVec;
use warpsmith_ir::{Flags, Initializer, Op, Result, Type, bail, ensure};

use super::Reader;
use super::attributes::skip_range;
use super::stream::{Record, Records, signed, text};
use super::values::{Constant, Entry};
use crate::lower::Operand;
use crate::types::{MAX_DEPTH, Ty};

const SET_TYPE: u32 = 1;
const NULL: u32 = 2;
const UNDEF: u32 = 3;
const INTEGER: u32 = 4;
const WIDE_INTEGER: u32 = 5;
const FLOAT: u32 = 6;
const AGGREGATE: u32 = 7;
const STRING: u32 = 8;
/// Leaves out its final zero.
const C_STRING: u32 = 9;
const BINARY: u32 = 10;
const CAST: u32 = 11;
const OLD_ELEMENT_POINTER: u32 = 12;
const SELECT: u32 = 13;
const EXTRACT_ELEMENT: u32 = 14;
const INSERT_ELEMENT: u32 = 15;
const SHUFFLE: u32 = 16;
const COMPARE: u32 = 17;
const RESIZING_SHUFFLE: u32 = 19;
const IN_BOUNDS_ELEMENT_POINTER: u32 = 20;
/// Numbers that are all of one type.
const DATA: u32 = 22;
const INDEX_RANGED_ELEMENT_POINTER: u32 = 24;
const NEGATE: u32 = 25;
const POISON: u32 = 26;
const LOCAL_EQUIVALENT: u32 = 27;
const NO_CFI: u32 = 29;
/// This one starts with its function type, unlike those before it.
pub const ASM: u32 = 30;
const OLD_ASMS: [u32; 3] = [18, 23, 28];
const RANGED_ELEMENT_POINTER: u32 = 31;
const ELEMENT_POINTER: u32 = 32;

type Operands = SmallVec<[u64; 8]>;

impl Reader<'_, '_> {
    pub(super) fn constants(&mut self, records: &Records) -> Result<()> {
        let mut ty = Ty::Scalar(Type::I32);
        for mut record in records.iter() {
            self.ir.b.loc = record.loc;
            let entry = match (record.code, ty) {
                (SET_TYPE, _) => {
                    ty = self.ty(record.next()?)?;
                    continue;
                }
                (NULL, Ty::Scalar(scalar)) => Entry::Scalar(scalar, 0),
                (INTEGER, Ty::Scalar(int @ Type::Int(_))) => Entry::Scalar(int, signed(record.next()?)),
                (FLOAT, Ty::Scalar(float)) if float.is_float() => Entry::Scalar(float, record.next()? as i64),
                (code, _) => {
                    let start = self.values.operands.len();
                    self.values.operands.extend(record.operands.iter().chain((code == C_STRING).then_some(&0)));
                    let end = u32::try_from(self.values.operands.len());
                    let Ok(end) = end else { bail!(record.loc, "the constants have more than 2^32 members") };
                    let constant = Constant { ty, code, operands: start as u32..end };
                    if code == ASM || OLD_ASMS.contains(&code) {
                        Entry::Asm(constant, None)
                    } else {
                        Entry::Constant(constant)
                    }
                }
            };
            self.values.entries.push(entry);
        }
        Ok(())
    }

    /// Constants share their members, so a few records can describe a tree of any size.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(self.values.depth < MAX_DEPTH, self.ir.b.loc, "a constant nests deeper than the limit of {MAX_DEPTH}");
        self.ir.spend(8)?;
        self.values.depth += 1;
        let result = read(self);
        self.values.depth -= 1;
        result
    }

    fn copy_operands(&mut self, constant: &Constant) -> Result<Operands> {
        self.ir.spend(constant.operands.len())?;
        Ok(Operands::from_slice(self.values.operands_of(constant)))
    }

    pub(super) fn constant(&mut self, constant: &Constant) -> Result<Operand> {
        let (ty, operands) = (constant.ty, self.copy_operands(constant)?);
        let mut record = Record { code: constant.code, loc: self.ir.b.loc, operands: &operands };
        let value = match (constant.code, ty) {
            (NULL, _) => self.ir.zero(ty)?,
            (UNDEF | POISON, _) | (_, Ty::Unsupported(_)) => self.ir.undef(ty)?,
            (INTEGER | WIDE_INTEGER | FLOAT, Ty::Vector(element, _)) => {
                let lane = self.number(Ty::Scalar(element), record)?;
                self.ir.splat(ty, lane)?
            }
            (INTEGER | WIDE_INTEGER | FLOAT, _) => self.number(ty, record)?,
            (AGGREGATE, _) => {
                let members = operands.iter().map(|&id| self.defined(id)).collect::<Result<Vec<_>>>()?;
                self.ir.compose(ty, &members)?
            }
            (DATA | STRING | C_STRING, _) => {
                let element = self.element_of_data(ty)?;
                let members: Vec<_> = operands.iter().map(|&bits| self.ir.constant(element, bits.into())).collect();
                self.ir.compose(ty, &members)?
            }
            _ => self.expression(ty, &mut record)?,
        };
        self.ir.expect_type(value, ty).map(|()| value)
    }

    fn number(&mut self, ty: Ty, mut record: Record) -> Result<Operand> {
        match (record.code, ty) {
            (FLOAT, Ty::Scalar(float)) if float.is_float() => Ok(self.ir.constant(float, record.next()?.into())),
            _ => self
                .ir
                .wide_constant(ty, &record.operands.iter().map(|&limb| signed(limb) as u64).collect::<Operands>()),
        }
    }

    fn element_of_data(&mut self, ty: Ty) -> Result<Type> {
        let member = if let Ty::Vector(element, _) = ty { Ty::Scalar(element) } else { self.ir.member(ty, &[0])?.ty };
        match member {
            Ty::Scalar(element) if element.bits() <= 64 => Ok(element),
            _ => Err(self.ir.mismatch("a sequence of numbers", ty)),
        }
    }

    /// A member of an expression, behind its type if `is_typed`.
    fn member(&mut self, record: &mut Record, is_typed: bool) -> Result<Operand> {
        record.take_many(is_typed.into())?;
        self.defined(record.next()?)
    }

    fn expression(&mut self, ty: Ty, record: &mut Record) -> Result<Operand> {
        let code = record.code;
        if let BINARY | CAST | NEGATE = code {
            let (opcode, x) = (record.next()?, self.member(record, code == CAST)?);
            return match code {
                CAST => self.ir.cast(self.cast(opcode)?, Flags::NONE, x, ty),
                NEGATE => self.ir.float_op(Op::FNeg, Flags::NONE, [x]),
                _ => self
                    .member(record, false)
                    .and_then(|y| self.ir.binary(self.binary_op(opcode, ty)?, Flags::NONE, [x, y])),
            };
        }
        let typed = match code {
            SELECT | SHUFFLE => &[false; 3][..],
            RESIZING_SHUFFLE => &[true, false, false],
            INSERT_ELEMENT => &[false, false, true],
            EXTRACT_ELEMENT => &[true; 2],
            COMPARE => &[true, false],
            LOCAL_EQUIVALENT | NO_CFI => &[true],
            _ => return self.constant_element_pointer(record),
        };
        let members = typed.iter().map(|&is_typed| self.member(record, is_typed)).collect::<Result<Vec<_>>>()?;
        match (code, &members[..]) {
            (SELECT, &[condition, x, y]) => self.ir.select(condition, x, y),
            (INSERT_ELEMENT, &[vector, x, index]) => self.ir.insert_element(vector, x, index),
            (_, &[x, y, mask]) => self.ir.shuffle_vector(x, y, mask),
            (COMPARE, &[x, y]) => self.ir.compare(self.comparison(record.next()?)?, x, y),
            (_, &[vector, index]) => self.ir.extract_element(vector, index),
            _ => Ok(members[0]),
        }
    }

    fn constant_element_pointer(&mut self, record: &mut Record) -> Result<Operand> {
        let pointee = record.next_or_zero();
        let is_in_bounds = match record.code {
            OLD_ELEMENT_POINTER => false,
            IN_BOUNDS_ELEMENT_POINTER => true,
            INDEX_RANGED_ELEMENT_POINTER => record.next()? & 1 != 0,
            ELEMENT_POINTER | RANGED_ELEMENT_POINTER => record.next()? & 3 != 0,
            code => bail!(record.loc, "the kind of constant with the code {code} is not supported"),
        };
        if record.code == RANGED_ELEMENT_POINTER {
            record.next().and_then(|bits| skip_range(record, bits))?;
        }
        let (base, mut indices) = (self.member(record, true)?, SmallVec::<[Operand; 4]>::new());
        while !record.operands.is_empty() {
            indices.push(self.member(record, true)?);
        }
        self.ir.element_pointer(if is_in_bounds { Flags::NSW } else { Flags::NONE }, self.ty(pointee)?, base, &indices)
    }

    /// `None` for a variable that starts undefined.
    pub(super) fn initializer(&mut self, id: u64, ty: Ty) -> Result<Option<Initializer>> {
        if let Some(Entry::Constant(Constant { code: UNDEF | POISON, .. })) = self.values.get(id) {
            return Ok(None);
        }
        let mut initializer = Initializer::default();
        self.write(id, ty, 0, &mut initializer).map(|()| Some(initializer))
    }

    /// Aggregates are written member by member, as a variable may be far larger than a value.
    fn write(&mut self, id: u64, ty: Ty, offset: u64, initializer: &mut Initializer) -> Result<()> {
        let constant = match (self.ir.types.with_members(ty), self.values.get(id)) {
            (_, Some(Entry::Constant(Constant { code: NULL | UNDEF | POISON, .. }))) => return Ok(()),
            (Some(_), Some(Entry::Constant(constant))) if constant.ty == ty => constant.clone(),
            _ => {
                let value = self.defined(id)?;
                self.ir.expect_type(value, ty)?;
                return self.ir.write_constant(initializer, offset, value);
            }
        };
        let operands = self.copy_operands(&constant)?;
        self.ir.expect_members(ty, operands.len() as u64)?;
        if let STRING | C_STRING = constant.code {
            self.ir.expect_string(ty, operands.len())?;
            return self.ir.write_bytes(initializer, offset, &text(&operands));
        }
        for (index, operand) in (0..).zip(operands) {
            let field = self.ir.member(ty, &[index])?;
            match (constant.code, field.ty) {
                (AGGREGATE, _) => {
                    self.nested(|this| this.write(operand, field.ty, offset + field.offset, initializer))?
                }
                (DATA, Ty::Scalar(_)) if operand == 0 => {}
                (DATA, Ty::Scalar(element)) => {
                    let bytes = &u128::from(operand).to_le_bytes()[..element.bytes() as usize];
                    self.ir.write_bytes(initializer, offset + field.offset, bytes)?;
                }
                _ => return Err(self.ir.mismatch("the members of an aggregate", ty)),
            }
        }
        Ok(())
    }
}
