//! Runs compiled code in the simulator, and compares with what Rust computes.

use fastrand::Rng;
use warpsmith::sim::{Arg, Launch, Program};
use warpsmith::{Compiler, Options};

const THREADS: u32 = 256;

fn run(source: &str, gpu: &str, kernel: &str, count: usize, args: &mut [Arg]) {
    let output = Compiler::new().compile(source.as_bytes(), &gpu.parse().unwrap(), &Options::default()).unwrap();
    let launch = Launch::new(kernel, [(count as u32).div_ceil(THREADS), 1, 1], [THREADS, 1, 1]);
    Program::from_ptx(&output.text()).unwrap().run(&launch, args).unwrap();
}

/// Runs `body`, which makes a `double %y` of a `double %x`, on each input.
fn map(body: &str, gpu: &str, inputs: &[f64]) -> Vec<f64> {
    let source = format!(
        "define ptx_kernel void @map(ptr %data) {{
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
           %place = getelementptr [{THREADS} x double], ptr %data, i32 %group, i32 %thread
           %x = load double, ptr %place
           {body}
           store double %y, ptr %place
           ret void
         }}"
    );
    let mut bytes: Vec<u8> = inputs.iter().flat_map(|x| x.to_le_bytes()).collect();
    bytes.resize(8 * inputs.len().next_multiple_of(THREADS as usize), 0);
    run(&source, gpu, "map", inputs.len(), &mut [Arg::Buffer(&mut bytes)]);
    bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).take(inputs.len()).collect()
}

/// The special numbers, and random ones: near one, in the range of the exponentials, and of any size.
fn inputs(of_any_size: impl Fn(&mut Rng) -> f64, reach: f64) -> Vec<f64> {
    let mut rng = Rng::with_seed(2);
    let special = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-45, 5e-324, 1e30, -1e30];
    let random = (0..30_000).map(|index| match index % 3 {
        0 => 0.25 + 2.0 * rng.f64(),
        1 => reach * (2.0 * rng.f64() - 1.0),
        _ => of_any_size(&mut rng),
    });
    special.into_iter().chain(random).collect()
}

type Function = fn(f64) -> f64;

const FUNCTIONS: [(&str, Function); 6] = [
    ("exp", f64::exp),
    ("exp2", f64::exp2),
    ("exp10", |x| 10f64.powf(x)),
    ("log", f64::ln),
    ("log2", f64::log2),
    ("log10", f64::log10),
];

#[test]
fn float_exponentials_and_logarithms_are_within_two_ulp() {
    let inputs: Vec<f64> =
        inputs(|rng| f32::from_bits(rng.u32(..) >> 1).into(), 160.0).iter().map(|&x| f64::from(x as f32)).collect();
    for (name, function) in FUNCTIONS {
        let body = format!(
            "%a = fptrunc double %x to float\n%b = call float @llvm.{name}.f32(float %a)\n%y = fpext float %b to double"
        );
        for (&x, found) in inputs.iter().zip(map(&body, "sm_80", &inputs)) {
            let (exact, nearest) = (function(x), (function(x) as f32).abs());
            let is_close =
                nearest.is_finite() && (found - exact).abs() <= 2.0 * f64::from(nearest - nearest.next_down());
            assert!(
                is_close || found as f32 == exact as f32 || (found.is_nan() && exact.is_nan()),
                "{name}({x}) is {found}, not {exact}"
            );
        }
    }
}

/// Rust's own results may be off by half an ulp and a little, so this asks for neighbours.
#[test]
fn double_exponentials_and_logarithms_are_within_two_ulp() {
    let inputs = inputs(|rng| f64::from_bits(rng.u64(..) >> 1), 1100.0);
    for (name, function) in FUNCTIONS {
        for (&x, found) in
            inputs.iter().zip(map(&format!("%y = call double @llvm.{name}.f64(double %x)"), "sm_80", &inputs))
        {
            let (expected, most) = (function(x), if name == "log10" { 2 } else { 1 });
            let is_close = found.to_bits().abs_diff(expected.to_bits()) <= most;
            assert!(is_close || (found.is_nan() && expected.is_nan()), "{name}({x}) is {found}, not {expected}");
        }
    }
}

