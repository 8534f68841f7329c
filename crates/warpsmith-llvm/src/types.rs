//! LLVM's types, their layout in memory, and how their values break up into scalars.

use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Align, Inst, Type};

use crate::data_layout::DataLayout;

/// How deeply types and constants may nest.
pub const MAX_DEPTH: u32 = 200;
/// How many scalars one value may have.
pub const MAX_LANES: u32 = Inst::MAX_RESULTS as u32;
pub const MAX_INTEGER_BITS: u32 = 8192;
/// An integer that is too wide to be a scalar has lanes of this width.
pub const LIMB_BITS: u32 = 64;
const MAX_SIZE: u64 = 1 << 48;

/// An LLVM type. Pointers have lost their pointees. Equal types compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Scalar(Type),
    Vector(Type, u32),
    Aggregate(AggregateId),
    /// Fine behind a pointer or in an unused declaration, and an error as a value.
    Unsupported(Unsupported),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unsupported {
    WideInteger,
    WideFloat,
    Function,
    Label,
    Metadata,
    WideVector,
    Target,
    FatPointer,
}

impl Ty {
    pub const I1: Self = Self::Scalar(Type::I1);

    /// The scalar itself, or a vector's element.
    #[inline]
    pub fn element(self) -> Option<Type> {
        match self {
            Self::Scalar(element) | Self::Vector(element, _) => Some(element),
            _ => None,
        }
    }

    /// A scalar or vector of the same length, with another element.
    pub fn with_element(self, element: Type) -> Self {
        match self {
            Self::Vector(_, length) => Self::Vector(element, length),
            _ => Self::Scalar(element),
        }
    }

