//! The families that move or order data: asynchronous copies, scoped atomics, caches, fences and memory barriers.

use warpsmith_ir::{Effects, Space, Type};

use super::rule::{Call, Operands, Rule};
use super::words::Words;
use crate::gpu::{Needs, needs};

/// The bytes that cache operations and a tensor map cover.
const LINE: u64 = 128;

/// `cp.async.ca.shared.global.16`, with `.s` if the source may be shorter.
pub(super) fn async_copy(words: &mut Words, _: Call) -> Option<Rule> {
    if words.take("cp.async.mbarrier.arrive") {
        let (no_increment, (space, letter)) = (words.maybe(".noinc"), shared_or_generic(words));
        let text = format!("cp.async.mbarrier.arrive{no_increment}{space}.b64 \t[$0]");
        return Rule::new(text, format!(":{letter}"), Effects::Writes, Needs::AMPERE);
    }
    let name = words.one_of(&["cp.async.ca.shared.global", "cp.async.cg.shared.global"])?;
    let bytes = words.one_of(if name.contains("cg") { &["16"] } else { &["4", "8", "16"] })?;
    let (source_size, types) = if words.take("s") { (", $2", ":Sgi") } else { ("", ":Sg") };
    Rule::new(format!("{name} \t[$0], [$1], {bytes}{source_size}"), types, Effects::Writes, Needs::AMPERE)
}

/// `atomic.max.gen.i.cta.i32.p0`, which CUDA's `atomicMax_block` becomes.
pub(super) fn scoped_atomic(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("atomic")?;
    let operation = words.one_of(&["add", "exch", "max", "min", "inc", "dec", "and", "or", "xor", "cas"])?;
    words.one_of(&["gen.i", "gen.f"])?;
    let scope = words.one_of(&["cta", "sys"])?;
    words.one_of(&["i16", "i32", "i64", "f32", "f64"])?;
    let ty = *call.results.first()?;
    let (kind, letter) = match (operation, ty) {
        ("cas", Type::I16) => ('b', "s"),
        ("add", Type::F32) => ('f', "f"),
        ("add", Type::F64) => ('f', "d"),
        ("inc" | "dec", _) => ('u', "i"),
        ("add", Type::I64) => ('u', "l"),
        ("add" | "max" | "min", _) => ('s', if ty == Type::I64 { "l" } else { "i" }),
        _ => ('b', if ty == Type::I64 { "l" } else { "i" }),
    };
    let (operands, count) = if operation == "cas" { ("$2, $3", 2) } else { ("$2", 1) };
    let text = format!("atom.{scope}.{operation}.{kind}{} \t$0, [$1], {operands}", ty.bits());
    let needs = if ty == Type::I16 { needs(70, 63) } else { needs(60, 50) };
    Rule::new(text, format!("{letter}:p{}", letter.repeat(count)), Effects::Writes, needs)
}

/// `prefetch.global.L2.evict.last`, `discard.L2` and the like.
pub(super) fn cache_control(words: &mut Words, call: Call) -> Option<Rule> {
    let name = words.one_of(&["prefetch", "prefetchu", "applypriority", "discard"])?;
    if name == "prefetch" && words.take("tensormap") {
        let (space, letter) = match call.params.first()?.space()? {
            Space::CONSTANT => (".const", 'K'),
            Space::PARAM => (".param", 'P'),
            _ => ("", 'p'),
        };
        return Rule::new(
            format!("prefetch{space}.tensormap \t[$0]"),
            format!(":{letter}"),
            Effects::Writes,
            Needs::BULK,
        );
    }
    let spaces = [("global", (".global", 'g')), ("local", (".local", 'V'))];
    let (space, letter) = words.lookup(&spaces).unwrap_or(("", 'p'));
    let level = words.lookup(&[
        ("L2.evict.last", "L2::evict_last"),
        ("L2.evict.normal", "L2::evict_normal"),
        ("L2", "L2"),
        ("L1", "L1"),
    ])?;
    let needs = match (name, letter, level) {
        ("prefetch", _, "L1" | "L2") | ("prefetchu", 'p', "L1") => Needs::NOTHING,
        ("prefetch", 'g', _) | ("applypriority", 'g' | 'p', "L2::evict_normal") | ("discard", 'g' | 'p', "L2") => {
            needs(80, 74)
        }
        _ => return None,
    };
    let mut operands = Operands::new(call, "");
    let address = operands.address(letter);
    let size =
        if name.starts_with("prefetch") { String::new() } else { format!(", {}", operands.mode('L', LINE..=LINE)) };
    operands.rule(format!("{name}{space}.{level} \t{address}{size}"), Effects::Writes, needs)
}

