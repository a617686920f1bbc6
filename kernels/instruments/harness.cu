// The two kernels behind every GPU time.
#include "trace.cuh"

// Holds the stream until the host has queued the work to be timed.
// flags[0] opens the gate; flags[1] reports that it gave up waiting.
extern "C" __global__ void gate(volatile unsigned* flags,
                                unsigned patience_ns) {
  unsigned start = Trace::now();
  while (flags[0] == 0) {
    if (Trace::now() - start > patience_ns) {
      flags[1] = 1;
      return;
    }
  }
}

// Pushes everything out of the L2 cache by reading a larger buffer of
// zeros. Writing instead would leave lines to flush during the timing.
extern "C" __global__ void evict(int4* zeros, size_t count) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  int seen = 0;
  for (; i < count; i += size_t(gridDim.x) * blockDim.x) {
    int4 v = zeros[i];
    seen |= v.x | v.y | v.z | v.w;
  }
  if (seen) zeros[0].x = 0; // keeps the loads from being optimised out
}
