//! The top level of a module: its target, variables and function headers.

use warpsmith_ir::{
    Align, Error, FunctionDecl, Initializer, Linkage, Loc, Result, Space, Symbol, SymbolData, SymbolKind, Type,
    Variable, bail, ensure,
};

use super::Parser;
use super::attributes::Attributes;
use super::cursor::Name;
use super::metadata::{Attachments, NamedMetadata};
use crate::lower::{ArgumentType, Operand};
use crate::types::Ty;

pub struct Global {
    pub symbol: Symbol,
    /// The space of its address, as its definition, or else its first use, has it.
    space: Space,
    is_defined: bool,
    /// A function's index in `Parser::headers`.
    pub header: Option<usize>,
    /// Why a declared function cannot be used. Until it is, that is no error.
    pub refusal: Option<Error>,
}

pub struct Header<'t> {
    name: Name<'t>,
    pub symbol: Symbol,
    /// The result's, and then the parameters'.
    pub types: Vec<ArgumentType>,
    pub param_names: Vec<(Loc, Option<Name<'t>>)>,
    is_variadic: bool,
    is_kernel: bool,
    pub attributes: Attributes,
    pub group_size: Option<Loc>,
    groups: Vec<u64>,
    pub body: Option<Loc>,
    /// The number of its `!dbg` node.
    pub subprogram: Option<u32>,
}

impl Header<'_> {
    pub fn annotate(&mut self, key: &str, value: i128) {
        let axis = key
            .strip_suffix(['x', 'y', 'z'])
            .map(|base| (base.trim_end_matches('_'), key.as_bytes()[base.len()] - b'x'));
        match (key, axis) {
            ("kernel", _) => self.is_kernel |= value == 1,
            ("align", _) => ArgumentType::align_on_stack(self.types.iter_mut(), value),
            (_, Some((base @ ("maxntid" | "reqntid" | "cluster_dim"), axis))) => {
                let key = format!("nvvm.{base}");
                let known = self.attributes.iter().rfind(|(name, _)| *name == key).map_or("1", |(_, sizes)| sizes);
                let mut sizes: Vec<String> = known.split(',').map(String::from).collect();
                sizes.resize(sizes.len().max(usize::from(axis) + 1), "1".into());
                sizes[usize::from(axis)] = value.to_string();
                self.attributes.push((key, sizes.join(",")));
            }
            ("cluster_max_blocks", _) => self.attributes.push(("nvvm.maxclusterrank".into(), value.to_string())),
            _ => self.attributes.push((format!("nvvm.{key}"), value.to_string())),
        }
    }
}

impl Name<'_> {
    pub fn is_intrinsic(&self) -> bool {
        matches!(self, Name::Text(text) if text.starts_with(b"llvm.") || text.starts_with(b"__nvvm_reflect"))
    }
}

