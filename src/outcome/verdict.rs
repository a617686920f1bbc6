//! Judging a kernel's output, and whether that judgement was to be expected.

use serde::{Deserialize, Serialize};

use crate::data::{Expected, Input};
use crate::knob::params::{Dtype, Fill, Op};
use crate::knob::{AUTO, Knob};
use crate::launch::job::Job;
use crate::launch::variant::{Flaw, Recipe};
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
}

impl Verdict {
    pub fn new(passed: bool, expected: f64, got: f64, reason: String) -> Self {
        Self { passed, expect: Expect::Pass, expected: Number(expected), got: Number(got), reason }
    }

    pub fn as_expected(&self) -> bool {
        self.expect == Expect::Either || self.passed == (self.expect == Expect::Pass)
    }

    /// Applies what is known of the variant's flaws at this setting.
    #[must_use]
    pub fn for_job(mut self, job: &Job) -> Self {
        let params = &job.params;
        let flaw = job.variant.flaw.filter(|_| !job.edited);
        let long_chain = flaw == Some(Flaw::LongChain)
            || params.get(Knob::Maxblocks) != AUTO
            || params.get(Knob::N) > 1 << 32;
        let logic_holds = self.passed || self.reason.starts_with(ROUNDING);
        self.expect = match (flaw, params.op(), params.fill()) {
            _ if job.variant.recipe == Recipe::Unlinked => Expect::Fail,
            (Some(Flaw::Race | Flaw::Exercise), ..) => Expect::Either,
            (Some(Flaw::ZeroPadding), Op::Min | Op::Max, fill) => {
                let n = params.get(Knob::N);
                let padded = n == 0 || !n.is_multiple_of(params.get(Knob::Threads));
                match (padded, params.op(), fill) {
                    (false, ..) => Expect::Pass,
                    (_, Op::Max, Fill::Negative) | (_, Op::Min, Fill::Ones) => Expect::Fail,
                    _ if n < 64 => Expect::Either, // a few random values may share a sign
                    _ => Expect::Pass,
                }
            }
            (_, Op::Sum, _)
                if long_chain
                    && logic_holds
                    && params.given(Knob::Dtype).is_some()
                    && params.dtype() != Dtype::I32 =>
            {
                Expect::Either
            }
            _ => Expect::Pass,
        };
        if flaw == Some(Flaw::Race) {
            let label = if self.passed { "a race that happened to come out right" } else { "a race" };
            let finding = self.reason.trim_start_matches("logic: ").trim_end_matches(PROBE_TOO);
            self.reason = format!("{label}: {finding}");
        }
        self
    }
}

const PROBE_TOO: &str = "; the probe fails too";
const ROUNDING: &str = "rounding";

/// The error allowed in a sum, as a share of the sum of magnitudes.
pub fn tolerance(dtype: Dtype) -> f64 {
    match dtype {
        Dtype::I32 => 0.0,
        Dtype::F32 => 1e-5,
        Dtype::F64 => 1e-12,
    }
}

fn poison_note(got: f64) -> &'static str {
    let poisoned = got.is_nan() || got == f64::from(i32::from_ne_bytes([INTEGER_POISON; 4]));
    if poisoned { " (unwritten memory)" } else { "" }
}

/// Compares each row's result and reports the worst.
pub fn judge_reduction(input: Input, dtype: Dtype, op: Op, expected: &[Expected], got: &[f64]) -> Verdict {
    let share = if input == Input::Data && op == Op::Sum { tolerance(dtype) } else { 0.0 };
    // In units of the allowed error; NaN is infinitely far out.
    let excess = |row: usize| match (got[row] - expected[row].value).abs() / (share * expected[row].magnitude)
    {
        _ if got[row] == expected[row].value => 0.0,
        ratio if ratio.is_nan() => f64::INFINITY,
        ratio => ratio,
    };
    let rows = 0..expected.len();
    let worst = rows.clone().rev().max_by(|&a, &b| excess(a).total_cmp(&excess(b))).unwrap_or(0);
    let wrong = rows.filter(|&row| excess(row) > 1.0).count() as u64;
    let (want, have) = (expected[worst].value, got[worst]);
    let many = expected.len() > 1;
    let place = if many {
        format!(" in row {} ({} wrong)", commas(worst as u64), counted(wrong, "row"))
    } else {
        String::new()
    };
    let mismatch = format!("expected {}, got {}{}{place}", exact(want), exact(have), poison_note(have));
    let subject = if many { format!("all {}", counted(expected.len() as u64, "row")) } else { exact(have) };
    let reason = match (wrong, input) {
        (0, _) if share == 0.0 || (have == want && !many) => {
            format!("{subject} exactly right, on the data and on a probe")
        }
        (0, _) => format!("{subject} within rounding, and exact on a whole-number probe"),
        (_, Input::Probe) => format!("logic: on a whole-number probe, {mismatch}"),
        _ if share > 0.0 && have.is_finite() => format!("{ROUNDING}: {mismatch}; the logic probe passed"),
        _ => format!("logic: {mismatch}"),
    };
    Verdict::new(wrong == 0, want, have, reason)
}

/// When both inputs went wrong the data's numbers are shown, because the learner chose those.
pub fn with_failed_probe(probe: Verdict, data: Verdict) -> Verdict {
    if data.passed {
        return probe;
    }
    let (want, have) = (data.expected.0, data.got.0);
    let reason =
        format!("logic: expected {}, got {}{}{PROBE_TOO}", exact(want), exact(have), poison_note(have));
    Verdict { reason, ..data }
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
    let note = if got[first] == u32::from_ne_bytes([POISON; 4]) {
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
