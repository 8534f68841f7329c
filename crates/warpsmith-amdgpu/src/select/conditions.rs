//! Comparisons, the masks that they make, and the choices that those steer.

use smallvec::SmallVec;
use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Flags, Opcode};
use warpsmith_ir::{FloatCond, IntCond, Op, Sign, Type, Value};

use super::Selector;
use crate::mir::{self, Bank, Inst, Operand, Regs};

/// How many instructions are searched for the one that set `scc`.
const SCC_REACH: usize = 8;

/// By the bits of a [`FloatCond`] less one, for `half`, `float` and `double`.
const FLOAT_COMPARISONS: [[Opcode; 3]; 14] = [
    [V_CMP_EQ_F16, V_CMP_EQ_F32, V_CMP_EQ_F64],
    [V_CMP_GT_F16, V_CMP_GT_F32, V_CMP_GT_F64],
    [V_CMP_GE_F16, V_CMP_GE_F32, V_CMP_GE_F64],
    [V_CMP_LT_F16, V_CMP_LT_F32, V_CMP_LT_F64],
    [V_CMP_LE_F16, V_CMP_LE_F32, V_CMP_LE_F64],
    [V_CMP_LG_F16, V_CMP_LG_F32, V_CMP_LG_F64],
    [V_CMP_O_F16, V_CMP_O_F32, V_CMP_O_F64],
    [V_CMP_U_F16, V_CMP_U_F32, V_CMP_U_F64],
    [V_CMP_NLG_F16, V_CMP_NLG_F32, V_CMP_NLG_F64],
    [V_CMP_NLE_F16, V_CMP_NLE_F32, V_CMP_NLE_F64],
    [V_CMP_NLT_F16, V_CMP_NLT_F32, V_CMP_NLT_F64],
    [V_CMP_NGE_F16, V_CMP_NGE_F32, V_CMP_NGE_F64],
    [V_CMP_NGT_F16, V_CMP_NGT_F32, V_CMP_NGT_F64],
    [V_CMP_NEQ_F16, V_CMP_NEQ_F32, V_CMP_NEQ_F64],
];

/// The scalar comparison of words, and the vector ones of 32 and of 64 bits.
fn integer_comparisons(cond: IntCond) -> [Opcode; 3] {
    use Sign::{Signed, Unsigned};
    match cond {
        IntCond::Eq => [S_CMP_EQ_U32, V_CMP_EQ_U32, V_CMP_EQ_U64],
        IntCond::Ne => [S_CMP_LG_U32, V_CMP_NE_U32, V_CMP_NE_U64],
        IntCond::Lt(Signed) => [S_CMP_LT_I32, V_CMP_LT_I32, V_CMP_LT_I64],
        IntCond::Le(Signed) => [S_CMP_LE_I32, V_CMP_LE_I32, V_CMP_LE_I64],
        IntCond::Gt(Signed) => [S_CMP_GT_I32, V_CMP_GT_I32, V_CMP_GT_I64],
        IntCond::Ge(Signed) => [S_CMP_GE_I32, V_CMP_GE_I32, V_CMP_GE_I64],
        IntCond::Lt(Unsigned) => [S_CMP_LT_U32, V_CMP_LT_U32, V_CMP_LT_U64],
        IntCond::Le(Unsigned) => [S_CMP_LE_U32, V_CMP_LE_U32, V_CMP_LE_U64],
        IntCond::Gt(Unsigned) => [S_CMP_GT_U32, V_CMP_GT_U32, V_CMP_GT_U64],
        IntCond::Ge(Unsigned) => [S_CMP_GE_U32, V_CMP_GE_U32, V_CMP_GE_U64],
    }
}

/// An operation on masks, for waves of 32 and of 64 lanes.
pub(super) type MaskOp = [Opcode; 2];
pub(super) const AND: MaskOp = [S_AND_B32, S_AND_B64];
pub(super) const AND_NOT: MaskOp = [S_ANDN2_B32, S_ANDN2_B64];
pub(super) const OR: MaskOp = [S_OR_B32, S_OR_B64];
const OR_NOT: MaskOp = [S_ORN2_B32, S_ORN2_B64];
const XOR: MaskOp = [S_XOR_B32, S_XOR_B64];
const CHOOSE: MaskOp = [S_CSELECT_B32, S_CSELECT_B64];

