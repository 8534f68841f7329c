//! The table of values: the globals and the module's constants, then a body's parameters, constants and results.

use std::ops::Range;

use rustc_hash::FxHashMap;
use warpsmith_ir::{AsmId, Result, Space, Symbol, Type, bail, ensure};

use super::Reader;
use super::stream::Record;
use crate::lower::{Forward, IntrinsicName, Operand};
use crate::types::Ty;

#[derive(Clone)]
pub enum Entry {
    Local(Operand),
    /// A constant of at most 64 bits.
    Scalar(Type, i64),
    Constant(Constant),
    Symbol(Symbol),
    /// Stands for the value with this number.
    Alias(u64),
    Intrinsic(IntrinsicName),
    /// One that has not been called yet, by the start and the length of its name.
    UncalledIntrinsic([u32; 2]),
    /// Inline assembly, and what has been made of it.
    Asm(Constant, Option<AsmId>),
    /// A variable that is a message to the compiler.
    Message(Space),
}

/// A record that is built anew for each use, as its text would be.
#[derive(Clone)]
pub struct Constant {
    pub ty: Ty,
    pub code: u32,
    /// In [`ValueTable::operands`].
    pub operands: Range<u32>,
}

#[derive(Default)]
pub struct ValueTable {
    pub entries: Vec<Entry>,
    pub operands: Vec<u64>,
    /// How many constants enclose the one that is being built.
    pub depth: u32,
    forwards: FxHashMap<u64, (Operand, Forward)>,
}

impl ValueTable {
    pub fn lengths(&self) -> [usize; 2] {
        [self.entries.len(), self.operands.len()]
    }

    /// Forgets a body's values.
    pub fn truncate(&mut self, [entries, operands]: [usize; 2]) {
        self.entries.truncate(entries);
        self.operands.truncate(operands);
        if !self.forwards.is_empty() {
            self.forwards = FxHashMap::default();
        }
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<&Entry> {
        self.entries.get(usize::try_from(id).ok()?)
    }

    pub fn operands_of(&self, constant: &Constant) -> &[u64] {
        &self.operands[constant.operands.start as usize..constant.operands.end as usize]
    }

    /// An instruction names a value by its distance from the next one, which wraps around for a later value.
    #[inline]
    pub fn relative(&self, distance: u64) -> u64 {
        (self.entries.len() as u32).wrapping_sub(distance as u32).into()
    }
}

/// An operand that has been taken from its record, and is not built yet.
#[derive(Clone, Copy)]
pub struct Reference {
    pub id: u64,
    /// `void` if the value is defined already.
    pub ty: Ty,
}

impl Reader<'_, '_> {
    /// A value that is defined further on comes with its type.
    #[inline(always)]
    pub(super) fn reference(&self, record: &mut Record) -> Result<Reference> {
        let id = self.values.relative(record.next()?);
        Ok(Reference { id, ty: if self.values.get(id).is_some() { Ty::Void } else { self.ty(record.next()?)? } })
    }

    #[inline(always)]
    pub(super) fn operand(&mut self, record: &mut Record) -> Result<Operand> {
        self.reference(record).and_then(|reference| self.build(reference))
    }

    /// An operand whose type follows from the rest of its instruction.
    #[inline(always)]
    pub(super) fn operand_of(&mut self, ty: Ty, record: &mut Record) -> Result<Operand> {
        self.checked(Reference { id: self.values.relative(record.next()?), ty })
    }

    #[inline(always)]
    pub(super) fn checked(&mut self, reference: Reference) -> Result<Operand> {
        let operand = self.build(reference)?;
        self.ir.expect_type(operand, reference.ty).map(|()| operand)
    }

    #[inline(always)]
    pub(super) fn build(&mut self, reference: Reference) -> Result<Operand> {
        match self.values.get(reference.id) {
            Some(&Entry::Local(operand)) => Ok(operand),
            Some(&Entry::Scalar(ty, bits)) => Ok(self.ir.constant(ty, bits as u128)),
            Some(_) => self.defined(reference.id),
            None => self.forward(reference),
        }
    }

    /// A global or a constant.
    #[inline(never)]
    pub(super) fn defined(&mut self, id: u64) -> Result<Operand> {
        match self.values.get(id).cloned() {
            Some(Entry::Scalar(ty, bits)) => Ok(self.ir.constant(ty, bits as u128)),
            Some(Entry::Symbol(symbol)) => self.ir.address_of(symbol),
            Some(Entry::Message(space)) => self.ir.address_of_message(space),
            Some(Entry::Alias(target)) => self.nested(|this| this.defined(target)),
            Some(Entry::Constant(constant)) => self.nested(|this| this.constant(&constant)),
            _ => bail!(self.ir.b.loc, "value {id} is no constant, and has no address"),
        }
    }

    #[inline(never)]
    fn forward(&mut self, Reference { id, ty }: Reference) -> Result<Operand> {
        let known = self.values.forwards.get(&id).copied();
        let (placeholder, forward) = known.map_or_else(|| self.ir.forward(ty), Ok)?;
        self.values.forwards.insert(id, (placeholder, forward));
        self.ir.expect_type(placeholder, ty).map(|()| placeholder)
    }

    #[inline(always)]
    pub(super) fn define(&mut self, value: Operand) -> Result<()> {
        if !self.values.forwards.is_empty() {
            self.define_forward(value)?;
        }
        self.values.entries.push(Entry::Local(value));
        Ok(())
    }

    #[inline(never)]
    fn define_forward(&mut self, value: Operand) -> Result<()> {
        if let Some((placeholder, forward)) = self.values.forwards.remove(&(self.values.entries.len() as u64)) {
            self.ir.expect_type(value, placeholder.ty)?;
            self.ir.define_forward(forward, value);
        }
        Ok(())
    }

    pub(super) fn check_all_defined(&self) -> Result<()> {
        ensure!(self.values.forwards.is_empty(), self.ir.b.loc, "the body uses a value that it never defines");
        Ok(())
    }
}
