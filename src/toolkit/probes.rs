//! The functions that a logging copy calls, as a unit of their own.

use crate::code::source::{File, Source};
use crate::knob::params::{Dtype, Op};
use crate::launch::job::{Logging, Unit};
use crate::launch::recipe::Linking;
use crate::watch::rewrite::Depth;

const TRACE: &str = include_str!("../../kernels/include/basics/trace.cuh");

/// None for a copy that is compiled from source, not rewritten.
pub fn of(logging: Logging) -> Option<(Unit, Depth)> {
    let (text, depth) = match logging {
        Logging::None | Logging::Spans => return None,
        Logging::Blocks => (include_str!("../../kernels/instruments/timeline.cu"), Depth::Blocks),
        Logging::Threads => (include_str!("../../kernels/instruments/watch.cu"), Depth::Threads),
    };
    let file = |name: &str, text: &str| File { name: name.into(), text: text.into() };
    let source = Source { main: file("probes.cu", text), headers: vec![file("trace.cuh", TRACE)] };
    // Only relocatable code keeps functions that nothing calls.
    let linking = Linking::WithoutRuntime;
    Some((
        Unit {
            source: source.into(),
            dtype: Dtype::F32,
            op: Op::Sum,
            linking,
            instances: Vec::new(),
            logging: Logging::None,
        },
        depth,
    ))
}
