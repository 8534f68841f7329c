//! The syntax of calls: of functions, intrinsics and inline assembly.

use warpsmith_ir::{Flags, Result, Space, bail};

use super::attributes::Attributes;
use super::cursor::{Name, unescape};
use super::metadata::Attachments;
use super::{IntrinsicUse, Parser};
use crate::lower::{Argument, ArgumentType, Builtin, Operand};
use crate::types::{Ty, Unsupported};

impl<'t> Parser<'t, '_> {
    /// What follows `call`.
    pub(super) fn call(&mut self) -> Result<Operand> {
        let flags = self.flags();
        self.calling_convention()?;
        let mut result = ArgumentType::plain(Ty::Void);
        self.parameter_attributes(&mut result)?;
        self.address_space()?;
        result.ty = match self.ty()? {
            Ty::Unsupported(Unsupported::Function) => self.function_result,
            ty => ty,
        };
        let callee = self.cursor;
        if self.cursor.eat_word("asm") {
            return self.asm(result.ty);
        }
        if self.cursor.peek() == b'@' {
            let name = self.cursor.name(1)?;
            match self.globals.get(&name) {
                None if name.is_intrinsic() => return self.intrinsic(name, flags, result.ty),
                Some(global) if let (Some(header), None) = (global.header, &global.refusal) => {
                    self.arguments()?;
                    let types = self.headers[header].types.iter().map(|param| param.ty);
                    if types.eq([result.ty].into_iter().chain(self.arguments.iter().map(|it| it.value.ty))) {
                        return self.ir.direct_call(
                            self.headers[header].symbol,
                            &self.headers[header].types,
                            &self.arguments,
                        );
                    }
                }
                _ => {}
            }
        }
        // That leaves pointers, and functions that are called with other types than their own.
        self.cursor = callee;
        let address = self.operand(Ty::Scalar(self.ir.pointer_type(Space::GENERIC)))?;
        let alignments = self.arguments()?.call_alignments;
        for number in alignments.map_or(Ok(Vec::new()), |node| self.integers(node))? {
            ArgumentType::align_on_stack(
                [&mut result].into_iter().chain(self.arguments.iter_mut().map(|it| &mut it.ty)),
                number,
            );
        }
        self.ir.indirect_call(address, result, &self.arguments)
    }

    /// Reads the argument list into `self.arguments`, and the rest of the call.
    fn arguments(&mut self) -> Result<Attachments> {
        self.arguments.clear();
        self.cursor.expect(b'(')?;
        self.list(b')', |this| {
            let mut ty = ArgumentType::plain(this.ty()?);
            this.parameter_attributes(&mut ty)?;
            let value = this.operand(ty.ty)?;
            this.arguments.push(Argument { value, ty });
            Ok(())
        })?;
        self.call_options()
    }

    fn call_options(&mut self) -> Result<Attachments> {
        self.function_attributes(&mut Attributes::new(), drop)?;
        // Operand bundles carry only assumptions, on a GPU.
        if self.cursor.peek() == b'[' {
            self.cursor.skip_group()?;
        }
        self.attachments()
    }

    fn intrinsic(&mut self, name: Name<'t>, flags: Flags, result: Ty) -> Result<Operand> {
        let known = self.intrinsics.get(&name).copied();
        let builtin = || Builtin::named(name.to_string().strip_prefix("llvm.")?).map(IntrinsicUse::Builtin);
        let usage = known.or_else(builtin);
        let attachments = if let Some(IntrinsicUse::Builtin(Builtin::Annotation)) = usage {
            self.cursor.skip_group()?;
            self.call_options()?
        } else {
            self.arguments()?
        };
        let usage = match usage {
            Some(usage) => usage,
            None => IntrinsicUse::Target(self.ir.declare_intrinsic(name.to_string(), result, &self.arguments)?),
        };
        if known.is_none() {
            self.intrinsics.insert(name, usage);
        }
        match usage {
            IntrinsicUse::Builtin(builtin) => {
                self.ir.builtin(builtin, flags | attachments.flags & Flags::LOOSE, result, &self.arguments)
            }
            IntrinsicUse::Target(id) => {
                let value = self.ir.target_intrinsic(id, result, &self.arguments)?;
                attachments.range_end.inspect(|&end| self.ir.limit_range(value, end));
                Ok(value)
            }
        }
    }

    /// What follows `asm`.
    fn asm(&mut self, result: Ty) -> Result<Operand> {
        let start = self.cursor.loc();
        let has_side_effects = self.cursor.eat_word("sideeffect");
        if let word @ [_, ..] = self.cursor.peek_word() {
            bail!(self.cursor.loc(), "`{}` is not supported on inline assembly", word.escape_ascii());
        }
        let text = self.cursor.raw_string()?;
        self.cursor.expect(b',')?;
        let constraints = self.cursor.raw_string()?;
        let key = self.cursor.since(start);
        self.arguments()?;
        let types = [result].into_iter().chain(self.arguments.iter().map(|argument| argument.value.ty));
        let id = match self.asms.get(key) {
            Some((id, known)) if types.clone().eq(known.iter().copied()) => *id,
            _ => {
                let constraints = String::from_utf8_lossy(constraints);
                let id =
                    self.ir.declare_asm(&unescape(text), &constraints, has_side_effects, result, &self.arguments)?;
                self.asms.insert(key, (id, types.collect()));
                id
            }
        };
        self.ir.asm(id, result, &self.arguments)
    }
}
