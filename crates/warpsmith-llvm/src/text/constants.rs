//! Operands: names, literals and constant expressions, and the initialisers of variables.

use smallvec::SmallVec;
use warpsmith_ir::{Flags, Initializer, Op, Result, Type};

use super::Parser;
use super::floats::{hex, literal_length};
use crate::lower::{Operand, binary_op_named, cast_named};
use crate::types::{Shape, Ty};

impl Parser<'_, '_> {
    #[inline(never)]
    pub(super) fn typed_operand(&mut self) -> Result<Operand> {
        let ty = self.inlined_type()?;
        if self.cursor.peek() == b'%' { self.local(ty) } else { self.literal(ty) }
    }

    #[inline(never)]
    pub(super) fn operand(&mut self, ty: Ty) -> Result<Operand> {
        if self.cursor.peek() == b'%' { self.local(ty) } else { self.literal(ty) }
    }

    /// Any constant, but most are plain numbers.
    #[inline(never)]
    fn literal(&mut self, ty: Ty) -> Result<Operand> {
        let (scalar, bits) = match (self.cursor.peek(), ty) {
            (b'0'..=b'9' | b'-', Ty::Scalar(int @ Type::Int(_))) => (int, self.integer_literal()? as u128),
            (_, Ty::Scalar(float)) if float.is_float() && self.is_at_number() => (float, self.float_literal(float)?),
            _ => return self.constant(ty),
        };
        Ok(self.ir.constant(scalar, bits))
    }

    #[inline(never)]
    pub(super) fn constant(&mut self, ty: Ty) -> Result<Operand> {
        // So that an error points at the constant, and not at its instruction.
        let instruction = std::mem::replace(&mut self.ir.b.loc, self.cursor.loc());
        let constant = self.nested(|this| this.constant_of_any_type(ty))?;
        self.ir.expect_type(constant, ty)?;
        self.ir.b.loc = instruction;
        Ok(constant)
    }

    fn constant_of_any_type(&mut self, ty: Ty) -> Result<Operand> {
        match (self.cursor.peek(), ty) {
            (_, Ty::Void | Ty::Unsupported(_)) => self.ir.undef(ty),
            _ if self.ir.types.wide_bits(ty).is_some() && self.is_at_number() => self.wide_literal(ty),
            (b'@', _) => self.global(ty),
            (b'<' | b'[' | b'{', _) => {
                let mut members = SmallVec::<[Operand; 8]>::new();
                self.members(ty, |this| this.typed_operand().map(|member| members.push(member)))?;
                self.ir.compose(ty, &members)
            }
            (b'c', _) if self.cursor.peek_at(1) == b'"' => {
                let bytes = self.byte_string(ty)?;
                let members: Vec<Operand> = bytes.iter().map(|&byte| self.ir.constant(Type::I8, byte.into())).collect();
                self.ir.compose(ty, &members)
            }
            _ => self.keyword_constant(ty),
        }
    }

    fn is_at_number(&self) -> bool {
        matches!(self.cursor.rest(), [b'0'..=b'9' | b'+' | b'-', ..] | [b'f' | b'u' | b's', b'0', b'x', ..])
    }

    fn keyword_constant(&mut self, ty: Ty) -> Result<Operand> {
        let start = self.cursor;
        match (self.cursor.word(), ty) {
            (b"undef" | b"poison", _) => self.ir.undef(ty),
            (b"zeroinitializer", _) | (b"none", Ty::Aggregate(_)) | (b"null", Ty::Scalar(Type::Ptr { .. })) => {
                self.ir.zero(ty)
            }
            (b"true", _) => Ok(self.ir.constant(Type::I1, 1)),
            (b"false", _) => Ok(self.ir.constant(Type::I1, 0)),
            (b"splat", _) => {
                self.cursor.expect(b'(')?;
                let member = self.typed_operand()?;
                self.cursor.expect(b')')?;
                self.ir.splat(ty, member)
            }
            ([sign @ (b'u' | b's'), b'0', b'x', digits @ ..], Ty::Scalar(int @ Type::Int(_)))
                if let Some(bits) = hex(digits) =>
            {
                let written = Type::int((u128::BITS - bits.leading_zeros()).max(1));
                Ok(self.ir.constant(int, if *sign == b's' { written.signed(bits) as u128 } else { bits }))
            }
            (b"dso_local_equivalent" | b"no_cfi", _) => self.operand(ty),
            (opcode, _) => self
                .constant_expression(opcode)?
                .ok_or_else(|| start.expected(&format!("a value of type `{}`", self.ir.types.name(ty)))),
        }
    }

    /// The bracketed members of a constant of type `ty`.
    fn members(&mut self, ty: Ty, member: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let (open, close): (&[u8], &[u8]) = match ty {
            Ty::Vector(..) => (b"<", b">"),
            Ty::Aggregate(id) => match self.ir.types.shape(id) {
                Shape::Array(..) => (b"[", b"]"),
                Shape::Struct { is_packed: true, .. } => (b"<{", b"}>"),
                _ => (b"{", b"}"),
            },
            _ => return Err(self.cursor.expected(&format!("a value of type `{}`", self.ir.types.name(ty)))),
        };
        open.iter().try_for_each(|&bracket| self.cursor.expect(bracket))?;
        self.list(close[0], member)?;
        close[1..].iter().try_for_each(|&bracket| self.cursor.expect(bracket))
    }

    fn byte_string(&mut self, ty: Ty) -> Result<Vec<u8>> {
        self.cursor.advance(1);
        let bytes = self.cursor.string()?.into_owned();
        self.ir.expect_string(ty, bytes.len()).map(|()| bytes)
    }

