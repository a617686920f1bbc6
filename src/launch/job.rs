//! Everything needed to compile and run one variant at one setting.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::binding::Binding;
use super::cpp::HostCode;
use super::recipe::Linking;
use super::variant::Variant;
use crate::code::lexer;
use crate::code::source::Source;
use crate::graph::file::{GraphFile, GraphId};
use crate::knob::params::{Dtype, Op, Params};
use crate::knob::{AUTO, Knob};
use crate::outcome::failure::{Cause, Outcome};
use crate::workload::trial::Card;

/// Enough of each input to notice a change in how it is made.
const SAMPLED: [(Knob, u64); 5] =
    [(Knob::N, 257), (Knob::Rows, 37), (Knob::Vertices, 37), (Knob::Tiles, 101), (Knob::Rounds, 1)];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub lesson: String,
    pub variant: Arc<Variant>,
    /// A value for each of the variant's knobs that a graph leaves in use, and for no other.
    pub params: Params,
    pub source: Arc<Source>,
    /// The source is the learner's own copy.
    pub edited: bool,
    /// The user's graph, in the place of generated data.
    pub graph_file: Option<GraphFile>,
}

/// Names a setting, whatever its code. The whole card goes without saying.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Setting {
    pub lesson: String,
    pub variant: String,
    pub params: Params,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph: Option<GraphId>,
}

/// One compilation. These are all the compile-time choices there are.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub source: Arc<Source>,
    pub dtype: Dtype,
    pub op: Op,
    pub linking: Linking,
    /// Kernels whose symbols the compiler chooses, as C++ names them.
    pub instances: Vec<String>,
    pub logging: Logging,
}

/// Timed calls run code with no logging in it, so each kind of logging is a copy of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Logging {
    None,
    /// The kernel's own `Span`s.
    Spans,
    /// When each block starts and ends, for a kernel with no `Span`.
    Blocks,
    /// All that each thread does to memory.
    Threads,
}

impl Job {
    pub fn setting(&self) -> Setting {
        Setting {
            lesson: self.lesson.clone(),
            variant: self.variant.name.clone(),
            params: self.params.iter().filter(|&setting| setting != (Knob::Sms, AUTO)).collect(),
            graph: self.graph_id().cloned(),
        }
    }

    #[must_use]
    pub fn with(&self, knob: Knob, value: u64) -> Self {
        let job = self.free_for(&Params::default().with(knob, value));
        Self { params: job.params.with(knob, value), ..job }
    }

    /// The same variant at other knobs, as far as it has them.
    #[must_use]
    pub fn at(&self, settings: &Params) -> Self {
        let job = self.free_for(settings);
        Self { params: job.params.merged(&settings.differing_from(&job.params)), ..job }
    }

    /// Jobs with the same key have the same input and answer.
    pub fn input_key(&self) -> (String, Params) {
        let workload = &self.variant.workload;
        let decisive = |(knob, _): &(Knob, u64)| {
            workload.knobs.contains(knob) && !matches!(knob, Knob::Cache | Knob::Prologue)
        };
        let reference = self.variant.reference.as_ref().map(|(_, source)| source);
        let origin = serde_json::json!([workload, reference, self.graph_id()]);
        (origin.to_string(), self.params.iter().filter(decisive).collect())
    }

    pub fn bindings(&self) -> Outcome<&[Binding]> {
        self.variant.bindings.as_deref().map_err(|why| Cause::Source.because(why))
    }

    /// The kernel of each launch, as C++ names it.
    pub fn instances(&self) -> impl Iterator<Item = (&Binding, String)> {
        let bindings = self.variant.bindings.iter().flatten().zip(&self.variant.launches);
        bindings.map(|(binding, launch)| (binding, binding.instance(launch, &self.params)))
    }

    pub fn unit(&self) -> Unit {
        Unit {
            source: self.source.clone(),
            dtype: self.params.dtype(),
            op: self.params.op(),
            linking: self.variant.recipe.linking(),
            instances: self
                .instances()
                .filter(|(binding, _)| !binding.is_extern_c)
                .map(|(_, name)| name)
                .collect(),
            logging: Logging::None,
        }
    }

