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
