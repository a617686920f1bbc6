#pragma once

// Stands in for real work: holds the block for a fixed number of clock
// cycles. One thread watches the clock, so that blocks on an SM do not
// slow each other down. All threads must call.
__device__ inline void spin(long long cycles) {
  long long start = clock64();
  while (threadIdx.x == 0 && clock64() - start < cycles) {
#if __CUDA_ARCH__ >= 700
    __nanosleep(100);
#endif
  }
  __syncthreads(); // the other threads keep their places meanwhile
}
