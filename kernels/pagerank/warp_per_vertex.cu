// A warp adds up all that is sent to one vertex.
#include "pagerank.cuh" // start and update

// [gather]
__global__ void gather(const size_t* offsets, const unsigned* sources,
                       unsigned vertices, const float* shares,
                       double* sums) {
  unsigned v = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  unsigned lane = threadIdx.x % 32;
  if (v >= vertices) return; // a whole warp leaves, or none of it
  double sum = 0;
  size_t end = offsets[v + 1];
  for (size_t edge = offsets[v] + lane; edge < end; edge += 32)
    sum += shares[sources[edge]];
  for (int away = 16; away > 0; away /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, away);
  if (lane == 0) sums[v] = sum;
}
// [/gather]
