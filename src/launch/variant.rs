//! One way of doing a lesson's job: a kernel file and how to launch it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::binding::Binding;
use super::grid::Grid;
use super::recipe::{Recipe, Way};
use crate::code::lexer::mentions;
use crate::code::source::Source;
use crate::data::argument::Argument;
use crate::data::buffer::Role;
use crate::data::size::{Size, size};
use crate::knob::Knob;
use crate::knob::params::Params;
use crate::outcome::failure::{Cause, Outcome};
use crate::text;
use crate::workload::AnyWorkload;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    pub about: String,
    pub workload: AnyWorkload,
    pub recipe: Recipe,
    pub launches: Vec<Launch>,
    /// Buffers reset before each call, inside the timing.
    pub clear: Vec<String>,
    pub defaults: Params,
    pub flaw: Option<Flaw>,
    /// The oldest card that can run it, as in `sm_90`.
    pub needs: u32,
    /// Its time is estimated from a pilot before any large launch.
    pub slow: bool,
    /// What each launch passes to its kernel, or why the code does not fit the launches.
    pub bindings: Result<Vec<Binding>, String>,
    /// Knobs that its code allows only one value of.
    pub fixed: Vec<Fixed>,
    /// It calls `steal.cuh`, which works in one of two ways according to the card.
    pub steals: bool,
    /// The kernel that it is judged against, for a declared workload.
    pub reference: Option<(Arc<Variant>, Arc<Source>)>,
    /// The lesson and variant that it was borrowed from.
    pub lender: Option<(String, String)>,
    /// It comes with the course, and `check` has held it to its verdict.
    pub built_in: bool,
    /// A file of one's own may assume its block size, so it is judged only at that one.
    pub is_own_file: bool,
    /// What was read from code that is not ours about how to launch it, in sentences.
    pub understood: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixed {
    pub knob: Knob,
    pub value: u64,
    pub why: String,
}

/// What every card gives a block without being asked for more.
const MOST_DYNAMIC_SHARED: u64 = 48 * 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub kernel: String,
    pub grid: Grid,
    /// A block size that the `threads` knob does not change.
    pub threads: Option<Threads>,
    pub shared: Option<Shared>,
    /// What to pass for parameters that names and types do not settle.
    #[serde(default)]
    pub bind: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number of threads, or [across, down]")]
pub enum Threads {
    Line(u32),
    Plane(u32, u32),
}

/// Dynamic shared memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "per-thread, twice-per-thread, per-warp, knob or a formula")]
pub enum Shared {
    PerThread,
    TwicePerThread,
    PerWarp,
    Knob,
    /// In bytes.
    #[serde(untagged)]
    Formula(Size),
}

/// A known reason for a variant to fail validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    Race,
    /// So many additions in a row that f32 rounding may drift.
    LongChain,
    ZeroPadding,
    Exercise,
}

impl Flaw {
    pub fn is_a_bug(self) -> bool {
        self != Self::LongChain
    }
}

impl Launch {
    pub fn of(kernel: &str, grid: Grid) -> Self {
        Self { kernel: kernel.into(), grid, threads: None, shared: None, bind: BTreeMap::new() }
    }

    pub fn threads(&self) -> Size {
        size(match self.threads {
            None => "threads".into(),
            Some(Threads::Line(count)) => count.to_string(),
            Some(Threads::Plane(across, down)) => (u64::from(across) * u64::from(down)).to_string(),
        })
    }

    pub fn shared_bytes(&self) -> Size {
        size(match &self.shared {
            None => "0".into(),
            Some(Shared::PerThread) => format!("{} * sizeof(T)", self.threads()),
            Some(Shared::TwicePerThread) => format!("2 * {} * sizeof(T)", self.threads()),
            Some(Shared::PerWarp) => format!("({} + 31) / 32 * sizeof(T)", self.threads()),
            Some(Shared::Knob) => "shared * 1024".into(),
            Some(Shared::Formula(formula)) => formula.with("threads", &self.threads()).to_string(),
        })
    }

