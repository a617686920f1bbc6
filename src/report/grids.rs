//! What each grid of a trace is called, and how it was launched.

use super::staging::{Staging, Traced};
use crate::code::launches::LaunchStatement;
use crate::outcome::trace::Trace;
use crate::run::Run;
use crate::text::quantity::counted;

/// Deeper grids are indented no further.
const MOST_INDENT: usize = 8;

pub struct GridNames<'a> {
    run: &'a Run,
    pub trace: &'a Trace,
    statements: Vec<LaunchStatement>,
}

/// The kernel of the host's launch with this number. Those that are repeated come last, and take turns.
pub fn host_kernel(run: &Run, number: usize) -> Option<&str> {
    let (once, repeated) = run.launches.split_at(run.launches.partition_point(|launch| launch.times == 1));
    let launch =
        once.get(number).or_else(|| repeated.get((number - once.len()).checked_rem(repeated.len())?));
    launch.or(once.last()).map(|launch| launch.kernel.as_str())
}

impl Staging<'_> {
    /// None until the present run has a trace.
    pub fn grid_names(&self) -> Option<GridNames<'_>> {
        let Traced { run, trace, .. } = self.traced().pop()?;
        Some(GridNames { run, trace, statements: self.now.job.source.launch_statements() })
    }
}

impl GridNames<'_> {
    /// Its kernel under its parent's, its size, and its kind of launch if that is known.
    pub fn columns(&self, number: usize, depth: usize) -> [String; 3] {
        let grid = &self.trace.grids[number];
        let (kernel, kind) = match grid.parent {
            None => (host_kernel(self.run, number), "from the host".into()),
            Some(parent) => {
                let statement = self.statement(parent.line as usize);
                (
                    statement.map(|it| &*it.kernel),
                    statement.map(|it| it.stream.to_string()).unwrap_or_default(),
                )
            }
        };
        let branch = depth.checked_sub(1).map(|indent| format!("{}└ ", " ".repeat(indent.min(MOST_INDENT))));
        let name = kernel.map_or_else(|| format!("grid {number}"), String::from);
        [branch.unwrap_or_default() + &name, counted(grid.blocks.into(), "block"), kind]
    }

    /// The one on that line, or else the only one that there is.
    fn statement(&self, line: usize) -> Option<&LaunchStatement> {
        let only = self.statements.first().filter(|_| self.statements.len() == 1);
        self.statements.iter().find(|statement| statement.lines.contains(&line)).or(only)
    }
}
