//! The families for tensor cores that keep their matrices in registers: `mma`, `wmma`, `ldmatrix` and `stmatrix`.

use warpsmith_ir::{Effects, Space};

use super::arithmetic::ROUNDINGS;
use super::rule::{Call, Operands, Rule};
use super::words::Words;
use crate::gpu::{Needs, in_families, needs, only};

const WARP: usize = 32;
const TURING: Needs = needs(75, 65);
/// Blackwell's products of floats with 8 bits and fewer, scaled or not.
const KINDS: Needs = in_families(&[120], 87);

/// The element types, by the groups that PTX treats alike.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Bit,
    Int4,
    Int8,
    Int32,
    Float4,
    Float8,
    Half,
    BFloat,
    TensorFloat,
    Float,
    Double,
}

use Element::*;

#[rustfmt::skip]
const ELEMENTS: [(&str, Element); 16] = [
    ("b1", Bit), ("s4", Int4), ("u4", Int4), ("s8", Int8), ("u8", Int8), ("s32", Int32), ("e2m1", Float4),
    ("e2m3", Float8), ("e3m2", Float8), ("e4m3", Float8), ("e5m2", Float8), ("f16", Half), ("bf16", BFloat),
    ("tf32", TensorFloat), ("f32", Float), ("f64", Double),
];

impl Element {
    /// The letter and the number of the registers in which each lane holds its share of so many elements.
    fn fragment(self, elements: usize) -> (char, usize) {
        let (letter, in_register) = match self {
            Bit => ('i', 32),
            Int4 | Float4 => ('i', 8),
            Int8 | Float8 => ('i', 4),
            Half => ('H', 2),
            BFloat => ('i', 2),
            Int32 | TensorFloat => ('i', 1),
            Float => ('f', 1),
            Double => ('d', 1),
        };
        (letter, elements / WARP / in_register)
    }
}

type Named = (&'static str, Element);

fn element(words: &mut Words) -> Option<Named> {
    ELEMENTS.into_iter().find(|(name, _)| words.take(name))
}

/// The types of `d = a * b + c`, in that order. A name leaves out those that follow from the others.
fn product_types(words: &mut Words) -> Option<[Named; 4]> {
    const HALF: Named = ("f16", Half);
    let named: Vec<Named> = std::iter::from_fn(|| element(words)).collect();
    let (a, b) = match named[..] {
        [d @ (_, Half | Float), c @ (_, Half | Float)] => return Some([d, HALF, HALF, c]),
        [d @ (_, Half | Float), a @ (_, Float4 | Float8), b @ (_, Float4 | Float8), c] if c == d => {
            return Some([d, a, b, c]);
        }
        [a] => (a, a),
        [a @ (_, Int4 | Int8), b] if a.1 == b.1 => (a, b),
        _ => return None,
    };
    let sum = match a.1 {
        Bit | Int4 | Int8 => ("s32", Int32),
        BFloat | TensorFloat => ("f32", Float),
        Double => a,
        _ => return None,
    };
    Some([sum, a, b, sum])
}

/// `m16n8k8`, as that word and as its numbers.
fn shape<'n>(words: &mut Words<'n>) -> Option<(&'n str, [usize; 3])> {
    let word = words.next()?;
    let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
    let (n, k) = rest.split_once('k')?;
    let number = |digits: &str| digits.parse::<u16>().ok().filter(|it| it.to_string() == digits).map(usize::from);
    Some((word, [number(m)?, number(n)?, number(k)?]))
}

fn layout(words: &mut Words) -> Option<&'static str> {
    words.one_of(&["row", "col"])
}

/// How single bits are multiplied, or nothing.
fn bit_operation(words: &mut Words) -> &'static str {
    words.lookup(&[("xor.popc", ".xor.popc"), ("and.popc", ".and.popc")]).unwrap_or("")
}

