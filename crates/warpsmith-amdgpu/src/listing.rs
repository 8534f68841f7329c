//! Prints machine code between passes, for people. Nothing reads this text back.

use std::fmt::{self, Display, Formatter};

use crate::mir::{Bank, Code, Op, Operand, Regs};

/// Virtual registers have a `%`, and a tuple its length after a colon.
fn registers(regs: Regs) -> String {
    let bank = match regs.bank {
        Bank::Scalar => 's',
        Bank::Vector => 'v',
        Bank::Accumulator => 'a',
    };
    let first = if regs.first.is_virtual() {
        format!("%{bank}{}", regs.first.index())
    } else {
        format!("{bank}{}", regs.first.number())
    };
    if regs.len == 1 { first } else { format!("{first}:{}", regs.len) }
}

fn operand(operand: Operand) -> Option<String> {
    operand.regs().map(registers).or(operand.constant().map(|bits| format!("{bits:#x}")))
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for inst in &self.insts {
            let defs: Vec<String> = inst.defs.into_iter().filter(|regs| regs.len > 0).map(registers).collect();
            let mut args: Vec<String> = inst.args.into_iter().filter_map(operand).collect();
            args.extend((inst.offset != 0).then(|| format!("offset {}", inst.offset)));
            let (defs, args) = (if defs.is_empty() { String::new() } else { defs.join(", ") + " = " }, args.join(", "));
            match inst.op {
                Op::Label(label) => writeln!(f, "{label:?}:")?,
                Op::Machine(opcode) => writeln!(f, "  {defs}{} {args}", opcode.info().name)?,
                op => writeln!(f, "  {defs}{op:?} {args}")?,
            }
        }
        Ok(())
    }
}
