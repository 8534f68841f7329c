//! The control flow along which the registers of one bank live.

use std::ops::Range;

use crate::mir::{Bank, Code, Op, When};

/// Blocks are numbered by their labels.
pub(super) struct Graph {
    points: Vec<Range<u32>>,
    /// Where each block's predecessors start in `preds`.
    starts: Vec<u32>,
    preds: Vec<u32>,
}

impl Graph {
    /// The wave's edges for the scalar bank, and the lanes' for the vector bank.
    pub fn of(code: &Code, bank: Bank) -> Self {
        let (mut points, mut edges) = (vec![0..0; code.label_count()], Vec::new());
        let (mut block, mut falls_through) = (None, false);
        for (inst, point) in code.insts.iter().zip(0..) {
            match (inst.op, block) {
                (Op::Label(label), _) => {
                    edges.extend(block.replace(label.0).filter(|_| falls_through).map(|from| (label.0, from)));
                    points[label.0 as usize].start = point + 1;
                }
                (Op::Branch(_, target), Some(from)) => edges.push((target.0, from)),
                _ => {}
            }
            falls_through = !matches!(inst.op, Op::Branch(When::Always, _) | Op::Return);
            block.inspect(|&block| points[block as usize].end = point + 2);
        }
        if bank != Bank::Scalar {
            edges = code.lane_edges.iter().map(|&(from, to)| (to.0, from.0)).collect();
        }
        edges.sort_unstable();
        let starts =
            (0..=points.len() as u32).map(|block| edges.partition_point(|&(to, _)| to < block) as u32).collect();
        Self { points, starts, preds: edges.iter().map(|&(_, from)| from).collect() }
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
    pub fn preds(&self, block: u32) -> &[u32] {
        &self.preds[self.starts[block as usize] as usize..self.starts[block as usize + 1] as usize]
    }
}
