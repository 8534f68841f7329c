//! Attributes. A function or a call names a list, which has a group for itself, its result and each parameter.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{Align, AttributeGroup, Result, Sign, bail, ensure};

use super::stream::{Record, Records, letters};
use super::{Reader, block};
use crate::lower::{ArgumentType, Attributes, KEPT_ATTRIBUTES};
use crate::types::Ty;

/// The position of a group that is about the function itself.
const OF_FUNCTION: u64 = u32::MAX as u64;

const ALIGN: u64 = 1;
const BY_VALUE: u64 = 3;
const IN_REGISTER: u64 = 5;
const NO_ALIAS: u64 = 9;
const READ_NONE: u64 = 20;
const READ_ONLY: u64 = 21;
const SIGN_EXTEND: u64 = 24;
const ALIGN_STACK: u64 = 25;
const ZERO_EXTEND: u64 = 34;
const BY_REFERENCE: u64 = 69;
/// LLVM 22's last. A later one may change what code means.
const LAST_KNOWN: u64 = 105;

#[derive(Clone, Default)]
pub struct AttributeList {
    pub of_function: Option<AttributeGroup>,
    /// The result's, and then the parameters'. Their types are left `void`.
    of_values: SmallVec<[ArgumentType; 2]>,
}

impl AttributeList {
    /// The result, at position 0, or a parameter. Before LLVM 9, `byval` leaves its type to the pointer's.
    #[inline]
    pub fn argument_type(&self, position: usize, (ty, pointee): (Ty, Ty)) -> ArgumentType {
        let Some(&known) = self.of_values.get(position) else { return ArgumentType::plain(ty) };
        ArgumentType { ty, by_value: known.by_value.map(|it| if it == Ty::Void { pointee } else { it }), ..known }
    }
}

struct Group {
    position: u64,
    of_value: ArgumentType,
    of_function: Option<AttributeGroup>,
}

/// Steps over a range of integers of the given width.
pub fn skip_range(record: &mut Record, bits: u64) -> Result<()> {
    let words = if bits <= 64 { 2 } else { record.next().map(|both| (both >> 32) + u64::from(both as u32))? };
    record.take_many(words).map(drop)
}

fn terminated_string(record: &mut Record) -> Result<String> {
    let length = record.operands.iter().position(|&letter| letter == 0).unwrap_or(record.operands.len());
    let string = letters(record.take_many(length as u64)?);
    record.next().map(|_| string)
}

impl Reader<'_, '_> {
    /// Lists are counted from 1, and 0 is the empty one.
    pub(super) fn attribute_list(&self, number: u64) -> Result<usize> {
        ensure!(number < self.attributes.len() as u64, self.ir.b.loc, "there is no attribute list {number}");
        Ok(number as usize)
    }

    pub(super) fn attribute_tables(&mut self, module: &Records) -> Result<()> {
        let mut groups = FxHashMap::default();
        self.each_block(module, block::ATTRIBUTE_GROUPS, |this, records| {
            groups.reserve(records.len());
            records.iter().try_for_each(|mut record| {
                groups.insert(record.next()?, this.attribute_group(record)?);
                Ok(())
            })
        })?;
        self.attributes.push(AttributeList::default());
        self.each_block(module, block::ATTRIBUTE_LISTS, |this, records| {
            this.attributes.reserve(records.len());
            records.iter().try_for_each(|record| this.push_attribute_list(record, &groups))
        })
    }

    fn push_attribute_list(&mut self, record: Record, groups: &FxHashMap<u64, Group>) -> Result<()> {
        self.ir.b.loc = record.loc;
        let mut list = AttributeList::default();
        for number in record.operands {
            match groups.get(number) {
                Some(Group { position: OF_FUNCTION, of_function, .. }) => list.of_function = of_function.clone(),
                Some(&Group { position: position @ ..OF_FUNCTION, of_value, .. }) => {
                    let (position, known) = (position as usize, list.of_values.len());
                    self.ir.spend(8 * position.saturating_sub(known))?;
                    list.of_values.resize(known.max(position + 1), ArgumentType::plain(Ty::Void));
                    list.of_values[position] = of_value;
                }
                _ => bail!(record.loc, "there is no attribute group {number}"),
            }
        }
        self.attributes.push(list);
        Ok(())
    }

    fn attribute_group(&mut self, mut record: Record) -> Result<Group> {
        self.ir.b.loc = record.loc;
        let (position, mut param, mut named) = (record.next()?, ArgumentType::plain(Ty::Void), Attributes::new());
        while let Some(&form) = record.operands.split_off_first() {
            if let 3 | 4 = form {
                let key = terminated_string(&mut record)?;
                param.attributes.grid_constant |= key == "nvvm.grid_constant";
                named.push((key, if form == 4 { terminated_string(&mut record)? } else { String::new() }));
                continue;
            }
            let (kind, (number, ty)) = (record.next()?, self.attribute_argument(form, &mut record)?);
            match kind {
                ALIGN => param.align = Some(Align::of(number.max(1))),
                ALIGN_STACK => param.stack_align = Some(Align::of(number.max(1))),
                SIGN_EXTEND => param.attributes.extension = Some(Sign::Signed),
                ZERO_EXTEND => param.attributes.extension = Some(Sign::Unsigned),
                NO_ALIAS => param.attributes.no_alias = true,
                READ_ONLY | READ_NONE => param.attributes.read_only = true,
                IN_REGISTER => param.attributes.in_register = true,
                BY_VALUE => param.by_value = Some(ty),
                BY_REFERENCE => param.by_reference = Some(ty),
                _ if let Some(&(name, _)) = KEPT_ATTRIBUTES.iter().find(|&&(_, number)| number == kind) => {
                    named.push((name.into(), String::new()));
                }
                _ => ensure_known(kind, record)?,
            }
        }
        Ok(Group { position, of_value: param, of_function: (!named.is_empty()).then(|| named.into()) })
    }

    /// The number or the type that an attribute of this form has. Ranges are stepped over.
    fn attribute_argument(&self, form: u64, record: &mut Record) -> Result<(u64, Ty)> {
        match form {
            0 | 5 => {}
            1 => return Ok((record.next()?, Ty::Void)),
            6 => return Ok((0, self.ty(record.next()?)?)),
            7 | 8 => {
                let (count, bits) = (if form == 8 { record.next()? } else { 1 }, record.next()?);
                (0..count).try_for_each(|_| skip_range(record, bits))?;
            }
            _ => bail!(record.loc, "the form of attribute with the code {form} is not supported"),
        }
        Ok((0, Ty::Void))
    }
}

fn ensure_known(kind: u64, record: Record) -> Result<()> {
    ensure!(kind <= LAST_KNOWN, record.loc, "attribute {kind} is newer than LLVM 22: pass the IR as text");
    Ok(())
}
