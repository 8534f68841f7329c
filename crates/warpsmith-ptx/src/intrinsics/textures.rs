//! The families for CUDA's texture and surface objects, whose handles are 64-bit values.

use warpsmith_ir::Effects;

use super::rule::{Call, Operands, Rule};
use super::words::Words;
use crate::gpu::{Needs, needs};

/// Handles in registers came with this GPU.
const OBJECTS: Needs = needs(30, 32);

pub(crate) fn is_for_images(name: &str) -> bool {
    matches!(name.split('.').nth(2), Some("tex" | "tld4" | "suld" | "sust" | "txq" | "suq"))
}

/// The shape of a texture or surface.
struct Geometry {
    /// As PTX has it.
    name: String,
    axes: usize,
    is_array: bool,
}

impl Geometry {
    fn read(words: &mut Words) -> Option<Self> {
        let (shape, axes) = [("1d", 1), ("2d", 2), ("3d", 3), ("cube", 3)].into_iter().find(|it| words.take(it.0))?;
        let is_array = shape != "3d" && words.take("array");
        Some(Self { name: format!("{}{shape}", if is_array { "a" } else { "" }), axes, is_array })
    }

    /// A value for each axis, after the layer if there is one. PTX has no vectors of three, and ignores a fourth.
    fn point(&self, operands: &mut Operands, letter: char, has_layer: bool) -> String {
        let mut list = Vec::from_iter(has_layer.then(|| operands.take('i')));
        list.extend((0..self.axes).map(|_| operands.take(letter)));
        list.extend((list.len() == 3).then(|| list[2].clone()));
        format!("{{{}}}", list.join(", "))
    }

    /// The handle, and the place in the image.
    fn address(&self, operands: &mut Operands, letter: char) -> String {
        format!("[{}, {}]", operands.take('x'), self.point(operands, letter, self.is_array))
    }
}

/// `tex.unified.2d.array.level.v4f32.f32`, and `tld4.unified.r.2d.v4f32.f32`, which gathers one channel of four texels.
pub(super) fn fetch(words: &mut Words, call: Call) -> Option<Rule> {
    let gathers = words.lookup(&[("tex.unified", false), ("tld4.unified", true)])?;
    let channel = if gathers { words.one_of(&["r", "g", "b", "a"])? } else { "" };
    let geometry = Geometry::read(words)?;
    let detail = if gathers { "" } else { words.lookup(&[("level", ".level"), ("grad", ".grad")]).unwrap_or("") };
    let (texel, results) =
        words.lookup(&[("v4f32", ("f32", "ffff")), ("v4s32", ("s32", "iiii")), ("v4u32", ("u32", "iiii"))])?;
    let (coordinate, letter) = words.lookup(&[("f32", ("f32", 'f')), ("s32", ("s32", 'i'))])?;
    let mut operands = Operands::new(call, results);
    let mut list = vec![operands.results(), geometry.address(&mut operands, letter)];
    match detail {
        ".level" => list.push(operands.take('f')),
        ".grad" => list.extend([(); 2].map(|()| geometry.point(&mut operands, 'f', false))),
        _ => {}
    }
    let name = if gathers { format!("tld4.{channel}") } else { format!("tex{detail}") };
    let needs = if detail == ".grad" && geometry.name.ends_with("cube") { OBJECTS.since(43) } else { OBJECTS };
    let text = format!("{name}.{}.v4.{texel}.{coordinate} \t{}", geometry.name, list.join(", "));
    operands.rule(text, Effects::Reads, needs)
}

/// `suld.2d.v4i8.clamp`, and `sust.b.2d.i32.trap`. The last word says what happens out of bounds.
pub(super) fn surface(words: &mut Words, call: Call) -> Option<Rule> {
    let name = words.lookup(&[("suld", "suld.b"), ("sust.b", "sust.b"), ("sust.p", "sust.p")])?;
    let (geometry, ty) = (Geometry::read(words)?, words.next()?);
    let (count, bits) = ty.split_once('i')?;
    let (vector, count) = Words(count).lookup(&[("v2", (".v2", 2)), ("v4", (".v4", 4)), ("", ("", 1))])?;
    let letter = Words(bits).lookup(&[("8", 's'), ("16", 's'), ("32", 'i'), ("64", 'l')])?;
    let (bounds, is_load) = (words.one_of(&["clamp", "trap", "zero"])?, name == "suld.b");
    let mut operands = Operands::new(call, letter.to_string().repeat(if is_load { count } else { 0 }));
    let address = geometry.address(&mut operands, 'i');
    let list = if is_load { [operands.results(), address] } else { [address, operands.vector(letter, count)] };
    let text = format!("{name}.{}{vector}.b{bits}.{bounds} \t{}", geometry.name, list.join(", "));
    // A formatted store converts from 32 bits.
    let is_valid = name != "sust.p" || bits == "32";
    let needs = if name == "sust.p" && geometry.is_array { OBJECTS.since(41) } else { OBJECTS };
    operands.rule(text, if is_load { Effects::Pinned } else { Effects::Writes }, needs).filter(|_| is_valid)
}

/// `txq.width`, `suq.array.size` and `istypep.texture`; and the handle of a variable, which is what its name stands for.
pub(super) fn query(words: &mut Words, _: Call) -> Option<Rule> {
    if words.one_of(&["texsurf.handle.internal", "texsurf.handle"]).is_some() {
        return Rule::plain("mov.b64", "l:g", OBJECTS);
    }
    let name = words.one_of(&["txq", "suq", "istypep"])?;
    if name == "istypep" {
        let ty = words.lookup(&[("texture", "texref"), ("surface", "surfref"), ("sampler", "samplerref")])?;
        return Rule::plain(&format!("istypep.{ty}"), "b:x", OBJECTS.since(40));
    }
    let fields = [
        "width",
        "height",
        "depth",
        "channel.order",
        "channel.data.type",
        "array.size",
        "num.samples",
        "num.mipmap.levels",
    ];
    let field = words.one_of(&fields[..if name == "txq" { 8 } else { 6 }])?;
    let needs = if fields[5..].contains(&field) { OBJECTS.since(41) } else { OBJECTS };
    Rule::new(format!("{name}.{}.b32 \t$0, [$1]", field.replace('.', "_")), "i:x", Effects::Reads, needs)
}
