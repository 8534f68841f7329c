//! Reads a module's bodies on several threads, and joins them to what one thread would have read.
//!
//! Each thread reads the whole outline into a module of its own, so all agree on the symbols, and then its share of the
//! bodies.

use std::convert::Infallible;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Declarations, Loc, Module, Op, in_parallel};

use crate::lower::Outcomes;
use crate::{Options, read_share};

/// Each repeats the outline, in time and in memory.
const MOST_SHARES: usize = 4;

/// One of `count` runs of bodies that are about equally long.
#[derive(Clone, Copy)]
pub struct Share {
    pub index: usize,
    pub count: usize,
}

impl Share {
    pub const ALL: Self = Self { index: 0, count: 1 };
}

/// `None`, with the module empty, if one thread must do it: also after an error, to find the first.
pub fn read(input: &[u8], options: &Options, module: &mut Module) -> Option<Outcomes> {
    let count = Some(options.threads.min(MOST_SHARES)).filter(|&count| count > 1 && options.only.is_none())?;
    let mut others: Vec<Module> = (1..count).map(|done| module.lend_buffers(count + 1 - done)).collect();
    let modules: Vec<&mut Module> = [&mut *module].into_iter().chain(&mut others).collect();
    let read = |(index, module)| read_share(input, options, Share { index, count }, module);
    let outcomes = in_parallel(count, modules.into_iter().enumerate(), read).ok();
    let Some(mut outcomes) = outcomes.map(Vec::into_iter) else {
        module.clear();
        return None;
    };
    let mut joined = outcomes.next()?;
    for (other, outcomes) in others.into_iter().zip(outcomes) {
        joined.values_mut().zip(outcomes.values()).for_each(|(all, one)| all.has_fence |= one.has_fence);
        append(module, other);
    }
    module.functions.sort_by_key(|func| func.symbol);
    Some(joined)
}

fn append(module: &mut Module, other: Module) {
    let (Module { decls, functions, .. }, Module { decls: theirs, functions: bodies, .. }) = (module, other);
    for (ours, theirs) in decls.symbols.values_mut().zip(theirs.symbols.values()) {
        ours.address_taken |= theirs.address_taken;
    }
    let callees = callees(decls, &theirs);
    decls.lines.append(theirs.lines);
    for mut func in bodies {
        let translate = |op| match op {
            Op::Call(_) | Op::Intrinsic(_) | Op::Asm(_) => Ok::<_, Infallible>(callees[&op]),
            _ => Ok(op),
        };
        let Ok(()) = func.transplant(func.symbol, Loc(0), translate);
        // Its metadata is read with its body.
        decls.symbols[func.symbol].kind = theirs.symbols[func.symbol].kind.clone();
        functions.push(func);
    }
}

/// Our operation for each call, intrinsic and piece of assembly of theirs.
fn callees(ours: &mut Declarations, theirs: &Declarations) -> FxHashMap<Op, Op> {
    let mut callees = FxHashMap::default();
    for (id, signature) in &theirs.signatures {
        let is_shared = ours.signatures.get(id) == Some(signature);
        callees.insert(Op::Call(id), Op::Call(if is_shared { id } else { ours.signatures.push(signature.clone()) }));
    }
    // Equal calls of an intrinsic must be seen to be equal once they are inlined together.
    let known: FxHashMap<_, _> =
        ours.intrinsics.iter().map(|(id, it)| ((&it.name, &it.params, &it.results), id)).collect();
    let twins: Vec<_> =
        theirs.intrinsics.values().map(|it| known.get(&(&it.name, &it.params, &it.results)).copied()).collect();
    for ((id, intrinsic), twin) in theirs.intrinsics.iter().zip(twins) {
        callees
            .insert(Op::Intrinsic(id), Op::Intrinsic(twin.unwrap_or_else(|| ours.intrinsics.push(intrinsic.clone()))));
    }
    callees.extend(theirs.asms.iter().map(|(id, asm)| (Op::Asm(id), Op::Asm(ours.asms.push(asm.clone())))));
    callees
}
