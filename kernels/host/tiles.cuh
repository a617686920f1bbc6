// The job: tiles of arithmetic, some far costlier than the rest.
#pragma once
#include "host/buffer.cuh"
#include "host/exact.cuh"
#include "host/random.cuh"

struct Job {
  const size_t count = knob::tiles;
  Buffer<unsigned> steps{count}, results{count}, done{count};
  Words expected;

  // 1% of tiles cost 64 times more, or all share that cost evenly.
  Job() {
    bool even = knob::cost == knob::even;
    Words costs(count, even ? knob::work * 163 / 100 : knob::work);
    if (!even)
      std::fill_n(costs.begin(), (count + 99) / 100, 64 * knob::work);
    if (knob::cost == knob::rare) Random().shuffle(costs);
    steps.write(costs);
    for (unsigned tile = 0; tile < count; tile++) {
      unsigned x = tile;
      for (unsigned k = 0; k < costs[tile]; k++) x = x * x + 12345;
      expected.push_back(x);
    }
  }

  template <class Run> bool validate(Run run) {
    results.fill(POISON);
    done.fill(0);
    run();
    return each_once(done.read()) &&
           all_equal("result", expected, results.read());
  }
};
