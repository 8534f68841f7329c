//! A byte that picks the GPU, and then AMD assembly, up to its bytes.
#![no_main]

use warpsmith_amdisa::{Gpu, assemble};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, text @ ..] = data else { return };
    let gpu = Gpu::all().nth(usize::from(*choice) % Gpu::all().count()).unwrap();
    if let Ok(code) = assemble(gpu, &String::from_utf8_lossy(text)) {
        assert!(code.len().is_multiple_of(4));
    }
});
