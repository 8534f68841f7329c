//! The families through which threads learn who they are, wait for each other and exchange values.

use warpsmith_ir::Effects;

use super::rule::{Call, Operands, Rule, in_order};
use super::words::Words;
use crate::gpu::{Needs, in_families, needs, until_volta};

const WARP_SYNC: Needs = needs(30, 60);

/// `read.ptx.sreg.tid.x` reads `%tid.x`.
pub(super) fn special_register(words: &mut Words, _: Call) -> Option<Rule> {
    use Effects::{Pure, Reads, Writes};
    words.expect("read.ptx.sreg")?;
    let name = std::mem::take(&mut words.0);
    let (base, axis) = match name.rsplit_once('.') {
        Some((base, axis @ ("x" | "y" | "z" | "w"))) => (base, format!(".{axis}")),
        _ => (name, String::new()),
    };
    let is_numbered =
        |prefix, count| base.strip_prefix(prefix).is_some_and(|it| (0..count).any(|n| n.to_string() == it));
    let (bits, effects, needs) = match (base, axis.is_empty()) {
        ("warpsize", true) => return Rule::new("mov.u32 \t$0, WARP_SZ", "i:", Pure, Needs::NOTHING),
        ("tid" | "ntid" | "ctaid" | "nctaid", false) => (32, Pure, Needs::NOTHING),
        ("clusterid" | "nclusterid" | "cluster.ctaid" | "cluster.nctaid", false) => (32, Pure, Needs::HOPPER),
        (_, false) => return None,
        ("cluster.ctarank" | "cluster.nctarank", _) => (32, Pure, Needs::HOPPER),
        ("laneid" | "nwarpid" | "nsmid" | "gridid", _) => (32, Pure, Needs::NOTHING),
        ("lanemask.eq" | "lanemask.le" | "lanemask.lt" | "lanemask.ge" | "lanemask.gt", _) => {
            (32, Pure, Needs::NOTHING)
        }
        ("total_smem_size" | "dynamic_smem_size", _) => (32, Pure, needs(20, 41)),
        ("aggr_smem_size", _) => (32, Pure, needs(90, 81)),
        // A thread may be moved while it runs.
        ("warpid" | "smid", _) => (32, Reads, Needs::NOTHING),
        // Nothing may move across a clock that times it.
        ("clock", _) => (32, Writes, Needs::NOTHING),
        ("clock64", _) => (64, Writes, Needs::NOTHING),
        ("globaltimer", _) => (64, Writes, needs(30, 32)),
        ("globaltimer.lo", _) => (32, Writes, needs(30, 32)),
        _ if is_numbered("pm", 4) => (32, Writes, Needs::NOTHING),
        _ if is_numbered("envreg", 32) => (32, Pure, Needs::NOTHING),
        _ => return None,
    };
    let text = format!("mov.u{bits} \t$0, %{}{axis}", base.replace('.', "_"));
    Rule::new(text, if bits == 32 { "i:" } else { "l:" }, effects, needs)
}

/// `barrier.cta.red.popc.aligned.all`, `barrier.cta.arrive.count` and the like.
pub(super) fn barrier(words: &mut Words, _: Call) -> Option<Rule> {
    words.expect("barrier.cta")?;
    let (action, result, predicate) = words.lookup(&[
        ("sync", ("sync", "", "")),
        ("arrive", ("arrive", "", "")),
        ("red.popc", ("red.popc.u32", "i", "b")),
        ("red.and", ("red.and.pred", "b", "b")),
        ("red.or", ("red.or.pred", "b", "b")),
    ])?;
    let (base, needs) = if words.take("aligned") { ("bar", Needs::NOTHING) } else { ("barrier", WARP_SYNC) };
    let count = words.lookup(&[("count", "i"), ("all", "")]).filter(|count| action != "arrive" || !count.is_empty())?;
    let types = format!("{result}:i{count}{predicate}");
    Rule::new(in_order(&format!("{base}.{action}"), &types), types, Effects::Writes, needs)
}

