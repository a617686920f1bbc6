// The baseline: the host launches the work itself.
#include "lesson.cuh"

// [add-one]
extern "C" __global__ void add_one(int* values, Trace trace) {
  Span span(trace);
  values[grid_thread()] += 1;
}
// [/add-one]
