//! Every setting that a learner can turn, with its range and ladder.

pub mod params;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::text;
use crate::text::quantity;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[serde(try_from = "String", into = "String")]
pub enum Knob {
    Waves,
    Extra,
    N,
    Rows,
    Vertices,
    Skew,
    Threshold,
    Rounds,
    Size,
    Depth,
    Tiles,
    Cost,
    Chunk,
    Prologue,
    Work,
    Cluster,
    Stages,
    Order,
    State,
    LeaderThread,
    LeaderBlock,
    Threads,
    Shared,
    Dtype,
    Op,
    Data,
    Maxblocks,
    Piece,
    Cache,
    Seed,
    Sms,
    Iterations,
}

/// The value of a knob that the plan chooses.
pub const AUTO: u64 = 0;
pub const SKEW_UNITS: f64 = 1000.0;

enum Kind {
    /// Any whole number in the range; arrows double it.
    Doubling(u64, u64),
    /// Any whole number in the range; arrows add one.
    Counting(u64, u64),
    /// As `Doubling` from 1, or `auto`.
    Optional(u64),
    PowerOfTwo(u64, u64),
    OptionalPowerOfTwo(u64, u64),
    Warps,
    Exponent,
    Words(&'static [&'static str]),
}

impl Knob {
    #[rustfmt::skip]
    fn spec(self) -> (Kind, u64, &'static str) {
        use Kind::*;
        match self {
            Self::Waves => (Counting(0, 16), 1, "how many times the grid fills the card"),
            Self::Extra => (Doubling(0, 65_536), 0, "blocks added to the grid"),
            Self::N => (Doubling(0, 1 << 36), 1 << 25, "elements in all, or a graph's edges"),
            Self::Rows => (Doubling(1, 1 << 24), 65_536, "rows that share the n elements"),
            Self::Vertices => (Optional(1 << 24), AUTO, "vertices of the graph; auto is one for every 16 edges"),
            Self::Skew => (Exponent, 1000, "the k-th longest row is in proportion to k^-skew"),
            Self::Threshold => (Doubling(1, 1 << 30), 16_384, "rows longer than this get a grid of their own"),
            Self::Rounds => (Doubling(1, 512), 32, "dependent rounds; PageRank stops sooner if it settles"),
            Self::Size => (PowerOfTwo(64, 8192), 2048, "pixels along each side"),
            Self::Depth => (Counting(0, 5), 4, "how many times a tile may be split"),
            Self::Tiles => (Doubling(0, 1 << 20), 65_536, "pieces of work"),
            Self::Cost => (Words(&["even", "clustered", "rare"]), 1, "1% of tiles cost 64 times more: together, or scattered"),
            Self::Chunk => (Doubling(1, 65_536), 1, "tiles taken per visit to the queue"),
            Self::Prologue => (Doubling(0, 4096), 0, "steps of set-up that each block pays once"),
            Self::Work => (Doubling(1, 1024), 192, "steps in an ordinary tile"),
            Self::Cluster => (PowerOfTwo(1, 8), 1, "blocks that start, and steal, together"),
            Self::Stages => (Counting(1, 4), 1, "steal requests in flight"),
            Self::Order => (Words(&["ordered", "relaxed"]), 0, "whether a cluster's tiles see each other's writes"),
            Self::State => (Words(&["header", "caller"]), 0, "who owns the stealing state in shared memory"),
            Self::LeaderThread => (Doubling(0, 1023), 0, "the thread that makes steal requests"),
            Self::LeaderBlock => (Counting(0, 7), 0, "the block of the cluster that makes them"),
            Self::Threads => (Warps, 256, "threads per block"),
            Self::Shared => (Doubling(0, 48), 0, "KiB of shared memory per block"),
            Self::Dtype => (Words(&["i32", "f32", "f64"]), 1, "element type; i32 sums wrap"),
            Self::Op => (Words(&["sum", "min", "max"]), 0, "how elements are combined"),
            Self::Data => (Words(&["random", "ones", "negative", "ramp", "digits"]), 0, "the input values"),
            Self::Maxblocks => (Optional(1 << 24), AUTO, "a cap on the grid"),
            Self::Piece => (OptionalPowerOfTwo(256, 1 << 20), AUTO, "most elements that one warp takes at a time"),
            Self::Cache => (Words(&["cold", "warm"]), 0, "whether the L2 cache is emptied before each sample"),
            Self::Seed => (Counting(0, u32::MAX as u64), 1, "picks the random input"),
            Self::Sms => (Optional(1024), AUTO, "run on only this many of the card's SMs"),
            Self::Iterations => (Optional(100_000), AUTO, "timing samples"),
        }
    }

    pub fn default_value(self) -> u64 {
        self.spec().1
    }

