//! Instructions to bytes and back. One description of each format serves both directions.

mod bits;
mod formats;
mod memory;
mod scalar;
mod vector;

pub(crate) use bits::{Bits, Field};

use crate::check::check_pair;
use crate::{Class, Error, Features, Flags, Form, Format, Gpu, Inst, Opcode, Operand, Unit, check};

/// An instruction read from code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub inst: Inst,
    /// The second half of a VOPD pair.
    pub partner: Option<Inst>,
    /// In bytes.
    pub size: usize,
}

/// Appends the shortest encoding of `inst`. A literal is the last four bytes, and a branch's offset the first two.
pub fn encode(gpu: Gpu, inst: &Inst, out: &mut Vec<u8>) -> Result<(), Error> {
    encoded(gpu, inst)?.append_to(out);
    Ok(())
}

/// Appends a VOPD pair.
pub fn encode_dual(gpu: Gpu, x: &Inst, y: &Inst, out: &mut Vec<u8>) -> Result<(), Error> {
    encoded_dual(gpu, x, y)?.append_to(out);
    Ok(())
}

/// How many bytes [`encode`] appends.
pub fn encoded_size(gpu: Gpu, inst: &Inst) -> Result<usize, Error> {
    Ok(encoded(gpu, inst)?.size)
}

/// Reads the instruction at the start of `code`. Bits that [`Inst`] cannot express are an error, so the result
/// encodes to the same bytes. The exception is gfx90a's `buffer_wbl2`, where llc sets bits that have no meaning there.
pub fn decode(gpu: Gpu, code: &[u8]) -> Result<Decoded, Error> {
    let mut padded = [0; 16];
    let available = code.len().min(MAX_SIZE);
    padded[..available].copy_from_slice(&code[..available]);
    let mut reader = Codec::<true> { gpu, bits: Bits(u128::from_le_bytes(padded)), size: 4 };
    let unknown = if available < 4 { Error::Truncated } else { Error::Unknown(reader.bits.0 as u32) };
    let (inst, partner) = reader.read().ok_or(unknown)?;
    let original = code.get(..reader.size).ok_or(Error::Truncated)?;
    if inst.opcode == Opcode::BUFFER_WBL2 && !gpu.has(Features::SCOPE_BITS) {
        return Ok(Decoded { inst: Inst::new(inst.opcode, &[], &[]), partner, size: reader.size });
    }
    let again = match &partner {
        Some(partner) => encoded_dual(gpu, &inst, partner)?,
        None => encoded(gpu, &inst)?,
    };
    if &again.bits.0.to_le_bytes()[..again.size] != original {
        return Err(Error::Illegal(inst.opcode, "has bits set that are reserved or not supported"));
    }
    Ok(Decoded { inst, partner, size: reader.size })
}

const MAX_SIZE: usize = 16;

fn encoded(gpu: Gpu, inst: &Inst) -> Result<Codec<false>, Error> {
    let shape = check(gpu, inst)?;
    let mut writer = Codec { gpu, bits: Bits(0), size: 4 };
    let number = shape.encoding.number + formats::vop3_base(gpu, shape.encoding.format, shape.format);
    formats::header(gpu, shape.format).write(&mut writer.bits, number);
    writer.instruction(shape.format, &mut { *inst });
    if inst.opcode.info().has(Flags::SCALED) {
        writer.bits.0 <<= 64;
        writer.scales(&mut { *inst });
    }
    Ok(writer)
}

fn encoded_dual(gpu: Gpu, x: &Inst, y: &Inst) -> Result<Codec<false>, Error> {
    check_pair(gpu, x, y)?;
    let mut writer = Codec { gpu, bits: Bits(0), size: 8 };
    writer.bits.fixed(formats::MAJOR, formats::VOPD);
    for (field, inst) in vector::DUAL_OPCODES.into_iter().zip([x, y]) {
        writer.bits.fixed(field, inst.opcode.info().dual.map_or(0, u32::from));
    }
    writer.dual(&mut { *x }, &mut { *y });
    Ok(writer)
}

