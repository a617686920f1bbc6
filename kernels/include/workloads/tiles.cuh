// Tiles of arithmetic whose cost the scheduler cannot see in advance.
#pragma once
#include "lesson.cuh"

constexpr unsigned ADDEND = 12345;

struct Tiles {
  const unsigned* steps; // what each tile costs
  unsigned* results;
  unsigned* done; // how many times each tile was done
  unsigned count, prologue_steps;
};

// 256 chains of multiply-adds, shared among the block's threads.
// Thread 0 gets the end of the first chain.
__device__ inline unsigned churn(unsigned seed, unsigned steps) {
  unsigned first = 0;
  for (unsigned chain = threadIdx.x; chain < 256; chain += blockDim.x) {
    unsigned x = seed + chain;
#pragma unroll 16
    for (unsigned step = 0; step < steps; step++)
      asm volatile("mad.lo.u32 %0, %0, %0, %1;"
                   : "+r"(x)
                   : "n"(ADDEND));
    if (chain == 0) first = x;
    // Never so in practice, but the compiler must now do every chain.
    if (x == seed && steps == ~0u) __trap();
  }
  return first;
}

// What a block pays once, like loading a table. Nothing by default.
__device__ inline void set_up(const Tiles& tiles) {
  if (tiles.prologue_steps > 0) churn(blockIdx.x, tiles.prologue_steps);
}

// The same, as a phase of its own on the timeline.
__device__ inline void prologue(const Tiles& tiles, Span& span) {
  if (tiles.prologue_steps == 0) return;
  span.become(PROLOGUE);
  set_up(tiles);
  span.next(WORKING);
}

__device__ inline void do_tile(const Tiles& tiles, unsigned tile) {
  unsigned result = churn(tile, tiles.steps[tile]);
  if (threadIdx.x != 0) return;
  tiles.results[tile] = result;
  atomicAdd(&tiles.done[tile], 1); // a tile done twice must show
}

// Where a block's share begins when `count` items are split evenly.
__device__ inline unsigned share_start(unsigned count, unsigned block) {
  return size_t(count) * block / gridDim.x;
}
