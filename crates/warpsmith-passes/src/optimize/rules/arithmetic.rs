//! Sums, products, quotients and extremes.

rules! {
    [x, y, z, p, q, c, d, e];

    (sub (add x y) y) => x;
    (add (sub x y) y) => x;
    (sub x (sub x y)) => y;
    (sub x (add x y)) => (sub 0 y);
    (sub (sub x y) x) => (sub 0 y);
    (sub (add x y) (add x z)) => (sub y z);
    (add_nsw x (sub_nsw 0 y)) => (sub_nsw x y);
    (add x (sub 0 y)) => (sub x y);
    (sub x (sub 0 y)) => (add x y);
    (sub c (add x d)) => (sub (sub c d) x);
    (add (once (sub c x)) d) => (sub (add c d) x);

    // Constants move outwards, where they become offsets, and what is left is shared between neighbours.
    (add (or_disjoint x c) d) => (add x (add c d));
    (add (or_disjoint x c) y) => (add (add x y) c) if c.is_small();
    (add_wrapping (once (add x c)) y) => (add (add x y) c);
    (shl (once (add_wrapping x c)) d) => (add (shl x d) (shl c d));
    (shl (or_disjoint x c) d) => (or_disjoint (shl x d) (shl c d));
    (mul (or_disjoint x c) d) => (add (mul x d) (mul c d)) if c.is_small();

    (mul x ones) => (sub 0 x);
    (mul (mul x c) d) => (mul x (mul c d));
    (mul (once (shl x c)) d) => (mul x (shl d c));
    (shl (once (mul x c)) d) => (mul x (shl c d));

    (sdiv (mul_nsw x y) y) => x;
    (udiv (mul_nuw x y) y) => x;
    (sdiv x y) => (udiv x y) if x.is_non_negative() && y.is_non_negative();
    (srem x y) => (urem x y) if x.is_non_negative() && y.is_non_negative();
    (urem x y) => x if x.umax() < y.umin();
    (urem x (shl 1 y)) => (and x (add (shl 1 y) ones)) if y.shifts(x);
    (udiv x (shl 1 y)) => (lshr x y) if y.shifts(x);

    (smin x y) => x if x.max <= y.min;
    (smax x y) => x if x.min >= y.max;
    (umin x y) => x if x.umax() <= y.umin();
    (umax x y) => x if x.umin() >= y.umax();
    (extreme (extreme x c) d) => (extreme x (extreme c d));
    (abs x) => x if x.is_non_negative();
}
