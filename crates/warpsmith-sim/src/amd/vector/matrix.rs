//! MFMA and WMMA: `D = A * B + C` on matrices that are spread over a wave's lanes.
//!
//! Each sum is formed in double precision and rounded once. Both kinds ignore exec.

use warpsmith_amdisa::{Class, Flags, Form, Generation, Gpu, Inst, Options, Type};

use super::narrow::Narrow;
use crate::amd::wave::Wave;
use crate::amd::{Outcome, unsupported};
use crate::arith::matrix::TENSOR_FLOAT_MASK;
use crate::arith::{Float, Int, Rounding, low_bits};

#[derive(Clone, Copy)]
enum Element {
    Float(Float),
    TensorFloat,
    Narrow(Narrow),
    Int(Int),
}

/// The letters and the number of the type that ends a name: `iu` and 8.
pub fn element_name(name: &str) -> (&str, u32) {
    let last = name.rsplit('_').next().unwrap_or(name);
    let (kind, digits) = last.split_at(last.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    (kind, digits.parse().unwrap_or(32))
}

impl Element {
    fn named(gpu: Gpu, name: &str, marked_signed: bool) -> Element {
        match element_name(name) {
            _ if let Some(narrow) = Narrow::named(gpu, name) => Element::Narrow(narrow),
            ("f", 16) => Element::Float(Float::Half),
            ("bf", 16) => Element::Float(Float::Brain),
            ("f", 32) => Element::Float(Float::Single),
            ("f", 64) => Element::Float(Float::Double),
            ("xf", _) => Element::TensorFloat,

            (kind, bits) => Element::Int(Int { bits, signed: kind == "i" || marked_signed }),
        }
    }

    fn bits(self) -> u32 {
        match self {
            Element::Float(format) => format.bits(),
            Element::TensorFloat => 32,
            Element::Narrow(narrow) => narrow.bits,
            Element::Int(int) => int.bits,
        }
    }

    /// Element number `item` of a lane's registers, or a constant.
    fn read(self, inst: &Inst, index: usize, wave: &Wave, lane: usize, item: usize) -> f64 {
        let (source, start) = (inst.src[index], item as u32 * self.bits());
        let bits = if source.is(Class::VECTOR) {
            wave.lane_bits(source, lane, start, self.bits())
        } else {
            let ty = match self {
                Element::Float(Float::Half) => Type::F16,
                Element::Float(Float::Brain) => Type::Bf16,
                Element::Float(Float::Double) => Type::F64,
                _ => Type::B32,
            };
            source.value(wave.gpu, ty, 0).unwrap_or(0)
        };
        match self {
            Element::Float(format) => format.to_f64(bits & low_bits(format.bits())),
            Element::TensorFloat => Float::Single.to_f64(bits & TENSOR_FLOAT_MASK),
            Element::Narrow(narrow) => narrow.value(bits),
            Element::Int(int) => int.value(bits) as f64,
        }
    }
}

/// What an instruction's name says: `v_mfma_f32_16x16x4_4b_f16`.
struct Shape {
    /// The rows, and also the columns.
    side: usize,
    depth: usize,
    blocks: usize,
    /// Of A, B, and the sums.
    elements: [Element; 3],
}

impl Shape {
    fn of(inst: &Inst, gpu: Gpu) -> Option<Shape> {
        let parts: Vec<_> = inst.opcode.info().name.split('_').collect();
        let [_, _, sum, size, rest @ ..] = &parts[..] else { return None };
        let sizes: Vec<usize> = size.split('x').filter_map(|number| number.parse().ok()).collect();
        let blocks = rest.first()?.strip_suffix('b').and_then(|number| number.parse().ok());
        let types = &rest[usize::from(blocks.is_some())..];
        let element = |name: &str, index: usize| {
            // Here the swizzles name the formats.
            let name = if name == "f8f6f4" {
                ["fp8", "bf8", "fp6", "bf6", "fp4"][usize::from(inst.swizzles()[2 * index])]
            } else {
                name
            };
            Element::named(gpu, name, inst.modifiers.neg >> index & 1 != 0)
        };
        let elements = [element(types.first()?, 0), element(types.last()?, 1), element(sum, 2)];
        Some(Shape { side: *sizes.first()?, depth: *sizes.last()?, blocks: blocks.unwrap_or(1), elements })
    }
}

/// One element of the result: where it lies, and the lanes that hold the start of its row of A and its column of B.
struct Cell {
    lane: usize,
    item: usize,
    row_lane: usize,
    column_lane: usize,
}

pub fn multiply(inst: &Inst, wave: &mut Wave) -> Outcome {
    let Some(shape) = Shape::of(inst, wave.gpu) else { return unsupported("this instruction") };

    let negates = inst.modifiers.neg | inst.modifiers.neg_hi != 0 && !matches!(shape.elements[0], Element::Int(_));
    // A lane's elements are in another order for 8 bits than for fewer.
    let swizzles = match inst.opcode.info().src[0].ty {
        Type::Factor => (shape.elements[0].bits() == 8) != (shape.elements[1].bits() == 8),
        _ => matches!(inst.form, Form::Mfma { blgp: 1.., .. }),
    };
    if inst.opcode.info().has(Flags::SPARSE | Flags::SCALED)
        || negates
        || swizzles
        || shape.elements[0].bits() == 64 && shape.blocks > 1
    {
        return unsupported("this form of a matrix product");
    }
    // Except on gfx11, the lanes that one row or column leaves free hold further stretches of it.
    let lane_stride = shape.side * shape.blocks;
    let repeats = wave.gpu.generation == Generation::Gfx11;
    let per_lane = if repeats {
        shape.depth
    } else {
        (shape.depth * lane_stride / wave.size()).max(32 / shape.elements[0].bits() as usize)
    };
    let [a, b] = [0, 1].map(|index| {
        let lane = |lane| (0..per_lane).map(|item| shape.elements[index].read(inst, index, wave, lane, item)).collect();
        (0..wave.size()).map(lane).collect::<Vec<Vec<f64>>>()
    });
    let cells = match wave.gpu.generation {
        Generation::Gfx11 => repeated_cells(inst, &shape, wave),
        Generation::Gfx12 => spread_cells(&shape, wave),
        _ => mfma_cells(inst, &shape),
    };
    let sum = |cell: &Cell| {
        let stretches = (0..shape.depth / per_lane).map(|stretch| stretch * lane_stride);
        let pairs = stretches.flat_map(|skip| a[cell.row_lane + skip].iter().zip(&b[cell.column_lane + skip]));
        pairs.fold(shape.elements[2].read(inst, 2, wave, cell.lane, cell.item), |sum, (a, b)| a.mul_add(*b, sum))
    };
    let sums: Vec<f64> = cells.iter().map(sum).collect();
    for (cell, sum) in cells.iter().zip(sums) {
        write(inst, shape.elements[2], cell, sum, wave);
    }
    Ok(())
}

fn write(inst: &Inst, element: Element, cell: &Cell, sum: f64, wave: &mut Wave) {
    let value = match element {
        Element::Float(format) => format.encode(sum, Rounding::Nearest),
        _ if inst.has(Options::CLAMP) => Int::signed(32).saturate(sum as i128),
        _ => sum as i64 as u64,
    };
    wave.set_lane_bits(inst.dst[0], cell.lane, cell.item as u32 * element.bits(), element.bits(), value);
}

/// A lane holds a column's rows in runs of four (one for doubles). Runs fill the lanes first, then blocks do.
fn mfma_cells(inst: &Inst, &Shape { side, blocks, elements, .. }: &Shape) -> Vec<Cell> {
    let run = if elements[2].bits() == 64 { 1 } else { 4 };
    let blocks_across = 64usize.div_ceil(side * side / run);
    let runs_across = 64 / blocks_across / side;
    let runs_in_lane = side / (run * runs_across);
    // `cbsz` and `abid` make groups of blocks share one block's A.
    let (group, chosen) = if let Form::Mfma { cbsz, abid, .. } = inst.form { (1 << cbsz, abid.into()) } else { (1, 0) };
    let cell = |index: usize| {
        let (block, row, column) = (index / (side * side), index / side % side, index % side);
        Cell {
            lane: column + side * (row / run % runs_across + runs_across * (block % blocks_across)),
            item: row % run + run * (row / (run * runs_across) + runs_in_lane * (block / blocks_across)),
            row_lane: row + side * ((block / group * group + chosen % group) % blocks),
            column_lane: column + side * block,
        }
    };
    (0..blocks * side * side).map(cell).collect()
}

/// The WMMA of gfx12: a lane holds consecutive rows of a column. The lanes from 32 on take the second half of each eight.
fn spread_cells(&Shape { side, .. }: &Shape, wave: &Wave) -> Vec<Cell> {
    let per_lane = side * side / wave.size();
    let cell = |index: usize| {
        let (row, column) = (index / side, index % side);
        let lane = column + side * (row / 8) + 2 * side * (row % 8 / per_lane);
        Cell { lane, item: row % per_lane, row_lane: row, column_lane: column }
    };
    (0..side * side).map(cell).collect()
}

/// The WMMA of gfx11: each 16 lanes have a copy of A and B, and take turns with the rows of the result.
fn repeated_cells(inst: &Inst, &Shape { side, elements, .. }: &Shape, wave: &Wave) -> Vec<Cell> {
    let copies = wave.size() / side;
    let cell = |index: usize| {
        let (row, column) = (index / side, index % side);
        let (first_lane, register) = (row % copies * side, row / copies);
        // A 16-bit sum takes the half of its register that `op_sel` names.
        let item =
            if elements[2].bits() == 16 { 2 * register + usize::from(inst.modifiers.op_sel >> 2) } else { register };
        Cell { lane: first_lane + column, item, row_lane: first_lane + row, column_lane: first_lane + column }
    };
    (0..side * side).map(cell).collect()
}
