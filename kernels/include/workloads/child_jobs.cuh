// Small jobs for a parent to hand out. `values` holds 1,024 integers.
#pragma once
#include "spin.cuh"

constexpr unsigned VALUES = 1024;

// Adds 1 to 256 values, slowly enough to see on the timeline.
__global__ void slow_add_one(int* values) {
  spin(40000);
  values[threadIdx.x] += 1;
}

// One block totals the values; thread 0 stores the result.
__global__ void add_up(const int* values, int* total) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads(); // `sum` is zero
  for (unsigned i = threadIdx.x; i < VALUES; i += blockDim.x)
    atomicAdd(&sum, values[i]); // all threads share `sum`
  __syncthreads();              // `sum` is complete
  if (threadIdx.x == 0) *total = sum;
}
