//! One machine instruction with physical operands.

use crate::{Class, DppControl, Features, Flags, Format, Generation, Gpu, Opcode, Operand, Type, Unit};

/// A machine instruction.
///
/// Every operand that assembly text shows is explicit, also the vcc of a 32-bit encoding. ALU instructions list
/// results and sources in the order of the text. Memory instructions have fixed positions, with
/// [`Operand::NONE`] for what is left out:
///
/// | Format | `src` | `imm` |
/// |---|---|---|
/// | SMEM | base, offset register | byte offset, on every generation |
/// | DS | address, data, second data | byte offset, or `offset0 \| offset1 << 8` |
/// | MUBUF, MTBUF | address, data, resource, scalar offset | byte offset |
/// | FLAT, GLOBAL, SCRATCH | address, data, scalar base | byte offset |
///
/// A buffer or flat atomic returns the old value exactly when it has a `dst[0]`, which for a buffer must be its
/// data register. A load to LDS has no result. Where `v_cmpx_*` writes exec alone, its `dst[0]` is [`Operand::EXEC`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub opcode: Opcode,
    pub dst: [Operand; 2],
    pub src: [Operand; 5],
    /// The literal, the offset of a memory instruction, or the 16-bit immediate of a scalar one. Negative values
    /// may be sign-extended.
    pub imm: u32,
    pub modifiers: Modifiers,
    pub form: Form,
}

const _: () = assert!(size_of::<Inst>() <= 36);

/// Masks have bit `n` for source `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub options: Options,
    /// For packed instructions, `neg_lo`.
    pub neg: u8,
    pub abs: u8,
    /// Negates the high halves of a packed instruction's sources.
    pub neg_hi: u8,
    /// Takes the high half of a source (`v0.h`), and with [`Modifiers::DST_HIGH`] of the result. For packed
    /// instructions: the low result takes the high half.
    pub op_sel: u8,
    /// The high result of a packed instruction takes the high half. [`Inst::new`] sets these.
    pub op_sel_hi: u8,
    /// Multiplies the result: 1 by two, 2 by four, 3 by a half.
    pub omod: u8,
}

impl Modifiers {
    /// The bit of `op_sel` for the result.
    pub const DST_HIGH: u8 = 1 << 3;
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Options: u16 {
        const CLAMP = 1 << 0;
        const GLC = 1 << 1;
        const SLC = 1 << 2;
        const DLC = 1 << 3;
        /// A buffer address holds an offset.
        const OFFEN = 1 << 4;
        /// A buffer address holds an index, before the offset.
        const IDXEN = 1 << 5;
        const ADDR64 = 1 << 6;
        /// With [`Features::TEMPORAL_HINTS`], how far an access is coherent. Without either bit, in the compute unit.
        const SCOPE_SE = 1 << 7;
        const SCOPE_DEV = 1 << 8;
        /// A load writes to LDS, at m0 plus the offset plus the lane's own place.
        const LDS = 1 << 9;
    }
}

impl Options {
    /// The names of the cache policy bits on GPUs with [`Features::SCOPE_BITS`].
    pub const SC0: Options = Options::GLC;
    pub const SC1: Options = Options::DLC;
    pub const NT: Options = Options::SLC;
    /// The temporal hints of a load or store. For an atomic, the second one means non-temporal.
    pub const TH_NT: Options = Options::GLC;
    pub const TH_HT: Options = Options::SLC;
    pub const SCOPE_SYS: Options = Options::SCOPE_SE.union(Options::SCOPE_DEV);
    pub(crate) const HINTS: Options = Options::GLC.union(Options::SLC).union(Options::DLC);

    /// The three bits of the temporal hint.
    pub(crate) fn hint(self) -> u8 {
        (self.bits() >> 1) as u8 & 7
    }

    pub(crate) fn scope(self) -> u8 {
        (self.bits() >> 7) as u8 & 3
    }

    pub(crate) fn from_policy(hint: u8, scope: u8) -> Options {
        Options::from_bits_truncate(u16::from(hint) << 1 | u16::from(scope) << 7)
    }
}

/// The choice of encoding, with the fields that only this choice has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// The shortest encoding that holds the operands and modifiers.
    #[default]
    Shortest,
    /// VOP3 even where a 32-bit encoding would do.
    Long,
    Sdwa(Sdwa),
    Dpp(Dpp),
    /// Three bits for each of eight lanes, which name the lane of the eight that it reads. Lowest byte first.
    Dpp8 {
        lanes: [u8; 3],
        fetch_inactive: bool,
    },
    /// The lane swizzles of an MFMA instruction.
    Mfma {
        cbsz: u8,
        abid: u8,
        blgp: u8,
    },
    /// The [`HardwareRegister`](crate::HardwareRegister) of `s_setreg_imm32_b32`, whose `imm` is its literal.
    Setreg(u16),
    /// The data format of an MTBUF instruction, in the GPU's numbering.
    Typed(u8),
    /// The function of `v_bitop3`: bit `4a + 2b + c` is the result for the source bits `a`, `b` and `c`.
    TruthTable(u8),
}

