//! Legal instructions that cover every opcode of a GPU with each kind of operand, modifier and form.

use warpsmith_amdisa::*;

/// How many problems a failing test lists.
const SHOWN: usize = 500;

/// One GPU for each instruction set, at each of its wave sizes and in each syntax.
pub fn gpus() -> impl Iterator<Item = Gpu> {
    let mut seen = std::collections::BTreeSet::new();

    Gpu::all()
        .filter(move |&gpu| seen.insert(Opcode::all().map(|opcode| opcode.exists(gpu)).collect::<Vec<_>>()))
        .flat_map(|gpu| {
            let wave64 = gpu.with_wave_size(64).filter(|&other| other != gpu);
            [Some(gpu), wave64, gpu.with_feature("real-true16", !gpu.names_halves())].into_iter().flatten()
        })
}

pub fn instructions(gpu: Gpu) -> Vec<Inst> {
    let mut all = Vec::new();
    for opcode in Opcode::all()
        .filter(|opcode| opcode.exists(gpu) && (gpu.names_halves() || !opcode.info().has(Flags::HALVES_ONLY)))
    {
        let plain = plain(gpu, opcode);
        assert_eq!(check(gpu, &plain).err(), None, "{plain:?} on {}", gpu.name);
        let variants = [operand_variants(gpu, plain), modifier_variants(gpu, plain)].concat();
        all.push(plain);
        all.extend(variants.into_iter().filter(|inst| check(gpu, inst).is_ok()));
    }
    all
}

pub fn pairs(gpu: Gpu) -> Vec<(Inst, Inst)> {
    let candidates: Vec<Inst> =
        instructions(gpu).into_iter().filter(|inst| inst.opcode.info().dual.is_some()).collect();
    let shifted = |mut inst: Inst| {
        inst.dst.iter_mut().chain(&mut inst.src).filter(|x| x.is(Class::VGPR)).for_each(|x| *x = x.plus(1));
        inst
    };
    let all = candidates.iter().flat_map(|&x| candidates.iter().step_by(7).map(move |&y| (x, shifted(y))));
    all.filter(|(x, y)| can_pair(gpu, x, y)).collect()
}

/// The opcode on distinct registers, without modifiers.
fn plain(gpu: Gpu, opcode: Opcode) -> Inst {
    let info = opcode.info();
    let register = |param: &Param, slot: u16| match param.class {
        _ if param.ty == Type::Mask => Operand::VCC,
        class if class.contains(Class::VGPR) => Operand::vgpr(2 + 34 * slot),
        Class::AGPR => Operand::agpr(slot),
        Class::LITERAL => Operand::LITERAL,
        Class::NOTHING => Operand::NONE,
        Class::INLINE => Operand::ZERO.plus(7),
        _ => Operand::sgpr(16 * slot + 16),
    };
    let dst: Vec<_> = info.dst.iter().map(|param| register(param, 0)).collect();
    let src: Vec<_> = info.src.iter().zip(1..).map(|(param, slot)| register(param, slot)).collect();
    let mut inst = Inst::new(opcode, &dst, &src);
    match opcode.encoding(gpu).unwrap().format {
        format if format.is_buffer() && !src.is_empty() => {
            inst.src[0] = Operand::NONE;
            if info.atomic.is_some() {
                inst.dst[0] = inst.src[1];
            }
            if format == Format::Mtbuf {
                inst.form = Form::Typed(22);
            }
        }
        Format::Scratch if !gpu.has(Features::SCRATCH_BOTH_BASES) => inst.src[2] = Operand::NONE,
        _ if info.passes > 0 && !gpu.has(Features::UNIFIED_VGPRS) => {
            (inst.dst[0], inst.src[2]) = (Operand::agpr(0), Operand::agpr(64))
        }
        _ if info.name.starts_with("s_barrier_signal") => inst.src[0] = Operand::M0,
        _ if info.has(Flags::TRUTH_TABLE) => inst.form = Form::TruthTable(0xd9),
        Format::Vopc if info.has(Flags::WRITES_EXEC) && gpu.has(Features::CMPX_WITHOUT_RESULT) => {
            inst.dst[0] = Operand::EXEC;
        }
        Format::Sopk if info.name.starts_with("s_waitcnt") => inst.src[0] = Operand::NULL,
        _ if opcode == Opcode::V_WRITELANE_B32 => inst.src[1] = Operand::M0,
        _ if opcode == Opcode::S_SETREG_IMM32_B32 => inst.form = Form::Setreg(0x0881),
        _ => {}
    }
    if gpu.generation == Generation::Gfx908 && info.unit == Unit::VectorMemory && info.atomic.is_some() {
        inst.dst[0] = Operand::NONE;
    }
    inst.with_imm(if inst.has_literal() { 0x1234 } else { 0 })
}

