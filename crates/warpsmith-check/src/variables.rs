//! Variables: their names, what the parser knows of them, and their values during a check.

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cursor::{Cursor, Fault};
use crate::numeric::Format;

/// Reads a name, with the `$` of a global variable or the `@` of a pseudo variable.
pub fn name(cursor: &mut Cursor) -> Result<String, Fault> {
    let (mut ahead, start) = (*cursor, cursor.at);
    let sort = [("$", "global "), ("@", "pseudo ")].into_iter().find(|(sigil, _)| ahead.eat(sigil));
    match ahead.peek() {
        None => return Err(ahead.fault(format!("empty {}variable name", sort.map_or("", |(_, sort)| sort)))),
        Some(first) => cursor.require(first.is_ascii_alphabetic() || first == b'_', "invalid variable name")?,
    }
    ahead.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    *cursor = ahead;
    Ok(cursor.since(start).lossy().into_owned())
}

pub fn undefined(name: &str, at: usize) -> Fault {
    Fault::new(at, format!("undefined variable: {name}"))
}

/// The variables that the parser has met so far.
#[derive(Default)]
pub struct Declarations {
    strings: FxHashSet<String>,
    numbers: FxHashMap<String, Number>,
}

struct Number {
    format: Format,
    /// The line of its first definition, unless a use or a flag came before that.
    line: Option<usize>,
}

impl Declarations {
    pub fn define_string(&mut self, name: &str, at: usize) -> Result<(), Fault> {
        if self.numbers.contains_key(name) {
            return Err(Fault::new(at, format!("numeric variable with name '{name}' already exists")));
        }
        self.strings.insert(name.into());
        Ok(())
    }

    /// `text` is what stands before the colon.
    pub fn define_number(&mut self, mut text: Cursor, format: Format, line: Option<usize>) -> Result<String, Fault> {
        let start = *text.skip_blanks();
        let name = name(&mut text)?;
        start.require(!name.starts_with('@'), "definition of pseudo numeric variable unsupported")?;
        if self.strings.contains(&name) {
            return Err(start.fault(format!("string variable with name '{name}' already exists")));
        }
        text.skip_blanks();
        text.require(text.is_empty(), "unexpected characters after numeric variable name")?;
        let known = self.numbers.entry(name.clone()).or_insert(Number { format, line });
        text.require(known.format == format, "format different from previous variable definition")?;
        Ok(name)
    }

    pub fn use_number(&mut self, name: &str, at: usize, line: Option<usize>) -> Result<Format, Fault> {
        let known = self.numbers.entry(name.into()).or_insert(Number { format: Format::default(), line: None });
        if line.is_some() && known.line == line {
            return Err(Fault::new(
                at,
                format!("numeric variable '{name}' defined earlier in the same CHECK directive"),
            ));
        }
        Ok(known.format)
    }
}

#[derive(Clone, Default)]
pub struct Values {
    pub strings: FxHashMap<String, Vec<u8>>,
    pub numbers: FxHashMap<String, BigInt>,
}

impl Values {
    pub fn forget_locals(&mut self) {
        self.strings.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }
}
