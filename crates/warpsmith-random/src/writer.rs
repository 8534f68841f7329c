//! Writes one function: its variables, and the statements that change them.
//!
//! Each statement is drawn from a seed of its own, over a fixed set of variables. So any can be left out, and the
//! others stay as they were: that is all that shrinking needs.

use std::fmt::{self, Write};

use fastrand::Rng;

use crate::kernel::Plan;
use crate::types::{I64, Simple, Ty, pick};

/// Appends an instruction, and gives the name of its result.
macro_rules! value {
    ($writer:expr, $($format:tt)+) => {{
        let instruction = format!($($format)+);
        $writer.define(instruction)
    }};
}

/// Appends an instruction without a result.
macro_rules! effect {
    ($writer:expr, $($format:tt)+) => {{
        let instruction = format!($($format)+);
        $writer.line(format_args!("  {instruction}"))
    }};
}
pub(crate) use {effect, value};

/// The variable into which results are mixed as they arise, so that none is lost by being overwritten.
pub const HASH: usize = 0;

#[derive(Clone)]
pub struct Variable {
    pub ty: Ty,
    /// Its value at this point, or its alloca.
    pub name: String,
    pub is_in_memory: bool,
}

/// A function that the ones after it may call.
#[derive(Clone)]
pub struct Callee {
    /// Of equal types. The second, if any, is there to be chosen through a pointer.
    pub names: Vec<String>,
    pub result: Ty,
    pub params: Vec<Ty>,
    /// The attributes of the last parameter, which points to an area.
    pub area_attributes: String,
}

pub struct Writer<'p> {
    pub plan: &'p mut Plan,
    pub rng: Rng,
    pub text: String,
    pub block: String,
    pub variables: Vec<Variable>,
    /// The variables that the enclosing control flow has phis for.
    pub writable: Vec<usize>,
    /// Generic pointers to memory that only this thread uses.
    pub areas: Vec<String>,
    /// Whether all threads of the group are here together.
    pub is_uniform: bool,
    pub is_kernel: bool,
    pub depth: u32,
    pub names: u32,
}

impl<'p> Writer<'p> {
    pub fn new(plan: &'p mut Plan, rng: Rng, is_kernel: bool) -> Self {
        let (text, variables, writable, areas) = Default::default();
        let block = "entry".into();
        Self {
            plan,
            rng,
            text,
            block,
            variables,
            writable,
            areas,
            is_uniform: is_kernel,
            is_kernel,
            depth: 0,
            names: 0,
        }
    }

    pub fn line(&mut self, line: fmt::Arguments) {
        writeln!(self.text, "{line}").expect("a string takes anything");
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn define(&mut self, instruction: String) -> String {
        let name = self.fresh("%v");
        self.line(format_args!("  {name} = {instruction}"));
        name
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// Belongs in the entry block.
    pub fn declare(&mut self, ty: Ty, initial: String) {
        let is_in_memory = self.one_in(5);
        let name = if is_in_memory { value!(self, "alloca {ty}") } else { String::new() };
        self.variables.push(Variable { ty, name, is_in_memory });
        self.writable.push(self.variables.len() - 1);
        self.write(self.variables.len() - 1, initial);
    }

    pub fn read(&mut self, variable: usize) -> String {
        let Variable { ty, name, is_in_memory } = self.variables[variable].clone();
        if is_in_memory { value!(self, "load {ty}, ptr {name}") } else { name }
    }

    pub fn write(&mut self, variable: usize, value: String) {
        let Variable { ty, name, is_in_memory } = self.variables[variable].clone();
        if is_in_memory {
            effect!(self, "store {ty} {value}, ptr {name}");
        } else {
            self.variables[variable].name = value;
        }
    }

    /// Makes the output depend on a value.
    pub fn observe(&mut self, ty: &Ty, value: &str) {
        let (digest, hash) = (self.digest(ty, value), self.read(HASH));
        let hash = self.mix(&hash, &digest);
        self.write(HASH, hash);
    }

    fn mix(&mut self, hash: &str, digest: &str) -> String {
        let scaled = value!(self, "mul i64 {hash}, 6364136223846793005");
        value!(self, "add i64 {scaled}, {digest}")
    }

    /// An `i64` that depends on all of a value.
    pub fn digest(&mut self, ty: &Ty, value: &str) -> String {
        let pieces: Vec<(Ty, String)> = match *ty {
            Ty::Pointer => return value!(self, "load i64, ptr {value}, align 8"),
            Ty::Simple(simple @ Simple(_, Some(length))) => (0..length)
                .map(|lane| (simple.element().into(), value!(self, "extractelement {ty} {value}, i32 {lane}")))
                .collect(),
            Ty::Simple(scalar) if scalar.0.bits() > 64 => {
                let high = value!(self, "lshr {ty} {value}, 64");
                [value, &high].map(|half| (I64.into(), self.resize(scalar, half, I64, false))).into()
            }
            Ty::Simple(scalar) => {
                let bits = self.bits_of(scalar, value);
                return self.resize(scalar.as_int(), &bits, I64, false);
            }
            _ => (0..)
                .zip(ty.members())
                .map(|(index, member)| (member, value!(self, "extractvalue {ty} {value}, {index}")))
                .collect(),
        };
        let digests: Vec<String> = pieces.iter().map(|(ty, piece)| self.digest(ty, piece)).collect();
        digests.into_iter().reduce(|hash, digest| self.mix(&hash, &digest)).expect("no type is empty")
    }

    pub fn statements(&mut self, count: u32) {
        for _ in 0..count {
            let seed = self.rng.u64(..);
            if self.plan.admit(seed) {
                let outer = std::mem::replace(&mut self.rng, Rng::with_seed(seed));
                self.statement();
                self.rng = outer;
            }
        }
    }

    fn statement(&mut self) {
        const DEEPEST: u32 = 3;
        match self.rng.u8(..24) {
            0 | 1 if self.depth < DEEPEST => self.region(),
            2 if self.depth < DEEPEST => self.counted_loop(),
            3 if self.depth < DEEPEST => self.scoped_array(),
            4 | 5 if self.is_uniform => self.cooperate(),
            6 if !self.plan.callees.is_empty() => self.call(),
            7..12 => self.access(),
            12 => self.bulk_access(),
            13 => self.atomic(),
            _ => {
                let variable = pick(&mut self.rng, &self.writable);
                let ty = self.variables[variable].ty.clone();
                let value = self.any_expression(&ty, 2);
                if variable == HASH || self.rng.bool() {
                    self.observe(&ty, &value);
                }
                if variable != HASH {
                    self.write(variable, value);
                }
            }
        }
    }

    fn call(&mut self) {
        let Callee { names, result, params, area_attributes } = pick(&mut self.rng, &self.plan.callees);
        let callee = match &names[..] {
            [first, second] => {
                let condition = self.condition();
                value!(self, "select i1 {condition}, ptr {first}, ptr {second}")
            }
            _ => names[0].clone(),
        };
        let (levels, area) = (self.below(3), self.area());
        let arguments: String = params.iter().map(|ty| format!("{ty} {}, ", self.any_expression(ty, 0))).collect();
        let value = value!(self, "call {result} {callee}(i32 {levels}, {arguments}ptr {area_attributes} {area})");
        self.observe(&result, &value);
    }
}
