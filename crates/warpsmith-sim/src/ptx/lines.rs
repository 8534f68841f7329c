//! The source lines that `.loc` and `.file` give. They only serve messages, so what is malformed is passed over.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Loc, SourceFile, SourceLine, SourceLines};

/// Each line that starts with a directive, as its offset, the directive and what follows it.
fn directives(text: &str) -> impl Iterator<Item = (Loc, &str, &str)> {
    text.lines().filter_map(|line| {
        let (directive, rest) = line.trim_ascii_start().strip_prefix('.')?.split_once([' ', '\t'])?;
        Some((Loc((line.as_ptr().addr() - text.as_ptr().addr()) as u32), directive, rest))
    })
}

pub fn read(text: &str) -> SourceLines {
    let (mut lines, mut files) = (SourceLines::default(), FxHashMap::default());
    // A file may be named after its uses.
    for (.., rest) in directives(text).filter(|&(_, directive, _)| directive == "file") {
        let mut pieces = rest.split('"');
        let (Some(Ok(number)), Some(first)) = (pieces.next().map(|it| it.trim().parse::<u32>()), pieces.next()) else {
            continue;
        };
        let (directory, name) = pieces.nth(1).map_or(("", first), |name| (first, name));
        let [directory, name] = [directory, name].map(|part| part.replace(char::is_control, " "));
        files.insert(number, lines.files.push(SourceFile { directory, name }));
    }
    for (loc, directive, rest) in directives(text).take_while(|_| !files.is_empty()) {
        let mut numbers = rest.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map_while(|it| it.parse().ok());
        let mut line = || {
            let (file, line) = (*files.get(&numbers.next()?)?, numbers.next().filter(|&line| line > 0)?);
            Some(SourceLine { file, line, column: numbers.next().unwrap_or(0) })
        };
        match directive {
            "loc" => lines.mark(loc, line()),
            "entry" | "func" | "visible" | "weak" | "extern" => lines.mark(loc, None),
            _ => {}
        }
    }
    lines
}
