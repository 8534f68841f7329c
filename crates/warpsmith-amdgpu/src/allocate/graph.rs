//! The control flow along which registers live.

use std::ops::Range;

use crate::mir::{Bank, Code, Op, When};

/// Blocks are numbered by their labels.
pub(super) struct Graph {
    points: Vec<Range<u32>>,
    /// The wave's for the scalar bank, and the lanes' for the vector bank.
    edges: [Edges; 2],
}

struct Edges {
    /// Where each block's predecessors start in `preds`.
    starts: Vec<u32>,
    preds: Vec<u32>,
}

impl Edges {
    /// From pairs of a block and a predecessor.
    fn new(mut pairs: Vec<(u32, u32)>, blocks: usize) -> Self {
        pairs.sort_unstable();
        let mut starts = vec![0; blocks + 1];
        pairs.iter().for_each(|&(to, _)| starts[to as usize + 1] += 1);
        (0..blocks).for_each(|block| starts[block + 1] += starts[block]);
        Self { starts, preds: pairs.iter().map(|&(_, from)| from).collect() }
    }
}

impl Graph {
    pub fn of(code: &Code) -> Self {
        let (mut points, mut of_wave) = (vec![0..0; code.label_count()], Vec::new());
        let mut block = None;
        for (point, inst) in code.insts.iter().enumerate() {
            match (inst.op, block) {
                (Op::Label(label), _) => {
                    if let Some(from) = block.replace(label.0) {
                        points[from as usize].end = point as u32 + 1;
                        let falls_through =
                            !matches!(code.insts[point - 1].op, Op::Branch(When::Always, _) | Op::Return);
                        of_wave.extend(falls_through.then_some((label.0, from)));
                    }
                    points[label.0 as usize] = point as u32 + 1..code.insts.len() as u32 + 1;
                }
                (Op::Branch(_, target), Some(from)) => of_wave.push((target.0, from)),
                _ => {}
            }
        }
        let of_lanes = code.lane_edges.iter().map(|&(from, to)| (to.0, from.0)).collect();
        Self { edges: [of_wave, of_lanes].map(|pairs| Edges::new(pairs, points.len())), points }
    }

    pub fn block_count(&self) -> usize {
        self.points.len()
    }

    /// From the gap behind the block's label to the one behind its last instruction.
    #[inline]
    pub fn points(&self, block: u32) -> Range<u32> {
        self.points[block as usize].clone()
    }

    #[inline]
    pub fn preds(&self, block: u32, bank: Bank) -> &[u32] {
        let Edges { starts, preds } = &self.edges[usize::from(bank != Bank::Scalar)];
        &preds[starts[block as usize] as usize..starts[block as usize + 1] as usize]
    }
}