    pub fn about(self) -> &'static str {
        self.spec().2
    }

    pub fn named(name: &str) -> Result<Self> {
        let known = name.trim().replace('-', "_").parse();
        known.map_err(|_| text::unknown("knob", name, Self::iter()))
    }

    /// The valid values, in words.
    pub fn choices(self) -> String {
        let range = |low, high| format!("{} to {}", quantity::size(low), quantity::size(high));
        match self.spec().0 {
            Kind::Doubling(low, high) | Kind::Counting(low, high) => range(low, high),
            Kind::Optional(high) => format!("auto, or {}", range(1, high)),
            Kind::PowerOfTwo(low, high) => format!("a power of two, {}", range(low, high)),
            Kind::OptionalPowerOfTwo(low, high) => format!("auto, or a power of two, {}", range(low, high)),
            Kind::Warps => "a multiple of 32, 32 to 1,024".into(),
            Kind::Exponent => "0 to 50, to three decimal places".into(),
            Kind::Words(words) => words.join(", "),
        }
    }

    fn is_optional(self) -> bool {
        matches!(self.spec().0, Kind::Optional(_) | Kind::OptionalPowerOfTwo(..))
    }

    pub fn parse(self, typed: &str) -> Result<u64> {
        let word = typed.trim().to_lowercase();
        if word == "auto" && self.is_optional() {
            return Ok(AUTO);
        }
        let wrong = || format!("{self} cannot be `{}`; valid: {}", typed.trim(), self.choices());
        let count = || quantity::parse_count(typed).with_context(|| self.to_string());
        let value = match self.spec().0 {
            Kind::Words(words) => words.iter().position(|w| *w == word).map(|index| index as u64),
            Kind::Exponent => word.parse().ok().map(|skew: f64| skew * SKEW_UNITS).and_then(|units| {
                let valid = (0.0..=50_000.0).contains(&units) && (units - units.round()).abs() < 1e-6;
                valid.then_some(units.round() as u64)
            }),
            Kind::Doubling(low, high) | Kind::Counting(low, high) => {
                Some(count()?).filter(|v| (low..=high).contains(v))
            }
            Kind::Optional(high) => Some(count()?).filter(|v| (1..=high).contains(v)),
            Kind::PowerOfTwo(low, high) | Kind::OptionalPowerOfTwo(low, high) => {
                Some(count()?).filter(|v| v.is_power_of_two() && (low..=high).contains(v))
            }
            Kind::Warps => Some(count()?).filter(|v| v % 32 == 0 && (32..=1024).contains(v)),
        };
        value.with_context(wrong)
    }

    /// One of several values, where `128,256` could be two of them or one number.
    pub fn parse_among_others(self, typed: &str) -> Result<u64> {
        let parts: Vec<&str> = typed.split([',', ';', ' ']).filter(|part| !part.is_empty()).collect();
        let stands_alone = |part: &&str| {
            self.parse(part).is_ok() && !(part.starts_with('0') && part.len() == 3 && !part.contains('.'))
        };
        if parts.len() > 1 && parts.iter().all(stands_alone) {
            let joined = self.parse(typed).map(|value| format!(", or write {value} for one number"));
            bail!(
                "`{typed}` looks like several values: give them as separate words, {}{}",
                parts.join(" "),
                joined.unwrap_or_default()
            );
        }
        self.parse(typed)
    }

    /// `KEY=VALUE`.
    pub fn parse_setting(typed: &str) -> Result<(Self, u64)> {
        let (name, value) = typed.split_once('=').unwrap_or((typed, ""));
        let knob = Self::named(name)?;
        ensure!(!value.is_empty(), "write {knob}=VALUE; valid: {}", knob.choices());
        Ok((knob, knob.parse(value)?))
    }

    /// A form that `parse` reads back.
    pub fn show(self, value: u64) -> String {
        match self.spec().0 {
            Kind::Words(words) => words[value as usize].into(),
            Kind::Exponent => (value as f64 / SKEW_UNITS).to_string(),
            _ if value == AUTO && self.is_optional() => "auto".into(),
            _ => quantity::size(value),
        }
    }

    /// The value as a number, unless it is a word.
    pub fn number(self, value: u64) -> Option<f64> {
        match self.spec().0 {
            Kind::Words(_) => None,
            Kind::Exponent => Some(value as f64 / SKEW_UNITS),
            _ if value == AUTO && self.is_optional() => None,
            _ => Some(value as f64),
        }
    }

    /// For putting values in order: no cap is the largest cap.
    pub fn rank(self, value: u64) -> u64 {
        if matches!(self, Self::Maxblocks | Self::Sms) && value == AUTO { u64::MAX } else { value }
    }

    /// The value that an arrow key moves to, if there is one that way.
    pub fn turned(self, value: u64, up: bool) -> Option<u64> {
        match self.spec().0 {
            Kind::Counting(low, high) => {
                value.checked_add_signed(if up { 1 } else { -1 }).filter(|v| (low..=high).contains(v))
            }
            // Few cards hold more blocks, or have many more SMs, so above these comes `auto`.
            Kind::Optional(_) if matches!(self, Self::Maxblocks | Self::Sms) => {
                let powers = if self == Self::Sms { 1..=6 } else { 0..=12 };
                let caps: Vec<u64> = powers.map(|k| 1 << k).chain([u64::MAX]).collect();
                neighbour(&caps, self.rank(value), up).map(|cap| if cap == u64::MAX { AUTO } else { cap })
            }
            _ => neighbour(&self.ladder(), value, up),
        }
    }

    /// The values that arrow keys visit, in order.
    pub fn ladder(self) -> Vec<u64> {
        let powers =
            |low: u64, high: u64| (0..=36).map(|k| 1u64 << k).filter(move |v| (low..=high).contains(v));
        let mut values: Vec<u64> = match self.spec().0 {
            Kind::Counting(low, high) => (low..=high).take(17).collect(),
            Kind::Doubling(low, high) | Kind::PowerOfTwo(low, high) => {
                [low].into_iter().chain(powers(low, high)).chain([high]).collect()
            }
            Kind::Optional(high) => [AUTO].into_iter().chain(powers(1, high)).collect(),
            Kind::OptionalPowerOfTwo(low, high) => [AUTO].into_iter().chain(powers(low, high)).collect(),
            Kind::Warps => vec![32, 64, 96, 128, 256, 512, 768, 1024],
            Kind::Exponent => vec![0, 250, 500, 750, 1000, 1250, 1500, 2000, 3000],
            Kind::Words(words) => (0..words.len() as u64).collect(),
        };
        values.dedup();
        values
    }

    /// The points of a sweep that names none.
    pub fn sweep_values(self) -> Vec<u64> {
        let powers = |from: u32, to: u32, step| (from..=to).step_by(step).map(|k| 1u64 << k).collect();
        match self {
            Self::N => powers(10, 26, 2),
            Self::Rows | Self::Vertices => powers(4, 20, 2),
            Self::Size => powers(9, 13, 1),
            Self::Tiles => powers(8, 18, 2),
            Self::Threshold => powers(12, 22, 2),
            Self::Maxblocks | Self::Chunk | Self::Extra => powers(0, 12, 2),
            Self::Piece => powers(8, 15, 1),
            Self::Sms => powers(1, 6, 1),
            Self::Iterations => powers(2, 8, 2),
            _ => self.ladder(),
        }
    }
}

