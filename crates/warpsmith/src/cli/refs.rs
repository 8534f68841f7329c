//! `warpsmith refs`: the lines that name a symbol.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ColorChoice;
use warpsmith_refs::{Layout, Symbol};

use crate::cli::{SUCCESS, files};

/// How many lines of each file a tree's listing shows.
const PREVIEW_LINES: usize = 10;
/// grep's statuses.
const NO_MATCH: u8 = 1;
const TROUBLE: u8 = 2;

/// List the lines that name a symbol, as a whole identifier
#[derive(clap::Args)]
#[command(after_help = "Example:\n  warpsmith refs v_readlane_b32 tests")]
pub struct Args {
    /// A name, such as v_readlane_b32
    symbol: Symbol,
    /// Files and folders to search
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Show every matching line of a tree's files, not the first ten
    #[arg(long)]
    all: bool,
    /// Print every matching line as a JSON object
    #[arg(long)]
    json: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

pub fn main(args: Args) -> u8 {
    let is_one_file = matches!(args.paths.as_slice(), [path] if !path.is_dir());
    let limit = if is_one_file || args.all || args.json { usize::MAX } else { PREVIEW_LINES };
    let mut findings = warpsmith_refs::search(&args.symbol, &args.paths, limit);
    let color = match args.color {
        ColorChoice::Auto => files::shows_color(io::stdout().is_terminal()),
        choice => choice == ColorChoice::Always,
    };
    let (layout, mut listing) = (Layout { symbol: &args.symbol, color }, Vec::new());
    let listed = match findings.files.as_slice() {
        all if args.json => warpsmith_refs::write_json(&mut listing, all),
        [file] if is_one_file => layout.write_file(&mut listing, file),
        all => layout.write_tree(&mut listing, all),
    };
    let written = listed.map_err(Into::into).and_then(|()| files::print(&listing));
    findings.errors.extend(written.err().map(|error| format!("{error:#}")));
    for error in &findings.errors {
        files::say(format!("error: {error}\n").as_bytes());
    }
    match (findings.errors.is_empty(), findings.files.is_empty()) {
        (false, _) => TROUBLE,
        (true, true) => NO_MATCH,
        (true, false) => SUCCESS,
    }
}
