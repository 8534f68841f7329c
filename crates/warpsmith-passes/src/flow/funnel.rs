//! Leads several edges through one new block.

use warpsmith_ir::{Block, Builder, Function, IntCond, Op, Type, Value, ValueList};

/// Sends each edge through a new block, which passes it on to its old target. If the targets differ, the edges must
/// have different sources. Calls for [`Function::sort_blocks`].
pub(crate) fn funnel(func: &mut Function, edges: &[(Block, Block)]) {
    let mut targets: Vec<Block> = edges.iter().map(|&(_, target)| target).collect();
    targets.sort_unstable();
    targets.dedup();
    let neck = func.create_block();
    func.insert_block(neck, Some(targets[0]));
    let mut b = Builder::at_end(func, neck);
    b.loc = b.func.loc(b.terminator(edges[0].0));
    edges.iter().for_each(|&(source, target)| b.redirect(source, target, neck));

    let selector = (targets.len() > 1).then(|| {
        let number = |&(_, target): &(Block, Block)| targets.partition_point(|&other| other < target) as u32;
        let numbers: ValueList = edges.iter().map(|edge| b.literal(Type::I32, number(edge))).collect();
        merge(&mut b, neck, &numbers)
    });
    for (number, &target) in targets.iter().enumerate() {
        let position = |source| b.preds(target).iter().position(|&pred| pred == source);
        let positions: Vec<_> = edges.iter().map(|&(source, to)| position(source).filter(|_| to == target)).collect();
        for phi in b.phis(target).collect::<ValueList>() {
            let (mut args, undef) = (b.copy_args(phi), b.func.undef(b.func.ty(phi)));
            let incoming: ValueList = positions.iter().map(|position| position.map_or(undef, |it| args[it])).collect();
            args.push(merge(&mut b, neck, &incoming));
            b.set_args(phi, &args);
        }
        match selector.filter(|_| number + 1 < targets.len()) {
            Some(selector) => {
                let (is_chosen, rest) = (b.icmp(IntCond::Eq, selector, number as u32), b.create_block());
                b.insert_block(rest, Some(targets[0]));
                b.terminate(Op::Branch, &[is_chosen], &[target, rest]);
                b.move_to_end(rest);
            }
            None => b.terminate(Op::Jump, &[], &[target]),
        }
    }
}

fn merge(b: &mut Builder, block: Block, values: &[Value]) -> Value {
    if values.iter().all(|&value| value == values[0]) {
        return values[0];
    }
    let phi = b.phi(block, b.ty(values[0]));
    b.set_args(phi, values);
    phi
}
