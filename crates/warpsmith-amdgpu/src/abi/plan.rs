//! What must be settled over the whole call graph before any function is selected.

use warpsmith_ir::{Declarations, EntityRef, Function, Module, Op, Result, Space, Symbol, Value, ensure};

use super::{Denormals, Inputs, Lds};
use crate::Options;
use crate::intrinsics::Intrinsics;

#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// With those of its callees.
    pub inputs: Inputs,
    /// Whether it, or a callee, calls a function that is not compiled by then: through a pointer, or in a recursion.
    pub calls_unknown: bool,
    /// For a kernel.
    pub lds: Lds,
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
    /// Whether some kernel, and so any function that is not one, runs with denormals flushed.
    pub may_flush: bool,
    bodies: Vec<Option<usize>>,
}

impl Plan {
    pub fn of(module: &Module, intrinsics: &Intrinsics, options: &Options) -> Result<Self> {
        let (decls, functions) = (&module.decls, &module.functions);
        let mut bodies = vec![None; decls.symbols.len()];
        functions.iter().enumerate().for_each(|(index, func)| bodies[func.symbol.index()] = Some(index));
        let aligns = functions.iter().flat_map(|func| func.slots.values()).map(|slot| slot.align.bytes());
        let stack_align = aligns.fold(4, u64::max).min(1 << 20) as u32;
        let may_flush = functions
            .iter()
            .any(|func| decls.of(func).is_kernel && Denormals::of(decls, func, options) != Denormals::KEPT);
        let mut plan =
            Self { order: Vec::new(), needs: Vec::new(), common: Needs::default(), stack_align, may_flush, bodies };
        plan.needs =
            functions.iter().map(|func| plan.survey(decls, intrinsics, options, func)).collect::<Result<_>>()?;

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
                Op::Intrinsic(id) => needs.inputs |= intrinsics[id].inputs(options.gpu),
                Op::SpaceCast => needs.inputs |= inputs_of_cast(func, inst, options),
                Op::Call(_) => match func[func.arg(inst, 0)].op {
                    Op::Symbol(callee) => needs.callees.extend(self.body(callee)),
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
                        let is_defined = data.linkage != warpsmith_ir::Linkage::Imported;
                        ensure!(
                            is_defined,
                            func.loc(inst),
                            "`{}` is not defined, and a code object is not linked further",
                            data.name
                        );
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

fn inputs_of_cast(func: &Function, inst: Value, options: &Options) -> Inputs {
    match func.ty(func.arg(inst, 0)).space() {
        _ if options.gpu.has(warpsmith_amdisa::Features::FLAT_SEGMENTS) => Inputs::empty(),
        Some(Space::SHARED) => Inputs::HIDDEN_ARGUMENTS,
        Some(Space::PRIVATE) => Inputs::HIDDEN_ARGUMENTS | Inputs::FLAT_SCRATCH,
        _ => Inputs::empty(),
    }
}
