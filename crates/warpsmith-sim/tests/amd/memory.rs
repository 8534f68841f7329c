//! Buffers, LDS, scratch memory and barriers.

use warpsmith_amdisa::UserSgprs;
use warpsmith_sim::FaultKind::{Forbidden, Hazard, Misaligned, OutOfBounds, Undefined};

use crate::kernel::{GPUS, Kernel};

#[test]
fn a_buffer_reads_as_zero_beyond_its_end() {
    for gpu in GPUS {
        let loaded = Kernel::new(gpu, "buffer_load_dword v1, v63, s[4:7], 0 offen offset:1016").results();
        assert_eq!(loaded[..3], [1254, 1255, 0]);
    }
}

#[test]
fn global_memory_has_bounds_and_constants_are_constant() {
    Kernel::new("gfx942", "global_load_dword v1, v63, s[4:5] offset:768").assert_passes();
    Kernel::new("gfx942", "global_load_dword v1, v63, s[4:5] offset:772").assert_faults(OutOfBounds, "argument 0");
    Kernel::new("gfx942", "global_store_dword v63, v1, s[0:1]").assert_faults(Forbidden, "parameter");
}

#[test]
fn old_gpus_check_lds_against_m0_and_alignment() {
    Kernel::new("gfx803", "s_movk_i32 m0, 252; ds_read_b32 v1, v63").assert_faults(OutOfBounds, "m0");
    Kernel::new("gfx803", "ds_read_b64 v[2:3], v63").assert_faults(Misaligned, "offset 4");
    Kernel::new("gfx942", "s_mov_b32 m0, 0; ds_read_b64 v[2:3], v63").assert_passes();
}

#[test]
fn a_barrier_orders_the_waves_of_a_group() {
    let text = "ds_write_b32 v63, v0; s_waitcnt 0; s_barrier; v_xor_b32 v2, 0x100, v63; ds_read_b32 v1, v2";
    for gpu in GPUS {
        let expected: Vec<u32> = (0..128).map(|thread| thread ^ 64).collect();
        assert_eq!(Kernel::new(gpu, text).with(|k| k.threads = 128).results(), expected);
    }
}

#[test]
fn atomics_go_lane_by_lane() {
    let start = "v_mov_b32 v2, 0; v_mov_b32 v3, 2; ds_write_b32 v2, v2";
    assert_eq!(Kernel::new("gfx803", &format!("{start}; ds_inc_rtn_u32 v1, v2, v3")).results()[..5], [0, 1, 2, 0, 1]);
    // The two generations take the expected and the new value in opposite orders.
    for (gpu, swap) in
        [("gfx942", "ds_cmpst_rtn_b32 v1, v2, v2, v3"), ("gfx1100", "ds_cmpstore_rtn_b32 v1, v2, v3, v2")]
    {
        assert_eq!(Kernel::new(gpu, &format!("{start}; {swap}")).results()[..3], [0, 2, 2]);
    }
}

fn with_scratch(kernel: Kernel) -> Kernel {
    kernel.with(|k| (k.descriptor.enables_scratch, k.descriptor.scratch_bytes) = (true, 16))
}

#[test]
fn scratch_is_private_and_ends_where_the_descriptor_says() {
    for gpu in &GPUS[3..] {
        let text = |offset| {
            format!("scratch_store_dword off, v0, off offset:{offset}; scratch_load_dword v1, off, off offset:12")
        };
        assert_eq!(with_scratch(Kernel::new(gpu, &text(12))).results()[..3], [0, 1, 2]);
        with_scratch(Kernel::new(gpu, &text(13))).assert_faults(OutOfBounds, "scratch");
        let negative = Kernel::new(gpu, "v_mov_b32 v2, -4; scratch_load_dword v1, v2, off offset:8");
        with_scratch(negative).assert_faults(OutOfBounds, "negative");
        Kernel::new(gpu, &text(0)).assert_faults(OutOfBounds, "has 0 bytes");
    }
}

#[test]
fn the_scratch_resource_needs_the_waves_offset() {
    let kernel = |wave_offset: &str, offset: u32| {
        let kernel =
            Kernel::bare("gfx803", &format!("buffer_store_dword v0, off, s[0:3], {wave_offset} offset:{offset}"));
        with_scratch(kernel)
            .with(|k| (k.descriptor.user_sgprs, k.descriptor.user_sgpr_count) = (UserSgprs::PRIVATE_SEGMENT_BUFFER, 4))
    };
    kernel("s5", 12).assert_passes();
    kernel("s5", 16).assert_faults(OutOfBounds, "offset 16 of the declared scratch");
    kernel("0", 12).assert_faults(OutOfBounds, "offset -4 of the declared scratch");
}

