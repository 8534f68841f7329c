//! Intrinsics and instructions that become several plain ones.

use crate::{bytes, check, kernel, run_on};

fn float(number: f32) -> i32 {
    number.to_bits() as i32
}

/// The lanes of `%v` that are positive are active. A fourth word does not exist, so reaching for it is a fault.
const MASK: &str = "%three = load <3 x i32>, ptr %p, align 4
    %v = shufflevector <3 x i32> %three, <3 x i32> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
    %zero = load volatile i32, ptr %p
    %w = insertelement <4 x i32> %v, i32 %zero, i32 3
    %m = icmp sgt <4 x i32> %w, zeroinitializer
    %reversed = getelementptr i32, ptr %p, <4 x i32> <i32 2, i32 1, i32 0, i32 9>";

#[test]
fn masked_accesses_touch_only_active_lanes() {
    let load = |call: &str, after| {
        let keep = "%kept = call <3 x i32> @llvm.vector.extract.v3i32.v4i32(<4 x i32> %r, i64 0)";
        let body = format!("{MASK}\n%r = call <4 x i32> {call} <4 x i1> %m, <4 x i32> splat (i32 7))\n{keep}");
        check("", &format!("{body}\nstore <3 x i32> %kept, ptr %p, align 4"), [0, 5, 6], after);
    };
    load("@llvm.masked.load.v4i32.p0(ptr align 4 %p,", [7, 5, 6]);
    load("@llvm.masked.load.v4i32.p0(ptr %p, i32 4,", [7, 5, 6]);
    load("@llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %reversed,", [7, 5, 0]);
    load("@llvm.masked.expandload.v4i32(ptr %p,", [7, 0, 5]);
    let store = |name: &str, address: &str, after| {
        let call = format!(
            "call void @llvm.masked.{name}.v4i32(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, {address}, <4 x i1> %m)"
        );
        check("", &format!("{MASK}\n{call}"), [0, 5, 6], after);
    };
    store("store", "ptr align 4 %p", [0, 2, 3]);
    store("scatter", "<4 x ptr> %reversed, i32 4", [3, 2, 6]);
    store("compressstore", "ptr %p", [2, 3, 6]);
}

#[test]
fn a_masked_access_may_be_in_a_block_that_phis_name() {
    let body = "br label %loop
              loop:
                %i = phi i32 [ 0, %entry ], [ %next, %loop ]
                %m = call <2 x i1> @llvm.get.active.lane.mask.v2i1.i32(i32 %i, i32 3)
                %at = getelementptr i32, ptr %p, i32 %i
                %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %at, <2 x i1> %m, <2 x i32> poison)
                %w = add <2 x i32> %v, %v
                call void @llvm.masked.store.v2i32.p0(<2 x i32> %w, ptr align 4 %at, <2 x i1> %m)
                %next = add i32 %i, 2
                %again = icmp ult i32 %next, 3
                br i1 %again, label %loop, label %done
              done:";
    check("", body, [1, 2, 3], [2, 4, 6]);
}

#[test]
fn atomic_arithmetic_on_vectors() {
    let body = "%old = atomicrmw fadd ptr %p, <2 x float> <float 1.0, float 0.5> monotonic
                %at = getelementptr i32, ptr %p, i32 2
                store <2 x float> %old, ptr %at";
    check("", body, [2.0, 3.0, 0.0, 0.0].map(float), [3.0, 3.5, 2.0, 3.0].map(float));
    let body = "%old = atomicrmw fmax ptr %p, <4 x half> splat (half 2.0) monotonic";
    check("", body, [0x3c00_4200, 0x4400_0000], [0x4000_4200, 0x4400_4000]);
}

#[test]
fn lanes_are_rearranged() {
    let of_vector = |steps: &str, after| {
        check("", &format!("%v = load <4 x i32>, ptr %p\n{steps}\nstore <4 x i32> %r, ptr %p"), [5, 6, 7, 8], after);
    };
    let step = "%s = call <4 x i32> @llvm.experimental.stepvector.v4i32()";
    of_vector("%r = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %v)", [8, 7, 6, 5]);
    of_vector(
        &format!("{step}\n%r = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %v, <4 x i32> %s, i32 -1)"),
        [8, 0, 1, 2],
    );
    of_vector(
        "%r = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> %v, <2 x i32> zeroinitializer, i64 2)",
        [5, 6, 0, 0],
    );
    of_vector(
        "%both = call { <2 x i32>, <2 x i32> } @llvm.vector.deinterleave2.v4i32(<4 x i32> %v)
         %even = extractvalue { <2 x i32>, <2 x i32> } %both, 0
         %odd = extractvalue { <2 x i32>, <2 x i32> } %both, 1
         %r = call <4 x i32> @llvm.vector.interleave2.v4i32(<2 x i32> %odd, <2 x i32> %even)",
        [6, 5, 8, 7],
    );
}

/// `call` makes a `ty` of a `ty %x` and an `i32 %n`.
#[track_caller]
fn check_call(ty: &str, call: &str, [x, n]: [i32; 2], result: i32) {
    let operands = format!("%x = load {ty}, ptr %p\n%at = getelementptr i32, ptr %p, i32 1\n%n = load i32, ptr %at");
    check("", &format!("{operands}\n%r = {call}\nstore {ty} %r, ptr %p"), [x, n], [result, n]);
}

