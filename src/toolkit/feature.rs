//! What kernels ask of a toolkit beyond NVRTC itself. Old or partial toolkits lack some of it.

use strum::{Display, EnumIter, IntoEnumIterator};

use crate::code::lexer;
use crate::launch::job::{Logging, Unit};
use crate::launch::recipe::Linking;

/// The first target on which a block can cancel another's launch.
const FIRST_TO_CANCEL: u32 = 100;

#[derive(Clone, Copy, Debug, Display, EnumIter, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    #[strum(to_string = "the CUDA headers")]
    CudaHeaders,
    #[strum(to_string = "the libcu++ headers")]
    Libcudacxx,
    #[strum(to_string = "CUB for NVRTC (CUDA 12.5 and up)")]
    Cub,
    #[strum(to_string = "cluster launch control (CUDA 12.9 and up)")]
    LaunchControl,
    #[strum(to_string = "graph WHILE nodes (CUDA 12.4 and up)")]
    GraphWhile,
    #[strum(to_string = "a matching nvJitLink")]
    Linker,
    #[strum(to_string = "libcudadevrt.a")]
    DeviceRuntime,
    /// The desktop's runtime leaves out the targets of Jetson and Drive boards.
    #[strum(to_string = "a device runtime for this target")]
    RuntimeForTarget,
}

impl Feature {
    /// All that a kernel for `target` could ask for.
    pub fn all_for(target: u32) -> impl Iterator<Item = Self> {
        Self::iter().filter(move |&feature| feature != Self::LaunchControl || target >= FIRST_TO_CANCEL)
    }

    pub fn needed_by(unit: &Unit, target: u32) -> Vec<Self> {
        let mut needed = match unit.linking {
            Linking::None if matches!(unit.logging, Logging::Blocks | Logging::Threads) => vec![Self::Linker],
            Linking::None => vec![],
            Linking::WithoutRuntime => vec![Self::Linker],
            Linking::WithRuntime => vec![Self::Linker, Self::DeviceRuntime, Self::RuntimeForTarget],
        };
        for file in unit.source.files() {
            needed.extend(file.toolkit_includes().into_iter().flat_map(Self::behind_header));
            if lexer::code_on_demand(&file.text).any(|(_, word)| word.starts_with("clusterlaunchcontrol_")) {
                needed.push(Self::LaunchControl);
            }
            needed.extend(lexer::mentions(&file.text, "cudaGraphSetConditional").then_some(Self::GraphWhile));
        }
        Self::all_for(target).filter(|feature| needed.contains(feature)).collect()
    }

    /// Whether `unit` builds without any of `lacks`.
    pub fn can_spare(unit: &Unit, target: u32, lacks: &[Self]) -> bool {
        lacks.is_empty() || Self::needed_by(unit, target).iter().all(|feature| !lacks.contains(feature))
    }

    /// Nothing for a header that no toolkit has, such as `stdio.h`: that is the kernel's own error.
    fn behind_header(header: &str) -> &'static [Self] {
        match header.split(['/', '.', '_']).collect::<Vec<_>>()[..] {
            ["cub", ..] => &[Self::CudaHeaders, Self::Cub],
            // Kernels include this one under `#if`, so it counts only by what they use from it.
            ["cuda", "ptx"] => &[],
            ["cooperative", "groups", ..] => &[Self::CudaHeaders, Self::Libcudacxx],
            _ if header.starts_with("cuda/") => &[Self::Libcudacxx],
            ["cuda" | "mma", ..] => &[Self::CudaHeaders],
            _ => &[],
        }
    }

    pub fn comes_with_setup(self) -> bool {
        self != Self::RuntimeForTarget
    }
}
