//! `tcgen05`: Blackwell's tensor cores, which keep their sums in a memory of their own.

use warpsmith_ir::Effects;

use super::rule::{Call, Operands, Rule};
use super::words::Words;
use crate::gpu::{Needs, in_families, only};

const KINDS: [&str; 4] = ["f16", "tf32", "f8f6f4", "i8"];
/// What becomes of a factor that the tensor core has collected.
const REUSES: [&str; 4] = ["discard", "lastuse", "fill", "use"];
const INTEGER_PRODUCTS: Needs = only(&[100, 110], 86);

/// How many blocks work together.
fn group(words: &mut Words) -> Option<u64> {
    words.lookup(&[("cg1", 1), ("cg2", 2)])
}

pub(super) fn tcgen05(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("tcgen05")?;
    match words.one_of(&["mma.ws", "mma", "ld", "st"]) {
        Some("mma.ws") => stationary_product(words, call),
        Some("mma") => product(words, call),
        Some(action) => transfer(words, call, action == "ld"),
        None => control(words),
    }
}

/// What allocates, copies and waits.
fn control(words: &mut Words) -> Option<Rule> {
    let actions = ["alloc", "dealloc", "relinq.alloc.permit", "commit", "cp", "shift.down", "fence", "wait"];
    let (action, mut needs) = (words.one_of(&actions)?, Needs::TENSOR_MEMORY);
    let (text, types) = match action {
        "alloc" => {
            let (space, types) = if words.take("shared") { (".shared::cta", ":Si") } else { ("", ":pi") };
            (format!("alloc.cta_group::{}.sync.aligned{space}.b32 \t[$0], $1", group(words)?), types.into())
        }
        "dealloc" => (format!("dealloc.cta_group::{}.sync.aligned.b32 \t$0, $1", group(words)?), ":Ti".into()),
        "relinq.alloc.permit" => {
            (format!("relinquish_alloc_permit.cta_group::{}.sync.aligned", group(words)?), ":".into())
        }
        "commit" => {
            let (multicast, mask, letter) =
                if words.take("mc") { (".multicast::cluster", ", $1", "s") } else { ("", "", "") };
            let (space, pointer) = if words.take("shared") { (".shared::cluster", 'S') } else { ("", 'p') };
            let text =
                format!("commit.cta_group::{}.mbarrier::arrive::one{space}{multicast}.b64 \t[$0]{mask}", group(words)?);
            (text, format!(":{pointer}{letter}"))
        }
        "cp" => {
            #[rustfmt::skip]
            let shape = words.lookup(&[
                ("128x256b", "128x256b"), ("4x256b", "4x256b"), ("128x128b", "128x128b"), ("32x128b_warpx4", "32x128b.warpx4"),
                ("64x128b_warpx2_02_13", "64x128b.warpx2::02_13"), ("64x128b_warpx2_01_23", "64x128b.warpx2::01_23"),
            ])?;
            let format = words.one_of(&["b6x16_p32", "b4x16_p64"]).map(|source| format!(".b8x16.{source}"));
            (format!("cp.cta_group::{}.{shape}{} \t[$0], $1", group(words)?, format.unwrap_or_default()), ":Tx".into())
        }
        "shift.down" => {
            needs = only(&[100, 103, 110], 86);
            (format!("shift.cta_group::{}.down \t[$0]", group(words)?), ":T".into())
        }
        "fence" => {
            let side = words.lookup(&[("before.thread.sync", "before"), ("after.thread.sync", "after")])?;
            (format!("fence::{side}_thread_sync"), ":".into())
        }
        _ => (format!("wait::{}.sync.aligned", words.one_of(&["ld", "st"])?), ":".into()),
    };
    Rule::new(format!("tcgen05.{text}"), types, Effects::Writes, needs)
}

/// `ld.32x32b.x4` and `st` likewise, between tensor memory and registers.
fn transfer(words: &mut Words, call: Call, is_load: bool) -> Option<Rule> {
    const MOST_REGISTERS: usize = 128;
    let shapes = [("16x64b", 1), ("16x128b", 2), ("16x256b", 4), ("32x32b", 1), ("16x32bx2", 1)];
    let (shape, width) = shapes.into_iter().find(|(shape, _)| words.take(shape))?;
    let repeats = (0..=MOST_REGISTERS.ilog2()).map(|log| 1 << log).find(|it| words.take(&format!("x{it}")))?;
    let count = Some(width * repeats).filter(|&count| count <= MOST_REGISTERS)?;
    let mut operands = Operands::new(call, "i".repeat(if is_load { count } else { 0 }));
    let mut list = vec![operands.address('T')];
    list.extend((shape == "16x32bx2").then(|| operands.take('L')));
    let (action, packing) = if is_load {
        list.insert(0, operands.results());
        ("ld", ".pack::16b")
    } else {
        list.push(operands.vector('i', count));
        ("st", ".unpack::16b")
    };
    let packing = if operands.flag() { packing } else { "" };
    let text = format!("tcgen05.{action}.sync.aligned.{shape}.x{repeats}{packing}.b32 \t{}", list.join(", "));
    operands.rule(text, Effects::Writes, Needs::TENSOR_MEMORY)
}

