//! The report as one HTML page. All that comes from the input is data, which the page's script shows as text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Reported, figures};
use crate::Gpu;
use crate::cli::files;
use crate::report::Function;

/// The page quotes so many lines of source on each side of one that the IR names, and no others.
const CONTEXT_LINES: u32 = 4;
const LARGEST_SOURCE_BYTES: u64 = 16 << 20;

/// Each file's lines, or `None` if it cannot be read.
type Sources = BTreeMap<PathBuf, Option<Vec<String>>>;

pub fn render(gpu: Gpu, inputs: &[Reported]) -> String {
    let (mut sources, mut functions) = (Sources::new(), Vec::new());
    for input in inputs {
        functions.extend(input.functions.iter().map(|it| function(input.path, it, &mut sources)));
    }
    let (code, series) = match gpu {
        Gpu::Nvidia(_) => ("PTX", ["32-bit values, before ptxas", "predicates"]),
        Gpu::Amd(_) => ("Assembly", ["VGPRs", "SGPRs"]),
    };
    let data = json!({
        "target": gpu.to_string(),
        "files": Value::from_iter(inputs.iter().map(|input| files::name(input.path))),
        "notes": figures::notes(inputs),
        "code": code,
        "series": series,
        "functions": functions,
    });
    // Without `<`, nothing in a string can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    format!(include_str!("page.html"), style = include_str!("page.css"), script = include_str!("page.js"), data = data)
}

fn function(input: &Path, function: &Function, sources: &mut Sources) -> Value {
    let mut named: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
    for origin in function.ir.iter().filter_map(|line| line.origin.as_ref()) {
        named.entry(&origin.path).or_default().insert(origin.line);
    }
    // A row without a number is a heading, or a gap.
    let (mut rows, mut positions) = (Vec::<(Option<u32>, String)>::new(), BTreeMap::new());
    for (path, numbers) in named {
        let found = find(path, input);
        let lines = sources.entry(found).or_insert_with_key(|found| read(found)).as_ref();
        rows.push((None, if lines.is_some() { path.into() } else { format!("{path} (not found)") }));
        let context = if lines.is_some() { CONTEXT_LINES } else { 0 };
        let near =
            numbers.iter().flat_map(|number| number.saturating_sub(context).max(1)..=number.saturating_add(context));
        for number in near.collect::<BTreeSet<u32>>() {
            let text = lines.and_then(|lines| lines.get(number as usize - 1));
            if text.is_none() && !numbers.contains(&number) {
                continue;
            }
            if rows.last().is_some_and(|&(last, _)| last.is_some_and(|last| last + 1 < number)) {
                rows.push((None, "⋯".into()));
            }
            positions.insert((path, number), rows.len());
            rows.push((Some(number), text.cloned().unwrap_or_default()));
        }
    }
    let ir = function.ir.iter().map(|line| {
        let source = line.origin.as_ref().and_then(|origin| positions.get(&(origin.path.as_str(), origin.line)));
        json!([line.number, line.text, source])
    });
    json!({
        "name": function.name,
        "file": files::name(input),
        "figures": function.kernel.as_ref().map(|(costs, occupancy)| figures::of(costs, occupancy)),
        "source": rows,
        "ir": Value::from_iter(ir),
        "assembly": function.assembly,
        "pressure": function.pressure,
    })
}

/// A relative path starts beside the input, or else in the working folder.
fn find(path: &str, input: &Path) -> PathBuf {
    input.parent().map(|folder| folder.join(path)).filter(|beside| beside.is_file()).unwrap_or(path.into())
}

fn read(path: &Path) -> Option<Vec<String>> {
    // A pipe or a device might never end, and nor might a file of the kernel's, which has no length.
    fs::metadata(path).ok().filter(|it| it.is_file() && (1..=LARGEST_SOURCE_BYTES).contains(&it.len()))?;
    let bytes = fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(String::from).collect())
}