    /// Of a vector; 1 for anything else.
    pub fn length(self) -> u32 {
        match self {
            Self::Vector(_, length) => length,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AggregateId(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    Array(Ty, u64),
    Struct {
        fields: Rc<[Ty]>,
        is_packed: bool,
    },
    /// An integer of this many bits, which are more than a scalar has.
    Wide(u32),
    /// A named struct without a body, so far.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// The distance between the elements of an array.
    pub size: u64,
    pub align: Align,
    /// How many scalars a value has. Saturates.
    pub lanes: u32,
    /// How many aggregates enclose the deepest of them.
    depth: u32,
}

/// A member of an aggregate.
#[derive(Clone, Copy)]
pub struct Field {
    pub ty: Ty,
    pub offset: u64,
    pub first_lane: u32,
}

struct Aggregate {
    shape: Shape,
    name: Option<String>,
    layout: Option<Layout>,
    /// Of a struct or a wide integer, once it has a layout.
    fields: Vec<Field>,
    leaves: Option<Rc<[Field]>>,
}

pub struct Types {
    pub data_layout: DataLayout,
    aggregates: Vec<Aggregate>,
    unnamed: FxHashMap<Shape, AggregateId>,
    /// How many fields and leaves have been laid out. A type that has no layout counts at each attempt.
    pub field_total: usize,
}

/// Errors are messages, to which the caller adds a location.
impl Types {
    pub fn new(data_layout: DataLayout) -> Self {
        Self { data_layout, aggregates: Vec::new(), unnamed: FxHashMap::default(), field_total: 0 }
    }

    fn push(&mut self, shape: Shape, name: Option<String>) -> AggregateId {
        self.aggregates.push(Aggregate { shape, name, layout: None, fields: Vec::new(), leaves: None });
        AggregateId(self.aggregates.len() as u32 - 1)
    }

    pub fn aggregate(&mut self, shape: Shape) -> Ty {
        let id = self.unnamed.get(&shape).copied().unwrap_or_else(|| {
            let id = self.push(shape.clone(), None);
            self.unnamed.insert(shape, id);
            id
        });
        Ty::Aggregate(id)
    }

    pub fn tuple(&mut self, fields: &[Ty]) -> Ty {
        self.aggregate(Shape::Struct { fields: fields.into(), is_packed: false })
    }

    pub fn integer(&mut self, bits: u64) -> Ty {
        match u32::try_from(bits) {
            Ok(bits @ 1..=Type::MAX_BITS) => Ty::Scalar(Type::int(bits)),
            Ok(bits @ 1..=MAX_INTEGER_BITS) => self.aggregate(Shape::Wide(bits)),
            _ => Ty::Unsupported(Unsupported::WideInteger),
        }
    }

    /// A token only ties convergent operations together, whose order is kept anyway. So it has no lanes.
    pub fn token(&mut self) -> Ty {
        self.tuple(&[])
    }

    pub fn vector(&self, element: Ty, length: u64) -> Result<Ty, String> {
        match element {
            Ty::Scalar(element) if (1..=MAX_LANES.into()).contains(&length) => Ok(Ty::Vector(element, length as u32)),
            Ty::Unsupported(_) => Ok(element),
            _ if self.wide_bits(element).is_some() => Ok(Ty::Unsupported(Unsupported::WideVector)),
            _ => Err(format!("a vector holds from 1 to {MAX_LANES} integers, floats or pointers")),
        }
    }

    /// Of an integer that is no scalar.
    #[inline]
    pub fn wide_bits(&self, ty: Ty) -> Option<u32> {
        match ty {
            Ty::Aggregate(id) if let Shape::Wide(bits) = *self.shape(id) => Some(bits),
            _ => None,
        }
    }

    /// `None` for anything but an array or a struct.
    pub fn with_members(&self, ty: Ty) -> Option<AggregateId> {
        match ty {
            Ty::Aggregate(id) if self.wide_bits(ty).is_none() => Some(id),
            _ => None,
        }
    }

    pub fn declare_struct(&mut self, name: String) -> AggregateId {
        self.push(Shape::Opaque, Some(name))
    }

    pub fn define_struct(&mut self, id: AggregateId, shape: Shape) {
        self.aggregates[id.0 as usize].shape = shape;
    }

    pub fn shape(&self, id: AggregateId) -> &Shape {
        &self.aggregates[id.0 as usize].shape
    }

    #[inline]
    pub fn layout(&mut self, ty: Ty) -> Result<Layout, String> {
        match ty {
            Ty::Aggregate(id) if let Some(layout) = self.aggregates[id.0 as usize].layout => Ok(layout),
            _ => self.nested_layout(ty, 0),
        }
    }

    fn nested_layout(&mut self, ty: Ty, depth: u32) -> Result<Layout, String> {
        let padded = |bits: u64, align: Align, lanes| Layout {
            size: (bits.div_ceil(8) + align.bytes() - 1) & !(align.bytes() - 1),
            align,
            lanes,
            depth: 0,
        };
        match ty {
            Ty::Scalar(scalar) => Ok(padded(scalar.bits().into(), self.data_layout.scalar_align(scalar), 1)),
            Ty::Vector(element, length) => {
                let bits = u64::from(element.bits()) * u64::from(length);
                Ok(padded(bits, self.data_layout.vector_align(bits), length))
            }
            Ty::Aggregate(id) => match self.aggregates[id.0 as usize].layout {
                Some(layout) => Ok(layout),
                None => self.lay_out(id, depth + 1),
            },
            Ty::Void => Err("`void` has no size and no values".into()),
            Ty::Unsupported(_) => Err(format!("{} is not supported here", self.name(ty))),
        }
    }

    #[inline(never)]
    fn lay_out(&mut self, id: AggregateId, depth: u32) -> Result<Layout, String> {
        let too_deep = || format!("a type contains itself, or nests deeper than the limit of {MAX_DEPTH}");
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let layout = match self.shape(id).clone() {
            Shape::Opaque => return Err(format!("`{}` has no definition", self.name(Ty::Aggregate(id)))),
            Shape::Wide(bits) => {
                let (limbs, rest, align) = (bits / LIMB_BITS, bits % LIMB_BITS, self.data_layout.integer_align(bits));
                let whole = Field { ty: Ty::Vector(Type::I64, limbs), offset: 0, first_lane: 0 };
                let top =
                    |rest| Field { ty: Ty::Scalar(Type::int(rest)), offset: 8 * u64::from(limbs), first_lane: limbs };
                self.aggregates[id.0 as usize].fields =
                    [whole].into_iter().chain((rest != 0).then(|| top(rest))).collect();
                let size = u64::from(bits.div_ceil(8)).next_multiple_of(align.bytes());
                Layout { size, align, lanes: bits.div_ceil(LIMB_BITS), depth: 0 }
            }
            Shape::Array(element, length) => {
                let Layout { size, align, lanes, depth } = self.nested_layout(element, depth)?;
                let lanes = lanes.saturating_mul(length.try_into().unwrap_or(u32::MAX));
                Layout { size: size.saturating_mul(length), align, lanes, depth: depth + 1 }
            }
            Shape::Struct { fields: types, is_packed } => {
                let least = if is_packed { Align::ONE } else { self.data_layout.least_aggregate_align };
                let mut whole = Layout { size: 0, align: least, lanes: 0, depth: 1 };
                let mut fields = Vec::with_capacity(types.len());
                self.field_total += types.len();
                for &ty in types.iter() {
                    let field = self.nested_layout(ty, depth)?;
                    let align = if is_packed { Align::ONE } else { field.align };
                    let offset = whole.size.min(2 * MAX_SIZE).next_multiple_of(align.bytes());
                    fields.push(Field { ty, offset, first_lane: whole.lanes });
                    let lanes = whole.lanes.saturating_add(field.lanes);
                    let depth = whole.depth.max(field.depth + 1);
                    whole = Layout { size: offset + field.size, align: whole.align.max(align), lanes, depth };
                }
                self.aggregates[id.0 as usize].fields = fields;
                Layout { size: whole.size.next_multiple_of(whole.align.bytes()), ..whole }
            }
        };
        if layout.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        if layout.size > MAX_SIZE {
            return Err("a type is larger than the limit of 2^48 bytes".into());
        }
        self.aggregates[id.0 as usize].layout = Some(layout);
        Ok(layout)
    }

    /// The number of scalars in a value of the type.
    #[inline]
    pub fn lanes(&mut self, ty: Ty) -> Result<u32, String> {
        match ty {
            Ty::Scalar(_) | Ty::Vector(..) => Ok(ty.length()),
            _ => match self.layout(ty)?.lanes {
                lanes @ ..=MAX_LANES => Ok(lanes),
                _ => Err(format!("a value has more than the limit of {MAX_LANES} elements")),
            },
        }
    }

    /// The number of members of an aggregate.
    pub fn field_count(&self, id: AggregateId) -> u64 {
        match self.shape(id) {
            Shape::Array(_, length) => *length,
            Shape::Struct { fields, .. } => fields.len() as u64,
            Shape::Wide(_) | Shape::Opaque => 0,
        }
    }

    /// A member of a struct or an array.
    #[inline]
    pub fn field(&mut self, ty: Ty, index: u64) -> Result<Field, String> {
        self.layout(ty)?;
        match ty {
            Ty::Aggregate(id) if index < self.field_count(id) => match *self.shape(id) {
                Shape::Array(ty, _) => {
                    let Layout { size, lanes, .. } = self.layout(ty)?;
                    Ok(Field { ty, offset: size * index, first_lane: lanes.wrapping_mul(index as u32) })
                }
                _ => Ok(self.aggregates[id.0 as usize].fields[index as usize]),
            },
            _ => Err(format!("`{}` has no member {index}", self.name(ty))),
        }
    }

    /// The scalars and vectors of which a value is made, in order.
    #[inline]
    pub fn leaves(&mut self, ty: Ty) -> Result<Leaves, String> {
        match ty {
            Ty::Aggregate(id) => match &self.aggregates[id.0 as usize].leaves {
                Some(leaves) => Ok(Leaves::Members(leaves.clone())),
                None => self.find_leaves(id),
            },
            _ => self.lanes(ty).map(|_| Leaves::Itself([Field { ty, offset: 0, first_lane: 0 }])),
        }
    }

    #[inline(never)]
    fn find_leaves(&mut self, id: AggregateId) -> Result<Leaves, String> {
        let (ty, lanes) = (Ty::Aggregate(id), self.lanes(Ty::Aggregate(id))?);
        let mut leaves = Vec::new();
        let (is_array, count) = (matches!(self.shape(id), Shape::Array(..)), self.field_count(id));
        // An array of empty members may be very long.
        let count =
            if is_array { count.min(lanes.into()) as usize } else { self.aggregates[id.0 as usize].fields.len() };
        for index in 0..count {
            let outer =
                if is_array { self.field(ty, index as u64)? } else { self.aggregates[id.0 as usize].fields[index] };
            leaves.extend(self.leaves(outer.ty)?.iter().map(|leaf| Field {
                ty: leaf.ty,
                offset: outer.offset + leaf.offset,
                first_lane: outer.first_lane + leaf.first_lane,
            }));
        }
        self.field_total += leaves.len();
        Ok(Leaves::Members(self.aggregates[id.0 as usize].leaves.insert(leaves.into()).clone()))
    }

    /// LLVM's spelling, cut short if it is long.
    pub fn name(&self, ty: Ty) -> String {
        let mut text = String::new();
        self.write_name(&mut text, ty);
        text
    }

    fn write_name(&self, text: &mut String, ty: Ty) {
        const LONG: usize = 80;
        match ty {
            _ if text.len() > LONG => text.push_str("..."),
            Ty::Void => text.push_str("void"),
            Ty::Scalar(scalar) => _ = write!(text, "{scalar}"),
            Ty::Vector(element, length) => _ = write!(text, "<{length} x {element}>"),
            Ty::Aggregate(id) => match (&self.aggregates[id.0 as usize].name, self.shape(id)) {
                (Some(name), _) => _ = write!(text, "%{name}"),
                (_, &Shape::Array(element, length)) => {
                    _ = write!(text, "[{length} x ");
                    self.write_name(text, element);
                    text.push(']');
                }
                (_, Shape::Struct { fields, .. }) => {
                    text.push('{');
                    for (index, &field) in fields.iter().enumerate() {
                        text.push_str(if index == 0 { " " } else { ", " });
                        let was_long = text.len() > LONG;
                        self.write_name(text, field);
                        if was_long {
                            break;
                        }
                    }
                    text.push_str(" }");
                }
                (_, Shape::Wide(bits)) => _ = write!(text, "i{bits}"),
                (_, Shape::Opaque) => text.push_str("opaque"),
            },
            Ty::Unsupported(kind) => text.push_str(match kind {
                Unsupported::WideInteger => "an integer wider than 8192 bits",
                Unsupported::WideFloat => "a float wider than 64 bits",
                Unsupported::Function => "a function type",
                Unsupported::Label => "a label",
                Unsupported::Metadata => "metadata",
                Unsupported::WideVector => "a vector of integers wider than 128 bits",
                Unsupported::Target => "a target extension type",
                Unsupported::FatPointer => "a fat buffer pointer",
            }),
        }
    }
}

pub enum Leaves {
    Itself([Field; 1]),
    Members(Rc<[Field]>),
}

impl std::ops::Deref for Leaves {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        match self {
            Self::Itself(leaf) => leaf,
            Self::Members(leaves) => leaves,
        }
    }
}
