//! The memory instructions: how each forms its addresses, and what it moves.

use std::cmp::Ordering;
use std::ops::Range;

use warpsmith_amdisa::{Atomic, Flags, Format, Generation, Inst, Opcode, Operand, Options, Type, Unit};

use super::dispatch::SWIZZLE_ENABLE;
use super::scalar::integer;
use super::spaces::{Address, Spaces};
use super::step::Step;
use super::vector::{exchange, float_format};
use super::wave::{Wave, lanes};
use super::{Outcome, fault, unsupported};
use crate::FaultKind;
use crate::arith::integer::{decrement_wrapping, increment_wrapping, on_halves};
use crate::arith::{Int, Rounding, low_bits};
use crate::memory::{Intent, junk};

/// The most dwords that one lane moves.
const MAX_DWORDS: usize = 4;

/// Which memories the lanes of an instruction reached, which decides what it must wait for and be waited for by.
#[derive(Default)]
pub struct Reached {
    /// The bytes of LDS that it addressed.
    pub lds: Vec<Range<u64>>,
    pub other: bool,
    /// The bytes that a load to LDS will fill.
    pub fills: Vec<Range<u64>>,
}

/// The part of one lane's data that lies together in memory.
#[derive(Clone, Copy)]
struct Piece {
    /// `None` beyond a buffer's end, where loads give zero and stores are dropped.
    address: Option<Address>,
    size: usize,
}

pub fn execute(step: &Step, wave: &mut Wave, spaces: &mut Spaces) -> Outcome<Reached> {
    let (inst, info) = (&step.inst, step.info);
    let mut reached = Reached::default();
    if info.has(Flags::CROSS_LANE) {
        exchange::through_lds(inst, wave)?;
    } else if info.has(Flags::FORMATTED | Flags::TRANSPOSES | Flags::GDS) {
        return unsupported("formatted accesses, transposing loads and the global data share");
    } else if info.has(Flags::EFFECT) {
        effect(inst, wave, spaces)?;
    } else if info.unit == Unit::ScalarMemory {
        scalar_load(inst, wave, spaces)?;
    } else {
        let format = inst.opcode.encoding(wave.gpu).map_or(Format::Flat, |encoding| encoding.format);
        let mut pieces = Vec::with_capacity(MAX_DWORDS);
        for lane in lanes(wave.exec()) {
            wave.lane = lane;
            pieces.clear();
            locate(inst, format, wave, spaces, &mut pieces)?;
            for piece in &pieces {
                match piece.address {
                    Some(Address::Lds(start)) => reached.lds.push(start.into()..u64::from(start) + piece.size as u64),
                    _ => reached.other = true,
                }
            }
            match info.atomic {
                Some(operation) => atomic(inst, operation, pieces[0], wave, spaces)?,
                None if inst.loads_to_lds() => reached.fills.push(load_to_lds(inst, &pieces, wave, spaces)?),
                None if info.has(Flags::LOAD) => load(inst, &pieces, wave, spaces)?,
                None => store(inst, &pieces, wave, spaces)?,
            }
        }
    }
    Ok(reached)
}

/// The message that asks for the time.
const GET_REAL_TIME: u32 = 131;

fn effect(inst: &Inst, wave: &mut Wave, spaces: &mut Spaces) -> Outcome {
    match inst.opcode {
        Opcode::S_SENDMSG_RTN_B32 | Opcode::S_SENDMSG_RTN_B64 if inst.imm != GET_REAL_TIME => {
            return unsupported("this message");
        }
        Opcode::DS_APPEND | Opcode::DS_CONSUME => {
            let (exec, address) = (wave.exec(), (wave.scalar(Operand::M0, 1) as u32 & 0xffff).wrapping_add(inst.imm));
            let bytes = spaces.lds_dword(address)?;
            let (old, count) = (u32::from_le_bytes(*bytes), exec.count_ones());
            *bytes = if inst.opcode == Opcode::DS_APPEND { old.wrapping_add(count) } else { old.wrapping_sub(count) }
                .to_le_bytes();
            lanes(exec).for_each(|lane| wave.row_mut(inst.dst[0])[lane] = old);
        }
        _ if inst.dst[0] != Operand::NONE => wave.set_scalar(inst.dst[0], inst.dst_dwords(wave.gpu, 0), wave.clock),
        // Memory is always coherent here, which leaves the cache instructions nothing to do.
        _ => {}
    }
    Ok(())
}

