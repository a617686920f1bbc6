// Launches into a block's default stream run one after another.
#include "child_jobs.cuh" // slow_add_one and add_up

__global__ void in_order(int* values, int* total) {
  // [order]
  for (int i = 0; i < 1024; i += 256)
    slow_add_one<<<1, 256>>>(values + i);
  // The same stream, so this starts after the fourth has ended.
  add_up<<<1, 256>>>(values, total);
  // [/order]
}
