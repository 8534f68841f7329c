//! Decodes the compiler's IR for the machine, one instruction at a time and with nothing folded or reordered.
//!
//! What an instruction computes is written here from LLVM's language reference, and shares no code with the
//! compiler. Poison is not tracked: an operation that would give it gives some value. Inline assembly goes through
//! the PTX decoder, and so does each NVVM intrinsic, as the instruction that it stands for.

mod assembly;
mod float;
mod function;
mod integer;
mod memory;
mod nvvm;

use warpsmith_ir as ir;
use warpsmith_ir::{Declarations, Linkage, Loc, Module, ParamKind, SecondaryMap, Symbol, SymbolData, bail};

use self::function::Decoder;
use crate::launch::volume;
use crate::machine::Entry;
use crate::machine::code::{Function, Prototype};
use crate::memory::{AddressMap, DYNAMIC_SHARED, function_address, function_at};
use crate::{Dim3, Error, Location, Parameter, ParameterKind, Program, Signature, Space};

type Decoded<T = ()> = ir::Result<T>;

/// The address of each symbol that has one, in its own space.
type Addresses = SecondaryMap<Symbol, Option<(Space, u64)>>;

impl Program {
    /// Reads LLVM IR, as text or bitcode, to be interpreted as it is written.
    pub fn from_llvm(text: impl AsRef<[u8]>) -> Result<Program, Error> {
        let (text, mut module) = (text.as_ref(), Module::default());
        let options = warpsmith_llvm::Options { verbatim: true, source_lines: true, ..Default::default() };
        warpsmith_llvm::read(text, &options, &mut module).map_err(|error| located(&error, &module, text))?;
        Program::from_ir(&module, text)
    }

    /// Takes a module that the verifier would accept, and the text that its locations point into.
    pub fn from_ir(module: &Module, source: &[u8]) -> Result<Program, Error> {
        decode(module, source).map_err(|error| located(&error, module, source))
    }
}

fn located(error: &ir::Error, module: &Module, source: &[u8]) -> Error {
    let location = Box::new(Location::with_origin(source, &module.decls.lines, error.loc()));
    Error::Input { message: error.message().to_owned(), location }
}

fn decode(module: &Module, source: &[u8]) -> Decoded<Program> {
    let decls = &module.decls;
    let is_narrow = decls.pointers.pointer(ir::Space::GENERIC).bits() == 32;
    let mut program = Program::new(source, if is_narrow { AddressMap::NARROW } else { AddressMap::WIDE });
    program.lines.clone_from(&decls.lines);

    let mut addresses = Addresses::new();
    for (symbol, data) in &decls.symbols {
        addresses[symbol] = place(data, decls, &mut program)?;
    }
    for (symbol, data) in &decls.symbols {
        if let (Some(variable), Some((_, address))) = (data.variable(), addresses[symbol])
            && data.linkage != Linkage::Imported
        {
            let initial = initial_bytes(data, variable, decls, &addresses, program.image.map)?;
            program.image.define(&data.name, address, variable.size, initial);
        }
    }
    for func in &module.functions {
        let index = addresses[func.symbol].and_then(|(_, address)| function_at(address)).expect("functions are placed");
        let slots = if decls.of(func).is_kernel { Some(add_kernel(func, decls, index, &mut program)?) } else { None };
        let body = Decoder::new(func, decls, &addresses, &mut program.image).decode(slots.as_deref())?;
        program.functions[index].body = Some(body);
    }
    Ok(program)
}

fn space(space: ir::Space, loc: Loc) -> Decoded<Space> {
    Ok(match space {
        // A front end may cast a `byval` parameter to the parameter space, and here that is a copy on the stack.
        ir::Space::GENERIC | ir::Space::PARAM => Space::Generic,
        ir::Space::GLOBAL => Space::Global,
        ir::Space::SHARED => Space::Shared,
        ir::Space::CONSTANT => Space::Constant,
        ir::Space::PRIVATE => Space::Local,
        ir::Space(number) => bail!(loc, "the interpreter has no address space {number}"),
    })
}

/// No object can be aligned to more than half of a 32-bit space.
fn alignment(align: ir::Align) -> u32 {
    align.bytes().min(1 << 31) as u32
}

fn prototype(signature: &ir::Signature) -> Prototype {
    let sizes =
        |params: &[ir::Param]| params.iter().flat_map(|param| &param.parts).map(|part| part.ty.bytes()).collect();
    Prototype { parameters: sizes(&signature.params), results: sizes(signature.result.as_slice()) }
}

