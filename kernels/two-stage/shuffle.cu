// Warps combine in registers; only their results meet in memory.
#include "second_stage.cuh"

extern "C" __global__ void shuffle(const T* in, size_t n, T* partials,
                                   Trace trace) {
  Span span(trace);
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  T x = strided_reduce(in, n, grid_thread(), grid_threads());
  // [shuffle]
  extern __shared__ T of_warp[]; // one per warp, sized by the launch
  x = warp_reduce(x);            // five shuffles, no barrier
  if (lane == 0) of_warp[warp] = x;
  __syncthreads(); // every warp's result is stored
  // All 32 lanes shuffle; the spare ones hold the identity.
  if (warp == 0)
    x = warp_reduce(lane < blockDim.x / 32 ? of_warp[lane]
                                           : identity());
  // [/shuffle]
  if (threadIdx.x == 0) partials[blockIdx.x] = x;
}