    pub fn threads_at(&self, params: &Params) -> u32 {
        self.threads().at(params).expect("a launch's knobs are its variant's") as u32
    }

    /// Threads and bytes of dynamic shared memory per block.
    pub fn block(&self, params: &Params) -> Outcome<(u32, u32)> {
        let formula = self.shared_bytes();
        match formula.at(params) {
            Some(bytes @ ..=MOST_DYNAMIC_SHARED) => Ok((self.threads_at(params), bytes as u32)),
            _ => Err(Cause::Refused.because(format!(
                "the shared memory of {}, `{formula}`, must come to 0 to {} bytes",
                self.kernel,
                text::quantity::commas(MOST_DYNAMIC_SHARED)
            ))),
        }
    }

    fn formulas(&self) -> Vec<&Size> {
        match &self.grid {
            Grid::Formula(formula) => vec![formula],
            Grid::Plane(across, down) => vec![across, down],
            _ => Vec::new(),
        }
    }
}

impl Variant {
    /// With no flaw, and nothing bound yet.
    pub fn new(name: &str, workload: AnyWorkload, launches: Vec<Launch>) -> Self {
        Self {
            name: name.into(),
            about: String::new(),
            workload,
            recipe: Recipe::default(),
            launches,
            clear: Vec::new(),
            defaults: Params::default(),
            flaw: None,
            needs: 0,
            slow: false,
            bindings: Ok(Vec::new()),
            fixed: Vec::new(),
            steals: false,
            reference: None,
            lender: None,
            built_in: false,
            is_own_file: false,
            understood: Vec::new(),
        }
    }

    /// Works out what to pass to each kernel, and which knobs the code leaves no choice in.
    pub fn bind(&mut self, source: &Source) -> Result<()> {
        let bind = |launch| Binding::new(launch, source, &self.workload);
        let bindings = self.launches.iter().map(bind).collect::<Result<Vec<_>>>()?;
        let typed = bindings.iter().find_map(|binding| binding.dtype).map(|dtype| Fixed {
            knob: Knob::Dtype,
            value: dtype as u64,
            why: format!("{} takes `{}*`", source.main.name, dtype.c_name()),
        });
        let knows_operators = source.files().any(|file| mentions(&file.text, "OP"));
        let summing = (!knows_operators).then(|| Fixed {
            knob: Knob::Op,
            value: 0,
            why: format!("{} only adds", source.main.name),
        });
        // A reason already given for `op` may name the variant to use instead.
        self.fixed.retain(|fixed| fixed.knob == Knob::Op && !knows_operators);
        let summing = summing.filter(|_| self.fixed.is_empty());
        self.fixed.extend(
            typed.into_iter().chain(summing).filter(|fixed| self.workload.knobs.contains(&fixed.knob)),
        );
        self.steals = mentions(&source.main.text, "for_each_block");
        self.bindings = Ok(bindings);
        Ok(())
    }

    /// What its kernels take, with any structs taken apart.
    pub fn arguments(&self) -> Vec<Argument> {
        let all = self.bindings.iter().flatten().flat_map(|binding| binding.arguments(&self.workload));
        all.flat_map(|argument| argument.parts().to_vec()).collect()
    }

    pub fn takes(&self, name: &str) -> bool {
        self.arguments().iter().any(|argument| argument.name() == name)
    }

    pub fn knobs(&self) -> BTreeSet<Knob> {
        let mut knobs: BTreeSet<Knob> =
            self.workload.knobs.iter().copied().chain(self.recipe.knobs()).chain([Knob::Sms]).collect();
        for launch in &self.launches {
            knobs.extend(launch.threads.is_none().then_some(Knob::Threads));
            knobs.extend((launch.shared == Some(Shared::Knob)).then_some(Knob::Shared));
            knobs.extend(
                matches!(launch.grid, Grid::Resident | Grid::Streaming | Grid::MergePath)
                    .then_some(Knob::Maxblocks),
            );
            knobs.extend([Knob::Waves, Knob::Extra].into_iter().filter(|_| launch.grid == Grid::Waves));
        }
        knobs.extend(
            self.arguments()
                .iter()
                .filter_map(|argument| if let Argument::Knob(knob) = argument { Some(*knob) } else { None }),
        );
        knobs
    }

