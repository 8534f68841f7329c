//! What `Options::report` says of a kernel.

use warpsmith::report::{Costs, Function, LaunchShape, Limit, Occupancy};
use warpsmith::{Compiler, Output, Settings};

fn compile(source: &str, gpu: &str, shape: Option<LaunchShape>) -> Output {
    let mut settings = Settings::new(gpu).unwrap();
    settings.options.report = shape;
    Compiler::new().compile(source.as_bytes(), &settings.target, &settings.options).unwrap()
}

fn kernel(source: &str, gpu: &str, threads: Option<u32>, shared_bytes: u32) -> (Costs, Occupancy) {
    let report = compile(source, gpu, Some(LaunchShape { threads, shared_bytes })).report;
    report.into_iter().find_map(|function| function.kernel).unwrap()
}

/// A kernel that holds so many words at once.
fn holding(words: usize, attributes: &str) -> String {
    let loads = (0..words).map(|index| format!("  %v{index} = load volatile i32, ptr addrspace(1) %p\n"));
    let stores = (0..words).map(|index| format!("  store volatile i32 %v{index}, ptr addrspace(1) %p\n"));
    let body: String = loads.chain(stores).collect();
    format!("define CONVENTION void @k(ptr addrspace(1) %p) {attributes} {{\n{body}  ret void\n}}\n")
}

fn for_amd(source: &str) -> String {
    source.replace("CONVENTION", "amdgpu_kernel")
}

fn for_nvidia(source: &str) -> String {
    source.replace("CONVENTION", "ptx_kernel")
}

fn peak(function: &Function) -> u32 {
    function.pressure.iter().map(|(live, _)| live[0]).max().unwrap()
}

#[test]
fn the_figures_are_those_of_the_code_objects_metadata() {
    for gpu in ["gfx803", "gfx942", "gfx1100"] {
        let source = for_amd(&holding(300, ""));
        let output = compile(&source, gpu, Some(LaunchShape::default()));
        assert_eq!(output.bytes, compile(&source, gpu, None).bytes);
        let costs = &output.report[0].kernel.as_ref().unwrap().0;
        let registers = costs.registers.unwrap();
        assert!(registers.vector_spills > 0 && costs.scratch_bytes > 0);
        for (key, figure) in [
            (".vgpr_count:", registers.vector),
            (".sgpr_count:", registers.scalar),
            (".vgpr_spill_count:", registers.vector_spills),
            (".private_segment_fixed_size:", costs.scratch_bytes as u32),
        ] {
            let stated = output.text().lines().find_map(|line| line.trim().strip_prefix(key)?.trim().parse().ok());
            assert_eq!(stated, Some(figure), "{gpu} {key}");
        }
    }
}

#[test]
fn pressure_rises_and_falls_with_the_values_that_are_held() {
    for (gpu, source) in [("gfx942", for_amd(&holding(40, ""))), ("sm_90", for_nvidia(&holding(40, "")))] {
        let function = &compile(&source, gpu, Some(LaunchShape::default())).report[0];
        assert!((40..=42).contains(&peak(function)), "{gpu}: {}", peak(function));
        assert_eq!(function.pressure.last().unwrap().0, [0, 0], "{gpu}");
    }
}

#[test]
fn a_value_is_live_all_through_a_loop_that_it_outlasts() {
    let source = "define ptx_kernel void @k(ptr addrspace(1) %p) {
entry:
  %kept = load volatile i64, ptr addrspace(1) %p
  br label %wait
wait:
  %flag = load volatile i32, ptr addrspace(1) %p
  %is.set = icmp ne i32 %flag, 0
  br i1 %is.set, label %done, label %wait
done:
  store volatile i64 %kept, ptr addrspace(1) %p
  ret void
}";
    let function = &compile(source, "sm_90", Some(LaunchShape::default())).report[0];
    let live: Vec<[u32; 2]> = function.pressure.iter().map(|&(live, _)| live).collect();
    assert_eq!(live, [[2, 0], [4, 0], [4, 0], [5, 0], [4, 1], [4, 0], [0, 0]]);

    let function =
        &compile(&source.replace("ptx_kernel", "amdgpu_kernel"), "gfx942", Some(LaunchShape::default())).report[0];
    let in_loop = function.pressure.iter().filter(|(_, line)| line.is_some_and(|line| (5..=7).contains(&line)));
    assert!(in_loop.map(|(live, _)| live[0]).min().unwrap() >= 2);
}

