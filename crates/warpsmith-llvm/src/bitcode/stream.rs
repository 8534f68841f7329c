//! LLVM's bitstream: nested blocks of records, each a code and a list of numbers, which abbreviations compress.
//!
//! A block is decoded whole, into buffers that are used again. The blocks inside it are stepped over, and noted.

use warpsmith_ir::{Error, Loc, Result, bail, ensure};

use super::bits::{Abbreviation, Bits, Block, Field, Tail};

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

/// The contents of a block.
#[derive(Default)]
pub struct Records {
    /// Each record's place, and where it ends in `numbers`.
    ends: Vec<(Loc, usize)>,
    /// Each record's code and then its operands. What lies behind the last is room for more.
    numbers: Vec<u64>,
    blocks: Vec<Block>,
    /// Those that the block defines, each with the number of records before it.
    abbreviations: Vec<(usize, Abbreviation)>,
    fields: Vec<Field>,
}

/// The `count` numbers from `*used` on, which it moves behind them.
#[inline(always)]
fn room<'n>(numbers: &'n mut Vec<u64>, used: &mut usize, count: usize) -> &'n mut [u64] {
    const AHEAD: usize = 128;
    let start = std::mem::replace(used, *used + count);
    if numbers.len() < *used {
        numbers.resize(*used + AHEAD, 0);
    }
    &mut numbers[start..*used]
}

