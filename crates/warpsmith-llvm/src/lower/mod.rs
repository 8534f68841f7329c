//! Turns LLVM's instructions into warpsmith's, and checks their types. A reader calls one method for each.
//!
//! An LLVM value is a list of scalars, its *lanes*. Where it crosses memory, a call or a phi it travels as *parts*,
//! which are its lanes with narrow ones joined into 32 bits.

mod arithmetic;
mod asm;
mod calls;
mod control;
mod expansions;
mod initializers;
mod intrinsics;
mod lanes;
mod lines;
mod memory;
mod parts;
mod vectors;

pub use arithmetic::Cast;
pub use calls::{Argument, ArgumentType};
pub use intrinsics::Builtin;
pub use lines::source_line;
pub use memory::Memory;

use rustc_hash::FxHashMap;
use warpsmith_ir::{
    Builder, EntityRef, Error, FileId, Flags, Function, IntrinsicId, Module, Op, Result, SignatureId, SourceFile,
    Space, Symbol, SymbolKind, Type, Value, ValueList, ValueRange, ensure,
};

use self::control::{Incoming, PendingPhi};
use self::lanes::{LaneStore, Version};
use crate::Options;
use crate::data_layout::DataLayout;
use crate::types::{Layout, Leaves, Ty, Types};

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

pub struct Lowering<'m> {
    pub module: &'m mut Module,
    pub types: Types,
    /// Builds the current body. Outside of bodies it folds constant expressions.
    pub b: Builder<'m>,
    options: &'m Options,
    /// What the options and the function's attributes add to each floating-point instruction.
    float_flags: Flags,
    lanes: LaneStore,
    /// The number of values in the bodies before the current one.
    finished_size: usize,
    phis: Vec<PendingPhi>,
    incoming: Vec<Incoming>,
    /// Set when a lifetime marker's slot is unknown, which makes the others worthless.
    has_vague_lifetimes: bool,
    signatures: FxHashMap<Vec<ArgumentType>, SignatureId>,
    /// The types that each target intrinsic was first called with: the result's, and then the arguments'.
    intrinsic_types: FxHashMap<IntrinsicId, Vec<Ty>>,
    files: FxHashMap<SourceFile, FileId>,
}

impl<'m> Lowering<'m> {
    pub fn new(module: &'m mut Module, scratch: &'m mut Function, options: &'m Options) -> Self {
        let block = scratch.create_block();
        scratch.insert_block(block, None);
        let data_layout = DataLayout::new("", "", options).expect("the empty layout is valid");
        module.decls.pointers = data_layout.pointers.clone();
        Self {
            module,
            types: Types::new(data_layout),
            b: Builder::at_end(scratch, block),
            options,
            float_flags: options.float_flags,
            lanes: LaneStore::default(),
            finished_size: 0,
            phis: Vec::new(),
            incoming: Vec::new(),
            has_vague_lifetimes: false,
            signatures: FxHashMap::default(),
            intrinsic_types: FxHashMap::default(),
            files: FxHashMap::default(),
        }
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
        self.located(leaves)
    }

    pub fn pointer_type(&self, space: Space) -> Type {
        self.module.decls.pointers.pointer(space)
    }

    #[cold]
    pub fn mismatch(&self, wanted: &str, found: Ty) -> Error {
        Error::new(self.b.loc, format!("expected {wanted}, found `{}`", self.types.name(found)))
    }

    #[inline]
    pub fn expect_type(&self, operand: Operand, ty: Ty) -> Result<()> {
        if operand.ty == ty { Ok(()) } else { Err(self.mismatch(&format!("`{}`", self.types.name(ty)), operand.ty)) }
    }

    /// The element of a scalar or vector type, if `is_right` accepts it.
    #[inline]
    fn element_of(&self, ty: Ty, wanted: &str, is_right: impl Fn(Type) -> bool) -> Result<Type> {
        ty.element().filter(|&element| is_right(element)).ok_or_else(|| self.mismatch(wanted, ty))
    }

