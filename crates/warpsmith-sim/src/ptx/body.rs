//! The statements of a function: declarations, labels, scopes and instructions.

use super::decode::Decoder;
use super::lexer::{Lexer, Token};
use super::module::{Head, variable};
use super::scope::{Binding, Scopes};
use super::syntax::{Declaration, Shape};
use super::types::Type;
use super::{Mistake, Parsed};
use crate::Space;
use crate::machine::Builder;
use crate::machine::code::{Guard, Reg};
use crate::memory::Image;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Kernel,
    Function,
    /// Part of a function in another text, which is where its faults point.
    Inline,
}

pub struct BodyReader<'a, 's> {
    pub scopes: &'a mut Scopes<'s>,
    pub image: &'a mut Image,
    pub code: &'a mut Builder,
    pub role: Role,
    /// What `ret` hands back.
    pub results: &'a [Reg],
    /// The condition code register, once an instruction has used it.
    pub carry: Option<Reg>,
}

impl<'a, 's> BodyReader<'a, 's> {
    pub fn new(
        scopes: &'a mut Scopes<'s>,
        image: &'a mut Image,
        code: &'a mut Builder,
        role: Role,
        results: &'a [Reg],
    ) -> Self {
        BodyReader { scopes, image, code, role, results, carry: None }
    }

    /// Reads up to and with the token that ends the body.
    pub fn statements(&mut self, lexer: &mut Lexer<'s>, end: Token) -> Parsed {
        let depth = self.scopes.depth();
        loop {
            if self.role != Role::Inline {
                self.code.position = lexer.at as u32;
            }
            let is_nested = self.scopes.depth() > depth;
            match lexer.token {
                token if token == end && !is_nested => return lexer.advance().map(drop),
                Token::Mark(b'{') => self.scopes.open(lexer.at).and_then(|()| lexer.expect(b'{'))?,
                Token::Mark(b'}') if is_nested => self.scopes.close(self.code).and_then(|()| lexer.expect(b'}'))?,
                Token::Mark(b';') => lexer.expect(b';')?,
                Token::Dotted("loc" | "file") => lexer.skip_line()?,
                Token::Dotted("pragma") => lexer.skip_pragma()?,
                Token::Dotted(_) => lexer.declarations(|lexer, declaration| self.declare(lexer, &declaration))?,
                Token::Name(_) | Token::Mark(b'@') => self.instruction_or_label(lexer)?,
                _ => return lexer.expected("an instruction or `}`"),
            }
        }
    }

    fn declare(&mut self, lexer: &mut Lexer<'s>, declaration: &Declaration<'s>) -> Parsed {
        let binding = match (declaration.space, declaration.shape) {
            (None, Shape::Family(count)) => return self.scopes.bind_family(declaration, count),
            (None | Some(Space::Parameter), _) => Binding::in_registers(declaration, false, self.code)?,
            (Some(Space::Local), _) => Binding::Local(self.code.stack_object(declaration.size()?, declaration.align)),
            _ => return variable(lexer, declaration, self.scopes, self.image),
        };
        self.scopes.bind(declaration.name, declaration.at, binding)
    }

    fn instruction_or_label(&mut self, lexer: &mut Lexer<'s>) -> Parsed {
        let guard = if lexer.take_mark(b'@')? { Some(self.guard(lexer)?) } else { None };
        let (at, name) = (lexer.at, lexer.name()?);
        if guard.is_none() && lexer.take_mark(b':')? {
            return self.labelled(lexer, name, at);
        }
        let instruction = lexer.instruction(name, at)?;
        self.code.guard = guard;
        Decoder::new(self, instruction).decode()?;
        self.code.guard = None;
        Ok(())
    }

    fn guard(&mut self, lexer: &mut Lexer<'s>) -> Parsed<Guard> {
        let expected = !lexer.take_mark(b'!')?;
        let (at, name) = (lexer.at, lexer.name()?);
        match self.scopes.find(name, self.code) {
            Some(&mut Binding::Register(predicate, Type::Pred)) => Ok(Guard { predicate, expected }),
            _ => Err(Mistake { at, message: format!("`{name}` is not a predicate register") }),
        }
    }

    /// A label names a place in the code, a list of such places, or the prototype of an indirect call.
    fn labelled(&mut self, lexer: &mut Lexer<'s>, name: &'s str, at: usize) -> Parsed {
        let binding = if lexer.take_dotted("branchtargets")? {
            let target = |lexer: &mut Lexer<'s>| {
                let at = lexer.at;
                Ok(self.scopes.label(lexer.name()?, at, self.code))
            };
            Binding::Targets(lexer.list_until(b';', target)?)
        } else if lexer.take_dotted("callprototype")? {
            let prototype = Head::read(lexer)?.prototype()?;
            lexer.expect(b';').map(|()| Binding::Prototype(prototype))?
        } else {
            return self.scopes.define_label(name, at, self.code);
        };
        self.scopes.bind(name, at, binding)
    }
}
