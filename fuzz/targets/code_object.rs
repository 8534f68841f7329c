//! An AMD code object: its ELF structure, metadata and descriptors, and the decoder of its instructions.
#![no_main]

use warpsmith_amdisa::{Gpu, decode};
use warpsmith_sim::{Arg, CodeObject, Launch, ParameterKind};

/// Instructions are decoded as they are reached, so each kernel is also started.
const STEPS: u64 = 200;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(object) = CodeObject::from_bytes(data) else {
        return Gpu::all().for_each(|gpu| _ = decode(gpu, data));
    };
    for kernel in object.kernels().iter().take(2) {
        let room = |size: usize| vec![0; size.min(4096)];
        let mut storage: Vec<_> = kernel.parameters.iter().map(|it| (room(it.size), room(256), it.kind)).collect();
        let mut args: Vec<Arg> = storage
            .iter_mut()
            .map(|(value, buffer, kind)| match kind {
                ParameterKind::Pointer(_) => Arg::Buffer(buffer),
                _ => Arg::Bytes(value),
            })
            .collect();
        _ = object.run(&Launch { step_limit: STEPS, ..Launch::new(&kernel.name, [1; 3], [1; 3]) }, &mut args);
    }
});
