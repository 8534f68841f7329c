//! The report as JSON.

use serde_json::{Value, json};

use super::{Reported, limit_name};
use crate::Gpu;
use crate::cli::files;
use crate::report::{Costs, Occupancy};

pub fn render(gpu: Gpu, inputs: &[Reported]) -> String {
    let kernels =
        inputs.iter().flat_map(|input| input.kernels().map(|figures| kernel(&files::name(input.path), figures)));
    let unknown: &[&str] = match gpu {
        Gpu::Nvidia(_) => &["registers", "spills", "scratch", "occupancy"],
        Gpu::Amd(_) => &[],
    };
    let report =
        json!({ "target": gpu.to_string(), "settled_by_ptxas": unknown, "kernels": Value::from_iter(kernels) });
    format!("{report:#}\n")
}

fn kernel(file: &str, (name, costs, occupancy): (&str, &Costs, &Occupancy)) -> Value {
    let registers = costs.registers;
    json!({
        "file": file,
        "name": name,
        "registers": registers.map(|it| json!({ "vector": it.vector, "accumulation": it.accumulation, "scalar": it.scalar })),
        "spills": registers.map(|it| json!({ "vector": it.vector_spills, "scalar": it.scalar_spills })),
        "scratch": { "bytes": costs.scratch_bytes, "is_dynamic": costs.has_dynamic_scratch },
        "shared": { "bytes": costs.shared_bytes, "is_dynamic": costs.has_dynamic_shared },
        "occupancy": {
            "threads": occupancy.threads,
            "assumes_threads": occupancy.assumes_threads,
            "shared_bytes": occupancy.shared_bytes,
            "blocks": occupancy.groups,
            "waves": occupancy.waves,
            "most_waves": occupancy.most_waves,
            "limited_by": Value::from_iter(occupancy.limits.iter().copied().map(limit_name)),
        },
    })
}
