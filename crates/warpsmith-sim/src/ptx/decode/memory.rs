//! Loads, stores, atomics and the stack.
//!
//! Memory is sequentially consistent here, so orderings, scopes and cache hints are read and have no effect.

use super::Decoder;
use crate::Space;
use crate::arith::exchange::Reduction;
use crate::arith::integer::{decrement_wrapping, increment_wrapping, on_halves};
use crate::arith::{Float, Rounding, low_bits};
use crate::error::counted;
use crate::machine::code::{Address, MemoryOp, Reg, Update};
use crate::memory::{Intent, Request};
use crate::ptx::Parsed;
use crate::ptx::body::Role;
use crate::ptx::scope::{Binding, MAX_VECTOR_BYTES, Slot, WORD_BYTES};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{B32, B64, BITS, FLOATS, S32, S64, SPACES, STORABLE, Type, U32, U64};

const SCOPES: [&str; 4] = ["cta", "cluster", "gpu", "sys"];
const LENGTHS: [(&str, usize); 3] = [("v2", 2), ("v4", 4), ("v8", 8)];
const EVICTIONS: [&str; 5] = ["evict_normal", "evict_unchanged", "evict_first", "evict_last", "no_allocate"];

pub(super) const REDUCTIONS: [(&str, Reduction); 6] = [
    ("add", Reduction::Add),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
    ("and", Reduction::And),
    ("or", Reduction::Or),
    ("xor", Reduction::Xor),
];

type Counter = fn(u64, u64) -> u64;
const COUNTERS: [(&str, Counter); 2] = [("inc", increment_wrapping), ("dec", decrement_wrapping)];

/// Where one element of a parameter lies: in which of its words, and from which bit.
type Field = (Reg, u32);

