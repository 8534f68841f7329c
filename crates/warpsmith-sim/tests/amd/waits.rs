//! Each kind of result raises its alarm under the weakest wait that is too weak, and not under the next one.

use warpsmith_sim::FaultKind::MissingWait;

use crate::kernel::{GPUS, Kernel};

/// After `issue`, `usage` takes `s_waitcnt counter(count)`.
fn takes(gpus: &[&str], issue: &str, usage: &str, counter: &str, count: u8) {
    for gpu in gpus {
        let kernel = |wait: String| Kernel::new(gpu, &format!("{issue}; {wait}; {usage}"));
        kernel(format!("s_waitcnt {counter}({count})")).assert_passes();
        for weaker in [String::new(), format!("s_waitcnt {counter}({})", count + 1)] {
            kernel(weaker).assert_faults(MissingWait, &format!("{counter}({count})"));
        }
    }
}

const LOAD: &str = "buffer_load_dword v1, v63, s[4:7], 0 offen";
const OTHER_LOAD: &str = "buffer_load_dword v2, v63, s[4:7], 0 offen";
const STORE: &str = "buffer_store_dword v3, v63, s[4:7], 0 offen";
const LDS: &str = "ds_read_b32 v1, v63";
const SCALAR: &str = "s_load_dword s8, s[4:5], 0";
const READ: &str = "v_mov_b32 v9, v1";

#[test]
fn loads_finish_in_order() {
    takes(&GPUS, LOAD, READ, "vmcnt", 0);
    takes(&GPUS, &format!("{LOAD}; {OTHER_LOAD}; {OTHER_LOAD}"), READ, "vmcnt", 2);
    takes(&GPUS, &format!("{LDS}; ds_write_b32 v63, v0"), READ, "lgkmcnt", 1);
    takes(&GPUS, LOAD, "ds_write_b32 v63, v1", "vmcnt", 0);
    takes(&GPUS[..3], "buffer_atomic_add v1, v63, s[4:7], 0 offen glc", READ, "vmcnt", 0);
    takes(&GPUS[2..], "ds_bpermute_b32 v1, v63, v0", READ, "lgkmcnt", 0);
}

#[test]
fn stores_count_with_loads_until_they_have_a_counter() {
    takes(&GPUS[..4], &format!("{LOAD}; {STORE}"), READ, "vmcnt", 1);
    takes(&GPUS[4..], &format!("{LOAD}; {STORE}"), READ, "vmcnt", 0);
}

#[test]
fn scalar_loads_finish_in_any_order() {
    takes(&GPUS, &format!("{SCALAR}; s_load_dword s9, s[4:5], 0; {LDS}"), "s_mov_b32 s10, s8", "lgkmcnt", 0);
    takes(&GPUS, &format!("{LDS}; {SCALAR}"), READ, "lgkmcnt", 0);
    takes(&GPUS, SCALAR, SCALAR, "lgkmcnt", 0);
}

#[test]
fn a_pending_result_must_not_be_overwritten_out_of_order() {
    takes(&GPUS, LOAD, "v_mov_b32 v1, 0", "vmcnt", 0);
    takes(&GPUS, LOAD, LDS, "vmcnt", 0);
    GPUS.iter().for_each(|gpu| Kernel::new(gpu, &format!("{LOAD}; {LOAD}")).assert_passes());
}

#[test]
fn a_flat_load_needs_the_counter_of_the_memory_that_it_reaches() {
    let load = |low: &str, high: &str| format!("v_mov_b32 v4, {low}; v_mov_b32 v5, {high}; flat_load_dword v1, v[4:5]");
    takes(&GPUS[1..], &load("s4", "s5"), READ, "vmcnt", 0);
    let from_lds = format!("s_mov_b64 s[8:9], src_shared_base; {}", load("0", "s9"));
    takes(&GPUS[3..], &from_lds, READ, "lgkmcnt", 0);
    // It leaves the other counter early, and so proves nothing about the loads before it.
    takes(&GPUS[3..4], &format!("{OTHER_LOAD}; {from_lds}"), "v_mov_b32 v9, v2", "vmcnt", 0);
}

#[test]
fn gfx6_reads_the_data_of_a_store_late() {
    takes(&GPUS[..1], &format!("{STORE}; buffer_store_dword v0, off, s[4:7], 0"), "v_mov_b32 v3, 0", "expcnt", 1);
    Kernel::new("gfx600", &format!("{STORE}; v_mov_b32 v9, v3")).assert_passes();
    Kernel::new("gfx701", &format!("{STORE}; v_mov_b32 v3, 0")).assert_passes();
}

#[test]
fn gfx9_and_gfx10_count_as_their_successors_do() {
    takes(&["gfx900"], &format!("{LOAD}; {}", [OTHER_LOAD; 20].join(";")), READ, "vmcnt", 20);
    takes(&["gfx90a"], &format!("{LOAD}; {STORE}"), READ, "vmcnt", 1);
    takes(&["gfx1030"], &format!("{LOAD}; {STORE}"), READ, "vmcnt", 0);
    takes(&["gfx1100"], "s_sendmsg_rtn_b64 s[8:9], sendmsg(MSG_RTN_GET_REALTIME)", "v_mov_b32 v1, s9", "lgkmcnt", 0);
}

#[test]
fn gfx12_has_a_wait_for_each_counter() {
    let (load, other_load) = ("global_load_b32 v1, v63, s[4:5]", "global_load_b32 v2, v63, s[4:5]");
    let cases = [
        (format!("{load}; {other_load}"), READ, "s_wait_loadcnt 1", "s_wait_loadcnt 2; s_wait_storecnt_dscnt 0"),
        (format!("{load}; global_inv"), READ, "s_wait_loadcnt_dscnt 0x13f", "s_wait_loadcnt_dscnt 0x200"),
        (format!("{LDS}; {SCALAR}; ds_write_b32 v63, v0"), READ, "s_wait_dscnt 1", "s_wait_dscnt 2; s_wait_kmcnt 0"),
        (SCALAR.to_owned(), "s_mov_b32 s10, s8", "s_wait_kmcnt 0", "s_wait_kmcnt 1; s_wait_dscnt 0"),
        (load.to_owned(), load, "s_wait_loadcnt 0", ""),
    ];
    for (issue, usage, enough, too_weak) in cases {
        Kernel::new("gfx1201", &format!("{issue}; {enough}; {usage}")).assert_passes();
        Kernel::new("gfx1201", &format!("{issue}; {too_weak}; {usage}")).assert_faults(MissingWait, "s_wait_");
    }
}

#[test]
fn a_load_to_lds_is_pending_in_the_bytes_that_it_fills() {
    let gpus = ["gfx900", "gfx950", "gfx1030"];
    let fill = format!("s_mov_b32 m0, 0; s_nop 0; buffer_load_dword v63, s[4:7], 0 offen lds; {OTHER_LOAD}");
    takes(&gpus, &fill, LDS, "vmcnt", 1);
    takes(&gpus, &fill, "ds_write_b8 v63, v0 offset:127", "vmcnt", 1);
    gpus.iter().for_each(|gpu| Kernel::new(gpu, &format!("{fill}; {LDS} offset:256")).assert_passes());
}
