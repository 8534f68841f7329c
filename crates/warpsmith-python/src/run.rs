//! Launches a kernel on bytes. `python/warpsmith/_launch.py` makes those of NumPy's arrays.

use std::num::NonZeroU32;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes};
use warpsmith::sim::{self, Arg, Dim3, Error, Executable, Launch, Parameter, ParameterKind, Progress};

use crate::{bytes_of, detached, exception};

/// How often a simulation looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// What Python has given as an argument.
#[pyclass(frozen, module = "warpsmith._native")]
pub enum Kind {
    Buffer,
    Shared,
    Bytes,
    /// The bytes of a NumPy scalar.
    SizedInteger,
    SizedFloat,
    /// Python's own `int`.
    BareInteger,
    BareFloat,
}

/// An argument's bytes, or what gives them.
enum Argument {
    Buffer(Vec<u8>),
    Shared(u32),
    Bytes(Vec<u8>),
    Integer(Vec<u8>),
    Float(Vec<u8>),
}

impl Argument {
    /// Python's own numbers take the size and the type of the parameter. If there is none, the launch will say so.
    fn new(index: usize, kind: &Kind, value: &Bound<'_, PyAny>, parameter: Option<&Parameter>) -> PyResult<Self> {
        let (bytes, size) = (|| bytes_of(value).map(Vec::from), parameter.map_or(0, |parameter| parameter.size));
        Ok(match (kind, parameter.map(|parameter| parameter.kind)) {
            (Kind::Buffer, _) => Self::Buffer(bytes()?),
            (Kind::Shared, _) => Self::Shared(value.extract()?),
            (Kind::Bytes, _) => Self::Bytes(bytes()?),
            (Kind::SizedInteger, _) => Self::Integer(bytes()?),
            (Kind::SizedFloat, _) => Self::Float(bytes()?),
            (Kind::BareInteger | Kind::BareFloat, None) => Self::Bytes(Vec::new()),
            (Kind::BareInteger | Kind::BareFloat, Some(ParameterKind::Bytes)) => Self::Bytes(zero(index, value, size)?),
            (Kind::BareInteger, Some(ParameterKind::Integer | ParameterKind::Pointer(_))) => {
                Self::Integer(integer(value.extract()?, size)?)
            }
            (Kind::BareInteger, Some(ParameterKind::Float)) | (Kind::BareFloat, _) => {
                Self::Float(float(value.extract()?, size)?)
            }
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

/// No other number has the same bits in every type.
fn zero(index: usize, number: &Bound<'_, PyAny>, size: usize) -> PyResult<Vec<u8>> {
    if number.extract::<f64>()?.to_bits() == 0 {
        return Ok(vec![0; size]);
    }
    Err(PyTypeError::new_err(format!(
        "the code does not say whether argument {index}, of {} bits, is an integer or a float: \
         pass a NumPy scalar such as `numpy.int32` or `numpy.float32`, and not a bare {number}",
        8 * size
    )))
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

/// Gives each argument's bytes after the launch, if it is a buffer. Prints what the kernel printed, however it ends.
#[pyfunction]
pub fn run<'py>(
    code: &Bound<'py, PyAny>,
    kernel: String,
    shape: (Dim3, Dim3),
    arguments: Vec<(Bound<'py, Kind>, Bound<'py, PyAny>)>,
    shared_bytes: u32,
    on_gpu: bool,
    step_limit: Option<u64>,
) -> PyResult<Vec<Option<Bound<'py, PyBytes>>>> {
    let (py, code) = (code.py(), bytes_of(code)?);
    let raise = |error| run_error(py, &error);
    let ptx = on_gpu.then(|| str::from_utf8(code)).transpose().map_err(|_| PyValueError::new_err("a GPU runs PTX"))?;
    let read = || match ptx {
        Some(ptx) => sim::cuda::kernels(ptx).map(|kernels| (kernels, None)),
        None => Executable::from_bytes(code).map(|executable| (executable.kernels().to_vec(), Some(executable))),
    };
    let (kernels, executable) = detached(py, "RunError", read)?.map_err(raise)?;
    let parameters = kernels.iter().find(|it| it.name == kernel).map_or(&[][..], |it| &it.parameters);
    let converted = arguments
        .iter()
        .enumerate()
        .map(|(index, (kind, value))| Argument::new(index, kind.get(), value, parameters.get(index)));
    let mut arguments = converted.collect::<PyResult<Vec<_>>>()?;

    let (watch, mut printed) = (Arc::new(Mutex::new(Watch { last: Instant::now(), signal: None })), Vec::new());
    let launch = Launch {
        shared_bytes,
        step_limit: step_limit.unwrap_or(Launch::DEFAULT_STEP_LIMIT),
        progress: Some(Watch::progress(watch.clone())),
        ..Launch::new(kernel, shape.0, shape.1)
    };
    let outcome = detached(py, "RunError", || {
        let lent = &mut arguments.iter_mut().map(Argument::lend).collect::<Vec<_>>();
        match &executable {
            Some(executable) => executable.run(&launch, lent, &mut printed).map(drop),
            None => sim::cuda::run(ptx.unwrap_or_default(), &launch, lent, NonZeroU32::MIN).map(drop),
        }
    });
    if !printed.is_empty() {
        let (print, keywords) = (py.import("builtins")?.getattr("print")?, [("end", "")].into_py_dict(py)?);
        print.call((String::from_utf8_lossy(&printed),), Some(&keywords))?;
    }
    let signal = watch.lock().unwrap_or_else(PoisonError::into_inner).signal.take();
    signal.map_or(outcome?.map_err(raise), Err)?;
    let buffer = |argument| if let Argument::Buffer(bytes) = argument { Some(PyBytes::new(py, &bytes)) } else { None };
    Ok(arguments.into_iter().map(buffer).collect())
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
