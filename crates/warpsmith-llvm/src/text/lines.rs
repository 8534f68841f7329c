//! Source lines, from `!dbg`. As in LLVM, debug information that makes no sense is dropped, and is no error.

use memchr::{memchr, memmem};
use rustc_hash::FxHashMap;
use warpsmith_ir::{FileId, Loc, SourceLine};

use super::Parser;
use super::cursor::{Cursor, unescape};
use crate::lower::source_line;

#[derive(Default)]
pub struct Lines {
    /// The number of the current instruction's `!dbg` node.
    pub attached: Option<u32>,
    /// That of the instruction before.
    marked: Option<u32>,
    locations: FxHashMap<u32, Option<SourceLine>>,
    /// Of the scopes, and of the files themselves.
    files: FxHashMap<u32, Option<FileId>>,
}

/// What matters in a `!DILocation`, a scope or a `!DIFile`.
#[derive(Default)]
struct Fields<'t> {
    line: u64,
    column: u64,
    scope: Option<u32>,
    file: Option<u32>,
    filename: Option<&'t [u8]>,
    directory: &'t [u8],
}

impl<'t> Parser<'t, '_> {
    /// Gives the instruction that starts at `loc`, and has just been read, its line.
    #[inline(always)]
    pub(super) fn mark_line(&mut self, loc: Loc) {
        let node = self.lines.attached.take();
        if node != self.lines.marked && self.ir.wants_lines() {
            self.lines.marked = node;
            let line = node.and_then(|node| self.location(node));
            self.ir.module.decls.lines.mark(loc, line);
        }
    }

    /// The same for an instruction that could not be read to its end.
    #[cold]
    pub(super) fn mark_line_of_error(&mut self, loc: Loc) {
        const DEBUG: &[u8] = b"!dbg !";
        let mut cursor = self.cursor.at(loc);
        let line = &cursor.rest()[..memchr(b'\n', cursor.rest()).unwrap_or(cursor.rest().len())];
        self.lines.attached = memmem::find(line, DEBUG).and_then(|start| cursor.numeric_name(start + DEBUG.len()));
        self.mark_line(loc);
    }

    #[inline(never)]
    fn location(&mut self, node: u32) -> Option<SourceLine> {
        if let Some(&known) = self.lines.locations.get(&node) {
            return known;
        }
        // A function's node has a file of its own.
        let Fields { line, column, scope, file, .. } = self.fields(node).unwrap_or_default();
        let location = source_line(line, column, || self.file(file.or(scope)?, true));
        if self.lines.locations.is_empty() {
            self.lines.locations.reserve(self.metadata_nodes.len());
        }
        self.lines.locations.insert(node, location);
        location
    }

    fn file(&mut self, node: u32, may_be_scope: bool) -> Option<FileId> {
        if let Some(&known) = self.lines.files.get(&node) {
            return known;
        }
        let file = match self.fields(node).unwrap_or_default() {
            Fields { filename: Some(name), directory, .. } => {
                self.ir.source_file(&unescape(directory), &unescape(name))
            }
            Fields { file: Some(file), .. } if may_be_scope => self.file(file, false),
            _ => None,
        };
        self.lines.files.insert(node, file);
        file
    }

    fn fields(&self, node: u32) -> Option<Fields<'t>> {
        let mut cursor = self.cursor.at(*self.metadata_nodes.get(&node.into())?);
        cursor.name(1).ok().filter(|_| cursor.eat(b'('))?;
        let mut fields = Fields::default();
        while !cursor.eat(b')') {
            let key = cursor.word();
            cursor.expect(b':').ok()?;
            match (key, cursor.peek()) {
                (b"line", _) => fields.line = cursor.unsigned().ok()?,
                (b"column", _) => fields.column = cursor.unsigned().ok()?,
                (b"scope", b'!') => fields.scope = Some(cursor.numeric_name(1)?),
                (b"file", b'!') => fields.file = Some(cursor.numeric_name(1)?),
                (b"filename", _) => fields.filename = Some(cursor.raw_string().ok()?),
                (b"directory", _) => fields.directory = cursor.raw_string().ok()?,
                _ => skip_field(&mut cursor)?,
            }
            cursor.eat(b',');
        }
        Some(fields)
    }
}

fn skip_field(cursor: &mut Cursor) -> Option<()> {
    loop {
        match cursor.peek() {
            b',' | b')' => return Some(()),
            b'"' => _ = cursor.raw_string().ok()?,
            b'(' | b'{' => cursor.skip_group().ok()?,
            b'!' | b'|' => cursor.advance(1),
            _ => _ = cursor.word().first()?,
        }
    }
}
