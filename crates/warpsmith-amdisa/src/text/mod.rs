//! Assembly text in LLVM's syntax. This file holds the spellings that the printer and the parser share.

mod assemble;
mod parse;
mod parse_modifiers;
mod print;
mod scanner;

pub use assemble::assemble;
pub use parse::{Statement, parse};
pub use print::{print, print_dual, print_operand, print_with_symbol};

use crate::{DppControl, Features, Flags, Format, Generation, Gpu, Immediate, Opcode, Operand, Options, Type, Unit};

/// What stands at one place in an instruction's operand list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Dst(usize),
    Src(usize),
    Immediate(Immediate),
    /// A scalar load's offset register, or without one its immediate offset.
    ScalarOffset,
    /// A prefetch's immediate offset, and then its register.
    PrefetchOffset,
}

/// The operand list of an opcode. An atomic or a load shows its result only if it `returns` one.
#[inline]
fn slots(gpu: Gpu, opcode: Opcode, format: Format, returns: bool) -> impl Iterator<Item = Slot> {
    let info = opcode.info();
    let results = match info.unit {
        Unit::Vector if info.has(Flags::WRITES_EXEC) && gpu.has(Features::CMPX_WITHOUT_RESULT) => 0,
        Unit::VectorMemory if info.atomic.is_some() => usize::from(returns && format != Format::Mubuf),
        Unit::VectorMemory if !returns => 0,
        _ => info.dst.len(),
    };
    let order = if format.is_buffer() { [1, 0, 2, 3, 4] } else { [0, 1, 2, 3, 4] };
    let used = move |&index: &usize| info.src.get(index).is_some_and(|param| param.ty != Type::Unused);
    let source = move |index| match (format, index) {
        (Format::Smem, 1) if info.src.len() > 2 => Slot::PrefetchOffset,
        (Format::Smem, 1) => Slot::ScalarOffset,
        _ => Slot::Src(index),
    };
    let immediate = info.immediate.map(Slot::Immediate);
    let (before, after) = if info.immediate == Some(Immediate::Hwreg) { (immediate, None) } else { (None, immediate) };
    (0..results).map(Slot::Dst).chain(before).chain(order.into_iter().filter(used).map(source)).chain(after)
}

/// Each special register, with its name as one dword and as two.
const SPECIAL_REGISTERS: [(Operand, &str, &str); 15] = [
    (Operand::VCC, "vcc_lo", "vcc"),
    (Operand::EXEC, "exec_lo", "exec"),
    (Operand::NULL, "null", "null"),
    (Operand::M0, "m0", "m0"),
    (Operand::VCC_HI, "vcc_hi", "vcc_hi"),
    (Operand::EXEC_HI, "exec_hi", "exec_hi"),
    (Operand::FLAT_SCRATCH, "flat_scratch_lo", "flat_scratch"),
    (Operand::FLAT_SCRATCH_HI, "flat_scratch_hi", "flat_scratch_hi"),
    (Operand::SHARED_BASE, "src_shared_base", "src_shared_base"),
    (Operand::SHARED_LIMIT, "src_shared_limit", "src_shared_limit"),
    (Operand::PRIVATE_BASE, "src_private_base", "src_private_base"),
    (Operand::PRIVATE_LIMIT, "src_private_limit", "src_private_limit"),
    (Operand::VCCZ, "src_vccz", "src_vccz"),
    (Operand::EXECZ, "src_execz", "src_execz"),
    (Operand::SCC, "src_scc", "src_scc"),
];

const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const INVERSE_TWO_PI_F64: &str = "0.15915494309189532";
const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
const OUTPUT_MODIFIERS: [(&str, i64); 4] = [("mul", 1), ("mul", 2), ("mul", 4), ("div", 2)];
const COUNTERS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];
const DELAY_FIELDS: [&str; 3] = ["instid0", "instskip", "instid1"];
const MESSAGES: [(&str, u32); 7] = [
    ("MSG_INTERRUPT", 1),
    ("MSG_DEALLOC_VGPRS", 3),
    ("MSG_RTN_GET_DOORBELL", 128),
    ("MSG_RTN_GET_DDID", 129),
    ("MSG_RTN_GET_TMA", 130),
    ("MSG_RTN_GET_REALTIME", 131),
    ("MSG_RTN_GET_TBA", 133),
];
const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
/// The data format of an MTBUF instruction that names none.
const USUAL_DATA_FORMAT: u8 = 1;
const ADDRESS_MODES: [(&str, Options); 3] =
    [("idxen", Options::IDXEN), ("offen", Options::OFFEN), ("addr64", Options::ADDR64)];

