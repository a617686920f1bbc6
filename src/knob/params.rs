//! A set of knob values.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use strum::{Display, FromRepr};

use crate::knob::Knob;

/// Holds only values that `Knob::parse` accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<Knob, Written>", into = "BTreeMap<Knob, Written>")]
pub struct Params(BTreeMap<Knob, u64>);

/// A knob's value as JSON or TOML holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number or a string")]
pub enum Written {
    Whole(u64),
    Real(f64),
    Text(String),
}

impl Written {
    pub fn value_of(&self, knob: Knob) -> Result<u64> {
        match self {
            Self::Whole(value) => knob.parse(&value.to_string()),
            Self::Real(value) => knob.parse(&value.to_string()),
            Self::Text(value) => knob.parse(value),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum Dtype {
    I32,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr, Display, Serialize, Deserialize)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Op {
    Sum,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fill {
    Random,
    Ones,
    Negative,
    Ramp,
    /// 1 to 9, to follow by eye.
    Digits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
pub enum Cost {
    Even,
    Clustered,
    Rare,
}

impl Dtype {
    pub fn bytes(self) -> u64 {
        if self == Self::F64 { 8 } else { 4 }
    }

    pub fn c_name(self) -> &'static str {
        match self {
            Self::I32 => "int",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }
}

impl Params {
    /// The knob's value here, or its default.
    pub fn get(&self, knob: Knob) -> u64 {
        self.given(knob).unwrap_or(knob.default_value())
    }

    pub fn given(&self, knob: Knob) -> Option<u64> {
        self.0.get(&knob).copied()
    }

    /// As `given`, but with an `auto` worked out where the other knobs settle it.
    pub fn resolved(&self, knob: Knob) -> Option<u64> {
        match (knob, self.given(knob)?) {
            (Knob::Vertices, super::AUTO) => Some((self.get(Knob::N) / 16).max(1)),
            (_, value) => Some(value),
        }
    }

    pub fn set(&mut self, knob: Knob, value: u64) {
        self.0.insert(knob, value);
    }

    #[must_use]
    pub fn with(&self, knob: Knob, value: u64) -> Self {
        self.iter().chain([(knob, value)]).collect()
    }

    /// These values, then `later` on top.
    #[must_use]
    pub fn merged(&self, later: &Self) -> Self {
        self.iter().chain(later.iter()).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Knob, u64)> + '_ {
        self.0.iter().map(|(&knob, &value)| (knob, value))
    }

    /// `n=2^20 data=ones`.
    pub fn describe(&self) -> String {
        let settings: Vec<_> =
            self.iter().map(|(knob, value)| format!("{knob}={}", knob.show(value))).collect();
        settings.join(" ")
    }

    /// The values here that `other` has differently.
    #[must_use]
    pub fn differing_from(&self, other: &Self) -> Self {
        self.iter().filter(|&(knob, value)| other.given(knob).is_some_and(|theirs| theirs != value)).collect()
    }

    fn choice<T>(&self, knob: Knob, from_index: fn(usize) -> Option<T>) -> T {
        from_index(self.get(knob) as usize).expect("the enum lists the knob's words")
    }

    pub fn dtype(&self) -> Dtype {
        self.choice(Knob::Dtype, Dtype::from_repr)
    }

    pub fn op(&self) -> Op {
        self.choice(Knob::Op, Op::from_repr)
    }

    pub fn fill(&self) -> Fill {
        self.choice(Knob::Data, Fill::from_repr)
    }

    pub fn cost(&self) -> Cost {
        self.choice(Knob::Cost, Cost::from_repr)
    }

    pub fn cold_cache(&self) -> bool {
        self.get(Knob::Cache) == 0
    }
}

impl FromIterator<(Knob, u64)> for Params {
    fn from_iter<I: IntoIterator<Item = (Knob, u64)>>(settings: I) -> Self {
        let mut params = Self::default();
        settings.into_iter().for_each(|(knob, value)| params.set(knob, value));
        params
    }
}

impl std::str::FromStr for Params {
    type Err = anyhow::Error;
    /// Reads what `describe` writes.
    fn from_str(settings: &str) -> Result<Self> {
        settings.split_whitespace().map(Knob::parse_setting).collect()
    }
}

impl TryFrom<BTreeMap<Knob, Written>> for Params {
    type Error = String;
    fn try_from(written: BTreeMap<Knob, Written>) -> Result<Self, String> {
        let parsed = written.iter().map(|(&knob, value)| Ok((knob, value.value_of(knob)?)));
        parsed.collect::<Result<_>>().map_err(|error| format!("{error:#}"))
    }
}

impl From<Params> for BTreeMap<Knob, Written> {
    fn from(params: Params) -> Self {
        let written = |knob: Knob, value| match knob.number(value) {
            None => Written::Text(knob.show(value)),
            Some(number) if knob == Knob::Skew => Written::Real(number),
            Some(_) => Written::Whole(value),
        };
        params.iter().map(|(knob, value)| (knob, written(knob, value))).collect()
    }
}

/// A setting that is written in this program.
pub fn setting(written: &str) -> Params {
    written.parse().expect("our own settings are well formed")
}

/// Each of `cases` with each of the knob's space-separated `values`.
pub fn crossed(cases: impl IntoIterator<Item = Params>, knob: Knob, values: &str) -> Vec<Params> {
    let values = || values.split(' ').map(|value| knob.parse(value).expect("our own values are valid"));
    cases.into_iter().flat_map(|case| values().map(move |value| case.with(knob, value))).collect()
}
