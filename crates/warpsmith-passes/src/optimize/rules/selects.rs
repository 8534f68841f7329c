//! Selects. One of `i1` stays a select, as it stops poison where `and` and `or` do not.

rules! {
    [x, y, z, p, q, c, d, e];

    (select (eq x y) x y) => y;
    (select (ne x y) x y) => x;
    (select (signed_less x y) x y) => (smin x y);
    (select (signed_less x y) y x) => (smax x y);
    (select (signed_more x y) x y) => (smax x y);
    (select (signed_more x y) y x) => (smin x y);
    (select (unsigned_less x y) x y) => (umin x y);
    (select (unsigned_less x y) y x) => (umax x y);
    (select (unsigned_more x y) x y) => (umax x y);
    (select (unsigned_more x y) y x) => (umin x y);
    (select (slt x 0) (sub 0 x) x) => (abs x);
    (select (signed_more x 0) x (sub 0 x)) => (abs x);

    // A condition and its opposite become one.
    (select (once (sge x y)) z q) => (select (slt x y) q z);

    (z @ (select p 1 0)) => (zext p) if !z.is_bool();
    (select p (once (zext q)) 0) => (zext (select p q 0)) if q.is_bool();
    // A bit that moves to another place.
    (select (eq (z @ (and x c)) 0) 0 d) => (mul z (udiv d c)) if c.is_one_bit_like(d) && c.ones() <= d.ones();
    (select (eq (z @ (and x c)) 0) 0 d) => (udiv z (udiv c d)) if c.is_one_bit_like(d) && c.ones() > d.ones();

    (select p (select p x y) z) => (select p x z);
    (select p x (select p y z)) => (select p x z);
    (select p (once (select q x y)) y) => (select (select p q 0) x y) if !x.is_bool();
    (select p x (once (select q x y))) => (select (select p 1 q) x y) if !x.is_bool();
    (select p (once (commuting x y)) (once (commuting x z))) => (commuting x (select p y z));
    (or (once (select p x 0)) (once (select p 0 y))) => (select p x y);
}
