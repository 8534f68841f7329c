//! Decides whether an instruction is legal on a GPU, and which encoding it takes.

use crate::{
    Abilities, Class, DppControl, Encoding, Error, Features, Flags, Form, Format, Generation, Gpu, Immediate, Info,
    Inst, Kind, Modifiers, Opcode, Operand, Options, Sdwa, Select, Type, Unit,
};

/// The encoding chosen for a legal instruction.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// `Vop3` where a short vector opcode needs the long form.
    pub format: Format,
    pub encoding: &'static Encoding,
}

type Verdict<T = ()> = Result<T, &'static str>;

/// VOPD numbers from this one on exist only for the second instruction of a pair.
const FIRST_SECOND_ONLY_DUAL: u8 = 16;

#[inline]
fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Checks operand classes, alignment, modifiers, offsets and the constant bus, and picks the shortest encoding.
pub fn check(gpu: Gpu, inst: &Inst) -> Result<Shape, Error> {
    shape(gpu, inst).map_err(|rule| Error::Illegal(inst.opcode, rule))
}

fn shape(gpu: Gpu, inst: &Inst) -> Verdict<Shape> {
    let encoding = inst.opcode.encoding(gpu).ok_or("does not exist on this GPU")?;
    let (info, mut format) = (inst.opcode.info(), encoding.format);
    operands(gpu, inst, info, format)?;
    match info.unit {
        Unit::Vector => format = vector(gpu, inst, info, format)?,
        Unit::Scalar => scalar(inst, info)?,
        _ => memory(gpu, inst, info, format)?,
    }
    Ok(Shape { format, encoding })
}

fn operands(gpu: Gpu, inst: &Inst, info: &Info, format: Format) -> Verdict {
    for (index, &result) in inst.dst.iter().enumerate() {
        let optional = info.atomic.is_some() && info.unit == Unit::VectorMemory || inst.has(Options::LDS);
        match info.dst.get(index) {
            None => require(result == Operand::NONE, "has too many results")?,
            Some(_) if optional && result == Operand::NONE => {}
            Some(param) => {
                let read_only = result.is(Class::SGPR) && result > Operand::FLAT_SCRATCH_HI;
                require(result.is(param.class) && !read_only, "cannot write to this kind of operand")?;
                require(result.exists(gpu, param.ty.dwords(gpu)), "writes registers that are misaligned or missing")?;
            }
        }
    }
    let (sources, unused) = inst.src.split_at(info.src.len());
    require(unused.iter().all(|&source| source == Operand::NONE), "has a source that it does not use")?;
    for (index, (&source, param)) in sources.iter().zip(info.src).enumerate() {
        // By far the most common.
        if matches!(param.ty, Type::B32 | Type::I32 | Type::F32) && (source.class() & param.class) == Class::VGPR {
            continue;
        }
        let optional = matches!((format, index), (Format::Smem, 1) | (Format::Global | Format::Scratch, 2));
        match inst.src_dwords(gpu, index) {
            0 => require(source == Operand::NONE, "has a source that it does not use")?,
            _ if optional && source == Operand::NONE => {}
            dwords => {
                require(source.is(info.src[index].class), "cannot read this kind of operand")?;
                require(source.exists(gpu, dwords), "reads registers that are misaligned or missing")?;
            }
        }
    }
    Ok(())
}

fn has_no_source_modifiers(modifiers: &Modifiers) -> bool {
    modifiers.neg | modifiers.abs | modifiers.neg_hi | modifiers.op_sel | modifiers.omod == 0
}

fn scalar(inst: &Inst, info: &Info) -> Verdict {
    require(has_no_source_modifiers(&inst.modifiers) && inst.modifiers.options.is_empty(), "takes no modifiers")?;
    if inst.opcode == Opcode::S_SETREG_IMM32_B32 {
        return require(matches!(inst.form, Form::Setreg(_)), "needs its register in `Form::Setreg`");
    }
    require(inst.form == Form::Shortest, "has one encoding only")?;
    let waits = matches!(
        inst.opcode,
        Opcode::S_WAITCNT_VSCNT | Opcode::S_WAITCNT_VMCNT | Opcode::S_WAITCNT_EXPCNT | Opcode::S_WAITCNT_LGKMCNT
    );
    require(!waits || inst.src[0] == Operand::NULL, "takes `null` as its source")?;
    let signals = matches!(inst.opcode, Opcode::S_BARRIER_SIGNAL | Opcode::S_BARRIER_SIGNAL_ISFIRST);
    require(!signals || inst.src[0] == Operand::M0 || inst.src[0].is(Class::INLINE), "takes a constant or m0")?;
    let value = inst.imm as i32;
    match info.immediate {
        None => Ok(()),
        Some(_) if inst.opcode == Opcode::S_SET_GPR_IDX_ON => {
            require(inst.imm < 16 && !inst.has_literal(), "takes a 4-bit mode")
        }
        Some(Immediate::Message) if !info.dst.is_empty() => require(inst.imm < 255, "takes an 8-bit message"),
        Some(_) => require((-0x8000..=0xffff).contains(&value), "takes a 16-bit immediate"),
    }
}

