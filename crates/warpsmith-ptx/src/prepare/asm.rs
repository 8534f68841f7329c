//! Inline assembly: gives each operand the type that its constraint names, and finds out what the text needs.

use smallvec::SmallVec;
use warpsmith_ir::{
    AsmOperand, AsmRole, Builder, Declarations, Function, InlineAsm, Op, Result, Sign, Type, Value, ValueList, bail,
    ensure,
};
use warpsmith_passes::try_rewrite_some;

use crate::gpu::{Needs, needs};

pub(crate) fn fit_asm_operands(decls: &Declarations, func: &mut Function) -> Result<()> {
    if decls.asms.is_empty() {
        return Ok(());
    }
    let is_asm = |op| matches!(op, Op::Asm(_));
    try_rewrite_some(func, is_asm, |b, inst| {
        let Op::Asm(id) = b[inst].op else { return Ok(()) };
        let (asm, outputs) = (&decls.asms[id], b.results(inst));
        let mut types = SmallVec::<[Type; 8]>::new();
        let is_scalar = |operand: &AsmOperand| operand.parts.len() == 1;
        ensure!(asm.operands.iter().all(is_scalar), b.loc, "an operand of inline assembly must fill one register");
        for (operand, value) in asm.operands.iter().zip(outputs.chain(b.copy_args(inst))) {
            let ty = register_type(b, asm, operand, value)?;
            if types.len() < outputs.len() {
                types.push(ty);
            } else {
                let sign = if is_immediate(operand) { Sign::Signed } else { Sign::Unsigned };
                b.args_mut(inst)[operand.parts.start as usize] = convert(b, sign, ty, value);
            }
        }
        if types != b.result_types(inst) {
            let registers = b.multi(Op::Asm(id), &types, b[inst].flags, &b.copy_args(inst));
            let values: ValueList =
                registers.zip(outputs).map(|(new, old)| convert(b, Sign::Unsigned, b.ty(old), new)).collect();
            b.replace(inst, &values);
        }
        Ok(())
    })
}

pub(crate) fn is_immediate(operand: &AsmOperand) -> bool {
    operand.role == AsmRole::Input && matches!(operand.constraint.as_bytes(), b"n" | b"i")
}

fn register_type(b: &Builder, asm: &InlineAsm, operand: &AsmOperand, value: Value) -> Result<Type> {
    let (ty, operand) =
        (b.ty(value), if let AsmRole::Tied(output) = operand.role { &asm.operands[output as usize] } else { operand });
    let register = match operand.constraint.as_bytes() {
        b"b" => Type::I1,
        b"c" | b"h" => Type::I16,
        b"r" => Type::I32,
        b"l" | b"N" => Type::I64,
        b"q" => Type::I128,
        b"f" => Type::F32,
        b"d" => Type::F64,
        _ if is_immediate(operand) => {
            ensure!(
                b.constant_bits(value).is_some() && ty.bits() <= 64,
                b.loc,
                "`{}` takes a constant",
                operand.constraint
            );
            return Ok(if ty.bits() < 32 || ty.is_int() { Type::I64 } else { ty });
        }
        _ => bail!(b.loc, "PTX has no constraint `{}`", operand.constraint),
    };
    // Any register that is declared as plain bits will do for an integer constraint.
    let is_plain = register.is_int() && ty.bits() == register.bits() && !matches!(ty, Type::F32 | Type::F64);
    Ok(if is_plain { ty } else { register })
}

fn convert(b: &mut Builder, sign: Sign, ty: Type, value: Value) -> Value {
    if b.ty(value) == ty {
        return value;
    }
    let bits = b.bits_of(value);
    let bits = b.resize(sign, ty.as_int(), bits);
    b.bitcast(ty, bits)
}

