//! The `llvm.amdgcn` intrinsics: what each is, once for the module.

mod buffer;
mod direct;
mod expand;

use std::ops::Index;

use warpsmith_amdisa::opcodes::*;
use warpsmith_amdisa::{Features, Flags, Generation, Gpu, Opcode, Type as Data};
use warpsmith_ir::analysis::Variance;
use warpsmith_ir::{Declarations, Effects, Intrinsic, IntrinsicId, Loc, PrimaryMap, Result, Space, Type, ensure};

pub(crate) use self::buffer::{Buffer, Transfer};
pub(crate) use self::direct::Direct;
use self::expand::Expansion;
use crate::Options;
use crate::abi::Inputs;

/// What the names of the intrinsics for images, pixels and rays start with.
const GRAPHICS: &str = "image. interp. exp. kill wqm softwqm strict.wqm ps.live live.mask lds.direct lds.param init.exec \
                        init.whole cs.chain ds.ordered ds.bvh ds.add.gs ds.sub.gs pops. implicit.buffer s.wait.event";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Native {
    Input(Inputs),
    ItemId(u32),
    WaveSize,
    WaveId,
    /// The bytes of the local data share that variables take.
    StaticLds,
    /// Whether a generic pointer points into the space.
    PointsInto(Space),
    /// The cycle counter, where only `s_getreg` reads it.
    Cycles,
    /// The floating-point fields of the mode register, and the rounding modes among them as `FLT_ROUNDS` counts.
    FloatMode,
    Rounding,
    /// A word of the grid's sizes, which come before the arguments where there is no HSA.
    GridSize(i32),
    DebugTrap,
    Barrier,
    /// Signals the barrier, and tells whether this wave is the first to.
    SignalFirst,
    /// Makes no code, but nothing is scheduled across it.
    Hint,
    /// Waits for all loads to the local data share, however many marks may stay open.
    AwaitCopies,
    /// The GPU lacks it, which is an error unless the call is dead code.
    Missing,
    Direct(Direct),
    /// Becomes other IR before selection.
    Expanded(Expansion),
    /// All 64 bits of a product, by the instructions for its halves.
    WideProduct([Opcode; 2]),
    ClampedRoot,
    DivisionScale,
    DivisionFinish,
    FirstLane,
    ReadLane,
    WriteLane,
    Ballot,
    /// Words of `exec`: the first, and how many.
    ActiveLanes(u16, u16),
    InverseBallot,
    Dpp {
        takes_old: bool,
    },
    Dpp8,
    /// Reads any lane, by its number.
    Shuffle,
    PermuteRows(Opcode),
    SwapHalves,
    SwapLanes(Opcode),
    Matrix(Opcode),
    MakeResource,
    Buffer(Buffer),
    ScalarBufferLoad,
    /// An access to global or shared memory that the IR has no operation for.
    Access(Opcode),
    LoadToLds,
}

impl Native {
    /// The intrinsics that are not AMD's own, and those left from its older GPUs. `name` comes without `llvm.`.
    fn general(name: &str, intrinsic: &Intrinsic, gpu: Gpu) -> Option<Self> {
        Some(match name {
            "readcyclecounter" | "readsteadycounter" => return Self::named(name, intrinsic, gpu),
            "debugtrap" => Self::DebugTrap,
            "get.fpmode" | "get.fpmode.i32" => Self::FloatMode,
            "get.rounding" => Self::Rounding,
            "read_register.i64!exec" => Self::ActiveLanes(0, 2),
            "read_register.i32!exec_lo" => Self::ActiveLanes(0, 1),
            "read_register.i32!exec_hi" => Self::ActiveLanes(1, 1),
            _ => {
                let (size, axis) = name.strip_prefix("r600.read.")?.rsplit_once('.')?;
                let size = ["ngroups", "global.size", "local.size"].iter().position(|&known| known == size)?;
                Self::GridSize(12 * size as i32 + 4 * ["x", "y", "z"].iter().position(|&known| known == axis)? as i32)
            }
        })
    }