fn memory(gpu: Gpu, inst: &Inst, info: &Info, format: Format) -> Verdict {
    let has_its_form =
        if format == Format::Mtbuf { matches!(inst.form, Form::Typed(..128)) } else { inst.form == Form::Shortest };
    require(has_no_source_modifiers(&inst.modifiers) && has_its_form, "takes no such modifier")?;

    require(gpu.offset_range(format).contains(&(inst.imm as i32)), "has an offset that is out of range")?;
    require(memory_options(gpu, info, format).contains(inst.modifiers.options), "takes no such modifier")?;
    let data = [inst.dst[0], inst.src[1], inst.src[2]];
    let mixes_files = data.iter().any(|x| x.is(Class::VGPR)) && data.iter().any(|x| x.is(Class::AGPR));
    require(!mixes_files && !inst.src[0].is(Class::AGPR), "mixes VGPRs and AGPRs")?;
    require(
        gpu.has(Features::UNIFIED_VGPRS) || !data.iter().any(|x| x.is(Class::AGPR)),
        "cannot use AGPRs on this GPU",
    )?;
    if info.atomic.is_some() && inst.dst[0] == Operand::NONE {
        require(!inst.has(Options::GLC), "needs a result with this cache policy")?;
    } else if info.atomic.is_some() && gpu.generation == Generation::Gfx908 && info.unit == Unit::VectorMemory {
        require(!info.src[1].ty.is_float(), "cannot return the old value on this GPU")?;
    }
    if gpu.has(Features::TEMPORAL_HINTS) {
        let options = inst.modifiers.options;
        let is_reserved = match info.atomic {
            // The assembler takes the second of these for a bypass.
            Some(_) => {
                inst.dst[0] != Operand::NONE
                    && (inst.has(Options::DLC) || options.contains(Options::TH_HT | Options::SCOPE_SYS))
            }
            None => info.has(Flags::LOAD) && options.contains(Options::HINTS),
        };
        require(!is_reserved, "has no such temporal hint")?;
    }
    require(!inst.has(Options::LDS) || inst.dst[0] == Operand::NONE, "has no result if it loads to LDS")?;
    addressing(gpu, inst, info, format)
}

fn addressing(gpu: Gpu, inst: &Inst, info: &Info, format: Format) -> Verdict {
    match format {
        Format::Smem => {
            let both = inst.src[1] != Operand::NONE && inst.imm != 0;
            require(!both || gpu.has(Features::SMEM_BOTH_OFFSETS), "takes a register or an immediate as its offset")?;
            require(
                gpu.generation >= Generation::Gfx8 || inst.imm.is_multiple_of(4),
                "needs an offset in whole dwords",
            )?;
            require(inst.imm as i32 >= 0 || inst.src_dwords(gpu, 0) == 2, "cannot take a negative offset")?;
            require(matches!(inst.src[2].kind(), Kind::None | Kind::Integer(0..32)), "takes a count below 32")?;
            require(!matches!(inst.dst[0], Operand::M0 | Operand::EXEC | Operand::EXEC_HI), "cannot load m0 or exec")
        }
        Format::Scratch => match (inst.src[0], inst.src[2]) {
            (Operand::NONE, Operand::NONE) => {
                require(gpu.has(Features::SCRATCH_NO_BASE), "needs a register in its address")
            }
            (Operand::NONE, _) | (_, Operand::NONE) => Ok(()),
            _ => require(gpu.has(Features::SCRATCH_BOTH_BASES), "takes a VGPR or an SGPR as its address"),
        },
        Format::Mubuf | Format::Mtbuf => {
            require(
                !gpu.has(Features::TEMPORAL_HINTS) || !inst.src[3].is(Class::INLINE),
                "needs a register or `null` as its offset",
            )?;
            require(!inst.has(Options::ADDR64) || !inst.has(Options::OFFEN | Options::IDXEN), "mixes address modes")?;
            let in_place = info.atomic.is_none() || inst.dst[0] == Operand::NONE || inst.dst[0] == inst.src[1];
            require(in_place, "returns its result in its data register")
        }
        _ => Ok(()),
    }
}

