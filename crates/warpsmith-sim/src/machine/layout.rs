//! Orders blocks so that lanes which have parted meet again.
//!
//! The scheduler runs the lanes at the lowest address first. That joins them at the earliest point if each block
//! comes after its predecessors, back edges aside, and each loop comes whole before its exits: a weak topological
//! order (Bourdoncle, 1993). It exists for irreducible flow too. Results never depend on it, since barriers and
//! exchanges wait for their lanes, but speed and the active mask do.

use super::code::{Inst, Label};

/// Loops nested deeper than this keep the order that the search found them in, which bounds the time.
const MAX_NESTING: u32 = 64;

/// Joins the blocks that the first one reaches, and turns their labels into indices.
pub fn flatten(mut blocks: Vec<Vec<Inst>>) -> Vec<Inst> {
    let targets = |block: &mut Vec<Inst>| -> Vec<usize> {
        block.iter_mut().flat_map(|inst| inst.op.targets_mut()).map(|label| label.0 as usize).collect()
    };
    let successors: Vec<_> = blocks.iter_mut().map(targets).collect();
    let mut starts = vec![Label(0); blocks.len()];
    let mut code = Vec::with_capacity(blocks.iter().map(Vec::len).sum());
    for block in order(&successors) {
        starts[block] = Label(code.len() as u32);
        code.append(&mut blocks[block]);
    }
    for label in code.iter_mut().flat_map(|inst| inst.op.targets_mut()) {
        *label = starts[label.0 as usize];
    }
    code
}

/// Each strongly connected component gives its first block, and then the components of its other blocks.
fn order(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut search = Search { successors, rank: vec![UNSEEN; successors.len()] };
    let mut pending: Vec<_> = search.components(&[0]).into_iter().map(|component| (component, 0)).collect();
    let mut order = Vec::new();
    while let Some((component, nesting)) = pending.pop() {
        if nesting == MAX_NESTING {
            order.extend(component);
            continue;
        }
        order.push(component[0]);
        component[1..].iter().for_each(|&block| search.rank[block] = UNSEEN);
        pending.extend(search.components(&component[1..]).into_iter().map(|inner| (inner, nesting + 1)));
    }
    order
}

const UNSEEN: usize = usize::MAX;
const ASSIGNED: usize = usize::MAX - 1;

/// Gabow's path-based search, without recursion.
struct Search<'a> {
    successors: &'a [Vec<usize>],
    /// A block's place on the stack of open blocks, if it is on it.
    rank: Vec<usize>,
}

impl Search<'_> {
    /// The components of the unseen blocks that `roots` reach, each after those that it leads to.
    fn components(&mut self, roots: &[usize]) -> Vec<Vec<usize>> {
        let (mut found, mut open, mut boundaries) = (Vec::new(), Vec::new(), Vec::new());
        let mut path = vec![(None, roots.iter())];
        while let Some((block, edges)) = path.last_mut() {
            match (edges.next(), *block) {
                (Some(&next), _) if self.rank[next] == UNSEEN => {
                    self.rank[next] = open.len();
                    boundaries.push(open.len());
                    open.push(next);
                    path.push((Some(next), self.successors[next].iter()));
                }
                (Some(&next), _) => while boundaries.pop_if(|boundary| *boundary > self.rank[next]).is_some() {},
                (None, block) => {
                    path.pop();
                    if let Some(start) = block.and_then(|block| boundaries.pop_if(|start| *start == self.rank[block])) {
                        let component = open.split_off(start);
                        component.iter().for_each(|&block| self.rank[block] = ASSIGNED);
                        found.push(component);
                    }
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::order;

    #[test]
    fn a_loop_comes_whole_before_its_exit() {
        assert_eq!(order(&[vec![1], vec![3, 2], vec![], vec![4], vec![1]]), [0, 1, 3, 4, 2]);
        assert_eq!(order(&[vec![1], vec![2, 3], vec![], vec![4], vec![1]]), [0, 1, 3, 4, 2]);
    }

    #[test]
    fn a_loop_with_two_entries_comes_before_their_join_and_dead_blocks_are_left_out() {
        assert_eq!(order(&[vec![2, 3], vec![], vec![1, 3], vec![1, 2], vec![1]]), [0, 2, 3, 1]);
    }
}
