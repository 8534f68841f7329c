//! Arithmetic.

use crate::{check, check_with};

#[test]
fn a_kernel_that_flushes_denormals_still_divides_and_takes_roots_exactly() {
    const FLUSH: &str = "\"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"";
    let definitions = "define float @divide(float %a, float %b) { %c = fdiv float %a, %b  ret float %c }";
    // Normal numbers, from near the least upwards.
    let number = |x: u32| f32::from_bits(0x0200_0000 + x * 0x0034_5677);
    let check = |operation: &str, expected: fn(f32) -> f32| {
        let body = format!(
            "%step = mul i32 %x, u0x00345677
             %bits = add i32 %step, u0x02000000
             %a = bitcast i32 %bits to float
             %b = {operation}
             %denormal = bitcast i32 %x to float
             %zero = fmul float %denormal, 0x4630000000000000
             %c = fadd float %b, %zero
             %y = bitcast float %c to i32"
        );
        check_with(FLUSH, definitions, &body, |x| expected(number(x)).to_bits());
    };
    check("fdiv float %a, 3.0", |a| a / 3.0);
    check("call float @divide(float %a, float 3.0)", |a| a / 3.0);
    check("call float @llvm.sqrt.f32(float %a)", f32::sqrt);
}

/// The amount has 16 bits on some GPUs.
#[test]
fn one_constant_may_be_operands_of_two_widths() {
    let body = "%y = call i32 @llvm.fshr.i32(i32 %x, i32 u0x5ec2c9e9, i32 u0x5ec2c9e9)";
    check("", body, |x| x << 23 | 0x5ec2_c9e9 >> 9);
}

#[test]
fn the_least_of_two_words_is_not_taken_for_a_half() {
    let body = "%a = add i32 %x, u0x10001
        %b = add i32 %x, u0x20001
        %z = mul i32 %x, u0x50005
        %least = call i32 @llvm.umin.i32(i32 %a, i32 %b)
        %least.high = lshr i32 %least, 16
        %z.low = and i32 %z, 65535
        %z.high = lshr i32 %z, 16
        %low = call i32 @llvm.umin.i32(i32 %least, i32 %z.low)
        %high = call i32 @llvm.umin.i32(i32 %least.high, i32 %z.high)
        %low.half = trunc i32 %low to i16
        %high.half = trunc i32 %high to i16
        %one = insertelement <2 x i16> poison, i16 %low.half, i32 0
        %both = insertelement <2 x i16> %one, i16 %high.half, i32 1
        %y = bitcast <2 x i16> %both to i32";
    check("", body, |x| (5 * x) | x.min(1) << 16);
}
