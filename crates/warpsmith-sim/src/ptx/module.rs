//! The top level of a module: its header, its variables and the heads of its functions.

use warpsmith_llvm::MAX_INPUT_BYTES;

use super::body::{BodyReader, Role};
use super::lexer::{Lexer, Token};
use super::scope::{Binding, Scopes, passed_size};
use super::syntax::{Declaration, Literal, Shape};
use super::types::Type;
use super::{Mistake, Parsed};
use crate::launch::volume;
use crate::machine::code::{Control, Function, Prototype, Reg};
use crate::machine::{Builder, Entry};
use crate::memory::{AddressMap, DYNAMIC_SHARED, Image, function_address};
use crate::{Dim3, Parameter, ParameterKind, Program, Signature, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bodies {
    Decode,
    Skip,
}

pub struct Module<'s> {
    lexer: Lexer<'s>,
    scopes: Scopes<'s>,
    program: Program,
    bodies: Bodies,
}

/// The results, name and parameters of a function or a prototype.
pub struct Head<'s> {
    at: usize,
    name: &'s str,
    results: Vec<Declaration<'s>>,
    parameters: Vec<Declaration<'s>>,
    required_block: Option<Dim3>,
    max_threads: Option<u64>,
}

impl<'s> Head<'s> {
    pub fn read(lexer: &mut Lexer<'s>) -> Parsed<Self> {
        let list = |lexer: &mut Lexer<'s>| match lexer.take_mark(b'(')? {
            true => lexer.list_until(b')', Lexer::declaration),
            false => Ok(Vec::new()),
        };
        let results = list(lexer)?;
        let (at, name) = (lexer.at, lexer.name()?);
        let mut head = Head { at, name, results, parameters: list(lexer)?, required_block: None, max_threads: None };
        loop {
            let token = lexer.token;
            let mut extent = || -> Parsed<Dim3> {
                lexer.advance()?;
                let lengths = lexer.separated(Lexer::integer)?;
                Ok([0, 1, 2].map(|axis| lengths.get(axis).map_or(1, |&length| length.try_into().unwrap_or(u32::MAX))))
            };
            match token {
                Token::Dotted("reqntid") => head.required_block = Some(extent()?),
                Token::Dotted("maxntid") => head.max_threads = Some(volume(extent()?)),
                Token::Dotted("minnctapersm" | "maxnctapersm" | "maxnreg" | "maxclusterrank" | "reqnctapercluster") => {
                    extent()?;
                }
                Token::Dotted("noreturn" | "explicitcluster") => drop(lexer.advance()?),
                Token::Dotted("pragma") => lexer.skip_pragma()?,
                _ => return Ok(head),
            }
        }
    }

    pub fn prototype(&self) -> Parsed<Prototype> {
        let sizes = |declarations: &[Declaration]| declarations.iter().map(passed_size).collect::<Parsed<_>>();
        Ok(Prototype { parameters: sizes(&self.parameters)?, results: sizes(&self.results)? })
    }

    fn mistake<T>(&self, complaint: &str) -> Parsed<T> {
        Err(Mistake { at: self.at, message: format!("`{}` {complaint}", self.name) })
    }
}

impl<'s> Module<'s> {
    pub fn read(text: &'s str, bodies: Bodies) -> Parsed<Program> {
        if text.len() > MAX_INPUT_BYTES {
            return Err(Mistake {
                at: 0,
                message: format!("the input is larger than the limit of {} GiB", MAX_INPUT_BYTES >> 30),
            });
        }
        let mut lexer = Lexer::new(text)?;
        let program = Program::new(text.as_bytes(), header(&mut lexer)?);
        let mut module = Module { lexer, scopes: Scopes::new(), program, bodies };
        while module.lexer.token != Token::End {
            module.item()?;
        }
        Ok(module.program)
    }

    fn item(&mut self) -> Parsed {
        let is_extern = self.lexer.token == Token::Dotted("extern");
        if let Token::Dotted("extern" | "visible" | "weak" | "common") = self.lexer.token {
            self.lexer.advance()?;
        }
        match self.lexer.token {
            Token::Dotted("file") => self.lexer.skip_line(),
            Token::Dotted("pragma") => self.lexer.skip_pragma(),
            Token::Dotted("section") => {
                self.lexer.advance()?;
                self.lexer.advance()?;
                self.lexer.skip_braces()
            }
            Token::Dotted("alias") => self.alias(),
            Token::Dotted("entry") => self.function(Role::Kernel),
            Token::Dotted("func") => self.function(Role::Function),
            _ => self.lexer.declarations(|lexer, declaration| {
                let binding = match declaration.space {
                    _ if !is_extern => return variable(lexer, &declaration, &mut self.scopes, &mut self.program.image),
                    Some(Space::Shared) => Binding::Fixed(Space::Shared, DYNAMIC_SHARED),
                    _ => Binding::Undefined,
                };
                self.scopes.bind(declaration.name, declaration.at, binding)
            }),
        }
    }