/// Instructions that are newer than the GPUs on which people write them, or that only some GPUs have.
#[rustfmt::skip]
const INSTRUCTIONS: &[(&str, Needs)] = &[
    ("shfl.sync.", needs(30, 60)), ("vote.sync.", needs(30, 60)), ("bar.warp.", needs(30, 60)),
    ("barrier.sync", needs(30, 60)), ("activemask.", needs(30, 62)), ("lop3.", needs(50, 43)),
    ("match.", needs(70, 60)), ("nanosleep.", needs(70, 63)), ("wmma.", needs(70, 63)), ("mma.sync.", needs(70, 64)),
    ("cvt.pack.", needs(72, 65)), ("ldmatrix.", needs(75, 65)), ("movmatrix.", needs(75, 78)), ("tanh.", needs(75, 70)),
    ("mma.sync.aligned.m16n8k8.", needs(75, 65)), ("mma.sync.aligned.m16n8k16.", Needs::AMPERE),
    ("cp.async.", Needs::AMPERE), ("redux.", Needs::AMPERE), ("mbarrier.", Needs::AMPERE), ("mma.sp", needs(80, 71)),
    ("createpolicy.", needs(80, 74)), ("applypriority.", needs(80, 74)), ("discard.", needs(80, 74)),
    ("bmsk.", needs(70, 76)), ("szext.", needs(70, 76)), ("stmatrix.", Needs::HOPPER), ("mapa.", Needs::HOPPER),
    ("barrier.cluster.", Needs::HOPPER),
    ("barrier.cluster.arrive.rel", needs(90, 80)), ("barrier.cluster.wait.acquire", needs(90, 80)), ("griddepcontrol.", Needs::HOPPER), ("elect.", needs(90, 80)),
    ("cp.async.bulk.", Needs::BULK), ("cp.reduce.async.", Needs::BULK), ("fence.proxy.async", needs(90, 80)),
    ("fence.mbarrier_init.", needs(90, 80)), ("st.async.", needs(90, 81)), ("multimem.", needs(90, 81)),
    ("fence.proxy.tensormap", needs(90, 83)), ("tensormap.", Needs::variants(83)),
    ("wgmma.", Needs::HOPPER_ONLY), ("setmaxnreg.", Needs::variants(80)), ("tcgen05.", Needs::TENSOR_MEMORY),
    ("clusterlaunchcontrol.", Needs::BLACKWELL), ("st.bulk.", Needs::BLACKWELL),
];

/// The same for qualifiers, by how they start.
#[rustfmt::skip]
const QUALIFIERS: &[(&str, Needs)] = &[
    ("L1::", needs(70, 74)), ("L2::", needs(70, 74)), ("shared::", needs(30, 78)), ("e4m3", Needs::FP8),
    ("e5m2", Needs::FP8), ("expect_tx", needs(90, 80)), ("parity", needs(80, 71)), ("b128", needs(70, 83)),
    ("sp::ordered", needs(80, 85)), ("sync_restrict", needs(90, 86)),
];

/// The same for instructions that came to take more qualifiers: how each starts, and what it then contains.
#[rustfmt::skip]
const COMBINATIONS: &[(&str, &str, Needs)] = &[
    ("atom.", ".v", needs(90, 81)), ("red.", ".v", needs(90, 81)), ("ld.", ".v8.", needs(100, 88)),
    ("st.", ".v8.", needs(100, 88)), ("ld.", ".v4.b64", needs(100, 88)), ("st.", ".v4.b64", needs(100, 88)),
    ("ld.", ".v4.u64", needs(100, 88)), ("st.", ".v4.u64", needs(100, 88)), ("ld.", ".v4.s64", needs(100, 88)),
    ("st.", ".v4.s64", needs(100, 88)), ("ld.", ".v4.f64", needs(100, 88)), ("st.", ".v4.f64", needs(100, 88)), 
    ("cp.async.bulk.", ".shared::cta.global", needs(90, 86)),
    ("mbarrier.arrive", ".relaxed", needs(90, 86)), ("mbarrier.t", ".relaxed", needs(90, 86)),
    ("mma.", ".e4m3", needs(89, 84)), ("mma.", ".e5m2", needs(89, 84)), ("mma.", ".f16.e", needs(89, 87)),
    ("cvt.", ".satfinite.f16", needs(80, 81)), ("cvt.", ".satfinite.bf16", needs(80, 81)),
    ("cvt.", ".rs.", needs(100, 87)), ("tcgen05.mma", ".block16", needs(100, 88)),
    ("tcgen05.mma", ".block32", needs(100, 88)),
];

/// The first letter rules out nearly every row, with no call of `memcmp`.
#[inline(always)]
fn starts(word: &str, start: &str) -> bool {
    word.as_bytes().first() == start.as_bytes().first() && word.starts_with(start)
}

/// What the instructions in some assembly need, as far as the tables know them, each with its mnemonic.
pub(crate) fn needs_of_asm(text: &[u8]) -> Vec<(String, Needs)> {
    let text = String::from_utf8_lossy(text);
    let code = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !"._:%$".contains(c)));
    let mut found = Vec::new();
    for word in words.filter(|word| word.len() > 4 && word.contains('.')) {
        let instructions = INSTRUCTIONS.iter().filter(|(start, _)| starts(word, start));
        let qualifiers =
            word.split('.').flat_map(|part| QUALIFIERS.iter().filter(move |(start, _)| starts(part, start)));
        let combinations = COMBINATIONS.iter().filter(|(start, part, _)| starts(word, start) && word.contains(part));
        let all = instructions.chain(qualifiers).map(|it| it.1).chain(combinations.map(|it| it.2));
        found.extend(all.map(|needs| (word.to_owned(), needs)));
    }
    found
}
