//! What the runtime reads about each kernel, as MessagePack for a note or as YAML for an assembler.

use std::borrow::Cow;
use std::fmt::Write;

use warpsmith_amdisa::Features;
use warpsmith_ir::{FunctionDecl, Param, ParamKind, Result, Space};

use super::{Compiled, Unit, target_id};
use crate::abi::{Hidden, Inputs, Start, largest_group, numbers};

/// The keys of a map are in alphabetical order.
pub(super) enum Node<'a> {
    Number(u64),
    Flag(bool),
    Text(Cow<'a, str>),
    List(Vec<Self>),
    Map(Vec<(&'static str, Self)>),
}

fn number(number: impl Into<u64>) -> Node<'static> {
    Node::Number(number.into())
}

fn text(text: &str) -> Node<'_> {
    Node::Text(text.into())
}

fn map<'a>(mut entries: Vec<(&'static str, Node<'a>)>) -> Node<'a> {
    entries.sort_by_key(|entry| entry.0);
    Node::Map(entries)
}

pub(super) fn of<'a>(unit: &'a Unit) -> Result<Node<'a>> {
    let kernels = unit.functions.iter().filter_map(|function| Some(kernel(unit, function, function.start.as_ref()?)));
    let mut entries = vec![
        ("amdhsa.kernels", Node::List(kernels.collect::<Result<_>>()?)),
        ("amdhsa.target", Node::Text(target_id(unit.options.gpu).into())),
        ("amdhsa.version", Node::List(vec![number(1u8), number(1 + u8::from(unit.options.version() > 4))])),
    ];
    if let formats @ [_, ..] = &unit.decls.printf_formats[..] {
        entries.push(("amdhsa.printf", Node::List(formats.iter().map(|format| text(format)).collect())));
    }
    Ok(map(entries))
}

