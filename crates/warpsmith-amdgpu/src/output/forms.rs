//! The fields that only some instructions have, for which machine code borrows `offset` and `select`.

use warpsmith_amdisa::{self as isa, Dpp, Features, Flags, Form, Gpu, Sdwa, Select, Unit};

use crate::mir::{Bits, Inst};

/// In the top byte of the `offset` of an instruction with [`Bits::DPP`]. The other bytes are the control and the masks,
/// or the lanes of `dpp8`.
pub(crate) const DPP_ZERO_FILLS: u8 = 1;
pub(crate) const DPP_OF_EIGHT: u8 = 2;

const HAVE_FORMS: Flags = Flags::MATRIX.union(Flags::TRUTH_TABLE).union(Flags::EIGHT_BIT).union(Flags::FORMATTED);

/// Moves them to their places in `out`, which has `offset` as its immediate and `select` as its `op_sel`.
#[inline]
pub(super) fn place(gpu: Gpu, inst: &Inst, out: &mut isa::Inst) {
    let (info, [first, second, third, fourth]) = (out.opcode.info(), inst.offset.to_le_bytes());
    if inst.bits.contains(Bits::DPP) {
        let (control, bound_ctrl) = (u16::from_le_bytes([first, second]), fourth == DPP_ZERO_FILLS);
        let dpp = Dpp { control, row_mask: third >> 4, bank_mask: third & 15, bound_ctrl, fetch_inactive: false };
        let of_eight = Form::Dpp8 { lanes: [first, second, third], fetch_inactive: false };
        (out.form, out.imm) = (if fourth == DPP_OF_EIGHT { of_eight } else { Form::Dpp(dpp) }, 0);
    } else if !info.has(HAVE_FORMS) && out.opcode != isa::opcodes::V_CVT_F32_F16 {
        // Most have no other form. That conversion may take the upper half of its operand.
    } else if info.has(Flags::TRUTH_TABLE) {
        out.form = Form::TruthTable(first);
    } else if info.unit == Unit::VectorMemory {
        if info.name.starts_with("tbuffer") {
            (out.form, out.modifiers.op_sel) = (Form::Typed(inst.select), 0);
        }
    } else if info.has(Flags::MATRIX) {
        if inst.offset != 0 {
            (out.form, out.imm) = (Form::Mfma { cbsz: first, abid: second, blgp: third }, 0);
        }
        if info.has(Flags::SCALED) {
            // The two scales come as one pair of registers.
            (out.src[4], out.modifiers.op_sel, out.modifiers.op_sel_hi) =
                (out.src[3].plus(1), inst.select & 3, inst.select >> 2);
        }
    } else if inst.select != 0 && gpu.has(Features::SDWA) {
        let bytes = [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3];
        let part = if info.has(Flags::SOURCE_BYTE) { bytes[usize::from(out.selected_byte())] } else { Select::Word1 };
        (out.form, out.modifiers.op_sel) = (Form::Sdwa(Sdwa { src: [part, Select::Dword], ..Sdwa::default() }), 0);
    }
}