/// Starts on the operands of a product, whose four fragments have these letters and lengths.
fn product<'c>(call: Call<'c>, [d, a, b, c]: [(char, usize); 4]) -> (Operands<'c>, String) {
    let mut operands = Operands::new(call, d.0.to_string().repeat(d.1));
    let inputs = [a, b, c].map(|(letter, count)| operands.vector(letter, count));
    let text = format!("{}, {}", operands.results(), inputs.join(", "));
    (operands, text)
}

fn dense_needs(shape: [usize; 3], factor: Element, sum: Element) -> Option<Needs> {
    Some(match (shape, factor) {
        ([8, 8, 4], Half) => needs(70, 64),
        ([16, 8, 8], Half) | ([8, 8, 16], Int8) | ([8, 8, 32], Int4) => TURING,
        ([8, 8, 128], Bit) => needs(75, 70),
        ([8, 8, 4], Double) | ([16, 8, 4 | 8], TensorFloat) | ([16, 8, 8], BFloat) => Needs::AMPERE,
        ([16, 8, 16], Half | BFloat) | ([16, 8, 16 | 32], Int8) | ([16, 8, 32 | 64], Int4) => Needs::AMPERE,
        ([16, 8, 128 | 256], Bit) => Needs::AMPERE,
        ([16, 8, 4 | 8 | 16], Double) => Needs::HOPPER,
        ([16, 8, 32], Float8) if sum == Float => needs(89, 84),
        ([16, 8, 16 | 32], Float8) => needs(89, 87),
        ([16, 8, 64], Float4) => KINDS,
        _ => return None,
    })
}

/// Also tells how many groups of lanes can supply the pattern of zeros.
fn sparse_needs(shape: [usize; 3], factor: Element) -> Option<(Needs, u64)> {
    let [16, 8, k] = shape else { return None };
    Some(match (k, factor) {
        (16, Half | BFloat) | (8, TensorFloat) => (needs(80, 71), 4),
        (32, Half | BFloat | Int8) | (16, TensorFloat) | (64, Int4) => (needs(80, 71), 2),
        (64, Int8) | (128, Int4) => (needs(80, 71), 1),
        (64, Float8) => (needs(89, 84), 1),
        (128, Float4) => (only(&[120, 121], 87), 1),
        _ => return None,
    })
}

/// The qualifiers for Blackwell's kinds of product, and what the factors then count as.
fn kind(words: &mut Words, is_scaled: bool) -> Option<(String, Option<Element>)> {
    if !is_scaled {
        return Some(if words.take("kind.f8f6f4") {
            (".kind::f8f6f4".into(), Some(Float8))
        } else {
            Default::default()
        });
    }
    let kind = words.one_of(&["mxf4", "mxf4nvf4", "mxf8f6f4"])?;
    let scales = [("scale.1x", ".scale_vec::1X"), ("scale.2x", ".scale_vec::2X"), ("scale.4x", ".scale_vec::4X")];
    let qualifiers = format!(".kind::{kind}.block_scale{}", words.lookup(&scales).unwrap_or(""));
    Some((qualifiers, Some(if kind == "mxf8f6f4" { Float8 } else { Float4 })))
}