#[test]
fn a_swizzled_access_may_cross_a_dword_from_gfx9_on() {
    let kernel = |gpu| {
        let text = "v_lshlrev_b32 v1, 8, v0; buffer_store_dword v1, off, s[0:3], s5 offset:3
                    buffer_load_ubyte v2, off, s[0:3], s5 offset:4; s_waitcnt 0
                    v_cmp_ne_u32 vcc, v0, v2; s_cbranch_vccz same; s_trap 2; same:";
        with_scratch(Kernel::bare(gpu, text))
            .with(|k| (k.descriptor.user_sgprs, k.descriptor.user_sgpr_count) = (UserSgprs::PRIVATE_SEGMENT_BUFFER, 4))
    };
    kernel("gfx900").assert_passes();
    kernel("gfx803").assert_faults(Misaligned, "crosses the end of a dword");
}

/// A kernel of a GPU that must set up `flat_scratch`, which it does if `sets_up`.
fn with_flat_scratch(gpu: &str, sets_up: bool, text: &str) -> Kernel {
    let setup = match gpu {
        _ if !sets_up => "",
        "gfx1030" => {
            "s_add_u32 s0, s0, s3; s_addc_u32 s1, s1, 0
                      s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s0; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s1"
        }
        _ => "s_add_u32 flat_scratch_lo, s0, s3; s_addc_u32 flat_scratch_hi, s1, 0",
    };
    let kernel = Kernel::bare(gpu, &format!("{setup}; s_mov_b32 s8, 7; v_mov_b32 v2, 7; {text}"));
    with_scratch(kernel).with(|k| k.descriptor.user_sgprs = UserSgprs::FLAT_SCRATCH_INIT)
}

#[test]
fn scratch_instructions_need_flat_scratch_and_avoid_the_errata() {
    for gpu in ["gfx900", "gfx1030"] {
        with_flat_scratch(gpu, true, "scratch_load_dword v1, v2, off offset:-4").assert_passes();
        with_flat_scratch(gpu, false, "scratch_load_dword v1, v2, off").assert_faults(Undefined, "flat_scratch");
    }
    with_flat_scratch("gfx900", true, "scratch_load_dword v1, off, s8 offset:-4").assert_faults(Hazard, "SGPR");
    with_flat_scratch("gfx1030", true, "scratch_load_dword v1, v2, off offset:-3").assert_faults(Hazard, "multiple");
    let sum = |gpu, vector: i32| {
        with_scratch(Kernel::new(
            gpu,
            &format!("s_mov_b32 s8, 7; v_mov_b32 v2, {vector}; scratch_load_dword v1, v2, s8"),
        ))
    };
    sum("gfx1100", 1).assert_faults(Hazard, "carry");
    sum("gfx1100", 4).assert_passes();
    sum("gfx1201", -3).assert_passes();
}

#[test]
fn the_barrier_of_gfx12_is_signalled_and_then_awaited() {
    let text = |barrier: &str| {
        let text =
            format!("ds_write_b32 v63, v0; s_wait_dscnt 0; {barrier}; v_xor_b32 v2, 0x100, v63; ds_read_b32 v1, v2");
        Kernel::new("gfx1201", &text).with(|k| k.threads = 128)
    };
    let expected: Vec<u32> = (0..128).map(|thread| thread ^ 64).collect();
    assert_eq!(text("s_barrier_signal -1; s_barrier_wait -1").results(), expected);
    text("s_barrier_wait -1").assert_faults(Hazard, "in turn");
    let first = "s_barrier_signal_isfirst -1; s_cselect_b32 s8, 1, 0; s_barrier_wait -1; v_mov_b32 v1, s8";
    assert_eq!(Kernel::new("gfx1201", first).with(|k| k.threads = 128).results().iter().sum::<u32>(), 32);
}

#[test]
fn loads_to_lds_give_each_lane_its_place() {
    let loaded = |gpu, load: &str| {
        Kernel::new(gpu, &format!("s_mov_b32 m0, 0; s_nop 0; {load}; s_waitcnt 0; ds_read_b32 v1, v63")).results()
    };
    assert_eq!(loaded("gfx900", "global_load_ubyte v63, s[4:5] offset:4 lds")[1..3], [1001 % 256, 1002 % 256]);
    assert_eq!(loaded("gfx950", "global_load_lds_dwordx4 v63, s[4:5]")[3..6], [1003, 1001, 1002]);
}

#[test]
fn counters_in_lds_move_by_the_active_lanes() {
    let text =
        "v_mov_b32 v2, 100; ds_write_b32 v63, v2; s_mov_b32 m0, 4; ds_consume v1 offset:4; ds_append v1 offset:4";
    assert_eq!(Kernel::new("gfx900", text).results()[5], 36);
}

#[test]
fn the_offsets_of_a_scalar_load_may_not_sum_below_zero() {
    for gpu in ["gfx900", "gfx1100", "gfx1201"] {
        let load = |offset| {
            let text = format!("s_add_u32 s4, s4, 16; s_mov_b32 s9, {offset}; s_load_dword s8, s[4:5], s9 offset:-8");
            Kernel::new(gpu, &text)
        };
        load(8).assert_passes();
        load(4).assert_faults(Undefined, "negative sum");
    }
}
