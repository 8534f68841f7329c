//! The contents of whatever was never written. They are not zero, so that reading them shows.

/// Scattered bits, the same for the same seed (the finaliser of SplitMix64).
pub const fn word(seed: u64) -> u64 {
    let mut bits = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Of prime length, so that no stride meets the same junk twice in a row.
static BYTES: [u8; 1021] = {
    let mut bytes = [0; 1021];
    let mut index = 0;
    while index < bytes.len() {
        bytes[index] = (word(index as u64) % 255) as u8 + 1;
        index += 1;
    }
    bytes
};

pub fn fill(bytes: &mut [u8]) {
    for chunk in bytes.chunks_mut(BYTES.len()) {
        chunk.copy_from_slice(&BYTES[..chunk.len()]);
    }
}
