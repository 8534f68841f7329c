//! The families that move data: matrices, asynchronous copies and scoped atomics.

use warpsmith_ir::{Effects, Intrinsic, Space, Type};

use super::{Rule, Words, vector};
use crate::gpu::{Needs, needs};

/// `ldmatrix.sync.aligned.m8n8.x4.trans.b16`, and `stmatrix` likewise.
pub(super) fn matrix_move(words: &mut Words, intrinsic: &Intrinsic) -> Option<Rule> {
    let name = words.one_of(&["ldmatrix.sync.aligned.m8n8", "stmatrix.sync.aligned.m8n8"])?;
    let (count, transposed) = (words.lookup(&[("x1", 1), ("x2", 2), ("x4", 4)])?, words.maybe(".trans"));
    words.expect("b16")?;
    let (space, pointer) =
        if intrinsic.params.first()?.space()? == Space::SHARED { (".shared", 'S') } else { ("", 'p') };
    let (mnemonic, registers) = (format!("{name}.x{count}{transposed}{space}.b16"), "i".repeat(count));
    if name.starts_with("ld") {
        let text = format!("{mnemonic} \t{}, [${count}]", vector(0, count));
        Rule::new(text, format!("{registers}:{pointer}"), Effects::Pinned, needs(75, 65))
    } else {
        Rule::new(
            format!("{mnemonic} \t[$0], {}", vector(1, count)),
            format!(":{pointer}{registers}"),
            Effects::Writes,
            Needs::HOPPER,
        )
    }
}

/// `cp.async.ca.shared.global.16`, with `.s` if the source may be shorter.
pub(super) fn async_copy(words: &mut Words, _: &Intrinsic) -> Option<Rule> {
    let name = words.one_of(&["cp.async.ca.shared.global", "cp.async.cg.shared.global"])?;
    let bytes = words.one_of(if name.contains("cg") { &["16"] } else { &["4", "8", "16"] })?;
    let (source_size, types) = if words.take("s") { (", $2", ":Sgi") } else { ("", ":Sg") };
    Rule::new(format!("{name} \t[$0], [$1], {bytes}{source_size}"), types, Effects::Writes, Needs::AMPERE)
}

/// `atomic.max.gen.i.cta.i32.p0`, which CUDA's `atomicMax_block` becomes.
pub(super) fn scoped_atomic(words: &mut Words, intrinsic: &Intrinsic) -> Option<Rule> {
    words.expect("atomic")?;
    let operation = words.one_of(&["add", "exch", "max", "min", "inc", "dec", "and", "or", "xor", "cas"])?;
    words.one_of(&["gen.i", "gen.f"])?;
    let scope = words.one_of(&["cta", "sys"])?;
    words.one_of(&["i32", "i64", "f32", "f64"])?;
    let ty = *intrinsic.results.first()?;
    let (kind, letter) = match (operation, ty) {
        ("add", Type::F32) => ('f', "f"),
        ("add", Type::F64) => ('f', "d"),
        ("inc" | "dec", _) => ('u', "i"),
        ("add" | "max" | "min", _) => {
            (if operation == "add" { 'u' } else { 's' }, if ty == Type::I64 { "l" } else { "i" })
        }
        _ => ('b', if ty == Type::I64 { "l" } else { "i" }),
    };
    let (operands, count) = if operation == "cas" { ("$2, $3", 2) } else { ("$2", 1) };
    let text = format!("atom.{scope}.{operation}.{kind}{} \t$0, [$1], {operands}", ty.bits());
    Rule::new(text, format!("{letter}:p{}", letter.repeat(count)), Effects::Writes, needs(60, 50))
}
