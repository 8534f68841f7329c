//! What each kernel costs, and where each line of its assembly comes from.

mod input;
mod occupancy;

use std::collections::BTreeSet;

use warpsmith_ir::profile::Profile;
use warpsmith_ir::{Loc, Module};

use self::input::Input;
pub use self::occupancy::{LaunchShape, Limit, Occupancy};
use crate::SourcePlace;
pub use warpsmith_ir::profile::{Costs, Registers};

/// One for each function in the output, when [`Options::report`](crate::Options::report) is set.
///
/// ```
/// use warpsmith::report::{LaunchShape, Limit};
/// use warpsmith::{Compiler, Options};
///
/// let mut options = Options::default();
/// options.report = Some(LaunchShape { threads: Some(256), shared_bytes: 32 << 10 });
/// let ir = b"define amdgpu_kernel void @idle() { ret void }";
/// let output = Compiler::new().compile(ir, &"gfx942".parse()?, &options)?;
///
/// let (costs, occupancy) = output.report[0].kernel.as_ref().unwrap();
/// assert_eq!(costs.scratch_bytes, 0);
/// assert_eq!((occupancy.groups, &occupancy.limits[..]), (2, &[Limit::SharedMemory][..]));
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    /// `None` for a function that is only called.
    pub kernel: Option<(Costs, Occupancy)>,
    /// Its definition in the input, and those that were inlined. Bitcode has no lines, so there it is warpsmith's own IR.
    pub ir: Vec<IrLine>,
    pub assembly: Vec<Linked<String>>,
    /// The registers that are live ahead of each instruction. On AMD GPUs they are the vector and the scalar ones. For
    /// PTX they are the values in words of 32 bits, and the predicates, before `ptxas` has moved anything.
    pub pressure: Vec<Linked<[u32; 2]>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IrLine {
    /// Counted from 1.
    pub number: usize,
    pub text: String,
    pub origin: Option<SourcePlace>,
}

/// With the position in [`Function::ir`] of the line that it comes from. A library's code comes from none.
pub type Linked<T> = (T, Option<usize>);

pub(crate) fn build(module: &Module, source: &[u8], profiles: Vec<Profile>, shape: LaunchShape) -> Vec<Function> {
    let input = Input::new(module, source);
    let function = |Profile { symbol, listing, pressure, costs }| {
        let data = &module.decls.symbols[symbol];
        let named: BTreeSet<Loc> = listing.iter().map(|&(loc, _)| loc).chain([data.loc]).collect();
        let excerpt = input.excerpt(symbol, &named);
        let mut assembly = linked(listing, |loc| excerpt.position(loc));
        assembly.iter_mut().filter(|(text, _)| text.ends_with(':')).for_each(|(_, line)| *line = None);
        Function {
            name: data.name.clone(),
            kernel: costs.map(|(costs, capacity)| (costs.clone(), Occupancy::of(data, &costs, &capacity, shape))),
            assembly,
            pressure: linked(pressure, |loc| excerpt.position(loc)),
            ir: excerpt.lines,
        }
    };
    profiles.into_iter().map(function).collect()
}

/// What has no place of its own, such as a copy or a wait, belongs with what comes before it.
fn linked<T>(items: Vec<(Loc, T)>, position: impl Fn(Loc) -> Option<usize>) -> Vec<Linked<T>> {
    let mut line = None;
    let link = |(loc, item)| {
        line = if loc == Loc::default() { line } else { position(loc) };
        (item, line)
    };
    items.into_iter().map(link).collect()
}
