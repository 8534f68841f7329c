//! Turns LLVM's instructions into warpsmith's, and checks their types. A reader calls one method for each.
//!
//! An LLVM value is a list of scalars, its *lanes*. Where it crosses memory, a call or a phi it travels as *parts*,
//! which are its lanes with narrow ones joined into 32 bits.

mod arithmetic;
mod asm;
mod calls;
mod control;
mod definitions;
mod expansions;
mod float_expansions;
mod initializers;
mod intrinsics;
mod lanes;
mod lines;
mod masked;
mod memory;
mod metadata;
mod names;
mod parts;
mod shuffles;
mod symbols;
mod synthetic;
mod variadic;
mod vectors;
mod wide;

pub use arithmetic::{Cast, binary_op_named, cast_named, float_cond_named};
pub use asm::AsmText;
pub use calls::{Argument, ArgumentType, Call, Callee};
pub use definitions::{Definitions, Outcomes, Written};
pub use lines::source_line;
pub use memory::Memory;
pub use metadata::{Attachments, Item, Kind, Metadata, Named, Node};
pub use names::IntrinsicName;
pub use symbols::{
    Attributes, Binding, Convention, Header, Home, KEPT_ATTRIBUTES, VariableHeader, is_intrinsic, unnamed,
};

use std::iter::repeat_n;

use rustc_hash::FxHashMap;
use warpsmith_ir::{
    AsmId, Builder, EntityRef, Error, FileId, Flags, Function, Module, Op, PrimaryMap, Result, SignatureId, SourceFile,
    Space, Symbol, Type, Value, ValueList, ValueRange, ensure,
};

use self::control::{Incoming, PendingPhi};
use self::definitions::Agenda;
use self::lanes::{LaneStore, Version};
use self::masked::Deferred;
use self::names::NamedIntrinsic;
use self::symbols::Global;
use self::synthetic::Structors;
use crate::Options;
use crate::data_layout::DataLayout;
use crate::types::{Layout, Leaves, Ty, Types, Unsupported};

/// How many scalars any module may have, beyond those that its size allows.
const FREE_SCALARS: usize = 2_000_000;
/// Making a scalar costs about as much as this many simple steps, such as copying a lane.
const STEPS_PER_SCALAR: usize = 8;

/// An LLVM value.
#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Ty,
    lanes: Lanes,
}

#[derive(Clone, Copy)]
enum Lanes {
    One(Value),
    Many(Version),
}

impl Operand {
    pub const VOID: Self = Self { ty: Ty::Void, lanes: Lanes::Many(Version::EMPTY) };
}

/// What a reader needs to tie a definition to the uses that came before it.
#[derive(Clone, Copy)]
pub struct Forward(ValueRange);

/// Bytes that are not UTF-8 are replaced.
pub fn string_of(bytes: &[u8]) -> String {
    // The strict check is several times as fast.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), String::from)
}

pub struct Lowering<'m> {
    pub module: &'m mut Module,
    pub types: Types,
    /// Builds the current body. Outside of bodies it folds constant expressions.
    pub b: Builder<'m>,
    options: &'m Options,
    /// The steps that are taken, and those allowed. A short input can describe huge vectors, again and again.
    steps: usize,
    step_limit: usize,
    /// Of all variables so far.
    initial_bytes: u64,

    // Tables for the whole module.
    globals: PrimaryMap<Symbol, Global>,
    agenda: Agenda,
    /// Whether the constant at hand is the value of `llvm.used`.
    is_listing_used: bool,
    structors: Vec<Structors>,
    signatures: FxHashMap<Vec<ArgumentType>, SignatureId>,
    intrinsics: Vec<NamedIntrinsic>,
    labelled_intrinsics: FxHashMap<Vec<u8>, IntrinsicName>,
    /// The result's, and then the arguments'.
    asm_types: PrimaryMap<AsmId, Vec<Ty>>,
    files: FxHashMap<SourceFile, FileId>,

    // Of the current body.
    /// Whether a body has taken the place of the function in which constants are folded.
    has_begun_body: bool,
    is_among_phis: bool,
    /// What the options and the function's attributes add to each floating-point instruction.
    float_flags: Flags,
    result: Ty,
    variadic_buffer: Option<Operand>,
    lanes: LaneStore,
    phis: Vec<PendingPhi>,
    incoming: Vec<Incoming>,
    deferred: Vec<Deferred>,
    /// Set when a lifetime marker's slot is unknown, which makes the others worthless.
    has_vague_lifetimes: bool,
}

