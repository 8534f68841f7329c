//! Matches patterns and builds replacements.

use warpsmith_ir::{Builder, Flags, Function, IntCond, Op, Sign, Type, Value, ValueList};

use super::{Facts, Head, Knowledge, NAMES, Rule, SUBJECTS, Term};

const CONSTANT: usize = 24;
const OTHER: usize = CONSTANT + 1;
const KINDS: usize = OTHER + 1;

/// Sorts the operations that patterns name.
const fn kind(op: Op) -> usize {
    use Op::*;
    match op {
        Add => 0,
        Sub => 1,
        Mul => 2,
        Div(_) => 3,
        Rem(_) => 4,
        Min(_) => 5,
        Max(_) => 6,
        Abs => 7,
        And => 8,
        Or => 9,
        Xor => 10,
        Shl => 11,
        Shr(_) => 12,
        Trunc => 13,
        Extend(_) => 14,
        Select => 15,
        ICmp(_) => 16,
        FAdd => 17,
        FSub => 18,
        FMul => 19,
        FDiv => 20,
        Fma | FMulAdd => 21,
        FAbs => 22,
        FNeg => 23,
        Const(_) => CONSTANT,
        _ => OTHER,
    }
}

/// A bit for each kind.
type Kinds = u32;
const ANY: Kinds = (1 << KINDS) - 1;

/// For each kind, a bit for each rule that accepts it.
type RulesByKind = [u64; KINDS];

pub(super) struct Subject {
    pub rules: &'static [Rule],
    by_operation: RulesByKind,
    /// Most rules are ruled out by these alone.
    by_operand: [RulesByKind; 3],
    /// The rules whose first two operands may be exchanged.
    turning: u64,
}

impl Subject {
    pub const fn new(rules: &'static [Rule]) -> Self {
        let mut subject = Self { rules, by_operation: [0; KINDS], by_operand: [[0; KINDS]; 3], turning: 0 };
        let mut index = 0;
        while index < rules.len() {
            let Term::Apply(head, terms) = *rules[index].pattern.bare() else {
                panic!("a pattern starts with an operation")
            };
            let starts = rules[index].pattern.kinds();
            assert!(starts >> OTHER == 0, "the operation needs a kind");
            accept(&mut subject.by_operation, index, starts);
            subject.turning |= (head.may_turn(terms) as u64) << index;
            let mut position = 0;
            while position < subject.by_operand.len() {
                let kinds = if position < terms.len() { terms[position].kinds() } else { ANY };
                accept(&mut subject.by_operand[position], index, kinds);
                position += 1;
            }
            index += 1;
        }
        subject
    }

    #[inline]
    fn candidates(&self, operation: usize, [x, y, z]: [usize; 3]) -> u64 {
        let [first, second, third] = &self.by_operand;
        self.by_operation[operation] & third[z] & (first[x] & second[y] | self.turning & first[y] & second[x])
    }
}

const fn accept(table: &mut RulesByKind, rule: usize, mut kinds: Kinds) {
    while kinds != 0 {
        table[kinds.trailing_zeros() as usize] |= 1 << rule;
        kinds &= kinds - 1;
    }
}

/// Whether a pattern with these operands also matches with the first two exchanged.
const fn turns(op: Op, operands: &[Term]) -> bool {
    // The builder has put a constant second.
    (op.is_commutative() || matches!(op, Op::ICmp(IntCond::Eq | IntCond::Ne)))
        && !matches!(operands[1], Term::Constant(_) | Term::Number(_))
}

impl Head {
    const fn may_turn(self, operands: &[Term]) -> bool {
        let [op, ops @ ..] = self.ops else { return false };
        turns(*op, operands) || Self { ops, ..self }.may_turn(operands)
    }
}

impl Term {
    /// Without its name and its conditions.
    pub(super) const fn bare(&self) -> &Self {
        match *self {
            Self::Named(_, inner) | Self::Once(inner) | Self::Word(inner) => inner.bare(),
            _ => self,
        }
    }

    const fn kinds(&self) -> Kinds {
        match *self.bare() {
            Self::Constant(_) | Self::Number(_) => 1 << CONSTANT,
            Self::Apply(Head { mut ops, .. }, _) => {
                let mut all = 0;
                while let [op, rest @ ..] = ops {
                    (all, ops) = (all | 1 << kind(*op), rest);
                }
                all
            }
            _ => ANY,
        }
    }

    /// The type of a replacement, where the values in it fix that.
    pub(super) fn ty(&self, of_name: &impl Fn(usize) -> Type) -> Option<Type> {
        match *self {
            Self::Value(name) | Self::Constant(name) => Some(of_name(name)),
            Self::Apply(Head { ops, .. }, operands) => match ops[0] {
                Op::Trunc | Op::Extend(_) => None,
                Op::ICmp(_) => Some(Type::I1),
                op => operands[usize::from(op == Op::Select)..].iter().find_map(|operand| operand.ty(of_name)),
            },
            _ => None,
        }
    }
}

/// The type of an operand in a replacement, given that of the result.
pub(super) fn operand_type(
    op: Op,
    ty: Type,
    operands: &[Term],
    index: usize,
    of_name: &impl Fn(usize) -> Type,
) -> Type {
    match op {
        Op::Select if index == 0 => Type::I1,
        Op::Trunc | Op::Extend(_) | Op::ICmp(_) => {
            operands.iter().find_map(|operand| operand.ty(of_name)).expect("a value in the rule fixes the type")
        }
        _ => ty,
    }
}

