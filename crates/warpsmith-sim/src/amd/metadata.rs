//! What a code object's MessagePack note says about its kernels.

use rmpv::Value;
use warpsmith_amdisa::Descriptor;

use crate::{Parameter, ParameterKind, Signature, Space};

/// Far deeper than the metadata's own four levels.
const MAX_DEPTH: usize = 32;
const MAX_KERNARG_BYTES: u32 = 1 << 20;

pub struct Entry {
    pub signature: Signature,
    /// The name of the descriptor.
    pub symbol: String,
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    wave_size: u32,
}

/// A place in the kernarg segment.
pub struct Argument {
    pub offset: usize,
    pub size: usize,
    /// For what the runtime supplies, its kind without `hidden_`.
    pub hidden: Option<String>,
}

fn number(map: &Value, key: &str) -> Result<u32, String> {
    map[key].as_u64().and_then(|value| value.try_into().ok()).ok_or_else(|| lacks(key))
}

fn text<'a>(map: &'a Value, key: &str) -> Result<&'a str, String> {
    map[key].as_str().ok_or_else(|| lacks(key))
}

fn list<'a>(map: &'a Value, key: &str) -> &'a [Value] {
    map[key].as_array().map_or(&[], Vec::as_slice)
}

fn lacks(key: &str) -> String {
    format!("the metadata lacks a valid `{key}`")
}

pub fn kernels(mut note: &[u8]) -> Result<Vec<Entry>, String> {
    let root = rmpv::decode::read_value_with_max_depth(&mut note, MAX_DEPTH);
    let root = root.map_err(|error| format!("the metadata is malformed: {error}"))?;
    list(&root, "amdhsa.kernels").iter().map(entry).collect()
}

fn entry(kernel: &Value) -> Result<Entry, String> {
    let kernarg_bytes = number(kernel, ".kernarg_segment_size")?;
    let (mut arguments, mut parameters) = (Vec::new(), Vec::new());
    for argument in list(kernel, ".args") {
        let (offset, size) = (number(argument, ".offset")? as usize, number(argument, ".size")? as usize);
        if offset + size > kernarg_bytes as usize {
            return Err("the metadata has an argument beyond the kernarg segment".to_owned());
        }
        let kind = text(argument, ".value_kind")?;
        arguments.push(Argument { offset, size, hidden: kind.strip_prefix("hidden_").map(str::to_owned) });
        let kind = match kind {
            "by_value" => ParameterKind::Bytes,
            "dynamic_shared_pointer" => ParameterKind::Pointer(Space::Shared),
            _ if kind.starts_with("hidden_") => continue,
            _ => ParameterKind::Pointer(Space::Global),
        };
        parameters.push(Parameter { size, kind });
    }
    if kernarg_bytes > MAX_KERNARG_BYTES {
        return Err(format!("a kernel has more than {MAX_KERNARG_BYTES} bytes of arguments"));
    }
    let required: Vec<_> =
        list(kernel, ".reqd_workgroup_size").iter().filter_map(|n| Some(n.as_u64()? as u32)).collect();
    let signature = Signature {
        name: text(kernel, ".name")?.to_owned(),
        parameters,
        pointer_bytes: 8,
        required_block: required.try_into().ok(),
        max_threads: Some(number(kernel, ".max_flat_workgroup_size")?.into()),
    };
    Ok(Entry {
        signature,
        symbol: text(kernel, ".symbol")?.to_owned(),
        arguments,
        kernarg_bytes,
        lds_bytes: number(kernel, ".group_segment_fixed_size")?,
        scratch_bytes: number(kernel, ".private_segment_fixed_size")?,
        wave_size: number(kernel, ".wavefront_size")?,
    })
}

impl Entry {
    /// Runtimes differ in which of the two they believe.
    pub fn check_against(&self, descriptor: &Descriptor) -> Result<(), String> {
        let pairs = [
            ("LDS size", self.lds_bytes, descriptor.lds_bytes),
            ("scratch size", self.scratch_bytes, descriptor.scratch_bytes),
            ("wave size", self.wave_size, if descriptor.wave32 { 32 } else { 64 }),
        ];
        match pairs.into_iter().find(|(_, noted, described)| noted != described) {
            Some((what, noted, described)) => Err(format!(
                "the {what} of `{}` is {noted} in the metadata and {described} in the descriptor",
                self.signature.name
            )),
            None => Ok(()),
        }
    }
}
