//! The GPUs and the versions of PTX, and what an instruction needs of both.

use std::fmt;
use std::str::FromStr;

/// A version of the PTX instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub(crate) u8);

const VERSIONS: [u8; 32] = [
    32, 40, 41, 42, 43, 50, 60, 61, 62, 63, 64, 65, 70, 71, 72, 73, 74, 75, 76, 77, 78, 80, 81, 82, 83, 84, 85, 86, 87,
    88, 90, 91,
];

impl Version {
    pub const NEWEST: Self = Self(VERSIONS[VERSIONS.len() - 1]);
}

impl FromStr for Version {
    type Err = String;

    /// Takes `8.7`, and LLVM's `87`.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut known = VERSIONS.into_iter().map(Self);
        known.find(|version| text == version.to_string() || text == version.0.to_string()).ok_or_else(|| {
            format!("unknown PTX version `{text}`: the known ones run from {} to {}", Self(VERSIONS[0]), Self::NEWEST)
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

/// An NVIDIA GPU generation, such as `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    pub(crate) sm: u8,
    variant: Variant,
    first_version: Version,
}

/// Which GPUs the code is to run on. Each has the instructions of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Variant {
    /// This one and all later ones.
    Plain,
    /// `f`: this one and the later ones of its family.
    Family,
    /// `a`: this one alone.
    Specific,
}

const fn gpu(sm: u8, first_version: u8) -> Gpu {
    Gpu { sm, variant: Variant::Plain, first_version: Version(first_version) }
}

const fn family(sm: u8, first_version: u8) -> Gpu {
    Gpu { variant: Variant::Family, ..gpu(sm, first_version) }
}

const fn specific(sm: u8, first_version: u8) -> Gpu {
    Gpu { variant: Variant::Specific, ..gpu(sm, first_version) }
}

impl Gpu {
    pub(crate) fn has_wgmma(self) -> bool {
        self.sm == 90 && self.variant == Variant::Specific
    }

    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        gpu(20, 32), gpu(21, 32), gpu(30, 32), gpu(32, 40), gpu(35, 32), gpu(37, 41), gpu(50, 40), gpu(52, 41),
        gpu(53, 42), gpu(60, 50), gpu(61, 50), gpu(62, 50), gpu(70, 60), gpu(72, 61), gpu(75, 63), gpu(80, 70),
        gpu(86, 71), gpu(87, 74), gpu(88, 90), gpu(89, 78), gpu(90, 78), specific(90, 80),
        gpu(100, 86), family(100, 88), specific(100, 86),
        gpu(101, 86), family(101, 88), specific(101, 86),
        gpu(103, 88), family(103, 88), specific(103, 88),
        gpu(110, 90), family(110, 90), specific(110, 90),
        gpu(120, 87), family(120, 88), specific(120, 87),
        gpu(121, 88), family(121, 88), specific(121, 88),
    ];

    /// NVIDIA's name for the architecture.
    pub fn architecture(self) -> &'static str {
        match self.sm {
            ..30 => "Fermi",
            30..50 => "Kepler",
            50..60 => "Maxwell",
            60..70 => "Pascal",
            70..75 => "Volta",
            75..80 => "Turing",
            80..89 => "Ampere",
            89 => "Ada",
            90..100 => "Hopper",
            100.. => "Blackwell",
        }
    }

    /// Its number since PTX 9.0, which renamed sm_101.
    fn number(self) -> u8 {
        if self.sm == 101 { 110 } else { self.sm }
    }

    #[cold]
    fn is_in_families(self, firsts: &[u8]) -> bool {
        self.variant != Variant::Plain && firsts.contains(&(self.number() / 10 * 10))
    }

    #[cold]
    fn is_specifically(self, sms: &[u8]) -> bool {
        self.variant == Variant::Specific && sms.contains(&self.number())
    }

    /// The first version of PTX that knows it.
    pub fn first_version(self) -> Version {
        self.first_version
    }
}

