//! LLVM's bitstream: nested blocks of records, each a code and a list of numbers, which abbreviations compress.
//!
//! A block is decoded whole, into buffers that are used again. The blocks inside it are stepped over, and noted.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_ir::{Error, Loc, Result, bail, ensure};

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Starts a header that says where in the file the stream is.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

// What the first bits of an entry can say. Higher numbers are abbreviations.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;

/// The block that defines abbreviations for others, and its record that says for which.
const BLOCK_INFO: u32 = 0;
const SET_BLOCK_ID: u32 = 1;

pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(MAGIC) || input.starts_with(WRAPPER_MAGIC)
}

/// Beyond the end come zeros, so that only a whole record needs checking.
#[derive(Clone, Copy)]
pub struct Bits<'t> {
    bytes: &'t [u8],
    position: u64,
}

impl<'t> Bits<'t> {
    pub fn new(bytes: &'t [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn loc(&self) -> Loc {
        Loc((self.position / 8).min(self.bytes.len() as u64) as u32)
    }

    /// At least 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = (self.position / 8) as usize;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => self.bytes.iter().skip(start).rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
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
    #[inline]
    fn unabbreviated(&mut self, numbers: &mut [u64]) {
        let mut bits = *self;
        for number in numbers {
            let word = bits.peek();
            (*number, bits.position) = match (word & 0x20, word & 0x800) {
                (0, _) => (word & 0x1f, bits.position + 6),
                (_, 0) => (word & 0x1f | word >> 1 & 0x3e0, bits.position + 12),
                _ => (bits.variable(6), bits.position),
            };
        }
        *self = bits;
    }

    #[inline(always)]
    fn field(&mut self, field: Field) -> u64 {
        const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Letter => LETTERS[self.fixed(6) as usize].into(),
        }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// The length of a list, whose items take at least a bit each.
    #[inline(always)]
    fn length(&mut self, width: u32, end: u64) -> Result<u64> {
        let length = self.variable(width);
        ensure!(length <= end.saturating_sub(self.position), self.loc(), "a list runs past the end of its block");
        Ok(length)
    }

    /// What follows [`ENTER_BLOCK`]. Leaves the position behind the block.
    fn block(&mut self, outer_end: u64) -> Result<Block> {
        let (loc, id, width) = (self.loc(), self.variable(8) as u32, self.variable(4));
        self.align();
        let length = 32 * self.fixed(32);
        let start = self.position;
        self.position += length;
        ensure!(self.position <= outer_end, loc, "a block runs past the end of the bitcode: the file may be cut short");
        ensure!((2..=32).contains(&width), loc, "a block's codes are {width} bits wide");
        Ok(Block { id, width: width as u32, start, end: self.position })
    }

    fn abbreviation(&mut self, end: u64) -> Result<Abbreviation> {
        let (loc, count) = (self.loc(), self.length(5, end)?);
        let (mut fields, mut tail, mut is_array) = (SmallVec::new(), Tail::None, false);
        for left in (0..count).rev() {
            let encoding = if self.fixed(1) == 1 { None } else { Some(self.fixed(3)) };
            let field = match (encoding, left) {
                (None, _) => Field::Literal(self.variable(8)),
                (Some(kind @ (1 | 2)), _) => match (kind, self.variable(5)) {
                    (_, 0) => Field::Literal(0),
                    (1, width @ ..=32) => Field::Fixed(width as u32),
                    (2, width @ 2..=32) => Field::Variable(width as u32),
                    (_, width) => bail!(loc, "an abbreviation has a field of {width} bits"),
                },
                (Some(4), _) => Field::Letter,
                (Some(3), 1) | (Some(5), 0) if !is_array => {
                    (is_array, tail) = (left == 1, Tail::Blob);
                    continue;
                }
                _ => bail!(loc, "an abbreviation is malformed"),
            };
            if is_array { tail = Tail::Array(field) } else { fields.push(field) }
        }
        Ok(Abbreviation { fields, tail })
    }
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Letter,
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Field),
    /// Bytes, which become two operands: their offset in the input and their number.
    Blob,
}

