//! Moves values through the parameter space: parameters, results and calls.

use warpsmith_ir::analysis::UseCounts;
use warpsmith_ir::{FunctionDecl, Op, Param, ParamKind, Signature, SignatureId, Type, Value, ValueList};

use super::function::FunctionWriter;
use super::headers::Declared;
use super::memory::{Operands, access_type};
use super::put;
use super::text::{Commas, Operand, Piece, Vector, as_bits, vector_qualifier};
use crate::abi::{Convention, Move, scalar_type};

/// How much of a parameter the values of one move take. A lone integer is sent, and returned, in a whole register.
fn width_of(param: &Param, step: Move, register: Type) -> u32 {
    if scalar_type(param).is_some() { register.bytes() } else { step.width }
}

impl FunctionWriter<'_, '_> {
    fn convention(&self) -> Convention {
        Convention::of(&self.context.decls.symbols[self.func.symbol])
    }

    /// The qualifiers of a move between a caller and a callee, which treats all but `float` and `double` as bits.
    fn move_type(&self, values: &[Value], width: u32) -> (&'static str, &'static str) {
        let ty = access_type(values.iter().map(|&value| self.func.ty(value)), width);
        (vector_qualifier(values.len()), if ty.starts_with(".f") { ty } else { as_bits(Type::int(8 * width)) })
    }

    pub(super) fn load_parameters(&mut self) {
        let (func, function) = (self.func, self.context.name(self.func.symbol));
        let (mut rest, uses) = (&func.params[..], UseCounts::of(func));
        for (index, param) in self.context.decls.signature_of(func).params.iter().enumerate() {
            let name = (function, "_param_", index, self.context.suffix);
            for step in self.convention().moves(param) {
                let values = rest.split_off(..step.count).expect("the signature lists every register");
                if param.kind == ParamKind::ByVal || values.iter().all(|&value| uses.get(value) == Some(0)) {
                    continue;
                }
                if !step.is_aligned {
                    self.load_bytes(name, step, values[0]);
                    continue;
                }
                let ty = access_type(values.iter().map(|&value| func.ty(value)), step.width);
                let registers: Operands = values.iter().map(|&value| self.result(value)).collect();
                let address = ("[", name, (step.offset > 0).then_some(("+", step.offset)), "]");
                inst!(self, ("ld.param", vector_qualifier(step.count), ty), Vector(&registers), address);
            }
        }
    }

    /// Stores the first of `values` to a parameter or a result, and takes them from the list.
    fn send(&mut self, name: impl Piece + Copy, param: &Param, convention: Convention, values: &mut &[Value]) {
        for step in convention.moves(param) {
            let values = values.split_off(..step.count).expect("the signature lists every register");
            if values.iter().all(|&value| self.func[value].op == Op::Undef) {
                continue;
            }
            if !step.is_aligned {
                self.store_bytes(name, step, values[0]);
                continue;
            }
            let ty = self.move_type(values, width_of(param, step, self.func.ty(values[0])));
            let operands = self.stored(values);
            inst!(self, ("st.param", ty), ("[", name, "+", step.offset, "]"), Vector(&operands));
        }
    }

    fn receive(&mut self, name: impl Piece + Copy, param: &Param, convention: Convention, mut values: &[Value]) {
        for step in convention.moves(param) {
            let values = values.split_off(..step.count).expect("the signature lists every register");
            if !step.is_aligned {
                self.load_bytes(name, step, values[0]);
                continue;
            }
            let ty = self.move_type(values, width_of(param, step, self.func.ty(values[0])));
            let registers: Operands = values.iter().map(|&value| self.result(value)).collect();
            inst!(self, ("ld.param", ty), Vector(&registers), ("[", name, "+", step.offset, "]"));
        }
    }

