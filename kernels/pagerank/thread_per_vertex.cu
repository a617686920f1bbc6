// A thread adds up all that is sent to one vertex.
#include "pagerank.cuh" // start and update

// [gather]
__global__ void gather(const size_t* offsets, const unsigned* sources,
                       unsigned vertices, const float* shares,
                       double* sums) {
  unsigned v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= vertices) return;
  double sum = 0; // a float would drift in a long row
  for (size_t edge = offsets[v]; edge < offsets[v + 1]; edge++)
    sum += shares[sources[edge]];
  sums[v] = sum;
}
// [/gather]