fn changed(mut inst: Inst, change: impl FnOnce(&mut Inst)) -> Inst {
    change(&mut inst);
    inst
}

fn operand_variants(gpu: Gpu, plain: Inst) -> Vec<Inst> {
    let info = plain.opcode.info();
    let mut variants = Vec::new();
    for (index, param) in info.src.iter().enumerate() {
        let integer = Operand::integer(-3).unwrap();
        let mut operands = vec![Operand::sgpr(8), Operand::vgpr(200), Operand::agpr(64), Operand::NONE];
        if param.ty != Type::Mask {
            operands.extend([integer, Operand::LITERAL]);
        }
        if param.ty == Type::B32 {
            operands.extend([Operand::M0, Operand::ttmp(9)]);
        }
        if param.ty.is_float() {
            operands.push(Operand::from_index(if index == 0 { 243 } else { 248 }));
        }
        variants.extend(operands.into_iter().map(|operand| {
            let inst = changed(plain, |inst| inst.src[index] = operand);
            inst.with_imm(if inst.has_literal() { 0x1234 } else { 0 })
        }));
    }
    for index in 0..info.dst.len() {
        let operands = [Operand::sgpr(4), Operand::vgpr(220), Operand::agpr(32), Operand::NONE];
        variants.extend(operands.map(|operand| changed(plain, |inst| inst.dst[index] = operand)));
    }
    if plain.opcode.encoding(gpu).is_some_and(|encoding| encoding.format == Format::Scratch) {
        let bases = [Operand::NONE, Operand::sgpr(8)];
        variants.extend(bases.map(|base| changed(plain, |inst| (inst.src[0], inst.src[2]) = (Operand::NONE, base))));
    }
    if info.passes > 0 {
        variants.push(changed(plain, |inst| (inst.dst[0], inst.src[2]) = (Operand::agpr(0), Operand::agpr(32))));
    }
    if let Some(format) = plain.opcode.encoding(gpu).map(|encoding| encoding.format)
        && !matches!(info.unit, Unit::Scalar | Unit::Vector)
        && !info.src.is_empty()
    {
        let range = gpu.offset_range(format);
        for offset in [*range.start(), (*range.end()).min(1 << 24) & !3] {
            variants.push(plain.with_imm(offset as u32));
            variants.push(changed(plain, |inst| inst.src[1] = Operand::NONE).with_imm(offset as u32));
        }
    }
    if info.immediate.is_some() && !plain.has_literal() {
        variants.extend([3, 0x91, 0x7f70].map(|imm| plain.with_imm(imm)));
    }
    variants
}

