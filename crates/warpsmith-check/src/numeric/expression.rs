//! Parses and evaluates numeric expressions, in which integers have any width.

use std::ops::Range;

use num_bigint::BigInt;

use super::Format;
use crate::cursor::{Cursor, Fault};
use crate::variables::{self, Declarations, Values};

const MAX_DEPTH: usize = 200;
/// Repeated squaring would otherwise fill the memory.
const MAX_PRODUCT_BITS: u64 = 1 << 16;
const LINE: &str = "@LINE";

/// `None` is an overflow.
type Operation = fn(BigInt, BigInt) -> Option<BigInt>;

const ADD: Operation = |left, right| Some(left + right);
const SUBTRACT: Operation = |left, right| Some(left - right);
const FUNCTIONS: [(&str, Operation); 6] = [
    ("add", ADD),
    ("sub", SUBTRACT),
    ("mul", |left, right| (left.bits() + right.bits() <= MAX_PRODUCT_BITS).then(|| left * right)),
    ("div", |left, right| left.checked_div(&right)),
    ("max", |left, right| Some(left.max(right))),
    ("min", |left, right| Some(left.min(right))),
];

pub struct Expression {
    at: usize,
    /// In postfix order, each with the text of the subexpression that it completes.
    terms: Vec<(Term, Range<usize>)>,
}

enum Term {
    Literal(BigInt),
    Line(usize),
    Variable(String, Format),
    Apply(Operation),
}

impl Expression {
    pub fn parse(
        text: Cursor,
        is_constrained: bool,
        line: Option<usize>,
        declarations: &mut Declarations,
    ) -> Result<Self, Fault> {
        let mut parser = Parser { text: text.trim_end(), line, declarations, terms: Vec::new(), depth: 0 };
        parser.chain("", if is_constrained { "operand" } else { "matching constraint or operand" })?;
        Ok(Self { at: text.at, terms: parser.terms })
    }

    /// The older form without a `#`: `@LINE`, `@LINE+n` or `@LINE-n`.
    pub fn parse_line_offset(
        text: Cursor,
        line: Option<usize>,
        declarations: &mut Declarations,
    ) -> Result<Self, Fault> {
        let mut parser = Parser { text, line, declarations, terms: Vec::new(), depth: 0 };
        let name = variables::name(&mut parser.text)?;
        parser.variable(name, text.at)?;
        if !parser.text.is_empty() {
            let operation = parser.operator()?;
            let start = parser.text.at;
            parser.literal(false, "operand")?;
            parser.terms.push((Term::Apply(operation), start..parser.text.at));
        }
        if !parser.text.is_empty() {
            let rest = parser.text.lossy();
            return Err(parser.text.fault(format!("unexpected characters at end of expression '{rest}'")));
        }
        Ok(Self { at: text.at, terms: parser.terms })
    }

    /// The format that the variables share. `text` is what was parsed.
    pub fn implied_format(&self, text: Cursor) -> Result<Option<Format>, Fault> {
        let mut stack: Vec<(Option<Format>, &Range<usize>)> = Vec::new();
        for (term, span) in &self.terms {
            let format = match term {
                Term::Literal(_) => None,
                Term::Line(_) => Some(Format::default()),
                Term::Variable(_, format) => Some(*format),
                Term::Apply(_) => match operands(&mut stack) {
                    [(Some(left), left_span), (Some(right), right_span)] if left != right => {
                        let [left, right] = [(left, left_span), (right, right_span)].map(|(format, span)| {
                            let quoted = &text.rest()[span.start - text.at..span.end - text.at];
                            format!("'{}' (%{})", String::from_utf8_lossy(quoted), format.letter())
                        });
                        let conflict = format!("implicit format conflict between {left} and {right}");
                        return Err(Fault::new(span.start, conflict + ", need an explicit format specifier"));
                    }
                    [(left, _), (right, _)] => left.or(right),
                },
            };
            stack.push((format, span));
        }
        Ok(stack.pop().and_then(|(format, _)| format))
    }

    /// Fails with every undefined variable, or else with an overflow.
    pub fn evaluate(&self, values: &Values) -> Result<BigInt, Vec<Fault>> {
        let (mut stack, mut faults) = (Vec::<Option<BigInt>>::new(), Vec::new());
        for (term, span) in &self.terms {
            let value = match term {
                Term::Literal(value) => Some(value.clone()),
                Term::Line(line) => Some(BigInt::from(*line)),
                Term::Variable(name, _) => values.numbers.get(name).cloned().or_else(|| {
                    faults.push(variables::undefined(name, span.start));
                    None
                }),
                Term::Apply(operation) => {
                    let [left, right] = operands(&mut stack);
                    left.zip(right).and_then(|(left, right)| operation(left, right))
                }
            };
            stack.push(value);
        }
        stack.pop().flatten().ok_or_else(|| if faults.is_empty() { vec![self.overflow()] } else { faults })
    }

