// A graph's WHILE node repeats these three, until the last says stop.
#include "gather.cuh" // start and gather

// Every round gets the same arguments, so its number is in memory.
__global__ void update_next(Edges edges, Ranks ranks,
                            const unsigned* made) {
  update_ranks(edges, ranks, *made);
}

// [decide]
__global__ void decide(const float* residuals, unsigned* made,
                       unsigned rounds,
                       cudaGraphConditionalHandle again) {
  bool settled = residuals[*made] < SETTLED;
  *made += 1;
  // `rounds` is a cap, in case it never settles.
  cudaGraphSetConditional(again, !settled && *made < rounds);
}
// [/decide]
