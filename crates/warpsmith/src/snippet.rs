//! Shows an error with the line that it is in.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use warpsmith_ir::Place;

use crate::{Error, Location};

impl Error {
    /// The message, its file, line and column, and the line itself, as the command prints them. `name` stands for
    /// `source`, which is what was compiled. Needs the feature `cli`.
    pub fn annotated(&self, name: &str, source: &[u8]) -> String {
        let Some(location) = self.location else { return self.to_string() };
        if location.line == 0 || self.library.is_some() {
            let file = self.library.as_deref().unwrap_or(name);
            let place = match location {
                Location { line: 0, offset, .. } => format!(", byte {offset}"),
                Location { line, column, .. } => format!(":{line}:{column}"),
            };
            let symbol = self.symbol.as_ref().map(|symbol| format!(", in `{symbol}`")).unwrap_or_default();
            let origin = self.origin.as_ref().map(|origin| format!("\n  = from {origin}")).unwrap_or_default();
            return format!("{}\n --> {file}{place}{symbol}{origin}", self.message);
        }
        let Place { before, after, .. } = Place::of(source, location.offset);
        let line = format!("{before}{} ", after.trim_end());
        let mark = AnnotationKind::Primary.span(before.len()..before.len());
        let snippet = Snippet::source(line).path(name).line_start(location.line).annotation(mark);
        let origin = self.origin.as_ref().map(|origin| Level::NOTE.no_name().message(format!("from {origin}")));
        let report = Level::ERROR.no_name().primary_title(&self.message).element(snippet).elements(origin);
        Renderer::plain().render(&[report])
    }
}
