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

/// A modifier that the encoder and the printer both dropped would escape the comparison of their outputs.
#[test]
fn no_modifier_is_lost_in_the_bytes() {
    let mut problems = Vec::new();
    for gpu in ["gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1200"].into_iter().filter_map(Gpu::named) {
        for inst in samples::instructions(gpu).into_iter().filter(|inst| inst.opcode.info().unit == Unit::Vector) {
            let decoded = decode(gpu, &samples::bytes(gpu, &inst, None)).unwrap().inst.modifiers;
            if decoded != (Modifiers { op_sel_hi: decoded.op_sel_hi, ..inst.modifiers }) {
                problems.push(format!(
                    "{}: `{}` loses some of {:?}",
                    gpu.name,
                    samples::text(gpu, &inst, None),
                    inst.modifiers
                ));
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
