//! The rules that size a grid. They exist only here, as formulas.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator};

use super::job::Job;
use super::recipe::Way;
use crate::code::constant::cuda_constant;
use crate::data::size::{Size, size};
use crate::knob::{AUTO, Knob};
use crate::text;
use crate::workload::Item;

const LONG_ROW_BLOCK: u64 = cuda_constant!("include/rows/long_rows.cuh", "PER_BLOCK");
const ROW_COST: u64 = cuda_constant!("include/rows/merge_path.cuh", "ROW_COST");

#[derive(Clone, Debug, PartialEq, Display, EnumIter, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(try_from = "Written", into = "Written")]
pub enum Grid {
    One,
    Sixteen,
    ThreadPerItem,
    WarpPerItem,
    BlockPerItem,
    /// As many blocks as the card holds at once.
    Resident,
    /// As many as keep wide loads busy.
    Streaming,
    /// As many as give each warp a worthwhile stretch of `merge_path.cuh`.
    MergePath,
    /// The `waves` knob times `Resident`.
    Waves,
    /// The same as the launch after it.
    AsNext,
    /// Sized by the host from one row's length.
    LongRow,
    #[strum(disabled)]
    Formula(Size),
    /// So many blocks across, and so many down.
    #[strum(disabled)]
    Plane(Size, Size),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a grid's name, a formula in quotes, or two formulas in a list")]
enum Written {
    Line(String),
    Plane(Size, Size),
}

/// One step towards a size. Its formula may use the knobs, earlier rules and sizes, and the card's
/// `sms` and `threads_per_sm`, and `per_sm` for the blocks of the kernel that fit on an SM.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: &'static str,
    pub formula: Size,
    pub why: &'static str,
}

fn rule(name: &'static str, formula: impl AsRef<str>, why: &'static str) -> Rule {
    Rule { name, formula: size(formula), why }
}

/// The name of the size of launch `index`'s grid.
pub fn name(index: usize) -> String {
    if index == 0 { "blocks".into() } else { format!("blocks_{}", index + 1) }
}

/// An automatic piece gives each warp that the card holds about two tasks.
pub fn piece_rules() -> Vec<Rule> {
    vec![
        rule(
            "warps",
            "sms * threads_per_sm / 64",
            "These kernels' registers let them fill half of the thread slots.",
        ),
        rule("piece", "clamp(bit_ceil(n / warps), 512, 8192)", ""),
    ]
}

/// The last rule gives the number of blocks.
pub fn rules(job: &Job, index: usize) -> Vec<Rule> {
    let (launch, workload) = (&job.variant.launches[index], &job.variant.workload);
    let (items, threads) = (workload.items.operand(), launch.threads());
    let blocks = |formula: String| vec![rule("blocks", formula, "")];
    let enough_for = |count: &str| format!("({count} + {threads} - 1) / {threads}");
    let mut rules = match &launch.grid {
        Grid::One => blocks("1".into()),
        Grid::Sixteen => blocks("16".into()),
        Grid::AsNext => blocks(name(index + 1)),
        Grid::LongRow => blocks(format!("(length + {}) / {LONG_ROW_BLOCK}", LONG_ROW_BLOCK - 1)),
        Grid::Waves => vec![room(), rule("blocks", "waves * room", "")],
        Grid::ThreadPerItem => at_least_one(enough_for(&items)),
        Grid::WarpPerItem => at_least_one(enough_for(&format!("32 * {items}"))),
        Grid::BlockPerItem => at_least_one(workload.items.to_string()),
        Grid::Formula(formula) => at_least_one(formula.with("threads", &threads).to_string()),
        Grid::Plane(across, down) => blocks(format!("max({across}, 1) * max({down}, 1)")),
        Grid::MergePath => {
            // One kernel for every round searches only once, so shorter stretches pay.
            let (least, why) = match job.variant.recipe.has(Way::Cooperative) {
                true => (2, "At least 2 steps for each thread."),
                false => (16, "At least 16 steps for each thread."),
            };
            let steps = rule("steps", format!("n + {ROW_COST} * {items}"), "");
            within_room(job, vec![steps, rule("wanted", enough_for(&format!("steps / {least}")), why)])
        }
        Grid::Streaming if job.params.given(Knob::Piece).is_some() => within_room(
            job,
            vec![
                rule("tasks", "2 * ((n + piece - 1) / piece) + rows / 128", ""),
                rule("wanted", enough_for("32 * tasks"), "A warp for each task."),
            ],
        ),
        Grid::Streaming if workload.streamed.is_some() => within_room(job, streaming(job, &threads)),
        Grid::Resident | Grid::Streaming if workload.item == Item::Element => {
            within_room(job, vec![rule("wanted", enough_for(&items), "")])
        }
        Grid::Resident | Grid::Streaming => within_room(job, Vec::new()),
    };
    if job.params.get(Knob::Extra) > 0
        && matches!(launch.grid, Grid::Waves | Grid::Resident | Grid::Streaming | Grid::MergePath)
    {
        rules.push(rule("blocks", "blocks + extra", ""));
    }
    if job.params.get(Knob::Cluster) > 1 {
        rules.push(rule(
            "blocks",
            "(blocks + cluster - 1) / cluster * cluster",
            "A grid is made of whole clusters.",
        ));
    }
    rules
}

