//! Judging a kernel's output, and whether that judgement was to be expected.

use serde::{Deserialize, Serialize};

use crate::knob::params::Params;
use crate::text::quantity::{commas, counted, exact};

/// Every byte of an output before the kernel runs: NaN as a float.
pub const POISON: u8 = 0xff;
/// The same for i32 outputs, where all ones would be a plausible -1.
pub const INTEGER_POISON: u8 = 0x5a;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Pass,
    Fail,
    Either,
}

/// A float that JSON holds as a string when it is not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(pub f64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub passed: bool,
    pub expect: Expect,
    pub expected: Number,
    pub got: Number,
    pub reason: String,
    /// Only rounding went wrong: the logic is sound.
    #[serde(skip)]
    pub drifted: bool,
    /// What the watched runs showed.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// The knobs to change to reach the smallest case that fails, if that is not the one on screen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<Params>,
    /// The stage still to come. Until it has, a pass is not yet "valid".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// The file that the lines are of, counting from 1.
    pub file: String,
    pub lines: Vec<u32>,
    pub message: String,
}

/// The more telling come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Trap,
    OutOfBounds,
    DivergentBarrier,
    MissingFence,
    Race,
    UnsetShared,
    AbsentLane,
    /// The watcher could not follow the kernel, so nothing is known either way.
    Unfollowed,
}

impl Finding {
    pub fn is_a_mistake(&self) -> bool {
        self.kind != FindingKind::Unfollowed
    }
}

impl Verdict {
    pub fn new(passed: bool, expected: f64, got: f64, reason: String) -> Self {
        Self {
            passed,
            expect: Expect::Pass,
            expected: Number(expected),
            got: Number(got),
            reason,
            drifted: false,
            findings: Vec::new(),
            case: None,
            pending: None,
        }
    }

    /// Nothing was seen to go wrong, but not everything could be seen.
    pub fn is_unproven(&self) -> bool {
        !self.passed && self.findings.first().is_some_and(|finding| !finding.is_a_mistake())
    }

    pub fn as_expected(&self) -> bool {
        self.expect == Expect::Either || self.passed == (self.expect == Expect::Pass)
    }

    /// This verdict, unless only `second` failed.
    #[must_use]
    pub fn and(self, second: Self) -> Self {
        if self.passed && !second.passed { second } else { self }
    }
}

/// "expected 3, got 4", saying so if that is what an output was poisoned with.
pub fn mismatch(expected: f64, got: f64) -> String {
    let poisoned = got.is_nan() || got == f64::from(i32::from_ne_bytes([INTEGER_POISON; 4]));
    format!(
        "expected {}, got {}{}",
        exact(expected),
        exact(got),
        if poisoned { " (unset memory)" } else { "" }
    )
}

/// Every one of `got` must equal its `expected`.
pub fn judge_exact(noun: &str, expected: &[u32], got: &[u32]) -> Verdict {
    let mut wrong = (0..expected.len()).filter(|&i| expected[i] != got[i]);
    let total = counted(expected.len() as u64, noun);
    let Some(first) = wrong.next() else {
        let sample = expected.first().map_or(0.0, |&value| value.into());
        return Verdict::new(true, sample, sample, format!("{total} exactly right"));
    };
    let (want, have) = (f64::from(expected[first]), f64::from(got[first]));
    let note = if [POISON, INTEGER_POISON].contains(&got[first].to_ne_bytes()[0])
        && got[first].rotate_left(8) == got[first]
    {
        "was never written".into()
    } else {
        format!("is {}", exact(have))
    };
    let reason = format!(
        "{} of {total} wrong: {noun} {} {note}, expected {}",
        commas(1 + wrong.count() as u64),
        commas(first as u64),
        exact(want)
    );
    Verdict::new(false, want, have, reason)
}

/// A scheduler must do each item exactly once.
pub fn judge_once(noun: &str, done: &[u32]) -> Verdict {
    let total = counted(done.len() as u64, noun);
    let Some(&times) = done.iter().find(|&&times| times != 1) else {
        return Verdict::new(true, 1.0, 1.0, format!("{total}, each done exactly once"));
    };
    let count = |test: fn(u32) -> bool| commas(done.iter().filter(|&&times| test(times)).count() as u64);
    let reason = format!(
        "of {total}, {} never done and {} done more than once",
        count(|times| times == 0),
        count(|times| times > 1)
    );
    Verdict::new(false, 1.0, times.into(), reason)
}

impl Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() { serializer.serialize_f64(self.0) } else { serializer.collect_str(&self.0) }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match crate::knob::params::Written::deserialize(deserializer)? {
            crate::knob::params::Written::Whole(value) => Ok(Self(value as f64)),
            crate::knob::params::Written::Real(value) => Ok(Self(value)),
            crate::knob::params::Written::Text(text) => {
                text.parse().map(Self).map_err(serde::de::Error::custom)
            }
        }
    }
}
