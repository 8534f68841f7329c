//! Results that follow from the instruction set's definitions, for what compiled kernels seldom reach.

use warpsmith_amdisa::{Class, Flags, Gpu, Inst, Opcode, Operand, Param, Type, Unit, print};

use crate::kernel::Kernel;

fn first(gpu: &str, text: &str) -> u32 {
    Kernel::new(gpu, text).results()[0]
}

#[test]
fn modifiers_select_and_place_parts() {
    let start = "v_mov_b32 v1, 0x11223344; v_mov_b32 v2, 0x80ff4000";
    let cases = [
        (
            "gfx803",
            "v_mov_b32_sdwa v1, sext(v2) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3",
            0xff80_3344,
        ),
        ("gfx803", "v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2", 0xffff_ff00),
        ("gfx942", "v_add_f16 v1, v2, v2", 0x0000_4400),
        ("gfx942", "v_fma_f16 v1, v2, v2, -|v2|", 0x1122_4000),
        ("gfx1100", "v_add_f16 v1.h, v2.l, 1.0", 0x4200_3344),
        ("gfx1100", "v_pk_add_u16 v1, v1, v2 op_sel:[1,0] op_sel_hi:[0,0]", 0x7344_5122),
        ("gfx1100", "v_fma_mixhi_f16 v1, v2, 4.0, -1.0 op_sel_hi:[1,0,0]", 0x4700_3344),
        ("gfx1100", "v_sub_nc_u32 v1, v1, v2 clamp", 0),
        ("gfx1100", "v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2", 0x80ff_4000),
        ("gfx1100", "v_dot4_i32_iu8 v1, v2, 0x01010101, 0 neg_lo:[1,0,0]", -65i32 as u32),
        ("gfx942", "s_mov_b32 s8, 0x0d0c0904; v_perm_b32 v1, v1, v2, s8", 0xff00_ff44),
        (
            "gfx942",
            "s_mov_b32 s8, 1; s_set_gpr_idx_on s8, gpr_idx(SRC0); v_mov_b32 v1, v1; s_set_gpr_idx_off",
            0x80ff_4000,
        ),
    ];
    for (gpu, text, expected) in cases {
        assert_eq!(first(gpu, &format!("{start}; {text}")), expected, "{gpu}: {text}");
    }
}

#[test]
fn instructions_of_the_newer_gpus() {
    let start = "v_mov_b32 v1, 0x11223344; v_mov_b32 v2, 0x7f380140; s_mov_b32 s8, 2.0; s_mov_b32 s9, 0x7fa00000";
    let cases = [
        ("gfx900", "v_mad_mix_f32 v1, v2, 1.0, 1 op_sel_hi:[1,0,0]", 0x37a0_0000),
        ("gfx900", "v_msad_u8 v1, v1, 64, 1", 5),
        ("gfx900", "v_mqsad_pk_u16_u8 v[4:5], v[1:2], 64, 0; v_mov_b32 v1, v5", 0x002f_001e),
        ("gfx900", "v_cubeid_f32 v1, 1.0, -2.0, 0.5", 3f32.to_bits()),
        ("gfx900", "v_cubesc_f32 v1, 4.0, -2.0, 0.5", (-0.5f32).to_bits()),
        ("gfx950", "v_bitop3_b32 v1, v1, v2, 0 bitop3:0x30", 0x0002_3204),
        ("gfx950", "v_cvt_pk_bf16_f32 v1, v1, 1.0", 0x3f80_1122),
        ("gfx950", "v_maximum3_f32 v1, 1.0, s9, 2.0", 0x7fff_ffff),
        ("gfx1201", "v_max_num_f32 v1, 1.0, s9", 1f32.to_bits()),
        ("gfx1150", "s_fmamk_f32 s8, s8, 3.0, 0.5; v_mov_b32 v1, s8", 6.5f32.to_bits()),
        ("gfx1150", "s_cmp_nlt_f32 s9, s8; s_cselect_b32 s8, 1, 0; v_mov_b32 v1, s8", 1),
        ("gfx1201", "v_s_rcp_f32 s10, -s8; v_mov_b32 v1, s10", (-0.5f32).to_bits()),
        ("gfx1201", "s_mul_u64 s[8:9], s[8:9], 4; v_mov_b32 v1, s9", 0xfe80_0001),
        ("gfx1201", "s_load_i8 s8, s[4:5], 4; s_wait_kmcnt 0; v_mov_b32 v1, s8", -23i32 as u32),
        ("gfx1201", "v_dot4_f32_fp8_bf8 v1, 64, 64, 0.5", 4.5f32.to_bits()),
    ];
    for (gpu, text, expected) in cases {
        assert_eq!(first(gpu, &format!("{start}; {text}")), expected, "{gpu}: {text}");
    }
}

#[test]
fn narrow_floats_have_each_gpus_format() {
    let start = "v_mov_b32 v1, 0x11223344; v_mov_b32 v2, 0x7e388040; v_mov_b32 v3, 17.0; v_mov_b32 v4, 500.0";
    let cases = [
        ("gfx942", "v_cvt_f32_fp8 v1, v2", 1f32.to_bits()),
        ("gfx950", "v_cvt_f32_fp8 v1, v2", 2f32.to_bits()),
        ("gfx942", "v_cvt_f32_bf8_sdwa v1, v2 src0_sel:BYTE_1", 0x7fff_ffff),
        ("gfx1201", "v_cvt_f32_bf8 v1, v2 byte_sel:1", 0x8000_0000),
        ("gfx1201", "v_cvt_f32_fp8 v1, v2 byte_sel:3", 448f32.to_bits()),
        ("gfx942", "v_cvt_pk_fp8_f32 v1, v3, v4", 0x1122_8060),
        ("gfx950", "v_cvt_pk_fp8_f32 v1, -v3, v4 op_sel:[0,0,1]", 0x7fd8_3344),
        ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v1, v3, v4, 4.0 op_sel:[0,0,1,0]", 0x1122_7644),
        ("gfx950", "v_cvt_scalef32_pk_f16_fp4 v1, v2, 0.5 op_sel:[0,1,0]", 0x3a00_8000),
    ];
    for (gpu, text, expected) in cases {
        assert_eq!(first(gpu, &format!("{start}; {text}")), expected, "{gpu}: {text}");
    }
}

