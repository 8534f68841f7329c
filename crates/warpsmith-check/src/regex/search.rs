//! Runs a program by backtracking that never tries a step at the same position twice.
//!
//! That bounds the work by the program's size times the text's. With back-references a step is tried once for each
//! placement of the groups, which has no such bound, so every search also has a budget.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};
use rustc_hash::FxHashMap;

use super::program::{Program, Step};
use super::{Anchor, Match, Query, TooComplex};

const BASE_BUDGET: usize = 50_000_000;
const BUDGET_PER_BYTE: usize = 256;
/// The most records that a search may hold at once, beside those that a plain repeat needs for each byte.
const MAX_RECORDS: usize = 4_000_000;
const RECORDS_PER_BYTE: usize = 2;
/// Comparing this many bytes costs as much as a step.
const BYTES_PER_STEP: usize = 256;
const UNSET: usize = usize::MAX;

pub fn find(program: &Program, query: &Query, text: &[u8]) -> Result<Option<Match>, TooComplex> {
    let required = if query.ignores_case { &[] } else { program.required_text() };
    let (finder, is_within_a_line) = (memmem::Finder::new(required), !program.can_match_newline());
    let (mut search, mut from) = (Search::new(program, text, query.ignores_case), 0);
    while let Some(hit) = text.get(from..).and_then(|rest| finder.find(rest)).map(|offset| from + offset) {
        let mut starts = from..=text.len();
        if is_within_a_line {
            let line_start = memrchr(b'\n', &text[from..hit]).map_or(from, |newline| from + newline + 1);
            starts = line_start..=memchr(b'\n', &text[hit..]).map_or(text.len(), |newline| hit + newline);
        }
        from = starts.end() + 1;
        search.forget();
        for start in starts {
            let Some((end, placement)) = search.longest_from(start)? else { continue };
            let bounds = match search.placements.get(placement) {
                Some(bounds) => bounds.clone(),
                None if query.needs_groups => search.divide(start..end)?,
                None => Vec::new(),
            };
            return Ok(Some(Match { span: start..end, bounds }));
        }
    }
    Ok(None)
}

#[derive(Clone, Copy)]
struct State {
    step: usize,
    position: usize,
    /// An index into [`Search::placements`].
    placement: usize,
}

/// A way to go on that has not been tried: from `step` at each of `positions`, the last one first.
struct Choice {
    step: usize,
    positions: Range<usize>,
    placement: usize,
}

struct Search<'a> {
    program: &'a Program<'a>,
    text: &'a [u8],
    ignores_case: bool,
    has_back_references: bool,
    budget: usize,
    choices: Vec<Choice>,
    /// By step, placement and run of 64 positions, a bit for each position that has been tried.
    tried: FxHashMap<(usize, usize, usize), u64>,
    /// The groups' bounds on the paths taken so far. They are kept only for back-references.
    placements: Vec<Vec<usize>>,
    placement_numbers: FxHashMap<Vec<usize>, usize>,
}

impl<'a> Search<'a> {
    fn new(program: &'a Program<'a>, text: &'a [u8], ignores_case: bool) -> Self {
        let has_back_references = program.steps.iter().any(|step| matches!(step, Step::BackReference(_)));
        Self {
            program,
            text,
            ignores_case,
            has_back_references,
            budget: BASE_BUDGET + BUDGET_PER_BYTE * text.len(),
            choices: Vec::new(),
            tried: FxHashMap::default(),
            placements: if has_back_references { vec![vec![UNSET; program.bound_count]] } else { Vec::new() },
            placement_numbers: FxHashMap::default(),
        }
    }

    fn forget(&mut self) {
        // Clearing costs as much as a table's capacity, so one long line must not leave a large one behind.
        const KEPT_CAPACITY: usize = 256;
        self.tried.clear();
        self.tried.shrink_to(KEPT_CAPACITY);
        self.placements.truncate(1);
        self.placement_numbers.clear();
        self.placement_numbers.shrink_to(KEPT_CAPACITY);
    }

    fn records(&self) -> usize {
        self.tried.len() + self.choices.len() + self.placements.len() * self.program.bound_count
    }

    /// The end of the longest match, and its placement. What earlier starts have tried is known to lead nowhere.
    fn longest_from(&mut self, start: usize) -> Result<Option<(usize, usize)>, TooComplex> {
        if self.records() > MAX_RECORDS / 4 {
            self.forget();
        }
        let mut longest = None;
        self.explore(0..self.program.steps.len(), start, |end, placement| {
            if longest.is_none_or(|(known, _)| end > known) {
                longest = Some((end, placement));
            }
        })?;
        Ok(longest)
    }

