// Wrong on purpose: the parent reads what its children write.
#include "child_jobs.cuh" // slow_add_one and add_up

__global__ void reading_parent(int* values, int* total) {
  // [order]
  for (int i = 0; i < 1024; i += 256)
    slow_add_one<<<1, 256, 0, cudaStreamFireAndForget>>>(values + i);
  int sum = 0; // the parent adds up the values itself
  for (int i = 0; i < 1024; i++) sum += values[i];
  *total = sum;
  // [/order]
}
