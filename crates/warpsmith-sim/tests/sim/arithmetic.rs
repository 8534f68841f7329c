//! One instruction at a time, at the edges that the manual spells out.

use warpsmith_sim::Program;

use crate::{accepted, launch, module, threads};

/// Each row's instructions leave their result in `%d16`, `%d32`, `%d64` or the predicate `%dp`.
#[track_caller]
fn check(rows: &[(&str, u64)]) {
    for &(instructions, wanted) in rows {
        let widen = match ["%d16", "%d32", "%dp"].iter().position(|name| instructions.contains(name)) {
            Some(0) => "cvt.u64.u16 %d64, %d16;",
            Some(1) => "cvt.u64.u32 %d64, %d32;",
            Some(_) => "selp.b64 %d64, 1, 0, %dp;",
            None => "",
        };
        let registers = ".reg .b16 %d16; .reg .b32 %d32; .reg .b64 %d64; .reg .pred %dp;";
        let body = format!("{registers} {instructions}; {widen} st.global.b64 [%out], %d64; ret;");
        let (words, _) = accepted(launch(&accepted(Program::from_ptx(&module("", &body))), &threads(1), 2));
        let got = u64::from(words[1]) << 32 | u64::from(words[0]);
        assert_eq!(got, wanted, "`{instructions}` gives {got:#x}, not {wanted:#x}");
    }
}

#[test]
fn integers() {
    check(&[
        ("add.u16 %d16, 0xffff, 2", 1),
        ("add.sat.s32 %d32, 0x7ffffffe, 5", 0x7fff_ffff),
        ("sub.sat.s32 %d32, -5, 0x7fffffff", 0x8000_0000),
        ("add.s16x2 %d32, 0x0001ffff, 0x00010001", 0x0002_0000),
        ("mul.hi.s32 %d32, -2, 3", 0xffff_ffff),
        ("mul.hi.u64 %d64, -1, -1", u64::MAX - 1),
        ("mul.wide.s16 %d32, -2, 3", 0xffff_fffa),
        ("mad.wide.u32 %d64, -1, 2, 1", 0x1_ffff_ffff),
        ("mad.wide.s32 %d64, -1, 2, 1", u64::MAX),
        ("mul24.lo.s32 %d32, 0x01ffffff, 5", 0xffff_fffb),
        ("mul24.hi.u32 %d32, 0x800000, 0x800000", 0x4000_0000),
        ("div.s32 %d32, -7, 2", 0xffff_fffd),
        ("rem.s32 %d32, -7, 2", 0xffff_ffff),
        ("div.s32 %d32, 0x80000000, -1", 0x8000_0000),
        ("min.u32 %d32, -1, 3", 3),
        ("min.relu.s32 %d32, -1, 3", 0),
        ("max.s16x2 %d32, 0x8000ffff, 0x00018000", 0x0001_ffff),
        ("abs.s16 %d16, -5", 5),
        ("sad.s32 %d32, -2, 3, 10", 15),
        ("dp4a.s32.u32 %d32, 0x01ff0002, 0x10ff0003, 1000", 1000 + 6 - 255 + 16),
        ("dp2a.hi.u32.s32 %d32, 0x00020003, 0xff040000, 0", 10),
    ]);
}

#[test]
fn carries() {
    check(&[
        ("add.cc.u32 %r0, -1, 1; addc.u32 %d32, 5, 0", 6),
        ("add.cc.u64 %rd0, -1, 1; addc.cc.u64 %rd0, -1, 0; addc.u64 %d64, 0, 0", 1),
        ("sub.cc.u32 %r0, 0, 1; subc.u32 %d32, 5, 1", 3),
        ("sub.cc.u32 %r0, 1, 1; subc.u32 %d32, 5, 1", 4),
        ("mad.lo.cc.u32 %r0, -1, -1, -1; madc.hi.u32 %d32, -1, -1, 0", 0xffff_ffff),
    ]);
}

