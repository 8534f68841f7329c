//! Comparisons of integers.

rules! {
    [x, y, z, p, q, c, d, e];

    (cmp (zext p) c) => (select p (cmp 1 c) (cmp 0 c)) if p.is_bool();
    (cmp (sext p) c) => (select p (cmp ones c) (cmp 0 c)) if p.is_bool();
    (cmp (select p c d) e) => (select p (cmp c e) (cmp d e));
    (eq p c) => (xor p (xor c ones)) if p.is_bool();
    (ne p c) => (xor p c) if p.is_bool();

    (cmp (sext (word x)) (sext y)) => (cmp x y) if x.bits == y.bits;
    (cmp (sext (word x)) c) => (cmp x (trunc c)) if c.fits_signed(x);
    (unsigned_cmp (zext (word x)) (zext y)) => (unsigned_cmp x y) if x.bits == y.bits;
    (unsigned_cmp (zext (word x)) c) => (unsigned_cmp x (trunc c)) if c.fits_unsigned(x);
    (cmp (zext (word x)) (sext y)) => (cmp x y) if x.bits == y.bits && x.is_non_negative();
    (cmp (sext (word x)) (zext y)) => (cmp x y) if x.bits == y.bits && y.is_non_negative();
    (cmp (zext (word x)) c) => (cmp x (trunc c)) if x.is_non_negative() && c.fits_signed(x);

    (equality (once (sub x y)) 0) => (equality x y);
    (equality (once (xor x y)) 0) => (equality x y);
    (equality (once (add x c)) d) => (equality x (sub d c));
    (equality (once (xor x c)) d) => (equality x (xor d c));
    (equality (once (srem x c)) 0) => (equality (and x (add c ones)) 0) if c.ones().is_power_of_two();
    (cmp x (or x c)) => (cmp 0 c) if x.ones() & c.ones() == 0 && c.is_non_negative();
    (cmp (or x c) (or x d)) => (cmp c d) if x.ones() & (c.ones() | d.ones()) == 0;
    (signed_cmp (add_nsw x y) x) => (signed_cmp y 0);
    (signed_cmp x (add_nsw x y)) => (signed_cmp 0 y);
    (signed_cmp (once (add_nsw x z)) (once (add_nsw y z))) => (signed_cmp x y);
}
