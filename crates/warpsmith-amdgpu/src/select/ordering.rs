//! The AMDGPU memory model: which caches an access passes by, and what is waited for and invalidated around it.
//!
//! The waves of a work-group share a first-level cache that keeps their order, but on RDNA, where a group spans two
//! compute units unless `+cumode` is set. Scalar loads only read what does not change.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Format, Generation, Opcode};
use warpsmith_ir::{Access, Flags, Ordering, Scope, Space, Value};

use super::Selector;
use crate::access::Address;
use crate::mir::{Bits, Inst, Op, Operand, Traffic};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Load,
    Store,
    Update,
}

/// `sc0` and `sc1`.
fn scope_bits(scope: Scope) -> Bits {
    match scope {
        Scope::Thread | Scope::Warp => Bits::empty(),
        Scope::Block => Bits::GLC,
        Scope::Cluster | Scope::Device => Bits::DLC,
        Scope::System => Bits::GLC | Bits::DLC,
    }
}

impl Selector<'_> {
    /// Lets `emit` access memory as the instruction's ordering, scope and flags ask.
    #[inline]
    pub(super) fn ordered(
        &mut self,
        inst: Value,
        access: Access,
        role: Role,
        mut address: Address,
        emit: impl FnOnce(&mut Self, Address),
    ) {
        let is_volatile = self.func[inst].flags.contains(Flags::VOLATILE);
        if !is_volatile && !access.is_atomic() {
            address.bits.set(Bits::PURE, role == Role::Load);
            return emit(self, address);
        }
        let scope = match self.func.ty(self.func.arg(inst, 0)).space() {
            _ if !access.is_atomic() => Scope::System,
            Some(Space::PRIVATE) => Scope::Thread,
            Some(Space::SHARED) => access.scope.min(Scope::Block),
            _ => access.scope,
        };
        let is_local = address.format == Format::Ds;
        if !is_local {
            address.bits |= self.cache_bits(role, scope, access.is_atomic());
        }
        match role {
            Role::Load if access.ordering == Ordering::SeqCst => self.wait_for_scope(scope),
            Role::Store | Role::Update if access.ordering.releases() => self.release(scope),
            // RDNA 4 may otherwise let such a store overtake earlier accesses.
            Role::Store if is_volatile && !is_local && self.gpu.has(Features::TEMPORAL_HINTS) => {
                self.wait(Traffic::all())
            }
            _ => {}
        }
        emit(self, address);
        if role != Role::Store && access.ordering.acquires() {
            self.acquire(scope);
        } else if is_volatile {
            // Even an empty wait keeps the scheduler from moving the next one ahead.
            self.wait(if is_local { Traffic::empty() } else { Traffic::LOADS | Traffic::STORES });
        }
    }

    pub(super) fn volatile_bits(&self, role: Role) -> Bits {
        self.cache_bits(role, Scope::System, false)
    }

    fn cache_bits(&self, role: Role, scope: Scope, is_atomic: bool) -> Bits {
        if self.gpu.has(Features::TEMPORAL_HINTS) {
            return self.scope_field(scope);
        }
        if self.gpu.has(Features::SCOPE_BITS) {
            // An update always happens in the second level, and its `sc0` asks for the old value.
            return match role {
                Role::Update if scope == Scope::System => Bits::DLC,
                Role::Update => Bits::empty(),
                _ => scope_bits(scope),
            };
        }
        let mut bits = Bits::empty();
        bits.set(Bits::GLC, role == Role::Load && self.spans_caches(scope));
        bits.set(
            Bits::DLC,
            match self.gpu.generation {
                // It passes by the cache of the shader array, and later by the last level.
                Generation::Gfx10 => role == Role::Load && scope > Scope::Block,
                generation => generation == Generation::Gfx11 && !is_atomic,
            },
        );
        bits
    }

    fn scope_field(&self, scope: Scope) -> Bits {
        match scope {
            _ if !self.spans_caches(scope) => Bits::empty(),
            Scope::System => Bits::SCOPE_SE | Bits::SCOPE_DEV,
            Scope::Block => Bits::SCOPE_SE,
            _ => Bits::SCOPE_DEV,
        }
    }

    /// Whether the threads of the scope may be behind different first-level caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope > Scope::Block || (scope == Scope::Block && self.cx.options.uses_workgroup_processor())
    }

    pub(super) fn wait(&mut self, traffic: Traffic) {
        self.push(Inst::bare(Op::Wait(traffic)));
    }

    fn wait_for_scope(&mut self, scope: Scope) {
        match scope {
            Scope::Thread | Scope::Warp => {}
            Scope::Block if !self.gpu.has(Features::STORE_COUNTER) => self.wait(Traffic::LOCAL),
            _ => self.wait(Traffic::all()),
        }
    }

    fn cache_op(&mut self, opcode: Opcode, bits: Bits) {
        self.push(Inst::machine(opcode, &[], &[]).with(bits));
    }

    fn release(&mut self, scope: Scope) {
        match (self.gpu.generation, scope) {
            (Generation::Gfx90a, Scope::System) => self.cache_op(BUFFER_WBL2, Bits::empty()),
            (Generation::Gfx94, _) if scope > Scope::Block => self.cache_op(BUFFER_WBL2, scope_bits(scope)),
            (Generation::Gfx12, Scope::System) => self.cache_op(GLOBAL_WB, self.scope_field(scope)),
            _ => {}
        }
        self.wait_for_scope(scope);
    }

    fn acquire(&mut self, scope: Scope) {
        self.wait_for_scope(scope);
        let invalidations: &[Opcode] = match self.gpu.generation {
            _ if !self.spans_caches(scope) => &[],
            Generation::Gfx94 => return self.cache_op(BUFFER_INV, scope_bits(scope)),
            Generation::Gfx12 => return self.cache_op(GLOBAL_INV, self.scope_field(scope)),
            Generation::Gfx10 | Generation::Gfx11 if scope == Scope::Block => &[BUFFER_GL0_INV],
            Generation::Gfx10 | Generation::Gfx11 => &[BUFFER_GL1_INV, BUFFER_GL0_INV],
            Generation::Gfx90a if scope == Scope::System => &[BUFFER_INVL2, BUFFER_WBINVL1_VOL],
            generation if generation > Generation::Gfx6 && self.cx.options.is_hsa => &[BUFFER_WBINVL1_VOL],
            _ => &[BUFFER_WBINVL1],
        };
        invalidations.iter().for_each(|&opcode| self.cache_op(opcode, Bits::empty()));
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: Scope) {
        if ordering.releases() {
            self.release(scope);
        }
        if ordering.acquires() {
            self.acquire(scope);
        }
    }

    pub(super) fn barrier(&mut self) {
        // The older GPUs cannot leave a barrier to handle a fault.
        if self.gpu.generation < Generation::Gfx90a {
            self.wait(Traffic::all());
        }
        if self.has(S_BARRIER) {
            return self.push(Inst::machine(S_BARRIER, &[], &[]));
        }
        // The work-group's own barrier has the number -1.
        self.push(Inst::machine(S_BARRIER_SIGNAL, &[], &[Operand::ONES]));
        self.push(Inst::immediate(S_BARRIER_WAIT, u16::MAX.into()));
    }
}
