// Grids that keep wide loads busy.
#pragma once
#include "host/grid.cuh"

// One block if that is enough; otherwise every SM first, then four
// 16-byte loads per thread.
inline size_t streaming(size_t bytes, unsigned threads) {
  size_t one_load_each = ceil_div(bytes, 16 * threads);
  size_t sms = one_load_each <= 4 ? 1 : card.multiProcessorCount;
  return std::max(std::min(one_load_each, sms),
                  ceil_div(one_load_each, 4));
}

// On a huge array, more waves let the card even out the SMs' speeds.
inline size_t in_waves(size_t capacity, size_t bytes,
                       unsigned threads) {
  size_t rounds_each = bytes / (64 * threads * capacity);
  return capacity * std::clamp<size_t>(rounds_each / 8, 1, 8);
}
