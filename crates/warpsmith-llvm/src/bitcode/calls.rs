//! The records of calls: of functions, intrinsics and inline assembly.

use warpsmith_ir::{Flags, Result, ensure};

use super::Reader;
use super::constants::ASM;
use super::instructions::fast_math;
use super::stream::{Record, text};
use super::types::FunctionType;
use super::values::Entry;
use crate::lower::{Argument, AsmText, Attachments, Call, Callee, Metadata, Operand};
use crate::types::{Ty, Unsupported};

const HAS_TYPE: u64 = 1 << 15;
const HAS_FLAGS: u64 = 1 << 17;

impl Reader<'_, '_> {
    #[inline(never)]
    pub(super) fn call(&mut self, record: &mut Record, attached: &Attachments) -> Result<Operand> {
        let (list, markers) = (self.attribute_list(record.next()?)?, record.next()?);
        let flags = if markers & HAS_FLAGS != 0 { fast_math(record.next()?) } else { Flags::NONE };
        ensure!(markers & HAS_TYPE != 0, record.loc, "a call from before LLVM 3.7 is not supported");
        let (ty, target) = (self.function_type(record.next()?)?, self.reference(record)?);
        let callee = match self.values.get(target.id) {
            Some(&Entry::Symbol(symbol)) => Some(Callee::Symbol(symbol)),
            Some(&Entry::Intrinsic(name)) => Some(Callee::Intrinsic(name)),
            Some(&Entry::UncalledIntrinsic([start, length])) => {
                let name = self.ir.new_intrinsic(&self.names[start as usize..][..length as usize]);
                self.values.entries[target.id as usize] = Entry::Intrinsic(name);
                Some(Callee::Intrinsic(name))
            }
            Some(Entry::Asm(..)) => None,
            _ => Some(Callee::Pointer(self.build(target)?)),
        };
        let mut call = self.call.take().unwrap_or_default();
        let result = self.attributes[list].argument_type(0, (ty.result, Ty::Void));
        call.begin(flags, result, ty.is_variadic.then_some(ty.params.len()));
        if !matches!(callee, Some(Callee::Intrinsic(name)) if self.ir.ignores_operands(name)) {
            self.arguments(record, &ty, list, &mut call)?;
        }
        self.attach_to_call(attached, &mut call)?;
        let value = match callee {
            Some(callee) => self.ir.call(callee, &mut call),
            None => self.asm(target.id as usize, &call),
        };
        self.call = Some(call);
        value
    }

    fn arguments(&mut self, record: &mut Record, ty: &FunctionType, list: usize, call: &mut Call) -> Result<()> {
        for (position, &param) in (1..).zip(&ty.params) {
            if let Ty::Unsupported(Unsupported::Metadata) = param.0 {
                let item = self.item(self.values.relative(record.next()?) + 1)?;
                self.pass_to_call(item, call)?;
                continue;
            }
            let value = self.operand_of(param.0, record)?;
            call.arguments.push(Argument { value, ty: self.attributes[list].argument_type(position, param) });
        }
        while ty.is_variadic && !record.operands.is_empty() {
            let (value, position) = (self.operand(record)?, call.arguments.len() + 1);
            call.arguments
                .push(Argument { value, ty: self.attributes[list].argument_type(position, (value.ty, Ty::Void)) });
        }
        Ok(())
    }

    fn asm(&mut self, id: usize, call: &Call) -> Result<Operand> {
        const HAS_SIDE_EFFECTS: u64 = 1;
        const ALIGNS_STACK: u64 = 2;
        let Entry::Asm(constant, mut known) = self.values.entries[id].clone() else {
            unreachable!("the caller has looked")
        };
        let mut record =
            Record { code: constant.code, loc: self.ir.b.loc, operands: self.values.operands_of(&constant) };
        record.take_many((record.code == ASM).into())?;
        let options = record.next()?;
        let is_plain = options & !(HAS_SIDE_EFFECTS | ALIGNS_STACK) == 0;
        ensure!(is_plain, record.loc, "`inteldialect` and `unwind` are not supported on inline assembly");
        let mut string = || record.next().and_then(|length| record.take_many(length));
        let (template, constraints, has_side_effects) = (string()?, string()?, options & HAS_SIDE_EFFECTS != 0);
        let text =
            || AsmText { template: text(template).into(), constraints: text(constraints).into(), has_side_effects };
        let value = self.ir.call_asm(&mut known, text, call);
        self.values.entries[id] = Entry::Asm(constant, known);
        value
    }
}
