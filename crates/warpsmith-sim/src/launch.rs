//! A launch and its arguments, and whether they fit a kernel. The same for every engine and for real GPUs.

use std::fmt;
use std::iter::repeat;
use std::ops::ControlFlow;
use std::sync::Arc;

use warpsmith_ir::did_you_mean;

use crate::error::counted;
use crate::{Error, Space};

/// An extent or a position along x, y and z.
pub type Dim3 = [u32; 3];

// The limits of every NVIDIA GPU since sm_30, and the largest shared memory of any.
const MAX_THREADS: u64 = 1024;
const MAX_BLOCK: Dim3 = [1024, 1024, 64];
const MAX_GRID: Dim3 = [i32::MAX as u32, 65_535, 65_535];
const MAX_SHARED_BYTES: u64 = 227 << 10;

/// The kernel that runs a module's constructors. One thread of it comes before any other kernel.
const CONSTRUCTORS: &str = "nvptx$device$init";

/// Which kernel to run, and on how many threads.
#[derive(Debug, Clone)]
pub struct Launch {
    pub kernel: String,
    /// The number of work-groups.
    pub grid: Dim3,
    /// The number of threads in each work-group.
    pub block: Dim3,
    /// The size of the shared array that the kernel declares without one.
    pub shared_bytes: u32,
    /// Addresses to store in the buffers for the length of the launch.
    pub pointers: Vec<Pointer>,
    /// How many operations the warps of one work-group may issue between them.
    pub step_limit: u64,
    /// Lets a barrier open although some threads have exited, or whole warps wait at another instruction with the
    /// same barrier number, as NVIDIA's hardware does.
    pub allow_early_exit: bool,
    pub progress: Option<Progress>,
}

/// A simulator calls this ahead of each work-group, with how many are done and how many there are. If it breaks, the
/// launch ends there as if the grid did.
#[derive(Clone)]
pub struct Progress(pub Arc<dyn Fn(u64, u64) -> ControlFlow<()> + Send + Sync>);

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}

impl Launch {
    pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;

    pub fn new(kernel: impl Into<String>, grid: Dim3, block: Dim3) -> Self {
        Launch {
            kernel: kernel.into(),
            grid,
            block,
            shared_bytes: 0,
            pointers: Vec::new(),
            step_limit: Self::DEFAULT_STEP_LIMIT,
            allow_early_exit: false,
            progress: None,
        }
    }

    /// The work-groups to simulate, in order.
    pub(crate) fn groups(&self) -> impl Iterator<Item = Dim3> {
        let count = volume(self.grid);
        let goes_on = move |&done: &u64| self.progress.as_ref().is_none_or(|it| it.0(done, count).is_continue());
        (0..count).take_while(goes_on).map(|index| position(index, self.grid))
    }

    /// The index of the kernel to run, once the launch and the arguments are known to fit it.
    pub(crate) fn check(&self, kernels: &[Signature], args: &[Arg]) -> Result<usize, Error> {
        let Some(index) = kernels.iter().position(|kernel| kernel.name == self.kernel) else {
            let names: Vec<_> = kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
            let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            let advice = did_you_mean(&self.kernel, kernels.iter().map(|kernel| &kernel.name));
            let advice = advice.unwrap_or_else(|| format!("; the program has {known}"));
            return Err(Error::Launch(format!("there is no kernel `{}`{advice}", self.kernel)));
        };
        let kernel = &kernels[index];
        self.check_shape(kernel, args).and_then(|()| kernel.check_arguments(args)).map_err(Error::Launch)?;
        self.pointers.iter().try_for_each(|pointer| pointer.check(kernel, args)).map_err(Error::Launch)?;
        Ok(index)
    }

    /// The index of the kernel that must run first, if there is one.
    pub(crate) fn constructors(&self, kernels: &[Signature]) -> Option<usize> {
        let is_it = |kernel: &Signature| kernel.name == CONSTRUCTORS && kernel.parameters.is_empty();
        kernels.iter().position(is_it).filter(|_| self.kernel != CONSTRUCTORS)
    }

