//! A GPU with the settings that code is built for.

use std::ops::{Deref, RangeInclusive};

use crate::models::MODELS;
use crate::{Features, Format, Generation, Model};

/// What code assumes about a mode that the driver chooses. The numbers are those of the ELF header's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The code works either way. This is also the setting of a GPU that lacks the mode.
    Any = 1,
    Off = 2,
    On = 3,
}

/// A GPU, and the wave size and modes in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    model: &'static Model,
    wave32: bool,
    names_halves: bool,
    /// Whether a memory instruction is replayed after a page fault.
    pub xnack: Setting,
    /// Whether registers have error correction.
    pub sramecc: Setting,
}

impl Deref for Gpu {
    type Target = Model;

    fn deref(&self) -> &Model {
        self.model
    }
}

/// Where the ELF header's flags hold the two settings.
const XNACK_AT: u32 = 8;
const SRAMECC_AT: u32 = 10;

impl Gpu {
    /// Every GPU, with LLVM's default settings.
    pub fn all() -> impl Iterator<Item = Gpu> {
        MODELS.iter().map(|model| Gpu {
            model,
            wave32: model.features.contains(Features::WAVE32),
            names_halves: model.generation == Generation::Gfx11,
            xnack: Setting::Any,
            sramecc: Setting::Any,
        })
    }

    /// By a name, or a target id such as `gfx90a:sramecc+:xnack-`.
    pub fn named(id: &str) -> Option<Gpu> {
        let mut parts = id.split(':');
        let name = parts.next()?;
        let gpu = Gpu::all().find(|gpu| gpu.name == name || gpu.aliases.contains(&name))?;
        parts.try_fold(gpu, |gpu, part| match part.split_at_checked(part.len().checked_sub(1)?)? {
            (name @ ("xnack" | "sramecc"), sign @ ("+" | "-")) => gpu.with_feature(name, sign == "+"),
            _ => None,
        })
    }

    /// Sets one of the features of `-mattr` that concern this crate. `None` for others, and where the GPU has no choice.
    pub fn with_feature(self, name: &str, on: bool) -> Option<Gpu> {
        let setting = if on { Setting::On } else { Setting::Off };
        match name {
            "xnack" if self.has(Features::XNACK) => Some(Gpu { xnack: setting, ..self }),
            "sramecc" if self.has(Features::SRAMECC) => Some(Gpu { sramecc: setting, ..self }),
            "real-true16" if self.has(Features::TRUE16) => Some(Gpu { names_halves: on, ..self }),
            "wavefrontsize32" if on => self.with_wave_size(32),
            "wavefrontsize64" if on => self.with_wave_size(64),
            _ => None,
        }
    }

    pub fn with_wave_size(self, lanes: u32) -> Option<Gpu> {
        (lanes == 64 || lanes == 32 && self.has(Features::WAVE32)).then_some(Gpu { wave32: lanes == 32, ..self })
    }

    /// The name with the settings that are not [`Setting::Any`].
    pub fn target_id(self) -> String {
        let mut id = self.name.to_owned();
        for (name, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            if setting != Setting::Any {
                id.extend([name, if setting == Setting::On { "+" } else { "-" }]);
            }
        }
        id
    }

    /// The flags of the ELF header, from code object version 4 on.
    pub fn elf_flags(self) -> u32 {
        let field = |feature, setting: Setting| if self.has(feature) { setting as u32 } else { 0 };
        u32::from(self.elf_machine)
            | field(Features::XNACK, self.xnack) << XNACK_AT
            | field(Features::SRAMECC, self.sramecc) << SRAMECC_AT
    }

    pub fn from_elf_flags(flags: u32) -> Option<Gpu> {
        let gpu = Gpu::all().find(|gpu| gpu.elf_machine == flags as u8)?;
        let setting = |at: u32| [Setting::Any, Setting::Any, Setting::Off, Setting::On][(flags >> at) as usize % 4];
        Some(Gpu { xnack: setting(XNACK_AT), sramecc: setting(SRAMECC_AT), ..gpu })
    }

    #[inline]
    pub fn has(self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether the code must survive the replay of memory instructions.
    #[inline]
    pub fn may_replay(self) -> bool {
        self.has(Features::XNACK) && self.xnack != Setting::Off
    }

    /// Whether a load of half a register may clear the other half.
    pub fn may_correct_errors(self) -> bool {
        self.has(Features::SRAMECC) && self.sramecc != Setting::Off
    }

    /// Whether text spells 16-bit operands `v0.l` and `v0.h`. Otherwise only `op_sel` reaches a high half.
    #[inline]
    pub fn names_halves(self) -> bool {
        self.names_halves
    }

    #[inline]
    pub fn wave_size(self) -> u32 {
        if self.wave32 { 32 } else { 64 }
    }

    /// The SGPRs that a lane mask takes.
    #[inline]
    pub fn mask_dwords(self) -> u8 {
        if self.wave32 { 1 } else { 2 }
    }

    pub fn vgprs_per_simd(self) -> u16 {
        self.wave64_vgprs_per_simd << u8::from(self.wave32)
    }

    pub fn vgpr_block(self) -> u16 {
        self.wave64_vgpr_block << u8::from(self.wave32)
    }

    /// The byte offsets that a memory instruction can hold. Those of scalar loads on gfx6 and gfx7 are also
    /// multiples of four, and those of scalar buffer loads are never negative.
    #[inline]
    pub fn offset_range(self, format: Format) -> RangeInclusive<i32> {
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        match (format, self.generation) {
            (Format::Ds, _) => unsigned(16),
            (Format::Mubuf | Format::Mtbuf, Generation::Gfx12) => unsigned(23),
            (Format::Mubuf | Format::Mtbuf, _) => unsigned(12),
            (Format::Smem | Format::Flat | Format::Global | Format::Scratch, Generation::Gfx12) => signed(24),
            (Format::Smem, Generation::Gfx6) => 0..=255 * 4,
            (Format::Smem, Generation::Gfx7) => 0..=i32::MAX,
            (Format::Smem, Generation::Gfx8) => unsigned(20),
            (Format::Smem, _) => signed(21),
            (Format::Flat, Generation::Gfx10) => unsigned(11),
            (Format::Flat, _) if self.has(Features::FLAT_SEGMENTS) => unsigned(12),
            (Format::Global | Format::Scratch, Generation::Gfx10) => signed(12),
            (Format::Global | Format::Scratch, _) => signed(13),
            _ => 0..=0,
        }
    }
}
