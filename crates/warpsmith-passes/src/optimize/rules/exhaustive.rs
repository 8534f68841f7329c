//! Checks that each rule's replacement refines its pattern, for all operands and for poison.
//!
//! A guard is told each operand exactly, which is the most that any analysis could tell it.

use warpsmith_ir::{Flags, Op, Type};

use super::{Facts, NAMES, Rule, SUBJECTS, Term, floats, matching, words};
use crate::optimize::witness::{Funnel, Outcome, Witness, interpret, signed};

enum Node {
    Operand,
    Fixed(Outcome),
    Select([usize; 3]),
    Apply(Witness, [usize; 2]),
    Funnel(Funnel, [usize; 3]),
}

/// A rule with a width for each term, and one operation of its family.
#[derive(Default)]
struct Instance {
    nodes: Vec<Node>,
    /// For each name, its node and its width.
    names: [Option<(usize, u32)>; NAMES],
    /// The node, the width, and whether it can be poison.
    operands: Vec<(usize, u32, bool)>,
    family: Option<Op>,
    /// In base 3, the widths that are still to be chosen.
    choices: usize,
    widest: u32,
}

fn family(term: &Term) -> Option<&'static [Op]> {
    let Term::Apply(head, operands) = *term.bare() else { return None };
    Some(head.ops).filter(|ops| ops.len() > 1).or_else(|| operands.iter().find_map(family))
}

/// Each operation of the pattern's family, or one `None`.
fn members(rule: &Rule) -> Vec<Option<Op>> {
    family(&rule.pattern).map_or(vec![None], |ops| ops.iter().copied().map(Some).collect())
}

impl Instance {
    fn choose_width(&mut self) -> u32 {
        let width = [self.widest, self.widest / 2, 1][self.choices % 3];
        self.choices /= 3;
        width
    }

    /// `None` if the widths do not fit the term.
    fn add(&mut self, term: &Term, bits: u32, is_pattern: bool) -> Option<usize> {
        let node = match *term {
            Term::Value(name) | Term::Constant(name) => {
                if let Some((node, width)) = self.names[name] {
                    return (width == bits).then_some(node);
                }
                assert!(is_pattern, "the replacement has a name of its own");
                self.names[name] = Some((self.nodes.len(), bits));
                self.operands.push((self.nodes.len(), bits, matches!(term, Term::Value(_))));
                Node::Operand
            }
            Term::Number(number) => Node::Fixed(Outcome::Bits(number as i8 as u8 & (u8::MAX >> (8 - bits)))),
            Term::Named(&Term::Value(name), inner) => {
                self.names[name] = Some((self.add(inner, bits, is_pattern)?, bits));
                return Some(self.nodes.len() - 1);
            }
            Term::Named(_, inner) | Term::Once(inner) | Term::Word(inner) => return self.add(inner, bits, is_pattern),
            Term::Apply(head, operands) => {
                let op = if let [only] = *head.ops { only } else { self.family.unwrap() };
                self.operation(op, head.flags, operands, bits, is_pattern)?
            }
        };
        self.nodes.push(node);
        Some(self.nodes.len() - 1)
    }

    fn operation(&mut self, op: Op, flags: Flags, operands: &[Term], bits: u32, is_pattern: bool) -> Option<Node> {
        let last = operands.len() - 1;
        let from = match op {
            Op::Trunc | Op::Extend(_) | Op::ICmp(_) if is_pattern => self.choose_width(),
            _ if is_pattern => bits,
            _ => matching::operand_type(op, Type::int(bits), operands, last, &|name| {
                Type::int(self.names[name].unwrap().1)
            })
            .bits(),
        };
        let is_typed = match op {
            Op::Trunc => from > bits || !is_pattern,
            Op::Extend(_) => from < bits || !is_pattern,
            Op::ICmp(_) => bits == 1,
            _ => true,
        };
        let width = |index| if op == Op::Select && index == 0 { 1 } else { from };
        let add = |(index, operand)| self.add(operand, width(index), is_pattern);
        let args: Vec<usize> = operands.iter().enumerate().map(add).collect::<Option<_>>().filter(|_| is_typed)?;
        Some(match op {
            Op::Select => Node::Select([args[0], args[1], args[2]]),
            Op::FunnelLeft => Node::Funnel(Funnel::new(bits), [args[0], args[1], args[2]]),
            _ => Node::Apply(Witness::new(op, flags, from, bits), [args[0], args[last]]),
        })
    }

