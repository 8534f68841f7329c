//! Turns copies, spills, calls and returns into machine instructions.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Flags, Gpu, Opcode, Type as Data, Unit};

use crate::Options;
use crate::abi::{Start, Usage, call, reserved};
use crate::access::Address;
use crate::mir::{Bank, Bits, Code, HIGH_FROM_LOW, Inst, Op, Operand, Regs, Traffic};
use crate::registers::Frame;

pub(super) struct Lowering<'a> {
    pub gpu: Gpu,
    pub frame: &'a Frame,
    pub is_kernel: bool,
    pub out: Vec<Inst>,
}

pub(crate) fn lower(code: &mut Code, options: &Options, frame: &Frame, start: Option<&Start>, usage: Usage) {
    let out = Vec::with_capacity(code.insts.len());
    let mut lowering = Lowering { gpu: options.gpu, frame, is_kernel: start.is_some(), out };
    lowering.out.push(code.insts[0]);
    match start {
        Some(start) => lowering.start_kernel(start, usage, options.is_hsa),
        None => lowering.save_lanes(),
    }
    let needs_m0 = |inst: &Inst| matches!(inst.op, Op::Machine(opcode) if opcode.info().unit == Unit::Lds && !opcode.info().has(Flags::READS_M0));
    let keeps_m0 = options.gpu.has(Features::LDS_NEEDS_M0) && code.insts.iter().any(needs_m0);
    let mut is_m0_open = false;
    for inst in &code.insts[1..] {
        // The local data share checks addresses against `m0`, which assembly may change, in a callee too.
        if keeps_m0 {
            if needs_m0(inst) && !std::mem::replace(&mut is_m0_open, true) {
                lowering.copy(Regs::M0, Operand::ONES);
            }
            is_m0_open &= !matches!(inst.op, Op::Label(_) | Op::Assembly(_) | Op::Call) && inst.defs[0] != Regs::M0;
        }
        let first = lowering.out.len();
        match inst.op {
            Op::Copy if inst.args[0] == inst.defs[0].into() => continue,
            Op::Copy => lowering.copy(inst.defs[0], inst.args[0]),
            Op::FrameSize => lowering.copy(inst.defs[0], Operand::word(frame.bytes)),
            Op::Define => {}
            Op::Keep => {
                let last = lowering
                    .out
                    .last()
                    .and_then(|last| if let Op::Assembly(index) = last.op { Some(index) } else { None });
                if let (Some(index), Ok(operand)) = (last, usize::try_from(inst.offset)) {
                    code.assembly[index as usize].operands[operand] = inst.args[0];
                }
            }
            Op::Spill => lowering.spill(inst.offset as u32, inst.args[0].regs().expect("only registers are spilled")),
            Op::Reload => lowering.reload(inst.offset as u32, inst.defs[0]),
            Op::Call => lowering.call(inst),
            Op::Return => lowering.leave(),
            Op::Machine(V_PK_ADD_F32 | V_PK_MUL_F32 | V_PK_FMA_F32) => lowering.out.push(with_whole_pairs(*inst)),
            Op::Machine(V_FMA_F32) => lowering.out.push(accumulating(options.gpu, *inst).unwrap_or(*inst)),
            _ => lowering.out.push(*inst),
        }
        if let Some(lowered) = lowering.out.get_mut(first) {
            lowered.loc = inst.loc;
        }
    }
    code.insts = lowering.out;
}

/// The short form of a multiply-add whose result takes the place of its addend.
fn accumulating(gpu: Gpu, mut fma: Inst) -> Option<Inst> {
    let [a, b, addend, _] = fma.args;
    let (a, b) = if b.is_in(Bank::Vector) { (a, b) } else { (b, a) };
    let fits = addend == fma.defs[0].into() && b.is_in(Bank::Vector) && fma.neg | fma.abs == 0;
    (fma.op, fma.args) = (Op::Machine(V_FMAC_F32), [a, b, Operand::None, addend]);
    (fits && Bits::PURE.contains(fma.bits) && V_FMAC_F32.exists(gpu)).then_some(fma)
}

/// Widens each operand that serves both results to the aligned pair that holds it.
fn with_whole_pairs(mut inst: Inst) -> Inst {
    for (index, arg) in inst.args.iter_mut().enumerate() {
        match arg {
            Operand::Regs(regs) if regs.len == 1 => {
                inst.select |= if regs.first.0 % 2 == 1 { 1 << index } else { HIGH_FROM_LOW << index };
                (regs.first.0, regs.len) = (regs.first.0 & !1, 2);
            }
            Operand::Constant(_) => inst.select |= HIGH_FROM_LOW << index,
            _ => {}
        }
    }
    inst
}

