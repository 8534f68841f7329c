//! `warpsmith compile`.

mod destinations;
mod named;

use std::convert::Infallible;
use std::fmt::Write;
use std::mem::ManuallyDrop;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use warpsmith_ir::in_parallel_with;

use self::named::Named;
use crate::cli::report::{self, Reported};
use crate::cli::{SUCCESS, complain, files};
use crate::compiler::useful_threads;
use crate::report::LaunchShape;
use crate::{Compiler, Library, Output, Settings, Target};

const EXAMPLES: &str = "Examples:
  warpsmith compile kernel.ll --target sm_90 -o kernel.ptx
  warpsmith compile kernel.ll --target gfx942 --emit obj -o kernel.hsaco
  warpsmith compile raw.bc --target sm_90 --optimize --link libdevice.10.bc
  warpsmith compile kernels/*.ll --target sm_90 --out-dir build
  warpsmith compile kernel.ll --target gfx942 --report=html > report.html";

/// In a work-group, on every GPU of both makers.
const MAX_THREADS: i64 = 1024;

/// Compile LLVM IR for a GPU
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// LLVM IR as text or bitcode, or - for standard input. Each file is a module of its own
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The GPU, such as sm_90 or gfx942; `warpsmith targets` lists them
    #[arg(long, value_name = "GPU")]
    target: Target,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write each FILE's code in this folder, under the same name with the ending .ptx, .s, .hsaco or .ir
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    /// Take what the module lacks from this library, such as libdevice.10.bc
    #[arg(long, value_name = "FILE")]
    link: Vec<PathBuf>,
    /// Use this many threads, for several files or for the functions of one [default: one on each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    #[command(flatten)]
    named: Named,

    /// Print what each kernel costs, in place of its code
    #[arg(long, value_name = "FORMAT", help_heading = "Report")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "table")]
    report: Option<report::Format>,
    /// The threads in a work-group, for occupancy, unless the kernel requires a size [default: the most that the kernel allows, or 256]
    #[arg(long, value_name = "THREADS", requires = "report", help_heading = "Report")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_THREADS))]
    block: Option<u32>,
    /// The launch's dynamic shared memory, for occupancy
    #[arg(long, value_name = "BYTES", requires = "report", help_heading = "Report")]
    shared: Option<u32>,

    /// Print the code after this pass, or after all, to standard error
    #[arg(long, value_name = "PASS", help_heading = "Watching the compiler")]
    print_after: Vec<String>,
    /// Print the time in each pass to standard error
    #[arg(long, help_heading = "Watching the compiler")]
    time_passes: bool,
    /// Do the whole job N times, for timing
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Watching the compiler")]
    repeat: NonZeroU32,
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::from(self.target.clone());
        self.named.apply(&mut settings)?;
        let options = &mut settings.options;
        (options.print_after, options.time_passes) = (self.print_after.clone(), self.time_passes);
        options.report =
            self.report.map(|_| LaunchShape { threads: self.block, shared_bytes: self.shared.unwrap_or(0) });
        options.libraries = self.libraries()?;
        Ok(settings)
    }

    fn cores(&self) -> usize {
        self.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    fn libraries(&self) -> Result<Vec<Library>> {
        let read = |path: &PathBuf| {
            let mut input = Vec::new();
            files::read(path, &mut input).map(|()| Library::new(&files::name(path), input))
        };
        self.link.iter().map(read).collect()
    }
}

/// A file that fails does not stop the others. Gives the exit status.
pub fn main(args: Args) -> Result<u8> {
    let settings = args.settings()?;
    let destinations = destinations::choose(&args, &settings)?;
    let jobs = args.files.iter().zip(&destinations);
    let threads = if args.files.len() > 1 { args.cores() } else { 1 };
    // The process ends sooner than a large module is freed.
    let Ok(outcomes) = in_parallel_with(threads, jobs, |compiler: &mut ManuallyDrop<Compiler>, (file, destination)| {
        Ok::<_, Infallible>(compile(compiler, &args, &settings, file, destination.as_deref()))
    });
    let (mut status, mut reports, has_output) = (SUCCESS, Vec::new(), outcomes.iter().any(Result::is_ok));
    for (path, outcome) in args.files.iter().zip(outcomes) {
        let output = outcome.map_err(|error| status = complain(error)).unwrap_or_default();
        let watched = watched(&output);
        if args.files.len() > 1 && !watched.is_empty() {
            files::say(format!("; in {}\n", files::name(path)).as_bytes());
        }
        files::say(watched.as_bytes());
        reports.push(Reported { path, functions: output.report });
    }
    if let Some(format) = args.report.filter(|_| has_output) {
        files::print(format.render(settings.target.gpu, &reports).as_bytes())?;
    }
    Ok(status)
}

/// Writes the code, and gives the rest of the output.
fn compile(
    compiler: &mut Compiler,
    args: &Args,
    settings: &Settings,
    input: &Path,
    destination: Option<&Path>,
) -> Result<Output> {
    let (mut options, mut source, mut output) = (settings.options.clone(), Vec::new(), Output::default());
    for round in 1..=args.repeat.get() {
        // A standard stream is read once and written once.
        let is_due = |path: &Path| round == 1 || !files::is_standard(path);
        if is_due(input) {
            files::read(input, &mut source)?;
        }
        // Counting the cores takes longer than a small compile.
        if args.files.len() == 1 && options.threads == 0 && useful_threads(&source) > 1 {
            options.threads = args.cores();
        }
        if round > 1 {
            options.libraries = args.libraries()?;
        }
        let outcome = compiler.compile(&source, &settings.target, &options);
        output = outcome.map_err(|error| match error.location {
            None if args.files.len() > 1 => anyhow!("{}: {error}", files::name(input)),
            _ => files::located(&error, input, &source),
        })?;
        let code = std::mem::take(&mut output.bytes);
        destination.into_iter().filter(|path| is_due(path)).try_for_each(|path| files::write(path, &code))?;
    }
    Ok(output)
}

/// What `--print-after` and `--time-passes` print.
fn watched(output: &Output) -> String {
    let mut text = output.printed.clone();
    let total: Duration = output.times.iter().map(|&(_, time)| time).sum();
    for &(name, time) in output.times.iter().chain((!output.times.is_empty()).then_some(&("total", total))) {
        let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        _ = writeln!(text, "{:10.3} ms {share:5.1}%  {name}", 1e3 * time.as_secs_f64());
    }
    text
}
