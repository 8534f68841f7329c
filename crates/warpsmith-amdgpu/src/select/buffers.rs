//! The intrinsics that access memory: through a buffer resource, into the local data share, or transposed.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Format, Generation, Opcode};
use warpsmith_ir::analysis::Variance;
use warpsmith_ir::{Access, Align, AtomicOp, Flags, Op, Result, Space, Type, Value};

use super::Selector;
use super::natives::Call;
use super::ordering::Role;
use crate::access::{Address, atomic_opcode};
use crate::intrinsics::{Buffer, Transfer};
use crate::mir::{Bank, Bits, Inst, Operand, Regs, Traffic};

const LAST_FORMAT: u32 = 127;
/// The most that an intrinsic moves for each lane.
const MOST_BYTES: u32 = 64;

/// The parts of a buffer address, as the intrinsic has them.
struct Place<'a> {
    resource: &'a [Value],
    index: Option<Value>,
    offset: Value,
    scalar_offset: Option<Value>,
}

/// The data of an access: its bytes, and those of each of the values that hold it.
#[derive(Clone, Copy)]
struct Layout {
    bytes: u32,
    each: u32,
}

impl<'a> Selector<'a> {
    pub(super) fn make_resource(&mut self, call: &mut Call<'a>) -> Result<()> {
        let (base, stride) = (self.take_one(call, 2)?, self.take_one(call, 1)?);
        let size_words = call.rest.first().map_or(1, |&size| self.width(size));
        let (size, flags) = (self.take_one(call, size_words)?, self.take_one(call, 1)?);
        let high = self.join_halves(self.bank(call.inst), [base.at(1), stride]);
        let resource = self.gather(self.bank(call.inst), &[base.at(0), high, size.at(0), flags]);
        self.give(call, resource, 4)
    }

    pub(super) fn buffer(&mut self, call: &mut Call<'a>, buffer: Buffer) -> Result<()> {
        match buffer.transfer {
            Transfer::Load | Transfer::AtomicLoad => self.buffer_load(call, buffer),
            Transfer::Store => self.buffer_store(call, buffer),
            Transfer::Atomic(op) => self.buffer_atomic(call, buffer, op),
            Transfer::LoadToLds => self.buffer_load_to_lds(call, buffer),
        }
    }

