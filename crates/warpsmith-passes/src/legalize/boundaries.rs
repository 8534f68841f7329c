//! Instructions that only pass values on: parameters, calls, phis, accesses and assembly. They take and give each
//! illegal integer in its *registers*: one wider value, or two halves.

use smallvec::SmallVec;
use warpsmith_ir::{
    Builder, Declarations, Flags, Function, IntCond, Op, Param, ParamKind, Sign, Type, Value, ValueList,
};

use super::narrow::wrap;
use super::{Legalizer, Machine};

type Types = SmallVec<[Type; 8]>;

impl<M: Machine> Legalizer<'_, M> {
    fn register_types(ty: Type) -> Types {
        match ty {
            _ if Self::is_legal(ty) => Types::from_slice(&[ty]),
            _ if ty.bits() > 64 => Types::from_slice(&[Type::I64; 2]),
            _ => Types::from_slice(&[Self::widened(ty)]),
        }
    }

    fn registers(b: &mut Builder, value: Value) -> ValueList {
        let ty = b.ty(value);
        let padded = if Self::is_legal(ty) { value } else { Self::pad(b, Self::widened(ty), value) };
        b.unpack(padded, &Self::register_types(ty))
    }

    /// The value of type `ty` that the next of `registers` hold.
    fn take_registers(b: &mut Builder, ty: Type, registers: &mut impl Iterator<Item = Value>) -> Value {
        let taken: ValueList = registers.take(Self::register_types(ty).len()).collect();
        let whole = if taken.len() == 2 { b.pack(Type::I128, &taken) } else { taken[0] };
        wrap(b, ty, whole)
    }

    /// Memory has no predicates, so a parameter or result holds an `i1` in an integer. A pointer of 128 bits has become one.
    fn passed_type(ty: Type) -> Type {
        if ty == Type::I1 || ty.bits() > 64 { Self::widened(ty) } else { ty }
    }

    pub(super) fn parameters(&self, func: &mut Function) {
        let mut b = Builder::at_entry(func);
        for old in std::mem::take(&mut b.params) {
            let (op, ty, loc) = (b[old].op, b.ty(old), b.func.loc(old));
            let types = Self::register_types(Self::passed_type(ty));
            if types[..] == [ty] {
                b.params.push(old);
                continue;
            }
            let registers: ValueList = types.iter().map(|&ty| b.create(op, ty, Flags::NONE, &[], loc)).collect();
            b.params.extend(&registers);
            let value = Self::take_registers(&mut b, ty, &mut registers.into_iter());
            b.replace_uses(old, value);
        }
    }

    /// The type in which each part is passed, and how it is extended. A lone integer fills at least 32 bits, and then
    /// a power of two, as both vendors' conventions ask.
    fn passing(param: &Param) -> impl Iterator<Item = (Type, Sign)> {
        param.parts.iter().map(|part| {
            let is_lone_integer = param.kind == ParamKind::Scalar && part.ty.is_int();
            let ty = if is_lone_integer { Type::int(part.ty.bits().next_power_of_two().max(32)) } else { part.ty };
            (Self::passed_type(ty), param.attributes.extension.unwrap_or(Sign::Unsigned))
        })
    }

    pub(super) fn call_or_return(&mut self, decls: &Declarations, b: &mut Builder, inst: Value) {
        if self.last_call == Some(inst) {
            return;
        }
        let (sent, received, callee) = match b[inst].op {
            Op::Call(signature) => {
                (&decls.signatures[signature].params[..], decls.signatures[signature].result.as_ref(), 1)
            }
            _ => (decls.signature_of(b).result.as_slice(), None, 0),
        };
        let mut args = b.copy_args(inst);
        for (arg, (ty, sign)) in args[callee..].iter_mut().zip(sent.iter().flat_map(Self::passing)) {
            *arg = if ty.is_int() { b.resize(sign, ty, *arg) } else { *arg };
        }
        let types: Types = received.into_iter().flat_map(Self::passing).map(|(ty, _)| ty).collect();
        self.last_call = Some(Self::pass_registers(b, inst, &args, &types));
    }

    pub(super) fn boundary(&self, b: &mut Builder, inst: Value) {
        Self::pass_registers(b, inst, &b.copy_args(inst), &b.result_types(inst));
    }

    /// Makes `inst` take the registers of `args`, and give those of `types`, which may be wider than its results.
    /// Returns the instruction that does so.
    fn pass_registers(b: &mut Builder, inst: Value, args: &[Value], types: &[Type]) -> Value {
        let args: ValueList = args.iter().flat_map(|&arg| Self::registers(b, arg)).collect();
        let register_types: Types = types.iter().flat_map(|&ty| Self::register_types(ty)).collect();
        if register_types == b.result_types(inst) {
            b.set_args(inst, &args);
            return inst;
        }
        let mut registers = b.multi(b[inst].op, &register_types, b[inst].flags, &args);
        let new = registers.get(0);
        let values: ValueList =
            b.result_types(inst).iter().map(|&ty| Self::take_registers(b, ty, &mut registers)).collect();
        b.replace(inst, &values);
        new
    }

    pub(super) fn phi(&mut self, b: &mut Builder, old: Value) {
        let phis: ValueList = Self::register_types(b.ty(old)).iter().map(|&ty| b.phi(b.block(), ty)).collect();
        self.phis.extend(phis.iter().enumerate().map(|(index, &phi)| (phi, index, b.copy_args(old))));
        let value = Self::take_registers(b, b.ty(old), &mut phis.into_iter());
        b.replace(old, &[value]);
    }

    /// Once every operand has its wrapper.
    pub(super) fn connect_phis(self, func: &mut Function) {
        let mut b = Builder::at_entry(func);
        for (phi, index, args) in self.phis {
            b.set_incoming(phi, &args, |b, arg| Self::registers(b, arg)[index]);
        }
    }

    /// A switch on 128 bits becomes one on the number of the case.
    pub(super) fn switch(&self, b: &mut Builder, inst: Value) {
        let mut args = b.copy_args(inst);
        let (selector, ty) = (args[0], b.ty(args[0]));
        if ty.bits() <= 64 {
            args.iter_mut().for_each(|arg| *arg = b.zresize(Self::widened(ty), *arg));
        } else {
            args[0] = b.constant(Type::I32, 0);
            for index in 1..args.len() {
                let matches = b.icmp(IntCond::Eq, selector, args[index]);
                args[index] = b.constant(Type::I32, index as u128);
                args[0] = b.select(matches, args[index], args[0]);
            }
        }
        b.set_args(inst, &args);
    }
}
