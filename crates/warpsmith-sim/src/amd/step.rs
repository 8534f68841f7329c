//! Instructions as the simulator keeps them: decoded once, with the registers that they touch.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use warpsmith_amdisa::{self as isa, Features, Flags, Gpu, Info, Inst, Opcode, Operand, Type, Unit};

use super::counters::{Counts, awaited};
use super::cycles::Cost;
use super::loader::{BASE, Segment};
use super::wave::lanes;
use super::{Outcome, fault};
use crate::{FaultKind, Kind};

/// A set of registers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers([u64; Operand::COUNT / 64]);

impl Registers {
    /// The words that hold the scalar registers.
    const SCALAR_WORDS: usize = 4;

    /// A tuple, or nothing for a constant.
    pub fn of(first: Operand, dwords: u8) -> Registers {
        let mut set = Registers::default();
        if first.is(isa::Class::SGPR | isa::Class::VECTOR) && first != Operand::NULL {
            set.insert(first, dwords);
        }
        set
    }

    fn insert(&mut self, first: Operand, dwords: u8) {
        for index in (first.index()..Operand::COUNT).take(dwords.into()) {
            self.0[index / 64] |= 1 << (index % 64);
        }
    }

    #[must_use]
    pub fn union(self, other: &Registers) -> Registers {
        Registers(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[must_use]
    pub fn without(self, other: &Registers) -> Registers {
        Registers(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline]
    pub fn contains(&self, register: Operand) -> bool {
        self.0.get(register.index() / 64).is_some_and(|word| word >> (register.index() % 64) & 1 != 0)
    }

    #[inline]
    pub fn meets(&self, other: &Registers) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (a, b)| common | a & b) != 0
    }

    pub fn is_empty(&self) -> bool {
        !self.meets(self)
    }

    #[must_use]
    pub fn scalars(mut self) -> Registers {
        self.0[Registers::SCALAR_WORDS..].fill(0);
        self
    }

    #[must_use]
    pub fn vectors(mut self) -> Registers {
        self.0[..Registers::SCALAR_WORDS].fill(0);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = Operand> {
        let words = self.0.iter().enumerate();
        words.flat_map(|(word, &bits)| lanes(bits).map(move |bit| Operand::from_index(64 * word + bit)))
    }
}

pub struct Step {
    pub gpu: Gpu,
    pub address: u64,
    pub size: u64,
    pub inst: Inst,
    /// The second half of a VOPD pair.
    pub partner: Option<Inst>,
    pub info: &'static Info,
    pub kind: Kind,
    pub cost: Cost,
    /// What it waits for, if it is a wait.
    pub awaited: Option<Counts>,
    pub reads: Registers,
    pub writes: Registers,
    /// The scalar registers among the sources that the text names.
    pub named_scalars: Registers,
    /// A hash of the last history after which this instruction was found to need no more wait states.
    pub cleared_after: Cell<Option<u64>>,
}

impl Step {
    pub fn new(gpu: Gpu, address: u64, size: u64, inst: Inst, partner: Option<Inst>) -> Step {
        let [mut reads, mut writes, mut named] = [Registers::default(); 3];
        for inst in [Some(inst), partner].iter().flatten() {
            inst.for_each_read(gpu, |first, dwords| reads.insert(first, dwords));
            inst.for_each_write(gpu, |first, dwords| writes.insert(first, dwords));
            for (index, &source) in inst.src.iter().enumerate() {
                named = named.union(&Registers::of(source, inst.src_dwords(gpu, index)));
            }
        }
        let (info, named_scalars) = (inst.opcode.info(), named.scalars());
        let (kind, cleared_after) = (kind(inst.opcode), Cell::new(None));
        let (cost, awaited) = (Cost::of(gpu, &inst), awaited(gpu, &inst));
        Step {
            gpu,
            address,
            size,
            inst,
            partner,
            info,
            kind,
            cost,
            awaited,
            reads,
            writes,
            named_scalars,
            cleared_after,
        }
    }

    pub fn source(&self, index: usize) -> Registers {
        Registers::of(self.inst.src[index], self.inst.src_dwords(self.gpu, index))
    }

    /// Whether this is `s_sendmsg_rtn`, whose result arrives as a scalar load's does.
    pub fn returns_message(&self) -> bool {
        matches!(self.inst.opcode, Opcode::S_SENDMSG_RTN_B32 | Opcode::S_SENDMSG_RTN_B64)
    }

    /// For an access to vector memory.
    pub fn counts_as_load(&self) -> bool {
        !self.gpu.has(Features::STORE_COUNTER) || !self.writes.is_empty() || self.inst.loads_to_lds()
    }

    pub fn text(&self) -> String {
        let mut text = Vec::new();
        let printed = match &self.partner {
            Some(partner) => isa::print_dual(self.gpu, &self.inst, partner, &mut text),
            None => isa::print(self.gpu, &self.inst, &mut text),
        };
        printed.map_or_else(|_| self.info.name.to_owned(), |()| String::from_utf8_lossy(&text).into_owned())
    }

    /// The instruction and its address in the file, for a message about a later one.
    pub fn mention(&self) -> String {
        format!("`{}` at {:#x}", self.text(), self.address - BASE)
    }
}

fn kind(opcode: Opcode) -> Kind {
    let info = opcode.info();
    let named = |parts: &[&str]| parts.iter().any(|part| info.name.contains(part));
    match opcode {
        Opcode::S_SWAPPC_B64 | Opcode::S_CALL_B64 => Kind::Call,
        _ if info.has(Flags::JUMPS) => Kind::Branch,
        _ if info.has(Flags::LOAD) => Kind::Load,
        _ if info.has(Flags::STORE) => Kind::Store,
        _ if info.atomic.is_some() => Kind::Atomic,
        _ if info.has(Flags::MATRIX) => Kind::Matrix,
        _ if info.has(Flags::CROSS_LANE) => Kind::CrossLane,
        _ if named(&["mov", "cndmask", "cselect", "accvgpr", "swap"]) => Kind::Move,
        _ if info.has(Flags::EFFECT) => Kind::Barrier,
        _ if named(&["cmp"]) => Kind::Compare,
        _ if named(&["cvt"]) => Kind::Convert,
        _ if info.unit == Unit::Vector && info.src.iter().map(|param| param.ty).any(Type::is_float) => Kind::Float,
        _ => Kind::Integer,
    }
}

/// The instructions that a launch has reached, by address.
#[derive(Default)]
pub struct Steps(FxHashMap<u64, Rc<Step>>);

impl Steps {
    pub fn fetch(&mut self, gpu: Gpu, segments: &[Segment], address: u64) -> Outcome<Rc<Step>> {
        if let Some(step) = self.0.get(&address) {
            return Ok(Rc::clone(step));
        }
        let holds = |segment: &&Segment| segment.executable && segment.range.contains(&address);
        let Some(segment) = segments.iter().find(holds).filter(|_| address.is_multiple_of(4)) else {
            return fault(FaultKind::BadCall, format!("execution goes on at {address:#x}, where there is no code"));
        };
        let decoded = isa::decode(gpu, segment.bytes.get((address - segment.range.start) as usize..).unwrap_or(&[]));
        let decoded =
            decoded.or_else(|error| fault(FaultKind::Unsupported, format!("at {:#x}: {error}", address - BASE)))?;
        let step = Rc::new(Step::new(gpu, address, decoded.size as u64, decoded.inst, decoded.partner));
        self.0.insert(address, Rc::clone(&step));
        Ok(step)
    }
}
