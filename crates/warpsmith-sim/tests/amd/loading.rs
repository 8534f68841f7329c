//! Loading a code object, and the state in which a wave starts.

use warpsmith_amdisa::Descriptor;
use warpsmith_sim::{Arg, CodeObject, Error, FaultKind, Launch};

use crate::kernel::{CODE, GPUS, Kernel, POINTER};

#[test]
fn only_enabled_registers_have_values() {
    for gpu in GPUS {
        assert_eq!(Kernel::new(gpu, "v_or_b32 v1, s2, v0").results()[..3], [0, 1, 2]);
        for junk in ["v_mov_b32 v1, s3", "v_mov_b32 v1, v2", "ds_read_b32 v1, v63"] {
            assert!(!Kernel::new(gpu, junk).results().contains(&0), "{gpu}: {junk}");
        }
    }
}

#[test]
fn a_partial_wave_starts_with_its_own_lanes() {
    let counted =
        Kernel::new("gfx942", "s_bcnt1_i32_b64 s8, exec; v_mov_b32 v1, s8").with(|k| k.threads = 70).results();
    assert_eq!((counted[0], counted[69]), (64, 6));
}

#[test]
fn preloading_skips_the_header_that_would_load_the_arguments() {
    let header = "s_trap 2;".repeat(Descriptor::PRELOAD_HEADER_BYTES as usize / 4);
    let kernel =
        Kernel::bare("gfx942", &format!("{header} v_lshlrev_b32 v1, 2, v0; global_store_dword v1, v0, s[2:3]"));
    let words = kernel.with(|k| (k.descriptor.preload_dwords, k.descriptor.user_sgpr_count) = (2, 4)).run().unwrap();
    assert_eq!(words[62..66], [62, 63, 1064, 1065]);
}

#[test]
fn relocations_are_applied_and_calls_return() {
    // The pointer leads to the descriptor, which starts with the size of LDS.
    let text = format!(
        "s_getpc_b64 s[8:9]; s_sub_u32 s8, s8, {}; s_subb_u32 s9, s9, 0; s_call_b64 s[30:31], follow
         s_call_b64 s[30:31], follow; s_load_dwordx2 s[4:5], s[0:1], 0; s_waitcnt 0
         v_mov_b32 v1, s8; v_mov_b32 v2, 0; global_store_dword v2, v1, s[4:5]; s_endpgm
         follow: s_load_dwordx2 s[8:9], s[8:9], 0; s_waitcnt 0; s_setpc_b64 s[30:31]",
        CODE + 4 - POINTER
    );
    assert_eq!(Kernel::bare("gfx1100", &text).run().unwrap()[0], 1024);
}

#[test]
fn registers_beyond_the_descriptor_are_reported() {
    let last_and_beyond = [
        ("gfx803", "v_mov_b32 v63, 0", "v_mov_b32 v64, 0"),
        ("gfx1100", "v_mov_b32 v63, 0", "v_lshlrev_b64 v[63:64], 0, 0"),
        ("gfx942", "v_mov_b32 v63, 0", "v_mov_b32 v64, 0"),
        ("gfx942", "v_accvgpr_write_b32 a63, 0", "v_accvgpr_write_b32 a64, 0"),
        ("gfx942", "s_mov_b32 s41, 0", "s_mov_b32 s42, 0"),
        ("gfx701", "s_mov_b32 s47, 0", "s_mov_b32 s48, 0"),
        ("gfx701", "s_mov_b32 s45, vcc_lo", "s_mov_b32 s46, 0; s_mov_b64 vcc, 0"),
        ("gfx803", "s_mov_b32 s41, flat_scratch_lo", "s_mov_b32 s42, flat_scratch_lo"),
        ("gfx803", "s_mov_b32 m0, 3; v_movrels_b32 v0, v60", "s_mov_b32 m0, 4; v_movrels_b32 v0, v60"),
    ];
    for (gpu, last, beyond) in last_and_beyond {
        Kernel::bare(gpu, last).assert_passes();
        Kernel::bare(gpu, beyond).assert_faults(FaultKind::UndeclaredRegister, "declares");
    }
}

#[test]
fn runaway_code_is_stopped() {
    Kernel::bare("gfx803", "again: s_branch again").assert_faults(FaultKind::StepLimit, "100000");
    Kernel::bare("gfx803", "s_setpc_b64 s[0:1]").assert_faults(FaultKind::BadCall, "no code");
    Kernel::bare("gfx803", "s_trap 2").assert_faults(FaultKind::Trap, "trapped");
    Kernel::bare("gfx803", "s_sendmsg 1").assert_faults(FaultKind::Unsupported, "does not execute");
}

#[test]
fn a_fault_names_its_instruction_and_thread() {
    let kernel = Kernel::bare("gfx942", "v_lshlrev_b32 v1, 8, v0; ds_write_b32 v1, v0");
    let expected = "out-of-bounds access of 4 bytes at offset 1024 of LDS, which has 1024 bytes
  --> k.hsaco
   | 0x604: ds_write_b32 v1, v0
   = kernel `k`, work-group 0,0,0, thread 4,0,0";
    assert_eq!(kernel.run().unwrap_err().in_file("k.hsaco").to_string(), expected);
}

#[test]
fn a_descriptor_that_hardware_cannot_start_is_refused() {
    let refusal = |change: fn(&mut Kernel)| match Kernel::bare("gfx803", "").with(change).run() {
        Err(Error::Launch(message)) => message,
        other => panic!("{other:?}"),
    };
    assert!(refusal(|k| k.descriptor.lds_bytes = 65540).contains("LDS"));
    assert!(refusal(|k| k.descriptor.user_sgpr_count = 1).contains("user SGPRs"));
    assert!(refusal(|k| k.descriptor.entry_offset += 4).contains("multiple of 256"));
}

#[test]
fn a_damaged_file_never_panics() {
    let kernel = Kernel::new("gfx942", "ds_read_b32 v1, v63; s_waitcnt 0; global_store_dword v63, v1, s[4:5]");
    let (intact, mut refused) = (kernel.bytes(), 0);
    for (at, flip) in (0..intact.len()).flat_map(|at| [(at, 0x01), (at, 0x84)]) {
        let mut bytes = intact.clone();
        bytes[at] ^= flip;
        let launch = Launch { step_limit: 1000, ..Launch::new("k", [1; 3], [2, 1, 1]) };
        let run = |object: CodeObject| object.run(&launch, &mut [Arg::Buffer(&mut [0; 8])]);
        refused += usize::from(CodeObject::from_bytes(&bytes).and_then(run).is_err());
        assert!(at >= CODE as usize || CodeObject::from_bytes(&intact[..at]).is_err());
    }
    assert!(refused > 100);
}
