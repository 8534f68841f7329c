//! A function's body: its blocks, and the names of its values.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Block, Error, Loc, Result, Symbol, bail, ensure};

use super::Parser;
use super::cursor::Name;
use crate::lower::{Forward, Operand};
use crate::types::Ty;

/// Numbers may skip ahead. The table has room for one in so many bytes of the body, and the rest go with the names.
const BYTES_PER_NUMBER: usize = 8;
/// How many names a body may find room for, at no cost to speak of.
const SPARE_NAMES: usize = 1024;

/// What the outline has kept of a definition.
pub struct Body<'t> {
    /// Of its metadata, or else its brace.
    pub start: Loc,
    pub length: usize,
    pub params: Vec<(Loc, Option<Name<'t>>)>,
}

#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unseen,
    Value(Operand),
    Block(Block),
    /// Used at this place, and not defined so far.
    ForwardValue(Operand, Forward, Loc),
    ForwardBlock(Block, Loc),
}

#[derive(Default)]
pub struct Locals<'t> {
    is_in_body: bool,
    numbered: Vec<Local>,
    named: FxHashMap<Name<'t>, Local>,
    /// How long `numbered` may grow.
    number_limit: usize,
    next_number: u32,
    undefined: usize,
}

impl<'t> Locals<'t> {
    pub fn clear(&mut self) {
        self.numbered.clear();
        // Clearing takes as long as the largest body has made the table.
        self.named.shrink_to(self.named.len().max(SPARE_NAMES));
        self.named.clear();
        (self.is_in_body, self.number_limit, self.next_number, self.undefined) = (false, 0, 0, 0);
    }

    #[inline(always)]
    fn entry(&mut self, name: &Name<'t>) -> &mut Local {
        match *name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.far_entry(name),
        }
    }

    fn far_entry(&mut self, name: &Name<'t>) -> &mut Local {
        if let Name::Number(number) = *name
            && let index = number as usize
            && index < self.number_limit
        {
            self.numbered.resize((index + index / 8 + 32).min(self.number_limit), Local::Unseen);
            return &mut self.numbered[index];
        }
        self.named.entry(name.clone()).or_default()
    }

    /// The name of a definition, which takes the next number if it has none.
    #[inline]
    fn claim(&mut self, name: Option<Name<'t>>) -> Name<'t> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number + 1;
        }
        name
    }

    fn first_undefined(&self) -> Option<Error> {
        let numbered = (0..).map(Name::Number).zip(&self.numbered);
        let all = numbered.chain(self.named.iter().map(|(name, local)| (name.clone(), local)));
        let undefined = all.filter_map(|(name, local)| match *local {
            Local::ForwardValue(.., loc) | Local::ForwardBlock(_, loc) => Some((loc, name)),
            _ => None,
        });
        undefined.min_by_key(|&(loc, _)| loc).map(|(loc, name)| Error::new(loc, format!("`%{name}` is not defined")))
    }
}

