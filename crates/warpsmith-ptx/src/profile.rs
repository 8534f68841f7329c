//! What can be said of a kernel's costs before `ptxas` has seen it.

use rustc_hash::FxHashSet;
use warpsmith_ir::profile::{Capacity, Costs, Listing, Profile};
use warpsmith_ir::{Block, Declarations, EntityRef, Function, Linkage, Loc, Module, Op, Space, Symbol, Value};

use crate::Gpu;

/// `listings` has one for each function.
pub(crate) fn of_module(module: &Module, listings: Vec<Listing>, gpu: Gpu) -> Vec<Profile> {
    let decls = &module.decls;
    let mut footprints: Vec<Footprint> = decls.symbols.keys().map(|it| Footprint::of_variable(decls, it)).collect();
    module.functions.iter().for_each(|func| footprints[func.symbol.index()] = Footprint::of_function(decls, func));
    let profile = |(func, listing): (&Function, Listing)| Profile {
        symbol: func.symbol,
        listing,
        pressure: pressure(func),
        costs: decls.of(func).is_kernel.then(|| (costs(decls, func, &footprints), capacity(gpu))),
    };
    module.functions.iter().zip(listings).map(profile).collect()
}

/// What a function or a variable brings to the kernels that reach it.
#[derive(Default)]
struct Footprint {
    named: Vec<Symbol>,
    scratch_bytes: u64,
    /// Whether it has an `alloca` of variable size, or calls what the module does not define.
    has_dynamic_scratch: bool,
}

impl Footprint {
    fn of_variable(decls: &Declarations, symbol: Symbol) -> Self {
        let initializer = decls.symbols[symbol].variable().and_then(|variable| variable.initializer.as_ref());
        Self { named: initializer.iter().flat_map(|it| &it.addresses).map(|it| it.symbol).collect(), ..Self::default() }
    }

    fn of_function(decls: &Declarations, func: &Function) -> Self {
        let (mut footprint, mut seen) = (Self::default(), FxHashSet::default());
        for inst in func.insts() {
            footprint.has_dynamic_scratch |= match func[inst].op {
                Op::Alloca(_) => true,
                Op::Call(_) => !matches!(func[func.arg(inst, 0)].op,
                    Op::Symbol(callee) if decls.symbols[callee].linkage != Linkage::Imported),
                _ => false,
            };
            for &arg in func.args(inst) {
                match func[arg].op {
                    op @ Op::Symbol(symbol) if seen.insert(op) => footprint.named.push(symbol),
                    op @ Op::Slot(slot) if seen.insert(op) => footprint.scratch_bytes += func.slots[slot].size as u64,
                    _ => {}
                }
            }
        }
        footprint
    }
}

fn costs(decls: &Declarations, kernel: &Function, footprints: &[Footprint]) -> Costs {
    let bound = ["nvvm.reqntid", "nvvm.maxntid"].into_iter().find_map(|key| decls.of(kernel).attribute(key));
    let lengths = |text: &str| text.split(',').filter_map(|it| it.trim().parse().ok()).fold(1, u32::saturating_mul);
    let mut parts = decls.signature_of(kernel).params.iter().flat_map(|param| &param.parts);
    let mut costs = Costs {
        registers: None,
        scratch_bytes: 0,
        has_dynamic_scratch: false,
        shared_bytes: 0,
        has_dynamic_shared: parts.any(|part| part.ty.space() == Some(Space::SHARED)),
        most_threads: bound.map(lengths),
    };
    // Depth first. A symbol is met again while it is open if there is a recursion.
    let (mut reached, mut open) = (FxHashSet::default(), FxHashSet::default());
    let mut pending = vec![(kernel.symbol, false)];
    while let Some((symbol, is_leaving)) = pending.pop() {
        let (data, footprint) = (&decls.symbols[symbol], &footprints[symbol.index()]);
        if is_leaving {
            open.remove(&symbol);
        } else if reached.insert(symbol) {
            open.insert(symbol);
            pending.push((symbol, true));
            pending.extend(footprint.named.iter().map(|&named| (named, false)));
            costs.scratch_bytes += footprint.scratch_bytes;
            costs.has_dynamic_scratch |= footprint.has_dynamic_scratch;
        } else {
            costs.has_dynamic_scratch |= open.contains(&symbol) && data.function().is_some();
        }
    }
    let mut reached: Vec<Symbol> = reached.into_iter().collect();
    reached.sort_unstable();
    for data in reached.into_iter().map(|symbol| &decls.symbols[symbol]) {
        match data.variable().filter(|variable| variable.space == Space::SHARED) {
            Some(variable) if variable.size == 0 => costs.has_dynamic_shared = true,
            Some(variable) => {
                let start = costs.shared_bytes.next_multiple_of(variable.align.bytes());
                costs.shared_bytes = start.saturating_add(variable.size);
            }
            None => {}
        }
    }
    costs
}