fn modifier_variants(gpu: Gpu, plain: Inst) -> Vec<Inst> {
    let info = plain.opcode.info();
    let mut variants: Vec<Inst> = Options::all().iter().map(|option| plain.with_options(option)).collect();
    for mode in [Options::OFFEN, Options::IDXEN, Options::OFFEN | Options::IDXEN, Options::ADDR64] {
        variants.push(changed(plain.with_options(mode), |inst| inst.src[0] = Operand::vgpr(8)));
    }
    variants.push(changed(plain.with_options(Options::LDS), |inst| inst.dst[0] = Operand::NONE));
    for scope in [Options::empty(), Options::SCOPE_SYS] {
        variants.push(plain.with_options(Options::TH_NT | Options::TH_HT | scope));
    }
    if info.unit != Unit::Vector {
        return variants;
    }
    for bit in [1, 2, 4, 8] {
        variants.push(changed(plain, |inst| inst.modifiers.neg = bit));
        variants.push(changed(plain, |inst| inst.modifiers.abs = bit));
        variants.push(changed(plain, |inst| inst.modifiers.neg_hi = bit));
        variants.push(changed(plain, |inst| inst.modifiers.op_sel = bit));
        variants.push(changed(plain.with_form(Form::Long), |inst| inst.modifiers.op_sel = bit));
        if usize::from(bit) < 1 << info.src.len() {
            variants.push(changed(plain, |inst| inst.modifiers.op_sel_hi ^= bit));
        }
    }
    variants.push(changed(plain, |inst| inst.modifiers.omod = 3));
    variants.push(changed(plain, |inst| (inst.src[0], inst.modifiers.op_sel) = (Operand::sgpr(8), 1)));
    variants.push(changed(plain, |inst| (inst.src[0], inst.modifiers.neg) = (Operand::ZERO, 1)));
    let sdwa = Sdwa { dst: Select::Word1, unused: Unused::Sext, src: [Select::Byte1, Select::Word0], sext: 0 };
    let dpp = |control| Form::Dpp(Dpp { row_mask: 5, bound_ctrl: true, ..Dpp::new(control) });
    let forms = [
        Form::Long,
        Form::Sdwa(sdwa),
        Form::Sdwa(Sdwa { sext: 1, dst: Select::Dword, ..sdwa }),
        dpp(DppControl::QuadPerm(0x1b)),
        dpp(DppControl::RowBroadcast15),
        dpp(DppControl::RowShare(3)),
        Form::Dpp8 { lanes: [0x77, 0x39, 0x05], fetch_inactive: true },
        Form::Mfma { cbsz: 1, abid: 1, blgp: 3 },
        Form::Mfma { cbsz: 4, abid: 0, blgp: 2 },
        Form::Mfma { cbsz: 1, abid: 2, blgp: 0 },
    ];
    for inst in forms.map(|form| plain.with_form(form)) {
        variants.extend([inst, inst.with_options(Options::CLAMP), changed(inst, |inst| inst.modifiers.neg = 1)]);
        variants.push(changed(inst, |inst| inst.src[0] = Operand::sgpr(9)));
        if gpu.has(Features::TRUE16) {
            variants.push(changed(inst, |inst| inst.modifiers.op_sel = 1));
        }
    }
    variants
}

pub fn text(gpu: Gpu, inst: &Inst, partner: Option<&Inst>) -> String {
    let mut text = Vec::new();
    match partner {
        Some(partner) => print_dual(gpu, inst, partner, &mut text).unwrap(),
        None => print(gpu, inst, &mut text).unwrap(),
    }
    String::from_utf8(text).unwrap()
}

pub fn bytes(gpu: Gpu, inst: &Inst, partner: Option<&Inst>) -> Vec<u8> {
    let mut bytes = Vec::new();
    match partner {
        Some(partner) => encode_dual(gpu, inst, partner, &mut bytes).unwrap(),
        None => encode(gpu, inst, &mut bytes).unwrap(),
    }
    bytes
}

/// The text and the bytes of every sample.
pub fn listing(gpu: Gpu) -> Vec<(String, Vec<u8>)> {
    let singles = instructions(gpu).into_iter().map(|inst| (inst, None));
    let all = singles.chain(pairs(gpu).into_iter().map(|(x, y)| (x, Some(y))));
    all.map(|(inst, partner)| (text(gpu, &inst, partner.as_ref()), bytes(gpu, &inst, partner.as_ref()))).collect()
}

/// Fails with the first of the problems, and their number.
pub fn assert_none(problems: &[String]) {
    assert!(problems.is_empty(), "{} problems:\n{}", problems.len(), problems[..problems.len().min(SHOWN)].join("\n"));
}
