//! Picks the lines of IR that a function's code comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use warpsmith_ir::{Function, Loc, Module, Symbol};

use super::IrLine;

pub(super) struct Input<'a> {
    module: &'a Module,
    bodies: BTreeMap<Symbol, &'a Function>,
    /// `None` for bitcode.
    text: Option<Text<'a>>,
}

struct Text<'a> {
    /// Each with its offset.
    lines: Vec<(u32, &'a [u8])>,
    /// The lines that start with `define`.
    definitions: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Excerpt {
    pub lines: Vec<IrLine>,
    /// By where each stretch of the input starts: where it ends, and its position in `lines`.
    stretches: BTreeMap<Loc, (Loc, usize)>,
}

impl Excerpt {
    pub fn position(&self, loc: Loc) -> Option<usize> {
        let (_, &(end, position)) = self.stretches.range(..=loc).next_back()?;
        (loc < end).then_some(position)
    }

    fn push(&mut self, stretch: Range<u32>, line: IrLine) {
        // Of several instructions from one place, the last does what was written there.
        self.stretches.insert(Loc(stretch.start), (Loc(stretch.end), self.lines.len()));
        self.lines.push(line);
    }
}

impl<'a> Input<'a> {
    pub fn new(module: &'a Module, source: &'a [u8]) -> Self {
        let bodies = module.functions.iter().map(|func| (func.symbol, func)).collect();
        Self { module, bodies, text: (!warpsmith_llvm::is_bitcode(source)).then(|| Text::new(source)) }
    }

    /// `named` are the places that the function's code comes from.
    pub fn excerpt(&self, symbol: Symbol, named: &BTreeSet<Loc>) -> Excerpt {
        match &self.text {
            Some(text) => self.quote(text, named),
            None => self.print(self.bodies[&symbol]),
        }
    }

    fn quote(&self, text: &Text, named: &BTreeSet<Loc>) -> Excerpt {
        let (mut excerpt, mut done) = (Excerpt::default(), 0);
        for line in named.iter().filter(|&&loc| loc != Loc::default()).filter_map(|&loc| text.line_at(loc)) {
            if line < done {
                continue;
            }
            let definition = text.definition_around(line);
            for index in definition.start.max(done)..definition.end {
                let (start, bytes) = text.lines[index];
                let (end, shown) = (start + bytes.len() as u32, String::from_utf8_lossy(bytes));
                let origin = self.module.decls.lines.place(Loc(end - 1)).filter(|_| shown.contains("!dbg"));
                let text = shown.trim_start_matches('\u{feff}').trim_end().into();
                excerpt.push(start..end, IrLine { number: index + 1, text, origin });
            }
            done = definition.end;
        }
        excerpt
    }

    fn print(&self, func: &Function) -> Excerpt {
        let (decls, mut excerpt) = (&self.module.decls, Excerpt::default());
        let mut push = |loc: Loc, text| {
            let line = IrLine { number: excerpt.lines.len() + 1, text, origin: decls.lines.place(loc) };
            excerpt.push(loc.0..loc.0 + 1, line);
        };
        for block in func.blocks() {
            push(Loc::default(), format!("{block}:"));
            for inst in func.phis(block).chain(func.body(block)) {
                push(func.loc(inst), format!("  {}", func.display_inst(decls, inst)));
            }
        }
        excerpt
    }
}

impl<'a> Text<'a> {
    fn new(source: &'a [u8]) -> Self {
        let with_offset =
            |next: &mut u32, line: &'a [u8]| Some((std::mem::replace(next, *next + line.len() as u32), line));
        let lines: Vec<_> = source.split_inclusive(|&byte| byte == b'\n').scan(0, with_offset).collect();
        let starts_definition = |line: &[u8]| {
            line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start().starts_with(b"define ")
        };
        Self { definitions: (0..lines.len()).filter(|&index| starts_definition(lines[index].1)).collect(), lines }
    }

    /// `None` beyond the input, where the libraries lie.
    fn line_at(&self, loc: Loc) -> Option<usize> {
        let index = self.lines.partition_point(|&(start, _)| start <= loc.0).checked_sub(1)?;
        let (start, bytes) = self.lines[index];
        (loc.0 < start + bytes.len() as u32).then_some(index)
    }

    fn definition_around(&self, line: usize) -> Range<usize> {
        let (before, after) = self.definitions.split_at(self.definitions.partition_point(|&start| start <= line));
        let mut rest = line..after.first().copied().unwrap_or(self.lines.len());
        let last = rest.find(|&index| self.lines[index].1.trim_ascii_start().starts_with(b"}"));
        before.last().copied().unwrap_or(line)..last.unwrap_or(line) + 1
    }
}
