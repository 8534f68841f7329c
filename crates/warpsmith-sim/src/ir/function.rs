//! One function: the registers of its values, its parameters, and its control flow.

use rustc_hash::FxHashMap;
use warpsmith_ir as ir;
use warpsmith_ir::{Block, Declarations, EntityRef, Loc, Op, ParamKind, Type, Value, bail};

use super::{Addresses, Decoded, address_of, prototype};
use crate::arith::Row;
use crate::machine::Builder;
use crate::machine::code::{self, Body, Call, Control, Guard, Label, Reg};
use crate::memory::Image;
use crate::{FaultKind, Kind};

/// Where a value lives. One of more than 64 bits takes a second register.
#[derive(Clone, Copy)]
pub struct Home {
    pub low: Reg,
    pub high: Option<Reg>,
}

impl Home {
    pub fn registers(self) -> impl Iterator<Item = Reg> {
        [self.low].into_iter().chain(self.high)
    }

    fn get(self, rows: &[Row], lane: usize) -> u128 {
        let high = self.high.map_or(0, |high| rows[high.index()][lane]);
        u128::from(high) << u64::BITS | u128::from(rows[self.low.index()][lane])
    }

    fn set(self, rows: &mut [Row], lane: usize, value: u128) {
        rows[self.low.index()][lane] = value as u64;
        if let Some(high) = self.high {
            rows[high.index()][lane] = (value >> u64::BITS) as u64;
        }
    }
}

pub fn ones(bits: u32) -> u128 {
    u128::MAX.unbounded_shr(u128::BITS - bits)
}

pub struct Decoder<'a> {
    pub func: &'a ir::Function,
    pub decls: &'a Declarations,
    addresses: &'a Addresses,
    pub image: &'a mut Image,
    pub code: Builder,
    homes: Vec<Option<Home>>,
    /// For each phi, where a predecessor leaves its value. So all the phis of a block change at once.
    arrivals: FxHashMap<Value, Home>,
    labels: Vec<Label>,
    /// The address of each parameter, if the function is a kernel.
    slots: Vec<u64>,
    /// The condition code, which one piece of assembly may leave for the next.
    pub carry: Option<Reg>,
    /// Whether the function asks for subnormal singles to count as zero.
    pub flushes_singles: bool,
    /// Of the instruction being decoded.
    pub loc: Loc,
}

impl<'a> Decoder<'a> {
    pub fn new(
        func: &'a ir::Function,
        decls: &'a Declarations,
        addresses: &'a Addresses,
        image: &'a mut Image,
    ) -> Self {
        let loc = decls.symbols[func.symbol].loc;
        let mut code = Builder::new(loc.0);
        let labels = (0..func.block_count()).map(|_| code.label()).collect();
        let (homes, arrivals) = (vec![None; func.value_count()], FxHashMap::default());
        let subnormals =
            ["denormal-fp-math-f32", "denormal-fp-math"].iter().find_map(|key| decls.of(func).attribute(key));
        let flushes_singles = subnormals.is_some_and(|mode| mode.starts_with("preserve-sign"));
        let (slots, carry) = (Vec::new(), None);
        Decoder { func, decls, addresses, image, code, homes, arrivals, labels, slots, carry, flushes_singles, loc }
    }

    pub fn decode(mut self, kernel_slots: Option<&[u64]>) -> Decoded<Body> {
        let func = self.func;
        self.slots = kernel_slots.unwrap_or_default().to_vec();
        self.parameters()?;
        for block in func.blocks() {
            self.code.enter(self.labels[block.index()]);
            for inst in func.phis(block).chain(func.body(block)) {
                self.loc = func.loc(inst);
                self.code.position = self.loc.0;
                self.instruction(inst, block)?;
            }
        }
        Ok(self.code.finish(Control::Exit))
    }

