// PageRank, apart from the gather and from who repeats the rounds.
#pragma once
#include "reduce.cuh"
#include "sums.cuh"

constexpr float DAMPING = 0.85f; // the part of a rank that is passed on
constexpr float SETTLED = 0.00001f; // a residual below this ends it

// Row v lists the vertices that have an edge to v.
struct Edges {
  const size_t* offsets;
  const unsigned* sources;
  const unsigned* degrees; // how many edges leave each vertex
  size_t n;
  unsigned vertices;
};

// Thousands of atomics into one float can lose so much to rounding that
// the ranks never settle. So the totals that feed back are doubles.
struct Ranks {
  float* rank;
  float* shares;    // what each vertex sends along each of its edges
  double* sums;     // what each has been sent in this round
  double* stranded; // by round: the rank of those with no edges out
  float* residuals; // by round: how far all the ranks moved
};

// All the block's threads must call.
template <class Total>
__device__ void add_to_total(Total* total, float mine) {
  float of_block = block_sum(mine);
  // Atomic, because every block adds to the same total.
  if (threadIdx.x == 0) atomicAdd(total, Total(of_block));
  __syncthreads(); // block_sum's shared memory is free again
}

// Two at once, with one barrier. Put another between two calls.
__device__ inline void add_to_totals(float* first_total, float first,
                                     double* second_total,
                                     float second) {
  __shared__ float2 of_warp[32];
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float2 sums = {warp_reduce(first), warp_reduce(second)};
  if (lane == 0) of_warp[warp] = sums;
  __syncthreads(); // every warp's sums are stored
  if (warp > 0) return;
  sums = lane < blockDim.x / 32 ? of_warp[lane] : float2{};
  sums = {warp_reduce(sums.x), warp_reduce(sums.y)};
  if (lane == 0) atomicAdd(first_total, sums.x);
  if (lane == 1) atomicAdd(second_total, double(sums.y));
}

// Readies vertex v for a gather. Returns the rank that it strands.
__device__ inline float set_rank(Ranks ranks, unsigned v, float rank,
                                 unsigned degree) {
  ranks.rank[v] = rank;
  ranks.shares[v] = degree > 0 ? rank / degree : 0;
  ranks.sums[v] = 0;
  return degree > 0 ? 0 : rank;
}

// Every vertex starts with the same rank.
__device__ inline void start_ranks(Edges edges, Ranks ranks) {
  float rank = 1.f / edges.vertices, stranded = 0;
  unsigned v = blockIdx.x * blockDim.x + threadIdx.x;
  for (; v < edges.vertices; v += gridDim.x * blockDim.x)
    stranded += set_rank(ranks, v, rank, edges.degrees[v]);
  add_to_total(&ranks.stranded[0], stranded);
}

// [update]
// New ranks from the sums. What was not sent is spread over everyone.
__device__ inline void update_ranks(Edges edges, Ranks ranks,
                                    unsigned round) {
  if (blockIdx.x * blockDim.x >= edges.vertices) return;
  float spread = 1 - DAMPING + DAMPING * float(ranks.stranded[round]);
  float moved = 0, stranded = 0;
  unsigned v = blockIdx.x * blockDim.x + threadIdx.x;
  for (; v < edges.vertices; v += gridDim.x * blockDim.x) {
    float sum = ranks.sums[v];
    float rank = spread / edges.vertices + DAMPING * sum;
    moved += fabsf(rank - ranks.rank[v]);
    stranded += set_rank(ranks, v, rank, edges.degrees[v]);
  }
  add_to_totals(&ranks.residuals[round], moved,
                &ranks.stranded[round + 1], stranded);
}
// [/update]

__global__ void start(Edges edges, Ranks ranks) {
  start_ranks(edges, ranks);
}

__global__ void update(Edges edges, Ranks ranks, unsigned round) {
  update_ranks(edges, ranks, round);
}