fn memory_options(gpu: Gpu, info: &Info, format: Format) -> Options {
    let mut options = Options::empty();
    let scopes = if gpu.has(Features::TEMPORAL_HINTS) { Options::SCOPE_SYS } else { options };
    match format {
        Format::Ds => {}
        Format::Global if info.src.is_empty() => options = scopes,
        Format::Mubuf if info.src.is_empty() => options.set(Options::SC0 | Options::SC1, gpu.has(Features::SCOPE_BITS)),
        _ if info.has(Flags::EFFECT) => {}
        Format::Smem if gpu.has(Features::TEMPORAL_HINTS) => options = scopes | Options::TH_NT | Options::TH_HT,
        Format::Smem => {
            options.set(Options::GLC, gpu.generation >= Generation::Gfx8);
            options.set(Options::DLC, gpu.generation >= Generation::Gfx10);
        }
        _ => {
            options = scopes | Options::GLC | Options::SLC;
            let lacks_third_bit = info.atomic.is_some()
                && (gpu.generation == Generation::Gfx10
                    || gpu.generation == Generation::Gfx90a && info.src[1].ty.is_float());
            options.set(Options::DLC, gpu.generation >= Generation::Gfx90a && !lacks_third_bit);
            options.set(Options::OFFEN | Options::IDXEN, format.is_buffer());
            options.set(Options::ADDR64, format.is_buffer() && gpu.has(Features::ADDR64));
            options.set(Options::LDS, can_load_to_lds(gpu, info, format));
        }
    }
    options
}

fn can_load_to_lds(gpu: Gpu, info: &Info, format: Format) -> bool {
    let is_plain_load = info.has(Flags::LOAD) && !info.has(Flags::TIED | Flags::FORMATTED);
    let size_fits = info.bytes <= 4 || info.bytes >= 12 && gpu.has(Features::CDNA4);
    // gfx94 has opcodes of their own for global loads.
    let has_bit = format == Format::Mubuf || format == Format::Global && gpu.generation != Generation::Gfx94;
    gpu.has(Features::LOADS_TO_LDS) && is_plain_load && size_fits && has_bit
}

/// Returns the format to use.
fn vector(gpu: Gpu, inst: &Inst, info: &Info, format: Format) -> Verdict<Format> {
    let modifiers = &inst.modifiers;
    let plain = has_no_source_modifiers(modifiers) && modifiers.options.is_empty();
    if !plain {
        vector_modifiers(gpu, inst, info, format)?;
    }
    require(gpu.names_halves() || !info.has(Flags::HALVES_ONLY), "needs `+real-true16`")?;
    if info.has(Flags::SCALED) {
        require(modifiers.op_sel_hi < 4, "cannot select this half")?;
    } else if format == Format::Vop3p && !modifiers.op_sel_hi & ((1 << info.src.len()) - 1) != 0 {
        let selects = inst.opcode.abilities(gpu).contains(Abilities::OP_SEL) && !info.has(Flags::MATRIX);
        require(selects, "cannot select this half")?;
    }
    constant_bus(gpu, inst, info)?;
    if info.has(Flags::WRITES_EXEC) && gpu.has(Features::CMPX_WITHOUT_RESULT) {
        require(inst.dst[0] == Operand::EXEC, "writes exec alone")?;
    }
    let only_halves = modifiers.omod == 0 && modifiers.options.is_empty() && format.is_short_vector();
    let short = only_halves && fits_short(gpu, inst, info, format);
    let signs = modifiers.neg | modifiers.abs != 0;
    let long = if format == Format::Vop3p { format } else { Format::Vop3 };
    match inst.form {
        Form::Shortest if short && !signs => return Ok(format),
        Form::Shortest | Form::Long => {}
        Form::Sdwa(fields) => return sdwa(gpu, inst, fields, format).map(|()| format),
        Form::Dpp(_) | Form::Dpp8 { .. } => {
            dpp(gpu, inst, info)?;
            if short && (!signs || matches!(inst.form, Form::Dpp(_))) {
                return Ok(format);
            }
            require(gpu.has(Features::VOP3_DPP), "needs VOP3, which has no DPP on this GPU")?;
        }
        Form::Mfma { .. } => require(info.passes > 0, "has no such form")?,
        Form::TruthTable(_) => require(info.has(Flags::TRUTH_TABLE), "has no such form")?,
        Form::Setreg(_) | Form::Typed(_) => return Err("has no such form"),
    }
    require(!inst.opcode.is_short_only(gpu, format), "has operands that its only encoding lacks")?;
    require(!inst.has_literal() || gpu.has(Features::VOP3_LITERAL), "cannot take a literal in VOP3 on this GPU")?;
    if inst.opcode == Opcode::V_CVT_F32_F16 && gpu.generation < Generation::Gfx8 {
        require(!inst.src[0].is(Class::INLINE), "has no 16-bit inline constants on this GPU")?;
    }
    if inst.opcode == Opcode::V_ACCVGPR_WRITE_B32 && !gpu.has(Features::UNIFIED_VGPRS) {
        require(!inst.src[0].is(Class::SGPR), "cannot read an SGPR on this GPU")?;
    }
    if info.passes > 0 {
        mfma(gpu, inst, info)?;
    }
    Ok(long)
}

