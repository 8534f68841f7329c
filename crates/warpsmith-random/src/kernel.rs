//! A whole module from a seed: the machine, the functions, and the kernel's start and end.

use std::collections::HashSet;

use fastrand::Rng;

use crate::memory::{AREA_ALIGN, AREA_BYTES};
use crate::threads::{Vendor, shared_memory};
use crate::types::{I64, Ty, pick};
use crate::writer::{Callee, HASH, Writer, effect, value};

pub const GROUPS: u32 = 2;
pub const INPUT_BYTES: u32 = 1024;
/// The operation and width of the counters that follow the threads' output, eight bytes each.
pub const COUNTERS: [(&str, u32); 6] = [("add", 32), ("xor", 64), ("umax", 32), ("add", 16), ("or", 8), ("min", 64)];

const GPUS: [&str; 8] = ["sm_30", "sm_35", "sm_53", "sm_60", "sm_70", "sm_80", "sm_90", "sm_90"];
const MACHINES: [(&str, &str); 4] = [
    ("nvptx64-nvidia-cuda", "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"),
    ("nvptx64-nvidia-cuda", "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"),
    ("nvptx64-nvidia-cuda", "e-p3:32:32-p4:32:32-p5:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"),
    ("nvptx-nvidia-cuda", "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"),
];

const AMD_MACHINE: (&str, &str) = ("amdgcn-amd-amdhsa", "e-p3:32:32-p5:32:32-i64:64-i128:128-v16:16-v32:32-n32:64");
/// Half of the kernels have to make do with few registers.
const AMD_BUDGETS: [&str; 4] =
    ["", "", r#" "amdgpu-num-vgpr"="40" "amdgpu-num-sgpr"="48""#, r#" "amdgpu-num-vgpr"="24" "amdgpu-num-sgpr"="24""#];

#[derive(Clone, Copy, Debug)]
pub struct AmdModes {
    /// Whether a GPU that has a choice runs 64 lanes.
    pub has_wide_waves: bool,
    pub cu_mode: bool,
    /// Whether scalar registers do.
    pub spills_to_memory: bool,
}

pub struct Kernel {
    pub text: String,
    pub gpu: &'static str,
    pub vendor: Vendor,
    pub is_unoptimized: bool,
    pub modes: AmdModes,
    /// In each group.
    pub threads: u32,
    /// The seeds of its statements.
    pub statements: Vec<u64>,
    seed: u64,
    /// The GPU that was asked for.
    wanted: Option<&'static str>,
    omitted: HashSet<u64>,
    bytes_per_thread: u32,
}

/// What the functions of a module share while they are written.
#[derive(Default)]
pub struct Plan {
    pub vendor: Vendor,
    pub threads: u32,
    pub callees: Vec<Callee>,
    /// For the top of the current function.
    pub entry_allocas: String,
    variable_count: u32,
    statements: Vec<u64>,
    omitted: HashSet<u64>,
}

impl Plan {
    /// Whether the statement with this seed is to be written.
    pub fn admit(&mut self, seed: u64) -> bool {
        let is_wanted = !self.omitted.contains(&seed);
        self.statements.extend(is_wanted.then_some(seed));
        is_wanted
    }

    /// Room for its three areas, and for a digest of each variable.
    pub fn bytes_per_thread(&self) -> u32 {
        (3 * AREA_BYTES + 8 * (self.variable_count + 1)).next_multiple_of(AREA_ALIGN)
    }
}

impl Kernel {
    pub fn generate(seed: u64) -> Self {
        Self::generate_for(seed, None)
    }

    /// Without a GPU, the seed chooses one of NVIDIA's.
    pub fn generate_for(seed: u64, gpu: Option<&'static str>) -> Self {
        Self::omitting(seed, gpu, HashSet::new())
    }

    /// The same kernel less one statement, if it has that one.
    pub fn without(&self, statement: u64) -> Option<Self> {
        let omitted = self.omitted.iter().copied().chain([statement]);
        self.statements.contains(&statement).then(|| Self::omitting(self.seed, self.wanted, omitted.collect()))
    }

    fn omitting(seed: u64, wanted: Option<&'static str>, omitted: HashSet<u64>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (gpu, machine, is_unoptimized) = (pick(&mut rng, &GPUS), pick(&mut rng, &MACHINES), rng.u8(..8) == 0);
        let gpu = wanted.unwrap_or(gpu);
        let vendor = if gpu.starts_with("gfx") { Vendor::Amd } else { Vendor::Nvidia };
        let (triple, layout) = if vendor == Vendor::Amd { AMD_MACHINE } else { machine };
        // Now and then, enough variables to press on the registers.
        let variable_count = if rng.u8(..16) == 0 { rng.u32(30..80) } else { rng.u32(2..10) };
        let mut plan =
            Plan { vendor, threads: pick(&mut rng, &[33, 40, 63, 71]), variable_count, omitted, ..Plan::default() };
        let mut text = format!("; for {gpu}{}\n", if is_unoptimized { ", at -O0" } else { "" });
        text +=
            &format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"\n{}", shared_memory(plan.threads));
        for index in 0..rng.u8(..4).saturating_sub(1) {
            text += &functions(&mut plan, rng.fork(), index);
        }
        text += &kernel(&mut plan, rng.fork());
        text += crate::control::HINT_METADATA;
        let modes = AmdModes {
            has_wide_waves: rng.u8(..4) == 0,
            cu_mode: rng.u8(..4) == 0,
            spills_to_memory: rng.u8(..16) == 0,
        };
        if vendor == Vendor::Amd {
            text += &format!("; {modes:?}\n");
        }
        let (bytes_per_thread, Plan { threads, statements, omitted, .. }) = (plan.bytes_per_thread(), plan);
        Self { text, gpu, vendor, is_unoptimized, modes, threads, statements, seed, wanted, omitted, bytes_per_thread }
    }

    /// Random bytes, with runs of those that make numbers small, large or special.
    pub fn input(&self) -> Vec<u8> {
        let mut rng = Rng::with_seed(!self.seed);
        let word = |_| {
            let (kept, fill) =
                (rng.u32(..12), pick(&mut rng, &[0, 0, u64::MAX, 0x3f80_3c00_4000_3ff0, 0x8000_0000_0000_8000]));
            let mask = u64::MAX.unbounded_shl(8 * kept);
            (rng.u64(..) & !mask | fill & mask).to_le_bytes()
        };
        (0..INPUT_BYTES / 8).flat_map(word).collect()
    }

    pub fn output_bytes(&self) -> usize {
        (GROUPS * self.threads * self.bytes_per_thread) as usize + 8 * COUNTERS.len()
    }
}

