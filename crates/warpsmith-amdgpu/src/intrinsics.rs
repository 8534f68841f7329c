//! The `llvm.amdgcn` intrinsics: what each is, once for the module.

use std::ops::Index;

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Flags, Gpu, Opcode, Type as Data};
use warpsmith_ir::analysis::Variance;
use warpsmith_ir::{
    AtomicOp, Declarations, Effects, Intrinsic, IntrinsicId, Loc, PrimaryMap, Result, Sign, Space, Type, bail,
};

use crate::Options;
use crate::abi::Inputs;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Native {
    Input(Inputs),
    ItemId(u32),
    WaveSize,
    /// Whether a generic pointer points into the space.
    PointsInto(Space),
    Barrier,
    /// Steers a scheduler, and makes no code.
    Hint,
    /// A scalar instruction that takes one immediate.
    Control(Opcode),
    /// A vector instruction with the intrinsic's operands.
    Arithmetic(Opcode),
    /// Likewise, and the result depends on the lane's number.
    CountLanes(Opcode),
    FirstLane,
    ReadLane,
    Ballot,
    Dpp {
        takes_old: bool,
    },
    Swizzle,
    /// Through the local data share's crossbar, by an address.
    Permute(Opcode),
    PermuteRows(Opcode),
    Matrix(Opcode),
    MakeResource,
    BufferLoad,
    BufferStore,
    /// `None` compares and swaps.
    BufferAtomic(Option<AtomicOp>),
}

impl Native {
    /// `name` comes without `llvm.amdgcn.`, and may end with types.
    fn named(name: &str, intrinsic: &Intrinsic, gpu: Gpu) -> Option<Self> {
        if name.starts_with("mfma.") || name.starts_with("wmma.") {
            return matrix(name, gpu).map(Self::Matrix);
        }
        if let Some(rest) = name.strip_prefix("raw.ptr.buffer.").or(name.strip_prefix("raw.buffer.")) {
            return buffer(rest);
        }
        let base = name.rsplit_once('.').filter(|&(_, last)| is_type(last)).map_or(name, |(base, _)| base);
        let native = Self::of_wave(base).or_else(|| arithmetic(base, *intrinsic.params.first()?).map(Self::Arithmetic));
        native
            .or_else(|| (base != name).then(|| Self::named(base, intrinsic, gpu))?)
            .filter(|native| native.exists(gpu))
    }

    fn of_wave(base: &str) -> Option<Self> {
        Some(match base {
            "workitem.id.x" => Self::ItemId(0),
            "workitem.id.y" => Self::ItemId(1),
            "workitem.id.z" => Self::ItemId(2),
            "workgroup.id.x" => Self::Input(Inputs::GROUP_X),
            "workgroup.id.y" => Self::Input(Inputs::GROUP_Y),
            "workgroup.id.z" => Self::Input(Inputs::GROUP_Z),
            "dispatch.ptr" => Self::Input(Inputs::DISPATCH),
            "dispatch.id" => Self::Input(Inputs::DISPATCH_ID),
            "queue.ptr" => Self::Input(Inputs::QUEUE),
            "kernarg.segment.ptr" => Self::Input(Inputs::ARGUMENTS),
            "implicitarg.ptr" => Self::Input(Inputs::HIDDEN_ARGUMENTS),
            "wavefrontsize" => Self::WaveSize,
            "is.shared" => Self::PointsInto(Space::SHARED),
            "is.private" => Self::PointsInto(Space::PRIVATE),
            "s.barrier" => Self::Barrier,
            "wave.barrier" | "sched.barrier" | "sched.group.barrier" | "iglp.opt" => Self::Hint,
            "s.waitcnt" => Self::Control(S_WAITCNT),
            "s.setprio" => Self::Control(S_SETPRIO),
            "s.sleep" => Self::Control(S_SLEEP),
            "s.nop" => Self::Control(S_NOP),
            "mbcnt.lo" => Self::CountLanes(V_MBCNT_LO_U32_B32),
            "mbcnt.hi" => Self::CountLanes(V_MBCNT_HI_U32_B32),
            "readfirstlane" => Self::FirstLane,
            "readlane" => Self::ReadLane,
            "ballot" => Self::Ballot,
            "update.dpp" => Self::Dpp { takes_old: true },
            "mov.dpp" => Self::Dpp { takes_old: false },
            "ds.swizzle" => Self::Swizzle,
            "ds.permute" => Self::Permute(DS_PERMUTE_B32),
            "ds.bpermute" => Self::Permute(DS_BPERMUTE_B32),
            "permlane16" => Self::PermuteRows(V_PERMLANE16_B32),
            "permlanex16" => Self::PermuteRows(V_PERMLANEX16_B32),
            "make.buffer.rsrc" => Self::MakeResource,
            _ => return None,
        })
    }

