// The job: add 1 to every value, and perhaps total them.
#pragma once
#include "host/buffer.cuh"
#include "host/exact.cuh"

struct Job {
  Buffer<int> values, total{1};
  bool totals;

  Job(int count, bool totals) : values(count), totals(totals) {}

  template <class Run> bool validate(Run run) {
    std::vector<int> before, after, sum = {0};
    for (int i = 0; i < int(values.count); i++) {
      before.push_back(i);
      after.push_back(i + 1);
      sum[0] += i + 1;
    }
    values.write(before);
    total.fill(-1);
    run();
    return all_equal("value", after, values.read()) &&
           (!totals || all_equal("total", sum, total.read()));
  }
};
