//! LLVM 22's tools as the witness for encodings and syntax.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::{env, fs};

use warpsmith_amdisa::*;

use crate::samples;

/// Where `llvm-mc` refuses a line of `listing` or gives other bytes.
fn disagreements(gpu: Gpu, listing: &[(String, Vec<u8>)]) -> Vec<String> {
    let source = format!("{}/{:?}.s", env!("CARGO_TARGET_TMPDIR"), std::thread::current().id());
    fs::write(&source, listing.iter().map(|(text, _)| format!("{text}\n")).collect::<String>()).unwrap();
    let sign = if gpu.names_halves() { '+' } else { '-' };
    let machine =
        [format!("-mcpu={}", gpu.name), format!("-mattr=+wavefrontsize{},{sign}real-true16", gpu.wave_size())];
    let output = Command::new("llvm-mc-22").args(["-triple=amdgcn", "-show-encoding", &source]).args(machine).output();
    let output = output.expect("llvm-mc-22 is installed");
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let refusals = stderr.lines().filter_map(|line| {
        let (place, message) = line.split_once(": error: ")?;
        Some((place.rsplit(':').nth(1)?.parse::<usize>().ok()?, message))
    });
    let refusals: BTreeMap<_, _> = refusals.collect();
    let mut encodings = stdout.lines().filter_map(|line| line.split_once("; encoding: [")).map(|(_, list)| {
        list.trim_end_matches(']')
            .split(',')
            .map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap())
            .collect::<Vec<_>>()
    });
    let problems = listing.iter().zip(1..).filter_map(|((text, ours), line)| match refusals.get(&line) {
        Some(message) => Some(format!("{}: `{text}`: {message}", gpu.name)),
        None => {
            let theirs = encodings.next().expect("an encoding for each accepted line");
            (&theirs != ours).then(|| format!("{}: `{text}`: {ours:02x?}, not {theirs:02x?}", gpu.name))
        }
    });
    problems.collect()
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_mc_assembles_every_row_to_the_same_bytes() {
    let mut problems = Vec::new();
    for gpu in samples::gpus() {
        let listing = samples::listing(gpu);
        println!("{} wave{}: {} instructions", gpu.name, gpu.wave_size(), listing.len());
        problems.extend(disagreements(gpu, &listing));
    }
    samples::assert_none(&problems);
}

/// The distinct instructions in a folder of code objects, as `llvm-objdump` prints them.
fn disassembly(folder: &str) -> BTreeSet<(String, Vec<u8>)> {
    let mut found = BTreeSet::new();
    for file in fs::read_dir(folder).into_iter().flatten() {
        let output = Command::new("llvm-objdump-22").arg("-d").arg(file.unwrap().path()).output().unwrap();
        for (text, comment) in String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.split_once("//"))
        {
            let dwords = comment.split_whitespace().skip(1).map_while(|word| u32::from_str_radix(word, 16).ok());
            found.insert((text.trim().to_owned(), dwords.flat_map(u32::to_le_bytes).collect()));
        }
    }
    found
}

#[test]
#[ignore = "needs LLVM 22, and llc's code objects in $CODE_OBJECTS/<gpu>"]
fn llc_code_decodes_parses_and_prints_to_the_same_bytes() {
    let root = env::var("CODE_OBJECTS").expect("CODE_OBJECTS names a folder");
    let (mut problems, mut total) = (Vec::new(), 0);
    for gpu in Gpu::all() {
        let mut printed = Vec::new();
        for (text, bytes) in disassembly(&format!("{root}/{}", gpu.name)) {
            let assembled = assemble(gpu, &text);
            // A literal that the linker filled in may have an inline spelling.
            if assembled.as_ref().map_or(true, |ours| ours.len() == bytes.len() && ours != &bytes) {
                problems.push(format!("{}: `{text}` parses as {assembled:x?}, not {bytes:x?}", gpu.name));
            }
            match decode(gpu, &bytes) {
                Ok(found) => printed.push((samples::text(gpu, &found.inst, found.partner.as_ref()), bytes)),
                Err(error) => problems.push(format!("{}: `{text}`: {error}", gpu.name)),
            }
        }
        println!("{}: {} distinct instructions", gpu.name, printed.len());
        total += printed.len();
        problems.extend(disagreements(gpu, &printed));
    }
    samples::assert_none(&problems);
    assert!(total > 0, "no code objects under {root}");
}