impl<'t> Parser<'t, '_> {
    pub(super) fn outline(&mut self) -> Result<()> {
        let (mut data_layout, mut triple) = (String::new(), String::new());
        let mut named = NamedMetadata::default();
        while !self.cursor.is_at_end() {
            let start = self.cursor;
            self.ir.b.loc = start.loc();
            match (self.cursor.peek(), self.cursor.word()) {
                (b'!', _) => self.metadata_definition(&mut named)?,
                (b'%', _) => self.type_definition()?,
                (b'@', _) => self.variable()?,
                (b'^', _) => self.summary_entry()?,
                (b'$', name) => self.comdat(name)?,
                (_, b"define") => self.header(true)?,
                (_, b"declare") => self.header(false)?,
                (_, b"attributes") => self.attribute_group()?,
                (_, b"source_filename") => _ = self.assigned_string()?,
                (_, b"target") => self.target(&mut data_layout, &mut triple)?,
                (_, b"module") => {
                    self.cursor.expect_word("asm")?;
                    self.ir.module.decls.module_asm.extend(self.cursor.string()?.iter().chain(b"\n"));
                }
                _ if start.rest().starts_with(b"BC\xc0\xde") => {
                    return Err(start.error("bitcode is not supported: pass IR as text"));
                }
                _ if matches!(start.rest(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                    return Err(start.error("the input is UTF-16: save it as UTF-8"));
                }
                _ => return Err(start.expected("a function, variable, type, attribute group or metadata node")),
            }
        }
        self.check_all_defined()?;
        self.apply_named_metadata(&named)?;
        self.apply_group_sizes()?;
        (0..self.headers.len()).try_for_each(|index| self.declare_function(index))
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

    fn check_all_defined(&self) -> Result<()> {
        let types = self.named_types.iter().filter_map(|(name, ty)| Some((ty.undefined_at?, '%', name)));
        let undefined = self.globals.iter().filter(|(_, global)| !global.is_defined);
        let globals = undefined.map(|(name, global)| (self.ir.module.decls.symbols[global.symbol].loc, '@', name));
        match types.chain(globals).min_by_key(|&(loc, ..)| loc) {
            Some((loc, sigil, name)) => bail!(loc, "`{sigil}{name}` is not defined"),
            None => Ok(()),
        }
    }

    /// The symbol of that name. If it is new, it is an empty variable until its definition says otherwise.
    fn intern(&mut self, name: &Name<'t>, space: Space, loc: Loc) -> Result<&mut Global> {
        if !self.globals.contains_key(name) {
            let text = match name {
                Name::Number(number) => format!("__unnamed_{number}"),
                Name::Text(text) => {
                    String::from_utf8(text.to_vec()).map_err(|_| Error::new(loc, "a name is not UTF-8"))?
                }
            };
            let kind = SymbolKind::Variable(Variable { space, ..Variable::default() });
            let data = SymbolData {
                name: text,
                loc,
                linkage: Linkage::Imported,
                address_taken: false,
                is_retained: false,
                kind,
            };
            let symbol = self.ir.module.decls.symbols.push(data);
            self.globals.insert(name.clone(), Global { symbol, space, is_defined: false, header: None, refusal: None });
        }
        let global = self.globals.get_mut(name).expect("it was just added");
        ensure!(
            global.space == space,
            loc,
            "`@{name}` is in address space {} elsewhere, not {}",
            global.space.0,
            space.0
        );
        Ok(global)
    }

    fn define(&mut self, name: &Name<'t>, space: Space, linkage: Linkage, header: Option<usize>) -> Result<Symbol> {
        let loc = self.ir.b.loc;
        let global = self.intern(name, space, loc)?;
        ensure!(!global.is_defined, loc, "`@{name}` is defined twice");
        (global.is_defined, global.header) = (true, header);
        let symbol = global.symbol;
        let data = &mut self.ir.module.decls.symbols[symbol];
        (data.loc, data.linkage) = (loc, linkage);
        Ok(symbol)
    }

    /// `@name` as an operand.
    pub(super) fn global(&mut self, ty: Ty) -> Result<Operand> {
        let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
        let Ty::Scalar(Type::Ptr { space, .. }) = ty else {
            return Err(self.ir.mismatch("a pointer type for a global", ty));
        };
        ensure!(!self.locals.is_in_body || self.globals.contains_key(&name), loc, "`@{name}` is not defined");
        let global = self.intern(&name, space, loc)?;
        if let Some(refusal) = &global.refusal {
            bail!(loc, "`@{name}` cannot be used: {refusal}");
        }
        let symbol = global.symbol;
        Ok(self.ir.address_of(symbol, space))
    }

    /// The linkage here, and what follows it that is of no account on a GPU.
    fn linkage(&mut self) -> Option<Linkage> {
        let linkage = self.cursor.keyword(|word| match word {
            b"external" | b"extern_weak" => Some(Linkage::Imported),
            b"private" | b"internal" | b"available_externally" | b"appending" => Some(Linkage::Internal),
            b"weak" | b"weak_odr" | b"linkonce" | b"linkonce_odr" => Some(Linkage::Weak),
            b"common" => Some(Linkage::Common),
            _ => None,
        });
        for word in ["dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport"] {
            self.cursor.eat_word(word);
        }
        linkage
    }

    fn skip_unnamed_addr(&mut self) {
        _ = self.cursor.eat_word("unnamed_addr") || self.cursor.eat_word("local_unnamed_addr");
    }

    /// One of the options that variables and functions share. Tells whether there was one.
    fn placement(&mut self, align: &mut Option<Align>) -> Result<bool> {
        if self.cursor.eat_word("align") {
            *align = Some(self.alignment()?);
        } else if ["section", "partition", "code_model", "gc"].iter().any(|word| self.cursor.eat_word(word)) {
            self.cursor.raw_string()?;
        } else if self.cursor.eat_word("comdat") {
            if self.cursor.peek() == b'(' {
                self.cursor.skip_group()?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn variable(&mut self) -> Result<()> {
        let (loc, name) = (self.cursor.loc(), self.cursor.name(1)?);
        self.cursor.expect(b'=')?;
        // Such a variable has an initialiser here, but lives in another module.
        let is_elsewhere = self.cursor.peek_word() == b"available_externally";
        let linkage = self.linkage().unwrap_or(Linkage::Exported);
        self.skip_unnamed_addr();
        let space = self.address_space()?;
        let is_set_by_host = self.cursor.eat_word("externally_initialized");
        let start = self.cursor;
        let is_constant = match self.cursor.word() {
            b"constant" => !is_set_by_host,
            b"global" => false,
            word @ (b"alias" | b"ifunc" | b"thread_local") => {
                bail!(start.loc(), "`{}` is not supported", word.escape_ascii())
            }
            _ => return Err(start.expected("`global` or `constant`")),
        };
        let (symbol, ty) = (self.define(&name, space, linkage, None)?, self.ty()?);
        let layout = self.ir.layout(ty)?;
        let mut initializer = None;
        if linkage != Linkage::Imported && !self.cursor.eat_word("undef") && !self.cursor.eat_word("poison") {
            self.initializer(ty, 0, initializer.insert(Initializer::default()))?;
        }
        let mut align = None;
        while self.cursor.eat(b',') {
            if !self.placement(&mut align)? {
                self.attachment(&mut Attachments::default())?;
            }
        }
        self.function_attributes(&mut Attributes::new(), drop)?;
        if name.is_intrinsic() {
            return self.special_variable(symbol, loc, initializer.unwrap_or_default());
        }
        let data = &mut self.ir.module.decls.symbols[symbol];
        if is_elsewhere {
            (data.linkage, initializer) = (Linkage::Imported, None);
        }
        data.kind = SymbolKind::Variable(Variable {
            space: if space == Space::GENERIC { Space::GLOBAL } else { space },
            size: layout.size,
            align: align.unwrap_or(layout.align),
            scalar: if let Ty::Scalar(scalar) = ty { Some(scalar) } else { None },
            is_constant,
            is_managed: false,
            handle: None,
            initializer,
        });
        Ok(())
    }

    /// The `llvm.` variables are messages to the compiler. Each is left as an unused, empty variable.
    fn special_variable(&mut self, symbol: Symbol, loc: Loc, initializer: Initializer) -> Result<()> {
        let symbols = &mut self.ir.module.decls.symbols;
        symbols[symbol].linkage = Linkage::Internal;
        match symbols[symbol].name.as_str() {
            "llvm.used" | "llvm.compiler.used" => {
                initializer.addresses.iter().for_each(|address| symbols[address.symbol].is_retained = true);
            }
            "llvm.global_ctors" | "llvm.global_dtors" => {
                ensure!(initializer.addresses.is_empty(), loc, "global constructors and destructors are not supported");
            }
            _ => {}
        }
        Ok(())
    }

    /// What follows `define` or `declare`.
    fn header(&mut self, has_body: bool) -> Result<()> {
        self.function_metadata()?;
        let linkage = self.linkage().filter(|&linkage| linkage != Linkage::Imported);
        let linkage = if has_body { linkage.unwrap_or(Linkage::Exported) } else { Linkage::Imported };
        let is_kernel = self.calling_convention()?;
        let mut result = ArgumentType::plain(Ty::Void);
        self.parameter_attributes(&mut result)?;
        result.ty = self.ty()?;
        if self.cursor.peek() != b'@' {
            return Err(self.cursor.expected("the function's name"));
        }
        let name = self.cursor.name(1)?;
        let (mut types, mut param_names, mut is_variadic) = (vec![result], Vec::new(), false);
        self.cursor.expect(b'(')?;
        self.list(b')', |this| {
            is_variadic = this.cursor.eat_word("...");
            if !is_variadic {
                let mut param = ArgumentType::plain(this.ty()?);
                this.parameter_attributes(&mut param)?;
                types.push(param);
                param_names
                    .push((this.cursor.loc(), (this.cursor.peek() == b'%').then(|| this.cursor.name(1)).transpose()?));
            }
            Ok(())
        })?;
        let (attributes, groups) = self.header_options()?;
        self.lines.attached = None;
        let group_size = if has_body { self.function_metadata()?.group_size } else { None };
        let body = has_body.then_some(self.cursor.loc());
        if has_body {
            if self.cursor.peek() != b'{' {
                return Err(self.cursor.expected("`{`"));
            }
            self.cursor.skip_body()?;
        } else if name.is_intrinsic() {
            return Ok(());
        }
        let symbol = self.define(&name, Space::GENERIC, linkage, Some(self.headers.len()))?;
        self.headers.push(Header {
            name,
            symbol,
            types,
            param_names,
            is_variadic,
            is_kernel,
            attributes,
            group_size,
            groups,
            body,
            subprogram: self.lines.attached,
        });
        Ok(())
    }

    fn header_options(&mut self) -> Result<(Attributes, Vec<u64>)> {
        let (mut attributes, mut groups) = (Attributes::new(), Vec::new());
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
            self.typed_operand()?;
        }
        Ok((attributes, groups))
    }

    fn function_metadata(&mut self) -> Result<Attachments> {
        let mut found = Attachments::default();
        while self.cursor.peek() == b'!' {
            self.attachment(&mut found)?;
        }
        Ok(found)
    }

    fn declare_function(&mut self, index: usize) -> Result<()> {
        let header = &mut self.headers[index];
        let SymbolData { loc, address_taken, .. } = self.ir.module.decls.symbols[header.symbol];
        self.ir.b.loc = loc;
        let signature = match self.ir.signature(&header.types, header.is_variadic) {
            Ok(signature) => signature,
            Err(error) if header.body.is_some() || address_taken => return Err(error),
            Err(error) => {
                self.globals.get_mut(&header.name).expect("a header has a global").refusal = Some(error);
                return Ok(());
            }
        };
        ensure!(!header.is_kernel || header.types[0].ty == Ty::Void, loc, "a kernel cannot return a value");
        let groups = header.groups.iter().filter_map(|group| self.attribute_groups.get(group));
        let attributes = groups.flatten().cloned().chain([std::mem::take(&mut header.attributes).into()]).collect();
        let function = FunctionDecl { signature, is_kernel: header.is_kernel, attributes };
        self.ir.module.decls.symbols[header.symbol].kind = SymbolKind::Function(function);
        Ok(())
    }
}