/// Sub-dword addressing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sdwa {
    pub dst: Select,
    pub unused: Unused,
    pub src: [Select; 2],
    /// A bit for each source that is sign-extended.
    pub sext: u8,
}

/// A part of a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    pub(crate) const ALL: [Select; 7] = {
        use Select::*;
        [Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword]
    };

    /// The position of the lowest bit, and the number of bits.
    pub fn bits(self) -> (u32, u32) {
        match self {
            Select::Dword => (0, 32),
            Select::Word0 => (0, 16),
            Select::Word1 => (16, 16),
            byte => (8 * byte as u32, 8),
        }
    }
}

/// What becomes of the bits that an SDWA result does not fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unused {
    #[default]
    Pad,
    Sext,
    Preserve,
}

impl Unused {
    pub(crate) const ALL: [Unused; 3] = [Unused::Pad, Unused::Sext, Unused::Preserve];
}

/// The first source comes from another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    /// A [`DppControl`], packed.
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane without a source reads zero, where otherwise it would be left out.
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

impl Dpp {
    pub fn new(control: DppControl) -> Dpp {
        Dpp { control: control.pack(), row_mask: 0xf, bank_mask: 0xf, bound_ctrl: false, fetch_inactive: false }
    }
}

impl Inst {
    /// An instruction without modifiers. Positions beyond the slices hold [`Operand::NONE`].
    #[inline]
    pub fn new(opcode: Opcode, dst: &[Operand], src: &[Operand]) -> Inst {
        let at = |operands: &[Operand], index: usize| operands.get(index).copied().unwrap_or(Operand::NONE);
        Inst {
            opcode,
            dst: std::array::from_fn(|index| at(dst, index)),
            src: std::array::from_fn(|index| at(src, index)),
            imm: 0,
            modifiers: Modifiers { op_sel_hi: Inst::usual_op_sel_hi(opcode), ..Modifiers::default() },
            form: Form::Shortest,
        }
    }

    /// Without modifiers, each half of a packed result comes from the same half of the sources.
    #[inline]
    pub fn usual_op_sel_hi(opcode: Opcode) -> u8 {
        if opcode.info().has(Flags::MIXED | Flags::SCALED) { 0 } else { 0b111 }
    }

    #[inline]
    pub fn with_imm(self, imm: u32) -> Inst {
        Inst { imm, ..self }
    }

    #[inline]
    pub fn with_options(mut self, options: Options) -> Inst {
        self.modifiers.options |= options;
        self
    }

    #[inline]
    pub fn with_form(self, form: Form) -> Inst {
        Inst { form, ..self }
    }

    #[inline]
    pub fn has(&self, any_of: Options) -> bool {
        self.modifiers.options.intersects(any_of)
    }

    #[inline]
    pub fn has_literal(&self) -> bool {
        self.src.contains(&Operand::LITERAL)
    }

    #[inline]
    pub fn loads_to_lds(&self) -> bool {
        self.has(Options::LDS) || self.opcode.info().has(Flags::TO_LDS)
    }

    /// `cbsz`, `abid` and `blgp`.
    #[inline]
    pub fn swizzles(&self) -> [u8; 3] {
        if let Form::Mfma { cbsz, abid, blgp } = self.form { [cbsz, abid, blgp] } else { [0; 3] }
    }

    /// The passes of four cycles that an MFMA instruction takes, and zero for any other.
    #[inline]
    pub fn passes(&self, gpu: Gpu) -> u8 {
        let info = self.opcode.info();
        let is_slow = match info.src.first().map(|param| param.ty) {
            Some(Type::Factor) => self.src_dwords(gpu, 0).max(self.src_dwords(gpu, 1)) == 8,
            _ if self.opcode == Opcode::V_MFMA_F64_16X16X4_F64 => gpu.has(Features::CDNA4),
            _ => info.has(Flags::SLOW_BEFORE_GFX94) && gpu.generation < Generation::Gfx94,
        };
        info.passes << u8::from(is_slow)
    }