fn mfma(gpu: Gpu, inst: &Inst, info: &Info) -> Verdict {
    let limits = match info.src[0].ty {
        Type::Factor => [5, 1, 5],
        _ if info.has(Flags::SPARSE) => [8, 16, 1],
        _ => [8, 16, 8],
    };
    require(inst.swizzles().iter().zip(limits).all(|(&value, limit)| value < limit), "has no such swizzle")?;
    let (result, accumulator) = (inst.dst[0], inst.src[2]);
    if !gpu.has(Features::UNIFIED_VGPRS) {
        return require(result.is(Class::AGPR) && accumulator.is(Class::AGPR), "accumulates in AGPRs on this GPU");
    }
    let agrees = info.has(Flags::SPARSE) || !accumulator.is(Class::VECTOR) || accumulator.class() == result.class();
    require(agrees, "needs its accumulator and result in one register file")
}

fn vector_modifiers(gpu: Gpu, inst: &Inst, info: &Info, format: Format) -> Verdict {
    let (modifiers, mut able) = (&inst.modifiers, inst.opcode.abilities(gpu));
    if gpu.names_halves() && !able.contains(Abilities::LONG) && sixteen_bit_positions(info) != 0 {
        able.insert(Abilities::OP_SEL);
    }
    let signs = inst.opcode.negatable_sources();
    let allowed = |mask: u8, holds: bool| if holds { mask } else { 0 };
    let sdwa_clamp = matches!(inst.form, Form::Sdwa(_)) && format != Format::Vopc;
    let clamp = if sdwa_clamp || able.contains(Abilities::CLAMP) { Options::CLAMP } else { Options::empty() };
    let halves = match format {
        _ if !able.contains(Abilities::OP_SEL) => 0,
        Format::Vop3p if info.has(Flags::SCALED) => 0b011,
        Format::Vop3p if info.has(Flags::SPARSE) => index_keys(gpu, inst) - 1,
        Format::Vop3p if info.has(Flags::MATRIX) => 0b100,
        Format::Vop3p => (1 << info.src.len()) - 1,
        // For `v_permlane*` the two bits are `fi` and `bound_ctrl`.
        _ if info.has(Flags::CROSS_LANE) => 0b011,
        _ if info.has(Flags::RESULT_BYTE) => 0b1100,
        _ if info.has(Flags::SOURCE_BYTE) => 0b0011 | sixteen_bit_positions(info),
        _ if gpu.generation >= Generation::Gfx10 => sixteen_bit_positions(info),
        _ => ((1 << info.src.len()) - 1) | Modifiers::DST_HIGH,
    };
    require(clamp.contains(modifiers.options), "takes no such modifier")?;
    require(modifiers.neg & !signs == 0, "cannot negate this source")?;
    require(modifiers.abs & !allowed(signs, able.contains(Abilities::ABS)) == 0, "cannot take `abs` here")?;
    let packed =
        format == Format::Vop3p && !info.has(Flags::MIXED) && !(info.has(Flags::MATRIX) && info.has(Flags::CLAMP));
    require(modifiers.neg_hi & !allowed(signs, packed) == 0, "cannot take `neg_hi` here")?;
    require(modifiers.omod <= allowed(3, able.contains(Abilities::OMOD)), "takes no output modifier")?;
    let scalar_half = (0..2).any(|index| modifiers.op_sel >> index & 1 != 0 && !inst.src[index].is(Class::VGPR));
    require(modifiers.op_sel & !halves == 0 && !(scalar_half && info.has(Flags::SIGNS)), "cannot select this half")
}

