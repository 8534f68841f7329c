//! The intrinsics that are one instruction each.

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Flags, Generation, Gpu, Opcode, Type as Data, Unit};
use warpsmith_ir::analysis::Variance;
use warpsmith_ir::{Effects, Intrinsic, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Direct {
    pub opcode: Opcode,
    /// A letter for each of the intrinsic's operands. One that the instruction has no use for stands for no operand.
    ///
    /// | Letter | Operand |
    /// |---|---|
    /// | `0`, `1`, `2` | That source |
    /// | `t` | What the result's register holds before |
    /// | `m` | Goes to `m0`; with `g`, to its high half |
    /// | `i` | The immediate; with `k`, a truth table |
    /// | `a`, `b` | Whether the first source is signed, and the second |
    /// | `c` | Whether the result is clamped |
    /// | `y` | Which byte is converted |
    /// | `w`, `h` | Whether the source is the high half, and whether the result is |
    /// | `f`, `z` | Whether inactive lanes are read, and whether they read as zero |
    /// | `-` | A constant that makes no difference |
    ///
    /// These stand for no operand: `s` makes both sources signed, `n` is a source of zero, and `r` asks for the time.
    pub operands: &'static str,
}

const PLAIN: &str = "012";
/// How gfx950's conversions take their operands.
const CONVERSION: &str = "t012ywh";

/// Of the rows with a name, and of their opcodes, the first that the GPU has and that suits the types is taken.
const ROWS: &[(&str, &[Opcode], &str)] = &[
    ("rcp", &[V_RCP_F16, V_RCP_F32, V_RCP_F64], PLAIN),
    ("rsq", &[V_RSQ_F16, V_RSQ_F32, V_RSQ_F64], PLAIN),
    ("sqrt", &[V_SQRT_F16, V_SQRT_F32, V_SQRT_F64], PLAIN),
    ("fract", &[V_FRACT_F16, V_FRACT_F32, V_FRACT_F64], PLAIN),
    ("frexp.mant", &[V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64], PLAIN),
    ("class", &[V_CMP_CLASS_F16, V_CMP_CLASS_F32, V_CMP_CLASS_F64], PLAIN),
    ("div.fixup", &[V_DIV_FIXUP_F16, V_DIV_FIXUP_F32, V_DIV_FIXUP_F64], PLAIN),
    ("exp2", &[V_EXP_F16, V_EXP_F32], PLAIN),
    ("log", &[V_LOG_F16, V_LOG_F32], PLAIN),
    ("sin", &[V_SIN_F16, V_SIN_F32], PLAIN),
    ("cos", &[V_COS_F16, V_COS_F32], PLAIN),
    ("fmed3", &[V_MED3_F16, V_MED3_F32], PLAIN),
    ("fmad.ftz", &[V_MAD_F16, V_MAD_F32], PLAIN),
    ("frexp.exp", &[V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64], PLAIN),
    ("ldexp", &[V_LDEXP_F32, V_LDEXP_F64], PLAIN),
    ("rsq.clamp", &[V_RSQ_CLAMP_F32, V_RSQ_CLAMP_F64], PLAIN),
    ("trig.preop", &[V_TRIG_PREOP_F64], PLAIN),
    ("rcp.legacy", &[V_RCP_LEGACY_F32], PLAIN),
    ("rsq.legacy", &[V_RSQ_LEGACY_F32], PLAIN),
    ("log.clamp", &[V_LOG_CLAMP_F32], PLAIN),
    ("fmul.legacy", &[V_MUL_LEGACY_F32], PLAIN),
    ("fma.legacy", &[V_FMA_LEGACY_F32], PLAIN),
    ("cubeid", &[V_CUBEID_F32], PLAIN),
    ("cubesc", &[V_CUBESC_F32], PLAIN),
    ("cubetc", &[V_CUBETC_F32], PLAIN),
    ("cubema", &[V_CUBEMA_F32], PLAIN),
    ("cvt.pkrtz", &[V_CVT_PKRTZ_F16_F32], PLAIN),
    ("cvt.pknorm.i16", &[V_CVT_PKNORM_I16_F32], PLAIN),
    ("cvt.pknorm.u16", &[V_CVT_PKNORM_U16_F32], PLAIN),
    ("cvt.pk.i16", &[V_CVT_PK_I16_I32], PLAIN),
    ("cvt.pk.u16", &[V_CVT_PK_U16_U32], PLAIN),
    ("cvt.pk.u8.f32", &[V_CVT_PK_U8_F32], PLAIN),
    ("cvt.off.f32.i4", &[V_CVT_OFF_F32_I4], PLAIN),
    ("perm", &[V_PERM_B32], PLAIN),
    ("alignbyte", &[V_ALIGNBYTE_B32], PLAIN),
    ("ubfe", &[V_BFE_U32], PLAIN),
    ("sbfe", &[V_BFE_I32], PLAIN),
    ("sffbh", &[V_FFBH_I32], PLAIN),
    ("mul.u24", &[V_MUL_U32_U24], PLAIN),
    ("mul.i24", &[V_MUL_I32_I24], PLAIN),
    ("mulhi.u24", &[V_MUL_HI_U32_U24], PLAIN),
    ("mulhi.i24", &[V_MUL_HI_I32_I24], PLAIN),
    ("lerp", &[V_LERP_U8], PLAIN),
    ("sad.u8", &[V_SAD_U8], PLAIN),
    ("sad.hi.u8", &[V_SAD_HI_U8], PLAIN),
    ("sad.u16", &[V_SAD_U16], PLAIN),
    ("msad.u8", &[V_MSAD_U8], PLAIN),
    ("qsad.pk.u16.u8", &[V_QSAD_PK_U16_U8], PLAIN),
    ("mqsad.pk.u16.u8", &[V_MQSAD_PK_U16_U8], PLAIN),
    ("mqsad.u32.u8", &[V_MQSAD_U32_U8], PLAIN),
    ("prng.b32", &[V_PRNG_B32], PLAIN),
    ("ashr.pk.i8.i32", &[V_ASHR_PK_I8_I32], PLAIN),
    ("ashr.pk.u8.i32", &[V_ASHR_PK_U8_I32], PLAIN),
    ("mbcnt.lo", &[V_MBCNT_LO_U32_B32], PLAIN),
    ("mbcnt.hi", &[V_MBCNT_HI_U32_B32], PLAIN),
    ("fdot2.f16.f16", &[V_DOT2_F16_F16], PLAIN),
    ("fdot2.bf16.bf16", &[V_DOT2_BF16_BF16], PLAIN),
    ("dot4.f32.fp8.fp8", &[V_DOT4_F32_FP8_FP8], PLAIN),
    ("dot4.f32.fp8.bf8", &[V_DOT4_F32_FP8_BF8], PLAIN),
    ("dot4.f32.bf8.fp8", &[V_DOT4_F32_BF8_FP8], PLAIN),
    ("dot4.f32.bf8.bf8", &[V_DOT4_F32_BF8_BF8], PLAIN),
    ("ds.permute", &[DS_PERMUTE_B32], PLAIN),
    ("ds.bpermute", &[DS_BPERMUTE_B32], PLAIN),
    ("ds.bpermute.fi.b32", &[DS_BPERMUTE_FI_B32], PLAIN),
    ("s.bitreplicate", &[S_BITREPLICATE_B64_B32], PLAIN),
    ("s.quadmask", &[S_QUADMASK_B32, S_QUADMASK_B64], PLAIN),
    ("s.wqm", &[S_WQM_B32, S_WQM_B64], PLAIN),
    ("s.memtime", &[S_MEMTIME], PLAIN),
    ("readcyclecounter", &[S_MEMTIME], PLAIN),
    ("s.memrealtime", &[S_MEMREALTIME], PLAIN),
    ("readsteadycounter", &[S_MEMREALTIME], PLAIN),
    ("s.dcache.inv", &[S_DCACHE_INV], PLAIN),
    ("s.dcache.inv.vol", &[S_DCACHE_INV_VOL], PLAIN),
    ("s.dcache.wb", &[S_DCACHE_WB], PLAIN),
    ("s.dcache.wb.vol", &[S_DCACHE_WB_VOL], PLAIN),
    ("buffer.wbinvl1", &[BUFFER_WBINVL1], PLAIN),
    ("buffer.wbinvl1.vol", &[BUFFER_WBINVL1_VOL], PLAIN),
    ("s.sleep.var", &[S_SLEEP_VAR], PLAIN),
    ("s.barrier.signal", &[S_BARRIER_SIGNAL], PLAIN),
    ("endpgm", &[S_ENDPGM], PLAIN),
    ("readsteadycounter", &[S_SENDMSG_RTN_B64], "r"),
    ("bitop3", &[V_BITOP3_B32, V_BITOP3_B16], "012k"),
    ("fdot2", &[V_DOT2_F32_F16], "012c"),
    ("fdot2.f32.bf16", &[V_DOT2_F32_BF16], "012c"),
    ("fdot2c.f32.bf16", &[V_DOT2C_F32_BF16], "01tc"),
    ("sdot2", &[V_DOT2_I32_I16], "012c"),
    ("udot2", &[V_DOT2_U32_U16], "012c"),
    ("sdot4", &[V_DOT4_I32_I8], "012c"),
    ("sdot4", &[V_DOT4_I32_IU8], "s012c"),
    ("udot4", &[V_DOT4_U32_U8], "012c"),
    ("sudot4", &[V_DOT4_I32_IU8], "a0b12c"),
    ("sdot8", &[V_DOT8_I32_I4], "012c"),
    ("sdot8", &[V_DOT8_I32_IU4], "s012c"),
    ("udot8", &[V_DOT8_U32_U4], "012c"),
    ("sudot8", &[V_DOT8_I32_IU4], "a0b12c"),
    ("cvt.f32.fp8", &[V_CVT_F32_FP8], "0y"),
    ("cvt.f32.bf8", &[V_CVT_F32_BF8], "0y"),
    ("cvt.pk.f32.fp8", &[V_CVT_PK_F32_FP8], "0w"),
    ("cvt.pk.f32.bf8", &[V_CVT_PK_F32_BF8], "0w"),
    ("cvt.pk.fp8.f32", &[V_CVT_PK_FP8_F32], "01th"),
    ("cvt.pk.bf8.f32", &[V_CVT_PK_BF8_F32], "01th"),
    ("cvt.sr.fp8.f32", &[V_CVT_SR_FP8_F32], "01ty"),
    ("cvt.sr.bf8.f32", &[V_CVT_SR_BF8_F32], "01ty"),
    ("cvt.sr.f16.f32", &[V_CVT_SR_F16_F32], CONVERSION),
    ("cvt.sr.bf16.f32", &[V_CVT_SR_BF16_F32], CONVERSION),
    ("permlane16.var", &[V_PERMLANE16_VAR_B32], "t01fz"),
    ("permlanex16.var", &[V_PERMLANEX16_VAR_B32], "t01fz"),
    ("ds.swizzle", &[DS_SWIZZLE_B32], "0i"),
    ("ds.append", &[DS_APPEND], "m-"),
    ("ds.consume", &[DS_CONSUME], "m-"),
    ("ds.gws.init", &[DS_GWS_INIT], "0g"),
    ("ds.gws.barrier", &[DS_GWS_BARRIER], "0g"),
    ("ds.gws.sema.br", &[DS_GWS_SEMA_BR], "0g"),
    ("ds.gws.sema.p", &[DS_GWS_SEMA_P], "g"),
    ("ds.gws.sema.v", &[DS_GWS_SEMA_V], "g"),
    ("ds.gws.sema.release.all", &[DS_GWS_SEMA_RELEASE_ALL], "g"),
    ("s.getreg", &[S_GETREG_B32], "i"),
    ("s.setreg", &[S_SETREG_B32], "i0"),
    ("s.sendmsg", &[S_SENDMSG], "im"),
    ("s.sendmsghalt", &[S_SENDMSGHALT], "im"),
    ("s.sendmsg.rtn", &[S_SENDMSG_RTN_B32, S_SENDMSG_RTN_B64], "i"),
    ("s.ttracedata", &[S_TTRACEDATA], "m"),
    ("s.prefetch.data", &[S_PREFETCH_DATA], "01n"),
    ("s.buffer.prefetch.data", &[S_BUFFER_PREFETCH_DATA], "0i1n"),
];

/// These are named as their instruction is, and take its immediate.
const WITH_IMMEDIATE: [Opcode; 16] = [
    S_NOP,
    S_SLEEP,
    S_SETPRIO,
    S_SETHALT,
    S_INCPERFLEVEL,
    S_DECPERFLEVEL,
    S_TTRACEDATA_IMM,
    S_BARRIER_WAIT,
    S_WAITCNT,
    S_WAIT_LOADCNT,
    S_WAIT_STORECNT,
    S_WAIT_DSCNT,
    S_WAIT_KMCNT,
    S_WAIT_EXPCNT,
    S_WAIT_SAMPLECNT,
    S_WAIT_BVHCNT,
];

impl Direct {
    pub fn is_listed(name: &str) -> bool {
        ROWS.iter().any(|row| row.0 == name)
    }

    pub fn named(name: &str, intrinsic: &Intrinsic, gpu: Gpu) -> Option<Self> {
        if name.starts_with("cvt.scalef32.") {
            let opcode = Opcode::named(gpu, &format!("v_{}", name.replace('.', "_")))?;
            return Some(Self { opcode, operands: CONVERSION });
        }
        let dotted = |opcode: &Opcode| opcode.info().name.bytes().map(|byte| if byte == b'_' { b'.' } else { byte });
        let spells = |opcode: &&Opcode| opcode.info().name.len() == name.len() && dotted(opcode).eq(name.bytes());
        let rows = ROWS.iter().filter(|row| row.0 == name);
        let listed =
            rows.flat_map(|&(_, opcodes, operands)| opcodes.iter().map(move |&opcode| Self { opcode, operands }));
        let mut all = listed.chain(WITH_IMMEDIATE.iter().filter(spells).map(|&opcode| Self { opcode, operands: "i" }));
        all.find(|direct| direct.opcode.exists(gpu) && direct.suits(intrinsic, gpu))
    }

    fn suits(self, intrinsic: &Intrinsic, gpu: Gpu) -> bool {
        let info = self.opcode.info();
        let first = info.src.first().zip(intrinsic.params.first()).filter(|_| self.operands.starts_with('0'));
        let result = info.dst.first().map(|param| param.ty).zip(intrinsic.results.first());
        let fills_result = |(data, ty): (Data, &Type)| match data {
            Data::Mask => true,
            _ if data.is_16_bit() => info.has(Flags::TIED) || ty.bits() == 16,
            _ => intrinsic.results.len() > 1 || ty.bits().div_ceil(32) == u32::from(data.dwords(gpu)),
        };
        // Before gfx9 the global wave sync must be tried again after a context switch.
        let is_reliable = !info.has(Flags::GDS) || gpu.generation >= Generation::Gfx9;
        first.is_none_or(|(param, &ty)| Self::reads(param.ty, ty)) && result.is_none_or(fills_result) && is_reliable
    }

    /// Whether a source can take a value of the type, or start with one.
    pub fn reads(source: Data, ty: Type) -> bool {
        match source {
            Data::F16 => ty == Type::F16,
            Data::F32 => ty == Type::F32,
            Data::F64 => ty == Type::F64,
            _ => source.is_16_bit() || ty.bits() >= 32,
        }
    }

    pub fn effects(self) -> Effects {
        match self.opcode.info() {
            info if info.has(Flags::EFFECT | Flags::JUMPS) => Effects::Writes,
            info if info.has(Flags::CROSS_LANE) || info.unit == Unit::Scalar => Effects::Reads,
            _ => Effects::Pure,
        }
    }

    pub fn variance(self, operands: Variance) -> Variance {
        let info = self.opcode.info();
        match info.unit {
            Unit::Scalar | Unit::ScalarMemory => Variance::Scalar,
            _ if matches!(self.opcode, V_MBCNT_LO_U32_B32 | V_MBCNT_HI_U32_B32) => Variance::Divergent,
            Unit::Vector if !info.has(Flags::CROSS_LANE) => operands.max(Variance::Uniform),
            _ => Variance::Divergent,
        }
    }
}
