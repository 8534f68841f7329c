//! The table of types, to which all else refers by position.

use std::rc::Rc;

use smallvec::SmallVec;
use warpsmith_ir::{Error, Result, Type, bail, ensure};

use super::Reader;
use super::stream::{Record, Records, letters};
use crate::types::{Shape, Ty, Unsupported};

const COUNT: u32 = 1;
const VOID: u32 = 2;
const FLOAT: u32 = 3;
const DOUBLE: u32 = 4;
const LABEL: u32 = 5;
const OPAQUE: u32 = 6;
const INTEGER: u32 = 7;
const TYPED_POINTER: u32 = 8;
const HALF: u32 = 10;
const ARRAY: u32 = 11;
const VECTOR: u32 = 12;
const X86_FP80: u32 = 13;
const PPC_FP128: u32 = 15;
const METADATA: u32 = 16;
const STRUCT: u32 = 18;
const NAME: u32 = 19;
const NAMED_STRUCT: u32 = 20;
const FUNCTION: u32 = 21;
const TOKEN: u32 = 22;
const BFLOAT: u32 = 23;
const POINTER: u32 = 25;
const TARGET: u32 = 26;

pub struct FunctionType {
    pub result: Ty,
    /// Each with its pointee, or `void`.
    pub params: SmallVec<[(Ty, Ty); 4]>,
    pub is_variadic: bool,
}

#[derive(Clone, Default)]
pub struct TypeEntry {
    /// `None` while the table is read, for an entry that is yet to come.
    ty: Option<Ty>,
    pointee: Option<Ty>,
    /// Of a function type, or of a typed pointer to one.
    function: Option<Rc<FunctionType>>,
}

impl Reader<'_, '_> {
    #[inline]
    pub(super) fn ty(&self, id: u64) -> Result<Ty> {
        self.type_entry(id).and_then(|entry| entry.ty).ok_or_else(|| self.no_type(id, "type"))
    }

    /// `void` for anything but a typed pointer.
    pub(super) fn pointee(&self, id: u64) -> Ty {
        self.type_entry(id).and_then(|entry| entry.pointee).unwrap_or(Ty::Void)
    }

    #[inline]
    pub(super) fn function_type(&self, id: u64) -> Result<Rc<FunctionType>> {
        self.type_entry(id).and_then(|entry| entry.function.clone()).ok_or_else(|| self.no_type(id, "function type"))
    }

    #[inline]
    fn type_entry(&self, id: u64) -> Option<&TypeEntry> {
        self.types.get(usize::try_from(id).ok()?)
    }

    #[cold]
    fn no_type(&self, id: u64, wanted: &str) -> Error {
        Error::new(self.ir.b.loc, format!("there is no {wanted} with the number {id}"))
    }

    pub(super) fn type_table(&mut self, records: &Records) -> Result<()> {
        // Only a named struct can be used before it is defined.
        let (first, mut name) = (self.types.len(), None);
        self.types.reserve(records.len());
        for record in records.iter() {
            match record.code {
                COUNT => {}
                NAME => name = Some(letters(record.operands)),
                NAMED_STRUCT | OPAQUE => {
                    let id = self.ir.types.declare_struct(name.take().unwrap_or_else(|| self.types.len().to_string()));
                    self.types.push(TypeEntry { ty: Some(Ty::Aggregate(id)), ..TypeEntry::default() });
                }
                _ => self.types.push(TypeEntry::default()),
            }
        }
        for (index, record) in (first..).zip(records.iter().filter(|record| !matches!(record.code, COUNT | NAME))) {
            self.ir.b.loc = record.loc;
            match (self.types[index].ty, record.code) {
                (Some(Ty::Aggregate(id)), NAMED_STRUCT) => self.ir.types.define_struct(id, self.struct_shape(record)?),
                (Some(_), _) => {}
                (None, _) => self.types[index] = self.unnamed_type(record)?,
            }
        }
        Ok(())
    }

    fn struct_shape(&self, mut record: Record) -> Result<Shape> {
        let is_packed = record.next()? != 0;
        Ok(Shape::Struct { fields: record.operands.iter().map(|&id| self.ty(id)).collect::<Result<_>>()?, is_packed })
    }

    fn unnamed_type(&mut self, mut record: Record) -> Result<TypeEntry> {
        let mut entry = TypeEntry::default();
        entry.ty = Some(match record.code {
            VOID => Ty::Void,
            HALF => Ty::Scalar(Type::F16),
            BFLOAT => Ty::Scalar(Type::BF16),
            FLOAT => Ty::Scalar(Type::F32),
            DOUBLE => Ty::Scalar(Type::F64),
            X86_FP80..=PPC_FP128 => Ty::Unsupported(Unsupported::WideFloat),
            LABEL => Ty::Unsupported(Unsupported::Label),
            METADATA => Ty::Unsupported(Unsupported::Metadata),
            TARGET => Ty::Unsupported(Unsupported::Target),
            TOKEN => self.ir.types.token(),
            INTEGER => self.ir.types.integer(record.next()?),
            STRUCT => self.struct_shape(record).map(|shape| self.ir.types.aggregate(shape))?,
            TYPED_POINTER | POINTER => {
                if record.code == TYPED_POINTER {
                    let pointee = record.next()?;
                    (entry.pointee, entry.function) =
                        (Some(self.ty(pointee)?), self.type_entry(pointee).and_then(|it| it.function.clone()));
                }
                self.ir.written_pointer(self.ir.space(record.next_or_zero())?)
            }
            ARRAY => {
                let (length, element) = (record.next()?, self.ty(record.next()?)?);
                self.ir.types.aggregate(Shape::Array(element, length))
            }
            VECTOR => {
                let (length, element) = (record.next()?, self.ty(record.next()?)?);
                ensure!(record.next_or_zero() == 0, record.loc, "scalable vectors are not supported");
                self.ir.located(self.ir.types.vector(element, length))?
            }
            FUNCTION => {
                let (is_variadic, result) = (record.next()? != 0, self.ty(record.next()?)?);
                let params = record.operands.iter().map(|&id| Ok((self.ty(id)?, self.pointee(id))));
                entry.function =
                    Some(FunctionType { result, params: params.collect::<Result<_>>()?, is_variadic }.into());
                Ty::Unsupported(Unsupported::Function)
            }
            code => bail!(record.loc, "the kind of type with the code {code} is not supported"),
        });
        Ok(entry)
    }
}
