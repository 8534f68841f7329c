//! Numbers in a row, with the greatest of a range and an addition to a range in logarithmic time.

use std::ops::Range;

/// A complete binary tree whose root is at 1.
pub(super) struct Peaks {
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// To all the numbers below.
    added: i32,
    /// Without what is added further up.
    peak: i32,
}

impl Peaks {
    pub fn new(numbers: &[i32]) -> Self {
        let leaves = numbers.len().next_power_of_two();
        let mut nodes = vec![Node::default(); 2 * leaves];
        nodes[leaves..].iter_mut().zip(numbers).for_each(|(node, &number)| node.peak = number);
        (1..leaves).rev().for_each(|node| nodes[node].peak = nodes[2 * node].peak.max(nodes[2 * node + 1].peak));
        Self { nodes }
    }

    /// `None` for an empty range.
    pub fn peak(&self, range: &Range<u32>) -> Option<i32> {
        self.peak_below(1, 0..self.nodes.len() as u32 / 2, range)
    }

    pub fn add(&mut self, range: &Range<u32>, amount: i32) {
        self.add_below(1, 0..self.nodes.len() as u32 / 2, range, amount);
    }

    fn peak_below(&self, node: usize, own: Range<u32>, range: &Range<u32>) -> Option<i32> {
        let Some([left, right]) = halves(&own, range) else {
            return range.contains(&own.start).then_some(self.nodes[node].peak);
        };
        let peak = self.peak_below(2 * node, left, range).max(self.peak_below(2 * node + 1, right, range));
        peak.map(|peak| peak + self.nodes[node].added)
    }

    fn add_below(&mut self, node: usize, own: Range<u32>, range: &Range<u32>, amount: i32) {
        if let Some([left, right]) = halves(&own, range) {
            self.add_below(2 * node, left, range, amount);
            self.add_below(2 * node + 1, right, range, amount);
            let peak = self.nodes[2 * node].peak.max(self.nodes[2 * node + 1].peak);
            self.nodes[node].peak = peak + self.nodes[node].added;
        } else if range.contains(&own.start) {
            self.nodes[node].added += amount;
            self.nodes[node].peak += amount;
        }
    }
}

/// Of a node's own range, if the other starts or ends inside it.
fn halves(own: &Range<u32>, other: &Range<u32>) -> Option<[Range<u32>; 2]> {
    let (inside, middle) = (own.start + 1..own.end, own.start.midpoint(own.end));
    (inside.contains(&other.start) || inside.contains(&other.end)).then_some([own.start..middle, middle..own.end])
}

#[test]
fn agrees_with_a_plain_row() {
    let mut row = [3, -1, 4, 1, -5, 9, 2];
    let mut peaks = Peaks::new(&row);
    for (start, end) in (0..=7).flat_map(|start| (start..=7).map(move |end| (start, end))) {
        assert_eq!(peaks.peak(&(start as u32..end as u32)), row[start..end].iter().copied().max());
        let amount = (3 * start + end) as i32 % 5 - 2;
        peaks.add(&(start as u32..end as u32), amount);
        row[start..end].iter_mut().for_each(|number| *number += amount);
    }
}
