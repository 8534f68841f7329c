//! The AMD GPU instruction set as data, with the encoder, decoder, printer and parser that it drives.
//!
//! This crate knows instructions and kernel descriptors. It knows nothing of the IR, of ELF, or of what an
//! instruction computes. All its tables are static, and encoding and printing allocate nothing.
//!
//! ```
//! use warpsmith_amdisa::{Gpu, Inst, Opcode, Operand, Type, encode, print};
//!
//! let gpu = Gpu::named("gfx942").unwrap();
//! let half = Operand::inline(gpu, Type::F32, 0.5f32.to_bits().into()).unwrap();
//! let add = Inst::new(Opcode::V_ADD_F32, &[Operand::vgpr(0)], &[half, Operand::vgpr(1)]);
//! let (mut text, mut code) = (Vec::new(), Vec::new());
//! print(gpu, &add, &mut text).unwrap();
//! encode(gpu, &add, &mut code).unwrap();
//! assert_eq!(text, b"v_add_f32_e32 v0, 0.5, v1");
//! assert_eq!(code, [0xf0, 0x02, 0x00, 0x02]);
//! ```
//!
//! | Question | Answer |
//! |---|---|
//! | What does this GPU have? | [`Gpu`], [`Features`] |
//! | Which instructions are there? | [`Opcode`]'s constants, from `table/*.txt`, under their gfx9 names |
//! | What does one take, read and write? | [`Opcode::info`], [`Inst::for_each_read`], [`Inst::for_each_write`] |
//! | Which forms has it here? | [`Opcode::exists`], [`Opcode::encoding`], [`Opcode::abilities`] |
//! | Where does each operand go? | [`Inst`] |
//! | Is this constant free? | [`Operand::inline`], [`Operand::constant`] |
//! | Is this instruction legal? | [`check`], [`can_pair`], [`Gpu::offset_range`], [`Opcode::constant_bus_limit`] |
//! | Bytes | [`encode`], [`encode_dual`], [`encoded_size`], [`decode`] |
//! | Text | [`print()`], [`print_with_symbol`], [`print_dual`], [`print_operand`], [`parse`], [`assemble`] |
//! | Immediates | [`WaitCounts`], [`Dependencies`], [`HardwareRegister`], [`Delay`], [`DppControl`] |
//! | How does a kernel start? | [`Descriptor`] |

mod binary;
mod check;
mod descriptor;
mod error;
mod gpu;
mod immediates;
mod info;
mod inst;
mod models;
mod opcode;
mod operand;
mod text;

pub use binary::{Decoded, decode, encode, encode_dual, encoded_size};
pub use check::{Shape, can_pair, check};
pub use descriptor::{Descriptor, FloatMode, SystemSgprs, UserSgprs};
pub use error::{Error, ParseError};
pub use gpu::{Gpu, Setting};
pub use immediates::{Delay, Dependencies, DppControl, HardwareRegister, WaitCounts};
pub use info::{Atomic, Class, Flags, Immediate, Info, Param, Test, Type, Unit};
pub use inst::{Dpp, Form, Inst, Modifiers, Options, Sdwa, Select, Unused};
pub use models::{Features, Generation, Model};
pub use opcode::{Abilities, Encoding, Format, Opcode, opcodes};
pub use operand::{Kind, Operand};
pub use text::{Statement, assemble, parse, print, print_dual, print_operand, print_with_symbol};
