//! The syntax of instructions, other than calls and those that touch memory.

use smallvec::SmallVec;
use warpsmith_ir::{Block, Error, Flags, IntCond, Op, Result, Sign};

use super::Parser;
use super::cursor::Cursor;
use crate::lower::{Cast, Operand, binary_op_named, cast_named, float_cond_named};
use crate::types::Ty;

#[inline(always)]
fn eat_flag(cursor: &mut Cursor) -> Option<Flags> {
    Some(match cursor.peek() {
        b'a' if cursor.eat_word("arcp") => Flags::ARCP,
        b'a' if cursor.eat_word("afn") => Flags::AFN,
        b'c' if cursor.eat_word("contract") => Flags::CONTRACT,
        b'd' if cursor.eat_word("disjoint") => Flags::DISJOINT,
        b'e' if cursor.eat_word("exact") => Flags::EXACT,
        b'f' if cursor.eat_word("fast") => Flags::FAST,
        b'i' if cursor.eat_word("inbounds") => Flags::NSW,
        b'n' if cursor.eat_word("nuw") => Flags::NUW,
        b'n' if cursor.eat_word("nsw") || cursor.eat_word("nusw") => Flags::NSW,
        b'n' if cursor.eat_word("nneg") => Flags::NNEG,
        b'n' if cursor.eat_word("nnan") => Flags::NNAN,
        b'n' if cursor.eat_word("ninf") => Flags::NINF,
        b'n' if cursor.eat_word("nsz") => Flags::NSZ,
        b'r' if cursor.eat_word("reassoc") => Flags::REASSOC,
        b's' if cursor.eat_word("samesign") => Flags::NONE,
        _ => return None,
    })
}

fn int_cond_named(word: &[u8]) -> Option<IntCond> {
    let sign = if word.starts_with(b"s") { Sign::Signed } else { Sign::Unsigned };
    Some(match word {
        b"eq" => IntCond::Eq,
        b"ne" => IntCond::Ne,
        b"slt" | b"ult" => IntCond::Lt(sign),
        b"sle" | b"ule" => IntCond::Le(sign),
        b"sgt" | b"ugt" => IntCond::Gt(sign),
        b"sge" | b"uge" => IntCond::Ge(sign),
        _ => return None,
    })
}

/// The error for a word at `start` that begins no instruction.
pub(super) fn unknown(start: Cursor, opcode: &[u8]) -> Error {
    match opcode {
        b"invoke" | b"landingpad" | b"resume" | b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad"
        | b"cleanupret" | b"indirectbr" | b"callbr" => {
            start.error(format!("`{}` is not supported", opcode.escape_ascii()))
        }
        _ => start.expected("an instruction"),
    }
}

impl Parser<'_, '_> {
    #[inline(always)]
    pub(super) fn flags(&mut self) -> Flags {
        if self.cursor.may_be_at_keyword() { self.flag_list() } else { Flags::NONE }
    }

    #[inline(never)]
    fn flag_list(&mut self) -> Flags {
        std::iter::from_fn(|| eat_flag(&mut self.cursor)).collect()
    }

    /// The instruction after `opcode`, or `None` if that is a terminator or no opcode.
    pub(super) fn instruction(&mut self, opcode: &[u8]) -> Result<Option<Operand>> {
        Ok(Some(match opcode {
            b"fneg" => {
                let (flags, operands) = (self.flags(), self.typed_operands()?);
                self.ir.float_op::<1>(Op::FNeg, flags, operands)?
            }
            b"icmp" | b"fcmp" => {
                self.flags();
                let op = self.comparison(opcode)?.expect("the opcode is a comparison");
                let [x, y] = self.two_operands()?;
                self.ir.compare(op, x, y)?
            }
            b"select" => {
                self.flags();
                self.select()?
            }
            b"getelementptr" => {
                let flags = self.flags();
                self.element_pointer(flags)?
            }
            b"phi" => self.phi()?,
            b"freeze" => self.typed_operand().and_then(|x| self.ir.freeze(x))?,
            b"tail" | b"musttail" | b"notail" => self.cursor.expect_word("call").and_then(|()| self.call())?,
            b"call" => self.call()?,
            b"load" => self.load()?,
            b"store" => self.store()?,
            b"alloca" => self.alloca()?,
            b"atomicrmw" => self.atomic()?,
            b"cmpxchg" => self.compare_swap()?,
            b"fence" => self.fence()?,
            b"va_arg" => {
                let list = self.typed_operand()?;
                self.cursor.expect(b',')?;
                self.ty().and_then(|ty| self.ir.variadic_argument(list, ty))?
            }
            _ if let Some(op) = binary_op_named(opcode) => {
                let (flags, operands) = (self.flags(), self.two_operands()?);
                let flags = flags | self.attachments()?.flags & Flags::LOOSE;
                self.ir.binary(op, flags, operands)?
            }
            _ if let Some(cast) = cast_named(opcode) => {
                let flags = self.flags();
                self.cast(cast, flags)?
            }
            _ => return self.lane_instruction(opcode),
        }))
    }