impl FromStr for Gpu {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|gpu| gpu.to_string() == name).ok_or_else(|| {
            let names: Vec<String> = Self::ALL.iter().map(Self::to_string).collect();
            format!("unknown GPU `{name}`: the known ones are {}", names.join(", "))
        })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}{}", self.sm, ["", "f", "a"][self.variant as usize])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Generations {
    From(u8),
    /// The `a` and `f` variants in the families that start with these.
    Families(&'static [u8]),
    /// Just the `a` variants of these.
    Only(&'static [u8]),
    /// From the first, and gone in the second.
    Between(u8, u8),
}

/// What an instruction needs, as the PTX manual's notes on it say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Needs {
    generations: Generations,
    version: Version,
}

/// `needs(80, 70)` is sm_80 or newer, with PTX 7.0 or newer.
pub(crate) const fn needs(sm: u8, version: u8) -> Needs {
    Needs { generations: Generations::From(sm), version: Version(version) }
}

/// `in_families(&[100], 86)` is sm_100a, sm_100f, sm_103a or sm_103f, with PTX 8.6 or newer.
pub(crate) const fn in_families(firsts: &'static [u8], version: u8) -> Needs {
    Needs { generations: Generations::Families(firsts), version: Version(version) }
}

/// `only(&[100], 86)` is sm_100a, with PTX 8.6 or newer.
pub(crate) const fn only(sms: &'static [u8], version: u8) -> Needs {
    Needs { generations: Generations::Only(sms), version: Version(version) }
}

/// For shuffles and votes without a mask, which independent thread scheduling did away with.
pub(crate) const fn until_volta(first: u8) -> Needs {
    Needs { generations: Generations::Between(first, 70), version: Version(32) }
}

impl Needs {
    pub const NOTHING: Self = needs(20, 32);
    pub const AMPERE: Self = needs(80, 70);
    pub const HOPPER: Self = needs(90, 78);
    /// 8-bit floats came to Hopper first, and to sm_89 only with PTX 8.1.
    pub const FP8: Self = needs(89, 78);
    pub const HOPPER_ONLY: Self = only(&[90], 80);
    /// Bulk copies, and the barriers that count their bytes.
    pub const BULK: Self = needs(90, 80);
    pub const BLACKWELL: Self = needs(100, 86);
    /// Floats of 6 and 4 bits.
    pub const BLACKWELL_ONLY: Self = in_families(&[100, 110, 120], 86);
    pub const TENSOR_MEMORY: Self = in_families(&[100, 110], 86);

    /// What Hopper's `a` variant brought, and Blackwell's variants kept.
    pub const fn variants(version: u8) -> Self {
        in_families(&[90, 100, 110, 120], version)
    }

    /// The same, and also this version of PTX.
    pub fn since(self, version: u8) -> Self {
        Self { version: self.version.max(Version(version)), ..self }
    }

    pub fn version_on(self, gpu: Gpu) -> Version {
        if self == Self::FP8 && gpu.sm == 89 { Version(81) } else { self.version }
    }

    /// Why a GPU, with the version that was asked for, falls short. It reads on from "... needs".
    pub fn shortfall(self, gpu: Gpu, asked: Option<Version>) -> Option<String> {
        let wanted = match self.generations {
            _ if self.is_met(gpu, asked) => return None,
            _ if self.is_met(gpu, None) => {
                return Some(format!("PTX {} or newer, and {} was asked for", self.version_on(gpu), asked?));
            }
            Generations::From(first) => format!("sm_{first} or newer"),
            Generations::Families(_) | Generations::Only(_) => {
                let names: Vec<_> = Gpu::ALL.iter().filter(|&&it| self.is_met(it, None)).map(Gpu::to_string).collect();
                format!("{}{}", if names.len() > 1 { "one of " } else { "" }, names.join(", "))
            }
            Generations::Between(first, end) => format!("sm_{first} or newer but older than sm_{end}"),
        };
        Some(format!("{wanted}, and the target is {gpu}"))
    }

    #[inline]
    pub fn is_met(self, gpu: Gpu, asked: Option<Version>) -> bool {
        asked.is_none_or(|version| version >= self.version_on(gpu))
            && match self.generations {
                Generations::From(first) => gpu.sm >= first,
                Generations::Families(firsts) => gpu.is_in_families(firsts),
                Generations::Only(sms) => gpu.is_specifically(sms),
                Generations::Between(first, end) => (first..end).contains(&gpu.sm),
            }
    }
}
