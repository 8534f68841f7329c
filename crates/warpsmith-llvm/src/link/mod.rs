//! Copies from libraries what a module reaches.
//!
//! As in LLVM, the strongest definition of a name counts, or the first of several, and two plain ones clash. A function
//! or constant that is copied becomes internal to the module, so that it can go once it is inlined.

mod library;

pub use library::Library;

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ir::{
    Align, Declarations, Error, Function, Linkage, Loc, Module, Op, Param, Result, Signature, SignatureId, Symbol,
    SymbolData, SymbolKind, bail, ensure,
};

use crate::Options;
use crate::lower::Outcomes;

/// A symbol of the library at that position.
type Origin = (usize, Symbol);

#[derive(Default)]
pub struct Linked {
    /// The module's own functions that are reached, and have not been read. If there are any, the work is unfinished.
    pub unread: Vec<Symbol>,
    /// Whether a function that was copied has a fence for arithmetic.
    pub has_fence: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Declared,
    LinkOnce,
    Weak,
    /// Of this size.
    Common(u64),
    Plain,
}

impl Strength {
    fn of(data: &SymbolData) -> Self {
        match data.linkage {
            Linkage::Imported => Self::Declared,
            Linkage::Weak if data.is_discardable => Self::LinkOnce,
            Linkage::Weak => Self::Weak,
            Linkage::Common => Self::Common(data.variable().map_or(0, |variable| variable.size)),
            Linkage::Exported | Linkage::Internal => Self::Plain,
        }
    }
}

/// What the code on one side takes a variable to be.
struct View {
    variable: Symbol,
    size: u64,
    align: Align,
    loc: Loc,
}

struct Linker<'m> {
    module: &'m mut Module,
    /// Of the module's own symbols.
    outcomes: &'m Outcomes,
    linked: Linked,
    views: Vec<View>,
    libraries: &'m mut [Library],
    options: Options,
    /// The module's symbols that libraries can name, and whether that has been settled.
    visible: FxHashMap<String, (Symbol, bool)>,
    /// Every name in the module.
    taken: FxHashSet<String>,
    internals: FxHashMap<Origin, Symbol>,
    signatures: FxHashMap<Signature, SignatureId>,
    /// The symbols that are reached, and may be defined by a library.
    unsettled: Vec<Symbol>,
    /// The definitions that are yet to be copied.
    pending: Vec<(Origin, Symbol)>,
    /// The libraries from which something has been copied.
    used: Vec<bool>,
}

/// `module` has been read with `options` from an input of `input_bytes`.
pub fn link(
    module: &mut Module,
    outcomes: &Outcomes,
    input_bytes: usize,
    options: &Options,
    libraries: &mut [Library],
) -> Result<Linked> {
    if libraries.is_empty() {
        return Ok(Linked::default());
    }
    let mut end = input_bytes + 1;
    for library in libraries.iter_mut() {
        library.start = Loc(end as u32);
        end += library.input().len() + 1;
        ensure!(u32::try_from(end).is_ok(), Loc(0), "the input and its libraries are larger than the limit of 4 GiB");
    }
    let decls = &module.decls;
    let visible = decls.symbols.iter().filter(|(_, data)| data.linkage != Linkage::Internal);
    let mut linker = Linker {
        options: Options {
            pointers: Some(decls.pointers.clone()),
            source_lines: false,
            only: None,
            threads: 1,
            ..options.clone()
        },
        visible: visible.map(|(symbol, data)| (data.name.clone(), (symbol, false))).collect(),
        taken: decls.symbols.values().map(|data| data.name.clone()).collect(),
        internals: FxHashMap::default(),
        signatures: decls.signatures.iter().map(|(id, signature)| (signature.clone(), id)).collect(),
        unsettled: Vec::new(),
        pending: Vec::new(),
        used: vec![false; libraries.len()],
        linked: Linked::default(),
        views: Vec::new(),
        outcomes,
        module,
        libraries,
    };
    linker.run().map(|()| linker.linked)
}