    /// The byte that a conversion with [`Flags::SOURCE_BYTE`] or [`Flags::RESULT_BYTE`] works on.
    pub fn selected_byte(&self) -> u8 {
        let op_sel = self.modifiers.op_sel;
        match self.opcode.info() {
            info if info.has(Flags::RESULT_BYTE) => op_sel >> 2,
            info if info.has(Flags::EIGHT_BIT) => op_sel.reverse_bits() >> 6,
            _ => op_sel & 3,
        }
    }

    /// The bits of `op_sel` that make `byte` the [`selected_byte`](Inst::selected_byte).
    pub fn byte_selector(opcode: Opcode, byte: u8) -> u8 {
        match opcode.info() {
            info if info.has(Flags::RESULT_BYTE) => byte << 2,
            info if info.has(Flags::EIGHT_BIT) => byte.reverse_bits() >> 6,
            _ => byte,
        }
    }

    /// The registers that result `index` takes.
    #[inline]
    pub fn dst_dwords(&self, gpu: Gpu, index: usize) -> u8 {
        self.opcode.info().dst.get(index).map_or(0, |param| param.ty.dwords(gpu))
    }

    /// The registers that source `index` takes.
    #[inline]
    pub fn src_dwords(&self, gpu: Gpu, index: usize) -> u8 {
        match self.opcode.info().src.get(index) {
            None => 0,
            Some(param) if param.ty == Type::Address => self.address_dwords(gpu),
            Some(param) if param.ty == Type::Factor => match self.swizzles()[2 * index] {
                0 | 1 => 8,
                2 | 3 => 6,
                _ => 4,
            },
            Some(param) => param.ty.dwords(gpu),
        }
    }

    fn address_dwords(&self, gpu: Gpu) -> u8 {
        match self.opcode.encoding(gpu).map(|encoding| encoding.format) {
            Some(Format::Mubuf | Format::Mtbuf) if self.has(Options::ADDR64) => 2,
            Some(Format::Mubuf | Format::Mtbuf) => {
                u8::from(self.has(Options::OFFEN)) + u8::from(self.has(Options::IDXEN))
            }
            Some(Format::Scratch) => u8::from(self.src[0] != Operand::NONE),
            _ if self.src[2] != Operand::NONE => 1,
            _ => 2,
        }
    }

    /// Calls `visit` with the first register and the length of each tuple that is read, named or not.
    ///
    /// scc appears as [`Operand::SCC`]. A result of which only a part or only some lanes are written is not read,
    /// unless the opcode is [`TIED`](Flags::TIED). Registers reached through m0 are not known here.
    #[inline]
    pub fn for_each_read(&self, gpu: Gpu, mut visit: impl FnMut(Operand, u8)) {
        let info = self.opcode.info();
        for (index, &source) in self.src.iter().enumerate().take(info.src.len()) {
            if source.is(Class::SGPR.union(Class::VECTOR)) && source != Operand::NULL {
                visit(source, self.src_dwords(gpu, index));
            }
        }
        let obeys_exec = !matches!(info.unit, Unit::Scalar | Unit::ScalarMemory) && !info.has(Flags::IGNORES_EXEC);
        let checks_m0 = info.unit == Unit::Lds && gpu.has(Features::LDS_NEEDS_M0) && !info.has(Flags::CROSS_LANE);
        let unnamed = [
            (info.has(Flags::TIED), self.dst[0], self.dst_dwords(gpu, 0)),
            (obeys_exec || info.has(Flags::READS_EXEC), Operand::EXEC, gpu.mask_dwords()),
            (info.has(Flags::READS_VCC), Operand::VCC, gpu.mask_dwords()),
            (info.has(Flags::READS_SCC), Operand::SCC, 1),
            (checks_m0 || info.has(Flags::READS_M0) || self.loads_to_lds(), Operand::M0, 1),
        ];
        unnamed.into_iter().filter(|read| read.0).for_each(|(_, first, dwords)| visit(first, dwords));
    }

    /// As [`for_each_read`](Inst::for_each_read), for the registers that are written.
    #[inline]
    pub fn for_each_write(&self, gpu: Gpu, mut visit: impl FnMut(Operand, u8)) {
        let info = self.opcode.info();
        for (&result, param) in self.dst.iter().zip(info.dst) {
            if result != Operand::NONE && result != Operand::NULL {
                visit(result, param.ty.dwords(gpu));
            }
        }
        let unnamed = [
            (info.has(Flags::WRITES_EXEC), Operand::EXEC, gpu.mask_dwords()),
            (info.has(Flags::WRITES_SCC), Operand::SCC, 1),
            (info.has(Flags::WRITES_M0), Operand::M0, 1),
            (info.has(Flags::SWAPS), self.src[0], 1),
        ];
        unnamed.into_iter().filter(|write| write.0).for_each(|(_, first, dwords)| visit(first, dwords));
    }
}
