//! Pointers, and the instructions that use them.

use std::cmp::Ordering::{Greater, Less};

use warpsmith_ir as ir;
use warpsmith_ir::{AtomicOp, Flags, Op, Value, bail};

use super::float::Number;
use super::function::{Decoder, Home};
use super::integer::Reading;
use super::{Decoded, alignment, space};
use crate::Space;
use crate::arith::Rounding::Nearest;
use crate::arith::integer::{decrement_wrapping, increment_wrapping};
use crate::arith::low_bits;
use crate::machine::code::{Address, MemoryOp, Pieces, Reg, Span, Update};
use crate::memory::{Intent, Request};

const WORD_BYTES: u8 = 8;

/// The registers of a value that takes `width` bytes in memory.
fn pieces(home: Home, width: u8) -> impl Iterator<Item = (Reg, u8)> {
    home.registers().zip([width.min(WORD_BYTES), width.saturating_sub(WORD_BYTES)])
}

impl Decoder<'_> {
    pub fn space_of(&self, pointer: Value) -> Decoded<Space> {
        space(self.func.ty(pointer).space().unwrap_or_default(), self.loc)
    }

    fn convert_pointer(&mut self, result: Value, (source, from): (Reg, Space)) -> Decoded {
        let (to, map, mask) = (self.space_of(result)?, self.image.map, low_bits(self.func.ty(result).bits()));
        let result = self.register(result)?;
        self.code.compute(result, [source], move |[address]| map.to_specific(to, map.to_generic(from, address)) & mask);
        Ok(())
    }

    pub fn cast_space(&mut self, inst: Value) -> Decoded {
        let source = self.func.arg(inst, 0);
        let source = (self.register(source)?, self.space_of(source)?);
        self.convert_pointer(inst, source)
    }

    pub fn kernel_argument(&mut self, value: Value, slot: u64) -> Decoded {
        let size = self.func.ty(value).bytes();
        let request = Request { space: Space::Parameter, intent: Intent::Read, size: size as usize, align: 1 };
        let address = Address::held_in(self.code.constant(slot));
        self.load(request, address, &[value], size as u8, false)
    }

    pub fn kernel_copy(&mut self, pointer: Value, param: &ir::Param, slot: u64) -> Decoded {
        let original = (self.code.constant(slot), Space::Parameter);
        if param.attributes.grid_constant {
            self.convert_pointer(pointer, original)
        } else {
            self.private_copy(pointer, param, original)
        }
    }

    /// Points a `byval` parameter to the function's own copy.
    pub fn private_copy(&mut self, pointer: Value, param: &ir::Param, (start, space): (Reg, Space)) -> Decoded {
        let (copy, length) =
            (self.code.stack_object(param.size.into(), alignment(param.align)), self.code.constant(param.size.into()));
        let (to, from) = (Span { space: Space::Local, start: copy, align: 1 }, Span { space, start, align: 1 });
        self.code.memory(MemoryOp::Copy { to, from, length });
        self.convert_pointer(pointer, (copy, Space::Local))
    }

    /// What an instruction touches, if it moves this many values.
    fn target(&mut self, inst: Value, intent: Intent, values: usize) -> Decoded<(Request, Address, ir::Access)> {
        let (access, pointer) = (self.func[inst].op.access().expect("only accesses come here"), self.func.arg(inst, 0));
        let (size, align) = (values * usize::from(access.width), alignment(access.align));
        let (base, mask) = (self.register(pointer)?, low_bits(self.func.ty(pointer).bits()));
        let address = Address { base, offset: i64::from(access.offset).cast_unsigned(), mask };
        Ok((Request { space: self.space_of(pointer)?, intent, size, align }, address, access))
    }

    fn pieces_of(&mut self, values: &[Value], width: u8) -> Decoded<Pieces> {
        let homes: Vec<_> = values.iter().map(|&value| self.home(value)).collect::<Decoded<_>>()?;
        Ok(homes.into_iter().flat_map(|home| pieces(home, width)).collect())
    }

    fn load(&mut self, request: Request, address: Address, results: &[Value], width: u8, polls: bool) -> Decoded {
        let into = self.pieces_of(results, width)?;
        self.code.memory(MemoryOp::Load { request, address, into, polls });
        results.iter().try_for_each(|&result| self.drop_padding(result, width))
    }

    fn drop_padding(&mut self, value: Value, width: u8) -> Decoded {
        let (home, bits) = (self.home(value)?, self.func.ty(value).bits());
        if bits < 8 * u32::from(width) {
            self.compute((home, bits), [home], |[x]| x);
        }
        Ok(())
    }

    pub fn load_or_store(&mut self, inst: Value) -> Decoded {
        if let Op::Store(_) = self.func[inst].op {
            let values = &self.func.args(inst)[1..];
            let (request, address, access) = self.target(inst, Intent::Write, values.len())?;
            let from = self.pieces_of(values, access.width)?;
            self.code.memory(MemoryOp::Store { request, address, from });
            return Ok(());
        }
        let results: Vec<_> = self.func.results(inst).collect();
        let (request, address, access) = self.target(inst, Intent::Read, results.len())?;
        let polls = access.is_atomic() || self.func[inst].flags.contains(Flags::VOLATILE);
        self.load(request, address, &results, access.width, polls)
    }

    pub fn atomic(&mut self, inst: Value) -> Decoded {
        let (request, address, access) = self.target(inst, Intent::Update, 1)?;
        if access.width > WORD_BYTES {
            bail!(self.loc, "the interpreter's atomic operations have at most 64 bits");
        }
        let (args, bits) = (self.func.args(inst), 8 * u32::from(access.width));
        let operands = [self.register(args[1])?, self.register(args[args.len() - 1])?];
        let update: Update = if let Op::Atomic(op, _) = self.func[inst].op {
            let number = self.number(inst);
            Box::new(move |old, [x, _], _| updated(op, bits, number, old, x & low_bits(bits)))
        } else {
            Box::new(move |old, [expected, new], _| if old == expected & low_bits(bits) { new } else { old })
        };
        let old = self.register(inst)?;
        self.code.memory(MemoryOp::Atomic { request, address, old, operands, update });
        self.drop_padding(inst, access.width)
    }

    fn span(&mut self, pointer: Value, align: ir::Align) -> Decoded<Span> {
        Ok(Span { space: self.space_of(pointer)?, start: self.register(pointer)?, align: alignment(align) })
    }

    pub fn bulk(&mut self, inst: Value) -> Decoded {
        let [target, source, length] = self.func.operands(inst);
        let length = self.register(length)?;
        let op = match self.func[inst].op {
            Op::MemCopy { to, from } | Op::MemMove { to, from } => {
                MemoryOp::Copy { to: self.span(target, to)?, from: self.span(source, from)?, length }
            }
            Op::MemSet(align) => MemoryOp::Fill { to: self.span(target, align)?, byte: self.register(source)?, length },
            _ => unreachable!("only copies and fills come here"),
        };
        self.code.memory(op);
        Ok(())
    }

    pub fn stack(&mut self, inst: Value) -> Decoded {
        let op = match (self.func[inst].op, self.func.args(inst)) {
            (Op::Alloca(align), &[size]) => MemoryOp::Allocate {
                address: self.register(inst)?,
                size: self.register(size)?,
                align: alignment(align),
            },
            (_, &[top]) => MemoryOp::RestoreStack(self.register(top)?),
            _ => MemoryOp::SaveStack(self.register(inst)?),
        };
        self.code.memory(op);
        Ok(())
    }
}

