//! Device memory as data. Allocating, clearing, poisoning and guarding all follow from it.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::size::{Size, size};
use crate::knob::params::{Dtype, Params};
use crate::outcome::verdict::{INTEGER_POISON, POISON};

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub name: String,
    pub element: CType,
    /// In elements. It may use the knobs, and `blocks` for the largest grid.
    pub length: Size,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// Filled once, and kernels must leave it alone.
    Input,
    /// An input that the judge puts in the place of another. No kernel can name it.
    Probe,
    /// Poisoned before each validating call.
    Output,
    /// This many elements of input, and then output.
    InputThenOutput(Size),
    /// Changed in place, so filled again before each validating call.
    Updated,
    /// An output that is added to, so zeroed before each validating call.
    Count,
    /// Made only for kernels that take it, and cleared once.
    Scratch,
    /// Scratch that each call must write before it reads, so poisoned like an output.
    Intermediate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CType {
    /// Whatever the `dtype` knob says.
    #[serde(rename = "T")]
    #[strum(serialize = "T")]
    Element,
    Int,
    Unsigned,
    Float,
    Double,
    #[serde(skip)]
    #[strum(serialize = "size_t")]
    Size,
    #[serde(skip)]
    #[strum(serialize = "unsigned long long")]
    Wide,
    #[serde(skip)]
    #[strum(serialize = "Launches")]
    Launches,
}

/// `Launches` in `checked.cuh`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Launches {
    pub limit: u32,
    pub asked: u32,
    pub refused: u32,
}

impl CType {
    /// The type that `T` stands for.
    #[must_use]
    pub fn at(self, dtype: Dtype) -> Self {
        match (self, dtype) {
            (Self::Element, Dtype::I32) => Self::Int,
            (Self::Element, Dtype::F32) => Self::Float,
            (Self::Element, Dtype::F64) => Self::Double,
            _ => self,
        }
    }

    pub fn bytes(self, dtype: Dtype) -> u64 {
        match self {
            Self::Element => dtype.bytes(),
            Self::Int | Self::Unsigned | Self::Float => 4,
            Self::Double | Self::Size | Self::Wide => 8,
            Self::Launches => size_of::<Launches>() as u64,
        }
    }
}

impl Buffer {
    pub fn new(name: &str, element: CType, length: impl AsRef<str>, role: Role) -> Self {
        Self { name: name.into(), element, length: size(length), role }
    }

    /// What any kernel may ask for.
    pub fn common_scratch() -> [Self; 5] {
        [
            ("ticket", CType::Unsigned, "1"),
            ("tally", CType::Wide, "1"),
            ("ranges", CType::Wide, "blocks"),
            ("claims", CType::Unsigned, "blocks + 1"),
            ("launches", CType::Launches, "1"),
        ]
        .map(|(name, element, length)| Self::new(name, element, length, Role::Scratch))
    }

    /// How many of its elements the workload fills.
    pub fn given(&self) -> Option<&Size> {
        match &self.role {
            Role::Input | Role::Probe | Role::Updated => Some(&self.length),
            Role::InputThenOutput(given) => Some(given),
            Role::Output | Role::Count | Role::Scratch | Role::Intermediate => None,
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self.role, Role::Scratch | Role::Intermediate)
    }

    /// What clearing sets each element to: the identity for `T`, otherwise 0.
    pub fn cleared(&self, params: &Params) -> Vec<u32> {
        match self.element {
            CType::Element => bytemuck::pod_collect_to_vec(&params.dtype().encode(params.op().identity())),
            _ => vec![0],
        }
    }

    pub fn poison(&self, dtype: Dtype) -> u8 {
        if self.element.at(dtype) == CType::Int { INTEGER_POISON } else { POISON }
    }
}