impl Linker<'_> {
    fn run(&mut self) -> Result<()> {
        let initializers = self.module.decls.symbols.values().filter_map(|data| data.variable()?.initializer.as_ref());
        let mut reached: Vec<Symbol> = initializers.flat_map(|it| &it.addresses).map(|it| it.symbol).collect();
        reached.extend(self.module.functions.iter().flat_map(|func| func.symbols()));
        reached.into_iter().for_each(|symbol| self.reach(symbol));

        let (own, mut replaced) = (self.module.functions.len(), FxHashSet::default());
        while !self.unsettled.is_empty() {
            let round = std::mem::take(&mut self.unsettled);
            let names = round.iter().map(|&symbol| self.module.decls.symbols[symbol].name.as_str());
            self.libraries.iter_mut().try_for_each(|library| library.load(&self.options, names.clone()))?;
            round.into_iter().try_for_each(|symbol| self.settle(symbol))?;
            while let Some((origin, symbol)) = self.pending.pop() {
                self.copy(origin, symbol)?;
                replaced.insert(symbol);
            }
        }
        let mut positions = 0..;
        self.module.functions.retain(|func| positions.next() >= Some(own) || !replaced.contains(&func.symbol));
        self.module.functions.sort_by_key(|func| func.symbol);
        self.reconcile_variables()
    }

    /// Each variable must be as large and as aligned as any side takes it to be.
    fn reconcile_variables(&mut self) -> Result<()> {
        for &View { variable, size, align, loc } in &self.views {
            let data = &mut self.module.decls.symbols[variable];
            let SymbolKind::Variable(variable) = &mut data.kind else { continue };
            let (fits, defined) = (size <= variable.size || data.linkage == Linkage::Imported, variable.size);
            ensure!(fits, loc, "`{}` has {size} bytes here, but the definition that counts has {defined}", data.name);
            (variable.size, variable.align) = (variable.size.max(size), variable.align.max(align));
        }
        Ok(())
    }

    fn reach(&mut self, symbol: Symbol) {
        if let Some((known, is_settled)) = self.visible.get_mut(&self.module.decls.symbols[symbol].name)
            && *known == symbol
            && !std::mem::replace(is_settled, true)
        {
            self.unsettled.push(symbol);
        }
    }

    /// Chooses among the definitions of a name.
    fn settle(&mut self, symbol: Symbol) -> Result<()> {
        let data = &self.module.decls.symbols[symbol];
        let (mut strongest, mut choice) = (Strength::of(data), None);
        for (position, library) in self.libraries.iter().enumerate() {
            let Some((theirs, offered)) = library.export(&data.name) else { continue };
            let strength = Strength::of(offered);
            if (strongest, strength) == (Strength::Plain, Strength::Plain) {
                let other = if choice.is_some() { "an earlier library" } else { "the module" };
                bail!(library.relocate(offered.loc), "`{}` is defined both here and in {other}", data.name)
            }
            if strength > strongest {
                (strongest, choice) = (strength, Some((position, theirs)));
            }
        }
        if let Some(origin @ (position, theirs)) = choice {
            self.libraries[position].check(theirs)?;
            self.check_fit(origin, symbol)?;
            self.pending.push((origin, symbol));
        } else if self.outcomes.get(symbol).is_some_and(|outcome| outcome.is_unread) {
            self.linked.unread.push(symbol);
        }
        Ok(())
    }

    /// The code on both sides has been built for what its own side says the symbol is.
    fn check_fit(&mut self, (position, theirs): Origin, ours: Symbol) -> Result<()> {
        let (library, decls) = (&self.libraries[position], &self.module.decls);
        let (their_data, our_data) = (&library.decls().symbols[theirs], &decls.symbols[ours]);
        let fits = match (&their_data.kind, &our_data.kind) {
            (SymbolKind::Variable(one), SymbolKind::Variable(other)) => {
                for (side, loc) in [(one, library.relocate(their_data.loc)), (other, our_data.loc)] {
                    self.views.push(View { variable: ours, size: side.size, align: side.align, loc });
                }
                one.space == other.space
            }
            (SymbolKind::Function(theirs), SymbolKind::Function(ours)) => {
                are_alike(&library.decls().signatures[theirs.signature], &decls.signatures[ours.signature])
                    && theirs.is_kernel == ours.is_kernel
            }
            _ => false,
        };
        ensure!(fits, our_data.loc, "`{}` has another type in a library", our_data.name);
        Ok(())
    }

    /// The module's symbol for one of a library's.
    fn symbol(&mut self, origin @ (position, theirs): Origin) -> Result<Symbol> {
        let data = &self.libraries[position].decls().symbols[theirs];
        let is_internal = data.linkage == Linkage::Internal;
        // Of a function, only the header matters so far.
        if data.function().is_none() {
            self.libraries[position].check(theirs)?;
        }
        let known =
            if is_internal { self.internals.get(&origin) } else { self.visible.get(&data.name).map(|it| &it.0) };
        let symbol = known.copied().unwrap_or_else(|| self.declare(origin));
        if !is_internal {
            self.check_fit(origin, symbol)?;
            self.reach(symbol);
        }
        Ok(symbol)
    }

    fn declare(&mut self, origin @ (position, theirs): Origin) -> Symbol {
        let mut data = self.translated(origin);
        let is_internal = std::mem::replace(&mut data.linkage, Linkage::Imported) == Linkage::Internal;
        (data.is_replaceable, data.is_discardable) = (false, false);
        // Only what is copied counts, and not what else the library has read.
        data.address_taken = data.is_retained;
        if let SymbolKind::Variable(variable) = &mut data.kind {
            variable.initializer = None;
        }
        // Where two symbols have one name, an internal one gives way.
        let name = data.name.clone();
        let mut candidates = (0..).map(|number| if number == 0 { name.clone() } else { format!("{name}.{number}") });
        let free = candidates.find(|candidate| self.taken.insert(candidate.clone())).expect("there are enough numbers");
        let symbols = &mut self.module.decls.symbols;
        if is_internal {
            data.name = free;
        } else if let Some(other) = (free != name).then(|| symbols.values_mut().find(|it| it.name == name)).flatten() {
            other.name = free;
        }
        let symbol = symbols.push(data);
        if is_internal {
            self.internals.insert((position, theirs), symbol);
            self.pending.push((origin, symbol));
        } else {
            self.visible.insert(name, (symbol, false));
        }
        symbol
    }

    /// A library's symbol, with all but the addresses in its initialiser in the module's terms.
    fn translated(&mut self, (position, theirs): Origin) -> SymbolData {
        let library = &self.libraries[position];
        let mut data = library.decls().symbols[theirs].clone();
        data.loc = library.relocate(data.loc);
        if let SymbolKind::Function(function) = &mut data.kind {
            function.signature = self.signature(position, function.signature);
        }
        data
    }

    fn signature(&mut self, position: usize, id: SignatureId) -> SignatureId {
        let (signature, all) = (&self.libraries[position].decls().signatures[id], &mut self.module.decls.signatures);
        *self.signatures.entry(signature.clone()).or_insert_with(|| all.push(signature.clone()))
    }

    fn copy(&mut self, origin @ (position, theirs): Origin, symbol: Symbol) -> Result<()> {
        self.libraries[position].check(theirs)?;
        self.linked.has_fence |= self.libraries[position].has_fence(theirs);
        let mut data = self.translated(origin);
        let is_private = match &mut data.kind {
            SymbolKind::Variable(variable) => {
                for address in variable.initializer.iter_mut().flat_map(|it| &mut it.addresses) {
                    address.symbol = self.symbol((position, address.symbol))?;
                    self.module.decls.symbols[address.symbol].address_taken = true;
                }
                variable.is_constant
            }
            SymbolKind::Function(function) => !function.is_kernel,
        };
        let old = &mut self.module.decls.symbols[symbol];
        // What the module itself exports stays visible.
        let linkage = if is_private && old.linkage == Linkage::Imported { Linkage::Internal } else { data.linkage };
        old.is_replaceable = data.is_replaceable && linkage == Linkage::Weak;
        old.is_discardable &= data.is_discardable;
        (old.linkage, old.loc, old.kind) = (linkage, data.loc, data.kind);
        if !std::mem::replace(&mut self.used[position], true) {
            self.module.decls.module_asm.extend(&self.libraries[position].decls().module_asm);
        }
        let Some(mut func) = self.libraries[position].body(theirs).cloned() else { return Ok(()) };
        let mut known = FxHashMap::default();
        func.transplant(symbol, self.libraries[position].start, |op| match op {
            Op::Symbol(symbol) => self.symbol((position, symbol)).map(Op::Symbol),
            Op::Call(_) | Op::Intrinsic(_) | Op::Asm(_) => {
                Ok(*known.entry(op).or_insert_with(|| self.callee(position, op)))
            }
            _ => Ok::<_, Error>(op),
        })?;
        note_taken_addresses(&func, &mut self.module.decls);
        self.module.functions.push(func);
        Ok(())
    }

    fn callee(&mut self, position: usize, op: Op) -> Op {
        let (library, decls) = (&self.libraries[position], &mut self.module.decls);
        match op {
            Op::Call(id) => Op::Call(self.signature(position, id)),
            Op::Asm(id) => Op::Asm(decls.asms.push(library.decls().asms[id].clone())),
            Op::Intrinsic(id) => {
                let mut intrinsic = library.decls().intrinsics[id].clone();
                intrinsic.loc = library.relocate(intrinsic.loc);
                Op::Intrinsic(decls.intrinsics.push(intrinsic))
            }
            _ => op,
        }
    }
}

/// Marks the symbols that `func` refers to by anything but a call that fits them.
fn note_taken_addresses(func: &Function, decls: &mut Declarations) {
    for inst in func.insts() {
        for (position, &arg) in func.args(inst).iter().enumerate() {
            let Op::Symbol(symbol) = func[arg].op else { continue };
            let is_called = match (func[inst].op, decls.symbols[symbol].function()) {
                (Op::Call(id), Some(callee)) if position == 0 => {
                    are_alike(&decls.signatures[id], &decls.signatures[callee.signature])
                }
                _ => false,
            };
            decls.symbols[symbol].address_taken |= !is_called;
        }
    }
}

/// In all that caller and callee must agree on.
fn are_alike(one: &Signature, other: &Signature) -> bool {
    fn passing(param: &Param) -> impl PartialEq {
        (param.kind, param.size, param.align, &param.parts)
    }
    let agree = |one: &[Param], other: &[Param]| one.iter().map(passing).eq(other.iter().map(passing));
    agree(&one.params, &other.params) && agree(one.result.as_slice(), other.result.as_slice())
}