    fn exists(self, gpu: Gpu) -> bool {
        match self {
            Self::Arithmetic(opcode) | Self::Permute(opcode) | Self::PermuteRows(opcode) => opcode.exists(gpu),
            Self::Dpp { .. } => gpu.has(Features::DPP),

            _ => true,
        }
    }

    fn effects(self) -> Effects {
        use Native::*;
        match self {
            Input(_) | ItemId(_) | WaveSize | PointsInto(_) | Arithmetic(_) | CountLanes(_) | MakeResource => {
                Effects::Pure
            }
            // These depend on which lanes are active, so one cannot stand in for another.
            FirstLane
            | ReadLane
            | Ballot
            | Dpp { .. }
            | Swizzle
            | Permute(_)
            | PermuteRows(_)
            | Matrix(_)
            | BufferLoad => Effects::Reads,
            Barrier | Hint | Control(_) | BufferStore | BufferAtomic(_) => Effects::Writes,
        }
    }

    /// Of its results, given the greatest of its operands'.
    pub fn variance(self, operands: Variance) -> Variance {
        use Native::*;
        match self {
            Input(_) | WaveSize | FirstLane | ReadLane | Ballot => Variance::Scalar,
            PointsInto(_) => operands,
            MakeResource if operands == Variance::Uniform => Variance::Scalar,
            MakeResource => operands,
            Arithmetic(_) => operands.max(Variance::Uniform),
            _ => Variance::Divergent,
        }
    }

    pub fn inputs(self, options: &Options) -> Inputs {
        match self {
            Self::Input(input) => input,
            Self::ItemId(axis) => Inputs::ITEMS[axis as usize],
            Self::PointsInto(_) => options.aperture_input(),
            _ => Inputs::empty(),
        }
    }
}

