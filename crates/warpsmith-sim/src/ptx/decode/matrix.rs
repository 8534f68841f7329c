//! The tensor-core instructions of sm_80, and `stmatrix`.

use super::Decoder;
use crate::Space;
use crate::arith::matrix::{self, Element, MultiplyAdd};
use crate::arith::{Float, Row};
use crate::machine::code::{Control, Guard, MemoryOp, Op, Pieces, Reg, Special};
use crate::memory::{Intent, Request};
use crate::ptx::Parsed;
use crate::ptx::types::{B16, B32, BF16, F16, F32, S8, S32, SPACES, Type, U8};

const DEPTHS: [(&str, usize); 4] = [("m16n8k4", 4), ("m16n8k8", 8), ("m16n8k16", 16), ("m16n8k32", 32)];
const TILE_ROWS: usize = 8;
const ROW_WORDS: usize = 4;
const ROW_BYTES: usize = 16;

/// The modifiers of `ldmatrix` and `stmatrix`.
#[derive(Clone, Copy)]
struct Tiles {
    count: usize,
    transposed: bool,
    space: Space,
}

impl Tiles {
    fn request(self, intent: Intent) -> Request {
        Request { space: self.space, intent, size: ROW_BYTES, align: ROW_BYTES as u32 }
    }

    fn oriented(self, tile: &Row) -> Row {
        if self.transposed { matrix::transpose(tile) } else { *tile }
    }
}

impl Decoder<'_, '_, '_> {
    /// Brings the whole warp together, so that what follows may read every lane.
    fn converge(&mut self) -> Parsed {
        self.require("sync")?;
        self.require("aligned")?;
        self.code().control(Control::Converge);
        Ok(())
    }

    fn across_warp(&mut self, computation: impl Fn(&mut [Row]) + Send + Sync + 'static) {
        self.code().push(Op::Compute(Box::new(move |rows, lanes| {
            if !lanes.is_empty() {
                computation(rows);
            }
        })));
    }

    pub(super) fn multiply_matrices(&mut self) -> Parsed {
        let (product, sum_register) = self.matrix_shape()?;
        let [in_a, in_b, in_c] = product.registers();
        let d = self.destination_vector(in_c, sum_register)?;
        let mut sources = self.source_vector(in_a, B32, false)?;
        sources.extend(self.source_vector(in_b, B32, false)?);
        sources.extend(self.source_vector(in_c, sum_register, false)?);
        self.converge()?;
        self.across_warp(move |rows| {
            let tiles: Vec<Row> = sources.iter().map(|source| rows[source.index()]).collect();
            let sums = product.apply(&tiles[..in_a], &tiles[in_a..][..in_b], &tiles[in_a + in_b..]);
            d.iter().zip(sums).for_each(|(result, sum)| rows[result.index()] = sum);
        });
        Ok(())
    }

    /// The product, and the type of the registers that hold its sums.
    fn matrix_shape(&mut self) -> Parsed<(MultiplyAdd, Type)> {
        if self.modifiers.iter().filter(|&&word| word == "row" || word == "col").ne(&["row", "col"]) {
            return self.refuse("is known to the simulator only with `.row.col`");
        }
        self.modifiers.retain(|&word| word != "row" && word != "col");
        let (depth, sum) = (self.choice(&DEPTHS)?, self.ty(&[F32, F16, S32])?);
        let element = |ty: Type| ty.format().map_or(Element::Int(ty.int()), Element::Float);
        let mut factor = || match sum {
            F32 if self.flag("tf32") => Ok(Element::TensorFloat),
            F32 => self.ty(&[F16, BF16]).map(element),
            F16 => self.ty(&[F16]).map(element),
            _ => self.ty(&[S8, U8]).map(element),
        };
        let (a, b) = (factor()?, factor()?);
        self.ty(&[sum])?;
        let product = MultiplyAdd { depth, a, b, sum: element(sum), saturates: sum == S32 && self.flag("satfinite") };
        if (sum != S32 && a != b) || !matches!(product.registers(), [2, 1, _] | [4, 2, _]) {
            return self.refuse("has no such shape for these types");
        }
        Ok((product, if sum == F16 { Type::FloatPair(Float::Half) } else { sum }))
    }

    fn tiles(&mut self) -> Parsed<Tiles> {
        self.require("m8n8")?;
        self.ty(&[B16])?;
        let count = self.choice(&[("x1", 1), ("x2", 2), ("x4", 4)])?;
        Ok(Tiles { count, transposed: self.flag("trans"), space: self.option(&SPACES[1..3]).unwrap_or(Space::Generic) })
    }

    fn row_words(&mut self) -> [Reg; ROW_WORDS] {
        std::array::from_fn(|_| self.code().temporary())
    }

    /// Each of the first lanes moves one row of one tile.
    fn move_rows(&mut self, tiles: Tiles, words: [Reg; ROW_WORDS], op: impl FnOnce(Pieces) -> MemoryOp) {
        let code = self.code();
        let outer = code.guard.take();
        let Guard { predicate, expected } = outer.unwrap_or(Guard { predicate: code.constant(1), expected: true });
        let (lane, rows) = (code.special(Special::Lane), (tiles.count * TILE_ROWS) as u64);
        let has_row = code.derive([lane, predicate], move |[lane, p]| (lane < rows && (p != 0) == expected).into());
        code.guard = Some(Guard { predicate: has_row, expected: true });
        code.memory(op(words.map(|word| (word, (ROW_BYTES / ROW_WORDS) as u8)).to_vec()));
        code.guard = outer;
    }

    pub(super) fn load_matrix(&mut self) -> Parsed {
        let (tiles, words) = (self.tiles()?, self.row_words());
        let (results, address) = (self.destination_vector(tiles.count, B32)?, self.address(tiles.space)?);
        self.converge()?;
        let request = tiles.request(Intent::Read);
        self.move_rows(tiles, words, |into| MemoryOp::Load { request, address, into, polls: false });
        self.across_warp(move |rows| {
            for (index, result) in results.iter().enumerate() {
                let tile = std::array::from_fn(|lane| {
                    let (mover, word) = matrix::word_in_memory(index, lane);
                    rows[words[word].index()][mover]
                });
                rows[result.index()] = tiles.oriented(&tile);
            }
        });
        Ok(())
    }

    pub(super) fn store_matrix(&mut self) -> Parsed {
        let (tiles, words) = (self.tiles()?, self.row_words());
        let (address, sources) = (self.address(tiles.space)?, self.source_vector(tiles.count, B32, false)?);
        self.converge()?;
        self.across_warp(move |rows| {
            for (index, source) in sources.iter().enumerate() {
                let tile = tiles.oriented(&rows[source.index()]);
                for (lane, value) in tile.into_iter().enumerate() {
                    let (mover, word) = matrix::word_in_memory(index, lane);
                    rows[words[word].index()][mover] = value;
                }
            }
        });
        self.move_rows(tiles, words, |from| MemoryOp::Store { request: tiles.request(Intent::Write), address, from });
        Ok(())
    }
}