#[test]
fn sines_and_cosines_are_within_two_ulp() {
    let of_any_size =
        |rng: &mut Rng| if rng.bool() { f64::from_bits(rng.u64(..)) } else { f32::from_bits(rng.u32(..)).into() };
    let mut inputs = inputs(of_any_size, 100.0);
    inputs.truncate(6000);
    // The `double` that is nearest to a multiple of π/2, where Rust's own result may be further off.
    let hardest = [6_381_956_970_095_103.0 * 2f64.powi(797)];
    assert_eq!(map("%y = call double @llvm.cos.f64(double %x)", "sm_80", &hardest), [-4.687_165_924_254_628e-19]);
    for (name, function) in [("sin", f64::sin as fn(f64) -> f64), ("cos", f64::cos)] {
        let doubles = map(&format!("%y = call double @llvm.{name}.f64(double %x)"), "sm_80", &inputs);
        let body = format!(
            "%a = fptrunc double %x to float\n%b = call float @llvm.{name}.f32(float %a)\n%y = fpext float %b to double"
        );
        for ((&x, double), float) in inputs.iter().zip(doubles).zip(map(&body, "sm_80", &inputs)) {
            let distance = double.to_bits().abs_diff(function(x).to_bits());
            assert!(distance <= 2 || (double.is_nan() && !x.is_finite()), "{name}({x}) is {double}");
            let exact = function(f64::from(x as f32));
            let ulp = (exact as f32).abs().next_up() - (exact as f32).abs();
            assert!(
                (float - exact).abs() <= 2.0 * f64::from(ulp) || (float.is_nan() && exact.is_nan()),
                "{name}f({x}) is {float}"
            );
        }
    }
}

#[test]
fn remainders_are_exact() {
    let inputs = inputs(|rng| f64::from_bits(rng.u64(..)), 1e6);
    for divisor in [0.1, -3.0, 7e-320, f64::INFINITY, 0.0] {
        let body = format!("%y = frem double %x, {:#018x}", f64::to_bits(divisor));
        for (&x, found) in inputs.iter().zip(map(&body, "sm_80", &inputs[..600])) {
            assert!(
                found.to_bits() == (x % divisor).to_bits() || (found.is_nan() && (x % divisor).is_nan()),
                "{x} % {divisor}"
            );
        }
    }
}

#[test]
fn an_approximate_remainder_by_infinity_is_the_dividend() {
    assert_eq!(map("%y = frem afn double 1.5, %x", "sm_80", &[f64::INFINITY, 1.0]), [1.5, 0.5]);
}

#[test]
fn division_by_constants_is_exact() {
    let inputs: Vec<f64> = (i16::MIN..=i16::MAX).map(f64::from).collect();
    for divisor in [3, 5, 7, 10, 19, 64, 641, 32767, -2, -7, -1000, i16::MIN] {
        let body =
            |op| format!("%i = fptosi double %x to i16\n%r = {op} i16 %i, {divisor}\n%y = sitofp i16 %r to double");
        let signed = (i16::MIN..=i16::MAX).map(|x| f64::from(x / divisor));
        assert!(signed.eq(map(&body("sdiv"), "sm_80", &inputs)), "{divisor}");
        let unsigned = (i16::MIN..=i16::MAX).map(|x| f64::from((x as u16 % divisor as u16) as i16));
        assert!(unsigned.eq(map(&body("urem"), "sm_80", &inputs)), "{divisor}");
    }
}

/// Merged, the stores would move down past the place that the loads move up to.
#[test]
fn a_load_sees_an_earlier_store_among_its_neighbours() {
    let body = "%high = getelementptr i8, ptr %place, i32 4
                store i32 11, ptr %high
                %first = load i32, ptr %place, align 8
                store i32 22, ptr %place, align 8
                %second = load i32, ptr %high
                %sum = add i32 %first, %second
                %y = sitofp i32 %sum to double";
    assert_eq!(map(body, "sm_80", &[0.0]), [11.0]);
}

