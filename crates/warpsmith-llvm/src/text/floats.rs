//! The spellings of floats: decimals, bits in hexadecimal, and what LLVM 23 adds.

use warpsmith_ir::{Result, Type};

use super::Parser;
use super::bytes::{ByteSet, byte_set, run_length};

impl Parser<'_, '_> {
    #[inline(never)]
    pub(super) fn float_literal(&mut self, ty: Type) -> Result<u128> {
        let length = literal_length(self.cursor.rest());
        let bits = parse(ty, &self.cursor.rest()[..length]);
        let bits = bits.ok_or_else(|| self.cursor.expected(&format!("a number that `{ty}` can hold")))?;
        self.cursor.advance(length);
        Ok(bits)
    }
}

/// Of any number, with the payload if it is a NaN.
pub fn literal_length(text: &[u8]) -> usize {
    static BYTES: ByteSet = byte_set(b"+-.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    let run = |text| run_length(text, &BYTES);
    let length = run(text);
    match &text[length..] {
        [b'(', payload @ ..] if text[..length].ends_with(b"nan") => text.len().min(length + run(payload) + 2),
        _ => length,
    }
}

pub fn hex(digits: &[u8]) -> Option<u128> {
    let word = |digits: &[u8]| {
        digits.iter().try_fold(0, |word: u64, &digit| Some(word << 4 | u64::from(char::from(digit).to_digit(16)?)))
    };
    let mut words = digits.rchunks(16).map(word);
    let (low, high) = (words.next()??, words.next().unwrap_or(Some(0))?);
    words.all(|word| word == Some(0)).then_some(u128::from(high) << 64 | u128::from(low))
}

fn parse(ty: Type, text: &[u8]) -> Option<u128> {
    match (text, ty) {
        ([b'0', b'x', b'H', digits @ ..], Type::F16)
        | ([b'0', b'x', b'R', digits @ ..], Type::BF16)
        | ([b'f', b'0', b'x', digits @ ..], _) => hex(digits).filter(|&bits| bits <= ty.mask()),
        ([b'0', b'x', digits @ ..], _) if let Some(bits) = hex(digits) => {
            narrow(ty, f64::from_bits(bits.try_into().ok()?))
        }
        ([b'-', rest @ ..], _) => magnitude(ty, str::from_utf8(rest).ok()?).map(|bits| bits | ty.sign_bit()),
        ([b'+', rest @ ..] | rest, _) => magnitude(ty, str::from_utf8(rest).ok()?),
    }
}

/// The bits of a `double` in a float type, if nothing is lost.
fn narrow(ty: Type, number: f64) -> Option<u128> {
    if !number.is_nan() {
        return Some(ty.encode_float(number)).filter(|&bits| ty.decode_float(bits) == number);
    }
    let dropped = Type::F64.fraction_bits() - ty.fraction_bits();
    let payload = u128::from(number.to_bits()) & !Type::F64.sign_bit() & !Type::F64.infinity();
    let sign = if number.is_sign_negative() { ty.sign_bit() } else { 0 };
    (payload.trailing_zeros() >= dropped).then(|| sign | ty.infinity() | payload >> dropped)
}

fn magnitude(ty: Type, text: &str) -> Option<u128> {
    let quiet = 1 << (ty.fraction_bits() - 1);
    let payload = |rest: &str| hex(rest.strip_suffix(')')?.as_bytes()).filter(|&payload| payload < quiet);
    let bits = match text {
        "inf" => return Some(ty.infinity()),
        "qnan" => return Some(ty.infinity() | quiet),
        _ if let Some(rest) = text.strip_prefix("nan(0x") => return Some(ty.infinity() | quiet | payload(rest)?),
        _ if let Some(rest) = text.strip_prefix("snan(0x") => {
            return payload(rest).filter(|&payload| payload != 0).map(|payload| ty.infinity() | payload);
        }
        _ if let Some(rest) = text.strip_prefix("0x") => nearest(ty, hexadecimal(rest)?)?,
        _ if !text.starts_with(|digit: char| digit.is_ascii_digit()) || !text.contains(['.', 'e']) => return None,
        _ if ty == Type::F32 => text.parse::<f32>().ok()?.to_bits().into(),
        _ => nearest(ty, text.parse().ok()?)?,
    };
    (bits < ty.infinity()).then_some(bits)
}

/// C's `1.8p3`, if a `double` holds its digits.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, power) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.')?;
    let significand = hex([whole, fraction].concat().as_bytes()).filter(|&it| it as f64 as u128 == it)?;
    let power = power.parse::<i16>().ok().map(i32::from)? - 4 * i32::from(i16::try_from(fraction.len()).ok()?);
    // In two steps, as the power of two alone may be out of range.
    Some(significand as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)).filter(|number| number.is_finite())
}

/// `None` halfway between two values, since `number` may have been rounded to get there.
fn nearest(ty: Type, number: f64) -> Option<u128> {
    let guess = ty.encode_float(number);
    let distance = |bits| (ty.decode_float(bits) - number).abs();
    let other = if ty.decode_float(guess) < number { guess + 1 } else { guess.saturating_sub(1) };
    match distance(guess).partial_cmp(&distance(other))? {
        _ if distance(guess) == 0.0 || guess == ty.infinity() => Some(guess),
        std::cmp::Ordering::Less => Some(guess),
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some(other),
    }
}
