//! Gives two neighbouring instructions to one of the machine's: arithmetic on two floats, and two accesses to the local
//! data share.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Format, Generation, Opcode, Type as Data};
use warpsmith_ir::{Effects, EntityRef, Flags, Op, Result, Space, Type, Value};

use super::Selector;
use crate::access::Address;
use crate::mir::{self, Bank, Bits, Inst, Operand, Regs};

/// How many instructions are searched for a partner.
const ARITHMETIC_REACH: usize = 4;
const HALF_REACH: usize = 32;
const ACCESS_REACH: usize = 48;

/// By size, and then by whether the offsets count 64 elements each.
const READS: [[Opcode; 2]; 2] = [[DS_READ2_B32, DS_READ2ST64_B32], [DS_READ2_B64, DS_READ2ST64_B64]];
const WRITES: [[Opcode; 2]; 2] = [[DS_WRITE2_B32, DS_WRITE2ST64_B32], [DS_WRITE2_B64, DS_WRITE2ST64_B64]];

/// A plain load or store of one or two words of shared memory.
#[derive(Clone, Copy)]
struct Shared {
    inst: Value,
    pointer: Value,
    offset: i32,
    width: u32,
    bytes: u32,
}

/// A store that waits for its partner.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub partner: Value,
    first: Shared,
}

