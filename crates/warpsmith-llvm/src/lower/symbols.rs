//! Variables, functions and aliases.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use warpsmith_ir::{
    Align, AttributeGroup, Error, FunctionDecl, Initializer, Linkage, Op, Result, Space, Symbol, SymbolData,
    SymbolKind, Type, Variable, bail, ensure,
};

use super::definitions::{Definition, Outcome};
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
        const PTX_KERNEL: u64 = 71;
        const SPIR_KERNEL: u64 = 76;
        const AMDGPU_KERNEL: u64 = 91;
        const AMDGPU_SHADERS: [u64; 11] = [87, 88, 89, 90, 93, 95, 96, 100, 104, 105, 124];
        match number {
            PTX_KERNEL | SPIR_KERNEL | AMDGPU_KERNEL => Self::Kernel,
            _ if AMDGPU_SHADERS.contains(&number) => Self::Graphics,
            _ => Self::Plain,
        }
    }
}

pub type Attributes = Vec<(String, String)>;

/// The function attributes without quotes that a pass or a back end may ask for, with LLVM's numbers for them.
pub const KEPT_ATTRIBUTES: [(&str, u64); 4] =
    [("alwaysinline", 2), ("noinline", 14), ("noreturn", 17), ("optnone", 37)];

#[derive(Clone)]
pub struct Header {
    /// The result's, and then the parameters'.
    pub types: SmallVec<[ArgumentType; 3]>,
    pub is_variadic: bool,
    pub convention: Convention,
    pub groups: SmallVec<[AttributeGroup; 1]>,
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
    pub is_thread_local: bool,
}

#[derive(Default)]
pub(super) struct Global {
    /// The space of its address.
    space: Space,
    pub header: Option<Rc<Header>>,
    /// Whether it is a function that has yet to get its signature.
    is_unfinished: bool,
    /// Why a function cannot be used. Until it is, that is no error.
    pub refusal: Option<Error>,
    /// Its definition, while nothing has asked for that.
    pub dormant: Option<Definition>,
    pub outcome: Outcome,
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
        self.globals.push(Global { space, ..Global::default() });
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

    pub fn reserve_symbols(&mut self, count: usize) {
        self.globals.reserve(count);
        self.module.decls.symbols.reserve(count);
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

    pub(super) fn define_variable(
        &mut self,
        home: Home,
        header: VariableHeader,
        value: Option<Initializer>,
    ) -> Result<()> {
        ensure!(!header.is_thread_local, self.b.loc, "`thread_local` is not supported");
        let is_imported =
            matches!(home, Home::Symbol(it) if self.module.decls.symbols[it].linkage == Linkage::Imported);
        let (size, align) = match self.layout(header.ty) {
            Ok(layout) => (layout.size, layout.align),
            // Only its address is needed, so its type may be opaque.
            Err(error) if is_imported => self.spend(error.message().len()).map(|()| (0, Align::ONE))?,
            Err(error) => return Err(error),
        };
        self.initial_bytes += value.as_ref().map_or(0, |value| value.bytes.len() as u64);
        let symbols = &mut self.module.decls.symbols;
        match (home, value) {
            (Home::Symbol(symbol), value) => {
                let SymbolData { kind: SymbolKind::Variable(variable), .. } = &mut symbols[symbol] else {
                    unreachable!("it was declared as a variable")
                };
                (variable.size, variable.align) = (size, header.align.unwrap_or(align));
                variable.scalar = if let Ty::Scalar(scalar) = header.ty { Some(scalar) } else { None };
                variable.is_constant = header.is_constant;
                variable.initializer = value.filter(|_| !is_imported);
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
        mut header: Header,
    ) -> Result<Symbol> {
        let symbol = self.declare(name, Space::GENERIC, binding, has_body)?;
        if header.is_variadic {
            header.types.push(ArgumentType::plain(Ty::Scalar(self.pointer_type(Space::GENERIC))));
        }
        let global = &mut self.globals[symbol];
        (global.header, global.is_unfinished) = (Some(Rc::new(header)), true);
        global.dormant = has_body.then_some(Definition::Body);
        Ok(symbol)
    }

    /// For a reader that does not know its symbols by their names.
    pub fn check_names_differ(&self) -> Result<()> {
        let mut names = FxHashSet::with_capacity_and_hasher(self.globals.len(), Default::default());
        match self.module.decls.symbols.values().find(|symbol| !names.insert(&symbol.name)) {
            Some(symbol) => bail!(symbol.loc, "`@{}` is defined twice", symbol.name),
            None => Ok(()),
        }
    }

    /// For changes before any definition is read. `None` for a variable.
    pub fn header_mut(&mut self, symbol: Symbol) -> Option<&mut Header> {
        self.globals[symbol].header.as_mut().map(Rc::make_mut)
    }

    /// A library's plain functions can wait until they are wanted, and few ever are.
    pub(super) fn finish_declarations(&mut self) -> Result<()> {
        for symbol in self.globals.keys() {
            let is_kernel = self.globals[symbol].header.as_ref().is_some_and(|it| it.convention == Convention::Kernel);
            if is_kernel || !self.options.is_library() {
                self.finish_declaration(symbol)?;
            }
        }
        Ok(())
    }

    /// Fails only if there has been too much work.
    pub(super) fn finish_declaration(&mut self, symbol: Symbol) -> Result<()> {
        if std::mem::take(&mut self.globals[symbol].is_unfinished) {
            let resume = std::mem::replace(&mut self.b.loc, self.module.decls.symbols[symbol].loc);
            let refusal = self.give_signature(symbol).err();
            self.spend(refusal.as_ref().map_or(0, |refusal| refusal.message().len()))?;
            (self.globals[symbol].refusal, self.b.loc) = (refusal, resume);
        }
        Ok(())
    }

    fn give_signature(&mut self, symbol: Symbol) -> Result<()> {
        let header = self.header_mut(symbol).expect("the symbol is a function");
        let own = Some(std::mem::take(&mut header.attributes)).filter(|own| !own.is_empty());
        let attributes = header.groups.drain(..).chain(own.map(AttributeGroup::from)).collect();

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
    pub(super) fn define_alias(&mut self, alias: Symbol, target: Operand) -> Result<()> {
        let (target, symbols) = (self.b[self.pointer(target)?].op, &mut self.module.decls.symbols);
        let (target, function) = match target {
            Op::Symbol(target) if let Some(function) = symbols[target].function().filter(|it| !it.is_kernel) => {
                (target, FunctionDecl { attributes: function.attributes.clone(), ..*function })
            }
            _ => bail!(symbols[alias].loc, "only an alias of a function that is no kernel can be exported"),
        };
        symbols[alias].kind = SymbolKind::Function(function);
        let (header, dormant) = (Some(self.header(target)), Some(Definition::Forwarder(target)));
        self.globals[alias] = Global { header, dormant, ..Global::default() };
        Ok(())
    }

    /// Notes that code or data refers to a symbol.
    pub(super) fn use_symbol(&mut self, symbol: Symbol) -> Result<()> {
        self.want(symbol)?;
        if let Some(refusal) = &self.globals[symbol].refusal {
            bail!(self.b.loc, "`@{}` cannot be used: {refusal}", self.module.decls.symbols[symbol].name);
        }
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

    /// A variable that is a message to the compiler has no address, but `llvm.used` may list it.
    pub fn address_of_message(&mut self, space: Space) -> Result<Operand> {
        ensure!(self.is_listing_used, self.b.loc, "a variable of LLVM's own has no address");
        self.undef(Ty::Scalar(self.pointer_type(space)))
    }
}
