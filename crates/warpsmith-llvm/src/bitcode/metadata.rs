//! The table of metadata, of which only strings, tuples and what leads to a file are kept.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Error, FileId, Result, SourceLine, Type, bail, ensure};

use super::Reader;
use super::bits::{Bits, Block};
use super::stream::{Record, Records, text};
use super::values;
use crate::lower::{Item, Kind, Lowering, Metadata, Named, Node, source_line};

const OLD_STRING: u32 = 1;
const VALUE: u32 = 2;
const TUPLE: u32 = 3;
const NAME: u32 = 4;
const DISTINCT_TUPLE: u32 = 5;
const KIND: u32 = 6;
const NAMED_NODE: u32 = 10;
const FILE: u32 = 16;
const SUBPROGRAM: u32 = 21;
const LEXICAL_BLOCK: u32 = 22;
const LEXICAL_BLOCK_FILE: u32 = 23;
const STRINGS: u32 = 35;
const GLOBAL_ATTACHMENT: u32 = 36;
const INDEX_OFFSET: u32 = 38;
const INDEX: u32 = 39;

/// LLVM gives these kinds of attachment the first numbers.
#[rustfmt::skip]
pub const FIXED_KINDS: [&str; 19] = [
    "dbg", "tbaa", "prof", "fpmath", "range", "tbaa.struct", "invariant.load", "alias.scope", "noalias", "nontemporal",
    "llvm.mem.parallel_loop_access", "nonnull", "dereferenceable", "dereferenceable_or_null", "make.implicit",
    "unpredictable", "invariant.group", "align", "llvm.loop",
];
/// How many of them are sure to be fixed before LLVM 5.
pub const OLD_FIXED_KINDS: usize = 10;

/// Within a node, a reference is one more than an entry's number, and zero for none.
enum Entry<'t> {
    String(Cow<'t, [u8]>),
    Value(u64),
    /// In [`MetadataTable::references`].
    Tuple(Range<usize>),
    File {
        name: u64,
        directory: u64,
        known: Option<FileId>,
    },
    Scope {
        file: u64,
        line: u64,
    },
    Other,
}

/// A body's own entries follow the module's, while it is read.
#[derive(Default)]
pub struct MetadataTable<'t> {
    entries: Vec<Entry<'t>>,
    references: Vec<u64>,
    pub fixed_kinds: &'static [&'static str],
    kinds: FxHashMap<u64, Kind>,
    /// The names of all kinds take longer to read than a small kernel, and few are ever needed.
    pub unread_kinds: Option<Block>,
    named: Vec<(Named, u64)>,
}

impl<'t> MetadataTable<'t> {
    pub fn lengths(&self) -> [usize; 2] {
        [self.entries.len(), self.references.len()]
    }

    pub fn truncate(&mut self, [entries, references]: [usize; 2]) {
        self.entries.truncate(entries);
        self.references.truncate(references);
    }

    fn referred(&self, reference: u64) -> Option<&Entry<'t>> {
        self.entries.get(usize::try_from(reference.checked_sub(1)?).ok()?)
    }

    fn string(&self, reference: u64) -> &[u8] {
        if let Some(Entry::String(text)) = self.referred(reference) { text } else { b"" }
    }
}

impl<'t, 'm> Metadata<'t, 'm> for Reader<'t, 'm> {
    fn ir(&mut self) -> &mut Lowering<'m> {
        &mut self.ir
    }

    fn read_items(&mut self, Node(node): Node) -> Result<Vec<Item<'t>>> {
        match self.metadata.entries.get(node as usize) {
            Some(Entry::Tuple(members)) => members.clone().map(|at| self.item(self.metadata.references[at])).collect(),
            Some(_) => Ok(Vec::new()),
            None => bail!(self.ir.b.loc, "there is no metadata node {node}"),
        }
    }
}

