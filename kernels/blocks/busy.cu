// Every block takes the same time, so the picture shows only where
// and when the card chose to run it.
#include "lesson.cuh"
#include "spin.cuh"

// [kernel]
// __global__ marks a kernel: every thread of the grid runs this.
extern "C" __global__ void busy(unsigned* done, Trace trace) {
  Span span(trace); // draws this block on the timeline
  spin(40000);
  // threadIdx numbers the threads of a block, blockIdx the blocks.
  if (threadIdx.x == 0) done[blockIdx.x] += 1;
}
// [/kernel]