    pub(super) fn lane_instruction(&mut self, opcode: &[u8]) -> Result<Option<Operand>> {
        Ok(Some(match opcode {
            b"extractvalue" => {
                let (aggregate, path) = (self.typed_operand()?, self.member_path()?);
                self.ir.extract_value(aggregate, &path)?
            }
            b"insertvalue" => {
                let ([aggregate, member], path) = (self.typed_operands()?, self.member_path()?);
                self.ir.insert_value(aggregate, member, &path)?
            }
            b"extractelement" => self.typed_operands().and_then(|[vector, at]| self.ir.extract_element(vector, at))?,
            b"insertelement" => {
                self.typed_operands().and_then(|[vector, x, at]| self.ir.insert_element(vector, x, at))?
            }
            b"shufflevector" => self.typed_operands().and_then(|[x, y, mask]| self.ir.shuffle_vector(x, y, mask))?,
            _ => return Ok(None),
        }))
    }

    /// `type x, y`
    #[inline(always)]
    fn two_operands(&mut self) -> Result<[Operand; 2]> {
        let x = self.typed_operand()?;
        self.cursor.expect(b',')?;
        Ok([x, self.operand(x.ty)?])
    }

    /// `type x, type y, ...`
    #[inline(always)]
    pub(super) fn typed_operands<const N: usize>(&mut self) -> Result<[Operand; N]> {
        let mut operands = [self.typed_operand()?; N];
        for operand in &mut operands[1..] {
            self.cursor.expect(b',')?;
            *operand = self.typed_operand()?;
        }
        Ok(operands)
    }

    #[inline(always)]
    fn member_path(&mut self) -> Result<SmallVec<[u64; 4]>> {
        self.cursor.expect(b',')?;
        let mut path = SmallVec::from_buf_and_len([self.cursor.unsigned()?; 4], 1);
        while self.cursor.eat_list_comma() {
            path.push(self.cursor.unsigned()?);
        }
        Ok(path)
    }

    /// The condition after `icmp` or `fcmp`; `None` after any other opcode.
    pub(super) fn comparison(&mut self, opcode: &[u8]) -> Result<Option<Op>> {
        let op = match opcode {
            b"icmp" => self.cursor.keyword(int_cond_named).map(Op::ICmp),
            b"fcmp" => self.cursor.keyword(float_cond_named).map(Op::FCmp),
            _ => return Ok(None),
        };
        op.map(Some).ok_or_else(|| self.cursor.expected("a condition"))
    }

    pub(super) fn select(&mut self) -> Result<Operand> {
        let [condition, if_true, if_false] = self.typed_operands()?;
        self.ir.select(condition, if_true, if_false)
    }

    pub(super) fn cast(&mut self, cast: Cast, flags: Flags) -> Result<Operand> {
        let operand = self.typed_operand()?;
        self.cursor.expect_word("to")?;
        let ty = self.ty()?;
        self.ir.cast(cast, flags, operand, ty)
    }

    pub(super) fn element_pointer(&mut self, flags: Flags) -> Result<Operand> {
        let pointee = self.ty()?;
        self.cursor.expect(b',')?;
        let base = self.typed_operand()?;
        let mut indices = SmallVec::<[Operand; 4]>::new();
        while self.cursor.eat_list_comma() {
            self.cursor.eat_word("inrange");
            indices.push(self.typed_operand()?);
        }
        self.ir.element_pointer(flags & Flags::NSW, pointee, base, &indices)
    }

    fn phi(&mut self) -> Result<Operand> {
        self.flags();
        let (ty, block) = (self.ty()?, self.ir.move_to_entry()?);
        while self.cursor.eat(b'[') {
            let value = self.operand(ty)?;
            self.cursor.expect(b',')?;
            let from = self.block_name()?;
            self.cursor.expect(b']')?;
            self.ir.push_incoming(value, from);
            if !self.cursor.eat_list_comma() {
                break;
            }
        }
        self.ir.b.move_to_end(block);
        self.ir.phi(ty)
    }

    fn target_block(&mut self) -> Result<Block> {
        self.cursor.expect_word("label")?;
        self.block_name()
    }

    #[inline]
    fn comma_target(&mut self) -> Result<Block> {
        self.cursor.expect(b',')?;
        self.target_block()
    }

    /// Ends the block, unless `opcode` is no terminator.
    pub(super) fn terminator(&mut self, opcode: &[u8]) -> Result<bool> {
        match opcode {
            b"br" if self.cursor.peek() == b'l' => {
                let target = self.target_block()?;
                self.ir.b.terminate(Op::Jump, &[], &[target]);
            }
            b"br" => {
                let (condition, if_true, if_false) =
                    (self.typed_operand()?, self.comma_target()?, self.comma_target()?);
                self.ir.branch(condition, if_true, if_false)?;
            }
            b"switch" => {
                let (value, default) = (self.typed_operand()?, self.comma_target()?);
                self.cursor.expect(b'[')?;
                let mut cases = Vec::new();
                while !self.cursor.eat(b']') {
                    cases.push((self.typed_operand()?, self.comma_target()?));
                }
                self.ir.switch(value, default, &cases)?;
            }
            b"ret" => {
                let ty = self.ty()?;
                let value = if ty == Ty::Void { Operand::VOID } else { self.operand(ty)? };
                self.ir.ret(value)?;
            }
            b"unreachable" => self.ir.b.terminate(Op::Unreachable, &[], &[]),
            _ => return Ok(false),
        }
        let (block, unroll) = (self.ir.b.block(), self.attachments()?.unroll);
        self.ir.b.set_unroll(block, unroll);
        Ok(true)
    }
}