struct Abbreviation {
    fields: SmallVec<[Field; 8]>,
    tail: Tail,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub id: u32,
    /// Of the number that starts each entry.
    width: u32,
    start: u64,
    end: u64,
}

impl Block {
    pub fn extent(&self) -> Range<Loc> {
        Loc((self.start / 8) as u32)..Loc((self.end / 8) as u32)
    }
}

/// The contents of a block.
#[derive(Default)]
pub struct Records {
    /// Each record's place, and where it ends in `numbers`.
    ends: Vec<(Loc, usize)>,
    /// Each record's code and then its operands.
    numbers: Vec<u64>,
    pub blocks: Vec<Block>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> + Clone {
        self.ends.iter().scan(0, |start, &(loc, end)| {
            let (code, operands) = self.numbers[std::mem::replace(start, end)..end].split_first()?;
            Some(Record { code: u32::try_from(*code).unwrap_or(u32::MAX), loc, operands })
        })
    }

    pub fn blocks(&self, id: u32) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(move |block| block.id == id)
    }
}

/// A record, and those of its operands that are not taken yet.
#[derive(Clone, Copy)]
pub struct Record<'r> {
    pub code: u32,
    pub loc: Loc,
    pub operands: &'r [u64],
}

impl<'r> Record<'r> {
    #[cold]
    pub fn too_short(&self) -> Error {
        Error::new(self.loc, format!("a record with the code {} has too few operands", self.code))
    }

    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.operands.split_off_first().copied().ok_or_else(|| self.too_short())
    }

    /// An operand that a writer may leave out, if it is zero or the writer is old.
    #[inline]
    pub fn next_or_zero(&mut self) -> u64 {
        self.operands.split_off_first().copied().unwrap_or(0)
    }

    #[inline]
    pub fn take<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (taken, rest) = self.operands.split_first_chunk().ok_or_else(|| self.too_short())?;
        self.operands = rest;
        Ok(*taken)
    }

    pub fn take_many(&mut self, count: u64) -> Result<&'r [u64]> {
        self.operands.split_off(..usize::try_from(count).unwrap_or(usize::MAX)).ok_or_else(|| self.too_short())
    }
}

/// Operands that are characters.
pub fn text(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&letter| letter as u8).collect()
}

/// A number whose sign is in its lowest bit.
#[inline]
pub fn signed(operand: u64) -> i64 {
    match (operand >> 1, operand & 1) {
        (0, 1) => i64::MIN,
        (magnitude, 1) => -(magnitude as i64),
        (magnitude, _) => magnitude as i64,
    }
}

pub struct Stream<'t> {
    bytes: &'t [u8],
    /// By the kind of block that they are for.
    shared: FxHashMap<u32, Vec<Abbreviation>>,
}

impl<'t> Stream<'t> {
    /// Also gives the outermost blocks.
    pub fn open(mut bytes: &'t [u8]) -> Result<(Self, Vec<Block>)> {
        let mut bits = Bits::new(bytes);
        if bytes.starts_with(WRAPPER_MAGIC) {
            let [_, _, offset, size] = [0; 4].map(|_| bits.fixed(32));
            let is_inside = offset.is_multiple_of(4) && offset + size <= bytes.len() as u64;
            ensure!(is_inside && bytes[offset as usize..].starts_with(MAGIC), Loc(0), "the wrapper holds no bitcode");
            bytes = &bytes[..(offset + size) as usize];
            bits = Bits { bytes, position: 8 * offset };
        }
        bits.position += 32;
        let mut blocks = Vec::new();
        while bits.fixed(2) == ENTER_BLOCK {
            blocks.push(bits.block(8 * bytes.len() as u64)?);
        }
        Ok((Self { bytes, shared: FxHashMap::default() }, blocks))
    }