/// From the table of compute capabilities in NVIDIA's programming guide, and the toolkit's `cuda_occupancy.h`.
fn capacity(gpu: Gpu) -> Capacity {
    let (waves, groups, shared_kib) = match gpu.sm {
        ..30 => (48, 8, 48),
        37 => (64, 16, 112),
        30..50 => (64, 16, 48),
        52 | 61 | 70 | 72 => (64, 32, 96),
        50..75 => (64, 32, 64),
        75..80 => (32, 16, 64),
        80 => (64, 32, 164),
        87 => (48, 16, 164),
        81..89 => (48, 16, 100),
        101 | 110 => (48, 24, 228),
        90..120 => (64, 32, 228),
        89 | 120.. => (48, 24, 100),
    };
    let shared_overhead = if gpu.sm >= 80 { 1 << 10 } else { 0 };
    Capacity {
        lanes: 32,
        waves,
        waves_by_registers: [None; 2],
        groups,
        groups_of_one_wave: groups,
        shared_bytes: shared_kib << 10,
        shared_bytes_of_group: if gpu.sm >= 70 { (shared_kib << 10) - shared_overhead } else { 48 << 10 },
        shared_block: if (30..80).contains(&gpu.sm) { 256 } else { 128 },
        shared_overhead,
    }
}

/// The live values ahead of each instruction: in words of 32 bits, and then the predicates.
fn pressure(func: &Function) -> Vec<(Loc, [u32; 2])> {
    let (mut insts, mut extents) = (Vec::new(), vec![0..0; func.block_count()]);
    let mut births = vec![0; func.value_count()];
    for block in func.blocks() {
        let start = insts.len();
        func.phis(block).for_each(|phi| births[phi.index()] = start);
        for inst in func.body(block) {
            insts.push(inst);
            births[inst.index()] = insts.len();
        }
        extents[block.index()] = start..insts.len();
    }
    let leaving = |block: Block| (block, extents[block.index()].end);
    // Each with the block, and the point up to which it must live there.
    let mut uses: Vec<(Value, (Block, usize))> = Vec::new();
    for block in func.blocks() {
        for phi in func.phis(block) {
            uses.extend(func.args(phi).iter().copied().zip(func.preds(block).iter().copied().map(leaving)));
        }
        for inst in func.body(block) {
            uses.extend(func.args(inst).iter().map(|&arg| (arg, (block, births[inst.index()]))));
        }
    }
    uses.retain(|&(value, _)| matches!(func[value].op, Op::Param(_)) || !func[value].op.is_leaf());
    uses.sort_unstable();

    let (mut changes, mut ends) = (vec![[0i32; 2]; insts.len() + 1], vec![0; func.block_count()]);
    for uses in uses.chunk_by(|one, other| one.0 == other.0) {
        let (definition, bits) = (func.definition(uses[0].0), func.ty(uses[0].0).bits());
        let home = func.block_of(definition).unwrap_or(func.entry());
        let (mut pending, mut blocks): (Vec<_>, _) = (uses.iter().map(|it| it.1).collect(), Vec::new());
        while let Some((block, end)) = pending.pop() {
            if ends[block.index()] == 0 {
                blocks.push(block);
                pending.extend(func.preds(block).iter().copied().filter(|_| block != home).map(leaving));
            }
            ends[block.index()] = end.max(ends[block.index()]);
        }
        let (kind, width) = (usize::from(bits == 1), bits.div_ceil(32) as i32);
        for block in blocks {
            let start = if block == home { births[definition.index()] } else { extents[block.index()].start };
            changes[start][kind] += width;
            changes[std::mem::take(&mut ends[block.index()])][kind] -= width;
        }
    }
    let live = changes.iter().scan([0; 2], |live: &mut [u32; 2], change| {
        *live = [0, 1].map(|kind| live[kind].saturating_add_signed(change[kind]));
        Some(*live)
    });
    insts.into_iter().map(|inst| func.loc(inst)).zip(live).collect()
}
