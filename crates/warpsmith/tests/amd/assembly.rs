//! Inline assembly.

use crate::check;

#[test]
fn assembly_takes_tied_fixed_and_constant_operands() {
    let body = r#"%a = call i32 asm "v_xor_b32 $0, $2, $0", "=v,0,s"(i32 %x, i32 %seven)
        %b = call i32 asm "v_mov_b32 v9, $2\0Av_lshlrev_b32 $0, v9, $1", "={v5},{v7},n,~{v9}"(i32 %a, i32 3)
        %y = add i32 %b, %x"#;
    check("", body, |x| ((x ^ 7) << 3) + x);
}
