//! Which verdict is to be expected of a variant at a setting.

use super::job::Job;
use super::recipe::Way;
use super::variant::Flaw;
use crate::knob::params::{Dtype, Fill, Op};
use crate::knob::{AUTO, Knob};
use crate::outcome::verdict::{Expect, Verdict};

impl Job {
    /// It is the learner's version of a lesson's kernel, and not a file of their own.
    pub fn is_copy(&self) -> bool {
        self.edited && !self.variant.is_own_file
    }

    /// An edit is held to be right, whatever was wrong with its original.
    pub fn flaw(&self) -> Option<Flaw> {
        self.variant.flaw.filter(|_| !self.edited)
    }

    /// It is not ours or is there to be mended, so one right answer does not make it valid.
    pub fn is_on_trial(&self) -> bool {
        match self.flaw() {
            _ if self.variant.recipe.has(Way::Unlinked) => false,
            Some(Flaw::Exercise) => true,
            Some(Flaw::Race | Flaw::ZeroPadding) => false,
            Some(Flaw::LongChain) | None => self.edited || !self.variant.built_in,
        }
    }

    /// Every run of it is also watched, at a tiny size.
    pub fn is_watched(&self) -> bool {
        self.is_on_trial() || self.flaw() == Some(Flaw::Race)
    }

    pub fn expectation(&self, verdict: &Verdict) -> Expect {
        let (params, n) = (&self.params, self.params.get(Knob::N));
        let long_chain =
            self.flaw() == Some(Flaw::LongChain) || params.get(Knob::Maxblocks) != AUTO || n > 1 << 32;
        let rounds_off =
            params.op() == Op::Sum && params.given(Knob::Dtype).is_some() && params.dtype() != Dtype::I32;
        match self.flaw() {
            _ if self.edited => Expect::Pass,
            _ if self.variant.recipe.has(Way::Unlinked) => Expect::Fail,
            Some(Flaw::Race) if self.variant.built_in => Expect::Fail,
            Some(Flaw::Race | Flaw::Exercise) => Expect::Either,
            Some(Flaw::ZeroPadding) if params.op() != Op::Sum => {
                let padded = n == 0 || !n.is_multiple_of(params.get(Knob::Threads));
                match (padded, params.op(), params.fill()) {
                    (false, ..) => Expect::Pass,
                    (_, Op::Max, Fill::Negative) | (_, Op::Min, Fill::Ones | Fill::Digits) => Expect::Fail,
                    _ if n < 64 => Expect::Either, // a few random values may share a sign
                    _ => Expect::Pass,
                }
            }
            _ if long_chain && rounds_off && (verdict.passed || verdict.drifted) => Expect::Either,
            _ => Expect::Pass,
        }
    }
}
