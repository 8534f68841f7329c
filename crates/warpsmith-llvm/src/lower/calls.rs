//! Signatures, and calls of functions and of the intrinsics that are left to a back end.

use warpsmith_ir::{
    Align, Effects, Flags, Intrinsic, IntrinsicId, Op, Param, ParamAttributes, ParamKind, Part, Result, Signature,
    SignatureId, Space, Symbol, ValueList, ensure,
};

use super::memory::MAX_OBJECT_BYTES;
use super::parts::Packing;
use super::{Lowering, Operand};
use crate::types::Ty;

/// The type of a parameter or result, with the attributes that matter to code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArgumentType {
    pub ty: Ty,
    pub by_value: Option<Ty>,
    pub by_reference: Option<Ty>,
    pub align: Option<Align>,
    pub stack_align: Option<Align>,
    pub attributes: ParamAttributes,
}

impl ArgumentType {
    /// Applies one of NVVM's alignments: a position in `types`, where the result is first, above 16 bits of alignment.
    pub fn align_on_stack<'a>(mut types: impl Iterator<Item = &'a mut Self>, number: i128) {
        if let Some(ty) = types.nth((number >> 16) as usize) {
            ty.stack_align = Some(Align::of((number as u16).into()));
        }
    }
    pub fn plain(ty: Ty) -> Self {
        Self {
            ty,
            by_value: None,
            by_reference: None,
            align: None,
            stack_align: None,
            attributes: ParamAttributes::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub value: Operand,
    pub ty: ArgumentType,
}

impl Lowering<'_> {
    /// `types` are the result's and then the parameters'.
    pub fn signature(&mut self, types: &[ArgumentType], is_variadic: bool) -> Result<SignatureId> {
        ensure!(!is_variadic, self.b.loc, "variadic functions are not supported");
        if let Some(&id) = self.signatures.get(types) {
            return Ok(id);
        }
        let result =
            if types[0].ty == Ty::Void { None } else { Some(self.param(ArgumentType { by_value: None, ..types[0] })?) };
        let params = types[1..].iter().map(|&ty| self.param(ty)).collect::<Result<_>>()?;
        let id = self.module.decls.signatures.push(Signature::new(params, result));
        self.signatures.insert(types.to_vec(), id);
        Ok(id)
    }

    fn param(&mut self, param: ArgumentType) -> Result<Param> {
        let layout = self.layout(param.by_value.unwrap_or(param.ty))?;
        ensure!(layout.size < MAX_OBJECT_BYTES, self.b.loc, "a parameter is larger than the limit of 512 MiB");
        let parts: Vec<Part> = self.part_layout(param.ty, Packing::Memory)?.into_vec();
        let mut attributes = ParamAttributes { pointee_align: param.align.unwrap_or(Align::ONE), ..param.attributes };
        if let Some(pointee) = param.by_reference.map(|ty| self.layout(ty)).transpose()? {
            attributes.referenced_bytes = Some(pointee.size.min(MAX_OBJECT_BYTES) as u32);
            attributes.pointee_align = param.align.unwrap_or(pointee.align);
        }
        let (kind, align) = match (param.by_value, param.ty) {
            (Some(_), Ty::Scalar(ty)) if ty.is_pointer() => {
                attributes.pointee_align = param.align.unwrap_or(layout.align);
                (ParamKind::ByVal, attributes.pointee_align.max(layout.align))
            }
            (Some(_), other) => return Err(self.mismatch("a pointer for `byval`", other)),
            (None, Ty::Scalar(_)) => (ParamKind::Scalar, layout.align),
            (None, _) => (ParamKind::Composite, layout.align),
        };
        Ok(Param { kind, size: layout.size as u32, align: param.stack_align.unwrap_or(align), parts, attributes })
    }

    /// A call of a function whose own `types`, the result's first, are those of the call.
    pub fn direct_call(&mut self, callee: Symbol, types: &[ArgumentType], arguments: &[Argument]) -> Result<Operand> {
        let symbol = &self.module.decls.symbols[callee];
        let function = symbol.function().expect("the reader looked up a function");
        ensure!(!function.is_kernel, self.b.loc, "the kernel `{}` cannot be called", symbol.name);
        let address = self.b.leaf(Op::Symbol(callee), self.module.decls.pointers.pointer(Space::GENERIC));
        let mut signature = function.signature;
        // The call may ask for an extension of which the declaration says nothing.
        if arguments.iter().any(|argument| argument.ty.attributes.extension.is_some()) {
            let mut types = types.to_vec();
            for (param, argument) in types[1..].iter_mut().zip(arguments) {
                param.attributes.extension = param.attributes.extension.or(argument.ty.attributes.extension);
            }
            signature = self.signature(&types, false)?;
        }
        self.call(Op::Call(signature), ValueList::from_slice(&[address]), types[0].ty, arguments)
    }

    pub fn indirect_call(&mut self, callee: Operand, result: ArgumentType, arguments: &[Argument]) -> Result<Operand> {
        let types: Vec<ArgumentType> =
            [result].into_iter().chain(arguments.iter().map(|argument| argument.ty)).collect();
        let (signature, address) = (self.signature(&types, false)?, self.pointer(callee)?);
        self.call(Op::Call(signature), ValueList::from_slice(&[address]), result.ty, arguments)
    }

    fn call(&mut self, op: Op, mut args: ValueList, result: Ty, arguments: &[Argument]) -> Result<Operand> {
        arguments.iter().try_for_each(|argument| self.push_parts(argument.value, Packing::Memory, &mut args))?;
        let types = self.part_types(result, Packing::Memory)?;
        let mut results = self.b.multi(op, &types, Flags::NONE, &args);
        self.take_parts(result, Packing::Memory, &mut results)
    }

    /// Front ends may leave intrinsics undeclared, so the first call gives the types.
    pub fn declare_intrinsic(&mut self, name: String, result: Ty, arguments: &[Argument]) -> Result<IntrinsicId> {
        let mut params = Vec::new();
        for argument in arguments {
            params.extend(self.part_types(argument.value.ty, Packing::Memory)?);
        }
        let results = self.part_types(result, Packing::Memory)?.into_vec();
        let intrinsic = Intrinsic { name, loc: self.b.loc, params, results, effects: Effects::Writes };
        let id = self.module.decls.intrinsics.push(intrinsic);
        self.intrinsic_types.insert(id, [result].into_iter().chain(arguments.iter().map(|it| it.value.ty)).collect());
        Ok(id)
    }

    pub fn target_intrinsic(&mut self, id: IntrinsicId, result: Ty, arguments: &[Argument]) -> Result<Operand> {
        let types = [result].into_iter().chain(arguments.iter().map(|argument| argument.value.ty));
        let name = &self.module.decls.intrinsics[id].name;
        ensure!(
            types.eq(self.intrinsic_types[&id].iter().copied()),
            self.b.loc,
            "`{name}` was called with other types before"
        );
        self.call(Op::Intrinsic(id), ValueList::new(), result, arguments)
    }
}
