//! Comparisons and tests.

use std::num::FpCategory::{self, Infinite, Nan, Normal, Subnormal, Zero};

use super::Decoder;
use crate::arith::{Relation, Rounding, low_bits};
use crate::machine::code::Reg;
use crate::ptx::Parsed;
use crate::ptx::types::{F32, F64, FLOATS, INTEGERS, MOVABLE, SPACES, Type};

const fn relation(outcomes: u8) -> Relation {
    Relation {
        less: outcomes & LT != 0,
        equal: outcomes & EQ != 0,
        greater: outcomes & GT != 0,
        unordered: outcomes & NAN != 0,
    }
}

const LT: u8 = 1;
const EQ: u8 = 2;
const GT: u8 = 4;
const NAN: u8 = 8;

/// Floats take the first fourteen, and unsigned integers the last ten.
#[rustfmt::skip]
const RELATIONS: [(&str, u8); 18] = [
    ("equ", EQ | NAN), ("neu", LT | GT | NAN), ("ltu", LT | NAN), ("leu", LT | EQ | NAN),
    ("gtu", GT | NAN), ("geu", GT | EQ | NAN), ("num", LT | EQ | GT), ("nan", NAN),
    ("eq", EQ), ("ne", LT | GT),
    ("lt", LT), ("le", LT | EQ), ("gt", GT), ("ge", GT | EQ),
    ("lo", LT), ("ls", LT | EQ), ("hi", GT), ("hs", GT | EQ),
];

type Connective = fn(u64, u64) -> u64;
const CONNECTIVES: [(&str, Connective); 3] = [("and", |a, b| a & b), ("or", |a, b| a | b), ("xor", |a, b| a ^ b)];

/// The manual counts the zeroes as normal.
const CLASSES: [(&str, &[FpCategory]); 6] = [
    ("finite", &[Zero, Subnormal, Normal]),
    ("infinite", &[Infinite]),
    ("number", &[Zero, Subnormal, Normal, Infinite]),
    ("notanumber", &[Nan]),
    ("normal", &[Zero, Normal]),
    ("subnormal", &[Subnormal]),
];

impl Decoder<'_, '_, '_> {
    /// Compares the next two operands, and combines the outcome with a third if there is a connective. The second
    /// result is that of the upper halves for a pair, and starts from the opposite outcome for anything else.
    fn compare(&mut self, ty: Type, results: [Reg; 2]) -> Parsed {
        let relations = match ty {
            Type::Bits(_) => &RELATIONS[8..10],
            Type::Int(int) if !int.signed => &RELATIONS[8..],
            Type::Int(_) => &RELATIONS[8..14],
            _ => &RELATIONS[..14],
        };
        let (relation, sources) = (relation(self.choice(relations)?), self.sources([ty; 2])?);
        let connective = self.option(&CONNECTIVES);
        let plain = if connective.is_some() { results.map(|_| self.code().temporary()) } else { results };
        let with_opposite = |holds: bool| [holds, !holds].map(u64::from);
        if let Some(format) = ty.format() {
            let trim = self.flushing(format);
            let value = move |x: u64| format.to_f64(trim.operand(format, x & low_bits(format.bits())));
            let holds = move |a, b| relation.holds(value(a), value(b));
            self.code().compute_all(plain, sources, move |[a, b]| match ty {
                Type::FloatPair(_) => [holds(a, b), holds(a >> 16, b >> 16)].map(u64::from),
                _ => with_opposite(holds(a, b)),
            });
        } else {
            let bias = u64::from(ty.int().signed) << (ty.bits() - 1);
            self.code().compute_all(plain, sources, move |[a, b]| with_opposite(relation.holds(a ^ bias, b ^ bias)));
        }
        if let Some(connect) = connective {
            let third = self.source(Type::Pred)?;
            self.code()
                .compute_all(results, [plain[0], plain[1], third], move |[p, q, c]| [connect(p, c), connect(q, c)]);
        }
        Ok(())
    }

    fn comparable(&mut self) -> Parsed<Type> {
        self.type_where(|ty| MOVABLE.contains(&ty) || FLOATS.contains(&ty))
    }

    pub(super) fn set_predicate(&mut self) -> Parsed {
        let (ty, results) = (self.comparable()?, self.destination_and_flag(Type::Pred)?);
        self.compare(ty, results)
    }

    pub(super) fn set(&mut self) -> Parsed {
        let to = self.type_where(|ty| ty.bits() <= 32 && (INTEGERS.contains(&ty) || FLOATS.contains(&ty)))?;
        let ty = self.comparable()?;
        if (ty.is_pair() && (to == F32 || to.bits() != 32)) || (to.is_pair() && to != ty) {
            return self.refuse(&format!("cannot make a {to} from a {ty}"));
        }
        let (result, outcomes) = (self.destination(to)?, [(); 2].map(|()| self.code().temporary()));
        self.compare(ty, outcomes)?;
        let ones = low_bits(if ty.is_pair() { 16 } else { to.bits() });
        let truth = to.format().map_or(ones, |format| format.encode(1.0, Rounding::Nearest));
        let upper_truth = if ty.is_pair() { truth << 16 } else { 0 };
        self.code().compute(result, outcomes, move |[lower, upper]| lower * truth + upper * upper_truth);
        Ok(())
    }

    pub(super) fn test_class(&mut self) -> Parsed {
        let (classes, (ty, format)) = (self.choice(&CLASSES)?, self.float_type(&[F32, F64])?);
        self.operation(Type::Pred, [ty], move |[a]| classes.contains(&format.classify(a)).into())
    }

    pub(super) fn test_space(&mut self) -> Parsed {
        let (space, map) = (self.choice(&SPACES)?, self.body.image.map);
        self.operation(Type::Pred, [Type::Bits(map.pointer_bits)], move |[address]| {
            map.points_into(space, address).into()
        })
    }
}
