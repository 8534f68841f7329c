//! Accesses to the thread's own areas of memory, which are private, shared or global, and to the input.

use crate::kernel::INPUT_BYTES;
use crate::types::{I32, I64, Scalar, Simple, Ty};
use crate::writer::{Writer, effect, value};

pub const AREA_BYTES: u32 = 64;
pub const AREA_ALIGN: u32 = 16;

impl Writer<'_> {
    pub fn area(&mut self) -> String {
        let through_variable = if self.rng.bool() { self.variable_of(&Ty::Pointer) } else { None };
        through_variable.unwrap_or_else(|| self.pick(&self.areas.clone()))
    }

    /// Allocates an area. It must be filled before it is read.
    pub fn private_area(&mut self) -> String {
        value!(self, "alloca [{AREA_BYTES} x i8], align {AREA_ALIGN}")
    }

    pub fn copy_area(&mut self, to: &str, from: &str) {
        effect!(
            self,
            "call void @llvm.memcpy(ptr align {AREA_ALIGN} {to}, ptr align {AREA_ALIGN} {from}, i32 {AREA_BYTES}, i1 false)"
        );
    }

    /// An aligned address that has `bytes` behind it, in memory of `size` bytes.
    fn address(&mut self, base: &str, size: u32, bytes: u32, align: u32) -> String {
        let last = (size - bytes) / align;
        if !self.one_in(3) {
            return value!(self, "getelementptr inbounds i8, ptr {base}, i64 {}", self.rng.u32(..=last) * align);
        }
        let fixed = self.rng.u32(..=last);
        let variable = self.below(last - fixed + 1);
        let index = match self.rng.u8(..3) {
            0 => value!(self, "sub nsw i32 {last}, {variable}"),
            1 => value!(self, "add nuw nsw i32 {variable}, {fixed}"),
            _ => {
                let lowered = value!(self, "add nsw i32 {variable}, -5");
                value!(self, "add nsw i32 {lowered}, {}", fixed + 5)
            }
        };
        let (ty, is_signed) = (self.pick(&[I32, I64]), self.rng.bool());
        let (index, inbounds) = (self.resize(I32, &index, ty, is_signed), self.pick(&["", "inbounds"]));
        value!(self, "getelementptr {inbounds} [{align} x i8], ptr {base}, {ty} {index}")
    }

    /// Loads or stores a few neighbouring values, in any order.
    pub fn access(&mut self) {
        // LLVM leaves the rest of a partly used byte undefined.
        let ty = Some(Simple::random(&mut self.rng)).filter(|ty| ty.total_bits().is_multiple_of(8)).unwrap_or(I32);
        let stride = ty.total_bits().div_ceil(8).next_power_of_two();
        let (count, align) = (self.rng.u32(1..=4).min(AREA_BYTES / stride), 1 << self.rng.u32(..=AREA_ALIGN.ilog2()));
        let is_input = self.is_kernel && self.one_in(4);
        let (base, size) = if is_input { ("%input".into(), INPUT_BYTES) } else { (self.area(), AREA_BYTES) };
        let (first, volatile) =
            (self.address(&base, size, count * stride, align), if self.one_in(12) { "volatile" } else { "" });
        let again = self.pick(&[0, 0, 1, 2 * count]);
        let mut indices: Vec<u32> = (0..count).chain((0..again).map(|_| self.rng.u32(..count))).collect();
        self.rng.shuffle(&mut indices);
        let stores_in_eight = if is_input { 0 } else { self.pick(&[0, 4, 4, 8]) };
        for offset in indices.into_iter().map(|index| index * stride) {
            let pointer = value!(self, "getelementptr inbounds i8, ptr {first}, i32 {offset}");
            let align = 1 << (align | offset).trailing_zeros();
            if self.rng.u8(..8) < stores_in_eight {
                let value = self.expression(ty, 0);
                let value = self.without_nan(ty, &value);
                effect!(self, "store {volatile} {ty} {value}, ptr {pointer}, align {align}");
            } else {
                let value = value!(self, "load {volatile} {ty}, ptr {pointer}, align {align}");
                self.observe(&ty.into(), &value);
            }
        }
    }

    pub fn bulk_access(&mut self) {
        let (most, align) = (self.rng.u32(..=AREA_BYTES), 1 << self.rng.u32(..=AREA_ALIGN.ilog2()));
        let length = if self.rng.bool() { most.to_string() } else { self.below(most + 1) };
        let [to, from] = [(); 2].map(|()| {
            let area = self.area();
            self.address(&area, AREA_BYTES, most, align)
        });
        let (name, source) = match self.rng.u8(..3) {
            0 => ("memset", format!("i8 {}", self.expression(Simple::int(8), 0))),
            1 if self.is_kernel => {
                ("memcpy", format!("ptr align {align} {}", self.address("%input", INPUT_BYTES, most, align)))
            }
            _ => ("memmove", format!("ptr align {align} {from}")),
        };
        effect!(self, "call void @llvm.{name}(ptr align {align} {to}, {source}, i32 {length}, i1 false)");
    }

    /// An area that lives for a few statements, so that others can share its memory.
    pub fn scoped_array(&mut self) {
        let array = self.fresh("%array");
        self.plan.entry_allocas += &format!("  {array} = alloca [{AREA_BYTES} x i8], align {AREA_ALIGN}\n");
        effect!(self, "call void @llvm.lifetime.start(ptr {array})");
        let source = self.area();
        self.copy_area(&array, &source);
        // No pointer variable may keep its address.
        let outer = (self.areas.clone(), self.writable.clone());
        self.writable.retain(|&variable| self.variables[variable].ty != Ty::Pointer);
        self.areas = vec![array.clone()];
        self.depth += 1;
        self.statements(2);
        self.access();
        ((self.areas, self.writable), self.depth) = (outer, self.depth - 1);
        effect!(self, "call void @llvm.lifetime.end(ptr {array})");
    }

    /// On the thread's own memory, so that the old value is known. PTX has no atomics on private memory through a
    /// generic pointer, so this keeps to the kernel's shared and global areas.
    pub fn atomic(&mut self) {
        if !self.is_kernel {
            return self.access();
        }
        let scalar =
            if self.one_in(4) { self.pick(&Scalar::FLOATS) } else { Scalar::Int(self.pick(&[8, 16, 32, 32, 64])) };
        let (ty, bytes, area) = (Simple(scalar, None), scalar.bits() / 8, self.pick(&["%own.shared", "%own.global"]));
        let (pointer, operand) = (self.address(area, AREA_BYTES, bytes, bytes), self.expression(ty, 0));
        let order = format!(
            "{} {}",
            self.pick(&["", "syncscope(\"block\")", "syncscope(\"device\")"]),
            self.word("monotonic acq_rel seq_cst")
        );
        let operations = match scalar {
            Scalar::Int(_) => {
                "xchg add sub and nand or xor min max umin umax uinc_wrap udec_wrap usub_cond usub_sat cmpxchg"
            }
            // A GPU's own atomic addition of `float` flushes denormals.
            Scalar::Float => "xchg fsub fminimum fmaximum",
            _ => "xchg fadd fsub fminimum fmaximum",
        };
        let old = match self.word(operations) {
            "cmpxchg" => {
                let expected =
                    if self.rng.bool() { value!(self, "load {ty}, ptr {pointer}") } else { self.expression(ty, 0) };
                let both = value!(self, "cmpxchg ptr {pointer}, {ty} {expected}, {ty} {operand} {order} monotonic");
                value!(self, "extractvalue {{ {ty}, i1 }} {both}, 0")
            }
            operation => value!(self, "atomicrmw {operation} ptr {pointer}, {ty} {operand} {order}"),
        };
        self.observe(&ty.into(), &old);
        let new = value!(self, "load atomic {ty}, ptr {pointer} monotonic, align {bytes}");
        let new = self.without_nan(ty, &new);
        effect!(self, "store atomic {ty} {new}, ptr {pointer} monotonic, align {bytes}");
    }
}