/// Each exact result lies just beside a tie, onto which rounding to `float` first would put it.
#[test]
fn narrow_results_are_rounded_once() {
    let to_bfloat = "%b = fptrunc double %x to bfloat\n%y = fpext bfloat %b to double";
    assert_eq!(map(to_bfloat, "sm_70", &[1.0 + 2f64.powi(-8) + 2f64.powi(-40)]), [1.0 + 2f64.powi(-7)]);
    let from_integer = "%i = fptosi double %x to i64\n%b = sitofp i64 %i to bfloat\n%y = fpext bfloat %b to double";
    assert_eq!(map(from_integer, "sm_80", &[2f64.powi(40) + 2f64.powi(32) + 1.0]), [2f64.powi(40) + 2f64.powi(33)]);
    let fused = |ty, factors| {
        format!(
            "%c = fptrunc double %x to {ty}\n%r = call {ty} @llvm.fma({factors}, {ty} %c)\n%y = fpext {ty} %r to double"
        )
    };
    assert_eq!(map(&fused("half", "half 3.0, half 683.0"), "sm_52", &[2f64.powi(-20)]), [2050.0]);
    assert_eq!(map(&fused("bfloat", "bfloat 7.0, bfloat 37.0"), "sm_70", &[-(2f64.powi(-100))]), [258.0]);
}

#[test]
fn atomics_of_128_bits_are_whole() {
    let source = "define ptx_kernel void @wide(ptr %data, i128 %step) {
        %own = alloca i128
        store atomic i128 %step, ptr %own monotonic, align 16
        %first = atomicrmw add ptr %own, i128 %step monotonic
        %twice = load atomic i128, ptr %own monotonic, align 16
        %sum = atomicrmw add ptr %data, i128 %twice seq_cst
        %most = getelementptr i128, ptr %data, i32 1
        %_ = atomicrmw umax ptr %most, i128 %sum monotonic
        %flag = getelementptr i128, ptr %data, i32 2
        %won = cmpxchg ptr %flag, i128 0, i128 %first acquire acquire
        %lost = cmpxchg ptr %flag, i128 0, i128 -1 acquire acquire
        %last = getelementptr i128, ptr %data, i32 3
        %old = atomicrmw xchg ptr %last, i128 %twice release
        ret void
    }";
    let (step, mut data) = (u128::from(u64::MAX) - 2, [0; 64]);
    run(source, "sm_90", "wide", 1, &mut [Arg::Buffer(&mut data), Arg::Bytes(&step.to_le_bytes())]);
    let words: Vec<_> = data.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes)).collect();
    assert_eq!(words, [512 * step, 510 * step, step, 2 * step]);
}

#[test]
fn the_examples_compute_what_they_say() {
    let floats = |values: [f32; 3]| -> Vec<u8> { values.iter().flat_map(|x| x.to_le_bytes()).collect() };
    let (mut x, mut y) = (floats([1.0, 2.0, 3.0]), floats([10.0, 20.0, 30.0]));
    let mut args =
        [Arg::Bytes(&2u32.to_le_bytes()), Arg::Bytes(&2f32.to_le_bytes()), Arg::Buffer(&mut x), Arg::Buffer(&mut y)];
    run(include_str!("../../../examples/saxpy.ll"), "sm_90", "saxpy", 3, &mut args);
    assert_eq!(y, floats([12.0, 24.0, 30.0]));

    let (mut values, mut total): (Vec<u8>, _) = ((1..=512u32).flat_map(u32::to_le_bytes).collect(), [0; 4]);
    run(
        include_str!("../../../examples/sum.ll"),
        "sm_90",
        "sum",
        512,
        &mut [Arg::Buffer(&mut values), Arg::Buffer(&mut total)],
    );
    assert_eq!(u32::from_le_bytes(total), 512 * 513 / 2);
}

#[test]
fn a_cast_of_a_forwarded_cast_keeps_its_value() {
    let source = "define ptx_kernel void @last(ptr addrspace(1) %cell, ptr addrspace(1) %out) {
        entry:
          br label %loop
        loop:
          %round = phi i32 [ 0, %entry ], [ %next, %loop ]
          %float = bitcast i32 %round to float
          store float %float, ptr addrspace(1) %cell
          %loaded = load float, ptr addrspace(1) %cell
          %bits = bitcast float %loaded to i32
          %next = add i32 %round, 1
          store i32 %bits, ptr addrspace(1) %out
          %goes_on = icmp ult i32 %next, 3
          br i1 %goes_on, label %loop, label %end
        end:
          ret void
        }";
    let mut out = [0; 4];
    run(source, "sm_80", "last", 1, &mut [Arg::Buffer(&mut [0; 4]), Arg::Buffer(&mut out)]);
    assert_eq!(u32::from_le_bytes(out), 2);
}
