//! PTX, up to the decoded program.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Err(error) = warpsmith_sim::Program::from_ptx(&String::from_utf8_lossy(data)) {
        assert!(!error.to_string().is_empty());
    }
});