    fn evaluate(&self, nodes: std::ops::Range<usize>, values: &mut [Outcome]) {
        for index in nodes {
            values[index] = match self.nodes[index] {
                Node::Operand => continue,
                Node::Fixed(value) => value,
                Node::Apply(ref witness, [x, y]) => witness.of(values[x], values[y]),
                Node::Funnel(ref funnel, [x, y, amount]) => funnel.of(values[x], values[y], values[amount]),
                Node::Select([p, x, y]) => match values[p] {
                    Outcome::Bits(bit) => values[if bit == 1 { x } else { y }],
                    other => other,
                },
            };
        }
    }

    /// Steps to the next operands, and tells whether there were any.
    fn advance(&self, values: &mut [Outcome]) -> bool {
        self.operands.iter().any(|&(node, bits, may_be_poison)| {
            values[node] = match values[node] {
                Outcome::Bits(number) if number < u8::MAX >> (8 - bits) => Outcome::Bits(number + 1),
                Outcome::Bits(_) if may_be_poison => Outcome::Poison,
                _ => Outcome::Bits(0),
            };
            values[node] != Outcome::Bits(0)
        })
    }

    /// How many cases the guard let through, or the operands of one that is wrong.
    fn check(mut self, rule: &Rule, pattern: usize, bits: u32) -> Result<usize, Vec<Outcome>> {
        let end_of_pattern = self.nodes.len();
        let replacement = self.add(&rule.replacement, bits, false);
        let (mut values, mut count) = (vec![Outcome::Bits(0); self.nodes.len()], 0);
        let named: Vec<_> = (0..NAMES).filter_map(|name| Some((name, self.names[name]?))).collect();
        let mut facts = [Facts::exactly(1, 0); NAMES];
        loop {
            self.evaluate(0..end_of_pattern, &mut values);
            for &(name, (node, bits)) in named.iter().take_while(|_| rule.guard.is_some()) {
                facts[name] =
                    Facts::exactly(bits, if let Outcome::Bits(it) = values[node] { signed(bits, it) } else { 0 });
            }
            if values[pattern] != Outcome::Undefined && rule.guard.is_none_or(|guard| guard(&facts)) {
                self.evaluate(end_of_pattern..self.nodes.len(), &mut values);
                let found = replacement.map_or(Outcome::Undefined, |node| values[node]);
                if found != values[pattern] && (found == Outcome::Undefined || values[pattern] != Outcome::Poison) {
                    return Err(self.operands.iter().map(|&(node, ..)| values[node]).collect());
                }
                count += 1;
            }
            if !self.advance(&mut values) {
                return Ok(count);
            }
        }
    }
}

/// At 8 bits, or at the most for which the operands have no more than `most_bits` together.
fn check(rule: &Rule, most_bits: u32) -> Result<(), String> {
    let mut count = 0;
    for (family, choices) in members(rule).into_iter().flat_map(|op| (0..81).map(move |choices| (op, choices))) {
        let instance = |widest| {
            let mut instance = Instance { family, choices, widest, ..Instance::default() };
            let bits = instance.choose_width();
            let pattern = instance.add(&rule.pattern, bits, true).filter(|_| instance.choices == 0)?;
            Some((instance, pattern, bits))
        };
        let is_affordable = |it: &Instance| it.operands.iter().map(|&(_, bits, _)| bits).sum::<u32>() <= most_bits;
        if let Some((instance, pattern, bits)) = [8, 4].into_iter().filter_map(instance).find(|it| is_affordable(&it.0))
        {
            let widths: Vec<u32> = instance.operands.iter().map(|&(_, bits, _)| bits).collect();
            let complain =
                |operands| format!("{} is wrong for {family:?} and {operands:?} of {widths:?} bits", rule.text);
            count += instance.check(rule, pattern, bits).map_err(complain)?;
        }
    }
    if count > 0 { Ok(()) } else { Err(format!("{} never applies", rule.text)) }
}