impl Records {
    /// Makes room for what so many bytes usually hold, unless that is much.
    fn reset(&mut self, bytes: usize) {
        let bytes = bytes.clamp(1 << 9, 1 << 16);
        let (records, numbers) = (bytes / 4, bytes + bytes / 2);
        // A new buffer is cheaper than one that grows and is copied.
        if self.ends.capacity() < records {
            self.ends = Vec::with_capacity(records);
        }
        if self.numbers.capacity() < numbers {
            self.numbers = Vec::with_capacity(numbers);
        }
        self.ends.clear();
        self.blocks.clear();
        self.abbreviations.clear();
        self.fields.clear();
    }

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

/// The same as a string, in which what is not UTF-8 is replaced.
pub fn letters(operands: &[u64]) -> String {
    String::from_utf8(text(operands)).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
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
    /// In the order of the kinds of block that they are for.
    shared: Vec<(usize, Abbreviation)>,
    shared_fields: Vec<Field>,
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
            bits = Bits::new(bytes);
            bits.position = 8 * offset;
        }
        bits.position += 32;
        let mut blocks = Vec::new();
        while bits.fixed(2) == ENTER_BLOCK {
            blocks.push(bits.block(8 * bytes.len() as u64)?);
        }
        Ok((Self { bytes, shared: Vec::new(), shared_fields: Vec::new() }, blocks))
    }

    /// The bytes that a record's next two operands stand for.
    pub fn blob(&self, record: &mut Record) -> Result<&'t [u8]> {
        slice(self.bytes, record.take()?).ok_or_else(|| Error::new(record.loc, "a record's bytes lie outside the file"))
    }

    /// Takes in the abbreviations that a module defines for the blocks in it. `info` is a buffer.
    pub fn learn_abbreviations(&mut self, module: &Records, info: &mut Records) -> Result<()> {
        let Some(block) = module.blocks(BLOCK_INFO).last() else { return Ok(()) };
        info.abbreviations.reserve(32);
        self.read(block, info)?;
        let mut shared = std::mem::take(&mut info.abbreviations);
        let (mut records, mut seen, mut target) = (info.iter(), 0, None);
        for (position, _) in &mut shared {
            let earlier = records.by_ref().take(*position - std::mem::replace(&mut seen, *position));
            target = earlier.filter(|it| it.code == SET_BLOCK_ID).last().map(|mut it| it.next_or_zero()).or(target);
            let Some(target) = target else { bail!(block.extent().start, "an abbreviation is for no block") };
            *position = target as u32 as usize;
        }
        drop(records);
        shared.sort_by_key(|&(target, _)| target);
        (self.shared, self.shared_fields) = (shared, std::mem::take(&mut info.fields));
        Ok(())
    }

    /// Of the module's block, nearly all of which is other blocks.
    pub fn module_records(&self, block: Block) -> Result<Records> {
        let mut records = Records::default();
        records.reset(block.bytes() / 16);
        self.decode(block, &mut records).map(|()| records)
    }

    /// Replaces the contents of `records`.
    pub fn read(&self, block: Block, records: &mut Records) -> Result<()> {
        records.reset(block.bytes());
        self.decode(block, records)
    }

    fn shared_by(&self, id: usize) -> &[(usize, Abbreviation)] {
        let from_here = &self.shared[self.shared.partition_point(|&(other, _)| other < id)..];
        &from_here[..from_here.partition_point(|&(other, _)| other == id)]
    }

    #[inline(never)]
    fn decode(&self, block: Block, records: &mut Records) -> Result<()> {
        let (mut bits, end) = (Bits::within(self.bytes, block), block.end);
        let shared = self.shared_by(block.id as usize);
        let Records { ends, numbers, blocks, abbreviations: own, fields } = records;
        let (mut loc, last, mut used) = (Loc(0), block.extent().end.0.saturating_sub(1), 0);
        loop {
            // A record may be shorter than a byte, and each needs a place of its own to have a source line.
            loc = Loc(((bits.position / 8) as u32).max(loc.0 + 1).min(last));
            ensure!(bits.position < end, loc, "a block has no end");
            match bits.fixed(block.width) {
                END_BLOCK => return Ok(()),
                ENTER_BLOCK => blocks.push(bits.aside(|bits| bits.block(end))?),
                DEFINE_ABBREVIATION => own.push((ends.len(), bits.aside(|bits| bits.abbreviation(end, fields))?)),
                UNABBREVIATED => {
                    let (code, length) = (bits.variable(6), bits.length(6, end)? as usize);
                    let record = room(numbers, &mut used, 1 + length);
                    record[0] = code;
                    bits.unabbreviated(&mut record[1..]);
                    ends.push((loc, used));
                }
                number => {
                    let index = (number - UNABBREVIATED - 1) as usize;
                    let (fields, tail) = match shared.get(index) {
                        Some((_, it)) => (&self.shared_fields[it.fields.clone()], &it.tail),
                        None if let Some((_, it)) = own.get(index - shared.len()) => {
                            (&fields[it.fields.clone()], &it.tail)
                        }
                        None => bail!(loc, "abbreviation {number} is not defined"),
                    };
                    let start = used;
                    abbreviated(&mut bits, fields, tail, end, numbers, &mut used)?;
                    // Literals take no bits, so a few bytes could stand for any number of them.
                    let is_plausible = used > start && used as u64 <= 2 * (end - block.start);
                    ensure!(is_plausible, loc, "an abbreviated record has no code, or more operands than bits");
                    ends.push((loc, used));
                }
            }
        }
    }
}

#[inline(always)]
fn abbreviated(
    bits: &mut Bits,
    fields: &[Field],
    tail: &Tail,
    end: u64,
    numbers: &mut Vec<u64>,
    used: &mut usize,
) -> Result<()> {
    for (number, field) in room(numbers, used, fields.len()).iter_mut().zip(fields) {
        *number = bits.field(field);
    }
    match *tail {
        Tail::None => {}
        Tail::Array(field) => {
            let items = room(numbers, used, bits.length(6, end)? as usize);
            bits.aside(|bits| bits.array(field, items));
        }
        Tail::Blob => {
            let length = bits.length(6, end)?;
            bits.align();
            room(numbers, used, 2).copy_from_slice(&[bits.position / 8, length]);
            bits.position += 8 * length;
            bits.align();
        }
    }
    Ok(())
}

pub fn slice(bytes: &[u8], [offset, length]: [u64; 2]) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}
