//! The interface as C would call it. `examples/c/run` does so from C.

use std::path::Path;
use std::{env, fs};

use super::diagnostic::{Fault, warpsmith_diagnostic_free};
use super::*;

const KERNEL: &str = "declare void @helper()\ndefine ptx_kernel void @k() {\n  call void @helper()\n  ret void\n}";

/// The fault and the text of a diagnostic, which it frees.
fn failure(diagnostic: *mut Diagnostic) -> (Fault, String) {
    unsafe {
        let it = diagnostic.as_ref().expect("the call fails");
        let found = (it.fault, CStr::from_ptr(it.text).to_str().unwrap().into());
        warpsmith_diagnostic_free(diagnostic);
        found
    }
}

#[test]
fn the_header_is_current() {
    let (folder, mut generated) = (Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    builder.generate().unwrap().write(&mut generated);
    let path = folder.join("include/warpsmith.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    let header = fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(header.as_bytes() == generated, "run `UPDATE_HEADER=1 cargo test -p warpsmith-c`");
}

#[test]
fn a_fault_in_a_library_is_located_there_and_the_compiler_goes_on() {
    let library = "\ndefine void @helper() {\n  call void @\"a\\00b\"()\n  ret void\n}";
    unsafe {
        let (compiler, mut options, mut code) = (warpsmith_compiler_new(), ptr::null_mut(), Buffer::EMPTY);
        assert!(warpsmith_options_new(c"sm_90".as_ptr(), &mut options).is_null());
        assert!(warpsmith_options_link(options, c"lib".as_ptr(), library.as_ptr().cast(), library.len()).is_null());
        let diagnostic = warpsmith_compile(compiler, options, KERNEL.as_ptr().cast(), KERNEL.len(), &mut code);
        assert_eq!((CStr::from_ptr((*diagnostic).library), (*diagnostic).line), (c"lib", 3));
        assert!(matches!(failure(diagnostic), (Fault::Input, text) if text.starts_with("lib: 3:")));
        assert!(code.data.is_null());

        assert!(warpsmith_compile(compiler, options, ptr::null(), 0, &mut code).is_null());
        let text = CStr::from_ptr(code.data.cast()).to_str().unwrap();
        assert!(text.contains(".target sm_90") && text.len() == code.size);
        (0..2).for_each(|_| warpsmith_buffer_free(&mut code));
        warpsmith_options_free(options);
        warpsmith_compiler_free(compiler);
    }
}

#[test]
fn misuse_is_a_diagnostic() {
    unsafe {
        let (compiler, mut options, mut code) = (warpsmith_compiler_new(), ptr::dangling_mut(), Buffer::EMPTY);
        assert!(failure(warpsmith_options_new(c"sm90".as_ptr(), &mut options)).1.ends_with("did you mean `sm_90`?"));
        assert!(options.is_null() && warpsmith_options_new(c"sm_90".as_ptr(), &mut options).is_null());
        let source = KERNEL.as_ptr().cast();
        for (diagnostic, text) in [
            (warpsmith_options_new(ptr::null(), &mut ptr::null_mut()), "`gpu` is NULL"),
            (warpsmith_options_new(c"sm_90".as_ptr(), ptr::null_mut()), "`options` is NULL"),
            (warpsmith_options_set(options, c"\xff".as_ptr(), c"".as_ptr()), "`name` is not UTF-8"),
            (
                warpsmith_options_set(options, c"emit".as_ptr(), c"elf".as_ptr()),
                "the option `emit`: `elf` is none of asm, obj, ir",
            ),
            (warpsmith_compile(ptr::null_mut(), options, source, 1, &mut code), "`compiler` is NULL"),
            (warpsmith_compile(compiler, ptr::null(), source, 1, &mut code), "`options` is NULL"),
            (warpsmith_compile(compiler, options, ptr::null(), 1, &mut code), "`source` is NULL"),
            (warpsmith_compile(compiler, options, source, 1, ptr::null_mut()), "`code` is NULL"),
        ] {
            assert_eq!(failure(diagnostic), (Fault::Usage, text.into()));
        }
        warpsmith_options_free(options);
        warpsmith_compiler_free(compiler);
    }
}

#[test]
fn a_panic_ends_at_the_boundary() {
    let (fault, text) = failure(guard(|| panic!("on purpose, {}", 1 + 1)));
    assert!(fault == Fault::Internal && text.ends_with("on purpose, 2"), "{text}");
}
