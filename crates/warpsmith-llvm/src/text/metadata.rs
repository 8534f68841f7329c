//! Metadata. The outline only notes where each node is; the few that matter are read when something asks.

use std::borrow::Cow;

use warpsmith_ir::{Error, Flags, Loc, Result, SymbolKind, Type, Unroll};

use super::Parser;
use super::cursor::Name;
use crate::types::Ty;

enum Item<'t> {
    Node(Loc),
    String(Cow<'t, [u8]>),
    Integer(i128),
    Float(f64),
    Global(Name<'t>),
    Other,
}

/// What an instruction's metadata says.
#[derive(Default)]
pub struct Attachments {
    pub flags: Flags,
    /// The value lies in `0..end`.
    pub range_end: Option<u128>,
    pub unroll: Option<Unroll>,
    /// The node of `!callalign`.
    pub call_alignments: Option<Loc>,
    /// Where a function refers to the node for its work-group's size.
    pub group_size: Option<Loc>,
}

/// Where the named nodes that matter are.
#[derive(Default)]
pub struct NamedMetadata {
    module_flags: Vec<Loc>,
    annotations: Vec<Loc>,
}

impl<'t> Parser<'t, '_> {
    /// `!7 = ...` or `!name = ...`
    pub(super) fn metadata_definition(&mut self, named: &mut NamedMetadata) -> Result<()> {
        let name = self.cursor.name(1)?;
        self.cursor.expect(b'=')?;
        self.cursor.eat_word("distinct");
        let loc = self.cursor.loc();
        match name {
            Name::Number(id) => _ = self.metadata_nodes.insert(id.into(), loc),
            Name::Text(name) if *name == *b"llvm.module.flags" => named.module_flags.push(loc),
            Name::Text(name) if *name == *b"nvvm.annotations" => named.annotations.push(loc),
            Name::Text(_) => {}
        }
        self.skip_node()
    }

    /// Steps over `!7`, `!{...}` or `!DIKind(...)`.
    #[inline]
    fn skip_node(&mut self) -> Result<()> {
        if let (b'!', (_, length @ 1..)) = (self.cursor.peek(), self.cursor.digits(1)) {
            self.cursor.advance(1 + length);
            return Ok(());
        }
        self.cursor.expect(b'!')?;
        self.cursor.word();
        self.cursor.skip_group()
    }

    /// Steps over a node or a reference to one, and gives the node's place.
    fn node(&mut self) -> Result<Loc> {
        let (loc, (id, length)) = (self.cursor.loc(), self.cursor.digits(1));
        self.skip_node()?;
        if length == 0 {
            return Ok(loc);
        }
        self.metadata_nodes.get(&id).copied().ok_or_else(|| Error::new(loc, format!("`!{id}` is not defined")))
    }

    /// The members of a `!{...}`. Other kinds of node have none.
    fn items(&mut self, node: Loc) -> Result<Vec<Item<'t>>> {
        let resume = self.cursor;
        self.cursor = resume.at(node);
        let mut items = Vec::new();
        if self.cursor.eat(b'!') && self.cursor.eat(b'{') {
            self.list(b'}', |this| this.item().map(|item| items.push(item)))?;
        }
        self.cursor = resume;
        Ok(items)
    }

    fn item(&mut self) -> Result<Item<'t>> {
        match (self.cursor.peek(), self.cursor.peek_at(1)) {
            (b'!', b'"') => {
                self.cursor.advance(1);
                return self.cursor.string().map(Item::String);
            }
            (b'!', _) => return self.node().map(Item::Node),
            _ if self.cursor.eat_word("null") => return Ok(Item::Other),
            _ => {}
        }
        Ok(match (self.ty()?, self.cursor.peek()) {
            (Ty::Scalar(Type::Int(_)), b'0'..=b'9' | b'-') => Item::Integer(self.integer_literal()?),
            (Ty::Scalar(float), b'0'..=b'9') if float.is_float() => {
                Item::Float(float.decode_float(self.float_literal(float)?))
            }
            (_, b'@') => Item::Global(self.cursor.name(1)?),
            _ => {
                self.cursor.word();
                if matches!(self.cursor.peek(), b'(' | b'[' | b'{') {
                    self.cursor.skip_group()?;
                }
                Item::Other
            }
        })
    }

    pub(super) fn integers(&mut self, node: Loc) -> Result<Vec<i128>> {
        Ok(self
            .items(node)?
            .iter()
            .filter_map(|item| if let Item::Integer(number) = *item { Some(number) } else { None })
            .collect())
    }

    /// The items of each node that a named node lists.
    fn entries(&mut self, lists: &[Loc]) -> Result<Vec<Vec<Item<'t>>>> {
        let mut entries = Vec::new();
        for &list in lists {
            for item in self.items(list)? {
                if let Item::Node(node) = item {
                    entries.push(self.items(node)?);
                }
            }
        }
        Ok(entries)
    }

    pub(super) fn apply_named_metadata(&mut self, named: &NamedMetadata) -> Result<()> {
        for entry in self.entries(&named.module_flags)? {
            if let [_, Item::String(key), Item::Integer(value)] = &entry[..] {
                self.ir.module.decls.flags.push((String::from_utf8_lossy(key).into(), *value as i64));
            }
        }
        for entry in self.entries(&named.annotations)? {
            let [Item::Global(name), pairs @ ..] = &entry[..] else { continue };
            for pair in pairs.chunks(2) {
                if let [Item::String(key), value] = pair {
                    self.annotate(name, &String::from_utf8_lossy(key), value)?;
                }
            }
        }
        Ok(())
    }

    /// Turns one of `nvvm.annotations` into the attribute that newer LLVMs have for it.
    fn annotate(&mut self, name: &Name<'t>, key: &str, value: &Item) -> Result<()> {
        let Some(global) = self.globals.get(name) else { return Ok(()) };
        let Some(header) = global.header else {
            let symbol = &mut self.ir.module.decls.symbols[global.symbol];
            match (&mut symbol.kind, key) {
                (SymbolKind::Variable(variable), "managed") => variable.is_managed = true,
                (_, "texture" | "surface" | "sampler") => {
                    return Err(Error::new(symbol.loc, format!("a {key} is not supported")));
                }
                _ => {}
            }
            return Ok(());
        };
        match (key, value) {
            ("grid_constant", &Item::Node(list)) => {
                for position in self.integers(list)? {
                    if let Some(param) = self.headers[header].types.get_mut(position as usize) {
                        param.attributes.grid_constant = true;
                    }
                }
            }
            (_, &Item::Integer(value)) => self.headers[header].annotate(key, value),
            _ => {}
        }
        Ok(())
    }

    /// Turns each function's `!reqd_work_group_size` into an attribute of that name.
    pub(super) fn apply_group_sizes(&mut self) -> Result<()> {
        for index in 0..self.headers.len() {
            let Some(reference) = self.headers[index].group_size else { continue };
            let resume = self.cursor;
            self.cursor = resume.at(reference);
            let node = self.node()?;
            self.cursor = resume;
            if let [Item::Integer(x), Item::Integer(y), Item::Integer(z)] = self.items(node)?[..] {
                self.headers[index].attributes.push(("reqd_work_group_size".into(), format!("{x},{y},{z}")));
            }
        }
        Ok(())
    }

    /// The metadata at the end of an instruction or a variable.
    #[inline(always)]
    pub(super) fn attachments(&mut self) -> Result<Attachments> {
        if self.cursor.peek() == b',' { self.attachment_list() } else { Ok(Attachments::default()) }
    }

    fn attachment_list(&mut self) -> Result<Attachments> {
        let mut found = Attachments::default();
        while self.cursor.peek() == b',' {
            // By far the most common.
            const DEBUG: &[u8] = b", !dbg !";
            if self.cursor.rest().starts_with(DEBUG)
                && let node @ Some(_) = self.cursor.numeric_name(DEBUG.len())
            {
                self.lines.attached = node;
            } else {
                self.cursor.advance(1);
                self.attachment(&mut found)?;
            }
        }
        Ok(found)
    }

    /// `!kind !node`
    pub(super) fn attachment(&mut self, found: &mut Attachments) -> Result<()> {
        const LOOSE_ULPS: f64 = 2.5;
        self.cursor.expect(b'!')?;
        match self.cursor.word() {
            b"dbg" if self.cursor.peek() == b'!' => self.lines.attached = { self.cursor }.numeric_name(1),
            b"invariant.load" => found.flags |= Flags::INVARIANT,
            b"reqd_work_group_size" => found.group_size = Some(self.cursor.loc()),
            b"nontemporal" => found.flags |= Flags::NONTEMPORAL,
            b"callalign" => return self.node().map(|node| found.call_alignments = Some(node)),
            kind @ (b"fpmath" | b"range" | b"llvm.loop") => {
                let node = self.node()?;
                match (kind, &self.items(node)?[..]) {
                    (b"fpmath", &[Item::Float(ulps)]) if ulps >= LOOSE_ULPS => found.flags |= Flags::LOOSE,
                    (b"range", &[Item::Integer(start @ 0..), Item::Integer(end)]) if start < end => {
                        found.range_end = Some(end as u128);
                    }
                    (b"llvm.loop", [_, hints @ ..]) => found.unroll = self.unroll_hint(hints)?,
                    _ => {}
                }
                return Ok(());
            }
            _ => {}
        }
        self.skip_node()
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
                    (b"llvm.loop.unroll.full", _) => Some(Unroll::Fully),
                    (b"llvm.loop.unroll.count", &[Item::Integer(count)]) => Some(Unroll::Times(count as u32)),
                    _ => unroll,
                };
            }
        }
        Ok(unroll)
    }
}