    fn alias(&mut self) -> Parsed {
        self.lexer.advance()?;
        let at = self.lexer.at;
        let names = self.lexer.list_until(b';', Lexer::name)?;
        let bound: Vec<_> = names.iter().map(|name| self.scopes.in_module(name)).collect();
        let [Some(&Binding::Function(alias)), Some(&Binding::Function(original))] = bound[..] else {
            return Err(Mistake { at, message: "an alias needs two declared functions".to_owned() });
        };
        self.program.functions[alias].alias_of = Some(original);
        Ok(())
    }

    fn function(&mut self, role: Role) -> Parsed {
        self.lexer.advance()?;
        let head = Head::read(&mut self.lexer)?;
        let prototype = head.prototype()?;
        let functions = &mut self.program.functions;
        let index = match self.scopes.in_module(head.name) {
            Some(&Binding::Function(index)) if functions[index].prototype == prototype => index,
            Some(_) => return head.mistake("was declared differently before"),
            None => {
                self.scopes.bind(head.name, head.at, Binding::Function(functions.len()))?;
                functions.push(Function::declared(head.name, prototype));
                functions.len() - 1
            }
        };
        if self.lexer.take_mark(b';')? {
            return Ok(());
        }
        if functions[index].body.is_some() {
            return head.mistake("is defined twice");
        }

        let mut code = Builder::new(head.at as u32);
        self.scopes.open(head.at)?;
        let mut results = Vec::new();
        if role == Role::Kernel {
            self.kernel(&head, index)?;
        } else {
            code.parameters = self.bind_passed(&head.parameters, true, &mut code)?;
            results = self.bind_passed(&head.results, false, &mut code)?;
        }
        if self.bodies == Bodies::Skip {
            self.lexer.skip_braces()?;
        } else {
            self.lexer.expect(b'{')?;
            let (scopes, image) = (&mut self.scopes, &mut self.program.image);
            BodyReader::new(scopes, image, &mut code, role, &results).statements(&mut self.lexer, Token::Mark(b'}'))?;
        }
        self.scopes.close(&mut code)?;
        self.program.functions[index].body = Some(code.finish(Control::Return(results)));
        Ok(())
    }

    fn bind_passed(&mut self, list: &[Declaration<'s>], incoming: bool, code: &mut Builder) -> Parsed<Vec<Reg>> {
        let mut registers = Vec::new();
        for declaration in list {
            let binding = Binding::in_registers(declaration, incoming, code)?;
            registers.extend(binding.passed().into_iter().flat_map(|(words, _)| words));
            self.scopes.bind(declaration.name, declaration.at, binding)?;
        }
        Ok(registers)
    }

    fn kernel(&mut self, head: &Head<'s>, function: usize) -> Parsed {
        let (mut parameters, mut slots) = (Vec::new(), Vec::new());
        for declaration in &head.parameters {
            if declaration.space != Some(Space::Parameter) {
                return declaration.mistake("must be a `.param` variable");
            }
            let size = declaration.size()?;
            let address = place(declaration, Space::Parameter, size, &mut self.program.image)?;
            self.scopes.bind(declaration.name, declaration.at, Binding::Fixed(Space::Parameter, address))?;
            let kind = match (declaration.pointee, declaration.shape, declaration.ty) {
                (Some(space), ..) => ParameterKind::Pointer(space),
                (None, Shape::Scalar, Type::Int(_)) => ParameterKind::Integer,
                (None, Shape::Scalar, Type::Float(_)) => ParameterKind::Float,
                _ => ParameterKind::Bytes,
            };
            parameters.push(Parameter { size: size as usize, kind });
            slots.push(address);
        }
        let &Head { required_block, max_threads, .. } = head;
        let (name, pointer_bytes) = (head.name.to_owned(), self.program.image.map.pointer_bytes());
        self.program.kernels.push(Signature { name, parameters, pointer_bytes, required_block, max_threads });
        self.program.entries.push(Entry { function, slots });
        Ok(())
    }
}

fn header(lexer: &mut Lexer) -> Parsed<AddressMap> {
    if !lexer.take_dotted("version")? || !matches!(lexer.token, Token::Double(_)) {
        return lexer.expected("the `.version` that PTX starts with");
    }
    lexer.advance()?;
    if !lexer.take_dotted("target")? {
        return lexer.expected("`.target`");
    }
    lexer.separated(Lexer::name)?;
    if !lexer.take_dotted("address_size")? {
        return Ok(AddressMap::NARROW);
    }
    let map = match lexer.token {
        Token::Integer(32) => AddressMap::NARROW,
        Token::Integer(64) => AddressMap::WIDE,
        _ => return lexer.expected("32 or 64"),
    };
    lexer.advance().map(|_| map)
}

fn place(declaration: &Declaration, space: Space, size: u64, image: &mut Image) -> Parsed<u64> {
    image
        .place(declaration.name, space, size, declaration.align)
        .map_err(|message| Mistake { at: declaration.at, message })
}

/// Gives a global, constant or shared variable its address and its initial value.
pub fn variable<'s>(
    lexer: &mut Lexer<'s>,
    declaration: &Declaration<'s>,
    scopes: &mut Scopes<'s>,
    image: &mut Image,
) -> Parsed {
    let Some(space @ (Space::Global | Space::Constant | Space::Shared)) = declaration.space else {
        return declaration.mistake("cannot be declared outside a function");
    };
    let items = if space != Space::Shared && lexer.take_mark(b'=')? { Item::read_all(lexer)? } else { Vec::new() };
    let element = declaration.ty.bytes() as usize;
    let filled = (items.len() * element) as u64;
    let size = if declaration.shape == Shape::Unsized && filled > 0 { filled } else { declaration.size()? };
    if filled > size {
        return declaration.mistake("has more initial values than elements");
    }
    let address = place(declaration, space, size, image)?;
    scopes.bind(declaration.name, declaration.at, Binding::Fixed(space, address))?;
    let mut initial = Vec::with_capacity(filled as usize);
    for item in items {
        initial.extend(&item.bits(declaration.ty, scopes, image.map)?.to_le_bytes()[..element]);
    }
    image.define(declaration.name, address, size, initial);
    Ok(())
}

