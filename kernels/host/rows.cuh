// Rows of very different lengths.
#pragma once
#include "host/random.cuh"
#include "host/reduce.cuh"

// The k-th longest row is in proportion to k^-skew; then they are
// shuffled. Row r is offsets[r] up to offsets[r + 1].
inline std::vector<size_t> skewed_offsets() {
  std::vector<double> running = {0};
  for (unsigned k = 1; k <= knob::rows; k++)
    running.push_back(running.back() + std::pow(k, -knob::skew));
  // Rounding the running total makes the lengths add up to n.
  auto up_to = [&](unsigned k) {
    return std::llround(running[k] / running.back() * knob::n);
  };
  std::vector<size_t> lengths, offsets = {0};
  for (unsigned k = 1; k <= knob::rows; k++)
    lengths.push_back(up_to(k) - up_to(k - 1));
  Random().shuffle(lengths);
  for (size_t length : lengths)
    offsets.push_back(offsets.back() + length);
  return offsets;
}