/// Whether a piece of a name is a type, such as `f32`, `v4i32`, `bf16` or `p8`.
fn is_type(piece: &str) -> bool {
    let rest = piece.strip_prefix("bf").or(piece.strip_prefix(['i', 'f', 'v', 'p']));
    rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn arithmetic(base: &str, operand: Type) -> Option<Opcode> {
    let by_type = |single, double| match operand {
        Type::F32 => Some(single),
        Type::F64 => double,
        _ => None,
    };
    let on_words = |opcode| (operand == Type::I32).then_some(opcode);
    match base {
        "rcp" => by_type(V_RCP_F32, Some(V_RCP_F64)),
        "rsq" => by_type(V_RSQ_F32, Some(V_RSQ_F64)),
        "sqrt" => by_type(V_SQRT_F32, Some(V_SQRT_F64)),
        "exp2" => by_type(V_EXP_F32, None),
        "log" => by_type(V_LOG_F32, None),
        "sin" => by_type(V_SIN_F32, None),
        "cos" => by_type(V_COS_F32, None),
        "fract" => by_type(V_FRACT_F32, Some(V_FRACT_F64)),
        "frexp.mant" => by_type(V_FREXP_MANT_F32, Some(V_FREXP_MANT_F64)),
        "frexp.exp" => by_type(V_FREXP_EXP_I32_F32, Some(V_FREXP_EXP_I32_F64)),
        "ldexp" => by_type(V_LDEXP_F32, Some(V_LDEXP_F64)),
        "class" => by_type(V_CMP_CLASS_F32, Some(V_CMP_CLASS_F64)),
        "div.fixup" => by_type(V_DIV_FIXUP_F32, Some(V_DIV_FIXUP_F64)),
        "fmed3" => by_type(V_MED3_F32, None),
        "cvt.pkrtz" => by_type(V_CVT_PKRTZ_F16_F32, None),
        "perm" => on_words(V_PERM_B32),
        "alignbyte" => on_words(V_ALIGNBYTE_B32),
        "ubfe" => on_words(V_BFE_U32),
        "sbfe" => on_words(V_BFE_I32),
        "mul.u24" => on_words(V_MUL_U32_U24),
        "mul.i24" => on_words(V_MUL_I32_I24),
        _ => None,
    }
}

/// The names agree but for punctuation, the number of blocks, and what follows.
fn matrix(name: &str, gpu: Gpu) -> Option<Opcode> {
    let wanted = name.replace('.', "");
    Opcode::all().filter(|opcode| opcode.info().has(Flags::MATRIX) && opcode.exists(gpu)).find(|opcode| {
        let info = opcode.info();
        let pieces = info.name.split('_').skip(1).filter(|piece| !matches!(*piece, "2b" | "4b" | "16b"));
        let has_word_results = ["_f32_", "_i32_"].iter().any(|result| info.name[6..].starts_with(result));
        has_word_results && info.src[0].ty != Data::F64 && wanted.starts_with(&pieces.collect::<String>())
    })
}

fn buffer(rest: &str) -> Option<Native> {
    let pieces: Vec<&str> = rest.split('.').filter(|piece| !is_type(piece)).collect();
    Some(Native::BufferAtomic(Some(match pieces[..] {
        ["load"] => return Some(Native::BufferLoad),
        ["store"] => return Some(Native::BufferStore),
        ["atomic", "cmpswap"] => return Some(Native::BufferAtomic(None)),
        ["atomic", "swap"] => AtomicOp::Swap,
        ["atomic", "add"] => AtomicOp::Add,
        ["atomic", "sub"] => AtomicOp::Sub,
        ["atomic", "and"] => AtomicOp::And,
        ["atomic", "or"] => AtomicOp::Or,
        ["atomic", "xor"] => AtomicOp::Xor,
        ["atomic", "smin"] => AtomicOp::Min(Sign::Signed),
        ["atomic", "smax"] => AtomicOp::Max(Sign::Signed),
        ["atomic", "umin"] => AtomicOp::Min(Sign::Unsigned),
        ["atomic", "umax"] => AtomicOp::Max(Sign::Unsigned),
        ["atomic", "inc"] => AtomicOp::Increment,
        ["atomic", "dec"] => AtomicOp::Decrement,
        ["atomic", "fadd"] => AtomicOp::FAdd,
        _ => return None,
    })))
}

pub(crate) struct Intrinsics {
    natives: PrimaryMap<IntrinsicId, Native>,
    /// `readfirstlane` of a pointer, for passes to use.
    pub first_lane: IntrinsicId,
    is_shared: IntrinsicId,
    is_private: IntrinsicId,
}

impl Intrinsics {
    /// Also tells the declarations what effects each has.
    pub fn resolve(decls: &mut Declarations, gpu: Gpu) -> Result<Self> {
        let pointer = decls.pointers.pointer(Space::GENERIC);
        let mut declare = |name: &str, result| {
            let (name, loc) = (format!("llvm.amdgcn.{name}"), Loc::default());
            decls.intrinsics.push(Intrinsic {
                name,
                loc,
                params: vec![pointer],
                results: vec![result],
                effects: Effects::Reads,
            })
        };
        let mut all = Self {
            natives: PrimaryMap::new(),
            first_lane: declare("readfirstlane.p0", pointer),
            is_shared: declare("is.shared", Type::I1),
            is_private: declare("is.private", Type::I1),
        };
        for intrinsic in decls.intrinsics.values_mut() {
            let native =
                intrinsic.name.strip_prefix("llvm.amdgcn.").and_then(|name| Native::named(name, intrinsic, gpu));
            let Some(native) = native else {
                bail!(intrinsic.loc, "`{}` is not supported on {}", intrinsic.name, gpu.name)
            };
            intrinsic.effects = native.effects();
            all.natives.push(native);
        }
        Ok(all)
    }

    /// The test for shared or private memory, for passes to use.
    pub fn points_into(&self, space: Space) -> IntrinsicId {
        if space == Space::SHARED { self.is_shared } else { self.is_private }
    }
}

impl Index<IntrinsicId> for Intrinsics {
    type Output = Native;

    fn index(&self, id: IntrinsicId) -> &Native {
        &self.natives[id]
    }
}
