//! A module: its functions, and everything that they refer to.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Align, Effects, Flags, Function, Inst, Loc, Op, PointerWidths, Sign, SourceLines, Space, Type};

/// A function or variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IntrinsicId(u32);
entity_impl!(IntrinsicId, "intrinsic");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

/// How many bodies are kept for their buffers although the last module had no use for them.
const MOST_UNUSED: usize = 16;

/// The bodies are apart from the declarations, so that a pass can edit one while it reads the others.
#[derive(Default)]
pub struct Module {
    pub decls: Declarations,
    pub functions: Vec<Function>,
    spare_functions: Vec<Function>,
}

impl Module {
    /// Empties the module, and keeps the buffers of its functions for the next ones.
    pub fn clear(&mut self) {
        self.decls = Declarations::default();
        // Bodies also come from elsewhere, and the buffers must not pile up.
        self.spare_functions.truncate(if self.functions.is_empty() { usize::MAX } else { MOST_UNUSED });
        self.spare_functions.extend(self.functions.drain(..).rev());
    }

    /// An empty module that takes over one in so many of the kept buffers.
    pub fn lend_buffers(&mut self, shares: usize) -> Self {
        let spare_functions = self.spare_functions.drain(..self.spare_functions.len() / shares).collect();
        Self { spare_functions, ..Self::default() }
    }

    /// An empty body, for the caller to fill and push to `functions`.
    pub fn new_function(&mut self, symbol: Symbol) -> Function {
        let mut function = self.spare_functions.pop().unwrap_or_default();
        function.reset(symbol);
        function
    }
}

#[derive(Default)]
pub struct Declarations {
    /// Empty if the input names none.
    pub triple: String,
    pub pointers: PointerWidths,
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    pub signatures: PrimaryMap<SignatureId, Signature>,
    pub intrinsics: PrimaryMap<IntrinsicId, Intrinsic>,
    pub asms: PrimaryMap<AsmId, InlineAsm>,
    /// The module flags that have integer values.
    pub flags: Vec<(String, i64)>,
    /// Assembly text to copy to the output.
    pub module_asm: Vec<u8>,
    pub lines: SourceLines,
    /// By which AMD's OpenCL runtime prints what a kernel leaves in its buffer.
    pub printf_formats: Vec<String>,
    /// Where each function's body lies, in an input that has no lines to point at.
    pub extents: Vec<(Range<Loc>, Symbol)>,
}

impl Declarations {
    /// The declaration of a function body.
    pub fn of(&self, function: &Function) -> &FunctionDecl {
        self.symbols[function.symbol].function().expect("a body belongs to a function")
    }

    pub fn signature_of(&self, function: &Function) -> &Signature {
        &self.signatures[self.of(function).signature]
    }

    /// The name of the function whose extent holds `loc`, or of the symbol that is declared there.
    pub fn name_at(&self, loc: Loc) -> Option<&str> {
        let body =
            self.extents.iter().find(|(extent, _)| extent.contains(&loc)).map(|&(_, symbol)| &self.symbols[symbol]);
        body.or_else(|| self.symbols.values().find(|symbol| symbol.loc == loc)).map(|symbol| symbol.name.as_str())
    }

    pub fn flag(&self, name: &str) -> Option<i64> {
        self.flags.iter().find(|(key, _)| key == name).map(|&(_, value)| value)
    }

    #[inline]
    pub fn effects(&self, inst: &Inst) -> Effects {
        use Op::*;
        match inst.op {
            Load(access) if access.is_atomic() || inst.flags.contains(Flags::VOLATILE) => Effects::Writes,
            Load(_) | Alloca(_) | StackSave => Effects::Reads,
            Store(_) | Atomic(..) | CompareSwap(_) | Fence(..) | Call(_) | Trap | StackRestore => Effects::Writes,
            MemCopy { .. } | MemMove { .. } | MemSet(_) | LifetimeStart(_) | LifetimeEnd(_) => Effects::Writes,
            Jump | Branch | Switch | Return | Unreachable => Effects::Pinned,
            Intrinsic(_) if inst.flags.contains(Flags::VOLATILE) => Effects::Writes,
            Intrinsic(id) => self.intrinsics[id].effects,
            Asm(id) => self.asms[id].effects,
            _ => Effects::Pure,
        }
    }
}