#[test]
fn bits() {
    check(&[
        ("shl.b32 %d32, 1, 32", 0),
        ("shr.s16 %d16, 0x8000, 200", 0xffff),
        ("shr.u64 %d64, -1, 64", 0),
        ("shf.l.wrap.b32 %d32, 0x80000000, 1, 33", 3),
        ("shf.l.clamp.b32 %d32, 7, 1, 33", 7),
        ("shf.r.clamp.b32 %d32, 7, 1, 33", 1),
        ("shf.r.wrap.b32 %d32, 6, 1, 1", 0x8000_0003),
        ("lop3.b32 %d32, 0xf0, 0xcc, 0xaa, 0x6a", 0x6a),
        ("cnot.b16 %d16, 0", 1),
        ("clz.b64 %d32, 1", 63),
        ("popc.b64 %d32, -1", 64),
        ("brev.b32 %d32, 6", 0x6000_0000),
        ("bfind.s32 %d32, -1", 0xffff_ffff),
        ("bfind.s32 %d32, -5", 2),
        ("bfind.shiftamt.u64 %d32, 4", 61),
        ("fns.b32 %d32, 0xaaaaaaaa, 3, 2", 5),
        ("fns.b32 %d32, 0xaaaaaaaa, 2, -1", 1),
        ("bfe.s32 %d32, 0x0f00, 8, 4", 0xffff_ffff),
        ("bfe.s32 %d32, 0x80000000, 40, 4", 0xffff_ffff),
        ("bfe.s32 %d32, -1, 4, 0", 0),
        ("bfe.u64 %d64, -1, 60, 10", 15),
        ("bfi.b32 %d32, 0xff, 1, 28, 8", 0xf000_0001),
        ("bmsk.clamp.b32 %d32, 4, 40", 0xffff_fff0),
        ("szext.wrap.s32 %d32, 0x18, 36", 0xffff_fff8),
        ("prmt.b32 %d32, 0x83020100, 0x07060504, 0x7b41", 0x07ff_0401),
        ("prmt.b32.b4e %d32, 0x03020100, 0x07060504, 1", 0x0607_0001),
        ("mov.b64 %d64, {1, 2, 3, 4}", 0x0004_0003_0002_0001),
        ("mov.b32 {_, %d16}, 0x12345678", 0x1234),
    ]);
}

#[test]
fn floats() {
    check(&[
        ("add.rn.f32 %d32, 1.0, 0f33800000", 0x3f80_0000),
        ("add.rp.f32 %d32, 1.0, 0f00000001", 0x3f80_0001),
        ("add.rp.ftz.f32 %d32, 1.0, 0f00000001", 0x3f80_0000),
        ("sub.rm.f64 %d64, 1.0, 1.0", 1 << 63),
        ("mul.rz.f32 %d32, 0f7F000000, 4.0", 0x7f7f_ffff),
        ("mul.sat.f32 %d32, 0f7F800000, 0.0", 0),
        ("fma.rn.f32 %d32, 0f3F800001, 0f3F800001, 0fBF800002", 0x2880_0000),
        ("div.rn.f32 %d32, 0.0, 0.0", 0x7fff_ffff),
        ("div.approx.f32 %d32, 0f7F000000, 0f7F000000", 0),
        ("div.full.f32 %d32, 0f7F000000, 0f7F000000", 0x3f80_0000),
        ("sqrt.rp.f32 %d32, 2.0", 0x3fb5_04f4),
        ("rcp.approx.ftz.f64 %d64, 3.0", 0x3fd5_5555_0000_0000),
        ("ex2.approx.f32 %d32, 3.0", 0x4100_0000),
        ("min.f32 %d32, 0.0, 0f80000000", 0x8000_0000),
        ("max.f32 %d32, 0f7FC00000, 1.0", 0x3f80_0000),
        ("max.NaN.f32 %d32, 0f7FC00000, 1.0", 0x7fff_ffff),
        ("max.xorsign.abs.f32 %d32, -2.0, -1.0", 0x4000_0000),
        ("copysign.f32 %d32, -1.0, 2.0", 0xc000_0000),
        ("neg.ftz.f32 %d32, 0f00000001", 0x8000_0000),
    ]);
}

