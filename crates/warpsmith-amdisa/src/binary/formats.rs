//! The bits that tell the formats apart, and where each keeps its opcode.

use super::{Bits, Field};
use crate::{Format, Generation, Gpu, Opcode};

/// The top six bits of the first dword, which identify most formats.
pub(super) const MAJOR: Field = Field(26, 6);
pub(super) const VOPD: u32 = 0b110010;

pub(super) struct Header {
    /// The first dword has these bits under `mask`.
    pattern: u32,
    mask: u32,
    opcode: Field,
}

impl Header {
    /// A format whose first dword starts with the `length` bits of `prefix`.
    const fn new(prefix: u32, length: u32, opcode: Field) -> Header {
        Header { pattern: prefix << (32 - length), mask: u32::MAX << (32 - length), opcode }
    }

    #[inline]
    pub fn write(&self, bits: &mut Bits<false>, number: u16) {
        bits.0 = (self.pattern | u32::from(number) << self.opcode.0).into();
    }
}

#[inline]
pub(super) fn header(gpu: Gpu, format: Format) -> Header {
    use Generation::*;
    let flat = |segment: u32| {
        let position = if gpu.generation >= Gfx11 { 16 } else { 14 };
        let Header { pattern, mask, opcode } = Header::new(0b110111, 6, Field(18, 7));
        Header { pattern: pattern | segment << position, mask: mask | 3 << position, opcode }
    };
    match (format, gpu.generation) {
        (Format::Sop1, _) => Header::new(0b1_0111_1101, 9, Field(8, 8)),
        (Format::Sopc, _) => Header::new(0b1_0111_1110, 9, Field(16, 7)),
        (Format::Sopp, _) => Header::new(0b1_0111_1111, 9, Field(16, 7)),
        (Format::Sopk, _) => Header::new(0b1011, 4, Field(23, 5)),
        (Format::Sop2, _) => Header::new(0b10, 2, Field(23, 7)),
        (Format::Vop1, _) => Header::new(0b011_1111, 7, Field(9, 8)),
        (Format::Vopc, _) => Header::new(0b011_1110, 7, Field(17, 8)),
        (Format::Vop2, _) => Header::new(0b0, 1, Field(25, 6)),
        (Format::Vop3, Gfx6 | Gfx7) => Header::new(0b110100, 6, Field(17, 9)),
        (Format::Vop3, Gfx8 | Gfx94) => Header::new(0b110100, 6, Field(16, 10)),
        (Format::Vop3, Gfx11) => Header::new(0b110101, 6, Field(16, 10)),
        (Format::Vop3p, Gfx11) => Header::new(0b1100_1100, 8, Field(16, 7)),
        (Format::Vop3p, _) => Header::new(0b1_1010_0111, 9, Field(16, 7)),
        (Format::Smem, Gfx6 | Gfx7) => Header::new(0b11000, 5, Field(22, 5)),
        (Format::Smem, Gfx8 | Gfx94) => Header::new(0b110000, 6, Field(18, 8)),
        (Format::Smem, Gfx11) => Header::new(0b111101, 6, Field(18, 8)),
        (Format::Ds, Gfx8 | Gfx94) => Header::new(0b110110, 6, Field(17, 8)),
        (Format::Ds, _) => Header::new(0b110110, 6, Field(18, 8)),
        (Format::Mubuf, _) => Header::new(0b111000, 6, Field(18, 8)),
        (Format::Flat, _) => flat(0),
        (Format::Scratch, _) => flat(1),
        (Format::Global, _) => flat(2),
    }
}

/// What is added to the number of an opcode of format `own` when it is encoded as `used`.
#[inline]
pub(super) fn vop3_base(gpu: Gpu, own: Format, used: Format) -> u16 {
    match (own, gpu.generation) {
        _ if own == used => 0,
        (Format::Vop2, _) => 256,
        (Format::Vop1, Generation::Gfx8 | Generation::Gfx94) => 320,
        (Format::Vop1, _) => 384,
        _ => 0,
    }
}

/// The format of the instruction in `bits`, and its opcode.
pub(super) fn identify(gpu: Gpu, bits: &Bits<true>) -> Option<(Format, Opcode)> {
    use Format::*;
    // A longer prefix comes before the shorter one that it extends.
    let formats = [Vop1, Vopc, Vop2, Sop1, Sopc, Sopp, Sopk, Sop2, Vop3p, Vop3, Smem, Ds, Mubuf, Flat, Scratch, Global];
    let matches = |&format: &Format| {
        let header = header(gpu, format);
        bits.0 as u32 & header.mask == header.pattern && (format != Vop3p || gpu.generation > Generation::Gfx8)
    };
    let format = formats.into_iter().find(matches)?;
    let number = bits.get(header(gpu, format).opcode) as u16;
    let owners: &[Format] = if format == Vop3 { &[Vop3, Vopc, Vop2, Vop1] } else { &[format] };
    let numbered = |&own: &Format| Opcode::numbered(gpu, own, number.checked_sub(vop3_base(gpu, own, format))?);
    Some((format, owners.iter().find_map(numbered)?))
}