#[derive(Clone)]
pub struct SymbolData {
    pub name: String,
    pub loc: Loc,
    pub linkage: Linkage,
    /// Whether it is weak, and the definition that takes its place may do something else.
    pub is_replaceable: bool,
    /// Whether it is weak, and may be dropped if the module does not use it.
    pub is_discardable: bool,
    /// Whether anything but a direct call refers to it.
    pub address_taken: bool,
    /// Whether `llvm.used` or `llvm.compiler.used` asks to keep it.
    pub is_retained: bool,
    pub kind: SymbolKind,
}

impl SymbolData {
    pub fn function(&self) -> Option<&FunctionDecl> {
        match &self.kind {
            SymbolKind::Function(function) => Some(function),
            SymbolKind::Variable(_) => None,
        }
    }

    pub fn variable(&self) -> Option<&Variable> {
        match &self.kind {
            SymbolKind::Variable(variable) => Some(variable),
            SymbolKind::Function(_) => None,
        }
    }
}

#[derive(Clone)]
pub enum SymbolKind {
    Function(FunctionDecl),
    Variable(Variable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Defined in another module.
    Imported,
    Exported,
    /// Exported, but another module's definition may take its place.
    Weak,
    /// Like `Weak`, and starts as zeros.
    Common,
    Internal,
}

#[derive(Clone)]
pub struct FunctionDecl {
    pub signature: SignatureId,
    pub is_kernel: bool,
    pub attributes: Vec<AttributeGroup>,
}

/// LLVM's function attributes, such as `("noinline", "")` and `("target-features", "+ptx80")`. Functions share them.
pub type AttributeGroup = Arc<[(String, String)]>;

impl FunctionDecl {
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes
            .iter()
            .flat_map(|group| group.iter())
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }
}

#[derive(Clone, Default)]
pub struct Variable {
    /// Never the generic space: such variables are global ones, and their addresses are cast.
    pub space: Space,
    pub size: u64,
    pub align: Align,
    /// The type of the whole variable, if it is one scalar.
    pub scalar: Option<Type>,
    /// Whether it keeps its initial value for good.
    pub is_constant: bool,
    /// Whether the host reaches it through unified memory.
    pub is_managed: bool,
    /// Set if it holds no data, and stands for something that the host binds.
    pub handle: Option<Handle>,
    /// `None` if it is imported, or starts undefined.
    pub initializer: Option<Initializer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    Texture,
    Surface,
    Sampler,
}

#[derive(Clone, Default)]
pub struct Initializer {
    /// The first bytes of the variable. The rest are zeros.
    pub bytes: Vec<u8>,
    /// In order of their offsets.
    pub addresses: Vec<InitialAddress>,
}

/// An address that the loader writes into a variable.
#[derive(Clone, Copy)]
pub struct InitialAddress {
    pub offset: u64,
    /// The pointer's type, whose space is the symbol's or the generic one.
    pub ty: Type,
    pub symbol: Symbol,
    pub addend: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Param>,
    pub result: Option<Param>,
    /// For each part of the parameters, the position of its parameter.
    owners: Vec<u32>,
}

impl Signature {
    pub fn new(params: Vec<Param>, result: Option<Param>) -> Self {
        let owners =
            (0..).zip(&params).flat_map(|(position, param)| param.parts.iter().map(move |_| position)).collect();
        Self { params, result, owners }
    }

    /// The parameter that an [`Op::Param`] is a part of.
    pub fn param_of_part(&self, part: u32) -> &Param {
        &self.params[self.owners[part as usize] as usize]
    }
}

