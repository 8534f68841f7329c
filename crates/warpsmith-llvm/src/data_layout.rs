//! The sizes and alignments that `target datalayout` sets.

use warpsmith_ir::{Align, PointerWidths, Space, Type};

use crate::Options;

/// The pointers that do not have 64 bits on AMD GPUs.
const AMD_POINTERS: [(Space, u8); 5] =
    [(Space(2), 32), (Space::SHARED, 32), (Space::PRIVATE, 32), (Space(6), 32), (Space(8), 128)];

/// They have 160 and 192 bits.
const AMD_FAT_POINTERS: [Space; 2] = [Space(7), Space(9)];

const TENSOR_MEMORY: Space = Space(6);
const CLUSTER_SHARED: Space = Space(7);
/// Each type's layout looks through them all.
const MAX_RULES: usize = 256;
const USUAL_RULES: usize = 16;

/// An alignment that differs from the natural one, for one kind (`i`, `f` or `v`) and width of type.
#[derive(Clone, Copy)]
struct Rule {
    kind: u8,
    bits: u64,
    align: Align,
}

#[derive(Clone)]
pub struct DataLayout {
    pub is_amd: bool,
    pub pointers: PointerWidths,
    /// That of an alloca in bitcode that names none.
    pub alloca_space: Space,
    rules: Vec<Rule>,
    pub least_aggregate_align: Align,
    /// A wider integer is aligned as one of this width.
    widest_aligned_int: u64,
}

impl DataLayout {
    /// `description` may be empty. What it leaves open is naturally aligned, but for wide integers on AMD GPUs.
    pub fn new(description: &str, triple: &str, options: &Options) -> Result<Self, String> {
        let (mut rules, mut widths) = (Vec::with_capacity(USUAL_RULES), Vec::with_capacity(USUAL_RULES));
        let (mut least_aggregate_align, mut alloca_space) = (Align::ONE, Space::GENERIC);
        for item in description.as_bytes().split(|&byte| byte == b'-') {
            let invalid = || format!("`{}` is not valid in a data layout", String::from_utf8_lossy(item));
            let Some((&kind, fields)) = item.split_first() else { continue };
            let mut fields = fields.split(|&byte| byte == b':');
            let fields = [fields.next(), fields.next()].map(|field| field.and_then(number));
            let field = |index: usize| fields[index].ok_or_else(invalid);
            let align = |index| field(index).map(|bits| Align::of((bits / 8).max(1)));
            match kind {
                b'E' => return Err("a big-endian data layout does not fit a GPU".into()),
                b'p' => {
                    if let (Ok(space), bits @ (32 | 64 | 128)) = (u8::try_from(field(0)?), field(1)?) {
                        widths.push((Space(space), bits as u8));
                    }
                }
                b'i' | b'f' | b'v' => rules.push(Rule { kind, bits: field(0)?, align: align(1)? }),
                b'a' => least_aggregate_align = align(1)?,
                b'A' => alloca_space = Space(field(0)?.try_into().map_err(|_| invalid())?),
                b'e' | b'm' | b'n' | b's' | b'S' | b'G' | b'P' | b'F' => {}
                _ => return Err(invalid()),
            }
        }
        if rules.len() > MAX_RULES {
            return Err(format!("the data layout has more than the limit of {MAX_RULES} alignments"));
        }
        let widest_declared = rules.iter().filter(|rule| rule.kind == b'i').fold(64, |bits, rule| rule.bits.max(bits));
        let is_amd = is_amd(triple, options);
        let widest_aligned_int = match is_amd {
            true => widest_declared,
            false if description.is_empty() => 256,
            false => widest_declared.max(128),
        };
        Ok(Self {
            is_amd,
            alloca_space,
            pointers: options.pointers.clone().unwrap_or_else(|| pointer_widths(&widths, triple, options)),
            rules,
            least_aggregate_align,
            widest_aligned_int,
        })
    }

    #[inline]
    pub fn is_fat(&self, space: Space) -> bool {
        self.is_amd && AMD_FAT_POINTERS.contains(&space)
    }

    fn rule(&self, kind: u8, bits: u64) -> Align {
        let rule = self.rules.iter().rfind(|rule| rule.kind == kind && rule.bits == bits);
        rule.map_or(Align::of(bits.div_ceil(8).next_power_of_two()), |rule| rule.align)
    }

    pub fn scalar_align(&self, ty: Type) -> Align {
        match ty {
            Type::Int(bits) => self.integer_align(bits.into()),
            Type::Ptr { bits, .. } => Align::of((bits / 8).into()),
            _ => self.rule(b'f', ty.bits().into()),
        }
    }

    pub fn integer_align(&self, bits: u32) -> Align {
        self.rule(b'i', u64::from(bits).next_power_of_two().min(self.widest_aligned_int))
    }

    pub fn vector_align(&self, bits: u64) -> Align {
        self.rule(b'v', bits)
    }
}

/// Zero if there are no digits.
fn number(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0u64, |sum, &digit| sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into()))
}

fn is_amd(triple: &str, options: &Options) -> bool {
    options.amd_pointers || triple.starts_with("amdgcn") || triple.starts_with("amdgpu")
}

fn pointer_widths(declared: &[(Space, u8)], triple: &str, options: &Options) -> PointerWidths {
    let of_module = declared.iter().find(|(space, _)| *space == Space::GENERIC).map(|&(_, bits)| bits);
    let of_triple = if triple == "nvptx" || triple.starts_with("nvptx-") { 32 } else { 64 };
    let generic = options.pointer_bits.or(of_module).unwrap_or(of_triple);
    let mut pointers = PointerWidths::uniform(generic);
    for &(space, bits) in declared {
        // A space that is merely as wide as the generic one follows it to another machine.
        if Some(bits) != of_module && (bits < generic || bits > 64) {
            pointers.set(space, bits);
        }
    }
    pointers.set(TENSOR_MEMORY, 32);
    if options.short_pointers {
        for space in [Space::SHARED, Space::CONSTANT, Space::PRIVATE, CLUSTER_SHARED] {
            pointers.set(space, 32);
        }
    }
    if is_amd(triple, options) {
        pointers = PointerWidths::uniform(64);
        AMD_POINTERS.into_iter().for_each(|(space, bits)| pointers.set(space, bits));
    }
    pointers
}
