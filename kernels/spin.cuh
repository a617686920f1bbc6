#pragma once

// Stands in for real work: busy for a fixed number of clock cycles.
__device__ inline void spin(long long cycles) {
  long long start = clock64();
  while (clock64() - start < cycles) {}
}
