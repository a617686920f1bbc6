// Grids that keep wide loads busy.
#pragma once
#include "host/grid.cuh"

// Reaches every SM first, then gives each thread four 16-byte loads.
inline size_t streaming(size_t bytes, unsigned threads) {
  size_t one_load_each = ceil_div(bytes, 16 * threads);
  size_t sms = card.multiProcessorCount;
  return std::max(std::min(one_load_each, sms),
                  ceil_div(one_load_each, 4));
}