impl<'m> Lowering<'m> {
    /// `scalars` is how many the size of the input allows.
    pub fn new(module: &'m mut Module, scratch: &'m mut Function, options: &'m Options, scalars: usize) -> Self {
        let block = scratch.create_block();
        scratch.insert_block(block, None);
        let data_layout = DataLayout::new("", "", options).expect("the empty layout is valid");
        module.decls.pointers = data_layout.pointers.clone();
        Self {
            module,
            types: Types::new(data_layout),
            b: Builder::at_end(scratch, block),
            options,
            steps: 0,
            step_limit: (FREE_SCALARS + scalars).saturating_mul(STEPS_PER_SCALAR),
            initial_bytes: 0,
            globals: PrimaryMap::new(),
            agenda: Agenda::default(),
            is_listing_used: false,
            structors: Vec::new(),
            signatures: FxHashMap::default(),
            intrinsics: Vec::new(),
            labelled_intrinsics: FxHashMap::default(),
            asm_types: PrimaryMap::new(),
            files: FxHashMap::default(),
            has_begun_body: false,
            is_among_phis: false,
            float_flags: options.float_flags,
            result: Ty::Void,
            variadic_buffer: None,
            lanes: LaneStore::default(),
            phis: Vec::new(),
            incoming: Vec::new(),
            deferred: Vec::new(),
            has_vague_lifetimes: false,
        }
    }

