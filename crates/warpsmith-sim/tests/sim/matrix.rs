//! Tensor-core instructions against plain matrices in memory.

use warpsmith_sim::{Arg, Program};

use crate::{HEADER, accepted, threads};

/// Runs one warp on a buffer that it first copies to shared memory. `%row` is the shared address of the 16 bytes with
/// the lane's index, and `%out` the global one.
fn on_rows(bytes: &mut [u8; 1024], body: &str) {
    let ptx = format!(
        "{HEADER} .shared .align 16 .b8 tiles[1024];
        .entry k(.param .u64 buffer) {{
            .reg .b32 %r<10>, %t, %row; .reg .b64 %out;
            mov.u32 %t, %laneid; ld.param.u64 %out, [buffer]; mad.wide.u32 %out, %t, 16, %out;
            mov.u32 %row, tiles; mad.lo.u32 %row, %t, 16, %row;
            cp.async.cg.shared.global [%row], [%out], 16; cp.async.cg.shared.global [%row+512], [%out+512], 16;
            cp.async.wait_all; bar.sync 0;
            {body}
        }}"
    );
    accepted(accepted(Program::from_ptx(&ptx)).run(&threads(32), &mut [Arg::Buffer(bytes)]));
}

#[test]
fn signed_bytes_multiply_unsigned_ones() {
    let mut bytes = std::array::from_fn(|index| (index * index / 7) as u8);
    // Tiles of 8 rows by 16 bytes: four of A, down and then along, and two of B's columns.
    let a = |row: usize, k: usize| i32::from(bytes[k / 16 * 256 + row * 16 + k % 16] as i8);
    let b = |k: usize, column: usize| i32::from(bytes[512 + k / 16 * 128 + column * 16 + k % 16]);
    let product = |row, column| (0..32).map(|k| a(row, k) * b(k, column)).sum::<i32>() + 5;
    let held_by = |lane: usize| [0, 1, 2, 3].map(|index| product(lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2));
    let wanted: Vec<u8> = (0..32).flat_map(held_by).flat_map(i32::to_le_bytes).collect();
    on_rows(
        &mut bytes,
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r0, %r1, %r2, %r3}, [%row];
         ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r4, %r5}, [%row+512];
         mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32
             {%r6, %r7, %r8, %r9}, {%r0, %r1, %r2, %r3}, {%r4, %r5}, {5, 5, 5, 5};
         st.global.v4.b32 [%out], {%r6, %r7, %r8, %r9};",
    );
    assert_eq!(bytes[..512], wanted);
}

#[test]
fn halves_accumulate_in_pairs() {
    const ONE: [u8; 2] = [0, 0x3c];
    // B is the identity, so D = A * B + A doubles A, which adds one to each exponent.
    let mut bytes = [0; 1024];
    (0..128).for_each(|index| bytes[2 * index..][..2].copy_from_slice(&[index as u8, 0x3c]));
    (0..8).for_each(|k| bytes[512 + 18 * k..][..2].copy_from_slice(&ONE));
    on_rows(
        &mut bytes,
        "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, [%row];
         ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%row+512];
         mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r3, %r4}, {%r0, %r1}, {%r2}, {%r0, %r1};
         stmatrix.sync.aligned.m8n8.x2.shared.b16 [%row], {%r3, %r4};
         ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%row]; st.global.v4.b32 [%out], {%r0, %r1, %r2, %r3};",
    );
    assert_eq!(bytes[..256], (0..128).flat_map(|index| [index, 0x40]).collect::<Vec<u8>>());
}

#[test]
fn a_tile_is_transposed_as_it_is_loaded() {
    let mut bytes = std::array::from_fn(|index| (index / 2) as u8);
    on_rows(&mut bytes, "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r0}, [%row]; st.global.b32 [%out], %r0;");
    for lane in 0..32 {
        let [first, second] = [0, 1].map(|index| (8 * (lane % 4 * 2 + index) + lane / 4) as u8);
        assert_eq!(bytes[16 * lane..][..4], [first, first, second, second], "lane {lane}");
    }
}