fn room() -> Rule {
    rule("room", "per_sm * sms", "")
}

fn at_least_one(formula: String) -> Vec<Rule> {
    let covering = rule("blocks", formula, "");
    let may_be_empty = covering.formula.constant().is_none_or(|blocks| blocks == 0);
    [covering]
        .into_iter()
        .chain(may_be_empty.then(|| rule("blocks", "max(blocks, 1)", "A grid cannot be empty.")))
        .collect()
}

/// The blocks that `wanting` asks for, or else all that fit, but no more than fit.
fn within_room(job: &Job, wanting: Vec<Rule>) -> Vec<Rule> {
    let blocks = if wanting.is_empty() { "room" } else { "clamp(wanted, 1, room)" };
    let cap = (job.params.get(Knob::Maxblocks) != AUTO).then(|| rule("blocks", "min(blocks, maxblocks)", ""));
    [room()].into_iter().chain(wanting).chain([rule("blocks", blocks, "")]).chain(cap).collect()
}

fn streaming(job: &Job, threads: &Size) -> Vec<Rule> {
    let bytes = job.variant.workload.streamed.as_ref().expect("only a streamed workload gets here");
    let mut rules = vec![
        rule("bytes", bytes.to_string(), ""),
        rule(
            "loads",
            format!("(bytes + 16 * {threads} - 1) / (16 * {threads})"),
            "Blocks, if each thread made one load of 16 bytes.",
        ),
        rule(
            "wanted",
            "loads > 4 ? min(loads, sms) : 1",
            "One block if that is enough; otherwise every SM first,",
        ),
        rule("wanted", "max(wanted, (loads + 3) / 4)", "and then four loads for each thread."),
    ];
    if job.variant.workload.single_result.is_some() && !job.variant.recipe.has(Way::Cooperative) {
        let formula = format!("room * clamp(bytes / (512 * {threads} * room), 1, 8)");
        rules.push(rule("room", formula, "On a huge array, more waves even out the SMs' speeds."));
    }
    rules
}

impl Grid {
    /// From a name or a formula.
    pub fn named(line: &str) -> Result<Self> {
        Written::Line(line.into()).try_into()
    }
}

impl TryFrom<Written> for Grid {
    type Error = anyhow::Error;
    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::Plane(across, down) => Ok(Self::Plane(across, down)),
            Written::Line(line) => match Self::iter().find(|grid| grid.to_string() == line) {
                Some(grid) => Ok(grid),
                None if line.len() > 1
                    && line.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
                    && Knob::named(&line).is_err() =>
                {
                    Err(text::unknown("grid", &line, Self::iter()))
                }
                None => Size::try_from(line).map(Self::Formula).map_err(anyhow::Error::msg),
            },
        }
    }
}

impl From<Grid> for Written {
    fn from(grid: Grid) -> Self {
        match grid {
            Grid::Plane(across, down) => Self::Plane(across, down),
            Grid::Formula(formula) => Self::Line(formula.into()),
            named => Self::Line(named.to_string()),
        }
    }
}
