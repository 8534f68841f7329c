//! A function's body: its blocks, and what is attached to its instructions.
//!
//! An instruction's source line comes after it, and its metadata after all instructions. So a body's records are
//! decoded before the first is looked at.

use warpsmith_ir::{Block, Loc, Result, SourceLine, Symbol, bail, ensure};

use super::instructions::PHI;
use super::stream::{Record, Records};
use super::{Reader, block};
use crate::lower::{Attachments, Metadata};
use crate::types::Ty;

const DECLARE_BLOCKS: u32 = 1;
const SAME_LOCATION: u32 = 33;
const LOCATION: u32 = 35;
const OPERAND_BUNDLE: u32 = 55;
/// From the users of a block's address to the last kind of debug record.
const FIRST_NOTE: u32 = 60;
const LAST_NOTE: u32 = 66;

/// The kind of `!dbg`.
const DEBUG: u64 = 0;

#[derive(Default)]
pub struct Locals {
    /// Each is made when it is first named.
    blocks: Vec<Option<Block>>,
    /// The number of the block that is open, or else of the next.
    current: usize,
    is_open: bool,
    latest_line: Option<SourceLine>,
}

fn is_instruction(record: &Record) -> bool {
    !matches!(record.code, DECLARE_BLOCKS | SAME_LOCATION | LOCATION | OPERAND_BUNDLE | FIRST_NOTE..=LAST_NOTE)
}

impl Reader<'_, '_> {
    pub(super) fn body(&mut self, symbol: Symbol) -> Result<()> {
        let (body, loc) = (self.bodies[&symbol], self.ir.b.loc);
        self.with_block(body, |this, records| {
            let (entry, params) = this.ir.begin_body(symbol)?;
            this.values.entries.reserve(params.len() + records.len());
            params.into_iter().try_for_each(|param| this.define(param))?;
            this.begin_blocks(entry, records)?;
            this.each_block(records, block::CONSTANTS, Self::constants)?;
            this.each_block(records, block::METADATA, Self::metadata_block)?;
            this.ir.b.loc = loc;
            match records.blocks(block::ATTACHMENTS).next() {
                Some(attached) => {
                    this.with_block(attached, |this, attached| this.statements(symbol, records, attached))
                }
                None => this.statements(symbol, records, &Records::default()),
            }
        })?;
        self.ir.module.decls.lines.mark(body.extent().end, None);
        ensure!(
            self.locals.current == self.locals.blocks.len(),
            self.ir.b.loc,
            "the body ends before its last block does"
        );
        self.check_all_defined()?;
        self.ir.finish_body()
    }

    fn begin_blocks(&mut self, entry: Block, records: &Records) -> Result<()> {
        let count = records.iter().next().filter(|it| it.code == DECLARE_BLOCKS).map_or(0, |mut it| it.next_or_zero());
        ensure!((1..records.len() as u64).contains(&count), self.ir.b.loc, "the body cannot have {count} blocks");
        let mut blocks = std::mem::take(&mut self.locals.blocks);
        blocks.clear();
        blocks.resize(count as usize, None);
        blocks[0] = Some(entry);
        self.locals = Locals { blocks, is_open: true, ..Locals::default() };
        Ok(())
    }

    #[inline]
    pub(super) fn block(&mut self, number: u64) -> Result<Block> {
        match usize::try_from(number).ok().and_then(|number| self.locals.blocks.get_mut(number)) {
            Some(block) => Ok(*block.get_or_insert_with(|| self.ir.b.create_block())),
            None => bail!(self.ir.b.loc, "the body has no block {number}"),
        }
    }

    /// Each of `attached` is pairs of a kind and a node. Those of an instruction start with its number, and are in order.
    fn statements(&mut self, symbol: Symbol, records: &Records, attached: &Records) -> Result<()> {
        let is_of_function = |record: &Record| record.operands.len().is_multiple_of(2);
        for pair in attached.iter().filter(is_of_function).flat_map(|record| record.operands.as_chunks().0) {
            self.describe_function(symbol, pair)?;
        }
        let attached = attached.iter().filter(|record| !is_of_function(record));
        let mut attached = attached.filter_map(|record| record.operands.split_first()).peekable();
        let (mut records, mut count) = (records.iter().peekable(), 0);
        while let Some(record) = records.next() {
            if !is_instruction(&record) {
                continue;
            }
            self.ir.b.loc = record.loc;
            if self.ir.wants_lines() {
                self.mark_line(record.loc, records.peek());
            }
            let mut attachments = Attachments::default();
            if let Some((_, pairs)) = attached.next_if(|&(&number, _)| number == count) {
                for pair in pairs.as_chunks().0 {
                    self.attachment(pair)?.map_or(Ok(()), |(kind, node)| self.attach(kind, node, &mut attachments))?;
                }
            }
            self.statement(record, &attachments)?;
            count += 1;
        }
        Ok(())
    }

    fn describe_function(&mut self, symbol: Symbol, pair: &[u64; 2]) -> Result<()> {
        if pair[0] == DEBUG && self.ir.wants_lines() {
            let (loc, line) = (self.ir.b.loc, self.line_of_function(pair[1]));
            self.ir.module.decls.lines.mark(loc, line);
            self.ir.module.decls.lines.mark(Loc(loc.0 + 1), None);
        }
        self.attachment(pair)?.map_or(Ok(()), |(kind, node)| self.attach_to_function(kind, node, symbol))
    }

    #[inline]
    fn mark_line(&mut self, loc: Loc, next: Option<&Record>) {
        let line = match next {
            Some(&Record { code: LOCATION, operands: &[line, column, scope, ..], .. }) => {
                self.locals.latest_line = self.line_in(scope, line, column);
                self.locals.latest_line
            }
            Some(Record { code: SAME_LOCATION, .. }) => self.locals.latest_line,
            _ => None,
        };
        self.ir.module.decls.lines.mark(loc, line);
    }

    #[inline(always)]
    fn statement(&mut self, mut record: Record, attachments: &Attachments) -> Result<()> {
        if !self.locals.is_open {
            let block = self.block(self.locals.current as u64)?;
            self.ir.begin_block(block);
            self.locals.is_open = true;
        }
        self.ir.begin_instruction(record.loc, record.code == PHI)?;
        match self.instruction(&mut record, attachments)? {
            Some(value) if !matches!(value.ty, Ty::Void) => self.define(value)?,
            Some(_) => {}
            None => {
                self.terminator(&mut record)?;
                let block = self.ir.b.block();
                self.ir.b.set_unroll(block, attachments.unroll);
                (self.locals.is_open, self.locals.current) = (false, self.locals.current + 1);
            }
        }
        self.ir.spend(0)
    }
}
