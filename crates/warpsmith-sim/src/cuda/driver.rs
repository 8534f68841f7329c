//! The few functions of NVIDIA's driver API that a launch needs, loaded at run time.

#![allow(unsafe_code, reason = "the driver is a foreign library")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::time::Duration;

use libloading::Library;

use crate::{Dim3, Error};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// From the enumerations of `cuda.h`.
const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;
const FUNCTION_SHARED_SIZE_BYTES: c_int = 1;
const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;

type Status = c_int;
type Handle = *mut c_void;

/// Calls a function of the driver, given the types that `cuda.h` declares for its parameters.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr => $ty:ty),* $(,)?)) => {{
        let name = stringify!($name);
        // SAFETY: the types are those of the declaration, and each pointer is valid for what the function does.
        let status = unsafe {
            let function = $gpu.library.get::<unsafe extern "system" fn($($ty),*) -> Status>(name.as_bytes());
            function.map(|function| function($($argument),*))
        };
        $gpu.check(name, status)
    }};
}

/// The first GPU, with a context that lasts as long as this value and takes all that was allocated with it.
pub struct Gpu {
    /// Never unloaded: the driver starts threads of its own, which outlive the context.
    library: ManuallyDrop<Library>,
    context: Handle,
}

pub struct Module(Handle);

/// A loaded kernel.
pub struct Kernel(Handle);

impl Gpu {
    pub fn open() -> Result<Self, Error> {
        // SAFETY: the driver's initialisers have no preconditions.
        let library = unsafe { Library::new(LIBRARY) }.map_err(|error| {
            Error::Driver(format!("no CUDA driver: install NVIDIA's, or run in the simulator ({error})"))
        })?;
        let (mut device, mut context) = (0, null_mut());
        let mut gpu = Gpu { library: ManuallyDrop::new(library), context };
        call!(gpu, cuInit(0 => c_uint))?;
        call!(gpu, cuDeviceGet(&mut device => *mut c_int, 0 => c_int))?;
        call!(gpu, cuCtxCreate_v2(&mut context => *mut Handle, 0 => c_uint, device => c_int))?;
        gpu.context = context;
        Ok(gpu)
    }

    fn check(&self, function: &str, status: Result<Status, libloading::Error>) -> Result<(), Error> {
        match status {
            Ok(0) => Ok(()),
            Ok(status) => {
                Err(Error::Driver(format!("the CUDA driver reports {} (in {function})", self.describe(status))))
            }
            Err(_) => Err(Error::Driver(format!("the CUDA driver is too old: it has no {function}"))),
        }
    }

    fn describe(&self, status: Status) -> String {
        type Describe = unsafe extern "system" fn(Status, *mut *const c_char) -> Status;
        let mut text = std::ptr::null();
        // SAFETY: the function leaves a null pointer or one to a static string.
        unsafe {
            match self.library.get::<Describe>(b"cuGetErrorString").map(|describe| describe(status, &mut text)) {
                Ok(0) if !text.is_null() => format!("\"{}\"", CStr::from_ptr(text).to_string_lossy()),
                _ => format!("error {status}"),
            }
        }
    }

    /// Has the driver compile a module.
    pub fn load(&self, ptx: &str) -> Result<Module, Error> {
        let (ptx, mut module, mut log) = (terminated(ptx)?, null_mut(), vec![0_u8; 1 << 13]);
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len())];
        call!(self, cuModuleLoadDataEx(
            &mut module => *mut Handle,
            ptx.as_ptr() => *const c_char,
            options.len() as c_uint => c_uint,
            options.as_mut_ptr() => *mut c_int,
            values.as_mut_ptr() => *mut *mut c_void,
        ))
        .map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::Driver(format!("{error}: {}", log.trim_end()))
        })?;
        Ok(Module(module))
    }

    pub fn kernel(&self, &Module(module): &Module, name: &str) -> Result<Kernel, Error> {
        let (name, mut function) = (terminated(name)?, null_mut());
        let name = name.as_ptr();
        call!(self, cuModuleGetFunction(&mut function => *mut Handle, module => Handle, name => *const c_char))?;
        Ok(Kernel(function))
    }

    pub fn static_shared_bytes(&self, kernel: &Kernel) -> Result<u64, Error> {
        let (mut bytes, attribute) = (0, FUNCTION_SHARED_SIZE_BYTES);
        call!(self, cuFuncGetAttribute(&mut bytes => *mut c_int, attribute => c_int, kernel.0 => Handle))?;
        Ok(bytes as u64)
    }

    pub fn allocate(&self, size: usize) -> Result<u64, Error> {
        let mut address = 0;
        call!(self, cuMemAlloc_v2(&mut address => *mut u64, size.max(1) => usize))?;
        Ok(address)
    }

    pub fn upload(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        call!(self, cuMemcpyHtoD_v2(address => u64, bytes.as_ptr() => *const u8, bytes.len() => usize))
    }

    pub fn download(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, address => u64, bytes.len() => usize))
    }

    /// Runs a kernel to its end and times it on the GPU. The driver reads from each of `values` as many bytes as the
    /// kernel's parameter has, so they must have been checked against its signature.
    pub fn launch(
        &self,
        kernel: &Kernel,
        grid: Dim3,
        block: Dim3,
        shared: u32,
        values: &[Vec<u8>],
    ) -> Result<Duration, Error> {
        let mut pointers: Vec<_> = values.iter().map(|value| value.as_ptr()).collect();
        let (mut start, mut end, mut milliseconds) = (null_mut(), null_mut(), 0.0);
        let (default_stream, limit) = (null_mut(), FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES);
        call!(self, cuFuncSetAttribute(kernel.0 => Handle, limit => c_int, shared as c_int => c_int))?;
        for event in [&mut start, &mut end] {
            call!(self, cuEventCreate(event => *mut Handle, 0 => c_uint))?;
        }
        call!(self, cuEventRecord(start => Handle, default_stream => Handle))?;
        call!(self, cuLaunchKernel(
            kernel.0 => Handle,
            grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
            block[0] => c_uint, block[1] => c_uint, block[2] => c_uint,
            shared => c_uint,
            default_stream => Handle,
            pointers.as_mut_ptr() => *mut *const u8,
            null_mut() => *mut Handle,
        ))?;
        call!(self, cuEventRecord(end => Handle, default_stream => Handle))?;
        call!(self, cuEventSynchronize(end => Handle))?;
        call!(self, cuEventElapsedTime(&mut milliseconds => *mut f32, start => Handle, end => Handle))?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

fn terminated(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error::Launch("PTX cannot hold a NUL".to_owned()))
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if !self.context.is_null() {
            // There is nobody to tell of a failure here.
            let _ = call!(self, cuCtxDestroy_v2(self.context => Handle));
        }
    }
}
