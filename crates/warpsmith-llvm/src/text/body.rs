//! A function's body: its blocks and their statements.

use warpsmith_ir::{Block, Loc, Result, Symbol, bail};

use super::Parser;
use super::cursor::Name;
use crate::types::Ty;

/// What the outline has kept of a definition.
pub struct Body<'t> {
    /// Of its metadata, or else its brace.
    pub start: Loc,
    pub length: usize,
    pub params: Vec<(Loc, Option<Name<'t>>)>,
}

impl Parser<'_, '_> {
    pub(super) fn body(&mut self, symbol: Symbol) -> Result<()> {
        let Body { start, length, params: names } = self.bodies.remove(&symbol).expect("a body is asked for once");
        let loc = self.ir.b.loc;
        self.cursor = self.cursor.at(start);
        self.function_attachments(symbol)?;
        self.mark_line(loc);
        let (entry, params) = self.ir.begin_body(symbol)?;
        self.locals.begin_body(names.len(), length);
        for ((loc, name), param) in names.into_iter().zip(params) {
            let key = name.map(|name| self.locals.key(name));
            self.define_value(key, loc, param)?;
        }

        self.cursor.expect(b'{')?;
        self.label(Some(entry))?;
        self.block()?;
        while !self.cursor.eat(b'}') {
            if self.cursor.eat_word("uselistorder") {
                self.skip_use_list_order()?;
                continue;
            }
            self.label(None)?;
            self.block()?;
        }
        self.mark_line(self.cursor.loc());
        self.locals.check_all_defined()?;
        self.ir.finish_body()
    }

    /// Begins a block, with or without a label. The entry has been begun already.
    fn label(&mut self, entry: Option<Block>) -> Result<()> {
        let (loc, mut ahead) = (self.cursor.loc(), self.cursor);
        let name = if ahead.peek() == b'%' { None } else { ahead.name(0).ok().filter(|_| ahead.eat(b':')) };
        if name.is_some() {
            self.cursor = ahead;
        }
        let key = name.map(|name| self.locals.key(name));
        let block = self.define_block(key, loc, entry)?;
        if entry.is_none() {
            self.ir.begin_block(block);
        }
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        loop {
            if self.cursor.peek() == b'#' {
                // A debug record, such as `#dbg_value(...)`.
                self.cursor.name(1)?;
                self.cursor.skip_group()?;
                continue;
            }
            let loc = self.cursor.loc();
            let has_ended = self.statement(loc).inspect_err(|_| self.mark_line_of_error(loc))?;
            self.mark_line(loc);
            if has_ended {
                return Ok(());
            }
        }
    }

    /// An instruction with its name. Tells whether it was the block's terminator.
    #[inline(always)]
    fn statement(&mut self, loc: Loc) -> Result<bool> {
        let name = match self.cursor.peek() {
            b'%' => Some(self.local_key().and_then(|key| self.cursor.expect(b'=').map(|()| key))?),
            _ => None,
        };
        let start = self.cursor.loc();
        let opcode = self.cursor.word();
        self.ir.begin_instruction(start, opcode == b"phi")?;
        let Some(value) = self.instruction(opcode)? else {
            if name.is_none() && self.terminator(opcode)? {
                return Ok(true);
            }
            return Err(super::instructions::unknown(self.cursor.at(start), opcode));
        };
        self.attachments()?;
        self.ir.spend(0)?;
        if !matches!(value.ty, Ty::Void) {
            self.define_value(name, loc, value)?;
        } else if let Some(name) = name {
            bail!(loc, "`%{}` names an instruction that has no result", self.locals.name(name));
        }
        Ok(false)
    }
}