    /// The copy that draws the timeline.
    pub fn traced_unit(&self) -> Unit {
        self.unit().with(if lexer::mentions(&self.source.main.text, "Span") {
            Logging::Spans
        } else {
            Logging::Blocks
        })
    }

    /// All that a run compiles, with or without its pictures.
    pub fn units(&self, is_drawn: bool) -> Vec<Unit> {
        let traced = (is_drawn && self.variant.recipe.linking() != Linking::WithoutRuntime)
            .then(|| self.traced_unit());
        let others = if self.is_on_trial() { self.other_codes() } else { Vec::new() };
        let watched = (self.is_watched() || (self.is_small() && traced.is_some()))
            .then(|| self.unit().with(Logging::Threads));
        [self.unit()]
            .into_iter()
            .chain(traced)
            .chain(watched)
            .chain(others.iter().map(Self::unit))
            .chain(self.reference().map(|job| job.unit()))
            .collect()
    }

    /// The job whose output this one's must match, for a declared workload.
    pub fn reference(&self) -> Option<Self> {
        let (variant, source) = self.variant.reference.clone()?;
        let params = variant.params(&variant.knobs(), &self.input_key().1);
        Some(Self { lesson: self.lesson.clone(), variant, params, source, edited: false, graph_file: None })
    }

    /// Changes when the kernels, the host code or the data do, which makes a recording stale.
    pub fn code_hash(&self) -> String {
        struct Fingerprint(blake3::Hasher);
        impl Card for Fingerprint {
            fn write_bytes(&mut self, _: &str, _: u64, bytes: &[u8]) -> Outcome<()> {
                self.0.update(bytes);
                Ok(())
            }
            fn progress(&mut self, _: String) -> Outcome<()> {
                Ok(())
            }
        }
        let mut all = Fingerprint(blake3::Hasher::new());
        let host = HostCode::new(self, None).map_or_else(|failure| failure.message, |host| host.text);
        let reference = self.variant.reference.iter().flat_map(|(_, source)| source.files());
        for text in self.source.files().chain(reference).map(|file| &file.text).chain([&host]) {
            // Comments and layout do not count.
            for (_, word) in lexer::code(text).into_iter().filter(|(_, word)| *word != "\\") {
                all.0.update(word.as_bytes()).update(b" ");
            }
        }
        let sample = self
            .at(&SAMPLED.into_iter().map(|(knob, most)| (knob, self.params.get(knob).min(most))).collect());
        drop(self.variant.workload.logic().prepare(&sample.params, sample.graph(), &mut all));
        all.0.finalize().to_hex()[..16].into()
    }
}

impl Setting {
    pub fn describe(&self) -> String {
        let graph = self.graph.as_ref().map_or(String::new(), |graph| format!(" on {}", graph.name));
        format!("{} {} {}{graph}", self.lesson, self.variant, self.params.describe())
    }
}

impl Unit {
    #[must_use]
    pub fn with(&self, logging: Logging) -> Self {
        Self { logging, ..self.clone() }
    }

    /// Compiler options other than the target and include folders.
    pub fn options(&self) -> Vec<String> {
        let mut options = vec![
            "-std=c++17".into(),
            "-lineinfo".into(),
            format!("-DELEMENT={}", self.dtype.c_name()),
            format!("-DOP={}", self.op),
            format!("-DOP_{}", self.op),
            format!("-DELEMENT_{}", self.dtype.c_name().to_uppercase()),
        ];
        options.extend((self.linking != Linking::None).then(|| "-rdc=true".into()));
        options.extend((self.logging == Logging::Spans).then(|| "-DTRACED".into()));
        options
    }

    /// Identifies the compilation, apart from target and compiler.
    pub fn key(&self) -> String {
        let everything =
            serde_json::json!([self.source, self.options(), self.linking, self.instances, self.logging]);
        crate::text::digest(&everything.to_string())
    }
}
