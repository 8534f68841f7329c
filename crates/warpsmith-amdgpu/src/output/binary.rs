//! Encodes functions, and resolves what they refer to.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{self as isa, Descriptor, Gpu};
use warpsmith_ir::{Declarations, Error, Loc, Result, SourceLine, Symbol};

use super::stream::{self, Distance, Reference, Sink};
use crate::mir::{Code, Inst, Label, Op};

/// A literal that holds one word of the distance from the end of an `s_getpc_b64` to its target.
pub(super) struct AddressWord {
    pub offset: usize,
    pub target: Symbol,
    pub word: Distance,
}

impl Distance {
    /// `place` is the target's distance from the start of the code.
    pub fn fill(self, code: &mut [u8], offset: usize, place: i64) {
        let distance = place - offset as i64 + i64::from(self.since_getpc);
        code[offset..][..4].copy_from_slice(&distance.to_le_bytes()[4 * usize::from(self.is_high)..][..4]);
    }
}

pub(super) struct Encoder {
    gpu: Gpu,
    pub bytes: Vec<u8>,
    pub addresses: Vec<AddressWord>,
    pub lines: Vec<(usize, Option<SourceLine>)>,
    labels: Vec<usize>,
    /// Each with the end of its instruction.
    references: Vec<(usize, Reference)>,
}

impl Sink for Encoder {
    #[inline]
    fn inst(&mut self, inst: &isa::Inst, reference: Option<Reference>) -> Result<(), isa::Error> {
        isa::encode(self.gpu, inst, &mut self.bytes)?;
        self.references.extend(reference.map(|reference| (self.bytes.len(), reference)));
        Ok(())
    }

    fn pair(&mut self, x: &isa::Inst, y: &isa::Inst) -> Result<(), isa::Error> {
        isa::encode_dual(self.gpu, x, y, &mut self.bytes)
    }

    fn line(&mut self, line: Option<SourceLine>) {
        self.lines.push((self.bytes.len(), line));
    }

    fn label(&mut self, label: Label) {
        self.labels.resize(self.labels.len().max(label.0 as usize + 1), 0);
        self.labels[label.0 as usize] = self.bytes.len();
    }

    fn assembly(&mut self, text: &[u8], loc: Loc) -> Result<()> {
        let bytes = isa::assemble(self.gpu, &String::from_utf8_lossy(text));
        self.bytes.extend(bytes.map_err(|error| Error::new(loc, format!("in the assembly, at {error}")))?);
        Ok(())
    }

    fn end_header(&mut self) -> Result<(), isa::Error> {
        let rest = Descriptor::PRELOAD_HEADER_BYTES as usize - self.bytes.len();
        self.inst(&isa::Inst::new(S_BRANCH, &[], &[]).with_imm(rest as u32 / 4 - 1), None)?;
        self.align(Descriptor::PRELOAD_HEADER_BYTES);
        Ok(())
    }
}

impl Encoder {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            bytes: Vec::new(),
            addresses: Vec::new(),
            lines: Vec::new(),
            labels: Vec::new(),
            references: Vec::new(),
        }
    }

    pub fn align(&mut self, align: u64) {
        while !self.bytes.len().is_multiple_of(align as usize) {
            isa::encode(self.gpu, &isa::Inst::new(S_NOP, &[], &[]), &mut self.bytes).expect("every GPU has it");
        }
    }

    /// Adds the code that another has encoded.
    pub fn append(&mut self, other: Self) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&other.bytes);
        self.addresses
            .extend(other.addresses.into_iter().map(|word| AddressWord { offset: start + word.offset, ..word }));
        self.lines.extend(other.lines.into_iter().map(|(offset, line)| (start + offset, line)));
    }

    /// Encodes one function, from the start.
    pub fn function(mut self, code: &Code, decls: &Declarations) -> Result<Self> {
        self.bytes.reserve(8 * code.insts.len());
        stream::function(code, decls, self.gpu, &mut self)?;
        for (end, reference) in self.references.drain(..) {
            match reference {
                Reference::Branch(target) => {
                    let words = (self.labels[target.0 as usize] as i64 - end as i64) / 4;
                    let words = i16::try_from(words)
                        .map_err(|_| Error::new(code.loc, "internal error: a branch is out of reach"))?;
                    self.bytes[end - 4..end - 2].copy_from_slice(&words.to_le_bytes());
                }
                Reference::Far(target, word) => {
                    word.fill(&mut self.bytes, end - 4, self.labels[target.0 as usize] as i64)
                }
                Reference::Symbol(target, word) => self.addresses.push(AddressWord { offset: end - 4, target, word }),
                Reference::ScratchBase { .. } => unreachable!("objects are for HSA"),
            }
        }
        Ok(self)
    }
}

/// The bytes that an instruction takes, or at most takes if it is assembly that only another assembler knows.
pub(crate) fn size_of(code: &Code, decls: &Declarations, gpu: Gpu, inst: &Inst) -> Result<u32> {
    const LONGEST: usize = 20;
    match inst.op {
        Op::Label(_) => return Ok(0),
        Op::Machine(opcode) => {
            return Ok(isa::encoded_size(gpu, &stream::machine_inst(gpu, opcode, inst)).unwrap_or(LONGEST) as u32);
        }
        _ => {}
    }
    let mut encoder = Encoder::new(gpu);
    match (stream::emit(code, decls, gpu, &[*inst], &mut encoder), inst.op) {
        (Err(_), Op::Assembly(index)) => {
            let lines = decls.asms[code.assembly[index as usize].id].template.text.split(|&byte| byte == b'\n');
            Ok((lines.count() * LONGEST) as u32)
        }
        (emitted, _) => emitted.map(|()| encoder.bytes.len() as u32),
    }
}
