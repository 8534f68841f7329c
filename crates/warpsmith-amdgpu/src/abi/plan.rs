//! What must be settled over the whole call graph before any function is selected.

use warpsmith_ir::{Declarations, EntityRef, Function, Linkage, Module, Op, Result, Space, Symbol, Value, ensure};

use super::{Denormals, Inputs, Lds, Usage, linking};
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
    callees: Vec<usize>,
    shared_variables: Vec<Symbol>,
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
            functions.iter().map(|func| plan.survey(decls, intrinsics, options, func)).collect::<Result<_>>()?;

        let is_function = |symbol: Symbol| is_imported_function(decls, symbol);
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

    /// Whether a caller in another module does enough for the function.
    pub fn is_linkable(
        &self,
        decls: &Declarations,
        func: &Function,
        index: usize,
        usage: Usage,
        options: &Options,
    ) -> bool {
        let (needs, lds) = (&self.needs[index], &self.common.lds);
        let is_exported = decls.symbols[func.symbol].linkage != Linkage::Internal && !decls.of(func).is_kernel;
        let is_modest = usage.sgprs <= linking::USAGE.sgprs
            && usage.all_vgprs <= linking::USAGE.vgprs
            && usage.agprs == 0
            && self.stack_align <= linking::STACK_ALIGN;
        let is_closed = !needs.calls_unknown && lds.size == 0 && lds.dynamic_align.is_none();
        is_exported && is_modest && is_closed && linking::inputs(options).contains(needs.inputs)
    }

    fn survey(
        &self,
        decls: &Declarations,
        intrinsics: &Intrinsics,
        options: &Options,
        func: &Function,
    ) -> Result<Needs> {
        let (mut needs, is_kernel) = (Needs::default(), decls.of(func).is_kernel);
        for inst in func.insts() {
            match func[inst].op {
                Op::Intrinsic(id) => needs.inputs |= intrinsics[id].inputs(options),
                Op::SpaceCast => needs.inputs |= inputs_of_cast(func, inst, options),
                Op::Call(_) => match func[func.arg(inst, 0)].op {
                    Op::Symbol(callee) if let Some(body) = self.body(callee) => needs.callees.push(body),
                    _ => needs.calls_unknown = true,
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
                        needs.imports_functions |= is_imported_function(decls, symbol);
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
                        stack.push((caller, next + 1));
                    }
                }
            }
        }
    }

    /// Each gets one address, which is free in all the kernels that may reach it.
    fn place_variables_of_callees(&mut self, decls: &Declarations, kernels: &[usize], others: &[usize]) -> Result<()> {
        let (mut uses, mut visitor) = (Vec::new(), vec![None; self.needs.len()]);
        let is_any_used = others.iter().any(|&index| !self.needs[index].shared_variables.is_empty());
        for &kernel in kernels.iter().filter(|_| is_any_used) {
            let needs = &self.needs[kernel];
            let mut pending = if needs.calls_unknown { others.to_vec() } else { needs.callees.clone() };
            while let Some(callee) = pending.pop() {
                if visitor[callee].replace(kernel) != Some(kernel) {
                    uses.extend(self.needs[callee].shared_variables.iter().map(|&symbol| (symbol, kernel)));
                    pending.extend(&self.needs[callee].callees);
                }
            }
        }
        uses.sort_unstable();
        uses.dedup();
        for users in uses.chunk_by(|a, b| a.0 == b.0) {
            let start = users.iter().map(|&(_, kernel)| self.needs[kernel].lds.size).max().unwrap_or(0);
            for &(symbol, kernel) in users {
                self.needs[kernel].lds.size = start;
                self.needs[kernel].lds.extend(decls, &[symbol])?;
            }
            self.common.lds.size = start;
            self.common.lds.extend(decls, &[users[0].0])?;
        }
        Ok(())
    }

    fn place_shared_variables(&mut self, decls: &Declarations, kernels: &[usize]) -> Result<()> {
        let has_calls = |needs: &Needs| needs.calls_unknown || !needs.callees.is_empty();
        let mut widest = self.common.lds.clone();
        for &index in kernels {
            let needs = &mut self.needs[index];
            needs.lds.extend(decls, &needs.shared_variables)?;
            if has_calls(needs) && widest.dynamic_align.is_some() {
                widest.size = widest.size.max(needs.lds.size);
                widest.dynamic_align = widest.dynamic_align.max(needs.lds.dynamic_align);
            }
        }
        // A called function cannot tell which kernel runs, so the dynamic part starts at one address in all that call.
        widest.close(0);
        for &index in kernels {
            let needs = &mut self.needs[index];
            needs.lds.close(if has_calls(needs) && widest.dynamic_align.is_some() { widest.size } else { 0 });
        }
        self.common.lds = widest;
        Ok(())
    }
}

fn is_imported_function(decls: &Declarations, symbol: Symbol) -> bool {
    decls.symbols[symbol].linkage == Linkage::Imported && decls.symbols[symbol].function().is_some()
}

fn inputs_of_cast(func: &Function, inst: Value, options: &Options) -> Inputs {
    let (from, mut inputs) = (func.ty(func.arg(inst, 0)), Inputs::empty());
    inputs.set(options.aperture_input(), from.bits() == 32);
    inputs.set(Inputs::FLAT_SCRATCH, from.space() == Some(Space::PRIVATE) && options.initializes_flat_scratch());
    inputs
}
