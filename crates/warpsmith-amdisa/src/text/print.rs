//! Prints instructions, without indentation or line ends.

use super::*;
use crate::check::check_pair;
use crate::{Class, Delay, Dpp, Error, Form, HardwareRegister, Inst, Kind, Modifiers, Sdwa, Shape, WaitCounts, check};

/// Appends `inst` as text that `llvm-mc` assembles to the bytes that [`encode`](crate::encode) gives.
pub fn print(gpu: Gpu, inst: &Inst, out: &mut Vec<u8>) -> Result<(), Error> {
    print_with_symbol(gpu, inst, b"", out)
}

/// As [`print()`], with `symbol` in place of the literal or the branch offset: a label, or `f@rel32@lo+4`.
pub fn print_with_symbol(gpu: Gpu, inst: &Inst, symbol: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    let shape = check(gpu, inst)?;
    let mut printer = Printer { gpu, inst, format: shape.format, symbol, out };
    printer.mnemonic(shape);
    printer.operands();
    match inst.opcode.info().unit {
        Unit::Scalar => {}
        Unit::Vector => printer.vector_modifiers(),
        _ => printer.memory_modifiers(),
    }
    Ok(())
}

/// Appends a VOPD pair.
pub fn print_dual(gpu: Gpu, x: &Inst, y: &Inst, out: &mut Vec<u8>) -> Result<(), Error> {
    check_pair(gpu, x, y)?;
    for (prefix, inst) in [("v_dual", x), (" :: v_dual", y)] {
        let mnemonic = inst.opcode.encoding(gpu).map_or("v", |encoding| encoding.mnemonic);
        let mut printer = Printer { gpu, inst, format: Format::Vop2, symbol: b"", out };
        printer.text(prefix).text(&mnemonic[1..]);
        // The vcc of `v_dual_cndmask_b32` is not written.
        let count = if inst.opcode == Opcode::V_CNDMASK_B32 { 3 } else { usize::MAX };
        printer.list(slots(gpu, inst.opcode, Format::Vop2, false).take(count));
    }
    Ok(())
}

/// Appends an inline constant, or a tuple of `dwords` registers.
pub fn print_operand(operand: Operand, dwords: u8, out: &mut Vec<u8>) {
    let (file, first) = match operand.kind() {
        Kind::Sgpr(first) => (b's', first),
        Kind::Vgpr(first) => (b'v', first),
        Kind::Agpr(first) => (b'a', first),
        Kind::Integer(value) => return decimal(value.into(), out),
        Kind::Float(index) => return out.extend_from_slice(INLINE_FLOATS[usize::from(index)].as_bytes()),
        Kind::Literal => return out.extend_from_slice(b"literal"),
        Kind::None => return out.extend_from_slice(b"off"),
        Kind::Special if let Some(number) = operand.ttmp_number() => {
            out.extend_from_slice(b"ttmp");
            return decimal(number.into(), out);
        }
        Kind::Special => {
            let names = SPECIAL_REGISTERS.iter().find(|names| names.0 == operand);
            let name = names.map_or("invalid", |names| if dwords > 1 { names.2 } else { names.1 });
            return out.extend_from_slice(name.as_bytes());
        }
    };
    out.push(file);
    if dwords > 1 {
        out.push(b'[');
        decimal(first.into(), out);
        out.push(b':');
        decimal(i32::from(first) + i32::from(dwords) - 1, out);
        out.push(b']');
    } else {
        decimal(first.into(), out);
    }
}

#[inline]
fn decimal(value: i32, out: &mut Vec<u8>) {
    match value {
        0..10 => out.push(b'0' + value as u8),
        10..100 => out.extend_from_slice(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10]),
        _ => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
    }
}

struct Printer<'a> {
    gpu: Gpu,
    inst: &'a Inst,
    format: Format,
    symbol: &'a [u8],
    out: &'a mut Vec<u8>,
}

