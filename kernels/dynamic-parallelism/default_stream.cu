// Launches into a block's default stream run one after another.
#include "children.cuh"
#include "increment.cuh"

extern "C" __global__ void in_order(int* values, int* total,
                                    Launches* launches, Trace trace) {
  Span span(trace);
  // [order]
  for (unsigned first = 0; first < VALUES; first += 256)
    CHECKED(launches,
            slow_add_one<<<1, 256>>>(values + first, trace.child()));
  // The same stream, so this starts after the fourth has ended.
  CHECKED(launches, add_up<<<1, 256>>>(values, total, trace.child()));
  // [/order]
}
