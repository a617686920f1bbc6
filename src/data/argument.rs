//! What the host can pass for a kernel's parameter.

use super::buffer::{Buffer, CType};
use crate::knob::Knob;

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Buffer(Buffer),
    /// A knob's value; a word is passed as its position among the choices.
    Knob(Knob),
    /// The size of the call's first grid.
    Blocks,
    /// The round or row that a repeated launch is for.
    Counter(&'static str),
    /// Several values in a struct, laid out as C does.
    Struct {
        name: &'static str,
        c_type: &'static str,
        fields: Vec<Argument>,
    },
    Trace,
    /// The handle through which a kernel tells a WHILE node whether to go round again.
    Condition,
}

impl Argument {
    pub fn name(&self) -> String {
        match self {
            Self::Buffer(buffer) => buffer.name.clone(),
            Self::Knob(knob) => knob.to_string(),
            Self::Blocks => "blocks".into(),
            Self::Counter(name) | Self::Struct { name, .. } => (*name).into(),
            Self::Trace => "trace".into(),
            Self::Condition => "again".into(),
        }
    }

    /// The type that the host holds a number in.
    pub fn number_type(&self) -> Option<CType> {
        match self {
            Self::Knob(Knob::N) => Some(CType::Size),
            Self::Knob(_) | Self::Blocks | Self::Counter(_) => Some(CType::Unsigned),
            Self::Buffer(_) | Self::Struct { .. } | Self::Trace | Self::Condition => None,
        }
    }

    /// Itself, or a struct's fields.
    pub fn parts(&self) -> &[Self] {
        if let Self::Struct { fields, .. } = self { fields } else { std::slice::from_ref(self) }
    }

    pub fn buffer(&self) -> Option<&Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }
}
