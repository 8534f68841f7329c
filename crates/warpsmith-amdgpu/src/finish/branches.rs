//! Removes the branches that the order of the blocks makes needless, and lengthens those that cannot reach.

use warpsmith_amdisa::{Flags, Gpu, Unit};
use warpsmith_ir::{Declarations, Result};

use crate::mir::{Code, Inst, Label, Op, When};
use crate::output;

/// It is cheaper to run so many instructions for no lane than to branch over them.
const MOST_IDLE: usize = 6;
/// A branch reaches 2^15 words. The rest leaves room for the branches that grow in the same round.
const REACH: u32 = (1 << 17) - 8;

pub(crate) fn tidy_branches(code: &mut Code) {
    thread(code);
    // Dropping labels brings more branches next to their targets.
    if shorten(code) {
        shorten(code);
    }
}

/// Leads a branch to an empty block on to where that leads.
fn thread(code: &mut Code) {
    let (mut targets, mut next): (Vec<Label>, _) = ((0..code.label_count() as u32).map(Label).collect(), None);
    for inst in code.insts.iter().rev() {
        next = match inst.op {
            Op::Label(label) => Some(*next.get_or_insert(label)).inspect(|&target| targets[label.0 as usize] = target),
            Op::Branch(When::Always, target) => Some(targets[target.0 as usize]),
            _ => None,
        };
    }
    for inst in &mut code.insts {
        if let Op::Branch(_, target) = &mut inst.op {
            *target = targets[target.0 as usize];
        }
    }
}

/// Tells whether any branch is left.
fn shorten(code: &mut Code) -> bool {
    let mut uses = vec![0u32; code.label_count()];
    for inst in &code.insts {
        if let Op::Branch(_, target) = inst.op {
            uses[target.0 as usize] += 1;
        }
    }
    let (mut kept, mut is_reachable) = (0, true);
    for index in 0..code.insts.len() {
        let op = code.insts[index].op;
        match op {
            Op::Label(label) => {
                is_reachable |= uses[label.0 as usize] > 0;
                kept = arrive(&mut code.insts[..kept], label, &mut uses[label.0 as usize]);
                if uses[label.0 as usize] == 0 {
                    continue;
                }
            }
            Op::Branch(_, target) if !is_reachable => uses[target.0 as usize] -= 1,
            _ => {}
        }
        if is_reachable {
            code.insts[kept] = code.insts[index];
            kept += 1;
            is_reachable = !matches!(op, Op::Branch(When::Always, _));
        }
    }
    code.insts.truncate(kept);
    uses.iter().any(|&count| count > 0)
}

/// Drops the branches to `label` that the end of `insts` can do without, and gives the new length.
fn arrive(insts: &mut [Inst], label: Label, uses: &mut u32) -> usize {
    let mut len = insts.len();
    loop {
        let idle = insts[..len].iter().rev().take(MOST_IDLE).take_while(|inst| is_harmless(inst)).count();
        match insts[..len] {
            [.., Inst { op: Op::Branch(_, target), .. }] if target == label => {}
            [.., Inst { op: Op::Branch(when, target), .. }, Inst { op: Op::Branch(When::Always, other), .. }]
                if let Some(negated) = when.negated().filter(|_| target == label) =>
            {
                insts[len - 2].op = Op::Branch(negated, other);
            }
            _ if len > idle && insts[len - idle - 1].op == Op::Branch(When::Lanes(false), label) => {
                insts.copy_within(len - idle..len, len - idle - 1);
            }
            _ => return len,
        }
        (len, *uses) = (len - 1, *uses - 1);
    }
}

/// Whether it does no harm without an active lane. What a skipped block writes to scalar registers is either unused or
/// merged under `exec`.
fn is_harmless(inst: &Inst) -> bool {
    let Op::Machine(opcode) = inst.op else { return false };
    let unusual = Flags::EFFECT | Flags::JUMPS | Flags::CROSS_LANE | Flags::MATRIX | Flags::WRITES_EXEC | Flags::GDS;
    let writes_exec = inst.defs[0].overlaps(crate::mir::Regs::EXEC);
    matches!(opcode.info().unit, Unit::Scalar | Unit::Vector | Unit::Lds) && !opcode.info().has(unusual) && !writes_exec
}

pub(crate) fn relax_branches(code: &mut Code, decls: &Declarations, gpu: Gpu) -> Result<()> {
    const LONGEST_INST: usize = 24;
    if code.insts.len() * LONGEST_INST < REACH as usize && code.assembly.is_empty() {
        return Ok(());
    }
    let mut sizes =
        code.insts.iter().map(|inst| output::size_of(code, decls, gpu, inst)).collect::<Result<Vec<u32>>>()?;
    loop {
        let (mut places, mut end) = (vec![0; code.label_count()], 0);
        for (inst, size) in code.insts.iter().zip(&sizes) {
            if let Op::Label(label) = inst.op {
                places[label.0 as usize] = end;
            }
            end += size;
        }
        let (old, mut place) = (std::mem::take(&mut code.insts), 0);
        let count = old.len();
        let mut has_grown = false;
        for (inst, size) in old.into_iter().zip(std::mem::replace(&mut sizes, Vec::with_capacity(count))) {
            match inst.op {
                Op::Branch(when, target) if places[target.0 as usize].abs_diff(place) > REACH => {
                    let around = when.negated().map(|when| (when, code.new_label(0)));
                    let ops = [
                        around.map(|(when, label)| Op::Branch(when, label)),
                        Some(Op::FarJump(target)),
                        around.map(|it| Op::Label(it.1)),
                    ];
                    for inst in ops.into_iter().flatten().map(Inst::bare) {
                        sizes.push(output::size_of(code, decls, gpu, &inst)?);
                        code.insts.push(inst);
                    }
                    has_grown = true;
                }
                _ => {
                    sizes.push(size);
                    code.insts.push(inst);
                }
            }
            place += size;
        }
        if !has_grown {
            return Ok(());
        }
    }
}