impl Lowering<'_> {
    pub fn emit(&mut self, opcode: Opcode, result: Regs, args: &[Operand]) {
        self.out.push(Inst::machine(opcode, &[result], args));
    }

    /// Of one register.
    pub fn copy(&mut self, to: Regs, from: Operand) {
        let opcode = match (to.bank, from.regs().map(|from| from.bank)) {
            _ if from == to.into() => return,
            (Bank::Scalar, Some(Bank::Vector)) => V_READFIRSTLANE_B32,
            (Bank::Scalar, _) => S_MOV_B32,
            (Bank::Vector, Some(Bank::Accumulator)) => V_ACCVGPR_READ_B32,
            (Bank::Vector, _) => V_MOV_B32,
            (Bank::Accumulator, _) => V_ACCVGPR_WRITE_B32,
        };
        match self.as_pair(opcode, to, from) {
            Some(pair) => *self.out.last_mut().expect("it moved the low word") = pair,
            None => self.emit(opcode, to, &[from]),
        }
    }

    /// The move of 64 bits that does the work of the last instruction and this one.
    fn as_pair(&self, opcode: Opcode, to: Regs, from: Operand) -> Option<Inst> {
        let wide = [(S_MOV_B32, S_MOV_B64), (V_MOV_B32, V_MOV_B64)].into_iter().find(|pair| pair.0 == opcode)?.1;
        let last = self
            .out
            .last()
            .filter(|last| last.op == Op::Machine(opcode) && wide.exists(self.gpu) && last.offset == 0)?;
        let joined = |low: Regs, high: Regs| {
            (low.first.0.is_multiple_of(2) && low.at(1) == high.first).then_some(Regs { len: 2, ..low })
        };
        let source = match (last.args[0], from) {
            _ if last.bits.contains(Bits::DPP) => return None,
            (Operand::Regs(low), Operand::Regs(high)) => joined(low, high)?.into(),
            (Operand::Constant([low, _]), Operand::Constant([high, _])) => Operand::Constant([low, high]),
            _ => return None,
        };
        let is_free =
            source.constant().is_none_or(|bits| warpsmith_amdisa::Operand::inline(self.gpu, Data::B64, bits).is_some());
        Some(Inst::machine(wide, &[joined(last.defs[0], to)?], &[source])).filter(|_| is_free)
    }

    /// What [`reserved::FRAME`] counts for so many bytes of each lane.
    pub fn frame_units(&self, bytes: u32) -> Operand {
        Operand::word(bytes << reserved::frame_shift(self.gpu))
    }

    fn call(&mut self, call: &Inst) {
        let ([target, _, above_stack, _], frame, size) =
            (call.args, reserved::FRAME, self.frame_units(self.frame.bytes));
        let (is_dynamic, moves_frame) = (above_stack != Operand::None, !self.is_kernel && self.frame.bytes > 0);
        if is_dynamic || self.is_kernel {
            self.copy(frame, if is_dynamic { above_stack } else { size });
        } else if moves_frame {
            self.emit(S_ADD_I32, frame, &[frame.into(), size]);
        }
        self.out.push(Inst::bare(Op::Wait(Traffic::LOADS | Traffic::LOCAL)));
        self.emit(S_SWAPPC_B64, call::RETURN_ADDRESS, &[target]);
        if is_dynamic && !self.is_kernel {
            let spare = Regs::physical(Bank::Vector, call::ARGUMENT_REGISTERS, 1);
            self.emit(S_SUB_I32, frame, &[frame.into(), self.frame_units(call.offset as u32)]);
            self.out.extend(Address::private(self.gpu, Operand::None, Some(frame), 0).loads(spare, 4));
            self.copy(frame, spare.into());
        } else if moves_frame {
            self.emit(S_SUB_I32, frame, &[frame.into(), size]);
        }
    }

    fn leave(&mut self) {
        if self.is_kernel {
            return self.emit(S_ENDPGM, Regs::NONE, &[]);
        }
        self.restore_lanes();
        self.out.push(Inst::bare(Op::Wait(Traffic::LOADS | Traffic::LOCAL)));
        self.emit(S_SETPC_B64, Regs::NONE, &[call::RETURN_ADDRESS.into()]);
    }
}
