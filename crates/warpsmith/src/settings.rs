//! Options by name and as text, as the command line, C and Python take them.

use std::num::NonZeroUsize;

use warpsmith_ir::did_you_mean;

use crate::{Contraction, Division, Emit, Error, Options, Target};

/// A target and options that are set by the names of the `compile` command's flags.
///
/// ```
/// let mut settings = warpsmith::Settings::new("gfx1100")?;
/// settings.set("emit", "obj")?;
/// settings.set("cu-mode", "true")?;
/// assert!(settings.target.amd.cu_mode);
///
/// let error = settings.set("optimise", "true").unwrap_err();
/// assert_eq!(error.message, "no option is named `optimise`; did you mean `optimize`?");
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub target: Target,
    pub options: Options,
}

impl From<Target> for Settings {
    fn from(target: Target) -> Self {
        Self { target, options: Options::default() }
    }
}

impl Settings {
    /// The defaults for a GPU, such as `sm_90`.
    pub fn new(gpu: &str) -> Result<Self, Error> {
        gpu.parse::<Target>().map(Self::from)
    }

    /// A switch takes `true` or `false`. `only` and `reflect` add to what they were given before. `_` stands for `-`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let spelled = || name.bytes().map(|byte| if byte == b'_' { b'-' } else { byte });
        let Some(setting) = all().find(|setting| setting.name.bytes().eq(spelled())) else {
            let separator = if name.contains('_') { "_" } else { "-" };
            let advice = did_you_mean(name, all().map(|setting| setting.name.replace('-', separator)));
            return Err(Error::in_options(format!("no option is named `{name}`{}", advice.unwrap_or_default())));
        };
        setting.apply(self, value).map_err(|problem| Error::in_options(format!("the option `{name}`: {problem}")))
    }
}

#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line has help"))]
pub(crate) struct Setting {
    pub name: &'static str,
    pub help: &'static str,
    pub form: Form,
}

type Parser = fn(&mut Settings, &str) -> Result<(), String>;
/// A value's name, its help, and what it does.
type Choice = (&'static str, &'static str, fn(&mut Settings));

