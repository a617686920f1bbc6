// Children run side by side, and a tail launch reads their results.
#include "child_jobs.cuh" // slow_add_one and add_up

__global__ void with_tail(int* values, int* total) {
  // [order]
  for (int i = 0; i < 1024; i += 256)
    slow_add_one<<<1, 256, 0, cudaStreamFireAndForget>>>(values + i);
  // Starts once this grid and all its children have ended.
  add_up<<<1, 256, 0, cudaStreamTailLaunch>>>(values, total);
  // [/order]
}
