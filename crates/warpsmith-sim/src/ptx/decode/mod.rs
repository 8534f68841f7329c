//! Turns one instruction into the machine's operations.
//!
//! A rule takes the modifiers, types and operands that it understands, and whatever is left over is an error.

mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod integer;
mod matrix;
mod memory;
mod movement;
mod operands;
mod warp;
mod wide;

use super::body::BodyReader;
use super::syntax::{Instruction, Operand};
use super::types::{Type, look_up};
use super::{Mistake, Parsed};
use crate::Kind;

pub struct Decoder<'r, 'a, 's> {
    body: &'r mut BodyReader<'a, 's>,
    at: usize,
    opcode: &'s str,
    modifiers: Vec<&'s str>,
    types: std::vec::IntoIter<Type>,
    operands: std::vec::IntoIter<Operand<'s>>,
}

type Rule<'r, 'a, 's> = fn(&mut Decoder<'r, 'a, 's>) -> Parsed;

impl<'r, 'a, 's> Decoder<'r, 'a, 's> {
    pub fn new(body: &'r mut BodyReader<'a, 's>, instruction: Instruction<'s>) -> Self {
        let Instruction { at, opcode, types, modifiers, operands } = instruction;
        Decoder { body, at, opcode, modifiers, types: types.into_iter(), operands: operands.into_iter() }
    }

    pub fn decode(mut self) -> Parsed {
        let Some((kind, rule)) = self.rule() else {
            return self.mistake(format!("the simulator does not know the instruction `{}`", self.opcode));
        };
        self.body.code.counted_as = Some(kind);
        rule(&mut self)?;
        if self.body.code.counted_as.is_some() {
            self.body.code.compute_all([], [], |[]| []);
        }
        match (self.modifiers.first(), self.types.next(), self.operands.next()) {
            (Some(modifier), ..) => self.refuse(&format!("with `.{modifier}` here is not known to the simulator")),
            (_, Some(ty), _) => self.refuse(&format!("has a type too many: {ty}")),
            (.., Some(_)) => self.refuse("has too many operands"),
            _ => Ok(()),
        }
    }