fn scalar_load(inst: &Inst, wave: &mut Wave, spaces: &mut Spaces) -> Outcome {
    let size = u64::from(inst.opcode.info().bytes);
    let offset = wave.scalar(inst.src[1], 1).wrapping_add_signed((inst.imm as i32).into());
    let (base, limit) = match inst.src_dwords(wave.gpu, 0) {
        2 if (offset as i64) < 0 && wave.gpu.generation >= Generation::Gfx9 => {
            return fault(FaultKind::Undefined, "the offsets of a scalar load must not have a negative sum");
        }
        2 => (wave.scalar(inst.src[0], 2), u64::MAX),
        _ => {
            let buffer = Buffer::read(wave, inst.src[0]);
            (buffer.base, buffer.records * buffer.stride.max(1))
        }
    };
    // The hardware ignores the bits that would misalign a dword or a half.
    let address = base.wrapping_add(offset) & !(size.min(4) - 1);
    let (mut bytes, mut done) = ([0; 64], 0);
    if limit == u64::MAX
        && let Ok(read) = spaces.bytes(wave, Address::Global(address), size as usize, Intent::Read)
    {
        bytes[..read.len()].copy_from_slice(read);
        done = read.len();
    }
    for (index, byte) in (0..size).zip(&mut bytes).skip(done) {
        if limit == u64::MAX || offset.saturating_add(index) < limit {
            *byte = match spaces.bytes(wave, Address::Global(address.wrapping_add(index)), 1, Intent::Read) {
                Ok(read) => read[0],
                // Compilers widen a load as far as its alignment keeps it from faulting.
                Err(_) if index > 0 && address.is_multiple_of(size.next_power_of_two()) => junk::word(index) as u8,
                Err(problem) => return Err(problem),
            };
        }
    }
    for (dword, value) in (0..).zip(extended(inst, &bytes, size as usize)).filter(|_| inst.dst[0] != Operand::NULL) {
        wave.set_scalar(inst.dst[0].plus(dword), 1, value.into());
    }
    Ok(())
}

/// The dwords of a load's `size` bytes.
fn extended(inst: &Inst, bytes: &[u8], size: usize) -> impl Iterator<Item = u32> {
    let loaded = Int { bits: 8 * size.min(4) as u32, signed: inst.opcode.info().has(Flags::SIGNED) };
    bytes.as_chunks().0[..size.div_ceil(4)]
        .iter()
        .map(move |&bytes| loaded.value(u32::from_le_bytes(bytes).into()) as u32)
}

/// The bytes that a lane reads or writes at each of its addresses.
fn element_size(inst: &Inst, wave: &Wave) -> usize {
    let info = inst.opcode.info();
    match info.atomic {
        Some(_) => 4 * usize::from(info.dst.first().unwrap_or(&info.src[1]).ty.dwords(wave.gpu)),
        None => info.bytes.into(),
    }
}

