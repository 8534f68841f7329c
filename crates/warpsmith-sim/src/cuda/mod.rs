//! The same launches on a real NVIDIA GPU. The driver is loaded when it is needed, so nothing links against it.

mod driver;

use std::num::NonZeroU32;
use std::time::Duration;

use self::driver::Gpu;
use crate::launch::with_pointers;
use crate::memory::SHARED_ARGUMENT_ALIGN;
pub use crate::ptx::kernels;
use crate::{Arg, Error, Launch, ParameterKind, Signature, Space, ptx};

/// Reports the address at which a work-group's shared memory starts. Some GPUs keep the first bytes for themselves.
const SHARED_PROBE: &str = "
.version 6.0
.target sm_50
.address_size 64
.extern .shared .align 16 .b8 start[];
.visible .entry probe(.param .u64 out)
{
    .reg .b64 %out, %start;
    ld.param.u64 %out, [out];
    mov.u64 %start, start;
    st.u64 [%out], %start;
    ret;
}
";

/// Runs a kernel on the first GPU, `rounds` times from the same inputs, and returns the shortest time that it took.
///
/// The instructions are left to the driver, so they may be any that the GPU has.
pub fn run(ptx: &str, launch: &Launch, args: &mut [Arg], rounds: NonZeroU32) -> Result<Duration, Error> {
    let kernels = ptx::kernels(ptx)?;
    let signature = &kernels[launch.check(&kernels, args)?];
    check_driver_can_supply(signature)?;

    let gpu = Gpu::open()?;
    let load = || {
        let module = gpu.load(ptx::without_byte_order_mark(ptx))?;
        if let Some(index) = launch.constructors(&kernels) {
            gpu.launch(&gpu.kernel(&module, &kernels[index].name)?, [1; 3], [1; 3], 0, &[])?;
        }
        gpu.kernel(&module, &launch.kernel)
    };
    let mut kernel = load()?;
    let has_shared_arguments = args.iter().any(|arg| matches!(arg, Arg::Shared(_)));
    let dynamic_start = if has_shared_arguments { shared_start(&gpu)? + gpu.static_shared_bytes(&kernel)? } else { 0 };
    let (addresses, shared_bytes) = place(&gpu, args, dynamic_start, launch.shared_bytes)?;
    let values: Vec<_> = (args.iter().zip(&addresses).zip(&signature.parameters))
        .map(|((arg, &address), parameter)| arg.value(address, parameter.size))
        .collect();

    with_pointers(launch, signature, &addresses, args, |args| {
        let mut buffers: Vec<_> = (args.iter_mut().zip(&addresses))
            .filter_map(|(arg, &address)| if let Arg::Buffer(bytes) = arg { Some((address, bytes)) } else { None })
            .filter(|(_, bytes)| !bytes.is_empty())
            .collect();
        let mut shortest = Duration::MAX;
        for round in 1..=rounds.get() {
            if round > 1 && round == rounds.get() {
                // The last round gives the results, so it needs the module's variables as they were at first.
                kernel = load()?;
            }
            buffers.iter().try_for_each(|(address, bytes)| gpu.upload(*address, bytes))?;
            shortest = shortest.min(gpu.launch(&kernel, launch.grid, launch.block, shared_bytes, &values)?);
        }
        buffers.iter_mut().try_for_each(|(address, bytes)| gpu.download(*address, bytes))?;
        Ok(shortest)
    })
}

fn check_driver_can_supply(kernel: &Signature) -> Result<(), Error> {
    let constant =
        kernel.parameters.iter().position(|parameter| parameter.kind == ParameterKind::Pointer(Space::Constant));
    let complaint = match constant {
        Some(index) => format!("takes a `.const` pointer as argument {index}"),
        None if kernel.pointer_bytes != size_of::<u64>() => "takes 32-bit pointers".to_owned(),
        None => return Ok(()),
    };
    Err(Error::Launch(format!("`{}` {complaint}, which the CUDA driver cannot supply", kernel.name)))
}

fn shared_start(gpu: &Gpu) -> Result<u64, Error> {
    let mut start = [0; size_of::<u64>()];
    let (probe, out) = (gpu.kernel(&gpu.load(SHARED_PROBE)?, "probe")?, gpu.allocate(start.len())?);
    gpu.launch(&probe, [1; 3], [1; 3], SHARED_ARGUMENT_ALIGN, &[out.to_le_bytes().to_vec()])?;
    gpu.download(out, &mut start)?;
    Ok(u64::from_le_bytes(start))
}

/// The address of what each argument points to, and the size of the dynamic shared memory. In that, the arguments
/// follow the kernel's own array.
fn place(gpu: &Gpu, args: &[Arg], dynamic_start: u64, array_bytes: u32) -> Result<(Vec<u64>, u32), Error> {
    let mut end = dynamic_start + u64::from(array_bytes);
    let addresses = args.iter().map(|arg| match *arg {
        Arg::Buffer(ref bytes) => gpu.allocate(bytes.len()),
        Arg::Shared(size) => {
            // The driver pads the static part to the array's alignment. This leaves room for any up to its own.
            let address = (end + u64::from(SHARED_ARGUMENT_ALIGN)).next_multiple_of(SHARED_ARGUMENT_ALIGN.into());
            end = address + u64::from(size);
            Ok(address)
        }
        _ => Ok(0),
    });
    Ok((addresses.collect::<Result<_, _>>()?, (end - dynamic_start) as u32))
}
