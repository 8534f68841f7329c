//! The words of which rules are made.
#![allow(non_upper_case_globals)]

use warpsmith_ir::Flags;
use warpsmith_ir::IntCond::{Eq, Ge, Gt, Le, Lt, Ne};
use warpsmith_ir::Op::*;
use warpsmith_ir::Sign::{Signed, Unsigned};

use super::{Head, Term};

pub const x: Term = Term::Value(0);
pub const y: Term = Term::Value(1);
pub const z: Term = Term::Value(2);
pub const p: Term = Term::Value(3);
pub const q: Term = Term::Value(4);
pub const c: Term = Term::Constant(5);
pub const d: Term = Term::Constant(6);
pub const e: Term = Term::Constant(7);
pub const ones: Term = Term::Number(-1.0);
pub const minus_one: Term = ones;
pub const minus_zero: Term = Term::Number(-0.0);

pub const add_wrapping: Head = Head { without: Flags::NSW, ..add };

macro_rules! heads {
    ($($name:ident: $($op:expr),+ $(=> $flags:ident)?;)*) => {$(
        pub const $name: Head = Head { ops: &[$($op),+], flags: Flags::NONE$(.union(Flags::$flags))?, without: Flags::NONE };
    )*};
}

heads! {
    add: Add;
    add_nsw: Add => NSW;
    sub: Sub;
    sub_nsw: Sub => NSW;
    mul: Mul;
    mul_nsw: Mul => NSW;
    mul_nuw: Mul => NUW;
    sdiv: Div(Signed);
    udiv: Div(Unsigned);
    srem: Rem(Signed);
    urem: Rem(Unsigned);
    smin: Min(Signed);
    smax: Max(Signed);
    umin: Min(Unsigned);
    umax: Max(Unsigned);
    abs: Abs;
    and: And;
    or: Or;
    or_disjoint: Or => DISJOINT;
    xor: Xor;
    shl: Shl;
    shl_nsw: Shl => NSW;
    shl_nuw: Shl => NUW;
    lshr: Shr(Unsigned);
    ashr: Shr(Signed);
    fshl: FunnelLeft;
    trunc: Trunc;
    sext: Extend(Signed);
    zext: Extend(Unsigned);
    select: Select;
    eq: ICmp(Eq);
    ne: ICmp(Ne);
    slt: ICmp(Lt(Signed));
    sge: ICmp(Ge(Signed));

    fadd: FAdd;
    fadd_nsz: FAdd => NSZ;
    fsub: FSub;
    fmul: FMul;
    fneg: FNeg;
    fabs: FAbs;

    bitwise: And, Or, Xor;
    // Those that join two numbers with no bit in common.
    join: Add, Or, Xor;
    or_xor: Or, Xor;
    commuting: Add, Mul, And, Or, Xor;
    // Those whose low bits depend on low bits alone.
    modular: Add, Sub, Mul, And, Or, Xor;
    extreme: Min(Signed), Max(Signed), Min(Unsigned), Max(Unsigned);
    idempotent: And, Or, Min(Signed), Max(Signed), Min(Unsigned), Max(Unsigned);
    udiv_urem: Div(Unsigned), Rem(Unsigned);
    equality: ICmp(Eq), ICmp(Ne);
    signed_less: ICmp(Lt(Signed)), ICmp(Le(Signed));
    signed_more: ICmp(Gt(Signed)), ICmp(Ge(Signed));
    unsigned_less: ICmp(Lt(Unsigned)), ICmp(Le(Unsigned));
    unsigned_more: ICmp(Gt(Unsigned)), ICmp(Ge(Unsigned));
    signed_cmp: ICmp(Eq), ICmp(Ne), ICmp(Lt(Signed)), ICmp(Le(Signed)), ICmp(Gt(Signed)), ICmp(Ge(Signed));
    unsigned_cmp: ICmp(Eq), ICmp(Ne), ICmp(Lt(Unsigned)), ICmp(Le(Unsigned)), ICmp(Gt(Unsigned)), ICmp(Ge(Unsigned));
    cmp: ICmp(Eq), ICmp(Ne), ICmp(Lt(Signed)), ICmp(Le(Signed)), ICmp(Gt(Signed)), ICmp(Ge(Signed)),
        ICmp(Lt(Unsigned)), ICmp(Le(Unsigned)), ICmp(Gt(Unsigned)), ICmp(Ge(Unsigned));
    fmul_fdiv: FMul, FDiv;
    fused: Fma, FMulAdd;
}
