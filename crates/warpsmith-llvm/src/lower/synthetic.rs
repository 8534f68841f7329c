//! Functions that the input only implies: those of aliases, and the kernels that run constructors and destructors.

use warpsmith_ir::{Initializer, Loc, Result, Symbol, ensure};

use super::symbols::{Binding, Convention, Header, Home};
use super::{Argument, ArgumentType, Lowering, Operand};
use crate::types::Ty;

/// The constructors or the destructors, in the order in which they run.
pub(super) struct Structors {
    are_constructors: bool,
    loc: Loc,
    functions: Vec<Symbol>,
}

impl Lowering<'_> {
    pub(super) fn build_forwarder(&mut self, alias: Symbol, target: Symbol) -> Result<()> {
        let header = self.header(alias);
        let (_, mut params) = self.begin_body(alias)?;
        params.extend(self.variadic_buffer);
        let arguments: Vec<_> =
            params.iter().zip(&header.types[1..]).map(|(&value, &ty)| Argument { value, ty }).collect();
        let result = self.direct_call(target, &arguments)?;
        self.ret(result)?;
        self.finish_body()
    }

    /// `list` is an array of structs that start with a 32-bit priority and a function's address.
    pub(super) fn note_structors(&mut self, home: Home, ty: Ty, list: &Initializer) -> Result<()> {
        let mut entries = Vec::new();
        for address in &list.addresses {
            let function = self.member(ty, &[0, 1])?.offset;
            let entry = self.member(ty, &[0])?.ty;
            let stride = self.layout(entry)?.size.max(1);
            if address.offset % stride == function {
                let is_function = self.module.decls.symbols[address.symbol].function().is_some();
                ensure!(is_function, self.b.loc, "a constructor or destructor must be a function");
                let priority = list.bytes[(address.offset - function) as usize..].first_chunk().copied();
                entries.push((priority.map(u32::from_le_bytes), address.symbol));
            }
        }
        entries.sort_by_key(|&(priority, _)| priority);
        let are_constructors = matches!(home, Home::Constructors);
        if !are_constructors {
            entries.reverse();
        }
        let functions = entries.into_iter().map(|(_, function)| function).collect();
        self.structors.extend((!list.addresses.is_empty()).then_some(Structors {
            are_constructors,
            loc: self.b.loc,
            functions,
        }));
        Ok(())
    }

    /// The runtimes know these kernels by name or attribute, and launch them on one thread.
    pub(super) fn build_structor_kernels(&mut self) -> Result<()> {
        for Structors { are_constructors, loc, functions } in std::mem::take(&mut self.structors) {
            let phase = if are_constructors { "init" } else { "fini" };
            let (name, bound) = match self.types.data_layout.is_amd {
                true => (format!("amdgcn.device.{phase}"), ("amdgpu-flat-work-group-size", "1,1")),
                false => (format!("nvptx$device${phase}"), ("nvvm.maxntid", "1")),
            };
            // A module that has the kernel already has been through this step.
            if self.module.decls.symbols.values().any(|symbol| symbol.name == name) {
                continue;
            }
            let header = Header {
                types: smallvec::smallvec![ArgumentType::plain(Ty::Void)],
                is_variadic: false,
                convention: Convention::Kernel,
                groups: Default::default(),
                attributes: vec![(format!("device-{phase}"), String::new()), (bound.0.into(), bound.1.into())],
            };
            self.b.loc = loc;
            let kernel = self.declare_function(name.as_bytes(), Binding::External, true, header)?;
            self.globals[kernel].dormant = None;
            self.finish_declaration(kernel)?;
            self.begin_body(kernel)?;
            functions.into_iter().try_for_each(|function| self.call_with_zeros(function))?;
            self.ret(Operand::VOID)?;
            self.finish_body()?;
        }
        Ok(())
    }

    /// A constructor may take `main`'s parameters, of which a GPU has none.
    fn call_with_zeros(&mut self, function: Symbol) -> Result<()> {
        let mut arguments = Vec::new();
        for &ty in &self.header(function).types[1..] {
            arguments.push(Argument { value: self.zero(ty.ty)?, ty });
        }
        self.direct_call(function, &arguments).map(drop)
    }
}