    /// `name` comes without `llvm.amdgcn.`, and may end with types.
    fn named(name: &str, intrinsic: &Intrinsic, gpu: Gpu) -> Option<Self> {
        if ["mfma.", "smfmac.", "wmma.", "swmmac."].iter().any(|family| name.starts_with(family)) {
            return matrix(name, gpu).map(Self::Matrix);
        }
        if name.starts_with("raw.") || name.starts_with("struct.") {
            return Buffer::named(name).map(Self::Buffer);
        }
        // A name of its own may end as a type does: `fdot2.f32.bf16` is no form of `fdot2`.
        let mut bases = std::iter::successors(Some(name), |name| {
            name.rsplit_once('.').filter(|parts| is_type(parts.1) && !Direct::is_listed(name)).map(|parts| parts.0)
        });
        bases.find_map(|base| {
            let direct = || Direct::named(base, intrinsic, gpu).map(Self::Direct);
            let other =
                || Self::of_wave(base).or_else(|| Self::other(base, intrinsic)).filter(|native| native.exists(gpu));
            direct().or_else(other).or_else(|| Expansion::named(base).map(Self::Expanded))
        })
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
            "wave.id" => Self::WaveId,
            "groupstaticsize" => Self::StaticLds,
            "readcyclecounter" => Self::Cycles,
            "s.barrier" => Self::Barrier,
            "s.barrier.signal.isfirst" => Self::SignalFirst,
            "wave.barrier" | "sched.barrier" | "sched.group.barrier" | "iglp.opt" | "asyncmark" => Self::Hint,
            "wait.asyncmark" => Self::AwaitCopies,
            "readfirstlane" => Self::FirstLane,
            "readlane" => Self::ReadLane,
            "writelane" => Self::WriteLane,
            "ballot" => Self::Ballot,
            "inverse.ballot" => Self::InverseBallot,
            "update.dpp" => Self::Dpp { takes_old: true },
            "mov.dpp" => Self::Dpp { takes_old: false },
            "mov.dpp8" => Self::Dpp8,
            "wave.shuffle" => Self::Shuffle,
            "permlane16" => Self::PermuteRows(V_PERMLANE16_B32),
            "permlanex16" => Self::PermuteRows(V_PERMLANEX16_B32),
            "permlane64" => Self::SwapHalves,
            "permlane16.swap" => Self::SwapLanes(V_PERMLANE16_SWAP_B32),
            "permlane32.swap" => Self::SwapLanes(V_PERMLANE32_SWAP_B32),
            _ => return None,
        })
    }

    fn other(base: &str, intrinsic: &Intrinsic) -> Option<Self> {
        let is_wide = intrinsic.results == [Type::I64];
        Some(match base {
            "mul.i24" if is_wide => Self::WideProduct([V_MUL_I32_I24, V_MUL_HI_I32_I24]),
            "mul.u24" if is_wide => Self::WideProduct([V_MUL_U32_U24, V_MUL_HI_U32_U24]),
            "rsq.clamp" => Self::ClampedRoot,
            "div.scale" => Self::DivisionScale,
            "div.fmas" => Self::DivisionFinish,
            "is.shared" => Self::PointsInto(Space::SHARED),
            "is.private" => Self::PointsInto(Space::PRIVATE),
            "make.buffer.rsrc" => Self::MakeResource,
            "s.buffer.load" => Self::ScalarBufferLoad,
            "global.load.lds" | "load.to.lds" | "global.load.async.lds" | "load.async.to.lds" => Self::LoadToLds,
            "global.load.tr.b64" => Self::Access(GLOBAL_LOAD_TR_B64),
            "global.load.tr.b128" => Self::Access(GLOBAL_LOAD_TR_B128),
            "global.atomic.ordered.add.b64" => Self::Access(GLOBAL_ATOMIC_ORDERED_ADD_B64),
            "ds.read.tr4.b64" => Self::Access(DS_READ_B64_TR_B4),
            "ds.read.tr6.b96" => Self::Access(DS_READ_B96_TR_B6),
            "ds.read.tr8.b64" => Self::Access(DS_READ_B64_TR_B8),
            "ds.read.tr16.b64" => Self::Access(DS_READ_B64_TR_B16),
            _ => return None,
        })
    }

    fn exists(self, gpu: Gpu) -> bool {
        match self {
            Self::PermuteRows(opcode) | Self::SwapLanes(opcode) | Self::Access(opcode) => opcode.exists(gpu),
            Self::SwapHalves => V_PERMLANE64_B32.exists(gpu),
            Self::SignalFirst => S_BARRIER_SIGNAL_ISFIRST.exists(gpu),
            Self::WaveId => gpu.has(Features::GROUP_IDS_IN_TTMP),
            Self::Dpp { .. } => gpu.has(Features::DPP),
            Self::Dpp8 => gpu.has(Features::DPP_EXTENDED),
            Self::LoadToLds => gpu.has(Features::LOADS_TO_LDS | Features::FLAT_SEGMENTS),
            Self::Shuffle => {
                let spans_half =
                    matches!(gpu.generation, Generation::Gfx10 | Generation::Gfx11) && gpu.wave_size() == 64;
                DS_BPERMUTE_B32.exists(gpu) && !spans_half
            }
            _ => true,
        }
    }

    fn effects(self) -> Effects {
        use Native::*;
        match self {
            Direct(direct) => direct.effects(),
            Buffer(buffer) => buffer.effects(),
            Input(_) | ItemId(_) | WaveSize | WaveId | StaticLds | PointsInto(_) | MakeResource => Effects::Pure,
            WideProduct(_) | ClampedRoot | DivisionScale | DivisionFinish => Effects::Pure,
            Barrier | SignalFirst | Hint | AwaitCopies | Missing | Cycles | DebugTrap | LoadToLds => Effects::Writes,
            Access(opcode) if opcode.info().atomic.is_some() => Effects::Writes,
            // The rest depend on the mode or on which lanes are active, so one cannot stand in for another.
            _ => Effects::Reads,
        }
    }

    /// Of its results, given the greatest of its operands'.
    pub fn variance(self, operands: Variance) -> Variance {
        use Native::*;
        match self {
            Direct(direct) => direct.variance(operands),
            Input(_) | WaveSize | WaveId | StaticLds | Cycles | SignalFirst | FirstLane | ReadLane | Ballot => {
                Variance::Scalar
            }
            FloatMode | Rounding | GridSize(_) | ActiveLanes(..) => Variance::Scalar,
            PointsInto(_) => operands,
            MakeResource | ScalarBufferLoad if operands == Variance::Uniform => Variance::Scalar,
            MakeResource | ScalarBufferLoad => operands,
            WideProduct(_) | ClampedRoot | DivisionScale | DivisionFinish => operands.max(Variance::Uniform),
            _ => Variance::Divergent,
        }
    }

    pub fn inputs(self, options: &Options) -> Inputs {
        match self {
            Self::Input(input) => input,
            Self::ItemId(axis) => Inputs::ITEMS[axis as usize],
            Self::GridSize(_) => Inputs::ARGUMENTS,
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

/// The names agree but for punctuation, the number of blocks, and what follows.
fn matrix(name: &str, gpu: Gpu) -> Option<Opcode> {
    let wanted = name.replace('.', "");
    Opcode::all().filter(|opcode| opcode.info().has(Flags::MATRIX) && opcode.exists(gpu)).find(|opcode| {
        let info = opcode.info();
        let pieces = info.name.split('_').skip(1).filter(|piece| !matches!(*piece, "2b" | "4b" | "16b"));
        let spelled: String = pieces.map(|piece| if piece == "wmma2" { "wmma" } else { piece }).collect();
        // This tells the products of four bfloats a lane from those of two.
        let says_1k = info.name.starts_with("v_mfma") && info.name.ends_with("bf16") && info.src[0].ty == Data::B64;
        wanted.strip_prefix(&spelled).is_some_and(|rest| rest.starts_with("1k") == says_1k)
    })
}

pub(crate) struct Intrinsics {
    natives: PrimaryMap<IntrinsicId, Native>,
    /// For passes to use, with operands of any type.
    pub first_lane: IntrinsicId,
    read_lane: IntrinsicId,
    ballot: IntrinsicId,
    is_shared: IntrinsicId,
    is_private: IntrinsicId,
}

impl Intrinsics {
    /// Also tells the declarations what effects each has.
    pub fn resolve(decls: &mut Declarations, gpu: Gpu) -> Result<Self> {
        let mut natives = PrimaryMap::new();
        for intrinsic in decls.intrinsics.values_mut() {
            let own_name = intrinsic.name.strip_prefix("llvm.amdgcn.");
            let native = match own_name {
                Some(name) => Native::named(name, intrinsic, gpu),
                None => intrinsic.name.strip_prefix("llvm.").and_then(|name| Native::general(name, intrinsic, gpu)),
            };
            let is_graphics = |name: &str| GRAPHICS.split_whitespace().any(|start| name.starts_with(start));
            ensure!(
                native.is_some() || !own_name.is_some_and(is_graphics),
                intrinsic.loc,
                "`{}` is for graphics shaders, and warpsmith compiles compute kernels only",
                intrinsic.name
            );
            let native = native.unwrap_or(Native::Missing);
            intrinsic.effects = native.effects();
            natives.push(native);
        }
        let mut declare = |name: &str, native: Native| {
            let (name, loc) = (format!("llvm.amdgcn.{name}"), Loc::default());
            natives.push(native);
            decls.intrinsics.push(Intrinsic {
                name,
                loc,
                params: Vec::new(),
                results: Vec::new(),
                effects: native.effects(),
            })
        };
        Ok(Self {
            first_lane: declare("readfirstlane", Native::FirstLane),
            read_lane: declare("readlane", Native::ReadLane),
            ballot: declare("ballot", Native::Ballot),
            is_shared: declare("is.shared", Native::PointsInto(Space::SHARED)),
            is_private: declare("is.private", Native::PointsInto(Space::PRIVATE)),
            natives,
        })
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
