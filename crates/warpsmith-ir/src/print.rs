//! Prints the IR for people. Nothing reads this text back.

use std::fmt::{self, Display, Formatter};

use crate::{Access, Declarations, Function, Module, Op, Scope, Value};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for symbol in self.decls.symbols.values() {
            if let Some(variable) = symbol.variable() {
                let (name, space, size, align) = (&symbol.name, variable.space.0, variable.size, variable.align);
                writeln!(f, "variable {name:?}: addrspace({space}), {size} bytes, align {align:?}")?;
            }
        }
        self.functions.iter().try_for_each(|function| writeln!(f, "{}", function.display(&self.decls)))
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Function {
    pub fn display(&self, decls: &Declarations) -> impl Display {
        fmt::from_fn(move |f| {
            let keyword = if decls.of(self).is_kernel { "kernel" } else { "function" };
            let params = list(self.params.iter().map(|&param| self.display_definition(param)));
            writeln!(f, "{keyword} {:?}({params}) {{", decls.symbols[self.symbol].name)?;
            for (slot, data) in &self.slots {
                writeln!(f, "  {slot}: {} bytes, align {:?}", data.size, data.align)?;
            }
            for block in self.blocks() {
                writeln!(f, "{block}:")?;
                for inst in self.phis(block).chain(self.body(block)) {
                    writeln!(f, "  {}", self.display_inst(decls, inst))?;
                }
            }
            f.write_str("}")
        })
    }

    pub fn display_inst(&self, decls: &Declarations, inst: Value) -> impl Display {
        fmt::from_fn(move |f| {
            if self.results(inst).len() > 0 {
                write!(f, "{} = ", list(self.results(inst).map(|result| self.display_definition(result))))?;
            }
            write_op(f, decls, self[inst].op)?;
            self[inst].flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))?;
            if !self.args(inst).is_empty() {
                write!(f, " {}", list(self.args(inst).iter().map(|&arg| self.display_operand(decls, arg))))?;
            }
            match self.block_of(inst) {
                Some(block) if self[inst].op == Op::Phi => write!(f, " from {}", list(self.preds(block))),
                Some(block) if self[inst].op.is_terminator() && !self.succs(block).is_empty() => {
                    write!(f, " to {}", list(self.succs(block)))
                }
                _ => Ok(()),
            }
        })
    }

    fn display_definition(&self, value: Value) -> String {
        format!("{value}: {}", self.ty(value))
    }

    fn display_operand(&self, decls: &Declarations, value: Value) -> String {
        let ty = self.ty(value);
        match (self[value].op, self.constant_bits(value)) {
            (_, Some(bits)) if ty.is_pair() => format!("{bits:#010x}"),
            (_, Some(bits)) if ty.is_float() => format!("{:?}", ty.decode_float(bits)),
            (_, Some(bits)) if ty.bits() == 1 => (bits == 1).to_string(),
            (_, Some(bits)) => ty.signed(bits).to_string(),
            (Op::Undef, _) => "undef".into(),
            (Op::Symbol(symbol), _) => format!("{:?}", decls.symbols[symbol].name),
            (Op::Slot(slot), _) => slot.to_string(),
            (Op::ParamAddress(index), _) => format!("&param{index}"),
            _ => value.to_string(),
        }
    }
}

fn write_op(f: &mut Formatter<'_>, decls: &Declarations, op: Op) -> fmt::Result {
    let text = match op {
        Op::Intrinsic(id) => return write!(f, "intrinsic {:?}", decls.intrinsics[id].name),
        Op::Asm(id) => return write!(f, "asm \"{}\"", decls.asms[id].template.text.escape_ascii()),
        Op::Call(_) => "call".into(),
        Op::FCmp(cond) => format!("fcmp({})", list(cond.iter_names().map(|(name, _)| name))),
        Op::Load(access) => format!("load({access})"),
        Op::Store(access) => format!("store({access})"),
        Op::Atomic(op, access) => format!("atomic({op:?}, {access})"),
        Op::CompareSwap(access) => format!("compareswap({access})"),
        _ => format!("{op:?}"),
    };
    f.write_str(&text.to_lowercase())
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:+}, width {}, align {:?}", self.offset, self.width, self.align)?;
        if self.is_atomic() {
            write!(f, ", {:?}", self.ordering)?;
        }
        if self.scope != Scope::System {
            write!(f, ", {:?}", self.scope)?;
        }
        Ok(())
    }
}
