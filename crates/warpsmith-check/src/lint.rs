//! Finds lines that were meant as directives and that no run treats as one.

use std::collections::BTreeSet;

use memchr::memmem;
use rapidfuzz::distance::osa;

use crate::cursor::{Cursor, is_blank};
use crate::directive::{SUFFIXES, Scanner, is_word_byte, modifiers};
use crate::options::{DEFAULT_PREFIX, Prefixes};
use crate::source::{Severity, Source, without_byte_order_mark};
use crate::{Error, Options};

/// Words in capitals that comments and lit put before a colon.
const REMARKS: &str = "ALLOW_RETRIES BUG COM DEFINE END FIXME HACK IMPORTANT NB NOTE REDEFINE REQUIRES RUN TODO \
                       UNSUPPORTED UTC_ARGS WARNING XFAIL XXX";

#[derive(Debug)]
pub struct Lint {
    /// From 1.
    pub line: usize,
    pub message: String,
    /// The message with its place and its line, ready to print.
    pub report: Vec<u8>,
}

/// Prefixes count as in use if a RUN line of the file names them, or `options` does.
pub fn lint(name: &str, text: &[u8], options: &Options) -> Result<Vec<Lint>, Error> {
    let is_plain = |prefix: &&str| !prefix.is_empty() && prefix.bytes().all(is_word_byte);
    let file = Source::normalized(name, without_byte_order_mark(text.into()), true);
    let runs = Runs::read(&String::from_utf8_lossy(&file.text));
    let mut named = runs.checks;
    let mut given = options.prefixes()?;
    given.comments.extend(runs.comments.iter().map(String::as_str).filter(is_plain));
    if named.is_empty() || !options.check_prefixes.is_empty() {
        named.extend(given.checks.iter().map(|&prefix| prefix.into()));
    }

    let checks: Vec<&str> = named.iter().map(String::as_str).filter(is_plain).collect();
    let knows_every_prefix = checks.len() == named.len();
    let linter =
        Linter { text: &file.text, knows_every_prefix, prefixes: Prefixes { checks, comments: given.comments } };

    let lines: Vec<&[u8]> = file.text.split(|&byte| byte == b'\n').collect();
    let (mut lints, mut start) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        let neighbours = &lines[index.saturating_sub(1)..lines.len().min(index + 2)];
        if let Some((column, message)) = linter.judge(line, neighbours) {
            let mut report = Vec::new();
            file.point(&mut report, options.color, start + column..start + column, Severity::Warning, &message);
            lints.push(Lint { line: index + 1, message, report });
        }
        start += line.len() + 1;
    }
    Ok(lints)
}

/// The prefixes that a file's RUN lines name, with the commands that lit substitutes into them.
#[derive(Default)]
struct Runs {
    checks: BTreeSet<String>,
    comments: BTreeSet<String>,
}

impl Runs {
    fn read(text: &str) -> Self {
        let commands = text.lines().filter_map(|line| line.split_once("RUN:").or(line.split_once("DEFINE:")));
        let commands: Vec<&str> = commands.map(|(_, command)| command.trim()).collect();
        let mut runs = Self::default();
        for command in commands.join("\n").replace("\\\n", " ").split(['\n', '|', ';', '&']) {
            runs.add(command);
        }
        runs
    }

    fn add(&mut self, command: &str) {
        let words = command.split([' ', '\t', '=']).map(|word| word.trim_matches(['"', '\'']));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).chain([""]).collect();
        let (mut calls_checker, mut checks) = (false, Vec::new());
        for pair in words.windows(2) {
            let program = pair[0].rsplit('/').next().unwrap_or_default().to_lowercase();
            calls_checker |= program.contains("filecheck") || (program == "warpsmith" && pair[1] == "check");
            match pair[0].trim_start_matches('-') {
                "check-prefix" | "check-prefixes" => checks.extend(pair[1].split(',')),
                "comment-prefixes" => self.comments.extend(pair[1].split(',').map(String::from)),
                _ => {}
            }
        }
        if calls_checker && checks.is_empty() {
            checks.push(DEFAULT_PREFIX);
        }
        self.checks.extend(checks.into_iter().map(String::from));
    }
}

/// Splits `GCN-NEXT` into `GCN` and `-NEXT`. The suffix is empty if the word ends in none.
fn split_suffix(word: &str) -> (&str, &str) {
    let counted = word.rfind("-COUNT-").filter(|&at| word[at..]["-COUNT-".len()..].parse::<u32>().is_ok());
    let simple = word.rfind('-').filter(|&at| SUFFIXES.iter().any(|(suffix, _)| *suffix == &word[at + 1..]));
    word.split_at(counted.or(simple).unwrap_or(word.len()))
}

/// Whether one slip of the finger, or the case, is all that tells the words apart.
fn is_slip(typed: &str, meant: &str) -> bool {
    osa::distance(typed.to_uppercase().bytes(), meant.to_uppercase().bytes()) <= 1
}

