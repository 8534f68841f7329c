//! How many registers a function may use, and how many it did.

use warpsmith_amdisa::{Features, Generation, Gpu};
use warpsmith_ir::{Error, Loc, Module, Result, SymbolData, ensure};

use super::{Plan, call};
use crate::Options;
use crate::registers::Frame;

/// Of each lane, a little under 128 KiB.
pub(crate) const MOST_STACK_BYTES: u32 = 131_056;
const LARGEST_GROUP: u32 = 1024;
/// Requests for fewer registers than this are not honoured.
const FEWEST: u32 = 16;
/// What a function may destroy if some call's target is not known. Its callers keep their values above these.
const UNKNOWN_CALLEE_VGPRS: u16 = 64;
/// A called function leaves so many of its kernel's registers for the lanes of its callers' spills.
const KEPT_FOR_LANES: u16 = 4;
/// GPUs with [`Features::SGPR_INIT_BUG`] start every wave with exactly this many.
pub(crate) const FIXED_SGPRS: u16 = 96;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub sgprs: u16,
    /// With the accumulation registers.
    pub vgprs: u16,
    /// Those of `vgprs` that the function need not restore.
    pub destroyed_vgprs: u16,
    /// Beyond these a work-group would not fit. Only assembly and calls go past the others.
    pub most_sgprs: u16,
    pub most_vgprs: u16,
    /// Whether more registers cost nothing until one wave less fits. A callee's come on top of its callers'.
    is_of_kernel: bool,
}

pub(crate) struct Budgets {
    kernels: Vec<Option<Budget>>,
    /// What every kernel can afford.
    common: Budget,
    pub unknown_callee: Usage,
}

/// The numbers in an attribute such as `"1,256"`.
pub(crate) fn numbers(symbol: &SymbolData, key: &str) -> Result<Vec<u32>> {
    let text = symbol.function().and_then(|function| function.attribute(key));
    let parse =
        |number: &str| number.trim().parse().map_err(|_| Error::new(symbol.loc, format!("`{key}` takes numbers")));
    text.into_iter().flat_map(|text| text.split(',')).map(parse).collect()
}

pub(crate) fn largest_group(symbol: &SymbolData) -> Result<u32> {
    let size = numbers(symbol, "amdgpu-flat-work-group-size")?.get(1).copied();
    Ok(size.filter(|size| (1..=LARGEST_GROUP).contains(size)).unwrap_or(LARGEST_GROUP))
}

/// `vcc` and the like, which count towards a wave's scalar registers.
pub(crate) fn special_sgprs(gpu: Gpu, has_flat_scratch: bool) -> u16 {
    match gpu.generation {
        Generation::Gfx6 | Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => 2,
        Generation::Gfx7 if has_flat_scratch => 4,
        _ if has_flat_scratch || gpu.has(Features::ARCHITECTED_SCRATCH) => 6,
        _ if gpu.may_replay() => 4,
        _ => 2,
    }
}

/// A wave is given scalar registers in blocks of this many.
pub(crate) fn sgpr_block(gpu: Gpu) -> u16 {
    if gpu.generation >= Generation::Gfx8 { 16 } else { 8 }
}

/// What a wave is given for so many plain and accumulation registers.
pub(crate) fn total_vgprs(gpu: Gpu, vgprs: u16, agprs: u16) -> u16 {
    if agprs > 0 && gpu.has(Features::UNIFIED_VGPRS) { vgprs.next_multiple_of(4) + agprs } else { vgprs.max(agprs) }
}

impl Budget {
    pub fn of_module(module: &Module, options: &Options) -> Result<Budgets> {
        let symbols =
            module.functions.iter().map(|func| (&module.decls.symbols[func.symbol], module.decls.of(func).is_kernel));
        let kernels =
            symbols.map(|(symbol, is_kernel)| is_kernel.then(|| Self::of_kernel(symbol, options)).transpose());
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let least = |field: fn(&Budget) -> u16| kernels.iter().flatten().map(field).min();
        let (sgprs, vgprs) = Self::for_waves(options.gpu, Self::waves_of_group(LARGEST_GROUP, options));
        let (most_sgprs, most_vgprs) =
            (least(|it| it.most_sgprs).unwrap_or(sgprs), least(|it| it.most_vgprs).unwrap_or(vgprs).min(256));
        let needed = call::ARGUMENT_REGISTERS + 1 + 2 * KEPT_FOR_LANES;
        let vgprs = least(|it| it.vgprs).unwrap_or(vgprs).clamp(needed, most_vgprs);
        let sgprs = least(|it| it.sgprs).unwrap_or(sgprs);
        // What a callee takes comes on top of what its callers keep.
        let common =
            Self { sgprs, vgprs, destroyed_vgprs: vgprs - KEPT_FOR_LANES, most_sgprs, most_vgprs, is_of_kernel: false };
        let vgprs = common.destroyed_vgprs.min(UNKNOWN_CALLEE_VGPRS);
        let unknown_callee = Usage { sgprs, vgprs, all_vgprs: vgprs, has_unknown_stack: true, ..Usage::default() };
        Ok(Budgets { kernels, common, unknown_callee })
    }

