// The parent reads what its children write.
#include "children.cuh"
#include "increment.cuh"

extern "C" __global__ void reading_parent(int* values, int* total,
                                          Launches* launches,
                                          Trace trace) {
  Span span(trace);
  // [order]
  for (unsigned first = 0; first < VALUES; first += 256)
    CHECKED(launches,
            slow_add_one<<<1, 256, 0, cudaStreamFireAndForget>>>(
                values + first, trace.child()));
  int sum = 0; // the parent adds up the values itself
  for (unsigned i = 0; i < VALUES; i++) sum += values[i];
  *total = sum;
  // [/order]
}