/// The barrier of a cluster, the addresses of its blocks, and taking over a cluster that has yet to start.
pub(super) fn cluster(words: &mut Words, call: Call) -> Option<Rule> {
    match words.one_of(&["barrier.cluster", "mapa", "getctarank", "clusterlaunchcontrol.query_cancel"])? {
        "barrier.cluster" => {
            let action = words.one_of(&["arrive.relaxed", "arrive", "wait"])?;
            let needs = if action == "arrive.relaxed" { needs(90, 80) } else { Needs::HOPPER };
            Rule::new(format!("barrier.cluster.{action}{}", words.maybe(".aligned")), ":", Effects::Writes, needs)
        }
        name @ ("mapa" | "getctarank") => {
            let (space, types) = if words.take("shared.cluster") {
                (".shared::cluster", ["c:Si", "i:S"])
            } else {
                ("", ["p:pi", "i:p"])
            };
            let bits = call.params.first()?.bits();
            let is_whole = name != "mapa" || call.results.first()?.bits() == bits;
            Rule::plain(&format!("{name}{space}.u{bits}"), types[usize::from(name != "mapa")], Needs::HOPPER)
                .filter(|_| is_whole)
        }
        name => {
            let (query, types) = match words.one_of(&["is_canceled", "get_first_ctaid"])? {
                "is_canceled" => ("is_canceled.pred".into(), "b:q"),
                _ => (format!("get_first_ctaid::{}.b32", words.one_of(&["x", "y", "z"])?), "i:q"),
            };
            let text = format!("{{ .reg .b128 %reply; mov.b128 %reply, {{$1, $2}}; {name}.{query}.b128 $0, %reply; }}");
            Rule::new(text, types, Effects::Pure, Needs::BLACKWELL)
        }
    }
}

/// One of several instructions, by an operand that is a constant unless the front end has not optimised.
fn by_mode(operands: &mut Operands, instructions: [String; 4]) -> String {
    match operands.mode_or_register(0..=3) {
        Ok(mode) => instructions[mode as usize].clone(),
        Err(hole) => {
            let guarded = |(mode, text): (usize, &String)| {
                format!("setp.eq.u32 %chosen, {hole}, {mode}; @%chosen {}; ", text.replace("; ", "; @%chosen "))
            };
            format!(".reg .pred %chosen; {}", instructions.iter().enumerate().map(guarded).collect::<String>())
        }
    }
}

/// Instructions that give a word and a predicate. They work in registers of their own, as a result may be given the
/// register of an operand that a later one reads.
fn word_and_predicate(instructions: &str) -> String {
    let instructions = instructions.trim_end_matches("; ");
    format!("{{ .reg .b32 %word; .reg .pred %truth; {instructions}; mov.b32 $0, %word; mov.pred $1, %truth; }}")
}

/// libNVVM's `shfl.sync.i32`, which Numba calls: the mask, the mode, and then as [`shuffle`].
pub(super) fn shuffle_with_mode(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("shfl.sync.i32")?;
    let mut operands = Operands::new(call, "ib");
    let mask = operands.take('i');
    let shuffle = |mode| format!("shfl.sync.{mode}.b32 %word|%truth, $4, $5, $6, {mask}");
    let text = by_mode(&mut operands, ["idx", "up", "down", "bfly"].map(shuffle));
    operands.vector('i', 3);
    operands.rule(word_and_predicate(&text), Effects::Pinned, WARP_SYNC)
}

/// libNVVM's `vote.sync`: the mask, the mode and the vote. Only a ballot sets the word, and only the others the truth.
pub(super) fn vote_with_mode(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("vote.sync")?;
    let mut operands = Operands::new(call, "ib");
    let mask = operands.take('i');
    let vote = |mode| match mode {
        "ballot" => format!("vote.sync.ballot.b32 %word, $4, {mask}; mov.pred %truth, 0"),
        _ => format!("vote.sync.{mode}.pred %truth, $4, {mask}; mov.b32 %word, 0"),
    };
    let text = by_mode(&mut operands, ["all", "any", "uni", "ballot"].map(vote));
    operands.take('b');
    operands.rule(word_and_predicate(&text), Effects::Pinned, WARP_SYNC)
}

