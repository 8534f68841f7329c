//! Variables, functions and aliases, and which bodies are to be read.
//!
//! A reader declares every symbol, applies the named metadata and calls [`Lowering::finish_declarations`]. Only then
//! may it evaluate a constant. Last, it reads each body that [`Lowering::next_body`] asks for.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use warpsmith_ir::{
    Align, AttributeGroup, Error, FunctionDecl, Initializer, Linkage, Op, Result, Space, Symbol, SymbolData,
    SymbolKind, Type, Variable, bail, ensure,
};

use super::{ArgumentType, Lowering, Operand};
use crate::types::Ty;

/// LLVM's kinds of linkage, as far as they differ on a GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    External,
    Internal,
    Common,
    /// `weak` and `linkonce`, which mean the same in each module if they are `_odr`.
    Weak {
        is_odr: bool,
        is_discardable: bool,
    },
    /// `available_externally`: a copy of a definition in another module.
    Copied,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    Plain,
    Kernel,
    Graphics,
}

impl Convention {
    /// By LLVM's numbers.
    pub fn numbered(number: u64) -> Self {
        match number {
            71 | 76 | 91 => Self::Kernel,
            87..=90 | 93 | 95 | 96 | 100 | 104 | 105 | 124 => Self::Graphics,
            _ => Self::Plain,
        }
    }
}

pub type Attributes = Vec<(String, String)>;

#[derive(Clone)]
pub struct Header {
    /// The result's, and then the parameters'.
    pub types: Vec<ArgumentType>,
    pub is_variadic: bool,
    pub convention: Convention,
    pub groups: Vec<AttributeGroup>,
    /// These take precedence over the groups.
    pub attributes: Attributes,
}

/// What a variable's definition goes to. Some whose names start with `llvm.` are messages to the compiler.
#[derive(Clone, Copy)]
pub enum Home {
    Symbol(Symbol),
    Used,
    Constructors,
    Destructors,
    Nowhere,
}

#[derive(Clone, Copy)]
pub struct VariableHeader {
    pub ty: Ty,
    pub align: Option<Align>,
    pub is_constant: bool,
}

pub(super) struct Global {
    /// The space of its address.
    space: Space,
    pub header: Option<Rc<Header>>,
    /// Why a function cannot be used. Until it is, that is no error.
    refusal: Option<Error>,
    /// Whether it has a body that nothing has asked for.
    is_dormant: bool,
    /// The function that it is an alias of.
    forwards_to: Option<Symbol>,
}

/// Whether a function of this name, if it has no body, is left to the compiler.
pub fn is_intrinsic(name: &[u8]) -> bool {
    name.starts_with(b"llvm.") || name.starts_with(b"__nvvm_reflect")
}

/// The name of a symbol that has only a number.
pub fn unnamed(number: u32) -> Vec<u8> {
    format!("__unnamed_{number}").into_bytes()
}

impl Binding {
    pub fn is_replaceable(self) -> bool {
        matches!(self, Self::Weak { is_odr: false, .. })
    }

    fn linkage(self, is_defined: bool) -> Linkage {
        match self {
            _ if !is_defined => Linkage::Imported,
            Self::External => Linkage::Exported,
            Self::Internal | Self::Copied => Linkage::Internal,
            Self::Common => Linkage::Common,
            Self::Weak { .. } => Linkage::Weak,
        }
    }
}

