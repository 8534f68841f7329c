//! The estimate of cycles tells a better schedule from a worse one.

use warpsmith_sim::{Arg, CodeObject, Launch};

use crate::kernel::{Kernel, WORDS};

fn cycles(gpu: &str, text: &str) -> u64 {
    let code = CodeObject::from_bytes(&Kernel::new(gpu, text).bytes()).unwrap();
    let stats = code.run(&Launch::new("k", [1; 3], [1; 3]), &mut [Arg::Buffer(&mut [0; 4 * WORDS])]);
    stats.unwrap().estimated_cycles().unwrap()
}

#[test]
fn loads_in_flight_together_share_their_latency() {
    let [first, second] = [1, 2].map(|to| format!("buffer_load_dword v{to}, v63, s[4:7], 0 offen"));
    for gpu in ["gfx942", "gfx1100"] {
        let apart = cycles(gpu, &format!("{first}; s_waitcnt vmcnt(0); {second}; s_waitcnt vmcnt(0)"));
        let together = cycles(gpu, &format!("{first}; {second}; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)"));
        assert!((300..=320).contains(&(apart - together)), "{gpu}: {apart} and {together}");
    }
}

#[test]
fn only_rdna_waits_for_plain_arithmetic() {
    for (gpu, stall) in [("gfx942", 0), ("gfx1100", 4)] {
        let after = |source| cycles(gpu, &format!("v_mov_b32 v1, 1; v_add_f32 v2, {source}, {source}"));
        assert_eq!(after("v1") - after("v9"), stall, "{gpu}");
    }
}

#[test]
fn matrix_products_take_turns() {
    let product = |sums| format!("v_mfma_f32_16x16x4_f32 v[{sums}], v1, v2, 0");
    let more = cycles("gfx942", &[product("4:7"), product("8:11")].join(";")) - cycles("gfx942", &product("4:7"));
    assert_eq!(more, 8 * 4);
}
