//! How many registers hold a value at each instruction, for a report.

use warpsmith_amdisa::Gpu;
use warpsmith_ir::Loc;

use super::graph::Graph;
use crate::mir::{Bank, Code, Op, Regs};

/// Needs allocated code. Gives the vector and the scalar registers that are live ahead of each instruction.
pub(crate) fn pressure(code: &Code, gpu: Gpu) -> Vec<(Loc, [u32; 2])> {
    let [vector, scalar] = [(Bank::Vector, 256), (Bank::Scalar, gpu.sgprs)].map(|(bank, size)| count(code, bank, size));
    let points = code.insts.iter().zip(vector.into_iter().zip(scalar));
    let real = points.filter(|(inst, _)| !matches!(inst.op, Op::Label(_) | Op::Define | Op::Keep));
    real.map(|(inst, live)| (inst.loc, live.into())).collect()
}

/// Walks each block backwards, and again whenever more is live at its end.
fn count(code: &Code, bank: Bank, size: u16) -> Vec<u32> {
    let (graph, mut counts) = (Graph::of(code), vec![0; code.insts.len()]);
    let numbers = |regs: Regs| regs.iter().filter_map(|it| it.number_in(bank)).filter(|&number| number < size);
    let place = |number: u16| (usize::from(number / 128), 1u128 << (number % 128));
    let mut at_ends = vec![[0u128; 2]; graph.block_count()];
    let (mut pending, mut is_pending): (Vec<u32>, _) = ((0..at_ends.len() as u32).collect(), vec![true; at_ends.len()]);
    while let Some(block) = pending.pop() {
        is_pending[block as usize] = false;
        let mut live = at_ends[block as usize];
        // The last point lies behind the last instruction.
        for point in graph.points(block).rev().skip(1).map(|point| point as usize) {
            let inst = &code.insts[point];
            inst.results().flat_map(numbers).map(place).for_each(|(word, bit)| live[word] &= !bit);
            inst.sources().flat_map(numbers).map(place).for_each(|(word, bit)| live[word] |= bit);
            counts[point] = live.iter().map(|word| word.count_ones()).sum();
        }
        for &pred in graph.preds(block, bank) {
            let at_end = &mut at_ends[pred as usize];
            let united = [0, 1].map(|word| at_end[word] | live[word]);
            if std::mem::replace(at_end, united) != united && !std::mem::replace(&mut is_pending[pred as usize], true) {
                pending.push(pred);
            }
        }
    }
    // No lane enters a block that only changes `exec`, and what is live behind it is live in it.
    let mut behind = 0;
    for (point, inst) in code.insts.iter().enumerate().skip(1).rev() {
        match inst.op {
            Op::Label(label) if graph.preds(label.0, bank).is_empty() => {
                counts[point..graph.points(label.0).end as usize - 1].fill(behind)
            }
            Op::Label(_) => behind = counts.get(point + 1).copied().unwrap_or(0),
            _ => {}
        }
    }
    counts
}
