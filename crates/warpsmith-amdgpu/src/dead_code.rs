//! Removes the machine instructions whose results a pattern took in, in one walk backwards.

use warpsmith_amdisa::opcodes::{V_ADD_CO_U32, V_ADD_U32};
use warpsmith_amdisa::{Flags, Gpu};

use crate::mir::{Bits, Code, Op, Reg, Regs, When};

pub(crate) fn remove(code: &mut Code, gpu: Gpu) {
    let mut reads = vec![0u32; code.register_count()];
    code.insts.iter().for_each(|inst| inst.each_read(|register, _| reads[register.index()] += 1));
    // Whether the next instruction that looks at them needs them.
    let (mut scc, mut vcc) = (false, false);
    let mut is_dead = vec![false; code.insts.len()];
    for (inst, is_dead) in code.insts.iter_mut().zip(&mut is_dead).rev() {
        let is_read = |carry: Regs| if carry.first.is_virtual() { reads[carry.first.index()] > 0 } else { vcc };
        if inst.op == Op::Machine(V_ADD_CO_U32) && !is_read(inst.defs[1]) && V_ADD_U32.exists(gpu) {
            (inst.op, inst.defs[1]) = (Op::Machine(V_ADD_U32), Regs::NONE);
        }
        let flags = match inst.op {
            Op::Machine(opcode) => opcode.info().flags,
            Op::Branch(When::Scc(_), _) => Flags::READS_SCC,
            _ => Flags::empty(),
        };
        let mut is_needed = !inst.bits.contains(Bits::PURE) || (scc && flags.contains(Flags::WRITES_SCC));
        let is_vcc = |register: Reg| Regs::VCC.indices().contains(&register.index());
        let mut writes_vcc = false;
        inst.each_written(|register, _| match register.is_virtual() {
            true => is_needed |= reads[register.index()] > 0,
            false if is_vcc(register) && inst.op != Op::Copy => (is_needed, writes_vcc) = (is_needed || vcc, true),
            false => (is_needed, writes_vcc) = (true, writes_vcc || is_vcc(register)),
        });
        if is_needed {
            scc = flags.contains(Flags::READS_SCC) || (scc && !flags.contains(Flags::WRITES_SCC));
            vcc = (vcc && !writes_vcc) || (reads[Regs::VCC.indices()] != [0; 2] && inst.reads(Regs::VCC));
        } else {
            inst.each_read(|register, _| reads[register.index()] -= 1);
            *is_dead = true;
        }
    }
    let mut is_dead = is_dead.into_iter();
    code.insts.retain(|_| is_dead.next() == Some(false));
}