fn locate(inst: &Inst, format: Format, wave: &Wave, spaces: &Spaces, pieces: &mut Vec<Piece>) -> Outcome {
    let (info, lane, size) = (inst.opcode.info(), wave.lane, element_size(inst, wave));
    let vector = wave.lane_value(inst.src[0], inst.src_dwords(wave.gpu, 0), lane);
    let offset = i64::from(inst.imm as i32);
    let mut push = |address| pieces.push(Piece { address: Some(address), size });
    match format {
        Format::Mubuf => return Buffer::read(wave, inst.src[2]).locate(inst, vector, size, wave, spaces, pieces),
        Format::Ds if wave.gpu.generation == Generation::Gfx6 && (vector as i32) < 0 && offset != 0 => {
            return fault(FaultKind::OutOfBounds, "gfx6 checks the base of an LDS address before it adds the offset");
        }
        Format::Ds if info.has(Flags::TWO_ADDRESSES) => {
            let stride = size as u32 * if info.has(Flags::STRIDE64) { 64 } else { 1 };
            for index in [inst.imm & 0xff, inst.imm >> 8] {
                push(Address::Lds((vector as u32).wrapping_add(index * stride)));
            }
        }
        Format::Ds => push(Address::Lds((vector as u32).wrapping_add(inst.imm))),
        Format::Global => push(Address::Global(wave.uniform(inst, 2).wrapping_add(vector).wrapping_add_signed(offset))),
        Format::Scratch => {
            let scalar = wave.uniform(inst, 2);
            spaces.check_flat_scratch(wave)?;
            check_scratch_address(wave.gpu.generation, inst, scalar, vector)?;
            push(Address::Scratch { lane, offset: (scalar + vector).wrapping_add_signed(offset) as u32 });
        }
        _ => push(spaces.flat(wave, lane, vector.wrapping_add_signed(offset))?),
    }
    Ok(())
}

fn check_scratch_address(generation: Generation, inst: &Inst, scalar: u64, vector: u64) -> Outcome {
    let (offset, [has_vector, has_scalar]) = (inst.imm as i32, [0, 2].map(|index| inst.src[index] != Operand::NONE));
    let erratum = match generation {
        Generation::Gfx12 => return Ok(()),
        Generation::Gfx11
            if has_vector && has_scalar && (scalar.wrapping_add(inst.imm.into()) % 4 + vector % 4 > 3) =>
        {
            "a carry out of the two lowest bits"
        }
        Generation::Gfx10 if has_vector && offset < 0 && offset % 4 != 0 => {
            "a negative offset that is not a multiple of 4"
        }
        Generation::Gfx9 | Generation::Gfx908 | Generation::Gfx90a if has_scalar && offset < 0 => {
            "a negative offset from an SGPR"
        }
        _ => return require_unsigned(scalar | vector),
    };
    fault(FaultKind::Hazard, format!("this GPU miscomputes a scratch address with {erratum}"))
}

/// The hardware checks the registers of a scratch address before it adds the offset.
fn require_unsigned(part: u64) -> Outcome {
    if part as i32 >= 0 {
        return Ok(());
    }
    fault(FaultKind::OutOfBounds, "a register in a scratch address is negative, which no offset makes up for")
}

/// A buffer resource.
struct Buffer {
    base: u64,
    stride: u64,
    records: u64,
    swizzled: bool,
    flags: u32,
}

impl Buffer {
    const FORMAT: u32 = 0x7f << 12;
    const ADD_LANE: u32 = 1 << 23;

    fn read(wave: &Wave, first: Operand) -> Buffer {
        let [low, high] =
            [0, 2].map(|dword| if first == Operand::NULL { 0 } else { wave.scalar(first.plus(dword), 2) });
        Buffer {
            base: low & low_bits(48),
            stride: low >> 48 & low_bits(14),
            records: high & low_bits(32),
            swizzled: (low >> 32) as u32 & SWIZZLE_ENABLE != 0,
            flags: (high >> 32) as u32,
        }
    }

