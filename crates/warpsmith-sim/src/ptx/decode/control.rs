//! Branches and calls.

use super::Decoder;
use crate::FaultKind;
use crate::machine::code::{Call, Control, Op, Prototype, Reg};
use crate::ptx::Parsed;
use crate::ptx::body::Role;
use crate::ptx::scope::Binding;
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Type, U32};

impl<'s> Decoder<'_, '_, 's> {
    fn name(&mut self) -> Parsed<&'s str> {
        if let Operand::Name(name, 0) = self.operand()? { Ok(name) } else { self.refuse("needs a name") }
    }

    pub(super) fn branch(&mut self) -> Parsed {
        self.flag("uni");
        let control = if self.opcode == "bra" {
            let name = self.name()?;
            Control::Jump(self.body.scopes.label(name, self.at, self.body.code))
        } else {
            self.require("idx")?;
            let (index, list) = (self.source(U32)?, self.name()?);
            let Binding::Targets(targets) = self.binding(list)? else {
                return self.refuse(&format!("needs `.branchtargets`, and `{list}` is something else"));
            };
            self.body.scopes.count_words(targets.len(), self.at)?;
            Control::Switch { index, targets }
        };
        self.code().control(control);
        Ok(())
    }

    pub(super) fn halt(&mut self) -> Parsed {
        let op = match self.opcode {
            "exit" => Op::Control(Control::Exit),
            "trap" => Op::Control(Control::TRAP),
            "brkpt" => Op::Control(Control::Fault(FaultKind::Trap, "the kernel reached a breakpoint")),
            _ => self.ty(&[U32]).and_then(|ty| self.source(ty)).map(|_| Op::Pause)?,
        };
        self.code().push(op);
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Parsed {
        if self.body.role == Role::Inline {
            return self.refuse("cannot leave inline assembly");
        }
        self.flag("uni");
        self.body.scopes.count_words(self.body.results.len(), self.at)?;
        self.body.code.control(Control::Return(self.body.results.to_vec()));
        Ok(())
    }

    pub(super) fn call(&mut self) -> Parsed {
        self.flag("uni");
        let (results, result_sizes) = self.passed()?;
        let name = self.name()?;
        let (arguments, parameters) = self.passed()?;
        let prototype = Prototype { parameters, results: result_sizes };
        let callee = match (self.binding(name)?, self.symbol(name)) {
            (Binding::Function(_), Some((address, _))) => address,
            _ => {
                let pointer = Type::Bits(self.body.image.map.pointer_bits);
                let (callee, declared) = (self.readable(&Operand::Name(name, 0), pointer, false)?, self.name()?);
                if !matches!(self.binding(declared)?, Binding::Prototype(declared) if declared == prototype) {
                    return self.refuse(&format!("does not agree with a `.callprototype` named `{declared}`"));
                }
                callee
            }
        };
        self.code().control(Control::Call(Box::new(Call { callee, prototype, arguments, results })));
        Ok(())
    }

    /// The registers and the sizes of the operands in parentheses, if those come next.
    fn passed(&mut self) -> Parsed<(Vec<Reg>, Vec<u32>)> {
        let (mut registers, mut sizes) = (Vec::new(), Vec::new());
        let [Operand::List(list), ..] = self.upcoming() else { return Ok((registers, sizes)) };
        for operand in list.clone() {
            let binding = match operand {
                Operand::Name(name, 0) => self.binding(name)?,
                _ => Binding::Undefined,
            };
            let Some((words, size)) = binding.passed() else {
                return self.refuse("is simulated with registers and `.param`s only");
            };
            self.body.scopes.count_words(words.len(), self.at)?;
            registers.extend(words);
            sizes.push(size);
        }
        self.operand()?;
        Ok((registers, sizes))
    }
}