/// A parameter or result, with as much of its original type as calling conventions need.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub kind: ParamKind,
    /// The size in memory, of the pointee if the kind is `ByVal`.
    pub size: u32,
    pub align: Align,
    /// The values that carry it. For `ByVal`, the pointer.
    pub parts: Vec<Part>,
    pub attributes: ParamAttributes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParamKind {
    Scalar,
    /// A vector, array or struct.
    Composite,
    /// A pointer to memory of which the callee gets its own copy.
    ByVal,
}

/// One value of a composite, and its place in the composite's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub offset: u32,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ParamAttributes {
    /// How a narrow integer is to be widened.
    pub extension: Option<Sign>,
    pub pointee_align: Align,
    pub no_alias: bool,
    pub read_only: bool,
    /// A kernel's `byval` parameter that all threads may read, and point to, in place.
    pub grid_constant: bool,
    /// `inreg`: the caller would like it in a scalar register.
    pub in_register: bool,
    /// For `byref`, the size of the pointee, which is what a kernel's caller passes.
    pub referenced_bytes: Option<u32>,
}

/// An intrinsic that is no [`Op`], which leaves it to a back end.
#[derive(Clone)]
pub struct Intrinsic {
    /// In full, as in `llvm.nvvm.barrier0`.
    pub name: String,
    /// Its first use.
    pub loc: Loc,
    pub params: Vec<Type>,
    pub results: Vec<Type>,
    /// The worst, until a back end says better.
    pub effects: Effects,
}

#[derive(Clone)]
pub struct InlineAsm {
    pub template: Template,
    /// The outputs, and then the inputs.
    pub operands: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub effects: Effects,
}

#[derive(Clone)]
pub struct AsmOperand {
    pub role: AsmRole,
    /// Without `=` and `&`. Empty for a tied input.
    pub constraint: String,
    /// Its parts, among the instruction's results or operands.
    pub parts: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmRole {
    Output,
    /// An output that is written before all inputs are read.
    EarlyOutput,
    Input,
    /// An input that arrives in the registers of the given output.
    Tied(u32),
}

/// Assembly text with holes.
#[derive(Clone, Debug, Default)]
pub struct Template {
    pub text: Vec<u8>,
    /// In order, each with its position in `text`.
    pub holes: Vec<(u32, Hole)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    Operand {
        index: u32,
        modifier: Option<u8>,
    },
    /// A number that differs each time the template is written.
    Unique,
}

impl Template {
    /// Reads LLVM's notation: `$1`, `${1}`, `${1:m}`, `${:uid}`, and `$$` for a dollar. `None` for any other `$`.
    pub fn parse(mut source: &[u8]) -> Option<Self> {
        let number = |digits: &[u8]| str::from_utf8(digits).ok()?.parse().ok();
        let holes = Vec::with_capacity(source.iter().filter(|&&byte| byte == b'$').count());
        let mut template = Self { text: Vec::with_capacity(source.len()), holes };
        while let Some(dollar) = source.iter().position(|&byte| byte == b'$') {
            template.text.extend_from_slice(&source[..dollar]);
            source = &source[dollar + 1..];
            let (hole, length) = match source.first()? {
                b'$' => {
                    template.text.push(b'$');
                    source = &source[1..];
                    continue;
                }
                b'{' => {
                    let close = source.iter().position(|&byte| byte == b'}')?;
                    let hole = match &source[1..close] {
                        b":uid" => Hole::Unique,
                        [digits @ .., b':', letter] => {
                            Hole::Operand { index: number(digits)?, modifier: Some(*letter) }
                        }
                        digits => Hole::Operand { index: number(digits)?, modifier: None },
                    };
                    (hole, close + 1)
                }
                _ => {
                    let digits = source.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    (Hole::Operand { index: number(&source[..digits])?, modifier: None }, digits)
                }
            };
            template.holes.push((template.text.len() as u32, hole));
            source = &source[length..];
        }
        template.text.extend_from_slice(source);
        Some(template)
    }
}