    fn locate(
        &self,
        inst: &Inst,
        vector: u64,
        size: usize,
        wave: &Wave,
        spaces: &Spaces,
        pieces: &mut Vec<Piece>,
    ) -> Outcome {
        if self.flags & (Buffer::FORMAT | Buffer::ADD_LANE) == 0 {
            return fault(FaultKind::Undefined, "the buffer resource has no format, and so counts as unbound");
        }
        let base = self.base + wave.uniform(inst, 3);
        if inst.has(Options::ADDR64) {
            let address = base.wrapping_add(vector).wrapping_add(inst.imm.into());
            pieces.push(Piece { address: Some(Address::Global(address)), size });
            return Ok(());
        }
        let (index, offset) =
            if inst.has(Options::IDXEN) { (vector & low_bits(32), vector >> 32) } else { (0, vector) };
        if self.swizzled && wave.gpu.generation < Generation::Gfx9 {
            require_unsigned(offset)?;
        }
        let index = index + if self.flags & Buffer::ADD_LANE != 0 { wave.lane as u64 } else { 0 };
        let offset = u64::from((offset as u32).wrapping_add(inst.imm));
        // Each dword is swizzled and checked by itself. From gfx9 on, the bytes of a misaligned one find their rows too.
        let piece = match inst.opcode.info().atomic {
            Some(_) => size,
            None if self.swizzled && offset % 4 != 0 && wave.gpu.generation >= Generation::Gfx9 => 1,
            None => size.min(4),
        };
        for offset in (offset..).step_by(piece).take(size / piece) {
            let address = if !self.swizzled {
                self.holds(inst, wave, index, offset + piece as u64)
                    .then(|| Address::Global(base + index * self.stride + offset))
            } else if offset % 4 + piece as u64 > 4 {
                return fault(FaultKind::Misaligned, "an access to a swizzled buffer crosses the end of a dword");
            } else {
                let rows = 8 << (self.flags >> 21 & 3);
                let swizzled = (index / rows * self.stride + offset / 4 * 4) * rows + index % rows * 4 + offset % 4;
                Some(spaces.swizzled(wave, base + swizzled))
            };
            pieces.push(Piece { address, size: piece });
        }
        Ok(())
    }

    /// Whether an access that ends at `end` in record `index` is in range.
    fn holds(&self, inst: &Inst, wave: &Wave, index: u64, end: u64) -> bool {
        if wave.gpu.generation < Generation::Gfx10 {
            let structured = self.stride != 0 && inst.has(Options::IDXEN);
            return if structured { index < self.records } else { end <= self.records };
        }
        match self.flags >> 28 & 3 {
            0 => index < self.records && end <= self.stride,
            1 => index < self.records,
            2 => self.records != 0,
            _ => end <= self.records,
        }
    }
}

/// The bytes of the current lane's load, and how many there are.
fn fetch(pieces: &[Piece], wave: &mut Wave, spaces: &mut Spaces) -> Outcome<([u8; 4 * MAX_DWORDS], usize)> {
    let (mut bytes, mut filled) = ([0; 4 * MAX_DWORDS], 0);
    for &Piece { address, size } in pieces {
        if let Some(address) = address {
            bytes[filled..][..size].copy_from_slice(spaces.bytes(wave, address, size, Intent::Read)?);
        }
        filled += size;
    }
    Ok((bytes, filled))
}

fn load_to_lds(inst: &Inst, pieces: &[Piece], wave: &mut Wave, spaces: &mut Spaces) -> Outcome<Range<u64>> {
    let (bytes, size) = fetch(pieces, wave, spaces)?;
    // Each lane has a place of one dword or of four.
    let stride = size.next_power_of_two().max(4);
    // Only enough of m0 counts to reach all of the largest local data share.
    let base = wave.scalar(Operand::M0, 1) as u32 % (1 << 18);
    let start = base.wrapping_add(inst.imm).wrapping_add((wave.lane * stride) as u32);
    for (dword, value) in (0..).zip(extended(inst, &bytes, size)) {
        *spaces.lds_dword(start.wrapping_add(4 * dword))? = value.to_le_bytes();
    }
    Ok(start.into()..u64::from(start) + size.max(4) as u64)
}

fn load(inst: &Inst, pieces: &[Piece], wave: &mut Wave, spaces: &mut Spaces) -> Outcome {
    let (info, lane) = (inst.opcode.info(), wave.lane);
    let (bytes, size) = fetch(pieces, wave, spaces)?;
    for (dword, value) in (0..).zip(extended(inst, &bytes, size)) {
        // With error correction a register can only be written whole.
        let keeps = !wave.gpu.may_correct_errors();
        let register = &mut wave.row_mut(inst.dst[0].plus(dword))[lane];
        let old = if keeps { *register } else { 0 };
        *register = match info.flags & (Flags::LOW_HALF | Flags::HIGH_HALF) {
            Flags::LOW_HALF => old & 0xffff_0000 | value & 0xffff,
            Flags::HIGH_HALF => old & 0xffff | value << 16,
            _ => value,
        };
    }
    Ok(())
}

