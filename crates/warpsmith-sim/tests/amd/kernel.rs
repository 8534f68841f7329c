//! Builds a code object around a piece of assembly, and runs it.

use rmpv::Value;
use warpsmith_amdisa::{Descriptor, Features, FloatMode, Generation, Gpu, Setting, SystemSgprs, UserSgprs, assemble};
use warpsmith_sim::{Arg, CodeObject, Error, FaultKind, Launch};

pub const GPUS: [&str; 5] = ["gfx600", "gfx701", "gfx803", "gfx942", "gfx1100"];
pub const WORDS: usize = 256;

// The layout of the file, which is loaded whole.
const PROGRAM_HEADERS: u64 = 0x40;
const SECTION_HEADERS: u64 = 0x100;
const SYMBOLS: u64 = 0x200;
const STRINGS: u64 = 0x240;
const RELOCATION: u64 = 0x260;
const DESCRIPTOR: u64 = 0x280;
/// Holds the address of the descriptor, by a relocation.
pub const POINTER: u64 = 0x2c0;
const NOTE: u64 = 0x300;
pub const CODE: u64 = 0x600;

/// A kernel named `k` that takes one buffer of [`WORDS`] words.
pub struct Kernel {
    pub gpu: Gpu,
    pub descriptor: Descriptor,
    pub text: String,

    pub threads: u32,
}

/// Little-endian numbers, each with its size.
fn fields(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, size)| value.to_le_bytes().into_iter().take(size)).collect()
}

fn map(entries: Vec<(&str, Value)>) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn wait_for_all(gpu: Gpu) -> &'static str {
    if gpu.has(Features::SPLIT_COUNTERS) { "s_wait_loadcnt_dscnt 0; s_wait_kmcnt 0" } else { "s_waitcnt 0" }
}

impl Kernel {
    /// Only the kernarg pointer and the work-group's x are enabled. `;` separates instructions.
    pub fn bare(gpu: &str, text: &str) -> Kernel {
        let mut gpu = Gpu::named(gpu).unwrap();
        if gpu.xnack == Setting::Any {
            gpu.xnack = Setting::Off;
        }
        let descriptor = Descriptor {
            vgprs: if gpu.has(Features::UNIFIED_VGPRS) { 128 } else { 64 },
            accum_offset: 64,
            sgprs: 48,
            lds_bytes: 1024,
            kernarg_bytes: 8,
            entry_offset: (CODE - DESCRIPTOR) as i64,
            user_sgprs: UserSgprs::KERNARG_POINTER,
            user_sgpr_count: 2,
            system_sgprs: SystemSgprs::GROUP_X,
            wave32: gpu.wave_size() == 32,
            float_mode: FloatMode {
                denormals32: 3,
                denormals16_64: 3,
                ieee: true,
                dx10_clamp: true,
                ..FloatMode::default()
            },
            ..Descriptor::default()
        };
        Kernel { gpu, descriptor, text: text.to_owned(), threads: gpu.wave_size() }
    }

    /// `text` runs with a resource for the buffer in `s[4:7]`, the buffer's address in `s[4:5]`, the work-item in
    /// `v0` and its byte offset in `v63`.
    pub fn new(gpu: &str, text: &str) -> Kernel {
        let model = Gpu::named(gpu).unwrap();
        let flags = if model.generation >= Generation::Gfx10 { 0x3101_6000 } else { 0x2_7000 };
        let prologue = format!(
            "s_load_dwordx2 s[4:5], s[0:1], 0; s_movk_i32 s6, {}; s_mov_b32 s7, {flags}; s_mov_b32 m0, -1
             v_lshlrev_b32 v63, 2, v0; {}; s_nop 7",
            4 * WORDS,
            wait_for_all(model)
        );
        Kernel::bare(gpu, &format!("{prologue}; {text}"))
    }

    pub fn with(mut self, change: impl FnOnce(&mut Kernel)) -> Kernel {
        change(&mut self);
        self
    }

    pub fn wave64(self) -> Kernel {
        self.with(|k| (k.gpu, k.descriptor.wave32, k.threads) = (k.gpu.with_wave_size(64).unwrap(), false, 64))
    }