#[test]
fn fixed_point_products() {
    for (x, y) in [(3 << 16, -5 << 15), (i32::MAX, 1 << 17), (i32::MIN, 3 << 16), (-1, 1)] {
        let (signed, unsigned) =
            ((i64::from(x) * i64::from(y)) >> 16, (u64::from(x as u32) * u64::from(y as u32)) >> 16);
        let clamped = [signed.clamp(i32::MIN.into(), i32::MAX.into()) as i32, unsigned.min(u32::MAX.into()) as i32];
        let rows = [
            ("smul.fix", signed as i32),
            ("umul.fix", unsigned as i32),
            ("smul.fix.sat", clamped[0]),
            ("umul.fix.sat", clamped[1]),
        ];
        for (name, result) in rows {
            check_call("i32", &format!("call i32 @llvm.{name}.i32(i32 %x, i32 %n, i32 16)"), [x, y], result);
        }
    }
}

#[test]
fn powers_and_fractions() {
    for (x, n, result) in [(3.0, 5, 243.0), (-2.0, -3, -0.125), (f32::NAN, 0, 1.0), (-1.0, i32::MIN, 1.0)] {
        for power in ["%n".to_string(), n.to_string()] {
            check_call(
                "float",
                &format!("call float @llvm.powi.f32.i32(float %x, i32 {power})"),
                [float(x), n],
                float(result),
            );
        }
    }
    for (x, fraction) in [(-2.75, -0.75), (-3.0, -0.0), (f32::INFINITY, 0.0)] {
        let call = "call { float, float } @llvm.modf.f32(float %x)\n%r = extractvalue { float, float } %pair, 0";
        let body = format!("%x = load float, ptr %p\n%pair = {call}\nstore float %r, ptr %p");
        check("", &body, [float(x)], [float(fraction)]);
    }
    check_call("float", "call float @llvm.ldexp.f32.i64(float %x, i64 -4294967295)", [float(1.0), 0], 0);
}

#[test]
fn each_float_is_in_its_own_class_only() {
    // In the order of the classes' bits: the two kinds of NaN, and then upwards from minus infinity.
    let floats = [
        0xff80_0001,
        0x7fc0_0000,
        0xff80_0000,
        0xff7f_ffff,
        0x8000_0001,
        1 << 31,
        0,
        0x007f_ffff,
        0x0080_0000,
        0x7f80_0000,
    ];
    for classes in [0x003, 0x3fc, 0x207, 0x1f8, 0x0f0, 0x03c, 0x3c1, 0x155, 0x3ff] {
        let body = format!(
            "%v = load <10 x float>, ptr %p, align 4
             %is = call <10 x i1> @llvm.is.fpclass.v10f32(<10 x float> %v, i32 {classes})
             %r = zext <10 x i1> %is to <10 x i32>
             store <10 x i32> %r, ptr %p, align 4"
        );
        check("", &body, floats.map(u32::cast_signed), std::array::from_fn(|class| classes >> class & 1));
    }
}

#[test]
fn fences_and_constraints_keep_a_product_from_being_fused() {
    // Fused, this gives 2^-24.
    let x = float(1.0 + 2f32.powi(-12));
    let rest = "\n%r = fsub contract float %product, 0x3FF0020000000000\nstore float %r, ptr %p";
    let fenced = "%bare = fmul contract float %x, %x\n%product = call float @llvm.arithmetic.fence.f32(float %bare)";
    let constrained = "%product = call float @llvm.experimental.constrained.fmul.f32(float %x, float %x,
                           metadata !\"round.dynamic\", metadata !\"fpexcept.strict\")";
    for product in [fenced, constrained] {
        let (source, mut options) =
            (kernel("", &format!("%x = load float, ptr %p\n{product}{rest}")), warpsmith::Options::default());
        options.float.contraction = warpsmith::Contraction::Fast;
        for gpu in ["sm_90", "gfx942"] {
            assert_eq!(run_on(gpu, &mut Default::default(), &source, &options, &bytes([x])), [0; 4], "{product}");
        }
    }
}

#[test]
fn a_constrained_operation_stays_between_the_changes_of_mode() {
    let body = "call void @llvm.amdgcn.s.setreg(i32 2049, i32 1)
                %r = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 2.0, metadata !\"round.upward\", metadata !\"fpexcept.strict\")
                call void @llvm.amdgcn.s.setreg(i32 2049, i32 0)
                store float %r, ptr %p";
    let code = warpsmith::Compiler::new().compile(
        kernel("", body).as_bytes(),
        &"gfx942".parse().unwrap(),
        &Default::default(),
    );
    let text = code.unwrap().text().into_owned();
    assert!(text.split("s_setreg").nth(1).unwrap().contains("v_add_f32"), "{text}");
}

#[test]
fn a_constrained_trunc_rounds_a_float() {
    let body = "%x = load float, ptr %p
                %r = call float @llvm.experimental.constrained.trunc.f32(float %x, metadata !\"fpexcept.strict\")
                store float %r, ptr %p";
    check("", body, [float(-2.75)], [float(-2.0)]);
}

#[test]
fn an_old_atomic_adds_bfloats_that_it_takes_as_integers() {
    let body = "%at = addrspacecast ptr %p to ptr addrspace(1)
                %old = call <2 x i16> @llvm.amdgcn.global.atomic.fadd.v2bf16.p1(ptr addrspace(1) %at,
                           <2 x i16> <i16 u0x3f80, i16 u0x4000>)
                %next = getelementptr i32, ptr %p, i32 1
                store <2 x i16> %old, ptr %next";
    check("", body, [0x4000_3f80, 0], [0x4080_4000, 0x4000_3f80]);
}
