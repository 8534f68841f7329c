//! Walks the paths on all cores, and gathers each file's matching lines.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::Symbol;

#[derive(Debug, Default)]
pub struct Findings {
    /// Those with a match, sorted by folder and then by name.
    pub files: Vec<File>,
    /// A sentence for each path that could not be read.
    pub errors: Vec<String>,
}

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub lines: Vec<Line>,
    /// Whether more lines match than the limit let in.
    pub has_more: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// From 1.
    pub number: u64,
    /// With each run of white space as one space, and none at the ends.
    pub text: String,
}

/// Keeps at most `limit` lines of a file. Skips binary files, and in folders hidden and ignored ones too.
pub fn search(symbol: &Symbol, paths: &[PathBuf], limit: usize) -> Findings {
    let mut findings = Findings::default();
    let Some((first, others)) = paths.split_first() else { return findings };
    let mut walk = WalkBuilder::new(first);
    others.iter().fold(&mut walk, |walk, path| walk.add(path));
    let (sender, results) = mpsc::channel();
    walk.require_git(false).build_parallel().run(|| {
        let sender = sender.clone();
        let mut searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
        Box::new(move |entry| {
            let result = match entry {
                Ok(entry) if is_searched(&entry) => search_file(&mut searcher, symbol, &entry, limit).transpose(),
                Ok(_) => None,
                Err(error) => Some(Err(error.to_string())),
            };
            // The receiver outlives the walk.
            _ = result.map(|result| sender.send(result));
            WalkState::Continue
        })
    });
    for result in results.try_iter() {
        match result {
            Ok(file) => findings.files.push(file),
            Err(error) => findings.errors.push(error),
        }
    }
    findings.files.sort_by_cached_key(|file| (file.path.parent().map(Path::to_owned), file.path.clone()));
    findings.files.dedup_by(|first, second| first.path == second.path);
    findings.errors.sort();
    findings
}

/// A pipe or a link is read only if it was asked for by name.
fn is_searched(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|sort| sort.is_file()) || (entry.depth() == 0 && !entry.path().is_dir())
}

fn search_file(
    searcher: &mut Searcher,
    symbol: &Symbol,
    entry: &DirEntry,
    limit: usize,
) -> Result<Option<File>, String> {
    let path = entry.path();
    let mut collector = Collector { lines: Vec::new(), has_more: false, limit };
    let outcome = if entry.is_stdin() {
        searcher.search_reader(symbol, io::stdin(), &mut collector)
    } else {
        searcher.search_path(symbol, path, &mut collector)
    };
    outcome.map_err(|error| format!("{}: {error}", path.display()))?;
    let Collector { lines, has_more, .. } = collector;
    Ok((!lines.is_empty()).then(|| File { path: path.into(), lines, has_more }))
}

struct Collector {
    lines: Vec<Line>,
    has_more: bool,
    limit: usize,
}

impl Sink for Collector {
    type Error = io::Error;

    /// Reads on past the limit, since the rest of the file may show it to be binary.
    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        if self.lines.len() < self.limit {
            let text = collapse_white_space(&String::from_utf8_lossy(found.bytes()));
            self.lines.push(Line { number: found.line_number().unwrap_or_default(), text });
        } else {
            self.has_more = true;
        }
        Ok(true)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.lines.clear();
        Ok(false)
    }
}

fn collapse_white_space(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    text.split_ascii_whitespace().for_each(|word| collapsed.extend([word, " "]));
    collapsed.pop();
    collapsed
}
