//! Guesses which text a pattern that was not found was meant to match.

use memchr::memchr;
use rapidfuzz::distance::levenshtein::{Args, BatchComparator};

use super::Pattern;
use crate::cursor::is_blank;

/// How far into the text the guess may lie, and how long a pattern may be to get one.
const REACH: usize = 4096;
/// A guess costs 1 for each line skipped, and this for each edit that it needs.
const EDIT_COST: usize = 100;
const MAX_COST: usize = 50 * EDIT_COST;

impl Pattern {
    /// An offset in `text`, unless nothing is close or the closest is the start, which has been pointed at already.
    pub fn closest(&self, text: &[u8]) -> Option<usize> {
        let length = Some(self.spelling.len()).filter(|&length| length <= REACH)?;
        let comparator = BatchComparator::new(self.spelling.iter().copied());
        let (mut best, mut best_cost, mut lines) = (None, MAX_COST, 0);
        for (offset, &byte) in text.iter().enumerate().take(REACH) {
            lines += usize::from(byte == b'\n');
            let Some(allowance) = best_cost.checked_sub(lines + 1) else { break };
            if is_blank(byte) {
                continue;
            }
            let window = &text[offset..text.len().min(offset + length)];
            let window = &window[..memchr(b'\n', window).unwrap_or(window.len())];
            let limit = Args::default().score_cutoff(allowance / EDIT_COST);
            if let Some(edits) = comparator.distance_with_args(window.iter().copied(), &limit) {
                (best, best_cost) = (Some(offset), edits * EDIT_COST + lines);
            }
        }
        best.filter(|&offset| offset > 0)
    }
}
