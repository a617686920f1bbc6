// Exercise: every value is right, but the total is not.
#include "child_jobs.cuh" // slow_add_one and add_up

__global__ void fix_me(int* values, int* total) {
  // [fix]
  for (int i = 0; i < 1024; i += 256)
    slow_add_one<<<1, 256, 0, cudaStreamFireAndForget>>>(values + i);
  add_up<<<1, 256>>>(values, total);
  // [/fix]
}
