//! Parses the symbolic immediates, and the modifiers that follow an instruction's operands.

use super::parse::Parser;
use super::scanner::Parsed;
use super::*;
use crate::{Delay, Dependencies, Dpp, Form, HardwareRegister, Inst, Sdwa, Select, Unused, WaitCounts};

/// The operands that `s_set_gpr_idx_on` can index, from the lowest bit on.
const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
/// In a `ds_swizzle_b32` offset: the rest is a permutation of each quad.
const SWIZZLE_QUADS: u32 = 0x8000;

impl Parser<'_> {
    pub(super) fn immediate(&mut self, meaning: Immediate) -> Parsed<()> {
        let mut ahead = self.scanner;
        let numeric_label =
            meaning == Immediate::Branch && ahead.word().ends_with(['f', 'b']) && !self.scanner.sees("0x");
        let bits = match meaning {
            _ if self.scanner.sees_number() && !numeric_label => self.scanner.integer(-0x8000..=0xffff)? as u16,
            Immediate::Branch => {
                self.target = Some(self.scanner.word()).filter(|label| !label.is_empty());
                return if self.target.is_some() { Ok(()) } else { self.scanner.error("expected a label") };
            }
            Immediate::Counts => self.counts()?,
            Immediate::Hwreg => self.hardware_register()?,
            Immediate::Delay => self.delay()?,
            Immediate::Message => {
                self.scanner.expect("sendmsg(")?;
                let message = MESSAGES[self.scanner.choice(&MESSAGES.map(|message| message.0))?].1;
                self.scanner.expect(")").map(|()| message as u16)?
            }
            Immediate::Number if self.inst.opcode == Opcode::S_WAITCNT_DEPCTR => self.dependencies()?,
            Immediate::Number if self.scanner.eat("gpr_idx(") => {
                let mut mode = 0;
                while !self.scanner.eat(")") {
                    mode |= 1 << self.scanner.choice(&INDEXED_OPERANDS)?;
                    self.scanner.eat(",");
                }
                mode
            }
            Immediate::Number => return self.scanner.error("expected a number"),
        };
        match meaning {
            _ if self.inst.opcode == Opcode::S_SETREG_IMM32_B32 => self.inst.form = Form::Setreg(bits),
            Immediate::Branch => self.inst.imm = bits as i16 as u32,
            _ => self.inst.imm = bits.into(),
        }
        Ok(())
    }

    /// A list such as `a(1) & b(2)`. `field` is called within the brackets, with the name's position in `names`.
    fn fields(&mut self, names: &[&str], mut field: impl FnMut(&mut Self, usize) -> Parsed<()>) -> Parsed<()> {
        loop {
            let index = self.scanner.choice(names)?;
            self.scanner.expect("(")?;
            field(self, index)?;
            self.scanner.expect(")")?;
            let separated = ["&", ",", "|"].iter().any(|separator| self.scanner.eat(separator));
            if !separated && self.scanner.is_done() {
                return Ok(());
            }
        }
    }

    fn counts(&mut self) -> Parsed<u16> {
        let WaitCounts { vm, exp, lgkm } = WaitCounts::limits(self.gpu);
        let mut counts = [vm, exp, lgkm];
        self.fields(&COUNTERS, |parser, index| {
            parser.scanner.integer(0..=[vm, exp, lgkm][index].into()).map(|count| counts[index] = count as u8)
        })?;
        Ok(WaitCounts { vm: counts[0], exp: counts[1], lgkm: counts[2] }.pack(self.gpu))
    }

    fn dependencies(&mut self) -> Parsed<u16> {
        let mut bits = Dependencies::ALL.iter().fold(0, |bits, counter| bits | counter.mask);
        self.fields(&Dependencies::ALL.map(|counter| counter.name), |parser, index| {
            let mask = Dependencies::ALL[index].mask;
            let count = parser.scanner.integer(0..=(mask >> mask.trailing_zeros()).into())? as u16;
            bits = bits & !mask | count << mask.trailing_zeros();
            Ok(())
        })?;
        Ok(bits)
    }

    fn delay(&mut self) -> Parsed<u16> {
        let mut values = [0; 3];
        self.fields(&DELAY_FIELDS, |parser, index| {
            let names = if index == 1 { &Delay::SKIPS[..] } else { &Delay::CAUSES };
            parser.scanner.choice(names).map(|value| values[index] = value as u8)
        })?;
        Ok(Delay { first: values[0], skip: values[1], second: values[2] }.pack())
    }

    fn hardware_register(&mut self) -> Parsed<u16> {
        let scanner = &mut self.scanner;
        scanner.expect("hwreg(")?;
        let id = if scanner.sees_number() {
            scanner.integer(0..=63)? as u8
        } else {
            let start = *scanner;
            let name = scanner.word().strip_prefix("HW_REG_").map(|name| name.trim_start_matches("WAVE_"));
            let known = HardwareRegister::NAMES.iter().find(|known| Some(known.0) == name);
            known.map_or_else(|| start.error("expected a hardware register"), |known| Ok(known.1))?
        };
        let mut register = HardwareRegister { id, offset: 0, width: 32 };
        if scanner.eat(",") {
            register.offset = scanner.integer(0..=31)? as u8;
            scanner.expect(",")?;
            register.width = scanner.integer(1..=32)? as u8;
        }
        scanner.expect(")").map(|()| register.pack())
    }

    pub(super) fn modifiers(&mut self) -> Parsed<()> {
        while !self.scanner.is_done() && !self.scanner.sees("::") {
            self.scanner.eat(",");
            let (start, name) = (self.scanner, self.scanner.word());
            let has_value = self.scanner.eat(":");
            let known = match self.inst.opcode.info().unit {
                Unit::Scalar => false,
                Unit::Vector => self.vector_modifier(name)? || self.lane_modifier(name, has_value)?,
                _ => self.memory_modifier(name)?,
            };
            if !known {
                return start.error("expected a modifier that this instruction supports");
            }
        }
        Ok(())
    }

    fn memory_modifier(&mut self, name: &str) -> Parsed<bool> {
        let has_hints = self.gpu.has(Features::TEMPORAL_HINTS);
        let paired = self.inst.opcode.info().has(Flags::TWO_ADDRESSES);
        match name {
            "offset" if self.scanner.eat("swizzle(") => self.inst.imm = self.swizzle()?,
            "offset" if !paired => self.inst.imm = self.scanner.integer(-(1 << 28)..=1 << 28)? as u32,
            "offset0" if paired => self.inst.imm |= self.scanner.integer(0..=255)? as u32,
            "offset1" if paired => self.inst.imm |= (self.scanner.integer(0..=255)? as u32) << 8,
            "format" if self.format == Format::Mtbuf => {
                self.inst.form = Form::Typed(self.scanner.integer(0..=127)? as u8)
            }
            "gds" => return Ok(self.inst.opcode.info().has(Flags::GDS)),
            "lds" => self.inst.modifiers.options.set(Options::LDS, !self.inst.opcode.info().has(Flags::TO_LDS)),
            "scope" if has_hints => {
                self.inst.modifiers.options |= Options::from_policy(0, self.scanner.choice(&SCOPES)? as u8)
            }
            "th" if has_hints => {
                let hint = self.temporal_hint()?;
                self.inst.modifiers.options |= Options::from_policy(hint, 0);
            }
            _ => {
                let policies = cache_policies(self.gpu, self.format).into_iter().filter(|_| !has_hints);
                let mut options = ADDRESS_MODES.into_iter().chain(policies);
                let Some((_, option)) = options.find(|option| option.0 == name) else { return Ok(false) };
                self.inst.modifiers.options |= option;
            }
        }
        Ok(true)
    }

    fn temporal_hint(&mut self) -> Parsed<u8> {
        let (start, word) = (self.scanner, self.scanner.word());
        let number = [0, Options::SCOPE_SYS.scope()].into_iter().find_map(|scope| {
            let (prefix, names) = temporal_hints(self.inst.opcode, scope);
            names.iter().position(|&name| !name.is_empty() && word.strip_prefix(prefix) == Some(name))
        });
        number
            .map_or_else(|| start.error("expected a temporal hint for this kind of access"), |number| Ok(number as u8))
    }

    /// Outside quads, a lane reads lane `(own & and | or) ^ xor`; the masks have five bits each.
    fn swizzle(&mut self) -> Parsed<u32> {
        let scanner = &mut self.scanner;
        let masks = |and: u32, or: u32, xor: u32| and | or << 5 | xor << 10;
        let mode = scanner.choice(&["QUAD_PERM", "SWAP", "REVERSE", "BROADCAST", "BITMASK_PERM"])?;
        let mut argument = |range| scanner.expect(",").and_then(|()| scanner.integer(range)).map(|value| value as u32);
        let offset = match mode {
            0 => (0..4).try_fold(SWIZZLE_QUADS, |bits, lane| Ok(bits | argument(0..=3)? << (2 * lane)))?,
            1 => masks(31, 0, argument(1..=16)?),
            2 => masks(31, 0, argument(2..=32)? - 1),
            3 => masks(32 - argument(2..=32)?, argument(0..=31)?, 0),
            _ => {
                scanner.expect(",").and_then(|()| scanner.expect("\""))?;
                let pattern = scanner.word();
                if pattern.len() != 5 || pattern.contains(|c| !"01pi".contains(c)) {
                    return scanner.error("expected five of `0`, `1`, `p` and `i`");
                }
                scanner.expect("\"")?;
                let mask = |set: &str| pattern.chars().fold(0, |mask, c| mask << 1 | u32::from(set.contains(c)));
                masks(mask("pi"), mask("1"), mask("i"))
            }
        };
        scanner.expect(")").map(|()| offset)
    }

    fn vector_modifier(&mut self, name: &str) -> Parsed<bool> {
        let (opcode, [cbsz, abid, blgp]) = (self.inst.opcode, self.inst.swizzles());
        let (info, scanner, modifiers) = (opcode.info(), &mut self.scanner, &mut self.inst.modifiers);
        match name {
            "clamp" => modifiers.options |= Options::CLAMP,
            "mul" | "div" => {
                let factor = scanner.integer(1..=4)?;
                let Some(omod) = OUTPUT_MODIFIERS.iter().position(|&known| known == (name, factor)) else {
                    return Ok(false);
                };
                modifiers.omod = omod as u8;
            }
            "op_sel" => {
                let (bits, _) = scanner.packed_array(1, 4)?;
                for (index, position) in op_sel_positions(opcode, self.format).enumerate() {
                    modifiers.op_sel |= (bits as u8 >> index & 1) << position;
                }
                if self.format != Format::Vop3p && info.src.len() < 3 && !info.has(Flags::RESULT_BYTE) {
                    // An accumulator's half is the result's.
                    modifiers.op_sel &= !0b100;
                }
            }
            "op_sel_hi" if self.format == Format::Vop3p => {
                let (bits, count) = scanner.packed_array(1, 3)?;
                modifiers.op_sel_hi = modifiers.op_sel_hi >> count << count | bits as u8;
            }
            "byte_sel" if info.has(Flags::SOURCE_BYTE | Flags::RESULT_BYTE) => {
                modifiers.op_sel = Inst::byte_selector(opcode, scanner.integer(0..=3)? as u8)
            }
            "index_key" if info.has(Flags::SPARSE) => modifiers.op_sel = scanner.integer(0..=3)? as u8,
            "fi" | "bound_ctrl" if info.has(Flags::SWAPS) => {
                modifiers.op_sel |= (scanner.integer(0..=1)? as u8) << u8::from(name != "fi")
            }
            "bitop3" => self.inst.form = Form::TruthTable(scanner.integer(0..=255)? as u8),
            "neg_lo" => modifiers.neg = scanner.packed_array(1, 3)?.0 as u8,
            "neg_hi" => modifiers.neg_hi = scanner.packed_array(1, 3)?.0 as u8,
            "cbsz" | "abid" | "blgp" | "neg" => {
                let value =
                    if name == "neg" { scanner.packed_array(1, 3)?.0 as u8 } else { scanner.integer(0..=15)? as u8 };

                self.inst.form = match name {
                    "cbsz" => Form::Mfma { cbsz: value, abid, blgp },
                    "abid" => Form::Mfma { cbsz, abid: value, blgp },
                    _ => Form::Mfma { cbsz, abid, blgp: value },
                };
            }
            "dst_sel" => self.sdwa().dst = Select::ALL[self.scanner.choice(&SELECTS)?],
            "dst_unused" => self.sdwa().unused = Unused::ALL[self.scanner.choice(&UNUSED)?],
            "src0_sel" => self.sdwa().src[0] = Select::ALL[self.scanner.choice(&SELECTS)?],
            "src1_sel" => self.sdwa().src[1] = Select::ALL[self.scanner.choice(&SELECTS)?],
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The SDWA fields, which a modifier can ask for without the mnemonic's suffix.
    pub(super) fn sdwa(&mut self) -> &mut Sdwa {
        if !matches!(self.inst.form, Form::Sdwa(_)) {
            self.inst.form = Form::Sdwa(Sdwa { unused: Unused::Preserve, ..Sdwa::default() });
        }
        let Form::Sdwa(sdwa) = &mut self.inst.form else { unreachable!("the form was just set") };
        sdwa
    }

    fn lane_modifier(&mut self, name: &str, has_value: bool) -> Parsed<bool> {
        let (gpu, scanner) = (self.gpu, &mut self.scanner);
        let mut dpp = match &mut self.inst.form {
            Form::Dpp8 { fetch_inactive, .. } if name == "fi" => {
                *fetch_inactive = scanner.integer(0..=1)? == 1;
                return Ok(true);
            }
            Form::Dpp(dpp) => *dpp,
            _ => Dpp { control: u16::MAX, ..Dpp::new(DppControl::RowMirror) },
        };
        match name {
            "dpp8" => {
                let [low, middle, high, _] = scanner.packed_array(3, 8)?.0.to_le_bytes();
                self.inst.form = Form::Dpp8 { lanes: [low, middle, high], fetch_inactive: false };
                return Ok(true);
            }
            "quad_perm" => dpp.control = scanner.packed_array(2, 4)?.0 as u16,
            "row_mask" => dpp.row_mask = scanner.integer(0..=15)? as u8,
            "bank_mask" => dpp.bank_mask = scanner.integer(0..=15)? as u8,
            // For historical reasons both values set the bit.
            "bound_ctrl" => dpp.bound_ctrl = scanner.integer(0..=1).map(|_| true)?,
            "fi" => dpp.fetch_inactive = scanner.integer(0..=1)? == 1,
            _ => {
                let number = if has_value { Some(scanner.integer(0..=31)? as u8) } else { None };
                let mut controls = (0x100..0x200).filter_map(|bits| DppControl::unpack(gpu, bits));
                let Some(control) = controls.find(|&control| dpp_spelling(gpu, control) == (name, number)) else {
                    return Ok(false);
                };
                dpp.control = control.pack();
            }
        }
        self.inst.form = Form::Dpp(dpp);
        Ok(true)
    }
}
