//! The kernel descriptor's layout.

use warpsmith_amdisa::*;

#[test]
fn register_counts_are_rounded_up_and_the_rest_reads_back() {
    let gpu = Gpu::named("gfx942").unwrap();
    let written = Descriptor {
        lds_bytes: 512,
        entry_offset: -256,
        vgprs: 9,
        accum_offset: 9,
        sgprs: 22,
        user_sgprs: UserSgprs::DISPATCH_POINTER | UserSgprs::KERNARG_POINTER,
        user_sgpr_count: 7,
        preload_dwords: 3,
        system_sgprs: SystemSgprs::GROUP_X,
        float_mode: FloatMode {
            denormals32: 3,
            denormals16_64: 3,
            dx10_clamp: true,
            ieee: true,
            ..FloatMode::default()
        },
        ..Descriptor::default()
    };
    let bytes = written.to_bytes(gpu);
    let dwords: Vec<u32> = bytes.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect();
    assert_eq!(dwords[11..15], [2, 0x00af_0081, 0x8e, 0x0003_000a]);
    assert_eq!(Descriptor::from_bytes(gpu, &bytes), Descriptor { vgprs: 16, accum_offset: 12, sgprs: 24, ..written });
    assert_eq!(written.user_sgprs.position(UserSgprs::KERNARG_POINTER), Some(2));
    assert_eq!(written.user_sgprs.position(UserSgprs::QUEUE_POINTER), None);
}
