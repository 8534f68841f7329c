//! How the command line spells a launch's arguments and extents.

use std::path::Path;

use crate::sim::{Arg, Dim3, Place, Pointer};
use anyhow::{Context, Result, bail};

use super::array::Array;
use super::scalar::{Class, Scalar};

#[derive(Clone)]
pub enum Argument {
    Buffer(Array),
    Shared(u32),
    Value(Scalar, Vec<u8>),
}

impl Argument {
    pub fn read(text: &str) -> Result<Self> {
        if text.to_ascii_lowercase().ends_with(".npy") {
            return Array::read(Path::new(text)).map(Argument::Buffer).with_context(|| format!("cannot read {text}"));
        }
        match text.split_once(':') {
            Some(("shared", size)) => {
                size.parse().map(Argument::Shared).with_context(|| format!("`{size}` is no size"))
            }
            Some((name, values)) if let Some(scalar) = Scalar::named(name) => {
                let encode =
                    |value: &str| scalar.encode(value.trim()).with_context(|| format!("`{value}` is no {name}"));
                Ok(Argument::Value(scalar, values.split(',').map(encode).collect::<Result<Vec<_>>>()?.concat()))
            }
            _ => bail!("`{text}` is not of the form x.npy, i32:5, f32:1.5,2, u8:1,0,0,0 or shared:256"),
        }
    }

    pub fn lend(&mut self) -> Arg<'_> {
        match self {
            Argument::Buffer(array) => Arg::Buffer(array.data_mut()),
            Argument::Shared(size) => Arg::Shared(*size),
            Argument::Value(Scalar::BYTE, bytes) => Arg::Bytes(bytes),
            Argument::Value(Scalar { class: Class::Signed | Class::Unsigned, .. }, bytes) => Arg::Integer(bytes),
            Argument::Value(_, bytes) => Arg::Float(bytes),
        }
    }

    pub fn array(&self) -> Option<&Array> {
        if let Argument::Buffer(array) = self { Some(array) } else { None }
    }
}

/// `X`, `X,Y` or `X,Y,Z`.
pub fn extent(text: &str) -> Result<Dim3> {
    let lengths: Vec<u32> = text.split(',').map(|length| length.trim().parse()).collect::<Result<_, _>>()?;
    if lengths.len() > 3 {
        bail!("there are only three axes");
    }
    Ok([0, 1, 2].map(|axis| lengths.get(axis).copied().unwrap_or(1)))
}

/// `ARGUMENT+OFFSET=ARGUMENT+OFFSET`, where an offset of 0 may be left out.
pub fn pointer(text: &str) -> Result<Pointer> {
    let place = |text: &str| -> Result<Place> {
        let (argument, offset) = text.split_once('+').unwrap_or((text, "0"));
        Ok(Place { argument: argument.parse()?, offset: offset.parse()? })
    };
    let (at, to) = text.split_once('=').context("expected two places with `=` between them")?;
    Ok(Pointer { at: place(at)?, to: place(to)? })
}
