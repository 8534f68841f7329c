//! The report as a table.

use unicode_width::UnicodeWidthStr;

use super::{Reported, figures};
use crate::Gpu;
use crate::cli::files;

pub fn render(gpu: Gpu, inputs: &[Reported]) -> String {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for input in inputs {
        let file = if inputs.len() > 1 { format!("{}: ", files::name(input.path)) } else { String::new() };
        for (name, costs, occupancy) in input.kernels() {
            let (headings, cells): (Vec<_>, Vec<_>) = figures::of(costs, occupancy).into_iter().unzip();
            if rows.is_empty() {
                rows.push(
                    [format!("kernel for {gpu}")].into_iter().chain(headings.into_iter().map(Into::into)).collect(),
                );
            }
            rows.push([printable(&format!("{file}{name}"))].into_iter().chain(cells).collect());
        }
    }
    let Some(headings) = rows.first() else { return "There are no kernels.\n".into() };
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let lines = rows.iter().map(|row| aligned(row, &widths)).chain([String::new()]);
    lines.chain(figures::notes(inputs).into_iter().map(String::from)).map(|line| line + "\n").collect()
}

/// The first and the last column are words, and the others numbers.
fn aligned(row: &[String], widths: &[usize]) -> String {
    let pad = |(column, cell): (usize, &String)| match " ".repeat(widths[column] - cell.width()) {
        padding if column == 0 => format!("{cell}{padding}"),
        _ if column == row.len() - 1 => cell.clone(),
        padding => format!("{padding}{cell}"),
    };
    row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ")
}

/// A name must not steer the terminal.
fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
