//! A table of the computations seen so far, for value numbering.
//!
//! Most values have few users, so a computation is filed under its newest operand. That needs no hashing, and stays in
//! the cache however large the function is. Only the users of a popular value go to a hash map.

use rustc_hash::FxHashMap;
use warpsmith_ir::{EntityRef, Op, Type, Value};

/// How many computations are filed under one value.
const MOST_FILED: usize = 4;

#[derive(PartialEq, Eq, Hash)]
pub struct Computation(pub Op, pub Type, pub [Value; 3]);

struct Filed {
    computation: Computation,
    value: Value,
    /// The one filed before it under the same operand.
    previous: Link,
}

/// One more than an index into `filed`, or 0 for none.
type Link = u32;

pub struct Numbering {
    /// By value.
    last: Vec<Link>,
    filed: Vec<Filed>,
    overflow: FxHashMap<Computation, Value>,
}

impl Numbering {
    pub fn new(values: usize) -> Self {
        Self { last: vec![0; values], filed: Vec::with_capacity(values / 2), overflow: FxHashMap::default() }
    }

    /// The value that stands for a computation, which is `new` if none did.
    #[inline]
    pub fn entry(&mut self, computation: Computation, new: Value) -> &mut Value {
        let [x, y, z] = computation.2;
        let operand = x.max(y).max(z).index();
        if operand >= self.last.len() {
            self.last.resize(operand + 1, 0);
        }
        let mut link = self.last[operand];
        for _ in 0..MOST_FILED {
            let Some(index) = (link as usize).checked_sub(1) else {
                let previous = std::mem::replace(&mut self.last[operand], self.filed.len() as Link + 1);
                return &mut self.filed.push_mut(Filed { computation, value: new, previous }).value;
            };
            if self.filed[index].computation == computation {
                return &mut self.filed[index].value;
            }
            link = self.filed[index].previous;
        }
        self.overflow.entry(computation).or_insert(new)
    }
}