/// How many sets of indices the last source of an SWMMAC instruction holds. A set has two bits for each element.
fn index_keys(gpu: Gpu, inst: &Inst) -> u8 {
    let per_dword = match inst.opcode.info().name.as_bytes().last() {
        Some(b'4') => 8,
        Some(b'8') => 4,
        _ => 2,
    };
    let keys = 16 / (per_dword * inst.src_dwords(gpu, 0));
    keys.max(1)
}

/// The bits of `op_sel` that belong to 16-bit operands.
fn sixteen_bit_positions(info: &Info) -> u8 {
    let sources = info.src.iter().rev().fold(0, |mask, param| mask << 1 | u8::from(param.ty.is_16_bit()));
    sources | if info.dst.first().is_some_and(|param| param.ty.is_16_bit()) { Modifiers::DST_HIGH } else { 0 }
}

/// Whether the operands fit VOP1, VOP2 or VOPC.
fn fits_short(gpu: Gpu, inst: &Inst, info: &Info, format: Format) -> bool {
    let second_fits =
        inst.src[1].is(Class::VGPR) || info.src.get(1).is_none_or(|param| !param.class.contains(Class::VGPR));
    let compares_to_vcc = format != Format::Vopc || inst.dst[0] == comparison_result(gpu, info);
    // The top bit of a 16-bit operand's register number selects the half.
    let half_fits = |operand: Operand, bit: u8, ty: Type| match operand.kind() {
        Kind::Vgpr(number) if ty.is_16_bit() && gpu.has(Features::TRUE16) => {
            number < 128 && (gpu.names_halves() || inst.modifiers.op_sel & bit == 0)
        }
        _ => inst.modifiers.op_sel & bit == 0,
    };
    let halves_fit = || {
        inst.modifiers.op_sel & !sixteen_bit_positions(info) == 0
            && info.src.iter().enumerate().all(|(index, param)| half_fits(inst.src[index], 1 << index, param.ty))
            && info.dst.first().is_none_or(|param| half_fits(inst.dst[0], Modifiers::DST_HIGH, param.ty))
    };
    let may_name_halves = inst.modifiers.op_sel != 0 || gpu.has(Features::TRUE16);
    second_fits && compares_to_vcc && carries_in_vcc(inst, info) && (!may_name_halves || halves_fit())
}

/// Where a comparison without a destination field puts its result.
pub(crate) fn comparison_result(gpu: Gpu, info: &Info) -> Operand {
    if info.has(Flags::WRITES_EXEC) && gpu.has(Features::CMPX_WITHOUT_RESULT) { Operand::EXEC } else { Operand::VCC }
}

fn carries_in_vcc(inst: &Inst, info: &Info) -> bool {
    let reads_mask = info.src.get(2).is_some_and(|param| param.ty == Type::Mask);
    (!reads_mask || inst.src[2] == Operand::VCC) && (info.dst.len() < 2 || inst.dst[1] == Operand::VCC)
}

/// Adds the scalar values that `inst` reads to `seen`, as registers with their widths.
fn count_scalars(gpu: Gpu, inst: &Inst, info: &Info, seen: &mut [(Operand, u8); 8], count: &mut usize) {
    let mut add = |operand: Operand, dwords: u8| {
        if !seen[..*count].contains(&(operand, dwords)) {
            seen[*count] = (operand, dwords);
            *count += 1;
        }
    };
    for (&source, param) in inst.src.iter().zip(info.src) {
        let selects_lane = source == Operand::M0 && inst.opcode == Opcode::V_WRITELANE_B32;
        if source.is(Class::SGPR.union(Class::LITERAL)) && source != Operand::NULL && !selects_lane {
            add(source, param.ty.dwords(gpu));
        }
    }
    if info.has(Flags::READS_VCC) {
        add(Operand::VCC, gpu.mask_dwords());
    } else if info.has(Flags::READS_M0) {
        add(Operand::M0, 1);
    }
}

