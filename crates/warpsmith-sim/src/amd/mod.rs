//! Executes AMD code objects: the encoded instructions, a wave at a time, as the hardware would start and run them.
//!
//! Runs are repeatable. Work-groups run one after another, and a group's waves take long turns. Every instruction
//! takes effect at once; what real hardware would get wrong for lack of a wait or a no-op, `checks` reports.

mod access;
mod checks;
mod counters;
mod cycles;
mod dispatch;
mod group;
mod lines;
mod loader;
mod metadata;
mod scalar;
mod spaces;
mod step;
mod vector;
mod wave;

use warpsmith_amdisa::{Descriptor, Gpu};

use self::dispatch::Dispatch;
use self::lines::Lines;
use self::loader::Segment;
use self::metadata::Argument;
use crate::error::Problem;
use crate::launch::with_pointers;
use crate::{Arg, Error, Fault, FaultKind, Launch, Location, Signature, Stats};

type Outcome<T = ()> = Result<T, Box<Problem>>;

/// A loaded AMD code object, ready to be launched any number of times.
pub struct CodeObject {
    gpu: Gpu,
    lines: Lines,
    /// Relocated, and in order of address.
    segments: Vec<Segment>,
    /// Each function's address and name, in order of address.
    functions: Vec<(u64, String)>,
    signatures: Vec<Signature>,
    /// One for each of `signatures`.
    kernels: Vec<Kernel>,
}

struct Kernel {
    descriptor: Descriptor,
    descriptor_address: u64,
    arguments: Vec<Argument>,
    kernarg_bytes: u32,
}

/// A problem, and where it arose.
struct Incident {
    problem: Box<Problem>,
    group: crate::Dim3,
    /// Counted through the work-group.
    thread: usize,
    address: u64,
    instruction: String,
}

impl CodeObject {
    /// Loads a linked code object of version 4 or later.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        loader::load(bytes).map_err(|message| Error::Input { message, location: Box::new(location(String::new())) })
    }

    pub fn kernels(&self) -> &[Signature] {
        &self.signatures
    }

    /// Runs a kernel to its end. Each launch starts from the variables' initial values.
    pub fn run(&self, launch: &Launch, args: &mut [Arg]) -> Result<Stats, Error> {
        let index = launch.check(&self.signatures, args)?;
        let signature = &self.signatures[index];
        let dispatch = Dispatch::new(self, index, launch, args)?;
        with_pointers(launch, signature, &dispatch.addresses, args, |args| {
            let slots = vec![0; args.len()];
            let memory = dispatch.image.instantiate(signature, &slots, args, &dispatch.addresses, 0);
            group::run_grid(&dispatch, memory).map_err(|incident| self.fault(incident, launch))
        })
    }

    fn fault(&self, incident: Incident, launch: &Launch) -> Error {
        let Problem { kind, message, argument } = *incident.problem;
        let function = self.functions[..self.functions.partition_point(|(start, _)| *start <= incident.address)].last();
        let address = incident.address.wrapping_sub(loader::BASE);
        Error::Fault(Box::new(Fault {
            kind,
            message,
            argument,
            kernel: launch.kernel.clone(),
            function: function.map_or(&launch.kernel, |(_, name)| name).clone(),
            group: incident.group,
            thread: crate::launch::position(incident.thread as u64, launch.block),
            location: Location {
                origin: self.lines.find(address),
                ..location(format!("{address:#x}: {}", incident.instruction))
            },
        }))
    }
}

fn location(text: String) -> Location {
    Location { file: None, line: 0, column: 0, text, origin: None }
}

#[cold]
fn fault<T>(kind: FaultKind, message: impl Into<String>) -> Outcome<T> {
    Err(Problem::new(kind, message))
}

#[cold]
fn unsupported<T>(what: &str) -> Outcome<T> {
    fault(FaultKind::Unsupported, format!("the simulator does not execute {what}"))
}
