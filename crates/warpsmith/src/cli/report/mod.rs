//! What `compile --report` prints.

mod figures;
mod json;
mod page;
mod table;

use std::path::Path;

use crate::Gpu;
use crate::report::{Costs, Function, Limit, Occupancy};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// A row for each kernel
    Table,
    /// The same figures, for a program
    Json,
    /// One page with source, IR and assembly side by side, and a plot of register pressure
    Html,
}

/// The report on one input. One that failed has no functions.
pub struct Reported<'a> {
    pub path: &'a Path,
    pub functions: Vec<Function>,
}

impl Reported<'_> {
    fn kernels(&self) -> impl Iterator<Item = (&str, &Costs, &Occupancy)> {
        self.functions
            .iter()
            .filter_map(|it| it.kernel.as_ref().map(|(costs, occupancy)| (&*it.name, costs, occupancy)))
    }
}

impl Format {
    pub fn render(self, gpu: Gpu, inputs: &[Reported]) -> String {
        match self {
            Self::Table => table::render(gpu, inputs),
            Self::Json => json::render(gpu, inputs),
            Self::Html => page::render(gpu, inputs),
        }
    }
}

fn limit_name(limit: Limit) -> &'static str {
    match limit {
        Limit::VectorRegisters => "vector registers",
        Limit::ScalarRegisters => "scalar registers",
        Limit::SharedMemory => "shared memory",
        Limit::GroupSize => "block size",
    }
}
