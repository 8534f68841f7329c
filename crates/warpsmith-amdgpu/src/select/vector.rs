//! Emits vector arithmetic. This is the one place that enforces the constant bus limit.
//!
//! An instruction reads one scalar register or literal, or two on RDNA. One that is named twice counts once.

use smallvec::SmallVec;
use warpsmith_amdisa::opcodes::V_MOV_B32;
use warpsmith_amdisa::{Abilities, Features, Format, Generation, Opcode, Type as Data};

use super::Selector;
use crate::mir::{Bank, Bits, Inst, Op, Operand, Regs};

impl Selector<'_> {
    /// An instruction whose second result, if it has one, is not wanted.
    #[inline]
    pub(super) fn vector(&mut self, opcode: Opcode, args: &[Operand]) -> Operand {
        self.vector_inst(Inst::machine(opcode, &[], args))
    }

    /// Adds its results to an instruction, and gives the first. A second goes to `vcc`, unless it has a place.
    #[inline]
    pub(super) fn vector_inst(&mut self, mut inst: Inst) -> Operand {
        let Op::Machine(opcode) = inst.op else { unreachable!("only machine instructions are vector arithmetic") };
        inst.defs[0] = match opcode.info().dst[0].ty {
            Data::Mask => self.code.new_regs(Bank::Scalar, self.mask_width()),
            ty => self.code.new_regs(Bank::Vector, ty.dwords(self.gpu).into()),
        };
        if opcode.info().dst.len() == 2 && inst.defs[1].len == 0 {
            inst.defs[1] = self.vcc();
        }
        self.push_vector(inst, opcode);
        self.note_producer(inst.defs[0]);
        inst.defs[0].into()
    }

    pub(super) fn vcc(&self) -> Regs {
        Regs::VCC.part(0, self.mask_width())
    }

    /// Where a carry goes. With `vcc` the encoding is shorter, but RDNA gains more if such instructions can overlap.
    pub(super) fn carry(&mut self) -> Regs {
        let overlaps = self.gpu.generation >= Generation::Gfx10 && self.cx.options.improve;
        if overlaps { self.code.new_regs(Bank::Scalar, self.mask_width()) } else { self.vcc() }
    }

    /// How many scalar registers and literals the operands would put on the bus.
    pub(super) fn bus_load(&self, args: &[Operand]) -> usize {
        let is_on_bus = |arg: &Operand| match arg.constant() {
            Some(bits) => !self.is_inline(Data::B32, bits),
            None => arg.is_in(Bank::Scalar),
        };
        (0..args.len()).filter(|&index| is_on_bus(&args[index]) && !args[..index].contains(&args[index])).count()
    }

    pub(super) fn push_vector(&mut self, mut inst: Inst, opcode: Opcode) {
        inst.bits |= Bits::PURE;
        let count = opcode.info().src.len();
        if !inst.args[..count].iter().all(|arg| arg.is_in(Bank::Vector)) {
            let opcode = self.put_vector_second(&mut inst, opcode);
            self.fit_bus(&mut inst, opcode, count);
            // RDNA takes 64 lanes in two passes, and the second reads the scalars again.
            let is_split = self.gpu.wave_size() == 64 && self.gpu.generation >= Generation::Gfx10;
            if is_split && inst.results().any(|result| result.bank == Bank::Scalar && result.first.is_virtual()) {
                inst.bits |= Bits::EARLY;
            }
        } else if count == 2 && self.cx.options.improve {
            inst = self.with_lane_move(inst, opcode).unwrap_or(inst);
        }
        self.push(inst);
    }

    /// The instruction that itself fetches an operand from other lanes, where a move gave that to every lane.
    fn with_lane_move(&self, mut inst: Inst, opcode: Opcode) -> Option<Inst> {
        let is_lane_move = |mover: &&Inst| mover.op == Op::Machine(V_MOV_B32) && mover.bits.contains(Bits::DPP);
        let (index, mover) =
            (0..2).find_map(|index| Some((index, self.producer(inst.args[index]).filter(is_lane_move)?)))?;
        let opcode = if index == 0 { opcode } else { opcode.swapped(self.gpu)? };
        if index == 1 {
            inst.exchange_operands(opcode);
        }
        (inst.args[0], inst.offset, inst.bits) = (mover.args[0], mover.offset, inst.bits | Bits::DPP);
        let is_short = opcode.encoding(self.gpu)?.format == Format::Vop2 && opcode.info().dst.len() == 1;
        let is_plain = inst.bits == Bits::PURE | Bits::DPP && inst.select == 0 && inst.args[2..] == [Operand::None; 2];
        let is_word = matches!(opcode.info().src[0].ty, Data::B32 | Data::I32 | Data::F32);
        // Against the manuals, the hardware moves the other operand of most reversed instructions.
        let is_reversed = opcode.info().name.contains("rev");
        (is_short && is_plain && is_word && !is_reversed && opcode.abilities(self.gpu).contains(Abilities::DPP))
            .then_some(inst)
    }

    /// The short encoding takes nothing else as its second operand.
    fn put_vector_second(&self, inst: &mut Inst, opcode: Opcode) -> Opcode {
        let is_worthwhile = inst.args[0].is_in(Bank::Vector) && !inst.args[1].is_in(Bank::Vector);
        let Some(twin) = opcode.swapped(self.gpu).filter(|_| is_worthwhile) else { return opcode };
        inst.exchange_operands(twin);
        twin
    }

    /// Whether it has the short encoding, which takes a literal first, in whichever registers it ends up.
    fn stays_short(&self, inst: &Inst, opcode: Opcode) -> bool {
        let format = opcode.encoding(self.gpu).map(|encoding| encoding.format);
        let is_plain =
            inst.neg | inst.abs | inst.select == 0 && inst.args[2].regs().is_none_or(|mask| mask == self.vcc());
        is_plain && (format == Some(Format::Vop1) || (format == Some(Format::Vop2) && inst.args[1].is_in(Bank::Vector)))
    }

    fn fit_bus(&mut self, inst: &mut Inst, opcode: Opcode, count: usize) {
        // Most have one such operand, which needs nothing if it is a register or an inline constant.
        let mut others =
            inst.args.iter().enumerate().filter(|(_, arg)| **arg != Operand::None && !arg.is_in(Bank::Vector));
        if let (Some((index, arg)), None) = (others.next(), others.next())
            && arg.constant().is_none_or(|bits| self.is_inline(opcode.info().src[index].ty, bits))
        {
            return;
        }
        let limit = usize::from(opcode.constant_bus_limit(self.gpu));
        let has_literal = self.gpu.has(Features::VOP3_LITERAL) || self.stays_short(inst, opcode);
        let mut bus: SmallVec<[Operand; 4]> =
            inst.args[count..].iter().copied().filter(|arg| arg.is_in(Bank::Scalar)).collect();
        // A mask has no other way in. Of the rest, what is named twice gains the most.
        let args = inst.args;
        let rank = |&index: &usize| match opcode.info().src[index].ty {
            Data::Mask => 0,
            _ if args[..count].iter().filter(|&&other| other == args[index]).count() > 1 => 1,
            _ => 2 + u8::from(args[index].constant().is_some()),
        };
        let mut order: SmallVec<[usize; 3]> = (0..count).filter(|&index| !args[index].is_in(Bank::Vector)).collect();
        order.sort_by_key(rank);
        let mut literal = None;
        for index in order {
            let (ty, mut arg) = (opcode.info().src[index].ty, args[index]);
            let width = u16::from(ty.dwords(self.gpu));
            if let Some(bits) = arg.constant() {
                // Operands share the literal only if they would encode it alike.
                arg = match width {
                    1 if ty.is_16_bit() => Operand::word((bits as u16).into()),
                    1 => Operand::word(bits as u32),
                    _ => arg,
                };
                if self.is_inline(ty, bits) {
                    continue;
                }
            }
            let is_shared = bus.contains(&arg);
            let fits = is_shared || bus.len() < limit;
            bus.extend((fits && !is_shared).then_some(arg));
            inst.args[index] = match arg.constant() {
                _ if !fits => self.in_bank(Bank::Vector, width, arg).into(),
                Some(bits) if has_literal && is_literal(ty, bits) && *literal.get_or_insert(arg) == arg => arg,
                _ => self.in_bank(Bank::Scalar, width, arg).into(),
            };
        }
    }
}

fn is_literal(ty: Data, bits: u64) -> bool {
    match ty {
        Data::F64 => bits as u32 == 0,
        _ => !matches!(ty, Data::B64 | Data::I64 | Data::PkF16 | Data::Mask),
    }
}
