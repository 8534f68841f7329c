//! NVVM intrinsics. Each is resolved once per module, to a line of PTX with holes for its results and operands.
//!
//! Most names spell their instruction, so there is a rule for each family, and a table row for each of the rest.

mod arithmetic;
mod memory;
mod table;
mod threads;

use warpsmith_ir::{
    Declarations, Effects, EntityRef, Error, Intrinsic, IntrinsicId, Result, Space, Template, Type, ensure,
};

use crate::gpu::Needs;
use crate::machine::SHARED_CLUSTER;

/// How an intrinsic is written.
struct Rule {
    /// `$0` on are the results, and then the operands.
    text: String,
    /// The results, a colon, and the operands, a letter each: see [`letter_name`].
    types: String,
    effects: Effects,
    needs: Needs,
}

impl Rule {
    fn new(text: impl Into<String>, types: impl Into<String>, effects: Effects, needs: Needs) -> Option<Self> {
        Some(Self { text: text.into(), types: types.into(), effects, needs })
    }

    /// `mnemonic $0, $1, ...`, for an instruction without effects that takes everything in order.
    fn plain(mnemonic: &str, types: &str, needs: Needs) -> Option<Self> {
        Self::new(in_order(mnemonic, types), types, Effects::Pure, needs)
    }
}

fn in_order(mnemonic: &str, types: &str) -> String {
    let holes: Vec<String> = (0..types.len() - 1).map(|index| format!("${index}")).collect();
    if holes.is_empty() { mnemonic.into() } else { format!("{mnemonic} \t{}", holes.join(", ")) }
}

/// `{$first, ...}`
fn vector(first: usize, count: usize) -> String {
    let holes: Vec<String> = (first..first + count).map(|index| format!("${index}")).collect();
    format!("{{{}}}", holes.join(", "))
}

fn letter_name(letter: char) -> &'static str {
    match letter {
        'b' => "i1",
        's' => "i16",
        'i' => "i32",
        'I' => "immarg i32",
        'l' => "i64",
        'L' => "immarg i64",
        'h' => "half",
        'H' => "<2 x half>",
        'y' => "bfloat",
        'Y' => "<2 x bfloat>",
        'f' => "float",
        'd' => "double",
        'p' => "ptr",
        'g' => "ptr addrspace(1)",
        'S' => "ptr addrspace(3)",
        _ => "ptr addrspace(7)",
    }
}

fn fits(letter: char, ty: Type) -> bool {
    match (letter, ty) {
        ('b', Type::I1) | ('s', Type::I16) | ('i' | 'I', Type::I32) | ('l' | 'L', Type::I64) => true,
        ('h', Type::F16) | ('H', Type::F16x2) | ('f', Type::F32) | ('d', Type::F64) => true,
        // Before LLVM 17 these intrinsics took bfloats as integers.
        ('y', Type::BF16 | Type::I16) | ('Y', Type::BF16x2 | Type::I32) => true,
        (_, Type::Ptr { space, .. }) => {
            matches!(
                (letter, space),
                ('p', Space::GENERIC) | ('g', Space::GLOBAL) | ('S', Space::SHARED) | ('C', SHARED_CLUSTER)
            )
        }
        _ => false,
    }
}

/// The words of a name, between its dots.
#[derive(Clone, Copy)]
struct Words<'n>(&'n str);

impl Words<'_> {
    /// Takes `words`, which may be several, if they come next.
    fn take(&mut self, words: &str) -> bool {
        let rest = self
            .0
            .strip_prefix(words)
            .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') });
        rest.inspect(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, words: &str) -> Option<()> {
        self.take(words).then_some(())
    }

    fn one_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.take(choice))
    }

    /// What `choices` pairs with the words that come next.
    fn lookup<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(words, _)| self.take(words)).map(|&(_, meaning)| meaning)
    }

    /// `qualifier`, dot and all, if it comes next; else nothing.
    fn maybe(&mut self, qualifier: &'static str) -> &'static str {
        if self.take(&qualifier[1..]) { qualifier } else { "" }
    }

    /// Whether all is taken, but for the mangled type of a pointer.
    fn is_finished(self) -> bool {
        let mut letters = self.0.chars();
        self.0.is_empty() || (letters.next() == Some('p') && letters.next().is_some_and(|c| c.is_ascii_digit()))
    }
}

