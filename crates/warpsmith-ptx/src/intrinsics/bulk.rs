//! The families for the tensor memory accelerator: bulk copies, copies of tiles, and the maps that describe tensors.

use warpsmith_ir::{Effects, Space};

use super::rule::{Call, Operands, Rule};
use super::words::Words;
use crate::gpu::{Needs, needs, only};

const COUNTS_BYTES: &str = "mbarrier::complete_tx::bytes";
/// Copies into a block's own shared memory, as opposed to its cluster's.
const TO_BLOCK: Needs = needs(90, 86);

/// An instruction in the making.
struct Transfer<'c> {
    mnemonic: String,
    list: Vec<String>,
    operands: Operands<'c>,
}

impl Transfer<'_> {
    /// Takes the optional operands that end a copy's list, and after them the flags that say which of them count.
    fn options(&mut self, can_multicast: bool) {
        let receivers = can_multicast.then(|| (".multicast::cluster", self.operands.take('s')));
        let policy = (".L2::cache_hint", self.operands.take('x'));
        for (qualifier, operand) in receivers.into_iter().chain([policy]) {
            if self.operands.flag() {
                self.mnemonic += qualifier;
                self.list.push(operand);
            }
        }
    }

    fn rule(self, needs: Needs) -> Option<Rule> {
        self.operands.rule(format!("{} \t{}", self.mnemonic, self.list.join(", ")), Effects::Writes, needs)
    }
}

/// `cp.async.bulk.global.to.shared.cluster` and the like, and `st.bulk`, which fills memory with zeros.
pub(super) fn copy(words: &mut Words, call: Call) -> Option<Rule> {
    let mut operands = Operands::new(call, "");
    if words.take("st.bulk") {
        let (space, letter) = if words.take("shared.cta") { (".shared::cta", 'S') } else { ("", 'p') };
        let list = vec![operands.address(letter), operands.take('x'), operands.mode('L', 0..=0).to_string()];
        return Transfer { mnemonic: format!("st.bulk{space}"), list, operands }.rule(Needs::BLACKWELL);
    }
    words.expect("cp.async.bulk")?;
    // The letters are those of the destination, the barrier and the source, as far as there are any.
    let (route, letters, needs) = words.lookup(&[
        ("global.to.shared.cluster", ("shared::cluster.global", "cSg", Needs::BULK)),
        ("global.to.shared.cta", ("shared::cta.global", "SSg", TO_BLOCK)),
        ("shared.cta.to.cluster", ("shared::cluster.shared::cta", "cSS", Needs::BULK)),
        ("shared.cta.to.global", ("global.shared::cta.bulk_group", "gS", Needs::BULK)),
        ("prefetch.L2", ("prefetch.L2.global", "g", Needs::BULK)),
    ])?;
    let mut list: Vec<String> = letters.chars().map(|letter| operands.address(letter)).collect();
    list.push(operands.take('i'));
    let mut mnemonic = format!("cp.async.bulk.{route}");
    if letters.len() == 3 {
        list[1..].rotate_left(1);
        mnemonic += &format!(".{COUNTS_BYTES}");
    }
    let mut transfer = Transfer { mnemonic, list, operands };
    if letters.contains('g') {
        transfer.options(letters == "cSg");
    }
    if letters == "gS" && words.take("bytemask") {
        transfer.mnemonic += ".cp_mask";
        transfer.list.push(transfer.operands.take('s'));
        return transfer.rule(Needs::BLACKWELL);
    }
    transfer.rule(needs)
}

/// How a copy walks over a tensor.
struct Walk {
    mode: &'static str,
    rank: usize,
    coordinates: usize,
    /// The 16-bit operands that place a convolution's window.
    offsets: usize,
}

impl Walk {
    /// `im2col.3d`, for a copy that reads the tensor or writes it.
    fn read(words: &mut Words, is_load: bool) -> Option<Self> {
        let mode = if is_load {
            words.lookup(&[
                ("tile.gather4", "tile::gather4"),
                ("tile", "tile"),
                ("im2col.w.128", "im2col::w::128"),
                ("im2col.w", "im2col::w"),
                ("im2col", "im2col"),
            ])?
        } else {
            words.lookup(&[("tile.scatter4", "tile::scatter4"), ("tile", "tile"), ("im2col", "im2col_no_offs")])?
        };
        let rank = words.lookup(&[("1d", 1), ("2d", 2), ("3d", 3), ("4d", 4), ("5d", 5)])?;
        let (coordinates, offsets) = match (mode, rank) {
            ("tile", _) | ("im2col_no_offs", 3..) => (rank, 0),
            // A column, and four rows.
            ("tile::gather4" | "tile::scatter4", 2) => (5, 0),
            ("im2col", 3..) => (rank, rank - 2),
            ("im2col::w" | "im2col::w::128", 3..) => (rank, 2),
            _ => return None,
        };
        Some(Self { mode, rank, coordinates, offsets })
    }

