//! The C interface. Its doc comments become those of `include/warpsmith.h`.
//!
//! Owns the handles, and the boundary that no panic crosses. Options are named and parsed by [`warpsmith::Settings`].
#![expect(unsafe_code, reason = "it is a foreign interface")]
#![expect(clippy::missing_safety_doc, reason = "the rules for pointers stand once, at the top of the header")]

mod diagnostic;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use warpsmith::{Library, Settings};

use self::diagnostic::{Diagnostic, Failure, guard};

/// Keeps its buffers from call to call, and what it has read of libraries. One thread may use it at a time.
#[derive(Default)]
pub struct Compiler(warpsmith::Compiler);

/// A GPU, options and libraries. Any number of threads may compile with it, while none changes it.
pub struct Options(Settings);

/// `size` bytes of code, and then a zero byte, so that text is a string.
#[repr(C)]
pub struct Buffer {
    pub data: *mut u8,
    pub size: usize,
}

impl Buffer {
    const EMPTY: Self = Self { data: ptr::null_mut(), size: 0 };
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn warpsmith_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Makes the default options for a GPU, such as "sm_90" or "gfx942". On failure `*options` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_options_new(gpu: *const c_char, options: *mut *mut Options) -> *mut Diagnostic {
    guard(|| unsafe {
        let options = cleared(options, ptr::null_mut(), "options")?;
        *options = Box::into_raw(Box::new(Options(Settings::new(text(gpu, "gpu")?)?)));
        Ok(())
    })
}

/// Sets an option by the name of its flag in `warpsmith compile`: "emit" to "obj", or "optimize" to "true".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_options_set(
    options: *mut Options,
    name: *const c_char,
    value: *const c_char,
) -> *mut Diagnostic {
    guard(|| unsafe { Ok(given(options.as_mut(), "options")?.0.set(text(name, "name")?, text(value, "value")?)?) })
}

/// Adds a copy of a library of LLVM IR, from which a module takes what it lacks. `name` stands for it in diagnostics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_options_link(
    options: *mut Options,
    name: *const c_char,
    library: *const c_void,
    size: usize,
) -> *mut Diagnostic {
    guard(|| unsafe {
        let library = Library::new(text(name, "name")?, bytes(library, size, "library")?);
        given(options.as_mut(), "options")?.0.options.libraries.push(library);
        Ok(())
    })
}

/// Does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_options_free(options: *mut Options) {
    unsafe { free(options) }
}

/// Makes a compiler, which takes no time.
#[unsafe(no_mangle)]
pub extern "C" fn warpsmith_compiler_new() -> *mut Compiler {
    Box::into_raw(Box::default())
}

/// Does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_compiler_free(compiler: *mut Compiler) {
    unsafe { free(compiler) }
}

/// Compiles `size` bytes of LLVM IR, as text or bitcode. `*code` is overwritten, and on failure it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_compile(
    compiler: *mut Compiler,
    options: *const Options,
    source: *const c_void,
    size: usize,
    code: *mut Buffer,
) -> *mut Diagnostic {
    guard(|| unsafe {
        let (code, home) = (cleared(code, Buffer::EMPTY, "code")?, given(compiler.as_mut(), "compiler")?);
        let (Options(settings), source) = (given(options.as_ref(), "options")?, bytes(source, size, "source")?);
        // If it panics, a new compiler is left in its place.
        let mut compiler = std::mem::take(home);
        let outcome = compiler.0.compile(source, &settings.target, &settings.options);
        *home = compiler;
        let mut bytes = outcome?.bytes;
        bytes.push(0);
        *code = Buffer { size: bytes.len() - 1, data: Box::into_raw(bytes.into_boxed_slice()).cast() };
        Ok(())
    })
}

/// Frees the bytes and leaves the buffer empty. Does nothing with NULL or an empty buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpsmith_buffer_free(buffer: *mut Buffer) {
    let Some(buffer) = (unsafe { buffer.as_mut() }) else { return };
    let Buffer { data, size } = std::mem::replace(buffer, Buffer::EMPTY);
    unsafe { free(ptr::slice_from_raw_parts_mut(data, size.wrapping_add(1))) }
}

fn given<T>(argument: Option<T>, name: &str) -> Result<T, Failure> {
    argument.ok_or_else(|| Failure::misuse(format!("`{name}` is NULL")))
}

/// A place for a result, which may not have been initialised.
unsafe fn cleared<'a, T>(place: *mut T, empty: T, name: &str) -> Result<&'a mut T, Failure> {
    let mut place = given(ptr::NonNull::new(place), name)?;
    unsafe {
        place.write(empty);
        Ok(place.as_mut())
    }
}

unsafe fn text<'a>(string: *const c_char, name: &str) -> Result<&'a str, Failure> {
    let string = given((!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }), name)?;
    string.to_str().map_err(|_| Failure::misuse(format!("`{name}` is not UTF-8")))
}

unsafe fn bytes<'a>(data: *const c_void, size: usize, name: &str) -> Result<&'a [u8], Failure> {
    match size {
        0 => Ok(&[]),
        _ if isize::try_from(size).is_err() => Err(Failure::misuse(format!("`{name}` cannot have {size} bytes"))),
        _ => given((!data.is_null()).then(|| unsafe { slice::from_raw_parts(data.cast(), size) }), name),
    }
}

unsafe fn free<T: ?Sized>(boxed: *mut T) {
    if !boxed.is_null() {
        drop(unsafe { Box::from_raw(boxed) });
    }
}
