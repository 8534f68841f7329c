//! Tells the optimiser how few bits the special registers have.

use warpsmith_ir::{Declarations, Function, Op, Value};

const LARGEST_BLOCK: u32 = 1024;

pub(crate) fn bound_special_registers(decls: &Declarations, func: &mut Function) {
    if !func.mentions(|op| matches!(op, Op::Intrinsic(_))) {
        return;
    }
    let threads = |sizes: &str| sizes.split(',').try_fold(1u32, |all, size| all.checked_mul(size.trim().parse().ok()?));
    let promised = ["nvvm.reqntid", "nvvm.maxntid"].into_iter().find_map(|key| threads(decls.of(func).attribute(key)?));
    let threads = promised.filter(|threads| (1..LARGEST_BLOCK).contains(threads)).unwrap_or(LARGEST_BLOCK);
    let greatest = |inst: Value| {
        let Op::Intrinsic(id) = func[inst].op else { return None };
        Some(match decls.intrinsics[id].name.strip_prefix("llvm.nvvm.read.ptx.sreg.")? {
            "tid.x" | "tid.y" | "tid.z" => threads - 1,
            "ntid.x" | "ntid.y" | "ntid.z" => threads,
            "ctaid.x" | "nctaid.x" => i32::MAX as u32,
            "ctaid.y" | "ctaid.z" | "nctaid.y" | "nctaid.z" => u16::MAX.into(),
            "laneid" => 31,
            _ => return None,
        })
    };
    for (inst, greatest) in func.insts().filter_map(|inst| Some((inst, greatest(inst)?))).collect::<Vec<_>>() {
        func.bound(inst, (u32::BITS - greatest.leading_zeros()) as u8);
    }
}
