//! Each hazard raises its alarm at the last distance that needs a remedy, and not at the first that does not.

use warpsmith_sim::FaultKind::Hazard;

use crate::kernel::Kernel;

/// `first` and `second` need exactly `needed` wait states between them, from no-ops or from other instructions.
fn needs(gpus: &[&str], first: &str, second: &str, needed: usize) {
    for gpu in gpus {
        let apart = |filler: String| Kernel::new(gpu, &format!("s_mov_b32 s8, 0; {first}; {filler}; {second}"));
        apart("s_mov_b32 s30, 0;".repeat(needed)).assert_passes();
        if needed > 0 {
            apart("s_mov_b32 s30, 0;".repeat(needed - 1)).assert_faults(Hazard, &format!("takes {needed} wait"));
        }
        if (2..8).contains(&needed) {
            apart(format!("s_nop {}", needed - 1)).assert_passes();
            apart(format!("s_nop {}", needed - 2)).assert_faults(Hazard, "wait states");
        }
    }
}

const GCN: [&str; 4] = ["gfx600", "gfx701", "gfx803", "gfx942"];
const CDNA: &[&str] = &["gfx942"];
const WRITE_SGPR: &str = "v_readfirstlane_b32 s8, v0";
const WRITE_VCC: &str = "v_cmp_eq_u32 vcc, v0, v0";
const WRITE_EXEC: &str = "v_cmpx_eq_u32 vcc, v0, v0";

#[test]
fn hardware_registers() {
    let set = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3";
    needs(&GCN, set, "s_getreg_b32 s9, hwreg(HW_REG_MODE)", 2);
    needs(&GCN[..2], set, set, 1);
    needs(&GCN[2..], set, set, 2);
}

#[test]
fn scalar_results_of_vector_instructions() {
    needs(&GCN[2..], WRITE_SGPR, "buffer_load_dword v1, off, s[4:7], s8", 5);
    needs(&GCN[..1], WRITE_SGPR, "s_load_dword s9, s[4:5], s8", 4);
    needs(&GCN[1..], WRITE_SGPR, "s_load_dword s9, s[4:5], s8", 0);
    needs(&GCN[..1], "s_mov_b32 s6, 64", "s_buffer_load_dword s9, s[4:7], 0", 4);
    needs(&GCN, WRITE_SGPR, "v_readlane_b32 s9, v0, s8", 4);
    needs(&GCN, WRITE_SGPR, "v_writelane_b32 v1, 0, s8", 4);
    needs(&GCN, WRITE_VCC, "v_div_fmas_f32 v1, v2, v3, v4", 4);
    needs(&GCN, WRITE_VCC, "v_mov_b32 v1, vccz", 5);
    needs(CDNA, WRITE_SGPR, "v_mov_b32 v1, s8", 2);
    needs(CDNA, WRITE_VCC, "v_cndmask_b32 v1, v2, v3, vcc", 2);
    needs(&GCN[..3], WRITE_VCC, "v_cndmask_b32 v1, v2, v3, vcc", 0);
    needs(CDNA, WRITE_EXEC, "v_readlane_b32 s9, v0, 0", 4);
}

#[test]
fn data_of_wide_stores() {
    let (store, overwrite) = ("buffer_store_dwordx4 v[4:7], off, s[4:7], 0", "v_mov_b32 v7, 0");
    needs(&GCN[1..3], store, overwrite, 1);
    needs(CDNA, store, overwrite, 2);
    needs(&GCN[1..], "buffer_store_dwordx4 v[4:7], off, s[4:7], s8", overwrite, 0);
    needs(&GCN[1..], "buffer_store_dwordx2 v[6:7], off, s[4:7], 0", overwrite, 0);
}