fn constant_bus(gpu: Gpu, inst: &Inst, info: &Info) -> Verdict {
    let on_bus = inst.src[..info.src.len()].iter().filter(|source| source.is(Class::SGPR.union(Class::LITERAL)));
    if on_bus.count() + usize::from(info.has(Flags::READS_VCC | Flags::READS_M0)) <= 1 {
        return Ok(());
    }
    let mut count = 0;
    count_scalars(gpu, inst, info, &mut [(Operand::NONE, 0); 8], &mut count);
    require(
        count <= inst.opcode.constant_bus_limit(gpu).into(),
        "reads more scalar values than the constant bus carries",
    )
}

fn sdwa(gpu: Gpu, inst: &Inst, fields: Sdwa, format: Format) -> Verdict {
    let info = inst.opcode.info();
    let floats = if info.has(Flags::EIGHT_BIT) { 1 } else { inst.opcode.negatable_sources() };
    require(fields.sext & floats == 0, "cannot extend the sign of this source")?;
    require(fields.dst == Select::Dword || !info.has(Flags::TIED | Flags::EIGHT_BIT), "writes whole registers")?;
    require(inst.opcode.abilities(gpu).contains(Abilities::SDWA), "has no SDWA form on this GPU")?;
    require(!inst.has_literal() && carries_in_vcc(inst, info), "has operands that SDWA lacks")?;
    let vectors_only = inst.src.iter().take(info.src.len().min(2)).all(|source| source.is(Class::VGPR));
    let basic = vectors_only && inst.modifiers.omod == 0 && (format != Format::Vopc || inst.dst[0] == Operand::VCC);
    require(basic || gpu.has(Features::SDWA_SCALAR), "has operands that SDWA lacks on this GPU")
}

fn dpp(gpu: Gpu, inst: &Inst, info: &Info) -> Verdict {
    require(inst.opcode.abilities(gpu).contains(Abilities::DPP), "has no DPP form on this GPU")?;
    let vectors_only = inst.src.iter().take(info.src.len().min(2)).all(|source| source.is(Class::VGPR));
    require(vectors_only && !inst.has_literal(), "needs VGPRs for DPP")?;
    let extended = gpu.has(Features::DPP_EXTENDED);
    let known = match inst.form {
        Form::Dpp(dpp) => {
            let masks_fit = dpp.row_mask | dpp.bank_mask < 16;
            DppControl::unpack(gpu, dpp.control).is_some() && masks_fit && (extended || !dpp.fetch_inactive)
        }
        _ => extended,
    };
    require(known, "has a DPP control that this GPU lacks")
}

/// Whether `x` and `y` can issue as one VOPD instruction, in this order. Both read their sources before either writes.
pub fn can_pair(gpu: Gpu, x: &Inst, y: &Inst) -> bool {
    let (Some(first), Some(_)) = (x.opcode.info().dual, y.opcode.info().dual) else { return false };
    let short =
        |inst: &Inst| inst.form == Form::Shortest && check(gpu, inst).is_ok_and(|shape| shape.format != Format::Vop3);
    let apart = |a: Operand, b: Operand, banks: usize| {
        !a.is(Class::VGPR) || !b.is(Class::VGPR) || a.index() % banks != b.index() % banks
    };
    let third = |inst: &Inst| if inst.opcode.info().has(Flags::TIED) { inst.dst[0] } else { inst.src[2] };
    let both_move = x.opcode == Opcode::V_MOV_B32 && y.opcode == x.opcode;
    let banks_differ = apart(x.dst[0], y.dst[0], 2)
        && (apart(x.src[0], y.src[0], 4) || both_move && gpu.generation >= Generation::Gfx12)
        && apart(x.src[1], y.src[1], 4)
        && apart(third(x), third(y), 2);
    let usable = gpu.has(Features::VOPD) && gpu.wave_size() == 32 && first < FIRST_SECOND_ONLY_DUAL;
    if !(usable && banks_differ && short(x) && short(y)) {
        return false;
    }
    let (mut seen, mut scalars) = ([(Operand::NONE, 0); 8], 0);
    for inst in [x, y] {
        count_scalars(gpu, inst, inst.opcode.info(), &mut seen, &mut scalars);
    }
    scalars <= 2 && (!x.has_literal() || !y.has_literal() || x.imm == y.imm)
}

/// [`can_pair`] as an error.
pub(crate) fn check_pair(gpu: Gpu, x: &Inst, y: &Inst) -> Result<(), Error> {
    require(can_pair(gpu, x, y), "cannot be paired with this instruction")
        .map_err(|rule| Error::Illegal(x.opcode, rule))
}
