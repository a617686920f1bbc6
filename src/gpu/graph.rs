//! CUDA graphs: launches recorded once, to be issued with one call.

use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL as THIS_THREAD};

use super::context::Gpu;
use super::driver::{self, ConditionalNode, fetched};
use crate::outcome::failure::Outcome;

// From `cuda.h`.
const NODE_TYPE_CONDITIONAL: u32 = 13;
const COND_TYPE_WHILE: u32 = 1;
const COND_ASSIGN_DEFAULT: u32 = 1;

pub struct Graph(sys::CUgraphExec);

/// A graph that is still being built.
struct Draft(sys::CUgraph);

// SAFETY, for this file: the context is current, and every handle is live and came from it.
impl Gpu {
    /// Records the launches that `issue` makes, instead of running them.
    pub fn capture(self, issue: impl FnOnce() -> Outcome<()>) -> Outcome<Graph> {
        unsafe { driver::cuStreamBeginCapture_v2(self.stream, THIS_THREAD) }.checked()?;
        let issued = issue();
        let draft = self.end_capture().map(Draft);
        self.instantiate(&issued.and(draft)?)
    }

    /// The same, as the body of a WHILE node. `issue` gets the handle, which is set at each launch.
    pub fn capture_loop(self, issue: impl FnOnce(u64) -> Outcome<()>) -> Outcome<Graph> {
        unsafe {
            let whole = Draft(fetched(null_mut(), |out| driver::cuGraphCreate(out, 0))?);
            let handle = fetched(0, |out| {
                driver::cuGraphConditionalHandleCreate(out, whole.0, self.context, 1, COND_ASSIGN_DEFAULT)
            })?;
            let mut node = ConditionalNode {
                node_type: NODE_TYPE_CONDITIONAL,
                handle,
                condition_type: COND_TYPE_WHILE,
                bodies: 1,
                context: self.context,
                ..std::mem::zeroed()
            };
            fetched(null_mut(), |out| driver::cuGraphAddNode(out, whole.0, null(), 0, &mut node))?;
            driver::cuStreamBeginCaptureToGraph(self.stream, *node.body, null(), null(), 0, THIS_THREAD)
                .checked()?;
            // The body belongs to the node.
            issue(handle).and(self.end_capture())?;
            self.instantiate(&whole)
        }
    }

    fn end_capture(self) -> Outcome<sys::CUgraph> {
        fetched(null_mut(), |out| unsafe { driver::cuStreamEndCapture(self.stream, out) })
    }

    fn instantiate(self, draft: &Draft) -> Outcome<Graph> {
        unsafe {
            let ready =
                Graph(fetched(null_mut(), |out| driver::cuGraphInstantiateWithFlags(out, draft.0, 0))?);
            driver::cuGraphUpload(ready.0, self.stream).checked()?;
            Ok(ready)
        }
    }

    pub fn launch_graph(self, graph: &Graph) -> Outcome<()> {
        unsafe { driver::cuGraphLaunch(graph.0, self.stream) }.checked()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        unsafe { driver::cuGraphDestroy(self.0) };
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        unsafe { driver::cuGraphExecDestroy(self.0) };
    }
}
