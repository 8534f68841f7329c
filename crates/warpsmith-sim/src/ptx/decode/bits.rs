//! Logic, shifts and bit fields.

use super::Decoder;
use crate::arith::integer::{look_up_bits, permute_bytes};
use crate::arith::low_bits;
use crate::ptx::Parsed;
use crate::ptx::types::{B16, B32, B64, BITS, INTEGERS, S32, S64, Type, U32, U64};

const WORD: u64 = low_bits(32);
const NOT_FOUND: u64 = WORD;

/// For each of `prmt`'s modes, the general selectors that the two low bits of its third operand choose from.
const PERMUTATIONS: [(&str, [u64; 4]); 6] = [
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

impl Decoder<'_, '_, '_> {
    pub(super) fn logic(&mut self) -> Parsed {
        let ty = self.ty(&[Type::Pred, B16, B32, B64])?;
        let ones = low_bits(ty.bits());
        match self.opcode {
            "and" => self.operation(ty, [ty; 2], |[a, b]| a & b),
            "or" => self.operation(ty, [ty; 2], |[a, b]| a | b),
            "xor" => self.operation(ty, [ty; 2], |[a, b]| a ^ b),
            _ => self.operation(ty, [ty], move |[a]| a ^ ones),
        }
    }

    pub(super) fn logical_not(&mut self) -> Parsed {
        let ty = self.ty(&BITS)?;
        self.operation(ty, [ty], |[a]| (a == 0).into())
    }

    pub(super) fn truth_table(&mut self) -> Parsed {
        let ty = self.ty(&[B32])?;
        let (result, sources, table) = (self.destination(ty)?, self.sources([ty; 3])?, self.immediate()?);
        self.code().compute(result, sources, move |[a, b, c]| look_up_bits(a, b, c, table) & WORD);
        Ok(())
    }

    /// A count beyond the width shifts everything out.
    pub(super) fn shift(&mut self) -> Parsed {
        let left = self.opcode == "shl";
        let ty = self.type_where(|ty| BITS.contains(&ty) || (!left && INTEGERS.contains(&ty)))?;
        let (int, mask) = (ty.int(), low_bits(ty.bits()));
        if left {
            self.operation(ty, [ty, U32], move |[a, count]| a.unbounded_shl(count as u32) & mask)
        } else if int.signed {
            self.operation(ty, [ty, U32], move |[a, count]| (int.value(a) as i64 >> count.min(63)) as u64 & mask)
        } else {
            self.operation(ty, [ty, U32], |[a, count]| a.unbounded_shr(count as u32))
        }
    }

    /// How a count of more than 31 bits is brought into range.
    fn count_limit(&mut self) -> Parsed<impl Fn(u64) -> u32 + use<>> {
        let mask = self.choice(&[("clamp", WORD), ("wrap", 31)])?;
        Ok(move |count: u64| (count & mask).min(32) as u32)
    }

    pub(super) fn funnel_shift(&mut self) -> Parsed {
        let (left, limit, ty) = (self.choice(&[("l", true), ("r", false)])?, self.count_limit()?, self.ty(&[B32])?);
        self.operation(ty, [ty, ty, U32], move |[low, high, count]| {
            (high << 32 | low) >> if left { 32 - limit(count) } else { limit(count) } & WORD
        })
    }

    pub(super) fn scan_bits(&mut self) -> Parsed {
        let ty = self.ty(&[B32, B64])?;
        let int = ty.int();
        match self.opcode {
            "popc" => self.operation(U32, [ty], |[a]| a.count_ones().into()),
            "clz" => self.operation(U32, [ty], move |[a]| int.leading_zeros(a)),
            _ => self.operation(ty, [ty], move |[a]| int.reverse_bits(a)),
        }
    }

    pub(super) fn find_bit(&mut self) -> Parsed {
        let (from_top, ty) = (self.flag("shiftamt"), self.ty(&[U32, U64, S32, S64])?);
        let int = ty.int();
        self.operation(U32, [ty], move |[a]| {
            int.highest_bit(a).map_or(NOT_FOUND, |bit| if from_top { int.bits - 1 - bit } else { bit }.into())
        })
    }

    pub(super) fn find_nth_bit(&mut self) -> Parsed {
        let ty = self.ty(&[B32])?;
        self.operation(ty, [ty, U32, S32], |[mask, base, offset]| {
            let (offset, is_set) = (offset as i32, |bit: &u64| mask >> bit & 1 != 0);
            let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
            let found = match offset {
                _ if base > 31 => None,
                0 => Some(base).filter(is_set),
                1.. => (base..32).filter(is_set).nth(skipped),
                _ => (0..=base).rev().filter(is_set).nth(skipped),
            };
            found.unwrap_or(NOT_FOUND)
        })
    }

    pub(super) fn bit_field(&mut self) -> Parsed {
        let byte = |operand: u64| u32::from(operand as u8);
        if self.opcode == "bfe" {
            let ty = self.ty(&[U32, U64, S32, S64])?;
            self.operation(ty, [ty, U32, U32], move |[a, start, length]| ty.int().extract(a, byte(start), byte(length)))
        } else {
            let ty = self.ty(&[B32, B64])?;
            self.operation(ty, [ty, ty, U32, U32], move |[field, into, start, length]| {
                ty.int().insert(field, into, byte(start), byte(length))
            })
        }
    }

    pub(super) fn low_field(&mut self) -> Parsed {
        let limit = self.count_limit()?;
        if self.opcode == "bmsk" {
            let ty = self.ty(&[B32])?;
            self.operation(ty, [U32; 2], move |[start, length]| low_bits(limit(length)) << limit(start) & WORD)
        } else {
            let ty = self.ty(&[U32, S32])?;
            self.operation(ty, [ty, U32], move |[a, length]| ty.int().extract(a, 0, limit(length)))
        }
    }

    pub(super) fn permute(&mut self) -> Parsed {
        let (mode, ty) = (self.option(&PERMUTATIONS), self.ty(&[B32])?);
        self.operation(ty, [ty; 3], move |[low, high, selectors]| {
            permute_bytes(low, high, mode.map_or(selectors, |choices| choices[selectors as usize % 4]))
        })
    }
}