#[test]
fn halves_and_bfloats() {
    check(&[
        ("mov.b32 %r0, 0x40003c00; add.f16x2 %d32, %r0, %r0", 0x4400_4000),
        ("mov.b32 %r0, 0xc0003f80; fma.rn.relu.bf16x2 %d32, %r0, %r0, %r0", 0x4000_4000),
        // 24 * (1 + 2^-10) is a tie, which the tiny addend breaks. Rounded to a single first, it would not.
        ("mov.b16 %rs0, 0x4e00; mov.b16 %rs1, 0x3c01; mov.b16 %rs2, 0x8001; fma.rn.f16 %d16, %rs0, %rs1, %rs2", 0x4e01),
        ("mov.b32 %r0, 0x7e000001; setp.eq.f16x2 %p0|%dp, %r0, %r0", 0),
        ("mov.b32 %r0, 0x7e000001; set.eq.f16x2.f16x2 %d32, %r0, %r0", 0x3c00),
        ("mov.b32 %r0, 0x00017e00; set.eq.u32.f16x2 %d32, %r0, %r0", 0xffff_0000),
    ]);
}

#[test]
fn comparisons() {
    check(&[
        ("setp.lt.s16 %dp, -1, 0", 1),
        ("setp.lo.u16 %dp, -1, 0", 0),
        ("setp.ne.f32 %dp, 0f7FC00000, 1.0", 0),
        ("setp.neu.f32 %dp, 0f7FC00000, 1.0", 1),
        ("setp.eq.ftz.f32 %dp, 0f00000001, 0.0", 1),
        ("mov.pred %p0, 0; setp.gt.and.s32 %p1|%dp, 1, 2, !%p0", 1),
        ("set.le.f32.s32 %d32, 1, 1", 0x3f80_0000),
        ("testp.normal.f32 %dp, 0.0", 1),
        ("testp.subnormal.f64 %dp, 0d0000000000000001", 1),
        ("slct.b32.f32 %d32, 1, 2, 0f80000000", 1),
    ]);
}

#[test]
fn conversions() {
    check(&[
        ("mov.b32 %r0, 0x1280; cvt.s32.s8 %d32, %r0", 0xffff_ff80),
        ("cvt.s8.s32 %d16, 0x180", 0xff80),
        ("cvt.sat.u8.s32 %d16, -3", 0),
        ("cvt.rni.s32.f32 %d32, 2.5", 2),
        ("cvt.rmi.s32.f32 %d32, 0f80000001", 0xffff_ffff),
        ("cvt.rmi.ftz.s32.f32 %d32, 0f80000001", 0),
        ("cvt.rzi.u16.f32 %d16, 1e9", 0xffff),
        ("cvt.rzi.s32.f32 %d32, 0f7FC00000", 0),
        ("cvt.rzi.u64.f32 %d64, 0f7FC00000", 1 << 63),
        ("cvt.rz.f32.u64 %d32, -1", 0x5f7f_ffff),
        ("cvt.rn.f32.s32 %d32, -16777219", 0xcb80_0002),
        ("cvt.rpi.f32.f32 %d32, -0.5", 0x8000_0000),
        ("cvt.sat.f32.f32 %d32, 7.0", 0x3f80_0000),
        ("cvt.rn.f16.f32 %d16, 65520.0", 0x7c00),
        ("cvt.rn.satfinite.f16.f32 %d16, 65520.0", 0x7bff),
        ("cvt.rn.f16.f64 %d16, 0d3FF0020000000001", 0x3c01),
        ("cvt.rn.bf16x2.f32 %d32, 1.0, 2.0", 0x3f80_4000),
        ("cvt.rn.relu.f16x2.f32 %d32, 1.0, -2.0", 0x3c00_0000),
        ("mov.b16 %rs0, 1; cvt.f32.f16 %r0, %rs0; cvt.f64.f32 %d64, %r0", 0x3e70_0000_0000_0000),
        ("cvt.rna.tf32.f32 %d32, 0f3F801000", 0x3f80_2000),
    ]);
}
