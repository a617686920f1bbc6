// The job: count how often each key appears.
#pragma once
#include "host/buffer.cuh"
#include "host/exact.cuh"
#include "host/random.cuh"

struct Job {
  Buffer<unsigned> keys{knob::n}, bins, done;
  Words expected;

  Job(unsigned bin_count, size_t tiles)
      : bins(bin_count), done(tiles), expected(bin_count) {
    Random random;
    Words made(keys.count);
    unsigned half = bin_count / 2;
    for (unsigned& key : made) {
      // The sum of two dice, so that middle bins are the fullest.
      key = random.bits() % half;
      key += random.bits() % (half + 1);
      expected[key]++;
    }
    keys.write(made);
  }

  template <class Run> bool validate(Run run) {
    bins.fill(POISON);
    done.fill(0);
    run();
    return all_equal("bin", expected, bins.read()) &&
           each_once(done.read());
  }
};
