//! Small kernels, run through the public interface.

mod arithmetic;
mod control;
mod faults;
mod input;
mod interpreter;
mod matrix;
mod memory;
mod runtime;
mod warps;

use warpsmith_sim::{Arg, Error, Fault, Launch, Program, Stats};

const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// A module whose kernel `k` takes a buffer at `%out`. `%t` is the thread's index and `%mine` the address of its word
/// in the buffer, where `%result` is stored at the end.
fn module(items: &str, body: &str) -> String {
    format!(
        "{HEADER}{items}
        .visible .entry k(.param .u64 out) {{
            .reg .pred %p<8>; .reg .b16 %rs<8>; .reg .b32 %r<16>, %t, %result; .reg .b64 %rd<8>, %out, %mine;
            .reg .f32 %f<8>;
            ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %mine, %t, 4, %out; mov.b32 %result, 0;
            {body}
            st.global.b32 [%mine], %result;
        }}"
    )
}

fn threads(count: u32) -> Launch {
    Launch::new("k", [1; 3], [count, 1, 1])
}

/// Runs a kernel on one buffer of zeroed words.
fn launch(program: &Program, launch: &Launch, words: usize) -> Result<(Vec<u32>, Stats), Error> {
    let mut bytes = vec![0; 4 * words];
    let stats = program.run(launch, &mut [Arg::Buffer(&mut bytes)])?;
    Ok((bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect(), stats))
}

#[track_caller]
fn accepted<T>(outcome: Result<T, Error>) -> T {
    outcome.unwrap_or_else(|error| panic!("{error}"))
}

/// The `%result` of each thread.
#[track_caller]
fn results(count: u32, items: &str, body: &str) -> Vec<u32> {
    accepted(launch(&accepted(Program::from_ptx(&module(items, body))), &threads(count), count as usize)).0
}

fn each(count: u32, result: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..count).map(result).collect()
}

#[track_caller]
fn fault_of<T>(outcome: Result<T, Error>) -> Fault {
    match outcome.err() {
        Some(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, not {other:?}"),
    }
}
