//! What the integer instructions compute in one lane.

use warpsmith_amdisa::Opcode as O;

use crate::arith::{Int, low_bits};

/// The position of the lowest set bit, or -1.
pub fn first_set(x: u64) -> u64 {
    if x == 0 { u64::MAX } else { x.trailing_zeros().into() }
}

/// How many bits lie above the highest one that differs from the sign, or -1.
pub fn first_from_top(int: Int, x: u64) -> u64 {
    int.highest_bit(x).map_or(u64::MAX, |bit| (int.bits - 1 - bit).into())
}

/// Takes the result's type, the sources and the lane. It may leave junk above the type.
type Bitwise = fn(Int, [u64; 3], usize) -> u64;

/// Operations on bits.
pub fn bitwise(opcode: O) -> Option<Bitwise> {
    fn count(int: Int, x: u64) -> u32 {
        x as u32 & (int.bits - 1)
    }
    Some(match opcode {
        O::V_MOV_B16 | O::V_MOV_B32 | O::V_MOV_B64 | O::V_CVT_U32_U16 => |_, [a, ..], _| a,
        O::V_MOVRELS_B32 | O::V_MOVRELD_B32 | O::V_MOVRELSD_B32 => |_, [a, ..], _| a,
        O::V_ACCVGPR_MOV_B32 | O::V_ACCVGPR_READ_B32 | O::V_ACCVGPR_WRITE_B32 => |_, [a, ..], _| a,
        O::V_CVT_I32_I16 => |_, [a, ..], _| a as i16 as u64,
        O::V_CNDMASK_B16 | O::V_CNDMASK_B32 => |_, [a, b, c], _| if c != 0 { b } else { a },
        O::V_NOT_B16 | O::V_NOT_B32 => |_, [a, ..], _| !a,
        O::V_AND_B16 | O::V_AND_B32 => |_, [a, b, _], _| a & b,
        O::V_OR_B16 | O::V_OR_B32 | O::V_OR3_B32 => |_, [a, b, c], _| a | b | c,
        O::V_XOR_B16 | O::V_XOR_B32 | O::V_XOR3_B32 => |_, [a, b, c], _| a ^ b ^ c,
        O::V_XNOR_B32 => |_, [a, b, _], _| !(a ^ b),
        O::V_AND_OR_B32 => |_, [a, b, c], _| a & b | c,
        O::V_XAD_U32 => |_, [a, b, c], _| (a ^ b) + c,
        O::V_BFI_B32 => |_, [a, b, c], _| a & b | !a & c,
        O::V_LSHL_B32 | O::V_LSHL_B64 | O::V_LSHL_OR_B32 => |int, [a, b, c], _| a << count(int, b) | c,
        O::V_LSHL_ADD_U32 => |int, [a, b, c], _| (a << count(int, b)).wrapping_add(c),
        // The hardware shifts by at most four, and takes a larger count for zero.
        O::V_LSHL_ADD_U64 => |_, [a, b, c], _| (if b & 7 <= 4 { a << (b & 7) } else { a }).wrapping_add(c),
        O::V_ADD_LSHL_U32 => |int, [a, b, c], _| (a + b) << count(int, c),
        O::V_LSHLREV_B16 | O::V_LSHLREV_B32 | O::V_LSHLREV_B64 => |int, [a, b, _], _| b << count(int, a),
        O::V_LSHR_B32 | O::V_LSHR_B64 | O::V_ASHR_I32 | O::V_ASHR_I64 => {
            |int, [a, b, _], _| (int.value(a) >> count(int, b)) as u64
        }
        O::V_LSHRREV_B16
        | O::V_LSHRREV_B32
        | O::V_LSHRREV_B64
        | O::V_ASHRREV_I16
        | O::V_ASHRREV_I32
        | O::V_ASHRREV_I64 => |int, [a, b, _], _| (int.value(b) >> count(int, a)) as u64,
        O::V_BFE_U32 | O::V_BFE_I32 => |int, [a, b, c], _| int.extract(a, count(int, b), count(int, c)),
        O::V_BFM_B32 => |int, [a, b, _], _| low_bits(count(int, a)) << count(int, b),
        O::V_ALIGNBIT_B32 => |int, [a, b, c], _| (a << 32 | b) >> count(int, c),
        O::V_ALIGNBYTE_B32 => |_, [a, b, c], _| (a << 32 | b) >> (8 * (c & 3)),
        O::V_PERM_B32 => |_, [a, b, c], _| bytewise(|shift| permuted_byte(a << 32 | b, c >> shift & 0xff)),
        O::V_LERP_U8 => {
            |_, [a, b, c], _| bytewise(|shift| ((a >> shift & 0xff) + (b >> shift & 0xff) + (c >> shift & 1)) / 2)
        }
        O::V_PRNG_B32 => |_, [a, ..], _| a << 1 ^ if a >> 31 != 0 { PRNG_TAPS } else { 0 },
        O::V_ASHR_PK_I8_I32 => |_, operands, _| shifted_bytes(Int::signed(8), operands),
        O::V_ASHR_PK_U8_I32 => |_, operands, _| shifted_bytes(Int::unsigned(8), operands),
        O::V_BFREV_B32 => |int, [a, ..], _| int.reverse_bits(a),
        O::V_FFBH_U32 | O::V_FFBH_I32 => |int, [a, ..], _| first_from_top(int, a),
        O::V_FFBL_B32 => |_, [a, ..], _| first_set(a),
        O::V_BCNT_U32_B32 => |_, [a, b, _], _| u64::from(a.count_ones()) + b,
        O::V_MBCNT_LO_U32_B32 => |_, [a, b, _], lane| u64::from((a & low_bits(lane as u32)).count_ones()) + b,
        O::V_MBCNT_HI_U32_B32 => |_, [a, b, _], lane| u64::from((a << 32 & low_bits(lane as u32)).count_ones()) + b,
        O::V_CVT_PK_U16_U32 => |_, [a, b, _], _| a.min(0xffff) | b.min(0xffff) << 16,
        O::V_CVT_PK_I16_I32 => |_, [a, b, _], _| {
            let narrowed = |x: u64| Int::signed(16).saturate((x as i32).into());
            narrowed(a) | narrowed(b) << 16
        },
        O::V_SAT_PK_U8_I16 => |_, [a, ..], _| {
            let narrowed = |x: u64| Int::unsigned(8).saturate((x as i16).into());
            narrowed(a) | narrowed(a >> 16) << 8
        },
        _ => return None,
    })
}

