//! A program's variables, and how they and a launch's arguments become its memory.

use super::map::Placer;
use super::{AddressMap, DYNAMIC_SHARED, Memory, Object, Owner, Space, Storage};
use crate::{Arg, Error, ParameterKind, Signature};

/// What drivers promise of an allocation.
const BUFFER_ALIGN: u32 = 256;
/// Enough for OpenCL's widest vector.
pub const SHARED_ARGUMENT_ALIGN: u32 = 128;
/// Every launch allocates all the variables anew.
const MAX_VARIABLE_BYTES: u64 = 1 << 32;

struct Variable {
    name: String,
    space: Space,
    address: u64,
    size: usize,
    /// The first bytes. The rest are zero.
    initial: Vec<u8>,
}

/// The memory that a program brings with it. Addresses are fixed as the program is read.
pub struct Image {
    pub map: AddressMap,
    /// Whether any instruction reads with `Intent::ReadUnchanging`.
    pub has_unchanging_reads: bool,
    placer: Placer,
    variables: Vec<Variable>,
    variable_bytes: u64,
}

impl Image {
    pub fn new(map: AddressMap) -> Self {
        Image { map, has_unchanging_reads: false, placer: Placer::new(map), variables: Vec::new(), variable_bytes: 0 }
    }

    /// Reserves addresses in a space. `align` is a power of two.
    pub fn place(&mut self, name: &str, space: Space, size: u64, align: u32) -> Result<u64, String> {
        self.variable_bytes = self.variable_bytes.saturating_add(size);
        let address = self.placer.place(space, size, align).filter(|_| self.variable_bytes <= MAX_VARIABLE_BYTES);
        address.ok_or_else(|| format!("`{name}` does not fit the simulator's {space} memory"))
    }

    /// Puts a variable at an address from `place`. `initial` may be shorter than the variable.
    pub fn define(&mut self, name: &str, address: u64, size: u64, initial: Vec<u8>) {
        let space = self.map.space_of(address).unwrap_or(Space::Global);
        self.variables.push(Variable { name: name.to_owned(), space, address, size: size as usize, initial });
    }

    /// The address of what each argument points to, or 0 for a value.
    pub fn place_arguments(&self, kernel: &Signature, args: &[Arg]) -> Result<Vec<u64>, Error> {
        let mut placer = self.placer.clone();
        let place = |(index, arg): (usize, &Arg)| {
            let address = match (arg, kernel.parameters[index].kind) {
                (Arg::Buffer(bytes), ParameterKind::Pointer(Space::Constant)) => {
                    placer.place(Space::Constant, bytes.len() as u64, BUFFER_ALIGN)
                }
                (Arg::Buffer(bytes), _) => placer.place(Space::Global, bytes.len() as u64, BUFFER_ALIGN),
                (&Arg::Shared(size), _) => placer.place(Space::Shared, size.into(), SHARED_ARGUMENT_ALIGN),
                _ => Some(0),
            };
            address.ok_or_else(|| Error::Launch(format!("argument {index} does not fit its address space")))
        };
        args.iter().enumerate().map(place).collect()
    }

    /// `slots` holds the address of each parameter, and `addresses` comes from `place_arguments`.
    pub fn instantiate<'a>(
        &'a self,
        kernel: &Signature,
        slots: &[u64],
        args: &'a mut [Arg],
        addresses: &[u64],
        dynamic_shared_bytes: u32,
    ) -> Memory<'a> {
        let mut objects = Vec::new();
        let mut add = |owner, space, start, bytes: Storage<'a>| {
            let watched = self.has_unchanging_reads && space == Space::Global;
            objects.push(Object {
                owner,
                space,
                start,
                written: vec![false; bytes.len() * usize::from(watched)],
                bytes,
            });
        };
        let zeroes = |size| Storage::Owned(vec![0; size]);

        add(Owner::DynamicShared, Space::Shared, DYNAMIC_SHARED, zeroes(dynamic_shared_bytes as usize));
        for variable in &self.variables {
            let mut bytes = zeroes(variable.size);
            bytes[..variable.initial.len()].copy_from_slice(&variable.initial);
            add(Owner::Variable(&variable.name), variable.space, variable.address, bytes);
        }
        for (index, arg) in args.iter_mut().enumerate() {
            let address = addresses[index];
            let value = arg.value(address, kernel.parameters[index].size);
            add(Owner::Parameter(index), Space::Parameter, slots[index], Storage::Owned(value));
            let space = self.map.space_of(address).unwrap_or(Space::Global);
            match arg {
                Arg::Buffer(bytes) => add(Owner::Argument(index), space, address, Storage::Lent(bytes)),
                Arg::Shared(size) => add(Owner::Argument(index), space, address, zeroes(*size as usize)),
                Arg::Bytes(_) | Arg::Integer(_) | Arg::Float(_) => {}
            }
        }
        objects.sort_unstable_by_key(|object| object.start);
        Memory { map: self.map, objects, recent: 0, traffic: Default::default() }
    }
}
