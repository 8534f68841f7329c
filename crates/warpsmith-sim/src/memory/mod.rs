//! The memory of a launch. Every buffer, variable and parameter is an object with its own bounds, and every access
//! is checked against them.

mod image;
pub mod junk;
mod map;
mod stack;

use std::ops::{Deref, DerefMut};

pub use image::{Image, SHARED_ARGUMENT_ALIGN};
pub use map::{AddressMap, DYNAMIC_SHARED, Space, function_address, function_at};
pub use stack::Stack;

use crate::error::{Problem, counted};
use crate::{FaultKind, Traffic};

/// What an access does to the bytes that it reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    /// A read through a cache that is not kept coherent, which the launch must not have written before.
    ReadUnchanging,
    Write,
    Update,
    /// An update by the hardware's atomic unit, which does not reach local memory.
    Atomic,
}

impl Intent {
    fn reads(self) -> bool {
        self != Intent::Write
    }

    fn writes(self) -> bool {
        matches!(self, Intent::Write | Intent::Update | Intent::Atomic)
    }
}

/// An access, but for its address.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    pub space: Space,
    pub intent: Intent,
    pub size: usize,
    /// A power of two.
    pub align: u32,
}

impl Request {
    fn describe(&self, space: Space) -> String {
        let action = match self.intent {
            Intent::Read | Intent::ReadUnchanging => "read",
            Intent::Write => "write",
            Intent::Update | Intent::Atomic => "atomic update",
        };
        format!("{action} of {} in {space} memory", counted(self.size as u64, "byte"))
    }
}

/// Whose memory an object is.
#[derive(Debug, Clone, Copy)]
enum Owner<'a> {
    /// What a pointer argument points to.
    Argument(usize),
    /// The argument itself.
    Parameter(usize),
    Variable(&'a str),
    DynamicShared,
}

enum Storage<'a> {
    Lent(&'a mut [u8]),
    Owned(Vec<u8>),
}

impl Deref for Storage<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Storage::Lent(bytes) => bytes,
            Storage::Owned(bytes) => bytes,
        }
    }
}

impl DerefMut for Storage<'_> {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Storage::Lent(bytes) => bytes,
            Storage::Owned(bytes) => bytes,
        }
    }
}

struct Object<'a> {
    owner: Owner<'a>,
    space: Space,
    start: u64,
    bytes: Storage<'a>,
    /// Which bytes the launch has written. Empty unless the program has reads that this could spoil.
    written: Vec<bool>,
}

impl Object<'_> {
    #[inline]
    fn holds(&self, space: Space, address: u64, size: usize) -> bool {
        let (offset, length) = (address.wrapping_sub(self.start), self.bytes.len() as u64);
        let reachable = self.space == space || (self.space, space) == (Space::Global, Space::Constant);
        offset <= length && size as u64 <= length - offset && reachable
    }

    fn distance(&self, address: u64) -> u64 {
        self.start.saturating_sub(address).max(address.saturating_sub(self.start + self.bytes.len() as u64))
    }
}

/// All memory but the threads' stacks. Work-groups run one after another, and take turns with the shared part.
pub struct Memory<'a> {
    map: AddressMap,
    /// In order of address.
    objects: Vec<Object<'a>>,
    /// The object of the last access: the next lane most likely wants the same.
    recent: usize,
    pub traffic: [Traffic; Space::CONCRETE.len()],
}

