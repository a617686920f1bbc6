// On a large graph, scattered reads of the shares keep the L2 cache
// busy. Many are of the same few vertices, the hubs, so each block
// keeps a copy of the hubs' shares in its shared memory.
#pragma once
#include "pagerank.cuh"

constexpr unsigned HUB_SLOTS = 4096;

// A vertex's degree in the high word, and its number in the low.
using Bid = unsigned long long;

__device__ inline void clear_bids(Bid* bids) {
  for (size_t k = grid_thread(); k < HUB_SLOTS; k += grid_threads())
    bids[k] = 0;
}

// Vertex v bids for slot v % HUB_SLOTS.
__device__ inline void bid_for_slots(Edges edges, Bid* bids) {
  unsigned v = grid_thread();
  for (; v < edges.vertices; v += grid_threads()) {
    Bid degree = edges.degrees[v];
    // Atomic, so that the highest wins. Only those above the mean try.
    if (degree * edges.vertices > edges.n)
      atomicMax(&bids[v % HUB_SLOTS], degree << 32 | v);
  }
}

struct Hubs {
  struct alignas(8) Slot {
    unsigned vertex;
    float share;
  } slots[HUB_SLOTS];

  // All the block's threads must call, once in each round.
  __device__ void fill(const Bid* bids, const float* shares) {
#pragma unroll 4
    for (unsigned k = threadIdx.x; k < HUB_SLOTS; k += blockDim.x) {
      unsigned vertex = bids[k];
      slots[k] = {vertex, shares[vertex]};
    }
    __syncthreads(); // every slot is filled
  }

  __device__ float share(unsigned vertex, const float* shares) const {
    Slot slot = slots[vertex % HUB_SLOTS];
    return slot.vertex == vertex ? slot.share : shares[vertex];
  }
};

// The launch decides. Shared memory is taken from the L1 cache, which
// makes better use of it on a small graph.
__device__ inline bool has_room_for_hubs() {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes >= sizeof(Hubs);
}