#[test]
fn assembly_leads_to_its_line_of_ir() {
    for (gpu, source) in [("gfx942", for_amd(&holding(2, ""))), ("sm_90", for_nvidia(&holding(2, "")))] {
        let source = format!("\u{feff}; two words\n{source}").replace('\n', "\r\n");
        let function = &compile(&source, gpu, Some(LaunchShape::default())).report[0];
        let stores = function.assembly.iter().filter(|(text, _)| text.contains("store") || text.contains("\tst."));
        let lines: Vec<_> =
            stores.map(|(_, line)| &function.ir[line.unwrap()]).map(|it| (it.number, &*it.text)).collect();
        let store = |index| format!("  store volatile i32 %v{index}, ptr addrspace(1) %p");
        assert_eq!(lines, [(5, &*store(0)), (6, &*store(1))], "{gpu}");
        assert_eq!((function.ir.len(), &*function.ir[6].text), (7, "}"));
    }
}

#[test]
fn occupancy_names_what_limits_it() {
    use Limit::*;
    let bound = "\"amdgpu-flat-work-group-size\"=\"1,256\"";
    let (idle, busy) = (for_amd(&holding(1, "")), for_amd(&holding(130, bound)));
    let ptx = for_nvidia(&holding(1, ""));
    for (source, gpu, threads, shared_bytes, waves, limits) in [
        (&idle, "gfx942", 256, 0, (32, 32), &[][..]),
        // 512 registers hold three waves of 136, on each of four SIMDs.
        (&busy, "gfx942", 1024, 0, (12, 32), &[VectorRegisters]),
        (&idle, "gfx942", 256, 16 << 10, (16, 32), &[SharedMemory]),
        (&idle, "gfx942", 256, (16 << 10) + 1, (12, 32), &[SharedMemory]),
        (&idle, "gfx942", 256, (64 << 10) + 1, (0, 32), &[SharedMemory]),
        (&idle, "gfx900", 128, 0, (32, 40), &[GroupSize]),
        (&idle, "gfx1100", 256, 64 << 10, (16, 64), &[SharedMemory]),
        (&ptx, "sm_90", 32, 0, (32, 64), &[GroupSize]),
        (&ptx, "sm_86", 1024, 0, (32, 48), &[GroupSize]),
        // With the kibibyte that the system keeps, four of these fill the 228 exactly.
        (&ptx, "sm_90", 128, 56 << 10, (16, 64), &[SharedMemory]),
        (&ptx, "sm_90", 128, (56 << 10) + 1, (12, 64), &[SharedMemory]),
    ] {
        let (_, it) = kernel(source, gpu, Some(threads), shared_bytes);
        assert_eq!(((it.waves, it.most_waves), &it.limits[..]), (waves, limits), "{gpu} {threads} {shared_bytes}");
    }
    assert!(kernel(&idle, "gfx942", None, 0).1.assumes_threads && !kernel(&busy, "gfx942", None, 0).1.assumes_threads);
}

#[test]
fn a_required_block_size_overrides_the_launchs() {
    let amd = for_amd(&holding(1, "!reqd_work_group_size !0")) + "!0 = !{i32 64, i32 2, i32 1}";
    for (gpu, source) in [("gfx942", amd), ("sm_90", for_nvidia(&holding(1, "\"nvvm.reqntid\"=\"64,2\"")))] {
        for threads in [None, Some(32), Some(512)] {
            let (_, it) = kernel(&source, gpu, threads, 0);
            assert_eq!((it.threads, it.assumes_threads), (128, false), "{gpu} {threads:?}");
        }
    }
}

#[test]
fn a_ptx_kernel_has_the_memory_of_what_it_calls() {
    let source = "@tile = addrspace(3) global [100 x i32] undef
@unused = addrspace(3) global [999 x i32] undef
@rest = external addrspace(3) global [0 x i8]
define void @inner(i32 %n) {
  %stack = alloca [16 x i32]
  %at = getelementptr i32, ptr %stack, i32 %n
  store volatile i32 1, ptr %at
  store i32 1, ptr addrspace(3) @tile
  ; more
  ret void
}
define ptx_kernel void @k(i32 %n) \"nvvm.maxntid\"=\"16,4\" {
  call void @inner(i32 %n)
  call void @inner(i32 0)
  ret void
}";
    let (costs, occupancy) = kernel(source, "sm_90", None, 0);
    assert_eq!((costs.registers, costs.scratch_bytes, costs.shared_bytes, occupancy.threads), (None, 64, 400, 64));
    assert!(!costs.has_dynamic_scratch && !costs.has_dynamic_shared);
    let more = source.replace("; more", "store i8 1, ptr addrspace(3) @rest\n  call void @inner(i32 1)");
    let (costs, _) = kernel(&more, "sm_90", None, 0);
    assert!(costs.has_dynamic_scratch && costs.has_dynamic_shared);
}
