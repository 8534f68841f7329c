//! Writes constants into the initial bytes of a variable.

use warpsmith_ir::{InitialAddress, Initializer, Op, Result, Space, Type, Value, bail, ensure};

use super::parts::Packing;
use super::{Lowering, Operand};
use crate::types::{Shape, Ty};

/// For all variables together, each up to its last byte that is not zero.
const MAX_INITIALIZER_BYTES: u64 = 1 << 28;

impl Lowering<'_> {
    /// Constants must be written in the order of their offsets.
    pub fn write_constant(&mut self, initializer: &mut Initializer, offset: u64, constant: Operand) -> Result<()> {
        let layout = self.part_layout(constant.ty, Packing::Memory)?;
        for (part, value) in layout.into_iter().zip(self.parts(constant, Packing::Memory)?) {
            let offset = offset + u64::from(part.offset);
            match self.b.constant_bits(value) {
                Some(0) => {}
                Some(bits) => self.write_bytes(initializer, offset, &bits.to_le_bytes()[..part.ty.bytes() as usize])?,
                None if self.b[value].op == Op::Undef => {}
                None => {
                    self.write_bytes(initializer, offset, &[0; 16][..part.ty.bytes() as usize])?;
                    initializer.addresses.push(self.initial_address(offset, value)?);
                }
            }
        }
        Ok(())
    }

    pub fn expect_string(&mut self, ty: Ty, length: usize) -> Result<()> {
        let written = self.types.aggregate(Shape::Array(Ty::Scalar(Type::I8), length as u64));
        ensure!(written == ty, self.b.loc, "a string of {length} bytes is no `{}`", self.types.name(ty));
        Ok(())
    }

    pub fn write_bytes(&self, initializer: &mut Initializer, offset: u64, bytes: &[u8]) -> Result<()> {
        let end = offset + bytes.len() as u64;
        let total = self.initial_bytes + end;
        ensure!(total <= MAX_INITIALIZER_BYTES, self.b.loc, "the initialisers are larger than the limit of 256 MiB");
        initializer.bytes.resize(offset as usize, 0);
        initializer.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn initial_address(&self, offset: u64, mut value: Value) -> Result<InitialAddress> {
        let bits = self.b.ty(value).bits();
        let (mut pointer, mut addend) = (None, 0i64);
        loop {
            let (op, ty) = (self.b[value].op, self.b.ty(value));
            pointer = pointer.or(Some(ty).filter(|ty| ty.is_pointer()));
            match op {
                Op::Symbol(symbol) if let Some(ty) = pointer.filter(|ty| ty.bits() == bits) => {
                    return Ok(InitialAddress { offset, ty, symbol, addend });
                }
                Op::PtrAdd | Op::Add if let Some(step) = self.b.signed_constant(self.b.arg(value, 1)) => {
                    addend = addend.wrapping_add(step as i64);
                }
                Op::Bitcast if pointer.is_none() || self.b.ty(self.b.arg(value, 0)).is_int() => {}
                Op::SpaceCast
                    if [ty, self.b.ty(self.b.arg(value, 0))].map(Type::space).contains(&Some(Space::GENERIC)) => {}
                _ => bail!(self.b.loc, "an initialiser may hold only numbers, and addresses plus offsets"),
            }
            value = self.b.arg(value, 0);
        }
    }
}
