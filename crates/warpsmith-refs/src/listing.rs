//! Writes what a search found, for people or as JSON.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use serde_json::json;

use crate::{File, Symbol};

const FOLDER: Style = AnsiColor::Blue.on_default().bold();
const FILE: Style = AnsiColor::Magenta.on_default();
const NUMBER: Style = AnsiColor::Green.on_default();
const SYMBOL: Style = AnsiColor::Red.on_default().bold();

pub struct Layout<'a> {
    pub symbol: &'a Symbol,
    pub color: bool,
}

impl Layout<'_> {
    /// A heading, and the lines of one file.
    pub fn write_file(&self, out: &mut impl Write, file: &File) -> io::Result<()> {
        writeln!(out, "Lines Matching refs:{}", self.symbol.as_str())?;
        self.write_lines(out, file)
    }

    /// Each folder's path, and under it each file's name and lines.
    pub fn write_tree(&self, out: &mut impl Write, files: &[File]) -> io::Result<()> {
        let mut separator = "";
        for siblings in files.chunk_by(|first, second| first.path.parent() == second.path.parent()) {
            let folder = siblings[0].path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
            write!(out, "{}", std::mem::replace(&mut separator, "\n"))?;
            self.paint(out, FOLDER, &visible(&folder.join("").to_string_lossy()))?;
            for file in siblings {
                writeln!(out)?;
                self.paint(out, FILE, &visible(&file.path.file_name().unwrap_or_default().to_string_lossy()))?;
                writeln!(out)?;
                self.write_lines(out, file)?;
            }
        }
        Ok(())
    }

    fn write_lines(&self, out: &mut impl Write, file: &File) -> io::Result<()> {
        for line in &file.lines {
            self.paint(out, NUMBER, &line.number.to_string())?;
            out.write_all(b" ")?;
            let (text, mut done) = (visible(&line.text), 0);
            while self.color
                && let Some(span) = self.symbol.find(text.as_bytes(), done)
            {
                out.write_all(&text.as_bytes()[done..span.start])?;
                done = span.end;
                self.paint(out, SYMBOL, &text[span])?;
            }
            writeln!(out, "{}", &text[done..])?;
        }
        if file.has_more { writeln!(out, "[all …]") } else { Ok(()) }
    }

    fn paint(&self, out: &mut impl Write, style: Style, text: &str) -> io::Result<()> {
        if self.color { write!(out, "{style}{text}{style:#}") } else { out.write_all(text.as_bytes()) }
    }
}

/// One object a line, with the keys `line`, `path` and `text`.
pub fn write_json(out: &mut impl Write, files: &[File]) -> io::Result<()> {
    for file in files {
        let path = file.path.to_string_lossy();
        for line in &file.lines {
            writeln!(out, "{}", json!({ "line": line.number, "path": path, "text": line.text }))?;
        }
    }
    Ok(())
}

/// Spells out control characters, which would otherwise steer the terminal.
fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars().map(|it| if it.is_control() { it.escape_default().to_string() } else { it.into() }).collect()
}