/// The next of the sorted `values` above or below `value`.
fn neighbour(values: &[u64], value: u64, up: bool) -> Option<u64> {
    if up {
        values.iter().copied().find(|&v| v > value)
    } else {
        values.iter().copied().rfind(|&v| v < value)
    }
}

impl TryFrom<String> for Knob {
    type Error = anyhow::Error;
    fn try_from(name: String) -> Result<Self> {
        Self::named(&name)
    }
}

impl From<Knob> for String {
    fn from(knob: Knob) -> Self {
        knob.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reachable_value_reads_back() {
        for knob in Knob::iter() {
            for value in knob.ladder().into_iter().chain(knob.sweep_values()).chain([knob.default_value()]) {
                assert_eq!(knob.parse(&knob.show(value)).unwrap(), value, "{knob}");
            }
        }
    }

    #[test]
    fn a_list_is_never_taken_for_one_number() {
        for typed in ["128,256", "128 256", "32,64", "128,256,512", "1;2"] {
            assert!(
                Knob::N.parse_among_others(typed).unwrap_err().to_string().contains("separate words"),
                "{typed}"
            );
        }
        let whole =
            ["1,024", "100,000", "128256", "128_256"].map(|typed| Knob::N.parse_among_others(typed).unwrap());
        assert_eq!(whole, [1024, 100_000, 128_256, 128_256]);
    }

    #[test]
    fn wrong_values_list_the_right_ones() {
        assert_eq!(Knob::parse_setting("DTYPE = F32").unwrap(), (Knob::Dtype, 1));
        for (typed, hint) in [
            ("dtype=f16", "i32, f32, f64"),
            ("threads=100", "multiple of 32"),
            ("treads=1", "threads"),
            ("skew=nan", "0 to 50"),
        ] {
            let message = format!("{:#}", Knob::parse_setting(typed).unwrap_err());
            assert!(message.contains(hint), "{message}");
        }
    }
}
