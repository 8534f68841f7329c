//! The PTX that each NVVM intrinsic stands for. The PTX decoder then checks the modifiers and the operands.

use std::fmt;

use warpsmith_ir::{Space, Type};

pub struct Argument {
    pub name: String,
    pub ty: Type,
    pub constant: Option<u128>,
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// One call, with the names that its results and arguments have in the PTX.
pub struct Call<'a> {
    pub results: &'a [String],
    pub result_types: &'a [Type],
    pub arguments: &'a [Argument],
}

/// The type that a word of an intrinsic's name stands for.
fn type_named(word: &str) -> Option<&str> {
    Some(match word {
        "f" | "ff" => "f32",
        "d" => "f64",
        "h" => "f16",
        "s" => "s16",
        "us" => "u16",
        "i" => "s32",
        "ui" => "u32",
        "ll" => "s64",
        "ull" => "u64",
        "v2f16" => "f16x2",
        "v2bf16" => "bf16x2",
        "f16" | "f16x2" | "bf16" | "bf16x2" | "f32" | "f64" | "tf32" => word,
        _ => return None,
    })
}

fn dotted(words: &[&str]) -> String {
    words.iter().flat_map(|word| [".", word]).collect()
}

fn listed(operands: &[impl fmt::Display]) -> String {
    operands.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Call<'_> {
    /// `name` comes without `llvm.nvvm.`.
    pub fn as_ptx(&self, name: &str) -> Option<String> {
        let words: Vec<_> = name.split('.').collect();
        let families = [
            Self::with_mode,
            Self::special,
            Self::float,
            Self::conversion,
            Self::integer,
            Self::barrier,
            Self::lanes,
            Self::memory,
        ];
        families.iter().find_map(|family| family(self, &words)).map(|text| text + ";")
    }

    /// An instruction that takes the results and then the arguments.
    fn in_order(&self, mnemonic: &str) -> String {
        let operands: Vec<_> =
            self.results.iter().chain(self.arguments.iter().map(|argument| &argument.name)).collect();
        format!("{mnemonic} {}", listed(&operands))
    }

    fn result_bits(&self) -> Option<u32> {
        self.result_types.first().map(|ty| ty.bits())
    }

    fn special(&self, words: &[&str]) -> Option<String> {
        let register = match words {
            ["exit"] => return Some(self.in_order("exit")),
            ["nanosleep"] => return Some(self.in_order("nanosleep.u32")),
            ["move", ..] => return Some(self.in_order(&format!("mov.b{}", self.result_bits()?))),
            ["read", "ptx", "sreg", "warpsize"] => "WARP_SZ".to_owned(),
            ["read", "ptx", "sreg", "lanemask", relation] => format!("%lanemask_{relation}"),
            ["read", "ptx", "sreg", name @ ..] => format!("%{}", name.join(".")),
            _ => return None,
        };
        Some(format!("{}, {register}", self.in_order(&format!("mov.u{}", self.result_bits()?))))
    }

    fn float(&self, words: &[&str]) -> Option<String> {
        let (ty, words) = match words {
            [stem @ .., last] if let Some(ty) = type_named(last) => (ty, stem),
            _ => ("f32", words),
        };
        let (&operation, modifiers) = words.split_first()?;
        let modifiers = dotted(modifiers).replace(".nan", ".NaN");
        let whole = |rounding| format!("cvt.{rounding}{modifiers}.{ty}.{ty}");
        Some(self.in_order(&match operation {
            "add" | "mul" | "div" | "fma" | "neg" | "abs" | "sqrt" | "rcp" | "rsqrt" | "sin" | "cos" | "ex2"
            | "lg2" | "tanh" => {
                format!("{operation}{modifiers}.{ty}")
            }
            "fabs" | "fmin" | "fmax" => format!("{}{modifiers}.{ty}", &operation[1..]),
            "floor" => whole("rmi"),
            "ceil" => whole("rpi"),
            "trunc" => whole("rzi"),
            "round" => whole("rni"),
            "saturate" => whole("sat"),
            _ => return None,
        }))
    }

    fn conversion(&self, words: &[&str]) -> Option<String> {
        match (words, self.results, self.arguments) {
            (["d2i", "lo"], [d], [x]) => Some(format!("mov.b64 {{{d}, _}}, {x}")),
            (["d2i", "hi"], [d], [x]) => Some(format!("mov.b64 {{_, {d}}}, {x}")),
            (["lohi", "i2d"], [d], [low, high]) => Some(format!("mov.b64 {d}, {{{low}, {high}}}")),
            ([types, rounding, modifiers @ ..], ..) => {
                let (from, to) = types.split_once('2')?;
                let (from, to) = (type_named(from)?, type_named(to)?);
                let whole = if to.starts_with(['s', 'u']) { "i" } else { "" };
                Some(self.in_order(&format!("cvt.{rounding}{whole}{}.{to}.{from}", dotted(modifiers))))
            }
            _ => None,
        }
    }

    fn integer(&self, words: &[&str]) -> Option<String> {
        Some(match (words, self.results, self.arguments) {
            (["mul24", ty], ..) => self.in_order(&format!("mul24.lo.{}", type_named(ty)?)),
            (["sad", ty], ..) => self.in_order(&format!("sad.{}", type_named(ty)?)),
            ([count @ ("clz" | "popc"), "ll"], ..) => self.in_order(&format!("{count}.b64")),
            (["fns"] | ["bmsk", _] | ["prmt"], ..) => self.in_order(&format!("{}.b32", words.join("."))),
            (["prmt", mode], [d], [a, selector]) => format!("prmt.b32.{mode} {d}, {a}, 0, {selector}"),
            (["prmt", mode], ..) => self.in_order(&format!("prmt.b32.{mode}")),
            (["sext", mode], ..) => self.in_order(&format!("szext.{mode}.s32")),
            (["zext", mode], ..) => self.in_order(&format!("szext.{mode}.u32")),
            ([shift @ ("fshl" | "fshr"), "clamp", ..], [d], [high, low, count]) => {
                format!("shf.{}.clamp.b32 {d}, {low}, {high}, {count}", &shift[3..])
            }
            (["flo", sign, ..], [d], [x, from_top]) => {
                format!(
                    "bfind{}.{sign}{} {d}, {x}",
                    if from_top.constant? == 0 { "" } else { ".shiftamt" },
                    x.ty.bits()
                )
            }
            (["idp4a", left, right], ..) => self.in_order(&format!("dp4a.{left}32.{right}32")),
            (["idp2a", left, right], [d], [a, b, upper, c]) => {
                format!("dp2a.{}.{left}32.{right}32 {d}, {a}, {b}, {c}", if upper.constant? == 0 { "lo" } else { "hi" })
            }
            _ => return None,
        })
    }

    fn barrier(&self, words: &[&str]) -> Option<String> {
        Some(match (words, self.results, self.arguments) {
            (["barrier0"], [], []) => "bar.sync 0".to_owned(),
            (["barrier0", "popc"], [d], [x]) => {
                format!(".reg .pred p; setp.ne.b32 p, {x}, 0; bar.red.popc.u32 {d}, 0, p")
            }
            (["barrier0", tally], [d], [x]) => {
                format!(".reg .pred p; setp.ne.b32 p, {x}, 0; bar.red.{tally}.pred p, 0, p; selp.b32 {d}, 1, 0, p")
            }
            (["barrier"] | ["barrier", "n"] | ["bar", "sync"], ..) => self.in_order("bar.sync"),
            (["barrier", "sync"] | ["barrier", "sync", "cnt"], ..) => self.in_order("barrier.sync"),
            (["barrier", "cta", modifiers @ .., "all" | "count"], ..) => {
                let ty = self.result_bits().map_or("", |bits| if bits == 1 { ".pred" } else { ".u32" });
                self.in_order(&format!("barrier{}{ty}", dotted(modifiers)))
            }
            (["bar", "warp", "sync"] | ["membar", _], ..) => self.in_order(&words.join(".")),
            _ => return None,
        })
    }

    /// libNVVM's shuffle and vote, whose mode is in a register until the IR is optimised.
    fn with_mode(&self, words: &[&str]) -> Option<String> {
        let ([word, truth], [mask, mode, operands @ ..]) = (self.results, self.arguments) else { return None };
        let operands = format!("{}, {mask}", listed(operands));
        let choices = match words {
            ["shfl", "sync", "i32"] => {
                ["idx", "up", "down", "bfly"].map(|it| format!("shfl.sync.{it}.b32 {word}|{truth}"))
            }
            ["vote", "sync"] => ["all.pred", "any.pred", "uni.pred", "ballot.b32"]
                .map(|it| format!("vote.sync.{it} {}", if it.ends_with("pred") { truth } else { word })),
            _ => return None,
        };
        let guarded = |(number, choice)| format!("setp.eq.u32 p, {mode}, {number}; @p {choice}, {operands};");
        let choices: String = choices.iter().enumerate().map(guarded).collect();
        Some(format!(".reg .pred p; mov.b32 {word}, 0; mov.pred {truth}, 0; {choices}"))
    }

    /// The intrinsics take the member mask first, and the instructions last.
    fn lanes(&self, words: &[&str]) -> Option<String> {
        let results = self.results.join("|");
        let mask_last = |mnemonic: String| {
            let (mask, others) = self.arguments.split_first()?;
            Some(format!("{mnemonic} {results}, {}", listed(&others.iter().chain([mask]).collect::<Vec<_>>())))
        };
        let ballot_or_flag = if self.result_bits()? == 1 { "pred" } else { "b32" };
        match words {
            ["shfl", "sync", mode, _] => mask_last(format!("shfl.sync.{mode}.b32")),
            ["shfl", mode, _] => Some(format!("shfl.{mode}.b32 {results}, {}", listed(self.arguments))),
            ["vote", mode, "sync"] => mask_last(format!("vote.sync.{mode}.{ballot_or_flag}")),
            ["vote", mode] => Some(self.in_order(&format!("vote.{mode}.{ballot_or_flag}"))),
            ["match", mode, "sync", _] => mask_last(format!("match.{mode}.sync.b{}", self.arguments.last()?.ty.bits())),
            ["elect", "sync"] => mask_last("elect.sync".to_owned()),
            ["activemask"] => Some(self.in_order("activemask.b32")),
            ["redux", "sync", op @ ("add" | "min" | "max")] => Some(self.in_order(&format!("redux.sync.{op}.s32"))),
            ["redux", "sync", op @ ("umin" | "umax")] => Some(self.in_order(&format!("redux.sync.{}.u32", &op[1..]))),
            ["redux", "sync", op] => Some(self.in_order(&format!("redux.sync.{op}.b32"))),
            _ => None,
        }
    }

    fn memory(&self, words: &[&str]) -> Option<String> {
        let space = |pointer: &Argument| if pointer.ty.space() == Some(Space::SHARED) { ".shared" } else { "" };
        let tile_modifiers = |words: &[&str]| Some(words[..=words.iter().position(|&word| word == "b16")?].join("."));
        Some(match (words, self.results, self.arguments) {
            (["isspacep", _], ..) => self.in_order(&words.join(".")),
            (["cp", "async", "commit", "group"], [], []) => "cp.async.commit_group".to_owned(),
            (["cp", "async", "wait", "all"], [], []) => "cp.async.wait_all".to_owned(),
            (["cp", "async", "wait", "group"], [], [spared]) => format!("cp.async.wait_group {}", spared.constant?),
            (["cp", "async", cache, "shared", "global", size, ..], [], [to, from, available @ ..]) => {
                let available: String = available.iter().map(|bytes| format!(", {bytes}")).collect();
                format!("cp.async.{cache}.shared.global [{to}], [{from}], {size}{available}")
            }
            (["ldmatrix", ..], tiles, [row]) => {
                format!("{}{} {{{}}}, [{row}]", tile_modifiers(words)?, space(row), listed(tiles))
            }
            (["stmatrix", ..], [], [row, tiles @ ..]) => {
                format!("{}{} [{row}], {{{}}}", tile_modifiers(words)?, space(row), listed(tiles))
            }
            (["mma", shape, "row", "col", types @ ..], ..) => self.multiply_matrices(shape, types)?,
            (["atomic", op, "gen", class, scope, ..], [old], [pointer, operands @ ..]) => {
                let letter = match (*op, *class) {
                    (_, "f") => 'f',
                    ("add" | "inc" | "dec", _) => 'u',
                    ("min" | "max", _) => 's',
                    _ => 'b',
                };
                format!("atom.{scope}.{op}.{letter}{} {old}, [{pointer}], {}", self.result_bits()?, listed(operands))
            }
            _ => return None,
        })
    }

    fn multiply_matrices(&self, shape: &str, words: &[&str]) -> Option<String> {
        let (saturation, types) =
            if let ["satfinite", types @ ..] = words { (".satfinite", types) } else { ("", words) };
        let (sum, a, b) = match *types {
            [d @ ("f16" | "f32"), c] if d == c => (d, "f16", "f16"),
            [factor @ ("bf16" | "tf32")] => ("f32", factor, factor),
            [factor] => ("s32", factor, factor),
            [a, b] => ("s32", a, b),
            _ => return None,
        };
        // A has twice the registers of B.
        let (factors, c) = self.arguments.split_at_checked(self.arguments.len().checked_sub(self.results.len())?)?;
        let [d, in_a, in_b, c] = [
            listed(self.results),
            listed(&factors[..factors.len() * 2 / 3]),
            listed(&factors[factors.len() * 2 / 3..]),
            listed(c),
        ];
        Some(format!(
            "mma.sync.aligned.{shape}.row.col{saturation}.{sum}.{a}.{b}.{sum} {{{d}}}, {{{in_a}}}, {{{in_b}}}, {{{c}}}"
        ))
    }
}
