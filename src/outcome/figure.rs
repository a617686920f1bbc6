//! Counts that only some workloads have.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    LongestRow,
    Children,
    FilledPercent,
    /// Pixels that filling got wrong, against computing every one.
    Misfilled,
    CpuUs,
    CpuThreads,
}