    /// The bytes that a record's next two operands stand for.
    pub fn blob(&self, record: &mut Record) -> Result<&'t [u8]> {
        slice(self.bytes, record.take()?).ok_or_else(|| Error::new(record.loc, "a record's bytes lie outside the file"))
    }

    /// Takes in the abbreviations that a module defines for the blocks in it.
    pub fn learn_abbreviations(&mut self, module: &Records) -> Result<()> {
        for block in module.blocks(BLOCK_INFO) {
            let mut records = Records::default();
            let defined = self.decode(block, &mut records)?;
            let (mut records, mut seen, mut target) = (records.iter(), 0, None);
            for (position, abbreviation) in defined {
                let earlier = records.by_ref().take(position - std::mem::replace(&mut seen, position));
                target = earlier.filter(|it| it.code == SET_BLOCK_ID).last().map(|mut it| it.next_or_zero()).or(target);
                let Some(target) = target else { bail!(block.extent().start, "an abbreviation is for no block") };
                self.shared.entry(target as u32).or_default().push(abbreviation);
            }
        }
        Ok(())
    }

    pub fn records(&self, block: Block) -> Result<Records> {
        let mut records = Records::default();
        self.read(block, &mut records).map(|()| records)
    }

    /// Replaces the contents of `records`.
    pub fn read(&self, block: Block, records: &mut Records) -> Result<()> {
        records.ends.clear();
        records.numbers.clear();
        records.blocks.clear();
        // Room for what is usual, unless that is much.
        let bytes = ((block.end - block.start) / 8).min(1 << 16) as usize;
        records.ends.reserve(bytes / 4);
        records.numbers.reserve(bytes + bytes / 2);
        self.decode(block, records).map(drop)
    }

    /// Gives the abbreviations that the block defines, each with the number of records before it.
    fn decode(&self, block: Block, records: &mut Records) -> Result<Vec<(usize, Abbreviation)>> {
        let (mut bits, end) = (Bits { bytes: self.bytes, position: block.start }, block.end);
        let (shared, mut own) = (self.shared.get(&block.id).map_or(&[][..], |it| it), Vec::new());
        let (mut loc, last) = (Loc(0), block.extent().end.0.saturating_sub(1));
        loop {
            // A record may be shorter than a byte, and each needs a place of its own to have a source line.
            loc = Loc(((bits.position / 8) as u32).max(loc.0 + 1).min(last));
            ensure!(bits.position < end, loc, "a block has no end");
            let numbers = &mut records.numbers;
            match bits.fixed(block.width) {
                END_BLOCK => return Ok(own),
                ENTER_BLOCK => records.blocks.push(bits.block(end)?),
                DEFINE_ABBREVIATION => own.push((records.ends.len(), bits.abbreviation(end)?)),
                UNABBREVIATED => {
                    numbers.push(bits.variable(6));
                    let (start, length) = (numbers.len(), bits.length(6, end)? as usize);
                    numbers.resize(start + length, 0);
                    bits.unabbreviated(&mut numbers[start..]);
                    records.ends.push((loc, numbers.len()));
                }
                number => {
                    let index = (number - UNABBREVIATED - 1) as usize;
                    let known = shared.get(index).or_else(|| own.get(index - shared.len()).map(|(_, it)| it));
                    let Some(abbreviation) = known else { bail!(loc, "abbreviation {number} is not defined") };
                    let start = numbers.len();
                    abbreviated(&mut bits, abbreviation, end, numbers)?;
                    // Literals take no bits, so a few bytes could stand for any number of them.
                    let is_plausible = numbers.len() > start && numbers.len() as u64 <= 2 * (end - block.start);
                    ensure!(is_plausible, loc, "an abbreviated record has no code, or more operands than bits");
                    records.ends.push((loc, numbers.len()));
                }
            }
        }
    }
}

#[inline(always)]
fn abbreviated(bits: &mut Bits, abbreviation: &Abbreviation, end: u64, numbers: &mut Vec<u64>) -> Result<()> {
    abbreviation.fields.iter().for_each(|&field| numbers.push(bits.field(field)));
    match abbreviation.tail {
        Tail::None => {}
        Tail::Array(field) => {
            let length = bits.length(6, end)? as usize;
            numbers.reserve(length);
            (0..length).for_each(|_| numbers.push(bits.field(field)));
        }
        Tail::Blob => {
            let length = bits.length(6, end)?;
            bits.align();
            numbers.extend([bits.position / 8, length]);
            bits.position += 8 * length;
            bits.align();
        }
    }
    Ok(())
}

pub fn slice(bytes: &[u8], [offset, length]: [u64; 2]) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}