/// `fence.proxy.async.shared_cta` and the like, which order the accesses of two kinds of unit.
pub(super) fn proxy_fence(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("fence.proxy")?;
    let mut operands = Operands::new(call, "");
    let (rest, needs) = match words.one_of(&["alias", "async", "async_generic", "tensormap_generic"])? {
        "alias" => ("alias".into(), needs(70, 75)),
        "async" => {
            let spaces =
                [("global", ".global"), ("shared_cta", ".shared::cta"), ("shared_cluster", ".shared::cluster")];
            (format!("async{}", words.lookup(&spaces).unwrap_or("")), Needs::BULK)
        }
        "async_generic" => {
            let order = words.lookup(&[
                ("acquire.sync_restrict.space.cluster.scope.cluster", "acquire.sync_restrict::shared::cluster"),
                ("release.sync_restrict.space.cta.scope.cluster", "release.sync_restrict::shared::cta"),
            ])?;
            (format!("async::generic.{order}.cluster"), needs(90, 86))
        }
        _ => {
            let (order, scope) =
                (words.one_of(&["acquire", "release"])?, words.one_of(&["cta", "cluster", "gpu", "sys"])?);
            let map = (order == "acquire")
                .then(|| format!(" \t{}, {}", operands.address('p'), operands.mode('I', LINE..=LINE)));
            (format!("tensormap::generic.{order}.{scope}{}", map.unwrap_or_default()), needs(90, 83))
        }
    };
    operands.rule(format!("fence.proxy.{rest}"), Effects::Writes, needs)
}

fn shared_or_generic(words: &mut Words) -> (&'static str, char) {
    if words.take("shared") { (".shared", 'S') } else { ("", 'p') }
}

/// `mbarrier.arrive.drop.noComplete.shared`, and the newer names that end in a scope and a space.
pub(super) fn mbarrier(words: &mut Words, call: Call) -> Option<Rule> {
    words.expect("mbarrier")?;
    #[rustfmt::skip]
    let action = words.lookup(&[
        ("init", "init"), ("inval", "inval"), ("expect.tx", "expect_tx"), ("complete.tx", "complete_tx"),
        ("arrive.drop", "arrive_drop"), ("arrive", "arrive"), ("test.wait", "test_wait"), ("try.wait", "try_wait"),
    ])?;
    if words.0.contains("scope") {
        return scoped_mbarrier(words, call, action);
    }
    let no_completion = if action.starts_with("arrive") { words.maybe(".noComplete") } else { "" };
    let (space, letter) = shared_or_generic(words);
    let (results, operands, rest) = match action {
        "init" => ("", "[$0], $1", "i"),
        "inval" => ("", "[$0]", ""),
        "arrive" | "arrive_drop" if no_completion.is_empty() => ("l", "$0, [$1]", ""),
        "arrive" | "arrive_drop" => ("l", "$0, [$1], $2", "i"),
        "test_wait" => ("b", "$0, [$1], $2", "x"),
        _ => return None,
    };
    let text = format!("mbarrier.{action}{no_completion}{space}.b64 \t{operands}");
    Rule::new(text, format!("{results}:{letter}{rest}"), Effects::Writes, Needs::AMPERE)
}

fn scoped_mbarrier(words: &mut Words, call: Call, action: &str) -> Option<Rule> {
    let (arrives, waits) = (action.starts_with("arrive"), action.ends_with("wait"));
    let detail = match action {
        _ if arrives && words.take("expect.tx") => ".expect_tx",
        _ if waits => words.maybe(".parity"),
        "init" | "inval" => return None,
        _ => "",
    };
    let has_time_limit = action == "try_wait" && words.take("tl");
    let is_relaxed = (arrives || waits) && words.take("relaxed");
    let scope = words.lookup(&[("scope.cta", "cta"), ("scope.cluster", "cluster")])?;
    let is_remote = words.lookup(&[("space.cta", false), ("space.cluster", true)]).filter(|&it| !(it && waits))?;
    let (order, needs) = match (action, scope) {
        _ if is_relaxed => (format!(".relaxed.{scope}"), needs(90, 86)),
        ("expect_tx" | "complete_tx", _) => (format!(".relaxed.{scope}"), Needs::BULK),
        (_, "cluster") => (format!(".{}.cluster", if waits { "acquire" } else { "release" }), Needs::BULK),
        ("test_wait", _) => (String::new(), needs(80, if detail.is_empty() { 70 } else { 71 })),
        _ => (String::new(), if is_remote || detail == ".expect_tx" { Needs::BULK } else { Needs::HOPPER }),
    };
    let (results, result) = match (arrives, is_remote) {
        _ if waits => ("b", "$0, "),
        (true, false) => ("l", "$0, "),
        (true, true) => ("", "_, "),
        (false, _) => ("", ""),
    };
    let (space, letter) = if is_remote { (".shared::cluster", 'c') } else { (".shared", 'S') };
    let mut operands = Operands::new(call, results);
    let mut list = vec![operands.address(letter), operands.take(if waits && detail.is_empty() { 'x' } else { 'i' })];
    list.extend(has_time_limit.then(|| operands.take('i')));
    let text = format!("mbarrier.{action}{detail}{order}{space}.b64 \t{result}{}", list.join(", "));
    operands.rule(text, Effects::Writes, needs)
}