impl Decoder<'_, '_, '_> {
    pub(super) fn space(&mut self) -> Space {
        self.option(&SPACES).unwrap_or(Space::Generic)
    }

    /// Takes one of these orderings and its scope, or `.volatile`. False for a weak access.
    pub(super) fn is_strong(&mut self, orderings: &[&str]) -> Parsed<bool> {
        let is_ordered = self.any_of(orderings);
        if is_ordered && !self.any_of(&SCOPES) {
            return self.refuse("has an ordering and no scope");
        }
        Ok(is_ordered || (!self.flag("weak") && self.flag("volatile")))
    }

    /// Must come after the other operands, as a cache policy is the last.
    fn cache_hints(&mut self) -> Parsed {
        let is_hint = |word: &str| {
            let (level, hint) = word.split_once("::")?;
            let is_prefetch = level == "L2" && ["64B", "128B", "256B"].contains(&hint);
            (is_prefetch || (["L1", "L2"].contains(&level) && EVICTIONS.contains(&hint))).then_some(())
        };
        while self.modifier(is_hint).is_some() {}
        if self.flag("L2::cache_hint") { self.source(B64).map(drop) } else { Ok(()) }
    }

    /// The type, the number of elements and the request of a load or a store, which is aligned to its whole size.
    fn transfer(&mut self, intent: Intent) -> Parsed<(Type, usize, Request)> {
        let (space, length, ty) = (self.space(), self.option(&LENGTHS).unwrap_or(1), self.ty(&STORABLE)?);
        let size = length * ty.bytes() as usize;
        if size > MAX_VECTOR_BYTES as usize {
            return self.refuse(&format!("cannot move {size} bytes at once"));
        }
        Ok((ty, length, Request { space, intent, size, align: size as u32 }))
    }

    /// The elements of an access, if it names a parameter that lives in registers.
    fn slot_fields(&mut self, ty: Type, request: &Request) -> Parsed<Option<Vec<Field>>> {
        let (Space::Parameter, [Operand::Address(Some(name), offset), ..]) = (request.space, self.upcoming()) else {
            return Ok(None);
        };
        let (name, offset, size) = (*name, *offset, request.size as u64);
        let Binding::Slot(slot) = self.binding(name)? else { return Ok(None) };
        let end = if request.intent == Intent::Write { slot.size } else { Slot::padded(slot.size, slot.align) };
        if offset.saturating_add(size) > end.into() || !offset.is_multiple_of(size) {
            let problem = if offset.is_multiple_of(size) { "beyond the end" } else { "misaligned" };
            return self.refuse(&format!(
                "of {} at offset {} of `{name}` is {problem}",
                counted(size, "byte"),
                offset as i64
            ));
        }
        self.operand()?;
        let starts = (offset as u32..).step_by(ty.bytes() as usize).take(request.size / ty.bytes() as usize);
        Ok(Some(starts.map(|start| (slot.words[(start / WORD_BYTES) as usize], start % WORD_BYTES * 8)).collect()))
    }

    pub(super) fn load(&mut self) -> Parsed {
        let (ty, length, mut request) = self.transfer(Intent::Read)?;
        let polls = self.is_strong(&["relaxed", "acquire"])? || self.flag("cv");
        self.any_of(&["ca", "cg", "cs", "lu"]);
        if request.space == Space::Global && self.flag("nc") {
            (request.intent, self.body.image.has_unchanging_reads) = (Intent::ReadUnchanging, true);
        }
        let elements = self.vector(length)?;
        let results: Vec<_> = elements.iter().map(|element| self.writable(element, ty, true)).collect::<Parsed<_>>()?;
        if let Some(fields) = self.slot_fields(ty, &request)? {
            for (&(result, _), (word, shift)) in results.iter().zip(fields) {
                self.code().compute(result, [word], move |[word]| word >> shift & low_bits(ty.bits()));
            }
        } else {
            let address = self.load_address(&mut request)?;
            let into = results.iter().map(|&(result, _)| (result, ty.bytes() as u8)).collect();
            self.code().memory(MemoryOp::Load { request, address, into, polls });
        }
        for (result, register) in
            results.into_iter().filter(|(_, register)| ty.int().signed && register.bits() > ty.bits())
        {
            self.code().compute(result, [result], move |[x]| register.int().wrap(ty.int().value(x)));
        }
        self.cache_hints()
    }

    /// In a function, `ld.param` through a register reads the kernel's parameters or the copy of one of its own.
    fn load_address(&mut self, request: &mut Request) -> Parsed<Address> {
        let (address, map) = (self.address(request.space)?, self.body.image.map);
        if request.space != Space::Parameter || self.body.role == Role::Kernel {
            return Ok(address);
        }
        request.space = Space::Generic;
        let base = self.code().derive([address.base], move |[own]| map.to_generic(Space::Parameter, own));
        Ok(Address { base, mask: low_bits(map.pointer_bits), ..address })
    }

    pub(super) fn store(&mut self) -> Parsed {
        let (ty, length, request) = self.transfer(Intent::Write)?;
        self.is_strong(&["relaxed", "release"])?;
        self.any_of(&["wb", "cg", "cs", "wt"]);
        if let Some(fields) = self.slot_fields(ty, &request)? {
            for (value, (word, shift)) in self.source_vector(length, ty, true)?.into_iter().zip(fields) {
                self.code()
                    .compute(word, [value, word], move |[value, word]| B64.int().insert(value, word, shift, ty.bits()));
            }
        } else {
            let address = self.address(request.space)?;
            let from =
                self.source_vector(length, ty, true)?.into_iter().map(|value| (value, ty.bytes() as u8)).collect();
            self.code().memory(MemoryOp::Store { request, address, from });
        }
        self.cache_hints()
    }

    pub(super) fn atomic(&mut self) -> Parsed {
        let space = self.option(&SPACES[..3]).unwrap_or(Space::Generic);
        let returns = self.opcode == "atom";
        self.any_of(if returns { &["relaxed", "release", "acquire", "acq_rel"] } else { &["relaxed", "release"] });
        self.any_of(&SCOPES);
        let compares = self.modifiers.contains(&"cas");
        let (ty, update) = self.atomic_update()?;
        let old = if returns { self.destination(ty)? } else { self.code().temporary() };
        let (address, first) = (self.address(space)?, self.source(ty)?);
        let operands = [first, if compares { self.source(ty)? } else { first }];
        let request = Request { space, intent: Intent::Atomic, size: ty.bytes() as usize, align: ty.bytes() };
        self.code().memory(MemoryOp::Atomic { request, address, old, operands, update });
        self.cache_hints()
    }

    fn atomic_update(&mut self) -> Parsed<(Type, Update)> {
        if self.opcode == "atom" && self.flag("cas") {
            return Ok((self.ty(&BITS)?, Box::new(|old, [expected, new], _| if old == expected { new } else { old })));
        }
        if self.opcode == "atom" && self.flag("exch") {
            return Ok((self.ty(&[B32, B64])?, Box::new(|_, [new, _], _| new)));
        }
        if let Some(count) = self.option(&COUNTERS) {
            return Ok((self.ty(&[U32])?, Box::new(move |old, [limit, _], _| count(old, limit))));
        }
        let reduction = self.choice(&REDUCTIONS)?;
        let ty = self.type_where(|ty| match reduction {
            Reduction::Add => [U32, S32, U64].contains(&ty) || FLOATS.contains(&ty),
            Reduction::Min | Reduction::Max => [U32, S32, U64, S64].contains(&ty),
            Reduction::And | Reduction::Or | Reduction::Xor => [B32, B64].contains(&ty),
        })?;
        let Some(format) = ty.format() else {
            let int = ty.int();
            return Ok((ty, Box::new(move |old, [x, _], _| int.wrap(reduction.apply(int.value(old), int.value(x))))));
        };
        if format.bits() == 16 {
            self.require("noftz")?;
        }
        let add = move |[a, b]: [u64; 2]| format.add(a, b, Rounding::Nearest);
        Ok((
            ty,
            Box::new(move |old, [x, _], space| match (format, space) {
                (Float::Single, Space::Global) => format.flush(add([old, x].map(|operand| format.flush(operand)))),
                _ if ty.is_pair() => on_halves([old, x], add),
                _ => add([old, x]),
            }),
        ))
    }

    pub(super) fn copy_async(&mut self) -> Parsed {
        self.require("async")?;
        let op = if self.flag("commit_group") {
            MemoryOp::CommitCopies
        } else if self.flag("wait_group") {
            MemoryOp::AwaitCopies(self.immediate()?)
        } else if self.flag("wait_all") {
            self.code().memory(MemoryOp::CommitCopies);
            MemoryOp::AwaitCopies(0)
        } else {
            self.start_copy()?
        };
        self.code().memory(op);
        Ok(())
    }

    fn start_copy(&mut self) -> Parsed<MemoryOp> {
        let sizes: &[u64] = self.choice(&[("ca", &[4, 8, 16][..]), ("cg", &[16])])?;
        let (to, from) = (self.choice(&SPACES[1..3])?, self.choice(&SPACES[..1])?);
        let (to, from, size) = (self.address(to)?, self.address(from)?, self.immediate()?);
        if !sizes.contains(&size) {
            return self.refuse(&format!("cannot copy {size} bytes"));
        }
        // The optional operand is the number of bytes to read, or a predicate that asks for none.
        let is_given = self.upcoming().len() > usize::from(self.modifiers.contains(&"L2::cache_hint"));
        let available = if is_given {
            let operand = self.operand()?;
            match self.writable(&operand, Type::Pred, false) {
                Ok((ignored, _)) => self.code().derive([ignored], move |[ignored]| if ignored != 0 { 0 } else { size }),
                Err(_) => self.readable(&operand, U32, false)?,
            }
        } else {
            self.code().constant(size)
        };
        self.cache_hints()?;
        Ok(MemoryOp::StartCopy { to, from, size: size as u8, available })
    }

    pub(super) fn prefetch(&mut self) -> Parsed {
        let space = self.space();
        self.any_of(&["L1", "L2"]);
        self.address(space)?;
        self.cache_hints()
    }

    pub(super) fn cache_policy(&mut self) -> Parsed {
        self.require("fractional")?;
        self.cache_hints()?;
        let ty = self.ty(&[B64])?;
        self.operation(ty, [], |[]| 0)?;
        if self.upcoming().is_empty() { Ok(()) } else { self.source(Type::Float(Float::Single)).map(drop) }
    }

    pub(super) fn fence(&mut self) -> Parsed {
        let is_known = if self.opcode == "membar" {
            self.any_of(&["cta", "gl", "sys"])
        } else {
            self.any_of(&["sc", "acq_rel", "acquire", "release"]);
            self.any_of(&SCOPES)
        };
        if is_known { Ok(()) } else { self.refuse("is known to the simulator only with a scope") }
    }

    pub(super) fn stack(&mut self) -> Parsed {
        const LEAST_ALIGN: u64 = 8;
        const MOST_ALIGN: u64 = 1 << 23;
        let ty = self.ty(&[U32, U64])?;
        let op = match self.opcode {
            "stacksave" => MemoryOp::SaveStack(self.destination(ty)?),
            "stackrestore" => MemoryOp::RestoreStack(self.source(ty)?),
            _ => {
                let (address, size) = (self.destination(ty)?, self.source(ty)?);
                let align = if self.upcoming().is_empty() { LEAST_ALIGN } else { self.immediate()?.max(LEAST_ALIGN) };
                if !align.is_power_of_two() || align > MOST_ALIGN {
                    return self.refuse(&format!("cannot align to {align} bytes"));
                }
                MemoryOp::Allocate { address, size, align: align as u32 }
            }
        };
        self.code().memory(op);
        Ok(())
    }
}