impl Memory<'_> {
    pub fn start_work_group(&mut self) {
        for object in self.objects.iter_mut().filter(|object| object.space == Space::Shared) {
            junk::fill(&mut object.bytes);
        }
    }

    /// The space that one thread's access reaches and its address there, if the access is legal.
    #[inline(always)]
    pub fn check(&mut self, stack: &Stack, request: &Request, address: u64) -> Result<(Space, u64), Box<Problem>> {
        let &Request { intent, size, align, .. } = request;
        let (space, address) =
            if request.space == Space::Generic { self.map.resolve(address) } else { (request.space, address) };
        let found = if space == Space::Local { stack.holds(address, size) } else { self.find(space, address, size) };
        let allowed = match space {
            Space::Constant | Space::Parameter => !intent.writes(),
            Space::Local => intent != Intent::Atomic,
            _ => true,
        };
        let (kind, adjective) = if !found {
            (FaultKind::OutOfBounds, "out-of-bounds")
        } else if address & u64::from(align - 1) != 0 {
            (FaultKind::Misaligned, "misaligned")
        } else if !allowed {
            (FaultKind::Forbidden, "forbidden")
        } else if intent == Intent::ReadUnchanging && self.was_written(space, address, size) {
            (FaultKind::Undefined, "stale non-coherent")
        } else {
            return Ok((space, address));
        };
        Err(self.explain(kind, [adjective, &request.describe(space)].join(" "), stack, space, address))
    }

    /// The bytes that one thread's access reaches, and the space that they are in.
    #[inline(always)]
    pub fn access<'s>(
        &'s mut self,
        stack: &'s mut Stack,
        request: &Request,
        address: u64,
    ) -> Result<(&'s mut [u8], Space), Box<Problem>> {
        let &Request { intent, size, .. } = request;
        let (space, address) = self.check(stack, request, address)?;
        let traffic = &mut self.traffic[space as usize];
        traffic.read += if intent.reads() { size as u64 } else { 0 };
        traffic.written += if intent.writes() { size as u64 } else { 0 };
        if space == Space::Local {
            return Ok((stack.bytes(address, size), space));
        }
        let object = &mut self.objects[self.recent];
        let offset = (address - object.start) as usize;
        if intent.writes() && !object.written.is_empty() {
            object.written[offset..offset + size].fill(true);
        }
        Ok((&mut object.bytes[offset..offset + size], space))
    }

    /// Makes the object that holds an access the recent one, if there is such an object.
    #[inline]
    fn find(&mut self, space: Space, address: u64, size: usize) -> bool {
        if self.objects[self.recent].holds(space, address, size) {
            return true;
        }
        self.recent = self.objects.partition_point(|object| object.start <= address).saturating_sub(1);
        self.objects[self.recent].holds(space, address, size)
    }

    fn was_written(&self, space: Space, address: u64, size: usize) -> bool {
        let object = &self.objects[self.recent];
        let offset = address.wrapping_sub(object.start) as usize;
        space == Space::Global && object.written.get(offset..offset + size).is_some_and(|bytes| bytes.contains(&true))
    }

    /// Completes a complaint with the object that the access was most likely meant for.
    #[cold]
    fn explain(&self, kind: FaultKind, complaint: String, stack: &Stack, space: Space, address: u64) -> Box<Problem> {
        let within = |name: &str, start: u64, size: u64| {
            format!("offset {} of {name}, which has {}", address.wrapping_sub(start) as i64, counted(size, "byte"))
        };
        let home = self.map.space_of(address);
        let nearest = self.objects.iter().filter(|object| Some(object.space) == home);
        let nearest = nearest.min_by_key(|object| object.distance(address));
        let mut argument = None;
        let mut place = match (nearest, stack.object_near(address)) {
            (Some(object), _) => {
                let name = match object.owner {
                    Owner::Argument(index) | Owner::Parameter(index) => format!("argument {}", argument.insert(index)),
                    Owner::Variable(name) => format!("variable `{name}`"),
                    Owner::DynamicShared => "the dynamic shared memory".to_owned(),
                };
                within(&name, object.start, object.bytes.len() as u64)
            }
            (None, Some(object)) if home == Some(Space::Local) => {
                within("a local object", object.start, object.end - object.start)
            }
            _ => format!("address {address:#x}, where there is nothing"),
        };
        if let Some(home) = home.filter(|&home| home != space && kind == FaultKind::OutOfBounds) {
            place += &format!(" (the address is a {home} one)");
        }
        Box::new(Problem { kind, message: format!("{complaint} at {place}"), argument })
    }
}