fn check_integer_rules(most_bits: u32) {
    let subjects = SUBJECTS.into_iter().filter(|&subject| !std::ptr::eq(subject, &floats::RULES));
    let faults: Vec<_> = subjects.flat_map(|it| it.rules).filter_map(|rule| check(rule, most_bits).err()).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn integer_rules_hold() {
    check_integer_rules(16);
}

#[test]
#[ignore = "takes many minutes even when optimised"]
fn rules_with_three_operands_hold_at_8_bits() {
    check_integer_rules(u32::MAX);
}

mod wrong {
    rules! {
        [x, y, z, p, q, c, d, e];
        (add x (sub 0 y)) => (sub_nsw x y);
        (select p x 0) => (and p x) if x.is_bool();
        (add x x) => (shl x 1);
        (sdiv x y) => (udiv x y) if x.is_non_negative();
        (sub x x) => (sub (udiv x x) 1);
    }
}

#[test]
fn wrong_rules_are_caught() {
    for rule in wrong::RULES.rules {
        assert!(check(rule, 16).is_err_and(|fault| fault.contains("is wrong")), "{}", rule.text);
    }
}

/// Appends the lines for a term of `float`s, and gives its name.
fn spell(term: &Term, family: Option<Op>, lines: &mut String) -> String {
    let (head, operands) = match *term.bare() {
        Term::Value(name) => return format!("%v{name}"),
        Term::Number(number) => return format!("{number:?}"),
        Term::Apply(head, operands) => (head, operands),
        _ => unreachable!("float rules have no other terms"),
    };
    let op = if let [only] = *head.ops { only } else { family.unwrap() };
    let args: Vec<String> = operands.iter().map(|operand| spell(operand, family, lines)).collect();
    let (name, result) = (format!("{op:?}").to_lowercase(), format!("%t{}", lines.len()));
    *lines += &match op {
        Op::FAbs | Op::Fma | Op::FMulAdd => {
            format!("{result} = call float @llvm.{name}.f32(float {})\n", args.join(", float "))
        }
        _ => format!("{result} = {name} float {}\n", args.join(", ")),
    };
    result
}

#[test]
fn float_rules_hold_for_special_numbers() {
    let magnitudes = [0.0, 1e-45, f32::MIN_POSITIVE, 0.1, 1.0, 3.0, f32::MAX, f32::INFINITY, f32::NAN];
    let mut input: Vec<u8> = magnitudes.iter().flat_map(|&it| [it, -it]).flat_map(f32::to_le_bytes).collect();
    for (rule, family) in
        floats::RULES.rules.iter().flat_map(|rule| members(rule).into_iter().map(move |op| (rule, op)))
    {
        let [expected, found] = [&rule.pattern, &rule.replacement].map(|term| {
            let mut lines = String::new();
            for (name, index) in ["%group", "%thread"].into_iter().enumerate() {
                lines += &format!(
                    "%p{name} = getelementptr float, ptr %in, i32 {index}\n%v{name} = load float, ptr %p{name}\n"
                );
            }
            let result = spell(term, family, &mut lines);
            interpret(
                &format!("{lines}store float {result}, ptr %out"),
                [2 * magnitudes.len() as u32; 2],
                &mut input,
                4,
            )
        });
        let ignores_sign = matches!(rule.pattern, Term::Apply(head, _) if head.flags.contains(Flags::NSZ));
        for (&expected, &found) in expected.as_chunks().0.iter().zip(found.as_chunks().0) {
            let [x, y] = [expected, found].map(f32::from_le_bytes);
            assert!(
                expected == found || (x.is_nan() && y.is_nan()) || (ignores_sign && x == y),
                "{}: {x} and {y}",
                rule.text
            );
        }
    }
}
