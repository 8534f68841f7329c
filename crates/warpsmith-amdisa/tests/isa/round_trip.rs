//! The encoder, decoder, printer and parser agree with one another.

use warpsmith_amdisa::*;

use crate::samples;

#[test]
fn text_and_bytes_of_every_opcode_read_back() {
    let mut problems = Vec::new();
    for gpu in samples::gpus() {
        for (text, bytes) in samples::listing(gpu) {
            let assembled = assemble(gpu, &text);
            if assembled.as_ref() != Ok(&bytes) {
                problems.push(format!("{}: `{text}` parses as {assembled:x?}, not {bytes:x?}", gpu.name));
            }
            let decoded = decode(gpu, &bytes).map(|found| samples::text(gpu, &found.inst, found.partner.as_ref()));
            if decoded.as_ref() != Ok(&text) {
                problems.push(format!("{}: `{text}` decodes as {decoded:?}", gpu.name));
            }
        }
    }
    samples::assert_none(&problems);
}

#[test]
fn damaged_code_is_refused_or_encodes_back() {
    for gpu in ["gfx600", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1200"].into_iter().filter_map(Gpu::named) {
        for (index, (_, mut bytes)) in samples::listing(gpu).into_iter().enumerate() {
            let bit = index * 7 % (8 * bytes.len());
            bytes[bit / 8] ^= 1 << (bit % 8);
            if let Ok(found) = decode(gpu, &bytes) {
                let text = samples::text(gpu, &found.inst, found.partner.as_ref());
                assert_eq!(samples::bytes(gpu, &found.inst, found.partner.as_ref()), bytes[..found.size], "{text}");
            }
        }
    }
}
