//! Inline assembly.

use crate::{check, check_on};

#[test]
fn assembly_takes_tied_fixed_and_constant_operands() {
    let body = r#"%a = call i32 asm "v_xor_b32 $0, $2, $0", "=v,0,s"(i32 %x, i32 %seven)
        %b = call i32 asm "v_mov_b32 v9, $2\0Av_lshlrev_b32 $0, v9, $1", "={v5},{v7},n,~{v9}"(i32 %a, i32 3)
        %y = add i32 %b, %x"#;
    check("", body, |x| ((x ^ 7) << 3) + x);
}

#[test]
fn assembly_takes_accumulation_registers_in_a_callee() {
    let definitions = r#"define internal i32 @twice(i32 %n) {
        %a = call i32 asm "v_accvgpr_read_b32 $0, $1", "=v,a"(i32 %n)
        %b = call i32 asm "v_accvgpr_write_b32 $0, $1", "=a,v"(i32 %a)
        %sum = add i32 %b, %n
        ret i32 %sum
      }"#;
    check_on(&["gfx908", "gfx90a", "gfx942"], "", definitions, "%y = call i32 @twice(i32 %x)", |x| 2 * x);
}

#[test]
fn what_assembly_starts_is_waited_for() {
    let body = r#"%float = uitofp i32 %x to float
        %root = call float asm "v_sqrt_f32 $0, $1", "=v,v"(float %float)
        %y = fptoui float %root to i32"#;
    check("", body, u32::isqrt);
}

#[test]
fn a_shift_count_may_be_in_the_last_register() {
    let body = r#"%count = call i32 asm "v_and_b32 $0, 31, $1", "={v7},v"(i32 %x)
        %wide = zext i32 %count to i64
        %shifted = lshr i64 u0x1234567800000000, %wide
        %y = trunc i64 %shifted to i32"#;
    check_on(&["gfx90a"], "", "", body, |x| (0x1234_5678_0000_0000u64 >> (x % 32)) as u32);
}
