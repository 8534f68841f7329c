//! NVVM intrinsics. Each is resolved once per module, to a line of PTX with holes for its results and operands.
//!
//! Most names spell their instruction, so there is a rule for each family, and a table row for each of the rest.

mod arithmetic;
mod bulk;
mod conversions;
mod matrix;
mod memory;
mod rule;
mod table;
mod tensor_memory;
mod textures;
mod threads;
mod words;

use warpsmith_ir::{
    Declarations, EntityRef, Error, Hole, Intrinsic, IntrinsicId, Loc, Result, Template, Type, bail, ensure,
};

use self::rule::{Call, Rule, fits, is_constant, letter_name};
pub(crate) use self::textures::is_for_images;
use self::words::Words;
use crate::gpu::Needs;

type Family = fn(&mut Words, Call) -> Option<Rule>;

const FAMILIES: &[Family] = &[
    threads::special_register,
    threads::barrier,
    threads::shuffle_with_mode,
    threads::shuffle,
    threads::vote_with_mode,
    threads::vote,
    threads::matching,
    threads::reduction,
    threads::cluster,
    threads::register_limit,
    table::row,
    arithmetic::float,
    arithmetic::tanh,
    arithmetic::integer,
    arithmetic::copy,
    conversions::rounding,
    conversions::scalar,
    conversions::narrow_float,
    conversions::tiny_float,
    matrix::matrix_move,
    matrix::mma,
    matrix::wmma,
    memory::async_copy,
    memory::scoped_atomic,
    memory::cache_control,
    memory::proxy_fence,
    memory::mbarrier,
    bulk::copy,
    bulk::tensor_copy,
    bulk::tensor_map,
    tensor_memory::tcgen05,
    textures::fetch,
    textures::surface,
    textures::query,
];

/// How one of an intrinsic's operands goes into its text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    Unused,
    Register,
    /// As an immediate, if it is constant.
    Any,
    Constant,
}

pub(crate) struct Lowering {
    pub template: Template,
    pub needs: Needs,
    /// By operand, once 128-bit ones are halved.
    pub spellings: Vec<Spelling>,
    /// The operands that choose the text when they are constants. If there are any, see [`lower`].
    pub modes: Vec<usize>,
    /// Whether a call must have the flag `afn`.
    pub is_approximate: bool,
}

/// By [`IntrinsicId`]. `None` stands for `__nvvm_reflect`.
pub(crate) struct Intrinsics(Vec<Option<Lowering>>);

impl Intrinsics {
    /// Also tells the module what effects each has.
    pub fn resolve(decls: &mut Declarations) -> Result<Self> {
        decls.intrinsics.values_mut().map(resolve).collect::<Result<_>>().map(Self)
    }

    pub fn has_reflect(&self) -> bool {
        self.0.iter().any(Option::is_none)
    }

    pub fn is_reflect(&self, id: IntrinsicId) -> bool {
        self.0[id.index()].is_none()
    }

    pub fn lowering(&self, id: IntrinsicId) -> &Lowering {
        self.0[id.index()].as_ref().expect("reflection was folded")
    }
}

fn resolve(intrinsic: &mut Intrinsic) -> Result<Option<Lowering>> {
    let (name, loc) = (intrinsic.name.as_str(), intrinsic.loc);
    if matches!(name, "__nvvm_reflect" | "__nvvm_reflect_ocl" | "llvm.nvvm.reflect") {
        let is_valid = matches!((&intrinsic.results[..], &intrinsic.params[..]), ([Type::Int(_)], [Type::Ptr { .. }]));
        ensure!(is_valid, loc, "`{name}` has the type `i32 (ptr)`");
        return Ok(None);
    }
    let rule = find_rule(intrinsic, &[], loc)?;
    intrinsic.effects = rule.effects;
    Ok(Some(rule.into()))
}

/// The lowering of a call whose [modes](Lowering::modes) have these values, as far as they are constants.
pub(crate) fn lower(intrinsic: &Intrinsic, modes: &[Option<u64>], loc: Loc) -> Result<Lowering> {
    let rule = find_rule(intrinsic, modes, loc)?;
    for (mode, value) in rule.modes.iter().zip(modes) {
        if !value.map_or(mode.may_vary, |value| mode.range.contains(&value) && value.is_multiple_of(mode.step)) {
            let wanted = match (mode.range.start(), mode.range.end(), mode.step) {
                (first, last, _) if first == last => first.to_string(),
                (first, last, 1) => format!("a constant from {first} to {last}"),
                (first, last, step) => format!("a multiple of {step} from {first} to {last}"),
            };
            bail!(loc, "operand {} of `{}` must be {wanted}", mode.operand + 1, intrinsic.name);
        }
    }
    Ok(rule.into())
}

fn find_rule(intrinsic: &Intrinsic, modes: &[Option<u64>], loc: Loc) -> Result<Rule> {
    let (name, call) = (&intrinsic.name, Call { results: &intrinsic.results, params: &intrinsic.params, modes });
    let by_family = |family: &Family| {
        let mut words = Words(name.strip_prefix("llvm.nvvm.").unwrap_or(name));
        family(&mut words, call).filter(|_| words.is_finished())
    };
    let rule = FAMILIES.iter().find_map(by_family);
    let rule =
        rule.ok_or_else(|| Error::new(loc, format!("the intrinsic `{name}` is unknown, or not supported for PTX")))?;

    let (results, params) = rule.letters();
    let all_fit = |letters: &str, types: &[Type]| {
        letters.len() == types.len() && letters.chars().zip(types).all(|(l, &ty)| fits(l, ty))
    };
    let names = |letters: &str| letters.chars().map(letter_name).collect::<Vec<_>>().join(", ");
    let is_valid = all_fit(results, call.results) && all_fit(params, call.params);
    ensure!(is_valid, loc, "`{name}` takes ({}) and gives ({})", names(params), names(results));
    Ok(rule)
}

impl From<Rule> for Lowering {
    fn from(rule: Rule) -> Self {
        let template = Template::parse(rule.text.as_bytes()).expect("a rule's text is well formed");
        let (results, params) = rule.letters();
        // `ptxas` takes no immediates for 16-bit data, and none in vectors.
        let takes_immediates = !params.contains(['s', 'y', 'Y']) && !rule.text.contains('{');
        let letters = params.replace('q', "ll");
        let mut spellings = vec![Spelling::Unused; letters.len()];
        for &(_, hole) in &template.holes {
            let Hole::Operand { index, .. } = hole else { continue };
            let Some(operand) = (index as usize).checked_sub(results.len()) else { continue };
            spellings[operand] = match char::from(letters.as_bytes()[operand]) {
                letter if is_constant(letter) => Spelling::Constant,
                'i' | 'l' if takes_immediates => Spelling::Any,
                _ => Spelling::Register,
            };
        }
        let modes = rule.modes.iter().map(|mode| mode.operand).collect();
        Self { template, needs: rule.needs, spellings, modes, is_approximate: rule.is_approximate }
    }
}
