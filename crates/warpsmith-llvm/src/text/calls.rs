//! The syntax of calls: of functions, intrinsics and inline assembly.

use warpsmith_ir::{Result, Space, bail};

use super::Parser;
use super::cursor::{Name, unescape};
use super::outline::Global;
use crate::lower::{Argument, ArgumentType, AsmText, Attributes, Call, Callee, Metadata, Operand, is_intrinsic};
use crate::types::{Ty, Unsupported};

impl Parser<'_, '_> {
    /// What follows `call`.
    pub(super) fn call(&mut self) -> Result<Operand> {
        let flags = self.flags();
        self.calling_convention()?;
        let (mut result, mut fixed) = (ArgumentType::plain(Ty::Void), None);
        self.parameter_attributes(&mut result)?;
        let space = self.address_space()?;
        result.ty = self.ty()?;
        if let Ty::Unsupported(Unsupported::Function) = result.ty {
            (result.ty, fixed) = (self.erased.result, self.erased.fixed_params);
        }
        let mut call = self.call.take().unwrap_or_default();
        call.begin(flags, result, fixed);
        let value = if self.cursor.eat_word("asm") {
            self.asm(&mut call)
        } else {
            let callee = self.callee(space)?;
            match callee {
                Callee::Intrinsic(name) if self.ir.ignores_operands(name) => self.cursor.skip_group()?,
                _ => self.arguments(&mut call)?,
            }
            self.call_options(&mut call)?;
            self.ir.call(callee, &mut call)
        };
        self.call = Some(call);
        value
    }

    fn callee(&mut self, space: Space) -> Result<Callee> {
        let start = self.cursor;
        if self.cursor.peek() == b'@' {
            let name = self.cursor.name(1)?;
            match (self.globals.get(&name), name) {
                (Some(&Global::Symbol(symbol)), _) => return Ok(Callee::Symbol(symbol)),
                (Some(&Global::Intrinsic(intrinsic)), _) => return Ok(Callee::Intrinsic(intrinsic)),
                (None, Name::Text(name)) if is_intrinsic(&name) => {
                    let intrinsic = self.ir.new_intrinsic(&name);
                    self.globals.insert(Name::Text(name), Global::Intrinsic(intrinsic));
                    return Ok(Callee::Intrinsic(intrinsic));
                }
                _ => self.cursor = start,
            }
        }
        self.operand(Ty::Scalar(self.ir.pointer_type(space))).map(Callee::Pointer)
    }

    fn arguments(&mut self, call: &mut Call) -> Result<()> {
        self.cursor.expect(b'(')?;
        self.list(b')', |this| {
            let mut ty = ArgumentType::plain(this.ty()?);
            if let Ty::Unsupported(Unsupported::Metadata) = ty.ty {
                return this.item().and_then(|item| this.pass_to_call(item, call));
            }
            this.parameter_attributes(&mut ty)?;
            call.arguments.push(Argument { value: this.operand(ty.ty)?, ty });
            Ok(())
        })
    }

    fn call_options(&mut self, call: &mut Call) -> Result<()> {
        self.function_attributes(&mut Attributes::new(), drop)?;
        // Operand bundles carry only assumptions, on a GPU.
        if self.cursor.peek() == b'[' {
            self.cursor.skip_group()?;
        }
        let attachments = self.attachments()?;
        self.attach_to_call(&attachments, call)
    }

    /// What follows `asm`.
    fn asm(&mut self, call: &mut Call) -> Result<Operand> {
        let start = self.cursor.loc();
        let has_side_effects = self.cursor.eat_word("sideeffect");
        // A GPU's stack is always aligned.
        self.cursor.eat_word("alignstack");
        if let word @ [_, ..] = self.cursor.peek_word() {
            bail!(self.cursor.loc(), "`{}` is not supported on inline assembly", word.escape_ascii());
        }
        let template = self.cursor.raw_string()?;
        self.cursor.expect(b',')?;
        let constraints = self.cursor.raw_string()?;
        let key = self.cursor.since(start);
        self.arguments(call)?;
        self.call_options(call)?;
        let text = || AsmText { template: unescape(template), constraints: unescape(constraints), has_side_effects };
        self.ir.call_asm(self.asms.entry(key).or_default(), text, call)
    }
}
