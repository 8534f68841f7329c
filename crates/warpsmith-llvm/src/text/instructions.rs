//! The syntax of instructions, other than calls and those that touch memory.

use smallvec::SmallVec;
use warpsmith_ir::{Block, Error, Flags, FloatCond, IntCond, Op, Result, Sign};

use super::Parser;
use super::cursor::Cursor;
use crate::lower::{Cast, Operand};
use crate::types::Ty;

#[inline]
pub(super) fn integer_op_named(opcode: &[u8]) -> Option<Op> {
    Some(match opcode {
        b"add" => Op::Add,
        b"sub" => Op::Sub,
        b"mul" => Op::Mul,
        b"udiv" => Op::Div(Sign::Unsigned),
        b"sdiv" => Op::Div(Sign::Signed),
        b"urem" => Op::Rem(Sign::Unsigned),
        b"srem" => Op::Rem(Sign::Signed),
        b"and" => Op::And,
        b"or" => Op::Or,
        b"xor" => Op::Xor,
        b"shl" => Op::Shl,
        b"lshr" => Op::Shr(Sign::Unsigned),
        b"ashr" => Op::Shr(Sign::Signed),
        _ => return None,
    })
}

#[inline]
fn float_op_named(opcode: &[u8]) -> Option<Op> {
    Some(match opcode {
        b"fadd" => Op::FAdd,
        b"fsub" => Op::FSub,
        b"fmul" => Op::FMul,
        b"fdiv" => Op::FDiv,
        b"frem" => Op::FRem,
        _ => return None,
    })
}

#[inline]
pub(super) fn cast_named(opcode: &[u8]) -> Option<Cast> {
    Some(match opcode {
        b"trunc" => Cast::Numeric(Op::Trunc),
        b"zext" => Cast::Numeric(Op::Extend(Sign::Unsigned)),
        b"sext" => Cast::Numeric(Op::Extend(Sign::Signed)),
        b"fptrunc" => Cast::Numeric(Op::FloatTrunc),
        b"fpext" => Cast::Numeric(Op::FloatExtend),
        b"fptoui" => Cast::Numeric(Op::FloatToInt(Sign::Unsigned)),
        b"fptosi" => Cast::Numeric(Op::FloatToInt(Sign::Signed)),
        b"uitofp" => Cast::Numeric(Op::IntToFloat(Sign::Unsigned)),
        b"sitofp" => Cast::Numeric(Op::IntToFloat(Sign::Signed)),
        b"ptrtoint" | b"ptrtoaddr" => Cast::PtrToInt,
        b"inttoptr" => Cast::IntToPtr,
        b"addrspacecast" => Cast::Space,
        b"bitcast" => Cast::Bits,
        _ => return None,
    })
}

fn flag_named(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nsw" | b"inbounds" | b"nusw" => Flags::NSW,
        b"nuw" => Flags::NUW,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NNEG,
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
        b"reassoc" => Flags::REASSOC,
        b"fast" => Flags::FAST,
        b"samesign" => Flags::NONE,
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

fn float_cond_named(word: &[u8]) -> Option<FloatCond> {
    /// In the order of [`FloatCond`]'s bits.
    const NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
        "true",
    ];
    FloatCond::from_bits(NAMES.iter().position(|name| name.as_bytes() == word)? as u8)
}

/// The error for a word at `start` that begins no instruction.
pub(super) fn unknown(start: Cursor, opcode: &[u8]) -> Error {
    match opcode {
        b"invoke" | b"landingpad" | b"resume" | b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad"
        | b"cleanupret" | b"indirectbr" | b"callbr" | b"va_arg" => {
            start.error(format!("`{}` is not supported", opcode.escape_ascii()))
        }
        _ => start.expected("an instruction"),
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        // Most instructions go straight on to a type such as `i32`.
        while !self.cursor.peek_at(1).is_ascii_digit()
            && let Some(flag) = self.cursor.keyword(flag_named)
        {
            flags |= flag;
        }
        flags
    }

    /// The instruction after `opcode`, or `None` if that is a terminator or no opcode.
    pub(super) fn instruction(&mut self, opcode: &[u8]) -> Result<Option<Operand>> {
        Ok(Some(match opcode {
            _ if let Some(op) = integer_op_named(opcode) => {
                let (flags, operands) = (self.flags(), self.two_operands()?);
                self.ir.integer_op(op, flags, operands)?
            }
            _ if let Some(op) = float_op_named(opcode) => {
                let (flags, operands) = (self.flags(), self.two_operands()?);
                let flags = flags | self.attachments()?.flags & Flags::LOOSE;
                self.ir.float_op(op, flags, operands)?
            }
            _ if let Some(cast) = cast_named(opcode) => {
                let flags = self.flags();
                self.cast(cast, flags)?
            }
            b"fneg" => {
                let (flags, operands) = (self.flags(), self.typed_operands()?);
                self.ir.float_op::<1>(Op::FNeg, flags, operands)?
            }
            b"icmp" | b"fcmp" => {
                self.flags();
                let op = self.comparison(opcode)?.expect("the opcode is a comparison");
                let [x, y] = self.two_operands()?;
                self.compare(op, x, y)?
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
            _ => return self.lane_instruction(opcode),
        }))
    }

    fn lane_instruction(&mut self, opcode: &[u8]) -> Result<Option<Operand>> {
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
    #[inline]
    fn two_operands(&mut self) -> Result<[Operand; 2]> {
        let x = self.typed_operand()?;
        self.cursor.expect(b',')?;
        Ok([x, self.operand(x.ty)?])
    }

    /// `type x, type y, ...`
    pub(super) fn typed_operands<const N: usize>(&mut self) -> Result<[Operand; N]> {
        let mut operands = [self.typed_operand()?; N];
        for operand in &mut operands[1..] {
            self.cursor.expect(b',')?;
            *operand = self.typed_operand()?;
        }
        Ok(operands)
    }

    fn member_path(&mut self) -> Result<SmallVec<[u64; 4]>> {
        self.cursor.expect(b',')?;
        let mut path = SmallVec::from_slice(&[self.cursor.unsigned()?]);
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

    pub(super) fn compare(&mut self, comparison: Op, x: Operand, y: Operand) -> Result<Operand> {
        match comparison {
            Op::ICmp(cond) => self.ir.icmp(cond, x, y),
            Op::FCmp(cond) => self.ir.fcmp(cond, x, y),
            _ => unreachable!("`comparison` gives no other operation"),
        }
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

    fn comma_target(&mut self) -> Result<Block> {
        self.cursor.expect(b',')?;
        self.target_block()
    }

    /// Ends the block, unless `opcode` is no terminator. `result` is the function's type.
    pub(super) fn terminator(&mut self, opcode: &[u8], result: Ty) -> Result<bool> {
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
                self.ir.expect_type(value, result)?;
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
