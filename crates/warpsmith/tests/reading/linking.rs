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
    for (own, first, second, winner) in
        [("", "weak", "weak", 0), ("weak", "weak", "", 2), ("linkonce_odr", "weak", "weak", 0)]
    {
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