/// `mma.m16n8k16.row.col.f32.f32`, and the sparse and scaled products.
pub(super) fn mma(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("mma")?;
    let sparsity = words.lookup(&[("sp.ordered.metadata", ".sp::ordered_metadata"), ("sp", ".sp")]).unwrap_or("");
    let (is_scaled, bits) = (words.take("block.scale"), bit_operation(words));
    let ((shape_name, [m, n, k]), layouts) = (shape(words)?, [layout(words)?, layout(words)?]);
    let ((kind, container), finite) = (kind(words, is_scaled)?, words.maybe(".satfinite"));
    let types @ [(_, d), (_, a), _, (_, c)] = product_types(words)?;
    let scale = if is_scaled { words.lookup(&[("ue8m0", ".ue8m0"), ("ue4m3", ".ue4m3")])? } else { "" };
    let factor = container.unwrap_or(a);
    // Volta's shape does four products at once, and is alone in offering other layouts.
    let at_once = if (m, factor) == (8, Half) { 4 } else { 1 };
    let is_valid = (at_once == 4 || (layouts == ["row", "col"] && c == d))
        && bits.is_empty() == (factor != Bit)
        && (finite.is_empty() || matches!(factor, Int4 | Int8))
        && match container {
            Some(_) => matches!(a, Float4 | Float8),
            None => !types.iter().any(|(name, _)| matches!(*name, "e2m1" | "e2m3" | "e3m2")),
        };
    let (needs, selectors) =
        if sparsity.is_empty() { (dense_needs([m, n, k], factor, d)?, 0) } else { sparse_needs([m, n, k], factor)? };
    let needs = match bits {
        _ if container == Some(Float8) => KINDS,
        ".and.popc" => Needs::AMPERE.since(71),
        _ if sparsity.contains("ordered") => needs.since(85),
        _ => needs,
    };

    let stored = if sparsity.is_empty() { m * k } else { m * k / 2 };
    let fragments = [(d, m * n), (factor, stored), (factor, k * n), (c, m * n)];
    let (mut operands, mut list) = product(call, fragments.map(|(element, count)| element.fragment(at_once * count)));
    if !sparsity.is_empty() {
        list += &format!(", {}, {}", operands.take('i'), operands.mode('I', 0..=selectors - 1));
    }
    for _ in 0..2 * u8::from(is_scaled) {
        list += &format!(", {}, {}", operands.take('i'), operands.vector('s', 2));
    }
    let (layouts, types) = (layouts.join("."), types.map(|(name, _)| name).join("."));
    let text = format!("mma{sparsity}.sync.aligned.{shape_name}.{layouts}{kind}{finite}.{types}{scale}{bits} \t{list}");
    operands.rule(text, Effects::Pinned, needs).filter(|_| is_valid)
}

fn wmma_needs(shape: [usize; 3], element: Element) -> Option<Needs> {
    Some(match (shape, element) {
        ([16, 16, 16] | [32, 8, 16] | [8, 32, 16], _) => match element {
            Half | Float => needs(70, 63),
            Int8 | Int32 => needs(72, 63),
            BFloat => Needs::AMPERE,
            _ => return None,
        },
        ([8, 8, 32], Int4 | Int32) | ([8, 8, 128], Bit | Int32) => needs(75, 63),
        ([16, 16, 8], TensorFloat | Float) | ([8, 8, 4], Double) => Needs::AMPERE,
        _ => return None,
    })
}

/// A factor in halves takes eight registers whatever its shape, since lanes hold elements more than once.
fn wmma_factor(element: Element, elements: usize) -> (char, usize) {
    if element == Half { ('H', 8) } else { element.fragment(elements) }
}

/// `wmma.m16n16k16.load.a.row.stride.f16`, `wmma.m16n16k16.mma.row.col.f32.f32` and the like.
pub(super) fn wmma(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("wmma")?;
    let (shape_name, shape @ [m, n, k]) = shape(words)?;
    let action = words.one_of(&["load.a", "load.b", "load.c", "store.d", "mma"])?;
    if action == "mma" {
        return wmma_product(words, call, shape_name, shape);
    }
    let (layout, has_stride, (ty, element)) = (layout(words)?, words.take("stride"), element(words)?);
    let needs = wmma_needs(shape, element)?;
    let (letter, count) = match (action, element) {
        ("load.a" | "load.b", Int32 | Float) => return None,
        ("load.a", _) => wmma_factor(element, m * k),
        ("load.b", _) => wmma_factor(element, k * n),
        (_, Int32 | Half | Float | Double) => element.fragment(m * n),
        _ => return None,
    };
    let is_store = action == "store.d";
    let mut operands = Operands::new(call, letter.to_string().repeat(if is_store { 0 } else { count }));
    let (space, address) = match operands.space()? {
        Space::GLOBAL => (".global", operands.address('g')),
        Space::SHARED => (".shared", operands.address('S')),
        _ => ("", operands.address('p')),
    };
    let mut list =
        if is_store { vec![address, operands.vector(letter, count)] } else { vec![operands.results(), address] };
    list.extend(has_stride.then(|| operands.take('i')));
    let text = format!("wmma.{action}.sync.aligned.{layout}.{shape_name}{space}.{ty} \t{}", list.join(", "));
    operands.rule(text, if is_store { Effects::Writes } else { Effects::Pinned }, needs)
}

