//! Parses a pattern: fixed text, `{{regular expressions}}`, `[[string blocks]]` and `[[#numeric blocks]]`.

use std::sync::Arc;

use super::{Capture, Origin, Pattern, Substitution};
use crate::Options;
use crate::cursor::{Cursor, Fault, is_blank};
use crate::directive::{Directive, Kind};
use crate::numeric::{Block, Expression, Format};
use crate::regex::{self, Anchor, ByteSet, Node};
use crate::source::Source;
use crate::variables::{self, Declarations};

/// FileCheck spells a back-reference with one digit.
const MAX_BACK_REFERENCE: usize = 9;

/// What the patterns of one check file share.
pub struct Context<'a> {
    pub options: &'a Options,
    pub declarations: Declarations,
}

impl Pattern {
    pub fn parse(
        directive: Directive,
        source: &Arc<Source>,
        origin: Origin,
        context: &mut Context,
    ) -> Result<Self, Fault> {
        let Directive { prefix, kind, is_literal, mut body, .. } = directive;
        let Context { options, declarations } = context;
        if !(options.strict_whitespace && options.match_full_lines) {
            body = body.skip_blanks().trim_end();
        }
        let pattern = Pattern {
            kind,
            prefix: prefix.into(),
            source: source.clone(),
            at: body.at,
            origin,
            is_literal,
            ignores_case: options.ignore_case,
            nodes: Vec::new(),
            substitutions: Vec::new(),
            captures: Vec::new(),
            spelling: Vec::new(),
        };
        let mut parser = Parser { pattern, declarations, groups: 0 };
        let has_blocks = fixed_length(body.rest()) < body.rest().len();
        let fills_line = options.match_full_lines && kind != Kind::Not;
        match (kind, body.is_empty()) {
            (Kind::EndOfInput, _) => {}
            (Kind::Empty, true) => parser.empty_line(),
            (Kind::Empty, false) => {
                return Err(body.fault(format!("found non-empty check string for empty check with prefix '{prefix}:'")));
            }
            (_, true) => return Err(body.fault(format!("found empty check string with prefix '{prefix}:'"))),
            // FileCheck lets a literal pattern match part of a line even under `--match-full-lines`.
            _ if is_literal || !(has_blocks || fills_line) => {
                parser.pattern.nodes.push(Node::Text(body.rest().into()));
                parser.pattern.spelling = body.rest().into();
            }
            _ if fills_line => parser.full_line(body, options.strict_whitespace)?,
            _ => parser.pieces(body)?,
        }
        if kind == Kind::Label && parser.has_variables() {
            return Err(Fault::new(directive.at, format!("found '{prefix}-LABEL:' with variable definition or use")));
        }
        Ok(parser.pattern)
    }
}

/// How much of `text` comes before the first block. Of three opening brackets, the first is fixed text.
fn fixed_length(text: &[u8]) -> usize {
    let opens_block = |rest: &[u8]| rest.starts_with(b"{{") || (rest.starts_with(b"[[") && !rest.starts_with(b"[[["));
    (0..text.len()).find(|&offset| opens_block(&text[offset..])).unwrap_or(text.len())
}

/// Takes the inside of the `[[block]]` at the cursor, in which brackets nest and backslashes escape.
fn take_block<'a>(text: &mut Cursor<'a>) -> Result<Cursor<'a>, Fault> {
    let (start, mut depth) = (text.take(2), 0);
    loop {
        let inside = text.since(start.at + 2);
        if depth == 0 && text.eat("]]") {
            return Ok(inside);
        }
        match text.byte().ok_or_else(|| start.fault("Invalid substitution block, no ]] found"))? {
            b'\\' => _ = text.byte(),
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' => {
                return Err(Fault {
                    exit_status: 1,
                    ..Fault::new(text.at - 1, "missing closing \"]\" for regex variable")
                });
            }
            _ => {}
        }
    }
}

struct Parser<'a> {
    pattern: Pattern,
    declarations: &'a mut Declarations,
    groups: usize,
}

