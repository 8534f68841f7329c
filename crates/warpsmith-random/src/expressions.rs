//! Random values of a given type, made from the variables by operations that are defined for all their inputs.

use crate::types::{I1, I32, Scalar, Simple, Ty};
use crate::writer::{Writer, value};

impl Writer<'_> {
    pub fn any_expression(&mut self, ty: &Ty, depth: u32) -> String {
        match *ty {
            Ty::Simple(simple) => self.expression(simple, depth),
            _ if depth > 0 && self.one_in(3) => self.select(ty, I1, depth - 1),
            Ty::Pointer => self.area(),
            _ => {
                let (mut whole, is_complete) =
                    self.variable_of(ty).map_or(("poison".into(), false), |value| (value, true));
                for (index, member) in ty.members().iter().enumerate() {
                    if !is_complete || self.rng.bool() {
                        let value = self.any_expression(member, depth.saturating_sub(1));
                        whole = value!(self, "insertvalue {ty} {whole}, {member} {value}, {index}");
                    }
                }
                whole
            }
        }
    }

    pub fn variable_of(&mut self, ty: &Ty) -> Option<String> {
        let fitting: Vec<usize> = (0..self.variables.len()).filter(|&index| self.variables[index].ty == *ty).collect();
        self.rng.choice(fitting).map(|variable| self.read(variable))
    }

    pub fn expression(&mut self, ty: Simple, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.rng.u8(..12) {
            0 => {
                let condition = if self.rng.bool() { I1 } else { ty.of(I1.0) };
                self.select(&ty.into(), condition, depth)
            }
            1 | 2 => {
                let from = ty.of(Scalar::random(&mut self.rng));
                let value = self.expression(from, depth);
                self.convert(from, &value, ty)
            }
            3 => self.rearrange(ty, depth),
            _ if ty.0 == I1.0 && !self.one_in(3) => self.comparison(ty, depth),
            _ if ty.is_float() => self.float_operation(ty, depth),
            _ => self.integer_operation(ty, depth),
        }
    }

    fn leaf(&mut self, ty: Simple) -> String {
        if self.one_in(6) {
            return ty.literal(&mut self.rng);
        }
        if !self.one_in(4)
            && let Some(value) = self.variable_of(&ty.into())
        {
            return value;
        }
        let mut whole = "poison".to_owned();
        for lane in 0..ty.length() {
            let (from, value) = self.any_scalar();
            let value = self.convert(from, &value, ty.element());
            whole = if ty.1.is_some() {
                value!(self, "insertelement {ty} {whole}, {} {value}, i32 {lane}", ty.element())
            } else {
                value
            };
        }
        whole
    }

    /// Some scalar out of some variable.
    fn any_scalar(&mut self) -> (Simple, String) {
        let variable = self.rng.usize(..self.variables.len());
        let (mut ty, mut value) = (self.variables[variable].ty.clone(), self.read(variable));
        loop {
            (value, ty) = match ty {
                Ty::Simple(scalar @ Simple(_, None)) => return (scalar, value),
                Ty::Simple(vector) => {
                    let lane = self.rng.u32(..vector.length());
                    (value!(self, "extractelement {ty} {value}, i32 {lane}"), vector.element().into())
                }
                Ty::Pointer => (value!(self, "load i32, ptr {value}, align 4"), I32.into()),
                _ => {
                    let index = self.rng.usize(..ty.members().len());
                    (value!(self, "extractvalue {ty} {value}, {index}"), ty.members().swap_remove(index))
                }
            };
        }
    }

    pub fn condition(&mut self) -> String {
        if self.rng.bool() { self.comparison(I1, 0) } else { self.leaf(I1) }
    }

    /// An `i32` from zero to just under `limit`.
    pub fn below(&mut self, limit: u32) -> String {
        let value = self.leaf(I32);
        if limit.is_power_of_two() {
            value!(self, "and i32 {value}, {}", limit - 1)
        } else {
            value!(self, "urem i32 {value}, {limit}")
        }
    }

    fn select(&mut self, ty: &Ty, shape: Simple, depth: u32) -> String {
        let (condition, x, y) =
            (self.comparison(shape, 0), self.any_expression(ty, depth), self.any_expression(ty, depth));
        value!(self, "select {shape} {condition}, {ty} {x}, {ty} {y}")
    }

    fn comparison(&mut self, shape: Simple, depth: u32) -> String {
        let ty = shape.of(Scalar::random(&mut self.rng));
        let (x, y) = (self.expression(ty, depth), self.expression(ty, 0));
        let (kind, conditions) = if ty.is_float() {
            ("fcmp", "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true false")
        } else {
            ("icmp", "eq ne slt sle sgt sge ult ule ugt uge")
        };
        value!(self, "{kind} {} {ty} {x}, {y}", self.word(conditions))
    }

    pub fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    /// The value, with any NaN replaced: which NaN an operation gives is not defined.
    pub fn without_nan(&mut self, ty: Simple, value: &str) -> String {
        if !ty.is_float() {
            return value.into();
        }
        let is_nan = value!(self, "fcmp uno {ty} {value}, {value}");
        value!(self, "select {} {is_nan}, {ty} {}, {ty} {value}", ty.of(I1.0), ty.splat("7.0"))
    }

    pub fn bits_of(&mut self, ty: Simple, value: &str) -> String {
        let number = self.without_nan(ty, value);
        if ty.is_float() { value!(self, "bitcast {ty} {number} to {}", ty.as_int()) } else { number }
    }

    pub fn resize(&mut self, from: Simple, value: &str, to: Simple, is_signed: bool) -> String {
        match (to.0.bits().cmp(&from.0.bits()), is_signed) {
            (std::cmp::Ordering::Equal, _) => value.into(),
            (std::cmp::Ordering::Less, _) => value!(self, "trunc {from} {value} to {to}"),
            (_, true) => value!(self, "sext {from} {value} to {to}"),
            (_, false) => value!(self, "zext {from} {value} to {to}"),
        }
    }

    /// Between types of one shape.
    fn convert(&mut self, from: Simple, value: &str, to: Simple) -> String {
        let (is_signed, sign) = self.pick(&[(true, 's'), (false, 'u')]);
        match (from.is_float(), to.is_float()) {
            _ if from == to => value.into(),
            (true, true) if from.0.bits() != to.0.bits() => {
                value!(self, "{} {from} {value} to {to}", if from.0.bits() < to.0.bits() { "fpext" } else { "fptrunc" })
            }
            (false, true) if self.rng.bool() => value!(self, "{sign}itofp {from} {value} to {to}"),
            (true, false) if self.rng.bool() => value!(self, "call {to} @llvm.fpto{sign}i.sat({from} {value})"),
            _ => {
                let bits = self.bits_of(from, value);
                let bits = self.resize(from.as_int(), &bits, to.as_int(), is_signed);
                if to.is_float() { value!(self, "bitcast {} {bits} to {to}", to.as_int()) } else { bits }
            }
        }
    }

    /// Moves lanes or bits about.
    fn rearrange(&mut self, ty: Simple, depth: u32) -> String {
        let lanes = self.pick(&[2, 3, 4, 8]);
        let (element, source) = (ty.element(), Simple(ty.0, Some(lanes)));
        match (self.rng.u8(..3), ty.1) {
            (0, _) if ty.total_bits().is_multiple_of(lanes) && ty.total_bits() / lanes <= 128 => {
                let pieces = Simple(Scalar::Int(ty.total_bits() / lanes), Some(lanes));
                value!(self, "bitcast {pieces} {} to {ty}", self.expression(pieces, depth))
            }
            (1, None) if !ty.is_float() => {
                let operation = self.word("add mul and or xor smin smax umin umax");
                value!(self, "call {ty} @llvm.vector.reduce.{operation}({source} {})", self.expression(source, depth))
            }
            (_, None) => {
                value!(self, "extractelement {source} {}, i32 {}", self.expression(source, depth), self.below(lanes))
            }
            (1, Some(length)) => {
                let (whole, lane) = (self.expression(ty, depth), self.expression(element, depth));
                value!(self, "insertelement {ty} {whole}, {element} {lane}, i32 {}", self.below(length))
            }
            (_, Some(length)) => {
                let (x, y) = (self.expression(source, depth), self.leaf(source));
                let mask: Vec<String> = (0..length).map(|_| format!("i32 {}", self.rng.u32(..2 * lanes))).collect();
                value!(self, "shufflevector {source} {x}, {source} {y}, {} <{}>", ty.of(I32.0), mask.join(", "))
            }
        }
    }

    fn integer_operation(&mut self, ty: Simple, depth: u32) -> String {
        let (bits, flag) = (ty.0.bits(), ty.of(I1.0));
        let x = self.expression(ty, depth);
        let y = if self.one_in(3) { ty.literal(&mut self.rng) } else { self.expression(ty, depth) };
        match self.rng.u8(..16) {
            0 | 1 if bits > 1 => {
                let amount = value!(self, "urem {ty} {y}, {}", ty.splat(bits));
                value!(self, "{} {ty} {x}, {amount}", self.word("shl lshr ashr"))
            }
            2 if bits > 1 => {
                // Neither 0 nor -1, which can overflow.
                let raised = value!(self, "add {ty} {y}, {}", ty.splat(1));
                let is_safe = value!(self, "icmp ugt {ty} {raised}, {}", ty.splat(1));
                let divisor = value!(self, "select {flag} {is_safe}, {ty} {y}, {ty} {}", ty.splat(1));
                value!(self, "{} {ty} {x}, {divisor}", self.word("udiv sdiv urem srem"))
            }
            3 | 4 => value!(
                self,
                "call {ty} @llvm.{}({ty} {x}, {ty} {y})",
                self.word("smin smax umin umax sadd.sat ssub.sat uadd.sat usub.sat")
            ),
            5 => value!(self, "call {ty} @llvm.{}({ty} {x}, i1 false)", self.word("abs ctlz cttz")),
            6 => value!(
                self,
                "call {ty} @llvm.{}({ty} {x})",
                self.word(if bits % 16 == 0 { "bswap ctpop bitreverse" } else { "ctpop bitreverse" })
            ),
            7 => value!(self, "call {ty} @llvm.{}({ty} {x}, {ty} {}, {ty} {y})", self.word("fshl fshr"), self.leaf(ty)),
            8 => {
                let (operation, pair) = (self.word("sadd ssub smul uadd usub umul"), format!("{{ {ty}, {flag} }}"));
                let both = value!(self, "call {pair} @llvm.{operation}.with.overflow({ty} {x}, {ty} {y})");
                let [wrapped, overflowed] = [0, 1].map(|index| value!(self, "extractvalue {pair} {both}, {index}"));
                value!(self, "select {flag} {overflowed}, {ty} {x}, {ty} {wrapped}")
            }
            9 => {
                let [up, down] = [(); 2].map(|()| ty.splat(self.rng.u32(..bits)));
                let shifted = value!(self, "{} {ty} {x}, {up}", self.word("shl lshr"));
                let mask = ty.splat((1u128 << self.rng.u32(..bits)) - 1);
                if self.rng.bool() {
                    value!(self, "and {ty} {shifted}, {mask}")
                } else {
                    value!(self, "{} {ty} {shifted}, {down}", self.word("ashr lshr shl"))
                }
            }
            10 if bits > 1 && self.rng.bool() => {
                value!(self, "call {ty} @llvm.{}({ty} {x}, {ty} {y})", self.word("scmp ucmp"))
            }
            10 => value!(self, "freeze {ty} {x}"),
            _ => value!(self, "{} {ty} {x}, {y}", self.word("add sub mul and or xor")),
        }
    }

    fn float_operation(&mut self, ty: Simple, depth: u32) -> String {
        let (x, y) = (self.expression(ty, depth), self.expression(ty, depth));
        match self.rng.u8(..16) {
            0 | 1 => value!(self, "call {ty} @llvm.{}({ty} {x})", self.word("fabs sqrt floor ceil trunc rint round")),
            2 => value!(
                self,
                "call {ty} @llvm.{}({ty} {x}, {ty} {y})",
                self.word("minimumnum maximumnum minimum maximum")
            ),
            3 | 4 => value!(self, "call {ty} @llvm.fma({ty} {x}, {ty} {y}, {ty} {})", self.leaf(ty)),
            5 => value!(self, "call {ty} @llvm.copysign({ty} {x}, {ty} {})", self.without_nan(ty, &y)),
            6 => value!(self, "fneg {ty} {x}"),
            7 if self.rng.bool() => value!(self, "frem {ty} {x}, {y}"),
            7 => {
                let (powers, shift) = (ty.of(I32.0), self.rng.u32(20..28));
                let power = value!(self, "ashr {powers} {}, {}", self.leaf(powers), powers.splat(shift));
                value!(self, "call {ty} @llvm.ldexp({ty} {x}, {powers} {power})")
            }
            8 => {
                // Both kinds of NaN or neither, since arithmetic quiets them.
                let (flag, classes) = (ty.of(I1.0), self.rng.u32(..256) << 2 | self.pick(&[0, 3]));
                let is_in_class = value!(self, "call {flag} @llvm.is.fpclass({ty} {x}, i32 {classes})");
                value!(self, "select {flag} {is_in_class}, {ty} {x}, {ty} {y}")
            }
            _ => value!(self, "{} {ty} {x}, {y}", self.word("fadd fsub fmul fdiv")),
        }
    }
}