#[test]
fn lanes_and_m0() {
    needs(&GCN[2..], "v_mov_b32 v2, 0", "v_mov_b32 v1, v2 row_shr:1", 2);
    needs(&GCN[2..], WRITE_EXEC, "v_mov_b32 v1, v2 row_shr:1", 5);
    needs(CDNA, "v_mov_b32 v2, 0", "v_readfirstlane_b32 s9, v2", 1);
    needs(&["gfx900", "gfx942"], "s_mov_b32 m0, 1", "s_movrels_b32 s9, s10", 1);
    needs(&["gfx803"], "s_mov_b32 m0, 1", "s_movrels_b32 s9, s10", 0);
    needs(&["gfx803", "gfx90a"], "s_mov_b32 m0, 1", "s_ttracedata", 1);
    needs(&["gfx900", "gfx950"], "s_mov_b32 m0, 0", "buffer_load_dword v63, s[4:7], 0 offen lds", 1);
    needs(&["gfx950"], "v_mov_b32 v2, 0", "v_permlane32_swap_b32 v1, v2", 2);
    needs(&["gfx950"], WRITE_EXEC, "v_permlane16_swap_b32 v1, v2", 4);
}

#[test]
fn forwarding_on_cdna() {
    let add = "v_add_f32 v1, v2, v2";
    needs(CDNA, "v_exp_f32 v2, v0", add, 1);
    needs(CDNA, "v_exp_f32 v2, v0", "v_log_f32 v1, v2", 0);
    needs(CDNA, "v_mov_b32_sdwa v2, v0 dst_sel:WORD_1", add, 1);
    needs(CDNA, "v_fma_f16 v2, v0, v0, v0 op_sel:[0,0,0,1]", add, 1);
    needs(CDNA, "v_mov_b32_sdwa v2, v0 dst_sel:WORD_1", "v_mov_b32 v2, 0", 1);
    needs(&["gfx950"], "v_cvt_scalef32_pk_fp4_f32 v2, v0, v0, v0", add, 1);
    needs(&["gfx90a"], "v_exp_f32 v2, v0", add, 0);
    let dot = "v_dot4_i32_i8 v2, v0, v0, v2";
    needs(&["gfx90a", "gfx942"], dot, add, 3);
    needs(&["gfx908"], dot, add, 0);
    needs(CDNA, dot, "v_mov_b32 v2, 0", 3);
    needs(CDNA, dot, "v_dot4_i32_i8 v3, v2, v0, 0", 3);
    needs(CDNA, dot, dot, 0);
}

#[test]
fn matrix_products_on_cdna() {
    let dense = "v_mfma_f32_32x32x8_f16 v[16:31], v[2:3], v[4:5], v[32:47]";
    let single = "v_mfma_f32_16x16x4_f32 v[16:19], v2, v4, v[32:35]";
    let double = "v_mfma_f64_16x16x4_f64 v[16:23], v[2:3], v[4:5], v[32:39]";
    let small = "v_mfma_f32_4x4x4_16b_f16 v[16:19], v[2:3], v[4:5], v[16:19]";
    needs(CDNA, "v_mov_b32 v2, 0", dense, 2);
    needs(CDNA, WRITE_EXEC, dense, 4);
    for (product, overlap, by_alu, by_store) in
        [(dense, 9, 11, 11), (single, 8, 10, 10), (double, 9, 11, 18), (small, 3, 5, 5)]
    {
        needs(CDNA, product, "v_mfma_f32_16x16x4_f32 v[48:51], v2, v4, v[14:17]", overlap);
        needs(CDNA, product, "v_mfma_f32_16x16x4_f32 v[48:51], v16, v4, 0", by_alu);
        needs(CDNA, product, "v_mov_b32 v1, v17", by_alu);
        needs(CDNA, product, "v_mov_b32 v17, 0", by_alu);
        needs(CDNA, product, "ds_write_b32 v63, v17", by_store);
    }
    needs(CDNA, dense, "v_mfma_f32_32x32x8_f16 v[16:31], v[2:3], v[4:5], v[16:31]", 0);
    needs(CDNA, small, small, 2);
    needs(CDNA, dense, "v_mov_b32 v33, 0", 7);
}