type Family = fn(&mut Words, &Intrinsic) -> Option<Rule>;

const FAMILIES: [Family; 15] = [
    threads::special_register,
    threads::barrier,
    threads::shuffle,
    threads::vote,
    threads::reduction,
    threads::cluster_barrier,
    table::row,
    arithmetic::float,
    arithmetic::rounding,
    arithmetic::conversion,
    arithmetic::narrowing,
    arithmetic::integer,
    memory::matrix_move,
    memory::async_copy,
    memory::scoped_atomic,
];

pub(crate) struct Lowering {
    pub template: Template,
    pub needs: Needs,
    /// Whether `ptxas` takes immediates: not for 16-bit data, and not in vectors.
    pub takes_immediates: bool,
    /// The operands that must be constants.
    pub immediates: Vec<usize>,
}

/// By [`IntrinsicId`]. `None` stands for `__nvvm_reflect`.
pub(crate) struct Intrinsics(Vec<Option<Lowering>>);

impl Intrinsics {
    /// Also tells the module what effects each has.
    pub fn resolve(decls: &mut Declarations) -> Result<Self> {
        decls.intrinsics.values_mut().map(resolve).collect::<Result<_>>().map(Self)
    }

    pub fn has_reflect(&self) -> bool {
        self.0.iter().any(Option::is_none)
    }

    pub fn is_reflect(&self, id: IntrinsicId) -> bool {
        self.0[id.index()].is_none()
    }

    pub fn lowering(&self, id: IntrinsicId) -> &Lowering {
        self.0[id.index()].as_ref().expect("reflection was folded")
    }
}

fn resolve(intrinsic: &mut Intrinsic) -> Result<Option<Lowering>> {
    let (name, loc) = (intrinsic.name.as_str(), intrinsic.loc);
    if matches!(name, "__nvvm_reflect" | "__nvvm_reflect_ocl" | "llvm.nvvm.reflect") {
        let is_valid = matches!((&intrinsic.results[..], &intrinsic.params[..]), ([Type::Int(_)], [Type::Ptr { .. }]));
        ensure!(is_valid, loc, "`{name}` has the type `i32 (ptr)`");
        return Ok(None);
    }
    let words = Words(name.strip_prefix("llvm.nvvm.").unwrap_or(name));
    let by_family = |family: &Family| {
        let mut words = words;
        family(&mut words, intrinsic).filter(|_| words.is_finished())
    };
    let rule = FAMILIES.iter().find_map(by_family);
    let rule =
        rule.ok_or_else(|| Error::new(loc, format!("the intrinsic `{name}` is unknown, or not supported for PTX")))?;

    let (results, params) = rule.types.split_once(':').expect("a rule's types have a colon");
    let all_fit = |letters: &str, types: &[Type]| {
        letters.len() == types.len() && letters.chars().zip(types).all(|(l, &ty)| fits(l, ty))
    };
    let names = |letters: &str| letters.chars().map(letter_name).collect::<Vec<_>>().join(", ");
    let is_valid = all_fit(results, &intrinsic.results) && all_fit(params, &intrinsic.params);
    ensure!(is_valid, loc, "`{name}` takes ({}) and gives ({})", names(params), names(results));
    intrinsic.effects = rule.effects;
    Ok(Some(Lowering {
        template: Template::parse(rule.text.as_bytes()).expect("a rule's text is well formed"),
        needs: rule.needs,
        takes_immediates: !params.contains(['s', 'y', 'Y']) && !rule.text.contains('{'),
        immediates: params.match_indices(['I', 'L']).map(|(index, _)| index).collect(),
    }))
}
