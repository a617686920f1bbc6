// The kernels behind every GPU time and every verdict.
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

// Changes when any word does, which shows a kernel writing its input.
extern "C" __global__ void checksum(const unsigned* words, size_t count,
                                    unsigned long long* total) {
  unsigned long long mine = 0;
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
#pragma unroll 4
  for (; i < count; i += size_t(gridDim.x) * blockDim.x)
    mine += words[i] * (2 * i + 1);
  for (int away = 16; away > 0; away /= 2)
    mine += __shfl_down_sync(~0u, mine, away);
  if (threadIdx.x % 32 == 0) atomicAdd(total, mine);
}
