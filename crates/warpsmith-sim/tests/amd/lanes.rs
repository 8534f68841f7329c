//! Values that move between lanes. Each lane starts with its own number.

use crate::kernel::Kernel;

const KEPT: u32 = 99;

fn moved(gpu: &str, text: &str) -> Vec<u32> {
    Kernel::new(gpu, &format!("v_mov_b32 v1, {KEPT}; s_nop 1; {text}")).results()
}

#[test]
fn dpp_leaves_out_lanes_without_a_source_unless_told_to_read_zero() {
    assert_eq!(moved("gfx803", "v_mov_b32 v1, v0 row_shr:2")[15..19], [13, KEPT, KEPT, 16]);
    assert_eq!(moved("gfx803", "v_mov_b32 v1, v0 row_shl:1 bound_ctrl:1")[14..17], [15, 0, 17]);
    assert_eq!(moved("gfx942", "v_mov_b32 v1, v0 row_bcast:15 row_mask:0xa")[31..33], [15, KEPT]);
    assert_eq!(moved("gfx942", "v_mov_b32 v1, v0 quad_perm:[3,3,0,1] bank_mask:2")[3..9], [KEPT, 7, 7, 4, 5, KEPT]);
    assert_eq!(moved("gfx1100", "v_mov_b32 v1, v0 row_xmask:5")[16..18], [21, 20]);
    assert_eq!(moved("gfx1100", "v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]")[8..10], [15, 14]);
}

#[test]
fn inactive_lanes_are_no_source() {
    let masked =
        |text: &str| moved("gfx1100", &format!("s_mov_b32 exec_lo, 0xfffffffd; {text}; s_mov_b32 exec_lo, -1"));
    assert_eq!(masked("v_mov_b32 v1, v0 row_shr:1")[1..4], [KEPT, KEPT, 2]);
    assert_eq!(masked("v_mov_b32 v1, v0 row_shr:1 fi:1")[1..4], [KEPT, 1, 2]);
    assert_eq!(masked("ds_bpermute_b32 v1, v63, v0 offset:4")[..3], [0, KEPT, 3]);
}

#[test]
fn permutations() {
    assert_eq!(moved("gfx1100", "v_permlanex16_b32 v1, v0, 0x21, 0")[..3], [17, 18, 16]);
    assert_eq!(moved("gfx803", "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,16)")[32..34], [48, 49]);
    assert_eq!(moved("gfx803", "ds_permute_b32 v1, v63, v0 offset:4")[..2], [63, 0]);
    assert_eq!(moved("gfx701", "v_readlane_b32 s8, v0, 41; v_writelane_b32 v1, s8, 1")[..3], [KEPT, 41, KEPT]);
    let wide = Kernel::new("gfx1100", "v_permlane64_b32 v1, v0").wave64().results();
    assert_eq!((wide[0], wide[33]), (32, 1));
}

#[test]
fn newer_permutations() {
    let swapped = |text: &str| moved("gfx950", &format!("v_mov_b32 v2, v0; s_nop 1; {text}"));
    assert_eq!(swapped("v_permlane16_swap_b32 v1, v2")[47..49], [KEPT, 32]);
    assert_eq!(swapped("v_permlane32_swap_b32 v2, v1")[31..33], [63, KEPT]);
    assert_eq!(moved("gfx1201", "v_xor_b32 v2, 3, v0; v_permlanex16_var_b32 v1, v0, v2")[..2], [19, 18]);
    let across = |gpu| Kernel::new(gpu, "ds_bpermute_b32 v1, v63, v0 offset:128").wave64().results()[1];
    assert_eq!((across("gfx1100"), across("gfx1201")), (1, 33));
}
