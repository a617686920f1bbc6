// Children run side by side, and a tail launch reads their results.
#include "children.cuh"
#include "increment.cuh"

extern "C" __global__ void with_tail(int* values, int* total,
                                     Launches* launches, Trace trace) {
  Span span(trace);
  for (unsigned first = 0; first < VALUES; first += 256)
    CHECKED(launches,
            slow_add_one<<<1, 256, 0, cudaStreamFireAndForget>>>(
                values + first, trace.child()));
  // [order]
  // Starts once this grid and all its children have ended.
  CHECKED(launches, add_up<<<1, 256, 0, cudaStreamTailLaunch>>>(
                        values, total, trace.child()));
  // [/order]
}