    /// Places the groups as POSIX does: from left to right, each term takes all that the later ones can spare.
    fn divide(&mut self, span: Range<usize>) -> Result<Vec<usize>, TooComplex> {
        let program = self.program;
        let (mut bounds, mut position, mut ends) = (vec![UNSET; program.bound_count], span.start, Vec::new());
        for term in &program.terms {
            if let [Step::Save(bound)] = program.steps[term.clone()] {
                bounds[bound] = position;
                continue;
            }
            self.forget();
            ends.clear();
            self.explore(term.clone(), position, |end, _| ends.push(end))?;
            ends.sort_unstable();
            let mut is_settled = false;
            while !is_settled && let Some(end) = ends.pop() {
                position = end;
                is_settled = ends.is_empty();
                if !is_settled {
                    self.explore(term.end..program.steps.len(), end, |last, _| is_settled |= last == span.end)?;
                }
            }
        }
        Ok(bounds)
    }

    /// Follows every untried path through `steps`, greedy ones first, and reports where each comes out.
    fn explore(
        &mut self,
        steps: Range<usize>,
        start: usize,
        mut arrive: impl FnMut(usize, usize),
    ) -> Result<(), TooComplex> {
        let mut state = Some(State { step: steps.start, position: start, placement: 0 });
        while let Some(current) = state.or_else(|| self.backtrack()) {
            let has_room = self.records() <= MAX_RECORDS + RECORDS_PER_BYTE * self.text.len();
            self.budget = self.budget.checked_sub(1).filter(|_| has_room).ok_or(TooComplex)?;
            state = if current.step == steps.end {
                arrive(current.position, current.placement);
                None
            } else {
                self.advance(current)
            };
        }
        Ok(())
    }

    fn backtrack(&mut self) -> Option<State> {
        loop {
            let choice = self.choices.last_mut()?;
            if let Some(position) = choice.positions.next_back() {
                return Some(State { step: choice.step, position, placement: choice.placement });
            }
            self.choices.pop();
        }
    }

    /// `None` if the path ends here.
    fn advance(&mut self, state: State) -> Option<State> {
        let State { step, position, placement } = state;
        let rest = &self.text[position..];
        let length = match self.program.steps[step] {
            Step::Text(text) => self.prefix_length(rest, text, self.ignores_case),
            Step::Set(set) => set.contains(*rest.first()?).then_some(1),
            Step::Anchor(anchor) => holds(anchor, position.checked_sub(1).map(|it| self.text[it]), rest).then_some(0),
            Step::Run(set) => {
                let mut end = position;
                while self.is_new(step, end, placement) {
                    end += 1;
                    if !self.text.get(end - 1).is_some_and(|&byte| set.contains(byte)) {
                        break;
                    }
                }
                self.choices.push(Choice { step: step + 1, positions: position..end, placement });
                None
            }
            Step::Fork(other) => self.is_new(step, position, placement).then(|| {
                self.choices.push(Choice { step: other, positions: position..position + 1, placement });
                0
            }),
            Step::Jump(target) => return Some(State { step: target, ..state }),
            Step::Save(bound) if self.has_back_references => {
                return Some(State { step: step + 1, position, placement: self.place(placement, bound, position) });
            }
            Step::Save(_) => Some(0),
            // Case counts here even when it does not elsewhere, as in FileCheck.
            Step::BackReference(group) => {
                let bounds = self.placements[placement].get(2 * group..2 * group + 2)?;
                let earlier = self.text.get(bounds[0]..bounds[1])?;
                self.prefix_length(rest, earlier, false)
            }
        };
        Some(State { step: step + 1, position: position + length?, placement })
    }

    /// The length of `prefix`, if `text` starts with it.
    fn prefix_length(&mut self, text: &[u8], prefix: &[u8], ignores_case: bool) -> Option<usize> {
        let start = text.get(..prefix.len())?;
        self.budget = self.budget.saturating_sub(prefix.len() / BYTES_PER_STEP);
        (if ignores_case { start.eq_ignore_ascii_case(prefix) } else { start == prefix }).then_some(prefix.len())
    }

    fn is_new(&mut self, step: usize, position: usize, placement: usize) -> bool {
        let (word, bit) = (self.tried.entry((step, placement, position / 64)).or_default(), 1 << (position % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    /// The number of the placement that differs from `old` in one bound.
    fn place(&mut self, old: usize, bound: usize, position: usize) -> usize {
        let mut bounds = self.placements[old].clone();
        bounds[bound] = position;
        self.budget = self.budget.saturating_sub(bounds.len());
        *self.placement_numbers.entry(bounds).or_insert_with_key(|bounds| {
            self.placements.push(bounds.clone());
            self.placements.len() - 1
        })
    }
}

fn holds(anchor: Anchor, before: Option<u8>, rest: &[u8]) -> bool {
    let after = rest.first().copied();
    let is_word = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match anchor {
        Anchor::LineStart => matches!(before, None | Some(b'\n')),
        Anchor::LineEnd => matches!(after, None | Some(b'\n')),
        Anchor::WordStart => !is_word(before) && is_word(after),
        Anchor::WordEnd => is_word(before) && !is_word(after),
    }
}
