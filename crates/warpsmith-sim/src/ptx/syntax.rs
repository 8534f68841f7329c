//! The grammar of instructions and declarations, with no regard to what their names mean.

use super::lexer::{Lexer, Token};
use super::types::{SPACES, Type, look_up};
use super::{Mistake, Parsed};
use crate::Space;
use crate::arith::{Float, Rounding, WARP_SIZE, low_bits};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(f64),
}

impl Literal {
    /// The literal's bits as a value of a type, if it can be one.
    pub fn as_type(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Literal::Integer(value), Type::Pred) => Some((value != 0).into()),
            (Literal::Integer(value), Type::Bits(_) | Type::Int(_) | Type::IntPair(_)) => {
                Some(value & low_bits(ty.bits()))
            }
            (Literal::Single(bits), Type::Bits(32) | Type::Float(Float::Single)) => Some(bits.into()),
            (Literal::Single(bits), Type::Float(Float::Double)) => Some(Float::Single.to_f64(bits.into()).to_bits()),
            (Literal::Double(value), Type::Bits(64) | Type::Float(Float::Double)) => Some(value.to_bits()),
            (Literal::Double(value), Type::Float(Float::Single)) => {
                Some(Float::Single.encode(value, Rounding::Nearest))
            }
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Operand<'s> {
    Literal(Literal),
    /// A register, a label, or a symbol plus an offset.
    Name(&'s str, u64),
    /// `%tid.x`.
    Component(&'s str, &'s str),
    /// `!p`.
    Not(&'s str),
    /// `_`.
    Sink,
    /// `d|p`.
    Both(Vec<Operand<'s>>),
    /// `{a, b}`.
    Vector(Vec<Operand<'s>>),
    /// `(a, b)`.
    List(Vec<Operand<'s>>),
    /// `[base+offset]`.
    Address(Option<&'s str>, u64),
}

pub struct Instruction<'s> {
    pub at: usize,
    pub opcode: &'s str,
    /// The dotted words that are types, and the others.
    pub types: Vec<Type>,
    pub modifiers: Vec<&'s str>,
    pub operands: Vec<Operand<'s>>,
}

/// One variable, parameter or family of registers.
#[derive(Debug, Clone, Copy)]
pub struct Declaration<'s> {
    pub at: usize,
    pub name: &'s str,
    /// `None` for a register.
    pub space: Option<Space>,
    pub ty: Type,
    pub align: u32,
    pub shape: Shape,
    /// What a kernel's parameter says that it points to.
    pub pointee: Option<Space>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    /// Of this many elements in all its dimensions.
    Array(u64),
    Unsized,
    /// `%r<5>`.
    Family(u64),
}

impl Declaration<'_> {
    pub fn mistake<T>(&self, complaint: &str) -> Parsed<T> {
        Err(Mistake { at: self.at, message: format!("`{}` {complaint}", self.name) })
    }

    pub fn size(&self) -> Parsed<u64> {
        match self.shape {
            Shape::Scalar => Ok(self.ty.bytes().into()),
            Shape::Array(elements) => Ok(elements.saturating_mul(self.ty.bytes().into())),
            Shape::Unsized => self.mistake("needs a size"),
            Shape::Family(_) => self.mistake("cannot be a numbered family here"),
        }
    }
}

impl<'s> Lexer<'s> {
    /// What follows an opcode, with the semicolon.
    pub fn instruction(&mut self, opcode: &'s str, at: usize) -> Parsed<Instruction<'s>> {
        let (mut types, mut modifiers) = (Vec::new(), Vec::new());
        while let Token::Dotted(word) = self.token {
            match Type::named(word) {
                Some(ty) => types.push(ty),
                None => modifiers.push(word),
            }
            self.advance()?;
        }
        Ok(Instruction { at, opcode, types, modifiers, operands: self.list_until(b';', Self::operand)? })
    }

    fn operand(&mut self) -> Parsed<Operand<'s>> {
        if self.take_mark(b'{')? {
            return self.list_until(b'}', Self::simple_operand).map(Operand::Vector);
        }
        if self.take_mark(b'(')? {
            return self.list_until(b')', Self::simple_operand).map(Operand::List);
        }
        if self.take_mark(b'[')? {
            let address = match self.simple_operand()? {
                Operand::Name(base, offset) => Operand::Address(Some(base), offset),
                Operand::Literal(Literal::Integer(address)) => Operand::Address(None, address),
                _ => return self.mistake("an address is a name or a whole number, with an optional offset"),
            };
            return self.expect(b']').map(|()| address);
        }
        let first = self.simple_operand()?;
        Ok(if self.take_mark(b'|')? { Operand::Both(vec![first, self.simple_operand()?]) } else { first })
    }

    fn simple_operand(&mut self) -> Parsed<Operand<'s>> {
        if self.take_mark(b'!')? {
            return self.name().map(Operand::Not);
        }
        if !matches!(self.token, Token::Name(name) if name != "WARP_SZ") {
            return self.literal().map(Operand::Literal);
        }
        match (self.name()?, self.token) {
            ("_", _) => Ok(Operand::Sink),
            (name, Token::Dotted(component)) => self.advance().map(|_| Operand::Component(name, component)),
            (name, _) => Ok(Operand::Name(name, self.offset()?)),
        }
    }

    pub fn literal(&mut self) -> Parsed<Literal> {
        let negative = self.take_mark(b'-')?;
        let literal = match self.token {
            Token::Integer(value) => Literal::Integer(if negative { value.wrapping_neg() } else { value }),
            Token::Name("WARP_SZ") if !negative => Literal::Integer(WARP_SIZE as u64),
            Token::Single(bits) if !negative => Literal::Single(bits),
            Token::Double(value) => Literal::Double(if negative { -value } else { value }),
            _ => return self.expected("an operand"),
        };
        self.advance()?;
        let Literal::Integer(value) = literal else { return Ok(literal) };
        Ok(Literal::Integer(value.wrapping_add(self.offset()?)))
    }

    /// Any number of `+4`, `-4` and `+-4`.
    pub fn offset(&mut self) -> Parsed<u64> {
        let mut sum = 0_u64;
        while let Token::Mark(sign @ (b'+' | b'-')) = self.token {
            self.advance()?;
            let negative = (sign == b'-') != self.take_mark(b'-')?;
            let term = self.integer()?;
            sum = if negative { sum.wrapping_sub(term) } else { sum.wrapping_add(term) };
        }
        Ok(sum)
    }

    /// A statement of declarations. `each` is called behind each name and shape, where an initialiser may follow.
    pub fn declarations(&mut self, mut each: impl FnMut(&mut Self, Declaration<'s>) -> Parsed) -> Parsed {
        let first = self.declaration()?;
        each(self, first)?;
        while self.take_mark(b',')? {
            let next = self.declarator(first)?;
            each(self, next)?;
        }
        self.expect(b';')
    }

    /// No pragma changes what a program computes.
    pub fn skip_pragma(&mut self) -> Parsed {
        self.advance()?;
        let text =
            |lexer: &mut Self| if lexer.token == Token::Text { lexer.advance() } else { lexer.expected("a string") };
        self.list_until(b';', text).map(drop)
    }

    /// A declaration up to the end of its first name and shape.
    pub fn declaration(&mut self) -> Parsed<Declaration<'s>> {
        let space = match self.token {
            Token::Dotted("reg") => None,
            Token::Dotted(word) if let Some(space) = look_up(&SPACES, word) => Some(space),
            Token::Dotted(word) => return self.mistake(format!("the simulator does not know `.{word}` here")),
            _ => return self.expected("a declaration"),
        };
        self.advance()?;
        let (mut ty, mut align, mut pointee) = (None, None, None);
        while let Token::Dotted(word) = self.token {
            let at = self.at;
            self.advance()?;
            match word {
                // After `.ptr`, an alignment is that of the memory pointed to.
                "align" if pointee.is_some() => drop(self.alignment()?),
                "align" => align = Some(self.alignment()?),
                "b128" if ty.is_none() && matches!(space, None | Some(Space::Parameter)) => ty = Some(Type::Bits(128)),
                "ptr" => pointee = Some(Space::Generic),
                "attribute" => while !matches!(self.advance()?, Token::Mark(b')') | Token::End) {},
                _ if pointee.is_some()
                    && let Some(space) = look_up(&SPACES, word) =>
                {
                    pointee = Some(space)
                }
                _ if ty.is_none()
                    && let Some(named) = Type::named(word) =>
                {
                    ty = Some(named)
                }
                _ => {
                    return Err(Mistake {
                        at,
                        message: format!("the simulator does not know `.{word}` in a declaration"),
                    });
                }
            }
        }
        let Some(ty) = ty else { return self.expected("a type") };
        let align = align.unwrap_or(ty.bytes());
        self.declarator(Declaration { at: 0, name: "", space, ty, align, shape: Shape::Scalar, pointee })
    }

    /// A name and a shape, declared like another.
    fn declarator(&mut self, like: Declaration<'s>) -> Parsed<Declaration<'s>> {
        let (at, name) = (self.at, self.name()?);
        let mut shape = Shape::Scalar;
        if self.take_mark(b'<')? {
            shape = Shape::Family(self.integer()?);
            self.expect(b'>')?;
        }
        while self.take_mark(b'[')? {
            shape = match shape {
                Shape::Scalar if self.token == Token::Mark(b']') => Shape::Unsized,
                Shape::Scalar => Shape::Array(self.integer()?),
                Shape::Array(outer) => Shape::Array(outer.saturating_mul(self.integer()?)),
                _ => return self.mistake("the simulator does not know arrays of this shape"),
            };
            self.expect(b']')?;
        }
        Ok(Declaration { at, name, shape, ..like })
    }

    fn alignment(&mut self) -> Parsed<u32> {
        match self.token {
            Token::Integer(align) if align.is_power_of_two() && align < 1 << 31 => self.advance().map(|_| align as u32),
            _ => self.expected("a power of two"),
        }
    }
}
