//! Linking with libraries.

use warpsmith::{Compiler, Library, Options};

use crate::{bytes, kernel, refusal, run_on};

fn linking(libraries: &[&str]) -> Options {
    let mut options = Options::default();
    options.libraries =
        (1..).zip(libraries).map(|(number, text)| Library::new(&format!("lib{number}"), text.as_bytes())).collect();
    options
}

fn giving(linkage: &str, name: &str, value: i32) -> String {
    format!("define {linkage} i32 @{name}() noinline {{ ret i32 {value} }}\n")
}

fn calling(items: &str, name: &str) -> String {
    kernel(items, &format!("%x = call i32 @{name}()\nstore i32 %x, ptr %p"))
}

#[track_caller]
fn assert_gives(compiler: &mut Compiler, source: &str, options: &Options, value: i32) {
    for gpu in ["sm_90", "gfx942"] {
        assert_eq!(run_on(gpu, compiler, source, options, &[0; 4]), bytes([value]), "on {gpu}");
    }
}

#[test]
fn what_is_reached_comes_from_any_library_in_any_order() {
    let first = "@table = internal addrspace(1) constant [2 x ptr] [ptr null, ptr @helper]
                 define internal i32 @helper() { %x = call i32 @from_module()  ret i32 %x }
                 declare i32 @from_module()
                 define i32 @inner() {
                   %f = load ptr, ptr addrspace(1) getelementptr (ptr, ptr addrspace(1) @table, i32 1)
                   %x = call i32 %f()
                   ret i32 %x
                 }
                 define void @never_read() { nonsense }";
    let second = "@step = addrspace(1) constant i32 100
                  declare i32 @inner()
                  define internal i32 @helper() { %x = load i32, ptr addrspace(1) @step  ret i32 %x }
                  define i32 @outer() { %x = call i32 @inner()  %y = call i32 @helper()  %z = add i32 %x, %y  ret i32 %z }";
    let own = [
        "declare i32 @outer()\ndeclare void @never_read()\n",
        &giving("", "from_module", 5),
        &giving("internal", "inner", 9),
    ];
    for libraries in [[first, second], [second, first]] {
        assert_gives(&mut Compiler::new(), &calling(&own.concat(), "outer"), &linking(&libraries), 105);
    }
}

#[test]
fn a_plain_definition_beats_a_weak_one_and_the_first_weak_one_the_rest() {
    for (own, first, second, winner) in [
        ("", "weak", "weak", 0),
        ("weak", "weak", "", 2),
        ("linkonce_odr", "weak", "weak", 1),
        ("weak", "linkonce", "weak", 0),
    ] {
        let options = linking(&[&giving(first, "f", 1), &giving(second, "f", 2)]);
        assert_gives(&mut Compiler::new(), &calling(&giving(own, "f", 0), "f"), &options, winner);
    }
    let options = linking(&[&giving("weak", "f", 1), &giving("weak", "f", 2)]);
    assert_gives(&mut Compiler::new(), &calling("declare i32 @f()", "f"), &options, 1);
}

#[test]
fn a_compiler_serves_one_module_after_another_from_a_library() {
    let library = [giving("", "one", 1), giving("", "two", 2), "define i32 @bad() { nonsense }".into()].concat();
    let (options, mut compiler) = (linking(&[&library]), Compiler::new());
    let target = "sm_90".parse().unwrap();
    for name in ["one", "two", "bad", "one", "one"] {
        let source = calling(&format!("declare i32 @{name}()"), name);
        let [kept, fresh] =
            [&mut compiler, &mut Compiler::new()].map(|it| it.compile(source.as_bytes(), &target, &options));
        assert_eq!(kept.is_err(), name == "bad");
        assert_eq!(kept, fresh);
    }
}

#[test]
fn errors_say_which_file_they_are_in() {
    let (uses, plain) = (calling("declare i32 @f()", "f"), giving("", "f", 1));
    assert_eq!(
        refusal(&uses, &linking(&[&plain, &plain])),
        "lib2: 1:1: `f` is defined both here and in an earlier library"
    );
    assert_eq!(
        refusal(&calling(&plain, "f"), &linking(&[&plain])),
        "lib1: 1:1: `f` is defined both here and in the module"
    );
    assert_eq!(refusal(&uses, &linking(&["define i64 @f() { ret i64 1 }"])), "1:1: `f` has another type in a library");
    let unknown = "\ndefine i32 @f() { %x = call i32 @llvm.nvvm.teleport()  ret i32 %x }";
    assert!(refusal(&uses, &linking(&["", unknown])).starts_with("lib2: 2:24: the intrinsic `llvm.nvvm.teleport`"));
}