    fn check_shape(&self, kernel: &Signature, args: &[Arg]) -> Result<(), String> {
        let spelled = |[x, y, z]: Dim3| format!("{x},{y},{z}");
        for (what, extent, most) in [("grid", self.grid, MAX_GRID), ("block", self.block, MAX_BLOCK)] {
            if extent.iter().zip(most).any(|(&length, most)| length == 0 || length > most) {
                return Err(format!(
                    "the {what} is {}; it must lie between 1,1,1 and {}",
                    spelled(extent),
                    spelled(most)
                ));
            }
        }
        let threads = volume(self.block);
        let most = kernel.max_threads.map_or(MAX_THREADS, |most| most.min(MAX_THREADS));
        if threads > most {
            return Err(format!("the block has {threads} threads, and `{}` allows {most}", kernel.name));
        }
        if let Some(required) = kernel.required_block.filter(|&required| required != self.block) {
            let (required, given) = (spelled(required), spelled(self.block));
            return Err(format!("`{}` requires a block of {required}, not {given}", kernel.name));
        }
        let in_arguments = args.iter().map(|arg| if let Arg::Shared(bytes) = *arg { u64::from(bytes) } else { 0 });
        let bytes = u64::from(self.shared_bytes) + in_arguments.sum::<u64>();
        if bytes > MAX_SHARED_BYTES {
            return Err(format!("the launch asks for {bytes} bytes of shared memory; GPUs have {MAX_SHARED_BYTES}"));
        }
        Ok(())
    }
}

pub(crate) fn volume(extent: Dim3) -> u64 {
    extent.into_iter().fold(1, |volume, length| volume.saturating_mul(length.into()))
}

/// The position that comes `index`th when x runs fastest.
pub(crate) fn position(index: u64, [width, height, _]: Dim3) -> Dim3 {
    let (width, height) = (u64::from(width), u64::from(height));
    [index % width, index / width % height, index / width / height].map(|coordinate| coordinate as u32)
}

/// What is passed for one kernel parameter. Values are little-endian and have exactly the parameter's size.
#[derive(Debug)]
pub enum Arg<'a> {
    /// A pointer to this memory, global or constant, which the kernel changes in place.
    Buffer(&'a mut [u8]),
    /// A pointer to this many bytes of each work-group's shared memory.
    Shared(u32),
    /// The bytes of a parameter of any type.
    Bytes(&'a [u8]),
    /// Like `Bytes`, but refused for a floating-point parameter.
    Integer(&'a [u8]),
    /// Like `Bytes`, but refused for an integer or a pointer.
    Float(&'a [u8]),
}

impl Arg<'_> {
    /// The `size` bytes of the parameter, given the address of what the argument points to.
    pub(crate) fn value(&self, address: u64, size: usize) -> Vec<u8> {
        match self {
            Arg::Buffer(_) | Arg::Shared(_) => address.to_le_bytes().into_iter().chain(repeat(0)).take(size).collect(),
            Arg::Bytes(bytes) | Arg::Integer(bytes) | Arg::Float(bytes) => bytes.to_vec(),
        }
    }
}

/// A byte of the buffer that is passed as an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub argument: usize,
    pub offset: usize,
}

/// A pointer inside a buffer, for kernels that take structures with pointers in them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub at: Place,
    pub to: Place,
}

impl Pointer {
    fn check(&self, kernel: &Signature, args: &[Arg]) -> Result<(), String> {
        [(self.at, kernel.pointer_bytes), (self.to, 0)].into_iter().try_for_each(
            |(Place { argument, offset }, size)| match args.get(argument) {
                Some(Arg::Buffer(bytes)) if offset.saturating_add(size) <= bytes.len() => Ok(()),
                Some(Arg::Buffer(_)) => Err(format!("a pointer names offset {offset}, beyond argument {argument}")),
                _ => Err(format!("a pointer names argument {argument}, which is not a buffer")),
            },
        )
    }
}

