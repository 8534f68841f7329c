//! Private memory whose size is only known as the function runs. Each lane has its own top of the stack.

use warpsmith_amdisa::opcodes::*;
use warpsmith_ir::{Op, Value};

use super::Selector;
use crate::abi::reserved;
use crate::access::Address;
use crate::mir::{self, Bank, Inst, Operand, Regs};

#[derive(Clone, Copy)]
pub(super) struct Stack {
    top: Regs,
    /// In a function that makes calls, the highest that any lane's top has been. A callee's frame starts there, at one
    /// address in all lanes.
    ceiling: Option<Regs>,
}

impl Stack {
    pub const NONE: Self = Self { top: Regs::NONE, ceiling: None };
}

impl Selector<'_> {
    /// Starts the stack behind the frame, if the function has one.
    pub(super) fn start_stack(&mut self) {
        let has = |is_wanted: fn(Op) -> bool| {
            self.func.mentions(is_wanted) && self.func.insts().any(|inst| is_wanted(self.func[inst].op))
        };
        if !has(|op| matches!(op, Op::Alloca(_) | Op::StackSave | Op::StackRestore)) {
            return;
        }
        let (has_calls, size) = (has(|op| matches!(op, Op::Call(_))), self.code.new_regs(Bank::Scalar, 1));
        self.push(Inst::new(mir::Op::FrameSize, &[size], &[]));
        let frame = if self.start.is_some() { Operand::ZERO } else { self.frame_address(0).into() };
        let end = self.binary(Bank::Scalar, Op::Add, size.into(), frame);
        let ceiling = has_calls.then(|| self.copied(Bank::Scalar, 1, end));
        self.stack = Stack { top: self.copied(Bank::Vector, 1, end), ceiling };
        self.callees.has_unknown_stack = true;
    }

    /// The value of [`reserved::FRAME`] for a callee, if it is not a fixed distance away. A function that is not a
    /// kernel finds its own again one step of alignment below.
    pub(super) fn frame_above_stack(&mut self) -> Option<Operand> {
        let (ceiling, align) = (self.stack.ceiling?, self.cx.plan.stack_align);
        let mut frame = self.align_up(Bank::Scalar, ceiling.into(), align);
        if self.start.is_none() {
            let [address, own] = [frame, reserved::FRAME.into()].map(|word| self.copied(Bank::Vector, 1, word));
            self.code.insts.extend(Address::private(self.gpu, address.into(), None, 0).stores(own, 4));
            frame = self.binary(Bank::Scalar, Op::Add, frame, Operand::word(align));
        }

        Some(self.binary(Bank::Scalar, Op::Shl, frame, Operand::word(reserved::frame_shift(self.gpu))))
    }

    fn align_up(&mut self, bank: Bank, address: Operand, align: u32) -> Operand {
        let raised = self.binary(bank, Op::Add, address, Operand::word(align - 1));
        self.binary(bank, Op::And, raised, Operand::word(!(align - 1)))
    }

    pub(super) fn stack_op(&mut self, inst: Value) {
        let Stack { top, ceiling } = self.stack;
        let (address, new_top) = match self.func[inst].op {
            Op::Alloca(align) => {
                let address = self.align_up(Bank::Vector, top.into(), align.bytes().clamp(4, 1 << 31) as u32);
                let size = self.arg(inst, 0);
                (Some(address), Some(self.binary(Bank::Vector, Op::Add, address, size)))
            }
            Op::StackSave => (Some(self.copied(Bank::Vector, 1, top.into()).into()), None),
            _ => (None, Some(self.arg(inst, 0))),
        };
        address.inspect(|&address| self.define(inst, address));
        new_top.inspect(|&new_top| self.copy(top, new_top));
        if let (Some(ceiling), Op::Alloca(_)) = (ceiling, self.func[inst].op) {
            let mut tops = [top.into()];
            let rounds = self.begin_rounds(&mut tops);
            self.scalar_to(S_MAX_U32, ceiling, &[ceiling.into(), tops[0]]);
            self.end_rounds(rounds);
        }
    }
}
