//! Removes the machine instructions whose results a pattern took in, in one walk backwards.

use warpsmith_amdisa::Flags;

use crate::mir::{Bits, Code, Inst, Op, Regs, When};

pub(crate) fn remove(code: &mut Code) {
    let mut reads = vec![0u32; code.register_count()];
    for regs in code.insts.iter().flat_map(Inst::sources) {
        reads[regs.indices()].iter_mut().for_each(|count| *count += 1);
    }
    // Whether the next instruction that looks at them needs them.
    let (mut scc, mut vcc) = (false, false);
    let mut kept = code.insts.len();
    for index in (0..code.insts.len()).rev() {
        let inst = code.insts[index];
        let flags = match inst.op {
            Op::Machine(opcode) => opcode.info().flags,
            Op::Branch(When::Scc(_), _) => Flags::READS_SCC,
            _ => Flags::empty(),
        };
        let is_read = |regs: Regs| match regs.first {
            first if first.is_virtual() => reads[regs.indices()].iter().any(|&count| count > 0),
            first => vcc || first != Regs::VCC.first || inst.op == Op::Copy,
        };
        if inst.bits.contains(Bits::PURE) && !inst.results().any(is_read) && !(scc && flags.contains(Flags::WRITES_SCC))
        {
            inst.sources().for_each(|regs| reads[regs.indices()].iter_mut().for_each(|count| *count -= 1));
            continue;
        }
        let is_vcc = |regs: Regs| regs.overlaps(Regs::VCC);
        scc = flags.contains(Flags::READS_SCC) || (scc && !flags.contains(Flags::WRITES_SCC));
        vcc = inst.sources().any(is_vcc) || (vcc && !inst.results().any(is_vcc));
        kept -= 1;
        code.insts[kept] = inst;
    }
    code.insts.drain(..kept);
}