    /// Takes what follows the resource.
    fn take_place(&self, call: &mut Call<'a>, resource: &'a [Value], buffer: Buffer) -> Result<Place<'a>> {
        let index = buffer.has_index.then(|| self.take_word(call)).transpose()?;
        Ok(Place { resource, index, offset: self.take_word(call)?, scalar_offset: Some(self.take_word(call)?) })
    }

    /// Opens a loop if lanes differ in the scalar parts. A load to the local data share brings its own `constant`,
    /// which also moves the place that it writes to, and so can take in no other.
    fn buffer_address(&mut self, call: &mut Call<'a>, place: Place, constant: Option<u32>) -> Address {
        let room = *self.gpu.offset_range(Format::Mubuf).end() as u32 - MOST_BYTES;
        let fits = |part: u128| part <= if constant.is_some() { 0 } else { room.into() };
        let (offset, part) =
            match (self.func.constant_bits(place.offset), self.func.with_constant(place.offset, Op::Add)) {
                (Some(part), _) if fits(part) => (None, part),
                (_, Some((rest, part))) if fits(part) && self.func[place.offset].flags.contains(Flags::NUW) => {
                    (Some(rest), part)
                }
                _ => (Some(place.offset), 0),
            };
        let vector = self.words(&place.index.into_iter().chain(offset).collect::<Vec<_>>());
        let vector = if vector.is_empty() { Operand::None } else { self.gather(Bank::Vector, &vector).into() };
        let uniforms = [place.resource, place.scalar_offset.as_slice()].concat();
        let mut words = self.words(&uniforms);
        if uniforms.iter().any(|&value| self.variance(value) == Variance::Divergent) {
            call.rounds = Some(self.begin_rounds(&mut words));
        }
        let scalar_offset = match words.get(4).copied().unwrap_or(Operand::ZERO) {
            word if !self.gpu.has(Features::TEMPORAL_HINTS) => self.scalar_or_inline(word),
            Operand::ZERO => Regs::NULL.into(),
            word => self.in_bank(Bank::Scalar, 1, word).into(),
        };
        let scalars = [self.gather(Bank::Scalar, &words[..4]).into(), scalar_offset];
        let mut address = Address::new(Format::Mubuf, vector, &scalars, constant.unwrap_or(part as u32) as i32);
        address.bits.set(Bits::OFFEN, offset.is_some());
        address.bits.set(Bits::IDXEN, place.index.is_some());
        address
    }

    /// Takes a cache policy. Also tells what to wait for, if the access is volatile.
    fn take_policy(&self, call: &mut Call<'a>, role: Role) -> Result<(Bits, Traffic)> {
        let (policy, generation) = (self.take_immediate(call, u32::MAX)?, self.gpu.generation);
        let named: &[Bits] = match generation {
            Generation::Gfx12 => &[Bits::GLC, Bits::SLC, Bits::DLC, Bits::SCOPE_SE, Bits::SCOPE_DEV],
            Generation::Gfx10 | Generation::Gfx11 => &[Bits::GLC, Bits::SLC, Bits::DLC],
            Generation::Gfx90a | Generation::Gfx94 => &[Bits::GLC, Bits::SLC, Bits::empty(), Bits::empty(), Bits::DLC],
            _ => &[Bits::GLC, Bits::SLC],
        };
        let mut bits: Bits =
            named.iter().zip(0..).filter(|(_, bit)| policy >> bit & 1 != 0).map(|(&bits, _)| bits).collect();
        let (hints, everywhere) = (Bits::GLC | Bits::SLC | Bits::DLC, Bits::SCOPE_SE | Bits::SCOPE_DEV);
        // These hints only concern speed, and have no encoding here.
        match (role, generation) {
            (Role::Update, Generation::Gfx12) if bits.contains(everywhere) => bits -= hints,
            (Role::Update, Generation::Gfx10 | Generation::Gfx12) => bits -= Bits::DLC,
            (Role::Load, Generation::Gfx12) if bits.contains(hints) => bits -= hints,
            _ => {}
        }
        if policy & Buffer::VOLATILE == 0 || role == Role::Update {
            return Ok((bits, Traffic::empty()));
        }
        let traffic = if role == Role::Load { Traffic::LOADS } else { Traffic::STORES };
        Ok((bits | self.volatile_bits(role), traffic))
    }

    /// Takes the whole address and the policy, and between them the data format if there is one.
    fn take_address(&mut self, call: &mut Call<'a>, buffer: Buffer, role: Role) -> Result<(Address, u8, Traffic)> {
        let place = self.take_words(call, 4).and_then(|resource| self.take_place(call, resource, buffer))?;
        let format = if buffer.is_typed { self.take_immediate(call, LAST_FORMAT)? as u8 } else { 0 };
        let ((bits, traffic), mut address) = (self.take_policy(call, role)?, self.buffer_address(call, place, None));
        address.bits |= bits;
        Ok((address, format, traffic))
    }

    /// For parts as they were declared, which must be alike.
    fn layout(&self, call: &Call, parts: &[Type]) -> Result<Layout> {
        let bits = parts.first().map_or(0, |part| part.bits());
        let are_alike = bits >= 8 && bits.is_power_of_two() && parts.iter().all(|part| part.bits() == bits);
        let bytes = parts.len().saturating_mul(bits as usize / 8);
        self.require(call, are_alike && bytes <= MOST_BYTES as usize)?;
        Ok(Layout { bytes: bytes as u32, each: bits.min(64) / 8 })
    }

    /// The instruction for an access that converts its components.
    fn formatted(&self, call: &Call, buffer: Buffer, bytes: u32) -> Result<Option<Opcode>> {
        let Some(each) = buffer.component_bytes else { return Ok(None) };
        let name = format!(
            "{}_{}_format_{}{}",
            if buffer.is_typed { "tbuffer" } else { "buffer" },
            if buffer.transfer == Transfer::Store { "store" } else { "load" },
            if each == 2 { "d16_" } else { "" },
            "xyzw".get(..(bytes / each) as usize).unwrap_or_default(),
        );
        let opcode = Opcode::named(self.gpu, &name);
        self.require(call, opcode.is_some() && bytes.is_multiple_of(each)).map(|()| opcode)
    }

    fn buffer_load(&mut self, call: &mut Call<'a>, buffer: Buffer) -> Result<()> {
        let Layout { bytes, each } = self.layout(call, &self.cx.decls.intrinsics[call.id].results)?;
        let (address, select, traffic) = self.take_address(call, buffer, Role::Load)?;
        let data = self.code.new_regs(Bank::Vector, bytes.div_ceil(4) as u16);
        match self.formatted(call, buffer, bytes)? {
            Some(opcode) => self.push(Inst { select, ..address.access(opcode, data, Operand::None) }),
            None => self.require(call, bytes % 4 != 3).map(|()| self.code.insts.extend(address.loads(data, bytes)))?,
        }
        self.finish_access(call, traffic);
        self.distribute(call.inst, data, each, 0);
        Ok(())
    }

    fn buffer_store(&mut self, call: &mut Call<'a>, buffer: Buffer) -> Result<()> {
        let params = &self.cx.decls.intrinsics[call.id].params;
        let behind_resource = 3 + usize::from(buffer.has_index) + usize::from(buffer.is_typed);
        let up_to_resource = &params[..params.len().saturating_sub(behind_resource)];
        let resource_parts = if up_to_resource.last().is_some_and(|ty| ty.bits() == 128) { 1 } else { 4 };
        let Layout { bytes, each } =
            self.layout(call, &up_to_resource[..up_to_resource.len().saturating_sub(resource_parts)])?;
        let values = self.take_words(call, (bytes / each * each.div_ceil(4)) as u16)?;
        let data = self.stored_data(values, each);
        let (address, select, traffic) = self.take_address(call, buffer, Role::Store)?;
        match self.formatted(call, buffer, bytes)? {
            Some(opcode) => self.push(Inst { select, ..address.access(opcode, Regs::NONE, data.into()) }),
            None => self.require(call, bytes % 4 != 3).map(|()| self.code.insts.extend(address.stores(data, bytes)))?,
        }
        self.finish_access(call, traffic);
        self.give_words(call, &[])
    }

    fn finish_access(&mut self, call: &mut Call, traffic: Traffic) {
        if !traffic.is_empty() {
            self.wait(traffic);
        }
        if let Some(rounds) = call.rounds.take() {
            self.end_rounds(rounds);
        }
    }

    fn buffer_atomic(&mut self, call: &mut Call<'a>, buffer: Buffer, op: Option<AtomicOp>) -> Result<()> {
        self.require(call, self.func.results(call.inst).len() == 1)?;
        let (access, ty) = (Access::plain(0, Align::ONE), self.func.ty(call.inst));
        let operation = op.map_or(Op::CompareSwap(access), |op| Op::Atomic(op, access));
        let opcode = atomic_opcode(self.gpu, Format::Mubuf, operation, ty, true);
        let cannot_return = self.gpu.generation == Generation::Gfx908 && op == Some(AtomicOp::FAdd);
        let opcode = opcode.filter(|_| !cannot_return || self.uses.get(call.inst) == Some(0));
        let opcode = opcode.ok_or_else(|| self.misuse(call, "has no instruction on this GPU"))?;
        let values = self.take_words(call, self.width(call.inst) << u16::from(op.is_none()))?;
        let mut address = self.take_address(call, buffer, Role::Update)?.0;
        if self.gpu.generation == Generation::Gfx90a && opcode.info().src[1].ty.is_float() {
            // These have no `scc`, and llc drops it too.
            address.bits -= Bits::DLC;
        }
        self.update(call.inst, opcode, address, values);
        self.finish_access(call, Traffic::empty());
        Ok(())
    }

    /// Through the scalar cache, unless lanes differ in the address or the GPU has no such load.
    pub(super) fn scalar_buffer_load(&mut self, call: &mut Call<'a>) -> Result<()> {
        const LOADS: [Opcode; 5] = [
            S_BUFFER_LOAD_DWORD,
            S_BUFFER_LOAD_DWORDX2,
            S_BUFFER_LOAD_DWORDX4,
            S_BUFFER_LOAD_DWORDX8,
            S_BUFFER_LOAD_DWORDX16,
        ];
        let Layout { bytes, each } = self.layout(call, &self.cx.decls.intrinsics[call.id].results)?;
        let (resource, offset) = (self.take_words(call, 4)?, self.take_word(call)?);
        let (bits, _) = self.take_policy(call, Role::Load)?;
        let data;
        if self.is_scalar(call.inst) && bytes.is_multiple_of(4) && bits.is_empty() {
            let (resource, offset) = (self.words(resource), self.value(offset));
            let fits =
                |&bits: &u64| bits.is_multiple_of(4) && bits <= *self.gpu.offset_range(Format::Smem).end() as u64;
            let constant = offset.constant().filter(fits);
            let register =
                if constant.is_some() { Operand::None } else { self.in_bank(Bank::Scalar, 1, offset).into() };
            let (args, words) =
                ([self.gather(Bank::Scalar, &resource).into(), register], (bytes / 4).next_power_of_two());
            data = self.code.new_regs(Bank::Scalar, words as u16);
            self.push(Inst::machine(LOADS[words.ilog2() as usize], &[data], &args).at(constant.unwrap_or(0) as i32));
        } else {
            self.require(call, bytes % 4 != 3)?;
            let mut address =
                self.buffer_address(call, Place { resource, index: None, offset, scalar_offset: None }, None);
            (address.bits, data) = (address.bits | bits, self.code.new_regs(Bank::Vector, bytes.div_ceil(4) as u16));
            self.code.insts.extend(address.loads(data, bytes));
            self.finish_access(call, Traffic::empty());
        }
        self.distribute(call.inst, data, each, 0);
        Ok(())
    }

    /// Takes the size of a load to the local data share, and picks one of the loads of 1, 2, 4, 12 and 16 bytes.
    fn take_lds_load(&self, call: &mut Call<'a>, loads: [Opcode; 5]) -> Result<Opcode> {
        let sizes: &[u32] = if self.gpu.has(Features::CDNA4) { &[1, 2, 4, 12, 16] } else { &[1, 2, 4] };
        let size = self.take_immediate(call, 16)?;
        let position = sizes.iter().position(|&known| known == size).filter(|_| self.gpu.has(Features::LOADS_TO_LDS));
        position
            .map(|position| loads[position])
            .ok_or_else(|| self.misuse(call, "has no load of this size on this GPU"))
    }

    fn buffer_load_to_lds(&mut self, call: &mut Call<'a>, buffer: Buffer) -> Result<()> {
        let loads =
            [BUFFER_LOAD_UBYTE, BUFFER_LOAD_USHORT, BUFFER_LOAD_DWORD, BUFFER_LOAD_DWORDX3, BUFFER_LOAD_DWORDX4];
        let (resource, lds, opcode) =
            (self.take_words(call, 4)?, self.take_one(call, 1)?, self.take_lds_load(call, loads)?);
        let place = self.take_place(call, resource, buffer)?;
        let offset = self.take_immediate(call, *self.gpu.offset_range(Format::Mubuf).end() as u32)?;
        let ((bits, traffic), mut address) =
            (self.take_policy(call, Role::Load)?, self.buffer_address(call, place, Some(offset)));
        address.bits |= bits | Bits::LDS;
        self.load_to(lds, offset as i32, opcode, address);
        self.finish_access(call, traffic);
        self.give_words(call, &[])
    }

    pub(super) fn global_load_to_lds(&mut self, call: &mut Call<'a>) -> Result<()> {
        let (loads, bit) = if self.has(GLOBAL_LOAD_LDS_DWORD) {
            (
                [
                    GLOBAL_LOAD_LDS_UBYTE,
                    GLOBAL_LOAD_LDS_USHORT,
                    GLOBAL_LOAD_LDS_DWORD,
                    GLOBAL_LOAD_LDS_DWORDX3,
                    GLOBAL_LOAD_LDS_DWORDX4,
                ],
                Bits::empty(),
            )
        } else {
            (
                [GLOBAL_LOAD_UBYTE, GLOBAL_LOAD_USHORT, GLOBAL_LOAD_DWORD, GLOBAL_LOAD_DWORDX3, GLOBAL_LOAD_DWORDX4],
                Bits::LDS,
            )
        };
        self.take_pointer(call, Space::GLOBAL)?;
        let (lds, opcode) = (self.take_one(call, 1)?, self.take_lds_load(call, loads)?);
        let (offset, (bits, traffic)) =
            (self.take_immediate(call, u32::MAX)? as i32, self.take_policy(call, Role::Load)?);
        let mut address = self.address(call.inst, offset, 0)?;
        // m0 makes up the rest of the offset, and only its low bits count.
        self.require(call, offset >= address.offset)?;
        address.bits |= bits | bit;
        self.load_to(lds, offset, opcode, address);
        self.finish_access(call, traffic);
        self.give_words(call, &[])
    }

    /// The instruction adds its own offset to the place in the local data share too, where `offset` is meant.
    fn load_to(&mut self, lds: Operand, offset: i32, opcode: Opcode, address: Address) {
        let start = match offset.wrapping_sub(address.offset) {
            0 => lds,
            rest => self.binary(Bank::Scalar, Op::Add, lds, Operand::word(rest as u32)),
        };
        self.set_m0(start);
        self.push(address.access(opcode, Regs::NONE, Operand::None));
    }

    fn take_pointer(&self, call: &mut Call<'a>, space: Space) -> Result<()> {
        let pointer = call.rest.split_off_first();
        self.require(call, pointer.is_some_and(|&pointer| self.func.ty(pointer).space() == Some(space)))
    }

    /// A transposing load, or an atomic update.
    pub(super) fn special_access(&mut self, call: &mut Call<'a>, opcode: Opcode) -> Result<()> {
        let (info, is_shared) = (opcode.info(), opcode.info().unit == warpsmith_amdisa::Unit::Lds);
        self.take_pointer(call, if is_shared { Space::SHARED } else { Space::GLOBAL })?;
        let (address, width) = (self.address(call.inst, 0, 0)?, info.dst[0].ty.dwords(self.gpu).into());
        if info.atomic.is_some() {
            self.require(call, self.func.result_types(call.inst)[..] == [Type::I64])?;
            return self.take_words(call, width).map(|values| self.update(call.inst, opcode, address, values));
        }
        let data = self.code.new_regs(Bank::Vector, width);
        self.push(address.access(opcode, data, Operand::None));
        self.give(call, data, width)
    }
}