impl<'t> Parser<'t, '_> {
    pub(super) fn body(&mut self, symbol: Symbol) -> Result<()> {
        let Body { start, length, params: names } = self.bodies.remove(&symbol).expect("a body is asked for once");
        let loc = self.ir.b.loc;
        self.cursor = self.cursor.at(start);
        self.function_attachments(symbol)?;
        self.mark_line(loc);
        let (entry, params) = self.ir.begin_body(symbol)?;
        self.locals.clear();
        (self.locals.is_in_body, self.locals.number_limit) = (true, names.len() + length / BYTES_PER_NUMBER);
        for ((loc, name), param) in names.into_iter().zip(params) {
            self.define_value(name, loc, param)?;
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
        match self.locals.undefined {
            0 => self.ir.finish_body(),
            _ => Err(self.locals.first_undefined().expect("one was counted")),
        }
    }

    /// Begins a block, with or without a label. The entry has been begun already.
    fn label(&mut self, entry: Option<Block>) -> Result<()> {
        let (loc, mut ahead) = (self.cursor.loc(), self.cursor);
        let name = if ahead.peek() == b'%' { None } else { ahead.name(0).ok().filter(|_| ahead.eat(b':')) };
        if name.is_some() {
            self.cursor = ahead;
        }
        let name = self.locals.claim(name);
        let block = match *self.locals.entry(&name) {
            Local::Unseen => entry.unwrap_or_else(|| self.ir.b.create_block()),
            Local::ForwardBlock(block, _) => {
                self.locals.undefined -= 1;
                block
            }
            Local::ForwardValue(.., used) => bail!(used, "`%{name}` is a block, not a value"),
            _ => bail!(loc, "`%{name}` is defined twice"),
        };
        *self.locals.entry(&name) = Local::Block(block);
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
            let has_ended = self.statement().inspect_err(|_| self.mark_line_of_error(loc))?;
            self.mark_line(loc);
            if has_ended {
                return Ok(());
            }
        }
    }

    /// An instruction with its name. Tells whether it was the block's terminator.
    #[inline]
    fn statement(&mut self) -> Result<bool> {
        let loc = self.cursor.loc();
        let name = match self.cursor.peek() {
            b'%' => Some(self.cursor.name(1).and_then(|name| self.cursor.expect(b'=').map(|()| name))?),
            _ => None,
        };
        let start = self.cursor;
        let opcode = self.cursor.word();
        self.ir.begin_instruction(start.loc(), opcode == b"phi")?;
        let Some(value) = self.instruction(opcode)? else {
            if name.is_none() && self.terminator(opcode)? {
                return Ok(true);
            }
            return Err(super::instructions::unknown(start, opcode));
        };
        self.attachments()?;
        self.ir.spend(0)?;
        if value.ty != Ty::Void {
            self.define_value(name, loc, value)?;
        } else if let Some(name) = name {
            bail!(loc, "`%{name}` names an instruction that has no result");
        }
        Ok(false)
    }

    #[inline]
    fn define_value(&mut self, name: Option<Name<'t>>, loc: Loc, value: Operand) -> Result<()> {
        let name = self.locals.claim(name);
        match std::mem::replace(self.locals.entry(&name), Local::Value(value)) {
            Local::Unseen => {}
            Local::ForwardValue(placeholder, forward, used) => {
                if placeholder.ty != value.ty {
                    return Err(self.wrong_type(used, &name, value.ty, placeholder.ty));
                }
                self.ir.define_forward(forward, value);
                self.locals.undefined -= 1;
            }
            Local::ForwardBlock(_, used) => bail!(used, "`%{name}` is a value, not a block"),
            _ => bail!(loc, "`%{name}` is defined twice"),
        }
        Ok(())
    }

    #[cold]
    fn wrong_type(&self, loc: Loc, name: &Name, actual: Ty, written: Ty) -> Error {
        let (actual, written) = (self.ir.types.name(actual), self.ir.types.name(written));
        Error::new(loc, format!("`%{name}` has type `{actual}`, but is used as `{written}`"))
    }

    /// `%name` as an operand.
    #[inline]
    pub(super) fn local(&mut self, ty: Ty) -> Result<Operand> {
        let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
        match *self.locals.entry(&name) {
            Local::Value(value) | Local::ForwardValue(value, ..) if value.ty == ty => Ok(value),
            _ => self.unusual_local(loc, name, ty),
        }
    }

    fn unusual_local(&mut self, loc: Loc, name: Name<'t>, ty: Ty) -> Result<Operand> {
        ensure!(self.locals.is_in_body, loc, "`%{name}` is no constant");
        match *self.locals.entry(&name) {
            Local::Value(value) | Local::ForwardValue(value, ..) => Err(self.wrong_type(loc, &name, value.ty, ty)),
            Local::Block(_) | Local::ForwardBlock(..) => bail!(loc, "`%{name}` is a block, not a value"),
            Local::Unseen => {
                let (placeholder, forward) = self.ir.forward(ty)?;
                *self.locals.entry(&name) = Local::ForwardValue(placeholder, forward, loc);
                self.locals.undefined += 1;
                Ok(placeholder)
            }
        }
    }

    /// `%name` as a block.
    pub(super) fn block_name(&mut self) -> Result<Block> {
        if self.cursor.peek() != b'%' {
            return Err(self.cursor.expected("the name of a block"));
        }
        let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
        match self.locals.entry(&name) {
            &mut (Local::Block(block) | Local::ForwardBlock(block, _)) => Ok(block),
            unseen @ Local::Unseen => {
                let block = self.ir.b.create_block();
                *unseen = Local::ForwardBlock(block, loc);
                self.locals.undefined += 1;
                Ok(block)
            }
            _ => bail!(loc, "`%{name}` is a value, not a block"),
        }
    }
}
