// The job: every block reports that it ran.
#pragma once
#include "host/buffer.cuh"
#include "host/exact.cuh"

struct Job {
  Buffer<unsigned> done;

  explicit Job(unsigned blocks) : done(blocks, 0) {}

  template <class Run> bool validate(Run run) {
    done.fill(0);
    run();
    return each_once(done.read());
  }
};
