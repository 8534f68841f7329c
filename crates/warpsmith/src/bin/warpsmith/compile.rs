//! `warpsmith compile`.

use std::io::Write;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::ValueEnum;
use warpsmith::{Compiler, Contraction, Division, Emit, Library, Options, Output, PtxVersion, Target};

use crate::files;

/// Compile LLVM IR for a GPU
#[derive(clap::Args)]
#[command(after_help = "Example:\n  warpsmith compile examples/saxpy.ll --target sm_90 -o saxpy.ptx")]
pub struct Args {
    /// LLVM IR as text or bitcode, or - for standard input
    file: PathBuf,
    /// The GPU, from sm_20 to sm_90a, or gfx600, gfx701, gfx802, gfx803, gfx942 or gfx1100
    #[arg(long, value_name = "GPU")]
    target: Target,
    /// Where to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = files::STANDARD_STREAM)]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Asm)]
    emit: Format,
    /// The version of PTX, such as 8.7 [default: the lowest that the GPU and the code need]
    #[arg(long, value_name = "VERSION")]
    ptx_version: Option<PtxVersion>,
    /// Give shared, constant and local pointers 32 bits
    #[arg(long)]
    short_pointers: bool,
    /// Keep each work-group of an RDNA GPU on one compute unit
    #[arg(long)]
    cu_mode: bool,
    /// Answer __nvvm_reflect(NAME) with VALUE
    #[arg(long, value_name = "NAME=VALUE", value_parser = reflect_answer)]
    reflect: Vec<(String, i32)>,
    /// Optimise first, for IR straight from a front end
    #[arg(long)]
    optimize: bool,
    /// Take what the module lacks from this library, such as libdevice.10.bc
    #[arg(long, value_name = "FILE")]
    link: Vec<PathBuf>,
    /// Compile only this function, and those that it needs
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Leave out source lines
    #[arg(long)]
    strip_debug: bool,
    /// Print the code after this pass, or after all, to standard error
    #[arg(long, value_name = "PASS")]
    print_after: Vec<String>,
    /// Print the time in each pass to standard error
    #[arg(long)]
    time_passes: bool,
    /// Do the whole job N times, for timing
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    #[command(flatten)]
    float: FloatArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Floating point")]
struct FloatArgs {
    /// When a product and a sum may be rounded once
    #[arg(long, value_enum, default_value_t = Contract::On)]
    fp_contract: Contract,
    /// How float is divided
    #[arg(long, value_enum, default_value_t = Divide::Exact)]
    division: Divide,
    /// Make float denormals zero
    #[arg(long)]
    flush_denormals: bool,
    /// Use sqrt.approx for float
    #[arg(long)]
    approximate_sqrt: bool,
    /// Use lg2.approx for float
    #[arg(long)]
    approximate_log2: bool,
    /// Treat every operation as afn, arcp, contract, nsz and reassoc
    #[arg(long)]
    unsafe_math: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// PTX, or AMD assembly
    Asm,
    /// warpsmith's own IR after the last pass
    Ir,
    /// An AMD code object
    Obj,
}

#[derive(Clone, Copy, ValueEnum)]
enum Contract {
    /// Never, but for llvm.fma
    Off,
    /// Where the IR allows it
    On,
    /// Anywhere
    Fast,
}

#[derive(Clone, Copy, ValueEnum)]
enum Divide {
    /// Correctly rounded
    Exact,
    /// div.full, within 2 ulp
    Full,
    /// div.approx, within 2 ulp for divisors from 2^-126 to 2^126
    Approx,
}

pub fn reflect_answer(text: &str) -> Result<(String, i32)> {
    match text.split_once('=').map(|(name, value)| (name, value.parse())) {
        Some((name, Ok(value))) if !name.is_empty() => Ok((name.into(), value)),
        _ => bail!("`{text}` is not a name, `=` and an integer"),
    }
}

impl Args {
    fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        options.reflect.clone_from(&self.reflect);
        options.only.clone_from(&self.only);
        options.print_after.clone_from(&self.print_after);
        (options.optimize, options.time_passes) = (self.optimize, self.time_passes);
        options.strip_debug = self.strip_debug;
        options.emit = match self.emit {
            Format::Asm => Emit::Assembly,
            Format::Ir => Emit::Ir,
            Format::Obj => Emit::Object,
        };
        options.float.contraction = match self.float.fp_contract {
            Contract::Off => Contraction::Off,
            Contract::On => Contraction::On,
            Contract::Fast => Contraction::Fast,
        };
        options.float.division = match self.float.division {
            Divide::Exact => Division::Exact,
            Divide::Full => Division::Full,
            Divide::Approx => Division::Approximate,
        };
        options.float.flush_denormals = self.float.flush_denormals;
        options.float.approximate_sqrt = self.float.approximate_sqrt;
        options.float.approximate_log2 = self.float.approximate_log2;
        options.float.unsafe_math = self.float.unsafe_math;
        Ok(options)
    }
}

fn library(path: &Path) -> Result<Library> {
    let mut input = Vec::new();
    files::read(path, &mut input).map(|()| Library::new(&files::name(path), input))
}

fn report(output: &Output) -> std::io::Result<()> {
    let mut stream = std::io::stderr().lock();
    stream.write_all(output.printed.as_bytes())?;
    let total: Duration = output.times.iter().map(|&(_, time)| time).sum();
    for &(name, time) in output.times.iter().chain((!output.times.is_empty()).then_some(&("total", total))) {
        let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        writeln!(stream, "{:10.3} ms {share:5.1}%  {name}", 1e3 * time.as_secs_f64())?;
    }
    Ok(())
}

pub fn main(args: Args) -> Result<()> {
    let (mut options, mut target) = (args.options()?, args.target);
    (target.ptx_version, target.short_pointers) = (args.ptx_version, args.short_pointers);
    target.amd.cu_mode = args.cu_mode;
    let (mut compiler, mut source) = (Compiler::new(), Vec::new());
    for round in 1..=args.repeat.get() {
        // A standard stream is read once and written once.
        if round == 1 || !files::is_standard(&args.file) {
            files::read(&args.file, &mut source)?;
        }
        options.libraries = args.link.iter().map(|path| library(path)).collect::<Result<_>>()?;
        let output = compiler.compile(&source, &target, &options);
        let output = output.map_err(|error| files::located(error, &args.file, &source))?;
        if round == args.repeat.get() {
            report(&output)?;
        }
        if round == 1 || !files::is_standard(&args.output) {
            files::write(&args.output, &output.bytes)?;
        }
    }
    Ok(())
}