impl Writer<'_> {
    fn declare_variables(&mut self, count: u32) {
        for _ in 0..count {
            let ty = if self.one_in(6) { Ty::Pointer } else { Ty::random(&mut self.rng) };
            let value = self.any_expression(&ty, 0);
            self.declare(ty, value);
        }
    }

    fn finish(self, header: &str) -> String {
        format!("\ndefine {header} {{\nentry:\n{}{}}}\n", std::mem::take(&mut self.plan.entry_allocas), self.text)
    }
}

/// One function, or two of the same type.
fn functions(plan: &mut Plan, mut rng: Rng, index: u8) -> String {
    let names = (0..pick(&mut rng, &[1, 1, 2])).map(|twin| format!("@function{index}_{twin}")).collect();
    let params = (0..rng.u8(..4)).map(|_| Ty::random(&mut rng)).collect();
    let by_value = if rng.bool() { format!("byval([{AREA_BYTES} x i8]) ") } else { String::new() };
    let callee = Callee {
        names,
        result: Ty::random(&mut rng),
        params,
        area_attributes: format!("{by_value}align {AREA_ALIGN}"),
    };
    let text = callee.names.iter().map(|name| function(plan, rng.fork(), &callee, name)).collect();
    plan.callees.push(callee);
    text
}

fn function(plan: &mut Plan, rng: Rng, callee: &Callee, name: &str) -> String {
    let (mut writer, Callee { result, params, area_attributes, .. }) = (Writer::new(plan, rng, false), callee);
    let hash = value!(writer, "load i64, ptr %area");
    writer.declare(I64.into(), hash);
    writer.areas.push("%area".into());
    params.iter().enumerate().for_each(|(index, ty)| writer.declare(ty.clone(), format!("%param{index}")));
    writer.declare_variables(2);
    writer.depth = 1;
    writer.statements(4);

    let declared: String = params.iter().enumerate().map(|(index, ty)| format!("{ty} %param{index}, ")).collect();
    if writer.one_in(3) {
        let goes_on = value!(writer, "icmp ne i32 %levels, 0");
        effect!(writer, "br i1 {goes_on}, label %recurse, label %return\nrecurse:");
        let levels = value!(writer, "add i32 %levels, -1");
        let inner = value!(writer, "call {result} {name}(i32 {levels}, {declared}ptr {area_attributes} %area)");
        effect!(writer, "ret {result} {inner}\nreturn:");
    }
    // Mostly from the hash, so that the caller sees what happened here.
    writer.variables.truncate(HASH + 2);
    let value = writer.any_expression(result, 1);
    effect!(writer, "store i64 {}, ptr %area", writer.read(HASH));
    effect!(writer, "ret {result} {value}");
    let linkage = writer.pick(&["", "internal "]);
    writer.finish(&format!("{linkage}{result} {name}(i32 %levels, {declared}ptr {area_attributes} %area)"))
}

