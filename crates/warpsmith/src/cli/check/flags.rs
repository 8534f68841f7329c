//! Parses FileCheck's flags, from `FILECHECK_OPTS` and then from the command line.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use warpsmith_check::{Dump, DumpFilter, Options, Verbosity};

use crate::cli::files;
use crate::cli::llvm_flags::{self, Argument, Flag};

pub enum Request {
    Help,
    DumpHelp,
    Version,
    Run(Box<Settings>),
}

#[derive(Default)]
pub struct Settings {
    /// Only `--lint` takes more than one.
    pub check_files: Vec<PathBuf>,
    pub input: PathBuf,
    pub allows_empty: bool,
    pub lints: bool,
    pub options: Options,
    /// Of several `--dump-input` flags the one that shows most wins, and `help` beats them all.
    dump: Option<Dump>,
    explains_dump: bool,
    is_verbose: bool,
    is_very_verbose: bool,
}

pub fn parse(arguments: &[OsString]) -> Result<Request> {
    let preset = env::var_os("FILECHECK_OPTS").unwrap_or_default();
    let preset = preset.to_str().context("FILECHECK_OPTS is not UTF-8")?;
    let preset = shlex::split(preset).context("FILECHECK_OPTS has a quote that is not closed")?;
    let mut settings = Settings { input: files::STANDARD_STREAM.into(), ..Settings::default() };
    settings.options.color = files::shows_color(io::stderr().is_terminal());
    let mut arguments = llvm_flags::Arguments::new(preset.into_iter().map(Into::into).chain(arguments.iter().cloned()));
    while let Some(argument) = arguments.next() {
        match argument {
            Argument::Help => return Ok(Request::Help),
            Argument::Version => return Ok(Request::Version),
            Argument::Path(path) => settings.check_files.push(path),
            Argument::Flag(mut flag) => {
                let dashes = if flag.name.len() > 1 { "--" } else { "-" };
                let is_known =
                    settings.apply(&mut flag).with_context(|| format!("for the {dashes}{} option", flag.name))?;
                ensure!(is_known, "Unknown command line argument '{dashes}{}'.  Try: 'FileCheck --help'", flag.name);
            }
        }
    }
    ensure!(settings.lints || settings.check_files.len() <= 1, "Too many positional arguments specified!");
    settings.options.dump = settings.dump.unwrap_or_default();
    settings.options.verbosity = match (settings.is_very_verbose, settings.is_verbose) {
        (true, _) => Verbosity::Everything,
        (false, true) => Verbosity::Matches,
        (false, false) => Verbosity::Failures,
    };
    Ok(if settings.explains_dump { Request::DumpHelp } else { Request::Run(Box::new(settings)) })
}

impl Settings {
    /// Tells whether the flag is known.
    fn apply(&mut self, flag: &mut Flag) -> Result<bool> {
        use DumpFilter::{All, AnnotationStarts, Annotations, ErrorStarts};
        let options = &mut self.options;
        let unknown = |value: &str| anyhow!("Cannot find option named '{value}'!");
        match flag.name {
            "input-file" => self.input = flag.path()?,
            "check-prefix" => options.check_prefixes.push(flag.value()?),
            "check-prefixes" => options.check_prefixes.extend(flag.value()?.split(',').map(String::from)),
            "comment-prefixes" => options.comment_prefixes.extend(flag.value()?.split(',').map(String::from)),
            "implicit-check-not" => options.implicit_check_not.push(flag.value()?),
            "allow-empty" => self.allows_empty = flag.switch()?,
            "allow-unused-prefixes" => options.allow_unused_prefixes = flag.switch()?,
            "allow-deprecated-dag-overlap" => options.allow_dag_overlap = flag.switch()?,
            "enable-var-scope" => options.enable_var_scope = flag.switch()?,
            "ignore-case" => options.ignore_case = flag.switch()?,
            "match-full-lines" => options.match_full_lines = flag.switch()?,
            "strict-whitespace" => options.strict_whitespace = flag.switch()?,
            "lint" => self.lints = flag.switch()?,

            "color" => options.color = flag.switch()?,
            "v" => self.is_verbose = flag.switch()?,
            "vv" => self.is_very_verbose = flag.switch()?,
            "dump-input" => {
                let (always, fail, never) = (Some(Dump::Always), Some(Dump::OnFailure), Some(Dump::Never));
                let dump =
                    flag.choice_or(&[("help", None), ("always", always), ("fail", fail), ("never", never)], unknown)?;
                self.explains_dump |= dump.is_none();
                self.dump = self.dump.max(dump);
            }
            "dump-input-filter" => {
                let filters = [
                    ("all", All),
                    ("annotation-full", Annotations),
                    ("annotation", AnnotationStarts),
                    ("error", ErrorStarts),
                ];
                options.dump_filter = options.dump_filter.max(Some(flag.choice_or(&filters, unknown)?));
            }
            "dump-input-context" => {
                let value = flag.value()?;
                let lines = value.parse().map_err(|_| anyhow!("'{value}' value invalid for uint argument!"))?;
                options.dump_context = options.dump_context.max(Some(lines));
            }

            // Its value is glued to it, and may hold an equal sign.
            "D" if flag.attached.is_none() => bail!("requires a value!"),
            name if let Some(variable) = name.strip_prefix('D') => {
                options.defines.push(flag.attached.map_or(variable.into(), |value| format!("{variable}={value}")));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
