//! The instructions that reach memory, given the parts of an address.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Atomic, Features, Format, Gpu, Opcode, Type as Data};
use warpsmith_ir::{AtomicOp, Op, Sign, Type};

use crate::abi::reserved;
use crate::mir::{Bits, Inst, Operand, Regs};

/// The bytes past an address in private memory that the instructions of every GPU can reach.
pub(crate) const REACH: u32 = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub format: Format,
    pub vector: Operand,
    /// A scalar base or a buffer resource, and a buffer's scalar offset.
    pub scalars: [Operand; 2],
    pub offset: i32,
    pub bits: Bits,
    /// The most bytes that one instruction moves.
    pub widest: u32,
}

impl Address {
    pub fn new(format: Format, vector: Operand, scalars: &[Operand], offset: i32) -> Self {
        let scalars = [0, 1].map(|index| scalars.get(index).copied().unwrap_or_default());
        let bits = if format == Format::Mubuf && vector != Operand::None { Bits::OFFEN } else { Bits::empty() };
        Self { format, vector, scalars, offset, bits, widest: 16 }
    }

    /// `vector + frame + offset` in private memory. At most one of the two registers is given.
    pub fn private(gpu: Gpu, vector: Operand, frame: Option<Regs>, offset: i32) -> Self {
        if gpu.has(Features::ARCHITECTED_SCRATCH) {
            return Self::new(Format::Scratch, vector, &[frame.map_or(Operand::None, Operand::from)], offset);
        }
        // The lanes' words lie interleaved, so each needs an instruction of its own.
        let scalars = [reserved::SCRATCH.into(), frame.map_or(Operand::ZERO, Operand::from)];
        Self { widest: 4, ..Self::new(Format::Mubuf, vector, &scalars, offset) }
    }

    /// The loads that bring `bytes` to `data`, padded with zeros if they are fewer than four.
    pub fn loads(self, data: Regs, bytes: u32) -> impl Iterator<Item = Inst> {
        self.pieces(data, bytes).map(move |(at, part, size)| at.access(opcodes(at.format).0[size], part, Operand::None))
    }

    pub fn stores(self, data: Regs, bytes: u32) -> impl Iterator<Item = Inst> {
        self.pieces(data, bytes)
            .map(move |(at, part, size)| at.access(opcodes(at.format).1[size], Regs::NONE, part.into()))
    }

    /// Each with the logarithm of its size.
    fn pieces(self, data: Regs, bytes: u32) -> impl Iterator<Item = (Self, Regs, usize)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let size = (bytes - done).min(self.widest).checked_ilog2()?;
            let (at, part) = (
                Self { offset: self.offset + done as i32, ..self },
                data.part(done as u16 / 4, (1u16 << size).div_ceil(4)),
            );
            done += 1 << size;
            Some((at, part, size as usize))
        })
    }

    pub fn access(&self, opcode: Opcode, result: Regs, data: Operand) -> Inst {
        Inst::machine(opcode, &[result], &[self.vector, data, self.scalars[0], self.scalars[1]])
            .at(self.offset)
            .with(self.bits)
    }
}

/// Fills 1, 2, 4 or 8 scalar registers.
pub(crate) fn scalar_load(data: Regs, base: Regs, offset: i32) -> Inst {
    let opcode = [S_LOAD_DWORD, S_LOAD_DWORDX2, S_LOAD_DWORDX4, S_LOAD_DWORDX8][data.len.ilog2() as usize];
    Inst::machine(opcode, &[data], &[base.into()]).at(offset)
}