/// The replacement of the first rule that matches.
pub(in crate::optimize) fn apply(b: &mut Builder, knowledge: &impl Knowledge, inst: Value) -> Option<Value> {
    let operation = Some(kind(b[inst].op)).filter(|&kind| kind != OTHER)?;
    let operands = [0, 1, 2].map(|position| b.args(inst).get(position).map_or(OTHER, |&arg| kind(b[arg].op)));
    for subject in SUBJECTS {
        let mut candidates = subject.candidates(operation, operands);
        while candidates != 0 {
            let rule = &subject.rules[candidates.trailing_zeros() as usize];
            candidates &= candidates - 1;
            if let Some(found) = find(b, knowledge, rule, inst) {
                return Some(found.build(b, &rule.replacement, b.ty(inst)));
            }
        }
    }
    None
}

/// Tries each way to turn the operations that commute.
#[inline]
fn find(func: &Function, knowledge: &impl Knowledge, rule: &Rule, inst: Value) -> Option<Match> {
    let (mut swaps, mut choices) = (0, 0);
    while swaps < 1 << choices {
        let mut found = Match { values: [None; NAMES], family: None, float_flags: Flags::all(), swaps, choices: 0 };
        if found.bind(func, knowledge, &rule.pattern, inst)
            && rule.guard.is_none_or(|it| found.passes(func, knowledge, it))
        {
            return Some(found);
        }
        (swaps, choices) = (swaps + 1, choices.max(found.choices));
    }
    None
}

struct Match {
    values: [Option<Value>; NAMES],
    family: Option<Op>,
    /// What the outermost operation allows, which a float operation in the replacement takes over.
    float_flags: Flags,
    /// A bit for each choice: whether to exchange the operands.
    swaps: u32,
    choices: u32,
}

fn number(func: &mut Function, ty: Type, number: f64) -> Value {
    func.constant(ty, number_bits(ty, number))
}

fn number_bits(ty: Type, number: f64) -> u128 {
    if ty.is_float() { ty.encode_float(number) } else { number as i128 as u128 & ty.mask() }
}

impl Match {
    fn bind(&mut self, func: &Function, knowledge: &impl Knowledge, term: &Term, value: Value) -> bool {
        let ty = func.ty(value);
        match *term {
            Term::Constant(_) if func.constant_bits(value).is_none() => false,
            Term::Value(name) | Term::Constant(name) => *self.values[name].get_or_insert(value) == value,
            Term::Number(number) => func.constant_bits(value).is_some_and(|bits| bits == number_bits(ty, number)),
            Term::Named(name, inner) => {
                self.bind(func, knowledge, inner, value) && self.bind(func, knowledge, name, value)
            }
            Term::Once(inner) => knowledge.is_used_once(value) && self.bind(func, knowledge, inner, value),
            Term::Word(inner) => matches!(ty, Type::I32 | Type::I64) && self.bind(func, knowledge, inner, value),
            Term::Apply(head, operands) => {
                self.bind_head(func, head, value) && {
                    let (args, op) = (func.args(value), func[value].op);
                    let is_choice = turns(op, operands);
                    let swap = if is_choice { (self.swaps >> self.choices & 1) as usize } else { 0 };
                    self.choices += u32::from(is_choice);
                    let arg = |index: usize| args[if index < 2 { index ^ swap } else { index }];
                    operands.iter().enumerate().all(|(index, operand)| self.bind(func, knowledge, operand, arg(index)))
                }
            }
        }
    }

    fn bind_head(&mut self, func: &Function, head: Head, value: Value) -> bool {
        let (op, ty, flags) = (func[value].op, func.ty(value), func[value].flags);
        if !head.ops.contains(&op) || flags & (head.flags | head.without) != head.flags || ty.is_pair() {
            return false;
        }
        if self.float_flags.is_all() {
            self.float_flags = flags;
        }
        let fits = match op {
            Op::Shl | Op::Shr(_) => func.ty(func.arg(value, 1)) == ty,
            // Equal pointers may still point into different objects.
            Op::ICmp(_) => func.ty(func.arg(value, 0)).is_int(),
            _ => true,
        };
        fits && (head.ops.len() == 1 || *self.family.get_or_insert(op) == op)
    }

    fn passes(&self, func: &Function, knowledge: &impl Knowledge, guard: fn(&[Facts; NAMES]) -> bool) -> bool {
        let mut all = [Facts::exactly(1, 0); NAMES];
        for (facts, value) in all.iter_mut().zip(&self.values).filter_map(|(facts, value)| Some((facts, (*value)?))) {
            let Some(known) = knowledge.facts(func, value) else { return false };
            *facts = known;
        }
        guard(&all)
    }

    fn value(&self, name: usize) -> Value {
        self.values[name].expect("the pattern binds what the replacement names")
    }

    fn build(&self, b: &mut Builder, term: &Term, ty: Type) -> Value {
        let (head, operands) = match *term.bare() {
            Term::Value(name) | Term::Constant(name) => return self.value(name),
            Term::Number(it) => return number(b, ty, it),
            Term::Apply(head, operands) => (head, operands),
            _ => unreachable!("the term is bare"),
        };
        let op = if let [only] = *head.ops { only } else { self.family.expect("the pattern has the family") };
        let mut args = ValueList::new();
        for (index, operand) in operands.iter().enumerate() {
            let ty = operand_type(op, ty, operands, index, &|name| b.ty(self.value(name)));
            args.push(self.build(b, operand, ty));
        }
        match op {
            Op::Trunc => b.resize(Sign::Unsigned, ty, args[0]),
            Op::Extend(sign) => b.resize(sign, ty, args[0]),
            _ if ty.is_float() && op != Op::Select => b.flagged(op, ty, self.float_flags, &args),
            _ => b.flagged(op, ty, head.flags, &args),
        }
    }
}
