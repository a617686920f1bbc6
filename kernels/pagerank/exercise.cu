// Exercise: the ranks should add up to 1, but some leaks away.
#include "gather.cuh" // start and gather

__global__ void fix_me(Edges edges, Ranks ranks, unsigned round) {
  // stranded[round] is the rank of the vertices with no edges out.
  float spread = 1 - DAMPING + DAMPING * ranks.stranded[round];
  // [fix]
  float moved = 0;
  unsigned v = blockIdx.x * blockDim.x + threadIdx.x;
  for (; v < edges.vertices; v += gridDim.x * blockDim.x) {
    float rank = spread / edges.vertices + DAMPING * ranks.sums[v];
    moved += fabsf(rank - ranks.rank[v]);
    ranks.rank[v] = rank;
    ranks.sums[v] = 0;
    if (edges.degrees[v] > 0) ranks.shares[v] = rank / edges.degrees[v];
  }
  add_to_total(&ranks.residuals[round], moved);
  // [/fix]
}
