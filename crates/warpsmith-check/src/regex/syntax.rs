//! Parses a regular expression. The errors are worded as FileCheck words them.

use super::{Anchor, ByteSet, Node};
use crate::cursor::Cursor;

const MAX_REPEATS: usize = 255;
const MAX_DEPTH: usize = 200;
const UNBALANCED: &str = "parentheses not balanced";
const NOTHING_TO_REPEAT: &str = "repetition-operator operand invalid";
const BAD_COUNT: &str = "invalid repetition count(s)";

type Parsed<T> = Result<T, &'static str>;

/// Gives the alternatives. `groups` counts the groups of the whole pattern, of which `text` is a part.
pub fn parse(text: Cursor, ignores_case: bool, groups: &mut usize) -> Parsed<Vec<Vec<Node>>> {
    let mut parser = Parser { text, ignores_case, earlier_groups: *groups, groups, open: Vec::new() };
    let branches = parser.branches()?;
    if parser.text.is_empty() { Ok(branches) } else { Err(UNBALANCED) }
}

struct Parser<'a> {
    text: Cursor<'a>,
    ignores_case: bool,
    earlier_groups: usize,
    groups: &'a mut usize,
    open: Vec<usize>,
}

impl Parser<'_> {
    fn branches(&mut self) -> Parsed<Vec<Vec<Node>>> {
        let mut branches = vec![self.sequence()?];
        while self.text.eat("|") {
            branches.push(self.sequence()?);
        }
        Ok(branches)
    }

    fn sequence(&mut self) -> Parsed<Vec<Node>> {
        let mut nodes = Vec::new();
        while !matches!(self.text.peek(), None | Some(b'|' | b')')) {
            let atom = self.atom()?;
            match (self.repeated(atom)?, nodes.last_mut()) {
                (Node::Text(more), Some(Node::Text(text))) => text.extend(more),
                (node, _) => nodes.push(node),
            }
        }
        match self.text.peek() {
            _ if !nodes.is_empty() => Ok(nodes),
            Some(b')') if self.open.is_empty() => Err(UNBALANCED),
            _ => Err("empty (sub)expression"),
        }
    }

    fn at_repetition(&self) -> bool {
        matches!(self.text.rest(), [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn atom(&mut self) -> Parsed<Node> {
        if self.at_repetition() {
            return Err(NOTHING_TO_REPEAT);
        }
        Ok(match self.text.byte().ok_or(UNBALANCED)? {
            b'(' => self.group()?,
            b'^' if self.at_repetition() => return Err(NOTHING_TO_REPEAT),
            b'^' => Node::Anchor(Anchor::LineStart),
            b'$' => Node::Anchor(Anchor::LineEnd),
            b'.' => Node::Set(ByteSet::default().others()),
            b'[' if self.text.eat("[:<:]]") => Node::Anchor(Anchor::WordStart),
            b'[' if self.text.eat("[:>:]]") => Node::Anchor(Anchor::WordEnd),
            b'[' => Node::Set(ByteSet::parse(&mut self.text, self.ignores_case)?),
            b'\\' => match self.text.byte().ok_or("trailing backslash (\\)")? {
                digit @ b'1'..=b'9' => self.back_reference(usize::from(digit - b'0'))?,
                byte => Node::Text(vec![byte]),
            },
            byte => Node::Text(vec![byte]),
        })
    }

    fn group(&mut self) -> Parsed<Node> {
        self.text.peek().ok_or(UNBALANCED)?;
        *self.groups += 1;
        let number = *self.groups;
        self.open.push(number);
        if self.open.len() > MAX_DEPTH {
            return Err("parentheses nested too deeply");
        }
        let branches = if self.text.starts_with(")") { vec![Vec::new()] } else { self.branches()? };
        self.open.pop();
        if self.text.eat(")") { Ok(Node::Group { number, branches }) } else { Err(UNBALANCED) }
    }

    /// FileCheck validates the number within this part, and then counts from the start of the whole pattern.
    fn back_reference(&self, number: usize) -> Parsed<Node> {
        let own = self.earlier_groups + number;
        let is_closed = own <= *self.groups && !self.open.contains(&own);
        if is_closed { Ok(Node::BackReference(number)) } else { Err("invalid backreference number") }
    }

    fn repeated(&mut self, node: Node) -> Parsed<Node> {
        if !self.at_repetition() {
            return Ok(node);
        }
        let (min, max) = match self.text.byte() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        Ok(Node::Repeat { node: Box::new(node), min, max })
    }

    fn bounds(&mut self) -> Parsed<(usize, Option<usize>)> {
        let count = |text: &mut Cursor| text.decimal().filter(|&count| count <= MAX_REPEATS).ok_or(BAD_COUNT);
        let min = count(&mut self.text)?;
        let max = match (self.text.eat(","), self.text.peek()) {
            (true, Some(b'0'..=b'9')) => Some(count(&mut self.text)?),
            (true, _) => None,
            (false, _) => Some(min),
        };
        let junk = self.text.take_through("}").ok_or("braces not balanced")?;
        if junk.is_empty() && max.is_none_or(|max| min <= max) { Ok((min, max)) } else { Err(BAD_COUNT) }
    }
}
