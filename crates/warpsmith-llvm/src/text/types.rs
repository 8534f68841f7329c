//! Types, and the definitions of named ones.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use warpsmith_ir::{Error, Loc, Result, Space, Type, bail, ensure};

use super::Parser;
use super::cursor::Name;
use crate::types::{Shape, Ty, Unsupported};

const RECENT_STRUCTS: usize = 8;
const RECENT_SEQUENCES: usize = 32;

/// Types are repeated on every line, Triton's structs with hundreds of fields. So they are recognised by their text.
/// Each text runs from a bracket to its partner, which makes a match the whole type.
#[derive(Default)]
pub struct RecentTypes<'t> {
    structs: Vec<(&'t [u8], Ty)>,
    /// Vectors and arrays, by a hash of their first bytes.
    sequences: [Option<(&'t [u8], Ty)>; RECENT_SEQUENCES],
}

#[derive(Clone, Copy)]
pub struct NamedType {
    ty: Ty,
    /// The first use, until there is a definition.
    pub undefined_at: Option<Loc>,
}

/// What a [`Ty`] leaves out, of the types that were read last.
pub struct Erased {
    pub pointee: Ty,
    /// Of a function type.
    pub result: Ty,
    /// Their number, if the function type is variadic.
    pub fixed_params: Option<usize>,
}

impl Default for Erased {
    fn default() -> Self {
        Self { pointee: Ty::Void, result: Ty::Void, fixed_params: None }
    }
}

impl<'t> Parser<'t, '_> {
    /// For typed operands, which are most of any input.
    #[inline(always)]
    pub(super) fn inlined_type(&mut self) -> Result<Ty> {
        let ty = match *self.cursor.rest() {
            [b'i', tens @ b'1'..=b'9', ones @ b'0'..=b'9', ..] if self.cursor.eat_whole(3) => {
                Ty::Scalar(Type::Int(10 * (tens - b'0') + (ones - b'0')))
            }
            [b'i', bits @ b'1'..=b'9', ..] if self.cursor.eat_whole(2) => Ty::Scalar(Type::Int(bits - b'0')),
            [b'f', ..] if self.cursor.eat_word("float") => Ty::Scalar(Type::F32),
            [b'p', ..] if self.cursor.eat_word("ptr") => {
                let space = self.address_space()?;
                self.ir.written_pointer(space)
            }
            [b'<' | b'[', ..] => self.known_sequence()?,
            _ => self.rarer_type()?,
        };
        if matches!(self.cursor.peek(), b'*' | b'(' | b'a') { self.type_suffixes(ty) } else { Ok(ty) }
    }

    #[inline(never)]
    pub(super) fn ty(&mut self) -> Result<Ty> {
        self.inlined_type()
    }

    /// `addrspace(N)`, or nothing for the generic space.
    #[inline(always)]
    pub(super) fn address_space(&mut self) -> Result<Space> {
        if self.cursor.peek() == b'a' { self.written_address_space() } else { Ok(Space::GENERIC) }
    }

    #[inline(never)]
    fn written_address_space(&mut self) -> Result<Space> {
        const START: &[u8] = b"addrspace(";
        if let Some(&[digit @ b'0'..=b'9', b')', ..]) = self.cursor.rest().strip_prefix(START) {
            self.cursor.advance(START.len() + 2);
            return Ok(Space(digit - b'0'));
        }
        self.any_address_space()
    }

    #[inline(never)]
    fn any_address_space(&mut self) -> Result<Space> {
        if !self.cursor.eat_word("addrspace") {
            return Ok(Space::GENERIC);
        }
        let (loc, number) = (self.cursor.loc(), self.cursor.argument()?);
        self.ir.space(number).map_err(|error| Error::new(loc, error.message()))
    }

    /// What makes a typed pointer or a function type out of `ty`.
    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Ty) -> Result<Ty> {
        loop {
            let before = self.cursor;
            let space = self.address_space()?;
            if self.cursor.eat(b'*') {
                self.erased.pointee = std::mem::replace(&mut ty, self.ir.written_pointer(space));
                continue;
            }
            self.cursor = before;
            if !self.cursor.eat(b'(') {
                return Ok(ty);
            }
            let (mut count, mut is_variadic) = (0, false);
            let param = |this: &mut Self| {
                is_variadic = this.cursor.eat_word("...");
                if is_variadic { Ok(()) } else { this.ty().map(|_| count += 1) }
            };
            self.nested(|this| this.list(b')', param))?;
            self.erased.result = std::mem::replace(&mut ty, Ty::Unsupported(Unsupported::Function));
            self.erased.fixed_params = is_variadic.then_some(count);
        }
    }

    #[inline(never)]
    fn rarer_type(&mut self) -> Result<Ty> {
        match self.cursor.peek() {
            b'{' => return self.literal_struct(),
            b'%' => {
                let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
                return Ok(self.named_type(name, loc).ty);
            }
            _ => {}
        }
        let types = &mut self.ir.types;
        let ty = self.cursor.keyword(|word| {
            Some(match word {
                b"void" => Ty::Void,
                b"half" => Ty::Scalar(Type::F16),
                b"bfloat" => Ty::Scalar(Type::BF16),
                b"double" => Ty::Scalar(Type::F64),
                b"fp128" | b"x86_fp80" | b"ppc_fp128" => Ty::Unsupported(Unsupported::WideFloat),
                b"label" => Ty::Unsupported(Unsupported::Label),
                b"metadata" => Ty::Unsupported(Unsupported::Metadata),
                b"token" => types.token(),
                b"target" => Ty::Unsupported(Unsupported::Target),
                // The bytes that LLVM 23 adds are integers to a GPU.
                [b'i' | b'b', digits @ ..]
                    if digits.iter().all(u8::is_ascii_digit) && digits.iter().any(|&digit| digit != b'0') =>
                {
                    types.integer(str::from_utf8(digits).ok()?.parse().unwrap_or(u64::MAX))
                }
                _ => return None,
            })
        });
        if ty == Some(Ty::Unsupported(Unsupported::Target)) {
            self.cursor.skip_group()?;
        }
        ty.ok_or_else(|| self.cursor.expected("a type"))
    }

    fn literal_struct(&mut self) -> Result<Ty> {
        let rest = self.cursor.rest();
        if let Some(&(text, ty)) = self.recent_types.structs.iter().rfind(|(text, _)| rest.starts_with(text)) {
            self.cursor.advance(text.len());
            return Ok(ty);
        }
        let start = self.cursor.loc();
        let shape = self.struct_shape()?;
        let ty = self.ir.types.aggregate(shape);
        if self.recent_types.structs.len() == RECENT_STRUCTS {
            self.recent_types.structs.remove(0);
        }
        self.recent_types.structs.push((self.cursor.since(start), ty));
        Ok(ty)
    }

    fn struct_shape(&mut self) -> Result<Shape> {
        let is_packed = self.cursor.eat(b'<');
        self.cursor.expect(b'{')?;
        let mut fields = Vec::new();
        self.nested(|this| this.list(b'}', |this| this.ty().map(|field| fields.push(field))))?;
        if is_packed {
            self.cursor.expect(b'>')?;
        }
        Ok(Shape::Struct { fields: fields.into(), is_packed })
    }

    fn is_at_struct(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(b'<');
        ahead.peek() == b'{'
    }

    #[inline(never)]
    fn known_sequence(&mut self) -> Result<Ty> {
        let rest = self.cursor.rest();
        let hash = FxBuildHasher.hash_one(rest.first_chunk().map_or(0, |&start| u64::from_le_bytes(start)));
        let place = hash as usize % RECENT_SEQUENCES;
        match self.recent_types.sequences[place] {
            Some((text, ty)) if rest.starts_with(text) => {
                self.cursor.advance(text.len());
                Ok(ty)
            }
            _ => self.new_sequence(place),
        }
    }

    #[inline(never)]
    fn new_sequence(&mut self, place: usize) -> Result<Ty> {
        let (start, ty) = (self.cursor.loc(), self.nested(Self::sequence)?);
        self.recent_types.sequences[place] = Some((self.cursor.since(start), ty));
        Ok(ty)
    }

    /// A vector, an array or a packed struct.
    fn sequence(&mut self) -> Result<Ty> {
        if self.is_at_struct() {
            return self.struct_shape().map(|shape| self.ir.types.aggregate(shape));
        }
        let (loc, is_vector) = (self.cursor.loc(), self.cursor.peek() == b'<');
        self.cursor.advance(1);
        ensure!(!self.cursor.eat_word("vscale"), loc, "scalable vectors are not supported");
        let length = self.cursor.unsigned()?;
        self.cursor.expect_word("x")?;
        let element = self.ty()?;
        self.cursor.expect(if is_vector { b'>' } else { b']' })?;
        if is_vector {
            return self.ir.types.vector(element, length).map_err(|message| Error::new(loc, message));
        }
        Ok(self.ir.types.aggregate(Shape::Array(element, length)))
    }

    fn named_type(&mut self, name: Name<'t>, loc: Loc) -> NamedType {
        *self.named_types.entry(name).or_insert_with_key(|name| NamedType {
            ty: Ty::Aggregate(self.ir.types.declare_struct(name.to_string())),
            undefined_at: Some(loc),
        })
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("type")?;
        let NamedType { mut ty, undefined_at } = self.named_type(name.clone(), loc);
        let (Ty::Aggregate(id), Some(first_use)) = (ty, undefined_at) else { bail!(loc, "`%{name}` is defined twice") };
        if self.is_at_struct() {
            let shape = self.struct_shape()?;
            self.ir.types.define_struct(id, shape);
        } else if !self.cursor.eat_word("opaque") {
            ensure!(first_use == loc, first_use, "`%{name}` is no struct, so it must be defined before it is used");
            ty = self.ty()?;
        }
        self.named_types.insert(name, NamedType { ty, undefined_at: None });
        Ok(())
    }
}