    fn note(&self) -> Vec<u8> {
        let argument = map(vec![(".offset", 0.into()), (".size", 8.into()), (".value_kind", "global_buffer".into())]);
        let kernel = map(vec![
            (".name", "k".into()),
            (".symbol", "k.kd".into()),
            (".args", vec![argument].into()),
            (".kernarg_segment_size", 8.into()),
            (".max_flat_workgroup_size", 256.into()),
            (".group_segment_fixed_size", self.descriptor.lds_bytes.into()),
            (".private_segment_fixed_size", self.descriptor.scratch_bytes.into()),
            (".wavefront_size", self.gpu.wave_size().into()),
        ]);
        let mut packed = Vec::new();
        rmpv::encode::write_value(&mut packed, &map(vec![("amdhsa.kernels", vec![kernel].into())])).unwrap();
        let header = fields(&[(7, 4), (packed.len() as u64, 4), (32, 4)]);
        packed.resize(packed.len().next_multiple_of(4), 0);
        [header, b"AMDGPU\0\0".to_vec(), packed].concat()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let text = self.text.replace(';', "\n") + "\ns_endpgm";
        let code = assemble(self.gpu, &text).unwrap_or_else(|error| panic!("{}: {error} in\n{text}", self.gpu.name));
        let (note, size) = (self.note(), CODE + code.len() as u64);
        let flags = self.gpu.elf_flags().into();
        let header = [(3, 2), (224, 2), (1, 4), (0, 8), (PROGRAM_HEADERS, 8), (SECTION_HEADERS, 8), (flags, 4)];
        let counts = [64, 56, 2, 64, 4, 2].map(|count| (count, 2));
        let segment =
            |kind, at, size| fields(&[(kind, 4), (5, 4), (at, 8), (at, 8), (at, 8), (size, 8), (size, 8), (4, 8)]);
        let section = |kind, at, size, link| {
            fields(&[(0, 4), (kind, 4), (2, 8), (at, 8), (at, 8), (size, 8), (link, 8), (8, 8), (24, 8)])
        };
        let sections = [section(11, SYMBOLS, 48, 2), section(3, STRINGS, 6, 0), section(4, RELOCATION, 24, 1)];
        let parts = [
            (0, [b"\x7fELF\x02\x01\x01\x40\x03\0\0\0\0\0\0\0".to_vec(), fields(&header), fields(&counts)].concat()),
            (PROGRAM_HEADERS, [segment(1, 0, size), segment(4, NOTE, note.len() as u64)].concat()),
            (SECTION_HEADERS + 64, sections.concat()),
            (SYMBOLS + 24, fields(&[(1, 4), (0x11, 2), (1, 2), (DESCRIPTOR, 8), (64, 8)])),
            (STRINGS, b"\0k.kd\0".to_vec()),
            (RELOCATION, fields(&[(POINTER, 8), (3, 4), (1, 4), (0, 8)])),
            (DESCRIPTOR, self.descriptor.to_bytes(self.gpu).to_vec()),
            (NOTE, note),
            (CODE, code),
        ];
        let mut file = vec![0; size as usize];
        parts.iter().for_each(|(at, part)| file[*at as usize..][..part.len()].copy_from_slice(part));
        file
    }

    /// Runs one work-group on a buffer whose word `n` is `1000 + n`.
    pub fn run(&self) -> Result<Vec<u32>, Error> {
        let mut buffer: Vec<u8> = (1000..1000 + WORDS as u32).flat_map(u32::to_le_bytes).collect();
        let launch = Launch { step_limit: 100_000, ..Launch::new("k", [1; 3], [self.threads, 1, 1]) };
        CodeObject::from_bytes(&self.bytes())?.run(&launch, &mut [Arg::Buffer(&mut buffer)])?;
        Ok(buffer.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
    }

    /// What each work-item of a kernel from [`Kernel::new`] leaves in `v1`.
    pub fn results(mut self) -> Vec<u32> {
        let zero = if self.gpu.has(Features::NULL) { "null" } else { "0" };
        self.text += &format!(
            "; {}; s_nop 15; s_nop 15; buffer_store_dword v1, v63, s[4:7], {zero} offen",
            wait_for_all(self.gpu)
        );
        let words = self.run().unwrap_or_else(|error| panic!("{}: {error} in\n{}", self.gpu.name, self.text));
        words[..self.threads as usize].to_vec()
    }

    pub fn assert_passes(&self) {
        assert_eq!(self.run().err().map(|error| error.to_string()), None, "{}: {}", self.gpu.name, self.text);
    }

    pub fn assert_faults(&self, kind: FaultKind, part: &str) {
        match self.run() {
            Err(Error::Fault(fault)) if fault.kind == kind && fault.message.contains(part) => {}
            other => panic!("{}: expected `{part}` from {}, not {:?}", self.gpu.name, self.text, other.err()),
        }
    }
}
