//! Reads the text that LLVM prints, from version 7 on, straight into the IR.
//!
//! First comes the module's outline, which steps over bodies, initialisers and metadata at the speed of `memchr`. So
//! when one of those is read, every symbol, type, attribute and metadata node that it can name is known.

mod attributes;
mod body;
mod bytes;
mod calls;
mod constants;
mod cursor;
mod floats;
mod instructions;
mod lines;
mod locals;
mod memory;
mod metadata;
mod outline;
mod types;

use rustc_hash::FxHashMap;
use warpsmith_ir::{AsmId, AttributeGroup, Function, Initializer, Loc, Module, Result, Symbol};

use self::body::Body;
use self::cursor::{Cursor, Name};
use self::lines::Lines;
use self::locals::Locals;
use self::outline::Global;
use self::types::{Erased, NamedType, RecentTypes};
use crate::Options;
use crate::lower::{Call, Definitions, Lowering, Operand, Outcomes, Written};
use crate::shares::Share;
use crate::types::{MAX_DEPTH, Ty};

struct Parser<'t, 'm> {
    cursor: Cursor<'t>,
    ir: Lowering<'m>,
    /// How many types or constants enclose the cursor.
    depth: u32,
    named_types: FxHashMap<Name<'t>, NamedType>,
    recent_types: RecentTypes<'t>,
    erased: Erased,
    globals: FxHashMap<Name<'t>, Global>,
    bodies: FxHashMap<Symbol, Body<'t>>,
    /// A group may be defined more than once, and then has all that is said.
    attribute_groups: FxHashMap<u64, Vec<AttributeGroup>>,
    metadata_nodes: FxHashMap<u64, Loc>,
    /// By their text, from the keyword to the end of the constraints.
    asms: FxHashMap<&'t [u8], Option<AsmId>>,
    locals: Locals<'t>,
    lines: Lines,
    /// Kept for its allocations.
    call: Option<Box<Call>>,
}

pub fn read(text: &[u8], options: &Options, share: Share, module: &mut Module) -> Result<Outcomes> {
    let mut scratch = Function::default();
    let mut parser = Parser {
        cursor: Cursor::new(text),
        ir: Lowering::new(module, &mut scratch, options, text.len()),
        depth: 0,
        named_types: FxHashMap::default(),
        recent_types: RecentTypes::default(),
        erased: Erased::default(),
        globals: FxHashMap::default(),
        bodies: FxHashMap::default(),
        attribute_groups: FxHashMap::default(),
        metadata_nodes: FxHashMap::default(),
        asms: FxHashMap::default(),
        locals: Locals::default(),
        lines: Lines::default(),
        call: None,
    };
    parser.outline()?;
    parser.read_definitions(share)
}

impl<'t, 'm> Definitions<'t, 'm> for Parser<'t, 'm> {
    fn read_aliasee(&mut self, Written(start): Written) -> Result<Operand> {
        self.visit(Loc(start as u32), Self::aliasee)
    }

    fn read_initializer(&mut self, Written(start): Written, ty: Ty) -> Result<Option<Initializer>> {
        self.locals.clear();
        self.cursor = self.cursor.at(Loc(start as u32));
        let mut initializer = Initializer::default();
        self.initializer(ty, 0, &mut initializer).map(|()| Some(initializer))
    }

    fn body_length(&self, symbol: Symbol) -> Option<usize> {
        self.bodies.get(&symbol).map(|body| body.length)
    }

    fn read_body(&mut self, symbol: Symbol) -> Result<()> {
        self.body(symbol)
    }
}

pub fn declared_triple(text: &[u8]) -> Option<String> {
    text.split(|&byte| byte == b'\n').find_map(|line| {
        let mut cursor = Cursor::new(line);
        (cursor.eat_word("target") && cursor.eat_word("triple") && cursor.eat(b'='))
            .then(|| cursor.text_string().ok())?
    })
}

impl Parser<'_, '_> {
    /// Reads something that may contain more of its kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.cursor.error(format!("this nests deeper than the limit of {MAX_DEPTH}")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads something elsewhere, and comes back. The same text may be read any number of times, which counts as work.
    fn visit<T>(&mut self, loc: Loc, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let resume = self.cursor;
        self.cursor = resume.at(loc);
        let result = read(self)?;
        let length = std::mem::replace(&mut self.cursor, resume).since(loc).len();
        self.ir.spend(length).map(|()| result)
    }

    /// Reads items that commas separate, and the bracket that closes them.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.cursor.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.cursor.eat(b',') {
                return self.cursor.expect(close);
            }
        }
    }
}
