// Programmatic dependent launch: a round's blocks are placed on the
// SMs while the round before is still running.
// With nvcc, the two instructions are cudaGridDependencySynchronize()
// and cudaTriggerProgrammaticLaunchCompletion().
#include "smooth.cuh"

extern "C" __global__ void early_round(unsigned* cells, size_t n,
                                       unsigned round, Trace trace) {
  // [early]
  Span span(trace, WAITING);
  // Waits until the previous launch is complete and visible.
  asm volatile("griddepcontrol.wait;" ::: "memory");
  // Lets the next launch start, to wait at the line above.
  asm volatile("griddepcontrol.launch_dependents;");
  span.next(WORKING);
  smooth(cells, n, round);
  // [/early]
}