/// The feedback of `v_prng_b32`'s shift register.
const PRNG_TAPS: u64 = 197;

fn shifted_bytes(byte: Int, [a, b, count]: [u64; 3]) -> u64 {
    let narrowed = |x: u64| byte.saturate((x as i32 >> (count % 32)).into());
    narrowed(a) | narrowed(b) << 8
}

/// The sum of the distances between the elements of `a` and `b`. If `masked`, those where `b` is zero do not count.
pub fn distance(a: i128, b: i128, bits: u32, masked: bool) -> i128 {
    let element = |x: i128, index: u32| x >> (index * bits) & i128::from(low_bits(bits));
    let counted = (0..32 / bits).filter(|&index| !masked || element(b, index) != 0);
    counted.map(|index| (element(a, index) - element(b, index)).abs()).sum()
}

fn bytewise(byte: impl Fn(u32) -> u64) -> u64 {
    [0, 8, 16, 24].into_iter().map(|shift| byte(shift) << shift).sum()
}

fn permuted_byte(bytes: u64, selector: u64) -> u64 {
    match selector {
        0..8 => bytes >> (8 * selector) & 0xff,
        // The sign of each 16-bit half.
        8..12 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

/// Operations on numbers. The function gives the exact result, which then wraps or is clamped, and decides the
/// carry. A source that the instruction lacks is zero.
pub fn arithmetic(opcode: O) -> Option<fn([i128; 3]) -> i128> {
    fn unsigned24(x: i128) -> i128 {
        x & 0xff_ffff
    }
    fn signed24(x: i128) -> i128 {
        Int::signed(24).value(x as u64)
    }
    Some(match opcode {
        O::V_ADD_U16 | O::V_ADD_I16 | O::V_ADD_U32 | O::V_ADD_I32 | O::V_ADD3_U32 => |[a, b, c]| a + b + c,
        O::V_ADD_CO_U32 | O::V_ADDC_CO_U32 => |[a, b, carry]| a + b + carry,
        O::V_SUB_U16 | O::V_SUB_I16 | O::V_SUB_U32 | O::V_SUB_I32 => |[a, b, _]| a - b,
        O::V_SUB_CO_U32 | O::V_SUBB_CO_U32 => |[a, b, borrow]| a - b - borrow,
        O::V_SUBREV_U16 | O::V_SUBREV_U32 | O::V_SUBREV_CO_U32 | O::V_SUBBREV_CO_U32 => |[a, b, borrow]| b - a - borrow,
        O::V_MUL_LO_U16 | O::V_MUL_LO_U32 => |[a, b, _]| a * b,
        O::V_MAD_U16 | O::V_MAD_I16 | O::V_MAD_LEGACY_U16 | O::V_MAD_LEGACY_I16 => |[a, b, c]| a * b + c,
        O::V_MAD_U32_U16 | O::V_MAD_I32_I16 | O::V_MAD_U64_U32 | O::V_MAD_I64_I32 => |[a, b, c]| a * b + c,
        O::V_MUL_HI_U32 | O::V_MUL_HI_I32 => |[a, b, _]| (a * b) >> 32,
        O::V_MUL_U32_U24 | O::V_MAD_U32_U24 => |[a, b, c]| unsigned24(a) * unsigned24(b) + c,
        O::V_MUL_I32_I24 | O::V_MAD_I32_I24 => |[a, b, c]| signed24(a) * signed24(b) + i128::from(c as i32),
        O::V_MUL_HI_U32_U24 => |[a, b, _]| (unsigned24(a) * unsigned24(b)) >> 32,
        O::V_MUL_HI_I32_I24 => |[a, b, _]| (signed24(a) * signed24(b)) >> 32,
        O::V_MIN_U16 | O::V_MIN_I16 | O::V_MIN_U32 | O::V_MIN_I32 => |[a, b, _]| a.min(b),
        O::V_MAX_U16 | O::V_MAX_I16 | O::V_MAX_U32 | O::V_MAX_I32 => |[a, b, _]| a.max(b),
        O::V_MIN3_U16 | O::V_MIN3_I16 | O::V_MIN3_U32 | O::V_MIN3_I32 => |[a, b, c]| a.min(b).min(c),
        O::V_MAX3_U16 | O::V_MAX3_I16 | O::V_MAX3_U32 | O::V_MAX3_I32 => |[a, b, c]| a.max(b).max(c),
        O::V_MED3_U16 | O::V_MED3_I16 | O::V_MED3_U32 | O::V_MED3_I32 => |[a, b, c]| c.clamp(a.min(b), a.max(b)),
        O::V_MINMAX_U32 | O::V_MINMAX_I32 => |[a, b, c]| a.min(b).max(c),
        O::V_MAXMIN_U32 | O::V_MAXMIN_I32 => |[a, b, c]| a.max(b).min(c),
        O::V_SAD_U8 => |[a, b, c]| distance(a, b, 8, false) + c,
        O::V_MSAD_U8 => |[a, b, c]| distance(a, b, 8, true) + c,
        O::V_SAD_HI_U8 => |[a, b, c]| (distance(a, b, 8, false) << 16) + c,
        O::V_SAD_U16 => |[a, b, c]| distance(a, b, 16, false) + c,
        O::V_SAD_U32 => |[a, b, c]| (a - b).abs() + c,
        _ => return None,
    })
}
