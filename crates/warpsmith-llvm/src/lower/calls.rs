//! Signatures, and calls of functions.

use warpsmith_ir::{
    Align, Flags, Op, Param, ParamAttributes, ParamKind, Part, Result, Signature, SignatureId, Space, Symbol,
    ValueList, ensure,
};

use super::memory::MAX_OBJECT_BYTES;
use super::parts::Packing;
use super::{Cast, IntrinsicName, Lowering, Operand};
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

/// All of a call but its callee. A reader keeps one, for its allocations.
pub struct Call {
    pub flags: Flags,
    pub result: ArgumentType,
    /// Without those that are metadata.
    pub arguments: Vec<Argument>,
    /// The strings among those, each behind a `!`. They become part of an intrinsic's name.
    pub(super) labels: Vec<u8>,
    /// The number of parameters in the type of a variadic callee.
    pub fixed: Option<usize>,
    pub(super) range_bits: Option<u8>,
}

impl Default for Call {
    fn default() -> Self {
        let (flags, result) = (Flags::NONE, ArgumentType::plain(Ty::Void));
        Self { flags, result, arguments: Vec::with_capacity(16), labels: Vec::new(), fixed: None, range_bits: None }
    }
}

impl Call {
    #[inline]
    pub fn begin(&mut self, flags: Flags, result: ArgumentType, fixed: Option<usize>) {
        (self.flags, self.result, self.fixed, self.range_bits) = (flags, result, fixed, None);
        self.arguments.clear();
        self.labels.clear();
    }

    /// The result's, and then the arguments'.
    #[inline]
    pub(super) fn types(&self) -> impl Iterator<Item = Ty> {
        [self.result.ty].into_iter().chain(self.arguments.iter().map(|argument| argument.value.ty))
    }

    #[inline(always)]
    pub(super) fn has_types(&self, mut types: impl ExactSizeIterator<Item = Ty>) -> bool {
        types.next() == Some(self.result.ty)
            && types.len() == self.arguments.len()
            && types.zip(&self.arguments).all(|(ty, argument)| ty == argument.value.ty)
    }
}

#[derive(Clone, Copy)]
pub enum Callee {
    Symbol(Symbol),
    Pointer(Operand),
    Intrinsic(IntrinsicName),
}

impl Lowering<'_> {
    /// `types` are the result's and then the parameters'.
    pub(super) fn signature(&mut self, types: &[ArgumentType]) -> Result<SignatureId> {
        if let Some(&id) = self.signatures.get(types) {
            return Ok(id);
        }
        let result =
            if types[0].ty == Ty::Void { None } else { Some(self.param(ArgumentType { by_value: None, ..types[0] })?) };
        let mut params = Vec::with_capacity(types.len() - 1);
        types[1..].iter().try_for_each(|&ty| self.param(ty).map(|param| params.push(param)))?;
        let id = self.module.decls.signatures.push(Signature::new(params, result));
        self.signatures.insert(types.to_vec(), id);
        Ok(id)
    }

    fn param(&mut self, param: ArgumentType) -> Result<Param> {
        let layout = self.layout(param.by_value.unwrap_or(param.ty))?;
        ensure!(layout.size < MAX_OBJECT_BYTES, self.b.loc, "a parameter is larger than the limit of 512 MiB");
        let parts: Vec<Part> = self.part_layout(param.ty, Packing::Memory)?.into_vec();
        self.spend(4 * parts.len())?;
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

    #[inline]
    pub fn call(&mut self, callee: Callee, call: &mut Call) -> Result<Operand> {
        let (symbol, pointer) = match callee {
            Callee::Intrinsic(name) => return self.call_intrinsic(name, call),
            Callee::Symbol(symbol) => (Some(symbol), None),
            // An alias or a cast may stand for a function.
            Callee::Pointer(pointer) => match self.b[self.pointer(pointer)?].op {
                Op::Symbol(symbol) => (Some(symbol), Some(pointer)),
                _ => (None, Some(pointer)),
            },
        };
        if let Some(fixed) = call.fixed {
            self.pack_variadic(&mut call.arguments, fixed)?;
        }
        let header = symbol.and_then(|symbol| self.globals[symbol].header.as_ref());
        let fits = header.is_some_and(|header| call.has_types(header.types.iter().map(|it| it.ty)));
        let pointer = match (symbol, pointer) {
            (Some(symbol), _) if fits => return self.direct_call(symbol, &call.arguments),
            (Some(symbol), None) => self.address_of(symbol)?,
            (_, pointer) => pointer.expect("a callee is a symbol or a pointer"),
        };
        // HIP's virtual calls go through a global pointer.
        let pointer = self.cast(Cast::Space, Flags::NONE, pointer, Ty::Scalar(self.pointer_type(Space::GENERIC)))?;
        let types: Vec<_> = [call.result].into_iter().chain(call.arguments.iter().map(|it| it.ty)).collect();
        let (signature, address) = (self.signature(&types)?, self.pointer(pointer)?);
        let args = ValueList::from_slice(&[address]);
        self.build_call(Op::Call(signature), Flags::NONE, args, call.result.ty, &call.arguments)
    }

    /// A call of a function whose own types are those of the call.
    pub(super) fn direct_call(&mut self, callee: Symbol, arguments: &[Argument]) -> Result<Operand> {
        self.use_symbol(callee)?;
        let (symbol, header) = (&self.module.decls.symbols[callee], self.header(callee));
        let function = symbol.function().expect("a symbol with a header and no refusal is a function");
        ensure!(!function.is_kernel, self.b.loc, "the kernel `{}` cannot be called", symbol.name);
        let address = self.b.leaf(Op::Symbol(callee), self.module.decls.pointers.pointer(Space::GENERIC));
        let mut signature = function.signature;
        // The call may ask for an extension of which the declaration says nothing.
        if arguments.iter().any(|argument| argument.ty.attributes.extension.is_some()) {
            let mut types = header.types.clone();
            for (param, argument) in types[1..].iter_mut().zip(arguments) {
                param.attributes.extension = param.attributes.extension.or(argument.ty.attributes.extension);
            }
            signature = self.signature(&types)?;
        }
        let args = ValueList::from_slice(&[address]);
        self.build_call(Op::Call(signature), Flags::NONE, args, header.types[0].ty, arguments)
    }

    pub(super) fn build_call(
        &mut self,
        op: Op,
        flags: Flags,
        mut args: ValueList,
        result: Ty,
        arguments: &[Argument],
    ) -> Result<Operand> {
        arguments.iter().try_for_each(|argument| self.push_parts(argument.value, Packing::Memory, &mut args))?;
        let types = self.part_types(result, Packing::Memory)?;
        let mut results = self.b.multi(op, &types, flags, &args);
        self.take_parts(result, Packing::Memory, &mut results)
    }
}
