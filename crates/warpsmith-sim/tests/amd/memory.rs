//! Buffers, LDS, scratch memory and barriers.

use warpsmith_amdisa::UserSgprs;
use warpsmith_sim::FaultKind::{Forbidden, Misaligned, OutOfBounds};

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
