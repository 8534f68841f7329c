//! What must be settled over the whole call graph before any function is selected.

use warpsmith_ir::{
    Declarations, EntityRef, Function, Linkage, Module, Op, Result, Space, Symbol, SymbolData, Value, ensure,
    in_parallel,
};

use super::{Denormals, Inputs, Lds, linking};
use crate::intrinsics::Intrinsics;
use crate::{Format, Options};

#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// With those of its callees.
    pub inputs: Inputs,
    /// Whether it, or a callee, calls a function that is not compiled by then: through a pointer, or in a recursion.
    pub calls_unknown: bool,
    /// For a kernel.
    pub lds: Lds,
    imports_functions: bool,
    /// Whether it may be called before it is compiled: through a pointer, or in a recursion.
    pub is_unknown: bool,
    calls_pointers: bool,
    pub(super) callees: Vec<usize>,
    pub(super) shared_variables: Vec<Symbol>,
}

pub(crate) struct Plan {
    /// The functions by their index in the module: callees before their callers, and kernels last.
    pub order: Vec<usize>,
    pub needs: Vec<Needs>,
    /// What all the functions that are not kernels need.
    pub common: Needs,
    /// Every frame starts at a multiple of this.
    pub stack_align: u32,
    /// Whether a function that is not a kernel may run with denormals flushed.
    pub may_flush: bool,
    /// Whether the module refers to functions that a linker is to find.
    pub imports_functions: bool,
    bodies: Vec<Option<usize>>,
}

impl Plan {
    pub fn of(module: &Module, intrinsics: &Intrinsics, options: &Options) -> Result<Self> {
        let (decls, functions) = (&module.decls, &module.functions);
        let mut bodies = vec![None; decls.symbols.len()];
        functions.iter().enumerate().for_each(|(index, func)| bodies[func.symbol.index()] = Some(index));
        let aligns = functions.iter().flat_map(|func| func.slots.values()).map(|slot| slot.align.bytes());
        let stack_align = aligns.fold(4, u64::max).min(1 << 20) as u32;
        let may_flush = functions.iter().any(|func| Denormals::of(decls, func, options) != Denormals::KEPT);
        let mut plan = Self {
            order: Vec::new(),
            needs: Vec::new(),
            common: Needs::default(),
            stack_align,
            may_flush,
            imports_functions: false,
            bodies,
        };
        plan.needs =
            in_parallel(options.threads, functions.iter(), |func| plan.survey(decls, intrinsics, options, func))?;

        let is_function = |symbol: Symbol| linking::is_callee(&decls.symbols[symbol], Linkage::Imported);
        let initializers = decls.symbols.values().filter_map(|symbol| symbol.variable()?.initializer.as_ref());
        plan.imports_functions = plan.needs.iter().any(|needs| needs.imports_functions)
            || initializers.flat_map(|it| &it.addresses).any(|address| is_function(address.symbol));
        if plan.imports_functions {
            (plan.common.inputs, plan.stack_align) = (linking::inputs(options), stack_align.max(linking::STACK_ALIGN));
        }

        let (kernels, others): (Vec<usize>, Vec<usize>) =
            (0..functions.len()).partition(|&index| decls.of(&functions[index]).is_kernel);
        plan.sort(others.iter().chain(&kernels).copied());
        for &index in &others {
            plan.common.inputs |= plan.needs[index].inputs;
        }
        for needs in plan.needs.iter_mut().filter(|needs| needs.calls_unknown) {
            needs.inputs |= plan.common.inputs;
            plan.common.calls_unknown = true;
        }
        plan.place_variables_of_callees(decls, &kernels, &others)?;
        plan.place_shared_variables(decls, &kernels)?;
        Ok(plan)
    }

    /// The index of a function that the module defines.
    pub fn body(&self, symbol: Symbol) -> Option<usize> {
        self.bodies[symbol.index()]
    }

    pub fn uses_function_pointers(&self, decls: &Declarations) -> bool {
        let is_target = |symbol: &SymbolData| symbol.address_taken && symbol.function().is_some_and(|it| !it.is_kernel);
        self.needs.iter().any(|needs| needs.calls_pointers) || decls.symbols.values().any(is_target)
    }

    fn survey(
        &self,
        decls: &Declarations,
        intrinsics: &Intrinsics,
        options: &Options,
        func: &Function,
    ) -> Result<Needs> {
        let (mut needs, is_kernel) = (Needs::default(), decls.of(func).is_kernel);
        needs.is_unknown = !is_kernel && decls.symbols[func.symbol].address_taken;
        for inst in func.insts() {
            match func[inst].op {
                Op::Intrinsic(id) => needs.inputs |= intrinsics[id].inputs(options),
                Op::SpaceCast => needs.inputs |= inputs_of_cast(func, inst, options),
                Op::Call(_) => match func[func.arg(inst, 0)].op {
                    Op::Symbol(callee) if let Some(body) = self.body(callee) => needs.callees.push(body),
                    Op::Symbol(_) => needs.calls_unknown = true,
                    _ => (needs.calls_unknown, needs.calls_pointers) = (true, true),
                },
                _ => {}
            }
            for &arg in func.args(inst) {
                match func[arg].op {
                    Op::Param(_) | Op::ParamAddress(_) if is_kernel => needs.inputs |= Inputs::ARGUMENTS,
                    Op::Symbol(symbol) if func.ty(arg).space() == Some(Space::SHARED) => {
                        needs.shared_variables.push(symbol)
                    }
                    Op::Symbol(symbol) => {
                        let data = &decls.symbols[symbol];
                        ensure!(
                            data.linkage != Linkage::Imported || options.format != Format::CodeObject,
                            func.loc(inst),
                            "`{}` is not defined, and a code object is not linked further",
                            data.name
                        );
                        needs.imports_functions |= linking::is_callee(data, Linkage::Imported);
                    }
                    _ => {}
                }
            }
        }
        Ok(needs)
    }

    /// A depth-first search from each root in turn.
    fn sort(&mut self, roots: impl Iterator<Item = usize>) {
        let (mut is_seen, mut is_done) = (vec![false; self.needs.len()], vec![false; self.needs.len()]);
        for root in roots {
            let mut stack = if std::mem::replace(&mut is_seen[root], true) { continue } else { vec![(root, 0)] };
            while let Some((caller, next)) = stack.pop() {
                match self.needs[caller].callees.get(next).copied() {
                    None => {
                        is_done[caller] = true;
                        self.order.push(caller);
                    }
                    Some(callee) if !std::mem::replace(&mut is_seen[callee], true) => {
                        stack.extend([(caller, next), (callee, 0)])
                    }
                    Some(callee) => {
                        let (inputs, calls_unknown) = (self.needs[callee].inputs, self.needs[callee].calls_unknown);
                        self.needs[caller].inputs |= inputs;
                        self.needs[caller].calls_unknown |= calls_unknown || !is_done[callee];
                        self.needs[callee].is_unknown |= !is_done[callee];
                        stack.push((caller, next + 1));
                    }
                }
            }
        }
    }
}

fn inputs_of_cast(func: &Function, inst: Value, options: &Options) -> Inputs {
    let (from, mut inputs) = (func.ty(func.arg(inst, 0)), Inputs::empty());
    inputs.set(options.aperture_input(), from.bits() == 32);
    inputs.set(Inputs::FLAT_SCRATCH, from.space() == Some(Space::PRIVATE) && options.initializes_flat_scratch());
    inputs
}
