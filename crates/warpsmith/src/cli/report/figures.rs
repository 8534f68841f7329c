//! A kernel's figures in words, for the table and the page.

use super::{Reported, limit_name};
use crate::report::{Costs, Occupancy};

/// Stands for a figure that only `ptxas` knows.
const UNKNOWN: &str = "ptxas";

/// Each with its heading.
pub fn of(costs: &Costs, occupancy: &Occupancy) -> Vec<(&'static str, String)> {
    let mut figures = match costs.registers {
        Some(registers) => vec![
            ("VGPRs", registers.vector.to_string()),
            ("AGPRs", registers.accumulation.to_string()),
            ("SGPRs", registers.scalar.to_string()),
            ("VGPR spills", registers.vector_spills.to_string()),
            ("SGPR spills", registers.scalar_spills.to_string()),
        ],
        None => vec![("registers", UNKNOWN.into()), ("spills", UNKNOWN.into())],
    };
    let marked = |number: u64, is_marked: bool, mark: &str| format!("{number}{}", if is_marked { mark } else { "" });
    let Occupancy { waves, most_waves, .. } = *occupancy;
    let bound = if costs.registers.is_none() { "<= " } else { "" };
    let limits: Vec<_> = occupancy.limits.iter().copied().map(limit_name).collect();
    figures.extend([
        ("scratch", marked(costs.scratch_bytes, costs.has_dynamic_scratch, "+")),
        ("shared", marked(occupancy.shared_bytes, lacks_shared(costs, occupancy), "+")),
        ("block", marked(occupancy.threads.into(), occupancy.assumes_threads, "?")),
        ("occupancy", format!("{bound}{waves}/{most_waves} ({}%)", 100 * waves / most_waves)),
        ("limited by", if limits.is_empty() { "-".into() } else { limits.join(", ") }),
    ]);
    figures
}

fn lacks_shared(costs: &Costs, occupancy: &Occupancy) -> bool {
    costs.has_dynamic_shared && occupancy.shared_bytes == costs.shared_bytes
}

/// Those that the figures of some kernel need.
pub fn notes(inputs: &[Reported]) -> Vec<&'static str> {
    type Applies = fn(&Costs, &Occupancy) -> bool;
    const NOTES: [(Applies, &str); 6] = [
        (|_, _| true, "Scratch is in bytes for a thread, and shared memory in bytes for a block."),
        (
            |costs, _| costs.registers.is_some(),
            "Occupancy is in waves on a compute unit, or on a pair where blocks may span two. VGPRs include AGPRs.",
        ),
        (
            |costs, _| costs.registers.is_none(),
            "Only ptxas knows registers, spills and the final scratch: see `ptxas -v`. Occupancy is in warps on a \
             multiprocessor, and registers may lower it.",
        ),
        (|costs, _| costs.has_dynamic_scratch, "Scratch with + grows at run time, in calls or allocas."),
        (lacks_shared, "Shared memory with + leaves out what the launch adds: pass `--shared BYTES`."),
        (|_, occupancy| occupancy.assumes_threads, "A block with ? is assumed: pass `--block THREADS`."),
    ];
    let kernels = || inputs.iter().flat_map(Reported::kernels);
    let needed =
        NOTES.into_iter().filter(|(applies, _)| kernels().any(|(_, costs, occupancy)| applies(costs, occupancy)));
    needed.map(|(_, note)| note).collect()
}
