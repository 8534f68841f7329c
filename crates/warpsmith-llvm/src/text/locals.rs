//! The names of a body's values and blocks.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Block, Error, Loc, Result, bail, ensure};

use super::Parser;
use super::cursor::Name;
use crate::lower::{Forward, Operand};
use crate::types::Ty;

/// Numbers may skip ahead. The table has room for one in so many bytes of the body, and the rest go with the names.
const BYTES_PER_NUMBER: usize = 8;
/// How many names a body may find room for, at no cost to speak of.
const SPARE_NAMES: usize = 1024;

#[derive(Clone, Copy)]
pub enum Key {
    Number(u32),
    /// In [`Locals::named`].
    Named(u32),
}

#[derive(Clone, Copy)]
enum Local {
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
    /// How long `numbered` may grow.
    number_limit: usize,
    next_number: u32,
    named: Vec<(Name<'t>, Local)>,
    positions: FxHashMap<Name<'t>, u32>,
    undefined: usize,
}

impl<'t> Locals<'t> {
    pub fn clear(&mut self) {
        self.numbered.clear();
        self.named.clear();
        // Clearing takes as long as the largest body has made the table.
        self.positions.shrink_to(self.positions.len().max(SPARE_NAMES));
        self.positions.clear();
        (self.is_in_body, self.number_limit, self.next_number, self.undefined) = (false, 0, 0, 0);
    }

    pub fn begin_body(&mut self, params: usize, bytes: usize) {
        self.clear();
        (self.is_in_body, self.number_limit) = (true, params + 1 + bytes / BYTES_PER_NUMBER);
    }

    pub fn key(&mut self, name: Name<'t>) -> Key {
        match name {
            Name::Number(number) => Key::Number(number),
            Name::Text(_) => Key::Named(self.position(name)),
        }
    }

    fn position(&mut self, name: Name<'t>) -> u32 {
        *self.positions.entry(name).or_insert_with_key(|name| {
            self.named.push((name.clone(), Local::Unseen));
            self.named.len() as u32 - 1
        })
    }

    #[cold]
    pub fn name(&self, key: Key) -> Name<'t> {
        match key {
            Key::Number(number) => Name::Number(number),
            Key::Named(position) => self.named[position as usize].0.clone(),
        }
    }

    #[inline(always)]
    fn entry(&mut self, key: Key) -> &mut Local {
        match key {
            Key::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.entry_beyond_table(key),
        }
    }

    #[inline(never)]
    fn entry_beyond_table(&mut self, key: Key) -> &mut Local {
        let position = match key {
            Key::Number(number)
                if let index = number as usize
                    && index < self.number_limit =>
            {
                self.numbered.resize((index + index / 8 + 32).min(self.number_limit), Local::Unseen);
                return &mut self.numbered[index];
            }
            Key::Number(number) => self.position(Name::Number(number)),
            Key::Named(position) => position,
        };
        &mut self.named[position as usize].1
    }

    /// That of a definition, which takes the next number if it has no name.
    #[inline(always)]
    fn claim(&mut self, key: Option<Key>) -> Key {
        let key = key.unwrap_or(Key::Number(self.next_number));
        if let Key::Number(number) = key {
            self.next_number = number + 1;
        }
        key
    }

    pub fn check_all_defined(&self) -> Result<()> {
        if self.undefined == 0 {
            return Ok(());
        }
        let numbered = (0..).map(Name::Number).zip(self.numbered.iter().copied());
        let undefined = numbered.chain(self.named.iter().cloned()).filter_map(|(name, local)| match local {
            Local::ForwardValue(.., loc) | Local::ForwardBlock(_, loc) => Some((loc, name)),
            _ => None,
        });
        let (loc, name) = undefined.min_by_key(|&(loc, _)| loc).expect("one was counted");
        bail!(loc, "`%{name}` is not defined")
    }
}

impl Parser<'_, '_> {
    /// `%name`
    #[inline(always)]
    pub(super) fn local_key(&mut self) -> Result<Key> {
        self.cursor.numeric_name(1).map_or_else(|| self.textual_key(), |number| Ok(Key::Number(number)))
    }