/// Writes a launch's pointers into its buffers, runs it, and puts back what those that are still there replaced.
/// `addresses` holds the address of each argument.
pub(crate) fn with_pointers<T>(
    launch: &Launch,
    kernel: &Signature,
    addresses: &[u64],
    args: &mut [Arg],
    run: impl FnOnce(&mut [Arg]) -> T,
) -> T {
    let exchange = |args: &mut [Arg], at: Place, expected: Option<&[u8]>, new: &[u8]| {
        let Arg::Buffer(buffer) = &mut args[at.argument] else { return Vec::new() };
        let span = at.offset..at.offset + new.len();
        let old = buffer[span.clone()].to_vec();
        if expected.is_none_or(|expected| expected == old) {
            buffer[span].copy_from_slice(new);
        }
        old
    };
    let mut replaced = Vec::new();
    for &Pointer { at, to } in &launch.pointers {
        let address = (addresses[to.argument] + to.offset as u64).to_le_bytes()[..kernel.pointer_bytes].to_vec();
        replaced.push((at, exchange(args, at, None, &address), address));
    }
    let outcome = run(args);
    for (at, old, address) in replaced.into_iter().rev() {
        exchange(args, at, Some(&address), &old);
    }
    outcome
}

/// What a kernel expects of a launch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The size of a pointer to global memory.
    pub pointer_bytes: usize,
    pub required_block: Option<Dim3>,
    pub max_threads: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Parameter {
    pub size: usize,
    pub kind: ParameterKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    /// An integer, or a pointer that the program does not mark as one.
    Integer,
    Float,
    Pointer(Space),
    /// Untyped bits: a structure, a vector, or a scalar of unknown type.
    Bytes,
}

impl Signature {
    fn check_arguments(&self, args: &[Arg]) -> Result<(), String> {
        if args.len() != self.parameters.len() {
            let wanted = counted(self.parameters.len() as u64, "argument");
            return Err(format!("`{}` takes {wanted}, not {}", self.name, args.len()));
        }
        let Some(index) = (0..args.len()).find(|&index| !self.admits(self.parameters[index], &args[index])) else {
            return Ok(());
        };
        let sized = |what: &str, size: usize| format!("{what} of {}", counted(size as u64, "byte"));
        let given = match &args[index] {
            Arg::Buffer(_) => "a buffer".to_owned(),
            Arg::Shared(_) => "shared memory".to_owned(),
            Arg::Bytes(bytes) => sized("a value", bytes.len()),
            Arg::Integer(bytes) => sized("an integer", bytes.len()),
            Arg::Float(bytes) => sized("a float", bytes.len()),
        };
        let Parameter { size, kind } = self.parameters[index];
        let wanted = match kind {
            ParameterKind::Integer => sized("an integer", size),
            ParameterKind::Float => sized("a float", size),
            ParameterKind::Bytes => sized("a value", size),
            ParameterKind::Pointer(space) => format!("a pointer to {space} memory"),
        };
        Err(format!("argument {index} is {given}, and `{}` takes {wanted} there", self.name))
    }

    fn admits(&self, Parameter { size, kind }: Parameter, arg: &Arg) -> bool {
        use ParameterKind::{Bytes, Float, Integer, Pointer};
        match (arg, kind) {
            (Arg::Buffer(_), Pointer(space)) => matches!(space, Space::Global | Space::Constant | Space::Generic),
            (Arg::Buffer(_), Integer | Bytes) => size == self.pointer_bytes,
            (Arg::Shared(_), Pointer(space)) => space == Space::Shared,
            (Arg::Shared(_), Integer | Bytes) => size == 4 || size == self.pointer_bytes,
            (Arg::Bytes(bytes), _)
            | (Arg::Integer(bytes), Integer | Pointer(_) | Bytes)
            | (Arg::Float(bytes), Float | Bytes) => bytes.len() == size,
            _ => false,
        }
    }
}
