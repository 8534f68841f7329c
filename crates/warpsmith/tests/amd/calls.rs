//! Calls and the stack.

use crate::{check, check_on};

#[test]
fn calls_may_recurse_and_go_through_a_table() {
    let definitions = "@table = addrspace(1) global [2 x ptr] [ptr @sum_to, ptr @thread]
      define internal i32 @thread(i32 %n) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %sum = add i32 %id, %n
        ret i32 %sum
      }
      define internal i32 @sum_to(i32 %n) {
        %is_zero = icmp eq i32 %n, 0
        br i1 %is_zero, label %end, label %more
      more:
        %less = sub i32 %n, 1
        %rest = call i32 @sum_to(i32 %less)
        %sum = add i32 %rest, %n
        ret i32 %sum
      end:
        ret i32 0
      }";
    let body = "%which = and i32 %x, 1
        %entry.place = getelementptr ptr, ptr addrspace(1) @table, i32 %which
        %callee = load ptr, ptr addrspace(1) %entry.place
        %n = urem i32 %x, %seven
        %y = call i32 %callee(i32 %n)";
    check(definitions, body, |x| if x % 2 == 1 { x + x % 7 } else { (0..=x % 7).sum() });
}

#[test]
fn arguments_and_results_overflow_to_the_stack() {
    let definitions = "define <40 x i32> @double(<40 x i32> %all) {
        %twice = add <40 x i32> %all, %all
        ret <40 x i32> %twice
      }";
    let body = "%some = insertelement <40 x i32> zeroinitializer, i32 %x, i32 39
        %all = insertelement <40 x i32> %some, i32 %seven, i32 30
        %twice = call <40 x i32> @double(<40 x i32> %all)
        %y = call i32 @llvm.vector.reduce.add.v40i32(<40 x i32> %twice)";
    check(definitions, body, |x| 2 * x + 14);
}

#[test]
fn spills_may_lie_beyond_an_instructions_reach() {
    let definitions = "define i32 @inner(i32 %n) {
        ret i32 %n
      }
      define i32 @outer(i32 %n) {
        %array = alloca [1200 x i32], addrspace(5)
        %index = mul i32 %n, 12
        %cell = getelementptr i32, ptr addrspace(5) %array, i32 %index
        store volatile i32 %n, ptr addrspace(5) %cell
        %is_odd = trunc i32 %n to i1
        br i1 %is_odd, label %call, label %end
      call:
        %same = call i32 @inner(i32 %n)
        br label %end
      end:
        %extra = phi i32 [ 0, %0 ], [ %same, %call ]
        %kept = load volatile i32, ptr addrspace(5) %cell
        %sum = add i32 %kept, %extra
        ret i32 %sum
      }";
    check(definitions, "%y = call i32 @outer(i32 %x)", |x| x + x % 2 * x);
}

#[test]
fn each_lane_has_its_own_top_of_the_stack() {
    let body = "%count = add i32 %x, 1
        %first = alloca i32, i32 %count, addrspace(5)
        %second = alloca i32, i32 %seven, addrspace(5)
        %last = getelementptr i32, ptr addrspace(5) %first, i32 %x
        store volatile i32 %x, ptr addrspace(5) %last
        store volatile i32 %seven, ptr addrspace(5) %second
        %a = load volatile i32, ptr addrspace(5) %last
        %b = load volatile i32, ptr addrspace(5) %second
        %y = mul i32 %a, %b";
    check("", body, |x| 7 * x);
}

#[test]
fn a_callees_frame_lies_above_every_lanes_stack() {
    let fill = "%count = add i32 %x, 1
        %array = alloca i32, i32 %count, addrspace(5)
        %last = getelementptr i32, ptr addrspace(5) %array, i32 %x
        store volatile i32 %x, ptr addrspace(5) %last";
    let call = |callee: &str| {
        format!(
            "{fill}
             %a = call i32 @{callee}(i32 %x)
             %b = load volatile i32, ptr addrspace(5) %last
             %y = add i32 %a, %b"
        )
    };
    let definitions = format!(
        "define internal i32 @leaf(i32 %n) {{
           %array = alloca [128 x i32], addrspace(5)
           call void @llvm.memset.p5.i32(ptr addrspace(5) align 4 %array, i8 1, i32 512, i1 true)
           ret i32 1
         }}
         define internal i32 @middle(i32 %x) {{
           %cell = alloca i32, addrspace(5)
           store volatile i32 1000, ptr addrspace(5) %cell
           {}
           %kept = load volatile i32, ptr addrspace(5) %cell
           %sum = add i32 %y, %kept
           ret i32 %sum
         }}",
        call("leaf")
    );
    check(&definitions, &call("middle"), |x| 2 * x + 1001);
}

#[test]
fn a_kernel_has_the_registers_of_what_its_callees_reach_through_pointers() {
    let definitions = r#"define internal i32 @apply(ptr %function, i32 %n) {
        %result = call i32 %function(i32 %n)
        ret i32 %result
      }
      define internal i32 @late(i32 %n) {
        %same = call i32 asm "v_accvgpr_read_b32 $0, $1", "=v,{a20}"(i32 %n)
        ret i32 %same
      }"#;
    check_on(&["gfx942"], "", definitions, "%y = call i32 @apply(ptr @late, i32 %x)", |x| x);
}
