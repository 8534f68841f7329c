//! Metadata. The outline only notes where each node is; the few that matter are read when something asks.

use warpsmith_ir::{Error, Loc, Result, Symbol, Type};

use super::Parser;
use super::cursor::Name;
use super::outline::Global;
use crate::lower::{Attachments, Item, Kind, Lowering, Metadata, Named, Node};
use crate::types::Ty;

impl<'t, 'm> Metadata<'t, 'm> for Parser<'t, 'm> {
    fn ir(&mut self) -> &mut Lowering<'m> {
        &mut self.ir
    }

    fn read_items(&mut self, node: Node) -> Result<Vec<Item<'t>>> {
        let mut items = Vec::new();
        self.visit(Loc(node.0), |this| match this.cursor.eat(b'!') && this.cursor.eat(b'{') {
            true => this.list(b'}', |this| this.item().map(|item| items.push(item))),
            false => Ok(()),
        })?;
        Ok(items)
    }
}

impl<'t> Parser<'t, '_> {
    /// `!7 = ...` or `!name = ...`. Gives the place of a named node that matters.
    pub(super) fn metadata_definition(&mut self) -> Result<Option<(Named, Loc)>> {
        let name = self.cursor.name(1)?;
        self.cursor.expect(b'=')?;
        self.cursor.eat_word("distinct");
        let loc = self.cursor.loc();
        self.skip_node()?;
        Ok(match name {
            Name::Number(id) => {
                self.metadata_nodes.insert(id.into(), loc);
                None
            }
            Name::Text(name) => Named::called(&name).map(|named| (named, loc)),
        })
    }

    pub(super) fn named_metadata(&mut self, named: Named, list: Loc) -> Result<()> {
        for item in self.items(Node(list.0))? {
            if let Item::Node(entry) = item {
                self.apply(named, entry)?;
            }
        }
        Ok(())
    }

    /// Steps over `!7`, `!{...}` or `!DIKind(...)`.
    #[inline(always)]
    fn skip_node(&mut self) -> Result<()> {
        if let (b'!', (_, length @ 1..)) = (self.cursor.peek(), self.cursor.digits(1)) {
            self.cursor.advance(1 + length);
            return Ok(());
        }
        self.skip_written_node()
    }

    #[inline(never)]
    fn skip_written_node(&mut self) -> Result<()> {
        self.cursor.expect(b'!')?;
        self.cursor.word();
        self.cursor.skip_group()
    }

    /// Steps over a node or a reference to one.
    fn node(&mut self) -> Result<Node> {
        let (loc, (id, length)) = (self.cursor.loc(), self.cursor.digits(1));
        self.skip_node()?;
        let place = if length == 0 { Some(&loc) } else { self.metadata_nodes.get(&id) };
        place.map(|place| Node(place.0)).ok_or_else(|| Error::new(loc, format!("`!{id}` is not defined")))
    }

    pub(super) fn item(&mut self) -> Result<Item<'t>> {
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
            (Ty::Scalar(float), b'0'..=b'9' | b'f') if float.is_float() => {
                Item::Float(float.decode_float(self.float_literal(float)?))
            }
            (_, sigil @ (b'@' | b'%')) => match self.globals.get(&self.cursor.name(1)?) {
                Some(&Global::Symbol(symbol)) if sigil == b'@' => Item::Global(symbol),
                _ => Item::Other,
            },
            _ => self.skip_constant().map(|()| Item::Other)?,
        })
    }

    /// The metadata at the end of an instruction.
    #[inline(always)]
    pub(super) fn attachments(&mut self) -> Result<Attachments> {
        // By far the most common.
        const DEBUG: &[u8] = b", !dbg !";
        let mut found = Attachments::default();
        while self.cursor.peek() == b',' {
            if !(self.cursor.rest().starts_with(DEBUG) && self.eat_location(DEBUG.len())) {
                self.add_attachment(&mut found)?;
            }
        }
        Ok(found)
    }

    #[inline(never)]
    fn eat_location(&mut self, skip: usize) -> bool {
        self.lines.attached = self.cursor.numeric_name(skip);
        self.lines.attached.is_some()
    }

    #[inline(never)]
    fn add_attachment(&mut self, found: &mut Attachments) -> Result<()> {
        self.cursor.advance(1);
        self.attachment()?.map_or(Ok(()), |(kind, node)| self.attach(kind, node, found))
    }

    /// The metadata between a function's header and its body.
    pub(super) fn function_attachments(&mut self, symbol: Symbol) -> Result<()> {
        while self.cursor.peek() == b'!' {
            if let Some((kind, node)) = self.attachment()? {
                self.attach_to_function(kind, node, symbol)?;
            }
        }
        Ok(())
    }

    /// `!kind !node`, if the kind matters.
    #[inline(always)]
    fn attachment(&mut self) -> Result<Option<(Kind, Node)>> {
        self.cursor.expect(b'!')?;
        let name = self.cursor.word();
        if name == b"dbg" && self.cursor.peek() == b'!' {
            self.lines.attached = { self.cursor }.numeric_name(1);
        }
        match Kind::named(name, self.ir.is_amd()) {
            Some(kind @ Kind::Flag(_)) => self.skip_node().map(|()| Some((kind, Node(0)))),
            Some(kind) => self.node().map(|node| Some((kind, node))),
            None => self.skip_node().map(|()| None),
        }
    }

    pub(super) fn skip_attachment(&mut self) -> Result<()> {
        self.cursor.expect(b'!')?;
        self.cursor.word();
        self.skip_node()
    }

    pub(super) fn skip_attachments(&mut self) -> Result<()> {
        while self.cursor.peek() == b'!' {
            self.skip_attachment()?;
        }
        Ok(())
    }
}
