//! Launches a kernel on bytes. `python/warpsmith/_launch.py` makes those of NumPy's arrays.

use std::num::NonZeroU32;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use warpsmith::sim::{self, Arg, Dim3, Error, Executable, Launch, Parameter, ParameterKind, Progress};

use crate::{bytes_of, exception};

/// How often a simulation looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// An argument's bytes, or what gives them.
enum Argument {
    Buffer(Vec<u8>),
    Shared(u32),
    Bytes(Vec<u8>),
    Integer(Vec<u8>),
    Float(Vec<u8>),
}

impl Argument {
    /// Python's own numbers take the size of the parameter, if there is one.
    fn new(kind: &str, value: &Bound<'_, PyAny>, parameter: Option<&Parameter>) -> PyResult<Self> {
        let (bytes, size) = (|| bytes_of(value).map(Vec::from), parameter.map_or(8, |parameter| parameter.size));
        let is_float = parameter.is_some_and(|parameter| parameter.kind == ParameterKind::Float);
        Ok(match kind {
            "buffer" => Self::Buffer(bytes()?),
            "shared" => Self::Shared(value.extract()?),
            "bytes" => Self::Bytes(bytes()?),
            "integer" => Self::Integer(bytes()?),
            "real" => Self::Float(bytes()?),
            "int" if !is_float => Self::Integer(integer(value.extract()?, size)?),
            _ => Self::Float(float(value.extract()?, size)?),
        })
    }

    fn lend(&mut self) -> Arg<'_> {
        match self {
            Self::Buffer(bytes) => Arg::Buffer(bytes),
            Self::Shared(size) => Arg::Shared(*size),
            Self::Bytes(bytes) => Arg::Bytes(bytes),
            Self::Integer(bytes) => Arg::Integer(bytes),
            Self::Float(bytes) => Arg::Float(bytes),
        }
    }
}

fn integer(number: i128, size: usize) -> PyResult<Vec<u8>> {
    let (bytes, bits) = (number.to_le_bytes(), 8 * size as u32);
    let needed = if number < 0 { i128::BITS + 1 - number.leading_ones() } else { i128::BITS - number.leading_zeros() };
    let fitting = bytes.get(..size).filter(|_| needed <= bits);
    fitting.map(Vec::from).ok_or_else(|| PyOverflowError::new_err(format!("{number} is no integer of {bits} bits")))
}

fn float(number: f64, size: usize) -> PyResult<Vec<u8>> {
    match size {
        4 if number.is_finite() && (number as f32).is_infinite() => {
            Err(PyOverflowError::new_err(format!("{number:e} is no float of 32 bits")))
        }
        4 => Ok((number as f32).to_le_bytes().into()),
        8 => Ok(number.to_le_bytes().into()),
        _ => Err(PyValueError::new_err(format!("a parameter of {size} bytes takes a NumPy scalar, and not {number}"))),
    }
}

/// Gives each argument's bytes after the launch, if it is a buffer, and what the kernel printed.
#[pyfunction]
pub fn run<'py>(
    code: &Bound<'py, PyAny>,
    kernel: String,
    shape: (Dim3, Dim3),
    arguments: Vec<(String, Bound<'py, PyAny>)>,
    shared_bytes: u32,
    on_gpu: bool,
    step_limit: Option<u64>,
) -> PyResult<(Vec<Option<Bound<'py, PyBytes>>>, String)> {
    let (py, code) = (code.py(), bytes_of(code)?);
    let raise = |error| run_error(py, &error);
    let ptx = on_gpu.then(|| str::from_utf8(code)).transpose().map_err(|_| PyValueError::new_err("a GPU runs PTX"))?;
    let executable = py.detach(|| ptx.is_none().then(|| Executable::from_bytes(code)).transpose()).map_err(raise)?;
    let kernels = match &executable {
        Some(executable) => executable.kernels().to_vec(),
        None => sim::cuda::kernels(ptx.unwrap_or_default()).map_err(raise)?,
    };
    let parameters = kernels.iter().find(|it| it.name == kernel).map_or(&[][..], |it| &it.parameters);
    let convert = |(index, (kind, value)): (usize, &(String, _))| Argument::new(kind, value, parameters.get(index));
    let mut arguments = arguments.iter().enumerate().map(convert).collect::<PyResult<Vec<_>>>()?;

    let (watch, mut printed) = (Arc::new(Mutex::new(Watch { last: Instant::now(), signal: None })), Vec::new());
    let launch = Launch {
        shared_bytes,
        step_limit: step_limit.unwrap_or(Launch::DEFAULT_STEP_LIMIT),
        progress: Some(Watch::progress(watch.clone())),
        ..Launch::new(kernel, shape.0, shape.1)
    };
    let outcome = py.detach(|| {
        let lent = &mut arguments.iter_mut().map(Argument::lend).collect::<Vec<_>>();
        match &executable {
            Some(executable) => executable.run(&launch, lent, &mut printed).map(drop),
            None => sim::cuda::run(ptx.unwrap_or_default(), &launch, lent, NonZeroU32::MIN).map(drop),
        }
    });
    let signal = watch.lock().unwrap_or_else(PoisonError::into_inner).signal.take();
    signal.map_or(outcome.map_err(raise), Err)?;
    let buffer = |argument| if let Argument::Buffer(bytes) = argument { Some(PyBytes::new(py, &bytes)) } else { None };
    Ok((arguments.into_iter().map(buffer).collect(), String::from_utf8_lossy(&printed).into()))
}

/// Runs Python's signal handlers between work-groups.
struct Watch {
    last: Instant,
    /// What one of them raised.
    signal: Option<PyErr>,
}

impl Watch {
    fn progress(watch: Arc<Mutex<Self>>) -> Progress {
        Progress(Arc::new(move |_, _| {
            let watch = &mut *watch.lock().unwrap_or_else(PoisonError::into_inner);
            if watch.last.elapsed() >= SIGNAL_INTERVAL {
                *watch =
                    Self { signal: Python::try_attach(|py| py.check_signals().err()).flatten(), last: Instant::now() };
            }
            if watch.signal.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }))
    }
}

fn run_error(py: Python<'_>, error: &Error) -> PyErr {
    let (message, location) = match error {
        Error::Input { message, location } => (message, Some(&**location)),
        Error::Fault(fault) => (&fault.message, Some(&fault.location)),
        Error::Launch(message) | Error::Driver(message) => (message, None),
    };
    exception(py, "RunError", error.to_string(), |it| {
        let (in_text, origin) = (location.filter(|it| it.line > 0), location.and_then(|it| it.origin.as_ref()));
        it.setattr("message", message)?;
        it.setattr("line", in_text.map(|location| location.line))?;
        it.setattr("column", in_text.map(|location| location.column))?;
        it.setattr("origin", origin.map(|origin| (&origin.path, origin.line, origin.column)))
    })
}
