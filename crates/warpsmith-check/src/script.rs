//! A check file, parsed: its patterns in order, and those that flags add.

use std::sync::Arc;

use memchr::{memchr_iter, memmem};

use crate::cursor::{Cursor, Fault};
use crate::directive::{Directive, Kind, Scanner};
use crate::options::Prefixes;
use crate::pattern::{Context, Origin, Pattern};
use crate::source::Source;
use crate::variables::{Declarations, Values};
use crate::{Error, Options, defines};

pub struct Script {
    pub file: Arc<Source>,
    pub checks: Vec<Check>,
    /// From `--implicit-check-not`. They stand before each check's own `lead`.
    pub always_excluded: Vec<Pattern>,
    pub defined: Values,
}

/// A directive that matches in order, with the `-DAG` and `-NOT` lines that lead up to it.
pub struct Check {
    pub lead: Vec<Pattern>,
    pub pattern: Pattern,
}

impl Script {
    pub fn parse(file: Source, options: &Options) -> Result<Self, Error> {
        let (file, prefixes) = (Arc::new(file), options.prefixes()?);
        let mut declarations = Declarations::default();
        let defined = defines::evaluate(options, &mut declarations)?;
        let mut context = Context { options, declarations };
        let flags = options.implicit_check_not.iter().enumerate();
        let always_excluded =
            flags.map(|(index, text)| implicit_not(index, text, &mut context)).collect::<Result<Vec<_>, _>>()?;
        let mut unused = prefixes.checks.clone();
        let checks =
            checks(&file, &prefixes, &mut unused, &mut context).map_err(|fault| file.error(options.color, fault))?;

        let has_too_few =
            unused.len() == prefixes.checks.len() || !(unused.is_empty() || options.allow_unused_prefixes);
        let needs_none = options.check_prefixes.is_empty() && !always_excluded.is_empty();
        if has_too_few && !needs_none {
            unused.sort_unstable();
            let noun = if unused.len() > 1 { "prefixes" } else { "prefix" };
            return Err(Error::unlocated(format!("no check strings found with {noun} '{}:'", unused.join(":', '"))));
        }
        Ok(Self { file, checks, always_excluded, defined })
    }

    pub fn mentions(&self, text: &[u8]) -> bool {
        let mut sources = self.always_excluded.iter().map(|pattern| &pattern.source).chain([&self.file]);
        sources.any(|source| memmem::find(&source.text, text).is_some())
    }
}

fn implicit_not(index: usize, text: &str, context: &mut Context) -> Result<Pattern, Error> {
    const FLAG: &str = "-implicit-check-not='";
    let source = Arc::new(Source::new("command line", format!("{FLAG}{text}'").into_bytes()));
    let body = Cursor::new(&source.text, FLAG.len()..FLAG.len() + text.len());
    let directive = Directive { prefix: "IMPLICIT-CHECK", kind: Kind::Not, is_literal: false, at: 0, body };
    Pattern::parse(directive, &source, Origin::Flag(index + 1), context)
        .map_err(|fault| source.error(context.options.color, fault))
}

/// Removes from `unused` the prefixes that occur.
fn checks(
    file: &Arc<Source>,
    prefixes: &Prefixes,
    unused: &mut Vec<&str>,
    context: &mut Context,
) -> Result<Vec<Check>, Fault> {
    let (mut checks, mut lead) = (Vec::new(), Vec::new());
    let (mut line, mut counted) = (1, 0);
    let mut origin = |at: usize| {
        line += memchr_iter(b'\n', &file.text[std::mem::replace(&mut counted, at)..at]).count();
        Origin::Line(line)
    };
    let mut scanner = Scanner::new(&file.text, prefixes);
    for directive in &mut scanner {
        let directive @ Directive { prefix, kind, at, .. } = directive?;
        unused.retain(|other| *other != prefix);
        let pattern = Pattern::parse(directive, file, origin(at), context)?;
        match kind {
            Kind::Dag | Kind::Not => lead.push(pattern),
            Kind::Next | Kind::Same | Kind::Empty if checks.is_empty() => {
                let suffix = kind.suffix().unwrap_or_default();
                return Err(Fault::new(at, format!("found '{prefix}-{suffix}' without previous '{prefix}: line")));
            }
            _ => checks.push(Check { lead: std::mem::take(&mut lead), pattern }),
        }
    }
    if !lead.is_empty() || !context.options.implicit_check_not.is_empty() {
        let at = scanner.last_end;
        let body = Cursor::new(&file.text, at..at);
        let end = Directive { prefix: "", kind: Kind::EndOfInput, is_literal: false, at, body };
        checks.push(Check { lead, pattern: Pattern::parse(end, file, origin(at), context)? });
    }
    Ok(checks)
}
