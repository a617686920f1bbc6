// Rows cut into pieces, a warp to each.
#pragma once
#include "host/grid.cuh"

// An automatic piece gives each warp of the card about two tasks.
inline unsigned piece() {
  size_t warps =
      card.multiProcessorCount * card.maxThreadsPerMultiProcessor / 64;
  unsigned automatic = 512;
  while (automatic < 8192 && automatic < knob::n / warps)
    automatic *= 2;
  return knob::piece ? knob::piece : automatic;
}

inline size_t warp_per_piece(unsigned threads) {
  size_t tasks = 2 * ceil_div(knob::n, piece()) + knob::rows / 128;
  return ceil_div(tasks * 32, threads);
}