    fn rule(&self) -> Option<(Kind, Rule<'r, 'a, 's>)> {
        let on_floats = self.types.as_slice().first().is_some_and(|ty| ty.format().is_some());
        let carries = self.modifiers.contains(&"cc");
        let is_wide = self.modifiers.contains(&"b128");
        Some(match self.opcode {
            "mov" if is_wide => (Kind::Move, Self::wide_move),
            "ld" if is_wide => (Kind::Load, Self::wide_access),
            "st" if is_wide => (Kind::Store, Self::wide_access),
            "atom" if is_wide => (Kind::Atomic, Self::wide_access),

            "add" | "sub" | "mul" | "fma" | "mad" if on_floats => (Kind::Float, Self::float_arithmetic),
            "min" | "max" if on_floats => (Kind::Float, Self::float_extreme),
            "abs" | "neg" | "copysign" if on_floats => (Kind::Float, Self::float_sign),
            "div" | "rcp" | "sqrt" if on_floats => (Kind::Float, Self::float_division),
            "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => (Kind::Float, Self::approximation),

            "add" | "sub" | "mad" if carries => (Kind::Integer, Self::with_carry),
            "addc" | "subc" | "madc" => (Kind::Integer, Self::with_carry),
            "add" | "sub" => (Kind::Integer, Self::add_or_subtract),
            "mul" | "mad" => (Kind::Integer, Self::multiply),
            "mul24" | "mad24" => (Kind::Integer, Self::multiply_24),
            "div" | "rem" => (Kind::Integer, Self::divide),
            "min" | "max" => (Kind::Integer, Self::extreme),
            "abs" | "neg" => (Kind::Integer, Self::sign),
            "sad" => (Kind::Integer, Self::absolute_difference),
            "dp2a" | "dp4a" => (Kind::Integer, Self::dot_product),

            "and" | "or" | "xor" | "not" => (Kind::Integer, Self::logic),
            "cnot" => (Kind::Integer, Self::logical_not),
            "lop3" => (Kind::Integer, Self::truth_table),
            "shl" | "shr" => (Kind::Integer, Self::shift),
            "shf" => (Kind::Integer, Self::funnel_shift),
            "popc" | "clz" | "brev" => (Kind::Integer, Self::scan_bits),
            "bfind" => (Kind::Integer, Self::find_bit),
            "fns" => (Kind::Integer, Self::find_nth_bit),
            "bfe" | "bfi" => (Kind::Integer, Self::bit_field),
            "bmsk" | "szext" => (Kind::Integer, Self::low_field),
            "prmt" => (Kind::Integer, Self::permute),

            "setp" => (Kind::Compare, Self::set_predicate),
            "set" => (Kind::Compare, Self::set),
            "testp" => (Kind::Compare, Self::test_class),
            "isspacep" => (Kind::Compare, Self::test_space),
            "cvt" => (Kind::Convert, Self::convert),
            "cvta" => (Kind::Convert, Self::convert_address),
            "mov" => (Kind::Move, Self::mov),
            "selp" => (Kind::Move, Self::select),
            "slct" => (Kind::Move, Self::select_by_sign),

            "ld" | "ldu" => (Kind::Load, Self::load),
            "st" => (Kind::Store, Self::store),
            "atom" | "red" => (Kind::Atomic, Self::atomic),
            "cp" => (Kind::Load, Self::copy_async),
            "prefetch" | "prefetchu" => (Kind::Load, Self::prefetch),
            "createpolicy" => (Kind::Move, Self::cache_policy),
            "alloca" | "stacksave" | "stackrestore" => (Kind::Move, Self::stack),
            "fence" | "membar" => (Kind::Barrier, Self::fence),

            "bra" | "brx" => (Kind::Branch, Self::branch),
            "exit" | "trap" | "brkpt" | "nanosleep" => (Kind::Branch, Self::halt),
            "call" => (Kind::Call, Self::call),
            "ret" => (Kind::Call, Self::ret),
            "bar" | "barrier" => (Kind::Barrier, Self::barrier),
            "shfl" => (Kind::CrossLane, Self::shuffle),
            "vote" => (Kind::CrossLane, Self::vote),
            "match" => (Kind::CrossLane, Self::match_lanes),
            "redux" => (Kind::CrossLane, Self::reduce),
            "elect" => (Kind::CrossLane, Self::elect),
            "activemask" => (Kind::CrossLane, Self::active_mask),
            "mma" => (Kind::Matrix, Self::multiply_matrices),
            "ldmatrix" => (Kind::Load, Self::load_matrix),
            "stmatrix" => (Kind::Store, Self::store_matrix),
            _ => return None,
        })
    }

    fn mistake<T>(&self, message: String) -> Parsed<T> {
        Err(Mistake { at: self.at, message })
    }

    /// An error that starts with the opcode.
    fn refuse<T>(&self, complaint: &str) -> Parsed<T> {
        self.mistake(format!("`{}` {complaint}", self.opcode))
    }

    /// Takes the first modifier that `meaning` knows.
    fn modifier<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let (index, meant) =
            self.modifiers.iter().enumerate().find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.modifiers.remove(index);
        Some(meant)
    }

    fn flag(&mut self, name: &str) -> bool {
        self.any_of(&[name])
    }

    fn any_of(&mut self, names: &[&str]) -> bool {
        self.modifier(|word| names.contains(&word).then_some(())).is_some()
    }

    fn option<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.modifier(|word| look_up(table, word))
    }

    fn choice<T: Copy>(&mut self, table: &[(&str, T)]) -> Parsed<T> {
        self.option(table).map_or_else(
            || {
                let names: Vec<_> = table.iter().map(|(name, _)| format!("`.{name}`")).collect();
                self.refuse(&format!("is known to the simulator only with {}", names.join(" or ")))
            },
            Ok,
        )
    }

    fn require(&mut self, name: &str) -> Parsed {
        self.choice(&[(name, ())])
    }

    /// Takes the next type.
    fn ty(&mut self, allowed: &[Type]) -> Parsed<Type> {
        self.type_where(|ty| allowed.contains(&ty))
    }

    fn type_where(&mut self, allowed: impl Fn(Type) -> bool) -> Parsed<Type> {
        match (self.types.next(), self.modifiers.last()) {
            (Some(ty), _) if allowed(ty) => Ok(ty),
            (Some(ty), _) => self.refuse(&format!("does not take the type {ty} here")),
            (None, Some(word)) => self.refuse(&format!("lacks a type that the simulator knows; `.{word}` is none")),
            (None, None) => self.refuse("lacks a type"),
        }
    }
}
