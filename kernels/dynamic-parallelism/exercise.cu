// Exercise: every value is right, but the total is not.
#include "children.cuh"
#include "increment.cuh"

extern "C" __global__ void fix_me(int* values, int* total,
                                  Launches* launches, Trace trace) {
  Span span(trace);
  // [fix]
  for (unsigned first = 0; first < VALUES; first += 256)
    CHECKED(launches,
            slow_add_one<<<1, 256, 0, cudaStreamFireAndForget>>>(
                values + first, trace.child()));
  CHECKED(launches, add_up<<<1, 256>>>(values, total, trace.child()));
  // [/fix]
}
