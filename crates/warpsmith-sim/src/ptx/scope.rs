//! What names mean: in the module, and in the nested braces of a function.

use rustc_hash::FxHashMap;

use super::syntax::{Declaration, Shape};
use super::types::Type;
use super::{Mistake, Parsed};
use crate::Space;
use crate::machine::Builder;
use crate::machine::code::{Label, Prototype, Reg};

const MAX_NESTING: usize = 256;
const MAX_SLOT_BYTES: u64 = 1 << 16;
/// A few bytes of text can name thousands of words, so the module as a whole has a limit.
const MAX_LISTED_WORDS: usize = 1 << 24;
pub const WORD_BYTES: u32 = 8;
pub const MAX_VECTOR_BYTES: u32 = 32;

#[derive(Debug, Clone)]
pub enum Binding {
    Register(Reg, Type),
    /// The halves of a `.b128` register.
    Wide([Reg; 2]),
    /// A variable or a kernel's parameter.
    Fixed(Space, u64),
    /// A variable on the stack, whose address is in this register.
    Local(Reg),
    Slot(Slot),
    Function(usize),
    /// Declared `.extern`.
    Undefined,
    Targets(Vec<Label>),
    Prototype(Prototype),
}

/// A `.param` variable that carries a call's argument or result. Its bytes live in registers, eight to each.
#[derive(Debug, Clone)]
pub struct Slot {
    pub words: Vec<Reg>,
    pub size: u32,
    pub align: u32,
    /// Whether it is one of the function's own parameters.
    pub is_incoming: bool,
    /// The address of its copy on the stack, once an instruction has asked for it.
    pub copy: Option<Reg>,
}

impl Slot {
    /// A vector load may read on into the padding that the alignment implies.
    pub fn padded(size: u32, align: u32) -> u32 {
        size.next_multiple_of(align.min(MAX_VECTOR_BYTES))
    }
}

impl Binding {
    fn register(ty: Type, code: &mut Builder) -> Self {
        match ty.bits() {
            128 => Binding::Wide([(); 2].map(|()| code.register(u64::BITS))),
            bits => Binding::Register(code.register(bits), ty),
        }
    }

    /// A register or a slot, as declared in a function's head or body.
    pub fn in_registers(declaration: &Declaration, is_incoming: bool, code: &mut Builder) -> Parsed<Self> {
        match (declaration.space, declaration.shape) {
            (None, Shape::Scalar) => Ok(Binding::register(declaration.ty, code)),
            (Some(Space::Parameter), _) => {
                let size = passed_size(declaration)?;
                let readable = Slot::padded(size, declaration.align);
                let words = (0..readable.div_ceil(WORD_BYTES)).map(|_| code.register(u64::BITS)).collect();
                Ok(Binding::Slot(Slot { words, size, align: declaration.align, is_incoming, copy: None }))
            }
            _ => declaration.mistake("must be a `.param` variable or a single register"),
        }
    }

    /// The registers and the size of a binding that a call can pass.
    pub fn passed(&self) -> Option<(&[Reg], u32)> {
        match self {
            Binding::Register(register, ty) => Some((std::slice::from_ref(register), ty.bytes())),
            Binding::Slot(slot) => Some((&slot.words[..slot.size.div_ceil(WORD_BYTES) as usize], slot.size)),
            _ => None,
        }
    }
}

pub fn passed_size(declaration: &Declaration) -> Parsed<u32> {
    match declaration.size()? {
        size @ ..=MAX_SLOT_BYTES => Ok(size as u32),
        _ => declaration.mistake("is too large for a parameter"),
    }
}

struct Target {
    label: Label,
    /// Where it is first used, until it is defined.
    missed_at: Option<usize>,
}

#[derive(Default)]
struct Scope<'s> {
    names: FxHashMap<&'s str, Binding>,
    /// `%r<9>`: a register is made only when it is used.
    families: FxHashMap<&'s str, (u64, Type)>,
    targets: FxHashMap<&'s str, Target>,
}

