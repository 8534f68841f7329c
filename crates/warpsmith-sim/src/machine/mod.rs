//! A machine of 32-lane warps with independent thread scheduling, as NVIDIA's GPUs have had since Volta.
//!
//! Runs are repeatable: work-groups run one after another, x first, and a group's warps take long turns.

mod access;
mod builder;
pub mod code;
mod group;
mod layout;
mod rendezvous;
mod runtime;
mod warp;

pub use builder::Builder;

use std::io::Write;

use warpsmith_ir::{Loc, SourceLines};

use self::code::Function;
use self::group::WorkGroup;
use crate::arith::WARP_SIZE;
use crate::error::Problem;
use crate::launch::{position, volume, with_pointers};
use crate::memory::{AddressMap, Image, Memory};
use crate::{Arg, Dim3, Error, Fault, Launch, Location, Signature, Stats};

/// How many registers each warp may have in all its open calls: 256 MiB of them, and 1 GiB in a work-group.
fn register_limit(launch: &Launch) -> usize {
    const PER_WARP: usize = 1 << 20;
    const PER_GROUP: usize = 1 << 22;
    PER_WARP.min(PER_GROUP / (volume(launch.block) as usize).div_ceil(WARP_SIZE))
}

/// Decoded kernels, ready to be launched any number of times and from any thread.
pub struct Program {
    /// The text that faults point into.
    source: Vec<u8>,
    pub(crate) lines: SourceLines,
    pub(crate) image: Image,
    pub(crate) functions: Vec<Function>,
    pub(crate) kernels: Vec<Signature>,
    /// One for each of `kernels`.
    pub(crate) entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub function: usize,
    /// The address of each parameter.
    pub slots: Vec<u64>,
}

/// What the warps of a launch share.
struct Context<'a> {
    functions: &'a [Function],
    launch: &'a Launch,
    memory: Memory<'a>,
    pointer_bytes: usize,
    /// Takes what `printf` prints.
    output: &'a mut dyn Write,
    stats: Stats,
    group: Dim3,
    /// The operations that this work-group has issued.
    steps: u64,
}

/// A problem, and the thread and the instruction that have it.
struct Incident {
    problem: Box<Problem>,
    /// Counted through the work-group.
    thread: usize,
    function: usize,
    position: u32,
}

type Outcome<T = ()> = Result<T, Incident>;

impl Program {
    pub(crate) fn new(source: &[u8], map: AddressMap) -> Self {
        let (lines, functions, kernels, entries) = Default::default();
        Program { source: source.to_vec(), lines, image: Image::new(map), functions, kernels, entries }
    }

    pub fn kernels(&self) -> &[Signature] {
        &self.kernels
    }

    /// Runs a kernel to its end. Each launch starts from the variables' initial values. After a fault, the buffers
    /// hold what had been written so far. `printf` prints to standard output.
    pub fn run(&self, launch: &Launch, args: &mut [Arg]) -> Result<Stats, Error> {
        self.run_printing(launch, args, &mut std::io::stdout())
    }

    /// Like [`Self::run`], but `printf` prints to `output`.
    pub fn run_printing(&self, launch: &Launch, args: &mut [Arg], output: &mut dyn Write) -> Result<Stats, Error> {
        let index = launch.check(&self.kernels, args)?;
        let (kernel, entry) = (&self.kernels[index], &self.entries[index]);
        let most = register_limit(launch);
        if self.functions[entry.function].body.as_ref().is_some_and(|body| body.initial.len() > most) {
            return Err(Error::Launch(format!(
                "`{}` has more than the {most} registers that this block allows",
                kernel.name
            )));
        }
        let addresses = self.image.place_arguments(kernel, args)?;
        with_pointers(launch, kernel, &addresses, args, |args| {
            let memory = self.image.instantiate(kernel, &entry.slots, args, &addresses, launch.shared_bytes);
            let (functions, pointer_bytes, stats) = (&self.functions, kernel.pointer_bytes, Stats::default());
            let mut context =
                Context { functions, launch, memory, pointer_bytes, output, stats, group: [0; 3], steps: 0 };
            if let Some(index) = launch.constructors(&self.kernels) {
                let outcome = WorkGroup::new(1).run(self.entries[index].function, &mut context);
                outcome.map_err(|incident| self.fault(incident, &context))?;
            }
            let mut group = WorkGroup::new(volume(launch.block) as usize);
            for position in launch.groups() {
                (context.group, context.steps) = (position, 0);
                context.memory.start_work_group();
                group.run(entry.function, &mut context).map_err(|incident| self.fault(incident, &context))?;
            }
            context.stats.traffic = context.memory.traffic;
            Ok(context.stats)
        })
    }

    fn fault(&self, incident: Incident, context: &Context) -> Error {
        let Problem { kind, message, argument } = *incident.problem;
        Error::Fault(Box::new(Fault {
            kind,
            message,
            argument,
            kernel: context.launch.kernel.clone(),
            function: self.functions[incident.function].name.clone(),
            group: context.group,
            thread: position(incident.thread as u64, context.launch.block),
            location: Location::with_origin(&self.source, &self.lines, Loc(incident.position)),
        }))
    }
}