    pub fn overflow(&self) -> Fault {
        Fault::new(self.at, "unable to substitute variable or numeric expression: overflow error")
    }
}

fn operands<T>(stack: &mut Vec<T>) -> [T; 2] {
    let (right, left) = (stack.pop(), stack.pop());
    [left, right].map(|operand| operand.expect("the parser puts two operands before each operation"))
}

struct Parser<'a> {
    text: Cursor<'a>,
    line: Option<usize>,
    declarations: &'a mut Declarations,
    terms: Vec<(Term, Range<usize>)>,
    depth: usize,
}

impl Parser<'_> {
    /// Operands joined by `+` and `-`, up to the end or one of `closers`. `expected` words a bad first operand.
    fn chain(&mut self, closers: &str, expected: &str) -> Result<(), Fault> {
        self.depth += 1;
        self.text.require(self.depth <= MAX_DEPTH, "expression is nested too deeply")?;
        let start = self.text.skip_blanks().at;
        self.operand(expected)?;
        while self.text.skip_blanks().peek().is_some_and(|next| !closers.as_bytes().contains(&next)) {
            let operation = self.operator()?;
            self.operand("operand")?;
            self.terms.push((Term::Apply(operation), start..self.text.at));
        }
        self.depth -= 1;
        Ok(())
    }

    fn operator(&mut self) -> Result<Operation, Fault> {
        let found = [("+", ADD), ("-", SUBTRACT)].into_iter().find(|(sign, _)| self.text.eat(sign));
        let (_, operation) = found.ok_or_else(|| {
            self.text.fault(format!("unsupported operation '{}'", self.text.lossy().chars().next().unwrap_or(' ')))
        })?;
        self.expect_operand()?;
        Ok(operation)
    }

    fn expect_operand(&mut self) -> Result<(), Fault> {
        self.text.skip_blanks();
        self.text.require(!self.text.is_empty(), "missing operand in expression")
    }

    fn operand(&mut self, expected: &str) -> Result<(), Fault> {
        let start = self.text.at;
        if self.text.eat("(") {
            self.expect_operand()?;
            self.chain(")", "operand")?;
            return self.close("nested");
        }
        let Ok(name) = variables::name(&mut self.text) else { return self.literal(true, expected) };
        let mut ahead = self.text;
        if !ahead.skip_blanks().eat("(") {
            return self.variable(name, start);
        }
        self.text = ahead;
        self.call(&name, start)
    }

    fn close(&mut self, sort: &str) -> Result<(), Fault> {
        if self.text.eat(")") {
            Ok(())
        } else {
            Err(self.text.fault(format!("missing ')' at end of {sort} expression")))
        }
    }

    fn variable(&mut self, name: String, start: usize) -> Result<(), Fault> {
        let term = match self.line {
            Some(line) if name == LINE => Term::Line(line),
            _ if name.starts_with('@') && name != LINE => {
                return Err(Fault::new(start, format!("invalid pseudo numeric variable '{name}'")));
            }
            _ => {
                let format = self.declarations.use_number(&name, start, self.line)?;
                Term::Variable(name, format)
            }
        };
        self.terms.push((term, start..self.text.at));
        Ok(())
    }

    fn call(&mut self, name: &str, start: usize) -> Result<(), Fault> {
        let Some(&(_, operation)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            return Err(Fault::new(start, format!("call to undefined function '{name}'")));
        };
        let mut count = 0;
        let mut has_more = self.text.skip_blanks().peek().is_some_and(|next| next != b')');
        while has_more {
            self.text.require(!matches!(self.text.peek(), Some(b',' | b')')), "missing argument")?;
            self.chain(",)", "operand")?;
            count += 1;
            has_more = self.text.eat(",") && !self.text.skip_blanks().is_empty();
        }
        self.close("call")?;
        if count != 2 {
            return Err(Fault::new(start, format!("function '{name}' takes 2 arguments but {count} given")));
        }
        self.terms.push((Term::Apply(operation), start..self.text.at));
        Ok(())
    }

    fn literal(&mut self, has_any_radix: bool, expected: &str) -> Result<(), Fault> {
        const RADIXES: [(&str, u32); 5] = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8)];
        let start = self.text.at;
        let is_negative = self.text.eat("-");
        let radix = match self.text.rest() {
            _ if !has_any_radix => 10,
            [b'0', b'0'..=b'9', ..] => 8,
            _ => RADIXES.into_iter().find(|(prefix, _)| self.text.eat(prefix)).map_or(10, |(_, radix)| radix),
        };
        let digits = self.text.take_while(|byte| char::from(byte).is_digit(radix));
        let value = BigInt::parse_bytes(digits.rest(), radix);
        let value = value.ok_or_else(|| Fault::new(start, format!("invalid {expected} format")))?;
        self.terms.push((Term::Literal(if is_negative { -value } else { value }), start..self.text.at));
        Ok(())
    }
}
