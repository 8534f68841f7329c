//! Turns a switch into a chain of branches, with one link for each target.

use warpsmith_ir::{Block, Builder, Function, IntCond, Op, Value, ValueList};

/// Also leaves no branch whose two targets are the same.
pub fn expand_switches(func: &mut Function) {
    for block in func.blocks().collect::<Vec<_>>() {
        let last = func.terminator(block);
        match *func.succs(block) {
            [first, ref rest @ ..] if rest.iter().all(|&other| other == first) => func.fold_to_jump(block, first),
            _ if func[last].op == Op::Switch => chain(func, block, last),
            _ => {}
        }
    }
    func.sort_blocks();
}

fn chain(func: &mut Function, block: Block, switch: Value) {
    let (args, targets) = (func.copy_args(switch), func.succs(block).to_vec());
    let mut cases: Vec<(Block, Value)> = targets.iter().copied().zip(args.iter().copied()).skip(1).collect();
    cases.retain(|&(target, _)| target != targets[0]);
    cases.sort_by_key(|&(target, _)| target);
    let (mut link, after) = (func.create_block(), func.next_block(block));
    func.insert_block(link, after);
    func.fold_to_jump(block, link);
    func.connect(block, &[link]);
    let mut b = Builder::at_end(func, link);
    b.loc = b.func.loc(switch);
    let mut groups = cases.chunk_by(|a, b| a.0 == b.0).peekable();
    while let Some(group) = groups.next() {
        let tests: ValueList = group.iter().map(|&(_, case)| b.icmp(IntCond::Eq, args[0], case)).collect();
        let is_taken = tests.into_iter().reduce(|any, test| b.or(any, test)).expect("a group has a case");
        link = targets[0];
        if groups.peek().is_some() {
            link = b.create_block();
            b.insert_block(link, after);
        }
        for target in [group[0].0, link] {
            repeat_incoming(&mut b, target, block);
        }
        b.terminate(Op::Branch, &[is_taken], &[group[0].0, link]);
        b.move_to_end(link);
    }
}

/// Gives the phis of `target` one more operand, the one that they take from `pred`.
fn repeat_incoming(func: &mut Function, target: Block, pred: Block) {
    let Some(position) = func.preds(target).iter().position(|&other| other == pred) else { return };
    for phi in func.phis(target).collect::<ValueList>() {
        let mut args = func.copy_args(phi);
        args.push(args[position]);
        func.set_args(phi, &args);
    }
}