#[test]
fn matrix_products_on_the_first_cdna() {
    let needs = |first: &str, second: &str, needed| needs(&["gfx908"], first, second, needed);
    let product = "v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], a[8:11]";
    let (write, read) = ("v_accvgpr_write_b32 a8, v2", "v_accvgpr_read_b32 v1, a8");
    needs("v_mov_b32 v2, 0", product, 2);
    needs("v_mov_b32 v2, 0", write, 2);
    needs(WRITE_EXEC, write, 4);
    needs(product, "v_accvgpr_read_b32 v1, a1", 10);
    needs(product, "v_accvgpr_write_b32 a1, 0", 7);
    needs(product, write, 5);
    needs(product, "v_mfma_f32_4x4x1_16b_f32 a[16:19], a0, v2, a[16:19]", 4);
    needs(product, "v_mfma_f32_4x4x1_16b_f32 a[16:19], v2, v2, a[2:5]", 2);
    needs(product, "v_mfma_f32_4x4x1_16b_f32 a[16:19], v2, v2, a[0:3]", 0);
    needs(write, product, 1);
    needs(write, "v_mfma_f32_4x4x1_16b_f32 a[16:19], a8, v2, a[16:19]", 3);
    needs(write, read, 3);
    needs(read, "ds_write_b32 v63, v1", 2);
}

#[test]
fn matrix_products_on_the_second_and_fourth_cdna() {
    let dense = "v_mfma_f32_32x32x8_f16 v[16:31], v[2:3], v[4:5], v[32:47]";
    let single = "v_mfma_f32_16x16x4_f32 v[16:19], v2, v4, v[32:35]";
    let double = "v_mfma_f64_16x16x4_f64 v[16:23], v[2:3], v[4:5], v[32:39]";
    let narrow = "v_mfma_f32_16x16x128_f8f6f4 v[16:19], v[4:11], v[4:11], v[32:35]";
    let narrower = "v_mfma_f32_16x16x128_f8f6f4 v[16:19], v[4:7], v[4:7], v[32:35] cbsz:4 blgp:4";
    let cases = [
        ("gfx90a", dense, [16, 17, 19, 19, 19, 15]),
        ("gfx90a", single, [8, 9, 11, 11, 11, 7]),
        ("gfx90a", double, [0, 9, 11, 11, 18, 0]),
        ("gfx950", dense, [10, 10, 12, 12, 12, 7]),
        ("gfx950", single, [0, 8, 10, 10, 10, 0]),
        ("gfx950", double, [0, 17, 19, 11, 18, 0]),
        ("gfx950", narrow, [10, 10, 12, 12, 12, 7]),
        ("gfx950", narrower, [6, 6, 8, 8, 8, 3]),
    ];
    let seconds = [
        "v_mfma_f32_16x16x16_f16 v[48:51], v[2:3], v[4:5], v[14:17]",
        "v_mfma_f64_16x16x4_f64 v[48:55], v[2:3], v[4:5], v[10:17]",
        "v_mov_b32 v1, v17",
        "v_mov_b32 v17, 0",
        "ds_write_b32 v63, v17",
        "v_mov_b32 v33, 0",
    ];
    for (gpu, product, wait_states) in cases {
        seconds.iter().zip(wait_states).for_each(|(second, needed)| needs(&[gpu], product, second, needed));
    }
    needs(&["gfx90a", "gfx942"], double, "v_fma_f64 v[48:49], v[2:3], v[2:3], v[2:3]", 2);
}

#[test]
fn errata_of_gfx90a() {
    let across = |between: &str| {
        let product = "v_mfma_f64_16x16x4_f64 v[16:23], v[2:3], v[4:5], 0";
        Kernel::new("gfx90a", &format!("v_mov_b32 v1, 0; {product}; {between}; ds_write_b32 v63, v1"))
    };
    across("").assert_faults(Hazard, "across");
    across("s_nop 0").assert_passes();
    let shift = |vgprs| Kernel::new("gfx90a", "v_lshlrev_b64 v[2:3], v63, v[2:3]").with(|k| k.descriptor.vgprs = vgprs);
    shift(64).assert_faults(Hazard, "last VGPR");
    shift(72).assert_passes();
}

