//! `compile`, and the libraries that it links with.

use std::cell::Cell;
use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use warpsmith::{Compiler, Error, Gpu, PtxVersion, Settings};

use crate::{bytes_of, detached, exception};

thread_local! {
    static COMPILER: Cell<Compiler> = Cell::default();
}

/// LLVM IR, as text or bitcode, from which a module takes the definitions that it lacks.
///
/// Keep it for as long as it is needed: each thread reads only once what it needs of a library.
#[pyclass(frozen, module = "warpsmith")]
pub struct Library(warpsmith::Library);

#[pymethods]
impl Library {
    #[new]
    #[pyo3(signature = (source, name = "<library>"))]
    fn new(source: &Bound<'_, PyAny>, name: &str) -> PyResult<Self> {
        Ok(Self(warpsmith::Library::new(name, bytes_of(source)?)))
    }

    /// The library in a file.
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        // Python's own error names the file.
        let source = py.import("pathlib")?.call_method1("Path", (path.as_os_str(),))?.call_method0("read_bytes")?;
        Self::new(&source, &path.to_string_lossy())
    }
}

/// The names of the GPUs.
#[pyfunction]
pub fn targets() -> Vec<String> {
    Gpu::all().map(|gpu| gpu.to_string()).collect()
}

/// The highest value of the option `ptx_version`.
#[pyfunction]
pub fn newest_ptx_version() -> String {
    PtxVersion::NEWEST.to_string()
}

/// Compiles LLVM IR, as text or bitcode, for a GPU such as "sm_90" or "gfx942".
///
/// Gives PTX or AMD assembly, or with `emit="obj"` an AMD code object. The options are the flags of `warpsmith compile`,
/// with `_` for `-`. `name` stands for the source in errors. Raises `CompileError`.
#[pyfunction]
#[pyo3(signature = (source, target, *, link = Vec::new(), name = "<input>", **options))]
pub fn compile<'py>(
    source: &Bound<'py, PyAny>,
    target: &str,
    link: Vec<PyRef<'py, Library>>,
    name: &str,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (py, source) = (source.py(), bytes_of(source)?);
    let raise = |error: Error| compile_error(py, &error, name, source);
    let mut settings = Settings::new(target).map_err(raise)?;
    settings.options.libraries = link.iter().map(|library| library.0.clone()).collect();
    for (option, value) in options.into_iter().flatten() {
        let option = option.cast::<PyString>()?.to_str()?;
        spell(option, &value)?.iter().try_for_each(|text| settings.set(option, text)).map_err(raise)?;
    }
    let outcome = detached(py, "CompileError", || {
        // If it panics, a new compiler is left in its place.
        let mut compiler = COMPILER.take();
        let outcome = compiler.compile(source, &settings.target, &settings.options);
        COMPILER.set(compiler);
        outcome
    })?;
    Ok(PyBytes::new(py, &outcome.map_err(raise)?.bytes))
}

/// As the command line would have it. A list or a dictionary repeats the option, and `None` leaves it out.
fn spell(option: &str, value: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let one = |value: &Bound<'_, PyAny>| match value.cast::<PyBool>() {
        Ok(switch) => Ok(switch.is_true().to_string()),
        _ if value.is_instance_of::<PyString>()
            || value.is_instance_of::<PyInt>()
            || value.is_instance_of::<PyFloat>() =>
        {
            value.str()?.extract()
        }
        _ => Err(PyTypeError::new_err(format!("the option `{option}` cannot be a {}", value.get_type().name()?))),
    };
    if let Ok(answers) = value.cast::<PyDict>() {
        answers.iter().map(|(name, answer)| Ok(format!("{}={}", one(&name)?, one(&answer)?))).collect()
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value.try_iter()?.map(|item| one(&item?)).collect()
    } else {
        (!value.is_none()).then(|| one(value)).into_iter().collect()
    }
}

fn compile_error(py: Python<'_>, error: &Error, name: &str, source: &[u8]) -> PyErr {
    exception(py, "CompileError", error.annotated(name, source), |it| {
        let in_text = error.location.filter(|location| location.line > 0);
        it.setattr("message", &error.message)?;
        it.setattr("line", in_text.map(|location| location.line))?;
        it.setattr("column", in_text.map(|location| location.column))?;
        it.setattr("offset", error.location.map(|location| location.offset))?;
        it.setattr("library", error.library.as_deref())?;
        it.setattr("origin", error.origin.as_ref().map(|origin| (&origin.path, origin.line, origin.column)))
    })
}