    fn parameters(&mut self) -> Decoded {
        let (mut values, slots) = (self.func.params.iter().copied(), self.slots.clone());
        for (index, param) in self.decls.signature_of(self.func).params.iter().enumerate() {
            for (part, value) in param.parts.iter().zip(&mut values) {
                match (slots.get(index), param.kind) {
                    (Some(&slot), ParamKind::ByVal) => self.kernel_copy(value, param, slot)?,
                    (Some(&slot), _) => self.kernel_argument(value, slot + u64::from(part.offset))?,
                    (None, kind) => {
                        let home = self.home(value)?;
                        self.code.parameters.extend(home.registers());
                        if kind == ParamKind::ByVal {
                            self.private_copy(value, param, (home.low, self.space_of(value)?))?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn new_home(&mut self, ty: Type) -> Home {
        let high = ty.bits().checked_sub(u64::BITS).filter(|&bits| bits > 0).map(|bits| self.code.register(bits));
        Home { low: self.code.register(ty.bits()), high }
    }

    pub fn home(&mut self, value: Value) -> Decoded<Home> {
        if let Some(home) = self.homes[value.index()] {
            return Ok(home);
        }
        let ty = self.func.ty(value);
        let constant = match self.func[value].op {
            Op::Symbol(symbol) => Some(address_of(symbol, ty, self.decls, self.addresses, self.image.map)?.into()),
            Op::ParamAddress(index) => match self.slots.get(index as usize) {
                Some(&slot) => Some(slot.into()),
                None => bail!(self.loc, "the interpreter reads only a kernel's parameters in place"),
            },
            _ => self.func.constant_bits(value),
        };
        let home = match (constant, self.func[value].op) {
            (Some(bits), _) => {
                let high = (ty.bits() > u64::BITS).then(|| self.code.constant((bits >> u64::BITS) as u64));
                Home { low: self.code.constant(bits as u64), high }
            }
            (None, Op::Slot(slot)) => {
                let ir::SlotData { size, align } = self.func.slots[slot];
                Home { low: self.code.stack_object(size.into(), super::alignment(align)), high: None }
            }
            (None, _) => self.new_home(ty),
        };
        Ok(*self.homes[value.index()].insert(home))
    }

    /// The only register of a value that has at most 64 bits.
    pub fn register(&mut self, value: Value) -> Decoded<Reg> {
        match self.home(value)? {
            Home { low, high: None } => Ok(low),
            _ => bail!(self.loc, "the interpreter takes at most 64 bits here"),
        }
    }

    fn registers(&mut self, values: impl IntoIterator<Item = Value>) -> Decoded<Vec<Reg>> {
        let mut registers = Vec::new();
        for value in values {
            registers.extend(self.home(value)?.registers());
        }
        Ok(registers)
    }

    /// Sets `result` to the low `bits` of a function of the operands.
    pub fn compute<const N: usize>(
        &mut self,
        (result, bits): (Home, u32),
        operands: [Home; N],
        function: impl Fn([u128; N]) -> u128 + Send + Sync + 'static,
    ) {
        let mask = ones(bits);
        if result.high.is_none() && operands.iter().all(|operand| operand.high.is_none()) {
            let (sources, mask) = (operands.map(|operand| operand.low), mask as u64);
            return self
                .code
                .compute(result.low, sources, move |narrow| function(narrow.map(u128::from)) as u64 & mask);
        }
        self.code.push(code::Op::Compute(Box::new(move |rows, lanes| {
            for lane in lanes.iter() {
                let value = function(operands.map(|operand| operand.get(rows, lane)));
                result.set(rows, lane, value & mask);
            }
        })));
    }

    fn operands<const N: usize>(&mut self, inst: Value) -> Decoded<[Home; N]> {
        let mut homes = [Home { low: self.code.constant(0), high: None }; N];
        for (home, operand) in homes.iter_mut().zip(self.func.operands::<N>(inst)) {
            *home = self.home(operand)?;
        }
        Ok(homes)
    }

    /// An instruction whose result is a function of its operands.
    pub fn pure<const N: usize>(
        &mut self,
        inst: Value,
        function: impl Fn([u128; N]) -> u128 + Send + Sync + 'static,
    ) -> Decoded {
        let (result, operands) = (self.home(inst)?, self.operands(inst)?);
        self.compute((result, self.func.ty(inst).bits()), operands, function);
        Ok(())
    }

    /// Faults in the lanes whose operands make an instruction undefined.
    pub fn forbid<const N: usize>(
        &mut self,
        inst: Value,
        message: &'static str,
        is_undefined: impl Fn([u128; N]) -> bool + Send + Sync + 'static,
    ) -> Decoded {
        let (verdict, operands) = (self.new_home(Type::I1), self.operands(inst)?);
        self.compute((verdict, 1), operands, move |operands| is_undefined(operands).into());
        self.guarded(verdict.low, Control::Fault(FaultKind::Undefined, message));
        Ok(())
    }

    fn guarded(&mut self, predicate: Reg, control: Control) {
        self.code.guard = Some(Guard { predicate, expected: true });
        self.code.control(control);
        self.code.guard = None;
    }

    fn copy(&mut self, to: Home, from: Home) {
        to.registers().zip(from.registers()).for_each(|(to, from)| self.code.copy(to, from));
    }

    fn instruction(&mut self, inst: Value, block: Block) -> Decoded {
        use Op::*;
        type Rule<'a> = fn(&mut Decoder<'a>, Value) -> Decoded;
        let (kind, rule): (Kind, Rule) = match self.func[inst].op {
            Add | Sub | Mul | MulHigh(_) | MulWide(_) | Min(_) | Max(_) | AddSat(_) | SubSat(_) | Abs | PtrAdd => {
                (Kind::Integer, Self::integer_arithmetic)
            }
            Div(_) | Rem(_) => (Kind::Integer, Self::division),
            And | Or | Xor | Shl | Shr(_) | FunnelLeft | FunnelRight | CountOnes | LeadingZeros | TrailingZeros
            | SwapBytes | ReverseBits => (Kind::Integer, Self::bitwise),
            ICmp(_) => (Kind::Compare, Self::compare_integers),
            FCmp(_) => (Kind::Compare, Self::compare_floats),
            FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum | Sqrt
            | Canonicalize | Round(_) | Math(_) | Ldexp => (Kind::Float, Self::float_arithmetic),
            FNeg | FAbs | CopySign => (Kind::Float, Self::float_sign),
            Trunc | Extend(_) => (Kind::Convert, Self::resize),
            FloatTrunc | FloatTruncPair | FloatExtend | FloatToInt(_) | FloatToIntSat(_) | IntToFloat(_) => {
                (Kind::Convert, Self::convert)
            }
            SpaceCast => (Kind::Convert, Self::cast_space),
            Bitcast | Freeze => (Kind::Move, |decoder, inst| decoder.pure(inst, |[x]| x)),
            Select => (Kind::Move, |decoder, inst| decoder.pure(inst, |[test, x, y]| if test != 0 { x } else { y })),
            Pack => (Kind::Move, Self::pack),
            Unpack => (Kind::Move, Self::unpack),
            Phi => (Kind::Move, Self::phi),

            Load(_) => (Kind::Load, Self::load_or_store),
            Store(_) => (Kind::Store, Self::load_or_store),
            Atomic(..) | CompareSwap(_) => (Kind::Atomic, Self::atomic),
            MemCopy { .. } | MemMove { .. } | MemSet(_) => (Kind::Store, Self::bulk),
            Alloca(_) | StackSave | StackRestore => (Kind::Move, Self::stack),
            // Memory is sequentially consistent, and a slot lasts as long as its call.
            Fence(..) | LifetimeStart(_) | LifetimeEnd(_) => return Ok(()),

            Call(_) => (Kind::Call, Self::call),
            Intrinsic(id) => return self.intrinsic(inst, &self.decls.intrinsics[id]),
            Asm(id) => return self.assembly(inst, &self.decls.asms[id]),
            Trap | Jump | Branch | Switch | Return | Unreachable => return self.leave_block(inst, block),
            ExtractBits(_) | MulAdd => bail!(self.loc, "an operation that only back ends make is not interpreted"),
            Const(_) | Undef | Param(_) | Symbol(_) | Slot(_) | ParamAddress(_) | ResultOf(_) | Forward
            | Replaced(_) => {
                bail!(self.loc, "a block holds a value that is no instruction")
            }
        };
        self.code.counted_as = Some(kind);
        rule(self, inst)
    }

    fn pack(&mut self, inst: Value) -> Decoded {
        let (whole, mut filled) = ((self.home(inst)?, self.func.ty(inst).bits()), 0);
        for &part in self.func.args(inst) {
            let (home, start) = (self.home(part)?, filled);
            self.compute(whole, [whole.0, home], move |[below, part]| below & ones(start) | part << start);
            filled += self.func.ty(part).bits();
        }
        Ok(())
    }

    fn unpack(&mut self, inst: Value) -> Decoded {
        let (whole, mut taken) = (self.operands(inst)?, 0);
        for part in self.func.results(inst) {
            let (home, bits, start) = (self.home(part)?, self.func.ty(part).bits(), taken);
            self.compute((home, bits), whole, move |[whole]| whole >> start);
            taken += bits;
        }
        Ok(())
    }

    fn arrival(&mut self, phi: Value) -> Home {
        if let Some(&home) = self.arrivals.get(&phi) {
            return home;
        }
        let home = self.new_home(self.func.ty(phi));
        self.arrivals.insert(phi, home);
        home
    }

    fn phi(&mut self, phi: Value) -> Decoded {
        let (home, arrival) = (self.home(phi)?, self.arrival(phi));
        self.copy(home, arrival);
        Ok(())
    }

    fn call(&mut self, inst: Value) -> Decoded {
        let Op::Call(signature) = self.func[inst].op else { unreachable!("only calls come here") };
        let (callee, prototype) =
            (self.register(self.func.arg(inst, 0))?, prototype(&self.decls.signatures[signature]));
        let arguments = self.registers(self.func.args(inst)[1..].iter().copied())?;
        let results = self.registers(self.func.results(inst))?;
        self.code.control(Control::Call(Box::new(Call { callee, prototype, arguments, results })));
        Ok(())
    }

    fn feed_phis(&mut self, block: Block) -> Decoded {
        let func = self.func;
        let mut targets = func.succs(block).to_vec();
        targets.sort_unstable();
        targets.dedup();
        for target in targets.into_iter().filter(|&target| func.first_phi(target).is_some()) {
            let edge =
                func.preds(target).iter().position(|&pred| pred == block).expect("edges are listed at both ends");
            for phi in func.phis(target) {
                let (arrival, value) = (self.arrival(phi), self.home(func.arg(phi, edge))?);
                self.copy(arrival, value);
            }
        }
        Ok(())
    }

    fn leave_block(&mut self, inst: Value, block: Block) -> Decoded {
        let (op, args) = (self.func[inst].op, self.func.args(inst));
        if op != Op::Trap {
            self.feed_phis(block)?;
        }
        let targets: Vec<_> = self.func.succs(block).iter().map(|target| self.labels[target.index()]).collect();
        self.code.counted_as = Some(if op == Op::Return { Kind::Call } else { Kind::Branch });
        let control = match op {
            Op::Jump => Control::Jump(targets[0]),
            Op::Branch => {
                let test = self.register(args[0])?;
                self.guarded(test, Control::Jump(targets[0]));
                Control::Jump(targets[1])
            }
            Op::Switch => {
                let cases = args[1..].iter().filter_map(|&case| self.func.constant_bits(case));
                let cases: FxHashMap<u128, u128> = cases.zip(1..).collect();
                let (index, value) = (self.new_home(Type::I32), self.home(args[0])?);
                self.compute((index, 32), [value], move |[value]| cases.get(&value).copied().unwrap_or(0));
                Control::Switch { index: index.low, targets }
            }
            Op::Return => Control::Return(self.registers(args.iter().copied())?),
            Op::Trap => Control::TRAP,
            _ => Control::Fault(FaultKind::Undefined, "the kernel reached `unreachable`"),
        };
        self.code.control(control);
        Ok(())
    }
}
