//! Why a run has no result.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// No driver, device, worker or link to one.
    NoGpu,
    NoCompiler,
    NotRecorded,
    /// The card lacks a feature that the variant needs.
    Unsupported,
    /// The launch is impossible, whatever else the card is doing.
    Refused,
    /// The card has too little memory free, is reserved, or would take too long.
    Overstretched,
    /// The kernel's text is wrong.
    Source,
    /// The kernel or the worker crashed.
    Fault,
    Timeout,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
}

impl Cause {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { cause: self, message: message.into() }
    }

    /// Whether this is a limit of the place rather than a defect.
    pub fn is_skip(self) -> bool {
        matches!(
            self,
            Self::NoGpu
                | Self::NoCompiler
                | Self::NotRecorded
                | Self::Unsupported
                | Self::Refused
                | Self::Overstretched
        )
    }

    pub fn exit_status(self) -> u8 {
        match self {
            cause if cause.is_skip() => 3,
            Self::Source => 2,
            _ => 1,
        }
    }

    pub fn headline(self) -> &'static str {
        match self {
            Self::NoGpu => "no GPU",
            Self::NoCompiler => "no compiler",
            Self::NotRecorded => "not recorded",
            Self::Unsupported => "cannot run here",
            Self::Refused | Self::Overstretched => "refused",
            Self::Source => "does not compile",
            Self::Fault => "fault",
            Self::Timeout => "timed out",
            Self::Cancelled => "cancelled",
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

pub type Outcome<T> = Result<T, Failure>;
