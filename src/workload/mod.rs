//! What is computed. Each workload is one file; adding one means adding it to `BUILT_IN`.

pub mod declared;
mod histogram;
mod increment;
mod mandelbrot;
mod pagerank;
pub mod reduce;
mod rounds;
pub mod rows;
mod spin;
mod tiles;
pub mod trial;

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::declared::Declared;
use self::trial::{Card, Judge};
use crate::data::argument::Argument;
use crate::data::buffer::{Buffer, Role};
use crate::data::size::{Size, size};
use crate::graph::Graph;
use crate::knob::Knob;
use crate::knob::params::{Params, setting};
use crate::outcome::failure::Outcome;
use crate::text;

static BUILT_IN: LazyLock<Vec<AnyWorkload>> = LazyLock::new(|| {
    vec![
        AnyWorkload::new(spin::Spin),
        AnyWorkload::new(reduce::Reduce),
        AnyWorkload::new(rounds::Rounds),
        AnyWorkload::new(increment::Increment),
        AnyWorkload::new(rows::Rows),
        AnyWorkload::new(mandelbrot::Mandelbrot),
        AnyWorkload::new(tiles::Tiles),
        AnyWorkload::new(histogram::Histogram),
        AnyWorkload::new(pagerank::PageRank),
    ]
});

/// Either side of a warp and of a block, a prime, and the usual size.
const AWKWARD_LENGTHS: &str = "0 1 31 32 33 256 1023 1024 1025 1,000,003 2^20 2^25";

pub trait Workload: Send + Sync {
    fn outline(&self) -> Outline;

    /// Fills the inputs, and returns what knows their answer. `graph` is the user's, if it takes one.
    fn prepare(&self, params: &Params, graph: Option<&Graph>, card: &mut dyn Card)
    -> Outcome<Box<dyn Judge>>;

    /// Its part of an exported program. `takes` says whether a kernel takes a buffer.
    fn example(&self, params: &Params, takes: &dyn Fn(&str) -> bool) -> Example;

    /// The lengths of the rows that are longer than `threshold`.
    fn long_rows(&self, _: &Params, _: Option<&Graph>) -> Vec<u64> {
        Vec::new()
    }

    /// The most grids that its kernels could launch, and the arithmetic behind that.
    fn most_children(&self, _: &Params, _: Option<&Graph>) -> Option<(u64, String)> {
        None
    }

    fn declaration(&self) -> Option<&Declared> {
        None
    }
}

/// All that can be said of a workload as data.
pub struct Outline {
    pub name: String,
    pub knobs: Vec<Knob>,
    /// Where its knobs start, if not at their own defaults.
    pub defaults: Params,
    pub buffers: Vec<Buffer>,
    /// What else its kernels may take.
    pub values: Vec<Argument>,
    /// How many things a grid is spread over.
    pub items: Size,
    pub item: Item,
    /// What to follow through a watched call, to tell which block did what.
    pub shared_out: Option<Items>,
    /// The bytes that any solution must read, where bandwidth is the point.
    pub streamed: Option<Size>,
    /// The output, if that is one value which the CPU waits for.
    pub single_result: Option<&'static str>,
    pub draws: bool,
    /// Its rounds end with the first whose entry in the buffer `residuals` is below this.
    pub settles_below: Option<f32>,
    /// Set if it can take a graph of the user's in the place of its generated data.
    pub graph: Option<GraphKnobs>,
    /// A setting small enough to follow thread by thread.
    pub tiny: Params,
    /// The settings at which mistakes tend to show, smallest first.
    pub awkward: Vec<Params>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    /// Small and alike: a thread's work.
    Element,
    /// Large or uneven enough to be worth scheduling.
    Task,
    /// Whatever blocks there are.
    Block,
}

/// Things that blocks share out. A block works on one when it reads its entry of `buffer`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Items {
    pub noun: &'static str,
    pub buffer: &'static str,
    /// For items that take a whole block each, the buffer in which it marks one as done.
    pub finished: Option<&'static str>,
    /// For items in rows, the buffers that say where each row starts.
    pub offsets: &'static [&'static str],
}

