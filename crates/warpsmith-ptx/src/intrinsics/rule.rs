//! What a family makes of a name: the text, and the types, which are written with a letter each.

use std::ops::RangeInclusive;

use warpsmith_ir::{Effects, Space, Type};

use crate::gpu::Needs;
use crate::machine::{SHARED_CLUSTER, TENSOR_MEMORY};

/// What a family may know of a call, besides the name.
#[derive(Clone, Copy)]
pub(super) struct Call<'c> {
    pub results: &'c [Type],
    pub params: &'c [Type],
    /// The values of its modes, where they are constants. Empty until a particular call is written.
    pub modes: &'c [Option<u64>],
}

/// How an intrinsic is written.
pub(super) struct Rule {
    /// `$0` on are the results, and then the operands. One of 128 bits has two holes.
    pub text: String,
    /// The results, a colon, and the operands: see [`letter_name`].
    pub types: String,
    pub effects: Effects,
    pub needs: Needs,
    pub modes: Vec<Mode>,
    pub is_approximate: bool,
}

/// An operand whose value chooses the text.
pub(super) struct Mode {
    pub operand: usize,
    pub range: RangeInclusive<u64>,
    /// What it must be a multiple of.
    pub step: u64,
    /// Whether it need not be a constant.
    pub may_vary: bool,
}

impl Rule {
    pub fn new(text: impl Into<String>, types: impl Into<String>, effects: Effects, needs: Needs) -> Option<Self> {
        Some(Self { text: text.into(), types: types.into(), effects, needs, modes: Vec::new(), is_approximate: false })
    }

    /// `mnemonic $0, $1, ...`, for an instruction without effects that takes everything in order.
    pub fn plain(mnemonic: &str, types: &str, needs: Needs) -> Option<Self> {
        Self::new(in_order(mnemonic, types), types, Effects::Pure, needs)
    }

    /// Of the results, and of the operands.
    pub fn letters(&self) -> (&str, &str) {
        self.types.split_once(':').expect("a rule's types have a colon")
    }
}

fn holes(first: usize, count: usize) -> String {
    (first..first + count).map(|index| format!("${index}")).collect::<Vec<_>>().join(", ")
}

pub(super) fn in_order(mnemonic: &str, types: &str) -> String {
    if types == ":" { mnemonic.into() } else { format!("{mnemonic} \t{}", holes(0, types.len() - 1)) }
}

/// Takes an intrinsic's operands in their order, and gives the text of each, to be put in the instruction's order.
pub(super) struct Operands<'c> {
    call: Call<'c>,
    results: String,
    params: String,
    modes: Vec<Mode>,
}

impl<'c> Operands<'c> {
    pub fn new(call: Call<'c>, results: impl Into<String>) -> Self {
        Self { call, results: results.into(), params: String::new(), modes: Vec::new() }
    }

    /// All results, in braces.
    pub fn results(&self) -> String {
        format!("{{{}}}", holes(0, self.results.len()))
    }

    /// The address space of the next operand.
    pub fn space(&self) -> Option<Space> {
        self.call.params.get(self.params.len())?.space()
    }

    /// Operands of one type, with commas between them.
    pub fn list(&mut self, letter: char, count: usize) -> String {
        let first = self.results.len() + self.params.len();
        self.params.extend(std::iter::repeat_n(letter, count));
        holes(first, count)
    }

    pub fn take(&mut self, letter: char) -> String {
        self.list(letter, 1)
    }

    pub fn vector(&mut self, letter: char, count: usize) -> String {
        format!("{{{}}}", self.list(letter, count))
    }

    pub fn address(&mut self, letter: char) -> String {
        format!("[{}]", self.take(letter))
    }

    fn take_mode(&mut self, letter: char, range: RangeInclusive<u64>, may_vary: bool) -> Result<u64, String> {
        let value = self.call.modes.get(self.modes.len()).copied().flatten().filter(|value| range.contains(value));
        self.modes.push(Mode { operand: self.params.len(), range, step: 1, may_vary });
        value.ok_or(self.take(letter))
    }

    /// The value of a constant operand. Until that is known, and if it is wrong, the first that it may have.
    pub fn mode(&mut self, letter: char, range: RangeInclusive<u64>) -> u64 {
        let first = *range.start();
        self.take_mode(letter, range, false).unwrap_or(first)
    }

    pub fn multiple_of(&mut self, step: u64, range: RangeInclusive<u64>) -> u64 {
        let value = self.mode('I', range);
        self.modes.last_mut().expect("it was just added").step = step;
        value
    }

    /// The value of an `i32` if it is constant, and else its hole.
    pub fn mode_or_register(&mut self, range: RangeInclusive<u64>) -> Result<u64, String> {
        self.take_mode('i', range, true)
    }

    pub fn flag(&mut self) -> bool {
        self.mode('B', 0..=1) == 1
    }

    /// The one of `choices` that a constant `i32` counts to.
    pub fn choice<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.mode('I', 0..=choices.len() as u64 - 1) as usize]
    }

    pub fn rule(self, text: String, effects: Effects, needs: Needs) -> Option<Rule> {
        Some(Rule {
            modes: self.modes,
            ..Rule::new(text, format!("{}:{}", self.results, self.params), effects, needs)?
        })
    }
}

/// The letters for pointers.
const SPACES: [(char, Space); 8] = [
    ('p', Space::GENERIC),
    ('g', Space::GLOBAL),
    ('S', Space::SHARED),
    ('K', Space::CONSTANT),
    ('V', Space::PRIVATE),
    ('T', TENSOR_MEMORY),
    ('c', SHARED_CLUSTER),
    ('P', Space::PARAM),
];

/// The other letters. `r` and `x` are for what `ptxas` wants in a register.
#[rustfmt::skip]
const NUMBERS: [(char, Type); 17] = [
    ('b', Type::I1), ('s', Type::I16), ('i', Type::I32), ('l', Type::I64), ('q', Type::I128),
    ('r', Type::I32), ('x', Type::I64), ('B', Type::I1), ('W', Type::I16), ('I', Type::I32), ('L', Type::I64),
    ('h', Type::F16), ('H', Type::F16x2), ('y', Type::BF16), ('Y', Type::BF16x2), ('f', Type::F32), ('d', Type::F64),
];

pub(super) fn is_constant(letter: char) -> bool {
    "BWIL".contains(letter)
}

fn type_of(letter: char) -> Type {
    let pointers = SPACES.into_iter().map(|(letter, space)| (letter, Type::Ptr { space, bits: 0 }));
    NUMBERS.into_iter().chain(pointers).find(|&(it, _)| it == letter).expect("a rule's letters are known").1
}

pub(super) fn letter_name(letter: char) -> String {
    format!("{}{}", if is_constant(letter) { "immarg " } else { "" }, type_of(letter))
}

pub(super) fn fits(letter: char, ty: Type) -> bool {
    match (letter, ty) {
        // Before LLVM 17 these intrinsics took bfloats as integers.
        ('y', Type::I16) | ('Y', Type::I32) => true,
        // Before LLVM 21 a cluster's memory had no address space of its own.
        ('c', Type::Ptr { space: Space::SHARED, .. }) => true,
        (_, Type::Ptr { space, .. }) => type_of(letter).space() == Some(space),
        _ => type_of(letter) == ty,
    }
}
