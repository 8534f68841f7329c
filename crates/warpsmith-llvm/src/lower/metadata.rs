//! What the few kinds of metadata that matter mean. A reader parses a node only when this asks for it.

use std::borrow::Cow;

use warpsmith_ir::{Flags, Handle, Result, Symbol, SymbolKind, Unroll, ensure};

use super::symbols::{Convention, Header};
use super::{ArgumentType, Call, Lowering, string_of};

/// However the reader finds a node again.
#[derive(Clone, Copy)]
pub struct Node(pub u32);

pub enum Item<'t> {
    Node(Node),
    String(Cow<'t, [u8]>),
    Integer(i128),
    Float(f64),
    Global(Symbol),
    Other,
}

/// A kind of attachment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Its node says nothing more.
    Flag(Flags),
    CallAlign,
    FpMath,
    Range,
    Loop,
    /// Of a function. It becomes an attribute of the same name, with the items joined by the separator.
    Listed(&'static str, &'static str),
}

impl Kind {
    /// `is_amd` adds what only a code object's metadata tells.
    #[inline(always)]
    pub fn named(name: &[u8], is_amd: bool) -> Option<Self> {
        const OF_ARGUMENTS: [&str; 5] = [
            "kernel_arg_name",
            "kernel_arg_type",
            "kernel_arg_base_type",
            "kernel_arg_access_qual",
            "kernel_arg_type_qual",
        ];
        Some(match name {
            b"invariant.load" => Self::Flag(Flags::INVARIANT),
            b"nontemporal" => Self::Flag(Flags::NONTEMPORAL),
            b"amdgpu.no.fine.grained.memory" if is_amd => Self::Flag(Flags::COARSE_GRAINED),
            b"callalign" => Self::CallAlign,
            b"fpmath" => Self::FpMath,
            b"range" => Self::Range,
            b"llvm.loop" => Self::Loop,
            b"reqd_work_group_size" => Self::Listed("reqd_work_group_size", ","),
            b"work_group_size_hint" if is_amd => Self::Listed("work_group_size_hint", ","),
            [b'k', ..] if is_amd => Self::Listed(OF_ARGUMENTS.iter().find(|known| known.as_bytes() == name)?, "\n"),
            _ => return None,
        })
    }
}

/// A named node of the module.
#[derive(Clone, Copy)]
pub enum Named {
    Flags,
    Annotations,
    OpenClVersion,
    PrintfFormats,
}

impl Named {
    pub fn called(name: &[u8]) -> Option<Self> {
        match name {
            b"llvm.module.flags" => Some(Self::Flags),
            b"nvvm.annotations" => Some(Self::Annotations),
            b"opencl.ocl.version" => Some(Self::OpenClVersion),
            b"llvm.printf.fmts" => Some(Self::PrintfFormats),
            _ => None,
        }
    }
}

/// What an instruction's metadata says.
#[derive(Default)]
pub struct Attachments {
    pub flags: Flags,
    /// How many low bits of the value can be set.
    pub range_bits: Option<u8>,
    pub unroll: Option<Unroll>,
    call_alignments: Option<Node>,
}

impl Attachments {
    #[inline]
    pub fn flags_of_access(&self) -> Flags {
        self.flags - Flags::LOOSE
    }
}

pub trait Metadata<'t, 'm> {
    fn ir(&mut self) -> &mut Lowering<'m>;

    /// The members of a tuple. Other kinds of node have none.
    fn read_items(&mut self, node: Node) -> Result<Vec<Item<'t>>>;