impl Parser<'_> {
    /// A label may define a number, though nothing else.
    fn has_variables(&self) -> bool {
        !self.pattern.substitutions.is_empty() || self.pattern.captures.iter().any(|capture| capture.format.is_none())
    }

    fn line(&self) -> Option<usize> {
        match self.pattern.origin {
            Origin::Line(line) => Some(line),
            Origin::Flag(_) => None,
        }
    }

    fn push(&mut self, node: Node, spelling: &str) {
        self.pattern.nodes.push(node);
        self.pattern.spelling.extend(spelling.bytes());
    }

    fn empty_line(&mut self) {
        self.push(Node::Text(b"\n".into()), "(\n");
        self.push(Node::Anchor(Anchor::LineEnd), "$)");
    }

    fn full_line(&mut self, body: Cursor, is_strict: bool) -> Result<(), Fault> {
        let margin = |parser: &mut Self| {
            if !is_strict {
                parser.push(Node::Repeat { node: Box::new(Node::Set(ByteSet::of(b' '))), min: 0, max: None }, " *");
            }
        };
        self.push(Node::Anchor(Anchor::LineStart), "^");
        margin(self);
        self.pieces(body)?;
        margin(self);
        self.push(Node::Anchor(Anchor::LineEnd), "$");
        Ok(())
    }

    fn pieces(&mut self, mut text: Cursor) -> Result<(), Fault> {
        while !text.is_empty() {
            let start = text;
            if let length @ 1.. = fixed_length(text.rest()) {
                self.fixed(text.take(length).rest());
            } else if text.eat("{{") {
                let inside = text.take_through("}}");
                let inside = inside.ok_or_else(|| start.fault("found start of regex string with no end '}}'"))?;
                // A bar anywhere further on makes FileCheck add a group, which shifts the numbers of later ones.
                self.regex(inside, start.rest().contains(&b'|'))?;
            } else {
                let mut inside = take_block(&mut text)?;
                if inside.eat("#") { self.numeric_block(inside) } else { self.string_block(inside) }?;
            }
        }
        Ok(())
    }

    fn fixed(&mut self, text: &[u8]) {
        self.pattern.nodes.push(Node::Text(text.into()));
        for &byte in text {
            if b"()^$|*+?.[]\\{}".contains(&byte) {
                self.pattern.spelling.push(b'\\');
            }
            self.pattern.spelling.push(byte);
        }
    }

    /// Parses a regular expression, whose errors belong at `at`.
    fn branches(&mut self, text: Cursor, at: usize) -> Result<Vec<Vec<Node>>, Fault> {
        self.pattern.spelling.extend(text.rest());
        let parsed = regex::parse(text, self.pattern.ignores_case, &mut self.groups);
        parsed.map_err(|problem| Fault::new(at, format!("invalid regex: {problem}")))
    }

    fn group(&mut self, inside: impl FnOnce(&mut Self) -> Result<Vec<Vec<Node>>, Fault>) -> Result<usize, Fault> {
        self.groups += 1;
        let number = self.groups;
        self.pattern.spelling.push(b'(');
        let branches = inside(self)?;
        self.push(Node::Group { number, branches }, ")");
        Ok(number)
    }

    fn regex(&mut self, text: Cursor, is_group: bool) -> Result<(), Fault> {
        if is_group {
            return self.group(|parser| parser.branches(text, text.at)).map(drop);
        }
        let branches = self.branches(text, text.at)?;
        self.pattern.nodes.extend(branches.into_iter().flatten());
        Ok(())
    }

    fn hole(&mut self, text: Cursor, number: Option<(Expression, Format)>) -> Node {
        self.pattern.substitutions.push(Substitution { text: text.lossy().into_owned(), at: text.at, number });
        Node::Hole(self.pattern.substitutions.len() - 1)
    }

    fn string_block(&mut self, block: Cursor) -> Result<(), Fault> {
        let mut text = block;
        let mut head = text.take_while(|byte| byte != b':');
        let is_definition = text.eat(":");
        if let Some(blank) = head.rest().iter().position(|&byte| is_blank(byte)) {
            return Err(Fault::new(head.at + blank, "unexpected whitespace"));
        }
        let mut after_name = block;
        let name = variables::name(&mut after_name)?;
        head.at = after_name.at;
        if is_definition {
            block.require(head.is_empty() && !name.starts_with('@'), "invalid name in string variable definition")?;
            self.declarations.define_string(&name, block.at)?;
            let group =
                self.group(|parser| if text.is_empty() { Ok(Vec::new()) } else { parser.branches(text, text.at) })?;
            self.pattern.captures.retain(|earlier| earlier.name != name);
            self.pattern.captures.push(Capture { name, group, format: None });
            return Ok(());
        }
        let node = if name.starts_with('@') {
            let expression = Expression::parse_line_offset(block, self.line(), self.declarations)?;
            self.hole(block, Some((expression, Format::default())))
        } else {
            block.require(head.is_empty(), "invalid name in string variable use")?;
            self.string_use(block, &name)?
        };
        self.pattern.nodes.push(node);
        Ok(())
    }

    fn string_use(&mut self, block: Cursor, name: &str) -> Result<Node, Fault> {
        let own = self.pattern.captures.iter().find(|capture| capture.name == name && capture.format.is_none());
        let Some(&Capture { group, .. }) = own else { return Ok(self.hole(block, None)) };
        block.require(group <= MAX_BACK_REFERENCE, "Can't back-reference more than 9 variables")?;
        self.pattern.spelling.extend(format!("\\{group}").bytes());
        Ok(Node::BackReference(group))
    }

    fn numeric_block(&mut self, block: Cursor) -> Result<(), Fault> {
        let Block { format, defines, expression } = Block::parse(block, self.line(), self.declarations)?;
        let inside = |parser: &mut Self| match expression {
            Some(expression) => Ok(vec![vec![parser.hole(block, Some((expression, format)))]]),
            None => {
                let wildcard = format.wildcard();
                parser.branches(Cursor::new(wildcard.as_bytes(), 0..wildcard.len()), block.at)
            }
        };
        if let Some(name) = defines {
            let group = self.group(inside)?;
            self.pattern.captures.push(Capture { name, group, format: Some(format) });
        } else {
            let branches = inside(self)?;
            self.pattern.nodes.extend(branches.into_iter().flatten());
        }
        Ok(())
    }
}