    fn needs(&self, is_to_block: bool) -> Needs {
        match self.mode {
            "tile::gather4" | "im2col::w" if is_to_block => Needs::BLACKWELL,
            mode if mode.contains("::") => Needs::TENSOR_MEMORY,
            _ if is_to_block => TO_BLOCK,
            _ => Needs::BULK,
        }
    }
}

/// `cp.async.bulk.tensor.g2s.tile.2d`, and likewise to global memory, with a reduction, or into the cache.
pub(super) fn tensor_copy(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("cp.async.bulk.tensor")?;
    let action = words.one_of(&["g2s.cta", "g2s", "s2g", "prefetch", "reduce"])?;
    let reductions = ["add", "min", "max", "inc", "dec", "and", "or", "xor"];
    let reduction = if action == "reduce" { words.one_of(&reductions)? } else { "" };
    let walk @ Walk { mode, rank, .. } = Walk::read(words, !matches!(action, "s2g" | "reduce"))?;
    let (name, route, letters) = match action {
        "g2s" => ("cp.async.bulk", format!("shared::cluster.global.{mode}.{COUNTS_BYTES}"), "cS"),
        "g2s.cta" => ("cp.async.bulk", format!("shared::cta.global.{mode}.{COUNTS_BYTES}"), "SS"),
        "s2g" => ("cp.async.bulk", format!("global.shared::cta.{mode}.bulk_group"), "S"),
        "reduce" => ("cp.reduce.async.bulk", format!("global.shared::cta.{reduction}.{mode}.bulk_group"), "S"),
        _ => ("cp.async.bulk.prefetch", format!("L2.global.{mode}"), ""),
    };
    let mut operands = Operands::new(call, "");
    let mut list: Vec<String> = letters.chars().map(|letter| operands.address(letter)).collect();
    let tile = format!("[{}, {}]", operands.take('p'), operands.vector('i', walk.coordinates));
    list.insert(usize::from(action.starts_with("g2s")), tile);
    list.extend((walk.offsets > 0).then(|| operands.vector('s', walk.offsets)));
    let mut transfer = Transfer { mnemonic: format!("{name}.tensor.{rank}d.{route}"), list, operands };
    transfer.options(action == "g2s");
    // Before LLVM 21 there was no operand for the group of blocks.
    let has_group = action == "g2s" && call.params.last().is_some_and(|ty| ty.bits() == 32);
    let group = if has_group { transfer.operands.choice(&["", ".cta_group::1", ".cta_group::2"]) } else { "" };
    transfer.mnemonic += group;
    transfer.rule(if group.is_empty() { walk.needs(action == "g2s.cta") } else { Needs::TENSOR_MEMORY })
}

/// `tensormap.replace.box.dim`, which sets one field of a map.
pub(super) fn tensor_map(words: &mut Words, call: Call) -> Option<Rule> {
    const RANKS: u64 = 5;
    words.expect("tensormap.replace")?;
    let (mut operands, mut needs) = (Operands::new(call, ""), Needs::variants(83));
    let (space, letter) = if operands.space()? == Space::SHARED { ("shared::cta", 'S') } else { ("global", 'g') };
    let mut list = vec![operands.address(letter)];
    #[rustfmt::skip]
    let field = words.one_of(&[
        "global.address", "rank", "global.stride", "box.dim", "global.dim", "element.stride", "elemtype",
        "interleave.layout", "swizzle.mode", "swizzle.atomicity", "fill.mode",
    ])?;
    if field.ends_with("dim") || field.ends_with("stride") {
        list.push(operands.mode('I', 0..=RANKS - 1).to_string());
    }
    let is_wide = matches!(field, "global.address" | "global.stride");
    let choices =
        [("elemtype", 16), ("interleave.layout", 3), ("swizzle.mode", 5), ("swizzle.atomicity", 4), ("fill.mode", 2)];
    list.push(match Words(field).lookup(&choices) {
        Some(count) => {
            let value = operands.mode('I', 0..=count - 1);
            needs = match (field, value) {
                ("swizzle.atomicity", _) => Needs::BLACKWELL_ONLY,
                ("elemtype", 13..) => Needs::BLACKWELL_ONLY.since(87),
                ("swizzle.mode", 4) => only(&[103], 88),
                _ => needs,
            };
            value.to_string()
        }
        None => operands.take(if is_wide { 'l' } else { 'i' }),
    });
    let (field, bits) = (field.replace('.', "_"), if is_wide { 64 } else { 32 });
    Transfer { mnemonic: format!("tensormap.replace.tile.{field}.{space}.b1024.b{bits}"), list, operands }.rule(needs)
}
