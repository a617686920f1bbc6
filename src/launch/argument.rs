//! Kernel parameters are bound by name, from this closed set.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator};

use crate::code::source::Parameter;
use crate::knob::Knob;
use crate::launch::variant::Workload;
use crate::text;

/// Device memory that a kernel may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Buffer {
    In,
    Offsets,
    Out,
    NextOut,
    Partials,
    Cells,
    Values,
    Total,
    Image,
    Steps,
    Results,
    Done,
    Keys,
    Bins,
    Ticket,
    Tally,
    Listed,
    Starts,
    Ranges,
    Claims,
    Launches,
}

impl Buffer {
    /// The type that its pointer points to.
    pub fn element(self) -> &'static str {
        match self {
            Self::In | Self::Out | Self::NextOut | Self::Partials => "T",
            Self::Offsets | Self::Starts => "size_t",
            Self::Values | Self::Total => "int",
            Self::Tally | Self::Ranges => "unsigned long long",
            Self::Launches => "Launches",
            _ => "unsigned",
        }
    }

    fn is_offered(self, workload: Workload) -> bool {
        match self {
            Self::Ticket | Self::Tally | Self::Ranges | Self::Claims | Self::Launches => true,
            Self::NextOut | Self::Partials => matches!(workload, Workload::Reduce | Workload::Rows),
            Self::Listed | Self::Starts => workload == Workload::Rows,
            _ => workload.buffers().contains(&self),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Buffer(Buffer),
    /// A knob's value; a word is passed as its position among the choices.
    Knob(Knob),
    /// The size of the call's first grid.
    Blocks,
    /// The round or row that a repeated launch is for.
    Repeat(&'static str),
    Tiles,
    Trace,
}

impl Argument {
    fn offered(workload: Workload) -> Vec<Self> {
        use Knob::*;
        let own: &[Self] = match workload {
            Workload::Reduce | Workload::Histogram => &[Self::Knob(N)],
            Workload::Rounds => &[Self::Knob(N), Self::Knob(Rounds), Self::Repeat("round")],
            Workload::Rows => &[
                Self::Knob(N),
                Self::Knob(Rows),
                Self::Knob(Threshold),
                Self::Knob(Piece),
                Self::Repeat("row"),
            ],
            Workload::Mandelbrot => &[Self::Knob(Size), Self::Knob(Depth)],
            Workload::Tiles => &[Self::Tiles],
            Workload::Spin | Workload::Increment => &[],
        };
        let scheduled = matches!(workload, Workload::Tiles | Workload::Histogram);
        let scheduling =
            [Chunk, Order, LeaderThread, LeaderBlock, Stages, State].into_iter().filter(|_| scheduled);
        let buffers = Buffer::iter().filter(|buffer| buffer.is_offered(workload)).map(Self::Buffer);
        buffers
            .chain(own.iter().copied())
            .chain(scheduling.map(Self::Knob))
            .chain([Self::Blocks, Self::Trace])
            .collect()
    }

    pub fn for_parameter(parameter: &Parameter, workload: Workload) -> Result<Self> {
        let Parameter { name, c_type, place } = parameter;
        let offered = Self::offered(workload);
        let Some(&argument) = offered.iter().find(|argument| argument.name() == *name) else {
            let names = text::list(offered.iter().map(|argument| argument.name()));
            bail!("{place}: parameters are passed by name, and `{name}` is not one of: {names}");
        };
        let wanted = argument.c_type();
        ensure!(*c_type == wanted, "{place}: `{name}` must have type `{wanted}`, not `{c_type}`");
        Ok(argument)
    }

    pub fn name(self) -> String {
        match self {
            Self::Buffer(buffer) => buffer.to_string(),
            Self::Knob(knob) => knob.to_string(),
            Self::Blocks => "blocks".into(),
            Self::Repeat(name) => name.into(),
            Self::Tiles => "tiles".into(),
            Self::Trace => "trace".into(),
        }
    }

    pub fn c_type(self) -> String {
        match self {
            Self::Buffer(buffer) => format!("{}*", buffer.element()),
            Self::Knob(Knob::N) => "size_t".into(),
            Self::Knob(_) | Self::Blocks | Self::Repeat(_) => "unsigned".into(),
            Self::Tiles => "Tiles".into(),
            Self::Trace => "Trace".into(),
        }
    }
}
