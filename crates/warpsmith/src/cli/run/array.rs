//! NumPy's `.npy` files as buffers.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::scalar::{Class, Scalar};

/// How many values from each end of a change are printed.
const SHOWN: usize = 4;
/// Of the brackets in a header. Where they do not close, the parser's time doubles with each.
const MAX_NESTING: i32 = 14;

/// A whole file. It is written back with the header that it came with, and so with the same type and shape.
#[derive(Clone)]
pub struct Array {
    name: String,
    file: Vec<u8>,
    data_start: usize,
    /// Bytes, for records and whatever else is not a plain number.
    element: Scalar,
}

impl Array {
    pub fn read(path: &Path) -> Result<Self> {
        let file = std::fs::read(path)?;
        let mut data = &file[..];
        ensure!(nesting(&file) <= MAX_NESTING, "it is not a NumPy array, or its records are nested too deep");
        // After its first line, the parser's complaint quotes the whole header.
        let header = NpyHeader::from_reader(&mut data).map_err(|error| {
            anyhow!("it is not a NumPy array of numbers: {}", error.to_string().lines().next().unwrap_or_default())
        })?;
        ensure!(
            header.order() == Order::C || header.shape().iter().filter(|&&length| length > 1).count() < 2,
            "it is in Fortran's order; save `np.ascontiguousarray(a)` for rows one after another, or `a.T` for columns"
        );
        let dtype = header.dtype();
        ensure!(is_little_endian(&dtype), "its numbers are big-endian, and those of GPUs are not");
        let item_size = dtype.num_bytes().context("its elements have no fixed size")? as u64;
        let size = header.shape().iter().fold(item_size, |size, &length| size.saturating_mul(length));
        ensure!(size == data.len() as u64, "its header promises {size} bytes, and {} follow", data.len());
        let (data_start, element) = (file.len() - data.len(), scalar(&dtype).unwrap_or(Scalar::BYTE));
        Ok(Array { name: path.display().to_string(), file, data_start, element })
    }

    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        std::fs::write(path, &self.file)
    }

    pub fn data_mut(&mut self) -> &mut [u8] {
        &mut self.file[self.data_start..]
    }

    fn elements(&self) -> std::slice::Chunks<'_, u8> {
        self.file[self.data_start..].chunks(self.element.size)
    }

    /// How many elements differ, and the values from the first of them to the last. `None` if none does.
    pub fn describe_change_from(&self, before: &Array) -> Option<String> {
        let changed = || self.elements().zip(before.elements()).enumerate().filter(|(_, (new, old))| new != old);
        let (first, last) = (changed().next()?.0, changed().next_back()?.0);
        let values = |start, count| {
            let texts: Vec<_> =
                self.elements().skip(start).take(count).map(|bytes| self.element.decode(bytes)).collect();
            texts.join(", ")
        };
        let shown = match last + 1 - first {
            span if span <= 2 * SHOWN => values(first, span),
            _ => format!("{}, ..., {}", values(first, SHOWN), values(last + 1 - SHOWN, SHOWN)),
        };
        let (Array { name, element, .. }, count, length) = (self, changed().count(), self.elements().len());
        Some(format!("{name}: {count} of {length} {element} changed\n  [{first}..{}] = {shown}", last + 1))
    }
}

/// How deep the brackets go in the header, which is one line of text after a prefix of at most 12 bytes.
fn nesting(file: &[u8]) -> i32 {
    let depths = file.iter().skip(12).take_while(|&&byte| byte != b'\n').scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn is_little_endian(dtype: &DType) -> bool {
    match dtype {
        DType::Plain(ty) => ty.endianness() != Endianness::Big,
        DType::Array(_, element) => is_little_endian(element),
        DType::Record(fields) => fields.iter().all(|field| is_little_endian(&field.dtype)),
    }
}

fn scalar(dtype: &DType) -> Option<Scalar> {
    let DType::Plain(ty) = dtype else { return None };
    let class = match ty.type_char() {
        TypeChar::Int => Class::Signed,
        TypeChar::Uint => Class::Unsigned,
        TypeChar::Float => Class::Float,
        _ => return None,
    };
    Scalar::new(class, ty.num_bytes()?)
}