/// The current lane's data registers as one number, the first lowest.
fn data(inst: &Inst, wave: &Wave) -> u128 {
    let sources = if inst.opcode.info().unit == Unit::Lds { 1..3 } else { 1..2 };
    let registers = sources
        .flat_map(|index| (0..inst.src_dwords(wave.gpu, index)).map(move |dword| inst.src[index].plus(dword.into())));
    registers.rev().fold(0, |data, register| data << 32 | u128::from(wave.row(register)[wave.lane]))
}

fn store(inst: &Inst, pieces: &[Piece], wave: &mut Wave, spaces: &mut Spaces) -> Outcome {
    let skipped = if inst.opcode.info().has(Flags::HIGH_HALF) { 16 } else { 0 };
    let bytes = (data(inst, wave) >> skipped).to_le_bytes();
    for (&Piece { address, size }, bytes) in pieces.iter().zip(bytes.chunks(pieces[0].size)) {
        if let Some(address) = address {
            spaces.bytes(wave, address, size, Intent::Write)?.copy_from_slice(bytes);
        }
    }
    Ok(())
}

fn atomic(
    inst: &Inst,
    operation: Atomic,
    Piece { address, size }: Piece,
    wave: &mut Wave,
    spaces: &mut Spaces,
) -> Outcome {
    let (ty, bits) = (inst.opcode.info().src[1].ty, 8 * size as u32);
    let (int, data) = (Int { bits, ..integer(ty, wave) }, data(inst, wave));
    let [first, second] = [data, data >> bits].map(|value| value as u64 & low_bits(bits));
    let mut old = [0; 8];
    if let Some(address) = address {
        let bytes = spaces.bytes(wave, address, size, Intent::Atomic)?;
        old[..size].copy_from_slice(bytes);
        let new = updated(operation, ty, int, u64::from_le_bytes(old), [first, second]);
        bytes.copy_from_slice(&new.to_le_bytes()[..size]);
    }
    if inst.dst[0] != Operand::NONE {
        wave.set_lane_value(inst.dst[0], size as u8 / 4, wave.lane, u64::from_le_bytes(old));
    }
    Ok(())
}

fn updated(operation: Atomic, ty: Type, int: Int, old: u64, [first, second]: [u64; 2]) -> u64 {
    match (operation, float_format(ty)) {
        (Atomic::Add, Some(format)) if format.bits() == 16 => {
            on_halves([old, first], |[a, b]| format.add(a, b, Rounding::Nearest))
        }
        (Atomic::Add, Some(format)) => format.add(old, first, Rounding::Nearest),
        (Atomic::Min, Some(format)) => format.extreme(old, first, Ordering::Less, false),
        (Atomic::Max, Some(format)) => format.extreme(old, first, Ordering::Greater, false),
        (Atomic::Swap, _) => first,
        (Atomic::CompareSwap, _) => [old, first][usize::from(old == second)],
        (Atomic::CompareFirstSwap, _) => [old, second][usize::from(old == first)],
        (Atomic::Add, _) => old.wrapping_add(first),
        (Atomic::Sub, _) => old.wrapping_sub(first),
        (Atomic::Min, _) => int.wrap(int.value(old).min(int.value(first))),
        (Atomic::Max, _) => int.wrap(int.value(old).max(int.value(first))),
        (Atomic::And, _) => old & first,
        (Atomic::Or, _) => old | first,
        (Atomic::Xor, _) => old ^ first,
        (Atomic::Inc, _) => increment_wrapping(old, first),
        (Atomic::Dec, _) => decrement_wrapping(old, first),
        (Atomic::SubClamp, _) => old.saturating_sub(first),
        (Atomic::SubIfEnough, _) => old.checked_sub(first).unwrap_or(old),
        (Atomic::OrderedAdd, _) if old as u32 != first as u32 => old,
        (Atomic::OrderedAdd, _) => ((old >> 32) + (first >> 32)) << 32 | u64::from((old as u32).wrapping_add(1)),
    }
}
