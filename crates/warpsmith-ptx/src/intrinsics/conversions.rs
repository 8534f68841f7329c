//! The families of conversions, whose names carry their formats and their rounding.

use warpsmith_ir::Effects;

use super::arithmetic::{FLOAT_TYPES, ROUNDINGS};
use super::rule::{Call, Rule};
use super::words::Words;
use crate::gpu::{Needs, needs, only};

/// Rounding by random bits, which are one more operand.
const STOCHASTIC: Needs = only(&[100, 103], 87);

/// `floor.ftz.f`. NVVM's `round` takes ties to even.
pub(super) fn rounding(words: &mut Words, _: Call) -> Option<Rule> {
    let modes = [("floor", "rmi"), ("ceil", "rpi"), ("trunc", "rzi"), ("round", "rni"), ("saturate", "sat")];
    let (mode, ftz) = (words.lookup(&modes)?, words.maybe(".ftz"));
    let (ty, letter) = words.lookup(&FLOAT_TYPES[..if ftz.is_empty() { 4 } else { 2 }])?;
    Rule::plain(&format!("cvt.{mode}{ftz}.{ty}.{ty}"), &format!("{letter}:{letter}"), Needs::NOTHING)
}

/// `d2ull.rz`, `i2f.rn` and the like.
pub(super) fn scalar(words: &mut Words, _: Call) -> Option<Rule> {
    let type_named = |name| match name {
        "f" => Some(("f32", 'f')),
        "d" => Some(("f64", 'd')),
        "h" => Some(("f16", 's')),
        "i" => Some(("s32", 'i')),
        "ui" => Some(("u32", 'i')),
        "ll" => Some(("s64", 'l')),
        "ull" => Some(("u64", 'l')),
        _ => None,
    };
    let name = words.0.split('.').next()?;
    let (from, to) = name.split_once('2')?;
    let ((from, source), (to, result)) = (type_named(from)?, type_named(to)?);
    words.expect(name)?;
    let (mode, ftz) = (words.one_of(&ROUNDINGS)?, words.maybe(".ftz"));
    let integral = match (from, to) {
        ("f64", "f32") | ("f32", "f16") => "",
        ("f32" | "f64", "s32" | "u32" | "s64" | "u64") if from == "f32" || ftz.is_empty() => "i",
        ("s32" | "u32" | "s64" | "u64", "f32" | "f64") if ftz.is_empty() => "",
        _ => return None,
    };
    Rule::plain(&format!("cvt.{mode}{integral}{ftz}.{to}.{from}"), &format!("{result}:{source}"), Needs::NOTHING)
}

/// `ff2bf16x2.rn.relu`, `f2tf32.rna` and the like.
pub(super) fn narrow_float(words: &mut Words, _: Call) -> Option<Rule> {
    let (to, types) = words.lookup(&[
        ("f2f16", ("f16", "h:f")),
        ("f2bf16", ("bf16", "y:f")),
        ("f2tf32", ("tf32", "i:f")),
        ("ff2f16x2", ("f16x2", "H:ff")),
        ("ff2bf16x2", ("bf16x2", "Y:ff")),
    ])?;
    let mode = words.one_of(&["rn", "rz", "rna", "rs"])?;
    let (relu, finite) = (words.maybe(".relu"), words.maybe(".satfinite"));
    let needs = match (mode, to) {
        ("rs", "f16x2" | "bf16x2") => STOCHASTIC,
        ("rn" | "rz", "tf32") if finite.is_empty() => Needs::HOPPER,
        ("rn" | "rz", "tf32") => Needs::BLACKWELL,
        ("rs", _) => return None,
        ("rna", _) if to != "tf32" || !relu.is_empty() => return None,
        _ if finite.is_empty() => Needs::AMPERE,
        _ => needs(80, 81),
    };
    let types = format!("{types}{}", if mode == "rs" { "r" } else { "" });
    Rule::plain(&format!("cvt.{mode}{relu}{finite}.{to}.f32"), &types, needs)
}

/// `ff.to.e4m3x2.rn`, `e2m1x2.to.f16x2.rn.relu` and the like: to and from floats of 8 bits and fewer.
pub(super) fn tiny_float(words: &mut Words, _: Call) -> Option<Rule> {
    let from = words.next()?;
    words.expect("to")?;
    let (to, mode) = (words.next()?, words.next()?);
    let (relu, is_finite) = (words.maybe(".relu"), words.take("satfinite"));
    let is_widening = to == "f16x2";
    let (format, count) = if is_widening { from } else { to }.split_once('x')?;
    let needs = match (format, mode, count) {
        ("e4m3" | "e5m2", "rn", "2") => Needs::FP8,
        ("e2m3" | "e3m2" | "e2m1", "rn", "2") => Needs::BLACKWELL_ONLY,
        ("e4m3" | "e5m2" | "e2m3" | "e3m2" | "e2m1", "rs", "4") if from == "f32x4" => STOCHASTIC,
        ("ue8m0", "rz" | "rp", "2") if relu.is_empty() && !is_widening => Needs::BLACKWELL_ONLY,
        _ => return None,
    };
    let (source, types, operands) = match (from, format) {
        _ if is_widening && !is_finite => (from, "H:s", "$0, $1"),
        _ if is_widening => return None,
        ("f32x4", _) if count != "4" => return None,
        ("f32x4", "e2m1") => ("f32", "s:ffffi", "$0, {$1, $2, $3, $4}, $5"),
        ("f32x4", _) => ("f32", "i:ffffi", "$0, {$1, $2, $3, $4}, $5"),
        ("ff", _) => ("f32", "s:ff", "$0, $1, $2"),
        ("f16x2", "e4m3" | "e5m2") => (from, "s:H", "$0, $1"),
        ("bf16x2", "ue8m0") => (from, "s:Y", "$0, $1"),
        _ => return None,
    };
    // These formats have no infinity, or PTX does not offer it.
    let finite = if is_finite || (!is_widening && format != "ue8m0") { ".satfinite" } else { "" };
    let mnemonic = format!("cvt.{mode}{relu}{finite}.{to}.{source}");
    // Two floats of 4 bits take a register of 8.
    let text = match (from, to) {
        ("e2m1x2", _) => format!("{{ .reg .b8 %pair; cvt.u8.u16 %pair, $1; {mnemonic} $0, %pair; }}"),
        (_, "e2m1x2") => format!("{{ .reg .b8 %pair; {mnemonic} %pair, $1, $2; cvt.u16.u8 $0, %pair; }}"),
        _ => format!("{mnemonic} \t{operands}"),
    };
    Rule::new(text, types, Effects::Pure, needs)
}
