//! Encodings that `llvm-mc` gives, the limits of each GPU, and what the parser says about mistakes.

use warpsmith_amdisa::*;

fn gpu(name: &str) -> Gpu {
    Gpu::named(name).unwrap()
}

#[test]
fn one_opcode_has_each_generations_bytes() {
    let cases: [(&str, &str, &[u32]); 7] = [
        ("tahiti", "s_load_dword s1, s[2:3], 0x9", &[0xc000_8309]),
        ("fiji", "s_load_dword s1, s[2:3], 0x24", &[0xc002_0041, 0x24]),
        ("gfx1100", "s_load_b32 s1, s[2:3], 0x24", &[0xf400_0041, 0xf800_0024]),
        ("gfx942", "s_waitcnt vmcnt(0)", &[0xbf8c_0f70]),
        ("gfx1100", "s_waitcnt vmcnt(0)", &[0xbf89_03f7]),
        ("gfx942", "v_add_f32 v0, v1, s2", &[0xd101_0000, 0x0000_0501]),
        ("gfx942", "1: s_cbranch_scc1 1f\ns_branch 1b\n1:", &[0xbf85_0001, 0xbf82_fffe]),
    ];
    for (name, text, dwords) in cases {
        let bytes: Vec<u8> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
        assert_eq!(assemble(gpu(name), text), Ok(bytes), "{name}: {text}");
    }
}

#[test]
fn the_write_back_that_llc_emits_for_gfx90a_decodes() {
    let decoded = decode(gpu("gfx90a"), &0xe0a0_c000u64.to_le_bytes()).unwrap();
    assert_eq!(decoded.inst, Inst::new(Opcode::BUFFER_WBL2, &[], &[]));
}

#[test]
fn limits_hold_at_their_edges() {
    let cases = [
        ("gfx600", "s_load_dword s0, s[2:3], 255", "s_load_dword s0, s[2:3], 256", "out of range"),
        (
            "gfx942",
            "global_load_dword v0, v[2:3], off offset:-4096",
            "global_load_dword v0, v[2:3], off offset:4096",
            "range",
        ),
        ("gfx803", "v_fma_f32 v0, s1, s1, v0", "v_fma_f32 v0, s1, s2, v0", "constant bus"),
        ("gfx1100", "v_fma_f32 v0, s1, s2, s1", "v_fma_f32 v0, s1, s2, 100", "constant bus"),
        ("gfx942", "v_fma_f32 v0, v1, v2, 64", "v_fma_f32 v0, v1, v2, 65", "literal"),
        ("gfx942", "v_mov_b64 v[2:3], 0", "v_mov_b64 v[1:2], 0", "misaligned"),
        (
            "gfx1030",
            "global_load_dword v0, v[2:3], off offset:2047",
            "global_load_dword v0, v[2:3], off offset:2048",
            "range",
        ),
        ("gfx1201", "flat_load_b32 v0, v[2:3] offset:-8388608", "flat_load_b32 v0, v[2:3] offset:8388608", "range"),
        ("gfx900", "scratch_load_dword v0, v1, off", "scratch_load_dword v0, v1, s2", "a VGPR or an SGPR"),
        ("gfx908", "v_accvgpr_write_b32 a0, v1", "v_accvgpr_write_b32 a0, s1", "cannot read an SGPR"),
        ("gfx803", "s_mov_b32 s101, 0", "s_mov_b32 s102, 0", "missing"),
        (
            "gfx1100",
            "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v3",
            "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v6",
            "paired",
        ),
    ];
    for (name, legal, illegal, complaint) in cases {
        assert_eq!(assemble(gpu(name), legal).err(), None);
        let error = assemble(gpu(name), illegal).unwrap_err();
        assert!(error.message.contains(complaint), "{illegal}: {error}");
    }
}

#[test]
fn target_ids_and_elf_flags_name_the_same_settings() {
    for (id, flags) in
        [("gfx803", 0x2a), ("gfx900", 0x12c), ("gfx90a:xnack+", 0x73f), ("gfx950:sramecc+:xnack-", 0xe4f)]
    {
        assert_eq!((gpu(id).target_id().as_str(), gpu(id).elf_flags()), (id, flags));
        assert_eq!(Gpu::from_elf_flags(flags), Some(gpu(id)));
    }
    for id in ["gfx1100:xnack+", "gfx900:sramecc-", "gfx90a:xnack", "gfx90a:", "gfx90a:é"] {
        assert_eq!(Gpu::named(id), None, "{id}");
    }
}

#[test]
fn constants_depend_on_type_and_gpu() {
    let inverse_two_pi = 0x3e22_f983;
    assert_eq!(Operand::constant(gpu("hawaii"), Type::F32, inverse_two_pi), Some((Operand::LITERAL, 0x3e22_f983)));
    assert!(Operand::inline(gpu("fiji"), Type::F32, inverse_two_pi).is_some());
    assert_eq!(Operand::inline(gpu("fiji"), Type::I16, 0xfff0), Operand::integer(-16));
    assert_eq!(Operand::constant(gpu("fiji"), Type::F64, 3f64.to_bits()), Some((Operand::LITERAL, 0x4008_0000)));
    assert_eq!(Operand::constant(gpu("fiji"), Type::F64, 0.1f64.to_bits()), None);
    assert_eq!(Operand::constant(gpu("fiji"), Type::B64, -17i64 as u64), None);
}

#[test]
fn mistakes_are_located() {
    let cases = [
        ("s_nop 0\n  v_frobnicate v0", "2:3: `v_frobnicate` is not an instruction that is supported on gfx942"),
        ("v_mov_b32 v0", "1:13: expected `,` and another operand"),
        ("s_mov_b64 s0, 0", "1:11: the result must be 2 registers wide"),
        ("v_mov_b32 v0, v1 glc", "1:18: expected a modifier that this instruction supports"),
        ("s_add_u32 s0, 100, 200", "1:20: an instruction has room for one literal only"),
        ("s_branch nowhere", "1:1: the label `nowhere` is not defined exactly once"),
    ];
    for (text, expected) in cases {
        assert_eq!(assemble(gpu("gfx942"), text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn cut_off_text_never_panics() {
    for gpu in [gpu("gfx942"), gpu("gfx1100")] {
        for (text, _) in crate::samples::listing(gpu).into_iter().step_by(23) {
            let refused = (1..text.len()).filter(|&end| assemble(gpu, &format!("{}é", &text[..end])).is_err());
            assert_eq!(refused.count(), text.len() - 1, "{text}");
        }
    }
}
