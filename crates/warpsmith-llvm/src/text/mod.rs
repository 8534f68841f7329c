//! Reads the text that LLVM 15 to 22 print, straight into the IR.
//!
//! First comes the module's outline, which steps over function bodies and metadata at the speed of `memchr`. So when
//! a body is read, every symbol, type, attribute and metadata node that it can name is known.

mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod instructions;
mod lines;
mod memory;
mod metadata;
mod outline;
mod types;

use rustc_hash::FxHashMap;
use warpsmith_ir::{AsmId, AttributeGroup, Function, IntrinsicId, Loc, Module, Result};

use self::body::Locals;
use self::cursor::{Cursor, Name};
use self::lines::Lines;
use self::outline::{Global, Header};
use self::types::NamedType;
use crate::Options;
use crate::lower::{Argument, Builtin, Lowering};
use crate::types::{MAX_DEPTH, Ty};

#[derive(Clone, Copy)]
enum IntrinsicUse {
    Builtin(Builtin),
    Target(IntrinsicId),
}

struct Parser<'t, 'm> {
    cursor: Cursor<'t>,
    ir: Lowering<'m>,
    /// How many types or constants enclose the cursor.
    depth: u32,
    named_types: FxHashMap<Name<'t>, NamedType>,
    /// The text of the latest struct types. Triton repeats them, hundreds of fields long, on every line.
    recent_structs: Vec<(&'t [u8], Ty)>,
    /// The result of the function type that was read last.
    function_result: Ty,
    globals: FxHashMap<Name<'t>, Global>,
    headers: Vec<Header<'t>>,
    /// A group may be defined more than once, and then has all that is said.
    attribute_groups: FxHashMap<u64, Vec<AttributeGroup>>,
    metadata_nodes: FxHashMap<u64, Loc>,
    intrinsics: FxHashMap<Name<'t>, IntrinsicUse>,
    /// By their text, from the keyword to the end of the constraints, with the types that they were used with.
    asms: FxHashMap<&'t [u8], (AsmId, Vec<Ty>)>,
    locals: Locals<'t>,
    lines: Lines,
    /// Kept for its allocation.
    arguments: Vec<Argument>,
}

pub fn read(text: &[u8], options: &Options, module: &mut Module) -> Result<()> {
    let mut scratch = Function::default();
    let mut parser = Parser {
        cursor: Cursor::new(text),
        ir: Lowering::new(module, &mut scratch, options),
        depth: 0,
        named_types: FxHashMap::default(),
        recent_structs: Vec::new(),
        function_result: Ty::Void,
        globals: FxHashMap::default(),
        headers: Vec::new(),
        attribute_groups: FxHashMap::default(),
        metadata_nodes: FxHashMap::default(),
        intrinsics: FxHashMap::default(),
        asms: FxHashMap::default(),
        locals: Locals::default(),
        lines: Lines::default(),
        arguments: Vec::new(),
    };
    parser.outline()?;
    (0..parser.headers.len()).try_for_each(|index| parser.body(index))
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

    /// Reads items that commas separate, and the bracket that closes them.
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
