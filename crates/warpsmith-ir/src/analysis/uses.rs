//! How often each value is an operand.

use crate::{EntityRef, Function, Value};

pub struct UseCounts(Vec<u32>);

impl UseCounts {
    pub fn of(func: &Function) -> Self {
        let mut counts = vec![0; func.value_count()];
        func.insts().for_each(|inst| func.args(inst).iter().for_each(|arg| counts[arg.index()] += 1));
        Self(counts)
    }

    /// `None` for a value that is newer than the counts.
    pub fn get(&self, value: Value) -> Option<u32> {
        self.0.get(value.index()).copied()
    }

    pub fn is_used_once(&self, value: Value) -> bool {
        self.get(value) == Some(1)
    }
}