fn kernel<'a>(unit: &'a Unit, function: &Compiled, start: &Start) -> Result<Node<'a>> {
    let (gpu, symbol, descriptor) =
        (unit.options.gpu, &unit.decls.symbols[function.symbol], start.descriptor(function.usage));
    let declaration = symbol.function().expect("a kernel is a function");
    let params = unit.decls.signatures[declaration.signature].params.iter().zip(&start.arguments.places);
    let params = params.zip(Described::all(declaration)).filter(|((_, place), _)| place.1 > 0);
    let mut arguments: Vec<Node> =
        params.map(|((param, &place), described)| argument(param, place, described)).collect();
    if start.inputs.contains(Inputs::HIDDEN_ARGUMENTS) {
        let apertures =
            [Hidden::PRIVATE_BASE, Hidden::SHARED_BASE].into_iter().filter(|_| !gpu.has(Features::FLAT_SEGMENTS));
        let hidden = Hidden::COMMON.into_iter().chain(start.has_dynamic_lds.then_some(Hidden::DYNAMIC_LDS_SIZE));
        let mut hidden: Vec<Hidden> = match start.is_version_4 {
            true => Hidden::OF_VERSION_4.into(),
            false => hidden.chain(apertures).chain([Hidden::QUEUE]).collect(),
        };
        if !unit.decls.printf_formats.is_empty() {
            let printf = if start.is_version_4 { Hidden::PRINTF_OF_VERSION_4 } else { Hidden::PRINTF };
            hidden.retain(|other| other.offset != printf.offset);
            hidden.insert(hidden.partition_point(|other| other.offset < printf.offset), printf);
        }
        let hidden = hidden.into_iter().filter(|it| it.unless.is_none_or(|key| declaration.attribute(key).is_none()));
        let offset = start.arguments.hidden_offset;
        arguments.extend(hidden.map(|it| {
            map(vec![
                (".offset", number(offset + it.offset)),
                (".size", number(it.size)),
                (".value_kind", text(it.name)),
            ])
        }));
    }
    let mut entries = vec![
        (".args", Node::List(arguments)),
        (".group_segment_fixed_size", number(descriptor.lds_bytes)),
        (".kernarg_segment_align", number(start.arguments.align.bytes())),
        (".kernarg_segment_size", number(descriptor.kernarg_bytes)),
        (".max_flat_workgroup_size", number(largest_group(symbol)?)),
        (".name", text(&symbol.name)),
        (".private_segment_fixed_size", number(descriptor.scratch_bytes)),
        (".sgpr_count", number(descriptor.sgprs)),
        (".sgpr_spill_count", number(function.spills[0])),
        (".symbol", Node::Text(format!("{}.kd", symbol.name).into())),
        (".vgpr_count", number(descriptor.vgprs)),
        (".vgpr_spill_count", number(function.spills[1])),
        (".wavefront_size", number(gpu.wave_size())),
    ];
    let (required, hinted) = (numbers(symbol, "reqd_work_group_size")?, numbers(symbol, "work_group_size_hint")?);
    let opencl = unit.decls.flag("opencl.ocl.version").and_then(|version| u32::try_from(version).ok());
    let version = opencl.into_iter().flat_map(|version| [version / 100, version % 100]);
    let optional = [
        (!start.is_version_4, ".uses_dynamic_stack", Node::Flag(descriptor.dynamic_stack)),
        (gpu.has(Features::AGPRS), ".agpr_count", number(function.usage.agprs)),
        (gpu.has(Features::WAVE32), ".workgroup_processor_mode", number(descriptor.workgroup_processor_mode)),
        (
            matches!(declaration.attribute("uniform-work-group-size"), Some("true" | "")),
            ".uniform_work_group_size",
            number(1u8),
        ),
        (declaration.attribute("device-init").is_some(), ".kind", text("init")),
        (declaration.attribute("device-fini").is_some(), ".kind", text("fini")),
        (opencl.is_some(), ".language", text("OpenCL C")),
        (opencl.is_some(), ".language_version", Node::List(version.map(number).collect())),
        (hinted.len() == 3, ".workgroup_size_hint", Node::List(hinted.into_iter().map(number).collect())),
        (required.len() == 3, ".reqd_workgroup_size", Node::List(required.into_iter().map(number).collect())),
    ];
    entries.extend(optional.into_iter().filter(|entry| entry.0).map(|(_, key, value)| (key, value)));
    Ok(map(entries))
}

/// What an OpenCL front end says of a parameter. Each is empty if it says nothing.
struct Described<'a> {
    name: &'a str,
    type_name: &'a str,
    base_type: &'a str,
    access: &'a str,
    qualifiers: &'a str,
}

impl<'a> Described<'a> {
    fn all(kernel: &'a FunctionDecl) -> impl Iterator<Item = Self> {
        let keys = [
            "kernel_arg_name",
            "kernel_arg_type",
            "kernel_arg_base_type",
            "kernel_arg_access_qual",
            "kernel_arg_type_qual",
        ];
        let mut columns = keys.map(|key| kernel.attribute(key).unwrap_or("").split('\n'));
        std::iter::repeat_with(move || {
            let [name, type_name, base_type, access, qualifiers] = columns.each_mut().map(|it| it.next().unwrap_or(""));
            Self { name, type_name, base_type, access, qualifiers }
        })
    }

    fn is(&self, qualifier: &str) -> bool {
        self.qualifiers.split(' ').any(|word| word == qualifier)
    }

    /// That of an object which the runtime makes.
    fn kind(&self) -> Option<&'static str> {
        match self.base_type {
            _ if self.is("pipe") => Some("pipe"),
            "sampler_t" => Some("sampler"),
            "queue_t" => Some("queue"),
            name => (name.starts_with("image") && name.ends_with("_t")).then_some("image"),
        }
    }
}

