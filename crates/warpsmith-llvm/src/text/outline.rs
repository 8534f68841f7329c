//! The top level of a module: its target, variables, aliases and function headers.

use smallvec::{SmallVec, smallvec};
use warpsmith_ir::{Align, Loc, Result, Space, Symbol, Type, bail, ensure};

use super::Parser;
use super::body::Body;
use super::cursor::Name;
use crate::lower::{
    ArgumentType, Attributes, Binding, Header, Home, IntrinsicName, Named, Operand, VariableHeader, Written,
    is_intrinsic,
};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Global {
    Symbol(Symbol),
    /// Stands for the constant that is written there.
    Alias(Loc),
    /// A variable that is a message to the compiler.
    Message(Space),
    /// Entered at its first call, as it need not be declared.
    Intrinsic(IntrinsicName),
}

/// What waits for the end of the outline.
#[derive(Default)]
struct Pending {
    /// The attribute groups that functions name.
    groups: Vec<(Symbol, u64)>,
    metadata: Vec<(Named, Loc)>,
    has_unclosed_body: bool,
}

impl<'t> Parser<'t, '_> {
    pub(super) fn outline(&mut self) -> Result<()> {
        let (mut data_layout, mut triple) = (String::new(), String::new());
        let mut pending = Pending::default();
        while !self.cursor.is_at_end() {
            let start = self.cursor;
            self.ir.b.loc = start.loc();
            match (self.cursor.peek(), self.cursor.word()) {
                (b'!', _) => pending.metadata.extend(self.metadata_definition()?),
                (b'%', _) => self.type_definition()?,
                (b'@', _) => self.variable_or_alias()?,
                (b'^', _) => self.summary_entry()?,
                (b'$', name) => self.comdat(name)?,
                (_, b"define") => self.header(true, &mut pending)?,
                (_, b"declare") => self.header(false, &mut pending)?,
                (_, b"attributes") => self.attribute_group()?,
                (_, b"source_filename") => _ = self.assigned_string()?,
                (_, b"target") => self.target(&mut data_layout, &mut triple)?,
                (_, b"uselistorder" | b"uselistorder_bb") => self.skip_use_list_order()?,
                (_, b"module") => {
                    self.cursor.expect_word("asm")?;
                    self.ir.module.decls.module_asm.extend(self.cursor.string()?.iter().chain(b"\n"));
                }
                _ if matches!(start.rest(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                    return Err(start.error("the input is UTF-16: save it as UTF-8"));
                }
                _ => return Err(start.expected("a function, variable, type, attribute group or metadata node")),
            }
        }
        self.finish_outline(pending)
    }

    fn finish_outline(&mut self, pending: Pending) -> Result<()> {
        let undefined = self.named_types.iter().filter_map(|(name, ty)| Some((ty.undefined_at?, name)));
        if let Some((loc, name)) = undefined.min_by_key(|&(loc, _)| loc) {
            bail!(loc, "`%{name}` is not defined");
        }
        for (symbol, number) in pending.groups {
            let groups = self.attribute_groups.get(&number).map_or(&[][..], |groups| groups);
            self.ir.spend(groups.iter().map(|group| 8 + group.len()).sum())?;
            self.ir.header_mut(symbol).expect("it is a function").groups.extend(groups.iter().cloned());
        }
        pending.metadata.into_iter().try_for_each(|(named, list)| self.named_metadata(named, list))
    }

    fn assigned_string(&mut self) -> Result<String> {
        self.cursor.expect(b'=')?;
        self.cursor.text_string()
    }

    fn target(&mut self, data_layout: &mut String, triple: &mut String) -> Result<()> {
        let is_triple = self.cursor.eat_word("triple");
        if !is_triple {
            self.cursor.expect_word("datalayout")?;
        }
        *(if is_triple { &mut *triple } else { &mut *data_layout }) = self.assigned_string()?;
        let widths = self.ir.module.decls.pointers.clone();
        self.ir.set_target(data_layout, triple)?;
        let is_early = self.globals.is_empty() && self.named_types.is_empty();
        let is_harmless = is_triple && widths == self.ir.module.decls.pointers;
        ensure!(is_early || is_harmless, self.ir.b.loc, "`target` must come before all types, variables and functions");
        Ok(())
    }

    /// `^1 = kind: (...)`, for ThinLTO.
    fn summary_entry(&mut self) -> Result<()> {
        self.cursor.name(1)?;
        self.cursor.expect(b'=')?;
        self.cursor.word();
        self.cursor.expect(b':')?;
        if self.cursor.peek() == b'(' { self.cursor.skip_group() } else { self.cursor.unsigned().map(drop) }
    }

    /// A GPU's linker has no comdats: the linkage of their members says enough.
    fn comdat(&mut self, name: &[u8]) -> Result<()> {
        if name == b"$" {
            self.cursor.raw_string()?;
        }
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("comdat")?;
        self.cursor.word();
        Ok(())
    }

    /// The order of a value's uses matters only to LLVM. It ends with a list of numbers in braces.
    pub(super) fn skip_use_list_order(&mut self) -> Result<()> {
        let length = memchr::memchr(b'}', self.cursor.rest()).ok_or_else(|| self.cursor.expected("a list of uses"))?;
        self.cursor.advance(length + 1);
        Ok(())
    }

    fn define(&mut self, name: Name<'t>, global: Global) -> Result<()> {
        ensure!(self.globals.insert(name.clone(), global).is_none(), self.ir.b.loc, "`@{name}` is defined twice");
        Ok(())
    }

    /// `@name` as an operand.
    pub(super) fn global(&mut self, ty: Ty) -> Result<Operand> {
        let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
        let Ty::Scalar(Type::Ptr { space, .. }) = ty else {
            return Err(self.ir.mismatch("a pointer type for a global", ty));
        };
        let address = match self.globals.get(&name) {
            Some(&Global::Symbol(symbol)) => self.ir.address_of(symbol)?,
            Some(&Global::Alias(target)) => self.visit(target, Self::aliasee)?,
            Some(&Global::Message(space)) => self.ir.address_of_message(space)?,
            Some(Global::Intrinsic(_)) | None => bail!(loc, "`@{name}` is not defined"),
        };
        let home = address.ty.element().and_then(Type::space).unwrap_or(space);
        ensure!(home == space, loc, "`@{name}` is in address space {} elsewhere, not {}", home.0, space.0);
        Ok(address)
    }

    /// The linkage here, and what follows it that is of no account on a GPU. Tells whether it marks a declaration.
    fn linkage(&mut self) -> (Binding, bool) {
        let linkage = self.cursor.keyword(|word| match word {
            b"external" | b"extern_weak" => Some((Binding::External, true)),
            b"private" | b"internal" | b"appending" => Some((Binding::Internal, false)),
            b"available_externally" => Some((Binding::Copied, false)),
            b"weak" | b"weak_odr" | b"linkonce" | b"linkonce_odr" => {
                Some((Binding::Weak { is_odr: word.ends_with(b"_odr"), is_discardable: word.starts_with(b"l") }, false))
            }
            b"common" => Some((Binding::Common, false)),
            _ => None,
        });
        for word in ["dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport"] {
            self.cursor.eat_word(word);
        }
        linkage.unwrap_or((Binding::External, false))
    }

    fn skip_unnamed_addr(&mut self) {
        _ = self.cursor.eat_word("unnamed_addr") || self.cursor.eat_word("local_unnamed_addr");
    }

    /// One of the options that variables and functions share. Tells whether there was one.
    fn placement(&mut self, align: &mut Option<Align>) -> Result<bool> {
        if !self.cursor.may_be_at_keyword() {
            return Ok(false);
        }
        if self.cursor.eat_word("align") {
            *align = Some(self.alignment()?);
        } else if ["section", "partition", "code_model", "gc"].iter().any(|word| self.cursor.eat_word(word)) {
            self.cursor.raw_string()?;
        } else if self.cursor.eat_word("comdat") {
            if self.cursor.peek() == b'(' {
                self.cursor.skip_group()?;
            }
        } else {
            let hints = ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit", "sanitize_memtag"];
            return Ok(hints.iter().any(|word| self.cursor.eat_word(word)));
        }
        Ok(true)
    }

    fn variable_or_alias(&mut self) -> Result<()> {
        let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
        self.cursor.expect(b'=')?;
        let (binding, is_declaration) = self.linkage();
        let is_thread_local = self.cursor.eat_word("thread_local");
        if is_thread_local && self.cursor.peek() == b'(' {
            self.cursor.skip_group()?;
        }
        self.skip_unnamed_addr();
        let space = self.address_space()?;
        let is_set_by_host = self.cursor.eat_word("externally_initialized");
        let start = self.cursor;
        let is_constant = match self.cursor.word() {
            b"constant" => !is_set_by_host,
            b"global" => false,
            b"alias" => return self.alias(name, binding),
            b"ifunc" => bail!(start.loc(), "`ifunc` is not supported"),
            _ => return Err(start.expected("`global` or `constant`")),
        };
        let home = self.ir.declare_variable(&name.of_symbol(), space, binding, !is_declaration)?;
        self.define(
            name,
            if let Home::Symbol(symbol) = home { Global::Symbol(symbol) } else { Global::Message(space) },
        )?;
        let ty = self.ty()?;
        let has_value = !is_declaration && !self.cursor.eat_word("undef") && !self.cursor.eat_word("poison");
        let initializer = has_value.then_some(Written(self.cursor.loc().0.into()));
        if has_value {
            self.skip_constant()?;
        }
        let align = self.variable_options()?;
        self.ir.schedule_variable(home, VariableHeader { ty, align, is_constant, is_thread_local }, loc, initializer);
        Ok(())
    }

    fn variable_options(&mut self) -> Result<Option<Align>> {
        let mut align = None;
        while self.cursor.eat(b',') {
            if !self.placement(&mut align)? {
                self.skip_attachment()?;
            }
        }
        self.function_attributes(&mut Attributes::new(), drop)?;
        // With no comma before it, this is an attribute, which LLVM accepts and ignores.
        self.placement(&mut None).map(|_| align)
    }

    fn alias(&mut self, name: Name<'t>, binding: Binding) -> Result<()> {
        self.ty()?;
        self.cursor.expect(b',')?;
        let (target, symbol) = (self.cursor.loc(), self.ir.declare_alias(&name.of_symbol(), binding)?);
        if !self.is_at_untyped_aliasee() {
            self.ty()?;
        }
        self.skip_constant()?;
        self.variable_options()?;
        symbol.inspect(|&symbol| self.ir.schedule_alias(symbol, Written(target.0.into())));
        self.define(name, symbol.filter(|_| binding.is_replaceable()).map_or(Global::Alias(target), Global::Symbol))
    }

    fn is_at_untyped_aliasee(&self) -> bool {
        matches!(self.cursor.peek_word(), b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr")
    }

    pub(super) fn aliasee(&mut self) -> Result<Operand> {
        if !self.is_at_untyped_aliasee() {
            let ty = self.ty()?;
            return self.operand(ty);
        }
        let opcode = self.cursor.word();
        self.constant_expression(opcode)?.ok_or_else(|| self.cursor.expected("`(`"))
    }

    /// What follows `define` or `declare`.
    fn header(&mut self, has_body: bool, pending: &mut Pending) -> Result<()> {
        self.skip_attachments()?;
        let ((binding, _), convention) = (self.linkage(), self.calling_convention()?);
        let mut result = ArgumentType::plain(Ty::Void);
        self.parameter_attributes(&mut result)?;
        result.ty = self.ty()?;
        if self.cursor.peek() != b'@' {
            return Err(self.cursor.expected("the function's name"));
        }
        let name = self.cursor.name(1)?;
        let (mut params, mut is_variadic) = (Vec::new(), false);
        let mut types: SmallVec<_> = smallvec![result];
        self.cursor.expect(b'(')?;
        self.list(b')', |this| {
            is_variadic = this.cursor.eat_word("...");
            if !is_variadic {
                let mut param = ArgumentType::plain(this.ty()?);
                this.parameter_attributes(&mut param)?;
                types.push(param);
                let (loc, is_named) = (this.cursor.loc(), this.cursor.peek() == b'%');
                let name = is_named.then(|| this.cursor.name(1)).transpose()?;
                if has_body {
                    params.push((loc, name));
                }
            }
            Ok(())
        })?;
        let (attributes, groups) = self.header_options()?;
        if !has_body && is_intrinsic(&name.of_symbol()) {
            return Ok(());
        }
        let header = Header { types, is_variadic, convention, groups: SmallVec::new(), attributes };
        let symbol = self.ir.declare_function(&name.of_symbol(), binding, has_body, header)?;
        pending.groups.extend(groups.into_iter().map(|group| (symbol, group)));
        if has_body {
            let start = self.cursor.loc();
            self.skip_attachments()?;
            if self.cursor.peek() != b'{' {
                return Err(self.cursor.expected("`{`"));
            }
            self.skip_body(pending)?;
            self.bodies.insert(symbol, Body { start, length: self.cursor.since(start).len(), params });
        }
        self.define(name, Global::Symbol(symbol))
    }

    /// If its braces do not match, it ends with the first line that starts with one: reading the body then finds the
    /// fault itself. That is tried once, as the search for a brace may have gone through all the input.
    fn skip_body(&mut self, pending: &mut Pending) -> Result<()> {
        let start = self.cursor;
        self.cursor.skip_group().or_else(|error| {
            self.cursor = start;
            let is_first = !std::mem::replace(&mut pending.has_unclosed_body, true);
            let length = memchr::memmem::find(start.rest(), b"\n}").filter(|_| is_first);
            length.map(|length| self.cursor.advance(length + 2)).ok_or(error)
        })
    }

    fn header_options(&mut self) -> Result<(Attributes, SmallVec<[u64; 2]>)> {
        let (mut attributes, mut groups) = (Attributes::new(), SmallVec::new());
        self.skip_unnamed_addr();
        self.address_space()?;
        loop {
            self.function_attributes(&mut attributes, |group| groups.push(group))?;
            if !self.placement(&mut None)? {
                break;
            }
        }
        // Nothing can unwind on a GPU, so a personality is never called.
        if self.cursor.eat_word("personality") {
            self.ty()?;
            self.skip_constant()?;
        }
        Ok((attributes, groups))
    }
}