#[test]
fn the_mode_register_decides_denormals_and_rounding() {
    assert_eq!(first("gfx1100", "v_add_f32 v1, 1, 1"), 2);
    assert_eq!(first("gfx1100", "s_denorm_mode 12; v_add_f32 v1, 1, 1"), 0);
    assert_eq!(first("gfx1100", "s_round_mode 1; v_add_f32 v1, 1.0, 1"), 1f32.next_up().to_bits());
    assert_eq!(first("gfx803", "v_mad_f32 v1, 1, 1.0, 1"), 0);
}

#[test]
fn the_division_sequence_is_exact_at_the_ends_of_the_range() {
    let values = [1e-45, 3e-41, 1.2e-38, 7e-33, 1e-10, 0.3, 7.0, 1e12, 9e30, 1.1e38, f32::MAX, 0.0, f32::INFINITY];
    for (n, d) in values.into_iter().flat_map(|n| values.map(|d| (n, -d))) {
        let text = format!(
            "v_mov_b32 v10, {}; v_mov_b32 v11, {}; v_div_scale_f32 v2, vcc, v11, v11, v10; v_rcp_f32 v3, v2
             v_div_scale_f32 v4, vcc, v10, v11, v10; v_fma_f32 v5, -v2, v3, 1.0; v_fma_f32 v3, v5, v3, v3
             v_mul_f32 v5, v4, v3; v_fma_f32 v6, -v2, v5, v4; v_fma_f32 v5, v6, v3, v5; v_fma_f32 v2, -v2, v5, v4
             v_div_fmas_f32 v2, v2, v3, v5; v_div_fixup_f32 v1, v2, v11, v10",
            n.to_bits(),
            d.to_bits()
        );
        let quotient = f32::from_bits(Kernel::new("gfx803", &text).with(|k| k.threads = 1).results()[0]);
        assert!(
            quotient.to_bits() == (n / d).to_bits() || quotient.is_nan() && (n / d).is_nan(),
            "{n:e} / {d:e}: {quotient:e}"
        );
    }
}

#[test]
fn matrix_products_put_each_sum_in_its_lane() {
    // Every element of A is its lane's row number, and every element of B is one.
    let rows = |mask: u32| format!("v_and_b32 v2, {mask}, v0; v_cvt_f32_u32 v2, v2; v_mov_b32 v3, 1.0; s_nop 1");
    let mfma =
        format!("{}; v_mfma_f32_32x32x2_f32 v[16:31], v2, v3, 0; s_nop 15; s_nop 15; v_cvt_u32_f32 v1, v21", rows(31));
    let sums = Kernel::new("gfx942", &mfma).results();
    assert_eq!((sums[0], sums[63]), (2 * 9, 2 * 13));
    let bytes: String = (8..12).map(|n| format!("v_and_b32 v{n}, 15, v0; v_mov_b32 v{}, 0x01010101;", n + 4)).collect();
    let wmma = format!("{bytes} v_wmma_i32_16x16x16_iu8 v[16:23], v[8:11], v[12:15], 0; v_mov_b32 v1, v19");
    let sums = Kernel::new("gfx1100", &wmma).results();
    assert_eq!((sums[0], sums[31]), (4 * 6, 4 * 7));
    let wmma = format!("{bytes} v_wmma_i32_16x16x16_iu8 v[16:23], v[8:9], v[12:13], 0; v_mov_b32 v1, v19");
    let sums = Kernel::new("gfx1201", &wmma).results();
    assert_eq!((sums[0], sums[31]), (4 * 3, 4 * 11));
}

/// Guards against a row being added to the table without a meaning here.
#[test]
fn the_arithmetic_that_is_not_simulated_is_known() {
    let mut missing = Vec::new();
    for opcode in Opcode::all().filter(|opcode| matches!(opcode.info().unit, Unit::Scalar | Unit::Vector)) {
        let (info, gpu) =
            (opcode.info(), Gpu::all().filter(|&gpu| opcode.exists(gpu)).find(|gpu| gpu.name != "gfx908").unwrap());
        let operand = |param: &Param| match param.class {
            _ if param.ty == Type::Mask => Operand::VCC,
            class if class.contains(Class::VGPR) => Operand::vgpr(16),
            Class::AGPR => Operand::agpr(0),
            Class::LITERAL => Operand::LITERAL,
            _ => Operand::sgpr(8),
        };
        let [dst, src] = [info.dst, info.src].map(|params| params.iter().map(operand).collect::<Vec<_>>());
        let mut text = Vec::new();
        if !info.has(Flags::EFFECT | Flags::JUMPS | Flags::READS_M0 | Flags::SPARSE | Flags::SCALED)
            && !info.name.contains("_sr_")
        {
            print(gpu, &Inst::new(opcode, &dst, &src), &mut text).unwrap();
            if Kernel::bare(gpu.name, std::str::from_utf8(&text).unwrap()).run().is_err() {
                missing.push(info.name);
            }
        }
    }
    assert_eq!(missing, ["v_mfma_f64_4x4x4_4b_f64"]);
}
