//! Finds where runs of bytes end: names, numbers, white space and comments.

use memchr::{memchr2, memmem};

pub type ByteSet = [bool; 256];

pub const fn byte_set(members: &[u8]) -> ByteSet {
    let mut set = [false; 256];
    let mut index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

static NAME_BYTES: ByteSet = byte_set(b"-$._0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
static TRIVIA_BYTES: ByteSet = byte_set(b" \t\r\n;/");

#[inline(always)]
pub fn is_in_name(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

/// Whether it may start white space or a comment.
#[inline(always)]
pub fn is_trivia(byte: u8) -> bool {
    TRIVIA_BYTES[usize::from(byte)]
}

#[inline(always)]
pub fn name_length(text: &[u8]) -> usize {
    run_length(text, &NAME_BYTES)
}

/// How many of the first bytes are in `set`. The loop over a chunk unrolls, and has no bounds to check.
#[inline(never)]
pub fn run_length(text: &[u8], set: &ByteSet) -> usize {
    const CHUNK: usize = 16;
    let end_in = |bytes: &[u8]| bytes.iter().position(|&byte| !set[usize::from(byte)]);
    let mut start = 0;
    while let Some(chunk) = text[start..].first_chunk::<CHUNK>() {
        if let Some(length) = end_in(chunk) {
            return start + length;
        }
        start += CHUNK;
    }
    end_in(&text[start..]).map_or(text.len(), |length| start + length)
}

/// The value of the first digits, and how many they are. At most 18 are read.
#[inline(always)]
pub fn digits(text: &[u8]) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 0xff;
    let Some(&chunk) = text.first_chunk() else { return digit_by_digit(text) };
    // Eight at once, with no branch on their number. A byte above 9 gets its top bit set.
    let values = u64::from_le_bytes(chunk) ^ (EACH * u64::from(b'0'));
    let others = (values | values.wrapping_add(EACH * (0x7f - 9))) & (EACH * 0x80);
    if others == 0 {
        return digit_by_digit(text);
    }
    // The last digit moves to the top, and neighbours are joined into twos, fours and eights.
    let end = others.trailing_zeros();
    let ones = values << 1 << (70 - end);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, end as usize / 8)
}

#[inline(never)]
fn digit_by_digit(text: &[u8]) -> (u64, usize) {
    let digits = text.iter().take(18).take_while(|byte| byte.is_ascii_digit());
    digits.fold((0, 0), |(value, length), digit| (value * 10 + u64::from(digit - b'0'), length + 1))
}

/// What follows the white space and comments at the start.
#[inline(never)]
pub fn skip_trivia(text: &[u8]) -> &[u8] {
    match text {
        [b'\n', b' ', b' ', next, ..] if !is_trivia(*next) => &text[3..],
        _ => skip_any_trivia(text),
    }
}

#[inline(never)]
fn skip_any_trivia(mut rest: &[u8]) -> &[u8] {
    loop {
        rest = match rest {
            // LLVM pads a label's comment to a column.
            _ if let Some(rest) = rest.strip_prefix(b"        ") => rest,
            [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] => rest,
            [b';', ..] => &rest[memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..],
            [b'/', b'*', rest @ ..] => &rest[memmem::find(rest, b"*/").map_or(rest.len(), |length| length + 2)..],
            _ => return rest,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_digits_at_once_give_what_one_at_a_time_gives() {
        for number in ["90817263549081726354", "99999999999999999999", "00000010000000000000"] {
            for (length, next) in (0..=20).flat_map(|length| (0..=u8::MAX).map(move |next| (length, next))) {
                let text = [&number.as_bytes()[..length], &[next], b"9\xff345678"].concat();
                assert_eq!(digits(&text), digit_by_digit(&text), "{}", text.escape_ascii());
            }
        }
    }
}