impl<'t> Reader<'t, '_> {
    /// From the numbers of a kind and a node, if the kind matters.
    pub(super) fn attachment(&mut self, &[kind, node]: &[u64; 2]) -> Result<Option<(Kind, Node)>> {
        let kind = match self.metadata.fixed_kinds.get(kind as usize) {
            Some(name) => Kind::named(name.as_bytes(), false),
            None => {
                self.metadata
                    .unread_kinds
                    .take()
                    .map_or(Ok(()), |block| self.with_block(block, Self::metadata_block))?;
                self.metadata.kinds.get(&kind).copied()
            }
        };
        Ok(kind.map(|kind| (kind, Node(node as u32))))
    }

    pub(super) fn item(&mut self, reference: u64) -> Result<Item<'t>> {
        Ok(match self.metadata.referred(reference) {
            Some(Entry::String(text)) => self.ir.spend(text.len()).map(|()| Item::String(text.clone()))?,
            Some(Entry::Tuple(_)) => Item::Node(Node(reference as u32 - 1)),
            Some(&Entry::Value(id)) => match self.values.get(id) {
                Some(&values::Entry::Symbol(symbol)) => Item::Global(symbol),
                Some(&values::Entry::Scalar(Type::Int(2..), number)) => Item::Integer(number.into()),
                Some(&values::Entry::Scalar(ty, bits)) if ty.is_float() => Item::Float(ty.decode_float(bits as u128)),
                _ => Item::Other,
            },
            _ => Item::Other,
        })
    }

    pub(super) fn metadata_block(&mut self, records: &Records) -> Result<()> {
        let (mut name, mut word) = (None, Vec::new());
        for mut record in records.iter() {
            let table = &mut self.metadata;
            match record.code {
                KIND => {
                    let id = record.next()?;
                    word.clear();
                    word.extend(record.operands.iter().map(|&letter| letter as u8));
                    if let Some(kind) = Kind::named(&word, self.ir.is_amd()) {
                        table.kinds.insert(id, kind);
                    }
                }
                NAME => name = Named::called(&text(record.operands)),
                NAMED_NODE => table.named.extend(record.operands.iter().filter_map(|&node| Some((name?, node)))),
                STRINGS => self.strings(record, records.len())?,
                GLOBAL_ATTACHMENT | INDEX_OFFSET | INDEX => {}
                _ => entry(record, &mut table.references).map(|entry| table.entries.push(entry))?,
            }
        }
        Ok(())
    }

    /// The bytes start with the strings' lengths, as a bitstream of their own. Makes room for `others` too.
    fn strings(&mut self, mut record: Record, others: usize) -> Result<()> {
        let ([count, offset], bytes) = (record.take()?, self.stream.blob(&mut record)?);
        let malformed = || Error::new(record.loc, "the strings of the metadata do not fit their lengths");
        let (lengths, mut rest) = bytes.split_at_checked(offset as usize).ok_or_else(malformed)?;
        ensure!(count <= 2 * lengths.len() as u64, record.loc, "the metadata has more strings than lengths");
        self.ir.b.loc = record.loc;
        self.ir.spend(8 * count as usize)?;
        self.metadata.entries.reserve(count as usize + others);
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            let string = rest.split_off(..lengths.variable(6) as usize).ok_or_else(malformed)?;
            self.metadata.entries.push(Entry::String(string.into()));
        }
        Ok(())
    }

    pub(super) fn apply_named_metadata(&mut self) -> Result<()> {
        let entries = std::mem::take(&mut self.metadata.named);
        entries.into_iter().try_for_each(|(named, node)| self.apply(named, Node(node as u32)))
    }

    #[inline]
    pub(super) fn line_in(&mut self, scope: u64, line: u64, column: u64) -> Option<SourceLine> {
        source_line(line, column, || {
            let &Entry::Scope { file, .. } = self.metadata.referred(scope)? else { return None };
            let &Entry::File { name, directory, known } = self.metadata.referred(file)? else { return None };
            known.or_else(|| {
                let known = self.ir.source_file(self.metadata.string(directory), self.metadata.string(name));
                self.metadata.entries[file as usize - 1] = Entry::File { name, directory, known };
                known
            })
        })
    }

    pub(super) fn line_of_function(&mut self, node: u64) -> Option<SourceLine> {
        let scope = node.checked_add(1)?;
        let &Entry::Scope { line, .. } = self.metadata.referred(scope)? else { return None };
        self.line_in(scope, line, 0)
    }
}

fn entry<'t>(mut record: Record, references: &mut Vec<u64>) -> Result<Entry<'t>> {
    Ok(match record.code {
        OLD_STRING => Entry::String(text(record.operands).into()),
        VALUE => record.take().map(|[_type, value]| Entry::Value(value))?,
        TUPLE | DISTINCT_TUPLE => {
            references.extend_from_slice(record.operands);
            Entry::Tuple(references.len() - record.operands.len()..references.len())
        }
        FILE => record.take().map(|[_, name, directory]| Entry::File { name, directory, known: None })?,
        SUBPROGRAM => record.take().map(|[_, _scope, _name, _symbol, file, line]| Entry::Scope { file, line })?,
        LEXICAL_BLOCK | LEXICAL_BLOCK_FILE => record.take().map(|[_, _scope, file]| Entry::Scope { file, line: 0 })?,
        _ => Entry::Other,
    })
}
