//! The manifest's words for how the host issues a call. Any sensible mix of them works.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator};

use crate::data::argument::Argument;
use crate::knob::Knob;
use crate::text;
use crate::workload::Outline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Way {
    /// One after another in a stream, as all are unless another word says otherwise.
    InOrder,
    /// `out` and `next_out` change places after every call.
    Alternating,
    /// The CPU combines `partials`.
    CpuFinish,
    /// `partials` are the result; they are combined only to check them.
    PerBlock,
    /// `partials` is allocated and freed in every call.
    Allocating,
    Cooperative,
    /// In clusters of the `cluster` knob's size.
    Clustered,
    DependentLaunch,
    LaunchPerRound,
    /// The host reads `offsets` back, then repeats the second launch per long row.
    HostSized,
    Graph,
    /// After the first launch, the host repeats the others until the residual that it reads is small.
    HostDecides,
    /// The same, but a graph's WHILE node repeats them until a kernel clears `again`.
    GraphWhile,
    /// Linked with the device runtime, so that kernels may launch kernels.
    DeviceLaunch,
    /// As `DeviceLaunch`, but the runtime is left out of the link.
    Unlinked,
}

const CLASHES: [(&[Way], &str); 9] = [
    (&[Way::Cooperative, Way::Clustered, Way::DependentLaunch], "a launch is of one kind"),
    (
        &[Way::Cooperative, Way::DeviceLaunch, Way::Unlinked],
        "a cooperative grid cannot launch others, and a kernel is linked one way",
    ),
    (&[Way::CpuFinish, Way::PerBlock, Way::Alternating], "a result is left in one place"),
    (&[Way::PerBlock, Way::Allocating], "the results would be freed"),
    (&[Way::Graph, Way::Alternating], "a graph replays the addresses that it recorded"),
    (&[Way::Graph, Way::Allocating], "a graph replays the addresses that it recorded"),
    (&[Way::Graph, Way::HostSized], "a graph cannot wait for the host"),
    (&[Way::Graph, Way::HostDecides, Way::GraphWhile, Way::LaunchPerRound], "rounds are repeated in one way"),
    (&[Way::GraphWhile, Way::DeviceLaunch], "the kernels in a WHILE node cannot launch others"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Recipe(Vec<Way>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a recipe, or a list of them")]
enum Written {
    One(String),
    Mix(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linking {
    /// A whole program: the compiler's cubin is ready to load.
    None,
    WithRuntime,
    WithoutRuntime,
}

impl Way {
    fn suits(self, workload: &Outline) -> bool {
        match self {
            Self::Alternating => workload.buffer("next_out").is_some(),
            Self::CpuFinish | Self::PerBlock | Self::Allocating => workload.single_result.is_some(),
            Self::LaunchPerRound => workload.values.contains(&Argument::Counter("round")),
            Self::HostDecides | Self::GraphWhile => workload.settles_below.is_some(),
            Self::HostSized => workload.values.contains(&Argument::Counter("row")),
            Self::InOrder
            | Self::Cooperative
            | Self::Clustered
            | Self::DependentLaunch
            | Self::Graph
            | Self::DeviceLaunch
            | Self::Unlinked => true,
        }
    }
}

impl Recipe {
    pub fn has(&self, way: Way) -> bool {
        self.0.contains(&way)
    }

    pub fn set(&mut self, way: Way, wanted: bool) {
        self.0.retain(|&other| other != way);
        self.0.extend(wanted.then_some(way));
    }

    pub fn linking(&self) -> Linking {
        match (self.has(Way::DeviceLaunch), self.has(Way::Unlinked)) {
            (true, _) => Linking::WithRuntime,
            (_, true) => Linking::WithoutRuntime,
            (false, false) => Linking::None,
        }
    }

    /// The host works between or after launches, so only wall time applies.
    pub fn has_host_step(&self) -> bool {
        [Way::CpuFinish, Way::Allocating, Way::HostSized, Way::HostDecides]
            .into_iter()
            .any(|way| self.has(way))
    }

    /// The first launch starts a job, and the others are a round of it.
    pub fn repeats_until_settled(&self) -> bool {
        self.has(Way::HostDecides) || self.has(Way::GraphWhile)
    }

    pub fn keeps_a_graph(&self) -> bool {
        self.has(Way::Graph) || self.has(Way::GraphWhile)
    }

    pub fn knobs(&self) -> impl Iterator<Item = Knob> {
        let knobs = [
            (Way::Cooperative, Knob::Extra),
            (Way::Clustered, Knob::Cluster),
            (Way::HostSized, Knob::Threshold),
        ];
        knobs.into_iter().filter(|&(way, _)| self.has(way)).map(|(_, knob)| knob)
    }

    pub fn check(&self, workload: &Outline) -> Result<()> {
        for way in &self.0 {
            ensure!(way.suits(workload), "recipe `{way}` does not suit workload `{}`", workload.name);
        }
        for (ways, why) in CLASHES {
            let mixed: Vec<_> = ways.iter().filter(|&&way| self.has(way)).collect();
            ensure!(mixed.len() < 2, "recipes {} do not mix: {why}", text::list(mixed));
        }
        Ok(())
    }
}

impl TryFrom<Written> for Recipe {
    type Error = anyhow::Error;
    fn try_from(written: Written) -> Result<Self> {
        let words = match written {
            Written::One(word) => vec![word],
            Written::Mix(words) => words,
        };
        let way = |word: &String| {
            Way::iter()
                .find(|way| way.to_string() == *word)
                .ok_or_else(|| text::unknown("recipe", word, Way::iter()))
        };
        words.iter().map(way).collect::<Result<_>>().map(Self)
    }
}

impl From<Recipe> for Written {
    fn from(recipe: Recipe) -> Self {
        Self::Mix(recipe.0.iter().map(Way::to_string).collect())
    }
}
