//! Both sides of a call, by the convention in [`call`].

use warpsmith_ir::{Op, Param, Result, Value};

use super::Selector;
use crate::abi::call::{self, ARGUMENT_REGISTERS};
use crate::access::{Address, REACH};
use crate::mir::{self, Bank, Inst, Operand, Regs};

/// What a called function keeps until it returns.
#[derive(Default)]
pub(super) struct Linkage {
    return_address: Operand,
    /// The address of the words for which there are too few registers.
    overflow: Operand,
}

/// How many words of the arguments and of the result go in registers. If that is not all, the register behind those
/// holds the address of the rest, in the caller's frame.
fn words_in_registers(params: &[Param], result: Option<&Param>) -> (usize, Option<u32>) {
    let words = |params: &[Param]| -> u32 {
        params.iter().flat_map(|param| &param.parts).map(|part| part.ty.bits().next_power_of_two().div_ceil(32)).sum()
    };
    let most = words(params).max(result.map_or(0, |result| words(std::slice::from_ref(result))));
    match most.checked_sub(ARGUMENT_REGISTERS.into()) {
        None | Some(0) => (ARGUMENT_REGISTERS.into(), None),
        Some(excess) => (usize::from(ARGUMENT_REGISTERS) - 1, Some(4 * (excess + 1))),
    }
}

fn register(number: usize) -> Regs {
    Regs::physical(Bank::Vector, number as u16, 1)
}

impl Selector<'_> {
    fn own_words_in_registers(&self) -> (usize, Option<u32>) {
        let signature = self.cx.decls.signature_of(self.func);
        words_in_registers(&signature.params, signature.result.as_ref())
    }

    fn overflow_word(&mut self, overflow: Operand, index: usize) -> Address {
        let offset = 4 * index as u32;
        let page = self.binary(Bank::Vector, Op::Add, overflow, Operand::word(offset / REACH * REACH));
        Address::private(self.gpu, self.in_bank(Bank::Vector, 1, page).into(), None, (offset % REACH) as i32)
    }

    /// Gives the registers that it fills.
    fn send(&mut self, values: &[Value], in_registers: usize, overflow: Operand) -> Regs {
        let words = self.words(values);
        let (first, rest) = words.split_at(in_registers.min(words.len()));
        for (index, &word) in rest.iter().enumerate() {
            let (address, data) = (self.overflow_word(overflow, index), self.in_bank(Bank::Vector, 1, word));
            self.code.insts.extend(address.stores(data, 4));
        }
        let registers = Regs::physical(Bank::Vector, 0, first.len() as u16);
        self.fill(registers, first);
        registers
    }

    fn take(&mut self, values: &[Value], in_registers: usize, overflow: Operand) {
        let mut words = Vec::new();
        for &value in values {
            let regs = self.code.new_regs(Bank::Vector, self.width(value));
            words.extend((0..regs.len).map(|index| regs.part(index, 1)));
            self.define(value, regs.into());
        }
        for (index, word) in words.into_iter().enumerate() {
            match index.checked_sub(in_registers) {
                None => self.copy(word, register(index).into()),
                Some(index) => {
                    let address = self.overflow_word(overflow, index);
                    self.code.insts.extend(address.loads(word, 4));
                }
            }
        }
    }

    pub(super) fn receive_arguments(&mut self) {
        let (in_registers, overflow) = self.own_words_in_registers();
        self.linkage.return_address = self.copied(Bank::Scalar, 2, call::RETURN_ADDRESS.into()).into();
        self.linkage.overflow =
            overflow.map_or(Operand::None, |_| self.copied(Bank::Vector, 1, register(in_registers).into()).into());
        self.take(&self.func.params, in_registers, self.linkage.overflow);
    }

    pub(super) fn leave_function(&mut self, inst: Value) {
        if self.start.is_some() {
            return self.push(Inst::bare(mir::Op::Return));
        }
        let results = self.send(self.func.args(inst), self.own_words_in_registers().0, self.linkage.overflow);
        self.copy(call::RETURN_ADDRESS, self.linkage.return_address);
        self.push(Inst::new(mir::Op::Return, &[], &[call::RETURN_ADDRESS.into(), results.into()]));
    }

    pub(super) fn call(&mut self, inst: Value, signature: warpsmith_ir::SignatureId) -> Result<()> {
        let (func, cx, signature) = (self.func, self.cx, &self.cx.decls.signatures[signature]);
        let body = if let Op::Symbol(symbol) = func[func.arg(inst, 0)].op { cx.plan.body(symbol) } else { None };
        let (usage, inputs) = match body.and_then(|index| Some((cx.usages[index]?, &cx.plan.needs[index]))) {
            // More is known of unknown callees than when it was compiled.
            Some((usage, needs)) if needs.calls_unknown => (usage.max(cx.unknown_callee), needs.inputs),
            Some((usage, needs)) => (usage, needs.inputs),
            None => (cx.unknown_callee, cx.plan.common.inputs),
        };
        self.callees = self.callees.max(usage);
        self.code.accumulators = self.code.accumulators.max(usage.agprs);

        let (in_registers, overflow_bytes) = words_in_registers(&signature.params, signature.result.as_ref());
        let overflow = match overflow_bytes.map(|bytes| self.reserve_frame(bytes, 4)).transpose()? {
            Some(offset) if self.start.is_none() => self.frame_address(offset).into(),
            offset => offset.map_or(Operand::None, Operand::word),
        };
        let (target, frame) = (self.value_in(Bank::Scalar, func.arg(inst, 0)), self.frame_above_stack());
        let passed = call::INPUTS.into_iter().filter(|(input, _)| inputs.intersects(*input));
        let mut passed: Vec<(Regs, Operand)> = passed.map(|(input, regs)| (regs, self.input(input).into())).collect();
        passed.extend(overflow_bytes.map(|_| (register(in_registers), overflow)));
        let arguments = self.send(&func.args(inst)[1..], in_registers, overflow);
        passed.iter().for_each(|&(regs, value)| self.copy(regs, value));
        // The call has no room to name its inputs, so no reload may come between it and their last mention.
        let mut pin = |width, operand| {
            let pinned = self.code.pinned_regs(Bank::Scalar, width);
            self.copy(pinned, operand);
            Operand::from(pinned)
        };
        let operands = [pin(2, target.into()), arguments.into(), frame.map_or(Operand::None, |frame| pin(1, frame))];
        passed.iter().for_each(|&(regs, _)| self.push(Inst::new(mir::Op::Keep, &[], &[regs.into()]).at(-1)));

        let results: Vec<Value> = func.results(inst).collect();
        let result_words = results.iter().map(|&result| self.width(result)).sum::<u16>().min(ARGUMENT_REGISTERS);
        let scalars = Regs::physical(Bank::Scalar, 0, usage.sgprs.max(call::RETURN_ADDRESS.at(2).number()));
        let fewest = if frame.is_some() { ARGUMENT_REGISTERS + 1 } else { result_words };
        let destroyed = [scalars, Regs::physical(Bank::Vector, 0, usage.vgprs.max(fewest))];
        self.push(Inst::new(mir::Op::Call, &destroyed, &operands).at(cx.plan.stack_align as i32));
        self.recent.clear();
        self.take(&results, in_registers, overflow);
        Ok(())
    }
}
