// The job: smooth a ring of cells, round after round.
#pragma once
#include "host/buffer.cuh"
#include "host/exact.cuh"
#include "host/random.cuh"

struct Job {
  const size_t n = knob::n;
  Buffer<unsigned> cells{3 * n}; // the input, and two that take turns
  Words input = Words(n), expected;

  Job() {
    Random random;
    // Small enough that four cells add up without overflow.
    for (unsigned& cell : input) cell = random.bits() >> 35;
    expected = input;
    for (unsigned round = 0; round < knob::rounds; round++) {
      Words old = expected;
      for (size_t i = 0; i < n; i++)
        expected[i] =
            (old[(i + n - 1) % n] + 2 * old[i] + old[(i + 1) % n]) / 4;
    }
  }

  template <class Run> bool validate(Run run) {
    cells.fill(POISON);
    cells.write(input);
    run();
    size_t last_ring = 2 - knob::rounds % 2;
    return all_equal("cell", expected, cells.read(last_ring * n, n));
  }
};