#[test]
fn the_denormal_mode_after_an_atomic_on_gfx10() {
    let atomic = "global_atomic_max_f32 v63, v0, s[4:5]";
    needs(&["gfx1030"], atomic, "s_denorm_mode 15", 3);
    needs(&["gfx1030"], &format!("{atomic}; v_nop"), "s_denorm_mode 15", 0);
    needs(&["gfx1030"], WRITE_SGPR, "v_readlane_b32 s9, v0, s8", 0);
}

#[test]
fn a_hazard_is_followed_across_a_branch() {
    let text = "v_readfirstlane_b32 s8, v0; s_branch next; s_nop 7; next: v_readlane_b32 s9, v0, s8";
    Kernel::new("gfx803", text).assert_faults(Hazard, "not 1");
}

#[test]
fn replayed_clauses() {
    let loads = |between: &str, gpu| {
        let text = format!("global_load_dword v1, v63, s[4:5]; {between}; global_load_dword v63, v0, s[4:5]");
        Kernel::new(gpu, &text)
    };
    loads("", "gfx942:xnack+").assert_faults(Hazard, "XNACK");
    loads("s_nop 0", "gfx900:xnack+").assert_passes();
    loads("", "gfx942:xnack-").assert_passes();
}

fn rdna(text: &str) -> Kernel {
    Kernel::new("gfx1100", text)
}

fn vector_instructions(count: usize) -> String {
    "v_mov_b32 v40, 0;".repeat(count)
}

#[test]
fn transcendental_results_on_rdna() {
    let apart = |between: &str| rdna(&format!("v_exp_f32 v2, v0; {between}; v_mov_b32 v1, v2"));
    for too_close in [&vector_instructions(5), "v_rcp_f32 v3, v0", "s_nop 15", "s_waitcnt_depctr 0x1fff"] {
        apart(too_close).assert_faults(Hazard, "transcendental");
    }
    for enough in [&vector_instructions(6), "v_rcp_f32 v3, v0; v_rcp_f32 v4, v0", "s_waitcnt_depctr 0xfff"] {
        apart(enough).assert_passes();
    }
    for gpu in ["gfx1030", "gfx1150", "gfx1201"] {
        Kernel::new(gpu, "v_exp_f32 v2, v0; v_mov_b32 v1, v2").assert_passes();
    }
}

#[test]
fn a_wide_multiply_add_must_not_work_in_place_on_gfx1100() {
    let in_place = "v_mad_u64_u32 v[2:3], null, v0, v3, v[4:5]";
    rdna(in_place).assert_faults(Hazard, "overlap");
    rdna("v_mad_u64_u32 v[2:3], null, v0, v0, v[2:3]").assert_passes();
    Kernel::new("gfx1150", in_place).assert_passes();
}

#[test]
fn sgprs_that_the_vector_unit_has_read_on_gfx12() {
    let cases = [
        ("v_mov_b32 v1, s9; s_mov_b32 s8, 0", "s_mov_b32 s10, s8", "depctr_sa_sdst"),
        ("v_mov_b32 v1, s9; s_mov_b32 s8, 0", "v_mov_b32 v1, s8", "depctr_sa_sdst"),
        ("v_mov_b32 v1, s9; v_readfirstlane_b32 s8, v0", "v_mov_b32 v1, s8", "depctr_va_sdst"),
        ("v_cndmask_b32 v1, 0, v0; v_cmp_eq_u32 vcc_lo, 0, v0", "v_cndmask_b32 v1, 0, v0", "depctr_va_vcc"),
    ];
    for (write, read, counter) in cases {
        let apart = |between: &str| Kernel::new("gfx1201", &format!("{write}; {between}; {read}"));
        apart("s_nop 15; s_wait_alu depctr_va_vdst(0); global_load_b32 v9, v63, s[4:5]").assert_faults(Hazard, counter);
        apart(&format!("s_wait_alu {counter}(0)")).assert_passes();
        apart("s_load_b32 s20, s[4:5], 0").assert_passes();
    }
    for safe in [
        "v_mov_b32 v1, s10; s_mov_b32 s8, 0; v_mov_b32 v1, s8",
        "v_mov_b32 v1, s9; v_readfirstlane_b32 s8, v0; s_mov_b32 s10, s8; v_mov_b32 v1, s8",
        "v_mov_b32 v1, s30; s_call_b64 s[30:31], leaf; s_endpgm; leaf:; s_setpc_b64 s[30:31]",
    ] {
        Kernel::new("gfx1201", safe).assert_passes();
    }
}

