// The smallest case: one thread launches one grid.
#include "children.cuh"

extern "C" __global__ void add_one(int* values, Trace trace) {
  Span span(trace, CHILD);
  values[grid_thread()] += 1;
}

// [parent]
extern "C" __global__ void parent(int* values, Launches* launches,
                                  Trace trace) {
  Span span(trace);
  // <<<blocks, threads>>> launches a grid, here from the GPU itself.
  CHECKED(launches, add_one<<<4, 256>>>(values, trace.child()));
}
// [/parent]