    /// The value of a scalar, if `is_right` accepts its type.
    #[inline]
    fn scalar_of(&self, operand: Operand, wanted: &str, is_right: impl Fn(Type) -> bool) -> Result<Value> {
        match (operand.ty, operand.lanes) {
            (Ty::Scalar(ty), Lanes::One(value)) if is_right(ty) => Ok(value),
            _ => Err(self.mismatch(wanted, operand.ty)),
        }
    }

    #[inline]
    fn pointer(&self, operand: Operand) -> Result<Value> {
        self.scalar_of(operand, "a pointer", Type::is_pointer)
    }

    #[inline]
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

    #[inline]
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
            Lanes::One(value) => ValueList::from_slice(&[value]),
            Lanes::Many(version) => ValueList::from_slice(self.lanes.get(version)),
        }
    }

    /// One lane of a vector. A scalar stands for a vector that repeats it.
    #[inline]
    fn lane(&mut self, operand: Operand, index: u32) -> Value {
        match operand.lanes {
            Lanes::One(value) => value,
            Lanes::Many(version) => self.lanes.get(version)[index as usize],
        }
    }

    /// A value whose lanes `make` gives, from their types.
    fn fill(&mut self, ty: Ty, mut make: impl FnMut(&mut Function, Type) -> Value) -> Result<Operand> {
        let mut lanes = ValueList::new();
        for leaf in self.leaves(ty)?.iter() {
            let element = leaf.ty.element().expect("leaves are scalars and vectors");
            lanes.extend((0..leaf.ty.length()).map(|_| make(self.b.func, element)));
        }
        Ok(self.operand(ty, &lanes))
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u128) -> Operand {
        Operand { ty: Ty::Scalar(ty), lanes: Lanes::One(self.b.constant(ty, bits)) }
    }

    pub fn zero(&mut self, ty: Ty) -> Result<Operand> {
        self.fill(ty, |func, ty| func.constant(ty, 0))
    }

    pub fn undef(&mut self, ty: Ty) -> Result<Operand> {
        self.fill(ty, Function::undef)
    }

    /// Stands in for a value that is defined further on.
    pub fn forward(&mut self, ty: Ty) -> Result<(Operand, Forward)> {
        let (first, loc) = (self.b.value_count(), self.b.loc);
        let operand = self.fill(ty, |func, ty| func.create(Op::Forward, ty, Flags::NONE, &[], loc))?;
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
        let count = match ty {
            Ty::Vector(_, length) => length.into(),
            Ty::Aggregate(id) => self.leaves(ty).map(|_| self.types.field_count(id))?,
            _ => return Err(self.mismatch("a vector or aggregate type", ty)),
        };
        let found = members.len();
        ensure!(found as u64 == count, self.b.loc, "`{}` has {count} members, not {found}", self.types.name(ty));
        let mut lanes = ValueList::new();
        for (index, &member) in (0..).zip(members) {
            let wanted = match ty {
                Ty::Vector(element, _) => Ty::Scalar(element),
                _ => self.member(ty, &[index])?.ty,
            };
            self.expect_type(member, wanted)?;
            lanes.extend(self.lanes(member));
        }
        Ok(self.operand(ty, &lanes))
    }

    /// The address of a symbol, which was declared in `space`.
    pub fn address_of(&mut self, symbol: Symbol, space: Space) -> Operand {
        let data = &mut self.module.decls.symbols[symbol];
        data.address_taken = true;
        let home = if let SymbolKind::Variable(variable) = &data.kind { variable.space } else { space };
        let (home, wanted) = (self.pointer_type(home), self.pointer_type(space));
        let address = self.b.leaf(Op::Symbol(symbol), home);
        let address = self.b.convert(Op::SpaceCast, wanted, address);
        self.scalar(address)
    }
}
