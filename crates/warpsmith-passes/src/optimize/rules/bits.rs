//! Masks and shifts.

rules! {
    [x, y, z, p, q, c, d, e];

    (and x c) => x if x.ones() & !c.ones() == 0;
    (and (or_xor x y) c) => (and x c) if y.ones() & c.ones() == 0;
    (or x c) => c if x.ones() & !c.ones() == 0;
    (xor x y) => (or_disjoint x y) if x.ones() & y.ones() == 0;
    (or_disjoint (or_disjoint x c) y) => (or_disjoint (or_disjoint x y) c) ;
    (or (and x c) (and x d)) => (and x (or c d));
    (and x (or x y)) => x;
    (or x (and x y)) => x;
    (xor (xor x y) y) => x;
    (idempotent (z @ (idempotent x y)) y) => z;
    (and x (xor x ones)) => 0;
    (or x (xor x ones)) => ones;
    (and (once (xor x ones)) (once (xor y ones))) => (xor (or x y) ones);
    (or (once (xor x ones)) (once (xor y ones))) => (xor (and x y) ones);
    (add (xor x ones) c) => (sub (add c ones) x);

    (ashr x y) => (lshr x y) if x.is_non_negative();
    (ashr (shl_nsw x y) y) => x;
    (lshr (shl_nuw x y) y) => x;
    (lshr (shl x c) c) => (and x (lshr ones c));
    (shl (once (lshr x c)) c) => (and x (shl ones c));
    (lshr (shl_nuw x c) d) => (shl_nuw x (sub c d)) if c.ones() > d.ones();
    (lshr (shl_nuw x c) d) => (lshr x (sub d c)) if c.ones() < d.ones() && d.shifts(x);
    (shl (lshr x c) d) => (shl x (sub d c)) if c.ones() < d.ones() && x.ends_with_zeros(c);
    (lshr (or_xor x y) c) => (lshr x c) if c.shifts(x) && y.ones() >> c.ones() == 0;
    (join (shl x c) (lshr x d)) => (fshl x x c) if c.complements(d);
    (word (join (once (shl x c)) (once (lshr y d)))) => (fshl x y c) if c.complements(d);
}