/// The knobs that a graph's file decides.
#[derive(Clone, Copy, Debug)]
pub struct GraphKnobs {
    pub vertices: Knob,
    pub edges: Knob,
    /// Those that only shape generated data.
    pub unused: &'static [Knob],
}

/// C++ for `main`, in which `h_NAME` is the host's copy of each buffer.
#[derive(Default)]
pub struct Example {
    /// Functions that the other parts call.
    pub helpers: String,
    /// Statements that fill the inputs. `rng` is a seeded `std::mt19937_64`.
    pub fill: String,
    /// Statements that clear `right` unless the outputs are as they should be.
    pub check: String,
    /// The same job as a library call: its header, and a function `with_cub`.
    pub library: Option<(&'static str, String)>,
}

impl Outline {
    fn new(name: &str, item: Item, items: impl AsRef<str>) -> Self {
        Self {
            name: name.into(),
            knobs: Vec::new(),
            defaults: Params::default(),
            buffers: Vec::new(),
            values: Vec::new(),
            items: size(items),
            item,
            shared_out: None,
            streamed: None,
            single_result: None,
            draws: false,
            settles_below: None,
            graph: None,
            tiny: Params::default(),
            awkward: vec![Params::default()],
        }
    }

    /// Everything that a kernel's parameter can be bound to.
    pub fn offers(&self) -> Vec<Argument> {
        let own = self.buffers.iter().filter(|buffer| buffer.role != Role::Probe).cloned();
        let buffers = own.chain(Buffer::common_scratch()).map(Argument::Buffer);
        buffers.chain(self.values.iter().cloned()).chain([Argument::Blocks, Argument::Trace]).collect()
    }

    pub fn buffer(&self, name: &str) -> Option<Buffer> {
        self.buffers.iter().cloned().chain(Buffer::common_scratch()).find(|buffer| buffer.name == name)
    }

    /// Whether a graph's file would leave no choice in this knob.
    pub fn leaves_to_graph(&self, knob: Knob) -> bool {
        self.graph.is_some_and(|of| knob == of.vertices || knob == of.edges || of.unused.contains(&knob))
    }

    pub fn has_rows(&self) -> bool {
        self.shared_out.is_some_and(|items| !items.offsets.is_empty())
    }

    /// The knob that time grows in proportion to.
    pub fn size_knob(&self) -> Option<Knob> {
        [Knob::N, Knob::Tiles].into_iter().find(|knob| self.knobs.contains(knob))
    }
}

/// A workload that lessons, messages and recordings can hold.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct AnyWorkload(Arc<(Outline, Box<dyn Workload>)>);

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Written {
    BuiltIn(String),
    Declared(Declared),
}

impl AnyWorkload {
    pub fn new(workload: impl Workload + 'static) -> Self {
        Self(Arc::new((workload.outline(), Box::new(workload))))
    }

    /// One of `declared`, or else a built-in one.
    pub fn named(name: &str, declared: &[Self]) -> Result<Self> {
        let mut all = declared.iter().chain(&*BUILT_IN);
        let names = all.clone().map(|workload| &workload.name);
        all.find(|workload| workload.name == name)
            .cloned()
            .ok_or_else(|| text::unknown("workload", name, names))
    }

    pub fn logic(&self) -> &dyn Workload {
        &*self.0.1
    }
}

impl Deref for AnyWorkload {
    type Target = Outline;
    fn deref(&self) -> &Outline {
        &self.0.0
    }
}

impl PartialEq for AnyWorkload {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.logic().declaration() == other.logic().declaration()
    }
}

impl std::fmt::Debug for AnyWorkload {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl From<AnyWorkload> for Written {
    fn from(workload: AnyWorkload) -> Self {
        workload
            .logic()
            .declaration()
            .cloned()
            .map_or_else(|| Self::BuiltIn(workload.name.clone()), Self::Declared)
    }
}

impl TryFrom<Written> for AnyWorkload {
    type Error = anyhow::Error;
    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::BuiltIn(name) => Self::named(&name, &[]),
            Written::Declared(declared) => declared.checked(),
        }
    }
}
