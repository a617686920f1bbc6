// Wide loads and the last block finishing, in a fixed order.
#include "stream.cuh"

// Counts an arrival and wraps to 0 after `most`. Release publishes our
// partial; acquire makes everyone else's visible.
__device__ unsigned take_ticket(unsigned* ticket, unsigned most) {
  unsigned mine;
#if __CUDA_ARCH__ >= 700
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(mine)
               : "l"(ticket), "r"(most)
               : "memory");
#else
  __threadfence();
  mine = atomicInc(ticket, most);
  __threadfence();
#endif
  return mine;
}

extern "C" __global__ void two_stage_tuned(const T* in, size_t n,
                                           T* partials,
                                           unsigned* ticket, T* out,
                                           Trace trace) {
  Span span(trace);
  __shared__ bool last;
  // The ending is a chain of trips to memory: make them cache hits.
  if (threadIdx.x == 0) prefetch(partials + blockIdx.x);
  if (grid_thread() == 0) prefetch(ticket);
  T of_block = block_stream(in, n);
  if (gridDim.x == 1) { // nobody to wait for
    if (threadIdx.x == 0) *out = of_block;
    return;
  }
  // [tuned]
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = of_block;
    last = take_ticket(ticket, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads(); // the whole block learns `last`
  // [/tuned]
  if (!last) return;
  span.next(FINISHING);
  finish_wide(partials, gridDim.x, out);
}
