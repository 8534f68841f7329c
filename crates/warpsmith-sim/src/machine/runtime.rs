//! The functions that the CUDA driver links to every module: `vprintf` and `__assertfail`.

use fish_printf::Arg;

use super::Context;
use super::code::Prototype;
use crate::FaultKind;
use crate::error::Problem;
use crate::memory::{Intent, Request, Space, Stack};

/// Of a field's width and precision. All that is read and printed counts towards the step limit.
const WIDEST_FIELD: u64 = 4096;

type Checked<T = ()> = Result<T, Box<Problem>>;

#[derive(Clone, Copy)]
pub(super) enum Service {
    Print,
    FailAssertion,
}

impl Service {
    /// The one that a function without a body stands for.
    pub fn of(name: &str, prototype: &Prototype, pointer: u32) -> Option<Self> {
        match (name, &prototype.parameters[..], &prototype.results[..]) {
            ("vprintf", parameters, [4]) if parameters == [pointer; 2] => Some(Self::Print),
            ("__assertfail", parameters, []) if parameters == [pointer, pointer, 4, pointer, pointer] => {
                Some(Self::FailAssertion)
            }
            _ => None,
        }
    }

    /// Makes one thread's call, and gives its result.
    pub fn call(self, arguments: &[u64], stack: &mut Stack, context: &mut Context) -> Checked<u64> {
        let mut caller = Caller { stack, context, next_argument: arguments[1], count: 0 };
        if let Self::Print = self {
            return caller.print(arguments[0]);
        }
        let mut text = |index: usize| -> Checked<String> {
            let bytes = caller.string(arguments[index], WIDEST_FIELD)?;
            Ok(String::from_utf8_lossy(&bytes).replace(char::is_control, " "))
        };
        let message = format!("the assertion `{}` at {}:{} failed", text(0)?, text(1)?, arguments[2]);
        Err(Problem::new(FaultKind::Trap, message))
    }
}

struct Caller<'c, 'a> {
    stack: &'c mut Stack,
    context: &'c mut Context<'a>,
    /// The end of what has been taken from the buffer of arguments, and how many those are.
    next_argument: u64,
    count: u64,
}

fn bad_format<T>(problem: &str) -> Checked<T> {
    Err(Problem::new(FaultKind::Undefined, format!("the format of `printf` {problem}")))
}

/// Takes the bytes at the start of `text` that are among `wanted`.
fn take<'t>(text: &mut &'t [u8], wanted: &[u8]) -> &'t str {
    let length = text.iter().take_while(|byte| wanted.contains(byte)).count();
    text.split_off(..length).and_then(|taken| str::from_utf8(taken).ok()).unwrap_or_default()
}

impl Caller<'_, '_> {
    fn read(&mut self, address: u64, size: usize) -> Checked<u64> {
        self.context.steps += 1;
        let request = Request { space: Space::Generic, intent: Intent::Read, size, align: size as u32 };
        let (bytes, _) = self.context.memory.access(self.stack, &request, address)?;
        Ok(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)))
    }

    fn string(&mut self, start: u64, most: u64) -> Checked<Vec<u8>> {
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < most
            && let byte @ 1.. = self.read(start.wrapping_add(bytes.len() as u64), 1)?
        {
            bytes.push(byte as u8);
        }
        Ok(bytes)
    }

    /// Each is aligned to its size.
    fn argument(&mut self, size: usize) -> Checked<u64> {
        let address = self.next_argument.wrapping_add(size as u64 - 1) & !(size as u64 - 1);
        (self.next_argument, self.count) = (address.wrapping_add(size as u64), self.count + 1);
        self.read(address, size)
    }

    /// Gives the number of arguments, as CUDA's does.
    fn print(&mut self, format: u64) -> Checked<u64> {
        if format == 0 {
            return Ok(u32::MAX.into());
        }
        let format = self.string(format, u64::MAX)?;
        let mut rest = &format[..];
        while !rest.is_empty() && self.context.steps <= self.context.launch.step_limit {
            let piece = match rest.split_off_first() {
                Some(b'%') => self.field(&mut rest)?,
                byte => byte.copied().into_iter().collect(),
            };
            self.context.steps += piece.len() as u64;
            // Like the driver, go on if nobody listens.
            _ = self.context.output.write_all(&piece);
        }
        Ok(self.count)
    }

    /// A width or a precision: digits, or a star for the next argument.
    fn amount(&mut self, text: &mut &[u8]) -> Checked<i64> {
        let amount = match take(text, b"*0123456789") {
            "" => Some(0),
            "*" => Some((self.argument(4)? as i32).into()),
            digits => digits.parse::<i64>().ok(),
        };
        match amount {
            Some(amount) if amount.unsigned_abs() <= WIDEST_FIELD => Ok(amount),
            _ => bad_format(&format!("has a width or a precision that is no number up to {WIDEST_FIELD}")),
        }
    }

    /// Takes what follows a percent sign.
    fn field(&mut self, text: &mut &[u8]) -> Checked<Vec<u8>> {
        let (flags, width) = (take(text, b"-+ #0"), self.amount(text)?);
        let precision = if take(text, b".") == "." { u64::try_from(self.amount(text)?).ok() } else { None };
        let (is_left, width) = (flags.contains('-') || width < 0, width.unsigned_abs() as usize);
        let pointer = self.context.pointer_bytes;
        let size = match take(text, b"hlzjt") {
            "hh" => 1,
            "h" => 2,
            "" => 4,
            "ll" | "j" => 8,
            _ => pointer,
        };
        let padded = |bytes: Vec<u8>| {
            let padding = vec![b' '; width.saturating_sub(bytes.len())];
            Ok(if is_left { [bytes, padding] } else { [padding, bytes] }.concat())
        };
        let (letter, unused) = (text.split_off_first().copied().unwrap_or_default(), 64 - 8 * size);
        let value = match letter {
            b'%' => return Ok(vec![b'%']),
            b'c' => return padded(vec![self.argument(4)? as u8]),
            b'p' => return padded(format!("{:#x}", self.argument(pointer)?).into_bytes()),
            b's' => {
                return match self.argument(pointer)? {
                    0 => padded(b"(null)".to_vec()),
                    start => padded(self.string(start, precision.unwrap_or(u64::MAX))?),
                };
            }
            b'd' | b'i' => Arg::SInt((self.argument(size.max(4))? << unused) as i64 >> unused, 64),
            b'u' | b'o' | b'x' | b'X' => Arg::UInt(self.argument(size.max(4))? << unused >> unused),
            _ if b"aAeEfFgG".contains(&letter) => Arg::Float(f64::from_bits(self.argument(8)?)),
            _ => return bad_format("has a conversion that CUDA does not know"),
        };
        let (left, precision) = (if is_left { "-" } else { "" }, precision.map(|digits| format!(".{digits}")));
        let width = if width > 0 { width.to_string() } else { String::new() };
        let spec = format!("%{flags}{left}{width}{}{}", precision.unwrap_or_default(), char::from(letter));
        let mut number = String::new();
        match fish_printf::sprintf_locale(&mut number, spec.as_str(), &fish_printf::C_LOCALE, &mut [value]) {
            Ok(_) => Ok(number.into_bytes()),
            Err(_) => bad_format("has flags that do not fit their conversion"),
        }
    }
}
