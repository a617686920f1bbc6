// One thread decides, and queues the next round behind itself.
#include "checked.cuh"
#include "gather.cuh" // start, gather and update

__global__ void decide(Edges edges, Ranks ranks, unsigned round,
                       unsigned rounds, unsigned blocks,
                       Launches* launches) {
  // `rounds` is a cap, which keeps this within the pending limit.
  if (round == rounds) return;
  if (round > 0 && ranks.residuals[round - 1] < SETTLED) return;
  // [decide]
  // Tail launches run one after another, once this grid has ended.
  CHECKED(launches, gather<<<blocks, 256, 0, cudaStreamTailLaunch>>>(
                        edges, ranks));
  CHECKED(launches, update<<<blocks, 256, 0, cudaStreamTailLaunch>>>(
                        edges, ranks, round));
  CHECKED(launches,
          decide<<<1, 1, 0, cudaStreamTailLaunch>>>(
              edges, ranks, round + 1, rounds, blocks, launches));
  // [/decide]
}