fn cache_policies(gpu: Gpu, format: Format) -> [(&'static str, Options); 3] {
    if gpu.has(Features::SCOPE_BITS) && format != Format::Smem {
        [("sc0", Options::SC0), ("nt", Options::NT), ("sc1", Options::SC1)]
    } else {
        let third = if gpu.generation == Generation::Gfx90a { "scc" } else { "dlc" };
        [("glc", Options::GLC), ("slc", Options::SLC), (third, Options::DLC)]
    }
}

/// The prefix of an instruction's temporal hints, and the rest of each name by its number.
fn temporal_hints(opcode: Opcode, scope: u8) -> (&'static str, [&'static str; 8]) {
    let (info, bypasses) = (opcode.info(), scope == Options::SCOPE_SYS.scope());
    let third = |name| if bypasses { "BYPASS" } else { name };
    if info.atomic.is_some() {
        ("TH_ATOMIC_", ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""])
    } else if info.has(Flags::STORE) {
        ("TH_STORE_", ["RT", "NT", "HT", third("WB"), "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
    } else {
        ("TH_LOAD_", ["RT", "NT", "HT", third("LU"), "NT_RT", "RT_NT", "NT_HT", ""])
    }
}

/// The name of a DPP control other than `quad_perm`, and the number after its colon.
fn dpp_spelling(gpu: Gpu, control: DppControl) -> (&'static str, Option<u8>) {
    match control {
        DppControl::QuadPerm(_) => ("quad_perm", None),
        DppControl::RowShiftLeft(count) => ("row_shl", Some(count)),
        DppControl::RowShiftRight(count) => ("row_shr", Some(count)),
        DppControl::RowRotateRight(count) => ("row_ror", Some(count)),
        DppControl::WaveShiftLeft => ("wave_shl", Some(1)),
        DppControl::WaveRotateLeft => ("wave_rol", Some(1)),
        DppControl::WaveShiftRight => ("wave_shr", Some(1)),
        DppControl::WaveRotateRight => ("wave_ror", Some(1)),
        DppControl::RowMirror => ("row_mirror", None),
        DppControl::RowHalfMirror => ("row_half_mirror", None),
        DppControl::RowBroadcast15 => ("row_bcast", Some(15)),
        DppControl::RowBroadcast31 => ("row_bcast", Some(31)),
        DppControl::RowShare(lane) if gpu.has(Features::DPP_EXTENDED) => ("row_share", Some(lane)),
        DppControl::RowShare(lane) => ("row_newbcast", Some(lane)),
        DppControl::RowXorMask(mask) => ("row_xmask", Some(mask)),
    }
}

/// The bits of `op_sel` in the order in which VOP3 lists them: the sources, then the result.
fn op_sel_positions(opcode: Opcode, format: Format) -> impl Iterator<Item = u8> {
    let info = opcode.info();
    let (sources, result) = match format {
        Format::Vop3p => (info.src.len().min(3), false),
        _ if info.has(Flags::CROSS_LANE) => (2, false),
        _ if info.has(Flags::RESULT_BYTE) => (3, true),
        Format::Vop3 if info.has(Flags::TIED) && !info.has(Flags::OP_SEL) && info.dst[0].ty.is_16_bit() => (3, true),
        _ => (info.src.len(), true),
    };
    (0..sources as u8).chain(result.then_some(3))
}

/// Whether an operand of this type is written `v0.l` or `v0.h`.
#[inline]
fn names_half(gpu: Gpu, format: Format, ty: Type) -> bool {
    ty.is_16_bit() && gpu.names_halves() && format != Format::Vop3p
}

/// From gfx94 on, the MFMA instructions on doubles use the bits of `blgp` to negate their sources.
fn blgp_negates(gpu: Gpu, opcode: Opcode) -> bool {
    opcode.info().src[0].ty == Type::F64 && gpu.generation == Generation::Gfx94
}
