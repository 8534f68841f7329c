//! One wave's registers and modes.

use std::array;

use warpsmith_amdisa::{Descriptor, Features, Generation, Gpu, Inst, Kind, Operand, Type};

use super::spaces::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::arith::{Float, Int, Rounding, low_bits};
use crate::memory::junk;

pub const LANES: usize = 64;

/// One vector register.
pub type Row = [u32; LANES];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

#[derive(Clone)]
pub struct Wave {
    pub gpu: Gpu,
    /// Its number in the work-group.
    pub index: usize,
    pub state: State,
    /// The address of the next instruction, also while one executes.
    pub pc: u64,
    pub scc: bool,
    pub mode: Mode,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub indexes_vgprs: bool,
    /// Each lane's scratch memory, as far as it has been touched.
    pub scratch: Vec<Vec<u8>>,
    /// How many instructions it has issued, which is what its clocks show.
    pub clock: u64,
    /// How often it has signalled the work-group's barrier, and how often it has waited there.
    pub signals: u64,
    pub barrier_waits: u64,
    /// The most signals of any wave in the work-group.
    pub group_signals: u64,
    /// The lane that a fault is blamed on.
    pub lane: usize,
    /// By `Operand::index`.
    scalars: [u32; 256],
    /// The declared VGPRs, then the declared AGPRs.
    rows: Vec<Row>,
    first_agpr: usize,
}

/// The MODE hardware register.
#[derive(Clone, Copy)]
pub struct Mode(pub u32);

impl Mode {
    pub const ROUNDING: u32 = 0;
    pub const DENORMALS: u32 = 4;
    const DX10_CLAMP: u32 = 8;
    const IEEE: u32 = 9;

    /// Singles have the low two bits of a four-bit field, and the other formats the high two.
    fn field(self, start: u32, format: Float) -> u32 {
        self.0 >> (start + if format == Float::Single { 0 } else { 2 }) & 3
    }

    pub fn rounding(self, format: Float) -> Rounding {
        [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::TowardZero]
            [self.field(Mode::ROUNDING, format) as usize]
    }

    pub fn flushes_sources(self, format: Float) -> bool {
        self.field(Mode::DENORMALS, format) & 1 == 0
    }

    pub fn flushes_results(self, format: Float) -> bool {
        self.field(Mode::DENORMALS, format) & 2 == 0
    }

    pub fn clamps_nan(self) -> bool {
        self.0 >> Mode::DX10_CLAMP & 1 != 0
    }

    pub fn ieee(self) -> bool {
        self.0 >> Mode::IEEE & 1 != 0
    }
}