impl Lowering<'_> {
    /// A new symbol, which is an empty variable until it is known to be something else.
    fn declare(&mut self, name: &[u8], space: Space, binding: Binding, is_defined: bool) -> Result<Symbol> {
        let (loc, linkage) = (self.b.loc, binding.linkage(is_defined));
        let is_replaceable = is_defined && binding.is_replaceable();
        let is_discardable = is_defined && matches!(binding, Binding::Weak { is_discardable: true, .. });
        let name = String::from_utf8(name.to_vec()).map_err(|_| Error::new(loc, "a name is not UTF-8"))?;
        let home = if space == Space::GENERIC { Space::GLOBAL } else { space };
        let kind = SymbolKind::Variable(Variable { space: home, ..Variable::default() });
        self.globals.push(Global { space, header: None, refusal: None, is_dormant: false, forwards_to: None });
        let data = SymbolData {
            name,
            loc,
            linkage,
            is_replaceable,
            is_discardable,
            address_taken: false,
            is_retained: false,
            kind,
        };
        Ok(self.module.decls.symbols.push(data))
    }

    pub fn declare_variable(&mut self, name: &[u8], space: Space, binding: Binding, is_defined: bool) -> Result<Home> {
        Ok(match name {
            b"llvm.used" | b"llvm.compiler.used" => Home::Used,
            b"llvm.global_ctors" => Home::Constructors,
            b"llvm.global_dtors" => Home::Destructors,
            b"llvm.global.annotations" | b"llvm.embedded.module" | b"llvm.embedded.object" | b"llvm.cmdline" => {
                Home::Nowhere
            }
            _ => Home::Symbol(self.declare(name, space, binding, is_defined && binding != Binding::Copied)?),
        })
    }

    pub fn define_variable(&mut self, home: Home, header: VariableHeader, value: Option<Initializer>) -> Result<()> {
        let layout = self.layout(header.ty)?;
        self.initial_bytes += value.as_ref().map_or(0, |value| value.bytes.len() as u64);
        let symbols = &mut self.module.decls.symbols;
        match (home, value) {
            (Home::Symbol(symbol), value) => {
                let SymbolData { kind: SymbolKind::Variable(variable), linkage, .. } = &mut symbols[symbol] else {
                    unreachable!("it was declared as a variable")
                };
                (variable.size, variable.align) = (layout.size, header.align.unwrap_or(layout.align));
                variable.scalar = if let Ty::Scalar(scalar) = header.ty { Some(scalar) } else { None };
                variable.is_constant = header.is_constant;
                variable.initializer = value.filter(|_| *linkage != Linkage::Imported);
            }
            (Home::Used, Some(list)) => list.addresses.iter().for_each(|it| symbols[it.symbol].is_retained = true),
            (Home::Constructors | Home::Destructors, Some(list)) => self.note_structors(home, header.ty, &list)?,
            _ => {}
        }
        Ok(())
    }

    pub fn declare_function(
        &mut self,
        name: &[u8],
        binding: Binding,
        has_body: bool,
        header: Header,
    ) -> Result<Symbol> {
        let symbol = self.declare(name, Space::GENERIC, binding, has_body)?;
        let global = &mut self.globals[symbol];
        (global.header, global.is_dormant) = (Some(Rc::new(header)), has_body);
        Ok(symbol)
    }

    /// For a reader that does not know its symbols by their names.
    pub fn check_names_differ(&self) -> Result<()> {
        let mut names = FxHashSet::default();
        match self.module.decls.symbols.values().find(|symbol| !names.insert(&symbol.name)) {
            Some(symbol) => bail!(symbol.loc, "`@{}` is defined twice", symbol.name),
            None => Ok(()),
        }
    }

    /// For changes before [`Self::finish_declarations`]. `None` for a variable.
    pub fn header_mut(&mut self, symbol: Symbol) -> Option<&mut Header> {
        self.globals[symbol].header.as_mut().map(Rc::make_mut)
    }

    pub fn finish_declarations(&mut self) {
        for symbol in self.globals.keys() {
            self.b.loc = self.module.decls.symbols[symbol].loc;
            self.globals[symbol].refusal = self.finish_declaration(symbol).err();
        }
    }

    pub(super) fn finish_declaration(&mut self, symbol: Symbol) -> Result<()> {
        let buffer = ArgumentType::plain(Ty::Scalar(self.pointer_type(Space::GENERIC)));
        let Some(header) = self.header_mut(symbol) else { return Ok(()) };
        header.types.extend(header.is_variadic.then_some(buffer));
        let mut attributes = std::mem::take(&mut header.groups);
        attributes.push(std::mem::take(&mut header.attributes).into());

        let (header, loc) = (self.header(symbol), self.b.loc);
        let is_kernel = header.convention == Convention::Kernel;
        ensure!(
            header.convention != Convention::Graphics,
            loc,
            "graphics shaders are not supported, only compute code"
        );
        ensure!(!is_kernel || header.types[0].ty == Ty::Void, loc, "a kernel cannot return a value");
        ensure!(!is_kernel || !header.is_variadic, loc, "a kernel cannot be variadic");
        let signature = self.signature(&header.types)?;
        self.module.decls.symbols[symbol].kind =
            SymbolKind::Function(FunctionDecl { signature, is_kernel, attributes });
        Ok(())
    }

    pub(super) fn header(&self, function: Symbol) -> Rc<Header> {
        self.globals[function].header.clone().expect("the symbol is a function")
    }

    /// Within the module an alias is only a name for its constant. One that others can see needs a symbol too.
    pub fn declare_alias(&mut self, name: &[u8], binding: Binding) -> Result<Option<Symbol>> {
        (binding.linkage(true) != Linkage::Internal)
            .then(|| self.declare(name, Space::GENERIC, binding, true))
            .transpose()
    }

    /// Makes the alias's symbol a function that calls `target`.
    pub fn define_alias(&mut self, alias: Symbol, target: Operand) -> Result<()> {
        let (target, symbols) = (self.b[self.pointer(target)?].op, &mut self.module.decls.symbols);
        let (target, function) = match target {
            Op::Symbol(target) if let Some(function) = symbols[target].function().filter(|it| !it.is_kernel) => {
                (target, FunctionDecl { attributes: function.attributes.clone(), ..*function })
            }
            _ => bail!(symbols[alias].loc, "only an alias of a function that is no kernel can be exported"),
        };
        symbols[alias].kind = SymbolKind::Function(function);
        let header = Some(self.header(target));
        self.globals[alias] =
            Global { space: Space::GENERIC, header, refusal: None, is_dormant: true, forwards_to: Some(target) };
        Ok(())
    }

    fn want(&mut self, symbol: Symbol) {
        if std::mem::take(&mut self.globals[symbol].is_dormant) {
            self.wanted.push_back(symbol);
        }
    }

    /// Notes that code or data refers to a symbol.
    pub(super) fn use_symbol(&mut self, symbol: Symbol) -> Result<()> {
        if let Some(refusal) = &self.globals[symbol].refusal {
            bail!(self.b.loc, "`@{}` cannot be used: {refusal}", self.module.decls.symbols[symbol].name);
        }
        self.want(symbol);
        Ok(())
    }

    pub fn address_of(&mut self, symbol: Symbol) -> Result<Operand> {
        self.use_symbol(symbol)?;
        let (data, space) = (&mut self.module.decls.symbols[symbol], self.globals[symbol].space);
        data.address_taken = true;
        let home = data.variable().map_or(space, |variable| variable.space);
        let [home, wanted]: [Type; 2] = [home, space].map(|space| self.pointer_type(space));
        let address = self.b.leaf(Op::Symbol(symbol), home);
        let address = self.b.convert(Op::SpaceCast, wanted, address);
        Ok(self.scalar(address))
    }

    /// Asks for the bodies that the options name, or else for all. Comes after the aliases are defined.
    pub fn want_roots(&mut self) {
        let names: Option<FxHashSet<&String>> = self.options.only.as_ref().map(|names| names.iter().collect());
        for symbol in self.globals.keys() {
            if names.as_ref().is_none_or(|names| names.contains(&self.module.decls.symbols[symbol].name)) {
                self.want(symbol);
            }
        }
    }

    pub fn next_body(&mut self) -> Result<Option<Symbol>> {
        while let Some(symbol) = self.wanted.pop_front() {
            self.b.loc = self.module.decls.symbols[symbol].loc;
            match &self.globals[symbol] {
                Global { refusal: Some(refusal), .. } => return Err(refusal.clone()),
                &Global { forwards_to: Some(target), .. } => self.build_forwarder(symbol, target)?,
                _ => return Ok(Some(symbol)),
            }
        }
        Ok(None)
    }

    pub fn finish_module(&mut self) -> Result<()> {
        self.build_structor_kernels()?;
        self.module.functions.sort_by_key(|func| func.symbol);
        Ok(())
    }
}
