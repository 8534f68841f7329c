//! Fills in the text of intrinsics and of inline assembly.

use std::collections::hash_map::Entry;

use smallvec::SmallVec;
use warpsmith_ir::{AsmId, AsmRole, EntityRef, Flags, Hole, IntrinsicId, Op, Result, Template, Value, bail, ensure};

use super::function::FunctionWriter;
use super::put;
use super::text::{Operand, Piece, Vector};
use crate::gpu::needs;
use crate::intrinsics::{self, Lowering, Spelling};
use crate::prepare::is_immediate;

/// What goes in a hole.
#[derive(Clone, Copy)]
enum Filling {
    Plain(Operand),
    /// A 128-bit register that exists only around the assembly, by its number, and the halves that it stands for.
    Wide(usize, [Operand; 2]),
}

impl Piece for Filling {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::Plain(operand) => operand.put(out),
            Self::Wide(number, _) => ("%rq", number).put(out),
        }
    }
}

type Fillings = SmallVec<[Filling; 8]>;

impl FunctionWriter<'_, '_> {
    fn fill(&mut self, template: &Template, fillings: &[Filling]) {
        self.unique += 1;
        put(self.out, "\t");
        let mut done = 0;
        for &(position, hole) in &template.holes {
            self.out
                .extend_from_slice(&template.text[std::mem::replace(&mut done, position as usize)..position as usize]);
            match hole {
                Hole::Operand { index, .. } => fillings[index as usize].put(self.out),
                Hole::Unique => self.unique.put(self.out),
            }
        }
        self.out.extend_from_slice(&template.text[done..]);
    }

    pub(super) fn intrinsic(&mut self, inst: Value, id: IntrinsicId) -> Result<()> {
        let (func, intrinsic) = (self.func, &self.context.decls.intrinsics[id]);
        let lowering = self.context.intrinsics.lowering(id);
        if lowering.modes.is_empty() {
            return self.lowered(inst, &intrinsic.name, lowering);
        }
        let value = |&operand: &usize| func.constant_bits(func.arg(inst, operand)).map(|bits| bits as u64);
        let chosen = match self.demands.lowerings.entry((id, lowering.modes.iter().map(value).collect())) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let chosen = intrinsics::lower(intrinsic, &entry.key().1, func.loc(inst))?;
                entry.insert(chosen.into()).clone()
            }
        };
        self.lowered(inst, &intrinsic.name, &chosen)
    }

    fn lowered(&mut self, inst: Value, name: &str, lowering: &Lowering) -> Result<()> {
        let (func, text) = (self.func, &lowering.template.text);
        self.require(lowering.needs, inst, format_args!("`{name}`"))?;
        ensure!(
            !lowering.is_approximate || func[inst].flags.contains(Flags::AFN),
            func.loc(inst),
            "the GPU only approximates `{name}`, with the `afn` flag: link a maths library"
        );
        let mut fillings: Fillings = func.results(inst).map(|result| Filling::Plain(self.result(result))).collect();
        for (&arg, spelling) in func.args(inst).iter().zip(&lowering.spellings) {
            fillings.push(Filling::Plain(match spelling {
                Spelling::Unused => Operand::Integer(0),
                Spelling::Register => self.register(arg),
                Spelling::Any => self.operand(arg),
                Spelling::Constant => match func.constant_bits(arg) {
                    Some(bits) => Operand::Integer(bits as i64),
                    None => bail!(func.loc(inst), "`{name}` takes a constant"),
                },
            }));
        }
        self.fill(&lowering.template, &fillings);
        put(self.out, if text.starts_with(b"{") { "\n" } else { ";\n" });
        Ok(())
    }

    pub(super) fn asm(&mut self, inst: Value, id: AsmId) -> Result<()> {
        let (asm, loc) = (&self.context.decls.asms[id], self.func.loc(inst));
        if !std::mem::replace(&mut self.demands.is_asm_checked[id.index()], true) {
            self.demands.require_for_asm(self.context.options, &asm.template.text, loc)?;
            let is_plain = |&(_, hole): &(u32, Hole)| !matches!(hole, Hole::Operand { modifier: Some(letter), .. } if letter != b'r');
            ensure!(
                asm.template.holes.iter().all(is_plain),
                loc,
                "PTX has no modifiers for operands of inline assembly"
            );
        }
        let fillings = self.asm_operands(inst, id);
        let wide = || {
            fillings.iter().zip(&asm.operands).filter_map(|(filling, operand)| match (filling, operand.role) {
                (Filling::Wide(number, halves), role) => {
                    Some((("%rq", *number), Vector(halves), matches!(role, AsmRole::Input | AsmRole::Tied(_))))
                }
                _ => None,
            })
        };
        let has_wide = wide().next().is_some();
        if has_wide {
            self.require(needs(70, 83), inst, "the constraint `q`")?;
            put(self.out, ("\t{\n\t.reg .b128 \t%rq<", fillings.len(), ">;\n"));
            wide()
                .filter(|&(.., is_input)| is_input)
                .for_each(|(register, halves, _)| inst!(self, "mov.b128", register, halves));
        }
        self.fill(&asm.template, &fillings);
        put(self.out, "\n");
        if has_wide {
            wide()
                .filter(|&(.., is_input)| !is_input)
                .for_each(|(register, halves, _)| inst!(self, "mov.b128", halves, register));
            put(self.out, "\t}\n");
        }
        Ok(())
    }

    /// Also copies each tied input into its output.
    fn asm_operands(&mut self, inst: Value, id: AsmId) -> Fillings {
        let (func, operands) = (self.func, &self.context.decls.asms[id].operands);
        let mut values = func.results(inst).chain(func.args(inst).iter().copied());
        let mut next = || values.next().expect("each operand has its registers");
        let mut fillings = Fillings::with_capacity(operands.len());
        for (index, operand) in operands.iter().enumerate() {
            let value = next();
            fillings.push(match operand.role {
                AsmRole::Tied(output) => match fillings[output as usize] {
                    Filling::Wide(number, _) => Filling::Wide(number, [self.register(value), self.register(next())]),
                    Filling::Plain(register) if func[value].op == Op::Undef => Filling::Plain(register),
                    Filling::Plain(register) => {
                        self.copy(register, value);
                        Filling::Plain(register)
                    }
                },
                _ if operand.constraint == "q" => Filling::Wide(index, [self.register(value), self.register(next())]),
                _ if is_immediate(operand) => Filling::Plain(self.operand(value)),
                _ => Filling::Plain(self.register(value)),
            });
        }
        fillings
    }
}
