//! Resolves the name of an intrinsic once, and calls it: as plain operations, or by leaving it to a back end.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Effects, Flags, Intrinsic, IntrinsicId, Op, Result, Type, ValueList, ensure};

use super::intrinsics::Builtin;
use super::parts::Packing;
use super::{Argument, ArgumentType, AsmText, Call, Lowering, Operand, string_of};
use crate::types::Ty;

const CONSTRAINED: &str = "llvm.experimental.constrained.";

#[derive(Clone, Copy)]
pub struct IntrinsicName(u32);

pub(super) struct NamedIntrinsic {
    name: String,
    builtin: Option<Builtin>,
    is_constrained: bool,
    /// With the types of its latest call: the result's, and then the operands'.
    latest: Option<(IntrinsicId, Vec<Ty>)>,
    /// By the parts of their operands and results.
    overloads: FxHashMap<[Vec<Type>; 2], IntrinsicId>,
}

impl Lowering<'_> {
    /// A reader keeps what this gives for each name.
    pub fn new_intrinsic(&mut self, name: &[u8]) -> IntrinsicName {
        let (handle, name) = (IntrinsicName(self.intrinsics.len() as u32), string_of(name));
        let constrained = name.strip_prefix(CONSTRAINED);
        let builtin = constrained.map_or_else(|| Builtin::named(name.strip_prefix("llvm.")?), Builtin::constrained);
        self.intrinsics.push(NamedIntrinsic {
            builtin,
            is_constrained: constrained.is_some(),
            name,
            latest: None,
            overloads: FxHashMap::default(),
        });
        handle
    }

    /// Whether a reader may leave the call's operands unread.
    pub fn ignores_operands(&self, name: IntrinsicName) -> bool {
        matches!(self.intrinsics[name.0 as usize].builtin, Some(Builtin::Annotation))
    }

    pub(super) fn call_intrinsic(&mut self, mut name: IntrinsicName, call: &Call) -> Result<Operand> {
        if !call.labels.is_empty() {
            let labelled = [self.intrinsics[name.0 as usize].name.as_bytes(), &call.labels].concat();
            self.spend(labelled.len())?;
            name = self.labelled_intrinsics.get(&labelled).copied().unwrap_or_else(|| self.new_intrinsic(&labelled));
            self.labelled_intrinsics.insert(labelled, name);
        }
        match self.intrinsics[name.0 as usize] {
            NamedIntrinsic { builtin: Some(builtin), is_constrained: true, .. } => self.constrained(builtin, call),
            NamedIntrinsic { builtin: Some(builtin), .. } => {
                self.builtin(builtin, call.flags, call.result.ty, &call.arguments)
            }
            _ => self.target_intrinsic(name, call),
        }
    }

    /// A constrained operation is a plain and exact one, which stays between the changes of mode around it.
    fn constrained(&mut self, builtin: Builtin, call: &Call) -> Result<Operand> {
        let rounding = call.labels.split(|&byte| byte == b'!').find_map(|label| label.strip_prefix(b"round."));
        let is_possible = self.is_amd() || matches!(rounding, None | Some(b"dynamic" | b"tonearest"));
        ensure!(is_possible, self.b.loc, "only AMD GPUs have a mode for rounding other than to nearest");
        let mut arguments = call.arguments.clone();
        for argument in &mut arguments {
            argument.value = self.pin(argument.value)?;
        }
        let usual = std::mem::take(&mut self.float_flags);
        let value = self.builtin(builtin, call.flags, call.result.ty, &arguments);
        self.float_flags = usual;
        self.pin(value?)
    }

    /// The same value, from assembly that is empty and has side effects: nothing folds or moves across that.
    fn pin(&mut self, operand: Operand) -> Result<Operand> {
        let fits = |ty: Type| matches!(ty.bits(), 16 | 32 | 64);
        let Some(element) = operand.ty.element().filter(|&ty| fits(ty) && self.is_amd() && !self.options.verbatim)
        else {
            return Ok(operand);
        };
        let (mut lanes, mut known, ty) = (self.lanes(operand), None, ArgumentType::plain(Ty::Scalar(element)));
        for lane in &mut lanes {
            let call =
                Call { result: ty, arguments: vec![Argument { value: self.scalar(*lane), ty }], ..Call::default() };
            let text = || AsmText { template: b"".into(), constraints: b"=v,0".into(), has_side_effects: true };
            *lane = self.call_asm(&mut known, text, &call).map(|pinned| self.lane(pinned, 0))?;
        }
        Ok(self.operand(operand.ty, &lanes))
    }

    fn target_intrinsic(&mut self, name: IntrinsicName, call: &Call) -> Result<Operand> {
        let result = call.result.ty;
        let id = match &self.intrinsics[name.0 as usize].latest {
            Some((id, types)) if call.has_types(types.iter().copied()) => *id,
            _ => self.declare_intrinsic(name, call)?,
        };
        let is_float = result.element().is_some_and(Type::is_float);
        let flags = if is_float { call.flags | self.float_flags } else { call.flags };
        let flags = flags & (Flags::FAST | Flags::LOOSE);
        let value = self.build_call(Op::Intrinsic(id), flags, ValueList::new(), result, &call.arguments)?;
        call.range_bits.inspect(|&bits| self.limit_range(value, bits));
        Ok(value)
    }

    /// Front ends may leave intrinsics undeclared, or their types out of their names. So each call gives the types.
    fn declare_intrinsic(&mut self, name: IntrinsicName, call: &Call) -> Result<IntrinsicId> {
        let types: Vec<Ty> = call.types().collect();
        let mut params = Vec::new();
        for &ty in &types[1..] {
            params.extend(self.part_types(ty, Packing::Memory)?);
        }
        let results = self.part_types(call.result.ty, Packing::Memory)?.into_vec();
        self.spend(self.intrinsics[name.0 as usize].name.len())?;
        let (known, loc) = (&mut self.intrinsics[name.0 as usize], self.b.loc);
        let id = *known.overloads.entry([params, results]).or_insert_with_key(|parts| {
            let (name, [params, results]) = (known.name.clone(), parts.clone());
            self.module.decls.intrinsics.push(Intrinsic { name, loc, params, results, effects: Effects::Writes })
        });
        known.latest = Some((id, types));
        Ok(id)
    }
}