#[test]
fn neighbours_on_gfx12() {
    let permute = |between: &str| {
        Kernel::new("gfx1201", &format!("v_cmpx_eq_u32 v0, v0; {between}; v_permlane16_var_b32 v1, v0, v0"))
    };
    permute("v_nop").assert_faults(Hazard, "permutation");
    permute("v_mov_b32 v2, v2").assert_passes();
    let product = "v_wmma_f16_16x16x16_f16 v[16:19], v[16:19], v[8:11], v[12:15]";
    Kernel::new("gfx1201", &format!("{product}; {product}")).assert_faults(Hazard, "factor");
    Kernel::new("gfx1201", &format!("{product}; v_nop; {product}")).assert_passes();
}

#[test]
fn neighbours_on_rdna() {
    let permute = |between: &str| rdna(&format!("v_cmpx_eq_u32 v0, v0; {between}; v_permlane16_b32 v1, v0, 0, 0"));
    permute("v_nop").assert_faults(Hazard, "permutation");
    permute("v_mov_b32 v2, v2").assert_passes();
    let product = |factor: &str| format!("v_wmma_f16_16x16x16_f16 v[16:23], {factor}, v[8:15], v[16:23]");
    let chain = |between: &str, factor: &str| rdna(&format!("{}; {between}; {}", product("v[8:15]"), product(factor)));
    chain("s_nop 7", "v[16:23]").assert_faults(Hazard, "factor");
    chain("v_nop", "v[16:23]").assert_passes();
    chain("", "v[8:15]").assert_passes();
}

#[test]
fn partial_forwarding_in_a_wide_wave() {
    let text = |between: usize, after: usize, wait: &str| {
        let (between, after) = (vector_instructions(between), vector_instructions(after));
        format!("v_mov_b32 v2, 0; s_mov_b64 exec, -1; {between} v_mov_b32 v3, 0; {after} {wait}; v_or_b32 v1, v2, v3")
    };
    rdna(&text(2, 4, "")).wave64().assert_faults(Hazard, "another exec");
    for safe in [text(3, 4, ""), text(2, 5, ""), text(0, 0, "s_waitcnt_depctr depctr_va_vdst(0)")] {
        rdna(&safe).wave64().assert_passes();
    }
    rdna(&text(0, 0, "").replace("b64 exec", "b32 exec_lo")).assert_passes();
}

#[test]
fn overwritten_lane_masks_in_a_wide_wave() {
    let kernel = |before: &str, after: &str| {
        rdna(&format!("v_cndmask_b32 v1, 0, 1, s[8:9]; {before}; s_mov_b32 s8, 0; {after}; s_mov_b32 s12, s8")).wave64()
    };
    kernel("v_mov_b32 v2, 0", "s_nop 7").assert_faults(Hazard, "lane mask");
    kernel("", "s_waitcnt_depctr depctr_sa_sdst(0)").assert_passes();
    kernel("v_mov_b32 v2, s20", "").assert_passes();
    kernel("v_cmp_eq_u32 s[20:21], v0, v0", "").assert_passes();
}