    #[inline(always)]
    pub(super) fn integer_literal(&mut self) -> Result<i128> {
        let sign = usize::from(self.cursor.peek() == b'-');
        let magnitude = match self.cursor.digits(sign) {
            (magnitude, length @ 1..) if self.cursor.eat_whole(sign + length) => magnitude.into(),
            _ => self.long_magnitude(sign)? as i128,
        };
        Ok(if sign == 1 { magnitude.wrapping_neg() } else { magnitude })
    }

    #[inline(never)]
    fn long_magnitude(&mut self, sign: usize) -> Result<u128> {
        let magnitude = self.cursor.keyword(|word| str::from_utf8(&word[sign..]).ok()?.parse().ok());
        magnitude.ok_or_else(|| self.cursor.expected("an integer of at most 128 bits"))
    }

    /// An integer of more than 128 bits. Like a narrower one, it wraps around.
    fn wide_literal(&mut self, ty: Ty) -> Result<Operand> {
        let start = self.cursor;
        let (is_negative, radix, digits) = match self.cursor.word() {
            [b'u', b'0', b'x', digits @ ..] => (false, 16, digits),
            [b'-', digits @ ..] => (true, 10, digits),
            digits => (false, 10, digits),
        };
        let mut limbs = vec![0u64; self.ir.layout(ty)?.lanes as usize];
        self.ir.spend(digits.len() * limbs.len() / 16)?;
        for &digit in digits {
            let digit = char::from(digit).to_digit(radix).ok_or_else(|| start.expected("an integer"))?;
            limbs.iter_mut().fold(digit.into(), |carry: u128, limb| {
                let sum = u128::from(*limb) * u128::from(radix) + carry;
                *limb = sum as u64;
                sum >> u64::BITS
            });
        }
        if is_negative {
            limbs.iter_mut().fold(true, |carry, limb| {
                *limb = (!*limb).wrapping_add(carry.into());
                carry && *limb == 0
            });
        }
        self.ir.wide_constant(ty, &limbs)
    }

    /// Steps over a constant whose type has been read.
    pub(super) fn skip_constant(&mut self) -> Result<()> {
        loop {
            match (self.cursor.peek(), self.cursor.peek_at(1)) {
                (b'(' | b'[' | b'{' | b'<', _) => return self.cursor.skip_group(),
                (b'@' | b'%', _) => return self.cursor.name(1).map(drop),
                (b'c', b'"') => {
                    self.cursor.advance(1);
                    return self.cursor.raw_string().map(drop);
                }
                _ if self.is_at_number() => {
                    self.cursor.advance(literal_length(self.cursor.rest()));
                    return Ok(());
                }
                _ => {}
            }
            match self.cursor.word() {
                b"" => return Err(self.cursor.expected("a constant")),
                b"true" | b"false" | b"null" | b"none" | b"undef" | b"poison" | b"zeroinitializer" => return Ok(()),
                b"inrange" => self.cursor.skip_group()?,
                _ => {}
            }
        }
    }

    /// Aggregates are written member by member, as a variable may be far larger than a value.
    pub(super) fn initializer(&mut self, ty: Ty, offset: u64, initializer: &mut Initializer) -> Result<()> {
        self.ir.b.loc = self.cursor.loc();
        if ["zeroinitializer", "undef", "poison"].iter().any(|word| self.cursor.eat_word(word)) {
            return Ok(());
        }
        if self.ir.types.with_members(ty).is_none() {
            let constant = self.operand(ty)?;
            return self.ir.write_constant(initializer, offset, constant);
        }
        if self.cursor.peek() == b'c' {
            let bytes = self.byte_string(ty)?;
            return self.ir.write_bytes(initializer, offset, &bytes);
        }
        let (loc, mut index) = (self.cursor.loc(), 0);
        self.members(ty, |this| {
            this.ir.b.loc = this.cursor.loc();
            let (field, written) = (this.ir.member(ty, &[index])?, this.ty()?);
            if written != field.ty {
                return Err(this.ir.wrong_type(field.ty, written));
            }
            index += 1;
            this.nested(|this| this.initializer(field.ty, offset + field.offset, initializer))
        })?;
        self.ir.b.loc = loc;
        self.ir.expect_members(ty, index)
    }

    /// `None` if `opcode` starts no constant expression.
    pub(super) fn constant_expression(&mut self, opcode: &[u8]) -> Result<Option<Operand>> {
        let flags = self.flags();
        let comparison = self.comparison(opcode)?;
        if self.cursor.eat_word("inrange") {
            self.cursor.skip_group()?;
        }
        if !self.cursor.eat(b'(') {
            return Ok(None);
        }
        let value = match opcode {
            b"getelementptr" => self.element_pointer(flags)?,
            b"select" => self.select()?,
            _ if let Some(cast) = cast_named(opcode) => self.cast(cast, flags)?,
            b"fneg" => self.typed_operands().and_then(|x| self.ir.float_op::<1>(Op::FNeg, Flags::NONE, x))?,
            _ if let Some(value) = self.lane_instruction(opcode)? => value,
            _ => {
                let x = self.typed_operand()?;
                self.cursor.expect(b',')?;
                let y = self.typed_operand()?;
                match (comparison, binary_op_named(opcode)) {
                    (Some(op), _) => self.ir.compare(op, x, y)?,
                    (_, Some(op)) => self.ir.binary(op, Flags::NONE, [x, y])?,
                    _ => return Ok(None),
                }
            }
        };
        self.cursor.expect(b')').map(|()| Some(value))
    }
}
