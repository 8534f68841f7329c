//! Takes numbers, the headers of blocks and abbreviations from a stream of bits.

use std::ops::Range;

use warpsmith_ir::{Loc, Result, bail, ensure};

/// Of all the abbreviations in a block.
const USUAL_FIELDS: usize = 128;

/// Beyond the end come zeros, so that only a whole record needs checking.
#[derive(Clone, Copy)]
pub struct Bits<'t> {
    bytes: &'t [u8],
    pub position: u64,
}

impl<'t> Bits<'t> {
    pub fn new(bytes: &'t [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At the start of a block's contents.
    pub fn within(bytes: &'t [u8], block: Block) -> Self {
        Self { bytes, position: block.start }
    }

    #[inline(always)]
    fn loc(&self) -> Loc {
        Loc((self.position / 8).min(self.bytes.len() as u64) as u32)
    }

    /// At least 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = (self.position / 8) as usize;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += u64::from(width);
        value
    }

    /// Chunks of `width` bits, the lowest first. The top bit of each says whether another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), 0u32);
        while chunk >= more {
            (chunk, shift) = (self.fixed(width), shift.saturating_add(width - 1));
            value |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        value
    }

    /// Most of any module is such lists, and nearly all their numbers have one chunk or two.
    #[inline(always)]
    pub fn unabbreviated(&mut self, numbers: &mut [u64]) {
        const EACH: u64 = 0x001_001_001_001;
        // So many of two chunks fit in what one look gives.
        let (fours, rest) = numbers.as_chunks_mut::<4>();
        for four in fours {
            let word = self.peek();
            // Letters all have two.
            if word & (EACH * 0x820) == EACH * 0x20 {
                let joined = word & (EACH * 0x1f) | word >> 1 & (EACH * 0x3e0);
                *four = [0, 12, 24, 36].map(|shift| joined >> shift & 0x3ff);
                self.position += 48;
            } else {
                self.few_unabbreviated(word, four);
            }
        }
        if !rest.is_empty() {
            self.few_unabbreviated(self.peek(), rest);
        }
    }

    #[inline(always)]
    fn few_unabbreviated(&mut self, mut word: u64, numbers: &mut [u64]) {
        for number in numbers {
            (*number, self.position, word) = match (word & 0x20, word & 0x800) {
                (0, _) => (word & 0x1f, self.position + 6, word >> 6),
                (_, 0) => (word & 0x1f | word >> 1 & 0x3e0, self.position + 12, word >> 12),
                _ => (self.variable(6), self.position, self.peek()),
            };
        }
    }

    #[inline(always)]
    pub fn array(&mut self, field: Field, numbers: &mut [u64]) {
        match field.encoding {
            Encoding::Variable if field.width == 6 => self.unabbreviated(numbers),
            Encoding::Letter => numbers.iter_mut().for_each(|number| *number = self.letter()),
            _ => numbers.iter_mut().for_each(|number| *number = self.field(&field)),
        }
    }