impl Printer<'_> {
    #[inline]
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn text_if(&mut self, wanted: bool, text: &str) -> &mut Self {
        if wanted { self.text(text) } else { self }
    }

    fn decimal(&mut self, value: impl Into<i32>) -> &mut Self {
        decimal(value.into(), self.out);
        self
    }

    fn hex(&mut self, value: u32) -> &mut Self {
        self.text("0x");
        let digits = (0..value.max(1).ilog2() / 4 + 1).rev();
        self.out.extend(digits.map(|digit| b"0123456789abcdef"[(value >> (4 * digit)) as usize % 16]));
        self
    }

    fn signed_hex(&mut self, value: i32) -> &mut Self {
        self.text_if(value < 0, "-").hex(value.unsigned_abs())
    }

    /// ` name:value`, unless the value is zero.
    fn named(&mut self, name: &str, value: impl Into<i32>) {
        let value = value.into();
        if value != 0 {
            self.text(" ").text(name).text(":").decimal(value);
        }
    }

    /// ` name:[a,b,c]`.
    fn array(&mut self, name: &str, values: impl Iterator<Item = u8>) {
        self.text(" ").text(name).text(":[");
        for (index, value) in values.enumerate() {
            self.text_if(index > 0, ",").decimal(value);
        }
        self.text("]");
    }

    fn mnemonic(&mut self, Shape { format, encoding }: Shape) {
        let info = self.inst.opcode.info();
        let has_two_forms =
            encoding.format.is_short_vector() && !self.inst.opcode.is_short_only(self.gpu, encoding.format);
        let promoted = has_two_forms && format == Format::Vop3;
        let form = self.inst.form;
        self.text(encoding.mnemonic).text(match form {
            Form::Sdwa(_) => "_sdwa",
            Form::Dpp(_) | Form::Dpp8 { .. } if format == Format::Vop3 => "_e64_dpp",
            Form::Dpp(_) | Form::Dpp8 { .. } => "_dpp",
            _ if promoted => "_e64",
            _ if has_two_forms && !info.src.is_empty() => "_e32",
            _ => "",
        });
    }

    fn operands(&mut self) {
        self.list(slots(self.gpu, self.inst.opcode, self.format, self.inst.dst[0] != Operand::NONE));
    }

    fn list(&mut self, slots: impl Iterator<Item = Slot>) {
        let inst = self.inst;
        let mut first = true;
        slots.for_each(|slot| {
            self.text_if(!std::mem::take(&mut first), ",").text(" ");
            match slot {
                Slot::Dst(index) => {
                    let ty = inst.opcode.info().dst[index].ty;
                    self.register(inst.dst[index], ty, ty.dwords(self.gpu), Modifiers::DST_HIGH);
                }
                Slot::Src(index) => self.source(index),
                Slot::Immediate(meaning) => self.immediate(meaning),
                Slot::ScalarOffset => self.scalar_offset(),
                Slot::PrefetchOffset => {
                    self.signed_hex(inst.imm as i32).text(", ");
                    print_operand(if inst.src[1] == Operand::NONE { Operand::NULL } else { inst.src[1] }, 1, self.out);
                }
            }
        });
    }

    #[inline]
    fn register(&mut self, operand: Operand, ty: Type, dwords: u8, half_bit: u8) {
        print_operand(operand, dwords, self.out);
        if names_half(self.gpu, self.format, ty) && operand.is(Class::VGPR) {
            self.text(if self.inst.modifiers.op_sel & half_bit == 0 { ".l" } else { ".h" });
        }
    }

    fn source(&mut self, index: usize) {
        let (inst, bit) = (self.inst, 1 << index);
        let (info, source) = (inst.opcode.info(), inst.src[index]);
        let ty = info.src[index].ty;
        let inline_signs = self.format != Format::Vop3p || info.has(Flags::MIXED);
        let (neg, abs) = (inline_signs && inst.modifiers.neg & bit != 0, inst.modifiers.abs & bit != 0);
        let sext = matches!(inst.form, Form::Sdwa(sdwa) if sdwa.sext & bit != 0);
        // `-1.0` would be another constant.
        let spelled_neg = neg && !abs && source.is(Class::INLINE | Class::LITERAL);
        self.text_if(neg, if spelled_neg { "neg(" } else { "-" }).text_if(abs, "|").text_if(sext, "sext(");
        match source.kind() {
            Kind::Literal => self.literal(ty, info.src[index].class),
            Kind::Float(8) if matches!(ty, Type::F64 | Type::B64 | Type::I64) => _ = self.text(INVERSE_TWO_PI_F64),
            _ => self.register(source, ty, inst.src_dwords(self.gpu, index), bit),
        }
        self.text_if(abs, "|").text_if(sext || spelled_neg, ")");
    }

    fn literal(&mut self, ty: Type, class: Class) {
        if !self.symbol.is_empty() {
            return self.out.extend_from_slice(self.symbol);
        }
        // An assembler would shorten a literal that has an inline constant.
        let value = Operand::LITERAL.value(self.gpu, ty, self.inst.imm);
        let forced = class != Class::LITERAL && value.and_then(|bits| Operand::inline(self.gpu, ty, bits)).is_some();
        let imm = self.inst.imm;
        self.text_if(forced, "lit(").hex(imm).text_if(forced, ")");
    }

    fn scalar_offset(&mut self) {
        let (register, offset) = (self.inst.src[1], self.inst.imm as i32);
        if register != Operand::NONE {
            print_operand(register, 1, self.out);
            if offset == 0 {
                return;
            }
            self.text(" offset:");
        }
        let unit = if self.gpu.generation < Generation::Gfx8 { 4 } else { 1 };
        self.signed_hex(offset / unit);
    }

    fn immediate(&mut self, meaning: Immediate) {
        let bits = if let Form::Setreg(register) = self.inst.form { register } else { self.inst.imm as u16 };
        let message = MESSAGES.iter().find(|message| message.1 == u32::from(bits));
        match (meaning, message) {
            (Immediate::Branch, _) if !self.symbol.is_empty() => self.out.extend_from_slice(self.symbol),
            (Immediate::Counts, _) if WaitCounts::unpack(self.gpu, bits).pack(self.gpu) == bits => self.counts(bits),
            (Immediate::Hwreg, _) => self.hardware_register(HardwareRegister::unpack(bits)),
            (Immediate::Delay, _) => self.delay(bits),
            (Immediate::Message, Some((name, _))) if self.gpu.generation >= Generation::Gfx11 => {
                self.text("sendmsg(").text(name).text(")");
            }
            (Immediate::Branch, _) => _ = self.decimal(bits as i16),
            _ if self.format == Format::Sopp && bits <= 64 => _ = self.decimal(bits),
            _ => _ = self.hex(bits.into()),
        }
    }

    fn counts(&mut self, bits: u16) {
        let (counts, limits) = (WaitCounts::unpack(self.gpu, bits), WaitCounts::limits(self.gpu));
        let pairs = [(counts.vm, limits.vm), (counts.exp, limits.exp), (counts.lgkm, limits.lgkm)];
        let shown = COUNTERS.iter().zip(pairs).filter(|(_, (count, limit))| count < limit || counts == limits);
        for (index, (name, (count, _))) in shown.enumerate() {
            self.text_if(index > 0, " ").text(name).text("(").decimal(count).text(")");
        }
    }

    fn hardware_register(&mut self, HardwareRegister { id, offset, width }: HardwareRegister) {
        self.text("hwreg(");
        if id == HardwareRegister::MODE {
            self.text("HW_REG_MODE");
        } else {
            self.decimal(id);
        }
        if (offset, width) != (0, 32) {
            self.text(", ").decimal(offset).text(", ").decimal(width);
        }
        self.text(")");
    }

    fn delay(&mut self, bits: u16) {
        let delay = Delay::unpack(bits);
        let fields = [(&Delay::CAUSES[..], delay.first), (&Delay::SKIPS, delay.skip), (&Delay::CAUSES, delay.second)];
        if bits == 0 || delay.pack() != bits || fields.iter().any(|&(names, value)| usize::from(value) >= names.len()) {
            self.decimal(bits);
            return;
        }
        let shown = DELAY_FIELDS.iter().zip(fields).filter(|(_, (_, value))| *value != 0);
        for (index, (field, (names, value))) in shown.enumerate() {
            self.text_if(index > 0, " | ").text(field).text("(").text(names[usize::from(value)]).text(")");
        }
    }

    fn memory_modifiers(&mut self) {
        let (inst, info) = (self.inst, self.inst.opcode.info());
        let mut options = inst.modifiers.options;
        if info.atomic.is_some() && info.unit == Unit::VectorMemory {
            options.set(Options::GLC, inst.dst[0] != Operand::NONE);
        }
        if let Form::Typed(number) = inst.form
            && number != USUAL_DATA_FORMAT
        {
            self.text(" format:").decimal(number);
        }
        self.options(options, ADDRESS_MODES);
        if info.has(Flags::TWO_ADDRESSES) {
            self.named("offset0", inst.imm as u8);
            self.named("offset1", (inst.imm >> 8) as u8);
        } else if self.format != Format::Smem {
            self.named("offset", inst.imm as i32);
        }
        if self.gpu.has(Features::TEMPORAL_HINTS) {
            let (prefix, names) = temporal_hints(inst.opcode, options.scope());
            if options.hint() != 0 {
                self.text(" th:").text(prefix).text(names[usize::from(options.hint())]);
            }
            if options.scope() != 0 {
                self.text(" scope:").text(SCOPES[usize::from(options.scope())]);
            }
        } else {
            self.options(options, cache_policies(self.gpu, self.format));
        }
        self.text_if(inst.has(Options::LDS), " lds").text_if(info.has(Flags::GDS), " gds");
    }

    fn options(&mut self, options: Options, names: [(&str, Options); 3]) {
        for (name, _) in names.into_iter().filter(|(_, option)| options.contains(*option)) {
            self.text(" ").text(name);
        }
    }

    fn vector_modifiers(&mut self) {
        let inst = self.inst;
        if let Form::TruthTable(table @ 1..) = inst.form {
            self.text(" bitop3:").hex(table.into());
        }
        match self.format {
            Format::Vop3p if inst.opcode.info().passes == 0 || inst.opcode.info().has(Flags::SCALED) => {
                self.packed_modifiers()
            }
            Format::Vop3 if inst.modifiers.op_sel != 0 => self.op_sel(),
            _ => {}
        }
        self.text_if(inst.has(Options::CLAMP), " clamp");
        if inst.modifiers.omod != 0 {
            let (name, factor) = OUTPUT_MODIFIERS[usize::from(inst.modifiers.omod)];
            self.named(name, factor as i32);
        }
        match inst.form {
            Form::Sdwa(sdwa) => self.sdwa(sdwa),
            Form::Dpp(dpp) => self.dpp(dpp),
            Form::Dpp8 { lanes: [low, middle, high], fetch_inactive } => {
                let lanes = u32::from_le_bytes([low, middle, high, 0]);
                self.array("dpp8", (0..8).map(|lane| (lanes >> (3 * lane)) as u8 & 7));
                self.named("fi", fetch_inactive);
            }
            Form::Mfma { cbsz, abid, blgp } => {
                self.named("cbsz", cbsz);
                self.named("abid", abid);
                if blgp_negates(self.gpu, inst.opcode) {
                    self.source_bits("neg", blgp, 0);
                } else {
                    self.named("blgp", blgp);
                }
            }
            _ => {}
        }
    }

    fn op_sel(&mut self) {
        let (inst, op_sel) = (self.inst, self.inst.modifiers.op_sel);
        let hidden = |index: usize| op_sel >> index & 1 != 0 && !inst.src[index].is(Class::VGPR);
        let info = inst.opcode.info();
        if info.has(Flags::SWAPS) {
            self.named("bound_ctrl", op_sel >> 1);
            self.named("fi", op_sel & 1);
        } else if info.has(Flags::SOURCE_BYTE | Flags::RESULT_BYTE) && self.gpu.generation == Generation::Gfx12 {
            self.named("byte_sel", inst.selected_byte());
        } else if !self.gpu.names_halves() || info.has(Flags::CROSS_LANE) || (0..3).any(hidden) {
            // The names of half registers say it all, unless a scalar source has its high half selected.
            self.array("op_sel", op_sel_positions(inst.opcode, self.format).map(|position| op_sel >> position & 1));
        }
    }

    /// A list with a bit for each source, unless they are as usual.
    fn source_bits(&mut self, name: &str, bits: u8, usual: u8) {
        let sources = self.inst.opcode.info().src.len().min(3);
        if (bits ^ usual) & ((1 << sources) - 1) != 0 {
            self.array(name, (0..sources).map(|index| bits >> index & 1));
        }
    }

    fn packed_modifiers(&mut self) {
        let (opcode, modifiers) = (self.inst.opcode, self.inst.modifiers);
        if opcode.info().has(Flags::SPARSE) {
            self.named("index_key", modifiers.op_sel);
        } else {
            self.source_bits("op_sel", modifiers.op_sel, 0);
        }
        self.source_bits("op_sel_hi", modifiers.op_sel_hi, Inst::usual_op_sel_hi(opcode));
        if !opcode.info().has(Flags::MIXED) {
            self.source_bits("neg_lo", modifiers.neg, 0);
            self.source_bits("neg_hi", modifiers.neg_hi, 0);
        }
    }

    fn sdwa(&mut self, sdwa: Sdwa) {
        if self.format != Format::Vopc && !self.inst.opcode.info().has(Flags::EIGHT_BIT) {
            self.text(" dst_sel:").text(SELECTS[sdwa.dst as usize]);
            self.text(" dst_unused:").text(UNUSED[sdwa.unused as usize]);
        }
        self.text(" src0_sel:").text(SELECTS[sdwa.src[0] as usize]);
        if self.format != Format::Vop1 {
            self.text(" src1_sel:").text(SELECTS[sdwa.src[1] as usize]);
        }
    }

    fn dpp(&mut self, dpp: Dpp) {
        match DppControl::unpack(self.gpu, dpp.control) {
            Some(DppControl::QuadPerm(lanes)) => self.array("quad_perm", (0..4).map(|lane| lanes >> (2 * lane) & 3)),
            Some(control) => {
                let (name, number) = dpp_spelling(self.gpu, control);
                self.text(" ").text(name);
                if let Some(number) = number {
                    self.text(":").decimal(number);
                }
            }
            None => {}
        }
        self.text(" row_mask:").hex(dpp.row_mask.into()).text(" bank_mask:").hex(dpp.bank_mask.into());
        self.named("bound_ctrl", dpp.bound_ctrl);
        self.named("fi", dpp.fetch_inactive);
    }
}
