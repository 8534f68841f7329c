//! Matrix products: MFMA and WMMA, with their sparse and scaled forms.

use warpsmith_amdisa::{Features, Flags, Opcode, Type as Data};
use warpsmith_ir::{EntityRef, Op, Result, Value};

use super::Selector;
use super::natives::Call;
use crate::mir::{Bank, Bits, Inst, Operand, Regs};

/// The registers of a factor in each format of the `f8f6f4` products.
const FORMAT_WORDS: [usize; 5] = [8, 8, 6, 6, 4];
/// How many tuples [`Selector::factor`] remembers.
const REMEMBERED: usize = 64;

impl<'a> Selector<'a> {
    pub(super) fn matrix(&mut self, call: &mut Call<'a>, opcode: Opcode) -> Result<()> {
        let (info, mut inst) = (opcode.info(), Inst::machine(opcode, &[], &[]));
        if info.src[0].ty == Data::Factor {
            return self.scaled_matrix(call, opcode);
        }
        let has_signs = info.name.contains("_iu");
        for index in 0..2 {
            inst.neg |= if has_signs { self.take_flag(call)? << index } else { 0 };
            let words = self.take_data(call, info.src[index].ty.dwords(self.gpu).into())?;
            inst.args[index] = self.factor(&words).into();
        }
        let addend = self.take_data(call, info.dst[0].ty.dwords(self.gpu).into())?;
        let is_sparse = info.has(Flags::SPARSE);
        if is_sparse {
            inst.args[2] = self.take_one(call, 1).map(|indices| self.in_bank(Bank::Vector, 1, indices))?.into();
        }
        let has_half_sums = info.name.contains("_f16_16x") || info.name.contains("_bf16_16x");
        if info.passes > 0 {
            let (cbsz, abid) = (self.take_immediate(call, 7)?, self.take_immediate(call, 15)?);
            let blgp = if is_sparse { 0 } else { self.take_immediate(call, 7)? };
            inst.offset = swizzles(cbsz, abid, blgp);
        } else if has_signs {
            inst.bits.set(Bits::CLAMP, self.take_flag(call)? == 1);
        } else if has_half_sums && !is_sparse {
            // gfx11 gives each sum a whole register, of which this picks the half.
            inst.select = (self.take_immediate(call, (info.dst[0].ty == Data::Tile).into())? as u8) << 2;
        }
        self.accumulate(call, inst, &addend, is_sparse, !has_half_sums)
    }

    /// Takes the factors, the addend, their two formats, and a byte's number and a word of scales for each factor.
    fn scaled_matrix(&mut self, call: &mut Call<'a>, scaled: Opcode) -> Result<()> {
        let name = &self.cx.decls.intrinsics[call.id].name;
        // A factor may be longer than its format needs.
        let lengths: Vec<u16> =
            name.split('.').filter_map(|piece| piece.strip_prefix('v')?.strip_suffix("i32")?.parse().ok()).collect();
        self.require(call, lengths.len() == 2)?;
        let factors = [self.take_data(call, lengths[0])?, self.take_data(call, lengths[1])?];
        let addend = self.take_data(call, scaled.info().dst[0].ty.dwords(self.gpu).into())?;
        let formats = [self.take_immediate(call, 4)?, self.take_immediate(call, 4)?];
        let mut inst = Inst::machine(scaled, &[], &[]).at(swizzles(formats[0], 0, formats[1]));
        let mut scales = [Operand::ZERO; 2];
        for index in 0..2 {
            let words = factors[index].get(..FORMAT_WORDS[formats[index] as usize]);
            let words = words.ok_or_else(|| self.misuse(call, "has a factor that is too short for its format"))?;
            inst.args[index] = self.factor(words).into();
            let byte = self.take_immediate(call, 3)? as u8;
            inst.select |= (byte & 1 | byte >> 1 << 2) << index;
            scales[index] = self.take_one(call, 1)?;
        }
        // LLVM takes two scales of zero to mean none.
        if scales == [Operand::ZERO; 2] {
            let plain = Opcode::named(self.gpu, &scaled.info().name.replace("_scale", ""));
            inst = Inst { op: crate::mir::Op::Machine(plain.unwrap_or(scaled)), select: 0, ..inst };
        } else {
            inst.args[3] = self.factor(&scales).into();
        }
        self.accumulate(call, inst, &addend, false, true)
    }

    /// Emits the product, whose result is the addend's registers or none of the operands'.
    fn accumulate(
        &mut self,
        call: &Call,
        mut inst: Inst,
        addend: &[Operand],
        is_sparse: bool,
        takes_zero: bool,
    ) -> Result<()> {
        let width = addend.len() as u16;
        let sums = self.spent_sums(call, addend);
        let result = sums.unwrap_or_else(|| self.code.new_regs(Bank::Vector, width));
        if self.gpu.has(Features::AGPRS) && !self.gpu.has(Features::UNIFIED_VGPRS) {
            // gfx908 sums in AGPRs alone, which only VGPRs can fill.
            let sums = Regs::physical(Bank::Accumulator, 0, width);
            self.code.accumulators = self.code.accumulators.max(width);
            let addend = self.gather(Bank::Vector, addend);
            self.copy(sums, addend.into());
            (inst.defs[0], inst.args[2]) = (sums, sums.into());
            self.push(inst);
            self.copy(result, sums.into());
            return self.give(call, result, width);
        }
        inst.defs[0] = result;
        if takes_zero && !is_sparse && addend.iter().all(|&word| word == Operand::ZERO) {
            (inst.args[2], inst.bits) = (Operand::ZERO, inst.bits | Bits::EARLY);
        } else {
            self.fill(result, if sums.is_some() { &[] } else { addend });
            inst.args[if is_sparse { 3 } else { 2 }] = result.into();
            // Unlike an MFMA, a WMMA cannot sum into one of its factors.
            inst.bits.set(Bits::EARLY, !self.gpu.has(Features::AGPRS));
        }
        self.push(inst);
        self.give(call, result, width)
    }

    /// The registers of the addend, if an earlier product in the block made it and nothing else needs it.
    fn spent_sums(&self, call: &Call, addend: &[Operand]) -> Option<Regs> {
        let (func, first) = (self.func, addend[0].regs()?);
        let sums = Regs { len: addend.len() as u16, ..first };
        let starts_sums = |arg: &&Value| self.homes[arg.index()].regs().is_some_and(|home| home.first == sums.first);
        let earlier = *func.args(call.inst).iter().find(starts_sums)?;
        let is_product = matches!(func[earlier].op, Op::Intrinsic(id) if id == call.id);
        let is_spent = |result| self.uses.is_used_once(result) && func.args(call.inst).contains(&result);
        let is_whole = addend.iter().zip(0..).all(|(&word, index)| word == sums.part(index, 1).into());
        (is_product && is_whole && func.block_of(earlier) == Some(self.block) && func.results(earlier).all(is_spent))
            .then_some(sums)
    }

    /// The tuple for a matrix operand, which its neighbours are likely to need too.
    fn factor(&mut self, words: &[Operand]) -> Regs {
        if let Some((_, regs)) = self.factors.iter().find(|(known, _)| known == words) {
            return *regs;
        }
        let regs = self.gather(Bank::Vector, words);
        self.factors.truncate(REMEMBERED - 1);
        self.factors.insert(0, (words.to_vec(), regs));
        regs
    }
}

fn swizzles(cbsz: u32, abid: u32, blgp: u32) -> i32 {
    i32::from_le_bytes([cbsz as u8, abid as u8, blgp as u8, 0])
}
