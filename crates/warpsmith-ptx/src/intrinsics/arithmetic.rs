//! The families of arithmetic, whose names carry their rounding and their other modes.

use warpsmith_ir::Effects;

use super::rule::{Call, Operands, Rule};
use super::words::Words;
use crate::gpu::{Needs, needs};

pub(super) const ROUNDINGS: [&str; 4] = ["rn", "rz", "rm", "rp"];

/// The suffix of a name, with PTX's name and the letter for that type.
#[rustfmt::skip]
pub(super) const FLOAT_TYPES: [(&str, (&str, &str)); 10] = [
    ("f", ("f32", "f")), ("f32", ("f32", "f")), ("d", ("f64", "d")), ("f64", ("f64", "d")),
    ("f16", ("f16", "h")), ("f16x2", ("f16x2", "H")), ("v2f16", ("f16x2", "H")),
    ("bf16", ("bf16", "y")), ("bf16x2", ("bf16x2", "Y")), ("v2bf16", ("bf16x2", "Y")),
];

/// `fma.rz.ftz.sat.f`, `rsqrt.approx.d`, `fmin.nan.xorsign.abs.f16x2` and the like.
pub(super) fn float(words: &mut Words, _: Call) -> Option<Rule> {
    #[rustfmt::skip]
    let (operation, arity) = words.lookup(&[
        ("add", ("add", 2)), ("mul", ("mul", 2)), ("fma", ("fma", 3)), ("div", ("div", 2)), ("rcp", ("rcp", 1)),
        ("sqrt", ("sqrt", 1)), ("rsqrt", ("rsqrt", 1)), ("ex2", ("ex2", 1)), ("lg2", ("lg2", 1)), ("sin", ("sin", 1)),
        ("cos", ("cos", 1)), ("fmin", ("min", 2)), ("fmax", ("max", 2)), ("fabs", ("abs", 1)), ("abs", ("abs", 1)),
        ("neg", ("neg", 1)),
    ])?;
    let mode = words.one_of(&ROUNDINGS).or_else(|| words.one_of(&["approx", "full"])).unwrap_or("");
    let (ftz, clamp) = (words.maybe(".ftz"), words.one_of(&["sat", "relu"]).unwrap_or(""));
    let (nan, xorsign) = (if words.take("nan") { ".NaN" } else { "" }, words.maybe(".xorsign.abs"));
    let (ty, letter) = if mode == "full" { ("f32", "f") } else { words.lookup(&FLOAT_TYPES)? };

    let (is_rounded, is_bfloat) = (ROUNDINGS.contains(&mode), ty.starts_with("bf16"));
    let needs = match (operation, mode, ty, clamp) {
        ("min" | "max", "", "f64", "") if [ftz, nan, xorsign] == [""; 3] => Needs::NOTHING,
        ("min" | "max", "", "f64", _) => return None,
        ("min" | "max", "", _, "") if !xorsign.is_empty() => needs(86, 72),
        ("min" | "max", "", "f32", "") if nan.is_empty() => Needs::NOTHING,
        ("min" | "max", "", _, "") => Needs::AMPERE,
        _ if [nan, xorsign] != [""; 2] => return None,
        ("add" | "fma", _, "f32", "sat") if is_rounded => Needs::NOTHING,
        ("add" | "mul" | "fma" | "div" | "rcp" | "sqrt", _, "f32" | "f64", "") if is_rounded => Needs::NOTHING,
        ("fma", "rn", "f16" | "f16x2", "" | "sat") => needs(53, 42),
        ("fma", "rn", "f16" | "f16x2" | "bf16" | "bf16x2", "" | "relu") => Needs::AMPERE,
        ("div", "full", _, "") | ("div" | "rcp" | "sqrt" | "rsqrt", "approx", "f32", "") => Needs::NOTHING,
        ("ex2" | "lg2" | "sin" | "cos", "approx", "f32", "") => Needs::NOTHING,
        ("rsqrt", "approx", "f64", "") => needs(20, 40),
        ("rcp", "approx", "f64", "") if !ftz.is_empty() => Needs::NOTHING,
        ("ex2", "approx", "f16" | "f16x2", "") if ftz.is_empty() => needs(75, 70),
        ("ex2", "approx", "bf16" | "bf16x2", "") if !ftz.is_empty() => Needs::HOPPER,
        ("abs", "", "f32" | "f64", "") => Needs::NOTHING,
        ("abs", "", "f16" | "f16x2", "") => needs(53, 65),
        ("abs" | "neg", "", "bf16" | "bf16x2", "") => Needs::AMPERE,
        _ => return None,
    };
    if !ftz.is_empty() && mode != "approx" && (is_bfloat || ty == "f64") {
        return None;
    }
    let words = [operation, mode, ftz, clamp, nan, xorsign, ty].map(|word| word.trim_start_matches('.'));
    let mnemonic: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
    Rule::plain(&mnemonic.join("."), &format!("{letter}:{}", letter.repeat(arity)), needs)
}

