//! Changes of width. Front ends compute indices in 64 bits, which take a GPU twice the work.

rules! {
    [x, y, z, p, q, c, d, e];

    (word (trunc (once (modular x y)))) => (modular (trunc x) (trunc y));
    (word (z @ (trunc (once (shl x c))))) => (shl (trunc x) (trunc c)) if c.shifts(z);
    (word (trunc (once (select p x y)))) => (select p (trunc x) (trunc y));
    (z @ (trunc (once (commuting (sext x) y)))) => (commuting x (trunc y)) if x.bits == z.bits && !z.is_bool();
    (z @ (trunc (once (commuting (zext x) y)))) => (commuting x (trunc y)) if x.bits == z.bits && !z.is_bool();
    (z @ (trunc (once (sub (sext x) y)))) => (sub x (trunc y)) if x.bits == z.bits && !z.is_bool();
    (z @ (trunc (once (sub (zext x) y)))) => (sub x (trunc y)) if x.bits == z.bits && !z.is_bool();
    (z @ (trunc (and x c))) => (trunc x) if c.ones().trailing_ones() >= z.bits;

    (sext (y @ (trunc x))) => (sext x) if x.fits_signed(y);
    (zext (y @ (trunc x))) => (zext x) if x.fits_unsigned(y);
    (sext (word x)) => (zext x) if x.is_non_negative();

    (and (once (add (zext (word x)) d)) c) => (zext (and (add x (trunc d)) (trunc c))) if c.fits_unsigned(x);
    (and (zext (word x)) c) => (zext (and x (trunc c)));
    (lshr (zext (word x)) c) => (zext (lshr x (trunc c))) if c.shifts(x);
    (bitwise (zext (word x)) (zext y)) => (zext (bitwise x y)) if x.bits == y.bits;
    (udiv_urem (zext (word x)) (zext y)) => (zext (udiv_urem x y)) if x.bits == y.bits;
    (udiv_urem (zext (word x)) c) => (zext (udiv_urem x (trunc c))) if c.fits_unsigned(x);

    // OpenCL's vector comparisons give masks, and C's give 0 or 1.
    (bitwise (sext p) (sext q)) => (sext (bitwise p q)) if p.is_bool() && q.is_bool();
    (bitwise (zext p) (zext q)) => (zext (bitwise p q)) if p.is_bool() && q.is_bool();
    (xor (sext p) ones) => (sext (xor p ones)) if p.is_bool();
    (xor (zext p) 1) => (zext (xor p ones)) if p.is_bool();
    (and (sext p) x) => (select p x 0) if p.is_bool();
    (mul (zext p) x) => (select p x 0) if p.is_bool();
}