    /// Reads something long or rare out of line, through a copy. The position then stays in a register on both sides.
    #[inline(always)]
    pub fn aside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        #[inline(never)]
        fn apart<'t, T>(bytes: &'t [u8], position: u64, read: impl FnOnce(&mut Bits<'t>) -> T) -> (T, u64) {
            let mut bits = Bits { bytes, position };
            (read(&mut bits), bits.position)
        }
        let (result, position) = apart(self.bytes, self.position, read);
        self.position = position;
        result
    }

    #[inline(always)]
    pub fn field(&mut self, field: &Field) -> u64 {
        let chunk = self.peek() & u64::from(field.mask);
        if chunk < field.whole_below {
            self.position += u64::from(field.width);
            return chunk | field.literal;
        }
        if let Encoding::Letter = field.encoding { self.letter() } else { self.variable(field.width.into()) }
    }

    #[inline(always)]
    fn letter(&mut self) -> u64 {
        const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        LETTERS[self.fixed(6) as usize].into()
    }

    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// The length of a list, whose items take at least a bit each.
    #[inline(always)]
    pub fn length(&mut self, width: u32, end: u64) -> Result<u64> {
        let length = self.variable(width);
        ensure!(length <= end.saturating_sub(self.position), self.loc(), "a list runs past the end of its block");
        Ok(length)
    }

    /// What follows [`ENTER_BLOCK`]. Leaves the position behind the block.
    #[inline(always)]
    pub fn block(&mut self, outer_end: u64) -> Result<Block> {
        let (loc, id, width) = (self.loc(), self.variable(8) as u32, self.variable(4));
        self.align();
        let length = 32 * self.fixed(32);
        let start = self.position;
        self.position += length;
        ensure!(self.position <= outer_end, loc, "a block runs past the end of the bitcode: the file may be cut short");
        ensure!((2..=32).contains(&width), loc, "a block's codes are {width} bits wide");
        Ok(Block { id, width: width as u32, start, end: self.position })
    }

    /// Adds its fields to `fields`.
    #[inline(always)]
    pub fn abbreviation(&mut self, end: u64, fields: &mut Vec<Field>) -> Result<Abbreviation> {
        let (loc, count) = (self.loc(), self.length(5, end)?);
        if fields.is_empty() {
            fields.reserve(USUAL_FIELDS);
        }
        let (first, mut tail, mut is_array) = (fields.len(), Tail::None, false);
        for left in (0..count).rev() {
            let word = self.peek();
            let encoding = (word & 1 == 0).then_some(word >> 1 & 7);
            self.position += if encoding.is_some() { 4 } else { 1 };
            let field = match (encoding, left) {
                (None, _) => Field::literal(self.variable(8)),
                (Some(kind @ (1 | 2)), _) => match (kind, self.variable(5)) {
                    (_, 0) => Field::literal(0),
                    (1, width @ ..=32) => Field::new(Encoding::Fixed, width as u8),
                    (2, width @ 2..=32) => Field::new(Encoding::Variable, width as u8),
                    (_, width) => bail!(loc, "an abbreviation has a field of {width} bits"),
                },
                (Some(4), _) => Field::new(Encoding::Letter, 6),
                (Some(3), 1) | (Some(5), 0) if !is_array => {
                    (is_array, tail) = (left == 1, Tail::Blob);
                    continue;
                }
                _ => bail!(loc, "an abbreviation is malformed"),
            };
            if is_array { tail = Tail::Array(field) } else { fields.push(field) }
        }
        Ok(Abbreviation { fields: first..fields.len(), tail })
    }
}

#[cold]
#[inline(never)]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
enum Encoding {
    Fixed,
    Variable,
    Letter,
}

/// Every kind has one form, so that reading the usual field takes no branch on its kind.
#[derive(Clone, Copy)]
pub struct Field {
    encoding: Encoding,
    /// Of a chunk. A literal is fixed, and has no bits.
    width: u8,
    mask: u32,
    /// A first chunk below this is the number itself.
    whole_below: u64,
    literal: u64,
}

impl Field {
    fn new(encoding: Encoding, width: u8) -> Self {
        let whole_below = match encoding {
            Encoding::Fixed => 1 << width,
            Encoding::Variable => 1 << (width - 1),
            Encoding::Letter => 0,
        };
        Self { encoding, width, mask: ((1u64 << width) - 1) as u32, whole_below, literal: 0 }
    }

    fn literal(literal: u64) -> Self {
        Self { literal, ..Self::new(Encoding::Fixed, 0) }
    }
}

#[derive(Clone, Copy)]
pub enum Tail {
    None,
    Array(Field),
    /// Bytes, which become two operands: their offset in the input and their number.
    Blob,
}

pub struct Abbreviation {
    pub fields: Range<usize>,
    pub tail: Tail,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub id: u32,
    /// Of the number that starts each entry.
    pub width: u32,
    pub start: u64,
    pub end: u64,
}

impl Block {
    pub fn bytes(&self) -> usize {
        ((self.end - self.start) / 8) as usize
    }

    pub fn extent(&self) -> Range<Loc> {
        Loc((self.start / 8) as u32)..Loc((self.end / 8) as u32)
    }
}