/// What `atomicrmw` leaves in memory.
fn updated(op: AtomicOp, bits: u32, number: Number, old: u64, x: u64) -> u64 {
    let integer = |sign, wanted| Reading::new(bits, sign).extreme(old.into(), x.into(), wanted) as u64;
    let float = |wanted, nan_wins| number.apply([old, x], |format, [old, x]| format.extreme(old, x, wanted, nan_wins));
    match op {
        AtomicOp::Swap => x,
        AtomicOp::Add => old.wrapping_add(x),
        AtomicOp::Sub => old.wrapping_sub(x),
        AtomicOp::And => old & x,
        AtomicOp::Nand => !(old & x),
        AtomicOp::Or => old | x,
        AtomicOp::Xor => old ^ x,
        AtomicOp::Min(sign) => integer(sign, Less),
        AtomicOp::Max(sign) => integer(sign, Greater),
        AtomicOp::Increment => increment_wrapping(old, x),
        AtomicOp::Decrement => decrement_wrapping(old, x),
        AtomicOp::SubIfAtLeast => old.checked_sub(x).unwrap_or(old),
        AtomicOp::SubSat => old.saturating_sub(x),
        AtomicOp::FAdd => number.apply([old, x], |format, [old, x]| format.add(old, x, Nearest)),
        AtomicOp::FSub => number.apply([old, x], |format, [old, x]| format.sub(old, x, Nearest)),
        AtomicOp::MinNum => float(Less, false),
        AtomicOp::MaxNum => float(Greater, false),
        AtomicOp::Minimum => float(Less, true),
        AtomicOp::Maximum => float(Greater, true),
    }
}