    /// Counts work that the length of the input does not bound. Fails once there has been too much, of any kind.
    #[inline(always)]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        let stored = STEPS_PER_SCALAR * (self.b.value_count() + self.types.field_total) + self.lanes.steps();
        if self.steps + stored <= self.step_limit { Ok(()) } else { Err(self.too_much_work()) }
    }

    #[cold]
    fn too_much_work(&self) -> Error {
        const LIMIT: &str = "two million, and one for each byte of text or bit of bitcode";
        Error::new(self.b.loc, format!("the module has more scalars than the limit: {LIMIT}"))
    }

    pub fn is_amd(&self) -> bool {
        self.types.data_layout.is_amd
    }

    /// Must come before any type is made.
    pub fn set_target(&mut self, data_layout: &str, triple: &str) -> Result<()> {
        self.types.data_layout = self.located(DataLayout::new(data_layout, triple, self.options))?;
        self.module.decls.pointers = self.types.data_layout.pointers.clone();
        self.module.decls.triple = triple.into();
        Ok(())
    }

    #[inline]
    pub fn located<T>(&self, result: Result<T, String>) -> Result<T> {
        result.map_err(|message| Error::new(self.b.loc, message))
    }

    #[inline]
    pub fn layout(&mut self, ty: Ty) -> Result<Layout> {
        let layout = self.types.layout(ty);
        self.located(layout)
    }

    fn leaves(&mut self, ty: Ty) -> Result<Leaves> {
        let leaves = self.types.leaves(ty);
        let leaves = self.located(leaves)?;
        // Whoever asks goes on to handle each lane.
        self.spend(leaves.last().map_or(0, |last| last.first_lane + last.ty.length()) as usize).map(|()| leaves)
    }

    /// The space with this number.
    pub fn space(&self, number: u64) -> Result<Space> {
        number
            .try_into()
            .map(Space)
            .map_err(|_| Error::new(self.b.loc, format!("address space {number} is not supported")))
    }

    pub fn pointer_type(&self, space: Space) -> Type {
        self.module.decls.pointers.pointer(space)
    }

    /// The type that the input means by a pointer into `space`.
    #[inline]
    pub fn written_pointer(&self, space: Space) -> Ty {
        match self.types.data_layout.is_fat(space) {
            true => Ty::Unsupported(Unsupported::FatPointer),
            false => Ty::Scalar(self.pointer_type(space)),
        }
    }

    #[cold]
    pub fn mismatch(&self, wanted: &str, found: Ty) -> Error {
        Error::new(self.b.loc, format!("expected {wanted}, found `{}`", self.types.name(found)))
    }

    #[inline(always)]
    pub fn expect_type(&self, operand: Operand, ty: Ty) -> Result<()> {
        if operand.ty == ty { Ok(()) } else { Err(self.wrong_type(ty, operand.ty)) }
    }

    #[cold]
    #[inline(never)]
    pub fn wrong_type(&self, wanted: Ty, found: Ty) -> Error {
        self.mismatch(&format!("`{}`", self.types.name(wanted)), found)
    }

    /// Of a vector, an array or a struct.
    pub fn expect_members(&self, ty: Ty, found: u64) -> Result<()> {
        let count = self.types.with_members(ty).map_or(ty.length().into(), |id| self.types.field_count(id));
        ensure!(found == count, self.b.loc, "`{}` has {count} members, not {found}", self.types.name(ty));
        Ok(())
    }

    /// The element of a scalar or vector type, if `is_right` accepts it.
    #[inline(always)]
    fn element_of(&self, ty: Ty, wanted: &str, is_right: impl Fn(Type) -> bool) -> Result<Type> {
        ty.element().filter(|&element| is_right(element)).ok_or_else(|| self.mismatch(wanted, ty))
    }

    /// The value of a scalar, if `is_right` accepts its type.
    #[inline(always)]
    fn scalar_of(&self, operand: Operand, wanted: &str, is_right: impl Fn(Type) -> bool) -> Result<Value> {
        match (operand.ty, operand.lanes) {
            (Ty::Scalar(ty), Lanes::One(value)) if is_right(ty) => Ok(value),
            _ => Err(self.mismatch(wanted, operand.ty)),
        }
    }

    #[inline(always)]
    fn pointer(&self, operand: Operand) -> Result<Value> {
        self.scalar_of(operand, "a pointer", Type::is_pointer)
    }

    #[inline(always)]
    fn integer(&self, operand: Operand) -> Result<Value> {
        self.scalar_of(operand, "an integer", Type::is_int)
    }

    fn condition(&self, operand: Operand) -> Result<Value> {
        self.scalar_of(operand, "`i1`", |ty| ty == Type::I1)
    }

    fn constant_integer(&self, operand: Operand) -> Result<u128> {
        self.b
            .constant_bits(self.integer(operand)?)
            .ok_or_else(|| Error::new(self.b.loc, "expected a constant operand"))
    }

    #[inline(always)]
    pub fn scalar(&self, value: Value) -> Operand {
        Operand { ty: Ty::Scalar(self.b.ty(value)), lanes: Lanes::One(value) }
    }

    #[inline]
    fn operand(&mut self, ty: Ty, lanes: &[Value]) -> Operand {
        Operand {
            ty,
            lanes: if let Ty::Scalar(_) = ty { Lanes::One(lanes[0]) } else { Lanes::Many(self.lanes.add(lanes)) },
        }
    }

    #[inline]
    fn lanes(&mut self, operand: Operand) -> ValueList {
        match operand.lanes {
            Lanes::One(value) => ValueList::from_buf_and_len([value; _], 1),
            Lanes::Many(version) => {
                let lanes = ValueList::from_slice(self.lanes.get(version));
                self.steps += lanes.len();
                lanes
            }
        }
    }

    /// One lane of a vector. A scalar stands for a vector that repeats it.
    #[inline(always)]
    fn lane(&mut self, operand: Operand, index: u32) -> Value {
        match operand.lanes {
            Lanes::One(value) => value,
            Lanes::Many(version) => self.lanes.get(version)[index as usize],
        }
    }

    /// A value whose lanes `make` gives, from their type and how many of it come in a row.
    fn fill<Run: Iterator<Item = Value>>(
        &mut self,
        ty: Ty,
        mut make: impl FnMut(&mut Function, Type, usize) -> Run,
    ) -> Result<Operand> {
        let mut lanes = ValueList::new();
        for leaf in self.leaves(ty)?.iter() {
            let element = leaf.ty.element().expect("leaves are scalars and vectors");
            lanes.extend(make(self.b.func, element, leaf.ty.length() as usize));
        }
        Ok(self.operand(ty, &lanes))
    }

    #[inline(always)]
    pub fn constant(&mut self, ty: Type, bits: u128) -> Operand {
        Operand { ty: Ty::Scalar(ty), lanes: Lanes::One(self.b.constant(ty, bits)) }
    }

    pub fn zero(&mut self, ty: Ty) -> Result<Operand> {
        self.fill(ty, |func, ty, count| repeat_n(func.constant(ty, 0), count))
    }

    pub fn undef(&mut self, ty: Ty) -> Result<Operand> {
        self.fill(ty, |func, ty, count| repeat_n(func.undef(ty), count))
    }

    /// Stands in for a value that is defined further on.
    pub fn forward(&mut self, ty: Ty) -> Result<(Operand, Forward)> {
        let (first, loc) = (self.b.value_count(), self.b.loc);
        let operand = self.fill(ty, |func, ty, count| {
            let first = Value::new(func.value_count());
            (0..count).for_each(|_| _ = func.create(Op::Forward, ty, Flags::NONE, &[], loc));
            ValueRange::new(first, count)
        })?;
        Ok((operand, Forward(ValueRange::new(Value::new(first), self.b.value_count() - first))))
    }

    pub fn define_forward(&mut self, forward: Forward, definition: Operand) {
        for (placeholder, value) in forward.0.zip(self.lanes(definition)) {
            // A value that is only itself stays undefined, which the dominance check reports if it can run.
            if self.b.resolve(value) != placeholder {
                self.b.replace_uses(placeholder, value);
            }
        }
    }

    /// A vector or aggregate of the given members.
    pub fn compose(&mut self, ty: Ty, members: &[Operand]) -> Result<Operand> {
        match ty {
            Ty::Vector(..) => {}
            _ if self.types.with_members(ty).is_some() => _ = self.leaves(ty)?,
            _ => return Err(self.mismatch("a vector or aggregate type", ty)),
        }
        self.expect_members(ty, members.len() as u64)?;
        let mut lanes = ValueList::new();
        for (index, &member) in (0..).zip(members) {
            let wanted = match ty {
                Ty::Vector(element, _) => Ty::Scalar(element),
                _ => self.member(ty, &[index])?.ty,
            };
            self.expect_type(member, wanted)?;
            match member.lanes {
                Lanes::One(value) => lanes.push(value),
                Lanes::Many(_) => lanes.extend(self.lanes(member)),
            }
        }
        Ok(self.operand(ty, &lanes))
    }
}