/// The start that all products have in common.
struct Product<'c> {
    operands: Operands<'c>,
    sparsity: &'static str,
    /// Up to the instruction's descriptor.
    list: Vec<String>,
    /// The predicate that says whether to add to the sums.
    accumulates: String,
}

impl<'c> Product<'c> {
    fn start(words: &mut Words, call: Call<'c>) -> Option<Self> {
        let (sparsity, mut operands) = (words.maybe(".sp"), Operands::new(call, ""));
        let mut list = vec![operands.address('T')];
        list.push(if words.one_of(&["shared", "tensor"])? == "tensor" {
            operands.address('T')
        } else {
            operands.take('x')
        });
        list.push(operands.take('x'));
        let (descriptor, accumulates) = (operands.take('i'), operands.take('b'));
        list.extend((!sparsity.is_empty()).then(|| operands.address('T')));
        list.push(descriptor);
        Some(Self { operands, sparsity, list, accumulates })
    }
}

/// `mma.sp.tensor.scale_d.disable_output_lane.cg1.ashift`, `mma.shared.mxf4.block_scale` and all between.
fn product(words: &mut Words, call: Call) -> Option<Rule> {
    let Product { mut operands, sparsity, mut list, accumulates } = Product::start(words, call)?;
    let scaled_kind = words.one_of(&["mxf8f6f4.block_scale", "mxf4.block_scale", "mxf4nvf4.block_scale"]);
    let (mut scale, mut fixed_group, mut shift) = (None, None, "");
    let (kind, needs) = if let Some(kind) = scaled_kind {
        list.extend([operands.address('T'), operands.address('T')]);
        let block = words.lookup(&[("block16", ".block16"), ("block32", ".block32")]).unwrap_or("");
        let is_sparse_fp4 = !sparsity.is_empty() && kind.starts_with("mxf4");
        let needs = if is_sparse_fp4 { only(&[100, 103, 110], 86) } else { Needs::TENSOR_MEMORY };
        (format!("{kind}{block}"), needs.since(88))
    } else {
        scale = words.take("scale_d").then(|| operands.mode('L', 0..=15).to_string());
        if words.take("disable_output_lane") {
            let blocks = *fixed_group.insert(group(words)?);
            list.push(operands.vector('i', 4 * blocks as usize));
        }
        shift = words.maybe(".ashift");
        match operands.choice(&KINDS[..if scale.is_some() { 2 } else { 4 }]) {
            kind if scale.is_some() => (kind.into(), in_families(&[100], 86)),
            kind => (kind.into(), if kind == "i8" { INTEGER_PRODUCTS } else { Needs::TENSOR_MEMORY }),
        }
    };
    let group = fixed_group.unwrap_or_else(|| operands.mode('I', 1..=2));
    let reuse = operands.choice(&REUSES[..if shift.is_empty() { 4 } else { 2 }]);
    list.extend([accumulates].into_iter().chain(scale));
    let qualifiers = format!("{sparsity}.cta_group::{group}.kind::{kind}.collector::a::{reuse}{shift}");
    operands.rule(format!("tcgen05.mma{qualifiers} \t{}", list.join(", ")), Effects::Writes, needs)
}

/// `mma.ws.shared.zero_col_mask`, which keeps the weights in the tensor core.
fn stationary_product(words: &mut Words, call: Call) -> Option<Rule> {
    let Product { mut operands, sparsity, mut list, accumulates } = Product::start(words, call)?;
    list.push(accumulates);
    list.extend(words.take("zero_col_mask").then(|| operands.take('x')));
    let (kind, buffer, reuse) = (operands.choice(&KINDS), operands.mode('I', 0..=3), operands.choice(&REUSES));
    let qualifiers = format!("{sparsity}.cta_group::1.kind::{kind}.collector::b{buffer}::{reuse}");
    let needs = if kind == "i8" { INTEGER_PRODUCTS } else { Needs::TENSOR_MEMORY };
    operands.rule(format!("tcgen05.mma.ws{qualifiers} \t{}", list.join(", ")), Effects::Writes, needs)
}