fn wmma_product(words: &mut Words, call: Call, shape_name: &str, shape @ [m, n, k]: [usize; 3]) -> Option<Rule> {
    let (bits, layouts) = (bit_operation(words), [layout(words)?, layout(words)?].join("."));
    let rounding = words.one_of(&ROUNDINGS).map(|mode| format!(".{mode}")).unwrap_or_default();
    let ([d, a, b, c], finite) = (product_types(words)?, words.maybe(".satfinite"));
    let needs =
        wmma_needs(shape, a.1).map(|needs| if bits == ".and.popc" { Needs::AMPERE.since(71) } else { needs })?;
    let is_valid = a == b
        && bits.is_empty() == (a.1 != Bit)
        && (rounding.is_empty() || a.1 == Double)
        && (finite.is_empty() || matches!(a.1, Int4 | Int8));
    let types = if a.1 == Half { [d.0, c.0].join(".") } else { [d.0, a.0, b.0, c.0].join(".") };
    let (operands, list) =
        product(call, [d.1.fragment(m * n), wmma_factor(a.1, m * k), wmma_factor(b.1, k * n), c.1.fragment(m * n)]);
    let text = format!("wmma.mma{bits}.sync.aligned.{layouts}.{shape_name}{rounding}.{types}{finite} \t{list}");
    operands.rule(text, Effects::Pinned, needs).filter(|_| is_valid)
}

/// `ldmatrix.sync.aligned.m8n8.x4.trans.b16`, and `stmatrix` likewise.
pub(super) fn matrix_move(words: &mut Words, call: Call) -> Option<Rule> {
    let name = words.one_of(&["ldmatrix.sync.aligned", "stmatrix.sync.aligned"])?;
    let (shape, tiles) = (words.next()?, words.lookup(&[("x1", 1), ("x2", 2), ("x4", 4)])?);
    let (transposed, ty) = (words.maybe(".trans"), words.one_of(&["b16", "b8", "b8x16.b4x16_p64", "b8x16.b6x16_p32"])?);
    let is_load = name.starts_with("ld");
    let (count, needs) = match (is_load, shape, ty, transposed) {
        (true, "m8n8", "b16", _) => (tiles, TURING),
        (false, "m8n8", "b16", _) => (tiles, Needs::HOPPER),
        (_, _, "b16", _) | (true, "m8n16", "b8", _) => return None,
        (true, "m16n16", _, ".trans") if tiles < 4 => (2 * tiles, Needs::BLACKWELL_ONLY),
        (true, "m8n16", _, "") | (false, "m16n8", "b8", ".trans") => (tiles, Needs::BLACKWELL_ONLY),
        _ => return None,
    };
    let mut operands = Operands::new(call, "i".repeat(if is_load { count } else { 0 }));
    let (space, letter) = if operands.space()? == Space::SHARED { (".shared", 'S') } else { ("", 'p') };
    let (mnemonic, address) = (format!("{name}.{shape}.x{tiles}{transposed}{space}.{ty}"), operands.address(letter));
    let list = if is_load { [operands.results(), address] } else { [address, operands.vector('i', count)] };
    let effects = if is_load { Effects::Pinned } else { Effects::Writes };
    operands.rule(format!("{mnemonic} \t{}", list.join(", ")), effects, needs)
}
