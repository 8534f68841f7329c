//! Makes a flag of each option that [`Settings`] knows.

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::settings::{Form, GROUPS, Setting};
use crate::{Error, Settings};

/// Those that were given, with their values.
pub struct Named(Vec<(&'static str, String)>);

impl Named {
    pub fn apply(&self, settings: &mut Settings) -> Result<(), Error> {
        self.0.iter().try_for_each(|(name, value)| settings.set(name, value))
    }
}

fn flag(Setting { name, help, form }: &'static Setting) -> Arg {
    let flag = Arg::new(name).long(name).help(help);
    match *form {
        Form::Switch(_) => flag.action(ArgAction::Set).num_args(0).default_missing_value("true"),
        Form::Choice(choices) => {
            let values = choices.iter().map(|&(name, help, _)| PossibleValue::new(name).help(help));
            flag.value_name("HOW").value_parser(PossibleValuesParser::new(values)).default_value(choices[0].0)
        }
        Form::Value(placeholder, _) => flag.value_name(placeholder),
        Form::List(placeholder, _) => flag.value_name(placeholder).action(ArgAction::Append),
    }
}

impl clap::Args for Named {
    fn augment_args(command: Command) -> Command {
        let group = |(heading, settings): (&'static str, &'static [Setting])| {
            settings.iter().map(move |setting| flag(setting).help_heading(heading))
        };
        command.args(GROUPS.into_iter().flat_map(group))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Named {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |&Setting { name, .. }| {
            matches.get_many::<String>(name).into_iter().flatten().map(move |value| (name, value.clone()))
        };
        Ok(Self(GROUPS.into_iter().flat_map(|(_, settings)| settings).flat_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|named| *self = named)
    }
}