struct Linter<'a> {
    text: &'a [u8],
    prefixes: Prefixes<'a>,
    /// False if a RUN line builds a prefix from one of lit's substitutions.
    knows_every_prefix: bool,
}

impl Linter<'_> {
    /// Looks at the line's first word, and gives a column and a complaint.
    fn judge(&self, line: &[u8], neighbours: &[&[u8]]) -> Option<(usize, String)> {
        match Scanner::new(line, &self.prefixes).next() {
            Some(Ok(_)) => return None,
            Some(Err(fault)) => return Some((fault.at, fault.message)),
            None => {}
        }
        let mut rest = Cursor::new(line, 0..line.len());
        let leader = rest.take_while(|byte| is_blank(byte) || b";/#*!@-".contains(&byte));
        let word = rest.take_while(is_word_byte);
        let is_in_comment = !leader.trim_end().is_empty();
        let complaint = if modifiers(&mut { rest }).is_some() && !rest.starts_with("::") {
            self.misspelling(&word.lossy()).or_else(|| self.unnamed_prefix(&word.lossy(), is_in_comment))
        } else {
            self.missing_colon(&word.lossy(), rest, neighbours)
        };
        Some((word.at, complaint?))
    }

    fn is_named(&self, prefix: &str) -> bool {
        self.prefixes.checks.contains(&prefix)
    }

    fn missing_colon(&self, word: &str, mut rest: Cursor, neighbours: &[&[u8]]) -> Option<String> {
        let (prefix, suffix) = split_suffix(word);
        if !self.is_named(prefix) {
            return None;
        }
        if rest.eat("{") && rest.take_through("}:").is_some() {
            return Some(format!("misspelled modifier after '{word}': the only one is {{LITERAL}}"));
        }
        // A sentence may begin with a prefix such as `GFX9`, but seldom stands among that prefix's directives.
        let has_prefix = |line: &&[u8]| Scanner::new(line, &self.prefixes).flatten().any(|it| it.prefix == prefix);
        let is_meant = !suffix.is_empty()
            || matches!(rest.skip_blanks().peek(), Some(b':' | b';'))
            || prefix == DEFAULT_PREFIX
            || (neighbours.iter().any(has_prefix) && !rest.starts_with(",") && !is_prose(rest.rest()));
        is_meant.then(|| format!("missing colon after '{word}'"))
    }

    fn misspelling(&self, word: &str) -> Option<String> {
        let (prefix, suffix) = split_suffix(word);
        let with_wrong_suffix = self.prefixes.checks.iter().find_map(|known| {
            let typed = word.strip_prefix(known).filter(|typed| !typed.is_empty())?;
            let mut suffixes = SUFFIXES.iter().map(|(suffix, _)| format!("-{suffix}"));
            let meant =
                suffixes.find(|it| (suffix.is_empty() && is_slip(typed, it)) || typed.starts_with(&format!("{it}-")));
            Some(format!("{known}{}", meant.or_else(|| typed.starts_with("-COUNT").then(|| "-COUNT-<n>".into()))?))
        });
        // `GFX8` beside `GFX9` is another prefix and no slip, and `check:` is a word or a label.
        let with_wrong_prefix = self.prefixes.checks.iter().find(|known| {
            let is_long_word = known.len() > 4 && known.bytes().all(|byte| byte.is_ascii_alphabetic());
            is_long_word && is_slip(prefix, known) && (is_in_capitals(prefix) || !suffix.is_empty())
        });
        let meant = with_wrong_suffix.or(with_wrong_prefix.map(|known| format!("{known}{suffix}")))?;
        // `GFX11-SDAG` is no slip for `GFX11-DAG` in a file that also has `GFX11-SDAG-NEXT`.
        let is_own_prefix = memmem::find(self.text, format!("{word}-").as_bytes()).is_some();
        (!is_own_prefix).then(|| format!("misspelled directive '{word}': did you mean '{meant}'?"))
    }

    fn unnamed_prefix(&self, word: &str, is_in_comment: bool) -> Option<String> {
        let (prefix, suffix) = split_suffix(word);
        let is_remark = REMARKS
            .split(' ')
            .chain(self.prefixes.comments.iter().copied())
            .any(|remark| prefix.strip_prefix(remark).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')));
        let is_directive = !suffix.is_empty() || prefix == DEFAULT_PREFIX || (is_in_comment && is_in_capitals(prefix));
        (self.knows_every_prefix && is_directive && !is_remark)
            .then(|| format!("no RUN line names the prefix '{prefix}'"))
    }
}

fn is_in_capitals(word: &str) -> bool {
    word.len() > 1 && word.starts_with(|first: char| first.is_ascii_uppercase()) && word == word.to_uppercase()
}

/// Whether the text starts with two words of letters alone, which code seldom does.
fn is_prose(text: &[u8]) -> bool {
    let is_plain = |word: &&[u8]| word.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'\'');
    text.split(|&byte| is_blank(byte)).take(2).filter(is_plain).count() == 2
}
