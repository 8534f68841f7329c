//! Exact identities of floats. As in LLVM, an operation that is dropped no longer quiets a NaN or flushes a denormal.

rules! {
    _;

    (fadd x minus_zero) => x;
    (fadd_nsz x 0) => x;
    (fsub x 0) => x;
    (fsub minus_zero x) => (fneg x);
    (fmul x 1) => x;
    (fmul x minus_one) => (fneg x);
    (fused x 1 y) => (fadd x y);
    (fused x minus_one y) => (fsub y x);
    (fused x y minus_zero) => (fmul x y);

    (fadd x (fneg y)) => (fsub x y);
    (fsub x (fneg y)) => (fadd x y);
    (fmul_fdiv (fneg x) (fneg y)) => (fmul_fdiv x y);
    (fmul (fabs x) (fabs x)) => (fmul x x);
    (fabs (fabs x)) => (fabs x);
    (fabs (fneg x)) => (fabs x);
}