/// `shfl.sync.down.f32p`. The mask is the intrinsic's first operand, and the instruction's last.
pub(super) fn shuffle(words: &mut Words, _: Call) -> Option<Rule> {
    words.expect("shfl")?;
    let (is_sync, mode) = (words.take("sync"), words.one_of(&["up", "down", "bfly", "idx"])?);
    let results = words.lookup(&[("i32", "i"), ("f32", "f"), ("i32p", "ib"), ("f32p", "fb")])?;
    let (value, outputs) = (&results[..1], if results.len() == 2 { "$0|$1" } else { "$0" });
    let first = results.len() + usize::from(is_sync);
    let inputs = format!("${first}, ${}, ${}", first + 1, first + 2);
    if is_sync {
        let text = format!("shfl.sync.{mode}.b32 \t{outputs}, {inputs}, ${}", results.len());
        Rule::new(text, format!("{results}:i{value}ii"), Effects::Pinned, WARP_SYNC)
    } else {
        let text = format!("shfl.{mode}.b32 \t{outputs}, {inputs}");
        Rule::new(text, format!("{results}:{value}ii"), Effects::Pinned, until_volta(30))
    }
}

pub(super) fn vote(words: &mut Words, _: Call) -> Option<Rule> {
    words.expect("vote")?;
    let mode = words.one_of(&["all", "any", "uni", "ballot"])?;
    let (ty, result) = if mode == "ballot" { ("b32", 'i') } else { ("pred", 'b') };
    if words.take("sync") {
        Rule::new(format!("vote.sync.{mode}.{ty} \t$0, $2, $1"), format!("{result}:ib"), Effects::Pinned, WARP_SYNC)
    } else {
        Rule::new(format!("vote.{mode}.{ty} \t$0, $1"), format!("{result}:b"), Effects::Pinned, until_volta(20))
    }
}

/// `match.all.sync.i32p`, which libNVVM spells without the `p`.
pub(super) fn matching(words: &mut Words, _: Call) -> Option<Rule> {
    let is_all = words.lookup(&[("match.any.sync", false), ("match.all.sync", true)])?;
    let (bits, value) =
        words.lookup(&[("i32", (32, 'i')), ("i32p", (32, 'i')), ("i64", (64, 'l')), ("i64p", (64, 'l'))])?;
    let (mode, results, operands) = if is_all { ("all", "ib", "$0|$1, $3, $2") } else { ("any", "i", "$0, $2, $1") };
    Rule::new(
        format!("match.{mode}.sync.b{bits} \t{operands}"),
        format!("{results}:i{value}"),
        Effects::Pinned,
        needs(70, 60),
    )
}

pub(super) fn reduction(words: &mut Words, _: Call) -> Option<Rule> {
    words.expect("redux.sync")?;
    if let Some(operation) = words.lookup(&[("fmin", "min"), ("fmax", "max")]) {
        let text = format!("redux.sync.{operation}{}{}.f32 \t$0, $1, $2", words.maybe(".abs"), words.maybe(".NaN"));
        return Rule::new(text, "f:fi", Effects::Pinned, in_families(&[100], 86));
    }
    let operation = match words.one_of(&["add", "min", "max", "umin", "umax", "and", "or", "xor"])? {
        unsigned @ ("umin" | "umax") => format!("{}.u32", &unsigned[1..]),
        bitwise @ ("and" | "or" | "xor") => format!("{bitwise}.b32"),
        signed => format!("{signed}.s32"),
    };
    Rule::new(format!("redux.sync.{operation} \t$0, $1, $2"), "i:ii", Effects::Pinned, Needs::AMPERE)
}

/// `setmaxnreg.inc.sync.aligned.u32`, with which warps hand each other registers.
pub(super) fn register_limit(words: &mut Words, call: Call) -> Option<Rule> {
    let name = words.one_of(&["setmaxnreg.inc.sync.aligned.u32", "setmaxnreg.dec.sync.aligned.u32"])?;
    let mut operands = Operands::new(call, "");
    let text = format!("{name} \t{}", operands.multiple_of(8, 24..=256));
    operands.rule(text, Effects::Writes, Needs::variants(80))
}
