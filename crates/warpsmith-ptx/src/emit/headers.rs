//! The header of a function: its parameters, and a kernel's launch bounds.

use warpsmith_ir::{Error, Param, Result, Signature, Space, Symbol, Type, ensure};

use super::text::{Commas, Escaped, Piece, as_bits, as_moved};
use super::{Context, Demands, linkage_directive, put};
use crate::abi::{Convention, scalar_type};
use crate::gpu::{Needs, needs};
use crate::intrinsics;

/// `.param .b32 name`, or the like.
pub(super) struct Declared<'p, N> {
    pub param: &'p Param,
    pub convention: Convention,
    pub name: N,
}

impl<N: Piece> Piece for Declared<'_, N> {
    fn put(&self, out: &mut Vec<u8>) {
        let Self { param, convention, ref name } = *self;
        let Some(ty) = scalar_type(param) else {
            // PTX has no empty arrays.
            return (".param .align ", convention.align(param).bytes(), " .b8 ", name, "[", param.size.max(1), "]")
                .put(out);
        };
        let bits = 8 * ty.bytes().next_power_of_two();
        if convention != Convention::Kernel {
            return (".param ", as_bits(Type::int(bits.max(32))), " ", name).put(out);
        }
        let space = match ty.space() {
            Some(Space::GLOBAL) => Some(".global"),
            Some(Space::SHARED) => Some(".shared"),
            Some(Space::CONSTANT) => Some(".const"),
            _ => None,
        };
        let pointee = space.map(|space| (" .ptr ", space, " .align ", param.attributes.pointee_align.bytes()));
        (".param ", as_moved(if ty.is_int() { Type::int(bits) } else { ty }), pointee, " ", name).put(out);
    }
}

/// All up to the closing parenthesis. `gap` goes between the name and the opening one.
fn prototype(context: Context, symbol: Symbol, gap: &str, out: &mut Vec<u8>) {
    let (data, name) = (&context.decls.symbols[symbol], context.name(symbol));
    let convention = Convention::of(data);
    let Signature { params, result, .. } =
        &context.decls.signatures[data.function().expect("it is a function").signature];
    let result = result
        .as_ref()
        .map(|param| (" (", Declared { param, convention, name: ("func_retval0", context.suffix) }, ") "));
    let directive = if convention == Convention::Kernel { ".entry " } else { ".func " };
    put(out, ("\n", linkage_directive(data.linkage), directive, result, name, gap, "("));
    for (index, param) in params.iter().enumerate() {
        put(
            out,
            (
                (index > 0).then_some(","),
                "\n\t",
                Declared { param, convention, name: (name, "_param_", index, context.suffix) },
            ),
        );
    }
    put(out, if params.is_empty() { ")" } else { "\n)" });
}

pub(super) fn declaration(context: Context, symbol: Symbol, out: &mut Vec<u8>) {
    prototype(context, symbol, "\n", out);
    put(out, "\n;\n");
}

const USUAL_PARAMETER_BYTES: u64 = 4352;
const MOST_PARAMETER_BYTES: u64 = 32_764;

/// The attribute, its directive, how many numbers it takes at most, and what it needs.
const LAUNCH_BOUNDS: [(&str, &str, usize, Needs); 6] = [
    ("nvvm.reqntid", ".reqntid ", 3, Needs::NOTHING),
    ("nvvm.maxntid", ".maxntid ", 3, Needs::NOTHING),
    ("nvvm.minctasm", ".minnctapersm ", 1, Needs::NOTHING),
    ("nvvm.maxnreg", ".maxnreg ", 1, Needs::NOTHING),
    ("nvvm.cluster_dim", ".explicitcluster\n.reqnctapercluster ", 3, Needs::HOPPER),
    ("nvvm.maxclusterrank", ".maxclusterrank ", 1, Needs::HOPPER),
];

pub(super) fn definition(context: Context, demands: &mut Demands, symbol: Symbol, out: &mut Vec<u8>) -> Result<()> {
    prototype(context, symbol, "", out);
    let data = &context.decls.symbols[symbol];
    // As llc does, and its tests expect. The IR's name may not be the one in PTX.
    put(out, (" // @", Escaped(&data.name), "\n"));
    let Some(kernel) = data.function().filter(|function| function.is_kernel) else { return Ok(()) };
    let takes_image =
        ["nvvm.rdoimage", "nvvm.wroimage", "nvvm.rdwrimage"].iter().any(|it| kernel.attribute(it).is_some());
    let uses_images = || context.decls.intrinsics.values().any(|it| intrinsics::is_for_images(&it.name));
    ensure!(
        !(takes_image && uses_images()),
        data.loc,
        "OpenCL's images are not supported: only CUDA's textures and surfaces are"
    );
    let params = context.decls.signatures[kernel.signature].params.iter();
    let bytes =
        params.fold(0, |end: u64, it| end.next_multiple_of(Convention::Kernel.align(it).bytes()) + u64::from(it.size));
    ensure!(
        bytes <= MOST_PARAMETER_BYTES,
        data.loc,
        "a kernel takes at most {MOST_PARAMETER_BYTES} bytes of parameters"
    );
    if bytes > USUAL_PARAMETER_BYTES {
        demands.require(
            context.options,
            needs(70, 81),
            data.loc,
            format_args!("taking {bytes} bytes of parameters"),
        )?;
    }
    if kernel.attribute("nvvm.blocksareclusters").is_some() {
        demands.require(context.options, needs(90, 90), data.loc, "`nvvm.blocksareclusters`")?;
        put(out, ".blocksareclusters\n");
    }
    for (attribute, directive, most, needs) in LAUNCH_BOUNDS {
        let Some(text) = kernel.attribute(attribute) else { continue };
        let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
        let numbers = numbers.filter(|numbers| numbers.len() <= most).ok_or_else(|| {
            Error::new(data.loc, format!("`{attribute}` takes up to {most} numbers, not `{}`", text.escape_debug()))
        })?;
        match attribute {
            // PTX forbids an upper bound beside an exact size.
            "nvvm.maxntid" if kernel.attribute("nvvm.reqntid").is_some() => continue,
            "nvvm.maxclusterrank" if kernel.attribute("nvvm.cluster_dim").is_some() => continue,
            // The launch is to give the size.
            "nvvm.cluster_dim" if numbers[0] == 0 => put(out, ".explicitcluster\n"),
            _ => put(out, (directive, Commas(numbers.iter()), "\n")),
        }
        demands.require(context.options, needs, data.loc, format_args!("`{attribute}`"))?;
    }
    Ok(())
}