fn argument<'a>(param: &Param, (offset, size): (u32, u32), described: Described<'a>) -> Node<'a> {
    let is_pointer = param.kind == ParamKind::Scalar && param.attributes.referenced_bytes.is_none();
    let (kind, space) = match param.parts.first().and_then(|part| part.ty.space()).filter(|_| is_pointer) {
        None => ("by_value", None),
        Some(Space::SHARED) => ("dynamic_shared_pointer", Some("local")),
        Some(Space::GLOBAL) => ("global_buffer", Some("global")),
        Some(Space::CONSTANT) => ("global_buffer", Some("constant")),
        Some(Space::GENERIC) => ("global_buffer", Some("generic")),
        Some(Space::PRIVATE) => ("global_buffer", Some("private")),
        Some(_) => ("global_buffer", None),
    };
    let (attributes, space) = (param.attributes, space.filter(|_| described.kind().is_none()));

    let has_actual_access = space.is_some() && attributes.no_alias && attributes.read_only;
    let fields = [
        (true, ".offset", number(offset)),
        (true, ".size", number(size)),
        (true, ".value_kind", text(described.kind().unwrap_or(kind))),
        (space.is_some(), ".address_space", text(space.unwrap_or(""))),
        (space == Some("local"), ".pointee_align", number(attributes.pointee_align.bytes())),
        (!described.name.is_empty(), ".name", text(described.name)),
        (!described.type_name.is_empty(), ".type_name", text(described.type_name)),
        (matches!(described.access, "read_only" | "write_only" | "read_write"), ".access", text(described.access)),
        (has_actual_access, ".actual_access", text("read_only")),
    ];
    let mut entries = Vec::with_capacity(fields.len());
    entries.extend(fields.into_iter().filter(|entry| entry.0).map(|(_, key, value)| (key, value)));
    let flags =
        [("const", ".is_const"), ("restrict", ".is_restrict"), ("volatile", ".is_volatile"), ("pipe", ".is_pipe")];
    entries.extend(flags.into_iter().filter(|(word, _)| described.is(word)).map(|(_, key)| (key, Node::Flag(true))));
    map(entries)
}

impl Node<'_> {
    pub fn pack(&self, out: &mut Vec<u8>) {
        use rmp::encode;
        // Writing to a vector cannot fail.
        match self {
            Self::Number(number) => _ = encode::write_uint(out, *number),
            Self::Flag(flag) => _ = encode::write_bool(out, *flag),
            Self::Text(text) => _ = encode::write_str(out, text),
            Self::List(items) => {
                _ = encode::write_array_len(out, items.len() as u32);
                items.iter().for_each(|item| item.pack(out));
            }
            Self::Map(entries) => {
                _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    _ = encode::write_str(out, key);
                    value.pack(out);
                }
            }
        }
    }

    /// Continues a line that holds a key or a dash. Further lines are indented by `depth` steps.
    pub fn write_yaml(&self, depth: usize, is_item: bool, out: &mut String) {
        let new_line = |out: &mut String| out.extend(std::iter::once("\n").chain(std::iter::repeat_n("  ", depth)));
        match self {
            Self::Number(number) => _ = write!(out, " {number}"),
            Self::Flag(flag) => _ = write!(out, " {flag}"),
            // A short word may be one of YAML's many spellings of a truth value, and `infinity` is a number.
            Self::Text(text)
                if text.len() > 5
                    && text.parse::<f64>().is_err()
                    && text.starts_with(|c: char| c.is_ascii_alphabetic())
                    && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) =>
            {
                _ = write!(out, " {text}");
            }
            Self::Text(text) => {
                let escape = |c: char| {
                    if c == ' ' || (c.is_ascii_graphic() && !"\"\\;".contains(c)) {
                        c.into()
                    } else {
                        format!("\\U{:08x}", u32::from(c))
                    }
                };
                _ = write!(out, " !str \"{}\"", text.chars().map(escape).collect::<String>());
            }
            Self::List(items) if items.is_empty() => out.push_str(" []"),
            Self::List(items) => {
                for item in items {
                    new_line(out);
                    out.push('-');
                    item.write_yaml(depth + 1, true, out);
                }
            }
            Self::Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    if index == 0 && is_item {
                        out.push(' ')
                    } else {
                        new_line(out)
                    }
                    out.extend([key, ":"]);
                    value.write_yaml(depth + 1, false, out);
                }
            }
        }
    }
}
