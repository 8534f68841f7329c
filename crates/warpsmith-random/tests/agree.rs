//! A short run of random kernels, and a check that such a run can fail.

use warpsmith::Compiler;
use warpsmith_random::{Failure, Kernel, check, compile, optimize_and_compile, shrink};

#[test]
fn compiled_kernels_agree_with_the_interpreter() {
    let mut compiler = Compiler::new();
    for seed in 0..150 {
        assert_eq!(check(&Kernel::generate(seed), &mut |kernel| compile(&mut compiler, kernel)), Ok(()), "seed {seed}");
    }
}

/// In a debug build this also runs the checker of register allocation.
#[test]
fn amd_kernels_agree_with_the_interpreter() {
    let mut compiler = Compiler::new();
    for (seed, gpu) in (0..40).zip(["gfx701", "gfx803", "gfx942", "gfx1100"].into_iter().cycle()) {
        let kernel = Kernel::generate_for(seed, Some(gpu));
        assert_eq!(check(&kernel, &mut |kernel| compile(&mut compiler, kernel)), Ok(()), "seed {seed} on {gpu}");
    }
}

/// In a debug build this also verifies the IR after each pass.
#[test]
fn optimised_kernels_agree_with_the_interpreter() {
    let mut compiler = Compiler::new();
    for (seed, gpu) in (200..260).zip([None, None, None, Some("gfx942")].into_iter().cycle()) {
        let kernel = Kernel::generate_for(seed, gpu);
        assert_eq!(check(&kernel, &mut |kernel| optimize_and_compile(&mut compiler, kernel)), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_wrong_instruction_is_caught_and_shrunk() {
    let mut compiler = Compiler::new();
    let mut faulty = |kernel: &Kernel| {
        Ok(String::from_utf8_lossy(&compile(&mut compiler, kernel)?).replace("xor.b32", "or.b32").into_bytes())
    };
    let is_wrong = |kernel: Kernel| check(&kernel, &mut faulty).err().map(|failure| (kernel, failure));
    let (kernel, failure) = (0..100).map(Kernel::generate).find_map(is_wrong).unwrap();
    let statements = kernel.statements.len();
    let shrunk = shrink(kernel, &failure, &mut faulty);
    assert!(matches!(check(&shrunk, &mut faulty), Err(Failure::Output { .. })));
    assert!(shrunk.statements.len() <= 4 && shrunk.statements.len() < statements);
}
