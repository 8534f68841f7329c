//! What operations give, for tests: values from the interpreter, and poison from LLVM's language reference.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use warpsmith_ir::{Flags, IntCond, Op, Sign};
use warpsmith_sim::{Arg, Launch, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Bits(u8),
    Poison,
    Undefined,
}

pub(super) fn signed(bits: u32, number: u8) -> i64 {
    i64::from(number) << (64 - bits) >> (64 - bits)
}

/// Runs the lines of a kernel that has `%group` and `%thread`, a pointer `%in`, and its own element `%out` of a buffer.
pub(super) fn interpret(lines: &str, [groups, threads]: [u32; 2], input: &mut [u8], element_bytes: u32) -> Vec<u8> {
    let text = format!(
        "define ptx_kernel void @k(ptr %in, ptr %all) {{
           %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %out = getelementptr [{threads} x [{element_bytes} x i8]], ptr %all, i32 %group, i32 %thread
           {lines}
           ret void
         }}"
    );
    let mut output = vec![0; (groups * threads * element_bytes) as usize];
    let launch = Launch::new("k", [groups, 1, 1], [threads, 1, 1]);
    Program::from_llvm(text).unwrap().run(&launch, &mut [Arg::Buffer(input), Arg::Buffer(&mut output)]).unwrap();
    output
}

/// The operation on `%x` and `%y` in LLVM's syntax.
fn spell(op: Op, from: u32, to: u32) -> String {
    let letter = |sign| if sign == Sign::Signed { 's' } else { 'u' };
    let plain = |name: &str| format!("{name} i{from} %x, %y");
    let call = |name: &str, rest: &str| format!("call i{to} @llvm.{name}.i{from}(i{from} %x{rest})");
    match op {
        Op::Shr(sign) => plain(if sign == Sign::Signed { "ashr" } else { "lshr" }),
        Op::Div(sign) => format!("{}div i{from} %x, %divisor", letter(sign)),
        Op::Rem(sign) => format!("{}rem i{from} %x, %divisor", letter(sign)),
        Op::Min(sign) => call(&format!("{}min", letter(sign)), &format!(", i{from} %y")),
        Op::Max(sign) => call(&format!("{}max", letter(sign)), &format!(", i{from} %y")),
        Op::Abs => call("abs", ", i1 false"),
        Op::CountOnes => call("ctpop", ""),
        Op::LeadingZeros => call("ctlz", ", i1 false"),
        // The two halves of a [`Funnel`].
        Op::FunnelLeft => call("fshl", &format!(", i{from} 0, i{from} %y")),
        Op::FunnelRight => format!("call i{to} @llvm.fshl.i{from}(i{from} 0, i{from} %x, i{from} %y)"),
        Op::Trunc | Op::Extend(_) if from == to => format!("or i{from} %x, 0"),
        Op::Trunc | Op::Extend(_) if from > to => format!("trunc i{from} %x to i{to}"),
        Op::Extend(Sign::Signed) => format!("sext i{from} %x to i{to}"),
        Op::Trunc | Op::Extend(_) => format!("zext i{from} %x to i{to}"),
        Op::ICmp(IntCond::Eq) => plain("icmp eq"),
        Op::ICmp(IntCond::Ne) => plain("icmp ne"),
        Op::ICmp(cond) => plain(&format!("icmp {}{}", letter(cond.sign()), &format!("{cond:?}").to_lowercase()[..2])),
        _ => plain(&format!("{op:?}").to_lowercase()),
    }
}

fn is_signed_division(op: Op) -> bool {
    matches!(op, Op::Div(Sign::Signed) | Op::Rem(Sign::Signed))
}

/// `fshl`, put together from what it takes of each operand while the other is zero.
pub(super) struct Funnel([Witness; 3]);

impl Funnel {
    pub fn new(bits: u32) -> Self {
        Self([Op::FunnelLeft, Op::FunnelRight, Op::Or].map(|op| Witness::new(op, Flags::NONE, bits, bits)))
    }

