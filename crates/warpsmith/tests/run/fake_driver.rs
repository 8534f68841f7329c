//! A stand-in for `libcuda.so.1`, which a test compiles by itself. Device memory is the host's, and the only kernels
//! are the shared-memory probe and `report`, which writes down how it was launched.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char};
use std::ptr::copy_nonoverlapping;

const RESERVED_SHARED_BYTES: u64 = 1024;
const STATIC_SHARED_BYTES: i32 = 20;
const PROBE: usize = 1;
const INVALID_PTX: i32 = 218;

/// Stands for a variable of the module.
static mut LAUNCHES_SINCE_LOAD: u32 = 0;

/// Functions that succeed, after what their bodies do.
macro_rules! driver {
    ($($name:ident($($parameter:ident: $ty:ty),*) $body:block)*) => {$(
        #[no_mangle]
        pub unsafe extern "C" fn $name($($parameter: $ty),*) -> i32 {
            $body;
            0
        }
    )*};
}

driver! {
    cuInit() {}
    cuDeviceGet() {}
    cuCtxCreate_v2(context: *mut usize) { *context = 1 }
    cuCtxDestroy_v2() {}
    cuFuncSetAttribute() {}
    cuEventCreate() {}
    cuEventRecord() {}
    cuEventSynchronize() {}
    cuEventElapsedTime(milliseconds: *mut f32) { *milliseconds = 0.25 }
    cuGetErrorString(_status: i32, text: *mut *const c_char) { *text = c"a PTX JIT compilation failed".as_ptr() }
    cuFuncGetAttribute(value: *mut i32) { *value = STATIC_SHARED_BYTES }
    cuMemAlloc_v2(address: *mut *mut u64, size: usize) { *address = vec![0; size].leak().as_mut_ptr() }
    cuMemcpyHtoD_v2(to: *mut u8, from: *const u8, size: usize) { copy_nonoverlapping(from, to, size) }
    cuMemcpyDtoH_v2(to: *mut u8, from: *const u8, size: usize) { copy_nonoverlapping(from, to, size) }

    cuModuleGetFunction(function: *mut usize, _module: usize, name: *const c_char) {
        *function = usize::from(CStr::from_ptr(name) == c"probe") * PROBE
    }

    cuModuleLoadDataEx(_module: usize, ptx: *const c_char, _count: u32, _options: usize, values: *const *mut u8) {
        LAUNCHES_SINCE_LOAD = 0;
        if CStr::from_ptr(ptx).to_string_lossy().contains("frob") {
            let log = c"line 4: unknown instruction".to_bytes_with_nul();
            copy_nonoverlapping(log.as_ptr(), *values, log.len());
            return INVALID_PTX;
        }
    }

    cuLaunchKernel(
        function: usize, _gx: u32, gy: u32, _gz: u32, _bx: u32, _by: u32, bz: u32, shared: u32, _stream: usize,
        parameters: *const *const u32
    ) {
        let out = (*parameters).cast::<*mut u32>().read_unaligned();
        if function == PROBE {
            *out.cast() = RESERVED_SHARED_BYTES;
            return 0;
        }
        let [pointer, value] = [1, 2].map(|index| (*parameters.add(index)).read_unaligned());
        LAUNCHES_SINCE_LOAD += 1;
        for (index, word) in [gy, bz, shared, pointer, value, LAUNCHES_SINCE_LOAD].into_iter().enumerate() {
            *out.add(index) += word;
        }
    }
}