impl Selector<'_> {
    pub(super) fn exec(&self) -> Regs {
        Regs::EXEC.part(0, self.mask_width())
    }

    pub(super) fn for_wave(&self, op: MaskOp) -> Opcode {
        op[usize::from(self.mask_width() - 1)]
    }

    pub(super) fn mask_op(&mut self, op: MaskOp, x: impl Into<Operand>, y: impl Into<Operand>) -> Regs {
        self.scalar(self.for_wave(op), self.mask_width(), &[x.into(), y.into()])
    }

    pub(super) fn mask_op_to(&mut self, result: Regs, op: MaskOp, x: impl Into<Operand>, y: impl Into<Operand>) {
        self.scalar_to(self.for_wave(op), result, &[x.into(), y.into()]);
    }

    /// Sets the bits of the active lanes in `target` as `mask` has them.
    pub(super) fn merge_mask(&mut self, target: Regs, mask: Operand) {
        let exec = self.exec();
        match mask.constant() {
            Some(0) => self.mask_op_to(target, AND_NOT, target, exec),
            Some(_) => self.mask_op_to(target, OR, target, exec),
            None => {
                let (others, ours) = (self.mask_op(AND_NOT, target, exec), self.mask_op(AND, mask, exec));
                self.mask_op_to(target, OR, others, ours);
            }
        }
    }

    pub(super) fn freeze_mask(&mut self, inst: Value) -> Operand {
        let mask = self.arg(inst, 0);
        let Some(&gathered) = self.incoming.get(&inst) else { return mask };
        self.merge_mask(gathered, mask);
        gathered.into()
    }

    pub(super) fn boolean(&mut self, inst: Value) -> Operand {
        let (func, op) = (self.func, self.func[inst].op);
        if op == Op::Trunc {
            let (word, bank) = (self.arg(inst, 0).at(0), self.bank(func.arg(inst, 0)));
            let bit = self.field(bank, word, 0, 1);
            return self.compare_integers(self.is_scalar(inst), IntCond::Ne, 1, bit, Operand::ZERO);
        }
        let [x, y] = func.operands(inst);
        let negated =
            |value| func.with_constant(value, Op::Xor).map(|(inner, _)| inner).filter(|_| self.can_absorb(value));
        let is_negation = op == Op::Xor && func.constant_bits(y) == Some(1);
        let (op, operands) = match (op, negated(x), negated(y)) {
            _ if is_negation && matches!(func[x].op, Op::ICmp(_) | Op::FCmp(_)) && self.can_absorb(x) => {
                return self.comparison(x, true);
            }
            (Op::Xor, ..) => (XOR, [x, y]),
            (_, _, Some(inner)) => (if op == Op::And { AND_NOT } else { OR_NOT }, [x, inner]),
            (_, Some(inner), _) => (if op == Op::And { AND_NOT } else { OR_NOT }, [y, inner]),
            _ => (if op == Op::And { AND } else { OR }, [x, y]),
        };
        let [x, y] = operands.map(|value| self.value(value));
        self.mask_op(op, x, y).into()
    }

    pub(super) fn compare(&mut self, inst: Value) -> Operand {
        self.comparison(inst, false)
    }

    fn comparison(&mut self, inst: Value, is_negated: bool) -> Operand {
        let (x, ty) = (self.func.arg(inst, 0), self.func.ty(self.func.arg(inst, 0)));
        match self.func[inst].op {
            Op::ICmp(cond) => {
                let [a, b] = self.args(inst);
                self.compare_integers(
                    self.is_scalar(inst),
                    if is_negated { cond.negated() } else { cond },
                    self.width(x),
                    a,
                    b,
                )
            }
            Op::FCmp(cond) => match if is_negated { !cond } else { cond } {
                cond if cond.is_empty() => Operand::ZERO,
                cond if cond == FloatCond::all() => Operand::ONES,
                cond => self.float_op(
                    FLOAT_COMPARISONS[usize::from(cond.bits() - 1)][ty.bits().ilog2() as usize - 4],
                    self.func.args(inst),
                ),
            },
            op => unreachable!("{op:?} is no comparison"),
        }
    }

    pub(super) fn compare_integers(
        &mut self,
        is_scalar: bool,
        cond: IntCond,
        width: u16,
        x: Operand,
        y: Operand,
    ) -> Operand {
        if !is_scalar {
            return self.vector(integer_comparisons(cond)[usize::from(width)], &[x, y]);
        }
        self.compare_to_scc(cond, width, x, y);
        self.mask_op(CHOOSE, Operand::ONES, Operand::ZERO).into()
    }

    fn compare_to_scc(&mut self, cond: IntCond, width: u16, x: Operand, y: Operand) {
        let opcode = match (width, cond) {
            (1, _) => integer_comparisons(cond)[0],
            (_, IntCond::Eq) if self.has(S_CMP_EQ_U64) => S_CMP_EQ_U64,
            (_, IntCond::Ne) if self.has(S_CMP_LG_U64) => S_CMP_LG_U64,
            _ => {
                let mask = self.compare_integers(false, cond, width, x, y);
                self.mask_op(AND, mask, self.exec());
                return;
            }
        };
        // `scc` may still hold the answer.
        let keeps_scc = |inst: &&Inst| match inst.op {
            mir::Op::Machine(opcode) => !opcode.info().has(Flags::WRITES_SCC | Flags::EFFECT),
            op => op == mir::Op::Copy,
        };
        let last = self.code.insts.iter().rev().take(SCC_REACH).find(|inst| !keeps_scc(inst));
        if !last.is_some_and(|last| last.opcode() == Some(opcode) && last.args[..2] == [x, y]) {
            self.scalar(opcode, 0, &[x, y]);
        }
    }

    /// Sets `scc` if a uniform condition is as `wanted`.
    pub(super) fn test(&mut self, condition: Value, wanted: bool) {
        match self.func[condition].op {
            Op::ICmp(cond) if self.is_scalar(condition) && self.func.block_of(condition) == Some(self.block) => {
                let ([x, y], width) = (self.args(condition), self.width(self.func.arg(condition, 0)));
                self.compare_to_scc(if wanted { cond } else { cond.negated() }, width, x, y);
            }
            _ => {
                let mask = self.value(condition);
                self.mask_op(if wanted { AND } else { AND_NOT }, self.exec(), mask);
            }
        }
    }

    pub(super) fn choose(&mut self, inst: Value) -> Operand {
        let ([condition, x, y], bank) = (self.func.operands(inst), self.bank(inst));
        if bank == Bank::Vector
            && self.func.ty(inst) == Type::F32
            && (self.has_sign_modifier(x) || self.has_sign_modifier(y))
            && self.known(condition).is_none()
        {
            return self.float_op(V_CNDMASK_B32, &[y, x, condition]);
        }
        let [x, y] = [x, y].map(|value| self.value(value));
        let pairs: SmallVec<[_; 2]> = (0..self.width(inst)).map(|index| (x.at(index), y.at(index))).collect();
        match self.choose_words(bank, condition, &pairs)[..] {
            [word] => word,
            ref words => self.gather(bank, words).into(),
        }
    }

    /// Of each pair, the first where the condition holds.
    pub(super) fn choose_words(
        &mut self,
        bank: Bank,
        condition: Value,
        pairs: &[(Operand, Operand)],
    ) -> SmallVec<[Operand; 2]> {
        if bank == Bank::Scalar {
            self.test(condition, true);
        }
        let mask = self.value(condition);
        let choose = |&(x, y): &(Operand, Operand)| match bank {
            _ if x == y => x,
            Bank::Scalar => self.scalar(S_CSELECT_B32, 1, &[x, y]).into(),
            _ => self.blend(mask, x, y),
        };
        pairs.iter().map(choose).collect()
    }

    /// For a mask that is scalar if the bank is.
    pub(super) fn choose_by_mask(&mut self, bank: Bank, mask: Operand, x: Operand, y: Operand) -> Operand {
        if bank == Bank::Vector {
            return self.blend(mask, x, y);
        }
        self.mask_op(AND, self.exec(), mask);
        self.scalar(S_CSELECT_B32, 1, &[x, y]).into()
    }

    /// A word that is `x` in the lanes of the mask, and `y` in the others.
    pub(super) fn blend(&mut self, mask: Operand, x: Operand, y: Operand) -> Operand {
        match mask.constant() {
            Some(0) => y,
            Some(_) => x,
            None => self.vector_inst(Inst::machine(V_CNDMASK_B32, &[], &[y, x, mask])),
        }
    }
}