    pub fn of(&self, x: Outcome, y: Outcome, amount: Outcome) -> Outcome {
        let [high, low, or] = &self.0;
        or.of(high.of(x, amount), low.of(y, amount))
    }
}

/// An operation with one or two operands of up to 8 bits.
#[derive(Clone, Copy)]
pub(super) struct Witness {
    op: Op,
    flags: Flags,
    bits: u32,
    results: &'static [u8],
}

impl Witness {
    pub fn new(op: Op, flags: Flags, from: u32, to: u32) -> Self {
        type Tables = HashMap<(Op, u32, u32), &'static [u8]>;
        static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(Mutex::default);
        let tabulate = || {
            let overflows = if is_signed_division(op) { "%is_least" } else { "false" };
            let store =
                if to == 8 { "%byte = or i8 %result, 0".into() } else { format!("%byte = zext i{to} %result to i8") };
            let lines = format!(
                "%x = trunc i32 %group to i{from}
                 %y = trunc i32 %thread to i{from}
                 %is_least = icmp eq i32 %group, {}
                 %is_ones = icmp eq i{from} %y, -1
                 %is_zero = icmp eq i{from} %y, 0
                 %overflows = and i1 %is_ones, {overflows}
                 %traps = or i1 %overflows, %is_zero
                 %divisor = select i1 %traps, i{from} 1, i{from} %y
                 %result = {}
                 {store}
                 store i8 %byte, ptr %out",
                1 << (from - 1),
                spell(op, from, to)
            );
            &*interpret(&lines, [1 << from; 2], &mut [0], 1).leak()
        };
        // One bit has no signed divisor that is always safe, and zero is all that can come of it.
        let results = match from == 1 && is_signed_division(op) {
            true => &[0; 4][..],
            false => *TABLES.lock().unwrap().entry((op, from, to)).or_insert_with(tabulate),
        };
        Self { op, flags, bits: from, results }
    }

    #[inline]
    pub fn of(&self, x: Outcome, y: Outcome) -> Outcome {
        let divides = matches!(self.op, Op::Div(_) | Op::Rem(_));
        let is_signed = is_signed_division(self.op);
        match (x, y) {
            (Outcome::Undefined, _) | (_, Outcome::Undefined) => Outcome::Undefined,
            (_, Outcome::Poison | Outcome::Bits(0)) if divides => Outcome::Undefined,
            (_, Outcome::Bits(y)) if is_signed && signed(self.bits, y) == -1 && self.may_be_least(x) => {
                Outcome::Undefined
            }
            (Outcome::Bits(x), Outcome::Bits(y)) if !self.is_poison(x, y) => {
                Outcome::Bits(self.results[(x as usize) << self.bits | y as usize])
            }
            _ => Outcome::Poison,
        }
    }

    fn may_be_least(&self, x: Outcome) -> bool {
        x == Outcome::Poison || x == Outcome::Bits(1 << (self.bits - 1))
    }

    #[inline]
    fn is_poison(&self, x: u8, y: u8) -> bool {
        if matches!(self.op, Op::Shl | Op::Shr(_)) && y as u32 >= self.bits {
            return true;
        }
        let exact = |a: i64, b: i64| match self.op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            _ => a << y,
        };
        let half = 1 << (self.bits - 1);
        let breaks = |flag| match flag {
            Flags::NSW => !(-half..half).contains(&exact(signed(self.bits, x), signed(self.bits, y))),
            Flags::NUW => !(0..2 * half).contains(&exact(x.into(), y.into())),
            Flags::DISJOINT => x & y != 0,
            Flags::NNEG => signed(self.bits, x) < 0,
            _ => unreachable!("no rule has another flag"),
        };
        self.flags.bits() != 0
            && [Flags::NSW, Flags::NUW, Flags::DISJOINT, Flags::NNEG]
                .into_iter()
                .any(|it| self.flags.contains(it) && breaks(it))
    }
}
