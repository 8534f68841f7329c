//! Variadic functions, aliases, constructors, and reading only some functions.

use warpsmith::{Compiler, Options};

use crate::{bytes, check, kernel, refusal, run_on};

#[test]
fn variadic_arguments_arrive_in_order() {
    let items = "define i64 @sum(i32 %first, ...) noinline {
                   %list = alloca ptr
                   %copy = alloca ptr
                   call void @llvm.va_start.p0(ptr %list)
                   %a = va_arg ptr %list, i32
                   call void @llvm.va_copy.p0(ptr %copy, ptr %list)
                   %b = va_arg ptr %list, i64
                   %pair = va_arg ptr %list, { i32, i32 }
                   %again = va_arg ptr %copy, i64
                   call void @llvm.va_end.p0(ptr %list)
                   %c = extractvalue { i32, i32 } %pair, 1
                   %two = add i32 %first, %a
                   %three = add i32 %two, %c
                   %wide = zext i32 %three to i64
                   %both = add i64 %b, %again
                   %all = add i64 %both, %wide
                   ret i64 %all
                 }
                 @other = alias i64 (i32, ...), ptr @sum
                 @pointer = addrspace(1) global ptr @sum";
    for callee in ["@sum", "@other", "%loaded"] {
        let body = format!(
            "%loaded = load volatile ptr, ptr addrspace(1) @pointer
             %r = call i64 (i32, ...) {callee}(i32 1, i32 20, i64 4294967296, ptr byval({{ i32, i32 }}) align 4 %p)
             store i64 %r, ptr %p"
        );
        check(items, &body, [0, 300], [321, 2]);
    }
}

/// clang takes the arguments out by itself, and expects a `double` behind an `int` at these offsets.
#[test]
fn variadic_arguments_lie_where_clang_looks() {
    for (gpu, offset) in [("sm_90", 8), ("gfx942", 4)] {
        let items = format!(
            "define i64 @second(...) noinline {{
               %list = alloca ptr
               call void @llvm.va_start(ptr %list)
               %start = load ptr, ptr %list
               %at = getelementptr i8, ptr %start, i32 {offset}
               %bits = load i64, ptr %at, align 4
               ret i64 %bits
             }}"
        );
        let source = kernel(&items, "%r = call i64 (...) @second(i32 1, double 2.0)\nstore i64 %r, ptr %p");
        assert_eq!(run_on(gpu, &mut Compiler::new(), &source, &Options::default(), &[0; 8]), 2f64.to_le_bytes());
    }
}

#[test]
fn aliases_stand_for_their_targets() {
    let items = "@early = addrspace(1) global ptr addrspace(1) @third
                 @table = addrspace(1) global [3 x i32] [i32 10, i32 20, i32 30]
                 @third = internal alias i32, getelementptr (i32, ptr addrspace(1) @second, i32 1)
                 @second = internal alias i32, getelementptr ([3 x i32], ptr addrspace(1) @table, i32 0, i32 1)
                 @next = weak alias i32 (i32), ptr @increment
                 define internal i32 @increment(i32 %x) { %y = add i32 %x, 1  ret i32 %y }";
    let body = "%at = load ptr addrspace(1), ptr addrspace(1) @early
                %x = load i32, ptr addrspace(1) %at
                %y = call i32 @next(i32 %x)
                store i32 %y, ptr %p";
    check(items, body, [0], [31]);
    let circle = kernel("@a = internal alias i8, ptr @b\n@b = internal alias i8, ptr @a", "store ptr @a, ptr %p");
    assert!(refusal(&circle, &Options::default()).contains("nests deeper"));
}

#[test]
fn constructors_run_by_priority() {
    let append = |digit| {
        format!(
            "define internal void @append{digit}() {{
               %x = load i32, ptr addrspace(1) @digits
               %shifted = mul i32 %x, 10
               %y = add i32 %shifted, {digit}
               store i32 %y, ptr addrspace(1) @digits
               ret void
             }}\n"
        )
    };
    let entries = [(300, 1), (7, 2), (300, 3)]
        .map(|(priority, digit)| format!("%entry {{ i32 {priority}, ptr @append{digit}, ptr null }}"));
    let items = format!(
        "%entry = type {{ i32, ptr, ptr }}
         @digits = addrspace(1) global i32 0
         @llvm.global_ctors = appending global [3 x %entry] [{}]
         {}",
        entries.join(", "),
        [1, 2, 3].map(append).concat()
    );
    let source = kernel(&items, "%x = load i32, ptr addrspace(1) @digits\nstore i32 %x, ptr %p");
    assert_eq!(run_on("sm_90", &mut Compiler::new(), &source, &Options::default(), &[0; 4]), bytes([213]));
}

#[test]
fn only_what_is_named_and_needed_is_read() {
    let items = "define void @broken() { nonsense }
                 define i32 @seven() noinline { ret i32 7 }";
    let (source, mut options) = (kernel(items, "%x = call i32 @seven()\nstore i32 %x, ptr %p"), Options::default());
    assert!(refusal(&source, &options).contains("found `nonsense`"));
    options.only = vec!["k".into()];
    for gpu in ["sm_90", "gfx942"] {
        assert_eq!(run_on(gpu, &mut Compiler::new(), &source, &options, &[0; 4]), bytes([7]));
    }
    options.only = vec!["eight".into()];
    assert!(refusal(&source, &options).contains("defines no function `eight`"));
}

#[test]
fn a_refused_function_that_is_not_read_is_not_exported() {
    let (source, mut options) = (kernel("define fp128 @wide(fp128 %x) { ret fp128 %x }", ""), Options::default());
    options.only = vec!["k".into()];
    let output = Compiler::new().compile(source.as_bytes(), &"sm_90".parse().unwrap(), &options).unwrap();
    assert!(!output.text().lines().any(|line| line.contains("wide") && line.contains(".visible")), "{}", output.text());
}

#[test]
fn an_imported_variable_may_have_no_size() {
    for ty in ["%opaque", "{ i32, %opaque }", "fp128"] {
        let items = format!("%opaque = type opaque\n@x = external addrspace(1) global {ty}");
        let source = kernel(&items, "store ptr addrspace(1) @x, ptr %p");
        let output = Compiler::new().compile(source.as_bytes(), &"sm_90".parse().unwrap(), &Options::default());
        assert!(output.unwrap().text().contains(" x[];"));
    }
}

#[test]
fn embedded_bitcode_is_dropped() {
    let items = "@llvm.embedded.module = private addrspace(1) constant [2 x i8] c\"BC\"
                 @llvm.compiler.used = appending global [1 x ptr]
                   [ptr addrspacecast (ptr addrspace(1) @llvm.embedded.module to ptr)]";
    check(items, "store i32 1, ptr %p", [0], [1]);
    let source = kernel(items, "store ptr addrspace(1) @llvm.embedded.module, ptr %p");
    assert!(refusal(&source, &Options::default()).contains("has no address"));
}
