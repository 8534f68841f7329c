//! LLVM IR, as text or as bitcode: the seeds decide which. What the reader accepts, the verifier must.
#![no_main]

use warpsmith_llvm::Options;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // Bitcode comes in words of four bytes.
    let has = |bit: u8| (data.len() / 4) >> bit & 1 == 1;
    let options = Options { amd_pointers: has(0), verbatim: has(1), source_lines: true, ..Options::default() };
    let mut module = warpsmith_ir::Module::default();
    _ = warpsmith_llvm::declared_triple(data);
    match warpsmith_llvm::read(data, &options, &mut module) {
        Ok(()) => module.functions.iter().for_each(|func| warpsmith_ir::verify(&module.decls, func).unwrap()),
        Err(error) => assert!(error.loc().0 as usize <= data.len(), "{error}"),
    }
});