    fn load_bytes(&mut self, name: impl Piece + Copy, step: Move, value: Value) {
        let bits = Type::int(8 * step.width);
        let (whole, byte) = (self.temporary(bits), self.temporary(bits));
        inst!(self, ("mov", as_bits(bits)), whole, "0");
        for offset in (step.offset..step.offset + step.width).rev() {
            inst!(self, "ld.param.u8", byte, ("[", name, "+", offset, "]"));
            inst!(self, ("shl", as_bits(bits)), whole, whole, "8");
            inst!(self, ("or", as_bits(bits)), whole, whole, byte);
        }
        inst!(self, ("mov", as_bits(bits)), self.result(value), whole);
    }

    fn store_bytes(&mut self, name: impl Piece + Copy, step: Move, value: Value) {
        let bits = Type::int(8 * step.width);
        let rest = self.temporary(bits);
        inst!(self, ("mov", as_bits(bits)), rest, self.register(value));
        for offset in step.offset..step.offset + step.width {
            inst!(self, "st.param.b8", ("[", name, "+", offset, "]"), rest);
            inst!(self, ("shr", as_bits(bits)), rest, rest, "8");
        }
    }

    pub(super) fn ret(&mut self, inst: Value) {
        if let Some(result) = &self.context.decls.signature_of(self.func).result {
            self.send(("func_retval0", self.context.suffix), result, self.convention(), &mut self.func.args(inst));
        }
        inst!(self, "ret");
    }

    pub(super) fn call(&mut self, inst: Value, signature: SignatureId) {
        let (func, decls, suffix) = (self.func, self.context.decls, self.context.suffix);
        let (signature, callee) = (&decls.signatures[signature], func.arg(inst, 0));
        let fits = |function: &FunctionDecl| {
            !function.is_kernel && is_same_layout(&decls.signatures[function.signature], signature)
        };
        let direct = match func[callee].op {
            Op::Symbol(symbol) if decls.symbols[symbol].function().is_some_and(fits) => Some(symbol),
            _ => None,
        };
        let convention = direct.map_or(Convention::Public, |symbol| Convention::of(&decls.symbols[symbol]));
        let target: (_, Option<Operand>) =
            if direct.is_some() { (self.place(callee), None) } else { (None, Some(self.register(callee))) };

        put(self.out, "\t{\n");
        let mut args = &func.args(inst)[1..];
        for (index, param) in signature.params.iter().enumerate() {
            inst!(self, Declared { param, convention, name: ("param", index, suffix) });
            self.send(("param", index, suffix), param, convention, &mut args);
        }
        if let Some(param) = &signature.result {
            inst!(self, Declared { param, convention, name: ("retval0", suffix) });
        }
        let prototype = direct.is_none().then(|| {
            let label = ("$prototype_", self.unique);
            self.unique += 1;
            let unnamed = |param| Declared { param, convention, name: "_" };
            let (result, params) =
                (signature.result.as_ref().map(unnamed), Commas(signature.params.iter().map(unnamed)));
            inst!(self, (label, " : .callprototype (", result, ")_ (", params, ")"));
            (", ", label)
        });
        // All threads that reach a direct call make the same one.
        let head = (
            if direct.is_some() { "call.uni" } else { "call" },
            signature.result.as_ref().map(|_| (" (retval0", suffix, "),")),
        );
        let names = Commas((0..signature.params.len()).map(|index| ("param", index, suffix)));
        inst!(self, (head, "\n\t", target, ",\n\t(\n\t", names, "\n\t)", prototype));
        if let Some(param) = &signature.result {
            self.receive(("retval0", suffix), param, convention, &func.results(inst).collect::<ValueList>());
        }
        put(self.out, "\t}\n");
    }
}

/// Whether a call can name the function. One with other types has to go through a pointer.
fn is_same_layout(function: &Signature, call: &Signature) -> bool {
    let layout = |param: &Param| (param.size, param.align, scalar_type(param));
    function.params.iter().map(layout).eq(call.params.iter().map(layout))
        && function.result.as_ref().map(layout) == call.result.as_ref().map(layout)
}
