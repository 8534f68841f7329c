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
