//! Private memory whose size is only known as the function runs. Each lane has its own top of the stack.

use warpsmith_ir::{Op, Result, Value, ensure};

use super::Selector;
use crate::mir::{self, Bank, Inst, Operand};

impl Selector<'_> {
    /// Starts the stack behind the frame, if the function has one.
    pub(super) fn start_stack(&mut self) -> Result<()> {
        let (func, moves_top) = (self.func, |op| matches!(op, Op::Alloca(_) | Op::StackSave | Op::StackRestore));
        let first = func.mentions(moves_top).then(|| func.insts().find(|&inst| moves_top(func[inst].op)));
        let Some(first) = first.flatten() else { return Ok(()) };
        // A callee's frame starts at one address in all lanes.
        let has_calls = func.insts().any(|inst| matches!(func[inst].op, Op::Call(_)));
        ensure!(!has_calls, func.loc(first), "a dynamic `alloca` is not supported in a function that makes calls");
        let size = self.code.new_regs(Bank::Scalar, 1);
        self.push(Inst::new(mir::Op::FrameSize, &[size], &[]));
        let frame = if self.start.is_some() { Operand::ZERO } else { self.frame_address(0).into() };
        let end = self.binary(Bank::Scalar, Op::Add, size.into(), frame);
        self.stack_top = self.copied(Bank::Vector, 1, end);
        self.callees.has_unknown_stack = true;
        Ok(())
    }

    pub(super) fn stack_op(&mut self, inst: Value) {
        let top = self.stack_top;
        let (address, new_top) = match self.func[inst].op {
            Op::Alloca(align) => {
                let (spare, size) = ((align.bytes().max(4) - 1) as u32, self.arg(inst, 0));
                let raised = self.binary(Bank::Vector, Op::Add, top.into(), Operand::word(spare));
                let address = self.binary(Bank::Vector, Op::And, raised, Operand::word(!spare));
                (Some(address), Some(self.binary(Bank::Vector, Op::Add, address, size)))
            }
            Op::StackSave => (Some(self.copied(Bank::Vector, 1, top.into()).into()), None),
            _ => (None, Some(self.arg(inst, 0))),
        };
        address.inspect(|&address| self.define(inst, address));
        new_top.inspect(|&new_top| self.copy(top, new_top));
    }
}