#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line has help"))]
pub(crate) enum Form {
    Switch(fn(&mut Settings) -> &mut bool),
    /// The first is the default.
    Choice(&'static [Choice]),
    /// With what stands for it in the help.
    Value(&'static str, Parser),
    /// The same, but it may be repeated.
    List(&'static str, Parser),
}

impl Setting {
    fn apply(&self, settings: &mut Settings, value: &str) -> Result<(), String> {
        match self.form {
            Form::Switch(field) => {
                *field(settings) = value.parse().map_err(|_| format!("`{value}` is neither true nor false"))?;
            }
            Form::Choice(choices) => {
                let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
                let choice = choices.iter().find(|choice| choice.0 == value);
                choice.ok_or_else(|| format!("`{value}` is none of {}", names()))?.2(settings);
            }
            Form::Value(_, parse) | Form::List(_, parse) => parse(settings, value)?,
        }
        Ok(())
    }
}

fn all() -> impl Iterator<Item = &'static Setting> {
    GROUPS.iter().flat_map(|(_, settings)| *settings)
}

/// `NAME=VALUE`.
pub(crate) fn reflect_answer(text: &str) -> Result<(String, i32), String> {
    match text.split_once('=').map(|(name, value)| (name, value.parse())) {
        Some((name, Ok(value))) if !name.is_empty() => Ok((name.into(), value)),
        _ => Err(format!("`{text}` is not a name, `=` and an integer")),
    }
}

const fn setting(name: &'static str, help: &'static str, form: Form) -> Setting {
    Setting { name, help, form }
}

const fn switch(name: &'static str, help: &'static str, field: fn(&mut Settings) -> &mut bool) -> Setting {
    setting(name, help, Form::Switch(field))
}

/// Each with its heading in the help.
pub(crate) const GROUPS: [(&str, &[Setting]); 4] =
    [("Code", CODE), ("Floating point", FLOATS), ("NVIDIA", NVIDIA), ("AMD", AMD)];

const CODE: &[Setting] = &[
    setting(
        "emit",
        "What to write",
        Form::Choice(&[
            ("asm", "PTX, or AMD assembly", |it| it.options.emit = Emit::Assembly),
            ("obj", "An AMD code object", |it| it.options.emit = Emit::Object),
            ("ir", "warpsmith's own IR after the last pass", |it| it.options.emit = Emit::Ir),
        ]),
    ),
    switch("optimize", "Optimise first, for IR straight from a front end", |it| &mut it.options.optimize),
    setting(
        "only",
        "Compile only this function, and those that it needs",
        Form::List("NAME", |it, name| {
            it.options.only.push(name.into());
            Ok(())
        }),
    ),
    switch("strip-debug", "Leave out source lines", |it| &mut it.options.strip_debug),
    setting(
        "threads",
        "Share the functions of a large module among this many threads",
        Form::Value("N", |it, count| {
            it.options.threads =
                count.parse::<NonZeroUsize>().map_err(|_| format!("`{count}` is no count above zero"))?.get();
            Ok(())
        }),
    ),
];

const FLOATS: &[Setting] = &[
    setting(
        "fp-contract",
        "When a product and a sum may be rounded once",
        Form::Choice(&[
            ("on", "Where the IR allows it", |it| it.options.float.contraction = Contraction::On),
            ("off", "Never, but for llvm.fma", |it| it.options.float.contraction = Contraction::Off),
            ("fast", "Anywhere", |it| it.options.float.contraction = Contraction::Fast),
        ]),
    ),
    setting(
        "division",
        "How float is divided",
        Form::Choice(&[
            ("exact", "Correctly rounded", |it| it.options.float.division = Division::Exact),
            ("full", "div.full, within 2 ulp", |it| it.options.float.division = Division::Full),
            ("approx", "div.approx, within 2 ulp for divisors from 2^-126 to 2^126", |it| {
                it.options.float.division = Division::Approximate
            }),
        ]),
    ),
    switch("flush-denormals", "Make float denormals zero", |it| &mut it.options.float.flush_denormals),
    switch("approximate-sqrt", "Use sqrt.approx for float", |it| &mut it.options.float.approximate_sqrt),
    switch("approximate-log2", "Use lg2.approx for float", |it| &mut it.options.float.approximate_log2),
    switch("unsafe-math", "Treat every operation as afn, arcp, contract, nsz and reassoc", |it| {
        &mut it.options.float.unsafe_math
    }),
];

const NVIDIA: &[Setting] = &[
    setting(
        "ptx-version",
        "The version of PTX, such as 8.7 [default: the lowest that the GPU and the code need]",
        Form::Value("VERSION", |it, text| text.parse().map(|version| it.target.ptx_version = Some(version))),
    ),
    switch("short-pointers", "Give shared, constant and local pointers 32 bits", |it| &mut it.target.short_pointers),
    setting(
        "reflect",
        "Answer __nvvm_reflect(NAME) with VALUE",
        Form::List("NAME=VALUE", |it, text| reflect_answer(text).map(|answer| it.options.reflect.push(answer))),
    ),
];

const AMD: &[Setting] = &[
    switch("cu-mode", "Keep each work-group of an RDNA GPU on one compute unit", |it| &mut it.target.amd.cu_mode),
    setting(
        "wave-size",
        "The lanes of a wave on an RDNA GPU [default: the module's, or 32]",
        Form::Value("LANES", |it, text| {
            let lanes = text.parse().ok().filter(|lanes| [32, 64].contains(lanes));
            it.target.amd.wave_size = Some(lanes.ok_or_else(|| format!("`{text}` is neither 32 nor 64"))?);
            Ok(())
        }),
    ),
];

#[test]
fn the_first_choice_is_the_default() {
    let defaults = Settings::new("sm_90").unwrap();
    for setting in all() {
        let Form::Choice(choices) = setting.form else { continue };
        for (index, choice) in choices.iter().enumerate() {
            let mut settings = defaults.clone();
            settings.set(setting.name, choice.0).unwrap();
            assert_eq!(settings == defaults, index == 0, "{} {}", setting.name, choice.0);
        }
    }
}
