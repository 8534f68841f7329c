//! Inline assembly: its template, and the constraints that tie its operands to values.

use std::borrow::Cow;

use warpsmith_ir::{
    AsmId, AsmOperand, AsmRole, Effects, Error, Flags, Hole, InlineAsm, Op, Result, Template, ValueList, bail, ensure,
};

use super::parts::Packing;
use super::{Argument, Call, Lowering, Operand, string_of};
use crate::types::{Shape, Ty};

pub struct AsmText<'t> {
    pub template: Cow<'t, [u8]>,
    pub constraints: Cow<'t, [u8]>,
    pub has_side_effects: bool,
}

impl Lowering<'_> {
    /// `known` is for the reader to keep with the text, which is only looked at if the types have changed.
    #[inline]
    pub fn call_asm<'t>(
        &mut self,
        known: &mut Option<AsmId>,
        text: impl FnOnce() -> AsmText<'t>,
        call: &Call,
    ) -> Result<Operand> {
        let id = match *known {
            Some(id) if call.has_types(self.asm_types[id].iter().copied()) => id,
            _ => *known.insert(self.declare_asm(&text(), call)?),
        };
        self.asm(id, call.result.ty, &call.arguments)
    }

    fn declare_asm(&mut self, text: &AsmText, call: &Call) -> Result<AsmId> {
        self.spend(text.template.len() + text.constraints.len())?;
        let (loc, result, arguments) = (self.b.loc, call.result.ty, &call.arguments);
        let constraints = string_of(&text.constraints);
        let template =
            Template::parse(&text.template).ok_or_else(|| Error::new(loc, "a `$` in the assembly names no operand"))?;
        let outputs = match result {
            Ty::Void => Vec::new(),
            Ty::Aggregate(id) if let Shape::Struct { fields, .. } = self.types.shape(id) => fields.to_vec(),
            _ => vec![result],
        };
        let inputs = arguments.iter().map(|it| Ok(self.asm_input(it.value)?.ty)).collect::<Result<Vec<_>>>()?;
        let types = outputs.iter().copied().chain(inputs);
        let (clobbers, codes): (Vec<&str>, Vec<&str>) =
            constraints.split([',']).filter(|code| !code.is_empty()).partition(|code| code.starts_with('~'));
        let (wanted, found) = (outputs.len() + arguments.len(), codes.len());
        ensure!(wanted == found, loc, "the assembly has {wanted} operands, but {found} constraints");

        let mut operands: Vec<AsmOperand> = Vec::with_capacity(wanted);
        for (index, (code, ty)) in codes.into_iter().zip(types).enumerate() {
            ensure!(!code.contains('*'), loc, "the indirect constraint `{code}` is not supported");
            let (role, constraint) = match (index < outputs.len(), code.strip_prefix('='), code.parse::<u32>()) {
                (true, Some(rest), _) if let Some(rest) = rest.strip_prefix('&') => (AsmRole::EarlyOutput, rest),
                (true, Some(rest), _) => (AsmRole::Output, rest),
                (false, None, Err(_)) => (AsmRole::Input, code),
                (false, None, Ok(output)) if (output as usize) < outputs.len() => (AsmRole::Tied(output), ""),
                _ => bail!(loc, "the constraint `{code}` does not fit operand {index}"),
            };
            let first = operands.last().filter(|_| index != outputs.len()).map_or(0, |last| last.parts.end);
            let parts = first..first + self.part_types(ty, Packing::Whole)?.len() as u32;
            operands.push(AsmOperand { role, constraint: constraint.into(), parts });
        }
        for &(_, hole) in &template.holes {
            if let Hole::Operand { index, .. } = hole {
                ensure!((index as usize) < wanted, loc, "the assembly names `${index}`, but has {wanted} operands");
            }
        }
        let clobbers: Vec<String> = clobbers.iter().map(|code| code.trim_matches(['~', '{', '}']).into()).collect();
        let must_run =
            text.has_side_effects || outputs.is_empty() || clobbers.iter().any(|clobber| clobber == "memory");
        let effects = if must_run { Effects::Writes } else { Effects::Reads };
        self.asm_types.push(call.types().collect());
        Ok(self.module.decls.asms.push(InlineAsm { template, operands, clobbers, effects }))
    }

    /// Of an aggregate, llc passes only the first member. Triton relies on that.
    #[inline]
    fn asm_input(&mut self, mut value: Operand) -> Result<Operand> {
        while self.types.with_members(value.ty).is_some_and(|id| self.types.field_count(id) > 0) {
            value = self.extract_value(value, &[0])?;
        }
        Ok(value)
    }

    fn asm(&mut self, id: AsmId, result: Ty, arguments: &[Argument]) -> Result<Operand> {
        let mut args = ValueList::new();
        for argument in arguments {
            let input = self.asm_input(argument.value)?;
            self.push_parts(input, Packing::Whole, &mut args)?;
        }
        let types = self.part_types(result, Packing::Whole)?;
        let mut results = self.b.multi(Op::Asm(id), &types, Flags::NONE, &args);
        self.take_parts(result, Packing::Whole, &mut results)
    }
}