fn place(data: &SymbolData, decls: &Declarations, program: &mut Program) -> Decoded<Option<(Space, u64)>> {
    let variable = match &data.kind {
        ir::SymbolKind::Function(function) => {
            program.functions.push(Function::declared(&data.name, prototype(&decls.signatures[function.signature])));
            return Ok(Some((Space::Generic, function_address(program.functions.len() - 1))));
        }
        ir::SymbolKind::Variable(variable) => variable,
    };
    Ok(match (space(variable.space, data.loc)?, data.linkage) {
        (Space::Shared, Linkage::Imported) => Some((Space::Shared, DYNAMIC_SHARED)),
        // `llvm.global_ctors` and its like stay in the generic space, and nothing refers to them.
        (_, Linkage::Imported) | (Space::Generic, _) => None,
        (space @ (Space::Global | Space::Shared | Space::Constant), _) => {
            let address = program.image.place(&data.name, space, variable.size, alignment(variable.align));
            Some((space, address.map_err(|message| ir::Error::new(data.loc, message))?))
        }
        (space, _) => bail!(data.loc, "a variable cannot be in {space} memory"),
    })
}

/// The address of a symbol as a pointer of some type.
fn address_of(
    symbol: Symbol,
    ty: ir::Type,
    decls: &Declarations,
    addresses: &Addresses,
    map: AddressMap,
) -> Decoded<u64> {
    let data = &decls.symbols[symbol];
    let Some((home, address)) = addresses[symbol] else {
        bail!(data.loc, "`{}` is defined in another module", data.name)
    };
    Ok(if ty.space() == Some(ir::Space::GENERIC) { map.to_generic(home, address) } else { address })
}

fn initial_bytes(
    data: &SymbolData,
    variable: &ir::Variable,
    decls: &Declarations,
    addresses: &Addresses,
    map: AddressMap,
) -> Decoded<Vec<u8>> {
    let Some(initializer) = &variable.initializer else { return Ok(Vec::new()) };
    let mut bytes = initializer.bytes.clone();
    for pointer in &initializer.addresses {
        let address =
            address_of(pointer.symbol, pointer.ty, decls, addresses, map)?.wrapping_add_signed(pointer.addend);
        let (start, size) = (pointer.offset as usize, pointer.ty.bytes() as usize);
        bytes.resize(bytes.len().max(start + size), 0);
        bytes[start..start + size].copy_from_slice(&address.to_le_bytes()[..size]);
    }
    if variable.space == ir::Space::SHARED && bytes.iter().any(|&byte| byte != 0) {
        bail!(data.loc, "the shared variable `{}` cannot have an initial value", data.name);
    }
    Ok(bytes)
}

/// Returns the address of each parameter.
fn add_kernel(func: &ir::Function, decls: &Declarations, function: usize, program: &mut Program) -> Decoded<Vec<u64>> {
    let SymbolData { name, loc, .. } = &decls.symbols[func.symbol];
    let (mut parameters, mut slots) = (Vec::new(), Vec::new());
    for param in &decls.signature_of(func).params {
        let kind = match (param.kind, param.parts.first().map(|part| part.ty)) {
            (ParamKind::Scalar, Some(ir::Type::Ptr { space: pointee, .. })) => {
                ParameterKind::Pointer(space(pointee, *loc)?)
            }
            (ParamKind::Scalar, Some(ir::Type::Int(_))) => ParameterKind::Integer,
            (ParamKind::Scalar, _) => ParameterKind::Float,
            _ => ParameterKind::Bytes,
        };
        parameters.push(Parameter { size: param.size as usize, kind });
        let slot = program.image.place("a parameter", Space::Parameter, param.size.into(), alignment(param.align));
        slots.push(slot.map_err(|message| ir::Error::new(*loc, message))?);
    }
    let extent = |attribute| -> Option<Dim3> {
        let mut lengths = decls.of(func).attribute(attribute)?.split(',');
        Some([(); 3].map(|()| lengths.next().and_then(|length| length.trim().parse().ok()).unwrap_or(1)))
    };
    let (required_block, max_threads) = (extent("nvvm.reqntid"), extent("nvvm.maxntid").map(volume));
    let pointer_bytes = program.image.map.pointer_bytes();
    program.kernels.push(Signature { name: name.clone(), parameters, pointer_bytes, required_block, max_threads });
    program.entries.push(Entry { function, slots: slots.clone() });
    Ok(slots)
}
