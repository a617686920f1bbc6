// An iterative job: each round replaces every cell of a ring with a
// weighted mean of itself and its neighbours from the round before.
#pragma once
#include "lesson.cuh"

// `cells` is three rings of n: the input, and two that take turns.
__device__ inline void smooth(unsigned* cells, size_t n,
                              unsigned round) {
  const unsigned* old = cells + (round == 0 ? 0 : 2 - round % 2) * n;
  unsigned* next = cells + (1 + round % 2) * n;
  for (size_t i = grid_thread(); i < n; i += grid_threads()) {
    unsigned left = old[i == 0 ? n - 1 : i - 1];
    unsigned right = old[i == n - 1 ? 0 : i + 1];
    next[i] = (left + 2 * old[i] + right) / 4;
  }
}