fn kernel(plan: &mut Plan, rng: Rng) -> String {
    let (stride, variable_count) = (plan.bytes_per_thread(), plan.variable_count);
    let mut writer = Writer::new(plan, rng, true);
    writer.identify_thread();
    effect!(writer, "%own.global = getelementptr inbounds [{stride} x i8], ptr %output, i32 %id");
    let private = writer.private_area();
    writer.areas = vec!["%own.global".into(), "%own.shared".into(), private];
    for (area, salt) in writer.areas.clone().into_iter().zip([1, 3, 7]) {
        let scaled = value!(writer, "mul i32 %id, {salt}");
        let start = value!(writer, "urem i32 {scaled}, {}", (INPUT_BYTES - AREA_BYTES) / AREA_ALIGN);
        let source = value!(writer, "getelementptr inbounds [{AREA_ALIGN} x i8], ptr %input, i32 {start}");
        writer.copy_area(&area, &source);
    }
    let word = value!(writer, "and i32 %id, {}", INPUT_BYTES / 8 - 1);
    let word = value!(writer, "getelementptr inbounds i64, ptr %input, i32 {word}");
    let hash = value!(writer, "load i64, ptr {word}");
    writer.declare(I64.into(), hash);
    writer.declare_variables(variable_count);
    let count = writer.rng.u32(4..20);
    writer.statements(count);

    // The last threads of the last group have no output.
    let is_inside = value!(writer, "icmp ult i32 %id, {}", GROUPS * writer.plan.threads - 3);
    effect!(writer, "br i1 {is_inside}, label %report, label %end\nreport:");
    for (index, area) in (1..).zip(writer.areas.split_off(1)) {
        let copy = value!(writer, "getelementptr inbounds [{AREA_BYTES} x i8], ptr %own.global, i32 {index}");
        writer.copy_area(&copy, &area);
    }
    for variable in 0..writer.variables.len() {
        let (ty, value) = (writer.variables[variable].ty.clone(), writer.read(variable));
        let digest = writer.digest(&ty, &value);
        let place = value!(
            writer,
            "getelementptr inbounds i64, ptr %own.global, i32 {}",
            3 * AREA_BYTES as usize / 8 + variable
        );
        effect!(writer, "store i64 {digest}, ptr {place}");
    }
    effect!(writer, "br label %end\nend:\n  ret void");
    let promises = writer.pick(&["", "noalias readonly "]);
    let (convention, attributes) = match writer.plan.vendor {
        Vendor::Nvidia => ("ptx_kernel", ""),
        Vendor::Amd => ("amdgpu_kernel", writer.pick(&AMD_BUDGETS)),
    };
    writer.finish(&format!("{convention} void @random(ptr {promises}%input, ptr %output){attributes}"))
}
