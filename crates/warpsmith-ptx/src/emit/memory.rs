//! Loads, stores, atomics and fences, with the PTX memory model's qualifiers where the GPU has them.

use smallvec::SmallVec;
use warpsmith_ir::{Access, AtomicOp, Flags, Op, Ordering, Result, Scope, Sign, Space, Type, Value, bail, ensure};

use super::function::{FunctionWriter, Place};
use super::put;
use super::text::{Class, Operand, Piece, Vector, as_bits, as_moved, as_number, vector_qualifier};
use crate::gpu::{Needs, needs};
use crate::machine::SHARED_CLUSTER;

/// Before this GPU, an ordering takes a `membar` on each side of a plain access.
const MEMORY_MODEL: u8 = 70;
const SCOPED_ATOMICS: u8 = 60;
const NON_COHERENT_LOADS: u8 = 32;

pub(super) type Operands = SmallVec<[Operand; 4]>;

struct Address<'m> {
    base: Result<Place<'m>, Operand>,
    offset: i64,
}

impl Piece for Address<'_> {
    fn put(&self, out: &mut Vec<u8>) {
        ("[", self.base.ok(), self.base.err(), (self.offset != 0).then_some(("+", self.offset)), "]").put(out);
    }
}

/// The qualifier for moving values of these types, `width` bytes each, to or from memory.
pub(super) fn access_type(mut types: impl Iterator<Item = Type>, width: u32) -> &'static str {
    let first = types.next().expect("an access moves something");
    let ty = if first.is_float() { first } else { Type::int(8 * width) };
    if types.all(|other| Class::of(other) == Class::of(first)) { as_moved(ty) } else { as_bits(Type::int(8 * width)) }
}