    #[inline(never)]
    fn textual_key(&mut self) -> Result<Key> {
        self.cursor.textual_name(1).map(|name| self.locals.key(name))
    }

    /// The entry block is made before its name is known.
    pub(super) fn define_block(&mut self, key: Option<Key>, loc: Loc, entry: Option<Block>) -> Result<Block> {
        let key = self.locals.claim(key);
        let block = match *self.locals.entry(key) {
            Local::Unseen => entry.unwrap_or_else(|| self.ir.b.create_block()),
            Local::ForwardBlock(block, _) => {
                self.locals.undefined -= 1;
                block
            }
            Local::ForwardValue(.., used) => bail!(used, "`%{}` is a block, not a value", self.locals.name(key)),
            _ => bail!(loc, "`%{}` is defined twice", self.locals.name(key)),
        };
        *self.locals.entry(key) = Local::Block(block);
        Ok(block)
    }

    #[inline(always)]
    pub(super) fn define_value(&mut self, key: Option<Key>, loc: Loc, value: Operand) -> Result<()> {
        let key = self.locals.claim(key);
        if let unseen @ Local::Unseen = self.locals.entry(key) {
            *unseen = Local::Value(value);
            return Ok(());
        }
        self.define_seen_value(key, loc, value)
    }

    #[inline(never)]
    fn define_seen_value(&mut self, key: Key, loc: Loc, value: Operand) -> Result<()> {
        match std::mem::replace(self.locals.entry(key), Local::Value(value)) {
            Local::ForwardValue(placeholder, _, used) if placeholder.ty != value.ty => {
                Err(self.wrong_type(used, key, value.ty, placeholder.ty))
            }
            Local::ForwardValue(_, forward, _) => {
                self.ir.define_forward(forward, value);
                self.locals.undefined -= 1;
                Ok(())
            }
            Local::ForwardBlock(_, used) => bail!(used, "`%{}` is a value, not a block", self.locals.name(key)),
            _ => bail!(loc, "`%{}` is defined twice", self.locals.name(key)),
        }
    }

    #[cold]
    fn wrong_type(&self, loc: Loc, key: Key, actual: Ty, written: Ty) -> Error {
        let (name, actual, written) = (self.locals.name(key), self.ir.types.name(actual), self.ir.types.name(written));
        Error::new(loc, format!("`%{name}` has type `{actual}`, but is used as `{written}`"))
    }

    /// `%name` as an operand.
    #[inline(always)]
    pub(super) fn local(&mut self, ty: Ty) -> Result<Operand> {
        let (loc, key) = (self.cursor.loc(), self.local_key()?);
        match *self.locals.entry(key) {
            Local::Value(value) if value.ty == ty => Ok(value),
            _ => self.unusual_local(loc, key, ty),
        }
    }

    #[inline(never)]
    fn unusual_local(&mut self, loc: Loc, key: Key, ty: Ty) -> Result<Operand> {
        ensure!(self.locals.is_in_body, loc, "`%{}` is no constant", self.locals.name(key));
        match *self.locals.entry(key) {
            Local::ForwardValue(value, ..) if value.ty == ty => Ok(value),
            Local::Value(value) | Local::ForwardValue(value, ..) => Err(self.wrong_type(loc, key, value.ty, ty)),
            Local::Block(_) | Local::ForwardBlock(..) => {
                bail!(loc, "`%{}` is a block, not a value", self.locals.name(key))
            }
            Local::Unseen => {
                let (placeholder, forward) = self.ir.forward(ty)?;
                *self.locals.entry(key) = Local::ForwardValue(placeholder, forward, loc);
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
        let (loc, key) = (self.cursor.loc(), self.local_key()?);
        match self.locals.entry(key) {
            &mut (Local::Block(block) | Local::ForwardBlock(block, _)) => Ok(block),
            unseen @ Local::Unseen => {
                let block = self.ir.b.create_block();
                *unseen = Local::ForwardBlock(block, loc);
                self.locals.undefined += 1;
                Ok(block)
            }
            _ => bail!(loc, "`%{}` is a value, not a block", self.locals.name(key)),
        }
    }
}
