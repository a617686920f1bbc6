//! Everything needed to compile and run one variant at one setting.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::code::source::Source;
use crate::knob::Knob;
use crate::knob::params::{Dtype, Op, Params};
use crate::launch::argument::Argument;
use crate::launch::variant::{Recipe, Variant, Workload};
use crate::outcome::failure::{Cause, Outcome};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub lesson: String,
    pub variant: Arc<Variant>,
    /// A value for each of the variant's knobs, and for no other.
    pub params: Params,
    pub source: Arc<Source>,
    /// The source is the learner's own copy.
    pub edited: bool,
}

/// Names a setting, whatever its code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Setting {
    pub lesson: String,
    pub variant: String,
    pub params: Params,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linking {
    /// A whole program: the compiler's cubin is ready to load.
    None,
    WithRuntime,
    WithoutRuntime,
}

/// One compilation. These are all the compile-time choices there are.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub source: Arc<Source>,
    pub dtype: Dtype,
    pub op: Op,
    pub linking: Linking,
}

impl Job {
    pub fn setting(&self) -> Setting {
        Setting {
            lesson: self.lesson.clone(),
            variant: self.variant.name.clone(),
            params: self.params.clone(),
        }
    }

    #[must_use]
    pub fn with(&self, knob: Knob, value: u64) -> Self {
        Self { params: self.params.with(knob, value), ..self.clone() }
    }

    /// With the learner's version of the kernel, if there is one.
    #[must_use]
    pub fn with_copy(&self, copy: Option<Arc<Source>>) -> Self {
        copy.map_or_else(|| self.clone(), |source| Self { source, edited: true, ..self.clone() })
    }

    /// Jobs with the same key have the same input and answer.
    pub fn input_key(&self) -> (Workload, Params) {
        let workload = self.variant.workload;
        let decisive = |(knob, _): &(Knob, u64)| {
            workload.knobs().contains(knob) && !matches!(knob, Knob::Cache | Knob::Prologue)
        };
        (workload, self.params.iter().filter(decisive).collect())
    }

    pub fn unit(&self) -> Unit {
        let linking = match self.variant.recipe {
            Recipe::DeviceLaunch => Linking::WithRuntime,
            Recipe::Unlinked => Linking::WithoutRuntime,
            _ => Linking::None,
        };
        Unit { source: self.source.clone(), dtype: self.params.dtype(), op: self.params.op(), linking }
    }

    /// The arguments of each launch, checked against the kernel's signature.
    pub fn arguments(&self) -> Outcome<Vec<Vec<Argument>>> {
        let of_launches =
            self.variant.launches.iter().map(|launch| self.variant.arguments(launch, &self.source));
        of_launches
            .collect::<anyhow::Result<_>>()
            .map_err(|error| Cause::Source.because(format!("{error:#}")))
    }

    /// Changes when the code or its launching does, which makes a recording stale.
    pub fn code_hash(&self) -> String {
        let Variant { workload, recipe, launches, clear, .. } = &*self.variant;
        let mut hasher = blake3::Hasher::new();
        self.source.hash_code(&mut hasher);
        hasher.update(serde_json::json!([workload, recipe, launches, clear]).to_string().as_bytes());
        hasher.finalize().to_hex()[..16].into()
    }
}

impl Setting {
    pub fn describe(&self) -> String {
        format!("{} {} {}", self.lesson, self.variant, self.params.describe())
    }
}

impl Unit {
    /// Compiler options other than the target and include folders.
    pub fn options(&self) -> Vec<String> {
        let mut options = vec![
            "-std=c++17".into(),
            format!("-DELEMENT={}", self.dtype.c_name()),
            format!("-DOP={}", self.op),
        ];
        options.extend((self.linking != Linking::None).then(|| "-rdc=true".into()));
        options
    }

    /// Identifies the compilation, apart from target and compiler.
    pub fn key(&self) -> String {
        let everything = serde_json::json!([self.source, self.options(), self.linking]);
        blake3::hash(everything.to_string().as_bytes()).to_hex()[..32].into()
    }
}
