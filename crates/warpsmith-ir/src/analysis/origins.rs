//! Carries a fact about pointers through offsets, selects and phis.
//!
//! Optimistic, so that a pointer that steps through a loop keeps the fact that it started with. A value changes at
//! most twice.

use crate::{EntityRef, Function, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<T> {
    /// Made of nothing but undefined values.
    Any,
    Known(T),
    Mixed,
}

impl<T: PartialEq> Origin<T> {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, other) | (other, Self::Any) => other,
            (a, b) if a == b => a,
            _ => Self::Mixed,
        }
    }
}

/// The pointers from which `value` is made, and into whose objects it points. Empty for a root.
pub fn derived_from(func: &Function, value: Value) -> &[Value] {
    match func[value].op {
        Op::PtrAdd | Op::SpaceCast => &func.args(value)[..1],
        Op::Select => &func.args(value)[1..],
        Op::Phi => func.args(value),
        _ => &[],
    }
}

pub struct Origins<T>(Vec<Origin<T>>);

impl<T: Copy + PartialEq> Origins<T> {
    /// `seed` gives the origin of a pointer, or `None` to take it from [`derived_from`]; a root is then `Mixed`.
    pub fn of(func: &Function, seed: impl Fn(Value) -> Option<Origin<T>>) -> Self {
        let is_pointer = |&value: &Value| func.ty(value).is_pointer();
        let mut origins = vec![Origin::Mixed; func.value_count()];
        let mut edges = Vec::new();
        let mut changed = Vec::new();
        for value in (0..func.value_count()).map(Value::new).filter(is_pointer) {
            let sources = derived_from(func, value);
            origins[value.index()] = match seed(value) {
                Some(origin) => origin,
                None if func[value].op == Op::Undef => Origin::Any,
                None if sources.is_empty() || func.block_of(value).is_none() => Origin::Mixed,
                None => {
                    edges.extend(sources.iter().map(|&source| (source, value)));
                    Origin::Any
                }
            };
            if origins[value.index()] != Origin::Any {
                changed.push(value);
            }
        }
        edges.sort_unstable();
        while let Some(source) = changed.pop() {
            let first = edges.partition_point(|&(from, _)| from < source);
            for &(_, user) in edges[first..].iter().take_while(|&&(from, _)| from == source) {
                let met = origins[user.index()].meet(origins[source.index()]);
                if std::mem::replace(&mut origins[user.index()], met) != met {
                    changed.push(user);
                }
            }
        }
        Self(origins)
    }

    /// `None` also for a value that is newer than the analysis.
    pub fn known(&self, pointer: Value) -> Option<T> {
        match self.0.get(pointer.index()) {
            Some(&Origin::Known(fact)) => Some(fact),
            _ => None,
        }
    }
}
