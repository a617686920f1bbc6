// The jobs of child_jobs.cuh, for a parent that passes on a Trace.
#pragma once
#include "lesson.cuh"
#include "spin.cuh"

constexpr unsigned VALUES = 1024;

// Adds 1 to 256 values, slowly enough to see on the timeline.
extern "C" __global__ void slow_add_one(int* values, Trace trace) {
  Span span(trace, CHILD);
  spin(40000);
  values[threadIdx.x] += 1;
}

// One block totals the values; thread 0 stores the result.
extern "C" __global__ void add_up(const int* values, int* total,
                                  Trace trace) {
  Span span(trace, FINISHING);
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads(); // `sum` is zero
  for (unsigned i = threadIdx.x; i < VALUES; i += blockDim.x)
    atomicAdd(&sum, values[i]); // all threads share `sum`
  __syncthreads();              // `sum` is complete
  if (threadIdx.x == 0) *total = sum;
}
