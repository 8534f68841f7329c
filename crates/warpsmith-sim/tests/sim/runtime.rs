//! `printf`, `assert`, and the source lines of faults.

use warpsmith_sim::{Arg, Error, FaultKind, Program};

use crate::{accepted, fault_of, launch, module, threads};

/// What two threads print, given the format, and the arguments as constants of LLVM's.
fn printed(format: &str, arguments: &[&str]) -> Result<String, Error> {
    let types: Vec<_> = arguments.iter().filter_map(|argument| argument.split(' ').next()).collect();
    let source = format!(
        r#"@format = constant [{} x i8] c"{format}\00"
        @word = constant [7 x i8] c"naïve\00"
        @arguments = constant {{{}}} {{{}}}
        declare i32 @vprintf(ptr, ptr)
        define ptx_kernel void @k(ptr %out) {{
            %count = call i32 @vprintf(ptr @format, ptr @arguments)
            store i32 %count, ptr %out
            ret void
        }}"#,
        format.len() + 1,
        types.join(", "),
        arguments.join(", ")
    );
    let (mut output, mut count) = (Vec::new(), [0; 4]);
    Program::from_llvm(source)?.run_printing(&threads(2), &mut [Arg::Buffer(&mut count)], &mut output)?;
    assert_eq!(u32::from_le_bytes(count) as usize, arguments.len());
    let (first, second) = output.split_at(output.len() / 2);
    assert_eq!(first, second);
    Ok(String::from_utf8_lossy(first).into())
}

#[test]
fn printf_formats_as_c_does() {
    let integers = ["i32 -7", "i64 -5000000000", "i32 -1", "i32 511", "i32 255", "i32 65"];
    assert_eq!(
        accepted(printed("%+04d %lld %u %hhd %#x %c 9%%", &integers)),
        "-007 -5000000000 4294967295 -1 0xff A 9%"
    );
    let floats = ["i32 -6", "double 1.25", "double 0.5", "double 1.0e10"];
    assert_eq!(accepted(printed("[%*.1f] %e %g", &floats)), "[1.2   ] 5.000000e-01 1e+10");
    assert_eq!(accepted(printed("%s|%4.2s|%s", &["ptr @word", "ptr @word", "ptr null"])), "naïve|  na|(null)");
}

#[test]
fn printf_is_checked() {
    assert_eq!(fault_of(printed("%d %d", &["i32 1"])).kind, FaultKind::OutOfBounds);
    assert_eq!(fault_of(printed("%s", &["i64 8"])).kind, FaultKind::OutOfBounds);
    for format in ["%n", "%", "%99999999999999999999d", "%.5000f"] {
        assert_eq!(fault_of(printed(format, &["i64 1"])).kind, FaultKind::Undefined, "{format}");
    }
}

#[test]
fn a_failed_assertion_is_quoted() {
    let source = r#"@claim = constant [6 x i8] c"n > 0\00"
        @file = constant [5 x i8] c"k.cu\00"
        declare void @__assertfail(ptr, ptr, i32, ptr, i64)
        define ptx_kernel void @k(ptr %out) {
            call void @__assertfail(ptr @claim, ptr @file, i32 12, ptr null, i64 1)
            unreachable
        }"#;
    let fault = fault_of(launch(&accepted(Program::from_llvm(source)), &threads(1), 1));
    assert_eq!((fault.kind, fault.message.as_str()), (FaultKind::Trap, "the assertion `n > 0` at k.cu:12 failed"));
}

#[test]
fn a_fault_names_its_source_line() {
    let origin = |items: &str, body: &str| {
        let text = module(items, body) + "\n.file 1 \"a.cu\"\n.file 2 \"/src\" \"b.h\", 0, 0";
        fault_of(launch(&accepted(Program::from_ptx(&text)), &threads(1), 1)).location.origin.map(|it| it.to_string())
    };
    assert_eq!(origin("", ".loc 1 3 4\n.loc 2 7 1, function_name f\ntrap;\n.loc 1 9 9").unwrap(), "/src/b.h:7:1");
    assert_eq!(origin("", ".loc 1 3 0\ntrap;").unwrap(), "a.cu:3");
    assert_eq!(origin("", ".loc 1 3 4\n.loc 1 0 0\ntrap;"), None);
    assert_eq!(origin(".func f() {\n.loc 1 3 4\nret;\n}", "trap;"), None);
}
