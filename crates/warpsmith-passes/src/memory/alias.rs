//! Tells apart pointers that cannot reach the same byte, by address space and by the object that they point into.

use warpsmith_ir::{Declarations, Function, Linkage, Op, Value};

const DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    /// A slot, a variable or a `noalias` parameter: no other object or parameter leads to it.
    Distinct(Value),
    Parameter,
    Unknown,
}

/// Where a pointer may point.
#[derive(Clone, Copy)]
pub(crate) struct Pointee {
    pub pointer: Value,
    object: Object,
}

impl Pointee {
    pub fn of(decls: &Declarations, func: &Function, pointer: Value) -> Self {
        let base = |&value: &Value| matches!(func[value].op, Op::PtrAdd | Op::SpaceCast).then(|| func.arg(value, 0));
        let root = std::iter::successors(Some(pointer), base).take(DEPTH).last().unwrap_or(pointer);
        let object = match func[root].op {
            Op::Slot(_) | Op::ParamAddress(_) => Object::Distinct(root),
            // All imported shared arrays start at the same address.
            Op::Symbol(symbol) if decls.symbols[symbol].linkage != Linkage::Imported => Object::Distinct(root),
            Op::Param(part) if decls.signature_of(func).param_of_part(part).attributes.no_alias => {
                Object::Distinct(root)
            }
            Op::Param(_) => Object::Parameter,
            _ => Object::Unknown,
        };
        Self { pointer, object }
    }

    pub fn is_in_slot(self, func: &Function) -> bool {
        matches!(self.object, Object::Distinct(root) if matches!(func[root].op, Op::Slot(_)))
    }

    pub fn may_overlap(self, func: &Function, other: Self) -> bool {
        let spaces = func.ty(self.pointer).space().zip(func.ty(other.pointer).space());
        spaces.is_none_or(|(a, b)| a.may_overlap(b))
            && match (self.object, other.object) {
                (Object::Distinct(a), Object::Distinct(b)) => a == b,
                // A caller may well pass the address of a variable.
                (Object::Distinct(object), Object::Parameter) | (Object::Parameter, Object::Distinct(object)) => {
                    matches!(func[object].op, Op::Symbol(_))
                }
                _ => true,
            }
    }
}