/// The bits of one instruction, being read or written.
struct Codec<const READ: bool> {
    gpu: Gpu,
    bits: Bits<READ>,
    /// The bytes so far.
    size: usize,
}

impl Codec<false> {
    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) {
        // A copy of fixed length is cheaper than an exact one.
        let end = out.len() + self.size;
        out.extend_from_slice(&self.bits.0.to_le_bytes());
        out.truncate(end);
    }
}

impl Codec<true> {
    fn read(&mut self) -> Option<(Inst, Option<Inst>)> {
        if self.gpu.has(Features::VOPD) && self.bits.get(formats::MAJOR) == formats::VOPD {
            let [x, y] = vector::DUAL_OPCODES.map(|field| {
                let number = Some(self.bits.get(field) as u8);
                Opcode::all().find(|opcode| opcode.info().dual == number).map(|opcode| Inst::new(opcode, &[], &[]))
            });
            let (mut x, mut y) = (x?, y?);
            self.dual(&mut x, &mut y);
            return Some((x, Some(y)));
        }
        if self.gpu.has(Features::CDNA4) && self.bits.get(formats::SCALE_PREFIX.0) == formats::SCALE_PREFIX.1 {
            let mut product = Codec { bits: Bits(self.bits.0 >> 64), ..*self };
            let number = formats::identify(self.gpu, &product.bits)?.1.encoding(self.gpu)?.number;
            let mut inst = Inst::new(Opcode::numbered(self.gpu, Format::Vop3p, number + formats::SCALED)?, &[], &[]);
            product.instruction(Format::Vop3p, &mut inst);
            self.scales(&mut inst);
            return Some((inst, None));
        }
        let (format, opcode) = formats::identify(self.gpu, &self.bits)?;
        let mut inst = Inst::new(opcode, &[], &[]);
        self.instruction(format, &mut inst);
        if inst.form == Form::Shortest && check(self.gpu, &inst).is_ok_and(|shape| shape.format != format) {
            inst.form = Form::Long;
        }
        Some((inst, None))
    }
}

impl<const READ: bool> Codec<READ> {
    #[inline]
    fn instruction(&mut self, format: Format, inst: &mut Inst) {
        match inst.opcode.info().unit {
            Unit::Scalar => self.scalar(format, inst),
            Unit::Vector => self.vector(format, inst),
            _ => self.memory(format, inst),
        }
        if inst.has_literal() {
            self.trailing_dword(&mut inst.imm);
        }
    }

    fn trailing_dword(&mut self, value: &mut u32) {
        self.bits.number(Field(8 * self.size.min(MAX_SIZE - 4) as u32, 32), value);
        self.size += 4;
    }

    /// A field that holds an operand's code: seven bits for a scalar register, eight with constants, nine with VGPRs.
    #[inline(always)]
    fn operand(&mut self, field: Field, operand: &mut Operand) {
        let mut code = operand.code(self.gpu);
        self.bits.number(field, &mut code);
        if READ {
            *operand = Operand::from_code(self.gpu, code);
        }
    }

    /// Eight bits that hold the number of a vector register.
    #[inline(always)]
    fn vgpr(&mut self, position: u32, operand: &mut Operand) {
        let mut number = operand.index() as u8;
        self.bits.number(Field(position, 8), &mut number);
        if READ {
            *operand = Operand::vgpr(number.into());
        }
    }

    /// A bit that turns the VGPRs among `operands`, already transferred, into AGPRs.
    #[inline(always)]
    fn accumulator_bit<const N: usize>(&mut self, position: u32, operands: [&mut Operand; N]) {
        let mut set = operands.iter().any(|operand| operand.is(Class::AGPR));
        self.bits.number(Field::bit(position), &mut set);
        if READ && set {
            operands.into_iter().for_each(to_agpr);
        }
    }
}

fn to_agpr(operand: &mut Operand) {
    if let crate::Kind::Vgpr(number) = operand.kind() {
        *operand = Operand::agpr(number);
    }
}
