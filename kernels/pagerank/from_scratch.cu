// Exercise: write the gather.
#include "pagerank.cuh" // start and update

// [write]
// Vertex v has the edges from offsets[v] up to offsets[v + 1]. Add up
// shares[sources[edge]] over them in sums[v], which starts at 0.
// The grid may have any number of blocks, each of whole warps.
__global__ void gather(const size_t* offsets, const unsigned* sources,
                       size_t n, unsigned vertices, const float* shares,
                       double* sums) {
  // Your code goes here.
}
// [/write]
