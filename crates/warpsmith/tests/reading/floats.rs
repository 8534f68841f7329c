//! The spellings of floats.

use warpsmith::Options;

use crate::{kernel, refusal, run};

#[test]
fn literals_have_these_bits() {
    let rows: [(&str, u64); 19] = [
        ("float f0x3FB8AA3B", 0x3fb8_aa3b),
        ("float 0x3FF7154760000000", 0x3fb8_aa3b),
        ("float 1.000000e-01", 0x3dcc_cccd),
        // Through a `double`, this would first round to halfway, and then down.
        ("float 1.00000005960464477539062500001", 0x3f80_0001),
        ("float 1e-05", 0x3727_c5ac),
        ("float -0x1.8p1", 0xc040_0000),
        ("float +qnan", 0x7fc0_0000),
        ("float -nan(0xAE98)", 0xffc0_ae98),
        ("float +snan(0x1)", 0x7f80_0001),
        ("half -inf", 0xfc00),
        ("half 0xH3C01", 0x3c01),
        ("half 6.550400e+04", 0x7bff),
        ("half 5.960460e-08", 0x0001),
        ("half 1.00048829", 0x3c01),
        ("half -0.0", 0x8000),
        ("bfloat 3.140630e+00", 0x4049),
        ("double +inf", 0x7ff0 << 48),
        ("double f0x400921FB54442D18", 0x4009_21fb_5444_2d18),
        ("double 0x1.0p-1074", 1),
    ];
    let store = |(slot, (literal, _))| {
        format!("%at{slot} = getelementptr i64, ptr %p, i32 {slot}\nstore {literal}, ptr %at{slot}\n")
    };
    let found = run(&kernel("", &rows.into_iter().enumerate().map(store).collect::<String>()), &[0; 8 * 19]);
    for (&found, (literal, bits)) in found.as_chunks().0.iter().zip(rows) {
        assert_eq!(u64::from_le_bytes(found), bits, "{literal}");
    }
}

#[test]
fn literals_that_do_not_fit_are_refused() {
    for literal in
        ["half 7.0e4", "half 2049.0", "half f0x10000", "float 0x3FB999999999999A", "float +snan(0x0)", "float 1"]
    {
        assert!(refusal(&format!("@x = global {literal}"), &Options::default()).contains("can hold"), "{literal}");
    }
}
