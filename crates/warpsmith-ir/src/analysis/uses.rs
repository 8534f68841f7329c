//! How often each value is an operand.

use crate::{EntityRef, Function, Value};

#[derive(Clone)]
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

    /// Counts one use as past, and gives how many are left.
    #[inline]
    pub fn take_one(&mut self, value: Value) -> u32 {
        self.0[value.index()] -= 1;
        self.0[value.index()]
    }

    pub fn is_used_once(&self, value: Value) -> bool {
        self.get(value) == Some(1)
    }
}
