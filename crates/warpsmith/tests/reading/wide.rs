//! Integers of more than 128 bits.

use fastrand::Rng;
use num_bigint::{BigInt, Sign};

use crate::{kernel, run};

const SLOT: usize = 64;

/// Whole limbs are often zeros or ones, so that carries run far.
fn number(rng: &mut Rng, bits: usize) -> BigInt {
    let limbs = (0..bits.div_ceil(64)).map(|_| [0, u64::MAX, rng.u64(..), rng.u64(..)][rng.usize(..4)]);
    wrapped(BigInt::from_bytes_le(Sign::Plus, &limbs.flat_map(u64::to_le_bytes).collect::<Vec<_>>()), bits)
}

fn wrapped(number: BigInt, bits: usize) -> BigInt {
    number & ((BigInt::from(1) << bits) - 1)
}

fn signed(number: &BigInt, bits: usize) -> BigInt {
    number - (BigInt::from(u8::from(number.bit(bits as u64 - 1))) << bits)
}

/// Each is an instruction on `%x`, `%y` and the shift `%n`, the width of its result, and the result.
fn cases(bits: usize, x: &BigInt, y: &BigInt, n: usize) -> Vec<(String, usize, BigInt)> {
    let (sx, sy, ty) = (signed(x, bits), signed(y, bits), format!("i{bits}"));
    let arithmetic = [("add", x + y), ("sub", x - y), ("mul", x * y), ("and", x & y), ("or", x | y), ("xor", x ^ y)];
    let shifts = [("shl", x << n), ("lshr", x >> n), ("ashr", &sx >> n)];
    let comparisons =
        [("eq", x == y), ("ne", x != y), ("ult", x < y), ("uge", x >= y), ("sle", sx <= sy), ("sgt", sx > sy)];
    let mut cases = vec![(format!("add {ty} %x, {sy}"), bits, x + y), (format!("icmp ule {ty} %x, {x}"), 1, 1.into())];
    cases.extend(arithmetic.map(|(op, result)| (format!("{op} {ty} %x, %y"), bits, result)));
    cases.extend(shifts.clone().map(|(op, result)| (format!("{op} {ty} %x, %n"), bits, result)));
    cases.extend(shifts.map(|(op, result)| (format!("{op} {ty} %x, {n}"), bits, result)));
    cases.extend(comparisons.map(|(cond, holds)| (format!("icmp {cond} {ty} %x, %y"), 1, u8::from(holds).into())));
    cases.extend([7, 64, 100, 128].map(|narrow| (format!("trunc {ty} %x to i{narrow}"), narrow, x.clone())));
    cases
        .extend([("zext", x.clone()), ("sext", sx)].map(|(op, result)| (format!("{op} {ty} %x to i500"), 500, result)));
    cases
}

#[test]
fn arithmetic_agrees_with_big_integers() {
    let mut rng = Rng::with_seed(1);
    for bits in [129, 160, 192, 256, 257, 321] {
        let (x, y, n) = (number(&mut rng, bits), number(&mut rng, bits), rng.usize(..bits));
        let cases = cases(bits, &x, &y, n);
        let place = |slot: usize| format!("%at{slot} = getelementptr i8, ptr %p, i32 {}\n", slot * SLOT);
        let mut body: String = (0..3 + cases.len()).map(place).collect();
        let mut data = vec![0; (3 + cases.len()) * SLOT];
        for (slot, (name, value)) in [("x", &x), ("y", &y), ("n", &n.into())].into_iter().enumerate() {
            body += &format!("%{name} = load i{bits}, ptr %at{slot}, align 8\n");
            let bytes = value.to_bytes_le().1;
            data[slot * SLOT..][..bytes.len()].copy_from_slice(&bytes);
        }
        for (slot, (instruction, width, _)) in (3..).zip(&cases) {
            body += &format!("%r{slot} = {instruction}\nstore i{width} %r{slot}, ptr %at{slot}, align 8\n");
        }
        for (found, (instruction, width, wanted)) in run(&kernel("", &body), &data).chunks(SLOT).skip(3).zip(cases) {
            let found = wrapped(BigInt::from_bytes_le(Sign::Plus, found), width);
            assert_eq!(found, wrapped(wanted, width), "{instruction} of {x} and {y}");
        }
    }
}

#[test]
fn they_pass_through_calls_phis_variables_and_bitcasts() {
    let items = "@minus_two = addrspace(1) constant i160 -2
                 define i160 @twice(i160 %x) noinline { %y = shl i160 %x, 1  ret i160 %y }";
    let body = "%v = load <5 x i32>, ptr %p, align 4
                %first = bitcast <5 x i32> %v to i160
                br label %loop
              loop:
                %x = phi i160 [ %first, %entry ], [ %y, %loop ]
                %y = call i160 @twice(i160 %x)
                %is_negative = icmp slt i160 %y, 0
                br i1 %is_negative, label %done, label %loop
              done:
                %step = load i160, ptr addrspace(1) @minus_two
                %sum = add i160 %y, %step
                %w = bitcast i160 %sum to <10 x i16>
                store <10 x i16> %w, ptr %p, align 4";
    crate::check(items, body, [0, 0, 0, 3, 0], [-2, -1, -1, -1, 0xbfff_ffff_u32 as i32]);
}