impl Scope<'_> {
    fn family_of(&self, name: &str) -> Option<Type> {
        const MAX_DIGITS: usize = u64::MAX.ilog10() as usize + 1;
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        (stem.max(name.len().saturating_sub(MAX_DIGITS))..name.len()).map(|split| name.split_at(split)).find_map(
            |(family, number)| {
                let &(count, ty) = self.families.get(family)?;
                (number.parse::<u64>().ok()? < count && (number == "0" || !number.starts_with('0'))).then_some(ty)
            },
        )
    }
}

/// The open scopes, with the module's first.
pub struct Scopes<'s> {
    outer: Vec<Scope<'s>>,
    inner: Scope<'s>,
    listed_words: usize,
}

impl<'s> Scopes<'s> {
    pub fn new() -> Self {
        Scopes { outer: Vec::new(), inner: Scope::default(), listed_words: 0 }
    }

    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    pub fn open(&mut self, at: usize) -> Parsed {
        if self.depth() == MAX_NESTING {
            return Err(Mistake { at, message: format!("braces are nested more than {MAX_NESTING} deep") });
        }
        self.outer.push(std::mem::take(&mut self.inner));
        Ok(())
    }

    /// Labels that a scope uses and does not define belong to the one around it.
    pub fn close(&mut self, code: &mut Builder) -> Parsed {
        let closed = std::mem::replace(&mut self.inner, self.outer.pop().unwrap_or_default());
        let mut missed: Vec<_> = closed
            .targets
            .into_iter()
            .filter_map(|(name, target)| Some((target.missed_at?, name, target.label)))
            .collect();
        missed.sort_unstable_by_key(|&(at, ..)| at);
        for (at, name, label) in missed {
            if self.outer.is_empty() {
                return Err(Mistake { at, message: format!("there is no label `{name}`") });
            }
            let outer = self.label(name, at, code);
            code.link(label, outer);
        }
        Ok(())
    }

    pub fn label(&mut self, name: &'s str, at: usize, code: &mut Builder) -> Label {
        self.inner.targets.entry(name).or_insert_with(|| Target { label: code.label(), missed_at: Some(at) }).label
    }

    pub fn define_label(&mut self, name: &'s str, at: usize, code: &mut Builder) -> Parsed {
        let label = self.label(name, at, code);
        if self.inner.targets.get_mut(name).and_then(|target| target.missed_at.take()).is_none() {
            return Err(Mistake { at, message: format!("the label `{name}` is defined twice") });
        }
        code.enter(label);
        Ok(())
    }

    /// Counts the words of a parameter, or the labels of a list, each time that decoding spells them out.
    pub fn count_words(&mut self, words: usize, at: usize) -> Parsed {
        self.listed_words += words;
        if self.listed_words > MAX_LISTED_WORDS {
            let message = "the module's parameters and branch lists are too large for the simulator".to_owned();
            return Err(Mistake { at, message });
        }
        Ok(())
    }

    pub fn bind(&mut self, name: &'s str, at: usize, binding: Binding) -> Parsed {
        if let Binding::Slot(slot) = &binding {
            self.count_words(slot.words.len(), at)?;
        }
        match self.inner.names.insert(name, binding) {
            None | Some(Binding::Undefined) => Ok(()),
            Some(_) => Err(Mistake { at, message: format!("`{name}` is declared twice") }),
        }
    }

    pub fn bind_family(&mut self, declaration: &Declaration<'s>, count: u64) -> Parsed {
        match self.inner.families.insert(declaration.name, (count, declaration.ty)) {
            None => Ok(()),
            Some(_) => declaration.mistake("is declared twice"),
        }
    }

    /// What a name means in the module, whatever a function makes of it.
    pub fn in_module(&self, name: &str) -> Option<&Binding> {
        self.outer.first().unwrap_or(&self.inner).names.get(name)
    }

    pub fn find(&mut self, name: &'s str, code: &mut Builder) -> Option<&mut Binding> {
        let mut scopes = std::iter::once(&mut self.inner).chain(self.outer.iter_mut().rev());
        scopes.find_map(|scope| {
            if !scope.names.contains_key(name) {
                let ty = scope.family_of(name)?;
                scope.names.insert(name, Binding::register(ty, code));
            }
            scope.names.get_mut(name)
        })
    }
}