impl<'m> FunctionWriter<'m, '_> {
    fn space_name(&mut self, inst: Value, space: Option<Space>) -> Result<&'static str> {
        Ok(match space.expect("an address is a pointer") {
            Space::GENERIC => "",
            Space::GLOBAL => ".global",
            Space::SHARED => ".shared",
            Space::CONSTANT => ".const",
            Space::PRIVATE => ".local",
            Space::PARAM => ".param",
            SHARED_CLUSTER => self.require(Needs::HOPPER, inst, "address space 7").map(|()| ".shared::cluster")?,
            other => bail!(self.func.loc(inst), "PTX has no address space {}", other.0),
        })
    }

    fn address(&mut self, inst: Value, access: Access) -> Address<'m> {
        let pointer = self.func.arg(inst, 0);
        let is_function = matches!(self.func[pointer].op, Op::Symbol(_)) && self.space_of(inst) == Some(Space::GENERIC);
        let base = self.place(pointer).filter(|_| !is_function).ok_or_else(|| self.register(pointer));
        Address { base, offset: access.offset.into() }
    }

    fn space_of(&self, inst: Value) -> Option<Space> {
        self.func.ty(self.func.arg(inst, 0)).space()
    }

    /// Whether other threads can write what the instruction touches.
    fn is_contended(&self, inst: Value) -> bool {
        !matches!(self.space_of(inst), Some(Space::PRIVATE | Space::CONSTANT | Space::PARAM))
    }

    fn scope_name(&mut self, inst: Value, scope: Scope) -> Result<&'static str> {
        Ok(match scope {
            Scope::Thread | Scope::Warp | Scope::Block => ".cta",
            Scope::Cluster => self.require(Needs::HOPPER, inst, "the cluster scope").map(|()| ".cluster")?,
            Scope::Device => ".gpu",
            Scope::System => ".sys",
        })
    }

    pub(super) fn fence(&mut self, inst: Value, ordering: Ordering, scope: Scope) -> Result<()> {
        let name = self.scope_name(inst, scope)?;
        match ordering {
            _ if scope == Scope::Thread => {}
            _ if self.context.options.gpu.sm < MEMORY_MODEL => {
                inst!(self, ("membar", if name == ".gpu" { ".gl" } else { name }))
            }
            Ordering::SeqCst => inst!(self, ("fence.sc", name)),
            _ => inst!(self, ("fence.acq_rel", name)),
        }
        Ok(())
    }

    /// Has `write` append an access, given its qualifiers for ordering and scope, between the fences that it needs.
    fn ordered(&mut self, inst: Value, access: Access, write: impl FnOnce(&mut Self, (&str, &str))) -> Result<()> {
        let (op, sm) = (self.func[inst].op, self.context.options.gpu.sm);
        let (reads, writes) = (!matches!(op, Op::Store(_)), !matches!(op, Op::Load(_)));
        if !self.is_contended(inst) || !access.is_atomic() {
            let is_volatile = self.func[inst].flags.contains(Flags::VOLATILE) && self.is_contended(inst);
            write(self, (if is_volatile { ".volatile" } else { "" }, ""));
            return Ok(());
        }
        let ordering = if access.scope == Scope::Thread { Ordering::Relaxed } else { access.ordering };
        let (acquires, releases) = (reads && ordering.acquires(), writes && ordering.releases());
        let scope = self.scope_name(inst, access.scope)?;
        if ordering == Ordering::SeqCst || (releases && sm < MEMORY_MODEL) {
            self.fence(inst, ordering, access.scope)?;
        }
        let qualifiers = match (acquires, releases) {
            _ if sm < MEMORY_MODEL && reads && writes => ("", if sm < SCOPED_ATOMICS { "" } else { scope }),
            _ if sm < MEMORY_MODEL => (".volatile", ""),
            (false, false) => (".relaxed", scope),
            (true, false) => (".acquire", scope),
            (false, true) => (".release", scope),
            (true, true) => (".acq_rel", scope),
        };
        write(self, qualifiers);
        if acquires && sm < MEMORY_MODEL {
            self.fence(inst, ordering, access.scope)?;
        }
        Ok(())
    }

    /// An atomic access to 128 bits, whose values come in halves. PTX wants them whole, in registers that only it has.
    pub(super) fn wide_atomic(&mut self, inst: Value, access: Access) -> Result<()> {
        let (func, space, address) =
            (self.func, self.space_name(inst, self.space_of(inst))?, self.address(inst, access));
        let (op, version) = (func[inst].op, if access.scope == Scope::System { 84 } else { 83 });
        let sm = if matches!(op, Op::Load(_) | Op::Store(_)) { 70 } else { 90 };
        self.require(needs(sm, version), inst, "an atomic operation on 128 bits")?;
        ensure!(self.is_contended(inst), func.loc(inst), "`{space}` memory has no atomic operations");
        put(self.out, "\t{\n\t.reg .b128 \t%rq<3>;\n");
        for (number, halves) in (1u32..).zip(func.args(inst)[1..].chunks(2)) {
            let halves = [self.register(halves[0]), self.register(halves[1])];
            inst!(self, "mov.b128", ("%rq", number), Vector(&halves));
        }
        self.ordered(inst, access, |this, ordering| match op {
            Op::Load(_) => inst!(this, ("ld", ordering, space, ".b128"), "%rq0", address),
            Op::Store(_) => inst!(this, ("st", ordering, space, ".b128"), address, "%rq1"),
            Op::Atomic(..) => inst!(this, ("atom", ordering, space, ".exch.b128"), "%rq0", address, "%rq1"),
            _ => inst!(this, ("atom", ordering, space, ".cas.b128"), "%rq0", address, "%rq1", "%rq2"),
        })?;
        let results: Operands = func.results(inst).map(|result| self.result(result)).collect();
        if !results.is_empty() {
            inst!(self, "mov.b128", Vector(&results), "%rq0");
        }
        put(self.out, "\t}\n");
        Ok(())
    }

    pub(super) fn load(&mut self, inst: Value, access: Access) -> Result<()> {
        let (func, space, address) =
            (self.func, self.space_name(inst, self.space_of(inst))?, self.address(inst, access));
        let results: Operands = func.results(inst).map(|result| self.result(result)).collect();
        let ty = (
            vector_qualifier(results.len()),
            access_type(func.results(inst).map(|it| func.ty(it)), access.width.into()),
        );
        let is_read_only = func[inst].flags.contains(Flags::INVARIANT) && space == ".global";
        self.ordered(inst, access, |this, ordering| {
            let is_cached = is_read_only && ordering.0.is_empty() && this.context.options.gpu.sm >= NON_COHERENT_LOADS;
            inst!(this, ("ld", ordering, space, is_cached.then_some(".nc"), ty), Vector(&results), address);
        })
    }

    /// The values of a store. Those of a mixed vector are all registers, as its type has no float immediates.
    pub(super) fn stored(&mut self, values: &[Value]) -> Operands {
        let is_mixed = values.iter().any(|&value| self.func.ty(value) != self.func.ty(values[0]));
        values.iter().map(|&value| if is_mixed { self.register(value) } else { self.operand(value) }).collect()
    }

    pub(super) fn store(&mut self, inst: Value, access: Access) -> Result<()> {
        let (func, space, address) =
            (self.func, self.space_name(inst, self.space_of(inst))?, self.address(inst, access));
        ensure!(
            !self.space_of(inst).is_some_and(Space::is_read_only),
            func.loc(inst),
            "`{space}` memory cannot be written"
        );
        let values = &func.args(inst)[1..];
        let ty =
            (vector_qualifier(values.len()), access_type(values.iter().map(|&it| func.ty(it)), access.width.into()));
        let values = self.stored(values);
        self.ordered(inst, access, |this, ordering| inst!(this, ("st", ordering, space, ty), address, Vector(&values)))
    }

    pub(super) fn atomic(&mut self, inst: Value, access: Access) -> Result<()> {
        let (func, space, address) =
            (self.func, self.space_name(inst, self.space_of(inst))?, self.address(inst, access));
        let (op, ty) = (func[inst].op, func.ty(inst));
        let needs = self.context.options.needs_of(op, ty, func.ty(func.arg(inst, 0)), Flags::NONE);
        self.require(needs.expect("legalisation left it"), inst, "the atomic operation")?;
        let (bits, unsigned) = (as_bits(ty), as_number(ty, Sign::Unsigned));
        let operation = match op {
            Op::Atomic(AtomicOp::Swap, _) => (".exch", bits),
            Op::Atomic(AtomicOp::FAdd, _) if ty.element().bits() == 16 => (".add.noftz", unsigned),
            Op::Atomic(AtomicOp::Add | AtomicOp::FAdd, _) => (".add", unsigned),
            Op::Atomic(AtomicOp::And, _) => (".and", bits),
            Op::Atomic(AtomicOp::Or, _) => (".or", bits),
            Op::Atomic(AtomicOp::Xor, _) => (".xor", bits),
            Op::Atomic(AtomicOp::Min(sign), _) => (".min", as_number(ty, sign)),
            Op::Atomic(AtomicOp::Max(sign), _) => (".max", as_number(ty, sign)),
            Op::Atomic(AtomicOp::Increment, _) => (".inc", unsigned),
            Op::Atomic(AtomicOp::Decrement, _) => (".dec", unsigned),
            Op::CompareSwap(_) => (".cas", bits),
            _ => unreachable!("legalisation leaves no {op:?}"),
        };
        let first = if ty.is_float() { self.register(func.arg(inst, 1)) } else { self.operand(func.arg(inst, 1)) };
        let second = func.args(inst).get(2).map(|&new| (", ", self.operand(new)));
        self.ordered(inst, access, |this, ordering| {
            inst!(this, ("atom", ordering, space, operation), this.result(inst), address, (first, second));
        })
    }

    /// `cvta` works at the width of a generic pointer, which the specific one may fall short of.
    pub(super) fn space_cast(&mut self, inst: Value) -> Result<()> {
        let (from, to) = (self.func.ty(self.func.arg(inst, 0)), self.func.ty(inst));
        let generic = self.context.decls.pointers.pointer(Space::GENERIC);
        let is_from_copy = to.space() == Some(Space::PARAM) && self.func[self.func.arg(inst, 0)].op == Op::SpaceCast;
        ensure!(
            !is_from_copy,
            self.func.loc(inst),
            "only a kernel's parameter that is just read can be cast to address space 101"
        );
        let mut current = self.register(self.func.arg(inst, 0));
        if [from, to].iter().any(|ty| ty.space() == Some(Space::PARAM)) {
            self.require(needs(70, 77), inst, "a generic pointer to a parameter")?;
        }
        let mut steps = SmallVec::<[((&str, &str, &str), Type); 4]>::new();
        let resize =
            |to: Type, from: Type| (to.bits() != from.bits()).then(|| (("cvt", as_moved(to), as_moved(from)), to));
        if from != generic {
            steps.extend(resize(generic, from));
            steps.push((("cvta", self.space_name(inst, from.space())?, as_moved(generic)), generic));
        }
        if to != generic {
            steps.push((("cvta.to", self.space_name(inst, to.space())?, as_moved(generic)), generic));
            steps.extend(resize(to, generic));
        }
        for (index, &(mnemonic, ty)) in steps.iter().enumerate() {
            let next = if index + 1 == steps.len() { self.result(inst) } else { self.temporary(ty) };
            inst!(self, mnemonic, next, current);
            current = next;
        }
        Ok(())
    }

    pub(super) fn stack(&mut self, inst: Value) -> Result<()> {
        self.require(needs(52, 73), inst, "a stack of dynamic size")?;
        let ty = as_moved(self.context.decls.pointers.pointer(Space::PRIVATE));
        match self.func[inst].op {
            Op::Alloca(align) => {
                let size = self.register(self.func.arg(inst, 0));
                inst!(self, ("alloca", ty), self.result(inst), size, align.bytes());
            }
            Op::StackSave => inst!(self, ("stacksave", ty), self.result(inst)),
            _ => inst!(self, ("stackrestore", ty), self.register(self.func.arg(inst, 0))),
        }
        Ok(())
    }
}
