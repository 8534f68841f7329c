//! Inline assembly and intrinsics, both by way of the PTX decoder.

use warpsmith_ir::{AsmRole, Hole, InlineAsm, Intrinsic, Op, Value, bail};

use super::function::Decoder;
use super::{Decoded, nvvm};
use crate::arith::low_bits;
use crate::machine::code::Reg;
use crate::ptx;

/// What `__nvvm_reflect` says of a function that names no GPU.
const DEFAULT_ARCHITECTURE: u64 = 90;

/// The registers that a piece of PTX calls `%0`, `%1` and so on, with their widths.
#[derive(Default)]
struct Snippet {
    registers: Vec<(Reg, u32)>,
    /// The results, each with the register that it is taken from.
    outputs: Vec<(Value, Reg)>,
}

impl Snippet {
    fn name(&mut self, register: Reg, bits: u32) -> String {
        self.registers.push((register, bits));
        format!("%{}", self.registers.len() - 1)
    }
}

impl Decoder<'_> {
    fn output(&mut self, snippet: &mut Snippet, result: Value, bits: u32) -> String {
        let register = self.code.register(bits);
        snippet.outputs.push((result, register));
        snippet.name(register, bits)
    }

    fn input(&mut self, snippet: &mut Snippet, value: Value, bits: u32) -> Decoded<String> {
        let mut register = self.register(value)?;
        if self.func.ty(value).bits() > bits {
            register = self.code.derive([register], move |[x]| x & low_bits(bits));
        }
        Ok(snippet.name(register, bits))
    }

    fn run(&mut self, text: &str, snippet: Snippet, what: &str) -> Decoded {
        if let Err(mistake) = ptx::inline(text, &snippet.registers, &mut self.code, self.image, &mut self.carry) {
            bail!(self.loc, "in {what}: {}", mistake.message);
        }
        for (result, register) in snippet.outputs {
            let (result, mask) = (self.register(result)?, low_bits(self.func.ty(result).bits()));
            self.code.compute(result, [register], move |[x]| x & mask);
        }
        Ok(())
    }

    pub fn assembly(&mut self, inst: Value, asm: &InlineAsm) -> Decoded {
        let (mut snippet, mut names) = (Snippet::default(), Vec::<String>::new());
        for operand in &asm.operands {
            if operand.parts.len() != 1 {
                bail!(self.loc, "an operand of the assembly does not fit one register");
            }
            let part = operand.parts.start as usize;
            let bits = || match operand.constraint.as_str() {
                "b" => Ok(1),
                "c" | "h" => Ok(16),
                "r" | "f" => Ok(32),
                "l" | "d" | "N" => Ok(64),
                other => bail!(self.loc, "the interpreter does not know the constraint `{other}`"),
            };
            let name = match operand.role {
                AsmRole::Output | AsmRole::EarlyOutput => {
                    let bits = bits()?;
                    self.output(&mut snippet, self.func.results(inst).get(part), bits)
                }
                AsmRole::Tied(output) => {
                    let ((register, bits), value) =
                        (snippet.registers[output as usize], self.register(self.func.arg(inst, part))?);
                    self.code.compute(register, [value], move |[x]| x & low_bits(bits));
                    names[output as usize].clone()
                }
                AsmRole::Input if matches!(operand.constraint.as_str(), "n" | "i") => {
                    let Some(number) = self.func.signed_constant(self.func.arg(inst, part)) else {
                        bail!(self.loc, "the constraint `{}` needs a constant", operand.constraint);
                    };
                    number.to_string()
                }
                AsmRole::Input => {
                    let bits = bits()?;
                    self.input(&mut snippet, self.func.arg(inst, part), bits)?
                }
            };
            names.push(name);
        }
        self.run(&fill_holes(asm, &names), snippet, "the assembly")
    }

    pub fn intrinsic(&mut self, inst: Value, intrinsic: &Intrinsic) -> Decoded {
        if matches!(intrinsic.name.as_str(), "__nvvm_reflect" | "__nvvm_reflect_ocl" | "llvm.nvvm.reflect") {
            return self.reflect(inst);
        }
        if intrinsic.name == "llvm.debugtrap" {
            return self.run("brkpt;", Snippet::default(), "`llvm.debugtrap`");
        }
        let (func, mut snippet) = (self.func, Snippet::default());
        let results: Vec<_> =
            func.results(inst).map(|result| self.output(&mut snippet, result, func.ty(result).bits())).collect();
        let mut arguments = Vec::new();
        for &value in func.args(inst) {
            let name = self.input(&mut snippet, value, func.ty(value).bits())?;
            arguments.push(nvvm::Argument { name, ty: func.ty(value), constant: func.constant_bits(value) });
        }
        let call = nvvm::Call { results: &results, result_types: &intrinsic.results, arguments: &arguments };
        let tanh = intrinsic.name.strip_prefix("llvm.tanh").map(|ty| format!("tanh.approx{ty}"));
        let name = tanh.as_deref().or(intrinsic.name.strip_prefix("llvm.nvvm."));
        let Some(text) = name.and_then(|name| call.as_ptx(name)) else {
            bail!(self.loc, "the interpreter does not know the intrinsic `{}` with these operands", intrinsic.name);
        };
        self.run(&text, snippet, &format!("`{}`", intrinsic.name))
    }

    /// Answers libdevice's questions about the compiler's settings.
    fn reflect(&mut self, inst: Value) -> Decoded {
        let (Some(question), Some(result)) =
            (self.func.args(inst).first().and_then(|&text| self.string(text)), self.func.results(inst).next())
        else {
            bail!(self.loc, "`__nvvm_reflect` takes a constant string and gives an integer");
        };
        let flag = |name| self.decls.flag(name).unwrap_or(0).cast_unsigned();
        let gpu = self.decls.of(self.func).attribute("target-cpu").and_then(|gpu| gpu.strip_prefix("sm_"));
        let architecture = gpu.and_then(|number| number.trim_end_matches(['a', 'f']).parse::<u32>().ok());
        let answer = match question {
            b"__CUDA_FTZ" => flag("nvvm-reflect-ftz"),
            b"__CUDA_PREC_SQRT" => flag("nvvm-reflect-prec-sqrt"),
            b"__CUDA_ARCH" => 10 * architecture.map_or(DEFAULT_ARCHITECTURE, u64::from),
            _ => 0,
        };
        let result = (self.home(result)?, self.func.ty(result).bits());
        self.compute(result, [], move |[]| answer.into());
        Ok(())
    }

    /// The text that a pointer to the start of a variable points to.
    fn string(&self, mut pointer: Value) -> Option<&[u8]> {
        loop {
            pointer = match (self.func[pointer].op, self.func.args(pointer)) {
                (Op::SpaceCast | Op::Bitcast, &[source]) => source,
                (Op::PtrAdd, &[source, offset]) if self.func.constant_bits(offset) == Some(0) => source,
                (Op::Symbol(symbol), _) => {
                    let bytes = &self.decls.symbols[symbol].variable()?.initializer.as_ref()?.bytes;
                    return bytes.split(|&byte| byte == 0).next();
                }
                _ => return None,
            };
        }
    }
}

/// Each piece of assembly has a scope of its own, so any number will do where a unique one is asked for.
fn fill_holes(asm: &InlineAsm, names: &[String]) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for &(position, hole) in &asm.template.holes {
        text += &String::from_utf8_lossy(&asm.template.text[copied..position as usize]);
        text += if let Hole::Operand { index, .. } = hole { &names[index as usize] } else { "0" };
        copied = position as usize;
    }
    text + &String::from_utf8_lossy(&asm.template.text[copied..])
}