/// One value of an initialiser: `5`, `table`, `generic(table)+8`, or a byte of those, `0xFF00(table)`.
struct Item<'s> {
    at: usize,
    symbol: Option<&'s str>,
    is_generic: bool,
    /// The value itself, or the offset from the symbol.
    literal: Literal,
    mask: u64,
}

impl<'s> Item<'s> {
    fn read_all(lexer: &mut Lexer<'s>) -> Parsed<Vec<Self>> {
        if lexer.take_mark(b'{')? { lexer.list_until(b'}', Self::read) } else { Ok(vec![Self::read(lexer)?]) }
    }

    fn read(lexer: &mut Lexer<'s>) -> Parsed<Self> {
        let item = Self::read_unmasked(lexer)?;
        match item.literal {
            Literal::Integer(mask @ 1..) if item.symbol.is_none() && lexer.take_mark(b'(')? => {
                let masked = Self::read_unmasked(lexer)?;
                lexer.expect(b')').map(|()| Item { mask, ..masked })
            }
            _ => Ok(item),
        }
    }

    fn read_unmasked(lexer: &mut Lexer<'s>) -> Parsed<Self> {
        let at = lexer.at;
        if !matches!(lexer.token, Token::Name(_)) {
            return Ok(Item { at, symbol: None, is_generic: false, literal: lexer.literal()?, mask: u64::MAX });
        }
        let (mut symbol, mut offset) = (lexer.name()?, 0_u64);
        let is_generic = symbol == "generic" && lexer.take_mark(b'(')?;
        if is_generic {
            (symbol, offset) = (lexer.name()?, lexer.offset()?);
            lexer.expect(b')')?;
        }
        let literal = Literal::Integer(offset.wrapping_add(lexer.offset()?));
        Ok(Item { at, symbol: Some(symbol), is_generic, literal, mask: u64::MAX })
    }

    fn bits(&self, ty: Type, scopes: &Scopes, map: AddressMap) -> Parsed<u64> {
        let mistake = |message| Mistake { at: self.at, message };
        let base = match self.symbol.map(|name| (name, scopes.in_module(name))) {
            None => 0,
            Some((_, Some(&Binding::Function(index)))) => function_address(index),
            Some((_, Some(&Binding::Fixed(space, address)))) if self.is_generic => map.to_generic(space, address),
            Some((_, Some(&Binding::Fixed(_, address)))) => address,
            Some((name, _)) => return Err(mistake(format!("`{name}` is not defined before this initialiser"))),
        };
        let literal = match self.literal {
            Literal::Integer(offset) => {
                Literal::Integer((base.wrapping_add(offset) & self.mask) >> self.mask.trailing_zeros())
            }
            float => float,
        };
        literal.as_type(ty).ok_or_else(|| mistake(format!("this is not a value of type {ty}")))
    }
}