    /// A value for each of its knobs: from `settings`, or else the nearest default.
    pub fn params(&self, knobs: &BTreeSet<Knob>, settings: &Params) -> Params {
        let fixed = self.fixed.iter().map(|fixed| (fixed.knob, fixed.value)).collect();
        let settings = self.workload.defaults.merged(&self.defaults).merged(&fixed).merged(settings);
        knobs.iter().map(|&knob| (knob, settings.get(knob))).collect()
    }

    /// Without these, there is no telling what it would launch.
    pub fn check_launches(&self) -> Result<()> {
        ensure!((1..=8).contains(&self.launches.len()), "`launches` needs 1 to 8 entries");
        ensure!(
            self.launches.last().is_some_and(|last| last.grid != Grid::AsNext),
            "the last grid cannot be `as-next`"
        );
        let long_rows: Vec<_> = self.launches.iter().map(|launch| launch.grid == Grid::LongRow).collect();
        ensure!(
            if self.recipe.has(Way::HostSized) {
                long_rows == [false, true]
            } else {
                !long_rows.contains(&true)
            },
            "recipe `host-sized` takes two launches, and only its second has grid `long-row`"
        );
        ensure!(
            !self.recipe.repeats_until_settled() || self.launches.len() > 1,
            "this recipe takes a launch that starts, and then those of a round"
        );
        for launch in &self.launches {
            ensure!(
                launch.threads().constant().is_none_or(|threads| (1..=1024).contains(&threads)),
                "`threads` must be 1 to 1,024"
            );
            let mut known: Vec<String> = self
                .workload
                .knobs
                .iter()
                .filter(|knob| knob.number(1).is_some())
                .map(Knob::to_string)
                .collect();
            known.extend((!matches!(launch.grid, Grid::Plane(..))).then(|| "threads".into()));
            let mut names = launch.formulas().into_iter().flat_map(Size::names);
            if let Some(name) = names.find(|name| !known.iter().any(|known| known == name)) {
                return Err(text::unknown("name in a grid's formula", name, known));
            }
            if let Some(Shared::Formula(formula)) = &launch.shared {
                known.extend(["threads", "T"].map(String::from));
                ensure!(
                    formula.names().all(|name| known.iter().any(|known| known == name)),
                    "`shared` is `{formula}`, which is not per-thread, twice-per-thread, per-warp, knob or a formula of this workload's knobs"
                );
            }
        }
        Ok(())
    }

    /// Without these it can be read, but not run.
    pub fn check_workable(&self) -> Result<()> {
        self.recipe.check(&self.workload)?;
        for name in &self.clear {
            let buffer = self.workload.buffer(name).with_context(|| {
                format!("`clear` names `{name}`, which workload `{}` lacks", self.workload.name)
            })?;
            ensure!(
                buffer.given().is_none() || buffer.role == Role::Updated,
                "`clear` would wipe the input `{name}`"
            );
        }
        let needed = [
            (Way::Alternating, "next_out"),
            (Way::CpuFinish, "partials"),
            (Way::PerBlock, "partials"),
            (Way::Allocating, "partials"),
            (Way::GraphWhile, "again"),
        ];
        for (way, buffer) in needed {
            ensure!(
                !self.recipe.has(way) || self.takes(buffer),
                "recipe `{way}` needs a kernel that takes `{buffer}`"
            );
        }
        let takers = self.bindings.iter().flatten().map(|binding| binding.arguments(&self.workload));
        let outside = if self.recipe.has(Way::GraphWhile) { 1 } else { usize::MAX };
        ensure!(
            !takers.take(outside).any(|arguments| arguments.contains(&Argument::Condition)),
            "only a kernel that recipe `graph-while` repeats can take `again`"
        );
        Ok(())
    }
}
