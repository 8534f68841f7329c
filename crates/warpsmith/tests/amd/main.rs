//! Runs AMD code objects in the simulator, and compares with what Rust computes.

use warpsmith::sim::{Arg, CodeObject, Launch};
use warpsmith::{Compiler, Emit, Options};

const GPUS: [&str; 6] = ["gfx600", "gfx701", "gfx802", "gfx803", "gfx942", "gfx1100"];
const THREADS: u32 = 100;

fn compile(source: &str, gpu: &str, adjust: impl FnOnce(&mut Options)) -> Result<Vec<u8>, String> {
    let mut options = Options::default();
    options.emit = Emit::Object;
    adjust(&mut options);
    let output = Compiler::new().compile(source.as_bytes(), &gpu.parse().unwrap(), &options);
    output.map(|output| output.bytes).map_err(|error| error.to_string())
}

/// `body` makes an `i32 %y` of the thread's number `%x`. It runs on every GPU, as it is and with everything spilled.
fn check(definitions: &str, body: &str, expected: impl Fn(u32) -> u32) {
    check_with("", definitions, body, expected);
}

fn check_with(attributes: &str, definitions: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let source = format!(
        "{definitions}
         define amdgpu_kernel void @map(ptr addrspace(1) %out, i32 %seven) \"amdgpu-flat-work-group-size\"=\"1,128\" {attributes} {{
         entry:
           %x = call i32 @llvm.amdgcn.workitem.id.x()
           {body}
           %place = getelementptr i32, ptr addrspace(1) %out, i32 %x
           store i32 %y, ptr addrspace(1) %place
           ret void
         }}"
    );
    for (gpu, level) in GPUS.into_iter().flat_map(|gpu| (0..3).map(move |level| (gpu, level))) {
        let adjust =
            |options: &mut Options| (options.unoptimized, options.spill_scalars_to_memory) = (level > 0, level > 1);
        let (code, mut bytes) = (compile(&source, gpu, adjust).unwrap(), vec![0; 4 * THREADS as usize]);
        let mut args = [Arg::Buffer(&mut bytes), Arg::Bytes(&[7, 0, 0, 0])];
        let outcome = CodeObject::from_bytes(&code)
            .and_then(|code| code.run(&Launch::new("map", [1, 1, 1], [THREADS, 1, 1]), &mut args));
        outcome.unwrap_or_else(|error| panic!("on {gpu} at level {level}: {error}"));
        let found: Vec<u32> = bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        assert_eq!(found, (0..THREADS).map(&expected).collect::<Vec<_>>(), "on {gpu} at level {level}");
    }
}

#[test]
fn lanes_keep_the_values_of_their_own_last_round() {
    let body = "br label %loop
      loop:
        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
        %next = add i32 %i, %seven
        %is_odd = trunc i32 %next to i1
        %again = icmp ult i32 %next, %x
        br i1 %again, label %loop, label %end
      end:
        %y = select i1 %is_odd, i32 %next, i32 %i";
    check("", body, |x| {
        Some(x.max(1).next_multiple_of(7)).map_or(0, |next| if next % 2 == 1 { next } else { next - 7 })
    });
}

#[test]
fn a_cycle_may_have_two_entries() {
    let body = "%is_odd = trunc i32 %x to i1
        br i1 %is_odd, label %triple, label %add
      triple:
        %a = phi i32 [ %x, %entry ], [ %sum, %add ]
        %product = mul i32 %a, 3
        %is_small = icmp ult i32 %product, 500
        br i1 %is_small, label %add, label %end
      add:
        %b = phi i32 [ %x, %entry ], [ %product, %triple ]
        %sum = add i32 %b, %seven
        br label %triple
      end:
        %y = add i32 %product, %a";
    check("", body, |x| {
        let mut values = std::iter::successors(Some(if x % 2 == 1 { x } else { x + 7 }), |a| Some(3 * a + 7));
        4 * values.find(|a| 3 * a >= 500).unwrap()
    });
}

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
fn a_branch_may_pass_more_code_than_it_can_reach() {
    let padding = "s_nop 0\\0A".repeat(1 << 15);
    let body = format!(
        "%is_small = icmp ult i32 %x, 3
         br i1 %is_small, label %long, label %end
       long:
         call void asm sideeffect \"{padding}\", \"\"()
         br label %end
       end:
         %y = phi i32 [ %x, %entry ], [ %seven, %long ]"
    );
    check("", &body, |x| if x < 3 { 7 } else { x });
}

#[test]
fn assembly_takes_tied_fixed_and_constant_operands() {
    let body = r#"%a = call i32 asm "v_xor_b32 $0, $2, $0", "=v,0,s"(i32 %x, i32 %seven)
        %b = call i32 asm "v_mov_b32 v9, $2\0Av_lshlrev_b32 $0, v9, $1", "={v5},{v7},n,~{v9}"(i32 %a, i32 3)
        %y = add i32 %b, %x"#;
    check("", body, |x| ((x ^ 7) << 3) + x);
}

#[test]
fn shared_variables_are_seen_by_callees_and_other_waves() {
    let definitions = "@cells = addrspace(3) global [100 x i32] poison
      @own = addrspace(3) global i32 poison
      define void @put(i32 %index) {
        %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %index
        store i32 %index, ptr addrspace(3) %cell
        ret void
      }";
    let body = r#"store i32 %seven, ptr addrspace(3) @own
        call void @put(i32 %x)
        fence syncscope("workgroup") release
        call void @llvm.amdgcn.s.barrier()
        fence syncscope("workgroup") acquire
        %other = sub i32 99, %x
        %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %other
        %a = load i32, ptr addrspace(3) %cell
        %b = load i32, ptr addrspace(3) @own
        %y = add i32 %a, %b"#;
    check(definitions, body, |x| 99 - x + 7);
}

#[test]
fn what_is_not_supported_is_refused() {
    let cases = [
        ("gfx942", "%a = alloca i8, i32 %n, addrspace(5)\ncall void %p(ptr addrspace(5) %a)", "`alloca`"),
        ("gfx942", "call void @elsewhere()", "`elsewhere` is not defined"),
        ("gfx942", "%a = call i32 @llvm.amdgcn.permlanex16.i32(i32 0)", "not supported on gfx942"),
        ("gfx942", "%a = call i64 @llvm.amdgcn.workitem.id.x()\nstore i64 %a, ptr %p", "with these operands"),
        ("gfx942", "call void @llvm.amdgcn.s.sleep(i32 %n)", "needs a constant"),
        ("gfx942", "call void asm \"\", \"~{s32}\"()", "reserved"),
        ("gfx942", "call void asm \"no such thing\", \"\"()", "in the assembly"),
        ("gfx600", "store i32 0, ptr %p", "gfx600 cannot access memory through a `ptr`"),
    ];
    for (gpu, body, message) in cases {
        let source =
            format!("declare void @elsewhere()\ndefine amdgpu_kernel void @k(ptr %p, i32 %n) {{\n{body}\nret void\n}}");
        let error = compile(&source, gpu, |_| {}).unwrap_err();
        assert!(error.contains(message), "{body}: {error}");
    }
}

#[test]
fn wide_integers_are_aligned_to_eight_bytes() {
    let body = "%field = getelementptr { i8, i128 }, ptr addrspace(1) null, i32 %x, i32 1
        %y = ptrtoint ptr addrspace(1) %field to i32";
    check("", body, |x| 24 * x + 8);
}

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