/// The loads and the stores of 1, 2, 4, 8 and 16 bytes.
fn opcodes(format: Format) -> ([Opcode; 5], [Opcode; 5]) {
    match format {
        Format::Ds => (
            [DS_READ_U8, DS_READ_U16, DS_READ_B32, DS_READ_B64, DS_READ_B128],
            [DS_WRITE_B8, DS_WRITE_B16, DS_WRITE_B32, DS_WRITE_B64, DS_WRITE_B128],
        ),
        Format::Flat => (
            [FLAT_LOAD_UBYTE, FLAT_LOAD_USHORT, FLAT_LOAD_DWORD, FLAT_LOAD_DWORDX2, FLAT_LOAD_DWORDX4],
            [FLAT_STORE_BYTE, FLAT_STORE_SHORT, FLAT_STORE_DWORD, FLAT_STORE_DWORDX2, FLAT_STORE_DWORDX4],
        ),
        Format::Global => (
            [GLOBAL_LOAD_UBYTE, GLOBAL_LOAD_USHORT, GLOBAL_LOAD_DWORD, GLOBAL_LOAD_DWORDX2, GLOBAL_LOAD_DWORDX4],
            [GLOBAL_STORE_BYTE, GLOBAL_STORE_SHORT, GLOBAL_STORE_DWORD, GLOBAL_STORE_DWORDX2, GLOBAL_STORE_DWORDX4],
        ),
        Format::Scratch => (
            [SCRATCH_LOAD_UBYTE, SCRATCH_LOAD_USHORT, SCRATCH_LOAD_DWORD, SCRATCH_LOAD_DWORDX2, SCRATCH_LOAD_DWORDX4],
            [
                SCRATCH_STORE_BYTE,
                SCRATCH_STORE_SHORT,
                SCRATCH_STORE_DWORD,
                SCRATCH_STORE_DWORDX2,
                SCRATCH_STORE_DWORDX4,
            ],
        ),
        _ => (
            [BUFFER_LOAD_UBYTE, BUFFER_LOAD_USHORT, BUFFER_LOAD_DWORD, BUFFER_LOAD_DWORDX2, BUFFER_LOAD_DWORDX4],
            [BUFFER_STORE_BYTE, BUFFER_STORE_SHORT, BUFFER_STORE_DWORD, BUFFER_STORE_DWORDX2, BUFFER_STORE_DWORDX4],
        ),
    }
}

/// The instruction for an `Atomic` or a `CompareSwap`. Those of the local data share return nothing unless asked to.
pub(crate) fn atomic_opcode(gpu: Gpu, format: Format, op: Op, ty: Type, returns: bool) -> Option<Opcode> {
    let (bits, signed) = match ty.bits() {
        32 => (Data::B32, Data::I32),
        64 => (Data::B64, Data::I64),
        _ => return None,
    };
    let by_sign = |sign| if sign == Sign::Signed { signed } else { bits };
    let (kinds, data): (&[Atomic], Data) = match op {
        Op::Atomic(op, _) => match op {
            AtomicOp::Swap => (&[Atomic::Swap], bits),
            AtomicOp::Add => (&[Atomic::Add], bits),
            AtomicOp::Sub => (&[Atomic::Sub], bits),
            AtomicOp::And => (&[Atomic::And], bits),
            AtomicOp::Or => (&[Atomic::Or], bits),
            AtomicOp::Xor => (&[Atomic::Xor], bits),
            AtomicOp::Min(sign) => (&[Atomic::Min], by_sign(sign)),
            AtomicOp::Max(sign) => (&[Atomic::Max], by_sign(sign)),
            AtomicOp::Increment => (&[Atomic::Inc], bits),
            AtomicOp::Decrement => (&[Atomic::Dec], bits),
            AtomicOp::FAdd if ty == Type::F32 => (&[Atomic::Add], Data::F32),
            AtomicOp::FAdd if ty == Type::F64 => (&[Atomic::Add], Data::F64),
            AtomicOp::FAdd if ty == Type::F16x2 => (&[Atomic::Add], Data::PkF16),
            AtomicOp::FAdd if ty == Type::BF16x2 => (&[Atomic::Add], Data::PkBf16),
            AtomicOp::MinNum | AtomicOp::MaxNum if matches!(ty, Type::F32 | Type::F64) => (
                if op == AtomicOp::MinNum { &[Atomic::Min] } else { &[Atomic::Max] },
                if ty == Type::F32 { Data::F32 } else { Data::F64 },
            ),
            AtomicOp::SubIfAtLeast => (&[Atomic::SubIfEnough], bits),
            // The older ones must return a value.
            AtomicOp::SubSat if gpu.has(Features::TEMPORAL_HINTS) => (&[Atomic::SubClamp], bits),
            _ => return None,
        },
        _ => (&[Atomic::CompareSwap, Atomic::CompareFirstSwap], bits),
    };
    let find = |has_result: bool| {
        Opcode::all().find(|opcode| {
            let info = opcode.info();
            info.atomic.is_some_and(|kind| kinds.contains(&kind))
                && opcode.encoding(gpu).is_some_and(|encoding| encoding.format == format)
                && info.dst.is_empty() != has_result
                && info.dst.first().or(info.src.get(1)).map(|param| param.ty) == Some(data)
        })
    };
    if returns { find(true) } else { find(false).or_else(|| find(true)) }
}