/// LLVM's own `tanh`, which the GPU only approximates.
pub(super) fn tanh(words: &mut Words, _: Call) -> Option<Rule> {
    words.expect("llvm.tanh")?;
    let (ty, letter) = words.lookup(&FLOAT_TYPES).filter(|&(ty, _)| ty != "f64")?;
    let needs = if ty.starts_with("bf16") { Needs::HOPPER } else { needs(75, 70) };
    Some(Rule {
        is_approximate: true,
        ..Rule::plain(&format!("tanh.approx.{ty}"), &format!("{letter}:{letter}"), needs)?
    })
}

/// `move.i32`, a copy that optimisers do not see through.
pub(super) fn copy(words: &mut Words, _: Call) -> Option<Rule> {
    let (ty, types) = words.lookup(&[
        ("move.i16", ("b16", "s:s")),
        ("move.i32", ("b32", "i:i")),
        ("move.i64", ("b64", "l:l")),
        ("move.float", ("f32", "f:f")),
        ("move.double", ("f64", "d:d")),
    ])?;
    Rule::plain(&format!("mov.{ty}"), types, Needs::NOTHING)
}

pub(super) fn integer(words: &mut Words, call: Call) -> Option<Rule> {
    let signs = ["s", "u"];
    match words.one_of(&["sad", "mul24", "prmt", "idp4a", "idp2a", "flo", "bmsk", "sext", "zext", "fshl", "fshr"])? {
        "sad" => {
            #[rustfmt::skip]
            let (ty, types) = words.lookup(&[
                ("s", ("s16", "s:sss")), ("us", ("u16", "s:sss")), ("i", ("s32", "i:iii")), ("ui", ("u32", "i:iii")),
                ("ll", ("s64", "l:lll")), ("ull", ("u64", "l:lll")),
            ])?;
            Rule::plain(&format!("sad.{ty}"), types, Needs::NOTHING)
        }
        "mul24" => Rule::plain(words.lookup(&[("i", "mul24.lo.s32"), ("ui", "mul24.lo.u32")])?, "i:ii", Needs::NOTHING),
        "prmt" => match words.one_of(&["f4e", "b4e", "rc8", "ecl", "ecr", "rc16"]) {
            None => Rule::plain("prmt.b32", "i:iii", Needs::NOTHING),
            Some(mode @ ("f4e" | "b4e")) => Rule::plain(&format!("prmt.b32.{mode}"), "i:iii", Needs::NOTHING),
            Some(mode) => Rule::new(format!("prmt.b32.{mode} \t$0, $1, 0, $2"), "i:ii", Effects::Pure, Needs::NOTHING),
        },
        "idp4a" => Rule::plain(
            &format!("dp4a.{}32.{}32", words.one_of(&signs)?, words.one_of(&signs)?),
            "i:iii",
            needs(61, 50),
        ),
        "idp2a" => {
            let (left, right, mut operands) = (words.one_of(&signs)?, words.one_of(&signs)?, Operands::new(call, "i"));
            let (a, b, half) = (operands.take('i'), operands.take('i'), ["lo", "hi"][usize::from(operands.flag())]);
            let text = format!("dp2a.{half}.{left}32.{right}32 \t$0, {a}, {b}, {}", operands.take('i'));
            operands.rule(text, Effects::Pure, needs(61, 50))
        }
        "flo" => {
            let (sign, (bits, letter)) =
                (words.one_of(&signs)?, words.lookup(&[("i32", (32, 'i')), ("i64", (64, 'l'))])?);
            let mut operands = Operands::new(call, "i");
            let (value, from_top) = (operands.take(letter), if operands.flag() { ".shiftamt" } else { "" });
            operands.rule(format!("bfind{from_top}.{sign}{bits} \t$0, {value}"), Effects::Pure, Needs::NOTHING)
        }
        "bmsk" => Rule::plain(&format!("bmsk.{}.b32", words.one_of(&["wrap", "clamp"])?), "i:ii", needs(70, 76)),
        extension @ ("sext" | "zext") => {
            let sign = if extension == "sext" { 's' } else { 'u' };
            Rule::plain(&format!("szext.{}.{sign}32", words.one_of(&["wrap", "clamp"])?), "i:ii", needs(70, 76))
        }
        funnel @ ("fshl" | "fshr") => {
            words.expect("clamp.i32")?;
            Rule::new(format!("shf.{}.clamp.b32 \t$0, $2, $1, $3", &funnel[3..]), "i:iii", Effects::Pure, needs(32, 32))
        }
        _ => None,
    }
}