impl Selector<'_> {
    pub(super) fn is_selected(&self, inst: Value) -> bool {
        self.homes[inst.index()] != Operand::None
    }

    fn following(&self, inst: Value, count: usize) -> impl Iterator<Item = Value> {
        std::iter::successors(self.func.next(inst), |&inst| self.func.next(inst)).take(count)
    }

    /// Selects a sum or product of floats together with a later one, if their operands lie side by side or are free to.
    pub(super) fn packed(&mut self, first: Value) -> Option<Operand> {
        let (func, op) = (self.func, self.func[first].op);
        let opcode = match op {
            _ if func.ty(first) != Type::F32 || !self.cx.options.improve || !self.has(V_PK_ADD_F32) => return None,
            Op::FAdd | Op::FSub => V_PK_ADD_F32,
            Op::FMul => V_PK_MUL_F32,
            Op::Fma => V_PK_FMA_F32,
            _ => return None,
        };
        let is_like = |&other: &Value| func[other].op.is(op) && func.ty(other) == Type::F32 && !self.is_selected(other);
        let second = self.following(first, ARITHMETIC_REACH).find(is_like)?;
        let (mut inst, mut halves) = (Inst::machine(opcode, &[], &[]).with(Bits::PURE), [[Operand::None; 2]; 3]);
        for (index, (&low, &high)) in func.args(first).iter().zip(func.args(second)).enumerate() {
            let is_negated = func[low].op == Op::FNeg && func[high].op == Op::FNeg;
            let [low, high] = [low, high].map(|half| if is_negated { func.arg(half, 0) } else { half });
            halves[index] = [self.ready(low)?, self.ready(high)?];
            inst.neg |= u8::from(is_negated != (op == Op::FSub && index == 1)) << index;
        }
        let halves = &halves[..func.args(first).len()];
        let is_on_bus =
            |half: &Operand| half.constant().map_or(half.is_in(Bank::Scalar), |bits| !self.is_inline(Data::F32, bits));
        let fits_bus = halves.iter().map(|pair| &pair[0]).filter(|half| is_on_bus(half)).count() <= 1;
        let crosses =
            |[a, b]: [Operand; 2]| halves.iter().any(|&[c, d]| a != b && c != d && (a == d || (a == c) != (b == d)));
        if !fits_bus || !halves.iter().all(|&pair| self.can_pair(pair) && !crosses(pair)) {
            return None;
        }
        for (arg, &[low, high]) in inst.args.iter_mut().zip(halves) {
            *arg = match (low.regs(), high.regs()) {
                (Some(one), Some(other)) if low != high => {
                    self.partners
                        .extend([(one.first, [one.first, other.first]), (other.first, [one.first, other.first])]);
                    self.gather(Bank::Vector, &[low, high]).into()
                }
                (None, _) => self.scalar_or_inline(low),
                _ => low,
            };
        }
        inst.defs[0] = self.code.new_regs(Bank::Vector, 2);
        self.push(inst);
        self.define(second, inst.defs[0].part(1, 1).into());
        Some(inst.defs[0].part(0, 1).into())
    }

    /// Where an operand lies, if it is there by now and is not better off as a modifier.
    fn ready(&self, value: Value) -> Option<Operand> {
        let home = self.known(value).map_or(self.homes[value.index()], Operand::bits);
        (home != Operand::None && !self.has_sign_modifier(value)).then_some(home)
    }

    /// Whether both are one operand, or can be an aligned pair without a copy.
    fn can_pair(&self, [low, high]: [Operand; 2]) -> bool {
        let (Operand::Regs(one), Operand::Regs(other)) = (low, high) else { return low == high };
        if one == other {
            // gfx950 is reported to lose sums now and then if both results read the odd register of a pair.
            return !self.gpu.has(Features::CDNA4);
        }
        let place = |regs: Regs| {
            let (tuple, place) = self.code.tuple_of(regs.first);
            (tuple, place, self.code.tuples[tuple].regs.len)
        };
        let is_free = |regs: Regs| self.partners.get(&regs.first).is_none_or(|&pair| pair == [one.first, other.first]);
        [one, other].iter().all(|regs| regs.bank == Bank::Vector && regs.first.is_virtual())
            && match (place(one), place(other)) {
                ((_, _, 1), (_, _, 1)) => is_free(one) && is_free(other),
                ((tuple, first, _), (same, second, _)) => tuple == same && first % 2 == 0 && second == first + 1,
            }
    }

    fn shared(&self, inst: Value) -> Option<Shared> {
        let (func, width) = (self.func, |access: warpsmith_ir::Access| u32::from(access.width));
        let (Op::Load(access) | Op::Store(access)) = func[inst].op else { return None };
        let (pointer, count) = (func.arg(inst, 0), func.results(inst).len() + func.args(inst).len() - 1);
        let (bytes, is_plain) = (width(access) * count as u32, !func[inst].flags.contains(Flags::VOLATILE));
        (func.ty(pointer).space() == Some(Space::SHARED) && matches!(bytes, 4 | 8) && is_plain && !access.is_atomic())
            .then_some(Shared { inst, pointer, offset: access.offset, width: width(access), bytes })
    }

    /// The opcode's column and the two fields, for accesses so far from one register.
    fn two_offsets(offsets: [i32; 2], bytes: u32) -> Option<(usize, i32)> {
        [1, 64].into_iter().enumerate().find_map(|(column, stride)| {
            let unit = bytes as i32 * stride;
            let [low, high] = offsets.map(|offset| u8::try_from(offset / unit).ok().filter(|_| offset % unit == 0));
            Some((column, i32::from(low?) | i32::from(high?) << 8))
        })
    }

    /// The next access that one instruction can make along with `first`, as far as `may_pass` lets the search go.
    fn shared_partner(&self, first: Shared, address: Address, may_pass: impl Fn(Value) -> bool) -> Option<Shared> {
        // gfx6 checks the register against the bounds without the offsets.
        if !self.cx.options.merges_loads || !self.cx.options.improve || self.gpu.generation == Generation::Gfx6 {
            return None;
        }
        let is_store = matches!(self.func[first.inst].op, Op::Store(_));
        let fits = |other: &Shared| {
            let offset = address.offset.saturating_add(other.offset.saturating_sub(first.offset));
            (other.pointer, other.bytes) == (first.pointer, first.bytes)
                && matches!(self.func[other.inst].op, Op::Store(_)) == is_store
                && other.offset != first.offset
                && !self.is_selected(other.inst)
                && Self::two_offsets([address.offset, offset], first.bytes).is_some()
        };
        let mut ahead = self.following(first.inst, ACCESS_REACH).map(|inst| (inst, self.shared(inst).filter(fits)));
        ahead.find(|&(inst, partner)| partner.is_some() || !may_pass(inst))?.1
    }

    fn two_addresses(opcodes: [[Opcode; 2]; 2], pair: [Shared; 2], address: Address) -> Inst {
        let offsets = pair.map(|it| address.offset + (it.offset - pair[0].offset));
        let (column, fields) = Self::two_offsets(offsets, pair[0].bytes).expect("the partner was chosen to fit");
        Inst::machine(opcodes[pair[0].bytes as usize / 8][column], &[], &[address.vector]).at(fields)
    }

    /// Selects a load together with a later one, if there is one that nothing in between can change.
    pub(super) fn load_pair(&mut self, inst: Value, address: Address) -> Option<()> {
        let first = self.shared(inst).filter(|_| address.format == Format::Ds)?;
        let may_pass = |other| self.cx.decls.effects(&self.func[other]) <= Effects::Reads;
        let pair = [first, self.shared_partner(first, address, may_pass)?];
        let words = first.bytes as u16 / 4;
        let mut load = Self::two_addresses(READS, pair, address).with(Bits::PURE);
        load.defs[0] = self.code.new_regs(Bank::Vector, 2 * words);
        self.push(load);
        for (it, start) in pair.into_iter().zip([0, words]) {
            self.distribute(it.inst, load.defs[0].part(start, words), it.width, 0);
        }
        Some(())
    }

    /// Has the second of two loads, which only this `Pack` needs, write the high half of the first one's register.
    pub(super) fn load_into_halves(&mut self, pack: Value) -> Option<Operand> {
        let (func, halves) = (self.func, self.func.operands::<2>(pack));
        let is_own_load = |&half: &Value| matches!(func[half].op, Op::Load(_)) && func.results(half).len() == 1;
        // With error correction, older GPUs write the whole register.
        if self.gpu.generation < Generation::Gfx10 || !halves.iter().all(|it| is_own_load(it) && self.can_absorb(*it)) {
            return None;
        }
        let [low, high] = [self.homes[halves[0].index()].regs()?, self.homes[halves[1].index()].regs()?];
        let recent = self.code.insts[self.block_start..].iter_mut().rev().take(HALF_REACH);
        let mut loads = recent.take_while(|inst| inst.bits.contains(Bits::PURE)).filter(|inst| {
            inst.opcode() == Some(DS_READ_U16) && inst.bits == Bits::PURE && [low, high].contains(&inst.defs[0])
        });
        let (second, first) = (loads.next()?, loads.next()?);
        if first.defs[0] == high {
            // Another address might not be there yet for the earlier load.
            if first.args != second.args {
                return None;
            }
            std::mem::swap(first, second);
        }
        // The extra operand stands for the half that is kept.
        (second.op, second.defs[0], second.args[3]) = (mir::Op::Machine(DS_READ_U16_D16_HI), low, low.into());
        Some(low.into())
    }

    /// Holds a store back for a later one, if only arithmetic lies between them.
    pub(super) fn hold_store(&mut self, inst: Value, address: Address) -> Option<()> {
        let first = self.shared(inst).filter(|_| address.format == Format::Ds)?;
        let may_pass = |other| self.cx.decls.effects(&self.func[other]) == Effects::Pure;
        self.held = Some(Held { partner: self.shared_partner(first, address, may_pass)?.inst, first });
        Some(())
    }

    pub(super) fn store_pair(&mut self, Held { partner, first }: Held) -> Result<()> {
        let pair = [first, self.shared(partner).expect("it was chosen as such")];
        let mut store = Self::two_addresses(WRITES, pair, self.address(first.inst, first.offset, first.bytes)?);
        for (index, it) in pair.into_iter().enumerate() {
            store.args[1 + index] = self.stored_data(&self.func.args(it.inst)[1..], it.width).into();
        }
        self.push(store);
        Ok(())
    }
}
