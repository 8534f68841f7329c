//! Turns a regular expression into the steps of a nondeterministic machine (Thompson, CACM 1968).

use std::ops::Range;

use super::{Anchor, ByteSet, Node, Query, TooComplex};

/// Counted repeats are written out, so nesting them multiplies their size.
const MAX_STEPS: usize = 200_000;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Text(&'a [u8]),
    Set(&'a ByteSet),
    /// Any number of bytes from the set.
    Run(&'a ByteSet),
    Anchor(Anchor),
    /// Goes on to the next step, and failing that to this one.
    Fork(usize),
    Jump(usize),
    /// Notes the position as the bound with this index: twice a group's number for its start, one more for its end.
    Save(usize),
    BackReference(usize),
}

#[derive(Default)]
pub struct Program<'a> {
    pub steps: Vec<Step<'a>>,
    /// The steps of each part that every match passes through, in order.
    pub terms: Vec<Range<usize>>,
    pub bound_count: usize,
    holes: &'a [Vec<u8>],
}

impl<'a> Program<'a> {
    pub fn compile(query: &Query<'a>) -> Result<Self, TooComplex> {
        let mut program = Self { holes: query.holes, ..Self::default() };
        program.add_terms(query.nodes)?;
        Ok(program)
    }

    /// The longest text that every match contains.
    pub fn required_text(&self) -> &'a [u8] {
        let texts = self.terms.iter().filter_map(|term| match self.steps[term.clone()] {
            [Step::Text(text)] => Some(text),
            _ => None,
        });
        texts.max_by_key(|text| text.len()).unwrap_or_default()
    }

    pub fn can_match_newline(&self) -> bool {
        self.steps.iter().any(|step| match step {
            Step::Text(text) => text.contains(&b'\n'),
            Step::Set(set) | Step::Run(set) => set.contains(b'\n'),
            _ => false,
        })
    }

    fn add_terms(&mut self, nodes: &'a [Node]) -> Result<(), TooComplex> {
        for node in nodes {
            let Node::Group { number, branches } = node else {
                self.add_term(|program| program.add(node))?;
                continue;
            };
            self.add_term(|program| program.save(2 * number))?;
            match branches.as_slice() {
                [only] => self.add_terms(only)?,
                _ => self.add_term(|program| program.add_branches(branches))?,
            }
            self.add_term(|program| program.save(2 * number + 1))?;
        }
        Ok(())
    }

    fn add_term(&mut self, add: impl FnOnce(&mut Self) -> Result<(), TooComplex>) -> Result<(), TooComplex> {
        let start = self.steps.len();
        add(self)?;
        self.terms.push(start..self.steps.len());
        Ok(())
    }

    fn push(&mut self, step: Step<'a>) -> Result<(), TooComplex> {
        self.steps.push(step);
        if self.steps.len() > MAX_STEPS { Err(TooComplex) } else { Ok(()) }
    }

    /// Leaves room for a step whose target is not known yet.
    fn reserve(&mut self) -> Result<usize, TooComplex> {
        self.push(Step::Jump(usize::MAX)).map(|()| self.steps.len() - 1)
    }

    fn save(&mut self, bound: usize) -> Result<(), TooComplex> {
        self.bound_count = self.bound_count.max(bound + 1);
        self.push(Step::Save(bound))
    }

    fn add(&mut self, node: &'a Node) -> Result<(), TooComplex> {
        match node {
            Node::Text(text) => self.push(Step::Text(text)),
            Node::Hole(index) => self.push(Step::Text(&self.holes[*index])),
            Node::Set(set) => self.push(Step::Set(set)),
            Node::Anchor(anchor) => self.push(Step::Anchor(*anchor)),
            Node::BackReference(number) => self.push(Step::BackReference(*number)),
            Node::Repeat { node, min, max } => self.add_repeat(node, *min, *max),
            Node::Group { number, branches } => {
                self.save(2 * number)?;
                self.add_branches(branches)?;
                self.save(2 * number + 1)
            }
        }
    }

    fn add_branches(&mut self, branches: &'a [Vec<Node>]) -> Result<(), TooComplex> {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in others {
            let fork = self.reserve()?;
            branch.iter().try_for_each(|node| self.add(node))?;
            exits.push(self.reserve()?);
            self.steps[fork] = Step::Fork(self.steps.len());
        }
        last.iter().try_for_each(|node| self.add(node))?;
        for exit in exits {
            self.steps[exit] = Step::Jump(self.steps.len());
        }
        Ok(())
    }

    fn add_repeat(&mut self, node: &'a Node, min: usize, max: Option<usize>) -> Result<(), TooComplex> {
        (0..min).try_for_each(|_| self.add(node))?;
        if let (Node::Set(set), None) = (node, max) {
            return self.push(Step::Run(set));
        }
        let mut forks = Vec::new();
        for _ in 0..max.map_or(1, |max| max - min) {
            forks.push(self.reserve()?);
            self.add(node)?;
        }
        if max.is_none() {
            self.push(Step::Jump(forks[0]))?;
        }
        for fork in forks {
            self.steps[fork] = Step::Fork(self.steps.len());
        }
        Ok(())
    }
}