    fn items(&mut self, node: Node) -> Result<Vec<Item<'t>>> {
        let items = self.read_items(node)?;
        let size = |item: &Item| if let Item::String(text) = item { 8 + text.len() } else { 8 };
        self.ir().spend(items.iter().map(size).sum()).map(|()| items)
    }

    fn integers(&mut self, node: Node) -> Result<Vec<i128>> {
        let integer = |item| if let Item::Integer(number) = item { Some(number) } else { None };
        Ok(self.items(node)?.into_iter().filter_map(integer).collect())
    }

    #[inline(never)]
    fn attach(&mut self, kind: Kind, node: Node, found: &mut Attachments) -> Result<()> {
        const LOOSE_ULPS: f64 = 2.5;
        match kind {
            Kind::Flag(flag) => found.flags |= flag,
            Kind::CallAlign => found.call_alignments = Some(node),
            _ => match (kind, &self.items(node)?[..]) {
                (Kind::FpMath, &[Item::Float(ulps)]) if ulps >= LOOSE_ULPS => found.flags |= Flags::LOOSE,
                (Kind::Range, &[Item::Integer(start @ 0..), Item::Integer(end)]) if start < end => {
                    found.range_bits = Some((i128::BITS - (end - 1).leading_zeros()) as u8);
                }
                (Kind::Loop, [_, hints @ ..]) => found.unroll = self.unroll_hint(hints)?,
                _ => {}
            },
        }
        Ok(())
    }

    fn unroll_hint(&mut self, hints: &[Item]) -> Result<Option<Unroll>> {
        let mut unroll = None;
        for hint in hints {
            let &Item::Node(node) = hint else { continue };
            if let [Item::String(key), values @ ..] = &self.items(node)?[..] {
                unroll = match (&**key, values) {
                    (b"llvm.loop.unroll.disable", _) | (b"llvm.loop.unroll.count", [Item::Integer(1)]) => {
                        Some(Unroll::Never)
                    }
                    (b"llvm.loop.unroll.full" | b"llvm.loop.unroll.enable", _) => Some(Unroll::Fully),
                    (b"llvm.loop.unroll.count", &[Item::Integer(count)]) => Some(Unroll::Times(count as u32)),
                    _ => unroll,
                };
            }
        }
        Ok(unroll)
    }

    #[inline]
    fn attach_to_call(&mut self, attachments: &Attachments, call: &mut Call) -> Result<()> {
        call.flags |= attachments.flags & Flags::LOOSE;
        call.range_bits = attachments.range_bits;
        let Some(node) = attachments.call_alignments else { return Ok(()) };
        for number in self.integers(node)? {
            let types = [&mut call.result].into_iter().chain(call.arguments.iter_mut().map(|it| &mut it.ty));
            align_on_stack(types, number);
        }
        Ok(())
    }

    fn attach_to_function(&mut self, kind: Kind, node: Node, symbol: Symbol) -> Result<()> {
        let Kind::Listed(key, separator) = kind else { return Ok(()) };
        let text = |item: &Item| match item {
            Item::Integer(number) => number.to_string(),
            Item::String(text) => string_of(text),
            _ => String::new(),
        };
        let value = self.items(node)?.iter().map(text).collect::<Vec<_>>().join(separator);
        if let SymbolKind::Function(function) = &mut self.ir().module.decls.symbols[symbol].kind {
            function.attributes.push([(key.into(), value)].into());
        }
        Ok(())
    }

    /// An operand that is metadata names a register, a scope or a mode: by a string, or a node that starts with one.
    fn pass_to_call(&mut self, item: Item<'t>, call: &mut Call) -> Result<()> {
        let first = if let Item::Node(node) = item { self.items(node)?.into_iter().next() } else { Some(item) };
        if let Some(Item::String(label)) = first {
            call.labels.extend(b"!".iter().chain(&*label));
        }
        Ok(())
    }

    /// Applies one entry of a named node.
    fn apply(&mut self, named: Named, entry: Node) -> Result<()> {
        match (named, &self.items(entry)?[..]) {
            (Named::Flags, [_, Item::String(key), Item::Integer(value)]) => {
                self.ir().module.decls.flags.push((string_of(key), *value as i64));
            }
            (Named::OpenClVersion, &[Item::Integer(major @ 0..100), Item::Integer(minor @ 0..100)]) => {
                self.ir().module.decls.flags.push(("opencl.ocl.version".into(), (100 * major + minor) as i64));
            }
            (Named::PrintfFormats, [Item::String(format), ..]) => {
                self.ir().module.decls.printf_formats.push(string_of(format));
            }
            (Named::Annotations, [Item::Global(symbol), pairs @ ..]) => {
                for pair in pairs.chunks(2) {
                    let [Item::String(key), value] = pair else { continue };
                    let values = match *value {
                        Item::Integer(value) => vec![value],
                        Item::Node(list) => self.integers(list)?,
                        _ => continue,
                    };
                    let key = String::from_utf8_lossy(key);
                    self.ir().spend(key.len() * values.len())?;
                    values.into_iter().try_for_each(|value| self.ir().annotate(*symbol, &key, value))?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Applies one of NVVM's alignments: a position in `types`, where the result is first, above 16 bits of alignment.
fn align_on_stack<'a>(mut types: impl Iterator<Item = &'a mut ArgumentType>, number: i128) {
    if let Some(ty) = types.nth((number >> 16) as usize) {
        ty.stack_align = Some(warpsmith_ir::Align::of((number as u16).into()));
    }
}

impl Lowering<'_> {
    /// Turns one of `nvvm.annotations` into the attribute that newer LLVMs have for it.
    fn annotate(&mut self, symbol: Symbol, key: &str, value: i128) -> Result<()> {
        if let Some(header) = self.header_mut(symbol) {
            header.annotate(key, value);
        } else if let SymbolKind::Variable(variable) = &mut self.module.decls.symbols[symbol].kind {
            match key {
                "managed" => variable.is_managed = true,
                "texture" => variable.handle = Some(Handle::Texture),
                "surface" => variable.handle = Some(Handle::Surface),
                "sampler" => variable.handle = Some(Handle::Sampler),
                _ => {}
            }
            let is_possible = variable.handle.is_none() || !self.types.data_layout.is_amd;
            ensure!(is_possible, self.module.decls.symbols[symbol].loc, "a {key} is not supported on AMD GPUs");
        }
        Ok(())
    }
}

impl Header {
    fn annotate(&mut self, key: &str, value: i128) {
        let axis = key
            .strip_suffix(['x', 'y', 'z'])
            .map(|base| (base.trim_end_matches('_'), key.as_bytes()[base.len()] - b'x'));
        match (key, axis) {
            ("kernel", _) if value == 1 => self.convention = Convention::Kernel,
            ("kernel", _) => {}
            ("align", _) => align_on_stack(self.types.iter_mut(), value),
            ("grid_constant", _) => {
                self.types.get_mut(value as usize).into_iter().for_each(|param| param.attributes.grid_constant = true);
            }
            (_, Some((base @ ("maxntid" | "reqntid" | "cluster_dim"), axis))) => {
                let key = format!("nvvm.{base}");
                let known = self.attributes.iter().rfind(|(name, _)| *name == key).map_or("1", |(_, sizes)| sizes);
                let mut sizes: Vec<String> = known.split(',').take(3).map(String::from).collect();
                sizes.resize(sizes.len().max(usize::from(axis) + 1), "1".into());
                sizes[usize::from(axis)] = value.to_string();
                self.attributes.push((key, sizes.join(",")));
            }
            ("cluster_max_blocks", _) => self.attributes.push(("nvvm.maxclusterrank".into(), value.to_string())),
            _ => self.attributes.push((format!("nvvm.{key}"), value.to_string())),
        }
    }
}
