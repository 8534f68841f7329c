//! Tensor-core tiles, and how their elements are spread over a warp's 32-bit registers.
//!
//! A register across the warp holds 8 rows of 128 bits: four neighbouring lanes hold one row.

use super::{Float, Int, Rounding, Row, WARP_SIZE, low_bits};

const LANES_PER_ROW: usize = 4;
const M: usize = 16;
const N: usize = 8;
const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Int(Int),
    Float(Float),
    /// A single whose lowest 13 bits are ignored.
    TensorFloat,
}

/// The bits of a single that a TensorFloat keeps.
pub const TENSOR_FLOAT_MASK: u64 = 0xffff_e000;

impl Element {
    fn bits(self) -> usize {
        match self {
            Element::Int(int) => int.bits as usize,
            Element::Float(float) => float.bits() as usize,
            Element::TensorFloat => 32,
        }
    }

    pub fn per_register(self) -> usize {
        32 / self.bits()
    }

    /// The `index`th element of a lane's registers.
    fn read(self, registers: &[Row], lane: usize, index: usize) -> f64 {
        let bit = index * self.bits();
        let raw = registers[bit / 32][lane] >> (bit % 32) & low_bits(self.bits() as u32);
        match self {
            Element::Int(int) => (int.value(raw) as i64) as f64,
            Element::Float(float) => float.to_f64(raw),
            Element::TensorFloat => Float::Single.to_f64(raw & TENSOR_FLOAT_MASK),
        }
    }
}

/// `D = A * B + C`, where A is 16 by `depth` and B is `depth` by 8.
///
/// The manual leaves the order and the rounding of the sums open. Here they are made in double precision, which is
/// exact for integers, and rounded once.
#[derive(Debug, Clone, Copy)]
pub struct MultiplyAdd {
    pub depth: usize,
    pub a: Element,
    pub b: Element,
    /// The type of C and D.
    pub sum: Element,
    pub saturates: bool,
}

impl MultiplyAdd {
    /// How many registers of each lane hold A, B and C.
    pub fn registers(&self) -> [usize; 3] {
        [(M * self.depth, self.a), (self.depth * N, self.b), (M * N, self.sum)]
            .map(|(elements, element)| elements / WARP_SIZE / element.per_register())
    }

    /// The registers of D.
    pub fn apply(&self, a: &[Row], b: &[Row], c: &[Row]) -> [Row; 4] {
        let (rows, columns) = (unpack::<M>(self.a, a), unpack::<N>(self.b, b));
        let mut d = [[0; WARP_SIZE]; 4];
        for (lane, index) in (0..WARP_SIZE).flat_map(|lane| (0..4).map(move |index| (lane, index))) {
            let row = &rows[lane / LANES_PER_ROW + 8 * (index / 2)][..self.depth];
            let column = &columns[2 * (lane % LANES_PER_ROW) + index % 2];
            let sum = row.iter().zip(column).fold(self.sum.read(c, lane, index), |sum, (a, b)| sum + a * b);
            let bits = match self.sum {
                Element::Int(int) if self.saturates => int.saturate(sum as i128),
                Element::Int(int) => int.wrap(sum as i128),
                Element::Float(float) => float.encode(sum, Rounding::Nearest),
                Element::TensorFloat => Float::Single.encode(sum, Rounding::Nearest),
            };
            let bit = index * self.sum.bits();
            d[bit / 32][lane] |= bits << (bit % 32);
        }
        d
    }
}

/// The `LINES` rows of A or columns of B. Registers go down the lines first, then along the depth.
fn unpack<const LINES: usize>(element: Element, registers: &[Row]) -> [[f64; MAX_DEPTH]; LINES] {
    let (packed, tiles_down) = (element.per_register(), LINES / 8);
    let mut lines = [[0.0; MAX_DEPTH]; LINES];
    for register in 0..registers.len() {
        for lane in 0..WARP_SIZE {
            let line = &mut lines[lane / LANES_PER_ROW + 8 * (register % tiles_down)];
            let start = (register / tiles_down * LANES_PER_ROW + lane % LANES_PER_ROW) * packed;
            for index in 0..packed {
                line[start + index] = element.read(registers, lane, register * packed + index);
            }
        }
    }
    lines
}

/// Transposes a tile of 8 by 8 elements of 16 bits.
pub fn transpose(tile: &Row) -> Row {
    let element = |row: usize, column: usize| tile[row * LANES_PER_ROW + column / 2] >> (16 * (column % 2)) & 0xffff;
    std::array::from_fn(|lane| {
        let (row, column) = (lane / LANES_PER_ROW, 2 * (lane % LANES_PER_ROW));
        element(column, row) | element(column + 1, row) << 16
    })
}

/// In memory, lane `8 * tile + row` addresses a whole row. Returns that lane, and which of the row's four words it
/// is that `lane` holds in its register.
pub fn word_in_memory(tile: usize, lane: usize) -> (usize, usize) {
    (8 * tile + lane / LANES_PER_ROW, lane % LANES_PER_ROW)
}
