//! `warpsmith._native`, the part of the Python package that is in Rust. `python/warpsmith/_native.pyi` has its types.
//!
//! Every call lets go of the GIL while it works, and raises a panic as its own kind of error.
//! Options are named and parsed by [`warpsmith::Settings`].
#![cfg(feature = "extension")]

mod check;
mod compile;
mod run;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        check::check,
        compile::{Library, compile, newest_ptx_version, targets},
        run::{Kind, run},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `warpsmith` command, and gives its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| warpsmith::cli::main(arguments))
    }
}

/// Those of a `str` or `bytes`. Neither can change, so they may be read without the GIL.
fn bytes_of<'a>(object: &'a Bound<'_, PyAny>) -> PyResult<&'a [u8]> {
    match (object.cast::<PyString>(), object.cast::<PyBytes>()) {
        (Ok(text), _) => text.to_str().map(str::as_bytes),
        (_, Ok(bytes)) => Ok(bytes.as_bytes()),
        _ => Err(PyTypeError::new_err(format!("expected str or bytes, not {}", object.get_type().name()?))),
    }
}

/// Does the job without the GIL. A panic becomes an exception of `class`.
fn detached<T: Send>(py: Python<'_>, class: &str, job: impl FnOnce() -> T + Send) -> PyResult<T> {
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(job)));
    outcome.map_err(|panic| exception(py, class, warpsmith::Error::from_panic(&*panic).message, |_| Ok(())))
}

/// An exception of `warpsmith._errors`, with the attributes that `describe` sets.
fn exception(py: Python<'_>, class: &str, text: String, describe: impl FnOnce(&Bound<PyAny>) -> PyResult<()>) -> PyErr {
    let made = py.import("warpsmith._errors").and_then(|errors| errors.getattr(class)?.call1((text,)));
    made.and_then(|it| describe(&it).map(|()| PyErr::from_value(it))).unwrap_or_else(|error| error)
}