    fn of_kernel(symbol: &SymbolData, options: &Options) -> Result<Self> {
        let (gpu, least_waves) = (options.gpu, Self::waves_of_group(largest_group(symbol)?, options));
        let request = |key| Ok::<_, Error>(numbers(symbol, key)?.first().copied().filter(|&number| number > 0));
        let waves = request("amdgpu-waves-per-eu")?.filter(|&waves| waves <= gpu.waves_per_simd.into());
        let (sgprs, vgprs) = Self::for_waves(gpu, waves.unwrap_or(0).max(least_waves));
        let (most_sgprs, most_vgprs) = Self::for_waves(gpu, least_waves);
        let limited =
            |count: u16, most: Option<u32>| most.map_or(count, |most| most.max(FEWEST).min(count.into()) as u16);
        let sgprs = limited(
            sgprs,
            request("amdgpu-num-sgpr")?.map(|most| most.saturating_sub(special_sgprs(gpu, true).into())),
        );
        let vgprs = limited(vgprs, request("amdgpu-num-vgpr")?);
        Ok(Self { sgprs, vgprs, destroyed_vgprs: vgprs, most_sgprs, most_vgprs, is_of_kernel: true })
    }

    /// So many vector registers leave room for the most waves.
    pub fn roomy_vgprs(gpu: Gpu) -> u16 {
        Self::for_waves(gpu, gpu.waves_per_simd.into()).1
    }

    /// The most scalar and vector registers that leave room for as many waves as the given ones do.
    pub fn rounded_up(self, gpu: Gpu, needed: [u16; 2]) -> [u16; 2] {
        let steps = (1..=gpu.waves_per_simd).rev().map(|waves| Self::for_waves(gpu, waves.into()).into());
        let fits = |step: &[u16; 2]| needed[0].min(self.sgprs) <= step[0] && needed[1].min(self.vgprs) <= step[1];
        let [sgprs, vgprs] = steps.filter(|_| self.is_of_kernel).find(fits).unwrap_or(needed);
        [sgprs.min(self.sgprs), vgprs.min(self.vgprs).min(256)]
    }

    /// How many waves of one work-group share a SIMD.
    fn waves_of_group(size: u32, options: &Options) -> u32 {
        size.div_ceil(options.gpu.wave_size()).div_ceil(options.simds())
    }

    /// The scalar and vector registers with which so many waves fit on a SIMD.
    fn for_waves(gpu: Gpu, waves: u32) -> (u16, u16) {
        let (waves, sgpr_block) = (waves as u16, sgpr_block(gpu));
        let mut sgprs = gpu.sgprs_per_simd.map_or(u16::MAX, |all| all / waves / sgpr_block * sgpr_block);
        if gpu.has(Features::SGPR_INIT_BUG) {
            sgprs = FIXED_SGPRS;
        } else if gpu.generation <= Generation::Gfx7 {
            sgprs = sgprs.min(gpu.sgprs);
        }
        let vgprs = gpu.vgprs_per_simd() / waves / gpu.vgpr_block() * gpu.vgpr_block();
        (
            (sgprs - special_sgprs(gpu, true)).min(gpu.sgprs),
            vgprs.min(if gpu.has(Features::UNIFIED_VGPRS) { 512 } else { 256 }),
        )
    }
}

impl Budgets {
    pub fn of(&self, plan: &Plan, index: usize) -> Budget {
        let destroyed_vgprs =
            if plan.common.calls_unknown { self.unknown_callee.vgprs } else { self.common.destroyed_vgprs };
        self.kernels[index].unwrap_or(Budget { destroyed_vgprs, ..self.common })
    }
}

/// What a function uses, with all that it calls.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub sgprs: u16,
    /// Those that it destroys.
    pub vgprs: u16,
    /// With those that it restores.
    pub all_vgprs: u16,
    pub agprs: u16,
    pub stack_bytes: u32,
    /// Whether `stack_bytes` may be too few, because of a dynamic `alloca`, a recursion or a call through a pointer.
    pub has_unknown_stack: bool,
}

impl Usage {
    pub fn of(frame: &Frame, callees: Self) -> Self {
        let Frame { sgprs, vgprs, agprs, .. } = *frame;
        let stack_bytes = frame.bytes.saturating_add(callees.stack_bytes);
        callees.max(Self {
            sgprs,
            vgprs,
            all_vgprs: vgprs + frame.lanes.len,
            agprs,
            stack_bytes,
            has_unknown_stack: false,
        })
    }

    /// `destroyed` is how many vector registers callers that cannot know the function leave to it.
    pub fn check(self, loc: Loc, destroyed: Option<u16>) -> Result<()> {
        ensure!(
            self.stack_bytes <= MOST_STACK_BYTES,
            loc,
            "with its spills and callees, the stack is over the limit of 128 KiB"
        );
        let most = destroyed.unwrap_or(u16::MAX);
        ensure!(
            self.vgprs <= most,
            loc,
            "a function that is called through a pointer or in a recursion cannot name v{most} or above"
        );
        Ok(())
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            all_vgprs: self.all_vgprs.max(other.all_vgprs),
            agprs: self.agprs.max(other.agprs),
            stack_bytes: self.stack_bytes.max(other.stack_bytes),
            has_unknown_stack: self.has_unknown_stack || other.has_unknown_stack,
        }
    }

    pub fn has_stack(self) -> bool {
        self.stack_bytes > 0 || self.has_unknown_stack
    }
}