/// The lanes whose bits are set.
#[inline]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl Wave {
    /// A wave with junk in every register.
    pub fn new(gpu: Gpu, descriptor: &Descriptor, index: usize, pc: u64) -> Wave {
        let junk = |number: usize| junk::word((index << 20 | number) as u64) as u32;
        let float = descriptor.float_mode;
        let fields = [float.round32, float.round16_64, float.denormals32, float.denormals16_64];
        let mode = fields.iter().rev().fold(0, |bits, &field| bits << 2 | u32::from(field))
            | u32::from(float.dx10_clamp || gpu.generation == Generation::Gfx12) << Mode::DX10_CLAMP
            | u32::from(float.ieee) << Mode::IEEE;
        // gfx908 has as many AGPRs as VGPRs, in a file of their own.
        let (first_agpr, rows) = match descriptor.vgprs {
            vgprs if gpu.has(Features::UNIFIED_VGPRS) => (descriptor.accum_offset, vgprs),
            vgprs => (vgprs, vgprs << u8::from(gpu.has(Features::AGPRS))),
        };
        let row = |number: usize| array::from_fn(|lane| junk(256 + number * LANES + lane));
        Wave {
            gpu,
            index,
            state: State::Running,
            pc,
            scc: index.is_multiple_of(2),
            mode: Mode(mode),
            indexes_vgprs: false,
            scratch: Vec::new(),
            clock: 0,
            signals: 0,
            barrier_waits: 0,
            group_signals: 0,
            lane: 0,
            scalars: array::from_fn(junk),
            rows: (0..rows.into()).map(row).collect(),
            first_agpr: first_agpr.into(),
        }
    }

    pub fn size(&self) -> usize {
        self.gpu.wave_size() as usize
    }

    #[inline]
    pub fn mask(&self, register: Operand) -> u64 {
        self.scalar(register, self.gpu.mask_dwords())
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(Operand::EXEC)
    }

    pub fn set_mask(&mut self, register: Operand, mask: u64) {
        self.set_scalar(register, self.gpu.mask_dwords(), mask);
    }

    /// One or two dwords of scalar registers.
    #[inline]
    pub fn scalar(&self, register: Operand, dwords: u8) -> u64 {
        let value = match register {
            Operand::NULL | Operand::NONE => 0,
            Operand::SCC => self.scc.into(),
            Operand::VCCZ => (self.mask(Operand::VCC) == 0).into(),
            Operand::EXECZ => (self.exec() == 0).into(),
            Operand::SHARED_BASE => SHARED_APERTURE,
            Operand::SHARED_LIMIT => SHARED_APERTURE | u64::from(u32::MAX),
            Operand::PRIVATE_BASE => PRIVATE_APERTURE,
            Operand::PRIVATE_LIMIT => PRIVATE_APERTURE | u64::from(u32::MAX),
            _ => u64::from(self.scalars[register.index()]) | u64::from(self.scalars[register.index() + 1]) << 32,
        };
        value & low_bits(32 * u32::from(dwords))
    }

    #[inline]
    pub fn set_scalar(&mut self, register: Operand, dwords: u8, value: u64) {
        if register != Operand::NULL {
            let halves = [value as u32, (value >> 32) as u32];
            self.scalars[register.index()..][..dwords.into()].copy_from_slice(&halves[..dwords.into()]);
        }
    }

    /// A source that is the same in all lanes: a constant, or scalar registers.
    #[inline]
    pub fn uniform(&self, inst: &Inst, index: usize) -> u64 {
        let ty = inst.opcode.info().src.get(index).map_or(Type::Unused, |param| param.ty);
        let source = inst.src[index];
        source.value(self.gpu, ty, inst.imm).unwrap_or_else(|| self.scalar(source, ty.dwords(self.gpu).min(2)))
    }

    /// The instruction has been checked against the descriptor, so the row exists.
    #[inline]
    fn row_index(&self, register: Operand) -> usize {
        let number = register.index() % 256;
        if matches!(register.kind(), Kind::Agpr(_)) { self.first_agpr + number } else { number }
    }

    #[inline]
    pub fn row(&self, register: Operand) -> &Row {
        &self.rows[self.row_index(register)]
    }

    #[inline]
    pub fn row_mut(&mut self, register: Operand) -> &mut Row {
        let index = self.row_index(register);
        &mut self.rows[index]
    }

    /// Up to two dwords of one lane's vector registers.
    #[inline]
    pub fn lane_value(&self, register: Operand, dwords: u8, lane: usize) -> u64 {
        (0..u16::from(dwords)).map(|dword| u64::from(self.row(register.plus(dword))[lane]) << (32 * dword)).sum()
    }

    /// `length` bits of one lane's tuple, from bit `start` on.
    pub fn lane_bits(&self, first: Operand, lane: usize, start: u32, length: u32) -> u64 {
        let dwords = (start % 32 + length).div_ceil(32) as u8;
        Int::unsigned(64).extract(self.lane_value(first.plus(start as u16 / 32), dwords, lane), start % 32, length)
    }

    pub fn set_lane_bits(&mut self, first: Operand, lane: usize, start: u32, length: u32, value: u64) {
        let (register, dwords) = (first.plus(start as u16 / 32), (start % 32 + length).div_ceil(32) as u8);
        let old = self.lane_value(register, dwords, lane);
        self.set_lane_value(register, dwords, lane, Int::unsigned(64).insert(value, old, start % 32, length));
    }

    #[inline]
    pub fn set_lane_value(&mut self, register: Operand, dwords: u8, lane: usize, value: u64) {
        for dword in 0..u16::from(dwords) {
            self.row_mut(register.plus(dword))[lane] = (value >> (32 * dword)) as u32;
        }
    }
}
