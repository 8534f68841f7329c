//! Answers `__nvvm_reflect`, with which libdevice asks about the target and the floating-point mode.

use warpsmith_ir::{Declarations, Error, Function, Op, Result, Value};
use warpsmith_passes::try_rewrite_some;

use crate::Options;
use crate::intrinsics::Intrinsics;

pub(crate) fn fold_reflect(
    decls: &Declarations,
    intrinsics: &Intrinsics,
    options: &Options,
    func: &mut Function,
) -> Result<()> {
    let is_reflect = |op| matches!(op, Op::Intrinsic(id) if intrinsics.is_reflect(id));
    if !intrinsics.has_reflect() || !func.mentions(is_reflect) {
        return Ok(());
    }
    try_rewrite_some(func, is_reflect, |b, inst| {
        let query = constant_string(decls, b, b.arg(inst, 0));
        let query = query.ok_or_else(|| Error::new(b.loc, "`__nvvm_reflect` takes a constant string"))?;
        let answer = b.literal(b.ty(inst), answer(decls, options, query));
        b.replace(inst, &[answer]);
        Ok(())
    })
}

fn answer(decls: &Declarations, options: &Options, query: &[u8]) -> i64 {
    match (options.reflect.iter().rfind(|(name, _)| name.as_bytes() == query), query) {
        (Some(&(_, value)), _) => value.into(),
        (_, b"__CUDA_ARCH") => i64::from(options.gpu.sm) * 10,
        (_, b"__CUDA_FTZ") => decls.flag("nvvm-reflect-ftz").unwrap_or(0),
        _ => 0,
    }
}

fn constant_string<'d>(decls: &'d Declarations, func: &Function, mut pointer: Value) -> Option<&'d [u8]> {
    while func[pointer].op == Op::SpaceCast {
        pointer = func.arg(pointer, 0);
    }
    let Op::Symbol(symbol) = func[pointer].op else { return None };
    decls.symbols[symbol].variable()?.initializer.as_ref()?.bytes.split(|&byte| byte == 0).next()
}
