//! Reads the bitcode of LLVM 7 to 22, and the older form that NVIDIA's `libdevice` still has.
//!
//! The module's own records and tables are read first. A block says how long it is, so a body that nothing asks for
//! costs nothing. A constant stays a record until an instruction uses it, and operands are built in the order in which
//! the text has them: a module compiles to the same bytes in both forms.

mod attributes;
mod bits;
mod body;
mod calls;
mod constants;
mod globals;
mod instructions;
mod memory;
mod metadata;
mod stream;
mod types;
mod values;

pub use stream::is_bitcode;

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Function, Initializer, Loc, Module, Result, Symbol, bail, ensure};

use self::attributes::AttributeList;
use self::bits::Block;
use self::body::Locals;
use self::metadata::{FIXED_KINDS, MetadataTable, OLD_FIXED_KINDS};
use self::stream::{Records, Stream, letters, text};
use self::types::TypeEntry;
use self::values::ValueTable;
use crate::Options;
use crate::lower::{Call, Definitions, Lowering, Operand, Outcomes, Written};
use crate::shares::Share;
use crate::types::Ty;

/// The kinds of block.
mod block {
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const VALUE_NAMES: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
    pub const METADATA_KINDS: u32 = 22;
    pub const STRINGS: u32 = 23;
    pub const SCOPE_NAMES: u32 = 26;
}

// The module's records, apart from its symbols.
const VERSION: u32 = 1;
const TRIPLE: u32 = 2;
const DATA_LAYOUT: u32 = 3;
const ASSEMBLY: u32 = 4;

struct Reader<'t, 'm> {
    stream: Stream<'t>,
    ir: Lowering<'m>,
    types: Vec<TypeEntry>,
    attributes: Vec<AttributeList>,
    values: ValueTable,
    metadata: MetadataTable<'t>,
    /// Empty until an atomic operation needs them.
    scope_names: Vec<Vec<u8>>,
    unread_scopes: Option<Block>,
    /// The names of all globals, one after another.
    names: Cow<'t, [u8]>,
    bodies: FxHashMap<Symbol, Block>,
    locals: Locals,
    /// These two are kept for their allocations.
    call: Option<Box<Call>>,
    spare_records: Vec<Records>,
}

pub fn read(input: &[u8], options: &Options, share: Share, module: &mut Module) -> Result<Outcomes> {
    let mut spare = Records::default();
    let (mut stream, records, strings) = open(input, &mut spare)?;
    stream.learn_abbreviations(&records, &mut spare)?;
    let mut scratch = Function::default();
    let mut reader = Reader {
        stream,
        ir: Lowering::new(module, &mut scratch, options, input.len().saturating_mul(8)),
        types: Vec::new(),
        attributes: Vec::new(),
        values: ValueTable::default(),
        metadata: MetadataTable::default(),
        scope_names: Vec::new(),
        unread_scopes: None,
        names: Cow::default(),
        bodies: FxHashMap::default(),
        locals: Locals::default(),
        call: None,
        spare_records: vec![spare],
    };
    reader.outline(&records, strings)?;
    reader.read_definitions(share)
}

impl<'t, 'm> Definitions<'t, 'm> for Reader<'t, 'm> {
    fn read_aliasee(&mut self, Written(id): Written) -> Result<Operand> {
        self.defined(id)
    }

    fn read_initializer(&mut self, Written(id): Written, ty: Ty) -> Result<Option<Initializer>> {
        self.initializer(id, ty)
    }

    fn body_length(&self, symbol: Symbol) -> Option<usize> {
        self.bodies.get(&symbol).map(|body| (body.extent().end.0 - body.extent().start.0) as usize)
    }

    fn read_body(&mut self, symbol: Symbol) -> Result<()> {
        let (values, metadata) = (self.values.lengths(), self.metadata.lengths());
        let result = self.body(symbol);
        self.values.truncate(values);
        self.metadata.truncate(metadata);
        result
    }
}

pub fn declared_triple(input: &[u8]) -> Option<String> {
    Some(string(&open(input, &mut Records::default()).ok()?.1, TRIPLE)).filter(|triple| !triple.is_empty())
}

/// The module's records, and the table of its symbols' names if it is new enough to have one.
fn open<'t>(input: &'t [u8], spare: &mut Records) -> Result<(Stream<'t>, Records, Option<&'t [u8]>)> {
    let (stream, blocks) = Stream::open(input)?;
    let mut modules = blocks.iter().filter(|it| it.id == block::MODULE);
    let (Some(&module), None) = (modules.next(), modules.next()) else {
        bail!(Loc(0), "the bitcode does not hold exactly one module")
    };
    let (records, loc) = (stream.module_records(module)?, module.extent().start);
    let strings = match records.iter().find(|it| it.code == VERSION).map_or(0, |mut it| it.next_or_zero()) {
        1 => None,
        2 => {
            blocks.iter().find(|it| it.id == block::STRINGS).map_or(Ok(()), |&table| stream.read(table, spare))?;
            let blob = spare.iter().next().map(|mut it| stream.blob(&mut it)).transpose()?;
            ensure!(blob.is_some(), loc, "the bitcode has no table of names: the file may be cut short");
            blob
        }
        version => bail!(loc, "version {version} of the bitcode format is not supported"),
    };
    Ok((stream, records, strings))
}

fn string(module: &Records, code: u32) -> String {
    let record = module.iter().find(|record| record.code == code);
    record.map(|record| letters(record.operands)).unwrap_or_default()
}

impl<'t> Reader<'t, '_> {
    fn outline(&mut self, module: &Records, strings: Option<&'t [u8]>) -> Result<()> {
        self.ir.set_target(&string(module, DATA_LAYOUT), &string(module, TRIPLE))?;
        for record in module.iter().filter(|record| record.code == ASSEMBLY) {
            self.ir.module.decls.module_asm.extend(text(record.operands));
        }
        self.each_block(module, block::TYPES, Self::type_table)?;
        self.attribute_tables(module)?;
        self.declare_globals(module, strings)?;
        self.each_block(module, block::CONSTANTS, Self::constants)?;
        self.unread_scopes = module.blocks(block::SCOPE_NAMES).last();
        self.metadata.fixed_kinds = if strings.is_some() { &FIXED_KINDS } else { &FIXED_KINDS[..OLD_FIXED_KINDS] };
        self.metadata.unread_kinds = module.blocks(block::METADATA_KINDS).next();
        self.each_block(module, block::METADATA, Self::metadata_block)?;
        self.apply_named_metadata()
    }

    fn with_block<T>(&mut self, block: Block, read: impl FnOnce(&mut Self, &Records) -> Result<T>) -> Result<T> {
        let mut records = self.spare_records.pop().unwrap_or_default();
        self.stream.read(block, &mut records)?;
        let result = read(self, &records);
        self.spare_records.push(records);
        result
    }

    /// Reads the blocks of one kind that lie in `outer`.
    fn each_block(
        &mut self,
        outer: &Records,
        id: u32,
        mut read: impl FnMut(&mut Self, &Records) -> Result<()>,
    ) -> Result<()> {
        outer.blocks(id).try_for_each(|block| self.with_block(block, &mut read))
    }
}
