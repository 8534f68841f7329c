//! `warpsmith run`: launches a kernel on arrays from files.

mod argument;
mod array;
mod progress;
mod scalar;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::sim::{self, Arg, CodeObject, Dim3, Executable, Launch, Pointer, Program};
use anyhow::{Context, Result, bail};

use self::argument::Argument;
use crate::cli::files;

const EXAMPLES: &str = "Examples:
  warpsmith run add.ptx --kernel add --grid 4 --block 256 x.npy y.npy i32:1000
  warpsmith run add.hsaco --kernel add --grid 4 --block 256 --out results --stats x.npy y.npy i32:1000";

/// Run a kernel in the simulator or on a GPU
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// PTX (.ptx), an AMD code object (.hsaco), or LLVM IR to interpret (.ll, .bc)
    file: PathBuf,

    /// One for each parameter: a buffer (x.npy), a value (i32:5, f32:1.5,2), raw bytes (u8:1,0,0,0), or a pointer to
    /// shared memory (shared:256)
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,

    /// The kernel's name
    #[arg(long, value_name = "NAME")]
    kernel: String,

    /// The number of work-groups
    #[arg(long, value_name = "X,Y,Z", value_parser = argument::extent)]
    grid: Dim3,

    /// The number of threads in a work-group
    #[arg(long, value_name = "X,Y,Z", value_parser = argument::extent)]
    block: Dim3,

    /// The size of the kernel's dynamic shared array
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,

    /// Store a pointer in a buffer: 0+8=2+16 makes byte 8 of argument 0 point to byte 16 of argument 2
    #[arg(long = "pointer", value_name = "AT=TO", value_parser = argument::pointer)]
    pointers: Vec<Pointer>,

    /// Where to run
    #[arg(long, value_enum, default_value_t = Device::Sim)]
    device: Device,

    /// Write buffer N as DIR/argN.npy, instead of printing what changed
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print executed instructions and bytes moved, or the kernel's time on a GPU
    #[arg(long)]
    stats: bool,

    /// Launch this often from the same inputs, and report the shortest time
    #[arg(long, value_name = "N", default_value = "1", help_heading = "On a GPU")]
    rounds: NonZeroU32,

    /// Stop a work-group whose warps have issued this many operations
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_STEP_LIMIT, help_heading = "In the simulator")]
    max_steps: u64,

    /// Open barriers although threads have exited or warps wait at another instruction, as NVIDIA's hardware does
    #[arg(long, help_heading = "In the simulator")]
    allow_early_exit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Device {
    /// The simulator, which reports faults
    Sim,
    /// The first NVIDIA GPU
    Cuda,
}

pub fn main(args: Args) -> Result<()> {
    let read = |(index, text): (usize, &String)| Argument::read(text).with_context(|| format!("argument {index}"));
    let mut arguments: Vec<_> = args.arguments.iter().enumerate().map(read).collect::<Result<_>>()?;
    let before = if args.out.is_none() { arguments.clone() } else { Vec::new() };

    let stats = launch(&args, &mut arguments.iter_mut().map(Argument::lend).collect::<Vec<_>>())?;

    let mut report = match &args.out {
        Some(folder) => write_buffers(folder, &arguments).map(|()| String::new())?,
        None => describe_changes(&before, &arguments),
    };
    if args.stats {
        report += &stats;
    }
    files::print(report.as_bytes())
}

/// Returns what `--stats` prints.
fn launch(args: &Args, arguments: &mut [Arg]) -> Result<String> {
    let launch = Launch {
        shared_bytes: args.shared,
        pointers: args.pointers.clone(),
        step_limit: args.max_steps,
        allow_early_exit: args.allow_early_exit,
        progress: progress::on_terminal(),
        ..Launch::new(&args.kernel, args.grid, args.block)
    };
    let name = args.file.display().to_string();
    let read = || {
        let mut bytes = Vec::new();
        files::read(&args.file, &mut bytes).map(|()| bytes)
    };
    let located = |error: sim::Error| error.in_file(&name);
    let extension = args.file.extension().unwrap_or_default().to_ascii_lowercase();
    let executable = match (extension.to_str(), args.device) {
        (Some("ptx"), Device::Cuda) => {
            let time =
                sim::cuda::run(&String::from_utf8_lossy(&read()?), &launch, arguments, args.rounds).map_err(located)?;
            return Ok(format!("kernel time: {:.4} ms\n", time.as_secs_f64() * 1e3));
        }
        (Some("ptx"), Device::Sim) => Program::from_ptx(&String::from_utf8_lossy(&read()?)).map(Executable::from),
        (Some("ll" | "bc"), Device::Sim) => Program::from_llvm(read()?).map(Executable::from),
        (Some("hsaco"), Device::Sim) => CodeObject::from_bytes(&read()?).map(Executable::from),
        (_, Device::Cuda) => bail!("a GPU runs PTX, and {name} is not a .ptx file; `warpsmith compile` makes one"),
        (_, Device::Sim) => bail!("cannot run {name}: its name ends in none of .ptx, .hsaco, .ll and .bc"),
    };
    let (executable, start) = (executable.map_err(located)?, Instant::now());
    let stats = executable.run(&launch, arguments, &mut std::io::stdout()).map_err(located)?;
    let seconds = start.elapsed().as_secs_f64();
    let rate = stats.thread_instructions() as f64 / seconds / 1e6;
    Ok(format!("{stats}simulated in {seconds:.3} s: {rate:.0} million thread-instructions a second\n"))
}

/// No file gets its name until all are complete.
fn write_buffers(folder: &Path, arguments: &[Argument]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let staging = tempfile::tempdir_in(folder)?;
        let arrays = || {
            arguments
                .iter()
                .enumerate()
                .filter_map(|(index, argument)| Some((format!("arg{index}.npy"), argument.array()?)))
        };
        arrays().try_for_each(|(name, array)| array.write(&staging.path().join(name)))?;
        arrays().try_for_each(|(name, _)| std::fs::rename(staging.path().join(&name), folder.join(&name)))
    };
    write().with_context(|| format!("cannot write the buffers to {}", folder.display()))
}

fn describe_changes(before: &[Argument], after: &[Argument]) -> String {
    let changes = before.iter().zip(after).enumerate().filter_map(|(index, (before, after))| {
        Some(format!("argument {index}, {}\n", after.array()?.describe_change_from(before.array()?)?))
    });
    Some(changes.collect::<String>())
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| "no buffer changed\n".to_owned())
}