#[test]
fn a_library_calls_back_into_functions_that_were_not_asked_for() {
    let api = "define i32 @api() { %x = call i32 @hook()  ret i32 %x }\n";
    let own = |linkage| calling(&format!("declare i32 @api()\n{}", giving(linkage, "hook", 111)), "api");
    let (default, declared) = (giving("weak", "hook", 222), "declare i32 @hook()".to_string());
    for (linkage, hook, winner) in
        [("", &default, 111), ("", &declared, 111), ("weak", &default, 111), ("internal", &default, 222)]
    {
        let mut options = linking(&[&format!("{api}{hook}")]);
        options.only = vec!["k".into()];
        assert_gives(&mut Compiler::new(), &own(linkage), &options, winner);
    }
}

#[test]
fn a_variable_is_as_large_as_any_side_takes_it_to_be() {
    let library = "@c = common addrspace(1) global [100 x i32] zeroinitializer, align 16
                   define i32 @last() {
                     %at = getelementptr i32, ptr addrspace(1) @c, i32 96
                     store volatile <4 x i32> splat (i32 7), ptr addrspace(1) %at, align 16
                     %x = load volatile i32, ptr addrspace(1) %at
                     ret i32 %x
                   }";
    let source = |own: &str| calling(&format!("@c = {own}\ndeclare i32 @last()"), "last");
    for own in [
        "common addrspace(1) global i32 0",
        "weak addrspace(1) global i32 1",
        "external addrspace(1) global [0 x i32]",
        "addrspace(1) global [400 x i8] zeroinitializer",
    ] {
        assert_gives(&mut Compiler::new(), &source(own), &linking(&[library]), 7);
    }
    for (own, error) in [
        ("addrspace(1) global i32 0", "lib1: 1:1: `c` has 400 bytes here, but the definition that counts has 4"),
        (
            "external addrspace(1) global [101 x i32]",
            "1:1: `c` has 404 bytes here, but the definition that counts has 400",
        ),
    ] {
        assert_eq!(refusal(&source(own), &linking(&[library])), error);
    }
}

#[test]
fn what_is_not_copied_cannot_fail_the_link() {
    let library = "@local = thread_local global i32 0
                   @table = internal addrspace(1) constant [1 x ptr] [ptr @wide]
                   @other = alias i32, ptr addrspace(1) @five
                   @five = addrspace(1) constant i32 add (i32 2, i32 3)
                   define internal void @wide(ptr %p) { %x = load fp128, ptr %p  ret void }
                   define weak i32 @hook() { br label %next  next: %x = phi i32 [ %y, %0 ]  nonsense }
                   define i32 @late() { %x = load i32, ptr addrspace(1) @five  ret i32 %x }
                   define i32 @api() { %x = call i32 @hook()  %y = call i32 @late()  %z = add i32 %x, %y  ret i32 %z }
                   define i32 @bad() { %x = load i32, ptr @local  ret i32 %x }";
    let (options, own) = (linking(&[library]), format!("declare i32 @api()\n{}", giving("", "hook", 10)));
    assert_gives(&mut Compiler::new(), &calling(&own, "api"), &options, 15);
    assert!(refusal(&calling("declare i32 @api()", "api"), &options).contains("found `nonsense`"));
    assert_eq!(refusal(&calling("declare i32 @bad()", "bad"), &options), "lib1: 1:1: `thread_local` is not supported");
}

#[test]
fn an_earlier_module_leaves_no_trace() {
    let library =
        "define internal i32 @inner({ i32, i32 } %s) noinline { %x = extractvalue { i32, i32 } %s, 1  ret i32 %x }
                   define i32 @calls() { %x = call i32 @inner({ i32, i32 } zeroinitializer)  ret i32 %x }
                   define i32 @takes() { store volatile ptr @inner, ptr null  ret i32 0 }";
    let (options, mut compiler, target) = (linking(&[library]), Compiler::new(), "sm_90".parse().unwrap());
    for name in ["takes", "calls"] {
        let source = calling(&format!("declare i32 @{name}()"), name);
        let [kept, fresh] =
            [&mut compiler, &mut Compiler::new()].map(|it| it.compile(source.as_bytes(), &target, &options).unwrap());
        assert_eq!(kept, fresh);
    }
}

#[test]
fn a_fence_in_a_library_holds_once_it_is_inlined() {
    let library =
        "define float @fence(float %x) { %y = call float @llvm.arithmetic.fence.f32(float %x)  ret float %y }";
    let body = "%x = load float, ptr %p
                %product = fmul contract float %x, %x
                %fenced = call float @fence(float %product)
                %sum = fadd contract float %fenced, %x
                store float %sum, ptr %p";
    let (source, mut options) = (kernel("declare float @fence(float)", body), linking(&[library]));
    options.optimize = true;
    let output = Compiler::new().compile(source.as_bytes(), &"sm_90".parse().unwrap(), &options).unwrap();
    assert!(output.text().contains("mul.rn.f32") && output.text().contains("add.rn.f32"), "{}", output.text());
}
